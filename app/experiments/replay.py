"""Read sets of a run back, turn by turn, as game records."""

import operator
import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import pyarrow as pa

from daifugo.analysis.run import Run, load
from daifugo.analysis.sets import StoredArm, stored_arms
from daifugo.experiments.early_random import as_played
from daifugo.experiments.rebuilding import StoredBatch
from daifugo.sim.engine import BEHAVIOUR_VERSION
from daifugo.sim.errors import DaifugoError, InputError, shortened
from daifugo.sim.jobs.batch import Batch
from daifugo.sim.records.notation import cards_text
from daifugo.sim.records.reading import Record
from daifugo.sim.records.stored_hands import hand_from_stored
from daifugo.sim.records.verify import follow, start_of
from daifugo.sim.rules.loading import DAIFUGO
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
    source = run if isinstance(run, Run) else load(run)
    folder = source._folder
    manifest = folder.manifest
    if "arms" not in manifest:
        raise InputError(f"{folder.path} is not a run of Daifugo, so it has no turns to replay.")
    arms, wanted = stored_arms(manifest), _wanted(sets, manifest["blocks"])
    batch = None
    if not manifest["record"]:
        batch = as_played(StoredBatch(manifest, find_all(strategy), record=True), folder)
    presets = [DAIFUGO.nearest_preset(arm.rules) for arm in arms]
    width, size = manifest["rows_per_block"], manifest["blocks_per_part"]

    stop = StopFlag()

    def pieces() -> Iterator[tuple[range, pa.Table]]:
        step, read = max(ROWS_AT_A_TIME // width, 1), lru_cache(1)(source._read)
        for span in wanted:
            for part in range(span.start // size, (span.stop - 1) // size + 1):
                table, held = read(part), folder.blocks_of(part)
                end = min(span.stop, held.start + len(table) // width)
                for first in range(max(span.start, held.start), end, step):
                    blocks = range(first, min(first + step, end))
                    yield blocks, table.slice((first - held.start) * width, len(blocks) * width)

    def with_turns(piece: tuple[range, pa.Table]) -> pa.Table:
        return _played_again(batch, manifest, *piece, stop) if batch else piece[1]

    def records() -> Iterator[dict[str, Any]]:
        if batch:
            batch.compile()
        for table in in_order(with_turns, pieces(), 1, stop):  # On a thread, Ctrl-C is heard.
            rows = table.to_pylist()
            for at in range(0, len(rows), width):
                for record in _records(rows[at : at + width], arms, presets):
                    yield _with_legal_plays(record) if legal else record

    return records()


def _wanted(sets: Any, available: int) -> list[range]:
    """Each is a span of consecutive sets."""
    try:
        if isinstance(sets, range | slice):
            span = range(sets.start or 0, available if sets.stop is None else sets.stop)
            if sets.step not in (None, 1):
                raise InputError(f"A range of sets must be consecutive, not {shortened(sets)}.")
            spans = [span]
        else:
            numbers = map(operator.index, sets if isinstance(sets, Iterable) else [sets])
            spans = [range(number, number + 1) for number in numbers]
    except TypeError:
        raise InputError(
            f"sets must be a whole number, or a range or list of them, not {shortened(sets)}."
        ) from None
    for span in spans:
        if not 0 <= span.start < span.stop <= available:
            raise InputError(
                f"There are no sets {span.start}:{span.stop}. A:B is sets A to B-1, and this run "
                f"has 0:{available}."
            )
    return spans


def _played_again(
    batch: Batch, manifest: dict[str, Any], blocks: range, stored: pa.Table, stop: StopFlag
) -> pa.Table:
    table = batch.play(manifest["seed"], blocks, stop)
    if table is not None and not same_rows(stored, table):
        row = next(
            n for n in range(len(stored)) if not same_rows(stored[n : n + 1], table[n : n + 1])
        )
        moved = manifest["engine_version"] != BEHAVIOUR_VERSION
        raise DaifugoError(
            f"Set {stored['set'][row].as_py()} no longer gives the stored result, so it is not "
            f"shown: {'the engine' if moved else 'a strategy'} has changed since daifugo "
            f"{manifest['daifugo_version']} played it, or draws random numbers of its own. "
            "A run made with --record can always be read back."
        )
    return table


def _records(
    block: list[Row], arms: list[StoredArm], presets: list[tuple[str, dict[str, Any]]]
) -> Iterator[dict[str, Any]]:
    for arm, (preset, options) in zip(arms, presets, strict=True):
        real = block[(arm if arm.replay_of is None else arms[arm.replay_of]).rows]
        for row, before in zip(block[arm.rows], [None, *real], strict=False):
            listed = {k: list(v) if isinstance(v, tuple) else v for k, v in options.items()}
            yield {"rules": preset, "options": listed, **_game(row, before, arm)}


def _game(row: Row, before: Row | None, arm: StoredArm) -> dict[str, Any]:
    seats = range(arm.rules.players)
    players = sorted(seats, key=lambda player: row[f"seat_{player}"])
    place, finish = ([row[f"{name}_{p}"] for p in players] for name in ("place", "finish"))
    dealt, gave, hands = (
        [cards_text(hand_from_stored(row[f"{name}_{p}"])) for p in players]
        for name in ("dealt", "gave", "hand")
    )
    by_place = sorted(seats, key=place.__getitem__)
    return {
        "set": row["set"],
        **({"arm": arm.number, "label": arm.label} if "arm" in row else {}),
        "game": row["game"],
        "players": players,
        "strategies": [arm.lineup[player] for player in players],
        "previous": before and [before[f"place_{player}"] for player in players],
        # With these, `verify` would check the leader, whom a replay may have changed.
        **({"dealt": dealt, "gave": gave} if arm.leader is None else {}),
        "hands": hands,
        "first": players.index(row["leader"]),
        "turns": [_turn(turn) for turn in row["record"]],
        "finish": by_place,
        "fouled": [seat for seat in reversed(by_place) if finish[seat] == "foul"],
        "fell": finish.index("fell") if "fell" in finish else None,
    }


def _turn(stored: Row) -> Row:
    turn = {key: value for key, value in stored.items() if value not in ("", None)}
    return {key: value.split() if key == "events" else value for key, value in turn.items()}


def _with_legal_plays(record: dict[str, Any]) -> dict[str, Any]:
    checked = Record.model_validate(record)
    game = start_of(checked)
    for turn, step in zip(record["turns"], checked.turns, strict=True):
        turn["legal"] = sorted(game.legal())
        follow(game, step)
    return record
