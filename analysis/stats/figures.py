"""The numbers that a report gives, each with its interval."""

import json
import math
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from daifugo.analysis.stats.estimates import NEGLIGIBLE, Quantity
from daifugo.analysis.stats.intervals import (
    DifferingBlocks,
    across_trainings,
    are_few,
    bound_without_events,
    critical_value,
    rare_difference_interval,
    rare_step_interval,
    sequential_critical_value,
    skewed_margin,
    steps_are_rare,
    wald_interval,
    wilson_interval,
)
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr

if TYPE_CHECKING:
    import pandas as pd

# How a number is written. A change has a sign, and a percent change is in percentage points.
Style = Literal["percent", "number", "change", "percent change"]
NUMBER_COLUMNS = ("estimate", "low", "high", "level", "denominator", "units")


@dataclass(frozen=True)
class Figure:
    """One reported number with its confidence interval, as in a row of `--json`. It is no chart."""

    metric: str
    by: dict[str, Any]  # What the figure is for, such as {"place": 1}. It is empty if overall.
    estimate: float | None  # This is None where the question has no answer.
    low: float | None
    high: float | None
    level: float
    denominator: int  # The number of games, or other things, that the estimate is a mean over.
    units: int  # The number of independent blocks that the estimate comes from.


def clear_sign(figure: Figure, par: float = 0) -> int:
    """1 if the whole interval is above `par`, -1 if it is below, and otherwise 0."""
    if figure.low is None or figure.high is None:
        return 0
    return int(figure.low > par) - int(figure.high < par)


