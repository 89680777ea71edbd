"""Every interface that users call, on a small and a large input, against its floor.

A floor is what the job cannot do without: reading the run's Parquet, or playing its games with no
storage. Times are CPU seconds in a warm process, so start-up is left out.
"""

import json
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

import click
import numpy as np
import pyarrow.parquet as pq

import daifugo
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.runner.threads import StopFlag
from daifugo.strategies import Play, View, find, strategy
from measure import scratch

Work = Callable[[], object]
ROUNDS = 3


@strategy(jit=False)
def first_play(view: View) -> Play:
    return int(view.legal_plays()[0])


def playing(spec: str, games: float) -> Work:
    rules = daifugo.rules()
    batch = Batch("simulate", rules, [Arm(rules, (find(spec),) * rules.players)], record=False)
    return lambda: batch.results(1, range(max(int(games) // rules.games_per_set, 1)), StopFlag())


def stored(read: Callable[[daifugo.Run], object], games: int) -> tuple[Work, Work]:
    run = daifugo.simulate(strategy="greedy", games=games, seed=1)
    parts = sorted((run.path / "games").iterdir())
    return (
        lambda: (read(daifugo.load(run.path)), run),  # `run` keeps its folder alive.
        lambda: [pq.read_table(part, use_threads=False).num_rows for part in parts],
    )


def turns(games: int) -> tuple[Work, Work]:
    return stored(lambda run: sum(map(len, run.iter_turns())), games)[0], playing("greedy", games)


def sweep(games: int) -> tuple[Work, Work]:
    vary = {"jokers": [1, 2], "eight_cut": [True, False]}
    return lambda: daifugo.sweep(vary, games=games, seed=1, workers=1), playing("expert", 4 * games)


def compare(games: int) -> tuple[Work, Work]:
    def work() -> object:
        return daifugo.compare(["counter"], "heuristic", games=games, seed=1, workers=1)

    return work, playing("heuristic", games)


def advise(playouts: int) -> tuple[Work, Work]:
    position: dict[str, Any] = {"hand": "S3 H4 D4 C6 S7 H8 D9 ST CJ HQ DK SA H2", "left": [13] * 3}
    return lambda: daifugo.advise(**position, playouts=playouts, seed=1), playing(
        "expert", playouts
    )


def review(games: int) -> tuple[Work, Work]:
    def work() -> Any:
        return daifugo.review("heuristic", games=games, playouts=100, seed=1, workers=1)

    # A player decides about 12 times a game, and the mean play-out is half a game.
    return work, playing("expert", games * 12 * 100 / 2)


def verify(games: int, folder: Path) -> tuple[Work, Work]:
    records = daifugo.replay(daifugo.simulate(strategy="greedy", games=games, seed=1), slice(None))
    lines = list(map(json.dumps, records))
    (file := folder / "records.jsonl").write_text("\n".join(lines))
    return lambda: daifugo.verify(file), lambda: [len(json.loads(line)) for line in lines]


def game(games: int) -> tuple[Work, Work]:
    def work() -> None:
        rules = daifugo.rules()
        for seed in range(games):
            each = daifugo.Game(rules, seed=seed)
            while not each.over:
                each.play(each.legal()[0])

    return work, playing("greedy", games)


def plain_python(games: int) -> tuple[Work, Work]:
    return lambda: daifugo.simulate(strategy=first_play, games=games), playing("greedy", games)


def env(sets: int) -> tuple[Work, Work]:
    environment = daifugo.env("federation")

    def work() -> None:
        for seed in range(sets):
            environment.reset(seed=seed)
            for _ in environment.agent_iter():
                observation, _, is_over, is_cut, _ = environment.last()
                environment.step(
                    None if is_over or is_cut else int(observation["action_mask"].argmax())
                )

    return work, playing("greedy", 4 * sets)


def vector_env(tables: int) -> tuple[Work, Work]:
    environment = daifugo.vector_env("federation", tables, "heuristic")

    def work() -> int:
        sets, (observation, _) = 0, environment.reset(seed=1)
        for _ in range(200):
            observation, _, is_over, _, _ = environment.step(
                np.argmax(observation["action_mask"], axis=1)
            )
            sets += int(is_over.sum())
        return sets

    return work, playing("heuristic", 4 * work())


def cases(folder: Path) -> Iterator[tuple[str, Callable[[int], tuple[Work, Work]], int, int]]:
    """Each interface's name, what makes its work and its floor, and its two sizes."""
    yield "report", lambda games: stored(daifugo.Run.report, games), 1000, 2_000_000
    question = "place == 1", "dealt_jokers"
    yield (
        "estimate",
        lambda games: stored(lambda run: run.estimate(*question), games),
        1000,
        2_000_000,
    )
    yield "players", lambda games: stored(daifugo.Run.players, games), 1000, 1_000_000
    yield "turns", turns, 100, 100_000
    yield "sweep", sweep, 400, 20_000
    yield "compare", compare, 1600, 320_000
    yield "advise", advise, 1000, 50_000
    yield "review", review, 8, 100
    yield "verify", lambda games: verify(games, folder), 100, 10_000
    yield "Game", game, 10, 1000
    yield "python", plain_python, 100, 4000
    yield "env", env, 2, 200
    yield "vector_env", vector_env, 8, 4096


def cpu_seconds(work: Work) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


@click.command()
@click.argument("names", nargs=-1)
def main(names: tuple[str, ...]) -> None:
    """Print a row for each interface, or for those that are named."""
    warnings.simplefilter("ignore", daifugo.DaifugoWarning)
    with scratch() as out:
        for name, make, *sizes in cases(out.parent):
            for size in sizes if name in names or not names else ():
                both = make(size)
                _warming_up, *rounds = [list(map(cpu_seconds, both)) for _ in range(ROUNDS + 1)]
                seconds, times = median(a for a, _ in rounds), median(a / b for a, b in rounds)
                print(f"{name}, {size:,}: {seconds:.3g} s, {times:.3g} times its floor", flush=True)


if __name__ == "__main__":
    main()
