"""`daifugo train`: weights for one rule set or for any, written to a file."""

import hashlib
import io
import json
import os
import sys
import time
import warnings
import zipfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from daifugo.sim.errors import DaifugoWarning, InputError, printable, true_or_false, whole_number
from daifugo.sim.files import regular_file
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO, Options, RulesLike
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.sampling import rules_near
from daifugo.sim.runner.commands import command_line, command_words
from daifugo.sim.runner.outputs import already_exists, output_path, save, save_beside
from daifugo.sim.runner.progress import GAMES, announcing_compilation, progress_bar
from daifugo.sim.runner.run import MAX_GAMES, MAX_SEED, choose_workers
from daifugo.strategies.api.lookup import StrategyLike, find
from daifugo.strategies.learning import files
from daifugo.strategies.learning.parameter import ExpertWeights, WeightsFile
from daifugo.strategies.learning.rule_features import rule_features
from daifugo.strategies.learning.trainer import (
    ANY_RULES,
    ANY_RULES_FROM_TRAINED,
    FROM_SCRATCH,
    FROM_TRAINED,
    Trainer,
)
from daifugo.strategies.learning.weights import Weights

SECONDS_BETWEEN_SAVES = 10.0
# A training for any rules takes turns among at most this many rule sets, each for this many games.
MAX_RULE_SETS, GAMES_PER_RULE_SET = 4096, 1024
# It plays the presets in these proportions: as they are in this share of its games, and otherwise
# with changes. Those that are not named are close to the federation's, and count once each.
PRESET_WEIGHTS = {"federation": 3, "uecda": 3, "president": 3, "tycoon": 2}
SHARE_UNCHANGED = 0.35
PATTERNS = 4, 0  # The actor has so many, and the critic so many.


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
    any_rules: bool = False,
) -> Path:
    """Train weights by self-play, for `expert:weights=FILE`. They do not depend on `workers`.

    `start` is a weights file or a preset's name, to go on training from. With `against`, one seat
    learns a best response to a field of that strategy. With `any_rules`, the weights are a function
    of the rules, as `expert`'s are. A training that was stopped goes on from its checkpoint when
    it is called again.

    Gives the file's path. That is a free name beside `out` if a file appeared there meanwhile.
    """
    loaded_rules, path = DAIFUGO.load(rules, options), output_path(out, "--out", ".npz")
    games = whole_number("games", games, 1, MAX_GAMES)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    workers = choose_workers(workers)
    if len(set(loaded_rules.points)) == 1:
        raise InputError(tr("Every place earns the same points, so there is nothing to learn."))
    if true_or_false("any_rules", any_rules) and (
        against or loaded_rules != DAIFUGO.load("federation")
    ):
        raise InputError(
            tr(
                "--any-rules draws its own rules, and every seat learns. Drop --rules, --set and --against."
            )
        )
    if not path.parent.is_dir():
        raise InputError(tr("Cannot write {path}. Name a file in a folder that exists.", path=path))
    existed = path.exists()
    if existed and not overwrite:
        raise already_exists(path)

    named = (
        None
        if start is None
        else ExpertWeights().parsed(start if isinstance(start, str) else Path(start))
    )
    field = None if against is None else find(against)
    with announcing_compilation(progress):
        rule_sets = _rule_sets(games, seed) if any_rules else [loaded_rules]
        first = _first_weights(named, rule_sets, seed, any_rules)
        if any_rules:
            schedule = ANY_RULES_FROM_TRAINED if named else ANY_RULES
        else:
            schedule = FROM_TRAINED if named else FROM_SCRATCH
        trainer = Trainer(rule_sets, games, seed, first, schedule, field)
        settings = (
            (loaded_rules.model_dump(mode="json"), games, seed, version("daifugo")),
            (files.digest(first), bool(named), field and field._describe()),
        )
        checkpoint = _Checkpoint(path, trainer, settings)
        _run(trainer, checkpoint, workers, progress)

    flags: dict[str, Any] = {
        "any_rules": any_rules,
        "from": named and named.spec,
        "against": field and field.spec,
        "games": games,
        "seed": seed,
        "out": WeightsFile.spec_of(Path(path.name)),
    }
    arguments = command_words(
        "train", rules=[] if any_rules else DAIFUGO.arguments(loaded_rules), **flags
    )
    data = files.encode(trainer.weights(), command_line(["daifugo", *arguments]))
    written = _save_without_loss(path, data, replace=existed)
    checkpoint.path.unlink(missing_ok=True)
    return written


def _rule_sets(games: int, seed: int) -> list[Rules]:
    """Rule sets around every preset. Each seed has its own."""
    rng, presets = (
        Random(f"rule sets {seed}"),
        {name: DAIFUGO.preset(name) for name in DAIFUGO.presets},
    )
    in_turn = [rules for name, rules in presets.items() for _ in range(PRESET_WEIGHTS.get(name, 1))]
    number = min(max(games // GAMES_PER_RULE_SET, 2 * len(in_turn)), MAX_RULE_SETS)
    bases = [in_turn[n % len(in_turn)] for n in range(number)]
    unchanged = round(number * SHARE_UNCHANGED)
    rule_sets = bases[:unchanged] + [rules_near(base, rng) for base in bases[unchanged:]]
    rng.shuffle(rule_sets)
    return rule_sets


def _first_weights(
    named: ExpertWeights | None, rule_sets: list[Rules], seed: int, any_rules: bool
) -> Weights:
    """`auto` and a preset's name start from the first of the shipped trainings."""
    weights: Any = Weights.untrained(None, seed)
    if named and named.is_file:
        weights = named.contents
    elif named:
        weights = files.member(0)
    if not any_rules:
        return weights.fixed_for((named and named.home(rule_sets[0])) or rule_sets[0])
    if weights.rule_features:
        return weights
    features = sorted({name for rules in set(rule_sets) for name in rule_features(rules)})
    return weights.adaptable(features, PATTERNS, seed)


class _Checkpoint:
    """A training's progress, kept beside its output so that a killed one loses only its last seconds.

    Its file is named for all that decides the result, so no other training takes or replaces it.
    """

    def __init__(self, out: Path, trainer: Trainer, settings: object) -> None:
        digest = hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:12]
        self.path = out.with_name(f"training-{digest}.checkpoint")
        self._trainer, self._saved_at = trainer, time.monotonic()

    def restore(self) -> None:
        """Go on from the file. If it is missing or damaged, the training starts from the beginning."""
        with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            with np.load(
                io.BytesIO(regular_file(self.path).read_bytes()), allow_pickle=False
            ) as file:
                arrays = dict(file)
            self._trainer.restore(arrays)

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES:
            file = io.BytesIO()
            np.savez(file, **self._trainer.checkpoint())
            save(self.path, file.getvalue(), replace=True)
            self._saved_at = time.monotonic()


def _run(trainer: Trainer, checkpoint: _Checkpoint, workers: int, progress: bool) -> None:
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
