"""A client of the UEC contest as a seat. We are its server, on a free loopback port.

The contest's server tells every client of every turn as it happens. We send the same messages, but
only when the client must answer, from the game's history. So a turn costs the others no wait.
"""

import socket
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from daifugo.sim.compiler.records import structure_at
from daifugo.sim.engine import events
from daifugo.sim.engine.cards import JOKERS, NATURALS, Cards
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.engine.state import Player
from daifugo.sim.errors import InputError
from daifugo.sim.jobs.seating import SeatContext
from daifugo.sim.language import tr
from daifugo.sim.records.notation import cards_text, parse_cards, parse_play, play_text, size_of
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import OPTIONS, Rules
from daifugo.sim.rules.spelling import value_text
from daifugo.sim.runner.threads import SECONDS_BETWEEN_LOOKS
from daifugo.strategies.api.view import View
from daifugo.strategies.programs import grids
from daifugo.strategies.programs.command import Copy, table_of
from daifugo.strategies.programs.process import Process

PLAYERS = 5
PORT = "{port}"  # This stands for our port in the command.
# A client need not know these options, or learns of them from the state that it is sent.
_FREE_OPTIONS = {
    *("games_per_set", "points", "last_game_bonus", "reseat_every", "reseat_by_place"),
    *("deal_from", "first_lead", "later_lead", "revolution", "jack_back", "eight_cut", "sequences"),
}
_ALSO_ALLOWED = {"suit_lock": "off", "exchange": ()}

_CARD_BYTES, _GRID_BYTES = 5 * 15 * 4, 8 * 15 * 4  # A grid's first five rows are its cards.
# Its last three rows: eight flags, and then each player's cards and class, and each seat's player.
_FLAGS, _COUNTS, _PLAYERS_AND_SEATS = map(struct.Struct, (">8i28x", ">5i", ">10i60x"))
_INTEGER = struct.Struct(">i").pack
_NEXT_TURN = _INTEGER(grids.NEXT_TURN)
_NOBODY_MOVES = 6
# The contest's clients take one read for a whole message. TCP cuts a long write anywhere, so each
# write is of whole messages, and few enough to fit one loopback segment.
_MESSAGES_PER_WRITE = 24


def require_contest_rules(rules: Rules) -> None:
    contest = DAIFUGO.preset("uecda")
    differing = [effect.name for effect in rules.effects if effect.on] + [
        f"{option}={value_text(value)}"
        for option in OPTIONS
        if option not in _FREE_OPTIONS
        and (value := getattr(rules, option))
        not in (getattr(contest, option), _ALSO_ALLOWED.get(option))
        and not DAIFUGO.missing_need(rules, option)
    ]
    if differing:
        raise InputError(
            tr(
                "The contest's protocol cannot express {options}, so a uecda client cannot play. "
                "Use --rules uecda.",
                options=", ".join(differing[:4]) + ", …" * (len(differing) > 4),
            )
        )


@lru_cache(maxsize=1 << 12)
def _play_area(play: Play) -> bytes:
    return grids.text_grid(play_text(play), is_play=True).tobytes()[:_CARD_BYTES]


@lru_cache(maxsize=1 << 12)
def _hand_area(hand: Cards) -> bytes:
    return grids.text_grid(cards_text(hand), is_play=False).tobytes()[:_CARD_BYTES]


@lru_cache(maxsize=1 << 12)
def _play_in(area: bytes) -> Play | None:
    """The play in a grid's card area, or None if its cards make none."""
    with suppress(InputError):
        return parse_play(
            grids.grid_text(np.frombuffer(area, grids.INTEGER).reshape(5, 15)) or "pass"
        )
    return None


@cache
def _flags_in_turn(is_clear: bool, jack_back: int, revolution: int, lock: int) -> list[list[bytes]]:
    """A turn's flags, by whether the client is asked and then by the number of the player to move."""
    return [
        [
            _FLAGS.pack(0, 0, is_asked, number, is_clear, jack_back, revolution, lock)
            for number in range(PLAYERS)
        ]
        for is_asked in (False, True)
    ]


@cache
def _in_turn_after(seat: int, seats: int) -> list[int]:
    """Those of `seats`, which has a bit for each, in the order of play after `seat`."""
    order = [(seat + step) % PLAYERS for step in range(1, PLAYERS + 1)]
    return [each for each in order if seats >> each & 1]


