"""Luck against skill: three figures with no units, for `study skill` and as a sweep's outcomes."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np

from daifugo.analysis.builtin_metrics import DEAL_SHARE, GAMES_TO_TELL, SKILL_EDGE
from daifugo.analysis.games.sets import Array
from daifugo.analysis.stats.estimates import NEGLIGIBLE, Quantity, Tally
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.studies.outcomes import CellSets, Outcome, Variant
from daifugo.sim.runner.manifest import CHALLENGED, REDRAWN, SWAPPED

CHANCE_OF_BEING_AHEAD = 0.8
_STANDARD_SCORE = NormalDist().inv_cdf(CHANCE_OF_BEING_AHEAD)


def stronger_way(tally: Tally) -> str:
    """The way of playing in which the stronger of the two strategies sits alone."""
    return max((CHALLENGED, SWAPPED), key=lambda way: tally[way].value)


class SkillEdge(Outcome):
    """The places a game by which the stronger strategy leads the others at a table of the weaker."""

    needs, is_a_mean = (CHALLENGED, SWAPPED), False

    def measure(self, sets: CellSets) -> Mapping[str, Any]:
        """For each way: the lone player's mean lead in a set, and its square, over the seats."""
        players, games = sets.own.players, sets.own.games
        measured: dict[str, Any] = {"sets": 1, "rows": players * games, "games": games}
        for way in self.needs:
            leads = [self.metric.sums_of_players([seat]).total / games for seat in sets.played(way)]
            measured[way] = sum(leads) / players
            measured[f"{way} squared"] = sum(np.square(lead) for lead in leads) / players
        return measured

    def by_set(self, measured: Mapping[str, Array]) -> Array:
        return np.maximum(abs(measured[CHALLENGED]), abs(measured[SWAPPED]))

    def is_fixed_in(self, variant: Variant) -> bool:
        return variant.challenger_is_the_field

    def value(self, tally: Tally) -> Quantity | None:
        return tally[stronger_way(tally)] / tally["sets"]

    def add_figure(
        self, figures: Figures, tally: Tally, variant: Variant, by: Mapping[str, Any]
    ) -> None:
        self.add_lead(figures, tally, variant, stronger_way(tally), self.name, by)

    def add_lead(
        self,
        figures: Figures,
        tally: Tally,
        variant: Variant,
        way: str,
        name: str,
        by: Mapping[str, Any],
    ) -> None:
        differing = None
        if not self.is_fixed_in(variant):
            differing = self.metric.differing(tally.counts["off par"], [(variant.arm.rules, 1)])
        figures.paired(name, tally[way] / tally["sets"], tally["rows"].value, differing, **by)


class GamesToTell(SkillEdge):
    """The games after which the stronger strategy's mean lead is above 0 with that chance.

    By the normal approximation, that is when the lead is `_STANDARD_SCORE` standard errors.
    """

    def _signal(self, tally: Tally) -> Quantity | None:
        """The lead in standard deviations, scaled to one game. It is None if no set varies."""
        way, sets = stronger_way(tally), tally["sets"]
        lead = tally[way] / sets
        variance = tally[f"{way} squared"] / sets - lead * lead
        if variance.value < NEGLIGIBLE or lead.value < NEGLIGIBLE:
            return None
        return lead / (variance * (tally["games"].value / sets.value)) ** 0.5

    def value(self, tally: Tally) -> Quantity | None:
        """It has none to compare while the lead is so unsure that the games needed may be endless."""
        signal = self._signal(tally)
        if signal is None or tally.units < 2 or signal.value < 4 * signal.standard_error:
            return None
        return (signal / _STANDARD_SCORE) ** -2

    def add_figure(
        self, figures: Figures, tally: Tally, variant: Variant, by: Mapping[str, Any]
    ) -> None:
        def games(signal: float | None) -> float | None:
            return (_STANDARD_SCORE / signal) ** 2 if signal and signal > 0 else None

        # The interval is made for the signal, whose error is nearly normal, and then converted.
        of_signal = figures.over(tally.units)
        of_signal.estimate(self.name, self._signal(tally), tally["rows"].value, **by)
        (figure,) = of_signal
        figures.include(
            replace(
                figure,
                estimate=games(figure.estimate),
                low=games(figure.high),
                high=games(figure.low),
            )
        )


class DealShare(Outcome):
    """The share of a place's variance that is fixed once the cards are dealt."""

    needs = (REDRAWN,)

    def measure(self, sets: CellSets) -> Mapping[str, Any]:
        ((replays, _),) = sets.played(REDRAWN)
        return self.metric.sums(replays)._asdict()

    def clusters(self, trainings: Array) -> Array:
        """Two trainings replay each other's games, so only such pairs are independent."""
        return trainings // 2


SKILL_OUTCOMES = SkillEdge(SKILL_EDGE), GamesToTell(GAMES_TO_TELL), DealShare(DEAL_SHARE)
