"""Play a job's blocks and store them."""

import hashlib
import json
import secrets
import shutil
import tempfile
import time
import warnings
import weakref
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, TypedDict

import pyarrow as pa

from daifugo.sim.errors import DaifugoWarning, whole_number
from daifugo.sim.runner.folder import FORMAT, FORMAT_VERSION, RunFolder
from daifugo.sim.runner.progress import announcing_compilation, progress_bar
from daifugo.sim.runner.threads import StopFlag, in_order, usable_cores

MAX_GAMES = 10**13
MAX_SEED = 2**63 - 1
MAX_WORKERS = 1024
# A part is as large as Parquet likes, unless that would take long enough to be missed if lost.
ROWS_PER_PART = 120_000
MICROSECONDS_PER_PART = 2_000_000


class Job(Protocol):
    """Independent blocks of games. A block's rows depend on the seed and its number alone."""

    games_per_block: int  # As `--games` counts them.
    rows_per_block: int
    row_weight: int  # How many plain rows' worth of memory one row takes.
    microseconds_per_block: float
    threads_help: bool

    def describe(self) -> dict[str, Any]:
        """All that decides the rows, besides the seed, for the manifest. It has a `kind`."""

    def compile(self) -> None: ...

    def play(self, seed: int, blocks: range, stop: StopFlag) -> pa.Table | None:
        """The rows of these blocks, or None if `stop` was set."""


class Stopping(Protocol):
    """Ends a run early. It is shown the parts in order."""

    blocks_per_look: int

    def is_enough(self, table: pa.Table) -> bool: ...


class RunOptions(TypedDict, total=False):
    """The keywords that every function which plays a run takes, besides `games`."""

    seed: int | None
    workers: int | None
    out: str | PathLike[str] | None
    overwrite: bool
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
    progress: bool = False,
    stopping: Stopping | None = None,
    measure: Callable[[], dict[str, Any]] = dict,
) -> Outcome:
    """`arguments` are those of the command that describes the job, for the manifest.

    `measure` gives facts for it that do not decide the rows.
    """
    workers = whole_number(
        "workers", usable_cores() if workers is None else workers, 1, MAX_WORKERS
    )
    seed = whole_number("seed", secrets.randbits(32) if seed is None else seed, 0, MAX_SEED)
    folder = _folder(out, _manifest(job, whole_number("games", games, 1, MAX_GAMES), seed))
    folder.manifest["arguments"] = list(arguments)
    if stopping:
        size = min(folder.manifest["blocks_per_part"], stopping.blocks_per_look)
        folder.manifest["blocks_per_part"] = size
    folder.check_free(overwrite)
    with announcing_compilation(progress):
        job.compile()
        folder.manifest.update(measure())
    folder.create()

    workers = min(workers if job.threads_help else 1, len(folder.parts))
    started = time.perf_counter()
    try:
        rows = _play_parts(job, folder, workers, progress, stopping)
    except BaseException:
        folder.discard_if_empty()
        raise
    return Outcome(folder, rows, time.perf_counter() - started, workers)


def _manifest(job: Job, games: int, seed: int) -> dict[str, Any]:
    blocks = -(-games // job.games_per_block)
    if games % job.games_per_block:
        warnings.warn(
            f"{games:,} games are rounded up to {blocks * job.games_per_block:,}, a whole number "
            f"of {job.games_per_block}-game blocks.",
            DaifugoWarning,
            stacklevel=5,
        )
    by_size = ROWS_PER_PART // (job.rows_per_block * job.row_weight)
    by_time = int(MICROSECONDS_PER_PART / job.microseconds_per_block)
    design = {**job.describe(), "seed": seed}
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "daifugo_version": version("daifugo"),
        "id": hashlib.sha256(json.dumps(design, sort_keys=True).encode()).hexdigest()[:16],
        "games": blocks * job.games_per_block,
        "games_asked": blocks * job.games_per_block,
        "blocks": blocks,
        "blocks_per_part": max(min(by_size, by_time), 1),
        "games_per_block": job.games_per_block,
        "rows_per_block": job.rows_per_block,
        **design,
    }


def _folder(out: str | PathLike[str] | None, manifest: dict[str, Any]) -> RunFolder:
    if out is not None:
        return RunFolder(Path(out).expanduser(), manifest)
    folder = RunFolder(Path(tempfile.mkdtemp(prefix="daifugo-")), manifest)
    weakref.finalize(folder, shutil.rmtree, folder.path, ignore_errors=True)
    return folder


def _play_parts(
    job: Job, folder: RunFolder, workers: int, progress: bool, stopping: Stopping | None
) -> int:
    stop, manifest, rows = StopFlag(), folder.manifest, 0

    def make_part(part: int) -> tuple[int, pa.Table | None]:
        table = job.play(manifest["seed"], folder.blocks_of(part), stop)
        if table is not None and not stopping:
            folder.write_part(part, table)
        return part, table if stopping else None

    with (
        progress_bar(manifest["blocks"] * job.rows_per_block, "games", progress) as advance,
        closing(in_order(make_part, folder.parts, workers, stop)) as parts,
    ):
        for part, table in parts:
            rows += (made := len(folder.blocks_of(part)) * job.rows_per_block)
            advance(made)
            if stopping:  # Written here, so that no part past the stopping point is ever stored.
                folder.write_part(part, table)
                if stopping.is_enough(table):
                    folder.end_after(part)
                    break
    return rows
