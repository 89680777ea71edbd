"""The public `Game`: sim/game.py's, with what it takes to ask a strategy about it."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from daifugo.sim import game as stepped
from daifugo.sim.engine import entry_points
from daifugo.sim.engine.plays import Play
from daifugo.sim.engine.state import NOBODY
from daifugo.sim.errors import whole_number
from daifugo.sim.game import AgainstRulesError
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.language import tr
from daifugo.sim.records.notation import cards_text, parse_play
from daifugo.sim.rules.loading import DAIFUGO, RulesLike
from daifugo.sim.runner.run import MAX_SEED
from daifugo.strategies.api.consulting import Answer, Consultant, Position
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.finding import StrategyLike, find
from daifugo.strategies.api.view import View

_MAX_ASKED = 16  # A game keeps up with this many strategies. Any other catches up from the start.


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
        rules = DAIFUGO.load(rules)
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
        discarded: str = "",
        named: str | Sequence[str] = "",
    ) -> None:
        """Make a play, or `"pass"`, for the seat to move. An illegal one changes nothing.

        The keywords are the choices that the actions give, discard and bomb ask for, as in 7渡し,
        10捨て and Qボンバー. Cards may be left out when there is no choice. If the effect is
        optional, leaving them out chooses none. An answer from `ask` brings its own choices.
        """
        stepped.check_turn_types(play, passed_on, discarded, named)
        if isinstance(play, Answer) and not (passed_on or discarded or len(named)):
            passed_on, discarded, named = play.passed_on, play.discarded, play.named
        parsed, position = parse_play(play), self._now()
        super().play(play, passed_on=passed_on, discarded=discarded, named=named)
        self._turns.append((position, parsed))

    def view(self) -> View:
        """What the seat to move knows, as a strategy gets it. It stays as it is when play goes on."""
        seat, still = self._now().seat, self.copy()
        player = still._players[seat]
        player.hand = still._state.hands[seat]
        entry_points.restart_stream(still._player_records, seat, self._seed, len(self._turns))
        return View(int(still._state.player_addresses[seat]), still)

    def ask(self, strategy: StrategyLike) -> Answer:
        """The text of the play that a strategy would make now. Asking changes nothing.

        The text also has the attributes `passed_on`, `discarded` and `named`: the strategy's
        choices under local rules, which `play` follows.
        """
        return self._answer(strategy, None)

    def _with_choices(self, play: str, strategy: StrategyLike) -> Answer:
        """A legal play, with the choices that a strategy would make for it."""
        parsed = parse_play(play)
        if parsed not in map(parse_play, self.legal()):
            raise AgainstRulesError(self._why_illegal(self._now().seat, play, parsed))
        return self._answer(strategy, parsed)

    def _exchange_by(self, lineup: Sequence[StrategyLike]) -> list[str]:
        """The `gave` of an exchange among these strategies, one for each seat, from this deal."""
        seating = Seating(self.rules, [find(each) for each in lineup])
        seating.sessions[:] = self._sessions
        seating.session.seated[: len(lineup)] = self._seats
        state = seating.session.state
        state.hands[:] = state.dealt
        for seat in self._seats:
            entry_points.restart_stream(seating.players, seat, self._seed, -1 - seat)
        with seating.blaming():
            entry_points.begin(
                seating.sessions, seating.players, state.table.previous[0] > 0, NOBODY
            )
        return [cards_text(state.gave[seat]) for seat in self._seats]

    def _now(self) -> Position:
        if (seat := self.turn) is None:
            raise AgainstRulesError(tr("The game is over."))
        return Position(seat, self._sessions.tobytes(), self._knowledge()[seat])

    def _answer(self, given: StrategyLike, play: Play | None) -> Answer:
        position, asked, turn = self._now(), self._asked_as(given), len(self._turns)
        with Consultant.borrowed(asked.strategy, self.rules) as consultant:
            if consultant.memory_bytes:
                self._catch_up(consultant, asked, position)
            before = consultant.memory
            consultant.take_up(position, self._seed, turn)
            answer = consultant.answer(play)
            asked.before[position.seat] = before
            asked.latest[position.seat] = turn, parse_play(answer), consultant.memory
        return answer

    def _asked_as(self, given: StrategyLike) -> _Asked:
        for asked in self._asked:
            if type(asked.given) is type(given) and asked.given == given:
                return asked
        self._asked = [_Asked(given, find(given)), *self._asked[: _MAX_ASKED - 1]]
        return self._asked[0]

    def _catch_up(self, consultant: Consultant, asked: _Asked, now: Position) -> None:
        """Give the strategy the memory that it would have, had it been asked all the seat's questions."""
        seat, seed = now.seat, self._seed
        if seat in asked.latest:
            start, play, after = asked.latest[seat]
            was_followed = start < len(self._turns) and self._turns[start][1] == play
            consultant.memory = after if was_followed else asked.before[seat]
            start += was_followed
        else:
            start, consultant.memory = 0, bytes(consultant.memory_bytes)
            if self._state.gave[seat]:
                opening = self._turns[0][0] if self._turns else now
                consultant.take_up(opening._replace(seat=seat), seed, -1 - seat)
                consultant.exchange()
        for turn, (position, play) in enumerate(self._turns[start:], start):
            if position.seat == seat:
                consultant.take_up(position, seed, turn)
                consultant.answer(play)
