"""`daifugo casino GAME`."""

import os
from typing import TYPE_CHECKING, Any, Unpack

from daifugo.analysis.stats.figures import check_level
from daifugo.experiments.launch import as_run, start
from daifugo.sim.casino import charts, double_up
from daifugo.sim.casino.job import Rounds
from daifugo.sim.casino.options import FAMILIES
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import Options
from daifugo.sim.rules.spelling import find_name
from daifugo.sim.runner.manifest import ManifestStrategy
from daifugo.sim.runner.run import RunOptions, RunResult
from daifugo.strategies.api import parameters

if TYPE_CHECKING:
    import pandas as pd

# Each game's name, with the other spellings that are accepted for it.
_NAMES = {"baccarat": "バカラ", "double-up": "ダブルアップ", "blackjack": "ブラックジャック bj"}
_STRATEGIES: dict[str, Any] = {"double-up": double_up.STRATEGIES, "blackjack": charts.STRATEGIES}


def casino(
    game: str,
    rules: str | os.PathLike[str] = "standard",
    strategy: str | None = None,
    *,
    games: int,
    options: Options = None,
    level: float = 0.95,
    **run_options: Unpack[RunOptions],
) -> "pd.DataFrame":
    """Play rounds of `"baccarat"`, `"double-up"` or `"blackjack"`, and give the figures."""
    level = check_level(level)
    result = play_casino(game, rules, strategy, games=games, options=options, **run_options)
    return as_run(result).report(level)


def play_casino(
    game: str,
    rules: str | os.PathLike[str],
    strategy: str | None,
    *,
    games: int,
    options: Options,
    **run_options: Unpack[RunOptions],
) -> RunResult:
    game = find_name(tr("casino game"), game, _NAMES)
    chosen, player = FAMILIES[game].load(rules, options), find_casino_strategy(game, strategy)
    return start(Rounds(game, chosen, player), games, run_options)


def chart(game: str, rules: str, strategy: str | None, options: Options) -> str:
    """A Blackjack strategy's decision for each hand and up card, as text."""
    if find_name(tr("casino game"), game, _NAMES) != "blackjack":
        raise InputError(tr("Only blackjack has a chart."))
    player = find_casino_strategy("blackjack", strategy)
    assert player  # Only Baccarat has no strategy.
    chosen = FAMILIES["blackjack"].load(rules, options)
    return charts.chart_text(charts.chart_for(chosen, player.name, player.parameters))


def find_casino_strategy(game: str, spec: str | None) -> ManifestStrategy | None:
    """The strategy that `spec` names, or else the game's default. Baccarat has none."""
    if game not in _STRATEGIES:
        if spec is not None:
            raise InputError(
                tr(
                    "Baccarat leaves nothing to choose, and all three bets are reported. Drop --strategy."
                )
            )
        return None
    if not isinstance(spec, str | None):
        raise InputError(
            tr("A casino strategy is given by its name, not as {given}.", given=shortened(spec))
        )
    known = _STRATEGIES[game]
    default = next(iter(known))
    given, _, listed = (spec or default).partition(":")
    name = find_name(tr("strategy"), given, dict.fromkeys(known, ""))
    changed = parameters.parse(name, known[name], parameters.split(listed, spec, known[name]))
    spec = f"{name}:{parameters.listed(known[name], changed)}".rstrip(":")
    return ManifestStrategy(spec=spec, name=name, parameters=known[name] | changed)