class _Game:
    """A game as one client has been told it so far. `unsent` has the messages that wait to go."""

    def __init__(self, player: Any, rules: Rules, giving: int) -> None:
        """Tell the deal. `giving` is the number of cards that the client is being asked for."""
        table, self._seat = table_of(player), player.seat
        self._numbers, self._back = table.numbers[:PLAYERS], table.rules.triggers.back
        plays = [(entry.seat, entry.play) for entry in table.history[: table.history_size]]
        self._counts, hand = [0] * PLAYERS, player.hand
        for seat, number in enumerate(self._numbers):
            self._counts[number] = table.counts[seat]
        for seat, play in plays:
            self._counts[self._numbers[seat]] += size_of(play)
            hand += play & (NATURALS | JOKERS) if seat == self._seat else 0

        classes, previous = [0] * PLAYERS, table.previous[:PLAYERS]
        if any(rules.exchange) and previous[0]:
            for number, place in zip(self._numbers, previous, strict=True):
                classes[number] = place - 1
        self._players_and_seats = _PLAYERS_AND_SEATS.pack(*classes, *self._numbers)
        # The rich see their hand with the tribute, the poor without their gift, and all see the
        # counts as they were dealt.
        if giving:
            self._counts[classes.index(PLAYERS - previous[self._seat])] += giving
            self._counts[self._numbers[self._seat]] -= giving
        shown = hand if giving else hand + player.gave - player.got
        self._revolution = self._jack_back = self._lock = 0
        self._show_top(PASS)
        dealing = _FLAGS.pack(1, giving, 0, _NOBODY_MOVES, 0, 0, 0, 0)
        self.unsent = [_hand_area(shown) + dealing + self._players]

        self.refused = self.forced_passes = 0
        self._hand_area = _hand_area(hand)
        self._plays_told = self._passes_told = 0  # The second has a bit for each seat.
        self.verdict: int | None = None  # What the client is told of the answer that it last gave.

    def lose(self, cards: Cards) -> None:
        """Take these cards out of the client's hand. Read as numbers, card areas subtract."""
        left = int.from_bytes(self._hand_area) - int.from_bytes(_hand_area(cards))
        self._hand_area = left.to_bytes(_CARD_BYTES)

    def _show_top(self, top: Play) -> None:
        """Work out what the messages share until the next play or clear."""
        self._top_area = _play_area(top)
        self._flags = _flags_in_turn(top == PASS, self._jack_back, self._revolution, self._lock)
        self._players = _COUNTS.pack(*self._counts) + self._players_and_seats

    def begin_turn(self, seat: int, is_lead: bool) -> None:
        if is_lead:
            self._jack_back = self._lock = 0
            self._show_top(PASS)
        flags = self._flags[seat == self._seat][self._numbers[seat]]
        self.unsent.append(self._hand_area + flags + self._players)

    def _tell_turn(self, seat: int, play: Play, set_off: int) -> bool:
        """False if it is the client's own play, and the client was never asked for it."""
        if seat == self._seat and self.verdict is not None:
            self.unsent.append(_INTEGER(self.verdict))
            self.verdict = None
        else:
            if seat == self._seat and play != PASS:
                return False
            self.begin_turn(seat, bool(set_off & events.LEAD))
            if seat == self._seat:  # It could only pass, so its answer is read later.
                self.unsent.append(_INTEGER(grids.REFUSED))
                self.forced_passes += 1
        number = self._numbers[seat]
        if play != PASS:
            self._counts[number] -= size_of(play)
            self._revolution ^= bool(set_off & events.REVOLUTION)
            self._jack_back |= bool(set_off & self._back)
            self._lock = bool(play & NATURALS and (self._lock or set_off & events.LOCK))
            self._show_top(play)
            if seat == self._seat:
                self.lose(play & (NATURALS | JOKERS))
        self.unsent += self._top_area + self._flags[False][number] + self._players, _NEXT_TURN
        return True

    def _tell_passes(self, seats: Sequence[int]) -> None:
        """Most turns are other players' passes. Those change nothing, so they take a short way."""
        for seat in seats:
            if seat == self._seat:
                self._tell_turn(seat, PASS, 0)
            else:
                state = self._flags[False][self._numbers[seat]] + self._players
                self.unsent += self._hand_area + state, self._top_area + state, _NEXT_TURN

    def catch_up(self, table: Any) -> bool:
        """Tell the turns since the last call. The last play that was told may have drawn more passes."""
        first = max(self._plays_told - 1, 0)
        for n, entry in enumerate(table.history[first : table.history_size], first):
            seat, passes = entry.seat, entry.passes
            if n == self._plays_told:
                self._plays_told, self._passes_told = n + 1, 0
                if not self._tell_turn(seat, entry.play, entry.events):
                    return False
            if passes != self._passes_told:
                self._tell_passes(_in_turn_after(seat, passes & ~self._passes_told))
                self._passes_told = passes
        return True


