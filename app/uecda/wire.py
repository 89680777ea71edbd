"""The contest's protocol, version 20070: big-endian integers, and grids of 8 by 15 of them.

In a grid of cards, rows 0 to 3 are the suits and the columns are the ranks. A cell holds NATURAL
for that card, or JOKER for a joker that stands for it. Row 4 is for a joker that stands for none.
"""

import socket
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.errors import DaifugoError
from daifugo.sim.language import tr
from daifugo.sim.records.notation import RANKS
from daifugo.sim.rules.card_names import SUITS

Grid: TypeAlias = NDArray[Any]
VERSION = 20070
NATURAL, JOKER = 1, 2
CONNECT_SECONDS = 10
_INTEGER, _SHAPE, _JOKER_ROW = np.dtype(">i4"), (8, 15), 4


def blank() -> Grid:
    return np.zeros(_SHAPE, _INTEGER)


def greeting(name: str) -> Grid:
    grid, letters = blank(), list(name.encode("ascii", "replace")[:14])
    grid[0, 0], grid[1, : len(letters)] = VERSION, letters
    return grid


def grid_text(grid: Grid) -> str:
    """A grid's cards as text. A joker stands for its cell's card only among other cards."""
    cells = [(row, column) for column in range(15) for row in range(5) if grid[row, column]]
    tokens = []
    for row, column in cells:
        if row == _JOKER_ROW or (grid[row, column] == JOKER and len(cells) == 1):
            tokens.append("JK")
        elif grid[row, column] == JOKER:
            tokens.append(f"JK={SUITS[row]}{RANKS[column]}")
        else:
            tokens.append(SUITS[row] + RANKS[column])
    return " ".join(tokens)


def text_grid(text: str, is_play: bool) -> Grid:
    """The grid for a play, or with `is_play` False for the cards given in the exchange."""
    grid, column = blank(), 1
    for token in text.replace("pass", "").split():
        if is_play and text == "JK":
            grid[0, 14] = JOKER  # A lone joker is played as a spade above the 2.
        elif token == "JK":
            grid[_JOKER_ROW, column if is_play else 1] = JOKER
        else:
            column = RANKS.index(token[-1])
            grid[SUITS.index(token[-2]), column] = JOKER if token.startswith("JK") else NATURAL
    return grid


class Connection:
    def __init__(self, host: str, port: int) -> None:
        self.address = f"{host}:{port}"
        try:
            self._socket = socket.create_connection((host, port), CONNECT_SECONDS)
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise DaifugoError(
                tr(
                    "Cannot connect to {address}: {reason}. Is the server running?",
                    address=self.address,
                    reason=reason,
                )
            ) from None
        self._socket.settimeout(None)  # The protocol has no time limit on a move.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._reader = self._socket.makefile("rb")

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def send(self, grid: Grid) -> None:
        """Send a grid in one write, because the contest's own server reads only once."""
        try:
            self._socket.sendall(grid.tobytes())
        except OSError as error:
            raise self._connection_lost(error) from None

    def _read_integers(self, count: int) -> Grid:
        size = count * _INTEGER.itemsize
        try:
            # The contest's server uses Nagle's algorithm, so a delayed ACK would stall each turn.
            if hasattr(socket, "TCP_QUICKACK"):
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            data = self._reader.read(size)
        except OSError as error:
            raise self._connection_lost(error) from None
        if not data:
            raise DaifugoError(
                tr(
                    "The server at {address} closed the connection before the match was over.",
                    address=self.address,
                )
            )
        if len(data) < size:
            raise DaifugoError(
                tr(
                    "The server at {address} closed the connection after {received} of a "
                    "message's {size} bytes.",
                    address=self.address,
                    received=len(data),
                    size=size,
                )
            )
        return np.frombuffer(data, _INTEGER)

    def number(self, *expected: int) -> int:
        """Read one integer, which must be among `expected`."""
        number = int(self._read_integers(1)[0])
        if number not in expected:
            raise self.protocol_error(
                tr(
                    "it sent {number} where one of {expected} belongs.",
                    number=number,
                    expected=expected,
                )
            )
        return number

    def grid(self) -> Grid:
        return self._read_integers(_SHAPE[0] * _SHAPE[1]).reshape(_SHAPE)

    def protocol_error(self, reason: str) -> DaifugoError:
        """The error for a message that makes no sense. `reason` is a translated sentence."""
        return DaifugoError(
            tr(
                "The server at {address} does not speak protocol {version}: {reason}",
                address=self.address,
                version=VERSION,
                reason=reason,
            )
        )

    def _connection_lost(self, error: OSError) -> DaifugoError:
        return DaifugoError(
            tr(
                "The server at {address} went away: {reason}.",
                address=self.address,
                reason=error.strerror,
            )
        )
