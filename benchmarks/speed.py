"""Speed, size and memory. Run `python benchmarks/speed.py --help` on an idle machine."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import click

import daifugo
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.runner.threads import StopFlag, usable_cores
from measure import DAIFUGO, in_turn, rate, ratio, run, scratch

PEER_TURNS, PEER_LEAD_OVER_FIELD = 121.6, 2.8


def simulating(
    rules: str, strategy: str, games: int, workers: int | None = 1, **how: Any
) -> Callable[[], float]:
    return rate(
        lambda out: daifugo.simulate(
            rules, strategy, games=games, seed=1, workers=workers, out=out, **how
        )
    )


@click.group(chain=True)
def main() -> None:
    """Each command prints medians, and ratios with their range over the rounds."""


@main.command()
@click.option(
    "--bare",
    required=True,
    multiple=True,
    help="The command for the peer's bare loop, once for each build.",
)
@click.option("--field", required=True, help="The command for the peer's own game state.")
def peer(bare: tuple[str, ...], field: str) -> None:
    """One core, Parquet included, against an outside engine. docs/speed.md says what it must print."""

    def outside(command: str) -> Callable[[], float]:
        def timed() -> float:
            result = json.loads(run(*shlex.split(command)).output)
            if abs(result["turns_per_game"] - PEER_TURNS) > 0.3:
                sys.exit(f"{command} does not play the same games: {result}")
            return result["games_per_second"]

        return timed

    def whole_command(rules: str, strategy: str) -> Callable[[], float]:
        def seconds(games: int) -> float:
            words = ("--rules", rules, "--strategy", strategy, "--games", games, "--workers", 1)
            with scratch() as out:
                return run(*DAIFUGO, "simulate", *words, "--seed", 1, "--out", out).seconds

        return lambda: (6_000_000 - 1000) / (seconds(6_000_000) - seconds(1000))

    peers = {f"peer {n}": outside(command) for n, command in enumerate(bare, 1)}
    print("Games a second, from a command of 6 million games less one of 1,000")
    results = in_turn(
        {
            "uecda random": whole_command("uecda", "random"),
            **peers,
            "peer field": outside(field),
        },
        rounds=5,
    )
    for name in peers:
        ratio(results, name, "peer field", f"{PEER_LEAD_OVER_FIELD} or more, or it does not count")
        ratio(results, "uecda random", name, "1.7 or more")


@main.command()
@click.option("--policy", required=True, help="The command for Blauweregen's policy in self-play.")
def policy(policy: str) -> None:
    """`expert` under `uecda`, against an outside policy. It prints what `peer`'s commands do."""
    both = {
        "expert": simulating("uecda", "expert", 40_000),
        "policy": lambda: json.loads(run(*shlex.split(policy)).output)["games_per_second"],
    }
    print("Games a second")
    ratio(in_turn(both, rounds=7), "expert", "policy", "3 or more")


@main.command()
@click.option("--bot", required=True, help="The command for a pipe program that answers at once.")
@click.option("--client", required=True, help="The command for a contest client, with {port}.")
@click.option(
    "--kit", required=True, help="A command in which the kit's server hosts five of them."
)
def programs(bot: str, client: str, kit: str) -> None:
    """Outside programs as seats. `--kit` must play 1,000 games."""

    def decisions() -> float:
        started = time.perf_counter()
        played = daifugo.simulate(strategy=f"program:cmd=({bot})", games=1000, seed=1, workers=1)
        seconds, turns = time.perf_counter() - started, played.turns()
        return int((turns.legal_plays > 1).sum()) / seconds

    print("A pipe's decisions a second (target 15,000 or more)")
    in_turn({"decisions": decisions}, rounds=5)
    both = {
        "hosted": simulating("uecda", f"uecda:cmd=({client})", 1000, workers=None),
        "kit": lambda: 1000 / run(*shlex.split(kit)).seconds,
    }
    print("Games a second among five clients")
    ratio(in_turn(both, rounds=5), "hosted", "kit", "2 or more")


