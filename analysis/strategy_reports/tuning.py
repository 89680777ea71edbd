"""The report of a tuning: the best parameters, and their score on deals that the search never saw."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from daifugo.analysis.base import interval_method
from daifugo.analysis.render.page import IntervalChart, Page, Section, TextTable, shown, table_cell
from daifugo.analysis.render.rule_names import rules_lines
from daifugo.analysis.stats.estimates import Tally, count_differing
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.stats.intervals import DifferingBlocks
from daifugo.analysis.strategy_reports.training import warnings_of_homes
from daifugo.sim.language import in_language, tr
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import find_language
from daifugo.sim.runner.commands import command_line, how_to_repeat
from daifugo.strategies.api.parameters import text_of

NEAR_AN_END = 0.05  # A best value within this fraction of its range from an end gets a note.


class TunedParameter(NamedTuple):
    name: str
    low: float
    high: float
    start: float
    best: float

    @property
    def is_near_an_end(self) -> bool:
        gap = min(self.best - self.low, self.high - self.best)
        return gap <= NEAR_AN_END * (self.high - self.low)


def tally_scores(pieces: Iterable[NDArray[np.int64]], rules: Rules) -> Tally:
    """Add up blocks' points. Each piece has a row for the best strategy, and one for the start."""

    def tally(points: NDArray[np.int64]) -> Tally:
        best, start = points / (rules.players * rules.games_per_set)
        measurements = {
            "best": best,
            "start": start,
            "gain": best - start,
            ("differs", "best"): count_differing(best - _par(rules)),
            ("differs", "start"): count_differing(start - _par(rules)),
            ("differs", "gain"): count_differing(best - start),
        }
        return Tally(measurements, len(best))

    tallies = map(tally, pieces)
    whole = next(tallies)
    for each in tallies:
        whole.merge(each)
    return whole


def _par(rules: Rules) -> float:
    return sum(rules.points) / rules.players


@dataclass(frozen=True)
class Tuning:
    """`start`, `best` and `field` are specs. Every figure comes from `scores` alone."""

    rules: Rules
    start: str
    best: str
    field: str
    parameters: Sequence[TunedParameter]
    seed: int
    games_asked: int
    searching_games: int
    arguments: Sequence[str] | None  # The command's, or None if a strategy is a Python object.
    trials: Sequence[dict[str, Any]]
    scores: Tally
    homes_left: Mapping[str, Sequence[Rules]]  # By spec: other rules that it was trained under.

    @property
    def warnings(self) -> list[str]:
        return warnings_of_homes(self.homes_left)

    @property
    def scoring_games(self) -> int:
        """The games that the best and the start each played after the search."""
        return self.scores.units * self.rules.players * self.rules.games_per_set

    @property
    def best_line(self) -> str:
        """The best spec, quoted for pasting into a command."""
        return tr("Best SPEC: {spec}", spec=command_line([self.best]))

    @property
    def command(self) -> str:
        return how_to_repeat(self.arguments, self.games_asked, self.seed)

    def figures(self, level: float) -> Figures:
        figures = Figures(self.scores.units, level)
        least, most = min(self.rules.points), max(self.rules.points)

        def add(metric: str, key: str, limits: tuple[int, int], exact: bool, **by: str) -> None:
            differing = DifferingBlocks(self.scores.counts["differs", key], *limits)
            mean = self.scores[key] / self.scores.units
            figures.paired(metric, mean, self.scoring_games, None if exact else differing, **by)

        # Against itself a strategy is exactly at par, and over itself it gains exactly nothing.
        for spec, key in {self.best: "best", self.start: "start"}.items():
            by = {"strategy": spec, "field": self.field}
            add("points_per_game", key, (least, most), spec == self.field, **by)
        by = {"strategy": self.best, "field": self.field, "other": self.start}
        add(
            "points_difference", "gain", (least - most, most - least), self.best == self.start, **by
        )
        for each in self.parameters:
            figures.add("tuned_value", each.best, 0, {"parameter": each.name})
        return figures

    def page(self, level: float, lang: str) -> Page:
        figures, language = self.figures(level), find_language(lang)
        with in_language(language):
            players = tr("{strategy} against {field}", strategy=self.start, field=self.field)
            sample = tr(
                "{searching:,} games to search, then {scoring:,} each to score the best and the "
                "start, seed {seed}",
                searching=self.searching_games,
                scoring=self.scoring_games,
                seed=self.seed,
            )
            searching = tr(
                "The search (CMA-ES) played its candidates on the same deals, in every seat. The "
                "scores come from other deals, so the luck that chose the best does not inflate "
                "them. They hold for these rules and this field.",
            )
            return Page(
                title=tr("Tuning {strategy}", strategy=self.start),
                setting=[
                    *rules_lines(self.rules),
                    (tr("Players"), players),
                    (tr("Sample"), sample),
                ],
                sections=[self._parameters(), self._scores(figures)],
                method=[searching, interval_method(f"{figures.level * 100:g}%")],
                command=self.command,
                language=language,
                warnings=self.warnings,
                seed=self.seed,
            )

    def _parameters(self) -> Section:
        header = tr("Parameter"), tr("Range searched"), tr("At the start"), tr("Best found")
        rows = [
            (p.name, f"{text_of(p.low)}:{text_of(p.high)}", text_of(p.start), text_of(p.best))
            for p in self.parameters
        ]
        notes = [
            tr("{name} is near an end of its range. A better value may lie beyond.", name=each.name)
            for each in self.parameters
            if each.is_near_an_end
        ]
        return Section(tr("Tuned parameters"), self.best_line, [TextTable(header, rows)], (), notes)

    def _scores(self, figures: Figures) -> Section:
        (gain,) = figures.select("points_difference")
        points = {
            label: figures.one("points_per_game", strategy=spec, field=self.field)
            for label, spec in ((tr("Best found"), self.best), (tr("At the start"), self.start))
        }
        change = shown(gain, "change")
        if self.best == self.start:
            answer = tr("The search found nothing better than the start.")
        elif (gain.low or 0) > 0:
            answer = tr("The gain over the start is {gain} points a game.", gain=change)
        elif (gain.high or 0) < 0:
            answer = tr("The start is better: the gain is {gain} points a game.", gain=change)
        else:
            answer = tr(
                "The gain over the start, {gain} points a game, is not told apart from none.",
                gain=change,
            )
        rows = [(label, table_cell(figure, "number")) for label, figure in points.items()]
        axis = tr("Points a game")
        return Section(
            tr("On deals that the search never saw"),
            answer,
            [TextTable((tr("Strategy"), axis), rows)],
            [IntervalChart("points_per_game", axis, {"": points}, "number", _par(self.rules))],
        )
