"""The commands that read runs and records."""

import json
import re
import warnings
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import click

import daifugo
from daifugo.cli.options import report_options
from daifugo.sim.errors import DaifugoWarning, InputError, printable

FAILURES_SHOWN = 50


@dataclass(frozen=True)
class Report:
    """How a report was asked for."""

    as_json: bool
    html: str | None
    level: float
    lang: str

    @classmethod
    def taken_from(cls, arguments: dict[str, Any]) -> Self:
        """Remove its options from a command's, and check them before any game is played."""
        from daifugo.analysis.figures import check_level
        from daifugo.analysis.render.words import Words
        from daifugo.sim.runner.outputs import output_path

        report = cls(*(arguments.pop(field.name) for field in fields(cls)))
        check_level(report.level)
        Words(report.lang)
        if report.html is not None:
            page = output_path(report.html, "--html")
            if page.suffix.lower() not in (".html", ".htm") and _holds_something_else(page):
                raise InputError(f"{report.html} exists, and is not a page. Name an .html file.")
        return report

    def show(self, run: "daifugo.Run") -> None:
        if self.as_json:
            click.echo(run._figures(self.level).json())
        else:
            from daifugo.analysis.render.terminal import console, print_page

            print_page(run._page(self.level, self.lang), console())
        if self.html is not None:
            _write_page(self.html, run.html(self.level, self.lang))


def _holds_something_else(path: Path) -> bool:
    """Whether a file is there that is neither empty nor one of our pages, known by their head."""
    from daifugo.analysis.render.webpage import _POLICY

    try:
        with path.open("rb") as file:
            head = file.read(1024)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return bool(head) and _POLICY.encode() not in head


def _write_page(name: str, text: str) -> None:
    from daifugo.sim.runner.outputs import output_path, save

    page = output_path(name, "--html")
    replaces_another = _holds_something_else(page)
    save(page, text.encode(), replace=True)
    if replaces_another:
        message = f"{page} was not one of daifugo's pages, and has been replaced."
        warnings.warn(message, DaifugoWarning, stacklevel=1)
    click.echo(printable(f"Wrote {page}."), err=True)


@click.command()
@click.argument("folder", metavar="DIR")
@report_options
def report(folder: str, **how: Any) -> None:
    """Give the statistics of a stored run, with their intervals."""
    Report.taken_from(how).show(daifugo.load(folder))


def _sets(ctx: click.Context, param: click.Parameter, text: str) -> int | slice:
    match = re.fullmatch(r"(\d{1,18})|(\d{0,18})[:：](\d{0,18})", text.strip())
    if not match:
        raise InputError(f"--sets takes a set or a range, such as 7, 0:10 or 5:, not {text!r}.")
    if match[1]:
        return int(match[1])
    return slice(*(int(end) if end else None for end in match.group(2, 3)))


@click.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--sets",
    default="0",
    show_default=True,
    metavar="A:B",
    callback=_sets,
    help="Sets A to B-1, counted from 0; one set; or : for all.",
)
@click.option("--format", "form", type=click.Choice(["text", "jsonl"]), default="text")
@click.option("--legal", is_flag=True, help="List the legal plays at each turn.")
@click.option(
    "--strategy",
    multiple=True,
    metavar="SPEC",
    help="Name again a strategy file that the run used.",
)
def replay(folder: str, form: str, **arguments: Any) -> None:
    """Show sets of a run turn by turn, as a transcript or as records."""
    for record in daifugo.replay(folder, **arguments):
        click.echo(json.dumps(record) if form == "jsonl" else daifugo.transcript(record) + "\n")


@click.command()
@click.argument("file")
def verify(file: str) -> None:
    """Check a file of game records against the rules. Exits 1 if any fails."""
    verdict = daifugo.verify(file)
    for failure in verdict.failures[:FAILURES_SHOWN]:
        click.echo(printable(f"{file}, {failure}"))
    if not verdict:
        click.echo(f"{len(verdict.failures):,} of {verdict.games:,} records fail.")
        raise SystemExit(1)
    click.echo(f"All {verdict.games:,} records hold." if verdict.games > 1 else "The record holds.")
