"""How places carry from game to game within a set."""

from collections.abc import Hashable
from itertools import product

import numpy as np

from daifugo.analysis.games.sets import Array, Sets, per_set
from daifugo.analysis.render.page import (
    HeatMap,
    Section,
    TextTable,
    number_text,
    shown,
)
from daifugo.analysis.render.rule_names import (
    champion_title,
    place_label,
)
from daifugo.analysis.render.tables import figure_table
from daifugo.analysis.stats.estimates import Measurements, Quantity, Tally, total
from daifugo.analysis.stats.figures import Figure, Figures
from daifugo.sim.language import tr
from daifugo.sim.runner.manifest import ManifestArm


def next_places(sets: Sets) -> Array:
    """The place that each previous place's holder took next, by previous place, game and set."""
    after = sets.place[:, 1:]
    return np.stack(
        [
            (after * (sets.previous == place)).sum(axis=0, dtype=np.int8)
            for place in range(1, sets.players + 1)
        ]
    )


def mobility(stays: Array, games: Quantity | int, players: int) -> Array:
    """Shorrocks's mobility index: 0 if places never change, and 1 if each game draws them afresh.

    `stays` counts the times that any player kept their place in so many `games`.
    """
    transition_matrix_trace = stays / games
    return (players - transition_matrix_trace) / (players - 1)


def measure(sets: Sets) -> Measurements:
    measured: dict[Hashable, Array | int] = {"games": sets.games - 1}
    for before, after in enumerate(next_places(sets), 1):
        for place in range(1, sets.players + 1):
            measured[before, place] = per_set(after == place)
    return measured


def add_figures(figures: Figures, tally: Tally, arm: ManifestArm) -> None:
    games, places = tally["games"], range(1, arm.rules.players + 1)
    for before in places:
        points = total(tally[before, after] * arm.rules.points[after - 1] for after in places)
        figures.mean("points_by_previous_place", points, games, previous_place=before)
    for before, after in product(places, places):
        figures.share(
            "place_transition", tally[before, after], games, previous_place=before, place=after
        )
    stays = total(tally[place, place] for place in places)
    figures.estimate("place_mobility", mobility(stays, games, len(places)), games.value)


def _wider_margin(figure: Figure) -> float:
    """The distance from an estimate to the further end of its interval."""
    if figure.estimate is None or figure.low is None or figure.high is None:
        return 0.0
    return max(figure.high - figure.estimate, figure.estimate - figure.low)


def section(figures: Figures, arm: ManifestArm) -> Section:
    title, players = tr("Places from game to game"), arm.rules.players
    if arm.rules.games_per_set == 1:
        return Section(
            title,
            tr("With one game a set, no place carries on."),
        )

    def before(figure: Figure) -> str:
        return place_label(figure.by["previous_place"], players)

    cells: dict[str, dict[str, Figure]] = {}
    for figure in figures.select("place_transition"):
        cells.setdefault(before(figure), {})[str(figure.by["place"])] = figure
    previous, following = tr("Previous place"), tr("Next place")
    matrix = TextTable(
        [f"{previous} → {following}", *map(str, range(1, players + 1))],
        [
            [name, *(number_text(figure.estimate or 0, "percent", 1) for figure in row.values())]
            for name, row in cells.items()
        ],
    )
    margin = max(map(_wider_margin, figures.select("place_transition")))
    notes = [
        tr(
            "These tables are descriptive: they mix the exchange, the lead, 都落ち and skill. "
            "`daifugo study exchange` measures the exchange alone."
        )
    ]
    if any(figure.low is not None for figure in figures.select("place_transition")):
        notes.append(
            tr(
                "Every transition's interval is within {margin:.2f} percentage points of it.",
                margin=margin * 100,
            )
        )
    stays = shown(figures.one("place_transition", previous_place=1, place=1), "percent")
    index = shown(figures.one("place_mobility"), "number")
    points = {tr("Points"): (figures.select("points_by_previous_place"), "number")}
    return Section(
        title,
        tr(
            "The {champion} wins again {stays} of the time. Mobility is {index}, where 0 "
            "means that places never change and 1 that they are drawn afresh.",
            stays=stays,
            index=index,
            champion=champion_title(arm.rules.players),
        ),
        [figure_table(previous, before, points), matrix],  # type: ignore[arg-type]
        [HeatMap("place_transition", previous, following, cells, "percent")],
        notes,
    )
