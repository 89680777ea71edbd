"""The `daifugo` command. Each subcommand imports what it needs when it runs."""

import errno
import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NoReturn

import click

from daifugo.cli import experiments, play, reports, rules, strategies
from daifugo.cli.translation import click_in_language, lang_option, language_asked_for, translated
from daifugo.sim.errors import DaifugoError, DaifugoWarning, InputError, printable
from daifugo.sim.language import in_language_everywhere, tr

# The exit codes.
WRONG_INPUT, FAILED, INTERRUPTED, TERMINATED = 2, 1, 130, 143


class _Daifugo(click.Group):
    """The group of commands. It chooses the language, and turns errors into exit codes."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """The commands in the order in which they were added, where click would sort them."""
        return list(self.commands)

    def main(self, args: Sequence[str] | None = None, *more: Any, **keywords: Any) -> Any:
        # A console that cannot show Japanese gets escapes, instead of ending the command.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        try:
            language = language_asked_for(sys.argv[1:] if args is None else args)
        except InputError as error:
            _exit_with_error(str(error), error, WRONG_INPUT)
        # On Windows click would expand ~ and *, which are also part of expressions and of specs.
        keywords["windows_expand_args"] = False
        with in_language_everywhere(language), click_in_language(language):
            try:
                return click.Group.main(translated(self), args, *more, **keywords)
            except OSError as error:  # Click has already dealt with a closed pipe.
                _exit_with_os_error(error)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _sigterm_as_interrupt(), warnings.catch_warnings():
                warnings.simplefilter("default", DaifugoWarning)
                warnings.showwarning = partial(_show_warning, set())
                return super().invoke(ctx)
        except DaifugoError as error:
            code = WRONG_INPUT if isinstance(error, InputError) else FAILED
            _exit_with_error(str(error), error, code)
        except MemoryError as error:
            message = tr("Out of memory. Try fewer --workers, or a smaller design.")
            _exit_with_error(message, error, FAILED)
        except KeyboardInterrupt as error:
            by_sigterm = bool(error.args)
            _exit(tr("Stopped."), error, TERMINATED if by_sigterm else INTERRUPTED)


@contextmanager
def _sigterm_as_interrupt() -> Iterator[None]:
    """Stop as cleanly on SIGTERM, which a job scheduler sends at its time limit, as on Ctrl-C."""

    def interrupt(signal_number: int, frame: object) -> None:
        raise KeyboardInterrupt(signal_number)

    earlier_handler = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)


def _exit_with_os_error(error: OSError) -> NoReturn:
    reason = error.strerror or error
    if error.filename:
        message = tr("Cannot use {path}: {reason}.", path=error.filename, reason=reason)
    elif error.errno in (errno.ENOSPC, errno.EFBIG):
        message = tr("Cannot write to standard output: {reason}.", reason=reason)
        with suppress(OSError):
            sys.stdout.close()  # Python would otherwise try to write it again at exit.
    else:
        message = tr("Input or output failed: {reason}.", reason=reason)
    _exit_with_error(message, error, FAILED)


def _exit_with_error(message: str, error: BaseException, code: int) -> NoReturn:
    _exit(tr("Error: {message}", message=message), error, code)


def _exit(message: str, error: BaseException, code: int) -> NoReturn:
    """Print the message and the notes that were added to `error`, and end the process."""
    from daifugo.sim.runner.threads import any_left_running

    lines = [message, *getattr(error, "__notes__", ())]
    with suppress(OSError):
        click.echo(printable("\n".join(lines)), err=True)
    if any_left_running():  # A normal exit would wait for ever for a strategy that is stuck.
        os._exit(code)
    sys.exit(code)


def _show_warning(shown: set[str], message: Warning | str, *details: Any, **more: Any) -> None:
    """Show a note once, although each form of a report that is asked for gives it again."""
    if str(message) not in shown:
        shown.add(str(message))
        click.echo(printable(tr("Note: {message}", message=message)), err=True)


@click.group(cls=_Daifugo, context_settings={"help_option_names": ["-h", "--help"]})
@lang_option
@click.version_option(package_name="daifugo")
def main() -> None:
    """Simulate the card game Daifugo (大富豪), and measure what its rules do."""
    # --workers says how many cores to use, so the linear algebra must not take more.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's allocator would hand its pages back after each part, and the next would fetch them again.
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "10000")


for _command in (
    experiments.simulate,
    experiments.resume,
    reports.report,
    reports.estimate,
    reports.import_sheet,
    experiments.study,
    experiments.compare,
    experiments.sweep,
    play.advise,
    strategies.review,
    strategies.tune,
    reports.replay,
    rules.verify,
    rules.rules,
    strategies.strategies,
    strategies.train,
    play.uecda_client,
    play.play,
    experiments.casino,
):
    main.add_command(lang_option(_command))
