"""The local rules that move cards or turns. They act once the play is on the table."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.engine.asking import ask_for_cards, ask_for_rank
from daifugo.sim.engine.cards import NATURALS, Cards, count, join, of_rank
from daifugo.sim.engine.events import (
    FIVE_SKIP,
    NINE_REVERSE,
    OMEN,
    QUEEN_BOMBER,
    REVOLTS,
    SEVEN_PASS,
    TEN_DISCARD,
)
from daifugo.sim.engine.exchange import hand_over
from daifugo.sim.engine.order import seat_after
from daifugo.sim.engine.plays import Play, is_sequence
from daifugo.sim.engine.state import DISCARD, PASS_ON, Seats, State, Table, latest_entry, player_at


@jit
def _five_skip(table: Table, times: int) -> Seats:
    skipped, others = 0, table.playing & ~table.passed & ~(1 << table.owner)
    for _ in range(times):
        if others & ~skipped:
            skipped |= 1 << seat_after(table, others & ~skipped, table.owner)
    return skipped


@jit
def _seven_pass(state: State, seat: int, times: int) -> None:
    receiver = seat_after(state.table, state.table.playing, seat)
    cards = ask_for_cards(state, seat, PASS_ON, state.hands[seat], times)
    hand_over(state, seat, receiver, cards)
    state.passed_on[state.table.history_size - 1] = cards
    giver, taker = (
        player_at(state.player_addresses[seat]),
        player_at(state.player_addresses[receiver]),
    )
    giver.passed_on, taker.received = join(giver.passed_on, cards), join(taker.received, cards)


@jit
def _discard(state: State, seat: int, cards: Cards) -> None:
    state.hands[seat] -= cards
    state.table.counts[seat] -= count(cards)
    state.table.played += cards


@jit
def _ten_discard(state: State, seat: int, times: int) -> None:
    cards = ask_for_cards(state, seat, DISCARD, state.hands[seat], times)
    _discard(state, seat, cards)
    latest_entry(state.table).discarded = cards


@jit
def _queen_bomber(state: State, seat: int, times: int) -> None:
    table, doomed = state.table, 0
    for n in range(times):
        rank = ask_for_rank(state, seat, table.rules.deck & NATURALS & ~doomed, times - n)
        doomed |= of_rank(NATURALS, rank)
        latest_entry(table).named |= rank << 4 * n
    for each in range(table.rules.players):
        if table.playing >> each & 1:
            _discard(state, each, state.hands[each] & doomed)


@subroutine
def act(state: State, play: Play, events: int) -> tuple[Seats, Seats]:
    """Gives the seats that are skipped, and those whose hands are now empty."""
    table, seat = state.table, state.table.owner
    times = 1 if is_sequence(play) else count(play)
    if events & OMEN:
        table.blocked_events |= REVOLTS
    if events & NINE_REVERSE:
        table.backwards ^= 1
    skipped = _five_skip(table, times) if events & FIVE_SKIP else 0
    if events & SEVEN_PASS:
        _seven_pass(state, seat, times)
    if events & TEN_DISCARD:
        _ten_discard(state, seat, times)
    if events & QUEEN_BOMBER:
        _queen_bomber(state, seat, times)

    emptied = 0
    for each in range(table.rules.players):
        emptied |= (state.hands[each] == 0) << each
    return skipped, emptied & table.playing
