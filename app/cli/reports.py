"""The commands that read a stored run, `report`, `estimate` and `replay`, or a sheet, `import`."""

import json
import re
from typing import Any

import click

import daifugo
from daifugo.arguments import options_of
from daifugo.cli.shared import (
    Output,
    importing_without_gc,
    report_options,
)
from daifugo.requests import ImportRequest
from daifugo.sim.errors import InputError, printable
from daifugo.sim.language import tr
from daifugo.sim.runner.commands import command_line

_strategy_option = click.option(
    "--strategy",
    multiple=True,
    metavar="SPEC",
    help="Name again a strategy file that the run used.",
)


@click.command("import")
@options_of(ImportRequest)
def import_sheet(**parsed: Any) -> None:
    """Store a club's score sheet, CSV or xlsx, as a run that has places and no cards."""
    from daifugo.sheets.importing import store

    folder = store(ImportRequest.from_command(parsed)).folder
    people, sets = (
        folder.manifest.design["people"],
        folder.read_part(0, ["set"])["set"][-1].as_py() + 1,
    )
    sample = tr(
        "{games:,} games in {sets:,} sets, among {people:,} people",
        games=folder.manifest.games,
        sets=sets,
        people=len(people),
    )
    click.echo(printable(f"{sample}: {', '.join(people)}"))
    command = command_line(["daifugo", "report", folder.argument])
    click.echo(printable(tr("For the statistics: {command}", command=command)))


@click.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--beside",
    metavar="SPEC",
    help="For a score sheet: simulate its rules with this strategy as well.",
)
@_strategy_option
@report_options
def report(beside: str | None, **parsed: Any) -> None:
    """Give the statistics of a stored run, with their intervals."""
    with importing_without_gc():
        from daifugo.stored.run import load, reader_of

    output, run = Output.from_command(parsed), load(parsed["folder"])
    output.show_stored(
        reader_of(run if beside is None else run.beside(beside)).naming(parsed["strategy"])
    )


@click.command(
    help="Give the mean of a column or expression, by groups, with intervals.\n\n"
    "A row is one player's game. VALUE is a column, such as points or fell, or an expression, such "
    "as 'place == 1'. Other columns are strategy, seat, previous_place, dealt_jokers, dealt_twos, "
    "got_best, hand_strength and revolution_count; docs/reference/expressions.md lists them all."
)
@click.argument("folder", metavar="DIR")
@click.argument("value")
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="A column or expression to group by. May be repeated.",
)
@click.option(
    "--where",
    multiple=True,
    metavar="EXPR",
    help="Use only the rows for which this holds, such as 'previous_place == 1'.",
)
@_strategy_option
@report_options
def estimate(value: str, by: tuple[str, ...], where: tuple[str, ...], **parsed: Any) -> None:
    from daifugo.analysis.summaries.questions import AnswerReader
    from daifugo.stored.exchanges import ExchangeReader

    output = Output.from_command(parsed)
    conditions = [f"({each})" for each in where] if len(where) > 1 else where
    condition = " and ".join(conditions) if where else None
    run = ExchangeReader.open(parsed["folder"]).naming(parsed["strategy"])
    output.show_stored(AnswerReader(run, value, by, condition))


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
@_strategy_option
def replay(folder: str, output_format: str, **parsed: Any) -> None:
    """Show sets of a run turn by turn, as a transcript or as records."""
    for record in daifugo.replay(folder, **parsed):
        if output_format == "jsonl":
            click.echo(json.dumps(record))
        else:
            click.echo(daifugo.transcript(record) + "\n")
