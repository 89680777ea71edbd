"""Read sets of a run back, turn by turn, as game records."""

import operator
import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import pyarrow as pa

from daifugo.analysis.reader import RunReader
from daifugo.analysis.run import Run, reader_of
from daifugo.experiments.early_random import with_matching_random
from daifugo.experiments.rebuilding import StoredBatch
from daifugo.sim.engine import BEHAVIOUR_VERSION
from daifugo.sim.errors import DaifugoError, InputError, shortened
from daifugo.sim.jobs.batch import Batch
from daifugo.sim.language import tr
from daifugo.sim.records.notation import cards_text
from daifugo.sim.records.reading import Record
from daifugo.sim.records.stored_hands import hand_from_stored
from daifugo.sim.records.verify import follow, start_of
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.runner.manifest import Manifest, ManifestArm
from daifugo.sim.runner.sameness import same_rows
from daifugo.sim.runner.threads import StopFlag, in_order
from daifugo.strategies.api.finding import Lineup, find_all

Row = dict[str, Any]
ROWS_AT_A_TIME = 500


def replay(
    run: Run | str | os.PathLike[str],
    sets: int | slice | Iterable[int] = 0,
    *,
    legal: bool = False,
    strategy: Lineup = (),
) -> Iterator[dict[str, Any]]:
    """Each game of some sets (from 0) as a record, which `verify` takes as a line of JSON.

    `sets` is a set's number, a range or slice of them, or a list.
    A run with stored turns is only read. Any other is played again, and refused if that no longer
    gives the stored result. `strategy` then names again any that came from a file or from Python,
    because a run never loads code by itself. `legal` adds each turn's legal plays.
    """
    reader = reader_of(run)
    folder = reader.folder
    manifest = folder.manifest
    if not manifest.arms:
        raise InputError(
            tr("{path} is not a run of Daifugo, so it has no turns to replay.", path=folder.path)
        )
    arms, wanted = manifest.arms, _set_spans(sets, manifest.blocks)
    batch = None
    if not manifest.record:
        batch = with_matching_random(StoredBatch(manifest, find_all(strategy), record=True), folder)
        batch.use_weights(manifest.practice, folder.weights)
    presets = [DAIFUGO.nearest_preset(arm.rules) for arm in arms]
    rows_per_block = manifest.rows_per_block
    stop = StopFlag()

    def with_turns(chunk: tuple[range, pa.Table]) -> pa.Table:
        blocks, stored = chunk
        return _played_again(batch, manifest, blocks, stored, stop) if batch else stored

    def records() -> Iterator[dict[str, Any]]:
        if batch:
            batch.compile()
        # The sets are played on another thread, so that this one can respond to Ctrl-C.
        for table in in_order(with_turns, _stored_chunks(reader, wanted), 1, stop):
            rows = table.to_pylist()
            for first in range(0, len(rows), rows_per_block):
                for record in _records(rows[first : first + rows_per_block], arms, presets):
                    yield _with_legal_plays(record) if legal else record

    return records()


