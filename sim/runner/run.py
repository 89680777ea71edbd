"""Running a job: make its manifest, take its folder, and play the parts that are missing."""

import re
import secrets
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from importlib.metadata import version
from os import PathLike
from typing import Any

from daifugo.sim.errors import (
    DaifugoError,
    DaifugoWarning,
    InputError,
    StrategyError,
    shortened,
    whole_number,
)
from daifugo.sim.files import user_path
from daifugo.sim.language import tr
from daifugo.sim.runner import cluster
from daifugo.sim.runner.compatibility import check_same_rows
from daifugo.sim.runner.folder import RunFolder, TemporaryFolder, cannot_write
from daifugo.sim.runner.folder_lock import RunFolderLock
from daifugo.sim.runner.job import Job, Order, StoppingRule, make_part
from daifugo.sim.runner.manifest import FORMAT, FORMAT_VERSION, MANIFEST, SHEET, Manifest, run_id
from daifugo.sim.runner.progress import GAMES, announcing_compilation, progress_bar
from daifugo.sim.runner.threads import StopFlag, in_order, usable_cores

MAX_GAMES = 10**13
MAX_SEED = 2**63 - 1
MAX_WORKERS = 1024
# A part has enough rows for Parquet to compress well, unless a crash would then lose much work.
ROWS_PER_PART = 120_000
MICROSECONDS_PER_PART = 3_000_000
# A block that is played in many ways needs larger parts, or setting them up would take the time.
WAYS_IN_A_SMALL_PART, LARGEST_PART = 64, 8
# Plain Python can be hundreds of times slower than its `cost` says.
MICROSECONDS_PER_PLAIN_PYTHON_PART = 100_000
# A job with large parts gets fewer threads, so that at most this many rows are in memory.
MAX_ROWS_IN_MEMORY = 4_000_000


@dataclass(frozen=True)
class RunResult:
    """What one call of `run_job` did."""

    folder: RunFolder
    rows_played: int  # Rows that were already stored do not count.
    seconds: float
    workers: int
    job: Job | None = None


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
    stopping: StoppingRule | None = None,
    prepare: Callable[[int, bool], None] | None = None,
    measure: Callable[[], dict[str, Any]] = dict,
) -> RunResult:
    """Play `games` games of `job` and store them. `RunRequest` describes the other keywords.

    arguments: the command line that describes the job, for the manifest.
    stopping: a rule that may end the run before it has `games` games.
    prepare: slow work that comes first, once all is checked. It gets the workers and `progress`.
    measure: gives manifest keys that do not decide the rows. It is called after compilation.
    """
    # 1. Check the options.
    _check_options(
        has_out=out is not None,
        has_seed=seed is not None,
        has_workers=workers is not None,
        has_scheduler=scheduler is not None,
        overwrite=overwrite,
        resume=resume,
        sharded=shard is not None,
        stops_early=stopping is not None,
    )
    max_threads = choose_workers(workers)
    shard_number, shards = (1, 1) if shard is None else _parse_shard(shard)
    games = whole_number("games", games, 1, MAX_GAMES)
    seed = choose_seed(seed, resumed_folder=out if resume else None)

    # 2. Check that the folder can take the run. Nothing is stored yet.
    manifest = _new_manifest(job, arguments, games, seed, stopping)
    folder = TemporaryFolder(manifest) if out is None else RunFolder(user_path(out), manifest)
    join = resume or shard is not None
    lock = RunFolderLock(folder, join=join, overwrite=overwrite)
    try:
        lock.check()
    except OSError as error:
        raise InputError(cannot_write(folder.path, error)) from None
    lock.check_writable()
    stored_bytes = folder.size() if join else 0
    lock.check_disk_space((folder.manifest.blocks * job.bytes_per_block - stored_bytes) / shards)

    with ExitStack() as stack:
        # 3. Prepare and compile, for a cluster too, so that a broken strategy is refused here.
        client = None if scheduler is None else cluster.connect(scheduler, stack)
        with announcing_compilation(progress):
            if prepare:
                prepare(max_threads, progress)
            job.compile()
            for key, value in measure().items():
                setattr(manifest, key, value)
        if lock.joining:
            check_same_rows(job, folder)

        # 4. Take the folder, and play what it lacks.
        stack.enter_context(lock.held(exclusive=stopping is not None))
        started = time.perf_counter()
        try:
            own_parts = folder.parts[shard_number - 1 :: shards]
            parts = list(own_parts) if lock.replacing else folder.unfinished_parts(own_parts)
            threads = _useful_threads(job, max_threads, len(parts), folder.manifest.blocks_per_part)
            if not client:
                blocks = min(len(parts) * folder.manifest.blocks_per_part, folder.manifest.blocks)
                stack.enter_context(job.speeding_up(blocks, idle_core=threads < usable_cores()))
            rows_played = _play_parts(
                job,
                folder,
                parts,
                store=lock.store,
                threads=threads,
                client=client,
                progress=progress,
                stopping=stopping,
            )
        except (KeyboardInterrupt, MemoryError, DaifugoError) as error:
            if lock.replacing:
                error.add_note(tr("The run that was in {path} is still there.", path=folder.path))
            elif isinstance(error, StrategyError):
                lock.discard_if_empty()
            elif out is not None:
                flags = [] if shard is None else ["--shard", f"{shard_number}/{shards}"]
                if isinstance(scheduler, str):
                    flags += ["--scheduler", scheduler]
                if workers is not None:
                    flags += ["--workers", str(workers)]
                command = folder.resume_command(*flags)
                error.add_note(tr("To finish the run: {command}", command=command))
            raise
        cores = cluster.cores(client) if client else threads
        return RunResult(folder, rows_played, time.perf_counter() - started, cores, job)


