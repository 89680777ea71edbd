"""The command for the casino games."""

from typing import Any

import click

from daifugo.cli.options import run_options, run_report_options, set_option
from daifugo.cli.studying import play_and_report
from daifugo.sim.language import tr


@click.command()
@click.argument("game", metavar="baccarat|double-up|blackjack")
@click.option("--rules", default="standard", show_default=True, metavar="standard|house|FILE")
@set_option
@click.option(
    "--strategy",
    metavar="SPEC",
    help="Blackjack: basic, tips or dealer. Double Up: optimal, wins:k=K or rank:limit=R.",
)
@click.option(
    "--chart", is_flag=True, help="Print the Blackjack strategy's chart, and play nothing."
)
@run_options(out_required=False, games_required=False)
@run_report_options
def casino(chart: bool, **arguments: Any) -> None:
    """Simulate Baccarat, Double Up or Blackjack. --games counts rounds."""
    from daifugo.experiments import casino as playing

    if chart:
        game, rules, strategy = arguments["game"], arguments["rules"], arguments["strategy"]
        click.echo(playing.chart(game, rules, strategy, arguments["options"]))
    elif arguments["games"] is None:
        raise click.UsageError(tr("Missing option '--games'."))
    else:
        play_and_report(playing.play_casino, arguments)
