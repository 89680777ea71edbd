"""The commands that play runs."""

from typing import Any

import click

import daifugo
from daifugo.cli.options import record_option, rule_options, run_options, strategy_option
from daifugo.sim.errors import printable
from daifugo.sim.runner.commands import command_line


def given(**arguments: Any) -> dict[str, Any]:
    """Leave out a repeatable option that was never given, so that the function's default holds."""
    return {name: value for name, value in arguments.items() if value != ()}


def summary(run: "daifugo.Run", kept: bool = True) -> str:
    outcome, manifest = run._outcome, run.manifest
    assert outcome
    rate, cores = outcome.rows / outcome.seconds, outcome.workers
    stored = f"Stored {outcome.folder.size() / 1e6:,.2f} MB in {run.path}."
    if not run.finished:
        stored += " The run is unfinished until its other shards are there too."
    return printable(
        f"Played {outcome.rows:,} games in {outcome.seconds:.1f} s ({rate:,.0f} a second on "
        f"{cores} core{'s' * (cores > 1)}), with seed {manifest['seed']}.\n"
        + (stored if kept else "The games are not kept: --out DIR would keep them.")
    )


@click.command()
@rule_options
@strategy_option
@run_options(out_required=True)
@record_option
def simulate(**arguments: Any) -> None:
    """Play games, and store them as Parquet."""
    from daifugo.analysis.sets import lineup_text, stored_arms
    from daifugo.sim.rules.loading import DAIFUGO

    run = daifugo.simulate(**given(**arguments), progress=True)
    (arm,) = stored_arms(run._folder.manifest)
    click.echo(
        printable(f"Rules: {DAIFUGO.describe(arm.rules)}\nPlayers: {lineup_text(arm.lineup)}")
    )
    click.echo(summary(run))
    report = command_line(["daifugo", "report", run._folder.argument])
    click.echo(printable(f"For the statistics: {report}"))
