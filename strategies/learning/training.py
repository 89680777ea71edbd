"""Training weights for `learned`: batches of self-play, each followed by a step of Adam."""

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
from daifugo.sim.language import tr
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
from daifugo.strategies.learning.network import OUTPUT_ROW

# A step's games are always split into this many shards, so the number of threads changes nothing.
SHARDS = 4
GAMES_PER_SHARD = 100
# The learning rate and the entropy bonus start at these values, and fall linearly to zero.
LEARNING_RATE = 0.006
ENTROPY_BONUS = 0.012
# Adam's running means of the gradient and of its square move at these rates, which are 1 - beta.
MEAN_RATE = 0.1
SQUARE_RATE = 0.005
ADAM_EPSILON = 0.01
# Hidden weights start as normal noise of this spread, and output weights at plus or minus this size.
INITIAL_SPREAD = 0.05
INITIAL_OUTPUT = 0.2


class _Shard:
    """A table and a gradient for one thread. All shards read the same weights."""

    def __init__(self, rules: Rules, weights: NDArray[np.float32]) -> None:
        # The network makes only the plays. The exchange and other choices are the heuristic's.
        self.seating = Seating(rules, [named("heuristic")] * rules.players)
        self.gradient = np.zeros_like(weights)
        self.networks: Any = allocate(selfplay.Networks)
        self.networks[0] = tuple(array.ctypes.data for array in (*weights, *self.gradient))
        self.decisions = allocate(selfplay.Decision, selfplay.MAX_DECISIONS)
        self.actions = allocate(selfplay.Action, selfplay.MAX_ACTIONS)
        # The rewards are the points, scaled to a mean of 0 and a range of 2.
        points = np.array(rules.points, float)
        self.rewards: Any = 2 * (points - points.mean()) / np.ptp(points)

    def play(self, seed: int, sets: tuple[int, int], entropy_bonus: float) -> NDArray[np.float32]:
        """Play the sets in `range(*sets)`, and return the gradient that they give."""
        self.gradient[:] = 0
        records = (
            self.seating.sessions,
            self.seating.players,
            self.networks,
            self.decisions,
            self.actions,
        )
        selfplay.gradient_of_sets(*records, self.rewards, seed, sets, entropy_bonus)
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
    loaded_rules, path = DAIFUGO.load(rules, options), output_path(out, "--out")
    games = whole_number("games", games, 1, MAX_GAMES)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    workers = usable_cores() if workers is None else workers
    workers = whole_number("workers", workers, 1, MAX_WORKERS)
    if len(set(loaded_rules.points)) == 1:
        raise InputError(tr("Every place earns the same points, so there is nothing to learn."))
    if not path.parent.is_dir():
        raise InputError(tr("Cannot write {path}. Name a file in a folder that exists.", path=path))
    existed = path.exists()
    if existed and not overwrite:
        raise already_exists(path)

    with announcing_compilation(progress):
        weights = _trained(loaded_rules, games, seed, min(workers, SHARDS), progress)
    arguments = command_words(
        "train",
        rules=DAIFUGO.arguments(loaded_rules),
        games=games,
        seed=seed,
        out=files.WeightsFile.spec_of(Path(path.name)),
    )
    data = files.encode(weights, loaded_rules, command_line(["daifugo", *arguments]))
    if save(path, data, replace=existed):
        return path
    beside = save_beside(path, data)
    message = tr(
        "{path} appeared during the training, and is kept. The weights are in {beside}.",
        path=path,
        beside=beside,
    )
    warnings.warn(message, DaifugoWarning, stacklevel=2)
    return beside


def _trained(
    rules: Rules, games: int, seed: int, workers: int, progress: bool
) -> NDArray[np.float32]:
    """Train an actor and a critic with Adam (Kingma and Ba, 2015), and return the actor."""
    shape = (2, ROWS, WIDTH)  # The actor's weights come first, and the critic's second.
    weights = np.random.default_rng(seed).normal(0, INITIAL_SPREAD, shape).astype(np.float32)
    weights[:, OUTPUT_ROW] = np.resize([INITIAL_OUTPUT, -INITIAL_OUTPUT], WIDTH)
    shards = [_Shard(rules, weights) for _ in range(SHARDS)]
    shards[0].play(seed, (0, 0), 0.0)  # Playing no sets compiles the code before threads need it.
    sets_per_shard = max(GAMES_PER_SHARD // rules.games_per_set, 1)
    sets_per_step = SHARDS * sets_per_shard
    games_per_step = sets_per_step * rules.games_per_set
    steps = (games + games_per_step - 1) // games_per_step
    mean, mean_square = np.zeros_like(weights), np.zeros_like(weights)

    with (
        ThreadPoolExecutor(workers) as pool,
        progress_bar(steps * games_per_step, "games", progress) as advance,
    ):
        for step in range(steps):
            decay = 1 - step / steps
            starts = range(step * sets_per_step, (step + 1) * sets_per_step, sets_per_shard)
            futures = [
                pool.submit(
                    shard.play, seed, (start, start + sets_per_shard), ENTROPY_BONUS * decay
                )
                for shard, start in zip(shards, starts, strict=True)
            ]
            gradient = np.sum([future.result() for future in futures], axis=0)
            mean += MEAN_RATE * (gradient - mean)
            # A plain average over the first steps takes the place of Adam's bias correction.
            mean_square += max(SQUARE_RATE, 1 / (step + 1)) * (gradient**2 - mean_square)
            weights += LEARNING_RATE * decay * mean / (np.sqrt(mean_square) + ADAM_EPSILON)
            advance(games_per_step)
    return weights[0]