class HashableList(list[Any]):
    """A list-valued option in a DataFrame. pandas groups and pivots only on what it can hash.

    It is still a list, and equal to one. It also equals a tuple, which can then select its column.
    """

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))

    def __eq__(self, other: object) -> bool:
        return list(self) == (list(other) if isinstance(other, list | tuple) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    # A sweep's `value` column may mix lists with words, and a pivot sorts it.
    def __lt__(self, other: object) -> bool:
        return isinstance(other, list) and list(self) < list(other)

    def __gt__(self, other: object) -> bool:
        return not isinstance(other, list) or list(self) > list(other)


def _hashable(value: object) -> object:
    return HashableList(map(_hashable, value)) if isinstance(value, list) else value


def check_level(level: object) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise InputError(
            tr("level must be between 0 and 1, such as 0.95, not {level}.", level=shortened(level))
        )
    # Going through text turns numpy's float32(0.95) into 0.95, and not into 0.949999988.
    return float(str(level)) if isinstance(level, np.floating) else float(level)


class Figures:
    """A report's figures. Each method that adds one gives it the interval that suits its kind.

    `units` is the number of independent blocks, and `sequential` asks for confidence sequences.
    In the methods, any keyword arguments become the figure's `by`, and `family` is the number of
    intervals, this one among them, that must hold together.
    """

    def __init__(self, units: int, level: float, sequential: bool = False) -> None:
        self.units, self.level, self._sequential = units, check_level(level), sequential
        self._figures: list[Figure] = []

    def __iter__(self) -> Iterator[Figure]:
        return iter(self._figures)

    def over(self, units: int) -> "Figures":
        """An empty list of figures like this one, but over so many units."""
        return Figures(units, self.level, self._sequential)

    def add(self, metric: str, value: float | None, denominator: float, by: dict[str, Any]) -> None:
        """Add a figure that has no interval."""
        self.include(
            Figure(metric, by, value, None, None, self.level, round(denominator), self.units)
        )

    def include(self, figure: Figure) -> None:
        """Add a figure that was worked out from other figures."""
        self._figures.append(figure)

    def add_estimated(
        self,
        metric: str,
        quantity: Quantity,
        over_sets: tuple[float, float] | None,
        denominator: float,
        by: dict[str, Any],
        family: int = 1,
        limits: tuple[float, float] = (-math.inf, math.inf),
    ) -> None:
        """Add a quantity, given its interval over sets.

        Every interval passes through here, and is widened for the variance between trainings.
        """
        interval = over_sets and across_trainings(quantity, over_sets, self.level, family, limits)
        low, high = interval or (None, None)
        denominator = round(denominator)
        self.include(
            Figure(metric, by, quantity.value, low, high, self.level, denominator, self.units)
        )

    def missing(self, metric: str, /, **by: Any) -> None:
        """Add a figure for a question that has no answer under these rules."""
        self.add(metric, None, 0, by)

    def estimate(
        self,
        metric: str,
        quantity: Quantity | None,
        denominator: float,
        family: int = 1,
        /,
        **by: Any,
    ) -> None:
        """Add any quantity, with Wald's interval."""
        if quantity is None or math.isnan(quantity.value):
            self.missing(metric, **by)
        else:
            interval = wald_interval(quantity, self.critical(family)) if self.units > 1 else None
            self.add_estimated(metric, quantity, interval, denominator, by, family)

    def paired(
        self,
        metric: str,
        quantity: Quantity,
        denominator: float,
        differing: DifferingBlocks | None,
        family: int = 1,
        /,
        **by: Any,
    ) -> None:
        """Add a paired comparison of arms, which varies only in the blocks where they differ.

        `differing` is None if the arms are identical by construction, so that the result is exact.
        """
        if self.units < 2 or math.isnan(quantity.value):
            self.estimate(metric, quantity, denominator, family, **by)
            return
        is_constant = quantity.standard_error < NEGLIGIBLE
        if differing is None and is_constant:
            exact = 0.0 if abs(quantity.value) < NEGLIGIBLE else quantity.value
            self.add_estimated(metric, quantity * 0 + exact, (exact, exact), denominator, by)
        elif differing and (is_constant or differing.are_rare(self.units)):
            interval = rare_difference_interval(quantity, differing, self.critical(family))
            limits = differing.lower_limit, differing.upper_limit
            self.add_estimated(metric, quantity, interval, denominator, by, family, limits)
        else:
            self.estimate(metric, quantity, denominator, family, **by)

    def mean(self, metric: str, total: Quantity, count: Quantity, /, **by: Any) -> None:
        """Add the ratio of two sums, such as points over games."""
        self.estimate(metric, total / count, count.value, **by)

    def mean_in_steps(
        self,
        metric: str,
        total: Quantity,
        squares: Quantity,
        rows: Quantity,
        limits: tuple[float, float],
        family: int,
    ) -> None:
        """Add the mean of a value that one event moves by at most 1. `squares` sums its squares."""
        mean = total / rows
        variance = squares.value / rows.value - mean.value**2
        if self.units < 2 or not steps_are_rare(variance, self.units):
            self.estimate(metric, mean, rows.value, family)
        else:
            interval = rare_step_interval(mean, limits, self.critical(family))
            self.add_estimated(metric, mean, interval, rows.value, {}, family, limits)

    def share(self, metric: str, hits: Quantity, trials: Quantity, /, **by: Any) -> None:
        """Add the proportion of the trials that were hits."""
        self.probability(metric, hits / trials, trials.value, **by)

    def probability(
        self, metric: str, share: Quantity, trials: float, family: int = 1, /, **by: Any
    ) -> None:
        """Add a proportion that is already worked out, with Wilson's interval."""
        if math.isnan(share.value) or self.units < 2:
            self.estimate(metric, share, trials, **by)
        else:
            interval = wilson_interval(share, trials, self.critical(family))
            self.add_estimated(metric, share, interval, trials, by, family, (0.0, 1.0))

    def rate(
        self, metric: str, events: Quantity, count: Quantity, family: int = 1, /, **by: Any
    ) -> None:
        """Add the events for each game or set, where one game or set can have several."""
        rate = events / count
        if self.units < 2:
            self.estimate(metric, rate, count.value, **by)
        elif events.value == 0:
            self.probability(metric, rate, count.value, family, **by)
        else:
            critical = self.critical(family)
            low, high = wald_interval(rate, critical)
            if are_few(events.value):
                # Events come in clusters. The variance over the mean estimates how far one cluster
                # moves the rate, and that is at least as far as a single event does.
                cluster_step = max(rate.standard_error**2 / rate.value, 1 / count.value)
                high = max(
                    rate.value + skewed_margin(rate.standard_error, cluster_step, critical),
                    bound_without_events(self.units, count.value, critical),
                )
            interval = max(low, 0.0), high
            self.add_estimated(metric, rate, interval, count.value, by, family, (0.0, math.inf))

    def critical(self, family: int = 1) -> float:
        critical = sequential_critical_value if self._sequential else critical_value
        return critical(self.units, self.level, family)

    def select(self, metric: str, /, **by: Any) -> list[Figure]:
        """A metric's figures whose `by` has these entries, and perhaps others."""
        return [f for f in self if f.metric == metric and by.items() <= f.by.items()]

    def one(self, metric: str, /, **by: Any) -> Figure:
        """The figure of a metric whose `by` is exactly this."""
        return next(f for f in self if f.metric == metric and f.by == by)

    def json(self) -> str:
        lines = [json.dumps(asdict(figure), allow_nan=False) for figure in self]
        return "[\n" + ",\n".join(lines) + "\n]"

    def label_columns(self, taken: Collection[str]) -> dict[str, list[Any]]:
        """For a table with a row for each figure: a column for each key of `by`.

        `taken` names the table's other columns. A key that has one of those names is headed `by KEY`.
        """
        columns: dict[str, list[Any]] = {}
        for row, figure in enumerate(self):
            for key, label in figure.by.items():
                heading = f"by {key}" if key in taken else key
                if heading not in columns:
                    columns[heading] = [None] * len(self._figures)
                columns[heading][row] = label
        return columns

    def frame(self) -> "pd.DataFrame":
        """A row for each figure. Each key of `by` is a column as well, to filter and pivot on."""
        import pandas as pd

        columns: dict[str, Any] = {"metric": [figure.metric for figure in self]}
        for key, labels in self.label_columns(("metric", *NUMBER_COLUMNS, "by")).items():
            values = list(map(_hashable, labels))
            kinds = {type(value) for value in values if value is not None}
            columns[key] = pd.Series(values, dtype="Int64" if kinds == {int} else "object")
        for name in ("estimate", "low", "high", "level"):
            columns[name] = pd.array([getattr(figure, name) for figure in self], "float64")
        for name in ("denominator", "units", "by"):
            columns[name] = [getattr(figure, name) for figure in self]
        return pd.DataFrame(columns)