def _stored_chunks(reader: RunReader, spans: list[range]) -> Iterator[tuple[range, pa.Table]]:
    """The blocks of `spans` a few at a time, each time with their stored rows."""
    manifest = reader.folder.manifest
    rows_per_block, blocks_per_part = manifest.rows_per_block, manifest.blocks_per_part
    blocks_per_chunk = max(ROWS_AT_A_TIME // rows_per_block, 1)
    read_part = lru_cache(maxsize=1)(reader.read_part)
    for span in spans:
        for part in range(span[0] // blocks_per_part, span[-1] // blocks_per_part + 1):
            table, part_start = read_part(part), reader.folder.blocks_of(part).start
            end = min(span.stop, part_start + len(table) // rows_per_block)
            for first in range(max(span.start, part_start), end, blocks_per_chunk):
                blocks = range(first, min(first + blocks_per_chunk, end))
                first_row = (first - part_start) * rows_per_block
                yield blocks, table.slice(first_row, len(blocks) * rows_per_block)


def _set_spans(sets: Any, available: int) -> list[range]:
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


def _played_again(
    batch: Batch, manifest: Manifest, blocks: range, stored: pa.Table, stop: StopFlag
) -> pa.Table:
    """The rows of `blocks` with their turns. They must agree with the `stored` rows."""
    table = batch.play(manifest.seed, blocks, stop)
    if table is not None and not same_rows(stored, table):
        row = next(
            n for n in range(len(stored)) if not same_rows(stored[n : n + 1], table[n : n + 1])
        )
        engine_changed = manifest.engine_version != BEHAVIOUR_VERSION
        raise DaifugoError(
            tr(
                "Set {number} no longer gives the stored result, so it is not shown: {culprit} has "
                "changed since daifugo {version} played it, or draws random numbers of its own. "
                "A run made with --record can always be read back.",
                number=stored["set"][row].as_py(),
                culprit=tr("the engine") if engine_changed else tr("a strategy"),
                version=manifest.daifugo_version,
            )
        )
    return table


def _records(
    block: list[Row], arms: list[ManifestArm], presets: list[tuple[str, dict[str, Any]]]
) -> Iterator[dict[str, Any]]:
    """A record for each game of a block. `presets` has each arm's nearest preset and its changes."""
    for arm, (preset, options) in zip(arms, presets, strict=True):
        # A replay's games start from the places of the arm that it replays.
        source_arm = arm if arm.replay_of is None else arms[arm.replay_of]
        previous_rows = [None, *block[source_arm.rows]]
        for row, before in zip(block[arm.rows], previous_rows, strict=False):
            json_options = {
                name: list(value) if isinstance(value, tuple) else value
                for name, value in options.items()
            }
            yield {"rules": preset, "options": json_options, **_game(row, before, arm)}


def _game(row: Row, before: Row | None, arm: ManifestArm) -> dict[str, Any]:
    """A stored game as a record. `before` is the game whose places it starts from, if any.

    Stored columns go by player, and a record's lists go by seat.
    """
    seats = range(arm.rules.players)
    players = sorted(seats, key=lambda player: row[f"seat_{player}"])

    def by_seat(column: str) -> list[Any]:
        return [row[f"{column}_{player}"] for player in players]

    def cards_by_seat(column: str) -> list[str]:
        return [cards_text(hand_from_stored(hand)) for hand in by_seat(column)]

    place, finish = by_seat("place"), by_seat("finish")
    # Given the deal, `verify` checks who leads, so an arm that forces the leader leaves it out.
    deal = (
        {"dealt": cards_by_seat("dealt"), "gave": cards_by_seat("gave")}
        if arm.leader is None
        else {}
    )
    by_place = sorted(seats, key=place.__getitem__)
    return {
        "set": row["set"],
        **({"arm": arm.number, "label": arm.label} if "arm" in row else {}),
        "game": row["game"],
        "players": players,
        "strategies": [arm.lineup[player] for player in players],
        "previous": before and [before[f"place_{player}"] for player in players],
        **deal,
        "hands": cards_by_seat("hand"),
        "first": players.index(row["leader"]),
        "turns": [_turn(turn) for turn in row["record"]],
        "finish": by_place,
        "fouled": [seat for seat in reversed(by_place) if finish[seat] == "foul"],
        "fell": finish.index("fell") if "fell" in finish else None,
    }


def _turn(stored: Row) -> Row:
    """A stored turn without its empty fields, and with its events as a list."""
    turn = {key: value for key, value in stored.items() if value not in ("", None)}
    return {key: value.split() if key == "events" else value for key, value in turn.items()}


def _with_legal_plays(record: dict[str, Any]) -> dict[str, Any]:
    checked = Record.model_validate(record)
    game = start_of(checked)
    for turn, step in zip(record["turns"], checked.turns, strict=True):
        turn["legal"] = sorted(game.legal())
        follow(game, step)
    return record
