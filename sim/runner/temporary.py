"""The folder of a run that was given no `out`."""

import tempfile
from pathlib import Path
from typing import Any, Self

from daifugo.sim.files import remove_with
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.manifest import Manifest
from daifugo.sim.runner.parts import part_name


class TemporaryFolder(RunFolder):
    """A folder that is deleted with this object. A pickle carries the parts to a new folder."""

    def __init__(self, manifest: Manifest) -> None:
        super().__init__(Path(tempfile.mkdtemp(prefix="daifugo-")), manifest)
        remove_with(self, self.path)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Nothing writes here once the run has been played, so copies may share it."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        parts = {n: (self.games / part_name(n)).read_bytes() for n in self.stored_parts()}
        return type(self), (self.manifest,), {"parts": parts, "weights": self.weights.contents()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.games.mkdir()
        self.write_manifest()
        for part, data in state["parts"].items():
            self.write_part(part, data)
        for digest, data in state.get("weights", {}).items():
            self.weights.write(digest, data)
