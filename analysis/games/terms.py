"""Terms: the columns of players' games, and the operations that make expressions of them.

An operation's result is missing if it depends on a missing value.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import reduce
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
    """A column, or an expression of columns: what gives a value to each player's game."""

    kind: Kind
    compute: Callable[[Sets], Values]
    # These are the stored columns that `compute` reads. "seat_P" stands for each player's.
    stored: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    # A column of numbers has every value that some rules allow it, from the lowest up.
    possible: Callable[[Rules], Sequence[float]] = lambda rules: (0, 1)
    counts_bonus: bool = False  # Whether `last_game_bonus` can change it, in the same games.
    # A term that is no column is made by combining the values of its operands.
    combine: Callable[..., Values] | None = None
    operands: tuple["Term", ...] = ()

    def values(self, sets: Sets) -> Values:
        """A column is worked out once, and so is a small term that reads no stored column."""
        if self.combine and self.stored:
            return self.compute(sets)
        if self not in sets.known_terms:
            sets.known_terms[self] = self.compute(sets)
        known: Values = sets.known_terms[self]
        return known


def computed(kind: Kind, compute: Callable[[Sets], Values], *read: Term) -> Term:
    """A term that `compute` works out from the terms that it `read`s."""
    stored = tuple(name for term in read for name in term.stored)
    return Term(kind, compute, stored, counts_bonus=any(term.counts_bonus for term in read))


_COUNTABLE = (Kind.TRUTH, Kind.COUNT)
_KEEP_COUNTS = (np.add, np.multiply, np.minimum, np.maximum)  # Counts give counts under these.


def _derived(kind: Kind, combine: Callable[..., Values], *terms: Term) -> Term:
    def values(sets: Sets) -> Values:
        return combine(*(term.values(sets) for term in terms))

    return replace(computed(kind, values, *terms), combine=combine, operands=terms)


def _all_present(operands: tuple[Values, ...]) -> Array:
    return reduce(np.logical_and, (operand.present for operand in operands))


def constant(number: bool | int | float) -> Term:
    """A whole number stays one if it can, since a float cannot tell all stored hands apart."""
    is_whole = isinstance(number, int) and abs(number) < 2**63
    # A wide integer would have numpy widen a column of bytes before each comparison.
    whole_type = np.int8 if abs(number) < 128 else np.int64
    value = Values(whole_type(number) if is_whole else np.float64(number))
    return _derived(Kind.COUNT if isinstance(number, int) else Kind.NUMBER, lambda: value)


def arithmetic(function: np.ufunc, *terms: Term) -> Term:
    """This is in floats, since the columns' small integers would overflow.

    What is no real number is missing, such as `x / 0` or the root of a negative number.
    """

    def combine(*operands: Values) -> Values:
        with np.errstate(all="ignore"):
            data = function(*(each.data for each in operands), dtype=np.float64)
        present = _all_present(operands)
        if function in (np.divide, np.floor_divide, np.mod):
            present = present & (operands[1].data != 0)
        elif function is np.power:
            base, exponent = (each.data for each in operands)
            present = present & ~np.isnan(data) & ((base != 0) | (exponent >= 0))
        return Values(data, present)

    is_count = function in _KEEP_COUNTS and all(term.kind in _COUNTABLE for term in terms)
    return _derived(Kind.COUNT if is_count else Kind.NUMBER, combine, *terms)


def checked(term: Term, error: Exception) -> Term:
    """The same term, which raises `error` if a game gives it a value beyond `MAX_NUMBER`."""

    def values(sets: Sets) -> Values:
        data, present = result = term.values(sets)
        if np.any(present & ~(np.abs(data) <= MAX_NUMBER)):
            raise error
        return result

    return replace(term, compute=values)


def comparison(function: np.ufunc, left: Term, right: Term) -> Term:
    def combine(a: Values, b: Values) -> Values:
        return Values(function(a.data, b.data), a.present & b.present)

    return _derived(Kind.TRUTH, combine, left, right)


def negation(term: Term) -> Term:
    return _derived(Kind.TRUTH, lambda a: Values(a.data == 0, a.present), term)


def any_of(*terms: Term) -> Term:
    """As in SQL, one operand that is true decides it, even if another is missing."""

    def combine(*operands: Values) -> Values:
        is_true = reduce(np.logical_or, ((each.data != 0) & each.present for each in operands))
        return Values(is_true, is_true | _all_present(operands))

    return _derived(Kind.TRUTH, combine, *terms)


def all_of(*terms: Term) -> Term:
    return terms[0] if len(terms) == 1 else negation(any_of(*map(negation, terms)))


def is_missing(term: Term) -> Term:
    def combine(a: Values) -> Values:
        shape = np.broadcast_shapes(np.shape(a.data), np.shape(a.present))
        return Values(np.broadcast_to(~a.present, shape))

    return _derived(Kind.TRUTH, combine, term)
