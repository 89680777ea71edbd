"""What a whole set can be scored on, to compare one rule set with another on the same deals."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from daifugo.analysis.base import Tallies
from daifugo.analysis.games.sets import Array, Sets, per_set
from daifugo.analysis.render.page import Cell, Style, TextTable, table_cell
from daifugo.analysis.render.rule_names import (
    champion_title,
)
from daifugo.analysis.stats.estimates import Measurements, Tally, count_differing
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.stats.intervals import (
    DifferingBlocks,
)
from daifugo.analysis.topics.first_player import first_leader_wins
from daifugo.analysis.topics.places import mobility
from daifugo.sim.language import tr, translatable
from daifugo.sim.rules.options import Rules


@dataclass(frozen=True)
class SetOutcome:
    """A number that each set has, such as its 都落ち rate: `total` divided by `denominator`."""

    name: str  # The outcome's name in `--json`.
    heading: str  # This is in English, and `label` translates it.
    style: Style
    total: Callable[[Sets], Array]  # This gives a total for each set.
    denominator: Callable[[Rules], int]  # This gives 0 if the rules leave the outcome undefined.
    # This gives the lowest and the highest value that one set can have.
    limits: Callable[[Rules], tuple[float, float]] = lambda rules: (0, 1)
    counts_bonus: bool = False  # Whether the outcome includes `last_game_bonus`.

    @property
    def change_style(self) -> Style:
        """The style of a difference in this outcome."""
        return "percent change" if "percent" in self.style else "change"

    def label(self, players: int) -> str:
        return tr(self.heading, champion=champion_title(players).capitalize())

    def measure(self, arms: Mapping[int, Sets]) -> dict[Any, Any]:
        """Each set's value, keyed by arm. An arm where the outcome is undefined is left out."""
        measured: dict[Any, Any] = {"sets": 1}
        for number, sets in arms.items():
            if denominator := self.denominator(sets.rules):
                measured[number] = self.total(sets) / denominator
        return measured

    def differing(self, blocks: int, terms: Iterable[tuple[Rules, float]]) -> DifferingBlocks:
        """Pair a count of differing blocks with the range of a weighted sum of this outcome.

        `terms` has the rules and the weight of each arm in the sum.
        """
        lower_limit = upper_limit = 0.0
        for rules, weight in terms:
            weighted_limits = [weight * limit for limit in self.limits(rules)]
            lower_limit += min(weighted_limits)
            upper_limit += max(weighted_limits)
        return DifferingBlocks(blocks, lower_limit, upper_limit)

    def add_figure(
        self, figures: Figures, tally: Tally, arm: int, rules: Rules, /, **by: object
    ) -> None:
        """Add the outcome's mean in one arm, which played by `rules`."""
        if arm not in tally:
            figures.missing(self.name, **by)
            return
        add = figures.probability if self.style == "percent" else figures.estimate
        add(self.name, tally[arm] / tally["sets"], figures.units * self.denominator(rules), **by)


def later_games(rules: Rules) -> int:
    """The number of games in a set that begin with places from a previous game."""
    return rules.games_per_set - 1


def points_range(rules: Rules) -> int:
    """The most that two results of one game can differ by."""
    return max(rules.points) - min(rules.points)


def _seat_gap(sets: Sets) -> Array:
    seat = sets.seat[:, 0]
    first_seat_won = per_set(sets.won_set & (seat == 0))
    last_seat_won = per_set(sets.won_set & (seat == sets.players - 1))
    return first_seat_won - last_seat_won


def _wins_from(sets: Sets, previous_place: int) -> Array:
    return per_set((sets.previous == previous_place) & (sets.place[:, 1:] == 1))


def _mobility(sets: Sets) -> Array:
    games = later_games(sets.rules)
    stays = per_set(sets.previous == sets.place[:, 1:])
    return games * mobility(stays, games, sets.players)


def _spread_limits(rules: Rules) -> tuple[float, float]:
    """A standard deviation is at most half of the range (Popoviciu's inequality)."""
    range_of_totals = rules.games_per_set * points_range(rules) + abs(rules.last_game_bonus)
    return 0, range_of_totals / 2


