"""Confidence intervals around a `Quantity`. docs/statistics.md says which one is used when.

In this file `units` is the number of independent blocks, and `critical` is the critical value: the
number of standard errors that a symmetric interval reaches on each side.
"""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from scipy.special import log_ndtr, stdtrit

from daifugo.analysis.stats.estimates import NEGLIGIBLE, Quantity

FEW_EVENTS = 100  # With fewer events than this, the sample's own variance is no safe guide.
_ROUNDING = 1e-6  # A count that was worked out in floats may fall short by this much.
# The confidence sequence is tuned to be tightest at this sample size. It widens slowly around it.
_TIGHTEST_AT_UNITS = 2000


# These are limits on the skewness of the sample's mean. That skewness is about 1 / sqrt(k) if the
# sample expects k of the payouts that matter most, so the limits stand for k = 100 and k = 4.
_NEARLY_NORMAL, _TOO_SKEWED = 0.1, 0.5


class DifferingBlocks(NamedTuple):
    """How many blocks gave different results in some arms, and the range of one block's value."""

    blocks: int
    lower_limit: float
    upper_limit: float

    def are_rare(self, units: int) -> bool:
        return self.blocks < min(FEW_EVENTS, units / 4)


def are_few(events: float) -> bool:
    return events < FEW_EVENTS - _ROUNDING


def steps_are_rare(variance: float, units: int) -> bool:
    """Whether a value varies so little, against its largest step, that few such steps were taken.

    A step that a share p of the rows take gives a variance of p(1 - p) steps, which is at most 1/4.
    """
    return variance < 1 / 4 - _ROUNDING and are_few(variance * units)


@lru_cache(maxsize=256)
def critical_value(units: int, level: float, family: int = 1) -> float:
    """Student's t, with Bonferroni's correction for `family` intervals that must hold together."""
    tail_probability = (1 - level) / 2 / family
    return -float(stdtrit(units - 1, tail_probability))


def sequential_critical_value(units: int, level: float, family: int = 1) -> float:
    """The critical value of intervals that hold at every sample size, however often one looks.

    This is Robbins's normal-mixture boundary, used as an asymptotic confidence sequence.
    """
    alpha = (1 - level) / family
    tuning = -2 * math.log(alpha) + math.log(1 - 2 * math.log(alpha))
    scaled_units = units * tuning / _TIGHTEST_AT_UNITS
    log_term = math.log(math.sqrt(scaled_units + 1) / alpha)
    return math.sqrt(2 * (scaled_units + 1) / scaled_units * log_term)


def wald_interval(quantity: Quantity, critical: float) -> tuple[float, float]:
    margin = critical * quantity.standard_error
    return quantity.value - margin, quantity.value + margin


def across_trainings(
    quantity: Quantity,
    over_sets: tuple[float, float],
    level: float,
    family: int,
    limits: tuple[float, float],
) -> tuple[float, float] | None:
    """The interval over sets, widened to hold Student's interval over any trainings as well.

    It is not widened past `limits`. An unfinished run that has met only one training gets none.
    """
    trainings = len(quantity.tally.by_training)
    if trainings == 0:
        return over_sets
    if trainings == 1:
        return None
    margin = critical_value(trainings, level, family) * quantity.error_between_trainings
    if margin < NEGLIGIBLE:
        return over_sets
    low, high = max(quantity.value - margin, limits[0]), min(quantity.value + margin, limits[1])
    return min(low, over_sets[0]), max(high, over_sets[1])


def skewed_margin(standard_error: float, step: float, critical: float) -> float:
    """The margin of a mean whose sample may hold too few, or too many, of some rare events.

    Each event moves the mean by `step`, so a margin m made of them adds step * m to the variance.
    As in a score interval, m then solves m² = critical² * (standard_error² + step * m).
    """
    # At low levels, the normal curve allows for fewer unseen events than Poisson's law does.
    poisson_bound = -float(log_ndtr(-critical))
    unseen_events = max(critical**2, poisson_bound)
    half_shift = unseen_events * step / 2
    return half_shift + math.hypot(half_shift, critical * standard_error)


