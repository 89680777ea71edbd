"""How a strategy fared in some seats of a comparison: its wins, falls, fouls and points by place."""

from collections.abc import Hashable, Sequence
from typing import Any

from daifugo.analysis.games.sets import Array, Sets, per_set
from daifugo.analysis.stats.estimates import NEGLIGIBLE, Tally, count_differing
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.stats.intervals import FEW_EVENTS, DifferingBlocks, rare_difference_interval
from daifugo.sim.rules.options import Rules

Sums = dict[Hashable, Array]  # Each has a number for each block, or one number for them all.


def sum_up(seats: Sequence[tuple[Sets, list[int]]]) -> Sums:
    """`seats` are some arms' sets, each with the players that count."""
    return added([_in_one_arm(sets, players) for sets, players in seats])


def added(sums: Sequence[Sums]) -> Sums:
    return {key: sum(each[key] for each in sums) for key in sums[0]}


def _in_one_arm(sets: Sets, players: list[int]) -> Sums:
    points, previous = sets.points[players], sets.previous[players]
    sums: Sums = {
        "games": sets.games * len(players),
        "points": per_set(points),
        "wins": per_set(sets.place[players] == 1),
        "falls": per_set(sets.finished("fell")[players]),
        "fouls": per_set(sets.finished("foul")[players]),
    }
    for place in range(1, sets.players + 1):
        starts_there = previous == place
        sums["games from", place] = per_set(starts_there)
        sums["points from", place] = per_set(points[:, 1:] * starts_there)
    return sums


def measure(sums: Sums, rules: Rules) -> Sums:
    """The sums, with the counts of blocks that their intervals need."""
    counts: Sums = {"off par": count_differing(sums["wins"] / sums["games"] - 1 / rules.players)}
    for place in range(1, rules.players + 1):
        counts["blocks from", place] = count_differing(sums["games from", place])
    return sums | counts


def add_figures(
    figures: Figures, tally: Tally, rules: Rules, prefix: str, *, meets_itself: bool, **by: Any
) -> None:
    """`prefix` starts each metric's name. A strategy that meets only itself is exactly at par."""
    games = tally["games"]
    wins = None if meets_itself else DifferingBlocks(tally.counts["off par"], 0, 1)
    figures.paired_share(f"{prefix}win_rate", tally["wins"] / games, games.value, wins, **by)
    if rules.miyako_ochi:
        figures.share(f"{prefix}fall_rate", tally["falls"], tally["games from", 1], **by)
    else:
        figures.missing(f"{prefix}fall_rate", **by)
    if rules._has_fouls:
        figures.share(f"{prefix}foul_finish_rate", tally["fouls"], games, **by)
    else:
        figures.missing(f"{prefix}foul_finish_rate", **by)
    for place in range(1, rules.players + 1):
        metric = f"{prefix}points_by_previous_place"
        _add_points_from(figures, tally, rules, metric, by | {"previous_place": place})


def _add_points_from(
    figures: Figures, tally: Tally, rules: Rules, metric: str, by: dict[str, Any]
) -> None:
    """A strategy may seldom hold a place, and a few games' own variance is then no safe guide."""
    place = by["previous_place"]
    games, blocks = tally["games from", place], tally.counts["blocks from", place]
    mean = tally["points from", place] / games
    if blocks and figures.units > 1 and (blocks < FEW_EVENTS or mean.standard_error < NEGLIGIBLE):
        limits = min(rules.points), max(rules.points)
        seen = DifferingBlocks(blocks, *limits)
        interval = rare_difference_interval(mean, seen, figures.critical(), units=blocks)
        figures.add_estimated(metric, mean, interval, games.value, by, limits=limits)
    else:
        figures.estimate(metric, mean, games.value, **by)
