"""A set in which one player is a person. It is played by the loop that plays the runs."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from daifugo.sim.engine.cards import Cards
from daifugo.sim.engine.state import PLAY, QUESTIONS
from daifugo.sim.jobs.columns import Columns
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.records.recording import recorded_turns
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.threads import StopFlag, _wait_for_stop, next_from
from daifugo.stored.game_records import Row, game_keys, record_turn, rules_keys
from daifugo.strategies import View, strategy
from daifugo.strategies.api.definition import Strategy

HUMAN = 0  # The person's number among the players.
_NO_ANSWER = -1  # This is never legal, so it makes the engine leave the game.


class Question(NamedTuple):
    """What the engine asks of the person. The view is good until the question is answered."""

    kind: int  # An index into QUESTIONS.
    view: View
    offered: Cards
    number: int


class LiveSet:
    """The engine runs on a thread of its own, and waits there for each of the person's answers.

    So Ctrl-C always reaches plain Python. The members may be read while a question is open, and
    after the set has ended.
    """

    def __init__(self, rules: Rules, opponents: Sequence[Strategy], seed: int) -> None:
        self.rules, self._seed = rules, seed
        self._questions: SimpleQueue[Question | None] = SimpleQueue()  # None ends the set.
        self._answers: SimpleQueue[int] = SimpleQueue()
        lineup = [self._human(), *opponents]
        self.specs = [player.spec for player in lineup]
        self.seating = Seating(rules, lineup)
        self._columns = Columns([rules], record=True, has_arms=False)
        self._results = self._columns.allocate(rules.games_per_set)
        self._records: list[Row] = []
        self._stop = StopFlag()
        self.seating.play(self._results, seed, range(0), self._stop)  # This only compiles.

    def _human(self) -> Strategy:
        def answering(kind: int) -> Callable[..., int]:
            def answer(view: View, offered: Cards, number: int) -> int:
                self._questions.put(Question(kind, view, offered, number))
                return self._answers.get()

            return answer

        def human(view: View) -> int:
            return answering(PLAY)(view, view.hand, 0)

        player = strategy(jit=False)(human)
        for kind, name in enumerate(QUESTIONS):
            if kind != PLAY:
                getattr(player, name)(answering(kind))
        return player

    def play(self, answer: Callable[[Question], int]) -> None:
        """Play the set, with `answer` called on this thread. What it raises ends the set."""
        pool = ThreadPoolExecutor(1)
        engine = pool.submit(
            copy_context().run, self.seating.play, self._results, self._seed, range(1), self._stop
        )
        engine.add_done_callback(lambda _: self._questions.put(None))
        try:
            while (question := next_from(self._questions)) is not None:
                self._answers.put(answer(question))
            engine.result()
        finally:
            self._stop.set()
            self._answers.put(_NO_ANSWER)
            pool.shutdown(wait=False)
            _wait_for_stop([engine])

    @property
    def seated(self) -> list[int]:
        """The player in each seat of the game in progress."""
        return [int(player) for player in self.seating.session.seated[: self.rules.players]]

    def turns(self) -> list[Row]:
        """The turns of the game in progress, as a record has them."""
        states: Any = np.asarray(self.seating.sessions)["state"].copy()
        table = states["table"][0]
        passes = table["history"]["passes"][: table["history_size"]].tolist()
        count = np.array([sum(1 + seats.bit_count() for seats in passes)], np.int16)
        (turns,) = recorded_turns(states, count, [self.rules], np.zeros(1, np.int16)).to_pylist()
        return [record_turn(turn) for turn in turns]

    def records(self) -> list[Row]:
        """A record of each game that has been finished."""
        finished = int(np.count_nonzero(self._results.place[HUMAN]))
        if finished > len(self._records):
            rows = self._columns.table(self._results, range(1))[:finished].to_pylist()
            for game in range(len(self._records), finished):
                before = rows[game - 1] if game else None
                keys = game_keys(rows[game], before, self.specs, with_deal=True)
                self._records.append({**rules_keys(self.rules), "set": 0, **keys})
        return self._records
