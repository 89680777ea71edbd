"""Estimates and their standard errors, from data that is seen once and not kept.

The independent unit is the block: one set, with all its replays. Every statistic here is a smooth
function of sums over blocks, so its variance follows from their covariance by the delta method.
A `Tally` keeps the sums and their co-moments. Indexing it gives a `Quantity`, and arithmetic on
quantities carries the gradient along (forward-mode automatic differentiation):

    tally = Tally({"falls": falls_in_each_set, "games": 3}, units=len(falls_in_each_set))
    rate = tally["falls"] / tally["games"]
    rate.value, rate.standard_error
"""

import copy
import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

# A measurement has a key, and one of three kinds of value: an array with a number for each block,
# one number that holds for every block, or a `BlockCount`.
Measurements: TypeAlias = Mapping[Any, Any]
NEGLIGIBLE = 1e-9  # Results that differ by less than this differ only by rounding.
_RELATIVE_ROUNDING = 1e-11


class BlockCount(int):
    """A number of blocks. A tally adds these up, and keeps no moments of them."""


def count_differing(differences: ArrayLike, units: int = 1) -> BlockCount:
    """Count the blocks whose difference is more than rounding. One number stands for all `units`."""
    differing = np.count_nonzero(np.abs(differences) > NEGLIGIBLE)
    return BlockCount(differing if np.ndim(differences) else differing * units)


class _Share(NamedTuple):
    """The blocks of one training, and their sums."""

    units: int
    sums: NDArray[np.float64]


class Tally:
    """The sums of some measurements over `units` blocks, and their co-moments.

    The co-moment of two measurements is the sum of the products of their deviations from their
    means. `index` gives each measurement's position in `sums` and in `moments`.

    If the blocks are shared among several trainings of the players, `trainings` gives each block's.
    The sums are then also kept for each training, since its blocks share its quirks.
    """

    def __init__(
        self, measurements: Measurements, units: int, trainings: NDArray[np.int64] | None = None
    ) -> None:
        self.units = units
        self.counts: dict[Any, Any] = {
            key: int(n) for key, n in measurements.items() if isinstance(n, BlockCount)
        }
        summed_keys = [key for key in measurements if key not in self.counts]
        self.index = {key: row for row, key in enumerate(summed_keys)}

        # A number that holds for every block has no moments, so it needs no array.
        summed = [measurements[key] for key in summed_keys]
        varying = np.array([n for n, x in enumerate(summed) if isinstance(x, np.ndarray)], np.int64)
        constants = np.array([0 if isinstance(x, np.ndarray) else x for x in summed], np.float64)
        values = np.array([summed[row] for row in varying], np.float64).reshape(-1, units)

        def sums_over(blocks: NDArray[np.float64]) -> NDArray[np.float64]:
            sums = constants * blocks.shape[1]
            sums[varying] = blocks.sum(axis=1)
            return sums

        self.sums = sums_over(values)
        self.by_training: dict[int, _Share] = {}
        if trainings is not None:
            for training in np.unique(trainings).tolist():
                own = values[:, trainings == training]
                self.by_training[training] = _Share(own.shape[1], sums_over(own))
        deviations = np.subtract(values, self.sums[varying, None] / units, out=values)
        for row, own_deviations in zip(varying, deviations, strict=True):
            # A constant must have a variance of exactly 0, although its mean may have been rounded.
            if summed[row].dtype.kind == "f" and (own_deviations == own_deviations[0]).all():
                own_deviations[:] = 0
        self.moments = np.zeros((len(summed), len(summed)), np.float64)
        self.moments[varying[:, None], varying] = deviations @ deviations.T

    def merge(self, other: "Tally") -> None:
        """Add another tally's blocks, by the pairwise update of Chan, Golub and LeVeque.

        Unlike a sum of squares, this loses no precision when the means are large.
        """
        gap_in_means = other.sums / other.units - self.sums / self.units
        weight = self.units * other.units / (self.units + other.units)
        self.moments += other.moments
        self.moments += (gap_in_means * weight)[..., None] * gap_in_means[..., None, :]
        self.sums += other.sums
        self.units += other.units
        for key, count in other.counts.items():
            self.counts[key] += count
        for training, theirs in other.by_training.items():
            ours = self.by_training.get(training, _Share(0, np.zeros_like(self.sums)))
            self.by_training[training] = _Share(ours.units + theirs.units, ours.sums + theirs.sums)

    def among(self, all_blocks: "Tally") -> "Tally":
        """This tally, widened to `all_blocks`: a tally of zeros, of these blocks and others."""
        others = copy.deepcopy(all_blocks)
        others.units -= self.units
        if others.units == 0:
            return self
        for training, ours in self.by_training.items():
            share = others.by_training[training]
            others.by_training[training] = share._replace(units=share.units - ours.units)
        others.merge(self)
        return others

    def without_trainings(self) -> "Tally":
        """The same sums, as if one training had played every block."""
        other = copy.copy(self)
        other.by_training = {}
        return other

    def __contains__(self, key: Hashable) -> bool:
        return key in self.index

    def __getitem__(self, key: Hashable) -> "Quantity":
        """The sum of a measurement over the blocks."""
        gradient = np.zeros(len(self.index))
        gradient[self.index[key]] = 1
        return Quantity(self, float(self.sums[self.index[key]]), gradient)


