"""What several commands share: the rule and report options, showing a report, and quick imports."""

import gc
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import click

from daifugo.arguments import F, options_of
from daifugo.requests import StudyRequest
from daifugo.sim.errors import printable
from daifugo.sim.language import current_language, tr

if TYPE_CHECKING:  # These are slow to import, and `--help` does not need them.
    from daifugo.analysis.render.exports import Exports
    from daifugo.analysis.report import Reportable
    from daifugo.sim.runner.run import RunResult


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    """One decorator that adds all these options, in this order."""

    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


# A command that has no request of its own borrows these declarations.
rule_options = options_of(StudyRequest, "rules", "options")
set_option = options_of(StudyRequest, "options")
level_option = options_of(StudyRequest, "level")

json_option = click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
export_options = _together(
    json_option,
    click.option("--html", metavar="FILE", help="Also write a self-contained page with charts."),
    click.option("--csv", metavar="FILE", help="Also write every figure as CSV."),
    click.option("--latex", metavar="FILE", help="Also write the tables as LaTeX, for booktabs."),
    click.option("--figures", metavar="DIR", help="Also write each chart here, as PDF and SVG."),
)
# A command that has --out has an --overwrite already, which serves for its exports too.
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace files that are not unedited exports."
)
report_options = _together(level_option, export_options, overwrite_option)


@dataclass(frozen=True)
class Output:
    """How a report is to be given: what is printed, and which files are written."""

    as_json: bool
    exports: "Exports"
    level: float

    @classmethod
    def from_command(cls, parsed: Mapping[str, Any]) -> Self:
        """Check these options of a command, before any game is played."""
        from daifugo.analysis.render.exports import Exports
        from daifugo.analysis.stats.figures import check_level

        level = check_level(parsed["level"])
        exports = Exports.checked(
            **{name: parsed[name] for name in ("html", "csv", "latex", "figures")},
            overwrite=parsed["overwrite"],
            run_folder=parsed.get("out") or parsed.get("folder"),
            command=click.get_current_context().command.name or "",
        )
        return cls(parsed["as_json"], exports, level)

    def show_stored(self, source: "Reportable") -> None:
        """Like `show`, but no games were played for it, so a refusal now loses nothing."""
        if self.exports.figures:
            self.exports.check_charts(source.page(self.level, current_language()))
        self.show(source)

    def show(self, source: "Reportable") -> None:
        """Print the report, and write each file that was asked for."""
        language = current_language()
        if self.as_json:
            click.echo(source.figures(self.level).json())
        else:
            from daifugo.analysis.render.terminal import console, print_page

            print_page(source.page(self.level, language), console())
        if self.exports:
            page_in, figures = partial(source.page, self.level), source.figures(self.level)
            for path in self.exports.write(page_in, language, figures):
                click.echo(printable(tr("Wrote {path}.", path=path)), err=True)

    def show_if_finished(self, result: "RunResult") -> None:
        """Report on a run that was just played, unless other shards of it are still to come."""
        from daifugo.experiments.launch import reader_for

        if result.folder.finished:
            self.show(reader_for(result))


def print_list(header: list[str], rows: list[list[str]], hint: str) -> None:
    """Print a table of text, and a hint under it."""
    from daifugo.analysis.render.page import TextTable
    from daifugo.analysis.render.terminal import console, grid, literal

    console().print(grid(TextTable(header, rows), numbers=False), literal(f"\n{hint}"))


@contextmanager
def importing_without_gc() -> Iterator[None]:
    """Keep Python's cycle collector away from all that the block imports.

    Modules last until the process ends, so searching them for garbage finds none. That search would
    take a fifth of a short run: partly while they load, and mostly at exit.
    """
    modules_before = len(sys.modules)
    gc.disable()
    try:
        yield
        # Freezing keeps garbage too, so a process that runs many commands must not do it each time.
        if len(sys.modules) > modules_before:
            gc.freeze()
    finally:
        gc.enable()
