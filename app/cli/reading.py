"""The commands that read runs and records."""

import json
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import click

import daifugo
from daifugo.cli.options import report_options
from daifugo.sim.errors import DaifugoWarning, InputError, printable
from daifugo.sim.language import current_language, tr

if TYPE_CHECKING:  # These are slow to import, and `--help` does not need them.
    from daifugo.analysis.reader import RunReader
    from daifugo.analysis.review import Review
    from daifugo.sim.runner.run import RunResult

MAX_FAILURES_SHOWN = 50


@dataclass(frozen=True)
class Report:
    """The options that say how a report is to be given."""

    as_json: bool
    html: str | None
    level: float

    @classmethod
    def taken_from(cls, arguments: dict[str, Any]) -> Self:
        """Remove these options from a command's, and check them before any game is played."""
        from daifugo.analysis.figures import check_level
        from daifugo.sim.runner.outputs import output_path

        request = cls(arguments.pop("as_json"), arguments.pop("html"), arguments.pop("level"))
        check_level(request.level)
        if request.html is not None:
            page = output_path(request.html, "--html")
            if page.suffix.lower() not in (".html", ".htm") and _holds_something_else(page):
                raise InputError(
                    tr("{path} exists, and is not a page. Name an .html file.", path=request.html)
                )
        return request

    def show(self, reader: "RunReader | Review") -> None:
        language = current_language()
        if self.as_json:
            click.echo(reader.figures(self.level).json())
        else:
            from daifugo.analysis.render.terminal import console, print_page

            print_page(reader.page(self.level, language), console())
        if self.html is not None:
            from daifugo.analysis.render.webpage import page_html

            _write_page(self.html, page_html(reader.page(self.level, language)))

    def show_if_finished(self, result: "RunResult") -> None:
        """Report on a run that was just played, unless other shards of it are still to come."""
        from daifugo.analysis.reader import RunReader

        if result.folder.finished:
            self.show(RunReader(result.folder, result.workers))


def _holds_something_else(path: Path) -> bool:
    """Whether a file is there that is neither empty nor one of our pages, known by their head."""
    from daifugo.analysis.render.webpage import SECURITY_POLICY

    try:
        with path.open("rb") as file:
            head = file.read(1024)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return bool(head) and SECURITY_POLICY.encode() not in head


def _write_page(name: str, text: str) -> None:
    from daifugo.sim.runner.outputs import output_path, save

    page = output_path(name, "--html")
    replaces_another = _holds_something_else(page)
    save(page, text.encode(), replace=True)
    if replaces_another:
        message = tr("{path} was not one of daifugo's pages, and has been replaced.", path=page)
        warnings.warn(message, DaifugoWarning, stacklevel=1)
    click.echo(printable(tr("Wrote {path}.", path=page)), err=True)


@click.command()
@click.argument("folder", metavar="DIR")
@report_options
def report(folder: str, **arguments: Any) -> None:
    """Give the statistics of a stored run, with their intervals."""
    from daifugo.analysis.reader import RunReader

    Report.taken_from(arguments).show(RunReader.open(folder))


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
