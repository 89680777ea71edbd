"""Which weights the players that practise are to use, while they are being seated.

The assignment is a context variable, so that it also reaches the tables that a searching player
sets up for its play-outs.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.manifest import ManifestPractice
from daifugo.sim.runner.weights_folder import WeightsFolder


@dataclass(frozen=True)
class Assignment:
    """A player that finds no entry for itself in `practice` practises as it is seated."""

    # The rules of the whole sets, which are not the table's if it only replays their positions.
    rules: Rules | None = None
    practice: Mapping[int, ManifestPractice] = field(default_factory=dict)  # By its games.
    training: int = 0
    folder: WeightsFolder | None = None
    most_games: int | None = None  # A test of a strategy cuts its practice short.


_current: ContextVar[Assignment | None] = ContextVar("assignment", default=None)


def current_assignment() -> Assignment:
    return _current.get() or Assignment()


@contextmanager
def assigning(**changes: Any) -> Iterator[None]:
    """Change these fields of the assignment, for the tables that are set up within."""
    token = _current.set(replace(current_assignment(), **changes))
    try:
        yield
    finally:
        _current.reset(token)
