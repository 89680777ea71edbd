"""`daifugo train`: weights for any rules, written to a file."""

import os
import warnings
from pathlib import Path

from daifugo.sim.errors import DaifugoWarning, InputError, whole_number
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO, Options, RulesLike
from daifugo.sim.runner.commands import command_line, command_words
from daifugo.sim.runner.outputs import already_exists, output_path, save, save_beside
from daifugo.sim.runner.progress import announcing_compilation, progress_bar
from daifugo.sim.runner.run import MAX_GAMES, MAX_SEED, MAX_WORKERS
from daifugo.sim.runner.threads import usable_cores
from daifugo.strategies.learning import files
from daifugo.strategies.learning.parameter import WeightsFile
from daifugo.strategies.learning.trainer import Trainer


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
        trainer = Trainer(loaded_rules, games, seed)
        with progress_bar(trainer.steps * trainer.games_per_step, "games", progress) as advance:
            for played in trainer.run(workers):
                advance(played)
    arguments = command_words(
        "train",
        rules=DAIFUGO.arguments(loaded_rules),
        games=games,
        seed=seed,
        out=WeightsFile.spec_of(Path(path.name)),
    )
    data = files.encode(trainer.weights(), command_line(["daifugo", *arguments]))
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
