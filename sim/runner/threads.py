"""Work spread over threads in bounded memory, and waits that Ctrl-C can interrupt.

Threads are enough, because jitted loops and pyarrow both release the GIL.
"""

import math
import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import copy_context
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import numpy as np

from daifugo.sim.language import tr

T = TypeVar("T")
R = TypeVar("R")

# How long to wait for stopped threads before printing a note, and then before giving up on them.
SECONDS_BEFORE_SAYING, SECONDS_BEFORE_LEAVING = 1, 4
# On Windows, Ctrl-C does not interrupt a wait. So every wait is cut into pieces of this length.
SECONDS_BETWEEN_LOOKS = 0.1
_told_to_stop: set[Future[Any]] = set()


def usable_cores() -> int:
    """The cores that this process may use, which on a cluster is fewer than the machine has."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class StopFlag:
    """An integer in memory, which jitted loops poll at `address` to learn that they should stop."""

    def __init__(self) -> None:
        self._flag = np.zeros(1, np.int64)
        self.address: int = self._flag.ctypes.data

    def set(self) -> None:
        self._flag[0] = 1

    def is_set(self) -> bool:
        return bool(self._flag[0])


def in_order(
    work: Callable[[T], R], items: Iterable[T], workers: int, stop: StopFlag | None = None
) -> Generator[R, None, None]:
    """Like `map`. When it ends early, for any reason, it sets `stop` and waits for the threads."""
    running: deque[Future[R]] = deque()
    # Ctrl-C can come after a call has begun and before it is in `running`, so each call lists itself.
    begun: set[Future[None]] = set()

    def listed(item: T) -> R:
        begun.add(ended := Future[None]())
        try:
            return work(item)
        finally:
            begun.discard(ended)
            ended.set_result(None)

    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            # The copied context carries the caller's language into the thread.
            running.append(pool.submit(copy_context().run, listed, item))
            if len(running) > 2 * workers:
                yield _result(running[0])
                running.popleft()
        while running:
            yield _result(running[0])
            running.popleft()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        if stop:
            stop.set()
            _wait_for_stop(list(begun))
        else:
            _all_done([future for future in running if not future.cancelled()])
            _all_done(list(begun))
            pool.shutdown()


def _result(future: Future[R]) -> R:
    _all_done([future])
    return future.result(timeout=0)


def _all_done(futures: Collection[Future[Any]], seconds: float = math.inf) -> bool:
    """Wait for the futures, and give False if that many seconds pass first."""
    deadline = time.monotonic() + seconds
    while wait(futures, SECONDS_BETWEEN_LOOKS).not_done:
        if time.monotonic() >= deadline:
            return False
    return True


def _wait_for_stop(busy: list[Future[Any]]) -> None:
    """A thread cannot be ended from outside, so one whose strategy never returns is left."""
    for future in busy:
        _told_to_stop.add(future)
        future.add_done_callback(_told_to_stop.discard)
    if not _all_done(busy, SECONDS_BEFORE_SAYING):
        print(
            tr(
                "Stopping. A strategy has not finished its move, and may be in an endless loop. "
                "Waiting {seconds} s more for it; Ctrl-C ends the wait.",
                seconds=SECONDS_BEFORE_LEAVING,
            ),
            file=sys.stderr,
        )
        _all_done(busy, SECONDS_BEFORE_LEAVING)


def wait_for_process(process: subprocess.Popen[bytes]) -> None:
    while process.poll() is None:
        with suppress(subprocess.TimeoutExpired):
            process.wait(SECONDS_BETWEEN_LOOKS)


def kill_process(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    wait_for_process(process)


def next_from(queue: SimpleQueue[T]) -> T:
    """Wait for the queue's next item."""
    while True:
        with suppress(Empty):
            return queue.get(timeout=SECONDS_BETWEEN_LOOKS)


def any_left_running() -> bool:
    """Whether a thread has not stopped when told to. Python would wait for it at exit."""
    return bool(_told_to_stop)
