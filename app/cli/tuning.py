"""The command that searches a strategy's parameters."""

from typing import Any

import click

from daifugo.cli.options import COUNT, report_options, rule_options
from daifugo.cli.reading import Report
from daifugo.sim.errors import printable


@click.command()
@click.argument("strategy", metavar="SPEC")
@click.option(
    "--range",
    "ranges",
    multiple=True,
    required=True,
    metavar="NAME=LOW:HIGH",
    help="A numeric parameter to search, and its ends. May be repeated.",
)
@click.option("--field", required=True, metavar="SPEC", help="Plays the other seats.")
@rule_options
@click.option(
    "--games",
    type=COUNT,
    required=True,
    help="The most to play in all, the final scoring included.",
)
@click.option("--seed", type=int, metavar="K", help="Drawn and shown if not given.")
@click.option("--workers", type=int, metavar="W", help="Cores to use.  [default: all]")
@report_options
def tune(**arguments: Any) -> None:
    """Search a strategy's parameters, and score the best on new deals."""
    from daifugo.tuning.tune import play_tuning

    request = Report.taken_from(arguments)
    tuning = play_tuning(**arguments, progress=True)
    request.show(tuning)
    if not request.as_json:  # The report wraps a long spec, so it is given again on one line.
        click.echo(printable(tuning.best_line))
