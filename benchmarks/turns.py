"""`Run.iter_turns()` against playing the same games: time on one core, and memory."""

import sys
import time
from collections.abc import Callable

import click

import daifugo
from measure import in_turn, ratio, run, scratch

READ_EVERY_TURN = "import sys, daifugo\nfor _ in daifugo.load(sys.argv[1]).iter_turns(): pass"


@click.group(chain=True)
def main() -> None:
    """Run on an idle machine."""


def cpu_milliseconds(work: Callable[[], object]) -> Callable[[], float]:
    """The time of all threads is counted, so a second core gives no advantage."""

    def timed() -> float:
        started = time.process_time()
        work()
        return 1000 * (time.process_time() - started)

    return timed


def compare_with_playing(rules: str, strategy: str, games: int, rounds: int) -> None:
    def play(record: bool = False) -> daifugo.Run:
        return daifugo.simulate(rules, strategy, games=games, seed=1, workers=1, record=record)

    plain, recorded = play(), play(record=True)
    print(f"{rules}, {strategy}: CPU milliseconds for {games:,} games")
    contenders = {
        "simulate": cpu_milliseconds(play),
        "played again": cpu_milliseconds(lambda: sum(map(len, plain.iter_turns()))),
        "recorded": cpu_milliseconds(lambda: sum(map(len, recorded.iter_turns()))),
    }
    results = in_turn(contenders, rounds)
    for name in ("played again", "recorded"):
        ratio(results, name, "simulate", "10 or less")


@main.command()
@click.option("--games", default=120_000)
@click.option("--rounds", default=3)
def speed(games: int, rounds: int) -> None:
    """The fastest players, since slower ones lower the ratio."""
    for rules in ("federation", "uecda"):
        for strategy in ("random", "greedy"):
            compare_with_playing(rules, strategy, games, rounds)


@main.command()
@click.option("--games", default=200_000)
def memory(games: int) -> None:
    """Peak memory for some games, and for five times as many."""
    for size in (games, 5 * games):
        with scratch() as out:
            daifugo.simulate("federation", "greedy", games=size, seed=1, workers=1, out=out)
            print(
                f"  {size:,} games: {run(sys.executable, '-c', READ_EVERY_TURN, out).megabytes:.0f} MB"
            )


if __name__ == "__main__":
    main()
