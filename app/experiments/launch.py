"""The steps that experiments share: filling the seats, checking the request, and starting the run."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from daifugo.analysis.repeating import arguments_of
from daifugo.experiments.trained_players import notes_for_report, practice_for, trainings_design
from daifugo.requests import DaifugoRequest, RunRequest
from daifugo.sim.errors import InputError, shortened, whole_number
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.jobs.seating import Contestant
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.commands import command_words
from daifugo.sim.runner.job import Job
from daifugo.sim.runner.manifest import REDRAWN, SWAPPED
from daifugo.sim.runner.run import MAX_GAMES, RunResult, run_job
from daifugo.stored.exchanges import ExchangeReader
from daifugo.stored.run import Run
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.lookup import StrategyLike, refuse_count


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


def fill_opponents(strategies: Sequence[Strategy], players: int) -> list[Strategy]:
    """The same for all the players but one."""
    if len(strategies) not in (1, players - 1):
        raise InputError(
            tr(
                "{given} strategies are given for {needed} opponents. Give one for all, or one for each.",
                given=len(strategies),
                needed=players - 1,
            )
        )
    return [*strategies] * ((players - 1) // len(strategies))


def challenges(
    rules: Rules, challenger: Contestant, field: Contestant, label: Mapping[str, Any]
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


def further_arms(
    cells: Sequence[Arm], ways: Collection[str], challenger: Strategy | None
) -> list[Arm]:
    """The arms that play each cell in some further ways. Its own arm has the same number as it."""
    arms = []
    if challenger:
        if any(len(set(cell.lineup)) > 1 for cell in cells):
            raise InputError(
                tr("A challenger needs a field of one strategy. Give --strategy once.")
            )
        for cell in cells:
            arms += challenges(cell.rules, challenger, cell.lineup[0], cell.label)
        for cell in cells if SWAPPED in ways else ():
            arms += challenges(
                cell.rules, cell.lineup[0], challenger, {**cell.label, SWAPPED: True}
            )
    for number, cell in enumerate(cells if REDRAWN in ways else ()):
        arms.append(
            replace(cell, label={**cell.label, "replay": True}, replay_of=number, redraws=True)
        )
    return arms


def usual_challenger(field: Sequence[StrategyLike]) -> str:
    """Who shows what skill is worth against this field, if nobody is named."""
    return "expert" if list(field) == ["heuristic"] else "heuristic"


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
    if isinstance(batch := getattr(job, "batch", job), Batch):  # A tournament has a batch.
        hooks["prepare"], notes = practice_for(batch, request.games), notes_for_report(batch)
        measure = hooks.get("measure", dict)
        hooks["measure"] = lambda: measure() | notes
    how = {field.name: getattr(request, field.name) for field in fields(RunRequest)}
    return run_job(job, arguments_of(job.describe()), **how, **hooks)


def as_run(result: RunResult) -> Run:
    """The public `Run` for what was just played."""
    return Run(reader_for(result))


def reader_for(result: RunResult) -> ExchangeReader:
    """A sweep's report may need its exchanges, and so the strategies that have just played it."""
    job, has_own_outcomes = result.job, "outcome" in result.folder.manifest.design
    arms = job.arms if has_own_outcomes and isinstance(job, Batch) else ()
    players: list[Any] = list(dict.fromkeys(player for arm in arms for player in arm.lineup))
    return ExchangeReader(result.folder, result.workers, players)


def words_for_strategy(command: str, spec: str, rules: Rules, flags: dict[str, Any]) -> list[str]:
    """What follows `daifugo` in a command, such as `tune`, whose operand is one strategy."""
    words = command_words(command, rules=DAIFUGO.arguments(rules), **flags)
    # A spec that starts with "-" would be read as an option, unless it follows "--".
    return [*words, *["--"] * spec.startswith("-"), spec]
