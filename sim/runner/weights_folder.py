"""The weights that a run's players practised: a folder of files, each named by its digest."""

import re
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from daifugo.sim.files import remove_with, write_whole

WEIGHTS = "weights"  # The subfolder of a run.
DIGEST_PATTERN = "[0-9a-f]{32}"


class WeightsFolder:
    """Without a `path`, the folder is a temporary one. A pickle carries the files to a new folder."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or Path(tempfile.mkdtemp(prefix="daifugo-"))
        if path is None:
            remove_with(self, self.path)
        # Seats and threads share the weights of a digest for as long as any of them has it.
        self.in_use: WeakValueDictionary[str, Any] = WeakValueDictionary()

    def file(self, digest: str) -> Path:
        return self.path / f"{digest}.npz"

    def digests(self) -> list[str]:
        """Those of the files that are here. A user's own files are not among them."""
        names = (file.stem for file in self.path.glob("*.npz") if file.is_file())
        return sorted(name for name in names if re.fullmatch(DIGEST_PATTERN, name))

    def write(self, digest: str, data: bytes) -> None:
        self.path.mkdir(exist_ok=True)
        write_whole(self.file(digest), data)

    def copy_to(self, other: "WeightsFolder") -> None:
        for digest in self.digests():
            other.write(digest, self.file(digest).read_bytes())

    def remove(self, digests: Collection[str], sparing: Collection[Path]) -> None:
        """Remove these weights, and the folder too if that empties it. `sparing` are files to keep."""
        spared = {file.resolve() for file in sparing}
        present = set(self.digests()) & set(digests)
        unwanted = [digest for digest in present if self.file(digest).resolve() not in spared]
        for digest in unwanted:
            self.file(digest).unlink()
        if unwanted and not any(self.path.iterdir()):
            self.path.rmdir()

    def contents(self) -> dict[str, bytes]:
        return {digest: self.file(digest).read_bytes() for digest in self.digests()}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), self.contents()

    def __setstate__(self, contents: dict[str, bytes]) -> None:
        for digest, data in contents.items():
            self.write(digest, data)
