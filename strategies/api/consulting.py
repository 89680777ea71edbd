"""A strategy seated outside a run, to be asked about positions that it did not play its way to."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np

from daifugo.sim.compiler.native import entry_point
from daifugo.sim.compiler.records import allocate
from daifugo.sim.engine import entry_points
from daifugo.sim.engine.cards import Cards
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.engine.state import TRIBUTE, Player
from daifugo.sim.game import KNOWLEDGE
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.records.notation import cards_text, named_text, play_text
from daifugo.sim.rules.options import Rules
from daifugo.strategies.api.definition import Strategy

MAX_IDLE = 32  # This many seated strategies are kept for later questions.


class Position(NamedTuple):
    """A game at the moment when one seat is asked."""

    seat: int
    session: bytes
    knowledge: tuple[Cards, ...]  # The seat's own cards of each kind in KNOWLEDGE.


class Answer(str):
    """The text of a play, with the choices that go with it under local rules."""

    passed_on = discarded = named = ""


class Consultant:
    """One strategy under one rule set. It keeps nothing between questions but `memory`."""

    def __init__(self, strategy: Strategy, rules: Rules) -> None:
        self.strategy, self.rules = strategy, rules
        self._seating = Seating(rules, [strategy])
        self._player: Any = np.asarray(self._seating.players)
        self._sessions: Any = np.asarray(self._seating.sessions)
        self._state = self._sessions["state"]
        self._player["table"] = self._state["table"].ctypes.data
        self._memory_address = int(self._player["memory"][0])
        self.memory_bytes = 8 * int(self._player["memory_size"][0])
        # The other seats pay the tribute that they paid. Their gifts come after any question here.
        self._others: Any = np.asarray(allocate(Player, rules.players))
        self._others["answers"][:, TRIBUTE] = entry_point(entry_points.answer_as_told)
        self._addresses = [self._others[seat:].ctypes.data for seat in range(rules.players)]

    @classmethod
    @contextmanager
    def borrowed(cls, strategy: Strategy, rules: Rules) -> Iterator[Self]:
        """A consultant that nobody else is using. It is kept for later, unless its strategy fails."""
        with _idle_lock:
            found = next((each for each in _idle if each._serves(strategy, rules)), None)
            if found:
                _idle.remove(found)
        consultant = found or cls(strategy, rules)
        yield consultant
        with _idle_lock:
            _idle[:] = [consultant, *_idle[: MAX_IDLE - 1]]

    def _serves(self, strategy: Strategy, rules: Rules) -> bool:
        ours = self.strategy
        return (
            (ours is strategy or ours._label == strategy._label)
            and (self.rules is rules or self.rules == rules)
            and (ours is strategy or ours._origin != "python" or ours._is_same(strategy))
        )

    @property
    def memory(self) -> bytes:
        return ctypes.string_at(self._memory_address, self.memory_bytes)

    @memory.setter
    def memory(self, contents: bytes) -> None:
        ctypes.memmove(self._memory_address, contents, self.memory_bytes)

    def take_up(self, position: Position, seed: int, turn: int) -> None:
        """Sit in the position's seat, with the random stream of this turn of the game."""
        self._sessions.view(np.uint8)[:] = np.frombuffer(position.session, np.uint8)
        addresses = self._state["player_addresses"][0]
        addresses[: len(self._addresses)] = self._addresses
        addresses[position.seat] = self._player.ctypes.data
        self._player["seat"], self._player[KNOWLEDGE] = position.seat, position.knowledge
        entry_points.restart_stream(self._seating.players, 0, seed, turn)

    def exchange(self) -> None:
        """Put the exchange's questions, so that the strategy can note them."""
        gave = self._state["gave"][0, : len(self._others)]
        self._others["parameters"][:, TRIBUTE] = gave
        self._player[KNOWLEDGE] = 0
        with self._seating.blaming():
            entry_points.exchange_again(self._seating.sessions)

    def answer(self, play: Play | None = None) -> Answer:
        """The strategy's play with its choices, or its choices for the legal `play`."""
        seating = self._seating
        if entry_points.must_pass(seating.sessions):  # A run would not ask.
            return Answer(play_text(PASS))
        own = seating.ask()
        play = own if play is None else play
        answer = Answer(play_text(play))
        table = self._state["table"]
        if play != PASS and table["rules"]["has_local_rules"][0]:
            index = table["history_size"][0]
            with seating.blaming():
                entry_points.try_turn(seating.sessions, play, False)
            entry = table["history"][0, index]
            answer.passed_on = cards_text(self._state["passed_on"][0, index])
            answer.discarded = cards_text(entry["discarded"])
            answer.named = named_text(int(entry["named"]))
        return answer


_idle: list[Any] = []  # The latest to be used is first.
_idle_lock = threading.Lock()
