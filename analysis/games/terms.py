"""Terms: the columns of players' games, and the expressions that are made of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from daifugo.analysis.games.sets import Array, Sets
from daifugo.sim.rules.options import Rules

MAX_NUMBER = 1e100  # Sums of the squares of such numbers still fit in a float.


class Kind(Enum):
    """What a term's values are, which decides what can be done with them."""

    TRUTH = auto()
    COUNT = auto()  # It counts events, which may be rare. As a condition, it holds if it is not 0.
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


@dataclass(frozen=True, eq=False)
class Term:
    kind: Kind
    values: Callable[[Sets], Values]
    # These are the stored columns that `values` reads. "seat_P" stands for each player's.
    stored: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    # A column of numbers has every value that some rules allow it, from the lowest up.
    possible: Callable[[Rules], Sequence[float]] = lambda rules: (0, 1)
    # A term that is no column is made by combining the values of its operands.
    combine: Callable[..., Values] | None = None
    operands: tuple["Term", ...] = ()
