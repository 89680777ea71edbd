"""The public `Game`: sim/game.py's, with what it takes to ask a strategy about it."""

import copy
import ctypes
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from daifugo.sim import game as stepped
from daifugo.sim.compiler.native import entry_point
from daifugo.sim.compiler.records import allocate
from daifugo.sim.engine import entry_points
from daifugo.sim.engine.cards import Cards
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.engine.state import TRIBUTE, Player
from daifugo.sim.errors import whole_number
from daifugo.sim.game import KNOWLEDGE, AgainstRulesError
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.language import tr
from daifugo.sim.records.notation import cards_text, named_text, parse_play, play_text
from daifugo.sim.rules.loading import DAIFUGO, RulesLike
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.run import MAX_SEED
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.identity import same_player
from daifugo.strategies.api.lookup import StrategyLike, find
from daifugo.strategies.api.view import View

_MAX_ASKED = 16  # A game keeps the memory of this many strategies. Others replay it from the start.
_MAX_IDLE = 32  # This many seated strategies are kept for later questions.


class Position(NamedTuple):
    """A game at the moment when one seat is asked."""

    seat: int
    session: bytes
    knowledge: tuple[Cards, ...]  # The seat's own cards of each kind in KNOWLEDGE.


class Answer(str):
    """The text of a play, with the choices that go with it under local rules."""

    passed_on = discarded = named = ""
    passed_to: int | None = None


class _SeatedStrategy:
    """A strategy seated outside a run, to be asked about positions that it did not play its way to.

    It serves one rule set, and keeps nothing between questions but `memory`.
    """

    def __init__(self, strategy: Strategy, rules: Rules) -> None:
        self.strategy, self.rules = strategy, rules
        self._seating = Seating(rules, [strategy])
        self._player: Any = np.asarray(self._seating.players)
        self._sessions: Any = np.asarray(self._seating.sessions)
        self._state = self._sessions["state"]
        self._player["table"] = self._state["table"].ctypes.data
        self._memory_address = int(self._player["memory"][0])
        self.memory_bytes = 8 * int(self._player["memory_size"][0])
        # When the exchange is replayed, the other seats repeat their tribute. What they give back
        # does not matter, since it comes after this strategy has been asked.
        self._others: Any = np.asarray(allocate(Player, rules.players))
        self._others["answers"][:, TRIBUTE] = entry_point(entry_points.answer_as_told)
        self._addresses = [self._others[seat:].ctypes.data for seat in range(rules.players)]

    @classmethod
    @contextmanager
    def borrowed(cls, strategy: Strategy, rules: Rules) -> Iterator[Self]:
        """One that nobody else is using. It is kept for later, unless its strategy fails."""
        with _idle_lock:
            found = next((each for each in _idle if each._serves(strategy, rules)), None)
            if found:
                _idle.remove(found)
        seated = found or cls(strategy, rules)
        yield seated
        with _idle_lock:
            _idle[:] = [seated, *_idle[: _MAX_IDLE - 1]]

    def _serves(self, strategy: Strategy, rules: Rules) -> bool:
        ours = self.strategy
        return (
            (ours is strategy or ours._label == strategy._label)
            and (self.rules is rules or self.rules == rules)
            and (ours is strategy or ours._origin != "python" or same_player(ours, strategy))
        )

    @property
    def memory(self) -> bytes:
        return ctypes.string_at(self._memory_address, self.memory_bytes)

    @memory.setter
    def memory(self, contents: bytes) -> None:
        ctypes.memmove(self._memory_address, contents, self.memory_bytes)

    def sit_at(self, position: Position, seed: int, turn: int) -> None:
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
            if entry["passed_to"]:
                answer.passed_to = int(entry["passed_to"]).bit_length() - 1
            answer.discarded = cards_text(entry["discarded"])
            answer.named = named_text(int(entry["named"]))
        return answer


_idle: list[Any] = []  # The latest to be used is first.
_idle_lock = threading.Lock()


@dataclass
class _Asked:
    """A strategy that has been asked about a game."""

    given: StrategyLike
    strategy: Strategy
    # For each seat: the turn that it was last asked at, its play, and its memory after that.
    latest: dict[int, tuple[int, Play, bytes]] = field(default_factory=dict)
    # For each seat: its memory before that turn.
    before: dict[int, bytes] = field(default_factory=dict)