MIYAKO_OCHI = SetOutcome(
    name="miyako_ochi_rate",
    heading=translatable("都落ち rate"),
    style="percent",
    total=lambda sets: per_set(sets.column("toppled_by") >= 0),
    denominator=lambda rules: later_games(rules) if rules.miyako_ochi else 0,
)
FIRST_PLAYER = SetOutcome(
    name="first_player_advantage",
    heading=translatable("First leader's win rate over par"),
    style="percent change",
    total=lambda sets: first_leader_wins(sets) - 1 / sets.players,
    denominator=lambda rules: 1,
    limits=lambda rules: (-1 / rules.players, 1 - 1 / rules.players),
)
SEAT_GAP = SetOutcome(
    name="seat_gap",
    heading=translatable("Sets won from the first seat, less the last"),
    style="percent change",
    total=_seat_gap,
    denominator=lambda rules: 1,
    limits=lambda rules: (-1, 1),
    counts_bonus=True,
)
CHAMPION_LAST = SetOutcome(
    name="champion_last_rate",
    heading=translatable("{champion} comes last"),
    style="percent",
    total=lambda sets: per_set((sets.previous == 1) & (sets.place[:, 1:] == sets.players)),
    denominator=later_games,
)
CHAMPION_STAYS = SetOutcome(
    name="champion_stay_rate",
    heading=translatable("{champion} wins again"),
    style="percent",
    total=lambda sets: _wins_from(sets, 1),
    denominator=later_games,
)
MOBILITY = SetOutcome(
    name="place_mobility",
    heading=translatable("Place mobility"),
    style="number",
    total=_mobility,
    denominator=later_games,
    limits=lambda rules: (0, rules.players / (rules.players - 1)),
)
BOTTOM_TO_TOP = SetOutcome(
    name="bottom_to_top_rate",
    heading=translatable("Poorest wins next"),
    style="percent",
    total=lambda sets: _wins_from(sets, sets.players),
    denominator=later_games,
)
SPREAD = SetOutcome(
    name="set_spread",
    heading=translatable("Spread of set totals (SD)"),
    style="number",
    total=lambda sets: sets.totals.std(axis=0),
    denominator=lambda rules: 1,
    limits=_spread_limits,
    counts_bonus=True,
)
LENGTH = SetOutcome(
    name="turns_per_game",
    heading=translatable("Turns a game"),
    style="number",
    total=lambda sets: per_set(sets.column("turns")),
    denominator=lambda rules: rules.games_per_set,
    # At the longest, every card is played alone and everyone then passes.
    limits=lambda rules: (0, rules._cards_dealt * (rules.players + 1)),
)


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
    """A rule's effect on whole sets: two arms that each carry their own places."""

    option: str
    metric: str
    on: int  # The number of the arm that has the rule.
    off: int  # The number of the arm that lacks it.
    outcomes = (CHAMPION_STAYS, BOTTOM_TO_TOP, MOBILITY, SPREAD)

    def measure(self, arms: Iterable[Sets]) -> dict[Any, Measurements]:
        both = {sets.arm.number: sets for sets in arms if sets.arm.number in (self.on, self.off)}
        groups: dict[Any, Measurements] = {}
        for outcome in self.outcomes:
            means = outcome.measure(both)
            groups[outcome] = means | {"differ": count_differing(means[self.on] - means[self.off])}
        return groups

    def add_figures(self, figures: Figures, tallies: Tallies, rules: Rules) -> None:
        for outcome in self.outcomes:
            tally = tallies[outcome]
            outcome.add_figure(figures, tally, self.on, rules, **{self.option: True})
            outcome.add_figure(figures, tally, self.off, rules, **{self.option: False})
            effect = (tally[self.on] - tally[self.off]) / tally["sets"]
            differing = outcome.differing(tally.counts["differ"], [(rules, 1), (rules, -1)])
            denominator = figures.units * outcome.denominator(rules)
            figures.paired(self.metric, effect, denominator, differing, outcome=outcome.name)

    def table(self, figures: Figures, players: int) -> TextTable:
        header = ["", tr("With"), tr("Without"), tr("Effect")]
        rows: list[list[str | Cell]] = [
            [
                outcome.label(players),
                table_cell(figures.one(outcome.name, **{self.option: True}), outcome.style),
                table_cell(figures.one(outcome.name, **{self.option: False}), outcome.style),
                table_cell(figures.one(self.metric, outcome=outcome.name), outcome.change_style),
            ]
            for outcome in self.outcomes
        ]
        return TextTable(header, rows)
