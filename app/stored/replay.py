"""Read sets of a run back, turn by turn, as game records."""

import os
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from daifugo.sim.errors import whole_number
from daifugo.sim.records.reading import Record
from daifugo.sim.records.verify import follow, start_of
from daifugo.sim.runner.threads import StopFlag, in_order
from daifugo.stored.game_records import block_records, rules_keys
from daifugo.stored.run import Run, reader_of
from daifugo.stored.stored_batch import recording_batch, require_same_rows
from daifugo.stored.stored_sets import (
    Chunk,
    SetsLike,
    require_cards,
    set_spans,
    stored_chunks,
)
from daifugo.strategies.api.lookup import Lineup

ROWS_AT_A_TIME = 500


def replay(
    run: Run | str | os.PathLike[str],
    sets: SetsLike = 0,
    *,
    legal: bool = False,
    strategy: Lineup = (),
    arm: int | None = None,
    game: int | None = None,
) -> Iterator[dict[str, Any]]:
    """Each game of some sets (from 0) as a record, which `verify` takes as a line of JSON.

    `sets` is a set's number, a range or slice of them, or a list. `arm` (from 0) and `game`
    (from 1) keep only that arm of a study, and only that game of each set.
    A run with stored turns is only read. Any other is played again, and refused if another
    behaviour version wrote it, or if it no longer gives the stored result. `strategy` then names
    again any that came from a file or from Python, because a run never loads code by itself.
    `legal` adds each turn's legal plays.
    """
    reader = reader_of(run)
    require_cards(reader.folder)
    manifest = reader.folder.manifest
    arms, spans = manifest.arms, set_spans(sets, manifest.blocks)
    if arm is not None:
        arm = whole_number("arm", arm, 0, len(arms) - 1)
    if game is not None:
        longest_set = max(each.rules.games_per_set for each in arms if arm in (None, each.number))
        game = whole_number("game", game, 1, longest_set)
    batch = None if manifest.record else recording_batch(reader.folder, strategy)
    rules = [rules_keys(each.rules) for each in arms]
    rows_per_block = manifest.rows_per_block
    stop = StopFlag()

    def with_turns(chunk: Chunk) -> pa.Table:
        if batch is None:
            return chunk.rows
        table = batch.play(manifest.seed, chunk.blocks, stop)
        if table is not None:
            require_same_rows(manifest, chunk.rows, table)
        return table

    def records() -> Iterator[dict[str, Any]]:
        if batch:
            batch.compile()
        # The sets are played on another thread, so that this one can respond to Ctrl-C.
        for table in in_order(with_turns, stored_chunks(reader, spans, ROWS_AT_A_TIME), 1, stop):
            rows = table.to_pylist()
            for first in range(0, len(rows), rows_per_block):
                for record in block_records(rows[first : first + rows_per_block], arms, rules):
                    if arm in (None, record.get("arm", 0)) and game in (None, record["game"]):
                        yield _with_legal_plays(record) if legal else record

    return records()


def _with_legal_plays(record: dict[str, Any]) -> dict[str, Any]:
    checked = Record.model_validate(record)
    game = start_of(checked)
    for turn, step in zip(record["turns"], checked.turns, strict=True):
        turn["legal"] = sorted(game.legal())
        follow(game, step)
    return record
