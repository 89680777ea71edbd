"""The speed of `vector_env` against that of `simulate`, by CPU time."""

import time
from collections.abc import Callable
from functools import partial

import click
import numpy as np

import daifugo
from measure import in_turn, ratio, scratch

TABLES, STEPS, GAMES = 1024, 300, 400_000


def random_actions(masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    tables, actions = np.divmod(np.flatnonzero(masks.view(bool)), masks.shape[1])
    counts = np.bincount(tables)
    return actions[np.cumsum(counts) - counts + rng.integers(counts)]


def greedy_games(rules: str) -> float:
    """Games a CPU second, played and stored. The time of all threads is counted."""
    with scratch() as out:
        started = time.process_time()
        daifugo.simulate(rules, "greedy", games=GAMES, seed=1, workers=1, out=out)
        return GAMES / (time.process_time() - started)


def agent_steps(rules: str) -> Callable[[], float]:
    """Steps a CPU second, with observations and masks. The agent's own time is left out.

    A step that only resets its table is timed, but not counted.
    """
    envs, rng = daifugo.vector_env(rules, TABLES, "greedy"), np.random.default_rng(1)

    def timed() -> float:
        seen, _ = envs.reset(seed=1)
        seconds, steps, resetting = 0.0, 0, 0
        for _ in range(STEPS):
            actions = random_actions(seen["action_mask"], rng)
            started = time.process_time()
            seen, _, ended, _, _ = envs.step(actions)
            seconds += time.process_time() - started
            steps, resetting = steps + TABLES - resetting, int(ended.sum())
        return steps / seconds

    return timed


@click.command()
@click.option("--rules", "presets", multiple=True, default=["federation", "uecda"])
@click.option("--rounds", default=5)
def main(presets: list[str], rounds: int) -> None:
    """A random agent's steps at 1,024 tables against `greedy`, for each game of `greedy`."""
    for rules in presets:
        print(rules)
        contenders = {"games": partial(greedy_games, rules), "agent steps": agent_steps(rules)}
        ratio(in_turn(contenders, rounds), "agent steps", "games", "0.75 or more")


if __name__ == "__main__":
    main()
