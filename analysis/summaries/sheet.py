"""What places alone can show: who is strong, and how places carry over from game to game."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from daifugo.analysis import builtin_metrics
from daifugo.analysis.base import SetsAnalysis, Tallies, add_metrics, interval_method
from daifugo.analysis.games.sets import Array, Blocks
from daifugo.analysis.render.page import Cell, IntervalChart, Section, TextTable, shown, table_cell
from daifugo.analysis.render.rule_names import place_label, rules_text, titled
from daifugo.analysis.render.tables import by_label, figure_table
from daifugo.analysis.stats.estimates import Tally
from daifugo.analysis.stats.figures import Figure, Figures, Style, clear_sign
from daifugo.analysis.stats.intervals import critical_value
from daifugo.analysis.stats.metric import Metric
from daifugo.analysis.summaries.overview import transition_section
from daifugo.analysis.summaries.questions import Answer, Question
from daifugo.analysis.summaries.ratings import Ratings, fit_ratings
from daifugo.sim.language import tr

HEADLINES = (
    builtin_metrics.CHAMPION_STAYS,
    builtin_metrics.CHAMPION_LAST,
    builtin_metrics.MOBILITY,
)
_BY_PERSON = {"points_per_game": "points", "win_rate": "place == 1"}
MAX_PEOPLE_CHARTED = 60
MAX_PEOPLE_NAMED = 8


class PlacesReport(SetsAnalysis):
    """The figures that need no names, and that a simulation can therefore give as well."""

    def metrics(self) -> list[Metric]:
        return [*HEADLINES[:2], *builtin_metrics.place_metrics(self.rules)]

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        add_metrics(figures, self.metrics(), tallies, self.arms[0])

    def title(self) -> str:
        return tr("A score sheet")

    def sections(self, figures: Figures) -> list[Section]:
        return [transition_section(figures, self.rules.players)]

    def method(self, level: str) -> list[str]:
        return [interval_method(level)]


class Simulation(NamedTuple):
    """The `PlacesReport` of a simulation under a sheet's rules."""

    spec: str
    figures: list[Figure]
    sample: str


class _Orders(Tally):
    """Keeps each game's people in finishing order, since ratings are no function of a few sums."""

    def __init__(self, blocks: Blocks) -> None:
        super().__init__({}, len(blocks))
        person, place = blocks.by_player("person"), blocks.by_player("place")
        self.orders = np.take_along_axis(person, place.argsort(axis=0), axis=0).T.reshape(
            -1, len(place)
        )
        self.sets = blocks.column("set").T.ravel()

    def merge(self, other: Tally) -> None:
        assert isinstance(other, _Orders)
        self.units += other.units
        self.orders = np.concatenate([self.orders, other.orders])
        self.sets = np.concatenate([self.sets, other.sets])

    @cached_property
    def ratings(self) -> Ratings:
        return fit_ratings(self.orders, self.sets, int(self.orders.max()) + 1)


