"""A strategy as a client of a contest server."""

from contextlib import closing
from dataclasses import dataclass, field

from daifugo.sim.engine.cards import JOKER, NATURALS, Cards, count, holds
from daifugo.sim.engine.plays import PASS, cards_of
from daifugo.sim.errors import DaifugoError, InputError, whole_number
from daifugo.sim.language import tr
from daifugo.sim.records.notation import NOT_A_PLAY, cards_text, parse_cards, parse_play, play_text
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.runner.run import MAX_SEED
from daifugo.strategies.api.lookup import DEFAULT, StrategyLike, find
from daifugo.strategies.programs.grids import (
    ACCEPTED,
    GAME_OVER,
    MATCH_OVER,
    NEXT_TURN,
    REFUSED,
    Grid,
    greeting,
    grid_text,
    held_text,
    text_grid,
)
from daifugo.uecda.connection import Connection
from daifugo.uecda.server_game import ServerGame

RULES = DAIFUGO.preset("uecda")
PLAYERS = range(RULES.players)
_DECK = NATURALS + JOKER
_MOST_TO_GIVE = 99  # As in the contest's default client, a larger number asks for no cards.
# The (row, column) of each cell that holds the game's state. COUNTS and CLASSES have a column for
# each player, and SEATED for each seat.
TO_GIVE, MOVER, IS_CLEAR = (5, 1), (5, 3), (5, 4)
JACK_BACK, REVOLUTION, LOCK = (5, 5), (5, 6), (5, 7)
COUNTS, CLASSES, SEATED = ((6, slice(start, start + 5)) for start in (0, 5, 10))


@dataclass
class Match:
    """How a match went, for this client."""

    points: list[list[int]] = field(default_factory=list)  # A list of games' points for each set.
    rejected: int = 0  # Plays that the server counted as passes.


def uecda_client(
    strategy: StrategyLike = DEFAULT, host: str = "127.0.0.1", port: int = 42485, *, seed: int = 0
) -> Match:
    """Play on a UECda server until its match is over."""
    player, port = find(strategy), whole_number("port", port, 1, 65535)
    server_game = ServerGame(RULES, player, whole_number("seed", seed, 0, MAX_SEED))
    with closing(Connection(host, port)) as server:
        server.send(greeting(player.name.rpartition(":")[2]))  # This leaves out a file's path.
        client = _Client(server, server_game, server.number(*PLAYERS))
        try:
            while client.play_game() != MATCH_OVER:
                pass
        except DaifugoError as error:
            games = sum(map(len, client.match.points))
            message = tr("{error} Games finished: {games:,}.", error=error, games=games)
            raise type(error)(message) from error.__cause__
        return client.match


class _Client:
    def __init__(self, server: Connection, server_game: ServerGame, number: int) -> None:
        self.server, self.server_game, self.number = server, server_game, number
        self.match, self.games = Match(), 0
        self.scores = [0 for _ in PLAYERS]  # Players are numbered as they connected.
        self.seated = list(PLAYERS)  # The number of the player in each seat.

    def _by_seat(self, values: Grid | list[int]) -> list[int]:
        return [int(values[player]) for player in self.seated]

    def _read_hand(self, grid: Grid) -> Cards:
        try:
            hand = parse_cards(held_text(grid))
        except InputError:
            raise self.server.protocol_error(tr("it sent a hand that no deck has.")) from None
        return hand

    def _deal(self) -> Cards:
        """Receive the deal, give cards if the server asks for them, and return the dealt hand."""
        deal = self.server.grid()
        self.seated, classes = deal[SEATED].tolist(), deal[CLASSES]
        if sorted(self.seated) != list(PLAYERS) or (
            classes.any() and sorted(classes) != list(PLAYERS)
        ):
            raise self.server.protocol_error(
                tr("it sent seats or classes that are not one for each player.")
            )
        if not classes.any() or not self.match.points:
            self.match.points.append([])
            self.scores = [0 for _ in PLAYERS]
        # Classes count from 0 and places from 1. Both are all zeros in a set's first game.
        previous = self._by_seat(classes + 1 if classes.any() else classes)
        seat, game = self.seated.index(self.number), len(self.match.points[-1]) + 1
        self.server_game.begin(self.games, game, seat, previous, self._by_seat(self.scores))
        self.games += 1
        dealt = self._read_hand(deal)
        self.server_game.set_hand(dealt, self._by_seat(deal[COUNTS]))
        if 0 < deal[TO_GIVE] <= _MOST_TO_GIVE:
            given = self.server_game.give(int(deal[TO_GIVE]))
            self.server.send(text_grid(cards_text(given), is_play=False))
        return dealt

    def play_game(self) -> int:
        """Play one game, and return GAME_OVER or MATCH_OVER."""
        dealt = self._deal()
        server_game = self.server_game
        finished: list[int] = []
        status = NEXT_TURN
        while status == NEXT_TURN:
            state = self.server.grid()
            hand, mover, counts = self._read_hand(state), int(state[MOVER]), state[COUNTS]
            adds_up = counts.min() >= 0 and counts.sum() + count(server_game.played) == count(_DECK)
            if mover not in PLAYERS or not counts[mover] or server_game.over or not adds_up:
                raise self.server.protocol_error(
                    tr("it sent a turn that does not fit the game so far.")
                )
            if counts[self.number] != count(hand) or not holds(_DECK - server_game.played, hand):
                raise self.server.protocol_error(
                    tr("it sent a hand that does not fit the game so far.")
                )
            seat = self.seated.index(mover)
            server_game.set_hand(hand, self._by_seat(counts))
            if (
                dealt
            ):  # It is cleared after the first turn, which shows the hand after the exchange.
                server_game.after_exchange(dealt, hand, seat)
                dealt = 0
            server_game.set_order_and_lock(
                bool(state[REVOLUTION]), bool(state[JACK_BACK]), bool(state[LOCK])
            )
            server_game.set_turn(seat, bool(state[IS_CLEAR]))
            if mover == self.number:
                self._send_play()

            after = self.server.grid()
            cards_left = after[COUNTS][mover]
            cards_played = counts[mover] - cards_left
            server_game.follow(seat, self._read_play(after, cards_played) if cards_played else PASS)
            if cards_left == 0:
                finished.append(mover)
            status = self.server.number(NEXT_TURN, GAME_OVER, MATCH_OVER)
        self._score(finished)
        return status

    def _send_play(self) -> None:
        play = self.server_game.choose()
        self.server.send(text_grid(play_text(play), is_play=True))
        if self.server.number(REFUSED, ACCEPTED) == REFUSED and play != PASS:
            self.match.rejected += 1

    def _read_play(self, grid: Grid, size: int) -> int:
        try:
            play = parse_play(grid_text(grid))
        except InputError:
            play = NOT_A_PLAY
        if (
            play == NOT_A_PLAY
            or count(play) != size
            or not holds(_DECK - self.server_game.played, cards_of(play))
        ):
            raise self.server.protocol_error(
                tr("it sent a play that cannot be ({play}).", play=grid_text(grid))
            )
        return play

    def _score(self, finished: list[int]) -> None:
        """Add up a game's points. `finished` has the players who went out, in order.

        After 20 passes in a row the server draws the other places by lot. They count as last.
        """
        for player in PLAYERS:
            points = RULES.points[finished.index(player) if player in finished else -1]
            self.scores[player] += points
            if player == self.number:
                self.match.points[-1].append(points)
