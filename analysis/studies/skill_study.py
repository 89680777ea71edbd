"""`study skill`: how much of the game is luck, told by two strategies and by replays of each deal."""

from collections.abc import Sequence
from functools import cached_property

from daifugo.analysis.base import Tallies, interval_method
from daifugo.analysis.render.page import IntervalChart, Section, shown
from daifugo.analysis.render.tables import by_label, mixed_table
from daifugo.analysis.stats.estimates import TallyStack
from daifugo.analysis.stats.figures import Figure, Figures, Style, clear_sign
from daifugo.analysis.studies.outcomes import Outcome
from daifugo.analysis.studies.skill import CHANCE_OF_BEING_AHEAD, SKILL_OUTCOMES
from daifugo.analysis.studies.sweep import CellsAnalysis
from daifugo.sim.language import tr
from daifugo.sim.runner.manifest import CHALLENGED, SWAPPED


class SkillStudy(CellsAnalysis):
    @cached_property
    def outcomes(self) -> Sequence[Outcome]:
        return SKILL_OUTCOMES

    @property
    def _pair(self) -> tuple[str, str]:
        """The strategy and its challenger."""
        return self.arms[0].lineup[0], self.arms[1].label["challenger"]

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        (variant,), (strategy, challenger), edge = self.variants, self._pair, SKILL_OUTCOMES[0]
        own = {name: each.of(0) for name, each in tallies.items() if isinstance(each, TallyStack)}
        for outcome in self.outcomes:
            outcome.add_figure(figures, own[outcome.name], variant, {})
        tables = {(strategy, challenger): SWAPPED, (challenger, strategy): CHALLENGED}
        for (alone, field), way in tables.items():
            by = {"strategy": alone, "field": field}
            edge.add_lead(figures, own[edge.name], variant, way, "places_ahead", by)

    def title(self) -> str:
        return tr("Luck against skill")

    def players(self) -> str:
        strategy, challenger = self._pair
        return tr("{field}, challenged by {challenger}", field=strategy, challenger=challenger)

    def sections(self, figures: Figures) -> list[Section]:
        return [self._skill_section(figures), self._luck_section(figures.one("deal_share"))]

    def _skill_section(self, figures: Figures) -> Section:
        edge, games = figures.one("skill_edge"), figures.one("games_to_tell")
        leads = figures.select("places_ahead")
        best = max(leads, key=lambda figure: figure.estimate or 0)
        if clear_sign(edge) > 0 and games.high is not None:
            answer = tr(
                "{stronger} leads a table of {weaker} by {edge} places a game. After {games} games, "
                "it is ahead of the others' mean with a chance of {chance:.0%}.",
                stronger=best.by["strategy"],
                weaker=best.by["field"],
                edge=shown(edge, "change"),
                games=shown(games, "number"),
                chance=CHANCE_OF_BEING_AHEAD,
            )
        else:
            answer = tr(
                "Neither is clearly stronger: the larger lead is {edge} places a game.",
                edge=shown(edge, "change"),
            )
        named = by_label(leads, lambda figure: tr("{strategy} among {field}", **figure.by))
        rows: dict[str, tuple[Figure, Style]] = {
            name: (lead, "change") for name, lead in named.items()
        }
        chart = IntervalChart(
            "places_ahead", tr("Places ahead of the others, a game"), {"": named}, "change", 0
        )
        return Section(tr("Skill"), answer, [mixed_table(rows)], [chart])

    def _luck_section(self, share: Figure) -> Section:
        answer = tr(
            "At a table of {strategy}, {share} of the variance of a game's place is fixed once the "
            "cards are dealt.",
            strategy=self._pair[0],
            share=shown(share, "percent"),
        )
        note = tr(
            "That includes the places before, which decide the exchange and the lead. "
            "The rest is how the game happens to be played."
        )
        if share.estimate == 1:
            note = tr(
                "This strategy always plays a deal alike, so the deal decides everything. expert does not."
            )
        return Section(tr("Luck"), answer, notes=[note])

    def method(self, level: str) -> list[str]:
        return [
            tr(
                "Each strategy takes every seat in turn at a table of the other. Each deal is "
                "also played twice, with other random numbers, and by another training of a trained player."
            ),
            interval_method(level),
        ]
