"""What an expression can do with terms. A result is missing if it depends on a missing value."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from daifugo.analysis.sets import Array, Sets
from daifugo.analysis.terms import Kind, Term, Values

_COUNTABLE = (Kind.TRUTH, Kind.COUNT)
_KEEP_COUNTS = (np.add, np.multiply, np.minimum, np.maximum)  # Counts give counts under these.


def _derived(kind: Kind, combine: Callable[..., Values], *terms: Term) -> Term:
    def values(sets: Sets) -> Values:
        return combine(*(term.values(sets) for term in terms))

    return Term(kind, values, tuple(name for term in terms for name in term.stored))


def _all_present(operands: tuple[Values, ...]) -> Array:
    return reduce(np.logical_and, (operand.present for operand in operands))


def constant(number: bool | int | float) -> Term:
    if isinstance(number, bool):
        return Term(Kind.TRUTH, lambda sets: Values(np.bool_(number)))
    kind = Kind.COUNT if isinstance(number, int) else Kind.NUMBER
    return Term(kind, lambda sets: Values(np.float64(number)))


def arithmetic(function: np.ufunc, *terms: Term) -> Term:
    """This is in floats, since the columns' small integers would overflow. `x / 0` is missing."""

    def combine(*operands: Values) -> Values:
        present = _all_present(operands)
        if function in (np.divide, np.floor_divide, np.mod):
            present = present & (operands[1].data != 0)
        with np.errstate(all="ignore"):
            return Values(function(*(each.data for each in operands), dtype=np.float64), present)

    is_count = function in _KEEP_COUNTS and all(term.kind in _COUNTABLE for term in terms)
    return _derived(Kind.COUNT if is_count else Kind.NUMBER, combine, *terms)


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