class SheetReport(PlacesReport):
    beside: Simulation | None = None

    @cached_property
    def columns(self) -> list[str]:
        players = range(self.rules.players)
        return ["set", "game", *(f"{name}_{n}" for name in ("person", "place") for n in players)]

    @cached_property
    def _by_person(self) -> dict[str, Answer]:
        return {
            name: Answer(self, Question.read(self.manifest, value, "person", None))
            for name, value in _BY_PERSON.items()
        }

    def tally(self, table: pa.Table) -> Tallies:
        tallies = super().tally(table) | {"orders": _Orders(Blocks(table, self.manifest))}
        for name, answer in self._by_person.items():
            tallies |= {(name, key): tally for key, tally in answer.tally(table).items()}
        return tallies

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        super().add_figures(figures, tallies)
        for name, answer in self._by_person.items():
            answers = figures.over(figures.units)
            own = {
                key[1]: each
                for key, each in tallies.items()
                if isinstance(key, tuple) and key[0] == name
            }
            answer.add_figures(answers, own)
            for figure in answers:
                figures.include(replace(figure, metric=name))
        orders = tallies["orders"]
        assert isinstance(orders, _Orders)
        for figure in self._rating_figures(orders, figures.level):
            figures.include(figure)
        if self.beside:
            for figure in self.beside.figures:
                figures.include(replace(figure, by={**figure.by, "beside": self.beside.spec}))

    def _rating_figures(self, orders: _Orders, level: float) -> Iterator[Figure]:
        group, rating, error = orders.ratings
        has_groups = np.isfinite(rating[group > 0]).any()
        games = np.bincount(orders.orders.ravel())
        first_games = np.unique(orders.sets, return_index=True)[1]
        sets = np.bincount(orders.orders[first_games].ravel())
        for person, name in enumerate(self.design["people"]):
            by, estimate, low, high = {"person": name}, None, None, None
            if np.isfinite(rating[person]):
                by |= {"group": int(group[person]) + 1} if has_groups else {}
                estimate = float(rating[person])
                if sets[person] > 1:
                    margin = critical_value(int(sets[person]), level) * float(error[person])
                    low, high = estimate - margin, estimate + margin
            yield Figure(
                "rating", by, estimate, low, high, level, int(games[person]), int(sets[person])
            )

    def warnings(self, tallies: Tallies) -> list[str]:
        orders = tallies["orders"]
        assert isinstance(orders, _Orders)
        return super().warnings(tallies) + list(self._limits_of_ratings(orders))

    def _limits_of_ratings(self, orders: _Orders) -> Iterator[str]:
        group, rating, _ = orders.ratings

        def names(chosen: Array) -> str:
            listed = [self.design["people"][n] for n in np.flatnonzero(chosen)]
            return ", ".join(listed[:MAX_PEOPLE_NAMED]) + " …" * (len(listed) > MAX_PEOPLE_NAMED)

        people, is_unrated = np.arange(len(group), dtype=np.int64), np.isnan(rating)
        always_first = ~np.isin(people, orders.orders[:, 1:])
        always_last = ~np.isin(people, orders.orders[:, :-1])
        if always_first.any():
            yield tr(
                "{names} won every game that they played, so there is no telling how strong they are, and they have no rating.",
                names=names(always_first),
            )
        if always_last.any():
            yield tr(
                "{names} came last in every game that they played, so there is no telling how weak they "
                "are, and they have no rating.",
                names=names(always_last),
            )
        if (others := is_unrated & ~always_first & ~always_last).any():
            yield tr(
                "{names} always beat the same people and lost to the rest, so they have no rating.",
                names=names(others),
            )
        if len(groups := np.unique(group[~is_unrated])) > 1:
            listed = "; ".join(f"{n + 1}: {names(group == n)}" for n in groups[:MAX_PEOPLE_NAMED])
            yield tr(
                "These groups never met, or one always beat the other, so ratings compare people "
                "only within a group. {groups}.",
                groups=listed,
            )

    def setting(self, units: int) -> list[tuple[str, str]]:
        sample = tr(
            "{games:,} games in {sets:,} sets, among {people:,} people",
            games=self.manifest.games,
            sets=units,
            people=len(self.design["people"]),
        )
        beside = [(tr("Simulation"), self.beside.sample)] if self.beside else []
        return [(tr("Rules"), rules_text(self.rules)), (tr("Sample"), sample), *beside]

    def sections(self, figures: Figures) -> list[Section]:
        real, simulated = figures.over(figures.units), figures.over(figures.units)
        for figure in figures:
            by = {key: value for key, value in figure.by.items() if key != "beside"}
            (simulated if "beside" in figure.by else real).include(replace(figure, by=by))
        if real.one("place_mobility").estimate is None:
            return [_people_section(real)]
        (places,) = super().sections(real)
        if self.beside:
            places = replace(places, tables=[self._transitions_beside(real, simulated)], notes=[])
        sections = [_people_section(real), self._champion_section(real, simulated), places]
        return [sections[1], sections[0], places] if self.beside else sections

    def _columns(self, real: Figures, simulated: Figures) -> dict[str, Figures]:
        return {tr("The sheet"): real} | ({self.beside.spec: simulated} if self.beside else {})

    def _champion_section(self, real: Figures, simulated: Figures) -> Section:
        columns, players = self._columns(real, simulated), self.rules.players
        labels = {metric: titled(metric.label, players) for metric in HEADLINES}
        rows: list[list[str | Cell]] = [
            [label, *(table_cell(each.one(metric.name), metric.style) for each in columns.values())]
            for metric, label in labels.items()
        ]
        answer = f"{labels[HEADLINES[1]]}: {shown(real.one('champion_last_rate'), 'percent')}"
        if self.beside:
            unlike = [
                label
                for metric, label in labels.items()
                if _differ(real.one(metric.name), simulated.one(metric.name))
            ]
            if unlike:
                answer = tr(
                    "These games differ from the simulation in: {figures}.",
                    figures=", ".join(unlike),
                )
            else:
                answer = tr("These games look like the simulation, as far as so many can show.")
        note = tr(
            "Places cannot tell a fall (都落ち) from a plain last place, so a sheet has no "
            "都落ち rate. Coming last includes both."
        )
        series = {
            heading: {labels[metric]: each.one(metric.name) for metric in HEADLINES[:2]}
            for heading, each in columns.items()
        }
        chart = IntervalChart("champion", tr("Share of games"), series, "percent", 1 / players)
        return Section(
            tr("The champion's next game"),
            answer,
            [TextTable(["", *columns], rows)],
            [chart],
            [note],
        )

    def _transitions_beside(self, real: Figures, simulated: Figures) -> TextTable:
        def label(figure: Figure) -> str:
            return f"{place_label(figure.by['previous_place'], self.rules.players)} → {figure.by['place']}"

        columns: dict[str, tuple[list[Figure], Style]] = {
            heading: (each.select("place_transition"), "percent")
            for heading, each in self._columns(real, simulated).items()
        }
        return figure_table(f"{tr('Previous place')} → {tr('Next place')}", label, columns)

    def method(self, level: str) -> list[str]:
        return [
            *super().method(level),
            tr(
                "Ratings are Plackett-Luce strengths on a log scale, with a mean of 0. Someone who "
                "is rated 0.4 higher than another finishes ahead of them in 60% of games. They "
                "include what the exchange does for a winner."
            ),
        ]


