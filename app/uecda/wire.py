"""The contest's protocol, version 20070: big-endian integers, and tables of 8 by 15 of them."""

import socket
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.errors import DaifugoError
from daifugo.sim.records.notation import RANKS, SUITS

Grid: TypeAlias = NDArray[Any]
VERSION = 20070
NATURAL, JOKER = 1, 2
CONNECT_SECONDS = 10
_WORD, _SHAPE, _JOKER_ROW = np.dtype(">i4"), (8, 15), 4


def blank() -> Grid:
    return np.zeros(_SHAPE, _WORD)


def greeting(name: str) -> Grid:
    grid, letters = blank(), list(name.encode("ascii", "replace")[:14])
    grid[0, 0], grid[1, : len(letters)] = VERSION, letters
    return grid


def grid_text(grid: Grid) -> str:
    """A table's cards, in the notation. A joker shows its cell only if it has company."""
    cells = [(row, column) for column in range(15) for row in range(5) if grid[row, column]]
    words = []
    for row, column in cells:
        if row == _JOKER_ROW or (grid[row, column] == JOKER and len(cells) == 1):
            words.append("JK")
        else:
            words.append("JK=" * int(grid[row, column] == JOKER) + SUITS[row] + RANKS[column])
    return " ".join(words)


def text_grid(text: str, is_play: bool) -> Grid:
    grid, column = blank(), 1
    for word in text.replace("pass", "").split():
        if word == "JK":
            alone = is_play and text == "JK"
            grid[(0, 14) if alone else (_JOKER_ROW, column if is_play else 1)] = JOKER
        else:
            column = RANKS.index(word[-1])
            grid[SUITS.index(word[-2]), column] = JOKER if word.startswith("JK") else NATURAL
    return grid


class Connection:
    def __init__(self, host: str, port: int) -> None:
        self.where = f"{host}:{port}"
        try:
            self._socket = socket.create_connection((host, port), CONNECT_SECONDS)
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise DaifugoError(
                f"Cannot connect to {self.where}: {reason}. Is the server running?"
            ) from None
        self._socket.settimeout(None)  # The protocol has no time limit on a move.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._reader = self._socket.makefile("rb")

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def send(self, grid: Grid) -> None:
        """In one write, because the kit's server reads once."""
        try:
            self._socket.sendall(grid.tobytes())
        except OSError as error:
            raise DaifugoError(f"The server at {self.where} went away: {error.strerror}.") from None

    def _words(self, count: int) -> Grid:
        size = count * _WORD.itemsize
        try:
            # The kit's server leaves Nagle's algorithm on, so a delayed ACK would stall each turn.
            if hasattr(socket, "TCP_QUICKACK"):
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            data = self._reader.read(size)
        except OSError as error:
            raise DaifugoError(f"The server at {self.where} went away: {error.strerror}.") from None
        if len(data) < size:
            how = (
                f"after {len(data)} of a message's {size} bytes"
                if data
                else "before the match was over"
            )
            raise DaifugoError(f"The server at {self.where} closed the connection {how}.")
        return np.frombuffer(data, _WORD)

    def number(self, *expected: int) -> int:
        if (number := int(self._words(1)[0])) not in expected:
            raise self.nonsense(f"{number} where one of {expected} belongs")
        return number

    def grid(self) -> Grid:
        return self._words(_SHAPE[0] * _SHAPE[1]).reshape(_SHAPE)

    def nonsense(self, what: object) -> DaifugoError:
        return DaifugoError(
            f"The server at {self.where} does not speak protocol {VERSION}: it sent {what}."
        )
