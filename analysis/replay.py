"""Read sets of a run back, turn by turn, as game records."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from daifugo.analysis.launch import Lineup, find_all
from daifugo.analysis.run import Run, load
from daifugo.analysis.sets import StoredArm, stored_arms, stored_rules
from daifugo.sim.batch import Arm, Batch
from daifugo.sim.columns import hand_from_stored
from daifugo.sim.engine import BEHAVIOUR_VERSION
from daifugo.sim.errors import DaifugoError, InputError, shortened
from daifugo.sim.notation import cards_text
from daifugo.sim.records import Record
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.runner.threads import StopFlag
from daifugo.sim.verify import follow, start_of
from daifugo.strategies.definition import Strategy
from daifugo.strategies.finding import named

Row = dict[str, Any]
ROWS_AT_A_TIME = 500


def replay(
    run: Run | str | os.PathLike[str],
    sets: int | range | slice = 0,
    *,
    legal: bool = False,
    strategy: Lineup = (),
) -> Iterator[dict[str, Any]]:
    """Each game of some sets (from 0) as a record, which `verify` takes as a line of JSON.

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
    batch = None if manifest["record"] else _batch(manifest, arms, find_all(strategy))
    presets = [DAIFUGO.nearest_preset(arm.rules) for arm in arms]
    width, size = manifest["rows_per_block"], manifest["blocks_per_part"]

    def records() -> Iterator[dict[str, Any]]:
        step = max(ROWS_AT_A_TIME // width, 1)
        for part in range(wanted.start // size, (wanted.stop - 1) // size + 1):
            table, held = source._read(part), folder.blocks_of(part)
            stop = min(wanted.stop, held.start + len(table) // width)
            for first in range(max(wanted.start, held.start), stop, step):
                blocks = range(first, min(first + step, stop))
                stored = table.slice((first - held.start) * width, len(blocks) * width)
                rows = (
                    _played_again(batch, manifest, blocks, stored) if batch else stored.to_pylist()
                )
                for at in range(0, len(rows), width):
                    for record in _records(rows[at : at + width], arms, presets):
                        yield _with_legal_plays(record) if legal else record

    return records()


def _wanted(sets: int | range | slice, available: int) -> range:
    if isinstance(sets, range | slice):
        start, stop = sets.start or 0, available if sets.stop is None else sets.stop
        if sets.step not in (None, 1):
            raise InputError(f"The sets must be consecutive, not {shortened(sets)}.")
    else:
        start, stop = sets, sets + 1
    if not 0 <= start < stop <= available:
        raise InputError(
            f"There are no sets {start}:{stop}. A:B is sets A to B-1, and this run has 0:{available}."
        )
    return range(start, stop)


def _batch(manifest: dict[str, Any], arms: list[StoredArm], given: list[Strategy]) -> Batch:
    players = {entry["spec"]: _player(entry, given) for entry in manifest["strategies"]}
    again = [
        Arm(a.rules, tuple(players[spec] for spec in a.lineup), a.label, a.replay_of, a.leader)
        for a in arms
    ]
    return Batch(manifest["kind"], stored_rules(manifest), again, record=True)


def _player(entry: dict[str, Any], given: Sequence[Strategy]) -> Strategy:
    """The file may have moved, so a strategy is known by its name, its code or its function's name."""
    name, values = entry["name"], entry["parameters"]
    # A parameter can name a file too, and then it is the given strategy's that counts.
    names_code = any(isinstance(value, str) and ".py" in value.lower() for value in values.values())
    if entry["needs_code"] or names_code:
        values = {key: value for key, value in values.items() if not isinstance(value, str)}
        candidates = (
            [strategy for strategy in given if strategy.name == name]
            or [
                strategy
                for strategy in given
                if entry["code"] and strategy._describe()["code"] == entry["code"]
            ]
            or [s for s in given if s.name.rpartition(":")[2] == name.rpartition(":")[2]]
        )
    else:
        candidates = [named(name)]
    if not candidates:
        raise InputError(
            f"This run used the strategy {entry['spec']} and stored no turns. A run never loads code by "
            f"itself: if you trust it, name it again with --strategy."
        )
    return candidates[0].using(**values)


def _played_again(
    batch: Batch, manifest: dict[str, Any], blocks: range, stored: pa.Table
) -> list[Row]:
    table = batch.play(manifest["seed"], blocks, StopFlag())
    rows: list[Row] = table.to_pylist() if table else []
    for new, old in zip(rows, stored.to_pylist(), strict=True):
        if not old.items() <= new.items():
            moved = manifest["engine_version"] != BEHAVIOUR_VERSION
            raise DaifugoError(
                f"Set {old['set']} no longer gives the stored result, so it is not shown: "
                f"{'the engine' if moved else 'a strategy'} has changed since daifugo "
                f"{manifest['daifugo_version']} played it, or draws random numbers of its own. "
                "A run made with --record can always be read back."
            )
    return rows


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
