"""The groups of two or more cards that a hand can play.

How the cards of one rank combine with jokers is the same for every rank, so it is worked out once.
A shape is such a group without its rank: four bits of natural suits, then a play's own top bits.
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
from daifugo.sim.engine.events import MAX_GROUP
from daifugo.sim.engine.plays import Play, cards_of, group, jokers_alone, rank_of, suits_of
from daifugo.sim.engine.state import Bar, Table


def _subsets(suits: int) -> list[int]:
    return [subset for subset in range(suits, -1, -1) if subset & ~suits == 0]


def _shapes(declarable: int, wild: int, held: int) -> Iterator[tuple[int, int]]:
    """Each shape, after its size. A declared joker must take a suit while one is free."""
    for suits, number in product(_subsets(held)[:-1], range(wild + 1)):
        free = declarable & ~suits
        for declared in _subsets(free):
            if declared.bit_count() == min(number, free.bit_count()):
                yield suits.bit_count() + number, suits | (suits | declared) << 4 | number << 8


def _tabulate() -> tuple[NDArray[np.integer], ...]:
    """The shapes; then where they start and how many they are, by `_row` and the suits held."""
    shapes: list[int] = []
    first, ways = np.zeros((2, 4, 4, 8, 16), np.int32)
    for declarable, wild, held in product((0, 0b0111, 0b1111), range(3), range(16)):
        larger = [each for each in _shapes(declarable, wild, held) if each[0] > 1]
        for size in range(MAX_GROUP + 1):
            fitting = [shape for its_size, shape in larger if size in (0, its_size)]
            at = declarable >> 2, wild, size, held
            first[at], ways[at] = len(shapes), len(fitting)
            shapes += fitting
    return np.array(shapes, np.int16), first.reshape(-1, 16), ways.reshape(-1, 16)


_SHAPES, _FIRST, _WAYS = _tabulate()


@jit
def _row(table: Table, hand: Cards) -> int:
    kind = table.rules.declarable_suits & 0b1100 | count_jokers(hand)
    return unsigned(kind * 8 + table.bar.size)


@jit
def _ways(table: Table, hand: Cards, rank: int) -> tuple[int, int]:
    """Where the shapes for this rank start, and how many there are."""
    at = _row(table, hand), (hand & table.bar.beaters) >> rank_shift(rank) & 15
    return _FIRST[at], _WAYS[at]


@jit
def _shaped(n: int, rank: int) -> Play:
    shape = int(_SHAPES[unsigned(n)])
    return group((shape & 15) << rank_shift(rank), rank, shape >> 4)


@jit
def _ranks(bar: Bar, hand: Cards) -> int:
    """The first bit of each rank that has enough cards for a group, jokers included."""
    usable, size = naturals(hand & bar.beaters), max(bar.size, 2)
    return ranks_with_at_least(usable, 1) & ranks_with_at_least(usable, size - count_jokers(hand))


@jit
def group_answers(bar: Bar, hand: Cards) -> int:
    """Not 0 if the hand can follow a group of two or more. It is only arithmetic, for `Lanes`."""
    ranks, wild = _ranks(bar, hand), count_jokers(hand)
    if bar.required:
        showing = naturals(hand & bar.beaters) & bar.required * EVERY_RANK
        ranks &= ranks_with_at_least(showing, popcount(bar.required) - wild)
    return ranks | (wild + 8 - bar.size) >> 3 & bar.jokers


@jit
def _shows_required_suits(bar: Bar, play: Play) -> bool:
    """A joker that shows no suit can make up for any."""
    return popcount(bar.required & ~suits_of(play)) <= count(play) - popcount(suits_of(play))


@jit
def is_locked(table: Table) -> bool:
    return (table.bar.suits ^ table.rules.all_suits) | table.bar.required != 0


@jit
def list_groups(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    """Those that have a natural card."""
    bar, ranks, first = table.bar, _ranks(table.bar, hand), n
    while ranks:
        rank = lowest_rank(ranks)
        ranks &= ranks - 1
        start, ways = _ways(table, hand, rank)
        for way in range(ways):
            out[unsigned(n)] = _shaped(start + way, rank)
            n += 1
    if is_locked(table):
        listed, n = n, first
        for each in range(first, listed):
            out[n] = play = out[each]
            n += (suits_of(play) & ~bar.suits == 0) & _shows_required_suits(bar, play)
    return n


@jit
def count_groups(table: Table, hand: Cards) -> int:
    """How many `list_groups` would give, with no lock. Only the number held of each rank matters."""
    held, ways = count_by_rank(naturals(hand & table.bar.beaters)), _WAYS[_row(table, hand)]
    threes = popcount(held & held >> 1 & EVERY_RANK)
    ones, twos = popcount(held & EVERY_RANK) - threes, popcount(held & 2 * EVERY_RANK) - threes
    fours = popcount(held & 4 * EVERY_RANK)
    return ones * ways[0b1] + twos * ways[0b11] + threes * ways[0b111] + fours * ways[0b1111]


@jit
def nth_group(table: Table, hand: Cards, n: int) -> Play:
    """The n-th of those."""
    ranks = _ranks(table.bar, hand)
    while True:
        rank = lowest_rank(ranks)
        start, ways = _ways(table, hand, rank)
        if n < ways:
            return _shaped(start + n, rank)
        n -= ways
        ranks &= ranks - 1


@jit
def _free_suits(table: Table, held: int) -> int:
    """The suits that a declared joker may take, beside natural cards of the suits `held`."""
    return table.rules.declarable_suits & table.bar.suits & ~held


@subroutine
def _with_declared(table: Table, suits: int, wild: int) -> int:
    for _ in range(wild):
        free = _free_suits(table, suits)
        suits |= lowest(free & table.bar.required or free)
    return suits


@jit
def group_of(table: Table, cards: Cards) -> Play:
    """Cards of one rank, and any jokers, as a play. Declared jokers take the first free suits."""
    if naturals(cards) == 0:
        return jokers_alone(count_jokers(cards))
    rank = lowest_rank(cards)
    suits = cards >> rank_shift(rank) & 15
    if count_jokers(cards):
        suits = _with_declared(table, suits, count_jokers(cards))
    return group(cards, rank, suits)


@jit
def is_legal_group(table: Table, play: Play) -> bool:
    """Whether a play of the right size, from cards that are held, is a group that meets the bar."""
    cards, rank = cards_of(play), rank_of(play)
    if naturals(cards) == 0:
        return cards != 0 and play == jokers_alone(count(cards)) and table.bar.jokers != 0
    held = naturals(cards) >> rank_shift(rank) & 15
    if count_jokers(cards) == 0 and not table.bar.required:
        return play == group(held << rank_shift(rank) & table.bar.beaters, rank, held)
    free, declared = _free_suits(table, held), suits_of(play) ^ held
    return (
        (naturals(cards) == held << rank_shift(rank) & table.bar.beaters)
        & (play == group(cards, rank, held | declared & free))
        & (popcount(declared) == min(count_jokers(cards), popcount(free)))
        & _shows_required_suits(table.bar, play)
    )
