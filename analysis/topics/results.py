"""How each strategy did."""

from collections.abc import Hashable

from daifugo.analysis.games.sets import Array, Sets, per_set
from daifugo.analysis.render.page import Section, shown
from daifugo.analysis.render.tables import figure_table
from daifugo.analysis.stats.estimates import Measurements, Tally
from daifugo.analysis.stats.figures import Figures
from daifugo.sim.language import tr
from daifugo.sim.runner.manifest import ManifestArm


def measure(sets: Sets) -> Measurements:
    measured: dict[Hashable, Array | int] = {"sets": 1}
    fouls = sets.finished("foul")
    for strategy in sets.arm.strategies:
        own = sets.arm.players_of(strategy)
        measured["points", strategy] = per_set(sets.points[own])
        measured["totals", strategy] = per_set(sets.totals[own])
        measured["wins", strategy] = per_set(sets.place[own] == 1)
        measured["set wins", strategy] = per_set(sets.won_set[own])
        measured["fouls", strategy] = per_set(fouls[own])
    return measured


def add_figures(figures: Figures, tally: Tally, arm: ManifestArm) -> None:
    # A strategy that fills the table wins exactly 1/n of the time. Adding that as a mean gives it
    # an interval of no width, where adding it as a share would give it Wilson's.
    add_wins = figures.share if len(arm.strategies) > 1 else figures.mean
    for strategy in arm.strategies:
        sets = tally["sets"] * len(arm.players_of(strategy))
        games = sets * arm.rules.games_per_set
        figures.mean("points_per_game", tally["points", strategy], games, strategy=strategy)
        figures.mean("set_points", tally["totals", strategy], sets, strategy=strategy)
        add_wins("win_rate", tally["wins", strategy], games, strategy=strategy)
        add_wins("set_win_rate", tally["set wins", strategy], sets, strategy=strategy)
        if arm.rules._has_fouls:
            figures.share("foul_finish_rate", tally["fouls", strategy], games, strategy=strategy)
        else:
            figures.missing("foul_finish_rate", strategy=strategy)


def section(figures: Figures, arm: ManifestArm) -> Section | None:
    if len(arm.strategies) == 1:  # Identical players all earn the mean.
        return None
    points = figures.select("points_per_game")
    best = max(points, key=lambda figure: figure.estimate or 0)
    name, par = best.by["strategy"], sum(arm.rules.points) / arm.rules.players
    corner = tr("Strategy")
    return Section(
        tr("Strategies"),
        tr(
            "{name} scored most: {points} points a game, against a par of {par:g}.",
            name=name,
            points=shown(best, "number"),
            par=par,
        ),
        [
            figure_table(
                corner,
                lambda figure: figure.by["strategy"],
                {
                    tr("Points a game"): (points, "number"),
                    tr("Games won"): (figures.select("win_rate"), "percent"),
                },
            ),
            figure_table(
                corner,
                lambda figure: figure.by["strategy"],
                {
                    tr("Points a set"): (figures.select("set_points"), "number"),
                    tr("Sets won"): (figures.select("set_win_rate"), "percent"),
                },
            ),
        ],
    )
