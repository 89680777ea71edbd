"""`daifugo casino GAME`: rounds of Baccarat, Double Up or Blackjack."""

from typing import TYPE_CHECKING, Any

from daifugo.arguments import takes
from daifugo.experiments.launch import as_run, start
from daifugo.requests import CasinoRequest
from daifugo.sim.casino import charts, double_up
from daifugo.sim.casino.job import Rounds
from daifugo.sim.casino.options import FAMILIES
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import Options
from daifugo.sim.rules.spelling import find_name
from daifugo.sim.runner.manifest import ManifestStrategy
from daifugo.sim.runner.run import RunResult
from daifugo.strategies.api import parameters
from daifugo.strategies.api.specs import join_parameters, split_parameters

if TYPE_CHECKING:
    import pandas as pd

# Each game's name, with the other spellings that are accepted for it.
_NAMES = {"baccarat": "バカラ", "double-up": "ダブルアップ", "blackjack": "ブラックジャック bj"}
_STRATEGIES: dict[str, Any] = {"double-up": double_up.STRATEGIES, "blackjack": charts.STRATEGIES}


@takes(CasinoRequest)
def casino(request: CasinoRequest) -> "pd.DataFrame":
    """Play a casino game, and give the figures. `games` counts rounds."""
    return as_run(play(request)).report(request.level)


def play(request: CasinoRequest) -> RunResult:
    game = find_name(tr("casino game"), request.game, _NAMES)
    rules = FAMILIES[game].load(request.rules, request.options)
    return start(Rounds(game, rules, find_casino_strategy(game, request.strategy)), request)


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
    changed = parameters.parse(name, known[name], split_parameters(listed, spec, known[name]))
    spec = f"{name}:{join_parameters(known[name], changed)}".rstrip(":")
    return ManifestStrategy(spec=spec, name=name, parameters=known[name] | changed)
