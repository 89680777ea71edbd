"""The commands that train a player, and enter one in a contest."""

from typing import Any

import click

import daifugo
from daifugo.cli.options import COUNT, rule_options
from daifugo.sim.errors import printable
from daifugo.sim.language import tr


@click.command()
@rule_options
@click.option(
    "--games", type=COUNT, default=2_000_000, show_default=True, help="Games of self-play."
)
@click.option("--from", "start", metavar="WEIGHTS", help="A file or a preset to go on training.")
@click.option(
    "--against", metavar="SPEC", help="Learn a best response to a field of this strategy."
)
@click.option("--seed", type=int, default=0, show_default=True, metavar="K")
@click.option("--workers", type=int, metavar="W", help="Cores to use, up to 8.  [default: all]")
@click.option("--out", required=True, metavar="FILE", help="The weights file to write.")
@click.option("--overwrite", is_flag=True, help="Replace FILE.")
def train(**arguments: Any) -> None:
    """Train weights for the `expert` strategy, by self-play under any rules."""
    from daifugo.sim.runner.commands import command_line
    from daifugo.strategies.api.finding import named

    expert = named("expert").using(weights=daifugo.train(**arguments, progress=True))
    option = command_line(["--strategy", expert.spec])
    click.echo(printable(tr("Play them with {option}", option=option)))


@click.command("uecda-client")
@click.option("--strategy", required=True, metavar="SPEC", help="See `daifugo strategies`.")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=42485, show_default=True)
@click.option("--seed", default=0, show_default=True, metavar="K", help="For the strategy's draws.")
def uecda_client(**arguments: Any) -> None:
    """Play a strategy on a server of the UEC computer Daihinmin contest."""
    import numpy as np

    from daifugo.analysis.render.page import shown
    from daifugo.analysis.stats.estimates import Tally
    from daifugo.analysis.stats.figures import Figures
    from daifugo.sim.runner.progress import announcing_compilation

    with announcing_compilation(True):
        match = daifugo.uecda_client(**arguments)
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
