"""`daifugo train`: weights for any rules, written to a file."""

import os
import sys
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

from daifugo.sim.errors import DaifugoWarning, InputError, printable, whole_number
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO, Options, RulesLike
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.commands import command_line, command_words
from daifugo.sim.runner.outputs import already_exists, output_path, save, save_beside
from daifugo.sim.runner.progress import GAMES, announcing_compilation, progress_bar
from daifugo.sim.runner.run import MAX_GAMES, MAX_SEED, choose_workers
from daifugo.strategies.api.lookup import StrategyLike, find
from daifugo.strategies.learning import files
from daifugo.strategies.learning.checkpoint import Checkpoint
from daifugo.strategies.learning.parameter import WeightsFile
from daifugo.strategies.learning.practice import PractisedWeights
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
    start: str | os.PathLike[str] | None = None,
    against: StrategyLike | None = None,
) -> Path:
    """Train weights by self-play, for `expert:weights=FILE`. They do not depend on `workers`.

    `start` is a weights file or a preset's name, to go on training from. With `against`, one seat
    learns a best response to a field of that strategy. A training that was stopped goes on from
    its checkpoint when it is called again.

    Gives the file's path. That is a free name beside `out` if a file appeared there meanwhile.
    """
    loaded_rules, path = DAIFUGO.load(rules, options), output_path(out, "--out", ".npz")
    games = whole_number("games", games, 1, MAX_GAMES)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    workers = choose_workers(workers)
    if len(set(loaded_rules.points)) == 1:
        raise InputError(tr("Every place earns the same points, so there is nothing to learn."))
    if not path.parent.is_dir():
        raise InputError(tr("Cannot write {path}. Name a file in a folder that exists.", path=path))
    existed = path.exists()
    if existed and not overwrite:
        raise already_exists(path)

    first_weights = None if start is None else _starting_weights(start, loaded_rules)
    field = None if against is None else find(against)
    settings = (
        (loaded_rules.model_dump(mode="json"), games, seed, version("daifugo")),
        first_weights and files.digest(first_weights.contents),
        field and field._describe(),
    )
    with announcing_compilation(progress):
        trainer = Trainer(
            loaded_rules, games, seed, first_weights and first_weights.contents, field
        )
        checkpoint = Checkpoint(path, trainer, settings)
        _run(trainer, checkpoint, workers, progress)

    flags: dict[str, Any] = {
        "from": first_weights and first_weights.spec,
        "against": field and field.spec,
        "games": games,
        "seed": seed,
        "out": WeightsFile.spec_of(Path(path.name)),
    }
    arguments = command_words("train", rules=DAIFUGO.arguments(loaded_rules), **flags)
    data = files.encode(trainer.weights(), command_line(["daifugo", *arguments]))
    written = _save_without_loss(path, data, replace=existed)
    checkpoint.remove()
    return written


def _starting_weights(start: str | os.PathLike[str], rules: Rules) -> Any:
    """The `PractisedWeights` that `start` names. `auto` is the nearest preset's."""
    weights = PractisedWeights().parsed(start if isinstance(start, str) else Path(start))
    return PractisedWeights(weights.nearest_shipped(rules)) if weights.spec == "auto" else weights


def _run(trainer: Trainer, checkpoint: Checkpoint, workers: int, progress: bool) -> None:
    checkpoint.restore()
    if trainer.step and progress:
        notice = tr(
            "Going on from {path}, after {games:,} games.",
            path=checkpoint.path,
            games=trainer.step * trainer.games_per_step,
        )
        print(printable(notice), file=sys.stderr)
    games_left = (trainer.steps - trainer.step) * trainer.games_per_step
    with progress_bar(games_left, GAMES, progress) as advance:
        for played in trainer.run(workers):
            advance(played)
            checkpoint.save_if_due()


def _save_without_loss(path: Path, data: bytes, replace: bool) -> Path:
    if save(path, data, replace=replace):
        return path
    beside = save_beside(path, data)
    message = tr(
        "{path} appeared during the training, and is kept. The weights are in {beside}.",
        path=path,
        beside=beside,
    )
    warnings.warn(message, DaifugoWarning, stacklevel=2)
    return beside
