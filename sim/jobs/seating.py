"""Strategies seated at a table: the engine's records, filled in and ready to play."""

import copy
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from daifugo.sim.compiler.records import allocate
from daifugo.sim.compiler.specialiser import Specialised
from daifugo.sim.engine import entry_points
from daifugo.sim.engine.asking import IllegalAnswerError
from daifugo.sim.engine.rulebook import write_rulebook
from daifugo.sim.engine.sets import (
    BY_RULE,
    Exchanges,
    Results,
    Session,
    exchange_in_sets,
    play_sets,
)
from daifugo.sim.engine.state import PLAY, Player
from daifugo.sim.jobs import engines
from daifugo.sim.jobs.strategy_errors import strategy_error
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.threads import StopFlag


class Adaptable(Protocol):
    """A seated network, whose weights depend on the rules and on which training is playing."""

    def adapt(self, rules: Rules, training: int) -> None: ...


class Program(Protocol):
    """An outside program in one seat. It is started when it is first asked something."""

    def close(self) -> None: ...

    @property
    def cpu_seconds(self) -> float: ...


@dataclass
class SeatContext:
    """A table as it is being set up, and what its seats have left in its care."""

    rules: Rules
    # These are the run's rules before an arm changes them.
    base_rules: Rules
    # Networks play as under these. They differ from `rules` if the table only replays positions.
    rules_of_sets: Rules
    # Add here any object whose address the engine holds, to keep it alive.
    kept: list[object] = field(default_factory=list)
    # Each seat of plain Python has a `failure`: the exception that it raised, if any.
    python_seats: list[Any] = field(default_factory=list)
    # Seats with the same weights take turns, and so share one network.
    networks: dict[Hashable, Adaptable] = field(default_factory=dict)
    # The tables of one thread take turns, and so may share this, and the programs in it.
    programs: dict[Hashable, Program] = field(default_factory=dict)
    # These are the values of all the parameters of the strategy that is being seated.
    parameters: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def under(cls, rules: Rules) -> Self:
        return cls(rules, rules, rules)

    def close_programs(self) -> None:
        for program in self.programs.values():
            program.close()

    def adapt(self, rules: Rules, training: int) -> None:
        """Give every network the weights of one training, for sets under these rules."""
        for network in self.networks.values():
            network.adapt(rules, training)


class Contestant(Protocol):
    """What the engine needs of a strategy. `Strategy`, in a layer above this one, provides it."""

    cost: float

    @property
    def spec(self) -> str: ...
    @property
    def _threads_help(self) -> bool:
        """Whether more threads make it faster, which is false of plain Python."""

    @property
    def _suits_any_rules(self) -> bool:
        """Whether, once seated, it can also play under other rules for as many players."""

    @property
    def _members(self) -> int:
        """How many independent trainings it has, which take turns over a run's sets."""

    @property
    def _runs_programs(self) -> bool:
        """Whether an outside program plays for it. A seed cannot give such games again."""

    def _describe(self) -> dict[str, Any]:
        """Its entry in a run's manifest."""

    def _take_seat(self, player: Player, address: int, context: SeatContext) -> None:
        """Fill in `player`, the record at `address`."""


class Seating:
    """One table with a line-up of strategies. Networks start with the weights of training 0."""

    def __init__(
        self, rules: Rules, lineup: Sequence[Contestant], context: SeatContext | None = None
    ) -> None:
        self.lineup, self.context = lineup, context or SeatContext.under(rules)
        self.players = allocate(Player, len(lineup))
        self.context.kept.append(self.players)
        records = np.asarray(self.players)
        for n, strategy in enumerate(lineup):
            address, self.players[n].number = records[n:].ctypes.data, n
            strategy._take_seat(self.players[n], address, self.context)
        self._set_table(rules)
        self._has_played = False

    def under_other_rules(self, rules: Rules) -> Self:
        """A seating that shares these players, and has a game state of its own."""
        other = copy.copy(self)
        other._set_table(rules)
        return other

    def _set_table(self, rules: Rules) -> None:
        self.sessions = allocate(Session)
        self.context.kept.append(self.sessions)
        self.session = self.sessions[0]
        self.session.leader = BY_RULE
        write_rulebook(self.session.state.table.rules, rules)
        vars(self).pop("specialised", None)  # A copy must not keep the engine of the other rules.

    @cached_property
    def specialised(self) -> Specialised:
        """The engine for just these rules and this line-up, whether or not it has been compiled."""
        rulebook = np.asarray(self.sessions)["state"]["table"]["rules"].tobytes()
        return engines.engine_for(rulebook, np.asarray(self.players)["answers"][:, PLAY])

    def _fastest_engine(self) -> int:
        return engines.fastest(self.specialised)

    def play(
        self, results: Results, seed: int, sets: range, stop: StopFlag, share: slice = slice(None)
    ) -> None:
        """Play these sets of a run, or a `share` of them, and write each game to its row of `results`."""
        arguments = (self.sessions, self.players, self._fastest_engine(), results, seed, sets.start)
        if not self._has_played:
            # Playing no sets compiles the loop, whose errors must not be blamed on a strategy.
            play_sets(*arguments, (0, 0, 1), stop.address)
            self._has_played = True
        with self.blaming():
            play_sets(*arguments, share.indices(len(sets)), stop.address)

    def exchange(self, exchanges: Exchanges, seed: int, sets: range, share: slice) -> None:
        """Deal a share of these sets again, and write each game's exchange to its row."""
        arguments = (self.sessions, self.players, exchanges, seed, sets.start)
        exchange_in_sets(*arguments, (0, 0, 1))
        with self.blaming():
            exchange_in_sets(*arguments, share.indices(len(sets)))

    def ask(self) -> int:
        """The play of the seat to move."""
        with self.blaming():
            return entry_points.ask(self.sessions)

    @contextmanager
    def blaming(self) -> Iterator[None]:
        """Turn what jitted code raises into a message about the strategy that was being asked."""
        try:
            yield
        except Exception as error:
            cause = self._cause(error)
            specs = [strategy.spec for strategy in self.lineup]
            raise strategy_error(self.session, self.players, specs, cause) from cause

    def _cause(self, error: Exception) -> BaseException | None:
        """What a strategy raised, or None if it only answered illegally."""
        for seat in self.context.python_seats:
            if seat.failure:
                return seat.failure
        return None if isinstance(error, IllegalAnswerError) else error
