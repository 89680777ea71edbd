"""Making weights for `learned`."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.compiler.records import allocate
from daifugo.sim.compiler.vectors import WIDTH
from daifugo.sim.errors import DaifugoWarning, InputError, whole_number
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.rules.loading import DAIFUGO, Options, RulesLike
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.commands import command_line, command_words
from daifugo.sim.runner.outputs import already_exists, output_path, save, save_beside
from daifugo.sim.runner.progress import announcing_compilation, progress_bar
from daifugo.sim.runner.run import MAX_GAMES, MAX_SEED, MAX_WORKERS
from daifugo.sim.runner.threads import usable_cores
from daifugo.strategies.api.finding import named
from daifugo.strategies.learning import files, selfplay
from daifugo.strategies.learning.features import ROWS

# A step's games are shared among this many lanes, however many threads there are to run them.
LANES, GAMES_PER_LANE = 4, 100
RATE, ENTROPY_BONUS = 0.006, 0.012


class _Lane:
    def __init__(self, rules: Rules, weights: NDArray[np.float32]) -> None:
        # The network makes only the plays. The exchange and other choices are the heuristic's.
        self.seating = Seating(rules, [named("heuristic")] * rules.players)
        self.gradient = np.zeros_like(weights)
        self.networks: Any = allocate(selfplay.Networks)
        self.networks[0] = tuple(half.ctypes.data for half in (*weights, *self.gradient))
        self.decisions = allocate(selfplay.Decision, selfplay.MAX_DECISIONS)
        self.options = allocate(selfplay.Option, selfplay.MAX_OPTIONS)
        points = np.array(rules.points, float)
        self.rewards: Any = 2 * (points - points.mean()) / np.ptp(points)

    def play(self, seed: int, sets: tuple[int, int], entropy_bonus: float) -> NDArray[np.float32]:
        self.gradient[:] = 0
        tables = (
            self.seating.sessions,
            self.seating.players,
            self.networks,
            self.decisions,
            self.options,
        )
        selfplay.gradient_of_sets(*tables, self.rewards, seed, sets, entropy_bonus)
        return self.gradient


def train(
    rules: RulesLike = "federation",
    *,
    out: str | os.PathLike[str],
    games: int = 2_000_000,
    options: Options = None,
    seed: int = 0,
    workers: int | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Path:
    """Train weights by self-play, for `learned:weights=FILE`. They do not depend on `workers`.

    Gives the file's path. That is a free name beside `out` if a file appeared there meanwhile.
    """
    chosen, path = DAIFUGO.load(rules, options), output_path(out, "--out")
    games, seed = (
        whole_number("games", games, 1, MAX_GAMES),
        whole_number("seed", seed, 0, MAX_SEED),
    )
    workers = whole_number(
        "workers", usable_cores() if workers is None else workers, 1, MAX_WORKERS
    )
    if len(set(chosen.points)) == 1:
        raise InputError("Every place earns the same points, so there is nothing to learn.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
    existed = path.exists()
    if existed and not overwrite:
        raise already_exists(path)

    with announcing_compilation(progress):
        weights = _trained(chosen, games, seed, min(workers, LANES), progress)
    words = command_words(
        "train",
        rules=DAIFUGO.arguments(chosen),
        games=games,
        seed=seed,
        out=files.WeightsFile.spec_of(Path(path.name)),
    )
    data = files.encode(weights, chosen, command_line(["daifugo", *words]))
    if save(path, data, replace=existed):
        return path
    beside = save_beside(path, data)
    message = f"{path} appeared during the training, and is kept. The weights are in {beside}."
    warnings.warn(message, DaifugoWarning, stacklevel=2)
    return beside


def _trained(
    rules: Rules, games: int, seed: int, workers: int, progress: bool
) -> NDArray[np.float32]:
    """Adam, with a rate and a taste for exploring that both fall to nothing."""
    weights = np.random.default_rng(seed).normal(0, 0.05, (2, ROWS, WIDTH)).astype(np.float32)
    weights[:, 0] = np.resize([0.2, -0.2], WIDTH)
    lanes = [_Lane(rules, weights) for _ in range(LANES)]
    lanes[0].play(seed, (0, 0), 0.0)
    sets = max(GAMES_PER_LANE // rules.games_per_set, 1)
    games_per_step = LANES * sets * rules.games_per_set
    steps = -(-games // games_per_step)
    mean, square = np.zeros_like(weights), np.zeros_like(weights)

    with (
        ThreadPoolExecutor(workers) as pool,
        progress_bar(steps * games_per_step, "games", progress) as advance,
    ):
        for step in range(steps):
            left = 1 - step / steps
            starts = range(step * LANES * sets, (step + 1) * LANES * sets, sets)
            playing = [
                pool.submit(lane.play, seed, (start, start + sets), ENTROPY_BONUS * left)
                for lane, start in zip(lanes, starts, strict=True)
            ]
            gradient = np.sum([each.result() for each in playing], axis=0)
            mean += 0.1 * (gradient - mean)
            square += max(0.005, 1 / (step + 1)) * (gradient**2 - square)
            weights += RATE * left * mean / (np.sqrt(square) + 0.01)
            advance(games_per_step)
    return weights[0]
