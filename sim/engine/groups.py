"""The groups of two or more cards that a hand can play.

How the cards of one rank combine with jokers is the same for every rank, so it is worked out once,
in a table of shapes. A shape is a group without its rank:

    bits    9-8         7-4               3-0
          jokers   suits on show   natural cards' suits

With spades and hearts of some rank and one joker, the shapes of size 2 are SH, S + joker and
H + joker. Where jokers are declared, each suit that the joker could take is a shape of its own.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import popcount, unsigned
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.bits import EVERY_RANK, count_by_rank, lowest, ranks_with_at_least
from daifugo.sim.engine.cards import (
    Cards,
    count,
    count_jokers,
    lowest_rank,
    naturals,
    rank_shift,
)
from daifugo.sim.engine.plays import Play, cards_of, group, jokers_alone, rank_of, suits_of
from daifugo.sim.engine.state import Requirement, Table
from daifugo.sim.rules.effects import MAX_GROUP


def _subsets(suits: int) -> list[int]:
    """Every subset of some suits, from the largest number down to the empty set."""
    return [subset for subset in range(suits, -1, -1) if (subset & ~suits) == 0]


def _shapes(declarable: int, jokers_held: int, suits_held: int) -> Iterator[tuple[int, int]]:
    """The size and the shape of each group. A declared joker must take a suit while one is free."""
    for natural_suits, joker_count in product(_subsets(suits_held)[:-1], range(jokers_held + 1)):
        free = declarable & ~natural_suits
        for declared in _subsets(free):
            if declared.bit_count() == min(joker_count, free.bit_count()):
                shape = natural_suits | ((natural_suits | declared) << 4) | (joker_count << 8)
                yield natural_suits.bit_count() + joker_count, shape


def _tabulate() -> tuple[NDArray[np.integer], ...]:
    """All shapes in one array, and for each case where its shapes start and how many they are."""
    shapes: list[int] = []
    # The axes are declarable suits, jokers held, size and suits held, each padded to a power of 2.
    first, ways = np.zeros((2, 4, 4, 8, 16), np.int32)
    # A joker may take no suit, any of three or any of four. The top two bits tell those apart.
    for declarable, jokers_held, suits_held in product((0, 0b0111, 0b1111), range(3), range(16)):
        groups = [each for each in _shapes(declarable, jokers_held, suits_held) if each[0] > 1]
        for size in range(MAX_GROUP + 1):  # Size 0 is a lead, for which any size will do.
            fitting = [shape for its_size, shape in groups if size in (0, its_size)]
            case = declarable >> 2, jokers_held, size, suits_held
            first[case], ways[case] = len(shapes), len(fitting)
            shapes += fitting
    return np.array(shapes, np.int16), first.reshape(-1, 16), ways.reshape(-1, 16)


# The last two are indexed by `_table_row`, and then by the suits that are held of one rank.
_SHAPES, _FIRST, _WAYS = _tabulate()


@jit
def _table_row(table: Table, hand: Cards) -> int:
    """The row of `_FIRST` and `_WAYS` for these rules, this hand's jokers and the size needed."""
    # This flattens the first three axes: row = ((declarable >> 2) * 4 + jokers) * 8 + size.
    rules_and_jokers = (table.rules.declarable_suits & 0b1100) | count_jokers(hand)
    return unsigned(rules_and_jokers * 8 + table.requirement.size)


@jit
def _shapes_of_rank(table: Table, hand: Cards, rank: int) -> tuple[int, int]:
    """Where in `_SHAPES` the hand's groups of this rank start, and how many there are."""
    suits_held = ((hand & table.requirement.beaters) >> rank_shift(rank)) & 0b1111
    case = _table_row(table, hand), suits_held
    return _FIRST[case], _WAYS[case]


@jit
def _play_of_shape(index: int, rank: int) -> Play:
    shape = int(_SHAPES[unsigned(index)])
    natural_cards = (shape & 0b1111) << rank_shift(rank)
    # A play has its jokers just above its suits, as a shape has, so both are moved in one step.
    suits_and_jokers = shape >> 4
    return group(natural_cards, rank, suits_and_jokers)


@jit
def _ranks_with_a_group(need: Requirement, hand: Cards) -> int:
    """The rank mask of the strong enough ranks that, with the jokers, have enough cards."""
    usable = naturals(hand & need.beaters)
    naturals_needed = max(need.size, 2) - count_jokers(hand)
    return ranks_with_at_least(usable, 1) & ranks_with_at_least(usable, naturals_needed)


@jit
def group_answers(need: Requirement, hand: Cards) -> int:
    """Not 0 if the hand can follow a group of two or more.

    The hand goes through nothing but arithmetic, so it may be `Lanes` that hold every seat's.
    """
    ranks, joker_count = _ranks_with_a_group(need, hand), count_jokers(hand)
    if need.required_suits:
        of_required_suits = naturals(hand & need.beaters) & (need.required_suits * EVERY_RANK)
        ranks &= ranks_with_at_least(of_required_suits, popcount(need.required_suits) - joker_count)
    has_enough_jokers = (joker_count + 8 - need.size) >> 3  # This is `joker_count >= need.size`.
    return ranks | (has_enough_jokers & need.jokers_alone)


