"""The parameters that name an outside program, and what every kind of program's seat shares."""

import hashlib
import os
import shlex
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from daifugo.sim.compiler.records import structure_at
from daifugo.sim.engine.state import Player, Table
from daifugo.sim.errors import InputError, ProgramError, shortened
from daifugo.sim.files import user_path
from daifugo.sim.jobs.seating import SeatContext
from daifugo.sim.language import tr
from daifugo.strategies.api.parameters import Resource
from daifugo.strategies.programs.process import Process


def table_of(player: Player) -> Any:
    """A seated player's table, in the form that plain Python reads fastest."""
    return structure_at(Table, player.table)


class Text(Resource):
    """A parameter that stays as it was typed."""

    def __init__(self, spec: str = "") -> None:
        self.spec = spec

    def parsed(self, value: object) -> Self:
        return type(self)(str(value))

    def address(self, seat: SeatContext) -> int:
        return 0

    @property
    def digest(self) -> str | None:
        return None


class Copy(ABC):
    """One copy of a program. It plays for one player of the line-up, and knows no other's cards."""

    def __init__(self, words: list[str], folder: Path, timeout: float) -> None:
        self._words, self._folder, self._timeout = words, folder, timeout
        self._process: Process | None = None

    @abstractmethod
    def answers(self, seat: SeatContext, address: int) -> dict[str, Callable[..., int]]:
        """What answers each message for the engine's Player record at `address`."""

    @property
    def cpu_seconds(self) -> float:
        return self._process.cpu_seconds if self._process else 0.0

    def failure(self, problem: str = "") -> ProgramError:
        """End the program, and give the error. With no `problem`, it has fallen silent."""
        process = self._process
        error = process.failure(problem) if process else ProgramError(problem)
        self.close()
        return error

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()


def _folder_of(parameters: Mapping[str, Any]) -> Path:
    return user_path(parameters["dir"].spec or ".").absolute()


class Command(Text):
    """A command line. Its strategy also has the parameters `dir` and `timeout`."""

    kind: type[Copy]

    def parsed(self, value: object) -> Self:
        """In Python, a list of words may stand for the line."""
        return type(self)(
            shlex.join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        )

    @property
    def is_a_program(self) -> bool:
        return True

    @cached_property
    def words(self) -> list[str]:
        """It is split as a shell would, but nothing in it is expanded."""
        try:
            lexer = shlex.shlex(self.spec, posix=True)
            lexer.whitespace_split, lexer.commenters, lexer.escape = (
                True,
                "",
                "\\" * (os.name != "nt"),
            )
            return list(lexer)
        except ValueError as error:
            raise InputError(
                tr(
                    "Cannot read the command {text}: {reason}.",
                    text=shortened(self.spec),
                    reason=error,
                )
            ) from None

    def _executable(self, folder: Path) -> str | None:
        name = self.words[0] if self.words else ""
        return shutil.which(str(folder / name) if Path(name).name != name else name)

    def digest_with(self, parameters: Mapping[str, Any]) -> str:
        """That of the program's file, and of a script that it is given first."""
        folder = _folder_of(parameters)
        paths = [Path(self._executable(folder) or ""), *(folder / word for word in self.words[1:2])]
        contents = [
            path.read_bytes() for path in paths if os.access(path, os.R_OK) and path.is_file()
        ]
        return hashlib.sha256(b"".join(contents)).hexdigest()[:32]

    def answers(self, seat: SeatContext, address: int) -> dict[str, Callable[..., int]]:
        folder, timeout = _folder_of(seat.parameters), seat.parameters["timeout"]
        if not self.words:
            raise InputError(tr("A program needs its command, as in program:cmd=(./bot --fast)."))
        if not folder.is_dir():
            raise InputError(tr("dir must be a folder, and {path} is none.", path=folder))
        if not (executable := self._executable(folder)):
            raise InputError(
                tr(
                    "There is no program {name} to run in {path}. One in that folder is written "
                    "./NAME, and must be executable.",
                    name=shortened(self.words[0]),
                    path=folder,
                )
            )
        key = self.kind, self.spec, folder, timeout, structure_at(Player, address).number
        if key not in seat.programs:
            seat.programs[key] = self.kind([executable, *self.words[1:]], folder, timeout)
        program = seat.programs[key]
        assert isinstance(program, Copy)
        return program.answers(seat, address)
