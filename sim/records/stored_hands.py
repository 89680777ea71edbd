"""Hands as a run's columns hold them, which is simpler than the engine's layout and never changes.

Bit `4 * rank + suit` is a card, from S3 = 0 to C2 = 51. Bit 52 is one joker, and bit 53 a second.
"""

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.engine.cards import JOKER, NATURALS, Cards

FIRST_JOKER_BIT = 52
_BITS_BELOW_THREE = 4  # The engine keeps a spare rank below the 3s.


def stored_hands(hands: NDArray[np.int64]) -> NDArray[np.int64]:
    """Convert the engine's hands, which count their jokers from bit 60 up."""
    joker_count = hands >> 60
    joker_bits = joker_count | (joker_count >> 1)  # One joker is 0b01, and two are 0b11.
    return ((hands & NATURALS) >> _BITS_BELOW_THREE) | (joker_bits << FIRST_JOKER_BIT)


def hand_from_stored(stored: int) -> Cards:
    """The engine's form of a stored hand. It converts an array of hands too."""
    joker_bits = stored >> FIRST_JOKER_BIT
    joker_count = joker_bits - (joker_bits >> 1)
    return ((stored << _BITS_BELOW_THREE) & NATURALS) | (joker_count * JOKER)
