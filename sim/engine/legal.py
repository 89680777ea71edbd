"""Which plays are legal: list them, check one, draw one, or say who has none.

All four work from `table.bar`.
"""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import popcount
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.bits import EVERY_RANK, lowest, nth_card, ranks_with_at_least
from daifugo.sim.engine.cards import (
    JOKERS,
    NATURALS,
    THREE,
    Cards,
    card,
    count,
    count_jokers,
    holds,
    jokers,
    lowest_rank,
    naturals,
    of_rank,
    rank_shift,
)
from daifugo.sim.engine.events import MAX_GROUP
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
from daifugo.sim.engine.rulebook import DECLARED
from daifugo.sim.engine.sequences import has_sequence, is_legal_sequence, list_sequences
from daifugo.sim.engine.state import Bar, Seats, State, Table
from daifugo.sim.engine.streams import Stream, draw_below
from daifugo.sim.rules.options import MAX_PLAYERS


@jit
def seats_that_can_follow(state: State) -> Seats:
    """Of those waiting to answer the top play, the seats that have more than a pass."""
    table, bar = state.table, state.table.bar
    able = 0
    if bar.size == 1:
        answers = naturals(bar.beaters) | JOKERS * bar.jokers
        for seat in range(MAX_PLAYERS):
            able |= (state.hands[seat] & answers != 0) << seat
    elif is_sequence(table.top):
        for seat in range(table.rules.players):
            able |= has_sequence(table, state.hands[seat]) << seat
    else:
        for seat in range(table.rules.players):
            able |= _has_group(bar, state.hands[seat]) << seat
    if bar.sandstorm:
        for seat in range(table.rules.players):
            able |= _has_sandstorm(state.hands[seat]) << seat
    return able & table.waiting


@jit
def can_follow(table: Table, hand: Cards) -> bool:
    """The same for any one hand."""
    ordinary = has_sequence(table, hand) if is_sequence(table.top) else _has_group(table.bar, hand)
    return ordinary or (table.bar.sandstorm != 0 and _has_sandstorm(hand))


@jit
def _has_sandstorm(hand: Cards) -> bool:
    return count(of_rank(hand, THREE)) >= 3


@jit
def _has_group(bar: Bar, hand: Cards) -> bool:
    usable, wild = naturals(hand & bar.beaters), count_jokers(hand)
    ranks = ranks_with_at_least(usable, max(bar.size - wild, 1))
    if bar.required and popcount(bar.required) > wild:
        ranks &= ranks_with_at_least(
            usable & bar.required * EVERY_RANK, popcount(bar.required) - wild
        )
    return (ranks != 0) | ((wild >= bar.size) & (bar.jokers != 0))


@jit
def _shows_required_suits(bar: Bar, play: Play) -> bool:
    """A joker that shows no suit can make up for any."""
    return popcount(bar.required & ~suits_of(play)) <= count(play) - popcount(suits_of(play))


@jit
def _is_sandstorm(play: Play) -> bool:
    threes = of_rank(play, THREE)
    return count(threes) == 3 and play == group(threes, THREE, threes >> rank_shift(THREE))


@jit
def _free_suits(table: Table, held: int) -> int:
    """The suits that a declared joker may take, beside natural cards of the suits `held`."""
    if table.rules.joker_reading != DECLARED:
        return 0
    return table.bar.suits & ~held


@jit
def group_of(table: Table, cards: Cards) -> Play:
    """Cards of one rank, and any jokers, as a play. Declared jokers take the first free suits."""
    if naturals(cards) == 0:
        return jokers_alone(count_jokers(cards))
    rank = lowest_rank(cards)
    suits = cards >> rank_shift(rank) & 15
    for _ in range(count_jokers(cards)):
        free = _free_suits(table, suits)
        suits |= lowest(free & table.bar.required or free)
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
    smallest, largest = (table.bar.size, table.bar.size) if table.top else (2, MAX_GROUP)
    wild = count_jokers(hand)
    usable = naturals(hand & table.bar.beaters)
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
    return naturals(hand & table.bar.beaters) if table.bar.size <= 1 else 0


@subroutine
def _list_larger(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    bar = table.bar
    if not is_sequence(table.top):
        first, n = n, _list_groups(table, hand, out, n)
        if bar.required:
            listed, n = n, first
            for each in range(first, listed):
                out[n] = out[each]
                n += _shows_required_suits(bar, out[each])
        out[n] = jokers_alone(2)
        n += (count_jokers(hand) == 2) & (bar.size <= 2) & bar.jokers
    if bar.size == 0 or is_sequence(table.top):
        n = list_sequences(table, hand, out, n)
    return n


@subroutine
def _list_sandstorms(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    """Those that are not ordinary answers too."""
    for left_out in range(4):
        threes = of_rank(NATURALS, THREE) - card(THREE, left_out)
        out[n] = group_of(table, threes)
        n += holds(hand, threes) and not _meets_bar(table, out[n])
    return n


@jit
def _list_others(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    """Every legal play but `_singles`, the pass last."""
    bar = table.bar
    out[n] = jokers_alone(1)
    n += (count_jokers(hand) > 0) & (bar.size <= 1) & bar.jokers
    if bar.size != 1:
        n = _list_larger(table, hand, out, n)
    if bar.sandstorm:
        n = _list_sandstorms(table, hand, out, n)
    out[n] = PASS
    return n + (bar.size != 0)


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
        return cards != 0 and play == jokers_alone(count(cards)) and table.bar.jokers != 0
    held = naturals(cards) >> rank_shift(rank) & 15
    free, declared = _free_suits(table, held), suits_of(play) ^ held
    return (
        (naturals(cards) == held << rank_shift(rank) & table.bar.beaters)
        & (play == group(cards, rank, held | declared & free))
        & (popcount(declared) == min(count_jokers(cards), popcount(free)))
        & _shows_required_suits(table.bar, play)
    )


@jit
def _meets_bar(table: Table, play: Play) -> bool:
    if table.top and (count(play) != table.bar.size or is_sequence(play ^ table.top)):
        return False
    return is_legal_sequence(table, play) if is_sequence(play) else _is_legal_group(table, play)


@jit
def is_legal(table: Table, hand: Cards, play: Play) -> bool:
    """Judge any integer that a strategy may return, without listing the plays."""
    if play == PASS:
        return table.top != 0
    alone = lowest(play & _singles(table, hand))
    if alone and play == single(alone):
        return True
    if not holds(hand, cards_of(play)):
        return False
    return _meets_bar(table, play) or (table.bar.sandstorm != 0 and _is_sandstorm(play))
