"""Speed beside the first release: python benchmarks/release.py --release PYTHON rates startup"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import click

from measure import in_turn, ratio, run, scratch

# This program stays running in each version, and times a stored run for each line that it reads.
_PLAYER = """
import json, sys, tempfile, time, daifugo
for line in sys.stdin:
    rules, options, strategy, games = line.split()
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        daifugo.simulate(
            rules, strategy, options=json.loads(options), games=int(games), seed=1, workers=1,
            out=folder + "/run",
        )
        print(int(games) / (time.perf_counter() - started), flush=True)
"""
_LOCAL_RULES = '{"seven_pass":true,"ten_discard":true,"five_skip":true,"queen_bomber":true}'
# Each case is the rules, their options, our strategy, the release's, the games and the target.
CASES = (
    ("uecda", "{}", "random", "random", 240_000, "0.97 or more"),
    ("federation", "{}", "random", "random", 240_000, "0.97 or more"),
    ("federation", "{}", "greedy", "greedy", 240_000, "0.97 or more"),
    ("federation", _LOCAL_RULES, "greedy", "greedy", 120_000, "1 or more"),
    ("federation", "{}", "heuristic", "heuristic", 60_000, "1.5 or more"),
    ("federation", "{}", "learned", "learned", 12_000, "0.97 or more"),
    ("federation", "{}", "expert", "learned", 12_000, "1.5 or more"),
)


@contextmanager
def _player(python: str, specialise: str) -> Iterator[Callable[..., float]]:
    """Start `_PLAYER`. Gives a function that sends it the words of a line, and reads the rate."""
    words = [python, "-W", "ignore", "-c", _PLAYER]
    environment, pipe = os.environ | {"DAIFUGO_SPECIALISE": specialise}, subprocess.PIPE
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, text=True, env=environment) as child:

        def games_a_second(*line: object) -> float:
            assert child.stdout
            print(*line, file=child.stdin, flush=True)
            return float(child.stdout.readline())

        yield games_a_second


@click.group(chain=True)
@click.option("--release", required=True, help="A Python that has the first release installed.")
@click.pass_context
def main(context: click.Context, release: str) -> None:
    """Each command prints medians, and ratios with their range over the rounds."""
    context.obj = {"now": sys.executable, "release": release}


@main.command()
@click.pass_obj
def rates(pythons: dict[str, str]) -> None:
    """Games a second on one core, Parquet included, with the general and a specialised engine."""
    with (
        _player(pythons["now"], "never") as general,
        _player(pythons["now"], "always") as specialised,
        _player(pythons["release"], "never") as release,
    ):
        for rules, options, ours, theirs, games, target in CASES:
            print(f"{rules} {options}: {ours} against {theirs}")
            contenders = {
                "general": partial(general, rules, options, ours, games),
                "specialised": partial(specialised, rules, options, ours, games),
                "release": partial(release, rules, options, theirs, games),
            }
            results = in_turn(contenders, rounds=15)
            ratio(results, "general", "release", target)
            ratio(results, "specialised", "release", target)
            ratio(results, "specialised", "general")


def _default_run(python: str) -> float:
    with scratch() as out:
        return run(python, "-m", "daifugo", "simulate", "--games", 1000, "--out", out).seconds


def _help(python: str) -> float:
    return run(python, "-m", "daifugo", "--help").seconds


def _first_run(python: str) -> float:
    with scratch() as cache:
        os.environ["DAIFUGO_CACHE_DIR"] = str(cache)
        return _default_run(python)


@main.command()
@click.pass_obj
def startup(pythons: dict[str, str]) -> None:
    """Seconds for --help, and for the default run of 1,000 games from a warm and an empty cache."""
    for name, seconds, rounds, target in (
        ("--help", _help, 15, "1.1 or less"),
        ("A warm run", _default_run, 15, "1 or less"),
        ("A first run", _first_run, 3, "0.5 or less"),
    ):
        print(name)
        both = {version: partial(seconds, python) for version, python in pythons.items()}
        ratio(in_turn(both, rounds), "now", "release", target)


if __name__ == "__main__":
    main()
