"""The actions of effects that move cards or turns. They act once the play is on the table."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import popcount, unsigned
from daifugo.sim.engine.asking import ask_for_cards, ask_for_rank, ask_for_seat
from daifugo.sim.engine.cards import (
    NATURALS,
    NO_RANK,
    Cards,
    count,
    join,
    naturals,
    of_rank,
)
from daifugo.sim.engine.effects import revolts_by_size
from daifugo.sim.engine.events import REVOLUTION
from daifugo.sim.engine.exchange import hand_over
from daifugo.sim.engine.plays import Play, is_sequence, rank_of
from daifugo.sim.engine.rulebook import Triggers
from daifugo.sim.engine.state import DISCARD, PASS_ON, Seats, State, Table, latest_entry, player_at
from daifugo.sim.engine.turn_order import next_seats, seat_after
from daifugo.sim.rules.options import RANKS_IN_SUIT


@subroutine
def act(state: State, play: Play, events: int) -> tuple[Seats, Seats]:
    """Carry out the actions in order. Gives the seats skipped, and those whose hands are now empty."""
    table, seat, triggers = state.table, state.table.owner, state.table.rules.triggers
    skipped = 0
    if events & triggers.last_revolution:
        table.blocked_events |= REVOLUTION | triggers.only_revolution
    if events & triggers.until_clear:
        _note_what_ends_with_trick(table, play, events)
    if events & triggers.reverse:
        table.backwards ^= 1
        latest_entry(table).backwards = table.backwards
    if events & triggers.skip:  # It skips those who have not passed, and never its own player.
        others = table.playing & ~table.passed & ~(1 << seat)
        skipped = next_seats(table, others, seat, times_of(triggers, play, events & triggers.skip))
    if events & triggers.give:
        cards = _ask_to_shed(state, PASS_ON, play, events & triggers.give)
        if cards:
            _give(state, seat, cards, (events & triggers.to_anyone) != 0)
    if events & triggers.discard:
        cards = _ask_to_shed(state, DISCARD, play, events & triggers.discard)
        _discard(state, seat, cards)
        latest_entry(table).discarded = cards
    if events & triggers.bomb:
        _bomb(state, seat, min(times_of(triggers, play, events & triggers.bomb), RANKS_IN_SUIT))
    if events & triggers.go_out:
        _discard(state, seat, state.hands[seat])

    emptied = 0
    for each in range(table.rules.players):
        emptied |= (state.hands[each] == 0) << each
    return skipped, emptied & table.playing


@jit
def times_of(triggers: Triggers, play: Play, effects: int) -> int:
    """How many players, cards or ranks an action takes. The numbers of several effects add up."""
    by_card, by_natural = effects & triggers.for_each_card, effects & triggers.for_each_natural
    times = popcount(effects & ~(by_card | by_natural))
    if not is_sequence(play):
        return (
            times + popcount(by_card) * count(play) + popcount(by_natural) * count(naturals(play))
        )
    # In a sequence, only the cards of an effect's own ranks count.
    for rank in range(rank_of(play), min(rank_of(play) + count(play), NO_RANK)):
        counting = by_card | (by_natural if of_rank(play, rank) else 0)
        times += popcount(counting & triggers.of_rank[unsigned(rank)])
    return times


@jit
def _note_what_ends_with_trick(table: Table, play: Play, events: int) -> None:
    """A play's revolution, or its reverse, is short unless it also has a cause that lasts."""
    triggers = table.rules.triggers
    lasting = events & ~triggers.until_clear
    revolution_lasts = lasting & triggers.revolution or events & triggers.last_revolution
    if events & REVOLUTION and not (revolution_lasts or revolts_by_size(table, play)):
        table.short_revolution ^= 1
    if events & triggers.reverse and not lasting & triggers.reverse:
        table.short_reverse ^= 1


@subroutine
def _ask_to_shed(state: State, question: int, play: Play, effects: int) -> Cards:
    seat, triggers = state.table.owner, state.table.rules.triggers
    most = times_of(triggers, play, effects)
    fewest = times_of(triggers, play, effects & ~triggers.optional)
    return ask_for_cards(state, seat, question, state.hands[seat], fewest, most)


@jit
def _give(state: State, seat: int, cards: Cards, to_anyone: bool) -> None:
    receiver = seat_after(state.table, state.table.playing, seat)
    if to_anyone:
        receiver = ask_for_seat(state, seat, cards, receiver)
    latest_entry(state.table).passed_to = 1 << receiver
    hand_over(state, seat, receiver, cards)
    state.passed_on[state.table.history_size - 1] = cards
    giver = player_at(state.player_addresses[seat])
    taker = player_at(state.player_addresses[receiver])
    giver.passed_on, taker.received = join(giver.passed_on, cards), join(taker.received, cards)


@jit
def _discard(state: State, seat: int, cards: Cards) -> None:
    state.hands[seat] -= cards
    state.table.counts[seat] -= count(cards)
    state.table.played += cards


@jit
def _bomb(state: State, seat: int, times: int) -> None:
    """The player names some ranks, and all who are playing discard them."""
    table, named_cards = state.table, 0
    for n in range(times):
        rank = ask_for_rank(state, seat, table.rules.deck & NATURALS & ~named_cards, times - n)
        named_cards |= of_rank(NATURALS, rank)
        latest_entry(table).named |= rank << (4 * n)
    for each in range(table.rules.players):
        if (table.playing >> each) & 1:
            _discard(state, each, state.hands[each] & named_cards)
