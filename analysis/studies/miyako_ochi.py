"""What 都落ち does: the same deals with the rule on and off."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from daifugo.analysis.base import SetsAnalysis, Tallies, interval_method
from daifugo.analysis.estimates import Features
from daifugo.analysis.figures import Figures
from daifugo.analysis.render.names import (
    champion_title,
)
from daifugo.analysis.render.page import IntervalChart, Section, shown
from daifugo.analysis.sets import Blocks
from daifugo.analysis.studies.outcomes import OnAndOff
from daifugo.analysis.topics import miyako_ochi
from daifugo.sim.language import tr


class MiyakoOchi(SetsAnalysis):
    @cached_property
    def _paired(self) -> OnAndOff:
        on = 0 if self.rules.miyako_ochi else 1
        return OnAndOff("miyako_ochi", "miyako_ochi_effect", on=on, off=1 - on)

    def features(self, blocks: Blocks) -> Mapping[Any, Features]:
        groups: dict[Any, Features] = self._paired.features(blocks)
        return groups | {"falls": miyako_ochi.features(blocks[0])}

    def figures(self, out: Figures, tallies: Tallies) -> None:
        miyako_ochi.figures(out, tallies["falls"], self.arms[0])
        self._paired.figures(out, tallies, self.rules)

    def title(self) -> str:
        return tr("How often 都落ち happens, and what it does")

    def sections(self, figures: Figures) -> list[Section]:
        effects = {
            o: figures.one(self._paired.metric, outcome=o.name) for o in self._paired.outcomes
        }
        stays, _, mobility, _ = (shown(figure, o.change) for o, figure in effects.items())
        rates = {
            o.label(self.rules.players): figure
            for o, figure in effects.items()
            if o.style == "percent"
        }
        axis = tr("Effect of the rule")
        return [
            miyako_ochi.section(figures, self.arms[0]),
            Section(
                tr("The rule, on and off"),
                tr(
                    "The rule changes how often the {champion} wins again by {stays}, and place "
                    "mobility by {mobility}.",
                    stays=stays,
                    mobility=mobility,
                    champion=champion_title(self.rules.players),
                ),
                [self._paired.table(figures, self.rules.players)],
                [IntervalChart("miyako_ochi_effect", axis, {"": rates}, "percent change", 0)],
            ),
        ]

    def method(self, level: str) -> list[str]:
        return [
            tr(
                "Each set is played twice on the same seats and shuffles, with the rule on and off."
            ),
            interval_method(level),
        ]
