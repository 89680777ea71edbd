"""The analysis of a strategy comparison."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from daifugo.analysis.base import SetsAnalysis, Tallies
from daifugo.analysis.builtin_metrics import comparison_metrics
from daifugo.analysis.games.sets import Blocks
from daifugo.analysis.render.page import (
    Cell,
    HeatMap,
    IntervalChart,
    Section,
    TextTable,
    shown,
    table_cell,
)
from daifugo.analysis.render.rule_names import place_label
from daifugo.analysis.render.tables import by_label, figure_table
from daifugo.analysis.stats.estimates import Measurements
from daifugo.analysis.stats.figures import Figure, Figures, clear_sign
from daifugo.analysis.stats.metric import Metric
from daifugo.analysis.studies.leaderboard import PREFIX, Leaderboard
from daifugo.analysis.studies.matchups import Matchup, Record, Scores, added
from daifugo.sim.language import tr


class Comparison(SetsAnalysis):
    @property
    def stops_early(self) -> bool:
        return "precision" in self.design

    @cached_property
    def _players(self) -> dict[Matchup, dict[int, list[int]]]:
        """For each matchup, the players that use its strategy, by arm."""
        seats: dict[Matchup, dict[int, list[int]]] = {}
        for arm in self.arms:
            if "field" in arm.label:
                matchup = Matchup(arm.label["challenger"], arm.label["field"])
                seats.setdefault(matchup, {})[arm.number] = [arm.label["player"]]
            else:
                for strategy in arm.strategies:
                    seats.setdefault(Matchup(strategy, None), {})[arm.number] = arm.players_of(
                        strategy
                    )
        return seats

    @property
    def _par(self) -> float:
        """The points a game that equal players would each average."""
        return sum(self.rules.points) / self.rules.players

    @cached_property
    def _fields(self) -> dict[str, list[str]]:
        """The fields that each strategy met."""
        fields: dict[str, list[str]] = {}
        for strategy, field in self._players:
            if field is not None:
                fields.setdefault(strategy, []).append(field)
        return fields

    @cached_property
    def _against_each_field(self) -> Scores:
        alone = [matchup for matchup in self._players if matchup.strategy == matchup.field]
        return Scores(self._players, alone, self.rules)

    @cached_property
    def _overall(self) -> Scores:
        """The leaderboard's figures: each strategy over all the fields that it met."""
        matchups = [Matchup(strategy, None) for strategy in self._fields]
        alone = [each for each in matchups if self._fields[each.strategy] == [each.strategy]]
        return Scores(matchups, alone, self.rules, PREFIX)

    def metrics(self) -> list[Metric]:
        return list(comparison_metrics(self.rules))

    def measure(self, blocks: Blocks) -> Mapping[Any, Measurements]:
        metrics, arms = self.metrics(), list(blocks)
        records: dict[Matchup, Record] = {}
        for matchup, players in self._players.items():
            seats = [(arms[arm], own) for arm, own in players.items()]
            records[matchup] = {metric.key: metric.sums_of_players(seats) for metric in metrics}
        overall = {
            Matchup(strategy, None): added([records[Matchup(strategy, field)] for field in fields])
            for strategy, fields in self._fields.items()
        }
        groups = self._against_each_field.measure(records, len(blocks))
        return groups | self._overall.measure(overall, len(blocks))

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        self._against_each_field.add_figures(figures, tallies)
        for spec, seconds in self.manifest.cpu_per_decision.items():
            figures.add("cpu_per_decision", seconds, 0, {"strategy": spec})
        self._overall.add_figures(figures, tallies)

    def margin(self, figures: Figures) -> float:
        """Half the width of the widest of the simultaneous intervals."""
        family = figures.select("points_per_game") + figures.select("points_difference")
        return max(((figure.high or 0) - (figure.low or 0)) / 2 for figure in family)

    def title(self) -> str:
        return tr("Strategy comparison")

    def players(self) -> str:
        return ", ".join(strategy.spec for strategy in self.manifest.strategies)

    def sections(self, figures: Figures) -> list[Section]:
        fields = list(dict.fromkeys(field for _, field in self._players))
        sections = [self._field_section(figures, field) for field in fields]
        if len(fields) > 1:
            sections.insert(0, self._matrix_section(figures))
        if times := figures.select("cpu_per_decision"):
            rows = [[f.by["strategy"], f"{(f.estimate or 0) * 1e6:,.3f}"] for f in times]
            about = tr(
                "From a short spell of self-play on the machine that began the run, the engine "
                "included."
            )
            header = [tr("Strategy"), tr("µs a decision")]
            sections.append(Section(tr("CPU time"), about, [TextTable(header, rows)]))
        leaderboard = Leaderboard(self._fields, self.rules)
        opening = [leaderboard.section(figures, lone_answer=sections[0].answer)]
        if self.stops_early and figures.units > 1:
            opening.append(self._precision_section(figures))
        return opening + [replace(section, is_detail=True) for section in sections]

    def _headline(self, best: Figure, has_rivals: bool) -> str:
        """Say what the best strategy scored, and whether its interval excludes par."""
        strategy, par, score = best.by["strategy"], self._par, shown(best, "number")
        if has_rivals:
            points = tr("{score} points a game, the most", score=score)
        else:
            points = tr("{score} points a game", score=score)
        if clear_sign(best, par) == 1:
            return tr(
                "{strategy} scores {points}, clearly above the par of {par:g}.",
                strategy=strategy,
                points=points,
                par=par,
            )
        if clear_sign(best, par) == -1:
            return tr(
                "{strategy} scores {points}, clearly below the par of {par:g}.",
                strategy=strategy,
                points=points,
                par=par,
            )
        return tr(
            "{strategy} scores {points}, not told apart from the par of {par:g}.",
            strategy=strategy,
            points=points,
            par=par,
        )

    def _field_section(self, figures: Figures, field: str | None) -> Section:
        def in_field(metric: str) -> list[Figure]:
            return [figure for figure in figures.select(metric) if figure.by.get("field") == field]

        def name(figure: Figure) -> str:
            return " - ".join(figure.by[key] for key in ("strategy", "other") if key in figure.by)

        points, axis = in_field("points_per_game"), tr("Points a game")
        best = max(points, key=lambda figure: figure.estimate or 0)
        columns: dict[str, Any] = {
            axis: (points, "number"),
            tr("Wins"): (in_field("win_rate"), "percent"),
        }
        tables = [figure_table(tr("Strategy"), name, columns)]
        if self.rules.miyako_ochi:
            columns = {tr("Falls as champion"): (in_field("fall_rate"), "percent")}
            tables.append(figure_table(tr("Strategy"), name, columns))
        if self.rules._has_fouls:
            columns = {tr("Fouls"): (in_field("foul_finish_rate"), "percent")}
            tables.append(figure_table(tr("Strategy"), name, columns))
        if self.rules.games_per_set > 1:
            tables.append(self._by_previous_place(in_field("points_by_previous_place")))
        if differences := in_field("points_difference"):
            columns = {tr("Difference in points"): (differences, "change")}
            tables.append(figure_table(tr("Pair"), name, columns))
        chart = f"points_per_game against {field}" if field else "points_per_game"
        return Section(
            tr("Against a field of {field}", field=field) if field else tr("At one table"),
            self._headline(best, has_rivals=len(points) > 1),
            tables,
            [IntervalChart(chart, axis, {"": by_label(points, name)}, "number", self._par)],
        )

    def _by_previous_place(self, points: list[Figure]) -> TextTable:
        rows: dict[str, list[str | Cell]] = {}
        for figure in points:
            strategy = figure.by["strategy"]
            rows.setdefault(strategy, [strategy]).append(table_cell(figure, "number"))
        players = self.rules.players
        places = (place_label(place, players) for place in range(1, players + 1))
        return TextTable([tr("Points by previous place"), *places], list(rows.values()))

    def _matrix_section(self, figures: Figures) -> Section:
        cells: dict[str, dict[str, Figure]] = {}
        for figure in figures.select("points_per_game"):
            if "field" in figure.by:
                cells.setdefault(figure.by["strategy"], {})[figure.by["field"]] = figure
        winners = [
            strategy
            for strategy, row in cells.items()
            if all(clear_sign(figure, self._par) == 1 for figure in row.values())
        ]
        names = tr(" and ").join(winners)
        corner, across = tr("Strategy"), tr("Field")
        rows: list[list[str | Cell]] = [
            [
                strategy,
                *(table_cell(row[field], "number") if field in row else "" for field in cells),
            ]
            for strategy, row in cells.items()
        ]
        return Section(
            tr("Points a game, one against a field"),
            tr("{names}: clearly above par against every other.", names=names)
            if winners
            else tr("None is clearly above par against every other."),
            [TextTable([f"{corner} \\ {across}", *cells], rows)],
            [HeatMap("strategy_matrix", corner, across, cells, "number", self._par)],
        )

    def _out_of_reach(self) -> str:
        return tr(
            "More games cannot reach ±{wanted:g}, so the run stopped: the trainings of the players "
            "differ by more than that. To compare one fixed training, name it, as in expert:member=0.",
            wanted=self.design["precision"],
        )

    def warnings(self, tallies: Tallies) -> list[str]:
        warnings = super().warnings(tallies)
        if not (self.stops_early and self.manifest.games < self.manifest.games_asked):
            return warnings
        margin = self.margin(self.all_figures(tallies, self.design["level"]))
        return [self._out_of_reach(), *warnings] if margin > self.design["precision"] else warnings

    def _precision_section(self, figures: Figures) -> Section:
        margin, wanted = self.margin(figures), self.design["precision"]
        answer = tr(
            "Every comparison is known to ±{margin:.3g} points; ±{wanted:g} was asked for.",
            margin=margin,
            wanted=wanted,
        )
        if margin > wanted and self.manifest.games == self.manifest.games_asked:
            answer += tr(" That was not reached: allow more --games.")
        return Section(tr("Precision"), answer)

    def method(self, level: str) -> list[str]:
        if self.stops_early:
            intervals = tr(
                "Brackets hold {level} confidence sequences. The leaderboard's points and ranks "
                "hold together (Bonferroni), and so do the matchups' points and differences.",
                level=level,
            )
        else:
            intervals = tr(
                "Brackets hold {level} intervals. The leaderboard's points and ranks hold "
                "together (Bonferroni), and so do the matchups' points and differences.",
                level=level,
            )
        return [
            tr(
                "Each set's deals are replayed with each strategy in every seat, and the whole "
                "block is the unit."
            ),
            intervals,
        ]
