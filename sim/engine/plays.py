"""A play in one integer: its cards, as in cards.py, and what they mean in the bits that are free.

    bits      62       61-60    59-56        55-4         3-0
          sequence?   jokers    suits   natural cards   rank - 2
                                CDHS

The rank is a group's own, or the lowest of a sequence. The suits are those on show, so a joker has
one only in a sequence or when its player declares one. Jokers alone have NO_RANK, and no suit.

For example, the sequence S5 JK=S6 S7 has bit 62, one joker, the suit S, the cards S5 and S7 (bits
12 and 20) and the rank 5 - 2: 0x5100_0000_0010_1003. The pair S5 H5 is 0x0300_0000_0000_3003.

A pass has no cards and NO_RANK. So every play, even a pass, is nonzero. That leaves 0 to mean
that the table is clear, and catches a strategy that returns nothing.
"""

from typing import TypeAlias

import numpy as np

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.native import trailing_zeros
from daifugo.sim.engine.bits import EVERY_RANK
from daifugo.sim.engine.cards import (
    BELOW_THREE,
    JOKERS,
    NATURALS,
    NO_RANK,
    Cards,
    count,
    jokers,
    rank_shift,
)

Play: TypeAlias = int

SUITS = 15 << 56
_SEQUENCE = 1 << 62
NOT_PLAIN = JOKERS | _SEQUENCE  # A plain play is a single or a group with no joker.
PASS = NO_RANK - BELOW_THREE
# The single play of the card at each bit. The entries past the cards serve for "no card".
_SINGLES = np.array(
    [(1 << bit) | (1 << (56 + bit % 4)) | (bit // 4) for bit in range(60)] + [PASS] * 5, np.int64
)


@jit
def group(cards: Cards, rank: int, suits: int) -> Play:
    """The play of some cards as one rank. `suits` has a bit for each suit on show."""
    return cards | (suits << 56) | (rank - BELOW_THREE)


@jit
def single(card: Cards) -> Play:
    """The lowest of some natural cards, played alone. With no card it gives a pass."""
    return int(_SINGLES[trailing_zeros(card)])


@jit
def jokers_alone(number: int) -> Play:
    return group(jokers(number), NO_RANK, 0)


@jit
def sequence(cards: Cards, start: Cards) -> Play:
    """`start` is the card at its low end, which a joker may be standing for."""
    rank_and_suit = single(start) - start
    return cards | rank_and_suit | _SEQUENCE


@jit
def run_from(start: Cards, size: int) -> Cards:
    """The card `start` and those above it in its suit, `size` in all."""
    lowest_ranks = EVERY_RANK >> ((60 - 4 * size) & 63)
    return start * lowest_ranks


@jit
def cards_of(play: Play) -> Cards:
    """The cards that a play takes from the hand."""
    return play & (NATURALS | JOKERS)


@jit
def rank_of(play: Play) -> int:
    """A group's rank, or a sequence's lowest. Jokers alone and a pass have NO_RANK."""
    return BELOW_THREE + (play & 15)


@jit
def suits_of(play: Play) -> int:
    """One bit for each suit on show."""
    return (play >> 56) & 15


@jit
def is_sequence(play: Play) -> bool:
    """Whether a play is a sequence (階段)."""
    return (play & _SEQUENCE) != 0


@jit
def as_plain(play: Play) -> Play:
    """The same plain play, in a form from which the compiler can tell that it is plain."""
    return play & ~NOT_PLAIN


@jit
def is_plain_single(play: Play) -> bool:
    """Whether a play is one natural card."""
    return play == as_plain(play) and count(as_plain(play)) == 1


@jit
def shown(play: Play) -> Cards:
    """The cards on show at the play's rank, with a joker as the card that it stands for."""
    return suits_of(play) << rank_shift(rank_of(play))


@jit
def ranks_covered(play: Play) -> int:
    """One bit for each rank in the play, those that jokers stand for included."""
    width = count(play) if is_sequence(play) else 1
    return ((1 << (width & 63)) - 1) << rank_of(play)
