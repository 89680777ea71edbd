"""Positions to search from: a game as it stood when one player had to choose.

A review notes them as a game is played. Advice sets one up from a description.
"""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.cards import Cards
from daifugo.sim.engine.effects import events_of
from daifugo.sim.engine.exchange import gift_owed
from daifugo.sim.engine.game import begin_game, give_lead, sit_down
from daifugo.sim.engine.movegen import apply_local_rules, list_plays, set_requirement
from daifugo.sim.engine.plays import Play
from daifugo.sim.engine.state import GIVE, Player, State, table_at
from daifugo.sim.engine.streams import start
from daifugo.sim.engine.turn import take_turn
from daifugo.strategies.search.determinization import sample_hands_at_exchange, sample_hidden_hands
from daifugo.strategies.search.rollouts import Scratch, try_candidates

_EVERY_SEAT = -1


class Snapshot:
    """A search reads only the table and the player's own cards, whatever other hands are here."""

    state: State
    seat: int
    asked: int  # PLAY or GIVE.
    answer: int  # What the player chose, if that is known.
    # What the player alone knows, as in Player.
    gave: Cards
    got: Cards
    passed_on: Cards
    received: Cards


@jit
def sit_in(me: Player, snapshot: Snapshot, scratch: Scratch, key: int) -> None:
    """Seat `me` in the player's place, with the random stream that `key` names."""
    sit_down(snapshot.state, snapshot.seat, me)
    me.hand, me.asked = snapshot.state.hands[snapshot.seat], snapshot.asked
    me.gave, me.got = snapshot.gave, snapshot.got
    me.passed_on, me.received = snapshot.passed_on, snapshot.received
    start(me.stream, key)
    # Who can follow depends on the deal, so after a pass a rollout must ask every seat that waits.
    scratch.world.state.able_to_follow = _EVERY_SEAT


@jit
def determinize(scratch: Scratch, me: Player) -> None:
    """Make a determinization that is independent of the one before."""
    scratch.world.state.table = table_at(me.table)
    if me.asked == GIVE:
        sample_hands_at_exchange(scratch.world, me)
    else:
        sample_hidden_hands(scratch.world, me)


@jit
def roll_out(scratch: Scratch, me: Player, candidate: int, key: int) -> float:
    """The value of one rollout on the current deal. Those with the same `key` share their luck."""
    start(me.stream, key)
    scratch.candidates[0], scratch.scores[0], scratch.remaining = candidate, 0.0, 1
    try_candidates(scratch, me, 0)
    return scratch.scores[0]


# The rest sets up a position that has no history. The player has seat 0.


@subroutine
def begin(snapshots: Array[Snapshot], is_first_play: bool) -> None:
    state = snapshots[0].state
    begin_game(state)
    state.table.turn = state.table.leader = 0
    if is_first_play:
        give_lead(state, 0)


@subroutine
def plays_of(snapshots: Array[Snapshot], cards: Cards, out: Array[Play]) -> int:
    return list_plays(snapshots[0].state.table, cards, out)


@subroutine
def events_of_lead(snapshots: Array[Snapshot], play: Play) -> int:
    return events_of(snapshots[0].state.table, play)


@subroutine
def lead(snapshots: Array[Snapshot], players: Array[Player], play: Play) -> None:
    """The seat to move leads. The players have no strategies, and so make the default choices."""
    state = snapshots[0].state
    for seat in range(state.table.rules.players):
        sit_down(state, seat, players[seat])
    take_turn(state, play, False)


@subroutine
def set_top_play(snapshots: Array[Snapshot], events: int) -> None:
    """Work out what may follow the top play, once the locks and the order are in place."""
    table = snapshots[0].state.table
    set_requirement(table, table.top)
    if table.rules.has_local_rules:
        apply_local_rules(table, table.top, events)


@subroutine
def gift_choice(snapshots: Array[Snapshot], number: int) -> tuple[Cards, Cards]:
    """The cards that must be in the gift, and those to choose the rest from."""
    state = snapshots[0].state
    return gift_owed(state.table, state.hands[0], number)
