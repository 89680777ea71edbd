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
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.strategies.api.parameters import Resource, SeatContext
from daifugo.strategies.learning.features import ROWS

FORMAT_VERSION = 1
MAX_BYTES = 1_000_000  # This limits a file's size once it is unpacked.
SHIPPED = ("federation", "house", "uecda")
_FOLDER = Path(__file__).parent.parent / "weights"


def encode(weights: NDArray[np.float32], rules: Rules, command: str) -> bytes:
    """A weights file's bytes. It also records the rules and the command of the training."""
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
    """A file's weights, and the rules that they were trained under."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(tr("it is too large"))
        with np.load(path, allow_pickle=False) as file:
            about = json.loads(file["about"].tobytes())
            weights = file["weights"].astype(np.float32)
        version, options = about["format_version"], about["rules"]
    except OSError as error:
        raise InputError(
            tr("Cannot read {path}: {reason}.", path=path, reason=error.strerror or error)
        ) from None
    except (
        ValueError,
        KeyError,
        TypeError,
        EOFError,
        MemoryError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(
            tr(
                "{path} is not a weights file from `daifugo train`: {reason}.",
                path=path,
                reason=error,
            )
        ) from None
    if version != FORMAT_VERSION:
        raise InputError(
            tr(
                "{path} has weights of format {version}. Upgrade daifugo to use them.",
                path=path,
                version=version,
            )
        )
    if weights.shape != (ROWS, WIDTH) or not np.isfinite(weights).all():
        raise InputError(
            tr(
                "{path} is damaged: its weights are not {rows} rows of {width} numbers.",
                path=path,
                rows=ROWS,
                width=WIDTH,
            )
        )
    return np.ascontiguousarray(weights), DAIFUGO.change(Rules(), options)


class WeightsFile(Resource):
    """A parameter that names weights: `auto`, one of `SHIPPED`, or a file.

    `auto` takes the shipped weights whose rules differ from the game's in the fewest options.
    """

    def __init__(self, name: str = "auto") -> None:
        self.spec = name

    @staticmethod
    def spec_of(path: Path) -> str:
        """A file's name, with ./ before it if it would be read as shipped weights or a home folder."""
        name = str(path)
        return f"./{name}" if name in ("auto", *SHIPPED) or name.startswith("~") else name

    def parsed(self, value: object) -> Self:
        name = self.spec_of(user_path(value)) if isinstance(value, Path) else str(value)
        other = type(self)(name)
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

    def address(self, context: SeatContext) -> int:
        def options_that_differ(name: str) -> int:
            return len(set(DAIFUGO.preset(name)) - set(context.base_rules))

        chosen = WeightsFile(min(SHIPPED, key=options_that_differ)) if self.spec == "auto" else self
        weights, trained_for = chosen._contents
        if trained_for != context.base_rules:
            warnings.warn(
                tr(
                    "The network uses the weights {name}. They were trained under the rules "
                    "{trained_for}, but the rules here are {rules}. "
                    "`daifugo train` makes weights for any rules.",
                    name=chosen.spec,
                    trained_for=DAIFUGO.describe(trained_for),
                    rules=DAIFUGO.describe(context.base_rules),
                ),
                DaifugoWarning,
                stacklevel=1,
            )
        context.kept.append(weights)
        return weights.ctypes.data
