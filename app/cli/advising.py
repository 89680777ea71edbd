"""The commands that look into single decisions."""

from typing import Any

import click

from daifugo.cli.importing import long_lived_imports
from daifugo.cli.options import COUNT, report_options, rule_options
from daifugo.cli.reading import Report
from daifugo.sim.language import current_language


@click.command()
@click.option("--hand", required=True, metavar="CARDS", help='Your cards, such as "S3 H10 K JK".')
@click.option(
    "--left",
    required=True,
    metavar="N,N,...",
    help="How many cards players 1, 2, ... hold, in turn order after you.",
)
@click.option("--top", metavar="PLAY", help="The play to beat. Without it, you lead.")
@click.option(
    "--played", default="", metavar="CARDS", help="Cards played before it, as far as you remember."
)
@click.option(
    "--by", type=int, metavar="PLAYER", help="Who made the top play, if not the one before you."
)
@click.option("--passed", default="", metavar="PLAYER,...", help="Who has passed in this trick.")
@click.option("--revolution/--no-revolution", default=None, help="A revolution is in force.")
@click.option("--jack-back", is_flag=True, help="The order is reversed until the table clears.")
@click.option(
    "--lock",
    is_flag=False,
    flag_value="top",
    default="",
    metavar="[SUITS]",
    help="The top play's suits are locked, or only these.",
)
@click.option("--rank-lock", is_flag=True, help="Each play must be one step stronger.")
@click.option(
    "--places", default="", metavar="N,N,...", help="The places that the others have taken, or 0."
)
@click.option(
    "--previous", default="", metavar="N,N,...", help="The places in the last game, yours first."
)
@click.option("--gave", default="", metavar="CARDS", help="What you gave in the exchange.")
@click.option("--got", default="", metavar="CARDS", help="What you got in the exchange.")
@click.option("--exchange", is_flag=True, help="Advise on your gift in the exchange.")
@rule_options
@click.option(
    "--playouts", type=COUNT, default=20_000, show_default=True, help="Play-outs to make in all."
)
@click.option("--seed", type=int, metavar="K", help="Drawn and shown if not given.")
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
@click.option("--level", default=0.95, show_default=True, help="The intervals' confidence.")
def advise(as_json: bool, rules: str, options: Any, **arguments: Any) -> None:
    """Give each legal play of one hand its expected points, best first."""
    with long_lived_imports():
        from daifugo.advice.advise import make_advice
        from daifugo.advice.description import Description
        from daifugo.sim.rules.loading import DAIFUGO
        from daifugo.sim.runner.progress import announcing_compilation

    request = {name: arguments.pop(name) for name in ("playouts", "seed", "level")}
    with announcing_compilation(shown=True):
        advice = make_advice(DAIFUGO.load(rules, options), Description(**arguments), **request)
    if as_json:
        click.echo(advice.json())
    else:
        from daifugo.analysis.render.terminal import console, print_page

        print_page(advice.page(current_language()), console())


@click.command()
@click.argument("strategy", metavar="SPEC")
@click.option(
    "--field", default="expert", show_default=True, metavar="SPEC", help="Plays the other seats."
)
@rule_options
@click.option(
    "--games",
    type=COUNT,
    default=400,
    show_default=True,
    help="How many, rounded up to whole sets.",
)
@click.option(
    "--playouts",
    type=COUNT,
    default=400,
    show_default=True,
    help="The judge's play-outs for each decision.",
)
@click.option("--seed", type=int, metavar="K", help="Drawn and shown if not given.")
@click.option("--workers", type=int, metavar="W", help="Cores to use.  [default: all]")
@report_options
def review(**arguments: Any) -> None:
    """Find where a strategy loses points, by playing out its alternatives."""
    from daifugo.advice.review import play_review

    request = Report.taken_from(arguments)
    request.show(play_review(**arguments, progress=True))
