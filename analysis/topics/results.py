"""How each strategy did."""

from collections.abc import Hashable

from daifugo.analysis.estimates import Features, Tally
from daifugo.analysis.figures import Figures
from daifugo.analysis.render.page import Section, shown
from daifugo.analysis.render.tables import figure_table
from daifugo.analysis.sets import Array, Sets, per_set
from daifugo.sim.language import tr
from daifugo.sim.runner.manifest import ManifestArm


def features(sets: Sets) -> Features:
    found: dict[Hashable, Array | int] = {"sets": 1}
    fouls = sets.finished("foul")
    for strategy in sets.arm.strategies:
        own = sets.arm.players_of(strategy)
        found["points", strategy] = per_set(sets.points[own])
        found["totals", strategy] = per_set(sets.totals[own])
        found["wins", strategy] = per_set(sets.place[own] == 1)
        found["set wins", strategy] = per_set(sets.won_set[own])
        found["fouls", strategy] = per_set(fouls[own])
    return found


def figures(out: Figures, tally: Tally, arm: ManifestArm) -> None:
    # A strategy that fills the table wins exactly its share.
    wins = out.share if len(arm.strategies) > 1 else out.mean
    for strategy in arm.strategies:
        sets = tally["sets"] * len(arm.players_of(strategy))
        games = sets * arm.rules.games_per_set
        out.mean("points_per_game", tally["points", strategy], games, strategy=strategy)
        out.mean("set_points", tally["totals", strategy], sets, strategy=strategy)
        wins("win_rate", tally["wins", strategy], games, strategy=strategy)
        wins("set_win_rate", tally["set wins", strategy], sets, strategy=strategy)
        if arm.rules._has_fouls:
            out.share("foul_finish_rate", tally["fouls", strategy], games, strategy=strategy)
        else:
            out.missing("foul_finish_rate", strategy=strategy)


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
