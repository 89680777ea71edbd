"""The steps that experiments share: filling the seats, checking the request, and starting the run."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

from daifugo.analysis.reader import RunReader
from daifugo.analysis.repeating import arguments_of
from daifugo.experiments.trained_players import notes_for_report, practice_for, trainings_design
from daifugo.requests import DaifugoRequest, RunRequest
from daifugo.sim.errors import InputError, shortened, whole_number
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.commands import command_words
from daifugo.sim.runner.job import Job
from daifugo.sim.runner.run import MAX_GAMES, RunResult, run_job
from daifugo.stored.run import Run
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.lookup import refuse_count


def fill_seats(strategies: Sequence[Strategy], players: int) -> tuple[Strategy, ...]:
    """A strategy for each player, from either one for all or one for each."""
    if len(strategies) not in (1, players):
        raise InputError(
            tr(
                "{given} strategies are given for {players} players. Give one for all, or one for each.",
                given=len(strategies),
                players=players,
            )
        )
    return tuple(strategies) * (players // len(strategies))


def challenges(
    rules: Rules, challenger: Strategy, field: Strategy, label: dict[str, Any]
) -> list[Arm]:
    """An arm with the challenger as each player. Arms share their seating, so it gets every seat."""
    players = range(rules.players)
    return [
        Arm(
            rules,
            tuple(challenger if other == player else field for other in players),
            {**label, "challenger": challenger.spec, "player": player},
        )
        for player in players
    ]


def require_two_blocks(games: int, games_per_block: int) -> None:
    """Refuse a run that is too short to have a confidence interval."""
    if whole_number("games", games, 1, MAX_GAMES) <= games_per_block:
        raise InputError(
            tr(
                "{games:,.0f} games make a single set of deals, which gives no interval. Ask for at "
                "least {least:,} games, and for many more to get a useful answer.",
                games=games,
                least=2 * games_per_block,
            )
        )


def require_one_strategy(name: str, given: object) -> None:
    """Refuse a line-up for the argument `name`."""
    refuse_count(given)
    if isinstance(given, Iterable) and not isinstance(given, str) and not callable(given):
        raise InputError(
            tr(
                "{name} takes one strategy, not {given}. Make a run for each of them.",
                name=name,
                given=shortened(given),
            )
        )


def batch_for(
    request: DaifugoRequest,
    kind: str,
    rules: Rules,
    arms: Sequence[Arm],
    games_per_block: int | None = None,
    **design: Any,
) -> Batch:
    """The batch of these arms, with the options that all runs of Daifugo share."""
    design |= request.design()
    if "trainings" in design:
        block = games_per_block or rules.games_per_set
        design |= trainings_design(design.pop("trainings"), arms, request.games, block)
    return Batch(
        kind, rules, arms, record=request.record, games_per_block=games_per_block, design=design
    )


def start(job: Job, request: RunRequest, **hooks: Any) -> RunResult:
    """Play a job. `hooks` are further keywords of `run_job`."""
    if isinstance(job, Batch):
        hooks["prepare"], notes = practice_for(job, request.games), notes_for_report(job)
        measure = hooks.get("measure", dict)
        hooks["measure"] = lambda: measure() | notes
    how = {field.name: getattr(request, field.name) for field in fields(RunRequest)}
    return run_job(job, arguments_of(job.describe()), **how, **hooks)


def as_run(result: RunResult) -> Run:
    """The public `Run` for what was just played."""
    return Run(RunReader(result.folder, result.workers))


def words_for_strategy(command: str, spec: str, rules: Rules, flags: dict[str, Any]) -> list[str]:
    """What follows `daifugo` in a command, such as `tune`, whose operand is one strategy."""
    words = command_words(command, rules=DAIFUGO.arguments(rules), **flags)
    # A spec that starts with "-" would be read as an option, unless it follows "--".
    return [*words, *["--"] * spec.startswith("-"), spec]
