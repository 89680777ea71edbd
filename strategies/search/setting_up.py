"""The engine's part in setting up a position that has no history. The player has seat 0."""

from daifugo.sim.compiler.jit import subroutine
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.cards import Cards
from daifugo.sim.engine.effects import events_of
from daifugo.sim.engine.exchange import gift_owed
from daifugo.sim.engine.game import begin_game, give_lead, sit_down
from daifugo.sim.engine.movegen import apply_local_rules, list_plays, set_requirement
from daifugo.sim.engine.plays import Play
from daifugo.sim.engine.state import Player
from daifugo.sim.engine.turn import take_turn
from daifugo.strategies.search.snapshots import Snapshot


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
