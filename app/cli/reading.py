"""The commands that read runs and records."""

import json
import re
from typing import Any

import click

import daifugo
from daifugo.cli.options import report_options
from daifugo.sim.errors import InputError, printable

FAILURES_SHOWN = 50


def show_report(run: "daifugo.Run", as_json: bool, level: float, lang: str) -> None:
    if as_json:
        click.echo(run._figures(level).json())
    else:
        from daifugo.analysis.terminal import console, print_page

        print_page(run._page(level, lang), console())


@click.command()
@click.argument("folder", metavar="DIR")
@report_options
def report(folder: str, **how: Any) -> None:
    """Give the statistics of a stored run, with their intervals."""
    show_report(daifugo.load(folder), **how)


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
