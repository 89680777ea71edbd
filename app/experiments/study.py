"""`daifugo study NAME`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Unpack

from daifugo.analysis.stats.figures import check_level
from daifugo.experiments.launch import as_run, fill_seats, require_two_blocks, start
from daifugo.experiments.practising import trainings_design
from daifugo.sim.errors import InputError, true_or_false
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.jobs.seating import Contestant
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO, Options, RulesLike
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import find_name
from daifugo.sim.runner.run import RunOptions, RunResult
from daifugo.strategies.api.finding import DEFAULT, Lineup, find_all

if TYPE_CHECKING:
    import pandas as pd

# The exchange study also replays each game with these exchanges, from none to a large one.
EXCHANGE_SIZES = ((), (1,), (2, 1), (3, 2))


def event_arms(rules: Rules, lineup: tuple[Contestant, ...]) -> list[Arm]:
    """Only the real games. The analysis groups their sets into events."""
    return [Arm(rules, lineup)]


def exchange_arms(rules: Rules, lineup: tuple[Contestant, ...]) -> list[Arm]:
    """Sets with and without the exchange, and replays of the real games with other exchanges."""
    if not any(rules.exchange):
        raise InputError(
            tr("These rules have no exchange to study. Add one with --set exchange=[2,1].")
        )
    if rules.games_per_set == 1:
        raise InputError(
            tr("With one game a set, no game has an exchange. Set games_per_set to 2 or more.")
        )

    def arm(exchange: tuple[int, ...], miyako_ochi: bool, replay_of: int | None) -> Arm:
        options = {"exchange": list(exchange), "miyako_ochi": miyako_ochi}
        label = {**options, "replay": replay_of is not None}
        return Arm(DAIFUGO.change(rules, options), lineup, label, replay_of)

    with_and_without = (rules.exchange, ())
    arms = [arm(exchange, rules.miyako_ochi, replay_of=None) for exchange in with_and_without]
    arms += [arm(exchange, not rules.miyako_ochi, replay_of=0) for exchange in with_and_without]
    exchanging_pairs = rules.players // 2
    for sizes in EXCHANGE_SIZES:
        exchange = sizes[:exchanging_pairs]
        if exchange != rules.exchange:
            with suppress(InputError):  # The hands may be too small for this exchange.
                arms.append(arm(exchange, rules.miyako_ochi, replay_of=0))
    return arms


def first_player_arms(rules: Rules, lineup: tuple[Contestant, ...]) -> list[Arm]:
    """The real games, and a replay of them with each seat leading."""
    replays = [
        Arm(rules, lineup, {"leading_seat": seat}, replay_of=0, leader=seat)
        for seat in range(rules.players)
    ]
    return [Arm(rules, lineup), *replays]


def miyako_ochi_arms(rules: Rules, lineup: tuple[Contestant, ...]) -> list[Arm]:
    """The real rules, and then the same rules with 都落ち switched the other way."""
    if rules.games_per_set == 1:
        raise InputError(
            tr("With one game a set, no game has a champion. Set games_per_set to 2 or more.")
        )
    both = ({"miyako_ochi": on} for on in (rules.miyako_ochi, not rules.miyako_ochi))
    return [Arm(DAIFUGO.change(rules, options), lineup, options) for options in both]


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
