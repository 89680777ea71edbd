"""The numbers that a report gives, each with its interval."""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from daifugo.analysis.estimates import (
    FEW,
    NEGLIGIBLE,
    Departures,
    Quantity,
    bound_without_events,
    bounded,
    critical_value,
    sequential_critical_value,
    skewed_margin,
    wald,
    wilson,
)
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Figure:
    metric: str
    by: dict[str, Any]
    estimate: float | None  # None where the question has no answer.
    low: float | None
    high: float | None
    level: float
    denominator: int  # How many games, or whatever else, it is a mean over.
    units: int  # How many independent blocks they came from.


def check_level(level: object) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise InputError(
            tr("level must be between 0 and 1, such as 0.95, not {level}.", level=shortened(level))
        )
    return float(str(level)) if isinstance(level, np.floating) else float(level)


class Figures:
    def __init__(self, units: int, level: float, sequential: bool = False) -> None:
        self.units, self.level, self._sequential = units, check_level(level), sequential
        self._figures: list[Figure] = []

    def __iter__(self) -> Iterator[Figure]:
        return iter(self._figures)

    def add(
        self,
        metric: str,
        estimate: float | None,
        interval: tuple[float, float] | None,
        denominator: float,
        by: dict[str, Any],
    ) -> None:
        low, high = interval or (None, None)
        figure = Figure(metric, by, estimate, low, high, self.level, round(denominator), self.units)
        self._figures.append(figure)

    def missing(self, metric: str, /, **by: Any) -> None:
        self.add(metric, None, None, 0, by)

    def estimate(
        self, metric: str, quantity: Quantity | None, over: float, family: int = 1, /, **by: Any
    ) -> None:
        """Any quantity. `family` is how many intervals, this among them, must hold together."""
        if quantity is None or math.isnan(quantity.value):
            self.missing(metric, **by)
        else:
            interval = wald(quantity, self.critical(family)) if self.units > 1 else None
            self.add(metric, quantity.value, interval, over, by)

    def paired(
        self,
        metric: str,
        quantity: Quantity,
        over: float,
        departures: Departures | None,
        family: int = 1,
        /,
        **by: Any,
    ) -> None:
        """A mean that is constant wherever some arms play alike. Identical arms give None."""
        if self.units < 2 or math.isnan(quantity.value):
            self.estimate(metric, quantity, over, family, **by)
            return
        is_constant = quantity.error < NEGLIGIBLE
        if departures is None and is_constant:
            exact = 0.0 if abs(quantity.value) < NEGLIGIBLE else quantity.value
            self.add(metric, exact, (exact, exact), over, by)
        elif departures and (is_constant or departures.are_rare(self.units)):
            interval = bounded(quantity, departures, self.critical(family))
            self.add(metric, quantity.value, interval, over, by)
        else:
            self.estimate(metric, quantity, over, family, **by)

    def paired_share(
        self,
        metric: str,
        share: Quantity,
        trials: float,
        departures: Departures | None,
        /,
        **by: Any,
    ) -> None:
        """The same for a proportion."""
        if departures is None or departures.are_rare(self.units):
            self.paired(metric, share, trials, departures, **by)
        else:
            self.probability(metric, share, trials, **by)

    def mean(self, metric: str, total: Quantity, count: Quantity, /, **by: Any) -> None:
        self.estimate(metric, total / count, count.value, **by)

    def share(self, metric: str, hits: Quantity, trials: Quantity, /, **by: Any) -> None:
        self.probability(metric, hits / trials, trials.value, **by)

    def probability(self, metric: str, share: Quantity, trials: float, /, **by: Any) -> None:
        if math.isnan(share.value) or self.units < 2:
            self.estimate(metric, share, trials, **by)
        else:
            self.add(metric, share.value, wilson(share, trials, self.critical()), trials, by)

    def rate(self, metric: str, events: Quantity, count: Quantity, /, **by: Any) -> None:
        """Events for each game, where a game can have several."""
        rate = events / count
        if self.units < 2:
            self.estimate(metric, rate, count.value, **by)
        elif events.value == 0:
            self.share(metric, events, count, **by)
        else:
            critical = self.critical()
            low, high = wald(rate, critical)
            if events.value < FEW:
                cluster = max(rate.error**2 / rate.value, 1 / count.value)
                high = max(
                    rate.value + skewed_margin(rate.error, cluster, critical),
                    bound_without_events(self.units, count.value, critical),
                )
            self.add(metric, rate.value, (max(low, 0.0), high), count.value, by)

    def critical(self, family: int = 1) -> float:
        critical = sequential_critical_value if self._sequential else critical_value
        return critical(self.units, self.level, family)

    def select(self, metric: str, /, **by: Any) -> list[Figure]:
        """A metric's figures whose `by` has these entries, and perhaps others."""
        return [f for f in self if f.metric == metric and by.items() <= f.by.items()]

    def one(self, metric: str, /, **by: Any) -> Figure:
        return next(f for f in self if f.metric == metric and f.by == by)

    def json(self) -> str:
        lines = [json.dumps(asdict(figure), allow_nan=False) for figure in self]
        return "[\n" + ",\n".join(lines) + "\n]"

    def frame(self) -> "pd.DataFrame":
        """A row for each figure. Each key of `by` is a column as well, to filter and pivot on."""
        import pandas as pd

        columns: dict[str, Any] = {"metric": [figure.metric for figure in self]}
        for key in dict.fromkeys(key for figure in self for key in figure.by):
            values = [figure.by.get(key) for figure in self]
            kinds = {type(value) for value in values if value is not None}
            columns[key] = pd.Series(values, dtype="Int64" if kinds == {int} else "object")
        for name in ("estimate", "low", "high", "level"):
            columns[name] = pd.array([getattr(figure, name) for figure in self], "float64")
        for name in ("denominator", "units", "by"):
            columns[name] = [getattr(figure, name) for figure in self]
        return pd.DataFrame(columns)
