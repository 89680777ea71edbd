"""Intervals for a bet's return, where its exact distribution is known and may be very skewed."""

import math
from collections.abc import Iterable

from daifugo.analysis.stats.estimates import Quantity
from daifugo.analysis.stats.intervals import (
    FEW_EVENTS,
    skewed_margin,
    wald_interval,
)

# These are limits on the skewness of the sample's mean. That skewness is about 1 / sqrt(k) if the
# sample expects k of the payouts that matter most, so the limits stand for k = 100 and k = 4.
_NEARLY_NORMAL, _TOO_SKEWED = 0.1, 0.5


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
