"""What starting any run of Daifugo takes: players for the seats, and a question with an answer."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from daifugo.analysis.run import Run
from daifugo.experiments.early_random import as_played
from daifugo.sim.errors import InputError, shortened, whole_number
from daifugo.sim.files import user_path
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.job import Job
from daifugo.sim.runner.run import MAX_GAMES, RunOptions, run_job
from daifugo.strategies.api.definition import Strategy


def seat(strategies: Sequence[Strategy], players: int) -> tuple[Strategy, ...]:
    if len(strategies) not in (1, players):
        raise InputError(
            f"{len(strategies)} strategies are given for {players} players. Give one for all, or "
            "one for each."
        )
    return tuple(strategies) * (players // len(strategies))


def challenges(
    rules: Rules, challenger: Strategy, field: Strategy, label: dict[str, Any]
) -> list[Arm]:
    """The challenger as each player in turn. The arms share their seating, so that is every seat."""
    players = range(rules.players)
    return [
        Arm(
            rules,
            tuple(challenger if other == player else field for other in players),
            {**label, "challenger": challenger.spec, "player": player},
        )
        for player in players
    ]


def need_later_games(rules: Rules, what: str) -> None:
    if rules.games_per_set == 1:
        raise InputError(f"With one game a set, no game {what}. Set games_per_set to 2 or more.")


def need_two_blocks(games: int, job: Job) -> None:
    if whole_number("games", games, 1, MAX_GAMES) <= job.games_per_block:
        raise InputError(
            f"{games:,.0f} games make a single set of deals, which gives no interval. Ask for at least "
            f"{2 * job.games_per_block:,} games, and for many more to get a useful answer."
        )


def lineup_specs(lineup: Iterable[Strategy]) -> list[str]:
    """The values of `--strategy`: one for all players if they are alike, or else one for each."""
    specs = [player.spec for player in lineup]
    return specs[:1] if len(set(specs)) == 1 else specs


def need_one_strategy(name: str, given: object) -> None:
    if isinstance(given, Iterable) and not isinstance(given, str) and not callable(given):
        raise InputError(
            f"{name} takes one strategy, not {shortened(given)}. Make a run for each of them."
        )


def start(job: Job, arguments: Sequence[str], games: int, how: RunOptions, **more: Any) -> Run:
    out = how.get("out")
    if out is not None and (how.get("resume") or how.get("shard")) and isinstance(job, Batch):
        with suppress(InputError):  # There may be no run there yet.
            job = as_played(job, RunFolder.open(user_path(out)))
    outcome = run_job(job, arguments, games, **how, **more)
    return Run(outcome.folder, outcome)
