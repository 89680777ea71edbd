"""Weights files: a numpy .npz of numbers and text. Loading one runs no code."""

import hashlib
import io
import json
import warnings
import zipfile
import zlib
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.compiler.vectors import WIDTH
from daifugo.sim.errors import DaifugoWarning, InputError
from daifugo.sim.files import user_path
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.strategies.api.parameters import Resource, SeatContext
from daifugo.strategies.learning.features import ROWS

FORMAT_VERSION = 1
MAX_BYTES = 1_000_000
SHIPPED = ("federation", "house", "uecda")
_FOLDER = Path(__file__).parent.parent / "weights"


def encode(weights: NDArray[np.float32], rules: Rules, command: str) -> bytes:
    about = {
        "format_version": FORMAT_VERSION,
        "rules": rules.model_dump(mode="json"),
        "command": command,
    }
    file = io.BytesIO()
    np.savez(
        file,
        weights=weights.astype(np.float16),
        about=np.frombuffer(json.dumps(about).encode(), np.uint8),
    )
    return file.getvalue()


def read(path: Path) -> tuple[NDArray[np.float32], Rules]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError("it is too large")
        with np.load(path, allow_pickle=False) as file:
            about, weights = json.loads(file["about"].tobytes()), file["weights"].astype(np.float32)
        version, options = about["format_version"], about["rules"]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (
        ValueError,
        KeyError,
        TypeError,
        EOFError,
        MemoryError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(f"{path} is not a weights file from `daifugo train`: {error}.") from None
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has weights of format {version}. Upgrade daifugo to use them.")
    if weights.shape != (ROWS, WIDTH) or not np.isfinite(weights).all():
        raise InputError(f"{path} is damaged: its weights are not {ROWS} rows of {WIDTH} numbers.")
    return np.ascontiguousarray(weights), DAIFUGO.change(Rules(), options)


class WeightsFile(Resource):
    """`auto`, the name of shipped weights, or a file."""

    def __init__(self, name: str = "auto") -> None:
        self.spec = name

    @staticmethod
    def spec_of(path: Path) -> str:
        """A file's name, with ./ before it if it would be read as shipped weights or as a home."""
        name = str(path)
        return f"./{name}" if name in ("auto", *SHIPPED) or name.startswith("~") else name

    def parsed(self, value: object) -> Self:
        other = type(self)(
            self.spec_of(user_path(value)) if isinstance(value, Path) else str(value)
        )
        if other.spec != "auto":
            _ = other._contents  # A bad file is refused before anything runs.
        return other

    @cached_property
    def _contents(self) -> tuple[NDArray[np.float32], Rules]:
        return read(_FOLDER / f"{self.spec}.npz" if self.spec in SHIPPED else user_path(self.spec))

    @property
    def digest(self) -> str | None:
        if self.spec in ("auto", *SHIPPED):
            return None
        return hashlib.sha256(self._contents[0].tobytes()).hexdigest()[:32]

    def address(self, place: SeatContext) -> int:
        def distance(name: str) -> int:
            return len(set(DAIFUGO.preset(name)) - set(place.base_rules))

        chosen = WeightsFile(min(SHIPPED, key=distance)) if self.spec == "auto" else self
        weights, trained_for = chosen._contents
        if trained_for != place.base_rules:
            warnings.warn(
                f"The network uses the weights {chosen.spec}. They were trained under the rules "
                f"{DAIFUGO.describe(trained_for)}, but the rules here are "
                f"{DAIFUGO.describe(place.base_rules)}. `daifugo train` makes weights for any rules.",
                DaifugoWarning,
                stacklevel=1,
            )
        place.kept.append(weights)
        return weights.ctypes.data