def _differ(one: Figure, other: Figure) -> bool:
    """Whether their intervals have no value in common."""
    if one.low is None or one.high is None or other.low is None or other.high is None:
        return False
    return one.high < other.low or other.high < one.low


def _people_section(figures: Figures) -> Section:
    def name(figure: Figure) -> str:
        return str(figure.by["person"])

    def standing(figure: Figure) -> tuple[int, float]:
        return figure.by.get("group", 0), -(figure.estimate or 0)

    ratings = sorted(figures.select("rating"), key=lambda f: (f.estimate is None, standing(f)))
    best, has_groups = ratings[0], any("group" in figure.by for figure in ratings)
    if has_groups or ratings[-1].estimate is None:
        top = max(figures.select("points_per_game"), key=lambda figure: figure.estimate or 0)
        answer = tr(
            "{name} scored most: {points} points a game.",
            name=name(top),
            points=shown(top, "number"),
        )
    elif clear_sign(best) > 0:
        answer = tr(
            "{name} has the highest rating, {rating}.",
            name=name(best),
            rating=shown(best, "change"),
        )
    else:
        answer = tr(
            "{name} has the highest rating, {rating}, but that may be luck.",
            name=name(best),
            rating=shown(best, "change"),
        )
    columns: dict[str, tuple[list[Figure], Style]] = {
        tr("Rating"): (ratings, "change"),
        tr("Points a game"): (figures.select("points_per_game"), "number"),
        tr("Games won"): (figures.select("win_rate"), "percent"),
    }
    charted = [figure for figure in ratings[:MAX_PEOPLE_CHARTED] if figure.estimate is not None]
    chart = IntervalChart("rating", tr("Rating"), {"": by_label(charted, name)}, "change", 0)
    return Section(
        tr("People"), answer, [figure_table(tr("Name"), name, columns)], [chart] if charted else []
    )