def tidy_whole_run(folder: RunFolder) -> RunResult:
    """Do what resuming does besides playing: set surplus parts aside, and rewrite rare encodings."""
    started = time.perf_counter()
    with RunFolderLock(folder, join=True, overwrite=False).held(exclusive=False):
        folder.unfinished_parts(folder.parts)
    return RunResult(folder, 0, time.perf_counter() - started, 1)


def _check_options(
    *,
    has_out: bool,
    has_seed: bool,
    has_workers: bool,
    has_scheduler: bool,
    overwrite: bool,
    resume: bool,
    sharded: bool,
    stops_early: bool,
) -> None:
    """Refuse options that contradict each other, or that lack one they depend on."""
    if resume and overwrite:
        raise InputError(tr("--resume keeps a run, and --overwrite replaces it. Give one."))
    if (resume or sharded) and not has_out:
        raise InputError(tr("--resume and --shard need --out, the run's folder."))
    if sharded and overwrite:
        raise InputError(tr("With --overwrite, each shard would delete the others' work. Drop it."))
    if sharded and not has_seed:
        raise InputError(tr("--shard needs --seed, so that every shard plays the same run."))
    if sharded and stops_early:
        raise InputError(tr("--precision needs the blocks in order, so it cannot go with --shard."))
    if has_scheduler and has_workers:
        raise InputError(tr("With --scheduler the cluster sets the workers. Drop --workers."))


def _parse_shard(shard: str | tuple[int, int]) -> tuple[int, int]:
    """The shard's number, from 1, and the number of shards."""
    text = "/".join(map(str, shard)) if isinstance(shard, tuple) else str(shard)
    match = re.fullmatch(r"\s*(\d{1,9})\s*[/／]\s*(\d{1,9})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(
            tr(
                "--shard takes i/n, with i from 1 to n, such as 2/8, not {given}.",
                given=shortened(shard),
            )
        )
    return int(match[1]), int(match[2])


def choose_workers(workers: int | None) -> int:
    """The number of workers that was asked for, or else one for each core."""
    return whole_number("workers", usable_cores() if workers is None else workers, 1, MAX_WORKERS)


def choose_seed(seed: int | None, resumed_folder: str | PathLike[str] | None = None) -> int:
    """The seed that was given, or else the resumed run's, or else a new one."""
    if seed is not None:
        return whole_number("seed", seed, 0, MAX_SEED)
    if resumed_folder is not None and (user_path(resumed_folder) / MANIFEST).exists():
        return Manifest.read(user_path(resumed_folder)).seed
    return secrets.randbits(32)


