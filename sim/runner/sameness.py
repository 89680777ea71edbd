"""Checking that a job still gives a stored run's rows, by playing some blocks again.

A digest of a user's code cannot show this, because the code may read other files.
"""

from contextlib import closing, suppress

import pyarrow as pa

from daifugo.sim.errors import InputError
from daifugo.sim.language import tr
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.job import Job
from daifugo.sim.runner.manifest import ManifestStrategy
from daifugo.sim.runner.parts import DamagedPartError
from daifugo.sim.runner.threads import StopFlag, in_order

MAX_PARTS_SAMPLED = 8
# How much play is repeated before a run of a user's strategy is continued.
MICROSECONDS_OF_CHECKING = 1_000_000
MICROSECONDS_OF_CHECKING_PLAIN_PYTHON = 250_000


def check_sameness(job: Job, folder: RunFolder) -> None:
    """Refuse to continue a run whose users' strategies no longer give its stored rows."""
    if all(map(_is_wholly_built_in, job.describe().strategies)):
        return
    budget = MICROSECONDS_OF_CHECKING if job.threads_help else MICROSECONDS_OF_CHECKING_PLAIN_PYTHON
    blocks = max(int(budget / (job.microseconds_per_block * job.row_weight)), 1)
    if not plays_as_stored(job, folder, blocks):
        raise InputError(
            tr(
                "The run in {path} cannot be continued, because its stored sets come out "
                "differently when they are played again. A strategy, or something that it reads, "
                "has changed, or it draws random numbers of its own. Restore it, or start a new run.",
                path=folder.path,
            )
        )


def _is_wholly_built_in(strategy: ManifestStrategy) -> bool:
    """Whether its version alone identifies its play. A changed parameter may name a user's file."""
    has_changed_parameters = strategy.spec != strategy.name
    may_use_files = bool(strategy.parameter_versions) and has_changed_parameters
    return strategy.origin == "built-in" and not may_use_files


def plays_as_stored(job: Job, folder: RunFolder, blocks: int) -> bool:
    """Play about `blocks` stored blocks again, from parts all over the run, and compare."""
    stop, manifest = StopFlag(), folder.manifest
    parts = _sample_parts(folder, min(blocks, MAX_PARTS_SAMPLED))

    def agrees(part: int) -> bool:
        blocks_from_each = blocks // len(parts)
        stored = folder.read_part(part).slice(0, blocks_from_each * manifest.rows_per_block)
        stored_blocks = folder.blocks_of(part)[: len(stored) // manifest.rows_per_block]
        again = job.play(manifest.seed, stored_blocks, stop)
        return again is None or same_rows(stored, again)

    # The blocks are played on another thread, so that this one can respond to Ctrl-C.
    with closing(in_order(agrees, parts, 1, stop)) as verdicts:
        return all(verdicts)


def _sample_parts(folder: RunFolder, count: int) -> list[int]:
    """The first readable part in each of `count` equal stretches of the stored parts."""
    stored, sample = folder.stored_parts(), []
    for stretch in range(count):
        start, end = len(stored) * stretch // count, len(stored) * (stretch + 1) // count
        for part in stored[start:end]:
            with suppress(DamagedPartError):
                folder.read_part(part, columns=[])
                sample.append(part)
                break
    return sample


def same_rows(stored: pa.Table, again: pa.Table) -> bool:
    """Whether `again` has every stored column, with the same values."""
    return all(
        name in again.column_names and _values(stored[name]).equals(_values(again[name]))
        for name in stored.column_names
    )


def _values(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Categories are compared as text, because two tables may number them differently."""
    return column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column