@jit
def _shows_required_suits(need: Requirement, play: Play) -> bool:
    """Whether a group meets a partial lock. A joker that shows no suit can make up for any."""
    missing_suits = popcount(need.required_suits & ~suits_of(play))
    jokers_with_no_suit = count(play) - popcount(suits_of(play))
    return missing_suits <= jokers_with_no_suit


@jit
def is_locked(table: Table) -> bool:
    """Whether the requirement limits a play's suits."""
    forbidden_suits = table.requirement.allowed_suits ^ table.rules.all_suits
    return (forbidden_suits | table.requirement.required_suits) != 0


@jit
def list_groups(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    """Append the legal groups that have a natural card to the `n` plays in `out`. Gives the new n."""
    need, first_group = table.requirement, n
    ranks = _ranks_with_a_group(need, hand)
    while ranks:
        rank = lowest_rank(ranks)
        ranks &= ranks - 1
        start, ways = _shapes_of_rank(table, hand, rank)
        for way in range(ways):
            out[unsigned(n)] = _play_of_shape(start + way, rank)
            n += 1
    if is_locked(table):  # The shapes know nothing of locks, so keep only the groups that fit.
        listed, n = n, first_group
        for each in range(first_group, listed):
            out[n] = play = out[each]
            shows_only_allowed = (suits_of(play) & ~need.allowed_suits) == 0
            n += shows_only_allowed & _shows_required_suits(need, play)
    return n


@jit
def count_groups(table: Table, hand: Cards) -> int:
    """How many `list_groups` would give, with no lock. Only the number held of each rank matters."""
    counts = count_by_rank(naturals(hand & table.requirement.beaters))
    ways = _WAYS[_table_row(table, hand)]
    # Count the ranks of which one, two, three and four are held. Three is both low bits, 0b011.
    threes = popcount(counts & (counts >> 1) & EVERY_RANK)
    ones = popcount(counts & EVERY_RANK) - threes
    twos = popcount(counts & (2 * EVERY_RANK)) - threes
    fours = popcount(counts & (4 * EVERY_RANK))
    return ones * ways[0b1] + twos * ways[0b11] + threes * ways[0b111] + fours * ways[0b1111]


@jit
def nth_group(table: Table, hand: Cards, n: int) -> Play:
    """The n-th, from 0, of the groups that `count_groups` counts."""
    ranks = _ranks_with_a_group(table.requirement, hand)
    while True:
        rank = lowest_rank(ranks)
        start, ways = _shapes_of_rank(table, hand, rank)
        if n < ways:
            return _play_of_shape(start + n, rank)
        n -= ways
        ranks &= ranks - 1


@jit
def _free_suits(table: Table, natural_suits: int) -> int:
    """The suits that a declared joker may take, beside natural cards of these suits."""
    return table.rules.declarable_suits & table.requirement.allowed_suits & ~natural_suits


@subroutine
def _with_declared_suits(table: Table, suits: int, joker_count: int) -> int:
    """Add a free suit for each joker, those that a partial lock requires first."""
    for _ in range(joker_count):
        free = _free_suits(table, suits)
        suits |= lowest((free & table.requirement.required_suits) or free)
    return suits


@jit
def group_of(table: Table, cards: Cards) -> Play:
    """Cards of one rank, and any jokers, as a play. Declared jokers take the first free suits."""
    if naturals(cards) == 0:
        return jokers_alone(count_jokers(cards))
    rank = lowest_rank(cards)
    suits = (cards >> rank_shift(rank)) & 0b1111
    if count_jokers(cards):
        suits = _with_declared_suits(table, suits, count_jokers(cards))
    return group(cards, rank, suits)


@jit
def is_legal_group(table: Table, play: Play) -> bool:
    """Whether a play of the right size, from cards that are held, is a group that meets the requirement.

    A strategy may return any integer, so the play is built again from its parts and compared.
    """
    need, cards, rank = table.requirement, cards_of(play), rank_of(play)
    if naturals(cards) == 0:
        return cards != 0 and play == jokers_alone(count(cards)) and need.jokers_alone != 0
    natural_suits = (naturals(cards) >> rank_shift(rank)) & 0b1111
    beaters_of_this_rank = (natural_suits << rank_shift(rank)) & need.beaters
    if count_jokers(cards) == 0 and not need.required_suits:
        return play == group(beaters_of_this_rank, rank, natural_suits)
    free, declared = _free_suits(table, natural_suits), suits_of(play) ^ natural_suits
    is_one_strong_rank = naturals(cards) == beaters_of_this_rank
    declares_only_free_suits = play == group(cards, rank, natural_suits | (declared & free))
    declares_all_it_can = popcount(declared) == min(count_jokers(cards), popcount(free))
    return (
        is_one_strong_rank
        & declares_only_free_suits
        & declares_all_it_can
        & _shows_required_suits(need, play)
    )
