"""Which plays are legal: list them, check one, draw one, or say who has none.

All four start from `table.beaters`, which `beaters_of` works out once for each play.
"""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import popcount
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.bits import EVERY_RANK, lowest, nth_card, ranks_with_at_least
from daifugo.sim.engine.cards import (
    JOKERS,
    NO_RANK,
    SPADE_THREE,
    SPADE_TWO,
    Cards,
    above,
    below,
    count,
    count_jokers,
    holds,
    jokers,
    lowest_rank,
    naturals,
    rank_shift,
)
from daifugo.sim.engine.plays import (
    PASS,
    Play,
    cards_of,
    group,
    is_sequence,
    jokers_alone,
    rank_of,
    single,
    suits_of,
)
from daifugo.sim.engine.rulebook import COUNTER_OFF, COUNTER_THREE_OR_TWO, DECLARED
from daifugo.sim.engine.sequences import has_sequence, is_legal_sequence, list_sequences
from daifugo.sim.engine.state import Seats, State, Table, is_reversed
from daifugo.sim.engine.streams import Stream, draw_below
from daifugo.sim.rules.options import MAX_PLAYERS


@jit
def counter_card(table: Table) -> Cards:
    """The card that beats a lone joker, if any does."""
    rule = table.rules.joker_counter
    if rule == COUNTER_OFF:
        return 0
    return SPADE_TWO if rule == COUNTER_THREE_OR_TWO and table.revolution else SPADE_THREE


@jit
def beaters_of(table: Table, play: Play) -> Cards:
    rank = rank_of(play)
    if rank == NO_RANK:
        return counter_card(table) if count_jokers(play) == 1 else 0
    higher, lower = above(rank), below(rank)
    if is_sequence(play) and not table.rules.sequence_overlap:
        overlap = 4 * (count(play) - 1) & 63
        higher, lower = higher << overlap, lower >> overlap
    stronger = lower if is_reversed(table) else higher
    return stronger & (table.lock if table.lock else 15) * EVERY_RANK


@jit
def _jokers_may_follow(table: Table) -> bool:
    """Whether jokers alone, enough of them, beat the table."""
    return (rank_of(table.top) != NO_RANK) & (not is_sequence(table.top))


@jit
def seats_that_can_follow(state: State) -> Seats:
    """Of those waiting to answer the top play, the seats that have more than a pass."""
    table = state.table
    size = count(table.top)
    able = 0
    if size == 1:
        answers = naturals(table.beaters) | JOKERS * _jokers_may_follow(table)
        for seat in range(MAX_PLAYERS):
            able |= (state.hands[seat] & answers != 0) << seat
    elif is_sequence(table.top):
        for seat in range(table.rules.players):
            able |= has_sequence(table, state.hands[seat]) << seat
    elif rank_of(table.top) != NO_RANK:
        for seat in range(table.rules.players):
            hand = state.hands[seat]
            needed = size - count_jokers(hand)
            ranks = ranks_with_at_least(naturals(hand & table.beaters), max(needed, 1))
            able |= ((ranks != 0) | (needed <= 0)) << seat
    return able & table.waiting


@jit
def _free_suits(table: Table, held: int) -> int:
    """The suits that a declared joker may take, beside natural cards of the suits `held`."""
    if table.rules.joker_reading != DECLARED:
        return 0
    return (table.lock if table.lock else table.rules.all_suits) & ~held


@jit
def group_of(table: Table, cards: Cards) -> Play:
    """Cards of one rank, and any jokers, as a play. Declared jokers take the first free suits."""
    if naturals(cards) == 0:
        return jokers_alone(count_jokers(cards))
    rank = lowest_rank(cards)
    suits = cards >> rank_shift(rank) & 15
    for _ in range(count_jokers(cards)):
        suits |= lowest(_free_suits(table, suits))
    return group(cards, rank, suits)


