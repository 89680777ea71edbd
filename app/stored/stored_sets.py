"""The sets of a stored run that a user chooses, and their rows, a chunk at a time."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa

from daifugo.analysis.reader import RunReader
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.manifest import SHEET, TOURNAMENT

SetsLike: TypeAlias = int | slice | Iterable[int]


class Chunk(NamedTuple):
    """Some consecutive blocks, and their stored rows."""

    blocks: range
    rows: pa.Table


def require_cards(folder: RunFolder) -> None:
    if not folder.manifest.arms:
        raise InputError(
            tr("{path} is not a run of Daifugo, so it has no turns to replay.", path=folder.path)
        )
    if folder.manifest.kind in (SHEET, TOURNAMENT):
        raise InputError(tr("{path} has only places, and no cards or turns.", path=folder.path))


def set_spans(sets: Any, available: int) -> list[range]:
    """The user's `sets` as ranges of consecutive sets, checked against the number `available`."""
    try:
        if isinstance(sets, range | slice):
            span = range(sets.start or 0, available if sets.stop is None else sets.stop)
            if sets.step not in (None, 1):
                raise InputError(
                    tr("A range of sets must be consecutive, not {given}.", given=shortened(sets))
                )
            spans = [span]
        else:
            numbers = map(operator.index, sets if isinstance(sets, Iterable) else [sets])
            spans = [range(number, number + 1) for number in numbers]
    except TypeError:
        raise InputError(
            tr(
                "sets must be a whole number, or a range or list of them, not {given}.",
                given=shortened(sets),
            )
        ) from None
    for span in spans:
        if not 0 <= span.start < span.stop <= available:
            raise InputError(
                tr(
                    "There are no sets {start}:{stop}. A:B is sets A to B-1, and this run has 0:{available}.",
                    start=span.start,
                    stop=span.stop,
                    available=available,
                )
            )
    return spans


def stored_chunks(
    reader: RunReader, spans: list[range], rows: int, columns: Sequence[str] | None = None
) -> Iterator[Chunk]:
    """The blocks of `spans`, about `rows` rows at a time."""
    manifest = reader.folder.manifest
    rows_per_block, blocks_per_part = manifest.rows_per_block, manifest.blocks_per_part
    blocks_per_chunk = max(rows // rows_per_block, 1)
    read_part = lru_cache(maxsize=1)(lambda part: reader.read_part(part, columns))
    for span in spans:
        for part in range(span[0] // blocks_per_part, span[-1] // blocks_per_part + 1):
            table, part_start = read_part(part), reader.folder.blocks_of(part).start
            end = min(span.stop, part_start + len(table) // rows_per_block)
            for first in range(max(span.start, part_start), end, blocks_per_chunk):
                blocks = range(first, min(first + blocks_per_chunk, end))
                first_row = (first - part_start) * rows_per_block
                yield Chunk(blocks, table.slice(first_row, len(blocks) * rows_per_block))
