"""Terms: the columns of players' games, and the expressions that are made of them."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from daifugo.analysis.sets import Array, Sets


class Kind(Enum):
    """What a term's values are. It decides what can be done with them, and their interval."""

    TRUTH = auto()  # Its mean is a proportion.
    COUNT = auto()  # Its mean is a rate of events, which may be rare.
    NUMBER = auto()
    TEXT = auto()  # Each value is an index into the term's `categories`.
    CARDS = auto()  # Each value is a stored hand.


class Values(NamedTuple):
    """Two arrays that broadcast to [player, game, set]. `data` means nothing where it is missing.

    An axis that the values do not vary along has length 1: a game's length has one "player".
    """

    data: Array
    present: Array = np.True_


MISSING = Values(np.int8(0), np.False_)


@dataclass(frozen=True)
class Term:
    kind: Kind
    values: Callable[[Sets], Values]
    # These are the stored columns that `values` reads. "seat_P" stands for each player's.
    stored: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
