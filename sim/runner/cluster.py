"""Parts played on a Dask cluster. Workers send them back, so they need no shared disk."""

import logging
import pickle
import threading
import warnings
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from functools import lru_cache
from typing import Any

from daifugo.sim.errors import DaifugoError, DaifugoWarning, InputError, describe_exception
from daifugo.sim.language import current_language, in_language, tr
from daifugo.sim.runner.compatibility import differences
from daifugo.sim.runner.job import Job, Order, make_part
from daifugo.sim.runner.threads import StopFlag

CONNECT_SECONDS = 15
POLL_SECONDS = 0.5  # On Windows, Ctrl-C is noticed only between waits.
_unpacking = threading.Lock()


def connect(scheduler: Any, stack: ExitStack) -> Any:
    """A client that is given stays open. One that is made for an address closes with `stack`."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            tr("A scheduler needs Dask. Install daifugo with its extra: pip install '.[cluster]'")
        ) from None
    if isinstance(scheduler, Client):
        return scheduler
    # The client logs a traceback when it loses its scheduler, and our own error says as much.
    log = logging.getLogger("distributed.client")
    log.addFilter(_has_no_traceback)
    stack.callback(log.removeFilter, _has_no_traceback)
    try:
        return stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            tr(
                "Cannot reach a Dask scheduler at {address}: {error}",
                address=scheduler,
                error=error,
            )
        ) from None


def _has_no_traceback(record: logging.LogRecord) -> bool:
    return not record.exc_info


def cores(client: Any) -> int:
    return sum(client.nthreads().values())


def parts_from(
    client: Any, job: Job, orders: Iterable[Order], blocks: int
) -> Generator[bytes | None, None, None]:
    """Yield each order's encoded part, in order. Dask plays a part again if its worker dies.

    `blocks` is how many the orders have in all.
    """
    import cloudpickle
    from distributed import KilledWorker

    try:
        packed = cloudpickle.dumps((job, job.describe(), blocks // max(len(client.nthreads()), 1)))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            tr("A strategy cannot be sent to the workers: {error}. Put it in a file.", error=error)
        ) from None

    # A nested function travels by value, so a worker without daifugo can run it and say so.
    def task(job: bytes, order: bytes, language: str) -> bytes | str | Exception | None:
        try:
            from daifugo.sim.runner.cluster import make_packed_part

            return make_packed_part(job, order, language)
        except ImportError as error:
            return str(error)

    running: deque[Any] = deque()
    try:
        # The job may hold many weights, so it is sent once and not with each order.
        sent = client.submit(bytes, packed, pure=False)
        for order in orders:
            running.append(
                client.submit(task, sent, pickle.dumps(order), current_language(), pure=False)
            )
            while len(running) > 3 * max(cores(client), 1):
                yield _result(client, running[0])
                running.popleft()
        while running:
            yield _result(client, running[0])
            running.popleft()
    except (KilledWorker, OSError, CancelledError) as error:
        raise DaifugoError(tr("The cluster failed: {error}", error=error)) from None
    finally:
        running.clear()  # Dask cancels a task that nobody holds.


def _result(client: Any, future: Any) -> bytes | None:
    """Wait for a task. A task that returns text could not import something."""
    warned = False
    while not future.done():
        if not warned and not cores(client):
            warned = True
            message = tr("The Dask cluster has no workers. Waiting for one to join.")
            warnings.warn(message, DaifugoWarning, stacklevel=1)
        with suppress(TimeoutError):
            future.exception(POLL_SECONDS)
    result: bytes | str | Exception | None = future.result()
    if isinstance(result, Exception):
        raise result
    if isinstance(result, str):
        raise DaifugoError(
            tr(
                "A worker cannot play: {error}. Install this release of daifugo, and all that the "
                "strategies import, on every worker.",
                error=result,
            )
        )
    return result


@lru_cache(maxsize=4)
def _unpacked(packed: bytes) -> Job:
    job, expected, own_blocks = pickle.loads(packed)
    found = differences(expected.as_json(), job.describe().as_json())
    if mismatches := [fact for fact in found if "version" in fact]:
        raise DaifugoError(
            tr("A worker has another release of daifugo: {difference}.", difference=mismatches[0])
        )
    # Machine code suits one kind of processor, so each worker compiles its own, if its share repays it.
    with job.speeding_up(own_blocks, idle_core=False, wait=True):
        return job


def make_packed_part(packed: bytes, order: bytes, language: str) -> bytes | Exception | None:
    """Play a pickled job's part on a worker, with any error in the client's language.

    The error is returned, because Dask prints the traceback of one that is raised.
    """
    with in_language(language):
        try:
            with _unpacking:
                job = _unpacked(packed)
            return make_part(job, pickle.loads(order), StopFlag())
        except ImportError:
            raise  # The task deals with this, since daifugo itself may be what is missing.
        except (DaifugoError, MemoryError) as error:
            return error.with_traceback(None)
        except Exception as error:
            return DaifugoError(tr("The cluster failed: {error}", error=describe_exception(error)))
