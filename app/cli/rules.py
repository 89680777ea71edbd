"""The commands about the rules: `rules`, and `verify`, which checks records against them."""

from typing import Any

import click

import daifugo
from daifugo.cli.shared import (
    print_list,
    set_option,
)
from daifugo.sim.errors import InputError, printable
from daifugo.sim.language import current_language, tr

MAX_FAILURES_SHOWN = 50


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
    print_list([tr("Preset"), tr("What it is")], rows, hint)


@click.command()
@click.argument("file")
def verify(file: str) -> None:
    """Check a file of game records against the rules. Exits 1 if any fails."""
    verdict = daifugo.verify(file)
    for failure in verdict.failures[:MAX_FAILURES_SHOWN]:
        click.echo(printable(f"{file}, {failure}"))
    if not verdict:
        click.echo(
            tr(
                "{failed:,} of {total:,} records fail.",
                failed=len(verdict.failures),
                total=verdict.games,
            )
        )
        raise SystemExit(1)
    if verdict.games > 1:
        click.echo(tr("All {total:,} records hold.", total=verdict.games))
    else:
        click.echo(tr("The record holds."))