@main.command()
def strategies() -> None:
    """Each built-in strategy under `federation`, on one core."""
    games = {
        "random": 240_000,
        "greedy": 240_000,
        "heuristic": 60_000,
        "counter": 60_000,
        "spoiler": 60_000,
        "learned": 15_000,
        "expert": 15_000,
    }
    print("Games a second")
    results = in_turn(
        {name: simulating("federation", name, n) for name, n in games.items()}, rounds=11
    )
    for name in list(games)[1:]:
        ratio(results, name, "random")


@main.command()
def engines() -> None:
    """A specialised engine against the general one, on one core with Parquet included."""

    def with_mode(mode: str, timed: Callable[[], float]) -> float:
        with patch.dict(os.environ, DAIFUGO_SPECIALISE=mode):
            return timed()

    local_rules = dict.fromkeys(("seven_pass", "ten_discard", "five_skip", "queen_bomber"), True)
    for rules, options, strategy, games in (
        ("uecda", {}, "random", 240_000),
        ("federation", {}, "random", 240_000),
        ("federation", {}, "greedy", 240_000),
        ("federation", local_rules, "greedy", 120_000),
        ("federation", {}, "heuristic", 60_000),
        ("federation", {}, "learned", 12_000),
        ("federation", {}, "expert", 12_000),
    ):
        print("Games a second:", rules, *options, strategy)
        timed = simulating(rules, strategy, games, options=options)
        both = {
            "general": partial(with_mode, "never", timed),
            "specialised": partial(with_mode, "always", timed),
        }
        ratio(in_turn(both, rounds=15), "specialised", "general")


@main.command()
def startup() -> None:
    """--help, and the default run of 1,000 games from a warm and from an empty cache."""

    def default_run() -> float:
        with scratch() as out:
            return run(*DAIFUGO, "simulate", "--games", 1000, "--out", out).seconds

    def first_run() -> float:
        with scratch() as cache, patch.dict(os.environ, DAIFUGO_CACHE_DIR=str(cache)):
            return default_run()

    print("Seconds")
    in_turn({"--help": lambda: run(*DAIFUGO, "--help").seconds, "warm": default_run}, rounds=15)
    in_turn({"empty cache": first_run}, rounds=3)


@main.command()
def workers() -> None:
    """Two workers against one."""
    print("Games a second")
    both = {f"{n} worker(s)": simulating("federation", "greedy", 1_440_000, n) for n in (1, 2)}
    ratio(in_turn(both, rounds=7), "2 worker(s)", "1 worker(s)", "1.85 or more")


