"""Every named metric, and which reports give it. docs/reference/metrics.md describes them.

To add one, define it here and put it in a list at the end. In `play_metrics` it gets a row of the
report's last table, and in `SWEEP_OUTCOMES` a section of every sweep, each under its label.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import product
from typing import Any

import numpy as np

from daifugo.analysis.games.columns import COMMON_COLUMNS, event_count, seats_after_leader
from daifugo.analysis.games.expressions import Expression, parse
from daifugo.analysis.games.sets import Sets, per_set
from daifugo.analysis.games.terms import MISSING, Kind, Term, Values, computed
from daifugo.analysis.stats.metric import Metric
from daifugo.sim.engine.events import all_events, counted_events
from daifugo.sim.language import translatable
from daifugo.sim.rules.options import LOCAL_RULES, MAX_PLAYERS, Rules
from daifugo.sim.runner.manifest import ManifestArm

LAST_GAME_SHOWN = 20
LONGEST_REIGN_SHOWN = 8

# What the metrics' expressions can name. `_column` adds what no expression could work out.
_COLUMNS: dict[str, Term] = dict(COMMON_COLUMNS)
_Compute = Callable[[Sets], Values]


def _column(kind: Kind, *read: str) -> Callable[[_Compute], _Compute]:
    """Make a function the column of its name. `read` are the columns that it depends on."""

    def add(compute: _Compute) -> _Compute:
        _COLUMNS[compute.__name__] = computed(kind, compute, *(_COLUMNS[name] for name in read))
        return compute

    return add


@_column(Kind.COUNT, "fell")
def falls_in_set(sets: Sets) -> Values:
    return Values(per_set(sets.finished("fell"))) if _has_falls(sets.rules) else MISSING


@_column(Kind.NUMBER, "place")
def reign(sets: Sets) -> Values:
    """The games in a row that a game's winner has won in this set, that game included."""
    wins_again = ((sets.place[:, 1:] == 1) & (sets.previous == 1)).any(axis=0)
    length = np.ones((sets.games, len(sets)), np.int16)
    for game in range(1, sets.games):
        length[game] += length[game - 1] * wins_again[game - 1]
    return Values(length)


@_column(Kind.NUMBER, "reign")
def reign_at_stake(sets: Sets) -> Values:
    """The reign that a game's champion defends, or 0 in a set's first game."""
    length = _COLUMNS["reign"].values(sets).data
    return Values(np.concatenate([np.zeros_like(length[:1]), length[:-1]]))


@_column(Kind.TRUTH, "reign")
def reign_ends(sets: Sets) -> Values:
    """Whether the next game has another winner, or the set has no next game."""
    length = _COLUMNS["reign"].values(sets).data
    return Values(np.concatenate([length[1:] == 1, np.ones((1, len(sets)), bool)]))


@_column(Kind.NUMBER, "place")
def mobility(sets: Sets) -> Values:
    """Its mean is Shorrocks's index: 0 if places never change, and 1 if they are drawn afresh."""
    previous = _COLUMNS["previous_place"].values(sets)
    movers = (sets.place != previous.data).sum(axis=0, dtype=np.int8)
    return Values(movers / (sets.players - 1), previous.present)


@_column(Kind.NUMBER, "seat")
def starting_seat(sets: Sets) -> Values:
    return Values(sets.seat[:, :1])


@_column(Kind.NUMBER, "distance")
def first_distance(sets: Sets) -> Values:
    """A player's `distance` in the set's first game."""
    return Values(seats_after_leader(sets.seat[:, :1], sets.leads[:, :1]))


@_column(Kind.NUMBER, "place", "leads")
def first_leaders_excess(sets: Sets) -> Values:
    """Whether the leader of a set's first game won it, less the par of 1/n."""
    return Values(per_set(sets.leads[:, 0] & (sets.place[:, 0] == 1)) - 1 / sets.players)


@_column(Kind.NUMBER, "seat", "won_set")
def seat_gap(sets: Sets) -> Values:
    """1 if the set was won from the first starting seat, -1 if from the last, and otherwise 0."""
    winners_seat = per_set(sets.seat[:, 0] * sets.won_set)
    return Values((winners_seat == 0).astype(np.int8) - (winners_seat == sets.players - 1))


