"""`daifugo study NAME`."""

from typing import TYPE_CHECKING, Unpack

from daifugo.analysis.figures import check_level
from daifugo.analysis.run import Run
from daifugo.experiments.arms import exchange_arms, first_player_arms, miyako_ochi_arms
from daifugo.experiments.launch import lineup_specs, need_two_blocks, seat, start
from daifugo.sim.errors import true_or_false
from daifugo.sim.jobs.batch import Batch
from daifugo.sim.rules.loading import DAIFUGO, Options, RulesLike
from daifugo.sim.rules.spelling import find_name
from daifugo.sim.runner.commands import command_words
from daifugo.sim.runner.run import RunOptions
from daifugo.strategies.api.finding import DEFAULT, Lineup, find_all

if TYPE_CHECKING:
    import pandas as pd

_NAMES = {"exchange": "カード交換 交換", "first-player": "先手 先手の利", "miyako-ochi": "都落ち"}
_ARMS = dict(zip(_NAMES, (exchange_arms, first_player_arms, miyako_ochi_arms), strict=True))


def study(
    name: str,
    rules: RulesLike = "federation",
    strategy: Lineup = DEFAULT,
    *,
    games: int,
    options: Options = None,
    record: bool = False,
    level: float = 0.95,
    **how: Unpack[RunOptions],
) -> "pd.DataFrame":
    """Run the study `"exchange"`, `"first-player"` or `"miyako-ochi"`, and give its figures.

    `games` counts games under the real rules; the replays are extra. The other arguments are
    `simulate`'s. With `out`, `load(out)` gives the games, the page and the plots.
    """
    level = check_level(level)
    run = play_study(name, rules, strategy, games=games, options=options, record=record, **how)
    return run.report(level)


def play_study(
    name: str,
    rules: RulesLike,
    strategy: Lineup = DEFAULT,
    *,
    games: int,
    options: Options,
    record: bool,
    **how: Unpack[RunOptions],
) -> Run:
    record = true_or_false("record", record)
    name = find_name("study", name, _NAMES)
    chosen = DAIFUGO.load(rules, options)
    lineup = seat(find_all(strategy), chosen.players)
    batch = Batch(f"study {name}", chosen, _ARMS[name](chosen, lineup), record=record)
    need_two_blocks(games, batch)
    words = command_words(
        "study", [name], rules=DAIFUGO.arguments(chosen), strategy=lineup_specs(lineup)
    )
    return start(batch, words, games, how)
