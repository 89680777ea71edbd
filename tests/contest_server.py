"""A small server of the UEC contest's protocol, on loopback."""

import random
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import daifugo
import reference
from reference import JK, RANKS, SUITS

RULES = daifugo.rules("uecda")


def table(words=(), cells=None, in_hand=False):
    """Written from the protocol, and not with the client's own code."""
    grid = [[0] * 15 for _ in range(8)]
    for word in words:
        if word != JK:
            grid[SUITS.index(word[-2])][RANKS.index(word[-1])] = 2 if word.startswith(JK) else 1
        elif in_hand or len(words) > 1:
            grid[4][1 if in_hand else RANKS.index(words[0][-1])] = 2
        else:
            grid[2][0] = 2
    for (row, column), value in (cells or {}).items():
        grid[row][column] = value
    return struct.pack(">120i", *(cell for row in grid for cell in row))


class Server:
    """The client is player 2. The others play at random."""

    def __init__(self, connection, quirky, rules=RULES):
        self.connection, self.reader, self.rng = (
            connection,
            connection.makefile("rb"),
            random.Random(1),
        )
        self.quirky, self.rules, self.points = quirky, rules, []

    def read(self):
        cells = struct.unpack(">120i", self.reader.read(480))
        return cells, [
            (r, c, cells[15 * r + c]) for c in range(15) for r in range(5) if cells[15 * r + c]
        ]

    def send(self, data):
        """In two pieces, as a network may."""
        data = struct.pack(">i", data) if isinstance(data, int) else data
        self.connection.sendall(data[:3])
        self.connection.sendall(data[3:])

    def state(self, hands, more):
        cells = {(6, player): len(hands[self.seated.index(player)]) for player in range(5)}
        cells |= {(6, 5 + player): place - 1 for player, place in self.places.items()}
        return cells | {(6, 10 + seat): player for seat, player in enumerate(self.seated)} | more

    def deal(self, me):
        cards = self.rng.sample(reference.deck(RULES), 53)
        hands = [cards[seat::5] for seat in range(5)]
        dealt, previous = [list(hand) for hand in hands], [self.places.get(p) for p in self.seated]
        pairs = [
            (previous.index(1 + n), previous.index(5 - n), 2 - n) for n in (0, 1) if self.places
        ]
        for rich, poor, number in pairs:
            for card in sorted(hands[poor], key=reference.by_strength)[-number:]:
                hands[poor].remove(card)
                hands[rich].append(card)
        owed = sum(number for rich, _, number in pairs if rich == me)
        shown = hands[me] if owed else dealt[me]
        self.send(table(shown, self.state(dealt, {(5, 0): 1, (5, 1): owed, (5, 3): 6}), True))
        for rich, poor, number in pairs:
            gift = hands[rich][:number]
            if rich == me:
                gift = [JK if value == 2 else SUITS[r] + RANKS[c] for r, c, value in self.read()[1]]
            assert len(gift) == number
            for card in gift:
                hands[rich].remove(card)
                hands[poor].append(card)
        return reference.Referee(self.rules, hands, None, reference.leader(RULES, hands, None))

    def turn(self, judge, me):
        mover = {(5, 3): self.seated[judge.turn]}
        cells = {**mover, (5, 2): judge.turn == me, (5, 4): judge.top is None}
        cells |= {(5, 5): judge.jack_back, (5, 6): judge.revolution, (5, 7): bool(judge.lock)}
        self.send(table(judge.hands[me], self.state(judge.hands, cells), True))
        if judge.turn == me:
            cards = self.read()[1]
            words = [
                JK
                if r == 4 or (v == 2 and len(cards) == 1)
                else f"{'JK=' * (v == 2)}{SUITS[r]}{RANKS[c]}"
                for r, c, v in cards
            ]
            play = " ".join(words) or "pass"
            assert play in judge.legal()
            self.send(8 if play == "pass" else 9)
        else:
            play = self.rng.choice(sorted(judge.legal()))
        field = str(judge.top or "") if play == "pass" else play
        if self.quirky and judge.top is None and judge.turn != me and self.rng.random() < 0.2:
            field, judge.turn = "", judge.after(judge.turn)[0]  # A pass on the lead.
        else:
            judge.take({"play": play})
            if self.quirky and judge.top and not judge.finish and judge.turn == judge.owner:
                judge.take({"play": "pass"})  # The trick ends a pass early, and nobody is told.
        self.send(table(field.split(), self.state(judge.hands, mover)))

    def match(self, games):
        cells = self.read()[0]
        assert cells[0] == 20070
        self.name = bytes(cells[15:30]).rstrip(b"\0").decode()
        self.send(2)
        for game in range(games):
            self.places = self.places if game % 10 else {}
            self.seated = self.rng.sample(range(5), 5)
            judge = self.deal(me := self.seated.index(2))
            while not judge.finish:
                self.turn(judge, me)
                self.send(0 if not judge.finish else 1 + (game == games - 1))
            self.places = {self.seated[seat]: place for place, seat in enumerate(judge.finish, 1)}
            self.points.append(6 - self.places[2])
        return self


@contextmanager
def serving(serve):
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        listener.settimeout(120)

        def accept():
            with listener.accept()[0] as connection:
                connection.settimeout(120)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return serve(connection)

        yield listener.getsockname()[1], pool.submit(accept)
