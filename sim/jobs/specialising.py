"""Speeding up a long run, with an engine that is compiled for its rules and its line-up.

The general engine reads the rules as it goes, and calls each strategy by its address. A specialised
one is the same code with the rules as constants and the strategies inlined, so it plays the same
games. It is compiled while the run goes on, and a table changes over to it between two parts.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache

from daifugo.sim.compiler.specialiser import Inlinable, Specialised, start_compiling
from daifugo.sim.engine.sets import play_game
from daifugo.sim.errors import unknown
from daifugo.sim.rules.options import MAX_PLAYERS

# Compiling takes about four seconds, and then saves about a sixth of the time. So it pays for a
# table that is expected to play for this long: if a core is idle, and if none is.
SECONDS_WITH_IDLE_CORE, SECONDS_WITH_NO_IDLE_CORE = 5, 30
MODES = ("auto", "always", "never")


def mode() -> str:
    chosen = os.environ.get("DAIFUGO_SPECIALISE") or "auto"
    if chosen not in MODES:
        raise unknown("DAIFUGO_SPECIALISE", chosen, MODES)
    return chosen


@cache
def general_engine() -> Inlinable:
    return Inlinable(play_game)


def engine_for(rulebook: bytes, addresses: Iterable[int]) -> Specialised:
    """`addresses` are those of the functions that choose each player's plays."""
    answers = [Inlinable.at.get(address) for address in addresses]
    # With every slot filled, a line-up of one strategy leaves nothing to choose at run time.
    spare_slots = answers[:1] * (MAX_PLAYERS - len(answers))
    return Specialised(general_engine(), rulebook, (*answers, *spare_slots))


def fastest(engine: Specialised) -> int:
    """The address of this engine if it has been compiled, or else of the general one."""
    return (mode() != "never" and engine.load()) or general_engine().address


@contextmanager
def compiling_meanwhile(seconds: Mapping[Specialised, float], idle_core: bool) -> Iterator[None]:
    """Compile the engines that are worth it, given the seconds for which each is expected to play."""
    enough = SECONDS_WITH_IDLE_CORE if idle_core else SECONDS_WITH_NO_IDLE_CORE
    worthwhile = [each for each in seconds if seconds[each] >= enough or mode() == "always"]
    missing = [each for each in worthwhile if not each.load()]
    if not missing or mode() == "never":
        yield
        return
    process = start_compiling(missing)
    try:
        if mode() == "always":
            process.wait()
        yield
    finally:
        process.kill()
        process.wait()