@main.command()
def parquet() -> None:
    """What storing the games adds to playing them."""
    rules, games = daifugo.rules("federation"), 240_000
    lineup = (daifugo.strategies.find("greedy"),) * rules.players
    batch = Batch("simulate", rules, [Arm(rules, lineup)], record=False)

    def unstored() -> float:
        started = time.perf_counter()
        for first in range(0, games // 4, 30_000):
            batch.results(1, range(first, first + 30_000), StopFlag())
        return games / (time.perf_counter() - started)

    print("Games a second")
    results = in_turn(
        {"unstored": unstored, "stored": simulating("federation", "greedy", games)}, 41
    )
    ratio(results, "unstored", "stored", "1.2 or less")
    for strategy in ("greedy", "random"):
        size = daifugo.simulate(rules, strategy, games=games, seed=1)._folder.size()
        print(f"  {strategy}: {size / games:.1f} bytes a game (target 30 or less)")


@main.command()
def memory() -> None:
    """Peak memory at 2 and at 20 million games."""
    print("Peak MB (target under 500, and flat)")
    for games in (2_000_000, 20_000_000):
        with scratch() as out:
            words = ("--strategy", "greedy", "--games", games, "--seed", 1, "--out", out)
            played, read = run(*DAIFUGO, "simulate", *words), run(*DAIFUGO, "report", out)
        print(f"  {games:,}: simulate {played.megabytes:.0f}, report {read.megabytes:.0f}")


STUDIES = {
    "exchange": (("study", "exchange", "--strategy", "greedy"), 7),
    "first-player": (("study", "first-player", "--strategy", "greedy"), 5),
    "miyako-ochi": (("study", "miyako-ochi", "--strategy", "greedy"), 2),
    "compare": (("compare", "greedy", "--field", "greedy"), 1),
    "sweep": (
        ("sweep", "--strategy", "greedy", "--vary", "jokers=1,2", "--vary", "eight_cut=on,off"),
        4,
    ),
}  # Each with the games that it plays for each one asked for.


@main.command()
def studies() -> None:
    """Each study's whole command, its analysis included, against `simulate`. Replays count."""
    rows = 5_600_000

    def command(words: tuple[str, ...], ways: int) -> Callable[[], float]:
        return rate(
            lambda out: run(*DAIFUGO, *words, "--games", rows // ways, "--seed", 1, "--out", out)
        )

    print("Games a second, on all cores")
    plain = {"simulate": command(("simulate", "--strategy", "greedy"), 1)}
    results = in_turn(plain | {name: command(*study) for name, study in STUDIES.items()}, rounds=2)
    for name in STUDIES:
        ratio(results, name, "simulate", "0.7 or more")


@main.command()
def study_memory() -> None:
    """Each study's peak memory at 2 and at 20 million games, replays included."""
    print("Peak MB (target under 500, and flat)")
    for name, (words, ways) in STUDIES.items():
        peaks = [
            run(*DAIFUGO, *words, "--games", rows // ways).megabytes
            for rows in (2 * 10**6, 20 * 10**6)
        ]
        print(f"  {name}: {peaks[0]:.0f}, {peaks[1]:.0f}")


@main.command()
def long() -> None:
    """100 million games against 10 million. Needs 3 GB of disk."""
    rates = []
    for games in (10_000_000, 100_000_000):
        with scratch() as out:
            played = run(
                *DAIFUGO, "simulate", "--strategy", "greedy", "--games", games, "--out", out
            )
            read = run(*DAIFUGO, "report", out)
        rates.append(games / (played.seconds + read.seconds))
        print(
            f"  {games:,}: {rates[-1]:,.0f} a second, peak MB {played.megabytes:.0f} and {read.megabytes:.0f}"
        )
    print(f"  100 / 10 million = {rates[1] / rates[0]:.2f} (target 0.9 or more, under 500 MB)")


@main.command()
@click.option("--games", default=60_000_000, help="Enough for a minute or more.")
def dask(games: int) -> None:
    """A Dask worker process for each core, on loopback, against threads."""
    from distributed import Client

    threads = simulating("federation", "greedy", games, usable_cores())()
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=usable_cores(), threads_per_worker=1, **local) as client:
        cluster = simulating("federation", "greedy", games, None, scheduler=client)()
    print(f"  threads {threads:,.0f}, Dask {cluster:,.0f} a second, for {games / threads:.0f} s")
    print(f"  Dask / threads = {cluster / threads:.2f} (target 0.8 or more)")


@main.command()
def interrupt() -> None:
    """How long Ctrl-C takes to be answered."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would ignore it.
    for strategy in ("heuristic", "montecarlo", "montecarlo:playouts=100000000"):
        with scratch() as out:
            words = [
                *DAIFUGO,
                "simulate",
                "--strategy",
                strategy,
                "--games",
                "1e7",
                "--out",
                str(out),
            ]
            with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
                while not (out / "manifest.json").exists() and process.poll() is None:
                    time.sleep(0.05)
                time.sleep(1)
                started = time.perf_counter()
                process.send_signal(signal.SIGINT)
        print(f"  {strategy}: {time.perf_counter() - started:.2f} s (target 2 or less)")


if __name__ == "__main__":
    main()
