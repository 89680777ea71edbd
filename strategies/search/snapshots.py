"""A game as it stood when one player had to choose, kept so that a search can look into it."""

from daifugo.sim.compiler.jit import jit
from daifugo.sim.engine.cards import Cards
from daifugo.sim.engine.game import sit_down
from daifugo.sim.engine.state import GIVE, Player, State, table_at
from daifugo.sim.engine.streams import start
from daifugo.strategies.search.rollouts import try_candidates
from daifugo.strategies.search.scratch import Scratch
from daifugo.strategies.search.worlds import sample_hands_at_exchange, sample_hidden_hands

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
def take_over(me: Player, snapshot: Snapshot, scratch: Scratch, key: int) -> None:
    """Seat `me` in the player's place, with the random stream that `key` names."""
    sit_down(snapshot.state, snapshot.seat, me)
    me.hand, me.asked = snapshot.state.hands[snapshot.seat], snapshot.asked
    me.gave, me.got = snapshot.gave, snapshot.got
    me.passed_on, me.received = snapshot.passed_on, snapshot.received
    start(me.stream, key)
    # Who can follow depends on the deal, so after a pass a rollout must ask every seat that waits.
    scratch.world.state.able_to_follow = _EVERY_SEAT


@jit
def deal_afresh(scratch: Scratch, me: Player) -> None:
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
