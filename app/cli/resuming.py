"""The command that continues a stored run."""

from typing import Any

import click

from daifugo.cli.options import COUNT, report_options
from daifugo.cli.playing import summary
from daifugo.cli.reading import Report


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--games", type=COUNT, help="Extend the run to this many in all.")
@click.option(
    "--strategy",
    multiple=True,
    metavar="SPEC",
    help="Name again a strategy file that the run used. May be repeated.",
)
@click.option("--workers", type=int, metavar="W", help="Cores to use.  [default: all]")
@click.option("--shard", metavar="I/N", help="Play only the I-th of N shares, from 1.")
@click.option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster.")
@report_options
def resume(**arguments: Any) -> None:
    """Finish a stored run of any kind, or extend it."""
    from daifugo.experiments import resume as resuming

    request = Report.taken_from(arguments)
    result = resuming.resume(**arguments, progress=True)
    # `simulate` prints no report, so resuming its run prints one only if an option asks for it.
    is_experiment = result.folder.manifest.kind != "simulate"
    wants_report = is_experiment or request.as_json or bool(request.exports)
    click.echo(summary(result), err=wants_report)
    if wants_report:
        request.show_if_finished(result)
