"""What the card exchange is worth: each game against the same deal and places without it.

A fork is an arm that replays each real game from its deal and places, under other rules. A dose is
a value of the `exchange` option, such as (2, 1). The empty dose means no exchange.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from daifugo.analysis.base import (
    SetsAnalysis,
    Tallies,
    add_metrics,
    interval_method,
    measure_metrics,
)
from daifugo.analysis.builtin_metrics import (
    ON_AND_OFF_OUTCOMES,
    points_by_previous_place,
    points_range,
)
from daifugo.analysis.games.sets import Blocks, per_set
from daifugo.analysis.render.page import IntervalChart, Section, shown
from daifugo.analysis.render.rule_names import (
    place_label,
)
from daifugo.analysis.render.tables import by_label, figure_table
from daifugo.analysis.stats.estimates import Measurements, count_differing, total
from daifugo.analysis.stats.figures import Figure, Figures, Style
from daifugo.analysis.stats.intervals import (
    DifferingBlocks,
)
from daifugo.analysis.stats.metric import Metric
from daifugo.analysis.studies.on_and_off import OnAndOff, reseating_notes
from daifugo.sim.language import tr
from daifugo.sim.rules.spelling import value_text

_WHOLE_SETS = OnAndOff("exchange", "exchange_set_effect", on=0, off=1)


class Exchange(SetsAnalysis):
    @cached_property
    def _forks(self) -> dict[tuple[tuple[int, ...], bool], int]:
        """The number of each arm that starts from the real places, by its dose and its 都落ち rule."""
        forks = [arm for arm in self.arms if arm.number != _WHOLE_SETS.off]
        return {(arm.rules.exchange, arm.rules.miyako_ochi): arm.number for arm in forks}

    @property
    def _places(self) -> range:
        return range(1, self.rules.players + 1)

    def _contrasts(self) -> Iterator[tuple[str, dict[str, Any], list[tuple[int, int]]]]:
        """Each effect's metric, its `by`, and the arms that it adds (1) and subtracts (-1)."""
        real_dose, real_miyako_ochi = self.rules.exchange, self.rules.miyako_ochi

        def gain(dose: tuple[int, ...], miyako_ochi: bool, sign: int = 1) -> list[tuple[int, int]]:
            """The arm with this dose, less the arm with no exchange."""
            return [(self._forks[dose, miyako_ochi], sign), (self._forks[(), miyako_ochi], -sign)]

        yield "exchange_effect", {}, gain(real_dose, real_miyako_ochi)
        for on in (True, False):
            yield "exchange_effect_by_miyako_ochi", {"miyako_ochi": on}, gain(real_dose, on)
        yield (
            "exchange_miyako_ochi_interaction",
            {},
            gain(real_dose, True) + gain(real_dose, False, -1),
        )
        for dose in sorted({dose for dose, _ in self._forks}):
            yield "exchange_dose_effect", {"dose": list(dose)}, gain(dose, real_miyako_ochi)

    def metrics(self) -> list[Metric]:
        return [*points_by_previous_place(self.rules), *ON_AND_OFF_OUTCOMES]

    def measure(self, blocks: Blocks) -> Mapping[Any, Measurements]:
        previous = blocks[0].previous
        points = {arm: blocks[arm].points[:, 1:] for arm in self._forks.values()}
        groups = _WHOLE_SETS.measure(blocks)
        groups |= measure_metrics(points_by_previous_place(self.rules), blocks[0])
        for place in self._places:
            held = previous == place
            group: dict[Any, Any] = {arm: per_set(earned * held) for arm, earned in points.items()}
            for n, (_, _, terms) in enumerate(self._contrasts()):
                group["differ", n] = count_differing(sum(group[arm] * sign for arm, sign in terms))
            groups[place] = {"games": self.rules.games_per_set - 1, **group}
        return groups

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        for place, points in enumerate(points_by_previous_place(self.rules), 1):
            tally = tallies[place]
            games = tally["games"]
            for n, (metric, by, terms) in enumerate(self._contrasts()):
                effect = total(tally[arm] * sign for arm, sign in terms) / games
                differences = len(terms) / 2
                limit = points_range(self.rules) * differences
                differing = DifferingBlocks(tally.counts["differ", n], -limit, limit)
                identical = len({arm for arm, _ in terms}) == 1
                figures.paired(
                    metric,
                    effect,
                    games.value,
                    None if identical else differing,
                    place=place,
                    **by,
                )
            add_metrics(figures, [points], tallies, self.arms[0])
        _WHOLE_SETS.add_figures(figures, tallies, self.rules)

    def title(self) -> str:
        return tr("The effect of the card exchange")

    def sections(self, figures: Figures) -> list[Section]:
        def place(figure: Figure) -> str:
            return place_label(figure.by["place"], self.rules.players)

        def section(
            title: str, answer: str, chart: str, columns: dict[str, list[Figure]]
        ) -> Section:
            styled: dict[str, tuple[list[Figure], Style]] = {
                name: (column, "change") for name, column in columns.items()
            }
            series = {name: by_label(column, place) for name, column in columns.items()}
            table = figure_table(tr("Previous place"), place, styled)
            return Section(
                title, answer, [table], [IntervalChart(chart, axis, series, "change", 0)]
            )

        axis = tr("Points a game from the exchange")
        effects = figures.select("exchange_effect")
        top, bottom = shown(effects[0], "change"), shown(effects[-1], "change")
        crossed = "exchange_effect_by_miyako_ochi"
        interactions = figures.select("exchange_miyako_ochi_interaction")
        doses: dict[str, list[Figure]] = {}
        for figure in figures.select("exchange_dose_effect"):
            if figure.by["dose"]:
                doses.setdefault(value_text(figure.by["dose"]), []).append(figure)
        gains = ", ".join(f"{dose}: {column[0].estimate:+.2f}" for dose, column in doses.items())
        mobility = shown(figures.one(_WHOLE_SETS.metric, outcome="place_mobility"), "change")
        interaction = shown(interactions[0], "change")
        return [
            section(
                tr("In one game"),
                tr(
                    "The exchange is worth {top} points a game to the champion, and {bottom} to "
                    "the poorest.",
                    top=top,
                    bottom=bottom,
                ),
                "exchange_effect",
                {tr("Effect"): effects},
            ),
            section(
                tr("With and without 都落ち"),
                tr(
                    "都落ち changes what the champion gains from the exchange by {interaction} points.",
                    interaction=interaction,
                ),
                crossed,
                {
                    tr("With 都落ち"): figures.select(crossed, miyako_ochi=True),
                    tr("Without"): figures.select(crossed, miyako_ochi=False),
                    tr("Interaction"): interactions,
                },
            ),
            section(
                tr("By the cards exchanged"),
                tr("The champion's gain by dose is {gains}.", gains=gains),
                "exchange_dose_effect",
                doses,
            ),
            Section(
                tr("Over whole sets"),
                tr("Having an exchange changes place mobility by {mobility}.", mobility=mobility),
                [_WHOLE_SETS.table(figures, self.rules.players)],
                notes=reseating_notes(self.rules),
            ),
        ]

    def method(self, level: str) -> list[str]:
        return [
            tr(
                "Each game is replayed from the same deal and places without the exchange; "
                "only the real game continues the set."
            ),
            interval_method(level),
        ]
