"""Practised weights in the user's cache folder. Any fault here just means practising again."""

import hashlib
import json
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from daifugo.sim.compiler.cache import cache_folder, prune
from daifugo.sim.engine import BEHAVIOUR_VERSION
from daifugo.sim.errors import InputError
from daifugo.sim.files import write_whole
from daifugo.sim.rules.options import Rules
from daifugo.strategies.learning import files
from daifugo.strategies.learning.weights import Weights


@cache
def _trainer_version() -> str:
    """It includes this package's source, so that an edited trainer never finds stale weights."""
    sources = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    return f"{version('daifugo')} {BEHAVIOUR_VERSION} {hashlib.sha256(sources).hexdigest()}"


def entry(rules: Rules, games: int, number: int, start: Weights) -> Path:
    """Where the result of this practice is kept."""
    starting = files.digest(start), hashlib.sha256(start.critic.tobytes()).hexdigest()
    key = json.dumps([rules.model_dump(mode="json"), games, number, starting, _trainer_version()])
    return cache_folder() / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.practice"


def load(path: Path) -> Weights | None:
    """The weights, unless they are missing or damaged, which the archive's checksums show."""
    try:
        weights = files.read(path)
    except InputError:
        return None
    with suppress(OSError):
        path.touch()  # An entry that is in use is not pruned.
    return weights if isinstance(weights, Weights) else None


def save(path: Path, weights: Weights) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_whole(path, files.encode_for_play(weights))
        prune(path.parent, "*.practice")
