"""The `daifugo` command. Each subcommand imports what it needs when it runs."""

import errno
import io
import os
import signal
import sys
import warnings
from contextlib import suppress
from typing import Any, NoReturn

import click

from daifugo.cli import casino, learning, playing, reading, reference, resuming, studying
from daifugo.sim.errors import DaifugoError, DaifugoWarning, InputError, printable

WRONG_INPUT, FAILED, INTERRUPTED, TERMINATED = 2, 1, 130, 143


class _Daifugo(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def main(self, *arguments: Any, **more: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):  # A console that lacks 都落ち should not stop us.
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        try:
            return super().main(*arguments, **more)
        except OSError as error:  # Click itself leaves quietly when a pipe is closed.
            where = f"Cannot use {error.filename}" if error.filename else "Input or output failed"
            if not error.filename and error.errno in (errno.ENOSPC, errno.EFBIG):
                where = "Cannot write to standard output"
                with suppress(OSError):
                    sys.stdout.close()  # Or Python would try again at exit.
            _leave(f"Error: {where}: {error.strerror or error}.", error, FAILED)

    def invoke(self, ctx: click.Context) -> Any:
        before = signal.signal(signal.SIGTERM, _terminate)  # As a job scheduler sends at its limit.
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("default", DaifugoWarning)
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except DaifugoError as error:
            code = WRONG_INPUT if isinstance(error, InputError) else FAILED
            _leave(f"Error: {error}", error, code)
        except MemoryError as error:
            _leave("Error: Out of memory. Try fewer --workers, or a smaller design.", error, FAILED)
        except KeyboardInterrupt as error:
            _leave("Stopped.", error, TERMINATED if error.args else INTERRUPTED)
        finally:
            signal.signal(signal.SIGTERM, before)


def _terminate(number: int, frame: object) -> None:
    raise KeyboardInterrupt(number)


def _leave(message: str, error: BaseException, code: int) -> NoReturn:
    from daifugo.sim.runner.threads import any_left_running

    with suppress(OSError):
        click.echo(printable("\n".join([message, *getattr(error, "__notes__", ())])), err=True)
    if any_left_running():
        os._exit(code)
    sys.exit(code)


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    click.echo(printable(f"Note: {message}"), err=True)


@click.group(cls=_Daifugo, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="daifugo")
def main() -> None:
    """Simulate the card game Daifugo (大富豪), and measure what its rules do."""
    # --workers says how many cores to use, so the linear algebra must not take more.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


for _command in (
    playing.simulate,
    resuming.resume,
    reading.report,
    studying.study,
    studying.compare,
    studying.sweep,
    reading.replay,
    reading.verify,
    reference.rules,
    reference.strategies,
    learning.train,
    learning.uecda_client,
    casino.casino,
):
    main.add_command(_command)
