"""A rule's effect on whole sets: the same deals with the rule on and off."""

from dataclasses import dataclass
from typing import Any

from daifugo.analysis.base import Tallies
from daifugo.analysis.builtin_metrics import ON_AND_OFF_OUTCOMES
from daifugo.analysis.games.sets import Blocks
from daifugo.analysis.games.sums import Sums
from daifugo.analysis.render.page import Cell, TextTable, table_cell
from daifugo.analysis.render.rule_names import titled
from daifugo.analysis.stats.estimates import Measurements, count_differing
from daifugo.analysis.stats.figures import Figures
from daifugo.sim.language import tr
from daifugo.sim.rules.options import Rules


def reseating_notes(rules: Rules) -> list[str]:
    """What limits the pairing of whole sets, if the seats follow the places."""
    if not rules.reseat_by_place:
        return []
    return [
        tr(
            "Seats follow places, so the two plays of a set may seat the players differently "
            "after game 1."
        )
    ]


@dataclass(frozen=True)
class OnAndOff:
    """Two arms that differ in one option, and each carry their own places."""

    option: str
    metric: str  # The name of the effects' figures.
    on: int  # The number of the arm that has the rule.
    off: int  # The number of the arm that lacks it.

    def measure(self, blocks: Blocks) -> dict[Any, Measurements]:
        arms = blocks[self.on], blocks[self.off]
        groups: dict[Any, Measurements] = {}
        for outcome in ON_AND_OFF_OUTCOMES:
            on, off = map(outcome.sums, arms)
            differ = count_differing(on.mean_by_set - off.mean_by_set, len(blocks))
            groups[self.metric, outcome.name] = {
                **on.keyed(True),
                **off.keyed(False),
                "differ": differ,
            }
        return groups

    def add_figures(self, figures: Figures, tallies: Tallies, rules: Rules) -> None:
        for outcome in ON_AND_OFF_OUTCOMES:
            tally = tallies[self.metric, outcome.name]
            on, off = Sums.from_tally(tally, True), Sums.from_tally(tally, False)
            outcome.labelled({self.option: True}).add_figure(figures, on, rules)
            outcome.labelled({self.option: False}).add_figure(figures, off, rules)
            differing = outcome.differing(tally.counts["differ"], [(rules, 1), (rules, -1)])
            effect = on.mean - off.mean
            figures.paired(self.metric, effect, on.rows.value, differing, outcome=outcome.name)

    def table(self, figures: Figures, players: int) -> TextTable:
        header = ["", tr("With"), tr("Without"), tr("Effect")]
        rows: list[list[str | Cell]] = [
            [
                titled(outcome.label, players),
                table_cell(figures.one(outcome.name, **{self.option: True}), outcome.style),
                table_cell(figures.one(outcome.name, **{self.option: False}), outcome.style),
                table_cell(figures.one(self.metric, outcome=outcome.name), outcome.change_style),
            ]
            for outcome in ON_AND_OFF_OUTCOMES
        ]
        return TextTable(header, rows)
