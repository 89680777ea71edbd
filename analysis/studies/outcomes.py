"""What a whole set can be scored on, to compare one rule set with another on the same deals."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from daifugo.analysis.base import Tallies
from daifugo.analysis.estimates import Departures, Features, Quantity, Tally, count_nonzero
from daifugo.analysis.figures import Figures
from daifugo.analysis.render.names import (
    champion_title,
)
from daifugo.analysis.render.page import Style, TextTable, table_cell
from daifugo.analysis.sets import Array, Sets, per_set
from daifugo.analysis.topics.first_player import first_leader_wins
from daifugo.analysis.topics.places import mobility
from daifugo.sim.language import tr, translatable
from daifugo.sim.rules.options import Rules


@dataclass(frozen=True)
class Outcome:
    name: str
    heading: str  # In English. `label` translates it.
    style: Style
    total: Callable[[Sets], Array]  # For each set.
    over: Callable[[Rules], int]  # How many a set's total is over; 0 if there is no answer.
    limits: Callable[[Rules], tuple[float, float]] = lambda rules: (0, 1)  # Of one set's mean.
    counts_bonus: bool = False

    @property
    def change(self) -> Style:
        return "percent change" if "percent" in self.style else "change"

    def label(self, players: int) -> str:
        return tr(self.heading, champion=champion_title(players).capitalize())

    def features(self, arms: Mapping[int, Sets]) -> dict[Any, Any]:
        means = {
            n: self.total(s) / self.over(s.rules) for n, s in arms.items() if self.over(s.rules)
        }
        return {"sets": 1, **means}

    def departures(self, blocks: int, terms: Iterable[tuple[Rules, float]]) -> Departures:
        """For a weighted sum of this outcome under several rules."""
        ends = [sorted(weight * end for end in self.limits(rules)) for rules, weight in terms]
        return Departures(blocks, sum(low for low, _ in ends), sum(high for _, high in ends))

    def add(self, out: Figures, tally: Tally, arm: int, rules: Rules, /, **by: object) -> None:
        value, over = mean_of(tally, arm), out.units * self.over(rules)
        if value and self.style == "percent":
            out.probability(self.name, value, over, **by)
        else:
            out.estimate(self.name, value, over, **by)


def mean_of(tally: Tally, arm: int) -> Quantity | None:
    return tally[arm] / tally["sets"] if arm in tally else None


def later_games(rules: Rules) -> int:
    return rules.games_per_set - 1


def points_range(rules: Rules) -> int:
    """The most that two results of one game can differ by."""
    return max(rules.points) - min(rules.points)


def _seat_gap(sets: Sets) -> Array:
    seat = sets.seat[:, 0]
    return per_set(sets.won_set & (seat == 0)) - per_set(sets.won_set & (seat == sets.players - 1))


def _rises(sets: Sets, start: int) -> Array:
    return per_set((sets.previous == start) & (sets.place[:, 1:] == 1))


def _mobility(sets: Sets) -> Array:
    games = later_games(sets.rules)
    return games * mobility(per_set(sets.previous == sets.place[:, 1:]), games, sets.players)


MIYAKO_OCHI = Outcome(
    "miyako_ochi_rate",
    translatable("都落ち rate"),
    "percent",
    lambda sets: per_set(sets.column("toppled_by") >= 0),
    lambda rules: later_games(rules) * rules.miyako_ochi,
)
FIRST_PLAYER = Outcome(
    "first_player_advantage",
    translatable("First leader's win rate over par"),
    "percent change",
    lambda sets: first_leader_wins(sets) - 1 / sets.players,
    lambda rules: 1,
    lambda rules: (-1 / rules.players, 1 - 1 / rules.players),
)
SEAT_GAP = Outcome(
    "seat_gap",
    translatable("Sets won from the first seat, less the last"),
    "percent change",
    _seat_gap,
    lambda rules: 1,
    lambda rules: (-1, 1),
    counts_bonus=True,
)
CHAMPION_LAST = Outcome(
    "champion_last_rate",
    translatable("{champion} comes last"),
    "percent",
    lambda sets: per_set((sets.previous == 1) & (sets.place[:, 1:] == sets.players)),
    later_games,
)
CHAMPION_STAYS = Outcome(
    "champion_stay_rate",
    translatable("{champion} wins again"),
    "percent",
    lambda sets: _rises(sets, 1),
    later_games,
)
MOBILITY = Outcome(
    "place_mobility",
    translatable("Place mobility"),
    "number",
    _mobility,
    later_games,
    lambda rules: (0, rules.players / (rules.players - 1)),
)
BOTTOM_TO_TOP = Outcome(
    "bottom_to_top_rate",
    translatable("Poorest wins next"),
    "percent",
    lambda sets: _rises(sets, sets.players),
    later_games,
)
SPREAD = Outcome(
    "set_spread",
    translatable("Spread of set totals (SD)"),
    "number",
    lambda sets: sets.totals.std(axis=0),
    lambda rules: 1,
    lambda rules: (0, (rules.games_per_set * points_range(rules) + abs(rules.last_game_bonus)) / 2),
    counts_bonus=True,
)
LENGTH = Outcome(
    "turns_per_game",
    translatable("Turns a game"),
    "number",
    lambda sets: per_set(sets.column("turns")),
    lambda rules: rules.games_per_set,
    # At the longest, every card is played alone and everyone then passes.
    lambda rules: (0, rules._cards_dealt * (rules.players + 1)),
)


@dataclass(frozen=True)
class OnAndOff:
    """A rule's effect on whole sets: two arms that each carry their own places."""

    option: str
    metric: str
    on: int
    off: int
    outcomes = (CHAMPION_STAYS, BOTTOM_TO_TOP, MOBILITY, SPREAD)

    def features(self, arms: Iterable[Sets]) -> dict[Any, Features]:
        both = {sets.arm.number: sets for sets in arms if sets.arm.number in (self.on, self.off)}
        groups: dict[Any, Features] = {}
        for outcome in self.outcomes:
            means = outcome.features(both)
            groups[outcome] = means | {"differ": count_nonzero(means[self.on] - means[self.off])}
        return groups

    def figures(self, out: Figures, tallies: Tallies, rules: Rules) -> None:
        for outcome in self.outcomes:
            tally = tallies[outcome]
            outcome.add(out, tally, self.on, rules, **{self.option: True})
            outcome.add(out, tally, self.off, rules, **{self.option: False})
            effect = (tally[self.on] - tally[self.off]) / tally["sets"]
            departures = outcome.departures(tally.counts["differ"], [(rules, 1), (rules, -1)])
            over = out.units * outcome.over(rules)
            out.paired(self.metric, effect, over, departures, outcome=outcome.name)

    def table(self, figures: Figures, players: int) -> TextTable:
        header = ["", tr("With"), tr("Without"), tr("Effect")]
        rows = [
            [
                outcome.label(players),
                table_cell(figures.one(outcome.name, **{self.option: True}), outcome.style),
                table_cell(figures.one(outcome.name, **{self.option: False}), outcome.style),
                table_cell(figures.one(self.metric, outcome=outcome.name), outcome.change),
            ]
            for outcome in self.outcomes
        ]
        return TextTable(header, rows)