@_column(Kind.NUMBER, "set_points")
def spread(sets: Sets) -> Values:
    return Values(sets.totals.std(axis=0))


@_column(Kind.NUMBER, "points")
def edge(sets: Sets) -> Values:
    """A player's points in a game, less the mean of the other players' points."""
    # This is own - (all - own) / (players - 1), over a common denominator.
    scaled_points = np.multiply(sets.points, sets.players, dtype=np.int32)
    return Values((scaled_points - sum(sets.rules.points)) / (sets.players - 1))


@_column(Kind.NUMBER, "place")
def places_ahead(sets: Sets) -> Values:
    """The mean of the other players' places in a game, less a player's own."""
    return Values(((sets.players + 1) / 2 - sets.place) * (sets.players / (sets.players - 1)))


@_column(Kind.NUMBER, "place")
def place_kept(sets: Sets) -> Values:
    """In a replay, its mean is the correlation between a player's place and that in the real game."""
    variance_of_a_place = (sets.players**2 - 1) / 12
    return Values(1 - (sets.place - sets.real.place) ** 2 / (2 * variance_of_a_place))


@_column(Kind.TRUTH, "place")
def is_last(sets: Sets) -> Values:
    return Values(sets.place == sets.players)


@_column(Kind.TRUTH, "previous_place")
def was_last(sets: Sets) -> Values:
    previous = _COLUMNS["previous_place"].values(sets)
    return Values(previous.data == sets.players, previous.present)


def _place_after(previous_place: int, sets: Sets) -> Values:
    """The place that each game gave to the one player who began it from this place."""
    previous = _COLUMNS["previous_place"].values(sets)
    places = sets.place * (previous.data == previous_place).view(np.int8)
    return Values(places.sum(axis=0, dtype=np.int8), previous.present)


# With one value a game, and not one a player, the n² transitions take a fraction of the time.
_COLUMNS |= {
    f"place_after_{place}": computed(Kind.NUMBER, partial(_place_after, place), _COLUMNS["place"])
    for place in range(1, MAX_PLAYERS + 1)
}


@lru_cache(maxsize=1024)
def _expression(text: str) -> Expression:
    """Metrics that have the same text share its term, so it is worked out once for them all."""
    return parse(text, _COLUMNS)


def _metric(name: str, value: str, *where: str, **fields: Any) -> Metric:
    return Metric(name, _expression(value), tuple(map(_expression, where)), **fields)


def _each(metric: Metric, column: str, values: range, key: str = "") -> Iterator[Metric]:
    """The metric among the rows that have each of these values of a column.

    `key` is what `by` calls the column, if that is not its own name.
    """
    for value in values:
        where = (*metric.where, _expression(f"{column} == {value}"))
        yield replace(metric, where=where, by={key or column: value})


def _has_falls(rules: Rules) -> bool:
    return rules.miyako_ochi and rules.games_per_set > 1


def points_range(rules: Rules) -> int:
    """The most that two results of one game can differ by."""
    return max(rules.points) - min(rules.points)


def _spread_limits(rules: Rules) -> tuple[float, float]:
    """A standard deviation is at most half of the range (Popoviciu's inequality)."""
    range_of_totals = rules.games_per_set * points_range(rules) + abs(rules.last_game_bonus)
    return 0, range_of_totals / 2


