"""Strategies seated at a table: the engine's records, filled in and ready to play."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from daifugo.sim.compiler.records import allocate
from daifugo.sim.compiler.specialiser import Specialised
from daifugo.sim.engine import entry_points
from daifugo.sim.engine.asking import IllegalAnswerError
from daifugo.sim.engine.rulebook import write_rulebook
from daifugo.sim.engine.sets import BY_RULE, Results, Session, play_sets
from daifugo.sim.engine.state import PLAY, Player
from daifugo.sim.jobs import engines
from daifugo.sim.jobs.strategy_errors import strategy_error
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.threads import StopFlag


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
    def _practice_games(self) -> set[int]:
        """The length of each practice that it, or a strategy that it plays with, asks for."""

    @property
    def _trained_under(self) -> dict[str, Rules]:
        """The rules of each weights file that it names."""

    def _describe(self) -> dict[str, Any]:
        """Its entry in a run's manifest."""

    def _take_seat(
        self,
        player: Player,
        address: int,
        rules: Rules,
        base_rules: Rules,
        keep_alive: list[object],
    ) -> list[Any]:
        """Fill in `player`, the record at `address`, for a game under `rules`.

        `base_rules` are the run's rules before an arm changed them. Each object whose address goes
        into the record is added to `keep_alive`. The result has an object for each seat of plain
        Python, whose `failure` is the exception that it raised, if any.
        """


class Seating:
    """One table with a line-up of strategies. `base` is the run's rules, if an arm changed them."""

    def __init__(
        self, rules: Rules, lineup: Sequence[Contestant], base: Rules | None = None
    ) -> None:
        self.lineup = lineup
        self.players = allocate(Player, len(lineup))
        self._keep_alive: list[object] = [self.players]
        records = np.asarray(self.players)
        self.python_seats: list[Any] = []
        for n, strategy in enumerate(lineup):
            address, self.players[n].number = records[n:].ctypes.data, n
            self.python_seats += strategy._take_seat(
                self.players[n], address, rules, base or rules, self._keep_alive
            )
        self._set_table(rules)

    def under_other_rules(self, rules: Rules) -> Self:
        """A seating that shares these players, and has a game state of its own."""
        other = copy.copy(self)
        other._set_table(rules)
        return other

    def _set_table(self, rules: Rules) -> None:
        self.sessions = allocate(Session)
        self._keep_alive.append(self.sessions)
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

    def play(self, results: Results, seed: int, sets: range, stop: StopFlag) -> None:
        """Play these sets of a run, and write each game to `results`."""
        arguments = (self.sessions, self.players, self._fastest_engine(), results, seed, sets.start)
        # Playing no sets compiles the loop, whose errors must not be blamed on a strategy.
        play_sets(*arguments, 0, stop.address)
        with self.blaming():
            play_sets(*arguments, len(sets), stop.address)

    def play_share(
        self, results: Results, seed: int, sets: range, share: range, stop: StopFlag
    ) -> None:
        """Play only the sets in `share`, into the rows that `play` would give them among `sets`."""
        self.play(results, seed, range(0), stop)
        session, arguments = self.session, (self.sessions, self.players, self._fastest_engine())
        row, real_row, stride = int(session.row), int(session.real_row), int(session.stride)
        rows, real_rows = (np.asarray(self.sessions)[name] for name in ("row", "real_row"))
        try:
            with self.blaming():
                for number in share:
                    offset = (number - sets.start) * stride
                    rows[0], real_rows[0] = row + offset, real_row + offset
                    play_sets(*arguments, results, seed, number, 1, stop.address)
        finally:
            session.row, session.real_row = row, real_row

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
        for seat in self.python_seats:
            if seat.failure:
                return seat.failure
        return None if isinstance(error, IllegalAnswerError) else error
