"""How each strategy of a comparison fared against a field, and the gaps between their points."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

from daifugo.analysis.base import Tallies
from daifugo.analysis.builtin_metrics import POINTS, WINS, comparison_metrics
from daifugo.analysis.games.sums import Sums
from daifugo.analysis.stats.estimates import NEGLIGIBLE, Measurements, Tally, count_differing
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.stats.intervals import FEW_EVENTS, rare_difference_interval
from daifugo.analysis.stats.metric import Metric
from daifugo.sim.rules.options import Rules

Record = dict[Hashable, Sums]  # A strategy's sums of each metric, by the metric's key.


class Matchup(NamedTuple):
    """A strategy and its field, which is the strategy that fills all the other seats."""

    strategy: str
    field: str | None  # This is None at the table that all share, and over all the fields.

    @property
    def by(self) -> dict[str, str]:
        if self.field is None:
            return {"strategy": self.strategy}
        return {"strategy": self.strategy, "field": self.field}


def added(records: Sequence[Record]) -> Record:
    return {key: Sums.added(record[key] for record in records) for key in records[0]}


class Scores:
    """The figures of some matchups. Their points and differences are one Bonferroni family.

    `prefix` starts each metric's name. A matchup that `meets_itself` is exactly at par.
    """

    def __init__(
        self,
        matchups: Collection[Matchup],
        meets_itself: Collection[Matchup],
        rules: Rules,
        prefix: str = "",
    ) -> None:
        self._matchups, self._meets_itself = matchups, meets_itself
        self._rules, self._prefix = rules, prefix
        self._metrics = list(comparison_metrics(rules))
        self._pairs = [(a, b) for a, b in combinations(matchups, 2) if a.field == b.field]

    def measure(self, records: Mapping[Matchup, Record], units: int) -> dict[Any, Measurements]:
        rules = self._rules
        groups: dict[Any, dict[Hashable, Any]] = {}
        for matchup, record in records.items():
            own = groups[self._prefix, matchup] = {}
            for metric in self._metrics:
                own |= record[metric.key].keyed(metric.key)
                if "previous_place" in metric.by:
                    own["blocks", metric.key] = count_differing(record[metric.key].rows, units)
            for metric, table_total in ((POINTS, sum(rules.points)), (WINS, 1)):
                over_par = record[metric.key].mean_by_set - table_total / rules.players
                own["off par", metric.key] = count_differing(over_par, units)
            # Matchups with the same field share a tally, so that their differences are paired.
            field = groups.setdefault((self._prefix, matchup.field), {})
            field |= record[POINTS.key].keyed(matchup)
        means = {matchup: record[POINTS.key].mean_by_set for matchup, record in records.items()}
        for a, b in self._pairs:
            groups[self._prefix, a.field]["differ", a, b] = count_differing(
                means[a] - means[b], units
            )
        return dict(groups)

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        rules, family = self._rules, len(self._matchups) + len(self._pairs)
        for matchup in self._matchups:
            self._add_record(figures, tallies[self._prefix, matchup], matchup, family)
        for a, b in self._pairs:
            tally = tallies[self._prefix, a.field]
            ours, theirs = Sums.from_tally(tally, a), Sums.from_tally(tally, b)
            differing = POINTS.differing(tally.counts["differ", a, b], [(rules, 1), (rules, -1)])
            metric, gap = f"{self._prefix}points_difference", ours.mean - theirs.mean
            figures.paired(
                metric, gap, ours.rows.value, differing, family, **a.by, other=b.strategy
            )

    def _add_record(self, figures: Figures, tally: Tally, matchup: Matchup, family: int) -> None:
        for metric in self._metrics:
            sums = Sums.from_tally(tally, metric.key)
            named = replace(metric, name=self._prefix + metric.name).labelled(matchup.by)
            if metric in (POINTS, WINS):
                off_par = (
                    None if matchup in self._meets_itself else tally.counts["off par", metric.key]
                )
                own_family = family if metric is POINTS else 1
                named.add_figure_against_par(figures, sums, self._rules, off_par, own_family)
            elif "previous_place" in metric.by:
                self._add_from_place(figures, named, sums, tally.counts["blocks", metric.key])
            else:
                named.add_figure(figures, sums, self._rules)

    def _add_from_place(self, figures: Figures, metric: Metric, sums: Sums, blocks: int) -> None:
        """A strategy may seldom hold a place, and a few games' own variance is then no safe guide.

        `blocks` counts those in which it held the place.
        """
        mean = sums.mean
        if (
            blocks
            and figures.units > 1
            and (blocks < FEW_EVENTS or mean.standard_error < NEGLIGIBLE)
        ):
            seen = metric.differing(blocks, [(self._rules, 1)])
            interval = rare_difference_interval(mean, seen, figures.critical(), units=blocks)
            limits, games = (seen.lower_limit, seen.upper_limit), sums.rows.value
            figures.add_estimated(
                metric.name, mean, interval, games, dict(metric.by), limits=limits
            )
        else:
            metric.add_figure(figures, sums, self._rules)
