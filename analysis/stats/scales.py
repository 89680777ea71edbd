"""How far a value can range and how far one event can move it, which decide its interval.

Both are found by trying the value on what its columns could hold, so its spelling does not matter.
An interval is worked out in the value's own steps, and only then put back into its units. So a
linear change of a value changes its interval in the same way.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

import numpy as np

from daifugo.analysis.games.sets import Array
from daifugo.analysis.games.sums import Sums
from daifugo.analysis.games.terms import MAX_NUMBER, Kind, Term, Values
from daifugo.analysis.stats.figures import Figure, Figures
from daifugo.sim.rules.options import Rules

_TRIALS = 8192
_RELATIVE_ROUNDING = 1e-12


class Shape(Enum):
    CONSTANT = auto()
    TWO_VALUES = auto()  # In steps, it is 0 or 1, so its mean is a proportion.
    COUNT = auto()  # In steps, it is one column's count of events, so its mean is a rate.
    OTHER = auto()


@dataclass(frozen=True)
class Scale:
    """A value is `origin + step * steps`, and `steps` lies within `limits`."""

    shape: Shape
    origin: float = 0.0
    step: float = 1.0  # It is negative only for a value that falls as its count rises.
    limits: tuple[float, float] = (-np.inf, np.inf)

    def in_steps(self, values: Array) -> Array:
        return np.subtract(values, self.origin, dtype=np.float64) / self.step

    def sums_in_steps(self, sums: Sums) -> Sums:
        """What a tally's sums would be if each value had been put in steps."""
        total = sums.total - sums.rows * self.origin
        squares = sums.squares - (sums.total + total) * self.origin
        return Sums(total / self.step, sums.rows, squares / self.step**2)

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and the highest value, in its own units."""
        low, high = sorted(map(self._in_units, self.limits))
        return low, high

    def figure(self, like: Figures, sums: Sums, is_exact: bool = False, family: int = 1) -> Figure:
        """The value's mean, from a tally's sums in steps. It has no name yet, and no `by`.

        `like` gives the level. `is_exact` is whether the rules fix the mean.
        """
        steps, rows, squares = sums
        figures = like.over(steps.tally.units)
        if is_exact or self.shape is Shape.CONSTANT:
            figures.mean("", steps, rows)
        elif self.shape is Shape.TWO_VALUES:
            figures.probability("", sums.mean, rows.value, family)
        elif self.shape is Shape.COUNT:
            figures.rate("", steps, rows, family)
        else:
            figures.mean_in_steps("", steps, squares, rows, self.limits, family)
        (figure,) = figures
        assert figure.estimate is not None
        figure = replace(figure, estimate=self._in_units(figure.estimate))
        if figure.low is None or figure.high is None:
            return figure
        low, high = sorted(map(self._in_units, (figure.low, figure.high)))
        return replace(figure, low=low, high=high)

    def _in_units(self, steps: float) -> float:
        return self.origin + self.step * steps


def evident_scale(term: Term) -> Scale | None:
    """The scale of a condition, or of a column of counts. Those are alike under all rules."""
    if term.kind is Kind.TRUTH:
        return Scale(Shape.TWO_VALUES, limits=(0, 1))
    if term.kind is Kind.COUNT and term.combine is None:
        return Scale(Shape.COUNT, limits=(0, np.inf))
    return None


def scale_of(term: Term, rules: Rules) -> Scale:
    """The scale of a term's values under some rules."""
    if scale := evident_scale(term):
        return scale
    possible = (each.possible(rules) for each in dict.fromkeys(_inputs(term)))
    return _scale_by_trial(term, *(v if isinstance(v, range) else tuple(v) for v in possible))


def common_scale(scales: Iterable[Scale]) -> Scale:
    """A scale for values that come from several rule sets, each with one of these."""
    first, *others = distinct = set(scales)
    if not others:
        return first
    lows, highs = zip(*(scale.bounds for scale in distinct), strict=True)
    step = max(abs(scale.step) for scale in distinct)
    return Scale(Shape.OTHER, 0.0, step, (min(lows) / step, max(highs) / step))


@lru_cache(maxsize=512)
def _scale_by_trial(term: Term, *possible: Sequence[float]) -> Scale:
    """`possible` has the values that each of the term's inputs could have."""
    inputs = list(dict.fromkeys(_inputs(term)))
    rng = np.random.default_rng(0)
    drawn, one_more = {}, {}
    for each, its_values in zip(inputs, possible, strict=True):
        drawn[each], one_more[each] = _draw(its_values, rng)
    values = _tried(term, drawn)
    moved = [_tried(term, drawn | {each: one_more[each]}) for each in inputs]
    seen = np.concatenate([values, *moved])
    seen = seen[~np.isnan(seen)]
    if len(seen) == 0:
        return Scale(Shape.CONSTANT)

    low, high = float(seen.min()), float(seen.max())
    rounding = _RELATIVE_ROUNDING * max(abs(low), abs(high))
    if low == high:
        return Scale(Shape.CONSTANT, low)
    if np.all((seen - low <= rounding) | (high - seen <= rounding)):
        return Scale(Shape.TWO_VALUES, low, high - low, (0, 1))
    if len(inputs) == 1 and inputs[0].kind is Kind.COUNT:
        at_none, at_one = _tried(term, {inputs[0]: np.arange(_TRIALS, dtype=np.float64)})[:2]
        line = at_none + (at_one - at_none) * drawn[inputs[0]]
        if np.all(np.abs(values - line) <= rounding):
            return Scale(Shape.COUNT, float(at_none), float(at_one - at_none), (0, np.inf))

    step = float(np.nan_to_num(np.abs(np.subtract(moved, values))).max()) or high - low
    origin = min(max(low, 0.0), high)  # Measuring from nearest to zero loses no precision.
    return Scale(Shape.OTHER, origin, step, ((low - origin) / step, (high - origin) / step))


def _inputs(term: Term) -> list[Term]:
    """The columns and conditions that a term does arithmetic on, or else the term itself."""
    if term.kind is Kind.TRUTH or term.combine is None:
        return [term]
    return [each for operand in term.operands for each in _inputs(operand)]


def _draw(values: Sequence[float], rng: np.random.Generator) -> tuple[Array, Array]:
    """Values that an input could have, and the next larger of each. Half are at one end or the other."""
    possible = np.array(values, np.float64)
    last = len(possible) - 1
    at_an_end = last * rng.integers(2, size=_TRIALS)
    position = np.where(rng.random(_TRIALS) < 0.5, at_an_end, rng.integers(last + 1, size=_TRIALS))
    return possible[position], possible[np.minimum(position + 1, last)]


def _tried(term: Term, inputs: dict[Term, Array]) -> Array:
    """The term's values if its inputs had these. A missing or outlandish value is NaN."""

    def values(term: Term) -> Values:
        if term in inputs:
            return Values(inputs[term])
        assert term.combine is not None
        return term.combine(*map(values, term.operands))

    data, present = values(term)
    return np.broadcast_to(np.where(present & (np.abs(data) <= MAX_NUMBER), data, np.nan), _TRIALS)
