"""The `daifugo` command. Each subcommand imports what it needs when it runs."""

import io
import os
import signal
import sys
import warnings
from typing import Any

import click

from daifugo.cli import casino, learning, playing, reading, reference, studying
from daifugo.sim.errors import DaifugoError, DaifugoWarning, InputError, printable

WRONG_INPUT, FAILED, INTERRUPTED, TERMINATED = 2, 1, 130, 143


class _Daifugo(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):  # A console that lacks 都落ち should not stop us.
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        before = signal.signal(signal.SIGTERM, _terminate)  # As a job scheduler sends at its limit.
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("default", DaifugoWarning)
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except DaifugoError as error:
            click.echo(_with_notes(f"Error: {error}", error), err=True)
            ctx.exit(WRONG_INPUT if isinstance(error, InputError) else FAILED)
        except KeyboardInterrupt as error:
            click.echo(_with_notes("Stopped.", error), err=True)
            ctx.exit(TERMINATED if error.args else INTERRUPTED)
        finally:
            signal.signal(signal.SIGTERM, before)


def _terminate(number: int, frame: object) -> None:
    raise KeyboardInterrupt(number)


def _with_notes(message: str, error: BaseException) -> str:
    return printable("\n".join([message, *getattr(error, "__notes__", ())]))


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
