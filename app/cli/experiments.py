"""The commands that play a run: `simulate`, `resume`, `study`, `compare`, `sweep` and `casino`."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from daifugo import requests
from daifugo.arguments import options_of, settings
from daifugo.cli.shared import Output, export_options, importing_without_gc, report_options
from daifugo.sim.errors import printable
from daifugo.sim.language import current_language, tr
from daifugo.sim.runner.commands import command_line

if TYPE_CHECKING:  # It is slow to import, and `--help` does not need it.
    from daifugo.sim.runner.run import RunResult

R = TypeVar("R", bound=requests.RunRequest)


def _summary(result: "RunResult", kept: bool = True) -> str:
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


def _play_and_report(
    play: Callable[[R], "RunResult"], kind: type[R], parsed: dict[str, Any]
) -> None:
    output, request = Output.from_command(parsed), kind.from_command(parsed)
    result = play(request)
    click.echo(_summary(result, kept=request.out is not None), err=True)
    output.show_if_finished(result)


@click.command()
@options_of(
    requests.SimulateRequest,
    out={"required": True, "help": "The run's folder."},
    overwrite={"help": "Replace the run that is in DIR."},
)
def simulate(**parsed: Any) -> None:
    """Play games, and store them as Parquet."""
    with importing_without_gc():
        from daifugo.analysis.games.sets import lineup_text
        from daifugo.analysis.render.rule_names import rules_text
        from daifugo.experiments.launch import reader_for
        from daifugo.experiments.simulate import play

    result = play(requests.SimulateRequest.from_command(parsed))
    (arm,) = result.folder.manifest.arms
    click.echo(printable(f"{tr('Rules')}: {rules_text(arm.rules)}"))
    click.echo(printable(tr("Players: {players}", players=lineup_text(arm.lineup))))
    click.echo(_summary(result))
    if parsed["hand"] and result.folder.finished:
        click.echo(printable(reader_for(result).page(0.95, current_language()).sections[0].answer))
    command = command_line(["daifugo", "report", result.folder.argument])
    click.echo(printable(tr("For the statistics: {command}", command=command)))


def _factors(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[Any]:
    """Like `settings`, but strategies and rule sets stay as they were typed, since they may hold paths."""
    from daifugo.experiments.factors import factor_named

    return [
        factor._replace(value=re.split("[=＝]", text, maxsplit=1)[-1])
        if factor_named(factor.key)
        else factor
        for factor, text in zip(settings(ctx, param, texts), texts, strict=True)
    ]


@click.command()
@options_of(requests.ResumeRequest, vary={"callback": _factors})
@report_options
def resume(**parsed: Any) -> None:
    """Finish a stored run of any kind, extend it, or add values to a sweep."""
    from daifugo.experiments.resume import play

    output = Output.from_command(parsed)
    result = play(requests.ResumeRequest.from_command(parsed))
    # `simulate` prints no report, so resuming its run prints one only if an option asks for it.
    is_experiment = result.folder.manifest.kind != "simulate"
    wants_report = is_experiment or output.as_json or bool(output.exports)
    click.echo(_summary(result), err=wants_report)
    if wants_report:
        output.show_if_finished(result)


@click.command()
@options_of(requests.StudyRequest)
@export_options
def study(**parsed: Any) -> None:
    """Measure the exchange, the lead, 都落ち, luck against skill, or who wins an event."""
    from daifugo.experiments.study import play

    _play_and_report(play, requests.StudyRequest, parsed)


@click.command()
@click.option(
    "--strategy",
    multiple=True,
    metavar="SPEC",
    help="One more to compare. A SPEC that starts with - must be given this way.",
)
@options_of(requests.CompareRequest)
@export_options
def compare(strategy: tuple[str, ...], **parsed: Any) -> None:
    """Compare strategies on duplicate deals. --games is for each matchup."""
    from daifugo.experiments.compare import play

    parsed["strategies"] = [*parsed["strategies"], *strategy]
    _play_and_report(play, requests.CompareRequest, parsed)


@click.command()
@options_of(requests.SweepRequest, vary={"callback": _factors})
@export_options
def sweep(**parsed: Any) -> None:
    """Play rule variants on shared deals. --games is for each cell."""
    from daifugo.experiments.sweep import play

    _play_and_report(play, requests.SweepRequest, parsed)


@click.command()
@click.option(
    "--chart", is_flag=True, help="Print the Blackjack strategy's chart, and play nothing."
)
@options_of(requests.CasinoRequest, games={"required": False})
@export_options
def casino(**parsed: Any) -> None:
    """Simulate Baccarat, Double Up or Blackjack. --games counts rounds."""
    from daifugo.experiments.casino import chart, play

    if parsed["chart"]:
        click.echo(chart(parsed["game"], parsed["rules"], parsed["strategy"], parsed["options"]))
    elif parsed["games"] is None:
        raise click.UsageError(tr("Missing option '--games'."))
    else:
        _play_and_report(play, requests.CasinoRequest, parsed)
