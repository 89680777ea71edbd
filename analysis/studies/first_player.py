"""What the lead is worth: each position after the exchange, replayed once for each leader."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from daifugo.analysis.base import (
    SetsAnalysis,
    Tallies,
    add_metrics,
    interval_method,
    measure_metrics,
)
from daifugo.analysis.builtin_metrics import first_player_metrics, points_range
from daifugo.analysis.games.sets import Array, Blocks, per_set
from daifugo.analysis.render.page import IntervalChart, Section, shown
from daifugo.analysis.render.rule_names import (
    place_label,
)
from daifugo.analysis.render.tables import by_label, figure_table
from daifugo.analysis.stats.estimates import Measurements, count_differing
from daifugo.analysis.stats.figures import Figure, Figures
from daifugo.analysis.stats.intervals import (
    DifferingBlocks,
)
from daifugo.analysis.stats.metric import Metric
from daifugo.analysis.summaries.overview import LEADING_CARDS, first_player_section
from daifugo.sim.language import tr


class FirstPlayer(SetsAnalysis):
    def metrics(self) -> Iterator[Metric]:
        return first_player_metrics(self.rules)

    def measure(self, blocks: Blocks) -> Mapping[Any, Measurements]:
        real, *replays = blocks
        others = real.players - 1
        # A player's gain is their points when leading, less their mean when another player leads.
        # It is kept multiplied by `others`, so that it stays a whole number: the replay that they
        # lead has the weight `others`, and every other replay has the weight -1.
        gain: Array = 0
        for sets in replays:
            weight = np.where(sets.leads, np.int32(others), np.int32(-1))
            gain += sets.points * weight
        lead: dict[Hashable, Array] = {"first game": per_set(gain[:, 0])}
        for place in range(1, real.players + 1):
            lead[place] = per_set(gain[:, 1:] * (real.previous == place))
        lead |= {("differ", key): count_differing(gains) for key, gains in lead.items()}
        # Counting each set `others` times undoes the multiplication.
        return measure_metrics(self.metrics(), real) | {"lead": {"sets": others, **lead}}

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        add_metrics(figures, self.metrics(), tallies, self.arms[0])
        tally, players = tallies["lead"], self.rules.players
        limit = points_range(self.rules)

        def differing(key: Hashable) -> DifferingBlocks:
            return DifferingBlocks(tally.counts["differ", key], -limit, limit)

        # The first game's gain was summed over all the players.
        first = tally["first game"] / tally["sets"] / players
        figures.paired("first_game_lead_effect", first, figures.units, differing("first game"))
        later = self.rules.games_per_set - 1
        for place in range(1, players + 1):
            effect = tally[place] / (tally["sets"] * later)
            figures.paired(
                "lead_effect", effect, figures.units * later, differing(place), place=place
            )

    def title(self) -> str:
        return tr("First-player advantage")

    def sections(self, figures: Figures) -> list[Section]:
        def place(figure: Figure) -> str:
            return place_label(figure.by["place"], self.rules.players)

        first, effects = figures.one("first_game_lead_effect"), figures.select("lead_effect")
        title, worth = tr("The lead itself"), shown(first, "change")
        answer = tr(
            "With the same cards, leading is worth {worth} points in a set's first game.",
            worth=worth,
        )
        if effects[0].estimate is None:
            note = tr("With one game a set, there are no places to give its worth by.")
            lead = Section(title, answer, notes=[note, *self._opening_card_notes()])
        else:
            poorest, axis = (
                shown(effects[-1], "change"),
                tr("Points from leading"),
            )
            answer += tr(" Later it is worth {poorest} to the poorest.", poorest=poorest)
            rows = {tr("Game 1"): first, **by_label(effects, place)}
            lead = Section(
                title,
                answer,
                [figure_table(tr("Previous place"), place, {axis: (effects, "change")})],
                [IntervalChart("lead_effect", axis, {"": rows}, "change", 0)],
                self._opening_card_notes(),
            )
        observed = first_player_section(figures, self.arms[0])
        return [
            lead,
            replace(observed, title=tr("As the rules give the lead")),
        ]

    def _opening_card_notes(self) -> list[str]:
        rules = self.rules
        lead_rules = {rules.first_lead, rules.later_lead if rules.games_per_set > 1 else None}
        if not (rules.opening_card_required and lead_rules & LEADING_CARDS.keys()):
            return []
        return [
            tr(
                "Only the holder of the card that gives the lead must open with it. In the "
                "replays, any other leader is free to open with anything."
            )
        ]

    def method(self, level: str) -> list[str]:
        return [
            tr(
                "Each position after the exchange is replayed once for each leader: own points "
                "when leading, less the mean when another leads."
            ),
            interval_method(level),
        ]
