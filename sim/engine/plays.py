"""A play in one integer: its cards, with its rank, suits and kind in the bits that they leave.

The rank is a sequence's lowest. The suits are those on show, so a joker has one only in a sequence
or when it is declared. No play is 0, so a strategy that returns nothing is caught.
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
NOT_PLAIN = JOKERS | _SEQUENCE
PASS = NO_RANK - BELOW_THREE
_SINGLES = np.array([1 << n | 1 << 56 + n % 4 | n // 4 for n in range(60)] + [PASS] * 5)


@jit
def group(cards: Cards, rank: int, suits: int) -> Play:
    return cards | suits << 56 | rank - BELOW_THREE


@jit
def single(card: Cards) -> Play:
    """The lowest of some natural cards, played alone. With no card it gives a pass."""
    return int(_SINGLES[trailing_zeros(card)])


@jit
def jokers_alone(number: int) -> Play:
    return group(jokers(number), NO_RANK, 0)


@jit
def sequence(cards: Cards, start: Cards) -> Play:
    """`start` is where its lowest card stands."""
    return cards | single(start) - start | _SEQUENCE


@jit
def run_from(start: Cards, size: int) -> Cards:
    """Where the cards of a sequence stand."""
    return start * (EVERY_RANK >> (60 - 4 * size & 63))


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
    return play >> 56 & 15


@jit
def is_sequence(play: Play) -> bool:
    """Whether a play is a sequence (階段)."""
    return play & _SEQUENCE != 0


@jit
def as_plain(play: Play) -> Play:
    """No change to a single or a group with no joker, but the compiler can see that it is one."""
    return play & ~NOT_PLAIN


@jit
def shown(play: Play) -> Cards:
    """Where the suits on show stand at the play's rank."""
    return suits_of(play) << rank_shift(rank_of(play))


@jit
def ranks_covered(play: Play) -> int:
    """One bit for each rank in the play, those that jokers stand for included."""
    width = count(play) if is_sequence(play) else 1
    return (1 << (width & 63)) - 1 << rank_of(play)