def _new_manifest(
    job: Job, arguments: Sequence[str], games: int, seed: int, stopping: StoppingRule | None
) -> Manifest:
    blocks = (games + job.games_per_block - 1) // job.games_per_block
    rounded_games = blocks * job.games_per_block
    if rounded_games != games:
        message = tr(
            "{games:,} games are rounded up to {rounded:,}, a whole number of {size}-game blocks.",
            games=games,
            rounded=rounded_games,
            size=job.games_per_block,
        )
        # The warning points at the user's call of `simulate` or the like.
        warnings.warn(message, DaifugoWarning, stacklevel=7)
    identifying: dict[str, Any] = job.describe().as_json() | {"seed": seed}
    return Manifest(
        format=FORMAT,
        format_version=FORMAT_VERSION,
        daifugo_version=version("daifugo"),
        id=run_id(identifying),
        games=rounded_games,
        games_asked=rounded_games,
        blocks=blocks,
        # No set may be split between parts, and a sheet's sets follow no pattern.
        blocks_per_part=blocks if identifying["kind"] == SHEET else _blocks_per_part(job, stopping),
        games_per_block=job.games_per_block,
        rows_per_block=job.rows_per_block,
        arguments=list(arguments),
        **identifying,
    )


def _blocks_per_part(job: Job, stopping: StoppingRule | None) -> int:
    part_time = MICROSECONDS_PER_PART if job.threads_help else MICROSECONDS_PER_PLAIN_PYTHON_PART
    size = min(max(job.ways // WAYS_IN_A_SMALL_PART, 1), LARGEST_PART)
    limits = [
        size * ROWS_PER_PART // (job.rows_per_block * job.row_weight),
        int(size * part_time / job.microseconds_per_block),
    ]
    if stopping:
        limits.append(stopping.blocks_per_look)
    return max(min(limits), 1)


def _useful_threads(job: Job, max_threads: int, parts: int, blocks_per_part: int) -> int:
    threads, rows = min(max_threads, parts), blocks_per_part * job.rows_per_block * job.row_weight
    if rows > ROWS_PER_PART:
        threads = min(threads, MAX_ROWS_IN_MEMORY // rows)
    return max(threads, 1) if job.threads_help else 1


def _play_parts(
    job: Job,
    folder: RunFolder,
    parts: list[int],
    *,
    store: Callable[[int, bytes], None],
    threads: int,
    client: Any,
    progress: bool,
    stopping: StoppingRule | None,
) -> int:
    """Play `parts`, give each one's number and bytes to `store`, and return the rows played.

    `client` is a Dask client, or None to play on `threads` threads of this process.
    """
    stop, seed = StopFlag(), folder.manifest.seed
    orders = (Order(seed, folder.blocks_of(part), folder.identity(part)) for part in parts)
    if client:
        encoded_parts = cluster.parts_from(
            client, job, orders, sum(len(folder.blocks_of(part)) for part in parts)
        )
    else:
        encoded_parts = in_order(lambda order: make_part(job, order, stop), orders, threads, stop)

    def rows_in(part: int) -> int:
        return len(folder.blocks_of(part)) * job.rows_per_block

    early_stop = _EarlyStop(folder, stopping)
    rows_played, total = 0, sum(map(rows_in, parts))
    with progress_bar(total, GAMES, progress) as advance, closing(encoded_parts):
        for part in parts:
            if early_stop.ends_run_before(part):
                return rows_played
            data = next(encoded_parts)
            assert data is not None  # Nothing sets `stop` until this loop has ended.
            store(part, data)
            rows_played += rows_in(part)
            advance(rows_in(part))
        early_stop.ends_run_before(len(folder.parts))
    return rows_played


class _EarlyStop:
    """Shows a stopping rule each stored part once, in order, including parts from before a resume."""

    def __init__(self, folder: RunFolder, rule: StoppingRule | None) -> None:
        self._folder, self._rule = folder, rule
        self._next_part = 0
        if rule:
            rule.begin(folder.manifest)

    def ends_run_before(self, part: int) -> bool:
        """If the parts before `part` satisfy the rule, cut the run there and return True."""
        while self._rule and self._next_part < part:
            if self._rule.is_enough(self._folder.read_part(self._next_part)):
                self._folder.end_after(self._next_part)
                return True
            self._next_part += 1
        return False
