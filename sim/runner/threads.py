"""Work spread over threads, in bounded memory. Jitted loops and pyarrow both release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")


def usable_cores() -> int:
    """The cores that this process may use, which on a cluster is fewer than the machine has."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class StopFlag:
    """A word that jitted loops poll."""

    def __init__(self) -> None:
        self._word = np.zeros(1, np.int64)
        self.address: int = self._word.ctypes.data

    def set(self) -> None:
        self._word[0] = 1

    def is_set(self) -> bool:
        return bool(self._word[0])


def in_order(
    work: Callable[[T], R], items: Iterable[T], workers: int, stop: StopFlag | None = None
) -> Generator[R, None, None]:
    """Like `map`. When it ends early, for any reason, it sets `stop` and waits for the threads."""
    running: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        if stop:
            stop.set()
        pool.shutdown(cancel_futures=True)
