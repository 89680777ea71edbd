"""Daifugo as a job for the runner: each block is one set, played once in each arm.

A plain run has one arm. A study has several, which share the block's seats, deals and streams.
"""

import threading
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from daifugo.sim.engine import BEHAVIOUR_VERSION
from daifugo.sim.engine.sets import BY_RULE, Exchanges, Results
from daifugo.sim.errors import InputError
from daifugo.sim.jobs.columns import Columns
from daifugo.sim.jobs.engines import Work, compiling_engine_meanwhile, specialising_meanwhile
from daifugo.sim.jobs.seating import Contestant, Program, SeatContext, Seating
from daifugo.sim.language import tr
from daifugo.sim.records.notation import parse_cards
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.manifest import (
    CONTEST_CLIENT,
    JobDescription,
    ManifestArm,
    ManifestStrategy,
)
from daifugo.sim.runner.threads import StopFlag

# A game with its turns recorded takes this many times the memory, and this many more bytes on disk.
RECORDED_ROW_WEIGHT = 48
RECORDED_BYTES = 250
# A whole block is in memory at once, so a recorded block may have at most this many games.
MAX_RECORDED_ROWS = 100_000
# Each seated player has a buffer of 128 KiB, so a thread keeps at most this many lineups seated.
MAX_LINEUPS_KEPT = 192


@dataclass(frozen=True)
class Arm:
    """One way to play each set, with live strategies. A `ManifestArm` is its stored form."""

    rules: Rules
    lineup: tuple[Contestant, ...]  # Each player's strategy.
    label: Mapping[str, Any] = field(default_factory=dict)
    # A replay starts each game from the places of this earlier arm, not from its own.
    replay_of: int | None = None
    leader: int | None = None  # A seat that leads every game, whatever the rules say.
    # Its players draw other random numbers, and trained ones play as another of their trainings.
    redraws: bool = False

    def microseconds(self, games: int) -> float:
        """Roughly how long that many games take, by the strategies' costs."""
        return games * sum(player.cost for player in self.lineup) / len(self.lineup)

    def describe(self, base_options: dict[str, Any]) -> ManifestArm:
        options = self.rules.model_dump(mode="json")
        arm = ManifestArm(
            label=dict(self.label),
            options={name: value for name, value in options.items() if value != base_options[name]},
            lineup=tuple(player.spec for player in self.lineup),
            replay_of=self.replay_of,
            leader=self.leader,
        )
        if self.redraws:
            arm.redraws = True
        return arm


class _SeatingCache(threading.local):
    """The seatings that one thread has set up. Each thread sees its own."""

    def __init__(self) -> None:
        self.by_arm: dict[int, Seating] = {}
        self.by_lineup: dict[tuple[Contestant, ...], Seating] = {}
        self.lineups_kept = 0
        self.programs: dict[Hashable, Program] = {}


