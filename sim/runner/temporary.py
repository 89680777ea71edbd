"""The folder of a run that was given no `out`."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any, Self

from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.manifest import Manifest
from daifugo.sim.runner.parts import part_name


class TemporaryFolder(RunFolder):
    """A folder that is deleted with this object. A pickle carries the parts to a new folder."""

    def __init__(self, manifest: Manifest) -> None:
        super().__init__(Path(tempfile.mkdtemp(prefix="daifugo-")), manifest)
        weakref.finalize(self, _remove, self.path, os.getpid())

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


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child inherits the object, but the folder is not its own.
        shutil.rmtree(path, ignore_errors=True)
