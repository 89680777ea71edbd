"""Bit tricks. Cards take four bits a rank."""

import numpy as np

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.native import deposit, has_deposit, leading_zeros, popcount

EVERY_RANK = 0x0111_1111_1111_1111  # The first bit of each rank. Times some suits, it spreads them.
_EVERY_BYTE = 0x0001_0101_0101_0101
_NTH_IN_BYTE = np.array(
    [([bit for bit in range(8) if byte >> bit & 1] + [0] * 8)[:8] for byte in range(256)], np.int8
).ravel()


@jit
def lowest(bits: int) -> int:
    return bits & -bits


@jit
def highest(bits: int) -> int:
    """The highest bit of a word that has one."""
    return 1 << ((63 - leading_zeros(bits)) & 63)


@jit
def nth_card(cards: int, n: int) -> int:
    """The n-th lowest natural card, from 0. It has no loop, whose end would be mispredicted."""
    if has_deposit():
        return deposit(1 << (n & 63), cards)
    by_rank = count_by_rank(cards)
    by_byte = (by_rank + (by_rank >> 4)) & (0x0F * _EVERY_BYTE)
    up_to_byte = by_byte * _EVERY_BYTE
    bytes_before = popcount(((n | 0x80) * _EVERY_BYTE - up_to_byte) & (0x80 * _EVERY_BYTE))
    shift = 8 * bytes_before & 63
    left = n - (up_to_byte << 8 >> shift & 0xFF)
    return 1 << ((shift + int(_NTH_IN_BYTE[(cards >> shift & 0xFF) * 8 + (left & 7)])) & 63)


@jit
def count_by_rank(cards: int) -> int:
    """Each rank's four bits become the number of its cards."""
    pairs = cards - (cards >> 1 & 5 * EVERY_RANK)
    return (pairs & 3 * EVERY_RANK) + (pairs >> 2 & 3 * EVERY_RANK)


@jit
def ranks_with_at_least(cards: int, size: int) -> int:
    """The first bit of each rank that has `size` (-3 to 8) or more of these natural cards."""
    return (count_by_rank(cards) + (8 - size & 15) * EVERY_RANK) >> 3 & EVERY_RANK
