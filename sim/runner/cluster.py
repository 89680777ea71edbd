"""Parts played on a Dask cluster. Workers send them back, so they need no shared disk."""

import pickle
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import ExitStack
from functools import lru_cache
from typing import Any

from daifugo.sim.errors import DaifugoError, InputError
from daifugo.sim.runner.claim import differences
from daifugo.sim.runner.job import Job, Order, make_part
from daifugo.sim.runner.threads import StopFlag

CONNECT_SECONDS = 15
_unpacking = threading.Lock()


def connect(scheduler: Any, stack: ExitStack) -> Any:
    """A client that is given stays open. One that is made for an address closes with `stack`."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A scheduler needs Dask. Install daifugo with its extra: pip install '.[cluster]'"
        ) from None
    if isinstance(scheduler, Client):
        return scheduler
    try:
        return stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None


def cores(client: Any) -> int:
    return sum(client.nthreads().values())


def parts_from(
    client: Any, job: Job, orders: Iterable[Order]
) -> Generator[bytes | None, None, None]:
    """In order. Dask plays a part again if its worker dies."""
    import cloudpickle
    from distributed import KilledWorker

    try:
        packed = cloudpickle.dumps((job, job.describe()))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"A strategy cannot be sent to the workers: {error}. Put it in a file."
        ) from None
    running: deque[Any] = deque()
    try:
        for order in orders:
            running.append(client.submit(_make_part, packed, order, pure=False))
            while len(running) > 3 * max(cores(client), 1):
                yield running[0].result()
                running.popleft()
        while running:
            yield running[0].result()
            running.popleft()
    except (KilledWorker, OSError, CancelledError) as error:
        raise DaifugoError(f"The cluster failed: {error}") from None
    finally:
        running.clear()  # Dask cancels a task that nobody holds.


@lru_cache(maxsize=4)
def _unpacked(packed: bytes) -> Job:
    job, expected = pickle.loads(packed)
    if moved := [fact for fact in differences(expected, job.describe()) if "version" in fact]:
        raise DaifugoError(f"A worker has another release of daifugo: {moved[0]}.")
    return job


def _make_part(packed: bytes, order: Order) -> bytes | None:
    with _unpacking:
        job = _unpacked(packed)
    return make_part(job, order, StopFlag())