POINTS = _metric("points_per_game", "points")
SET_POINTS = _metric("set_points", "set_points")
WINS = _metric("win_rate", "place == 1")
SET_WINS = _metric("set_win_rate", "won_set")
FOUL_FINISHES = _metric("foul_finish_rate", "fouled")
MIYAKO_OCHI = _metric("miyako_ochi_rate", "fell", label=translatable("都落ち rate"))
CHAMPION_STAYS = _metric(
    "champion_stay_rate",
    "place == 1",
    "previous_place == 1",
    label=translatable("{champion} wins again"),
)
CHAMPION_LAST = _metric(
    "champion_last_rate",
    "is_last",
    "previous_place == 1",
    label=translatable("{champion} comes last"),
)
BOTTOM_TO_TOP = _metric(
    "bottom_to_top_rate", "place == 1", "was_last", label=translatable("Poorest wins next")
)
MOBILITY = _metric(
    "place_mobility",
    "mobility",
    label=translatable("Place mobility"),
    limits=lambda rules: (0, rules.players / (rules.players - 1)),
)
FIRST_PLAYER = _metric(
    "first_player_advantage",
    "first_leaders_excess",
    label=translatable("First leader's win rate over par"),
    written_as="percent change",
    limits=lambda rules: (-1 / rules.players, 1 - 1 / rules.players),
)
SEAT_GAP = _metric(
    "seat_gap",
    "seat_gap",
    label=translatable("Sets won from the first seat, less the last"),
    written_as="percent change",
    limits=lambda rules: (-1, 1),
)
SPREAD = _metric(
    "set_spread", "spread", label=translatable("Spread of set totals (SD)"), limits=_spread_limits
)
LENGTH = _metric(
    "turns_per_game",
    "turns",
    label=translatable("Turns a game"),
    # At the longest, every card is played alone and everyone then passes.
    limits=lambda rules: (0, rules._cards_dealt * (rules.players + 1)),
)
CHALLENGER_EDGE = _metric(
    "challenger_edge",
    "edge",
    label=translatable("Challenger's edge (points a game)"),
    written_as="change",
    limits=lambda rules: (-points_range(rules), points_range(rules)),
)
CHALLENGER_SET_WINS = replace(
    SET_WINS, name="challenger_set_win_rate", label=translatable("Sets won by the challenger")
)
SKILL_EDGE = _metric(
    "skill_edge",
    "places_ahead",
    label=translatable("The stronger player's lead (places a game)"),
    written_as="change",
    limits=lambda rules: (-rules.players / 2, rules.players / 2),
)
# studies/skill.py works this out from the same leads.
GAMES_TO_TELL = replace(
    SKILL_EDGE,
    name="games_to_tell",
    label=translatable("Games to tell the stronger player"),
    written_as="number",
)
DEAL_SHARE = _metric(
    "deal_share",
    "place_kept",
    label=translatable("Share of a place that the deal decides"),
    written_as="percent",
    limits=lambda rules: (-1, 1),
)
FOULS = _metric("foul_rate", "foul_count > 0", label=translatable("Games with a foul"))
FIRST_LEADER_WINS = _metric(
    "first_leader_win_rate",
    "place == 1",
    "leads",
    "game == 1",
    label=translatable("The first leader wins"),
)
FALLS_PER_SET = _metric("miyako_ochi_per_set", "falls_in_set", label=translatable("Falls per set"))
SETS_WITH_FALLS = _metric(
    "miyako_ochi_set_rate", "falls_in_set > 0", label=translatable("Sets with a fall")
)
REIGN_LENGTH = _metric(
    "reign_length",
    "reign",
    "reign_ends",
    label=translatable("Games per reign, cut off by the set"),
    limits=lambda rules: (1, rules.games_per_set),
)

# Unless it is given outcomes, a sweep gives these for each cell, with the effects on them.
SWEEP_OUTCOMES = (
    MIYAKO_OCHI,
    CHAMPION_LAST,
    FIRST_PLAYER,
    SEAT_GAP,
    MOBILITY,
    BOTTOM_TO_TOP,
    LENGTH,
)
CHALLENGER_OUTCOMES = (CHALLENGER_EDGE, CHALLENGER_SET_WINS)  # It adds these for a challenger.
# `--outcome` can also name these.
FURTHER_OUTCOMES = (
    CHAMPION_STAYS,
    SPREAD,
    FOULS,
    FIRST_LEADER_WINS,
    FALLS_PER_SET,
    SETS_WITH_FALLS,
    REIGN_LENGTH,
)
# These are cross-checks on the other outcomes, and their effects are a family of their own.
CROSS_CHECKS = (CHAMPION_LAST, SEAT_GAP, CHALLENGER_SET_WINS)
# The studies of the exchange and of 都落ち give these with and without their rule.
ON_AND_OFF_OUTCOMES = (CHAMPION_STAYS, BOTTOM_TO_TOP, MOBILITY, SPREAD)


