"""The options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from daifugo.sim.language import tr
from daifugo.sim.numerals import as_integer

F = TypeVar("F", bound=Callable[..., Any])


class _Count(click.ParamType):  # type: ignore[type-arg]
    """A whole number as people write large ones: 1000000, 1,000,000, 1e6, 1M or 100万."""

    name = "n"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number = as_integer(value)
        if number is None:
            message = tr("{value!r} is not a whole number, such as 1000000 or 1e6.", value=value)
            self.fail(message, param, ctx)
        return number


COUNT = _Count()


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    """One decorator that adds all these options, in this order."""

    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def settings(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[Any]:
    """The callback that turns each KEY=VALUE of an option into a `Setting`."""
    from daifugo.sim.rules.spelling import parse_setting

    return [parse_setting(text, f"{param.opts[0]} {text}") for text in texts]


set_option = click.option(
    "--set",
    "options",
    multiple=True,
    metavar="KEY=VALUE",
    callback=settings,
    help="Change one option of the rules. May be repeated.",
)
rule_options = _together(
    click.option(
        "--rules",
        default="federation",
        show_default=True,
        metavar="NAME|FILE",
        help="A preset or a TOML rule file; see `daifugo rules`.",
    ),
    set_option,
)
strategy_option = click.option(
    "--strategy",
    multiple=True,
    metavar="SPEC",
    help="NAME, NAME:KEY=VALUE,... or FILE.py:NAME. Once for all players, or once for each; "
    "'SPEC*N' fills N seats. See `daifugo strategies`.",
)
record_option = click.option("--record", is_flag=True, help="Store every turn as well.")
trainings_option = click.option(
    "--trainings",
    type=COUNT,
    default=1,
    metavar="K",
    help="Share the sets among K independent practices, and cover their variance in the intervals.",
)
_outputs = _together(
    click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON."),
    click.option("--html", metavar="FILE", help="Also write a self-contained page with charts."),
    click.option("--csv", metavar="FILE", help="Also write every figure as CSV."),
    click.option("--latex", metavar="FILE", help="Also write the tables as LaTeX, for booktabs."),
    click.option("--figures", metavar="DIR", help="Also write each chart here, as PDF and SVG."),
    click.option("--level", default=0.95, show_default=True, help="The intervals' confidence."),
)
report_options = _together(
    _outputs,
    click.option("--overwrite", is_flag=True, help="Replace files that are not unedited exports."),
)


def run_options(out_required: bool, games_required: bool = True) -> Callable[[F], F]:
    """The options of every command that plays games."""
    if out_required:
        out_help, overwrite_help = "The run's folder.", "Replace the run that is in DIR."
    else:
        out_help = "The run's folder. Without it, the games are not kept."
        overwrite_help = "Replace the run that is in DIR, and files that are not unedited exports."
    return _together(
        click.option(
            "--games",
            type=COUNT,
            required=games_required,
            help="How many, rounded up to whole sets.",
        ),
        click.option("--seed", type=int, metavar="K", help="Drawn, shown and stored if not given."),
        click.option("--workers", type=int, metavar="W", help="Cores to use.  [default: all]"),
        click.option("--out", required=out_required, metavar="DIR", help=out_help),
        click.option("--overwrite", is_flag=True, help=overwrite_help),
        click.option(
            "--resume", is_flag=True, help="Finish that run, or with more --games extend it."
        ),
        click.option("--shard", metavar="I/N", help="Play only the I-th of N shares, from 1."),
        click.option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster."),
    )


# These follow `run_options` in place of `report_options`, because one --overwrite serves both.
run_report_options = _outputs
