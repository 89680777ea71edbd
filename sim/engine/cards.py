"""A set of cards, such as a hand, in one integer.

Each rank has four bits, one for each suit. A natural card is any card but a joker.

    bits   61-60   59-56   55-52  51-48  ...  11-8   7-4    3-0
           jokers  (free)    2      A    ...    4      3   (free)
                           CDHS   CDHS        CDHS   CDHS

For example, S3 H3 D4 JK is bits 4 and 5, bit 10, and a count of one joker: 0x1000_0000_0000_0430.

The jokers are a number from 0 to 2, so sets that share no card can be added and subtracted. The
free ranks are where a joker in a sequence may stand, one step below the 3 or above the 2. Shifting
by four bits moves every card by one rank.
"""

from typing import TypeAlias

import numpy as np

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.native import leading_zeros, popcount, trailing_zeros, unsigned
from daifugo.sim.engine.bits import EVERY_RANK, count_by_rank, lowest

Cards: TypeAlias = int

SPADES, HEARTS, DIAMONDS, CLUBS = range(4)
THREE, FOUR, FIVE, SIX, SEVEN, EIGHT, NINE, TEN, JACK, QUEEN, KING, ACE, TWO = range(3, 16)
BELOW_THREE, NO_RANK = 2, 17

NATURALS = (1 << 56) - (1 << 4)
JOKER = 1 << 60
JOKERS = 3 * JOKER
SPADE_THREE, DIAMOND_THREE, SPADE_TWO = 1 << 4, 1 << 6, 1 << 52
# The bits of the ranks that are stronger than each rank: in the normal order, then the reversed.
_STRONGER = np.array(
    [
        [(~0b1111 << (4 * step)) & (JOKER - 1) for step in range(16)],
        [(1 << (4 * step)) - 1 for step in range(16)],
    ],
    np.int64,
)


@jit
def rank_shift(rank: int) -> int:
    """The position of a rank's first bit."""
    return (4 * (rank - BELOW_THREE)) & 63


@jit
def card(rank: int, suit: int) -> Cards:
    """One natural card."""
    return 1 << ((rank_shift(rank) + suit) & 63)


@jit
def jokers(number: int) -> Cards:
    """That many jokers, as cards."""
    return number * JOKER


@jit
def naturals(cards: Cards) -> Cards:
    """The cards that are not jokers."""
    return cards & NATURALS


@jit
def count_jokers(cards: Cards) -> int:
    """How many jokers there are, in cards or in a play."""
    return (cards >> 60) & 3


@jit
def count(cards: Cards) -> int:
    """How many cards there are, in cards or in a play."""
    return popcount(naturals(cards)) + count_jokers(cards)


@jit
def holds(hand: Cards, cards: Cards) -> bool:
    """Whether all of `cards` are in `hand`."""
    missing = naturals(cards) & ~hand
    return (missing == 0) & (count_jokers(cards) <= count_jokers(hand))


@jit
def join(cards: Cards, more: Cards) -> Cards:
    """Both together."""
    return naturals(cards | more) | jokers(min(count_jokers(cards) + count_jokers(more), 2))


@jit
def without(cards: Cards, taken: Cards) -> Cards:
    """What is left of `cards` once any that are in `taken`, cards or a play, are gone."""
    return naturals(cards & ~taken) | jokers(max(count_jokers(cards) - count_jokers(taken), 0))


@jit
def common(cards: Cards, others: Cards) -> Cards:
    """The cards that are in both."""
    return naturals(cards & others) | jokers(min(count_jokers(cards), count_jokers(others)))


@jit
def of_rank(cards: Cards, rank: int) -> Cards:
    """The natural cards of that rank."""
    return naturals(cards) & (0b1111 << rank_shift(rank))


@jit
def of_suit(cards: Cards, suit: int) -> Cards:
    """The natural cards of that suit."""
    return naturals(cards) & (EVERY_RANK << suit)


@jit
def above(rank: int) -> Cards:
    """Every bit of the higher ranks, the free one included."""
    past_this_rank = ~0b1111 << rank_shift(rank)
    return past_this_rank & (JOKER - 1)


@jit
def below(rank: int) -> Cards:
    """Every bit of the lower ranks, the free one included."""
    return (1 << rank_shift(rank)) - 1


@jit
def stronger_ranks(rank: int, reverse: int) -> Cards:
    """`below(rank)` if `reverse` is 1, and `above(rank)` if it is 0. Looking it up is quickest."""
    return int(_STRONGER[unsigned(reverse), (rank - BELOW_THREE) & 15])


@jit
def lowest_rank(cards: Cards) -> int:
    """The rank of the lowest natural card. There must be one."""
    return BELOW_THREE + (trailing_zeros(cards) >> 2)


@jit
def highest_rank(cards: Cards) -> int:
    """The rank of the highest natural card. There must be one."""
    return BELOW_THREE + ((63 - leading_zeros(naturals(cards))) >> 2)


@jit
def in_groups_of(cards: Cards, size: int) -> Cards:
    """The natural cards whose rank has exactly `size` of them."""
    held = naturals(cards)
    difference = count_by_rank(held) ^ (min(max(size, 1), 5) * EVERY_RANK)
    # Adding 7 to a rank's difference sets its fourth bit, unless the difference is 0.
    fourth_bit_if_equal = ~(difference + 7 * EVERY_RANK) & (8 * EVERY_RANK)
    whole_rank_if_equal = 2 * fourth_bit_if_equal - (fourth_bit_if_equal >> 3)  # 16 - 1 is 0b1111.
    return held & whole_rank_if_equal


@jit
def lowest_cards(cards: Cards, number: int) -> Cards:
    """That many of the lowest cards, or all if there are fewer. Jokers are the highest."""
    left = naturals(cards)
    taken = 0
    while number > 0 and left:
        taken |= lowest(left)
        left &= left - 1  # This clears the lowest bit.
        number -= 1
    return taken | jokers(min(max(number, 0), count_jokers(cards)))
