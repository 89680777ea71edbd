"""A training's progress, kept beside its output so that a killed one loses only its last seconds."""

import hashlib
import io
import json
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from daifugo.sim.files import regular_file
from daifugo.sim.runner.outputs import save
from daifugo.strategies.learning.trainer import Trainer

SECONDS_BETWEEN_SAVES = 10.0


class Checkpoint:
    """Its file is named for all that decides the result, so no other training takes or replaces it."""

    def __init__(self, out: Path, trainer: Trainer, settings: object) -> None:
        digest = hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:12]
        self.path = out.with_name(f"training-{digest}.checkpoint")
        self._trainer, self._saved_at = trainer, time.monotonic()

    def restore(self) -> None:
        """Go on from the file. If it is missing or damaged, the training starts from the beginning."""
        with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            with np.load(
                io.BytesIO(regular_file(self.path).read_bytes()), allow_pickle=False
            ) as file:
                arrays = dict(file)
            self._trainer.restore(arrays)

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES:
            file = io.BytesIO()
            np.savez(file, **self._trainer.checkpoint())
            save(self.path, file.getvalue(), replace=True)
            self._saved_at = time.monotonic()

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
