"""Shortening a first run: a second process compiles the engine while this one compiles the players.

Numba compiles one function at a time in a process, so a thread would not help. The two processes
meet only in the disk cache. If the second fails, this one finds nothing there and does the work.
"""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from daifugo.sim.compiler.processes import start_python
from daifugo.sim.compiler.records import allocate
from daifugo.sim.engine.sets import Session, play_sets
from daifugo.sim.engine.state import Player
from daifugo.sim.jobs.columns import Columns
from daifugo.sim.jobs.specialising import GENERAL_ENGINE
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.threads import usable_cores, wait_for_process


def _no_sets() -> tuple[Any, ...]:
    """Arguments with which `play_sets` plays nothing."""
    results = Columns([Rules()], record=False, has_arms=False).allocate(0)
    return allocate(Session), allocate(Player), GENERAL_ENGINE.address, results, 0, 0, 0, 0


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
    """If the block compiles anything, have the engine in the disk cache by the time that it ends."""
    compiler = _EngineCompiler()
    try:
        with event.install_listener("numba:compile", compiler):
            yield
        if compiler.process:
            wait_for_process(compiler.process)
    finally:
        if compiler.process:
            compiler.process.kill()
            compiler.process.wait()


if __name__ == "__main__":
    play_sets(*_no_sets())
