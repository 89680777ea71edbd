"""The parameters' ranges, and the search for their best values when every score is noisy.

The search has three stages: a survey of the whole ranges, generations of CMA-ES from its best
point, and a play-off. Each round has new deals, which all its candidates share, so a candidate
gains nothing from the luck of an earlier round. A point has a fraction from 0 to 1 for each range.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.rules.spelling import find_name, parse_float, parse_integer, plain
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.parameters import text_of

if TYPE_CHECKING:
    from daifugo.requests import RangesLike

MAX_BOUND = 10**15  # A float holds every whole number up to here.
STEPS = 1000  # A float is rounded to the fewest decimals that give its range this many steps.


@dataclass(frozen=True)
class Range:
    """One parameter's values, both ends included. The search sees them as fractions from 0 to 1."""

    name: str
    low: float
    high: float
    is_integer: bool

    def __str__(self) -> str:
        return f"{self.name}={text_of(self.low)}:{text_of(self.high)}"

    def value_at(self, fraction: float) -> float:
        width = self.high - self.low
        if self.is_integer:  # Each whole number has an equal share of the fractions.
            return min(self.low + int(fraction * (width + 1)), self.high)
        decimals = math.ceil(math.log10(STEPS) - math.log10(width))
        rounded = round(self.low + fraction * width, decimals) + 0.0  # The sum turns -0.0 into 0.0.
        return min(max(rounded, self.low), self.high)

    def fraction_at(self, value: float) -> float:
        """A value outside the range counts as the nearer end."""
        offset, width = min(max(value, self.low), self.high) - self.low, self.high - self.low
        return (offset + 0.5) / (width + 1) if self.is_integer else offset / width


def read_ranges(strategy: Strategy, given: "RangesLike") -> list[Range]:
    """The checked ranges, in the order of the strategy's parameters."""
    entries: Iterable[tuple[str, object]]
    if isinstance(given, Mapping):
        entries = given.items()
    else:
        is_one = isinstance(given, str) or not isinstance(given, Iterable)
        entries = map(_name_and_ends, [given] if is_one else given)
    by_name: dict[str, Range] = {}
    for key, ends in entries:
        read = _read_range(strategy, key, ends)
        if by_name.setdefault(read.name, read) is not read:
            raise InputError(tr("{name} has two ranges. Keep one.", name=read.name))
    if not by_name:
        raise InputError(
            tr("There is nothing to tune. Give a parameter's range, as NAME=LOW:HIGH.")
        )
    return [by_name[name] for name in strategy.parameters if name in by_name]


def _name_and_ends(text: object) -> tuple[str, str]:
    name, equals, ends = plain(str(text)).partition("=")
    if not equals or not name.strip():
        raise InputError(
            tr("A range is NAME=LOW:HIGH, such as lead=0:3, not {given}.", given=shortened(text))
        )
    return name.strip(), ends


def _read_range(strategy: Strategy, key: str, ends: object) -> Range:
    # 1. The parameter must be a number.
    what = tr("parameter of {strategy}:", strategy=strategy.name)
    name = find_name(what, key, dict.fromkeys(strategy.parameters, ""))
    kind = type(strategy.parameters[name])
    if kind not in (int, float):
        raise InputError(
            tr(
                "{name}, of {strategy}, is not a number, so it cannot be tuned. Set it in the SPEC, "
                "or try its values with compare.",
                name=name,
                strategy=strategy.name,
            )
        )

    # 2. The ends must be two numbers of its type, in order.
    both = plain(ends).split(":") if isinstance(ends, str) else ends
    both = list(both) if isinstance(both, Iterable) else []
    if len(both) != 2:
        raise InputError(
            tr(
                "The range of {name} needs a low and a high end, such as 0:3, not {given}.",
                name=name,
                given=shortened(ends),
            )
        )
    parse = parse_integer if kind is int else parse_float
    low, high = (parse(tr("Each end of the range of {name}", name=name), end) for end in both)
    if not -MAX_BOUND <= low < high <= MAX_BOUND:
        raise InputError(
            tr(
                "The range of {name} must rise from its low end to its high end, within ±{limit:g}, "
                "and {given} does not.",
                name=name,
                limit=MAX_BOUND,
                given=shortened(ends),
            )
        )

    # 3. The strategy must accept both, and play with the same trainings at each.
    for end in (low, high):
        strategy.using(**{name: end})
    if name in ("practice", "member") and strategy._resources:
        raise InputError(
            tr(
                "{name} cannot be tuned, because each value has other weights. Try its values "
                "with compare.",
                name=name,
            )
        )
    return Range(name, low, high, is_integer=kind is int)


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
