"""The tables behind both environments: their records, their seeds and their errors."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from daifugo.rl.actions import play_of
from daifugo.rl.episodes import Paused, Records, Shared, observe_one, reset_tables, step_tables
from daifugo.rl.observations import Observation, blank
from daifugo.sim.compiler.records import allocate, as_structures
from daifugo.sim.engine.sets import Session
from daifugo.sim.engine.state import NOBODY
from daifugo.sim.errors import DaifugoError, InputError, whole_number
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.language import tr
from daifugo.sim.records.notation import play_text
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.run import MAX_SEED
from daifugo.strategies.api.definition import Strategy

MAX_TABLES = 1 << 16
MAX_MEMORY_INTEGERS = 1 << 28  # The limit on `view.memory`, over all tables and players.


class Step(NamedTuple):
    """What a step gives, with a row for each table."""

    seen: Observation  # This is what agent 0 sees.
    rewards: NDArray[np.float64]  # This has a column for each agent.
    ended: NDArray[np.bool_]


class Tables:
    """Tables with the same rules and line-up, where the first `agents` players' plays come from outside."""

    def __init__(self, rules: Rules, lineup: Sequence[Strategy], agents: int, count: int) -> None:
        self.rules, self.count, self._lineup, self._agents = rules, count, lineup, agents
        self._seating = Seating(rules, lineup)
        memory_size = sum(int(player.memory_size) for player in self._seating.players)
        if count * memory_size > MAX_MEMORY_INTEGERS:
            raise InputError(
                tr(
                    "These strategies keep so much in view.memory that at most {limit:,} tables fit.",
                    limit=MAX_MEMORY_INTEGERS // memory_size,
                )
            )
        self._memory = np.zeros((count, memory_size), np.int64)
        self._records = Records(
            allocate(Shared),
            self._seating.players,
            allocate(Session, count),
            allocate(Paused, count),
        )
        self._records.sessions[:] = self._seating.sessions
        self._first_session = as_structures(Session, np.asarray(self._records.sessions)[:1])[0]
        shared = self._records.shared[0]
        shared.agents, shared.seed = agents, secrets.randbelow(MAX_SEED + 1)
        shared.memory, shared.memory_size = self._memory.ctypes.data, memory_size
        self._is_ready = False
        # Playing at no tables compiles the loops, whose errors must not be blamed on a strategy.
        arrays = self._arrays(self._blank_step(0))
        step_tables(self._records, np.zeros(0, np.int64), *arrays)
        reset_tables(self._records, np.zeros(0, np.bool_), *arrays[:2])

    def __reduce__(self) -> Any:
        """A copy or a pickle seats its own players, and takes over the positions."""
        shared, _, sessions, paused = (np.asarray(each) for each in self._records)
        arguments = (self.rules, self._lineup, self._agents, self.count)
        return Tables, arguments, (shared, sessions, paused, self._memory, self._is_ready)

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        records = self._records
        records.shared[:], records.sessions[:], records.paused[:] = saved[:3]
        self._memory[:], self._is_ready = saved[3:]
        records.shared[0].memory = self._memory.ctypes.data

    @property
    def first_session(self) -> Session:
        self._require_ready()
        return self._first_session

    @property
    def seeds(self) -> int | tuple[int, ...]:
        """The seed of the run that the tables share or, if any has its own, one for each table."""
        shared, paused = int(self._records.shared[0].seed), np.asarray(self._records.paused)
        if not paused["stride"].any():
            return shared
        return tuple(np.where(paused["stride"], paused["seed"], shared).tolist())

    def reset(self, seed: int | None, chosen: NDArray[np.bool_] | None = None) -> Observation:
        """Begin an episode at the chosen tables, or at all. A seed starts again from its first set."""
        if chosen is None or chosen.all():
            chosen = np.ones(self.count, np.bool_)
        else:
            self._require_ready()
        if seed is not None:
            self._seed(whole_number("seed", seed, 0, MAX_SEED), chosen)
        for seat in self._seating.context.python_seats:
            seat.failure = None
        seen = blank(self.count)
        self._play(reset_tables, chosen, seen["observation"], seen["action_mask"])
        return seen

    def reset_each(self, seeds: Sequence[int | None], chosen: NDArray[np.bool_]) -> Observation:
        """Begin an episode at the chosen tables, each of which then plays its own seed's sets.

        A table whose seed is None goes on with its own run, and is given one if it has none.
        """
        given = [s if s is None else whole_number("seed", s, 0, MAX_SEED) for s in seeds]
        if not chosen.all():
            self._require_ready()
        shared = self._records.shared[0]
        for n in np.flatnonzero(chosen).tolist():
            paused, seed = self._records.paused[n], given[n]
            if seed is None and not paused.stride:
                draws = np.random.default_rng([int(shared.seed), int(shared.next_set), n])
                seed = int(draws.integers(MAX_SEED, dtype=np.int64))
            if seed is not None:
                paused.seed, paused.next_set, paused.stride = seed, 0, 1
        return self.reset(None, chosen)

    def _seed(self, seed: int, chosen: NDArray[np.bool_]) -> None:
        """Table n begins with the seed's set n, whether or not the other tables are reset."""
        shared, paused = self._records.shared[0], np.asarray(self._records.paused)
        if chosen.all():
            shared.seed, shared.next_set, paused["stride"] = seed, 0, 0
        else:
            paused["seed"][chosen], paused["stride"][chosen] = seed, self.count
            paused["next_set"][chosen] = np.flatnonzero(chosen)

    def _play(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        self._is_ready = False  # It stays so if a strategy fails part of the way through.
        try:
            result = kernel(self._records, *arguments)
        except Exception:
            # The message describes the seating's own session.
            self._seating.sessions[0] = self._records.sessions[self._records.shared[0].current]
            with self._seating.blaming():
                raise
        self._is_ready = True
        return result

    def step(self, actions: NDArray[np.int64]) -> Step:
        """Take one action at each table. If any is illegal, no table changes."""
        self._require_ready()
        step = self._blank_step(self.count)
        refused = self._play(step_tables, actions, *self._arrays(step))
        if refused != NOBODY:
            action = int(actions[refused])
            raise InputError(
                tr(
                    "Action {action} ({play}) is not legal at table {table}. Choose one whose "
                    "action_mask is 1.",
                    action=action,
                    play=play_text(play_of(action)),
                    table=refused,
                )
            )
        return step

    def observe(self, agent: int) -> Observation:
        """What an agent sees at the first table."""
        self._require_ready()
        seen = blank()
        observe_one(self._records, agent, seen["observation"], seen["action_mask"])
        return seen

    def close(self) -> None:
        """End any outside programs that play at the tables."""
        self._seating.context.close_programs()

    def _require_ready(self) -> None:
        if not self._is_ready:
            raise DaifugoError(tr("No episode is under way. Call reset() first."))

    def _blank_step(self, count: int) -> Step:
        return Step(blank(count), np.zeros((count, self._agents)), np.zeros(count, np.bool_))

    @staticmethod
    def _arrays(step: Step) -> tuple[Any, Any, Any, Any]:
        """The step's arrays, in the order that `step_tables` takes them."""
        return step.seen["observation"], step.seen["action_mask"], step.rewards, step.ended