class ContestClient(Copy):
    _socket: socket.socket | None = None
    _game: _Game | None = None
    _games_begun = 0

    def answers(self, seat: SeatContext, address: int) -> dict[str, Callable[..., int]]:
        require_contest_rules(seat.rules)
        if not any(PORT in word for word in self._words):
            raise InputError(
                tr(
                    "A uecda client must be told our port, as in uecda:cmd=(./client -p {example}).",
                    example=PORT,
                )
            )
        steps = {"play": self._play, "give": self._give, "game_over": self._game_over}
        return {
            name: partial(step, structure_at(Player, address), seat.rules)
            for name, step in steps.items()
        }

    def close(self) -> None:
        super().close()
        connection, self._socket, self._game = self._socket, None, None
        if connection:
            connection.close()

    def _connect(self, player: Any) -> None:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = str(listener.getsockname()[1])
            words = [word.replace(PORT, port) for word in self._words]
            process = self._process = Process(words, self._folder, self._timeout, piped=False)
            process.waited_for(player.stop)
            listener.settimeout(SECONDS_BETWEEN_LOOKS)
            while self._socket is None:
                if process.child.poll() is not None:
                    raise self.failure()
                with suppress(TimeoutError):
                    self._socket = listener.accept()[0]
        self._socket.settimeout(None)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        (greeting,) = self._talk(player, [], 1)
        if greeting[:4] != _INTEGER(grids.VERSION):
            raise self.failure(
                tr("it did not greet us in protocol {version}.", version=grids.VERSION)
            )
        self._talk(player, [_INTEGER(player.number)], 0)

    def _talk(self, player: Any, messages: list[bytes], replies: int) -> list[bytes]:
        """Send the messages, and give the card areas of so many grids that come back."""
        process, connection, data = self._process, self._socket, b""
        assert process and connection
        process.waited_for(player.stop)
        try:
            for first in range(0, len(messages), _MESSAGES_PER_WRITE):
                connection.sendall(b"".join(messages[first : first + _MESSAGES_PER_WRITE]))
            while len(data) < replies * _GRID_BYTES:
                # Most clients use Nagle's algorithm, so a late ACK would hold their next grid back.
                if data and hasattr(socket, "TCP_QUICKACK"):
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
                if not (more := connection.recv((replies + 1) * _GRID_BYTES)):
                    raise EOFError
                data += more
        except (OSError, EOFError):
            raise self.failure() from None
        process.has_answered()
        if len(data) > replies * _GRID_BYTES:
            raise self.failure(tr("it sent more than it was asked for."))
        return [data[start : start + _CARD_BYTES] for start in range(0, len(data), _GRID_BYTES)]

    def _answer(self, player: Any, game: _Game, replies: int = 1) -> bytes:
        """Send what waits, and give the last reply. Any before it should have been passes."""
        areas = self._talk(player, game.unsent, game.forced_passes + replies)
        for area in areas[: game.forced_passes]:
            game.refused += _play_in(area) != PASS
        game.unsent, game.forced_passes = [], 0
        return areas[-1] if replies else b""

    def _follow(self, player: Any, rules: Rules, view: View, giving: int = 0) -> _Game:
        """The game, told up to now. A new one is known by the seat's memory, which it clears."""
        memory = view.memory
        if memory[0] == 0:
            if self._game:  # It was never told how the last game ended, and so starts afresh.
                self.close()
            if self._socket is None:
                self._connect(player)
            self._games_begun += 1
            self._game, memory[0] = _Game(player, rules, giving), self._games_begun
        game = self._game
        if not game or memory[0] != self._games_begun or not game.catch_up(table_of(player)):
            raise self.failure(tr("a uecda client must play one game at a time, from its deal."))
        return game

    def _give(self, player: Any, rules: Rules, view: View, offered: Cards, number: int) -> Cards:
        game, gift = self._follow(player, rules, view, number), 0
        grid = np.frombuffer(self._answer(player, game), grids.INTEGER).reshape(5, 15)
        with suppress(InputError):
            gift = parse_cards(grids.held_text(grid))
        if size_of(gift) != number or gift & ~offered:
            # The contest's server then takes the strongest cards.
            gift, game.refused = (
                parse_cards(" ".join(cards_text(offered).split()[-number:])),
                game.refused + 1,
            )
        game.lose(gift)
        return gift

    def _play(self, player: Any, rules: Rules, view: View, offered: Cards, number: int) -> Play:
        game, is_lead = self._follow(player, rules, view), not table_of(player).top
        game.begin_turn(player.seat, is_lead)
        play = _play_in(self._answer(player, game))
        if play is not None and view.is_legal(play):
            game.verdict = grids.REFUSED if play == PASS else grids.ACCEPTED
            return play
        game.verdict, game.refused = grids.REFUSED, game.refused + 1
        # The rules have no pass on a clear table, so there its weakest card is led for it.
        return (
            min(view.legal_plays(), key=lambda each: (size_of(each), view.strength(each)))
            if is_lead
            else PASS
        )

    def _game_over(self, player: Any, rules: Rules, view: View, offered: Cards, number: int) -> int:
        game = self._follow(player, rules, view)
        game.unsent[-1] = _INTEGER(grids.GAME_OVER)
        self._answer(player, game, replies=0)
        self._game = None
        return game.refused
