"""都落ち: how often the champion falls, to whom, and how long reigns last."""

from collections.abc import Hashable

import numpy as np

from daifugo.analysis.games.sets import Array, Sets, per_set
from daifugo.analysis.render.page import IntervalChart, Section, shown
from daifugo.analysis.render.rule_names import (
    champion_title,
    place_label,
)
from daifugo.analysis.render.tables import by_label, figure_table, mixed_table
from daifugo.analysis.stats.estimates import Measurements, Tally
from daifugo.analysis.stats.figures import Figures
from daifugo.sim.language import tr
from daifugo.sim.runner.manifest import ManifestArm

LAST_GAME_SHOWN = 20
LONGEST_REIGN_SHOWN = 8


def measure(sets: Sets) -> Measurements:
    measured: dict[Hashable, Array | int] = {"sets": 1, **_reigns(sets)}
    if not sets.rules.miyako_ochi:
        return measured
    # The first game of a set has no champion, so these arrays begin with the second.
    falls = sets.finished("fell").any(axis=0)[1:]
    measured |= {"falls": per_set(falls), "sets with a fall": falls.any(axis=0)}
    for game, fell in enumerate(falls[: LAST_GAME_SHOWN - 1], 2):
        measured["falls in game", game] = fell
    each_player = np.arange(sets.players, dtype=np.int64)[:, None, None]
    topples = sets.column("toppled_by")[1:] == each_player
    topplers_place = (sets.previous * topples).sum(axis=0, dtype=np.int8)
    for place in range(2, sets.players + 1):
        measured["toppled from", place] = per_set(topplers_place == place)
    for strategy in sets.arm.strategies:
        measured["toppled by", strategy] = per_set(topples[sets.arm.players_of(strategy)])
    return measured


def _reigns(sets: Sets) -> Measurements:
    """A reign is a player's run of first places. One that the set cuts off is not an ending."""
    stays = ((sets.place[:, 1:] == 1) & (sets.previous == 1)).any(axis=0)
    # For each game from the second, this is the length of the reign that the champion defends.
    length = np.ones(stays.shape, np.int16)
    for game in range(1, len(stays)):
        length[game] += length[game - 1] * stays[game - 1]
    measured: dict[Hashable, Array] = {"reigns": sets.games - per_set(stays)}
    for games in range(1, min(sets.games, LONGEST_REIGN_SHOWN)):
        measured["at stake", games] = per_set(length == games)
        measured["defended", games] = per_set((length == games) & stays)
    return measured


def add_figures(figures: Figures, tally: Tally, arm: ManifestArm) -> None:
    sets, games = tally["sets"], arm.rules.games_per_set
    if "falls" in tally and games > 1:
        falls = tally["falls"]
        figures.share("miyako_ochi_rate", falls, sets * (games - 1))
        for game in range(2, min(games, LAST_GAME_SHOWN) + 1):
            figures.share("miyako_ochi_rate_by_game", tally["falls in game", game], sets, game=game)
        figures.rate("miyako_ochi_per_set", falls, sets)
        figures.share("miyako_ochi_set_rate", tally["sets with a fall"], sets)
        for place in range(2, arm.rules.players + 1):
            figures.share(
                "miyako_ochi_cause", tally["toppled from", place], falls, previous_place=place
            )
        for strategy in arm.strategies:
            figures.share(
                "miyako_ochi_cause", tally["toppled by", strategy], falls, strategy=strategy
            )
    else:
        for metric in ("miyako_ochi_rate", "miyako_ochi_per_set", "miyako_ochi_set_rate"):
            figures.missing(metric)

    figures.mean("reign_length", sets * games, tally["reigns"])
    # This is the Kaplan-Meier product of the defence rates within sets. It is not the survival of
    # reigns in an endless set, because a set's end cuts off some players' reigns more than others'.
    survival = sets / sets  # This is the constant 1, as a quantity of the tally.
    for length in range(1, min(games, LONGEST_REIGN_SHOWN)):
        if survival.value:
            survival *= tally["defended", length] / tally["at stake", length]
        figures.probability(
            "reign_survival", survival, tally["at stake", 1].value, games=length + 1
        )


def section(figures: Figures, arm: ManifestArm) -> Section:
    title, rate = tr("都落ち (the champion's fall)"), figures.one("miyako_ochi_rate")
    if rate.estimate is None:
        if arm.rules.miyako_ochi:
            why = tr(
                "With one game a set, no game has a {champion}.",
                champion=champion_title(arm.rules.players),
            )
        else:
            why = tr("These rules have no 都落ち.")
        return Section(title, why)

    rows = {
        tr("Of games with a {champion}", champion=champion_title(arm.rules.players)): rate,
        **by_label(
            figures.select("miyako_ochi_rate_by_game"),
            lambda f: tr("  in game {game}", game=f.by["game"]),
        ),
        tr("Sets with at least one"): figures.one("miyako_ochi_set_rate"),
    }
    reigns = by_label(
        figures.select("reign_survival"),
        lambda f: tr("Defence rates chained to {games} games", games=f.by["games"]),
    )
    overview = mixed_table(
        {
            **{name: (figure, "percent") for name, figure in rows.items()},
            tr("Falls per set"): (
                figures.one("miyako_ochi_per_set"),
                "number",
            ),
            **{name: (figure, "percent") for name, figure in reigns.items()},
            tr("Games per reign, cut off by the set"): (
                figures.one("reign_length"),
                "number",
            ),
        },
    )
    causes, share = figures.select("miyako_ochi_cause"), tr("Share of falls")
    by_place = figure_table(
        tr("Toppled by (previous place)"),
        lambda f: place_label(f.by["previous_place"], arm.rules.players),
        {share: ([f for f in causes if "previous_place" in f.by], "percent")},
    )
    by_strategy = figure_table(
        tr("Toppled by (strategy)"),
        lambda f: f.by["strategy"],
        {share: ([f for f in causes if "strategy" in f.by], "percent")},
    )
    defence_note = tr(
        "A defence rate is how often a reign of a given length wins its next game, "
        "where the set has one. Their product can differ from the share of reigns that "
        "would last so long in an endless set, above all among unequal players."
    )
    # The chart has every row but the last, which is a share of sets and not of games.
    by_game = {name.strip(): figure for name, figure in list(rows.items())[:-1]}
    return Section(
        title,
        tr(
            "The {champion} falls in {rate} of the games that begin with one.",
            rate=shown(rate, "percent"),
            champion=champion_title(arm.rules.players),
        ),
        [overview, by_place, by_strategy] if len(arm.strategies) > 1 else [overview, by_place],
        [IntervalChart("miyako_ochi_rate", tr("Falls"), {"": by_game}, "percent")],
        [defence_note],
    )
