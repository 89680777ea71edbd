"""Speeding up a long run, with an engine that is compiled for its rules and its line-up.

The general engine reads the rules as it goes, and calls each strategy by its address. A specialised
one is the same code with the rules as constants and the strategies inlined, so it plays the same
games. It is compiled while the run goes on, and a table changes over to it between two parts.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from daifugo.sim.compiler.cache import cache_folder
from daifugo.sim.compiler.specialiser import Inlinable, Specialised, start_compiling
from daifugo.sim.engine.sets import play_game
from daifugo.sim.errors import DaifugoError, unknown
from daifugo.sim.language import tr
from daifugo.sim.rules.options import MAX_PLAYERS
from daifugo.sim.runner.threads import wait_for_process

GENERAL_ENGINE = Inlinable(play_game, _nrt=False)
# Compiling takes about four seconds, and then saves about an eighth of the time. So it pays for a
# table that is expected to play for this long: if a core is idle, and if none is.
SECONDS_WITH_IDLE_CORE, SECONDS_WITH_NO_IDLE_CORE = 5, 30
# A game that takes more microseconds is spent in a search or in plain Python, and gains nothing.
MAX_COST = 100
MODES = ("auto", "always", "never")


def mode() -> str:
    """With `always`, every run first waits for its engines. With `never`, none uses one."""
    chosen = os.environ.get("DAIFUGO_SPECIALISE") or "auto"
    if chosen not in MODES:
        raise unknown("DAIFUGO_SPECIALISE", chosen, MODES)
    return chosen


def engine_for(rulebook: bytes, addresses: Iterable[int]) -> Specialised:
    """`addresses` are those of the functions that choose each player's plays."""
    answers = [Inlinable.at.get(address) for address in addresses]
    # With every slot filled, a line-up of one strategy leaves nothing to choose at run time.
    spare_slots = answers[:1] * (MAX_PLAYERS - len(answers))
    return Specialised(GENERAL_ENGINE, rulebook, (*answers, *spare_slots))


def fastest(engine: Specialised) -> int:
    """The address of this engine if it has been compiled, or else of the general one."""
    return (mode() != "never" and engine.load()) or GENERAL_ENGINE.address


class Work(NamedTuple):
    """Some games that a run is going to play."""

    engine: Specialised
    games: int
    cost: float  # Roughly the microseconds that each takes.


def _worthwhile(work: Sequence[Work], idle_core: bool) -> list[Specialised]:
    if mode() != "auto":
        return [each.engine for each in work if mode() == "always"]
    seconds: dict[Specialised, float] = defaultdict(float)
    for each in work:
        if each.cost <= MAX_COST:
            seconds[each.engine] += each.games * each.cost / 1e6
    enough = SECONDS_WITH_IDLE_CORE if idle_core else SECONDS_WITH_NO_IDLE_CORE
    return [engine for engine in seconds if seconds[engine] >= enough]


def _require_compiled(engines: Sequence[Specialised]) -> None:
    if not all(each.load() for each in engines):
        message = tr(
            "DAIFUGO_SPECIALISE is always, but no engine could be compiled into {folder}.",
            folder=cache_folder(),
        )
        raise DaifugoError(message)


@contextmanager
def specialising_meanwhile(work: Sequence[Work], idle_core: bool) -> Iterator[None]:
    """Compile the engines that would repay it, for as long as the block lasts."""
    missing = [each for each in dict.fromkeys(_worthwhile(work, idle_core)) if not each.load()]
    if not missing:
        yield
        return
    process = start_compiling(missing)
    try:
        if mode() == "always":
            wait_for_process(process)
            _require_compiled(missing)
        yield
    finally:
        process.kill()
        process.wait()