@jit
def _list_with_jokers(table: Table, play: Play, number: int, out: Array[Play], n: int) -> int:
    """Add `number` jokers, one or two, to a natural group, in each way that they can be read."""
    play += jokers(number)
    free = _free_suits(table, suits_of(play))
    if popcount(free) <= number:
        out[n] = play | group(0, rank_of(play), free)
        return n + 1
    suits = free
    while suits:
        out[n] = play | group(0, rank_of(play), suits)
        n += popcount(suits) == number
        suits = suits - 1 & free
    return n


@jit
def _list_groups(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    """The legal groups of two or more cards."""
    smallest, largest = (count(table.top), count(table.top)) if table.top else (2, 6)
    wild = count_jokers(hand)
    usable = naturals(hand & table.beaters)
    ranks = ranks_with_at_least(usable, max(smallest - wild, 1))
    while ranks:
        rank = lowest_rank(ranks)
        ranks &= ranks - 1
        held = usable >> rank_shift(rank) & 15
        suits = held
        while suits:
            play = group(suits << rank_shift(rank), rank, suits)
            size = popcount(suits)
            out[n] = play
            n += (smallest <= size) & (size <= largest)
            if wild:
                for number in range(max(smallest - size, 1), min(largest - size, wild) + 1):
                    n = _list_with_jokers(table, play, number, out, n)
            suits = suits - 1 & held
    return n


@jit
def _singles(table: Table, hand: Cards) -> Cards:
    """The natural cards that are legal plays on their own."""
    return naturals(hand & table.beaters) if count(table.top) <= 1 else 0


@subroutine
def _list_larger(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    size = count(table.top)
    if not is_sequence(table.top):
        n = _list_groups(table, hand, out, n)
        out[n] = jokers_alone(2)
        n += (count_jokers(hand) == 2) & (size <= 2) & _jokers_may_follow(table)
    if size == 0 or is_sequence(table.top):
        n = list_sequences(table, hand, out, n)
    return n


@jit
def _list_others(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    """Every legal play but `_singles`, the pass last."""
    size = count(table.top)
    out[n] = jokers_alone(1)
    n += (count_jokers(hand) > 0) & (size <= 1) & _jokers_may_follow(table)
    if size != 1:
        n = _list_larger(table, hand, out, n)
    out[n] = PASS
    return n + (size != 0)


@jit
def list_plays(table: Table, hand: Cards, out: Array[Play]) -> int:
    """Write every legal play to `out`, and say how many there are."""
    singles = _singles(table, hand)
    n = 0
    while singles:
        out[n] = single(lowest(singles))
        singles &= singles - 1
        n += 1
    return _list_others(table, hand, out, n)


@jit
def draw_play(table: Table, hand: Cards, stream: Stream, scratch: Array[Play]) -> Play:
    """A uniform choice from `list_plays`, without listing the singles."""
    singles = _singles(table, hand)
    n = draw_below(stream, popcount(singles) + _list_others(table, hand, scratch, 0))
    if n < popcount(singles):
        return single(nth_card(singles, n))
    return scratch[n - popcount(singles)]


@jit
def _is_legal_group(table: Table, play: Play) -> bool:
    cards, rank = cards_of(play), rank_of(play)
    if naturals(cards) == 0:
        return cards != 0 and play == jokers_alone(count(cards)) and _jokers_may_follow(table)
    held = naturals(cards) >> rank_shift(rank) & 15
    free, declared = _free_suits(table, held), suits_of(play) ^ held
    return (
        (naturals(cards) == held << rank_shift(rank) & table.beaters)
        & (play == group(cards, rank, held | declared & free))
        & (popcount(declared) == min(count_jokers(cards), popcount(free)))
    )


@jit
def is_legal(table: Table, hand: Cards, play: Play) -> bool:
    """Judge any integer that a strategy may return, without listing the plays."""
    if play == PASS:
        return table.top != 0
    card = lowest(play & _singles(table, hand))
    if card and play == single(card):
        return True
    if not holds(hand, cards_of(play)):
        return False
    if table.top and (count(play) != count(table.top) or is_sequence(play ^ table.top)):
        return False
    return is_legal_sequence(table, play) if is_sequence(play) else _is_legal_group(table, play)