def rare_difference_interval(
    quantity: Quantity, differing: DifferingBlocks, critical: float, units: int | None = None
) -> tuple[float, float]:
    """The interval of a mean that few blocks inform. Unseen blocks may lie at either limit.

    `units` is the number of blocks that it is a mean over, if that is not all of them.
    """
    mean, units = quantity.value, units or quantity.tally.units

    def margin(distance_to_limit: float) -> float:
        room = max(distance_to_limit, 0)
        return min(room, skewed_margin(quantity.standard_error, room / units, critical))

    return mean - margin(mean - differing.lower_limit), mean + margin(differing.upper_limit - mean)


def rare_step_interval(
    mean: Quantity, limits: tuple[float, float], critical: float
) -> tuple[float, float]:
    """The interval of a mean in steps, if blocks not yet seen may lie a whole step to either side."""

    def margin(distance_to_limit: float) -> float:
        room = max(distance_to_limit, 0)
        step = min(room, 1) / mean.tally.units
        return min(room, skewed_margin(mean.standard_error, step, critical))

    return mean.value - margin(mean.value - limits[0]), mean.value + margin(limits[1] - mean.value)


def bound_without_events(units: int, trials: float, critical: float) -> float:
    """Wilson's upper bound when nothing happened. Events may cluster, so a block is one trial."""
    return critical**2 / (min(units, trials) + critical**2)


def wilson_interval(share: Quantity, trials: float, critical: float) -> tuple[float, float]:
    """Wilson's score interval for a proportion of `trials`, at its effective sample size.

    The effective sample size is the number of independent trials that would give the same variance.
    """
    p, units = min(max(share.value, 0.0), 1.0), share.tally.units
    no_events_bound = bound_without_events(units, trials, critical)
    if p == 0:
        return 0.0, no_events_bound
    if p == 1:
        return 1 - no_events_bound, 1.0

    if share.standard_error > NEGLIGIBLE:
        effective_size = p * (1 - p) / share.standard_error**2
    else:  # There is no variance to go by, so each block counts as one trial.
        effective_size = min(units, trials)
    shrinkage = critical**2 / effective_size
    centre = (p + shrinkage / 2) / (1 + shrinkage)
    margin = math.sqrt(shrinkage * p * (1 - p) + shrinkage**2 / 4) / (1 + shrinkage)
    low, high = centre - margin, centre + margin

    # A few successes cannot show how successes cluster, so they rule out no proportion that a
    # sample without any would allow. The same holds for a few failures.
    if are_few(p * trials):
        high = max(high, no_events_bound)
    if are_few((1 - p) * trials):
        low = min(low, 1 - no_events_bound)
    return low, high


def return_interval(
    mean: Quantity, payouts: Iterable[tuple[float, float]], critical: float
) -> tuple[float, float] | None:
    """The interval of a mean return, or None if the rounds are too few to show the rare payouts.

    `payouts` pairs each possible net gain with its exact probability.
    """
    payouts, rounds = list(payouts), mean.tally.units
    if len(payouts) == 1:  # Every round ends alike, as when a streak is longer than any can be.
        return mean.value, mean.value
    exact = sum(net * chance for net, chance in payouts)
    variance = sum((net - exact) ** 2 * chance for net, chance in payouts)
    third_moment = sum((net - exact) ** 3 * chance for net, chance in payouts)
    error = math.sqrt(variance / rounds)
    # One of the rare payouts moves the mean by about `step`, and step / error is the skewness.
    step = third_moment / variance / rounds
    low, high = wald_interval(mean, critical)
    if abs(step) > _TOO_SKEWED * error:
        return None
    if abs(step) <= _NEARLY_NORMAL * error and rounds >= FEW_EVENTS:
        return low, high
    # A lucky sample is further above the truth than an unlucky one is below it.
    below = skewed_margin(error, max(step, 0), critical)
    above = skewed_margin(error, max(-step, 0), critical)
    whole_stake = -1.0
    return max(min(low, mean.value - below), whole_stake), max(high, mean.value + above)
