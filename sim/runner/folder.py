"""A run on disk: `manifest.json`, and Parquet parts in `games/`.

A run is a row of independent blocks, numbered from 0. A part is `blocks_per_part` of them.
"""

import contextlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from daifugo.sim.errors import DaifugoError, InputError
from daifugo.sim.runner.parts import (
    DamagedPartError,
    encode_part,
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
_REQUIRED = {"kind": str, "id": str, "seed": int, "blocks": int, "blocks_per_part": int}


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

    def read_part(self, part: int, columns: Sequence[str] | None = None) -> pa.Table:
        path = self.games / part_name(part)
        file, identity = open_part(path)
        if identity != self.identity(part):
            raise DamagedPartError(f"{path} belongs to another run, or to another place in this.")
        return read_columns(file, columns)

    def write_part(self, part: int, table: pa.Table) -> None:
        try:
            write_whole(self.games / part_name(part), encode_part(table, self.identity(part)))
        except OSError as error:
            raise DaifugoError(f"Cannot write to {self.games}: {error.strerror}.") from None

    def end_after(self, part: int) -> None:
        blocks = self.blocks_of(part).stop
        self.manifest.update(blocks=blocks, games=blocks * self.manifest["games_per_block"])
        self.write_manifest()

    def write_manifest(self) -> None:
        text = json.dumps(self.manifest, indent=2, ensure_ascii=False) + "\n"
        write_whole(self.path / MANIFEST, text.encode(errors="backslashreplace"))

    def check_free(self, overwrite: bool) -> None:
        """Refuse, before any work is done, a place that holds a run or cannot hold one."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Name a folder for the run.")
        if (self.path / MANIFEST).exists():
            RunFolder.open(self.path)  # Only a run of ours may be replaced.
            if not overwrite:
                raise InputError(
                    f"{self.path} already holds a run. Choose another folder, or replace it with "
                    "--overwrite."
                )
        elif self.games.exists() and not (self.games.is_dir() and not any(self.games.iterdir())):
            raise InputError(f"{self.games} exists and is not a run's. Choose another folder.")

    def create(self) -> None:
        try:
            self.games.mkdir(parents=True, exist_ok=True)
            for part in self.stored_parts():
                (self.games / part_name(part)).unlink()
            self.write_manifest()
        except OSError as error:
            raise InputError(f"Cannot write to {self.path}: {error.strerror}.") from None

    def discard_if_empty(self) -> None:
        """A run that failed before its first part should not stand in the way of the next try."""
        with contextlib.suppress(OSError):
            self.games.rmdir()
            (self.path / MANIFEST).unlink()
            self.path.rmdir()

    def size(self) -> int:
        return sum((self.games / part_name(part)).stat().st_size for part in self.stored_parts())
