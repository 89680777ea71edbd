"""The section that opens a comparison: the strategies, ranked over all the fields that they met."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from daifugo.analysis.render.page import (
    Cell,
    IntervalChart,
    Section,
    TextTable,
    number_text,
    shown,
    table_cell,
)
from daifugo.analysis.stats.estimates import NEGLIGIBLE
from daifugo.analysis.stats.figures import Figure, Figures, clear_sign
from daifugo.sim.language import tr, translatable
from daifugo.sim.rules.options import Rules

PREFIX = "overall_"  # This starts the name of each of the leaderboard's metrics.


def _brief(figure: Figure) -> Cell:
    """`3.52 ±0.07`, which reaches the further end of the interval. It is for narrow columns."""
    if figure.estimate is None or figure.low is None or figure.high is None:
        return table_cell(figure, "number")
    margin = max(figure.high - figure.estimate, figure.estimate - figure.low)
    rounded_up = math.ceil(margin * 100 - NEGLIGIBLE) / 100
    return Cell(number_text(figure.estimate, "number", 2), f"±{rounded_up:.2f}")


def _negated(figure: Figure) -> Figure:
    estimate, high, low = (value and -value for value in (figure.estimate, figure.low, figure.high))
    return replace(figure, estimate=estimate, low=low, high=high)


class Leaderboard:
    """`fields` gives the fields that each strategy met."""

    def __init__(self, fields: Mapping[str, Sequence[str]], rules: Rules) -> None:
        self._fields, self._rules = fields, rules
        self._pairs = list(combinations(fields, 2))
        self._par = sum(rules.points) / rules.players

    def _ranks(self, figures: Figures) -> dict[str, str]:
        """The ranks that the paired differences leave open to each, such as `1` or `2-3`."""
        best, worst = dict.fromkeys(self._fields, 1), dict.fromkeys(self._fields, len(self._fields))
        for difference in figures.select(f"{PREFIX}points_difference"):
            if sign := clear_sign(difference):
                ahead, behind = (difference.by["strategy"], difference.by["other"])[::sign]
                worst[ahead] -= 1
                best[behind] += 1
        return {s: str(best[s]) if best[s] == worst[s] else f"{best[s]}-{worst[s]}" for s in best}

    def _lead(self, figures: Figures, first: str, second: str) -> str:
        metric = f"{PREFIX}points_difference"
        if (first, second) in self._pairs:
            gap = figures.one(metric, strategy=first, other=second)
        else:
            gap = _negated(figures.one(metric, strategy=second, other=first))
        if clear_sign(gap):
            sentence = translatable("{first} is clearly ahead of {second}, by {gap} points a game.")
        else:
            sentence = translatable("{first} is not told apart from {second}: {gap} points a game.")
        return tr(sentence, first=first, second=second, gap=shown(gap, "change"))

    def section(self, figures: Figures, lone_answer: str) -> Section:
        """`lone_answer` is the headline if there is only one strategy, and so no race."""
        scores = figures.select(f"{PREFIX}points_per_game")
        points = {f.by["strategy"]: f for f in sorted(scores, key=lambda f: -(f.estimate or 0))}
        order = list(points)
        answer = self._lead(figures, *order[:2]) if self._pairs else lone_answer
        fields = {field for met in self._fields.values() for field in met}
        if len(fields) == 1:
            title = tr("Leaderboard, against a field of {field}", field=fields.pop())
        else:
            title = tr("Leaderboard, against each of the others as the field")
        tables = [self._ranking(figures, points)]
        if self._rules.games_per_set > 1:
            tables.append(self._by_previous_place(figures, order))
        axis = tr("Points a game")
        chart = IntervalChart("leaderboard", axis, {"": points}, "number", self._par)
        note = tr("Par is {par:g}. Points by previous place are descriptive.", par=self._par)
        details = tr("--html and --json have every matchup.")
        return Section(title, answer, tables, [chart], [note], terminal_note=details)

    def _ranking(self, figures: Figures, points: Mapping[str, Figure]) -> TextTable:
        def rates(metric: str) -> dict[str, str | Cell]:
            return {f.by["strategy"]: table_cell(f, "percent") for f in figures.select(metric)}

        columns: dict[str, Mapping[str, str | Cell]] = {
            tr("Rank"): self._ranks(figures),
            tr("Points a game"): {name: table_cell(f, "number") for name, f in points.items()},
            tr("Wins"): rates(f"{PREFIX}win_rate"),
        }
        if self._rules._has_fouls:
            columns[tr("Fouls")] = rates(f"{PREFIX}foul_finish_rate")
        if times := figures.select("cpu_per_decision"):
            columns[tr("µs a decision")] = {
                f.by["strategy"]: f"{(f.estimate or 0) * 1e6:,.2f}" for f in times
            }
        rows = [[name, *(column.get(name, "") for column in columns.values())] for name in points]
        return TextTable([tr("Strategy"), *columns], rows)

    def _by_previous_place(self, figures: Figures, order: Sequence[str]) -> TextTable:
        metric = f"{PREFIX}points_by_previous_place"
        rows: list[list[str | Cell]] = [
            [name, *map(_brief, figures.select(metric, strategy=name))] for name in order
        ]
        places = map(str, range(1, self._rules.players + 1))
        return TextTable([tr("Points by previous place"), *places], rows)
