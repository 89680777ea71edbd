"""Weights files: a numpy .npz of numbers and text. Loading one runs no code."""

import hashlib
import io
import json
import math
import zipfile
import zlib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.errors import InputError
from daifugo.sim.files import regular_file
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.strategies.learning.format1 import features, network
from daifugo.strategies.learning.layout import ROWS, WIDTH
from daifugo.strategies.learning.weights import CORRECTION_ROWS, Parameters, Weights, as_stored

FORMAT_VERSION = 3  # Fixed weights need nothing of it, and are written in format 2.
MAX_BYTES = 4_000_000  # This limits a file's size once it is unpacked.
MEMBERS = 8  # The independent trainings that `expert` ships with.
_FOLDER = Path(__file__).parent.parent / "weights"
# Each network's arrays are named for it, with these endings.
_ENDINGS = ("", "_patterns", "_corrections")


class Format1Weights(NamedTuple):
    matrix: NDArray[np.float32]
    rules: Rules


def _arrays(weights: Weights) -> dict[str, NDArray[Any]]:
    arrays: dict[str, NDArray[Any]] = {
        name + ending: numbers.astype("<f2")
        for name, network in (("actor", weights.actor), ("critic", weights.critic))
        for ending, numbers in zip(_ENDINGS, network, strict=True)
        if weights.rule_features or not ending
    }
    return arrays if weights.rule_features else {**arrays, "transitions": weights.transitions}


def encode(weights: Weights, command: str) -> bytes:
    """A weights file's bytes. It also records the rules and the command of the training."""
    about: dict[str, Any] = {"format_version": 3, "rule_features": weights.rule_features}
    if weights.rules:
        about = {"format_version": 2, "rules": weights.rules.model_dump(mode="json")}
    text = np.frombuffer(json.dumps(about | {"command": command}).encode(), np.uint8)
    file, arrays = io.BytesIO(), cast(dict[str, Any], _arrays(weights))
    np.savez(file, **arrays, about=text)
    return file.getvalue()


def digest(weights: Weights) -> str:
    """A hash of all that play reads. Unlike a hash of the file, it is the same on every system."""
    numbers = b"".join(each.astype("<f2").tobytes() for each in weights.actor)
    return hashlib.sha256(numbers + "\n".join(weights.rule_features).encode()).hexdigest()[:32]


@cache
def member(number: int) -> Weights:
    """One of the trainings that `expert` ships with."""
    return cast(Weights, read(_FOLDER / "format-3" / f"member-{number}.npz"))


@cache
def shipped_format_1(preset: str) -> Format1Weights:
    return cast(Format1Weights, read(_FOLDER / "format-1" / f"{preset}.npz"))


def read(path: Path) -> Weights | Format1Weights:
    about, arrays = _unpacked(path)

    def checked(name: str, *shape: int) -> NDArray[Any]:
        """The array of that name. A size of -1 stands for any up to the network's width."""
        found = arrays.get(name, np.empty(0))
        if shape[0] == -1 and found.ndim:
            shape = (min(len(found), WIDTH), *shape[1:])
        if found.shape != shape or found.dtype.kind not in "fiu" or not np.isfinite(found).all():
            raise InputError(
                tr(
                    "{path} is damaged: its weights are not {rows} rows of {width} numbers.",
                    path=path,
                    rows=abs(math.prod(shape[:-1])),
                    width=shape[-1],
                )
            )
        return found

    def adaptable(name: str) -> Parameters:
        shapes = (ROWS,), (-1, ROWS), (len(about.rule_features), CORRECTION_ROWS)
        found = (
            checked(name + end, *shape, WIDTH) for end, shape in zip(_ENDINGS, shapes, strict=True)
        )
        return Parameters(*map(as_stored, found))

    if about.format_version == 3:
        return Weights(adaptable("actor"), adaptable("critic"), None, about.rule_features)
    rules = DAIFUGO.change(Rules(), about.rules)
    if about.format_version == 1:
        matrix = checked("weights", features.ROWS, network.WIDTH)
        return Format1Weights(np.ascontiguousarray(matrix, np.float32), rules)
    arrays.setdefault("critic", np.zeros((ROWS, WIDTH), np.float16))
    actor, critic = (Parameters.fixed(checked(name, ROWS, WIDTH)) for name in ("actor", "critic"))
    transitions = checked("transitions", rules.players, rules.players).astype(np.float64)
    return Weights(actor, critic, rules, (), transitions)


class _About(NamedTuple):
    format_version: int
    rules: dict[str, Any]  # Fixed weights were trained under these.
    rule_features: tuple[str, ...]


def _unpacked(path: Path) -> tuple[_About, dict[str, NDArray[Any]]]:
    try:
        with zipfile.ZipFile(regular_file(path)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(tr("it is too large"))
        with np.load(path, allow_pickle=False) as file:
            arrays = {name: np.asarray(file[name]) for name in file}
        about = json.loads(arrays["about"].tobytes())
        version = about["format_version"]
        options = about["rules"] if version in (1, 2) else {}
        rule_features = tuple(map(str, about["rule_features"] if version == 3 else ()))
        if version == 3 and not rule_features:
            raise KeyError("rule_features")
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
    if version not in (1, 2, FORMAT_VERSION):
        raise InputError(
            tr(
                "{path} has weights of format {version}. Upgrade daifugo to use them.",
                path=path,
                version=version,
            )
        )
    return _About(version, options, rule_features), arrays
