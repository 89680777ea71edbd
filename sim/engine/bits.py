"""Bit tricks on sets of cards, in which each rank has four bits. cards.py draws the layout.

A rank mask has the first of a rank's four bits set for each rank that is in it.
A natural card is any but a joker. `& 63` keeps a shift in range, since a larger one is undefined.
"""

import numpy as np

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.native import deposit, has_deposit, leading_zeros, popcount, reverse_bytes

# The rank mask of all ranks. Multiplying four bits by it repeats them in every rank.
EVERY_RANK = 0x0111_1111_1111_1111
_EVERY_BYTE = 0x0001_0101_0101_0101
# Entry `8 * byte + n` is the position of that byte's n-th set bit.
_NTH_IN_BYTE = np.array(
    [([bit for bit in range(8) if (byte >> bit) & 1] + [0] * 8)[:8] for byte in range(256)], np.int8
).ravel()


@jit
def lowest(bits: int) -> int:
    """The lowest set bit alone, or 0 if there is none."""
    return bits & -bits


@jit
def highest(bits: int) -> int:
    """The highest set bit alone. There must be one."""
    return 1 << ((63 - leading_zeros(bits)) & 63)


@jit
def nth_card(cards: int, n: int) -> int:
    """The bit of the n-th lowest natural card, from 0. It has no loop, whose end would be mispredicted."""
    if has_deposit():
        return deposit(1 << (n & 63), cards)

    # Without that instruction, find the byte that holds the card, and then look the card up.
    count_in_rank = count_by_rank(cards)
    count_in_byte = (count_in_rank + (count_in_rank >> 4)) & (0x0F * _EVERY_BYTE)
    count_up_to_byte = count_in_byte * _EVERY_BYTE  # The product sums each byte with those below.
    # Subtracting from 128 + n leaves a byte's top bit set just if its running count is at most n.
    top_bits = 0x80 * _EVERY_BYTE
    bytes_before = popcount(((n | 0x80) * _EVERY_BYTE - count_up_to_byte) & top_bits)
    shift = (8 * bytes_before) & 63
    cards_before = ((count_up_to_byte << 8) >> shift) & 0xFF
    byte = (cards >> shift) & 0xFF
    position_in_byte = int(_NTH_IN_BYTE[byte * 8 + ((n - cards_before) & 7)])
    return 1 << ((shift + position_in_byte) & 63)


@jit
def count_by_rank(cards: int) -> int:
    """Replace each rank's four bits by the number of its cards, from 0 to 4."""
    count_in_two_bits = cards - ((cards >> 1) & (0b0101 * EVERY_RANK))
    low_two_bits = 0b0011 * EVERY_RANK
    return (count_in_two_bits & low_two_bits) + ((count_in_two_bits >> 2) & low_two_bits)


@jit
def ranks_held(cards: int) -> int:
    """`ranks_with_at_least(cards, 1)`, in fewer steps."""
    in_two_suits = cards | (cards >> 1)
    in_any_suit = in_two_suits | (in_two_suits >> 2)
    return in_any_suit & EVERY_RANK


@jit
def mirrored(ranks: int) -> int:
    """A rank mask of natural ranks, end to end: 3 trades places with 2, 4 with the ace, and so on."""
    # Each byte holds two ranks, which trade places. Then the bytes do.
    even_ranks, odd_ranks = ranks & _EVERY_BYTE, (ranks >> 4) & _EVERY_BYTE
    whole_word_mirrored = reverse_bytes((even_ranks << 4) | odd_ranks)
    return whole_word_mirrored >> 4  # The word's 16 ranks are mirrored, so 1 to 13 became 14 to 2.


@jit
def ranks_with_at_least(cards: int, size: int) -> int:
    """The rank mask of the ranks that have `size` or more of these natural cards.

    `size` may be from -3 to 8. At 0 or less, as when jokers make up a group, every rank has enough.
    """
    # Adding 8 - size to a rank's count reaches 8, its fourth bit, just if the count is enough.
    topped_up = count_by_rank(cards) + ((8 - size) & 15) * EVERY_RANK
    return (topped_up >> 3) & EVERY_RANK
