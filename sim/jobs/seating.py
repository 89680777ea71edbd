"""Strategies seated at a table, and what to say when one of them fails."""

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np

from daifugo.sim.compiler.checks import ORIGINS
from daifugo.sim.compiler.records import allocate
from daifugo.sim.compiler.users import is_our_file
from daifugo.sim.engine import stepping
from daifugo.sim.engine.asking import IllegalAnswerError
from daifugo.sim.engine.rulebook import write_rulebook
from daifugo.sim.engine.sets import BY_RULE, Results, Session, play_sets
from daifugo.sim.engine.state import NAME_RANK, PLAY, QUESTIONS, Player
from daifugo.sim.errors import StrategyError
from daifugo.sim.records.notation import answer_text, cards_text, choice_text, play_text
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.threads import StopFlag

# By some words of the exception.
_FIXES = {
    "read-only": "A strategy cannot change view.rules. To change a list of it, take a .copy().",
    "no such seat": "Seats go from 0 to view.rules.players - 1.",
    "no such play": "Plays go from 0 to view.plays_made - 1.",
    "IndexError": "Keep each index below its array's len(). @strategy(memory=N) sizes view.memory.",
    "ZeroDivisionError": "Check for 0 before dividing.",
    "RecursionError": "Look for a function that calls itself with no case that stops it.",
    "got None": "Return an answer on every path.",
    "returned None": "Return an answer on every path.",
}


class Contestant(Protocol):
    """What the engine needs of a strategy."""

    cost: float

    @property
    def spec(self) -> str: ...
    @property
    def _threads_help(self) -> bool: ...
    def _describe(self) -> dict[str, Any]: ...
    def _sit(
        self, player: Player, address: int, rules: Rules, base: Rules, kept: list[object]
    ) -> list[Any]:
        """Fill in the record, and put in `kept` all that its addresses lead to.

        `base` is the run's own rules. Gives an object for each seat of plain Python, whose
        `failure` is what it raised.
        """


class Seating:
    def __init__(
        self, rules: Rules, lineup: Sequence[Contestant], base: Rules | None = None
    ) -> None:
        self.lineup = lineup
        self.sessions, self.players = allocate(Session), allocate(Player, len(lineup))
        self.session = self.sessions[0]
        self.session.leader = BY_RULE
        write_rulebook(self.session.state.table.rules, rules)
        self._kept: list[object] = [self.sessions, self.players]
        records = np.asarray(self.players)
        self.python_seats = [
            seat
            for n, player in enumerate(lineup)
            for seat in player._sit(
                self.players[n], records[n:].ctypes.data, rules, base or rules, self._kept
            )
        ]

    def play(self, results: Results, seed: int, sets: range, stop: StopFlag) -> None:
        arguments = (self.sessions, self.players, results, seed, sets.start)
        play_sets(*arguments, 0, stop.address)  # Compiles, so that what follows is the strategy's.
        with self.blaming():
            play_sets(*arguments, len(sets), stop.address)

    def ask(self) -> int:
        """The play of the seat to move."""
        with self.blaming():
            return stepping.ask(self.sessions)

    @contextmanager
    def blaming(self) -> Iterator[None]:
        """Turn what jitted code raises into a message about the strategy that was being asked."""
        try:
            yield
        except Exception as error:
            raise self._blame(error) from self._cause(error)

    def _cause(self, error: Exception) -> BaseException | None:
        failures = [seat.failure for seat in self.python_seats if seat.failure]
        return failures[0] if failures else None if isinstance(error, IllegalAnswerError) else error

    def _blame(self, error: Exception) -> StrategyError:
        state, table = self.session.state, self.session.state.table
        question, seat = state.question, int(state.question.seat)
        number = self.session.seated[seat]
        asked, answer = self.players[number].asked, int(question.answer)
        if cause := self._cause(error):
            fault = f"raised {_described(cause, ORIGINS.get(self.players[number].answers[asked]))}"
        elif question.refused != question.count:
            fault = "has a play-out policy that answered illegally"
        elif asked == PLAY:
            fault = f"played illegally: {answer_text(answer)}"
        else:
            given = f"{answer}, which is not a rank" if asked == NAME_RANK else choice_text(answer)
            fault = f"chose illegally: {given}"
        if asked == PLAY:
            task = f"follow {play_text(int(table.top))}" if table.top else "lead"
        elif asked == NAME_RANK:
            task = "name a rank"
        else:
            task = (
                f"choose {question.number} of {cards_text(question.offered)} ({QUESTIONS[asked]})"
            )
        return StrategyError(
            f"Strategy {self.lineup[number].spec} {fault}. It was in set {self.session.set}, game "
            f"{table.game}, seat {seat}, to {task}, holding {cards_text(state.hands[seat])}."
            f"{_likely_fix(cause)}"
        )


def _described(error: BaseException, function: Any) -> str:
    """The exception, and its last line in a user's code, or else the jitted `function` asked."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if not is_our_file(file := frame.f_code.co_filename):
            return f"{text} in {frame.f_code.co_name} ({file}, line {line})"
    if function is None:
        return text
    code = function.__code__
    return (
        f"{text} in a call by {code.co_name} ({code.co_filename}, from line {code.co_firstlineno})"
    )


def _likely_fix(error: BaseException | None) -> str:
    return next((f" {fix}" for words, fix in _FIXES.items() if words in repr(error)), "")
