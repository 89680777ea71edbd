"""A run on disk: `manifest.json`, and Parquet parts in `games/`.

A run is a row of independent blocks, numbered from 0. A part is `blocks_per_part` of them.
"""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from daifugo.sim.errors import DaifugoError, InputError
from daifugo.sim.runner.parts import (
    DamagedPartError,
    open_part,
    part_name,
    part_number,
    read_columns,
    write_whole,
)
from daifugo.sim.textfile import read_text

FORMAT = "daifugo-run"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"
MAX_MANIFEST = 20_000_000
_REQUIRED = {
    "kind": str,
    "id": str,
    "seed": int,
    "blocks": int,
    "blocks_per_part": int,
    "games": int,
    "games_asked": int,
    "rows_per_block": int,
    "arguments": list,
}


class RunFolder:
    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path = path
        self.manifest = manifest

    @classmethod
    def open(cls, path: Path) -> Self:
        file = path / MANIFEST
        if not file.is_file():
            problem = f"it has no {MANIFEST}" if path.is_dir() else "there is no such folder"
            inside = path.is_file() or (path.parent / MANIFEST).is_file()
            hint = " Name the folder that was given to --out." if inside else ""
            raise InputError(f"{path} is not a run: {problem}.{hint}")
        try:
            manifest = json.loads(read_text(file, MAX_MANIFEST))
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{file} is damaged: {error}.") from None
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise InputError(f"{path} is not a run: its {MANIFEST} is some other program's.")
        if manifest.get("format_version") != FORMAT_VERSION:
            raise InputError(
                f"{path} is in format {manifest.get('format_version')}, and this daifugo reads "
                f"format {FORMAT_VERSION}. Upgrade daifugo to open it."
            )
        for key, kind in _REQUIRED.items():
            if not isinstance(manifest.get(key), kind):
                raise InputError(f"{file} is damaged: {key} is missing or wrong.")
        if min(manifest["blocks"], manifest["blocks_per_part"], manifest["rows_per_block"]) < 1:
            raise InputError(f"{file} is damaged: its sizes must be above 0.")
        return cls(path, manifest)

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
        names = [path.name for path in self.games.iterdir()] if self.games.is_dir() else []
        return sorted(number for name in names if (number := part_number(name)) is not None)

    def _open(self, part: int) -> tuple[pq.ParquetFile, bool]:
        """Also says if it has all its blocks. A run's last part lacks some once the run is extended."""
        path = self.games / part_name(part)
        file, identity = open_part(path)
        blocks, (first, stop) = self.blocks_of(part), identity["blocks"]
        if identity["run"] != self.manifest["id"] or first != blocks.start or stop > blocks.stop:
            raise DamagedPartError(f"{path} belongs to another run, or to another place in this.")
        return file, stop == blocks.stop

    def is_whole(self, part: int) -> bool:
        try:
            return self._open(part)[1]
        except DamagedPartError:
            return False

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
            write_whole(self.games / part_name(part), data)
        except OSError as error:
            raise DaifugoError(f"Cannot write to {self.games}: {error.strerror}.") from None

    def remove_parts(self, first: int = 0) -> None:
        for part in self.stored_parts():
            if part >= first:
                (self.games / part_name(part)).unlink()

    def command(self, out: str, *more: str) -> str:
        """The command that makes this run."""
        manifest = self.manifest
        words = ["daifugo", *manifest["arguments"], *["--record"] * manifest.get("record", False)]
        words += ["--games", str(manifest["games_asked"]), "--seed", str(manifest["seed"])]
        return shlex.join([*words, "--out", out, *more])

    def end_after(self, part: int) -> None:
        self.remove_parts(part + 1)
        blocks = self.blocks_of(part).stop
        self.manifest.update(blocks=blocks, games=blocks * self.manifest["games_per_block"])
        self.write_manifest()

    def write_manifest(self) -> None:
        text = json.dumps(self.manifest, indent=2, ensure_ascii=False) + "\n"
        write_whole(self.path / MANIFEST, text.encode(errors="backslashreplace"))

    def size(self) -> int:
        return sum((self.games / part_name(part)).stat().st_size for part in self.stored_parts())