class Game(stepped.Game):
    """One game. Seats count from 0, and cards and plays are text.

    >>> game = Game("federation", hands=["S4 JK", "S3 H5", "D6", "C7"])
    >>> game.play("JK")
    >>> game.turn, game.legal(), game.ask("greedy")
    (1, ['S3', 'pass'], 'S3')

    Without `hands`, the cards are dealt from `seed`. `previous` gives each seat's place in the game
    before. With `gave`, each seat gives those cards in the exchange; without it there is none.
    `first` is the seat that leads, if it is not the one that the rules name.
    """

    def __init__(
        self,
        rules: RulesLike = "federation",
        *,
        hands: Sequence[str] | None = None,
        previous: Sequence[int] | None = None,
        gave: Sequence[str] | None = None,
        first: int | None = None,
        seed: int = 0,
    ) -> None:
        rules = rules if isinstance(rules, Rules) else DAIFUGO.load(rules)
        super().__init__(rules, hands=hands, previous=previous, gave=gave, first=first, seed=seed)
        self._seed = whole_number("seed", seed, 0, MAX_SEED)
        self._turns: list[tuple[Position, Play]] = []
        self._asked: list[_Asked] = []

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_turns": list(self._turns), "_asked": []}

    def copy(self) -> Self:
        """A game in the same position, which moves on its own."""
        other = copy.copy(self)
        other._asked = [
            _Asked(each.given, each.strategy, dict(each.latest), dict(each.before))
            for each in self._asked
        ]
        return other

    def __repr__(self) -> str:
        if self.over:
            situation = f"over, finish {self.finish}"
        else:
            situation = f"seat {self.turn} to " + (f"follow {self.top}" if self.top else "lead")
            situation += ", reversed" if self.reversed else ""
        return f"<Game {DAIFUGO.describe(self.rules)}: {situation}, hands {self.hands}>"

    def play(
        self,
        play: str,
        *,
        passed_on: str = "",
        passed_to: int | None = None,
        discarded: str = "",
        named: str | Sequence[str] = "",
    ) -> None:
        """Make a play, or `"pass"`, for the seat to move. An illegal one changes nothing.

        The keywords are the choices that the actions give, discard and bomb ask for, as in 7渡し,
        10捨て and Qボンバー, and the seat that gets a gift to anyone. Any may be left out when
        there is no choice. If the effect is optional, leaving out the cards chooses none.
        An answer from `ask` brings its own choices.
        """
        stepped.check_turn_types(play, passed_on, discarded, named)
        if isinstance(play, Answer) and not (passed_on or discarded or len(named)):
            passed_on, discarded, named = play.passed_on, play.discarded, play.named
            passed_to = play.passed_to if passed_to is None else passed_to
        parsed, position = self._read(play), self._now()
        self._make(play, parsed, passed_on, passed_to, discarded, named)
        self._turns.append((position, parsed))

    def view(self) -> View:
        """What the seat to move knows, as a strategy gets it. It stays as it is when play goes on."""
        seat, frozen = self._now().seat, self.copy()
        player = frozen._players[seat]
        player.hand = frozen._state.hands[seat]
        entry_points.restart_stream(frozen._player_records, seat, self._seed, len(self._turns))
        return View(int(frozen._state.player_addresses[seat]), frozen)

    def ask(self, strategy: StrategyLike) -> Answer:
        """The text of the play that a strategy would make now. Asking changes nothing.

        The text also has the attributes `passed_on`, `passed_to`, `discarded` and `named`: the
        strategy's choices under local rules, which `play` follows.
        """
        return self._answer(strategy)

    def _now(self) -> Position:
        if (seat := self.turn) is None:
            raise AgainstRulesError(tr("The game is over."))
        return Position(seat, self._sessions.tobytes(), self._known_to(seat))

    def _answer(self, given: StrategyLike) -> Answer:
        position, asked, turn = self._now(), self._asked_as(given), len(self._turns)
        with _SeatedStrategy.borrowed(asked.strategy, self.rules) as seated:
            if seated.memory_bytes:
                self._catch_up(seated, asked, position)
            before = seated.memory
            seated.sit_at(position, self._seed, turn)
            answer = seated.answer()
            asked.before[position.seat] = before
            asked.latest[position.seat] = turn, parse_play(answer), seated.memory
        return answer

    def _asked_as(self, given: StrategyLike) -> _Asked:
        for asked in self._asked:
            if type(asked.given) is type(given) and asked.given == given:
                return asked
        self._asked = [_Asked(given, find(given)), *self._asked[: _MAX_ASKED - 1]]
        return self._asked[0]

    def _catch_up(self, seated: _SeatedStrategy, asked: _Asked, now: Position) -> None:
        """Give the strategy the memory that it would have, had it been asked all the seat's questions."""
        seat, seed = now.seat, self._seed
        if seat in asked.latest:
            start, play, after = asked.latest[seat]
            was_followed = start < len(self._turns) and self._turns[start][1] == play
            seated.memory = after if was_followed else asked.before[seat]
            start += was_followed
        else:
            start, seated.memory = 0, bytes(seated.memory_bytes)
            if self._state.gave[seat]:
                opening = self._turns[0][0] if self._turns else now
                # A negative turn gives each seat a random stream of its own for the exchange.
                seated.sit_at(opening._replace(seat=seat), seed, -1 - seat)
                seated.exchange()
        for turn, (position, play) in enumerate(self._turns[start:], start):
            if position.seat == seat:
                seated.sit_at(position, seed, turn)
                seated.answer(play)
