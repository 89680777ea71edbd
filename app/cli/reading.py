"""The commands that read runs and records."""

import json
import re
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import click

import daifugo
from daifugo.cli.importing import long_lived_imports
from daifugo.cli.options import report_options
from daifugo.sim.errors import InputError, printable
from daifugo.sim.language import current_language, tr

if TYPE_CHECKING:  # These are slow to import, and `--help` does not need them.
    from daifugo.analysis.render.exports import Exports
    from daifugo.analysis.report import Reportable
    from daifugo.sim.runner.run import RunResult

MAX_FAILURES_SHOWN = 50


@dataclass(frozen=True)
class Report:
    """What `report_options` ask for: how a report is to be given."""

    as_json: bool
    exports: "Exports"
    level: float

    @classmethod
    def taken_from(cls, arguments: dict[str, Any]) -> Self:
        """Remove these options from a command's, and check them before any game is played."""
        from daifugo.analysis.render.exports import Exports
        from daifugo.analysis.stats.figures import check_level

        level = check_level(arguments.pop("level"))
        paths = {name: arguments.pop(name) for name in ("html", "csv", "latex", "figures")}
        run_folder = arguments.get("out") or arguments.get("folder")
        # A command that has --out needs --overwrite for its run as well.
        overwrite = arguments["overwrite"] if "out" in arguments else arguments.pop("overwrite")
        command = click.get_current_context().command.name or ""
        exports = Exports.checked(
            **paths, overwrite=overwrite, run_folder=run_folder, command=command
        )
        return cls(arguments.pop("as_json"), exports, level)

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
        from daifugo.analysis.reader import RunReader

        if result.folder.finished:
            self.show(RunReader(result.folder, result.workers))


@click.command()
@click.argument("folder", metavar="DIR")
@report_options
def report(**arguments: Any) -> None:
    """Give the statistics of a stored run, with their intervals."""
    with long_lived_imports():
        from daifugo.analysis.reader import RunReader

    Report.taken_from(arguments).show_stored(RunReader.open(arguments["folder"]))


def _parse_sets(ctx: click.Context, param: click.Parameter, text: str) -> int | slice:
    match = re.fullmatch(r"(\d{1,18})|(\d{0,18})[:：](\d{0,18})", text.strip())
    if not match:
        raise InputError(
            tr("--sets takes a set or a range, such as 7, 0:10 or 5:, not {given!r}.", given=text)
        )
    single, start, stop = match.groups()
    if single:
        return int(single)
    return slice(int(start) if start else None, int(stop) if stop else None)


@click.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--sets",
    default="0",
    show_default=True,
    metavar="A:B",
    callback=_parse_sets,
    help="Sets A to B-1, counted from 0; one set; or : for all.",
)
@click.option("--arm", type=int, metavar="N", help="Only this arm of a study, counted from 0.")
@click.option("--game", type=int, metavar="N", help="Only this game of each set, counted from 1.")
@click.option("--format", "output_format", type=click.Choice(["text", "jsonl"]), default="text")
@click.option("--legal", is_flag=True, help="List the legal plays at each turn.")
@click.option(
    "--strategy",
    multiple=True,
    metavar="SPEC",
    help="Name again a strategy file that the run used.",
)
def replay(folder: str, output_format: str, **arguments: Any) -> None:
    """Show sets of a run turn by turn, as a transcript or as records."""
    for record in daifugo.replay(folder, **arguments):
        if output_format == "jsonl":
            click.echo(json.dumps(record))
        else:
            click.echo(daifugo.transcript(record) + "\n")


@click.command()
@click.argument("file")
def verify(file: str) -> None:
    """Check a file of game records against the rules. Exits 1 if any fails."""
    verdict = daifugo.verify(file)
    for failure in verdict.failures[:MAX_FAILURES_SHOWN]:
        click.echo(printable(f"{file}, {failure}"))
    if not verdict:
        click.echo(
            tr(
                "{failed:,} of {total:,} records fail.",
                failed=len(verdict.failures),
                total=verdict.games,
            )
        )
        raise SystemExit(1)
    if verdict.games > 1:
        click.echo(tr("All {total:,} records hold.", total=verdict.games))
    else:
        click.echo(tr("The record holds."))
