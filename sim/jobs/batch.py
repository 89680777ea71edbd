"""Daifugo as a job for the runner: each block is one set, played once in each arm.

A plain run has one arm. A study has several, which share the block's seats, deals and streams.
"""

import copy
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, Self

import pyarrow as pa

from daifugo.sim.compiler.records import allocate
from daifugo.sim.engine import BEHAVIOUR_VERSION
from daifugo.sim.engine.rulebook import write_rulebook
from daifugo.sim.engine.sets import BY_RULE, Results, Session
from daifugo.sim.errors import InputError
from daifugo.sim.jobs.columns import Columns
from daifugo.sim.jobs.seating import Contestant, Seating
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.threads import StopFlag

RECORDED_ROW_WEIGHT = 48
RECORDED_BYTES = 250
MAX_RECORDED_ROWS = 100_000  # In a block, all of which is in memory at once.
# Each player at a table has a buffer of 128 KiB, so a thread keeps only so many tables' players.
MAX_LINEUPS_KEPT = 192


@dataclass(frozen=True)
class Arm:
    rules: Rules
    lineup: tuple[Contestant, ...]  # By player.
    label: Mapping[str, Any] = field(default_factory=dict)
    # A replay starts each game from the places of this earlier arm, not from its own.
    replay_of: int | None = None
    leader: int | None = None  # A seat that leads every game, whatever the rules say.


class _Tables(threading.local):
    """Each thread has tables of its own."""

    def __init__(self) -> None:
        self.by_arm: dict[int, Seating] = {}
        self.by_lineup: dict[tuple[Contestant, ...], Seating] = {}
        self.lineups_kept = 0


def _suits_any_rules(player: Contestant) -> bool:
    """Plain Python, and a player with a play-out policy, are set up for one table's rules."""
    return player._threads_help and not player._describe()["parameter_versions"]


def _under_other_rules(seating: Seating, rules: Rules) -> Seating:
    other = copy.copy(seating)
    other.sessions = allocate(Session)
    other.session = other.sessions[0]
    write_rulebook(other.session.state.table.rules, rules)
    return other


class Batch:
    def __init__(
        self,
        kind: str,
        rules: Rules,
        arms: Sequence[Arm],
        *,
        record: bool,
        games_per_block: int | None = None,
        design: Mapping[str, Any] | None = None,
    ) -> None:
        self._kind, self._rules, self._arms, self._design = kind, rules, arms, design or {}
        self._record = record
        self._columns = Columns([arm.rules for arm in arms], record, has_arms=kind != "simulate")
        self._offsets = [0, *accumulate(arm.rules.games_per_set for arm in arms)]
        self._tables = _Tables()

        self.games_per_block = games_per_block or rules.games_per_set
        self.rows_per_block = self._offsets[-1]
        if record and self.rows_per_block > MAX_RECORDED_ROWS:
            raise InputError(
                f"One set, played in all its {len(arms):,} ways, is {self.rows_per_block:,} games, "
                f"and the turns of at most {MAX_RECORDED_ROWS:,} can be recorded or replayed at "
                "once. Lower games_per_set, or play fewer strategies or cells."
            )
        self.row_weight = RECORDED_ROW_WEIGHT if record else 1
        self.microseconds_per_block = sum(
            arm.rules.games_per_set * sum(player.cost for player in arm.lineup) / len(arm.lineup)
            for arm in arms
        )
        # Arms share their deals, which then take room only once.
        most = max(len(arm.lineup) for arm in arms)
        per_row = 1 + 1.1 * most + RECORDED_BYTES * record
        self.bytes_per_block = self.rows_per_block * per_row + rules.games_per_set * (
            6 + 3.9 * most
        )
        self.threads_help = all(player._threads_help for arm in arms for player in arm.lineup)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_tables": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _tables=_Tables())

    def with_player(self, spec: str, player: Contestant) -> Self:
        """The same batch, with `player` in the place of the strategy of that spec."""
        other = copy.copy(self)
        other._arms = [
            replace(arm, lineup=tuple(player if p.spec == spec else p for p in arm.lineup))
            for arm in self._arms
        ]
        return other

    def describe(self) -> dict[str, Any]:
        strategies = {player.spec: player for arm in self._arms for player in arm.lineup}
        base = self._rules.model_dump(mode="json")
        return {
            "kind": self._kind,
            "engine_version": BEHAVIOUR_VERSION,
            "record": self._record,
            "rules": base,
            "strategies": [player._describe() for player in strategies.values()],
            "design": dict(self._design),
            "arms": [
                {
                    "label": dict(arm.label),
                    "options": {
                        option: value
                        for option, value in arm.rules.model_dump(mode="json").items()
                        if value != base[option]
                    },
                    "lineup": [player.spec for player in arm.lineup],
                    "replay_of": arm.replay_of,
                    "leader": arm.leader,
                }
                for arm in self._arms
            ],
        }

    def default_rules(self) -> dict[str, Any]:
        return Rules().model_dump(mode="json")

    def compile(self) -> None:
        self.play(0, range(0), StopFlag())

    @property
    def decisions(self) -> int:
        """How many questions strategies have been asked on this thread."""
        seatings = self._tables.by_arm.values()
        return sum(int(seating.session.state.question.count) for seating in seatings)

    def _seating(self, number: int) -> Seating:
        """An arm's table. Arms are played one after another, so those of a lineup share players."""
        tables, arm = self._tables, self._arms[number]
        if number in tables.by_arm:
            return tables.by_arm[number]
        if arm.lineup in tables.by_lineup:
            seating = _under_other_rules(tables.by_lineup[arm.lineup], arm.rules)
        else:
            seating = Seating(arm.rules, arm.lineup, self._rules)
            if tables.lineups_kept == MAX_LINEUPS_KEPT:
                return self._aim(seating, number)
            tables.lineups_kept += 1
            if all(map(_suits_any_rules, arm.lineup)):
                tables.by_lineup[arm.lineup] = seating
        tables.by_arm[number] = self._aim(seating, number)
        return seating

    def _aim(self, seating: Seating, number: int) -> Seating:
        """Tell the table which rows are its arm's."""
        arm = self._arms[number]
        session = seating.session
        session.row, session.stride = self._offsets[number], self.rows_per_block
        session.real_row = self._offsets[number if arm.replay_of is None else arm.replay_of]
        session.leader = BY_RULE if arm.leader is None else arm.leader
        session.counted = self._columns.counted
        return seating

    def results(self, seed: int, blocks: range, stop: StopFlag) -> Results:
        results = self._columns.allocate(len(blocks) * self.rows_per_block)
        for number in range(len(self._arms)):
            self._seating(number).play(results, seed, blocks, stop)
        return results

    def play(self, seed: int, blocks: range, stop: StopFlag) -> pa.Table | None:
        results = self.results(seed, blocks, stop)
        return None if stop.is_set() else self._columns.table(results, blocks)
