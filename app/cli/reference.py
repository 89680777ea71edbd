"""The commands that list the presets and the strategies."""

from typing import Any

import click

import daifugo
from daifugo.cli.options import set_option
from daifugo.sim.errors import InputError, printable
from daifugo.sim.language import current_language, tr


def _print_list(header: list[str], rows: list[list[str]], hint: str) -> None:
    from daifugo.analysis.render.page import TextTable
    from daifugo.analysis.render.terminal import console, grid, literal

    console().print(grid(TextTable(header, rows), numbers=False), literal(f"\n{hint}"))


@click.command()
@click.argument("name", required=False)
@set_option
@click.option("--effects", is_flag=True, help="Give the built-in effects as declarations to copy.")
@click.option("--out", metavar="FILE", help="Write the rule file here, in place of printing it.")
@click.option("--overwrite", is_flag=True, help="Replace FILE.")
def rules(
    name: str | None, options: list[Any], effects: bool, out: str | None, overwrite: bool
) -> None:
    """List the presets, or give NAME (a preset or a file) as a rule file to edit."""
    from daifugo.sim.rules.files import catalogue_text
    from daifugo.sim.rules.loading import DAIFUGO
    from daifugo.sim.runner.outputs import already_exists, output_path, save

    if overwrite and out is None:
        raise InputError(tr("--overwrite needs --out, the file to replace."))
    if effects and (name or options):
        raise InputError(tr("--effects is the same for all rules. Drop NAME and --set."))
    if not (name or options or effects) and out is None:
        _list_presets()
        return

    if effects:
        text = catalogue_text()
    else:
        text = daifugo.rule_file(DAIFUGO.load(name or "federation", options))
    data = text.encode()  # TOML is UTF-8, whatever the console is.
    if out is None:
        click.echo(data, nl=False)
    elif save(path := output_path(out, "--out", ".toml"), data, replace=overwrite):
        click.echo(printable(tr("Wrote {path}.", path=path)), err=True)
    else:
        raise already_exists(path)


def _list_presets() -> None:
    from daifugo.sim.rules.presets import PRESETS

    rows = []
    for name, preset in PRESETS.items():
        label = f"{name} ({preset.japanese_name})" if current_language() == "ja" else name
        rows.append([label, tr(preset.summary)])
    hint = tr("Every option: daifugo rules NAME --out mine.toml")
    _print_list([tr("Preset"), tr("What it is")], rows, hint)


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
    from daifugo.strategies.api.finding import DEFAULT
    from daifugo.strategies.api.parameters import text_of

    rows = []
    for name, strategy in daifugo.strategies.available().items():
        label = tr("{name} (default)", name=name) if name == DEFAULT else name
        parameters = [f"{key}={text_of(value)}" for key, value in strategy.parameters.items()]
        rows.append([label, tr(strategy_summary(strategy)), "\n".join(parameters)])
    header = [tr("Strategy"), tr("How it plays"), tr("Parameters")]
    _print_list(header, rows, tr("Your own: --strategy FILE.py:NAME"))
