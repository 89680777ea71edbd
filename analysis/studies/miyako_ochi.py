"""What 都落ち does: the same deals with the rule on and off."""

from collections.abc import Mapping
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
    CHAMPION_STAYS,
    MOBILITY,
    ON_AND_OFF_OUTCOMES,
    defence_rates,
    miyako_ochi_metrics,
)
from daifugo.analysis.games.sets import Blocks
from daifugo.analysis.render.page import IntervalChart, Section, shown
from daifugo.analysis.render.rule_names import (
    champion_title,
    titled,
)
from daifugo.analysis.stats.estimates import Measurements
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.stats.metric import Metric
from daifugo.analysis.studies.on_and_off import OnAndOff, reseating_notes
from daifugo.analysis.summaries.overview import (
    add_reign_survival,
    measure_reigns,
    miyako_ochi_section,
)
from daifugo.sim.language import tr


class MiyakoOchi(SetsAnalysis):
    @cached_property
    def _paired(self) -> OnAndOff:
        """Arm 0 has the run's own rules, and arm 1 has 都落ち switched."""
        on = 0 if self.rules.miyako_ochi else 1
        return OnAndOff("miyako_ochi", "miyako_ochi_effect", on=on, off=1 - on)

    def metrics(self) -> list[Metric]:
        return [
            *miyako_ochi_metrics(self.arms[0]),
            *defence_rates(self.rules),
            *ON_AND_OFF_OUTCOMES,
        ]

    def measure(self, blocks: Blocks) -> Mapping[Any, Measurements]:
        sets = blocks[0]
        falls = measure_metrics(miyako_ochi_metrics(sets.arm), sets)
        return self._paired.measure(blocks) | falls | measure_reigns(sets)

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        add_metrics(figures, miyako_ochi_metrics(self.arms[0]), tallies, self.arms[0])
        add_reign_survival(figures, tallies, self.rules)
        self._paired.add_figures(figures, tallies, self.rules)

    def title(self) -> str:
        return tr("How often 都落ち happens, and what it does")

    def sections(self, figures: Figures) -> list[Section]:
        effects = {
            outcome: figures.one(self._paired.metric, outcome=outcome.name)
            for outcome in ON_AND_OFF_OUTCOMES
        }
        stays = shown(effects[CHAMPION_STAYS], CHAMPION_STAYS.change_style)
        mobility = shown(effects[MOBILITY], MOBILITY.change_style)
        rates = {
            titled(outcome.label, self.rules.players): figure
            for outcome, figure in effects.items()
            if outcome.style == "percent"
        }
        axis = tr("Effect of the rule")
        return [
            miyako_ochi_section(figures, self.arms[0]),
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
                reseating_notes(self.rules),
            ),
        ]

    def method(self, level: str) -> list[str]:
        return [
            tr(
                "Each set is played twice on the same seats and shuffles, with the rule on and off."
            ),
            interval_method(level),
        ]
