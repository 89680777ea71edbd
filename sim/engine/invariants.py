"""What must be true of a game between turns. The property tests check it after each one."""

import os

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import popcount
from daifugo.sim.engine.cards import count, holds
from daifugo.sim.engine.movegen import can_follow
from daifugo.sim.engine.state import FELL, State, Table, is_over

# With this set, every turn of every game is checked. Otherwise the check is not even compiled.
CHECKS_INVARIANTS = bool(os.environ.get("DAIFUGO_CHECK_INVARIANTS"))


@subroutine
def check_invariants(state: State) -> None:
    _check_cards(state)
    _check_places(state.table)
    if not is_over(state.table):
        _check_trick(state)


@jit
def _check_cards(state: State) -> None:
    table = state.table
    assert holds(table.rules.deck, table.played), "a card was played twice"
    unaccounted = table.rules.deck - table.played
    dealt_less_held = 0
    for seat in range(table.rules.players):
        hand = state.hands[seat]
        assert holds(unaccounted, hand), "a card is in two places"
        assert table.counts[seat] == count(hand), "a seat's count is not its hand's"
        assert hand or not (table.playing >> seat) & 1, "a seat plays on with no cards"
        unaccounted -= hand
        dealt_less_held += state.dealt[seat] - hand
    assert dealt_less_held == table.played, "a card has come or gone"


@jit
def _check_places(table: Table) -> None:
    taken = 0
    for seat in range(table.rules.players):
        place = table.places[seat]
        # A fallen champion's place is settled only when the game ends.
        is_pending = table.finishes[seat] == FELL and not is_over(table)
        is_open = (table.playing >> seat) & 1 == 1 or is_pending
        assert (place == 0) == is_open, "a seat has a place too early, or too late"
        assert place == 0 or not (taken >> place) & 1, "two seats have one place"
        taken |= 1 << place
    assert popcount(table.playing) != 1, "one player plays on alone"


@jit
def _check_trick(state: State) -> None:
    table = state.table
    assert (table.playing >> table.turn) & 1, "the seat to move has left the game"
    assert (table.top == 0) == (table.requirement.size == 0), (
        "the requirement is not the top play's"
    )
    if table.top == 0:
        leftovers = table.passed | table.lock | table.rank_lock | table.jack_back
        leftovers |= table.short_revolution | table.short_reverse
        assert not leftovers, "a clear table remembers the last trick"
        return
    assert (table.waiting >> table.turn) & 1, "the seat to move is out of the trick"
    assert not table.waiting & (table.passed | ~table.playing), "a seat waits that may not"
    for seat in range(table.rules.players):
        if (table.waiting >> seat) & 1:
            is_able = (state.able_to_follow >> seat) & 1 == 1
            assert is_able == can_follow(table, state.hands[seat]), "a forced pass is misjudged"
