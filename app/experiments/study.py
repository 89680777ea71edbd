"""`daifugo study NAME`."""

from typing import TYPE_CHECKING, Unpack

from daifugo.analysis.stats.figures import check_level
from daifugo.experiments.arms import event_arms, exchange_arms, first_player_arms, miyako_ochi_arms
from daifugo.experiments.launch import as_run, fill_seats, require_two_blocks, start
from daifugo.experiments.practising import trainings_design
from daifugo.sim.errors import true_or_false
from daifugo.sim.jobs.batch import Batch
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO, Options, RulesLike
from daifugo.sim.rules.spelling import find_name
from daifugo.sim.runner.run import RunOptions, RunResult
from daifugo.strategies.api.finding import DEFAULT, Lineup, find_all

if TYPE_CHECKING:
    import pandas as pd

# Each study's name, with the other spellings that are accepted for it.
_NAMES = {
    "exchange": "カード交換 交換",
    "first-player": "先手 先手の利",
    "miyako-ochi": "都落ち",
    "event": "events tournament 大会",
}
_ARMS = {
    "exchange": exchange_arms,
    "first-player": first_player_arms,
    "miyako-ochi": miyako_ochi_arms,
    "event": event_arms,
}


def study(
    name: str,
    rules: RulesLike = "federation",
    strategy: Lineup = DEFAULT,
    *,
    games: int,
    options: Options = None,
    record: bool = False,
    trainings: int = 1,
    level: float = 0.95,
    **run_options: Unpack[RunOptions],
) -> "pd.DataFrame":
    """Run the study `"exchange"`, `"first-player"`, `"miyako-ochi"` or `"event"`, for its figures.

    `games` counts games under the real rules; the replays are extra. The other arguments are
    `simulate`'s. With `out`, `load(out)` gives the games, the page and the plots.
    """
    level = check_level(level)
    result = play_study(
        name,
        rules,
        strategy,
        games=games,
        options=options,
        record=record,
        trainings=trainings,
        **run_options,
    )
    return as_run(result).report(level)


def play_study(
    name: str,
    rules: RulesLike,
    strategy: Lineup = DEFAULT,
    *,
    games: int,
    options: Options,
    record: bool,
    trainings: int = 1,
    **run_options: Unpack[RunOptions],
) -> RunResult:
    record = true_or_false("record", record)
    name = find_name(tr("study"), name, _NAMES)
    chosen = DAIFUGO.load(rules, options)
    lineup = fill_seats(find_all(strategy), chosen.players)
    design = trainings_design(trainings)
    batch = Batch(
        f"study {name}", chosen, _ARMS[name](chosen, lineup), record=record, design=design
    )
    require_two_blocks(games, batch)
    return start(batch, games, run_options)
