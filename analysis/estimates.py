"""Estimates with intervals, from data that is seen once and not kept.

Blocks (sets, or sets with their replays) are the independent units. Every statistic here is a
smooth function of sums over blocks, so its variance follows from their covariance by the delta
method. A `Tally` keeps the sums, and arithmetic on its `Quantity`s carries the gradient along.
"""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_ndtr, stdtrit

Features: TypeAlias = Mapping[Any, Any]  # One value for each block, or for all; or a `Count`.
NEGLIGIBLE = 1e-9  # A difference between results that is only rounding.
FEW = 100  # With fewer events than this, their own variance is no safe guide.
_ROUNDING = 1e-11
_TIGHTEST_AT = 2000  # Units. The boundary widens only slowly on either side.


class Count(int):
    """A number of blocks. A tally adds these up, and keeps no moments of them."""


def count_nonzero(differences: ArrayLike) -> Count:
    """The blocks that differ by more than rounding."""
    return Count(np.count_nonzero(np.abs(differences) > NEGLIGIBLE))


class Departures(NamedTuple):
    """How many blocks told some arms apart, and the limits of what one block can give."""

    blocks: int
    least: float
    most: float

    def are_rare(self, units: int) -> bool:
        return self.blocks < min(FEW, units / 4)


class Tally:
    """The sums of some features of blocks, and their co-moments."""

    def __init__(self, features: Features, units: int) -> None:
        self.counts = {key: int(n) for key, n in features.items() if isinstance(n, Count)}
        features = {key: value for key, value in features.items() if key not in self.counts}
        self.index = {key: n for n, key in enumerate(features)}
        values = np.empty((len(features), units))
        for row, feature in zip(values, features.values(), strict=True):
            row[:] = feature
        self.units = units
        self.sums = values.sum(axis=1)
        values -= (self.sums / units)[:, None]
        values[(values == values[:, :1]).all(axis=1)] = 0  # A constant has no variance, exactly.
        self.moments = values @ values.T

    def merge(self, other: "Tally") -> None:
        """Chan's update, which loses no precision to large means."""
        gap = other.sums / other.units - self.sums / self.units
        weight = self.units * other.units / (self.units + other.units)
        self.moments += other.moments + np.outer(gap, gap) * weight
        self.sums += other.sums
        self.units += other.units
        for key, count in other.counts.items():
            self.counts[key] += count

    def __contains__(self, key: Hashable) -> bool:
        return key in self.index

    def __getitem__(self, key: Hashable) -> "Quantity":
        """The sum of a feature over the blocks."""
        gradient = np.zeros(len(self.index))
        gradient[self.index[key]] = 1
        return Quantity(self, float(self.sums[self.index[key]]), gradient)


@dataclass(frozen=True)
class Quantity:
    """A function of a tally's sums. It is NaN if it divides by zero."""

    tally: Tally
    value: float
    gradient: NDArray[np.float64]

    def _of(self, other: "Quantity | float") -> "Quantity":
        if isinstance(other, Quantity):
            return other
        return Quantity(self.tally, other, np.zeros_like(self.gradient))

    def __add__(self, other: "Quantity | float") -> "Quantity":
        other = self._of(other)
        return Quantity(self.tally, self.value + other.value, self.gradient + other.gradient)

    def __mul__(self, other: "Quantity | float") -> "Quantity":
        other = self._of(other)
        gradient = self.gradient * other.value + other.gradient * self.value
        return Quantity(self.tally, self.value * other.value, gradient)

    def __truediv__(self, other: "Quantity | float") -> "Quantity":
        other = self._of(other)
        divisor = other.value or math.nan
        ratio = self.value / divisor
        return Quantity(self.tally, ratio, (self.gradient - other.gradient * ratio) / divisor)

    def __sub__(self, other: "Quantity | float") -> "Quantity":
        return self + other * -1

    def __rsub__(self, other: float) -> "Quantity":
        return self * -1 + other

    @property
    def error(self) -> float:
        """The standard error. It needs two units."""
        used = np.flatnonzero(self.gradient)
        gradient, moments = self.gradient[used], self.tally.moments[np.ix_(used, used)]
        variance = float(gradient @ moments @ gradient)
        if variance <= _ROUNDING * float(abs(gradient) @ abs(moments) @ abs(gradient)):
            return 0.0
        return math.sqrt(variance * self.tally.units / (self.tally.units - 1))


def total(quantities: Iterable[Quantity]) -> Quantity:
    first, *others = quantities
    return sum(others, first)


def critical_value(units: int, level: float, family: int = 1) -> float:
    """Student's t. For a family of intervals that must hold together, Bonferroni's."""
    return -float(stdtrit(units - 1, (1 - level) / 2 / family))


def sequential_critical_value(units: int, level: float, family: int = 1) -> float:
    """The same for intervals that hold at every sample size at once, however often one looks.

    This is the normal-mixture boundary of Robbins, as an asymptotic confidence sequence.
    """
    alpha = (1 - level) / family
    tuning = -2 * math.log(alpha) + math.log(1 - 2 * math.log(alpha))
    spread = units * tuning / _TIGHTEST_AT
    return math.sqrt(2 * (spread + 1) / spread * math.log(math.sqrt(spread + 1) / alpha))


def wald(quantity: Quantity, critical: float) -> tuple[float, float]:
    margin = critical * quantity.error
    return quantity.value - margin, quantity.value + margin


def skewed_margin(error: float, step: float, critical: float) -> float:
    """How far off a mean may be, if events that each move it by `step` were missed or overdrawn.

    A gap made of such events adds `step * gap` to the variance. As in a score interval, the margin
    is the gap that is `critical` errors wide once that is added.
    """
    # At low levels the normal curve allows for fewer unseen events than Poisson's law does.
    unseen = max(critical**2, -float(log_ndtr(-critical)))
    half = unseen * step / 2
    return half + math.hypot(half, critical * error)


def bounded(quantity: Quantity, limits: Departures, critical: float) -> tuple[float, float]:
    """For a mean that few blocks inform: the blocks not yet seen may lie at either limit."""
    mean, units = quantity.value, quantity.tally.units
    below, above = (
        min(room, skewed_margin(quantity.error, room / units, critical))
        for room in (max(mean - limits.least, 0), max(limits.most - mean, 0))
    )
    return mean - below, mean + above


def bound_without_events(units: int, trials: float, critical: float) -> float:
    """Wilson's upper bound when nothing happened. Events may cluster, so a block is one trial."""
    return critical**2 / (min(units, trials) + critical**2)


def wilson(share: Quantity, trials: float, critical: float) -> tuple[float, float]:
    """For a proportion: Wilson's interval at the sample size that its variance is worth.

    With no variance to go by, a block counts as one trial. A few events cannot show how events
    cluster, so they rule out no share that a sample without any would allow. So too for failures.
    """
    p, units = min(max(share.value, 0.0), 1.0), share.tally.units
    unseen = bound_without_events(units, trials, critical)
    if p in (0, 1):
        return (1 - unseen, 1.0) if p else (0.0, unseen)
    size = p * (1 - p) / share.error**2 if share.error > NEGLIGIBLE else min(units, trials)
    pull = critical**2 / size
    centre = (p + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * p * (1 - p) + pull**2 / 4) / (1 + pull)
    low, high = centre - margin, centre + margin
    if p * trials < FEW:
        high = max(high, unseen)
    if (1 - p) * trials < FEW:
        low = min(low, 1 - unseen)
    return low, high
