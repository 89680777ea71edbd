"""Play a job's blocks and store them."""

import re
import secrets
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from importlib.metadata import version
from os import PathLike
from typing import Any, TypedDict

from daifugo.sim.errors import (
    DaifugoError,
    DaifugoWarning,
    InputError,
    StrategyError,
    shortened,
    whole_number,
)
from daifugo.sim.files import user_path
from daifugo.sim.runner import cluster
from daifugo.sim.runner.claim import RunFolderLock
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.job import Job, Order, Stopping, make_part
from daifugo.sim.runner.manifest import FORMAT, FORMAT_VERSION, MANIFEST, Manifest, run_id
from daifugo.sim.runner.progress import announcing_compilation, progress_bar
from daifugo.sim.runner.sameness import check_sameness
from daifugo.sim.runner.temporary import TemporaryFolder
from daifugo.sim.runner.threads import StopFlag, in_order, usable_cores

MAX_GAMES = 10**13
MAX_SEED = 2**63 - 1
MAX_WORKERS = 1024
# A part is as large as Parquet likes, unless that would take long enough to be missed if lost.
ROWS_PER_PART = 120_000
MICROSECONDS_PER_PART = 3_000_000
# Plain Python can be hundreds of times slower than its `cost` says.
MICROSECONDS_PER_PLAIN_PYTHON_PART = 100_000
# How much is played again before a run of a user's strategy is continued.
MICROSECONDS_OF_CHECKING = 1_000_000
MICROSECONDS_OF_CHECKING_PLAIN_PYTHON = 250_000
# Very large blocks get fewer threads, so that no more plain rows than this are held.
MAX_ROWS_IN_PLAY = 5_000_000


class RunOptions(TypedDict, total=False):
    """The keywords that every function which plays a run takes, besides `games`."""

    seed: int | None
    workers: int | None
    out: str | PathLike[str] | None
    overwrite: bool
    resume: bool
    shard: str | tuple[int, int] | None
    scheduler: Any
    progress: bool


@dataclass(frozen=True)
class Outcome:
    folder: RunFolder
    rows: int  # Played just now.
    seconds: float
    workers: int


def run_job(
    job: Job,
    arguments: Sequence[str],
    games: int,
    *,
    seed: int | None = None,
    workers: int | None = None,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    shard: str | tuple[int, int] | None = None,
    scheduler: Any = None,
    progress: bool = False,
    stopping: Stopping | None = None,
    measure: Callable[[], dict[str, Any]] = dict,
) -> Outcome:
    """`arguments` are those of the command that describes the job, for the manifest.

    `measure` gives facts for it that do not decide the rows.
    """
    join = resume or shard is not None
    _check_together(out, seed, workers, overwrite, resume, shard, scheduler, stopping)
    threads = whole_number(
        "workers", usable_cores() if workers is None else workers, 1, MAX_WORKERS
    )
    index, shards = (1, 1) if shard is None else _parse_shard(shard)
    games = whole_number("games", games, 1, MAX_GAMES)
    design = {**job.describe(), "seed": _seed(seed, out if resume else None)}
    manifest = Manifest(**_manifest(job, games, design, stopping), arguments=list(arguments))
    folder = TemporaryFolder(manifest) if out is None else RunFolder(user_path(out), manifest)
    claim = RunFolderLock(folder, job.default_rules(), join=join, overwrite=overwrite)
    claim.check()
    already = folder.size() if join else 0
    claim.check_room((folder.manifest["blocks"] * job.bytes_per_block - already) / shards)

    with ExitStack() as stack:
        client = None if scheduler is None else cluster.connect(scheduler, stack)
        with announcing_compilation(progress):
            job.compile()  # Also for a cluster: a broken strategy should be refused here.
            folder.manifest = folder.manifest.model_copy(update=measure())
        if claim.joining and not all(map(_is_all_built_in, design["strategies"])):
            check_sameness(job, folder, _blocks_to_check(job))
        stack.enter_context(claim.held(alone=stopping is not None))
        started = time.perf_counter()
        if stopping:
            stopping.begin(folder.manifest)
        try:
            share = folder.parts[index - 1 :: shards]
            todo = list(share) if claim.replacing else _to_play(folder, share)
            fitting = MAX_ROWS_IN_PLAY // (job.rows_per_block * job.row_weight)
            threads = max(min(threads if job.threads_help else 1, len(todo), fitting), 1)
            rows = _play_parts(job, folder, claim.store, todo, threads, client, progress, stopping)
        except (KeyboardInterrupt, MemoryError, DaifugoError) as error:
            if claim.replacing:
                error.add_note(f"The run that was in {folder.path} is still there.")
            elif isinstance(error, StrategyError):
                claim.discard_if_empty()
            elif out is not None:
                more = [] if shard is None else ["--shard", f"{index}/{shards}"]
                more += ["--scheduler", scheduler] if isinstance(scheduler, str) else []
                more += [] if workers is None else ["--workers", str(workers)]
                error.add_note(f"To finish the run: {folder.resume_command(*more)}")
            raise
        cores = cluster.cores(client) if client else threads
        return Outcome(folder, rows, time.perf_counter() - started, cores)


