"""`daifugo simulate`, and the summary that every command prints after it has played a run."""

from typing import TYPE_CHECKING, Any

import click

from daifugo.cli.importing import long_lived_imports
from daifugo.cli.options import (
    record_option,
    rule_options,
    run_options,
    strategy_option,
    trainings_option,
)
from daifugo.sim.errors import printable
from daifugo.sim.language import tr
from daifugo.sim.runner.commands import command_line

if TYPE_CHECKING:  # It is slow to import, and `--help` does not need it.
    from daifugo.sim.runner.run import RunResult


def without_unused(arguments: dict[str, Any]) -> dict[str, Any]:
    """Leave out a repeatable option that was never given, so that the function's default holds."""
    return {name: value for name, value in arguments.items() if value != ()}


def summary(result: "RunResult", kept: bool = True) -> str:
    """Two lines: what was played, and where it is. `kept` is False for a temporary folder."""
    folder = result.folder
    played = tr(
        "Played {games:,} games in {seconds:.1f} s ({rate:,.0f} a second on {cores}), with seed "
        "{seed}.",
        games=result.rows_played,
        seconds=result.seconds,
        rate=result.rows_played / result.seconds,
        cores=tr("1 core") if result.workers == 1 else tr("{count} cores", count=result.workers),
        seed=folder.manifest.seed,
    )
    if kept:
        stored = tr("Stored {size:,.2f} MB in {path}.", size=folder.size() / 1e6, path=folder.path)
        if not folder.finished:
            stored += " " + tr("The run is unfinished until its other shards are there too.")
    else:
        stored = tr("The games are not kept: --out DIR would keep them.")
    return printable(f"{played}\n{stored}")


@click.command()
@rule_options
@strategy_option
@run_options(out_required=True)
@record_option
@trainings_option
def simulate(**arguments: Any) -> None:
    """Play games, and store them as Parquet."""
    with long_lived_imports():
        from daifugo.analysis.games.sets import lineup_text
        from daifugo.analysis.render.rule_names import rules_lines
        from daifugo.experiments.simulate import play_simulation

    result = play_simulation(**without_unused(arguments), progress=True)
    (arm,) = result.folder.manifest.arms
    for heading, text in rules_lines(arm.rules):
        click.echo(printable(f"{heading}: {text}"))
    click.echo(printable(tr("Players: {players}", players=lineup_text(arm.lineup))))
    click.echo(summary(result))
    command = command_line(["daifugo", "report", result.folder.argument])
    click.echo(printable(tr("For the statistics: {command}", command=command)))
