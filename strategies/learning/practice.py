"""Practice: more self-play under just the rules in force, for a player that asks for it.

A practice is decided by its arguments alone, so its weights are only cached, and never stored.
"""

import hashlib
import json
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Self

from daifugo.sim.compiler.cache import cache_folder, prune
from daifugo.sim.engine import BEHAVIOUR_VERSION
from daifugo.sim.errors import InputError
from daifugo.sim.files import write_whole
from daifugo.sim.language import tr
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.progress import GAMES, progress_bar
from daifugo.sim.runner.threads import StopFlag, in_order, usable_cores
from daifugo.strategies.learning import files, rule_distance
from daifugo.strategies.learning.trainer import FROM_TRAINED, MAX_GAMES_PER_SET, Trainer
from daifugo.strategies.learning.weights import Weights

MAX_PRACTICE_GAMES = 10**9
# Shipped weights are so sure of their moves that they would seldom try any other.
_CONFIDENCE_KEPT = 0.5


@dataclass(frozen=True)
class Practice:
    """All that decides one practice. It starts from a `member` of the shipped trainings."""

    rules: Rules
    games: int
    member: int
    seed: int

    @classmethod
    def under(cls, rules: Rules, games: int, member: int, seed: int) -> Self:
        """Rule sets that call for the same play get the same practice."""
        set_length = min(rules.games_per_set, MAX_GAMES_PER_SET)
        essentials = rule_distance.normalised(rules).model_copy(
            update={"games_per_set": set_length}
        )
        return cls(essentials, games, member, seed)

    def trainer(self) -> Trainer:
        start = files.member(self.member).fixed_for(self.rules).softened(_CONFIDENCE_KEPT)
        return Trainer([self.rules], self.games, self.seed, start, FROM_TRAINED)

    @property
    def _cache_entry(self) -> Path:
        start = files.digest(files.member(self.member))
        key = self.rules.model_dump(mode="json"), self.games, self.seed, start, _trainer_version()
        return (
            cache_folder() / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]}.practice"
        )

    def cached(self) -> Weights | None:
        """The weights, unless they are missing or damaged, which the archive's checksums show."""
        try:
            weights = files.read(self._cache_entry)
        except InputError:
            return None
        with suppress(OSError):
            self._cache_entry.touch()  # An entry that is in use is not pruned.
        return weights if isinstance(weights, Weights) else None

    def keep(self, weights: Weights) -> None:
        with suppress(OSError):
            cache_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
            write_whole(self._cache_entry, files.encode(weights, ""))
            prune(cache_folder(), "*.practice")


@cache
def _trainer_version() -> str:
    """It includes this package's source, so that an edited trainer never finds stale weights."""
    sources = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    return f"{version('daifugo')} {BEHAVIOUR_VERSION} {hashlib.sha256(sources).hexdigest()}"


@lru_cache(maxsize=64)
def practised(practice: Practice) -> Weights:
    """The weights of a practice, which is done now unless `practise` has left them in the cache."""
    if weights := practice.cached():
        return weights
    trainer = practice.trainer()
    for _ in trainer.run(usable_cores()):
        pass
    practice.keep(trainer.weights())
    return trainer.weights()


def practise(practices: Sequence[Practice], workers: int, progress: bool) -> None:
    """Put the weights of all these in the cache."""
    needed = [practice for practice in practices if not practice.cached()]
    if not needed:
        return
    games = sum(practice.games for practice in needed)
    if progress:
        notice = tr(
            "Practising first, by {games:,} games of self-play. Practices needed: {count:,}, of "
            "which {cached:,} are cached. practice=GAMES sets the length of each.",
            games=games,
            count=len(practices),
            cached=len(practices) - len(needed),
        )
        print(notice, file=sys.stderr)
    with progress_bar(games, GAMES, progress) as advance:
        _side_by_side(needed, workers, advance)


def _side_by_side(
    practices: Sequence[Practice], workers: int, advance: Callable[[int], None]
) -> None:
    """Practices share the workers, because one alone cannot use many."""
    at_once, stop, in_turn = min(len(practices), workers), StopFlag(), threading.Lock()

    def train(practice: Practice) -> None:
        with in_turn:
            trainer = practice.trainer()
        games_left = practice.games
        for played in trainer.run(workers // at_once):
            if stop.is_set():
                return
            with in_turn:
                advance(min(played, games_left))
            games_left -= played
        practice.keep(trainer.weights())

    with closing(in_order(train, practices, at_once, stop)) as finished:
        list(finished)
