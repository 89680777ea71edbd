"""Practice: the self-play by which `expert` adapts to rules that it does not ship with.

A run practises before it starts, and assigns the weights to its seats. Any other table gets them
from `practised`. Both go through `practise`, and share its cache.
"""

import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from daifugo.sim.errors import InputError, whole_number
from daifugo.sim.jobs.assigned_weights import current_assignment
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.progress import GAMES, progress_bar
from daifugo.sim.runner.threads import StopFlag, in_order, usable_cores
from daifugo.sim.runner.weights_folder import WeightsFolder
from daifugo.strategies.api.parameters import SeatContext
from daifugo.strategies.learning import files, practice_cache, rule_distance
from daifugo.strategies.learning.parameter import WeightsFile, new_evaluator, warn_if_away
from daifugo.strategies.learning.trainer import MAX_GAMES_PER_SET, UNDER_NEW_RULES, Trainer
from daifugo.strategies.learning.weights import Weights

PRACTICE_GAMES = 200_000
MAX_PRACTICE_GAMES = 10**9
# Shipped weights are so sure of their moves that they would seldom try what new rules reward.
_CONFIDENCE_KEPT = 0.25


class PractisedWeights(WeightsFile):
    """Weights for `expert` and `master`. `auto` practises, unless the rules are like a preset's."""

    shipped_format = 2
    shipped = tuple(DAIFUGO.presets)

    def parsed(self, value: object) -> Self:
        other = super().parsed(value)
        if other.spec != "auto" and not other.is_format_2:
            raise InputError(
                tr(
                    "{path} has weights of format 1, which only learned and montecarlo take.",
                    path=other.spec,
                )
            )
        return other

    def check(self, parameters: Mapping[str, Any]) -> None:
        whole_number("practice", parameters["practice"], 0, MAX_PRACTICE_GAMES)

    @property
    def suits_any_rules(self) -> bool:
        return False

    def practice_games(self, parameters: Mapping[str, Any]) -> set[int]:
        return {parameters["practice"]} if self.spec == "auto" else set()

    def nearest_shipped(self, rules: Rules) -> str:
        return rule_distance.nearest_preset(self.shipped, rules)

    def address(self, context: SeatContext) -> int:
        """That of an Evaluator."""
        return new_evaluator(self.weights_for(context), context)

    def weights_for(self, context: SeatContext) -> Weights:
        if self.spec != "auto":
            named: Weights = super().weights_for(context)
            return named
        assignment, games = current_assignment(), context.parameters["practice"]
        rules, assigned = assignment.rules or context.rules, assignment.practice.get(games)
        if assigned and assigned.digests:
            assert assignment.folder
            return stored(assignment.folder, assigned.digests[assignment.training])
        if games and not assigned:
            if assignment.most_games:
                return _practised_briefly(
                    rule_distance.normalised(rules), min(games, assignment.most_games)
                )
            return practised(rules, games)
        name = assigned.shipped if assigned else self.nearest_shipped(rules)
        warn_if_away(name, DAIFUGO.preset(name), rules)
        return _shipped(name)


def _shipped(name: str) -> Weights:
    weights: Weights = files.shipped(name, PractisedWeights.shipped_format)
    return weights


@dataclass(frozen=True)
class Practice:
    """All that decides one practice. Its `number` is its seed."""

    rules: Rules
    games: int
    number: int
    shipped: str  # The weights that it starts from.

    @property
    def cache_entry(self) -> Path:
        return practice_cache.entry(self.rules, self.games, self.number, _shipped(self.shipped))

    def trainer(self) -> Trainer:
        start = _shipped(self.shipped).softened(_CONFIDENCE_KEPT)
        return Trainer(self.rules, self.games, self.number, start, schedule=UNDER_NEW_RULES)


def plan(rules: Rules, games: int, trainings: int = 1) -> tuple[str, list[Practice]]:
    """The nearest shipped weights, and a practice for each training, or none if those will do."""
    shipped = PractisedWeights().nearest_shipped(rules)
    is_ready = trainings == 1 and rule_distance.suits(DAIFUGO.preset(shipped), rules)
    if is_ready or games == 0 or rule_distance.has_nothing_to_learn(rules):
        return shipped, []
    set_length = min(rules.games_per_set, MAX_GAMES_PER_SET)
    as_trained = rule_distance.normalised(rules).model_copy(update={"games_per_set": set_length})
    return shipped, [Practice(as_trained, games, number, shipped) for number in range(trainings)]


@lru_cache(maxsize=4)
def practised(rules: Rules, games: int = PRACTICE_GAMES) -> Weights:
    """The weights that a run under these rules would use, for a table that is in no run."""
    shipped, practices = plan(rules, games)
    results = [weights for _, weights in practise(practices, usable_cores(), progress=True)]
    return results[0] if results else _shipped(shipped)


@lru_cache(maxsize=2)
def _practised_briefly(rules: Rules, games: int) -> Weights:
    """For a test, whose practice is not worth a notice or a place in the cache."""
    shipped, practices = plan(rules, games)
    if not practices:
        return _shipped(shipped)
    trainer = practices[0].trainer()
    list(trainer.run(1))
    return trainer.weights()


def practise(
    practices: Sequence[Practice], workers: int, progress: bool
) -> Iterator[tuple[Practice, Weights]]:
    """Each practice with its result: first those that are cached, and then the others."""
    needed = []
    for practice in practices:
        if weights := practice_cache.load(practice.cache_entry):
            yield practice, weights
        else:
            needed.append(practice)
    if not needed:
        return
    games = sum(practice.games for practice in needed)
    if progress:
        notice = tr(
            "Practising first, by {games:,} games of self-play. Practices needed: {count:,}, of "
            "which {cached:,} are cached. practice=GAMES sets the length of each.",
            games=games,
            count=len(practices),
            cached=len(practices) - len(needed),
        )
        print(notice, file=sys.stderr)
    with progress_bar(games, GAMES, progress) as advance:
        yield from _side_by_side(needed, workers, advance)


def _side_by_side(
    practices: Sequence[Practice], workers: int, advance: Callable[[int], None]
) -> Iterator[tuple[Practice, Weights]]:
    """Practices share the workers, because one alone cannot use many."""
    at_once, stop, in_turn = min(len(practices), workers), StopFlag(), threading.Lock()

    def train(practice: Practice) -> Weights:
        with in_turn:
            trainer = practice.trainer()
        games_left = practice.games
        for played in trainer.run(workers // at_once):
            if stop.is_set():
                return trainer.weights()  # Nobody waits for these, and they are not cached.
            with in_turn:
                advance(min(played, games_left))
            games_left -= played
        weights = trainer.weights()
        practice_cache.save(practice.cache_entry, weights)
        return weights

    with closing(in_order(train, practices, at_once, stop)) as results:
        yield from zip(practices, results, strict=True)


def stored(folder: WeightsFolder, digest: str) -> Weights:
    """Weights that a run keeps, checked against the digest in its manifest."""
    weights: Any = folder.in_use.get(digest)
    if weights is None:
        path = folder.file(digest)
        try:
            weights = files.read(path)
        except InputError:
            weights = None
        if not isinstance(weights, Weights) or files.digest(weights) != digest:
            raise InputError(
                tr(
                    "{path} is missing or altered. It holds weights that the run's players "
                    "practised, so the run cannot be replayed or continued without it. Restore "
                    "it, or play the run again with the command that ends its report.",
                    path=path,
                )
            )
        weights = folder.in_use.setdefault(digest, weights)
    return weights
