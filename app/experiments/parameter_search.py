"""The search for the best parameters, when every score is noisy.

It has three stages: a survey of the whole ranges, generations of CMA-ES from the survey's best
point, and a play-off. Each round has new deals, which all its candidates share, so a candidate
gains nothing from the luck of an earlier round. A point has a fraction from 0 to 1 for each range.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from daifugo.experiments.ranges import Range

Values: TypeAlias = tuple[float, ...]  # A candidate: a value for each range.
Point: TypeAlias = NDArray[np.float64]
# Plays one round of these candidates, within this many blocks in all, and gives their scores.
PlayRound: TypeAlias = Callable[[Sequence[Values], int], list[float]]

# The shares of the budget, in percent. The rest is for the survey and the generations.
SCORING_SHARE, PLAY_OFF_SHARE = 20, 10
MIN_GENERATIONS, MIN_SETS = 4, 2
# More generations are added only once each candidate gets this many sets.
WANTED_SETS = 100
FIRST_STEP_SIZE = 0.25  # The first generation's standard deviation, as a fraction of each range.


@dataclass(frozen=True)
class Budget:
    """How the blocks are spent. A block is one set's deals, with one candidate in every seat."""

    population: int
    generations: int
    blocks_per_round: int  # For the survey, and for each generation.
    play_off_blocks: int
    scoring_sets: int  # The winner and the start each play these.

    @staticmethod
    def _population(parameters: int) -> int:
        """Twice the usual size for CMA-ES, since a larger population averages out more noise."""
        return 2 * (4 + int(3 * math.log(parameters)))

    @classmethod
    def fewest_blocks(cls, parameters: int) -> int:
        searching = (1 + MIN_GENERATIONS) * cls._population(parameters) * MIN_SETS
        return math.ceil(searching * 100 / (100 - SCORING_SHARE - PLAY_OFF_SHARE))

    @classmethod
    def of(cls, blocks: int, parameters: int) -> Self:
        population, scoring_sets = cls._population(parameters), blocks * SCORING_SHARE // 200
        searching = blocks - 2 * scoring_sets - blocks * PLAY_OFF_SHARE // 100
        most_generations = 10 + 6 * parameters
        affordable = searching // (population * WANTED_SETS) - 1
        generations = min(max(affordable, MIN_GENERATIONS), most_generations)
        per_round = searching // (1 + generations)
        play_off = blocks - 2 * scoring_sets - per_round * (1 + generations)
        return cls(population, generations, per_round, play_off, scoring_sets)


def search(
    ranges: Sequence[Range], start: Values, budget: Budget, seed: int, play_round: PlayRound
) -> Values:
    """The best values found. They are the start's if that is in range and wins the play-off."""
    from cmaes import CMA

    def values_at(point: Point) -> Values:
        return tuple(each.value_at(x) for each, x in zip(ranges, point.tolist(), strict=True))

    def scores_at(points: Sequence[Point]) -> list[float]:
        return play_round([values_at(point) for point in points], budget.blocks_per_round)

    # 1. Survey the ranges, because nothing near a bad start may show the way.
    rng = np.random.default_rng(seed)
    origin = np.array(
        [each.fraction_at(x) for each, x in zip(ranges, start, strict=True)], np.float64
    )
    points = [origin, *_latin_hypercube(budget.population - 1, len(ranges), rng)]
    best_point = points[np.argmax(scores_at(points))]

    # 2. Let CMA-ES move its distribution towards the better candidates. It seeks a minimum.
    optimiser = CMA(
        mean=best_point,
        sigma=FIRST_STEP_SIZE,
        bounds=np.array([(0.0, 1.0)] * len(ranges), np.float64),
        seed=int(rng.integers(2**32)),
        population_size=budget.population,
    )
    centres, winners = [], [best_point]
    for _ in range(budget.generations):
        points = [optimiser.ask() for _ in range(budget.population)]
        scores = scores_at(points)
        optimiser.tell([(point, -score) for point, score in zip(points, scores, strict=True)])
        centres.append(optimiser.mean.clip(0, 1))
        winners.append(points[np.argmax(scores)])

    # 3. Hold a play-off. An average of centres has the least noise, but may lie beyond a cliff.
    settled = np.mean(centres[-(budget.generations // 3) :], axis=0)
    finalists = [values_at(point) for point in (settled, centres[-1], winners[-1], winners[0])]
    if all(each.low <= x <= each.high for each, x in zip(ranges, start, strict=True)):
        finalists.insert(0, start)  # The first wins a tie.
    return finalists[np.argmax(play_round(finalists, budget.play_off_blocks))]


def _latin_hypercube(points: int, dimensions: int, rng: np.random.Generator) -> list[Point]:
    """Points that are evenly spaced along every axis, from one end of it to the other."""
    axes = np.tile(np.linspace(0, 1, points), (dimensions, 1))
    return list(rng.permuted(axes, axis=1).T)
