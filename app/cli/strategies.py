"""The commands that work on a strategy: `strategies`, `tune`, `review` and `train`."""

from typing import Any

import click

import daifugo
from daifugo import requests
from daifugo.arguments import COUNT, options_of
from daifugo.cli.shared import (
    Output,
    export_options,
    overwrite_option,
    print_list,
    rule_options,
)
from daifugo.sim.errors import printable
from daifugo.sim.language import tr


@click.command()
@click.option(
    "--check", metavar="SPEC", help="Test that it is legal, reproducible and blind to hidden cards."
)
def strategies(check: str | None) -> None:
    """List the strategies that have a name, with their parameters, or test one."""
    if check is None:
        _list_strategies()
        return
    daifugo.strategies.check(check)
    verdict = tr("{strategy} is legal, reproducible and blind to hidden cards.", strategy=check)
    click.echo(printable(verdict))


def strategy_summary(strategy: object) -> str:
    """The first paragraph of a strategy's docstring, on one line."""
    first_paragraph = (strategy.__doc__ or "").partition("\n\n")[0]
    return " ".join(first_paragraph.split())


def _list_strategies() -> None:
    from daifugo.strategies.api.parameters import text_of

    rows = []
    for name, strategy in daifugo.strategies.available().items():
        label = tr("{name} (default)", name=name) if name == requests.DEFAULT_PLAYER else name
        parameters = [f"{key}={text_of(value)}" for key, value in strategy.parameters.items()]
        rows.append([label, tr(strategy_summary(strategy)), "\n".join(parameters)])
    header = [tr("Strategy"), tr("How it plays"), tr("Parameters")]
    print_list(header, rows, tr("Your own: --strategy FILE.py:NAME"))


@click.command()
@options_of(requests.TuneRequest)
@export_options
@overwrite_option
def tune(**parsed: Any) -> None:
    """Search a strategy's parameters, and score the best on new deals."""
    from daifugo.tuning.tune import make_tuning

    output = Output.from_command(parsed)
    tuning = make_tuning(requests.TuneRequest.from_command(parsed))
    output.show(tuning)
    if not output.as_json:  # The report wraps a long spec, so it is given again on one line.
        click.echo(printable(tuning.best_line))


@click.command()
@options_of(requests.ReviewRequest)
@export_options
@overwrite_option
def review(**parsed: Any) -> None:
    """Find where a strategy loses points, by playing out its alternatives."""
    from daifugo.advice.review import make_review

    output = Output.from_command(parsed)
    output.show(make_review(requests.ReviewRequest.from_command(parsed)))


@click.command()
@rule_options
@click.option(
    "--games", type=COUNT, default=2_000_000, show_default=True, help="Games of self-play."
)
@click.option(
    "--any-rules", is_flag=True, help="Train under rules drawn around every preset, as expert was."
)
@click.option("--from", "start", metavar="WEIGHTS", help="A file or a preset to go on training.")
@click.option(
    "--against", metavar="SPEC", help="Learn a best response to a field of this strategy."
)
@click.option("--seed", type=int, default=0, show_default=True, metavar="K")
@click.option("--workers", type=int, metavar="W", help="Cores to use, up to 8.  [default: all]")
@click.option("--out", required=True, metavar="FILE", help="The weights file to write.")
@click.option("--overwrite", is_flag=True, help="Replace FILE.")
def train(**parsed: Any) -> None:
    """Train weights for the `expert` strategy, by self-play."""
    from daifugo.sim.runner.commands import command_line
    from daifugo.strategies.api.lookup import named

    expert = named("expert").using(weights=daifugo.train(**parsed, progress=True))
    option = command_line(["--strategy", expert.spec])
    click.echo(printable(tr("Play them with {option}", option=option)))
