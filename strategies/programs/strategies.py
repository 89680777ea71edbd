"""The strategies `program` and `uecda`. They only declare parameters, since `cmd` plays for them."""

from typing import Any

from daifugo.strategies import Play, View, strategy
from daifugo.strategies.programs.command import Command, Text
from daifugo.strategies.programs.contest import ContestClient
from daifugo.strategies.programs.pipe import PipeProgram

COST = 20_000  # A program's speed is unknown. This makes parts of 150 games.
_LIMITS = {"timeout": 0.01}


class PipeCommand(Command):
    kind = PipeProgram


class ClientCommand(Command):
    kind = ContestClient


_PIPE: Any = PipeCommand()
_CLIENT: Any = ClientCommand()
_HERE: Any = Text()


@strategy(jit=False, cost=COST, minimums=_LIMITS)
def program(view: View, cmd: str = _PIPE, dir: str = _HERE, timeout: float = 30.0) -> Play:
    """A child process in any language, which is asked by lines of JSON."""
    raise AssertionError  # `cmd` answers in its place.


@strategy(jit=False, cost=COST, memory=1, minimums=_LIMITS)
def uecda(view: View, cmd: str = _CLIENT, dir: str = _HERE, timeout: float = 30.0) -> Play:
    """A client of the UEC contest, unchanged."""
    raise AssertionError  # `cmd` answers in its place.
