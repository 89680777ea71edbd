"""The commands that say what there is."""

from typing import Any

import click

import daifugo
from daifugo.cli.options import set_option
from daifugo.sim.errors import InputError, printable


def _print_list(header: list[str], rows: list[list[str]], hint: str) -> None:
    from daifugo.analysis.render.page import TextTable
    from daifugo.analysis.render.terminal import console, grid, literal

    console().print(grid(TextTable(header, rows), numbers=False), literal(f"\n{hint}"))


@click.command()
@click.argument("name", required=False)
@set_option
@click.option("--out", metavar="FILE", help="Write the rule file here, in place of printing it.")
@click.option("--overwrite", is_flag=True, help="Replace FILE.")
def rules(name: str | None, options: list[Any], out: str | None, overwrite: bool) -> None:
    """List the presets, or give NAME (a preset or a file) as a rule file to edit."""
    from daifugo.sim.rules.loading import DAIFUGO
    from daifugo.sim.runner.outputs import already_exists, output_path, save

    if overwrite and out is None:
        raise InputError("--overwrite needs --out, the file to replace.")
    if not name and not options and out is None:
        rows = [[name, preset.summary] for name, preset in DAIFUGO.presets.items()]
        hint = "Every option: daifugo rules NAME --out mine.toml"
        _print_list(["Preset", "What it is"], rows, hint)
        return

    # TOML is UTF-8, whatever the console is.
    data = daifugo.rule_file(DAIFUGO.load(name or "federation", options)).encode()
    if out is None:
        click.echo(data, nl=False)
    elif save(path := output_path(out, "--out"), data, replace=overwrite):
        click.echo(printable(f"Wrote {path}."), err=True)
    else:
        raise already_exists(path)


@click.command()
@click.option(
    "--check", metavar="SPEC", help="Test that it is legal, reproducible and blind to hidden cards."
)
def strategies(check: str | None) -> None:
    """List the strategies that have a name, with their parameters, or test one."""
    if check is not None:
        daifugo.strategies.check(check)
        click.echo(printable(f"{check} is legal, reproducible and blind to hidden cards."))
        return

    from daifugo.strategies.api.finding import DEFAULT
    from daifugo.strategies.api.parameters import text_of

    rows = [
        [
            name + " (default)" * (name == DEFAULT),
            " ".join((strategy.__doc__ or "").partition("\n\n")[0].split()),
            "\n".join(f"{key}={text_of(value)}" for key, value in strategy.parameters.items()),
        ]
        for name, strategy in daifugo.strategies.available().items()
    ]
    _print_list(
        ["Strategy", "How it plays", "Parameters"], rows, "Your own: --strategy FILE.py:NAME"
    )
