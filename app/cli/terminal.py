"""`daifugo play`."""

from typing import Any

import click

from daifugo.cli.options import rule_options
from daifugo.sim.errors import InputError
from daifugo.sim.language import tr


@click.command()
@rule_options
@click.option(
    "--strategy",
    multiple=True,
    default=["heuristic"],
    show_default=True,
    metavar="SPEC",
    help="The opponents: once for all of them, or once for each.",
)
@click.option(
    "--hint", default="heuristic", show_default=True, metavar="SPEC", help="Who gives the hints."
)
@click.option("--seed", type=int, metavar="K", help="Drawn and shown if not given.")
@click.option("--out", metavar="FILE", help="Save each finished game here, as a record.")
@click.option("--overwrite", is_flag=True, help="Replace FILE.")
def play(
    rules: str,
    options: list[Any],
    strategy: tuple[str, ...],
    hint: str,
    seed: int | None,
    out: str | None,
    overwrite: bool,
) -> None:
    """Play a set yourself, against the computer."""
    from daifugo.analysis.render.rule_names import rules_lines
    from daifugo.sim.rules.loading import DAIFUGO
    from daifugo.sim.runner.outputs import already_exists, output_path
    from daifugo.sim.runner.run import choose_seed
    from daifugo.strategies.api.finding import find, find_all
    from daifugo.terminal.hints import Adviser
    from daifugo.terminal.live_set import LiveSet
    from daifugo.terminal.match import Match
    from daifugo.terminal.screen import Screen, name_of

    chosen, seed = DAIFUGO.load(rules, options), choose_seed(seed)
    path = None if out is None else output_path(out, "--out")
    if path and path.exists() and not overwrite:
        raise already_exists(path)
    opponents, adviser, needed = find_all(strategy), find(hint), chosen.players - 1
    if len(opponents) not in (1, needed):
        raise InputError(
            tr(
                "{given} strategies are given for {needed} opponents. Give one for all, or one for each.",
                given=len(opponents),
                needed=needed,
            )
        )
    opponents *= needed // len(opponents)

    screen = Screen(chosen)
    for heading, text in rules_lines(chosen):
        screen.say(f"{heading}: {text}")
    names = ", ".join(f"{name_of(n)} {each.spec}" for n, each in enumerate(opponents, 1))
    screen.say(tr("Opponents: {players}", players=names))
    screen.say(tr("Seed: {seed}", seed=seed))
    live = LiveSet(chosen, opponents, seed)
    Match(live, Adviser(live, adviser), path, overwrite).play()
