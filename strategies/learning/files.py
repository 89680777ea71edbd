"""Weights files: a numpy .npz of numbers and text. Loading one runs no code."""

import hashlib
import io
import json
import zipfile
import zlib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.errors import InputError
from daifugo.sim.files import regular_file
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.strategies.learning import layout
from daifugo.strategies.learning.format1 import features, network
from daifugo.strategies.learning.network import MAX_WEIGHT
from daifugo.strategies.learning.weights import Weights

FORMAT_VERSION = 2
MAX_BYTES = 1_000_000  # This limits a file's size once it is unpacked.
_FOLDER = Path(__file__).parent.parent / "weights"


class Format1Weights(NamedTuple):
    matrix: NDArray[np.float32]
    rules: Rules


def encode(weights: Weights, command: str) -> bytes:
    """A weights file's bytes. It also records the rules and the command of the training."""
    return _packed(weights, command, critic=weights.critic)


def encode_for_play(weights: Weights) -> bytes:
    """The same without the critic, which is half of it. Such a file is read with a critic of zeros."""
    return _packed(weights, "")


def digest(weights: Weights) -> str:
    """A hash of all that play reads. Unlike a hash of the file, it is the same on every system."""
    numbers = weights.actor.astype("<f2").tobytes() + weights.transitions.astype("<f8").tobytes()
    return hashlib.sha256(numbers).hexdigest()[:32]


def _packed(weights: Weights, command: str, **more_arrays: Any) -> bytes:
    about = {
        "format_version": FORMAT_VERSION,
        "rules": weights.rules.model_dump(mode="json"),
        "command": command,
    }
    file = io.BytesIO()
    np.savez(
        file,
        actor=weights.actor,
        **more_arrays,
        transitions=weights.transitions,
        about=np.frombuffer(json.dumps(about).encode(), np.uint8),
    )
    return file.getvalue()


@cache
def shipped(preset: str, format_version: int) -> Any:
    return read(_FOLDER / f"format-{format_version}" / f"{preset}.npz")


def read(path: Path) -> Weights | Format1Weights:
    version, rules, arrays = _unpacked(path)

    def matrix(name: str, *shape: int) -> NDArray[np.float64]:
        found = arrays.get(name, np.empty(0))
        if found.shape != shape or found.dtype.kind not in "fiu" or not np.isfinite(found).all():
            raise InputError(
                tr(
                    "{path} is damaged: its weights are not {rows} rows of {width} numbers.",
                    path=path,
                    rows=shape[0],
                    width=shape[1],
                )
            )
        return np.ascontiguousarray(found, np.float64)

    if version == 1:
        weights = matrix("weights", features.ROWS, network.WIDTH)
        return Format1Weights(weights.astype(np.float32), rules)
    arrays.setdefault("critic", np.zeros((layout.ROWS, layout.WIDTH), np.float16))
    actor, critic = (
        matrix(name, layout.ROWS, layout.WIDTH).clip(-MAX_WEIGHT, MAX_WEIGHT).astype(np.float16)
        for name in ("actor", "critic")
    )
    return Weights(actor, critic, matrix("transitions", rules.players, rules.players), rules)


def _unpacked(path: Path) -> tuple[int, Rules, dict[str, NDArray[Any]]]:
    """A file's format, the rules that it was trained under, and its arrays."""
    try:
        with zipfile.ZipFile(regular_file(path)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(tr("it is too large"))
        with np.load(path, allow_pickle=False) as file:
            arrays = {name: np.asarray(file[name]) for name in file}
        about = json.loads(arrays["about"].tobytes())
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
        RuntimeError,  # A damaged header can claim a password or an unknown compression.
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
    if version not in (1, FORMAT_VERSION):
        raise InputError(
            tr(
                "{path} has weights of format {version}. Upgrade daifugo to use them.",
                path=path,
                version=version,
            )
        )
    return version, DAIFUGO.change(Rules(), options), arrays
