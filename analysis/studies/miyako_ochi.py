"""What 都落ち does: the same deals with the rule on and off."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from daifugo.analysis.base import SetsAnalysis, Tallies, interval_method
from daifugo.analysis.estimates import Features
from daifugo.analysis.figures import Figures
from daifugo.analysis.render.page import Intervals, Section, shown
from daifugo.analysis.render.words import Words
from daifugo.analysis.sets import Blocks
from daifugo.analysis.studies.outcomes import OnAndOff
from daifugo.analysis.topics import miyako_ochi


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

    def title(self, say: Words) -> str:
        return say("How often 都落ち happens, and what it does", "都落ちの頻度と効果")

    def sections(self, figures: Figures, say: Words) -> list[Section]:
        effects = {
            o: figures.one(self._paired.metric, outcome=o.name) for o in self._paired.outcomes
        }
        stays, _, mobility, _ = (shown(figure, o.change) for o, figure in effects.items())
        rates = {o.label(say): figure for o, figure in effects.items() if o.style == "percent"}
        axis = say("Effect of the rule", "ルールの効果")
        return [
            miyako_ochi.section(figures, self.arms[0], say),
            Section(
                say("The rule, on and off", "ルールの有無による違い"),
                say(
                    f"The rule changes how often the champion wins again by {stays}, and place "
                    f"mobility by {mobility}.",
                    f"都落ちがあると、大富豪の連覇率は {stays}、順位の流動性は {mobility} 変わります。",
                ),
                [self._paired.table(figures, say)],
                [Intervals("miyako_ochi_effect", axis, {"": rates}, "percent change", 0)],
            ),
        ]

    def method(self, level: str, say: Words) -> list[str]:
        return [
            say(
                "Each set is played twice on the same seats and shuffles, with the rule on and off.",
                "各セットを同じ席・同じシャッフルで、都落ちありとなしの2通りでプレイします。",
            ),
            interval_method(level, say),
        ]