class Batch:
    """The `Job` that plays Daifugo.

    kind: the command, such as "simulate" or "study exchange".
    rules: the base rules. The manifest stores how each arm's rules differ from them.
    record: whether to store every turn.
    games_per_block: how much a block counts towards `--games`; one set's games by default.
    design: whatever else the run's analysis needs, for the manifest, and any `trainings` or `hand`.
    """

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
        self._kind, self._rules, self.arms, self._design = kind, rules, arms, design or {}
        players = {player for arm in arms for player in arm.lineup}
        self._record = record = record or any(player._runs_programs for player in players)
        # While a run lasts, this has the programs of its threads. Otherwise none is left running.
        self._running: set[Program] | None = None
        has_clients = record and any(each._describe()["name"] == CONTEST_CLIENT for each in players)
        self._columns = Columns(
            [arm.rules for arm in arms], record, kind != "simulate", has_clients
        )
        self._first_rows = [0, *accumulate(arm.rules.games_per_set for arm in arms)]
        self._seatings = _SeatingCache()
        self._given_hand = parse_cards(self._design.get("hand", ""))
        self._members = max(player._members for player in players)
        # Block b is played with the weights of training b mod this, in every arm.
        self.trainings: int = self._design.get("trainings", self._members)

        self.games_per_block = games_per_block or rules.games_per_set
        self.rows_per_block, self.ways = self._first_rows[-1], len(arms)
        if record and self.rows_per_block > MAX_RECORDED_ROWS:
            raise InputError(
                tr(
                    "One set, played in all its {arms:,} ways, is {games:,} games, and the turns of "
                    "at most {limit:,} can be recorded or replayed at once. Lower games_per_set, or "
                    "play fewer strategies or cells.",
                    arms=len(arms),
                    games=self.rows_per_block,
                    limit=MAX_RECORDED_ROWS,
                )
            )
        self.row_weight = RECORDED_ROW_WEIGHT if record else 1
        self.microseconds_per_block = sum(arm.microseconds(arm.rules.games_per_set) for arm in arms)
        # These sizes on disk are rough. Arms share their deals, which compress to a single copy.
        seats = max(len(arm.lineup) for arm in arms)
        bytes_per_row = 1 + 1.1 * seats + (RECORDED_BYTES if record else 0)
        bytes_per_deal = 6 + 3.9 * seats
        self.bytes_per_block = (
            self.rows_per_block * bytes_per_row + rules.games_per_set * bytes_per_deal
        )
        self.threads_help = all(player._threads_help for player in players)

    def __getstate__(self) -> dict[str, Any]:
        """Seatings hold memory addresses, so they are not sent to another process."""
        return {**vars(self), "_seatings": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _seatings=_SeatingCache())

    def rules_of_sets(self, number: int) -> Rules:
        """The rules that an arm's players prepare for: a replay's are those of the arm it replays."""
        replayed = self.arms[number].replay_of
        return self.arms[number if replayed is None else replayed].rules

    def describe(self) -> JobDescription:
        strategies = {player.spec: player for arm in self.arms for player in arm.lineup}
        base_options = self._rules.model_dump(mode="json")
        description = JobDescription(
            kind=self._kind,
            engine_version=BEHAVIOUR_VERSION,
            record=self._record,
            rules=base_options,
            strategies=[ManifestStrategy(**player._describe()) for player in strategies.values()],
            design=dict(self._design),
            arms=[arm.describe(base_options) for arm in self.arms],
        )
        if self._members > 1:
            description.members = self._members
        return description

    def compile(self) -> None:
        nothing = self._columns.allocate(0)
        with compiling_engine_meanwhile():
            self.seating(0)
        for number in range(len(self.arms)):
            self.seating(number).play(nothing, 0, range(0), StopFlag())
        self._columns.table(nothing, range(0))

    @contextmanager
    def speeding_up(self, blocks: int, idle_core: bool, wait: bool = False) -> Iterator[None]:
        work = [
            Work(
                self.seating(number).specialised,
                blocks * arm.rules.games_per_set,
                arm.microseconds(1),
            )
            for number, arm in enumerate(self.arms)
        ]
        running = self._running = set()
        try:
            with specialising_meanwhile(work, idle_core, wait):
                yield
        finally:
            self._running = None
            for program in list(running):
                program.close()

    @property
    def cpu_of_programs(self) -> float:
        """The CPU seconds of the outside programs that this thread has running."""
        return sum(program.cpu_seconds for program in self._seatings.programs.values())

    @property
    def decisions(self) -> int:
        """How many questions strategies have been asked on this thread."""
        seatings = self._seatings.by_arm.values()
        return sum(int(seating.session.state.question.count) for seating in seatings)

    def seating(self, number: int) -> Seating:
        """The seating of arm `number`. Arms are played in turn, so they can share a lineup's players."""
        cache, arm = self._seatings, self.arms[number]
        if number in cache.by_arm:
            return cache.by_arm[number]
        if arm.lineup in cache.by_lineup:
            seating = cache.by_lineup[arm.lineup].under_other_rules(arm.rules)
        else:
            context = SeatContext(
                arm.rules, self._rules, self.rules_of_sets(number), programs=cache.programs
            )
            seating = Seating(arm.rules, arm.lineup, context)
            if cache.lineups_kept == MAX_LINEUPS_KEPT:
                return self._assign_to_arm(seating, number)
            cache.lineups_kept += 1
            if all(player._suits_any_rules for player in arm.lineup):
                cache.by_lineup[arm.lineup] = seating
        cache.by_arm[number] = self._assign_to_arm(seating, number)
        return seating

    def _assign_to_arm(self, seating: Seating, number: int) -> Seating:
        """Tell a seating which rows arm `number` fills, who leads, and which events to count."""
        arm = self.arms[number]
        session = seating.session
        session.row, session.stride = self._first_rows[number], self.rows_per_block
        session.real_row = self._first_rows[number if arm.replay_of is None else arm.replay_of]
        session.leader = BY_RULE if arm.leader is None else arm.leader
        session.redraws, session.given_hand = arm.redraws, self._given_hand
        self._columns.count_events(session, number)
        return seating

    def shares(self, blocks: range) -> Iterator[tuple[int, Seating, slice]]:
        """Each arm's number and seating, made ready for each training in turn, and that training's blocks."""
        for number, arm in enumerate(self.arms):
            seating = self.seating(number)
            trainings = self.trainings if seating.context.networks else 1
            for offset, block in enumerate(blocks[:trainings]):
                # For a redraw, the trainings swap in pairs: 0 with 1, 2 with 3, and so on.
                training = ((block % trainings) ^ arm.redraws) % trainings
                seating.context.adapt(self.rules_of_sets(number), training)
                yield number, seating, slice(offset, None, trainings)

    def results(self, seed: int, blocks: range, stop: StopFlag) -> Results:
        """Play `blocks` in every arm, and return the engine's arrays."""
        results = self._columns.allocate(len(blocks) * self.rows_per_block)
        try:
            for _, seating, share in self.shares(blocks):
                seating.play(results, seed, blocks, stop, share)
        finally:
            self._put_programs_away()
        return results

    def _put_programs_away(self) -> None:
        programs = self._seatings.programs.values()
        if (running := self._running) is not None:
            running.update(programs)
        if self._running is None:  # It is looked at again, since the run may just have ended.
            for program in programs:
                program.close()

    def exchanges(self, seed: int, blocks: range, places: NDArray[np.int8]) -> Exchanges:
        """The cards of blocks that have been played. `places` is indexed [player, row]."""
        exchanges = Exchanges(places, *np.zeros((3, *places.shape), np.int64))
        for _, seating, share in self.shares(blocks):
            seating.exchange(exchanges, seed, blocks, share)
        return exchanges

    def of_arms(self, numbers: Sequence[int]) -> "Batch":
        """A batch that plays only these arms, as this one would. They include any that they replay."""
        renumbered: dict[int | None, int | None] = {old: new for new, old in enumerate(numbers)}
        arms = [
            replace(self.arms[n], replay_of=renumbered.get(self.arms[n].replay_of)) for n in numbers
        ]
        design = {**self._design, "trainings": self.trainings}
        return Batch(self._kind, self._rules, arms, record=self._record, design=design)

    def play(self, seed: int, blocks: range, stop: StopFlag) -> pa.Table | None:
        results = self.results(seed, blocks, stop)
        return None if stop.is_set() else self._columns.table(results, blocks)