def given_hand_metrics(rules: Rules) -> Iterator[Metric]:
    """How player 0 fares with the hand that `--hand` gave them for each set's first game."""
    with_the_hand = "player == 0", "game == 1"
    yield _metric("hand_points", "points", *with_the_hand)
    for place in range(1, rules.players + 1):
        yield _metric("hand_place", f"place == {place}", *with_the_hand, by={"place": place})
    yield _metric("hand_set_points", "set_points", "player == 0")


def strategy_metrics(arm: ManifestArm) -> Iterator[Metric]:
    for strategy in arm.strategies:
        own_rows = _expression(f"player in {arm.players_of(strategy)}")
        where = (own_rows,) if len(arm.strategies) > 1 else ()
        for metric in (POINTS, SET_POINTS, WINS, SET_WINS, FOUL_FINISHES):
            yield replace(metric, where=(*metric.where, *where), by={"strategy": strategy})


def miyako_ochi_metrics(arm: ManifestArm) -> Iterator[Metric]:
    rules = arm.rules
    yield MIYAKO_OCHI
    if _has_falls(rules):
        games = range(2, min(rules.games_per_set, LAST_GAME_SHOWN) + 1)
        yield from _each(_metric("miyako_ochi_rate_by_game", "fell"), "game", games)
    yield from (FALLS_PER_SET, SETS_WITH_FALLS)
    if _has_falls(rules):
        for place in range(2, rules.players + 1):
            value = f"previous_place == {place}"
            yield _metric("miyako_ochi_cause", value, "toppled", by={"previous_place": place})
        for strategy in arm.strategies:
            value = f"player in {arm.players_of(strategy)}"
            yield _metric("miyako_ochi_cause", value, "toppled", by={"strategy": strategy})
    yield REIGN_LENGTH


def defence_rates(rules: Rules) -> Iterator[Metric]:
    """How often a reign of each length wins its next game. `reign_survival` is their product."""
    lengths = range(1, min(rules.games_per_set, LONGEST_REIGN_SHOWN))
    return _each(_metric("defence_rate", "reign > 1"), "reign_at_stake", lengths)


def first_player_metrics(rules: Rules) -> Iterator[Metric]:
    """These are of each set's first game: later, the lead goes with a place."""
    seats = range(rules.players)
    yield FIRST_LEADER_WINS
    first_game_points = _metric("first_game_points", "points", "game == 1")
    yield from _each(first_game_points, "first_distance", seats, key="distance")
    yield from _each(
        _metric("set_points_by_seat", "set_points"), "starting_seat", seats, key="seat"
    )


def points_by_previous_place(rules: Rules) -> Iterator[Metric]:
    places = range(1, rules.players + 1)
    return _each(_metric("points_by_previous_place", "points"), "previous_place", places)


def place_metrics(rules: Rules) -> Iterator[Metric]:
    yield from points_by_previous_place(rules)
    places = range(1, rules.players + 1)
    for before, after in product(places, places):
        by = {"previous_place": before, "place": after}
        yield _metric("place_transition", f"place_after_{before} == {after}", by=by)
    yield MOBILITY


def play_metrics(rules: Rules) -> Iterator[Metric]:
    yield from (LENGTH, FOULS)
    counted = counted_events(rules)
    for event in all_events(rules):
        is_core_rule = event.option and not event.is_declared and event.option not in LOCAL_RULES
        if is_core_rule or event in counted:
            column = f"{event.name}_count"
            value = Expression(column, event_count(event.name), frozenset([column]))
            yield Metric("events_per_game", value, by={"event": event.name})


def comparison_metrics(rules: Rules) -> Iterator[Metric]:
    """What `compare` gives for each strategy against each field."""
    yield from (POINTS, WINS, replace(MIYAKO_OCHI, name="fall_rate"), FOUL_FINISHES)
    yield from points_by_previous_place(rules)
