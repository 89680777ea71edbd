"""A strategy as a client of a contest server."""

from contextlib import closing
from dataclasses import dataclass, field

from daifugo.sim.engine.cards import JOKER, NATURALS, Cards, count, holds
from daifugo.sim.engine.plays import PASS, cards_of
from daifugo.sim.errors import DaifugoError, InputError, whole_number
from daifugo.sim.records.notation import NOT_A_PLAY, cards_text, parse_cards, parse_play, play_text
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.runner.run import MAX_SEED
from daifugo.strategies.api.finding import DEFAULT, StrategyLike, find
from daifugo.uecda.mirror import Mirror
from daifugo.uecda.wire import Connection, Grid, greeting, grid_text, text_grid

RULES = DAIFUGO.preset("uecda")
PLAYERS = range(RULES.players)
_DECK = NATURALS + JOKER
REFUSED, ACCEPTED = 8, 9
NEXT_TURN, GAME_OVER, MATCH_OVER = range(3)
# The cells of a table's state area.
TO_GIVE, MOVER, IS_CLEAR = (5, 1), (5, 3), (5, 4)
JACK_BACK, REVOLUTION, LOCK = (5, 5), (5, 6), (5, 7)
COUNTS, CLASSES, SEATED = ((6, slice(start, start + 5)) for start in (0, 5, 10))


@dataclass
class Match:
    """How a match went, for this client."""

    points: list[list[int]] = field(default_factory=list)  # By set, then by game.
    rejected: int = 0  # Plays that the server counted as passes.


def uecda_client(
    strategy: StrategyLike = DEFAULT, host: str = "127.0.0.1", port: int = 42485, *, seed: int = 0
) -> Match:
    """Play on a UECda server until its match is over."""
    player, port = find(strategy), whole_number("port", port, 1, 65535)
    mirror = Mirror(RULES, player, whole_number("seed", seed, 0, MAX_SEED))
    with closing(Connection(host, port)) as server:
        server.send(greeting(player.name.rpartition(":")[2]))
        client = _Client(server, mirror, server.number(*PLAYERS))
        try:
            while client.play_game() != MATCH_OVER:
                pass
        except DaifugoError as error:
            games = sum(map(len, client.match.points))
            raise type(error)(f"{error} Games finished: {games:,}.") from error.__cause__
        return client.match


class _Client:
    def __init__(self, server: Connection, mirror: Mirror, number: int) -> None:
        self.server, self.mirror, self.number = server, mirror, number
        self.match, self.games = Match(), 0
        self.scores = [0 for _ in PLAYERS]  # By player number, which is the order of connecting.
        self.seated = list(PLAYERS)

    def _by_seat(self, values: Grid | list[int]) -> list[int]:
        return [int(values[player]) for player in self.seated]

    def _hand(self, grid: Grid) -> Cards:
        try:
            hand = parse_cards(" ".join(word.partition("=")[0] for word in grid_text(grid).split()))
        except InputError:
            raise self.server.nonsense("a hand that no deck has") from None
        return hand

    def _deal(self) -> Cards:
        deal = self.server.grid()
        self.seated, classes = deal[SEATED].tolist(), deal[CLASSES]
        if sorted(self.seated) != list(PLAYERS) or (
            classes.any() and sorted(classes) != list(PLAYERS)
        ):
            raise self.server.nonsense("seats or classes that are not one for each player")
        if not classes.any() or not self.match.points:
            self.match.points.append([])
            self.scores = [0 for _ in PLAYERS]
        previous = self._by_seat((classes + 1) * classes.any())
        seat, game = self.seated.index(self.number), len(self.match.points[-1]) + 1
        self.mirror.begin(self.games, game, seat, previous, self._by_seat(self.scores))
        self.games += 1
        self.mirror.hold(dealt := self._hand(deal), self._by_seat(deal[COUNTS]))
        if 0 < deal[TO_GIVE] < 100:
            self.server.send(text_grid(cards_text(self.mirror.give(int(deal[TO_GIVE]))), False))
        return dealt

    def play_game(self) -> int:
        dealt, mirror, finished, status = self._deal(), self.mirror, list[int](), NEXT_TURN
        while status == NEXT_TURN:
            state = self.server.grid()
            hand, mover, counts = self._hand(state), int(state[MOVER]), state[COUNTS]
            adds_up = counts.min() >= 0 and counts.sum() + count(mirror.played) == count(_DECK)
            if mover not in PLAYERS or not counts[mover] or mirror.over or not adds_up:
                raise self.server.nonsense("a turn that does not fit the game so far")
            if counts[self.number] != count(hand) or not holds(_DECK - mirror.played, hand):
                raise self.server.nonsense("a hand that does not fit the game so far")
            seat = self.seated.index(mover)
            mirror.hold(hand, self._by_seat(counts))
            if dealt:
                mirror.after_exchange(dealt, hand, seat)
                dealt = 0
            mirror.in_force(bool(state[REVOLUTION]), bool(state[JACK_BACK]), bool(state[LOCK]))
            mirror.turn_of(seat, bool(state[IS_CLEAR]))
            if mover == self.number:
                self.server.send(text_grid(play_text(choice := mirror.choose()), True))
                self.match.rejected += (
                    self.server.number(REFUSED, ACCEPTED) == REFUSED and choice != PASS
                )

            after = self.server.grid()
            left = after[COUNTS][mover]
            mirror.follow(
                seat, PASS if left == counts[mover] else self._play(after, counts[mover] - left)
            )
            finished += [mover] * int(left == 0)
            status = self.server.number(NEXT_TURN, GAME_OVER, MATCH_OVER)
        self._score(finished)
        return status

    def _play(self, grid: Grid, size: int) -> int:
        try:
            play = parse_play(grid_text(grid))
        except InputError:
            play = NOT_A_PLAY
        if (
            play == NOT_A_PLAY
            or count(play) != size
            or not holds(_DECK - self.mirror.played, cards_of(play))
        ):
            raise self.server.nonsense(f"a play that cannot be ({grid_text(grid)})")
        return play

    def _score(self, finished: list[int]) -> None:
        """After 20 passes in a row the server draws the other places by lot: count the lowest."""
        for player in PLAYERS:
            points = RULES.points[finished.index(player) if player in finished else -1]
            self.scores[player] += points
            if player == self.number:
                self.match.points[-1].append(points)
