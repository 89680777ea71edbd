"""A run on disk: `manifest.json`, and Parquet parts in `games/`.

A run is a row of independent blocks, numbered from 0. A part is `blocks_per_part` of them.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from daifugo.sim.errors import DaifugoError
from daifugo.sim.files import write_whole
from daifugo.sim.runner.commands import command_line, without_clashes
from daifugo.sim.runner.manifest import MANIFEST, Manifest, damaged_manifest
from daifugo.sim.runner.parts import (
    DamagedPartError,
    encode_part,
    has_rare_encodings,
    open_part,
    part_name,
    part_number,
    read_columns,
)

SURPLUS = "surplus"


class RunFolder:
    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path = path
        self.manifest = manifest

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls(path, Manifest.read(path))

    @property
    def games(self) -> Path:
        return self.path / "games"

    @property
    def parts(self) -> range:
        return range(-(-self.manifest["blocks"] // self.manifest["blocks_per_part"]))

    def blocks_of(self, part: int) -> range:
        size = self.manifest["blocks_per_part"]
        return range(part * size, min((part + 1) * size, self.manifest["blocks"]))

    def identity(self, part: int) -> dict[str, Any]:
        blocks = self.blocks_of(part)
        return {"run": self.manifest["id"], "blocks": [blocks.start, blocks.stop]}

    def stored_parts(self) -> list[int]:
        parts = self.parts
        return [part for part in self._numbered() if part in parts]

    def surplus_parts(self) -> list[int]:
        """Those that are numbered past the run's end."""
        parts = self.parts
        return [part for part in self._numbered() if part not in parts]

    def set_surplus_aside(self) -> None:
        """They may be a longer run's, so they are kept, but where no reader of `games` meets them."""
        for name in map(part_name, self.surplus_parts()):
            (self.path / SURPLUS).mkdir(exist_ok=True)
            (self.games / name).replace(self.path / SURPLUS / name)

    def _numbered(self) -> list[int]:
        names = [path.name for path in self.games.iterdir()] if self.games.is_dir() else []
        return sorted(number for name in names if (number := part_number(name)) is not None)

    def _open(self, part: int) -> tuple[pq.ParquetFile, bool]:
        """Also says if it has all its blocks. A run's last part lacks some once the run is extended."""
        path = self.games / part_name(part)
        file, identity = open_part(path)
        blocks, (first, stop) = self.blocks_of(part), identity["blocks"]
        if identity["run"] != self.manifest["id"] or first != blocks.start or stop > blocks.stop:
            raise DamagedPartError(f"{path} belongs to another run, or to another place in this.")
        if file.metadata.num_rows != (stop - first) * self.manifest["rows_per_block"]:
            raise damaged_manifest(self.path, "rows_per_block is wrong")
        return file, stop == blocks.stop

    def keep_if_whole(self, part: int) -> bool:
        """Whether a stored part is whole. If so, it is left in encodings that every reader knows."""
        try:
            file, whole = self._open(part)
        except DamagedPartError:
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
            raise DaifugoError(f"Cannot write to {self.games}: {error.strerror}.") from None

    def remove_parts(self, first: int = 0) -> None:
        for part in self._numbered():
            if part >= first:
                (self.games / part_name(part)).unlink()

    @property
    def needs_python(self) -> bool:
        """Whether a strategy was a Python object. Its name in a command would mean something else."""
        return any(
            entry.get("origin") == "python"
            or (entry.get("needs_code") and ".py" not in entry["spec"].lower())
            for entry in self.manifest["strategies"]
        )

    def command(self, out: str, *more: str) -> str:
        """The command that makes this run, or a sentence if there can be none."""
        manifest = self.manifest
        if self.needs_python:
            return (
                "This run used a Python object as a strategy, so no command repeats it. Make the "
                f"same call in Python, with games={manifest['games_asked']}, seed={manifest['seed']}."
            )
        words = ["daifugo", *without_clashes(manifest["arguments"])]
        words += ["--record"] * manifest.get("record", False)
        words += ["--games", str(manifest["games_asked"]), "--seed", str(manifest["seed"])]
        return command_line([*words, "--out", out, *more])

    @property
    def argument(self) -> str:
        """The path, written so that no command takes it for an option."""
        return f"./{self.path}" if str(self.path).startswith("-") else str(self.path)

    def resume_command(self, *more: str) -> str:
        """The command that finishes this run, or a sentence if there can be none."""
        if self.needs_python:
            return (
                "This run used a Python object as a strategy, so make the same call again in "
                f"Python, with out={str(self.path)!r}, resume=True."
            )
        words = ["daifugo", "resume", self.argument]
        for entry in self.manifest["strategies"]:
            if entry.get("needs_code"):
                words += ["--strategy", entry["spec"]]
        return command_line([*words, *more])

    def end_after(self, part: int) -> None:
        self.remove_parts(part + 1)
        blocks = self.blocks_of(part).stop
        self.manifest.blocks = blocks
        self.manifest.games = blocks * self.manifest.games_per_block
        self.write_manifest()

    def write_manifest(self) -> None:
        text = json.dumps(self.manifest.as_json(), indent=2, ensure_ascii=False) + "\n"
        write_whole(self.path / MANIFEST, text.encode(errors="backslashreplace"))

    def size(self) -> int:
        return sum((self.games / part_name(part)).stat().st_size for part in self.stored_parts())
