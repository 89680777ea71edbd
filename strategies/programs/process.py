"""An outside program's process, which is watched while it is waited for, and never left behind."""

import ctypes
import os
import signal
import subprocess
import threading
import time
import weakref
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from daifugo.sim.errors import ProgramError
from daifugo.sim.language import tr
from daifugo.sim.runner.threads import SECONDS_BETWEEN_LOOKS

ERROR_BYTES, ERROR_LINES = 2000, 10  # An error shows so much of the end of its standard error.
SECONDS_TO_LEAVE = 0.5  # A program whose input is closed gets so long to end by itself.


class Process:
    """A running command, with no shell. Its input and output are pipes, or else go nowhere.

    Its owner blocks on reading, which is quick and works on every system. So a second thread kills
    it if it has been `waited_for` too long, or if the run is being stopped, and the read then ends.
    """

    def __init__(self, words: Sequence[str], folder: Path, timeout: float, *, piped: bool) -> None:
        stream = subprocess.PIPE if piped else subprocess.DEVNULL
        try:
            # In a session of its own, Ctrl-C reaches only us, and its children can be ended with it.
            self.child = subprocess.Popen(
                words,
                stdin=stream,
                stdout=stream,
                stderr=subprocess.PIPE,
                cwd=folder,
                start_new_session=True,
            )
        except OSError as error:
            raise ProgramError(
                tr("it cannot be started: {reason}.", reason=error.strerror)
            ) from None
        self._watch = _Watch(self.child, timeout)
        self.close = weakref.finalize(self, self._watch.end, SECONDS_TO_LEAVE if piped else 0)

    def waited_for(self, stop_address: int) -> None:
        """A wait begins. `stop_address` is that of the run's stop flag, or 0."""
        self._watch.wait = time.monotonic(), stop_address

    def has_answered(self) -> None:
        self._watch.wait = None

    @property
    def cpu_seconds(self) -> float:
        """With those of any programs that it has started."""
        with suppress(psutil.Error):
            parent = psutil.Process(self.child.pid)
            return sum(
                sum(each.cpu_times()[:4]) for each in (parent, *parent.children(recursive=True))
            )
        return 0.0

    def failure(self, problem: str = "") -> ProgramError:
        """End it, and give the error. With no `problem`, it has fallen silent."""
        watch = self._watch
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(0 if problem else SECONDS_TO_LEAVE)
        code = self.child.poll()
        self.close.detach()
        watch.end(0)
        if watch.has_timed_out:
            problem = tr(
                "it gave no answer in {seconds:g} s. timeout=SECONDS allows more.",
                seconds=watch.timeout,
            )
        elif not problem and code is None:
            problem = tr("it closed its end of the connection.")
        error = ProgramError(problem or tr("it ended, with the exit code {code}.", code=code))
        lines = b"".join(watch.errors)[-ERROR_BYTES:].decode(errors="replace").splitlines()
        error.errors = "\n".join(lines[-ERROR_LINES:])
        return error


class _Watch:
    """The threads around a child. They must not refer to its `Process`, which ends it when dropped."""

    def __init__(self, child: "subprocess.Popen[bytes]", timeout: float) -> None:
        self._child, self.timeout = child, timeout
        self.wait: tuple[float, int] | None = None  # When it began, and the stop flag's address.
        self.has_timed_out = False
        self.errors: deque[bytes] = deque(maxlen=ERROR_BYTES)
        self._has_ended = threading.Event()
        self._reader = threading.Thread(target=self._keep_errors, args=[child.stderr], daemon=True)
        self._reader.start()
        threading.Thread(target=self._watch, daemon=True).start()

    def _keep_errors(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 1 << 16):
                self.errors.append(chunk[-ERROR_BYTES:])

    def _watch(self) -> None:
        while not self._has_ended.wait(SECONDS_BETWEEN_LOOKS):
            if wait := self.wait:
                since, stop_address = wait
                self.has_timed_out = time.monotonic() - since > self.timeout
                is_stopping = stop_address and ctypes.c_int64.from_address(stop_address).value
                # A child of its own may hold its output open after it has ended.
                if self.has_timed_out or is_stopping or self._child.poll() is not None:
                    return self._kill()

    def _kill(self) -> None:
        with suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(self._child.pid, signal.SIGKILL)
            self._child.kill()

    def end(self, seconds_to_leave: float) -> None:
        child = self._child
        self._has_ended.set()
        if self.wait:  # Another thread may be blocked on its pipes, which could then not be closed.
            self._kill()
        with suppress(OSError, subprocess.TimeoutExpired):
            if child.stdin:
                child.stdin.close()
            child.wait(seconds_to_leave)
        self._kill()
        child.wait()
        self._reader.join(SECONDS_TO_LEAVE)
        if child.stdout:
            child.stdout.close()
