"""Intervals for a bet's return, where its exact distribution is known and may be very skewed."""

import math
from collections.abc import Iterable

from daifugo.analysis.estimates import FEW, Quantity, skewed_margin, wald

# Limits on the skewness of the sample's mean. It is about 1 / sqrt(k) for a sample that expects k
# of the payouts that matter most, so these stand for 100 of them and for 4.
_NEARLY_NORMAL, _TOO_SKEWED = 0.1, 0.5


def return_interval(
    mean: Quantity, payouts: Iterable[tuple[float, float]], critical: float
) -> tuple[float, float] | None:
    """`payouts` pairs each net gain with its chance. None if the rounds are too few to show them."""
    payouts, rounds = list(payouts), mean.tally.units
    if len(payouts) == 1:  # Every round ends alike, as when a streak is longer than any can be.
        return mean.value, mean.value
    exact = sum(net * chance for net, chance in payouts)
    variance, third = (sum((net - exact) ** n * chance for net, chance in payouts) for n in (2, 3))
    error = math.sqrt(variance / rounds)
    step = third / variance / rounds  # How far one of the rare payouts moves the mean.
    low, high = wald(mean, critical)
    if abs(step) > _TOO_SKEWED * error:
        return None
    if abs(step) <= _NEARLY_NORMAL * error and rounds >= FEW:
        return low, high
    # A lucky sample is further above the truth than an unlucky one is below it.
    below = skewed_margin(error, max(step, 0), critical)
    above = skewed_margin(error, max(-step, 0), critical)
    whole_stake = -1.0
    return max(min(low, mean.value - below), whole_stake), max(high, mean.value + above)
