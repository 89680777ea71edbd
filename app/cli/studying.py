"""The commands that play a designed experiment and report on it."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from daifugo.cli.options import (
    record_option,
    rule_options,
    run_options,
    run_report_options,
    settings,
    strategy_option,
    trainings_option,
)
from daifugo.cli.playing import summary, without_unused
from daifugo.cli.reading import Report

if TYPE_CHECKING:  # It is slow to import, and `--help` does not need it.
    from daifugo.sim.runner.run import RunResult


def play_and_report(play: Callable[..., "RunResult"], arguments: dict[str, Any]) -> None:
    """Call `play` with a command's arguments, less the report's, and then show the report."""
    request = Report.taken_from(arguments)
    result = play(**without_unused(arguments), progress=True)
    click.echo(summary(result, kept=arguments["out"] is not None), err=True)
    request.show_if_finished(result)


@click.command()
@click.argument("name", metavar="exchange|first-player|miyako-ochi|event")
@rule_options
@strategy_option
@run_options(out_required=False)
@record_option
@trainings_option
@run_report_options
def study(**arguments: Any) -> None:
    """Measure the exchange, the lead, 都落ち, or who wins an event of several sets."""
    from daifugo.experiments.study import play_study

    play_and_report(play_study, arguments)


@click.command()
@click.argument("strategies", nargs=-1, metavar="SPEC...")
@click.option(
    "--strategy",
    multiple=True,
    metavar="SPEC",
    help="One more to compare. A SPEC that starts with - must be given this way.",
)
@click.option("--field", metavar="SPEC", help="Each takes one seat against copies of this.")
@click.option(
    "--precision",
    type=float,
    metavar="POINTS",
    help="Stop before --games once every comparison is known to this many points a game.",
)
@rule_options
@run_options(out_required=False)
@record_option
@trainings_option
@run_report_options
def compare(**arguments: Any) -> None:
    """Compare strategies on duplicate deals. --games is for each matchup."""
    from daifugo.experiments.compare import play_comparison

    arguments["strategies"] = [*arguments["strategies"], *arguments.pop("strategy")]
    play_and_report(partial(play_comparison, level=arguments["level"]), arguments)


def factors(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[Any]:
    """Like `settings`, but strategies stay as they were typed, since they may hold paths."""
    from daifugo.experiments.sweep import names_the_field

    return [
        factor._replace(value=re.split("[=＝]", text, maxsplit=1)[-1])
        if names_the_field(factor.key)
        else factor
        for factor, text in zip(settings(ctx, param, texts), texts, strict=True)
    ]


@click.command()
@click.option(
    "--vary",
    multiple=True,
    required=True,
    metavar="KEY=A,B,...",
    callback=factors,
    help="An option and its values; effects are against the first. May be repeated. "
    "strategy=SPEC,SPEC gives each effect for each field.",
)
@click.option(
    "--base",
    "base_options",
    multiple=True,
    metavar="KEY=VALUE",
    callback=settings,
    help="Like --set, for the base rules' own value of an option that is varied.",
)
@click.option("--one-at-a-time", is_flag=True, help="Each value alone, against the base rules.")
@click.option(
    "--challenger", metavar="SPEC", help="Also measure this strategy's edge over the field."
)
@rule_options
@strategy_option
@run_options(out_required=False)
@record_option
@trainings_option
@run_report_options
def sweep(**arguments: Any) -> None:
    """Play rule variants on shared deals. --games is for each cell."""
    from daifugo.experiments.sweep import play_sweep

    play_and_report(play_sweep, arguments)
