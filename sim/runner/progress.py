"""Progress, on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from datetime import timedelta
from typing import Any

from numba.core import event

from daifugo.sim.language import tr, translatable
from daifugo.sim.runner.threads import SECONDS_BETWEEN_LOOKS

SECONDS_BETWEEN_LINES = 10
GAMES = translatable("games")


@contextmanager
def progress_bar(total: int, unit: str, shown: bool) -> Iterator[Callable[[int], None]]:
    """Yield the function to call with each amount done. `unit` is a message such as `GAMES`.

    A terminal gets a bar, and a log file gets a line now and then.
    """
    started = time.monotonic()
    done = 0

    def status() -> str:
        rate = done / max(time.monotonic() - started, 1e-9)
        left = timedelta(seconds=round((total - done) / rate)) if done else "?"
        return tr(
            "{done:,}/{total:,} {unit}, {rate:,.0f}/s, {left} left",
            done=done,
            total=total,
            unit=tr(unit),
            rate=rate,
            left=left,
        )

    def count(amount: int) -> None:
        nonlocal done
        done += amount

    if not shown:
        yield count
        return
    if not sys.stderr.isatty():
        with _heartbeat(status):
            yield count
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    columns = (BarColumn(bar_width=20), TaskProgressColumn(), "{task.description}")
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=5) as bar:
        task = bar.add_task(status(), total=total)

        def draw(amount: int) -> None:
            count(amount)
            bar.update(task, completed=done, description=status())

        yield draw


@contextmanager
def _heartbeat(status: Callable[[], str]) -> Iterator[None]:
    """Print the status at fixed intervals, so that even slow work shows a sign of life."""
    ended = threading.Event()

    def log() -> None:
        while not ended.wait(SECONDS_BETWEEN_LINES):
            print(status(), file=sys.stderr)

    thread = threading.Thread(target=copy_context().run, args=(log,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        while thread.is_alive():
            thread.join(SECONDS_BETWEEN_LOOKS)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, event: Any) -> None:
        if not _CompileNotice.announced:
            _CompileNotice.announced = True
            print(tr("Compiling. This happens once; later runs start at once."), file=sys.stderr)

    def on_end(self, event: Any) -> None:
        """Do nothing. Numba requires a listener to have this method."""


@contextmanager
def announcing_compilation(shown: bool) -> Iterator[None]:
    """Print a note, once in a process, if numba starts to compile."""
    if not shown:
        yield
        return
    with event.install_listener("numba:compile", _CompileNotice()):
        yield