def _check_together(
    out: object,
    seed: object,
    workers: object,
    overwrite: bool,
    resume: bool,
    shard: object,
    scheduler: object,
    stopping: object,
) -> None:
    sharded = shard is not None
    for wrong, problem in (
        (resume and overwrite, "--resume keeps a run, and --overwrite replaces it. Give one."),
        ((resume or sharded) and out is None, "--resume and --shard need --out, the run's folder."),
        (
            sharded and overwrite,
            "With --overwrite, each shard would delete the others' work. Drop it.",
        ),
        (sharded and seed is None, "--shard needs --seed, so that every shard plays the same run."),
        (
            sharded and stopping,
            "--precision needs the blocks in order, so it cannot go with --shard.",
        ),
        (
            scheduler is not None and workers is not None,
            "With --scheduler the cluster sets the workers. Drop --workers.",
        ),
    ):
        if wrong:
            raise InputError(problem)


def _parse_shard(shard: str | tuple[int, int]) -> tuple[int, int]:
    text = "/".join(map(str, shard)) if isinstance(shard, tuple) else str(shard)
    match = re.fullmatch(r"\s*(\d{1,9})\s*[/／]\s*(\d{1,9})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(
            f"--shard takes i/n, with i from 1 to n, such as 2/8, not {shortened(shard)}."
        )
    return int(match[1]), int(match[2])


def _seed(seed: int | None, resumed: str | PathLike[str] | None) -> int:
    if seed is not None:
        return whole_number("seed", seed, 0, MAX_SEED)
    if resumed is not None and (user_path(resumed) / MANIFEST).exists():
        return RunFolder.open(user_path(resumed)).manifest["seed"]
    return secrets.randbits(32)


def _manifest(
    job: Job, games: int, design: dict[str, Any], stopping: Stopping | None
) -> dict[str, Any]:
    blocks = -(-games // job.games_per_block)
    if games % job.games_per_block:
        warnings.warn(
            f"{games:,} games are rounded up to {blocks * job.games_per_block:,}, a whole number "
            f"of {job.games_per_block}-game blocks.",
            DaifugoWarning,
            stacklevel=5,
        )
    by_size = ROWS_PER_PART // (job.rows_per_block * job.row_weight)
    part_time = MICROSECONDS_PER_PART if job.threads_help else MICROSECONDS_PER_PLAIN_PYTHON_PART
    by_time = int(part_time / job.microseconds_per_block)
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "daifugo_version": version("daifugo"),
        "id": run_id(design),
        "games": blocks * job.games_per_block,
        "games_asked": blocks * job.games_per_block,
        "blocks": blocks,
        "blocks_per_part": max(
            min(by_size, by_time, stopping.blocks_per_look if stopping else by_size), 1
        ),
        "games_per_block": job.games_per_block,
        "rows_per_block": job.rows_per_block,
        **design,
    }


def _is_all_built_in(strategy: dict[str, Any]) -> bool:
    """Whether its version vouches for it. A changed parameter may lead to a user's file."""
    may_use_files = strategy.get("parameter_versions") and strategy["spec"] != strategy["name"]
    return strategy.get("origin", "built-in") == "built-in" and not may_use_files


def _blocks_to_check(job: Job) -> int:
    spell = MICROSECONDS_OF_CHECKING if job.threads_help else MICROSECONDS_OF_CHECKING_PLAIN_PYTHON
    return max(int(spell / (job.microseconds_per_block * job.row_weight)), 1)


def _to_play(folder: RunFolder, parts: range) -> list[int]:
    """Finished parts are the only record of progress, so each is checked."""
    stored = set(folder.stored_parts())
    return [part for part in parts if part not in stored or not folder.keep_if_whole(part)]


def _play_parts(
    job: Job,
    folder: RunFolder,
    store: Callable[[int, bytes], None],
    todo: list[int],
    threads: int,
    client: Any,
    progress: bool,
    stopping: Stopping | None,
) -> int:
    stop, seed, rows, looked = StopFlag(), folder.manifest["seed"], 0, 0
    orders = (Order(seed, folder.blocks_of(part), folder.identity(part)) for part in todo)
    if client:
        made = cluster.parts_from(client, job, orders)
    else:
        made = in_order(lambda order: make_part(job, order, stop), orders, threads, stop)

    def is_enough_before(part: int) -> bool:
        """Show the rule for stopping every part up to this one, those of earlier tries included."""
        nonlocal looked
        while stopping and looked < part:
            looked += 1
            if stopping.is_enough(folder.read_part(looked - 1)):
                folder.end_after(looked - 1)
                return True
        return False

    total = sum(len(folder.blocks_of(part)) for part in todo) * job.rows_per_block
    with progress_bar(total, "games", progress) as advance, closing(made):
        for part in todo:
            if is_enough_before(part):
                return rows
            data = next(made)
            assert data is not None  # Nothing sets `stop` until this loop has ended.
            store(part, data)
            rows += (played := len(folder.blocks_of(part)) * job.rows_per_block)
            advance(played)
        is_enough_before(len(folder.parts))
    return rows
