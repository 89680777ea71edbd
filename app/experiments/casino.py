"""`daifugo casino GAME`."""

import os
from typing import TYPE_CHECKING, Any, Unpack

from daifugo.analysis.figures import check_level
from daifugo.analysis.run import Run
from daifugo.experiments.launch import start
from daifugo.sim.casino import charts, double_up
from daifugo.sim.casino.job import Rounds
from daifugo.sim.casino.options import FAMILIES
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.rules.loading import Options
from daifugo.sim.rules.spelling import find_name
from daifugo.sim.runner.commands import command_words
from daifugo.sim.runner.run import RunOptions
from daifugo.strategies.api import parameters

if TYPE_CHECKING:
    import pandas as pd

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
    **how: Unpack[RunOptions],
) -> "pd.DataFrame":
    """Play rounds of `"baccarat"`, `"double-up"` or `"blackjack"`, and give the figures."""
    level = check_level(level)
    return play_casino(game, rules, strategy, games=games, options=options, **how).report(level)


def play_casino(
    game: str,
    rules: str | os.PathLike[str],
    strategy: str | None,
    *,
    games: int,
    options: Options,
    **how: Unpack[RunOptions],
) -> Run:
    game = find_name("casino game", game, _NAMES)
    chosen, player = FAMILIES[game].load(rules, options), _strategy(game, strategy)
    words = command_words(
        "casino", [game], rules=FAMILIES[game].arguments(chosen), strategy=player and player["spec"]
    )
    return start(Rounds(game, chosen, player), words, games, how)


def chart(game: str, rules: str, strategy: str | None, options: Options) -> str:
    if find_name("casino game", game, _NAMES) != "blackjack":
        raise InputError("Only blackjack has a chart.")
    player = _strategy("blackjack", strategy) or {}
    chosen = FAMILIES["blackjack"].load(rules, options)
    return charts.chart_text(charts.chart_for(chosen, player["name"], player["parameters"]))


def _strategy(game: str, spec: str | None) -> dict[str, Any] | None:
    if game not in _STRATEGIES:
        if spec is not None:
            raise InputError(
                "Baccarat leaves nothing to choose, and all three bets are reported. Drop --strategy."
            )
        return None
    if not isinstance(spec, str | None):
        raise InputError(f"A casino strategy is given by its name, not as {shortened(spec)}.")
    known = _STRATEGIES[game]
    given, _, listed = (spec or next(iter(known))).partition(":")
    name = find_name("strategy", given, dict.fromkeys(known, ""))
    changed = parameters.parse(name, known[name], parameters.split(listed, spec, known[name]))
    spec = f"{name}:{parameters.listed(known[name], changed)}".rstrip(":")
    return {"spec": spec, "name": name, "parameters": known[name] | changed}
