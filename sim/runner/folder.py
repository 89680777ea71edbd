"""A run on disk: `manifest.json`, and Parquet parts in `games/`.

A run is a sequence of independent blocks, numbered from 0. A part is one Parquet file, which
holds `blocks_per_part` consecutive blocks.
"""

import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from daifugo.sim.errors import DaifugoError
from daifugo.sim.files import names_beside, remove_with, write_whole
from daifugo.sim.language import tr
from daifugo.sim.runner.commands import command_line
from daifugo.sim.runner.manifest import MANIFEST, SHEET, Manifest, damaged_manifest
from daifugo.sim.runner.parts import (
    DamagedPartError,
    encode_part,
    has_rare_encodings,
    open_part,
    part_name,
    part_number,
    read_columns,
)

# A finished run in this subfolder is about to take the place of the folder's own, which it includes.
_SUCCESSOR = ".successor"
SURPLUS = "surplus"  # The subfolder for files that were among the parts, and are not the run's.


def cannot_write(path: Path, error: OSError) -> str:
    return tr("Cannot write to {path}: {reason}.", path=path, reason=error.strerror)


class RunFolder:
    """The files of one run. Parts are named by their number, from 0."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path = path
        self.manifest = manifest

    @classmethod
    def open(cls, path: Path) -> Self:
        if (path / _SUCCESSOR / MANIFEST).is_file():  # A process was killed in `give_way_to`.
            cls._move_in_successor(path)
        return cls(path, Manifest.read(path))

    def give_way_to(self, other: "RunFolder") -> None:
        """Let a finished run in a subfolder replace this one. A kill at any moment loses neither."""
        shutil.rmtree(self.path / _SUCCESSOR, ignore_errors=True)
        other.path.rename(self.path / _SUCCESSOR)
        self._move_in_successor(self.path)
        self.manifest = other.manifest

    @classmethod
    def _move_in_successor(cls, path: Path) -> None:
        """Its manifest moves last, so this can be begun again until it is done."""
        successor = RunFolder(path / _SUCCESSOR, Manifest.read(path / _SUCCESSOR))
        for name in map(part_name, successor.stored_parts()):
            (successor.games / name).replace(path / "games" / name)
        RunFolder(path, successor.manifest).remove_parts(first=len(successor.parts))
        (successor.path / MANIFEST).replace(path / MANIFEST)
        shutil.rmtree(successor.path, ignore_errors=True)

    @property
    def games(self) -> Path:
        return self.path / "games"

    @property
    def parts(self) -> range:
        """The parts that the finished run has, whether or not they are stored yet."""
        last_block = self.manifest.blocks - 1
        return range(last_block // self.manifest.blocks_per_part + 1)

    @property
    def finished(self) -> bool:
        return len(self.stored_parts()) == len(self.parts)

    def is_whole(self) -> bool:
        """Whether the run is finished, and no part is damaged or short. This reads every part."""
        try:
            return self.finished and all(self._open(part)[1] for part in self.parts)
        except DamagedPartError:
            return False

    def blocks_of(self, part: int) -> range:
        size = self.manifest.blocks_per_part
        return range(part * size, min((part + 1) * size, self.manifest.blocks))

    def identity(self, part: int) -> dict[str, Any]:
        """What a part's footer says about where it belongs."""
        blocks = self.blocks_of(part)
        return {"run": self.manifest.id, "blocks": [blocks.start, blocks.stop]}

    def stored_parts(self) -> list[int]:
        parts = self.parts
        return [part for part in self._parts_on_disk() if part in parts]

    def surplus_parts(self) -> list[int]:
        """The parts on disk that are numbered past the run's end."""
        parts = self.parts
        return [part for part in self._parts_on_disk() if part not in parts]

    def set_surplus_aside(self) -> None:
        """Move surplus parts out of `games`. They are kept because they may be a longer run's."""
        for part in self.surplus_parts():
            self._set_aside(part)

    def _set_aside(self, part: int) -> None:
        """Move a file from `games` to the first free name in `surplus`."""
        wanted = self.path / SURPLUS / part_name(part)
        names = chain([wanted], names_beside(wanted))
        try:
            wanted.parent.mkdir(exist_ok=True)
            free = next(name for name in names if not os.path.lexists(name))
            with suppress(FileNotFoundError):  # Another process of the run may have moved it.
                (self.games / wanted.name).rename(free)
        except OSError as error:
            raise DaifugoError(cannot_write(wanted.parent, error)) from None

    def _parts_on_disk(self) -> list[int]:
        names = [path.name for path in self.games.iterdir()] if self.games.is_dir() else []
        return sorted(number for name in names if (number := part_number(name)) is not None)

    def _open(self, part: int) -> tuple[pq.ParquetFile, bool]:
        """The part's file, and whether it has all its blocks. Extending a run can leave it short."""
        path = self.games / part_name(part)
        file, identity = open_part(path)
        blocks = self.blocks_of(part)
        first, stop = identity["blocks"]
        if identity["run"] != self.manifest.id or first != blocks.start or stop > blocks.stop:
            raise DamagedPartError(
                tr("{path} belongs to another run, or to another place in this.", path=path)
            )
        if file.metadata.num_rows != (stop - first) * self.manifest.rows_per_block:
            raise damaged_manifest(self.path, tr("rows_per_block is wrong"))
        return file, stop == blocks.stop

    def unfinished_parts(self, parts: range) -> list[int]:
        """Those of `parts` that are missing, damaged or short. Nothing else records progress."""
        stored = set(self.stored_parts())
        return [part for part in parts if part not in stored or not self._keep_if_whole(part)]

    def _keep_if_whole(self, part: int) -> bool:
        """Whether a stored part is whole. If it is but has rare encodings, it is rewritten.

        A file that is not this run's part is set aside, since it may be another run's, or a user's.
        """
        try:
            file, whole = self._open(part)
        except DamagedPartError:
            self._set_aside(part)
            return False
        if whole and has_rare_encodings(file):
            table = read_columns(file, None).replace_schema_metadata()
            self.write_part(part, encode_part(table, self.identity(part)))
        return whole

    def damage(self) -> list[str]:
        """What is wrong with each part that is stored but cannot be used."""
        faults = []
        for part in self.stored_parts():
            try:
                self._open(part)
            except DamagedPartError as error:
                faults.append(str(error))
        return faults

    def read_part(self, part: int, columns: Sequence[str] | None = None) -> pa.Table:
        return read_columns(self._open(part)[0], columns)

    def write_part(self, part: int, data: bytes) -> None:
        try:
            write_whole(self.games / part_name(part), data, drafts=self.path)
        except OSError as error:
            raise DaifugoError(cannot_write(self.games, error)) from None

    def remove_parts(self, first: int = 0) -> None:
        for part in self._parts_on_disk():
            if part >= first:
                (self.games / part_name(part)).unlink()

    @property
    def argument(self) -> str:
        """The path, written so that no command takes it for an option."""
        return f"./{self.path}" if str(self.path).startswith("-") else str(self.path)

    def resume_command(self, *extra_arguments: str) -> str:
        """The command that finishes this run, or a sentence if none can."""
        if self.manifest.kind == SHEET:
            return command_line(
                ["daifugo", *self.manifest.arguments, "--out", self.argument, "--overwrite"]
            )
        if self.manifest.needs_python:
            return tr(
                "This run used a Python object as a strategy, so make the same call again in "
                "Python, with out={out!r}, resume=True.",
                out=str(self.path),
            )
        arguments = ["daifugo", "resume", self.argument]
        for strategy in self.manifest.strategies:
            if strategy.needs_code:
                arguments += ["--strategy", strategy.spec]
        return command_line([*arguments, *extra_arguments])

    def end_after(self, part: int) -> None:
        """Shorten the run so that `part` is its last."""
        self.remove_parts(part + 1)
        blocks = self.blocks_of(part).stop
        self.manifest.blocks = blocks
        self.manifest.games = blocks * self.manifest.games_per_block
        self.write_manifest()

    def write_manifest(self) -> None:
        text = json.dumps(self.manifest.as_json(), indent=2, ensure_ascii=False) + "\n"
        write_whole(self.path / MANIFEST, text.encode(errors="backslashreplace"))

    def size(self) -> int:
        """The bytes that the stored parts take."""
        files = (self.games / part_name(part) for part in self.stored_parts())
        return sum(file.stat().st_size for file in files if file.is_file())


class TemporaryFolder(RunFolder):
    """The folder of a run that was given no `out`, which is deleted with this object.

    A pickle carries the files to a new folder.
    """

    def __init__(self, manifest: Manifest) -> None:
        super().__init__(Path(tempfile.mkdtemp(prefix="daifugo-")), manifest)
        remove_with(self, self.path)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Nothing writes here once the run has been played, so copies may share it."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        parts = {n: (self.games / part_name(n)).read_bytes() for n in self.stored_parts()}
        return type(self), (self.manifest,), {"parts": parts}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.games.mkdir()
        self.write_manifest()
        for part, data in state["parts"].items():
            self.write_part(part, data)