class TallyStack(Tally):
    """A tally for each of many things, such as a sweep's cells, with no co-moments between them.

    Each measurement is indexed [thing, block], and each of `counts` [thing].
    """

    def __init__(
        self,
        measurements: Mapping[Any, NDArray[np.float64]],
        counts: Mapping[Any, NDArray[Any]],
        trainings: NDArray[np.int64] | None,
    ) -> None:
        values = np.stack(list(measurements.values()), axis=1)
        self.index = {key: row for row, key in enumerate(measurements)}
        self.units, self.counts, self.sums = values.shape[-1], dict(counts), values.sum(axis=-1)
        self.by_training = {}
        for training in () if trainings is None else np.unique(trainings).tolist():
            own = values[..., trainings == training]
            self.by_training[training] = _Share(own.shape[-1], own.sum(axis=-1))
        # Measuring from the first block gives a constant a variance of exactly 0.
        deviations = values - values[..., :1]
        deviations -= deviations.mean(axis=-1, keepdims=True)
        self.moments = deviations @ deviations.swapaxes(1, 2)

    def of(self, thing: int) -> Tally:
        tally = object.__new__(Tally)
        tally.units, tally.index = self.units, self.index
        tally.sums, tally.moments = self.sums[thing], self.moments[thing]
        tally.counts = {key: int(counts[thing]) for key, counts in self.counts.items()}
        tally.by_training = {
            training: _Share(units, sums[thing])
            for training, (units, sums) in self.by_training.items()
        }
        return tally


@dataclass(frozen=True)
class Quantity:
    """A function of a tally's sums, with its gradient in them. Dividing by zero gives NaN."""

    tally: Tally
    value: float
    gradient: NDArray[np.float64]

    def _as_quantity(self, other: "Quantity | float") -> "Quantity":
        if isinstance(other, Quantity):
            return other
        return Quantity(self.tally, other, np.zeros_like(self.gradient))

    def __add__(self, other: "Quantity | float") -> "Quantity":
        other = self._as_quantity(other)
        return Quantity(self.tally, self.value + other.value, self.gradient + other.gradient)

    def __mul__(self, other: "Quantity | float") -> "Quantity":
        other = self._as_quantity(other)
        gradient = self.gradient * other.value + other.gradient * self.value
        return Quantity(self.tally, self.value * other.value, gradient)

    def __truediv__(self, other: "Quantity | float") -> "Quantity":
        other = self._as_quantity(other)
        divisor = other.value if other.value != 0 else math.nan
        ratio = self.value / divisor
        return Quantity(self.tally, ratio, (self.gradient - other.gradient * ratio) / divisor)

    def __pow__(self, exponent: float) -> "Quantity":
        """Its value must be above 0."""
        slope = exponent * self.value ** (exponent - 1)
        return Quantity(self.tally, self.value**exponent, self.gradient * slope)

    def __sub__(self, other: "Quantity | float") -> "Quantity":
        return self + other * -1

    def __rsub__(self, other: float) -> "Quantity":
        return self * -1 + other

    @property
    def standard_error(self) -> float:
        """The delta method's standard error. The tally must have two units or more."""
        used = np.flatnonzero((self.gradient != 0) & (self.tally.moments.diagonal() != 0))
        gradient, moments = self.gradient[used], self.tally.moments[np.ix_(used, used)]
        variance = float(gradient @ moments @ gradient)
        # Terms that should cancel exactly leave a rounding error in proportion to their size.
        size_of_terms = float(abs(gradient) @ abs(moments) @ abs(gradient))
        if variance <= _RELATIVE_ROUNDING * size_of_terms:
            return 0.0
        units = self.tally.units
        return math.sqrt(variance * units / (units - 1))  # This applies Bessel's correction.

    @property
    def error_between_trainings(self) -> float:
        """The standard error with each training as one cluster. There must be two or more."""
        means, shares = self.tally.sums / self.tally.units, self.tally.by_training.values()
        residuals = [float(self.gradient @ (share.sums - share.units * means)) for share in shares]
        return math.hypot(*residuals) * math.sqrt(len(shares) / (len(shares) - 1))


def total(quantities: Iterable[Quantity]) -> Quantity:
    first, *others = quantities
    return sum(others, first)
