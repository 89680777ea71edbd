"""A client's connection to a contest server."""

import socket

import numpy as np

from daifugo.sim.errors import DaifugoError
from daifugo.sim.language import tr
from daifugo.strategies.programs.grids import INTEGER, SHAPE, VERSION, Grid

CONNECT_SECONDS = 10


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
        size = count * INTEGER.itemsize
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
        return np.frombuffer(data, INTEGER)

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
        return self._read_integers(SHAPE[0] * SHAPE[1]).reshape(SHAPE)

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
