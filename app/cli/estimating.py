"""The command that answers a user's own question."""

from typing import Any

import click

from daifugo.cli.options import report_options
from daifugo.cli.reading import Report


@click.command(
    help="Give the mean of a column or expression, by groups, with intervals.\n\n"
    "A row is one player's game. VALUE is a column, such as points or fell, or an expression, such "
    "as 'place == 1'. Other columns are strategy, seat, previous_place, dealt_jokers, dealt_twos, "
    "dealt_pairs and revolution_count; docs/reference/expressions.md lists them all."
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
@report_options
def estimate(value: str, by: tuple[str, ...], where: tuple[str, ...], **arguments: Any) -> None:
    from daifugo.analysis.questions import AnswerReader
    from daifugo.analysis.reader import RunReader

    request = Report.taken_from(arguments)
    conditions = [f"({each})" for each in where] if len(where) > 1 else where
    condition = " and ".join(conditions) if where else None
    request.show_stored(AnswerReader(RunReader.open(arguments["folder"]), value, by, condition))
