"""Whether a job still plays as a stored run did. No digest of a user's code can prove that."""

from contextlib import closing, suppress

import pyarrow as pa

from daifugo.sim.errors import InputError
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.job import Job
from daifugo.sim.runner.parts import DamagedPartError
from daifugo.sim.runner.threads import StopFlag, in_order

MAX_PARTS_SAMPLED = 8


def plays_as_stored(job: Job, folder: RunFolder, blocks: int) -> bool:
    """Play about `blocks` stored blocks again, from parts all over the run, and compare."""
    stop, manifest = StopFlag(), folder.manifest
    width = manifest["rows_per_block"]

    def agrees(part: int) -> bool:
        stored = folder.read_part(part).slice(0, blocks // len(sample) * width)
        again = job.play(manifest["seed"], folder.blocks_of(part)[: len(stored) // width], stop)
        return again is None or same_rows(stored, again)

    sample = _sample(folder, min(blocks, MAX_PARTS_SAMPLED))
    with closing(in_order(agrees, sample, 1, stop)) as verdicts:
        return all(verdicts)


def check_sameness(job: Job, folder: RunFolder, blocks: int) -> None:
    if not plays_as_stored(job, folder, blocks):
        raise InputError(
            f"The run in {folder.path} cannot be continued, because its stored sets come out "
            "differently when they are played again. A strategy, or something that it reads, "
            "has changed, or it draws random numbers of its own. Restore it, or start a new run."
        )


def _sample(folder: RunFolder, size: int) -> list[int]:
    """The first readable part of each of `size` equal stretches of the stored ones."""
    stored, sample = folder.stored_parts(), []
    for n in range(size):
        for part in stored[len(stored) * n // size : len(stored) * (n + 1) // size]:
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
    return column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column
