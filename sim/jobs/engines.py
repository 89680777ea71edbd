"""The compiled engines that a table plays with: the general one, and specialised ones.

The general engine reads the rules as it goes, and calls each strategy by its address. On a first
run, a second process compiles it while this one compiles the players.

A specialised engine is the same code with the rules as constants and the strategies inlined, so it
plays the same games. It is compiled while a long run goes on, and a table changes over to it
between two parts.
"""

import os
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from numba.core import event

from daifugo.sim.compiler.cache import cache_folder, start_python
from daifugo.sim.compiler.records import allocate
from daifugo.sim.compiler.specialiser import Inlinable, Specialised, start_compiling
from daifugo.sim.engine.sets import Session, play_game, play_sets
from daifugo.sim.engine.state import Player
from daifugo.sim.errors import DaifugoError, unknown
from daifugo.sim.language import tr
from daifugo.sim.rules.options import MAX_PLAYERS, Rules
from daifugo.sim.runner.threads import kill_process, usable_cores, wait_for_process

GENERAL_ENGINE = Inlinable(play_game, _nrt=False)
# Compiling takes about four seconds, and then saves about an eighth of the time. So it pays for a
# table that is expected to play for this long: if a core is idle, and if none is.
SECONDS_WITH_IDLE_CORE, SECONDS_WITH_NO_IDLE_CORE = 5, 30
# A game that takes more microseconds is spent in a search or in plain Python, and gains nothing.
MAX_COST = 100
MODES = ("auto", "always", "never")


class _EngineCompiler(event.Listener):  # type: ignore[misc]
    """Starts the second process when numba first has something to compile."""

    has_looked = False
    process: subprocess.Popen[bytes] | None = None

    def on_start(self, event: Any) -> None:
        if self.has_looked:
            return
        self.has_looked = True
        if usable_cores() > 1 and not GENERAL_ENGINE.is_compiled:
            self.process = start_python("-m", __name__)

    def on_end(self, event: Any) -> None:
        """Do nothing. Numba requires a listener to have this method."""


@contextmanager
def compiling_engine_meanwhile() -> Iterator[None]:
    """If the block compiles anything, have the engine in the disk cache by the time that it ends.

    Numba compiles one function at a time in a process, so a thread would not help. The two processes
    meet only in the cache. If the second fails, this one finds nothing there and does the work.
    """
    compiler = _EngineCompiler()
    try:
        with event.install_listener("numba:compile", compiler):
            yield
        if compiler.process:
            wait_for_process(compiler.process)
    finally:
        if compiler.process:
            kill_process(compiler.process)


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
def specialising_meanwhile(
    work: Sequence[Work], idle_core: bool, wait: bool = False
) -> Iterator[None]:
    """Compile the engines that would repay it, for as long as the block lasts, or with `wait` before it."""
    missing = [each for each in dict.fromkeys(_worthwhile(work, idle_core)) if not each.load()]
    if not missing:
        yield
        return
    process = start_compiling(missing)
    try:
        if wait or mode() == "always":
            wait_for_process(process)
        if mode() == "always":
            _require_compiled(missing)
        yield
    finally:
        kill_process(process)


def _compile_general_engine() -> None:
    """Play no sets, which compiles the engine and the loop around it."""
    from daifugo.sim.jobs.columns import Columns  # A table that stores nothing needs no pyarrow.

    results = Columns([Rules()], record=False, has_arms=False).allocate(0)
    play_sets(
        allocate(Session), allocate(Player), GENERAL_ENGINE.address, results, 0, 0, (0, 0, 1), 0
    )


if __name__ == "__main__":
    _compile_general_engine()
