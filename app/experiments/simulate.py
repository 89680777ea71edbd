"""`daifugo simulate`: a run with one set of rules and one lineup."""

from typing import Unpack

from daifugo.experiments.launch import as_run, fill_seats, start
from daifugo.experiments.practising import trainings_design
from daifugo.sim.errors import true_or_false
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.rules.loading import DAIFUGO, Options, RulesLike
from daifugo.sim.runner.run import RunOptions, RunResult
from daifugo.stored.run import Run
from daifugo.strategies.api.finding import DEFAULT, Lineup, find_all


def simulate(
    rules: RulesLike = "federation",
    strategy: Lineup = DEFAULT,
    *,
    games: int,
    options: Options = None,
    record: bool = False,
    trainings: int = 1,
    **run_options: Unpack[RunOptions],
) -> Run:
    """Play `games` games, rounded up to whole sets, and store them.

    rules: a preset, a rule file or `Rules`. `options` is a dict of changes to them.
    strategy: a spec or a strategy for all players, or a list with one for each.
    record: store every turn as well.
    trainings: share the sets among this many independent practices of `expert`.
    seed: drawn, and stored, if it is not given.
    workers: threads to use; all cores by default. The rows do not depend on it.
    out: the run's folder. Without it, a temporary one lasts as long as the `Run`.
    overwrite: replace the run that is in `out`.
    resume: finish the run that is in `out`, or with more `games` extend it.
    shard: `"i/n"` or `(i, n)`: play only the i-th of n shares of the run.
    scheduler: a Dask scheduler's address, or a `distributed.Client`, to play on.
    progress: show progress on standard error.
    """
    return as_run(
        play_simulation(
            rules,
            strategy,
            games=games,
            options=options,
            record=record,
            trainings=trainings,
            **run_options,
        )
    )


def play_simulation(
    rules: RulesLike,
    strategy: Lineup = DEFAULT,
    *,
    games: int,
    options: Options,
    record: bool,
    trainings: int = 1,
    **run_options: Unpack[RunOptions],
) -> RunResult:
    chosen = DAIFUGO.load(rules, options)
    lineup = fill_seats(find_all(strategy), chosen.players)
    record, design = true_or_false("record", record), trainings_design(trainings)
    batch = Batch("simulate", chosen, [Arm(chosen, lineup)], record=record, design=design)
    return start(batch, games, run_options)
