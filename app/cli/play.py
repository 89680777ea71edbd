"""The commands for a seat at a table: `play`, `advise` and `uecda-client`."""

from typing import Any

import click

import daifugo
from daifugo import requests
from daifugo.arguments import options_of
from daifugo.cli.shared import (
    importing_without_gc,
    json_option,
    rule_options,
)
from daifugo.sim.language import current_language, tr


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
    from daifugo.experiments.launch import fill_opponents
    from daifugo.sim.rules.loading import DAIFUGO
    from daifugo.sim.runner.outputs import already_exists, output_path
    from daifugo.sim.runner.run import choose_seed
    from daifugo.strategies.api.lookup import find, find_all
    from daifugo.terminal.hints import Adviser
    from daifugo.terminal.live_set import LiveSet
    from daifugo.terminal.match import Match
    from daifugo.terminal.screen import Screen, name_of

    chosen, seed = DAIFUGO.load(rules, options), choose_seed(seed)
    path = None if out is None else output_path(out, "--out")
    if path and path.exists() and not overwrite:
        raise already_exists(path)
    opponents, adviser = fill_opponents(find_all(strategy), chosen.players), find(hint)
    screen = Screen(chosen)
    for heading, text in rules_lines(chosen):
        screen.say(f"{heading}: {text}")
    names = ", ".join(f"{name_of(n)} {each.spec}" for n, each in enumerate(opponents, 1))
    screen.say(tr("Opponents: {players}", players=names))
    screen.say(tr("Seed: {seed}", seed=seed))
    live = LiveSet(chosen, opponents, seed)
    Match(live, Adviser(live, adviser), path, overwrite).play()


@click.command()
@options_of(requests.AdviseRequest)
@json_option
def advise(as_json: bool, **parsed: Any) -> None:
    """Give each legal play of one hand its expected points, best first."""
    with importing_without_gc():
        from daifugo.advice.advise import make_advice
        from daifugo.sim.runner.progress import announcing_compilation

    with announcing_compilation(shown=True):
        advice = make_advice(requests.AdviseRequest.from_command(parsed))
    if as_json:
        click.echo(advice.json())
    else:
        from daifugo.analysis.render.terminal import console, print_page

        print_page(advice.page(current_language()), console())


@click.command("uecda-client")
@click.option("--strategy", required=True, metavar="SPEC", help="See `daifugo strategies`.")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=42485, show_default=True)
@click.option("--seed", default=0, show_default=True, metavar="K", help="For the strategy's draws.")
def uecda_client(**parsed: Any) -> None:
    """Play a strategy on a server of the UEC computer Daihinmin contest."""
    import numpy as np

    from daifugo.analysis.render.page import shown
    from daifugo.analysis.stats.estimates import Tally
    from daifugo.analysis.stats.figures import Figures
    from daifugo.sim.runner.progress import announcing_compilation

    with announcing_compilation(True):
        match = daifugo.uecda_client(**parsed)
    sets = match.points  # Each set is a list of the points won in its games.
    points_by_set = np.array([sum(points) for points in sets], np.int64)
    games_by_set = np.array([len(points) for points in sets], np.int64)
    tally = Tally({"points": points_by_set, "games": games_by_set}, len(sets))
    figures = Figures(len(sets), 0.95)
    figures.mean("points", tally["points"], tally["games"])
    figure = figures.one("points")
    click.echo(
        tr(
            "{points} points a game (par 3; 95% interval over sets), in {games:,} games and {sets:,} set(s). "
            "Plays rejected: {rejected:,}.",
            points=shown(figure, "number"),
            games=figure.denominator,
            sets=len(sets),
            rejected=match.rejected,
        )
    )
