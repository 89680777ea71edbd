"""A trained network as data. Its weights may be a function of the rules.

    weights(rules) = base + the sum of mix[k] x patterns[k] + the small corrections

Each feature of the rules (rule_features.py) has a block of corrections, which counts by the
feature's value. Summed, they change the later layers and the first layer's bias, and they give the
`mix` of a few shared patterns, which change every weight. This is worked out once for a rule set,
so play costs the same as with fixed weights.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import jit, kernel
from daifugo.sim.rules.options import Rules
from daifugo.strategies.learning import layout
from daifugo.strategies.learning.layout import FIRST_FEATURE, HEADS, ROWS, SECOND_WIDTH, WIDTH
from daifugo.strategies.learning.network import MAX_WEIGHT, Matrices
from daifugo.strategies.learning.rule_features import rule_features

Floats = NDArray[np.float32]

# A block of corrections has the rows of the later layers, and then these two.
BIAS_ROW, MIX_ROW = FIRST_FEATURE, FIRST_FEATURE + 1
CORRECTION_ROWS = MIX_ROW + 1
# Every position has just one of these rows, so what is added to them all is a bias.
BIASED = range(layout.QUESTION, layout.STAGE)


class Parameters(NamedTuple):
    """The numbers of one network. With fixed weights there are no patterns and no corrections."""

    base: Floats  # [row, unit]
    patterns: Floats  # [pattern, row, unit]
    corrections: Floats  # [feature of the rules, row of its block, unit]

    @classmethod
    def fixed(cls, base: NDArray[Any]) -> Self:
        patterns = np.zeros((0, ROWS, WIDTH), np.float32)
        return cls(as_stored(base), patterns, np.zeros((0, CORRECTION_ROWS, WIDTH), np.float32))


def as_stored(numbers: NDArray[Any]) -> Floats:
    """Rounded to float16, as in a file, so that a network plays the same once it is saved."""
    return np.clip(numbers, -MAX_WEIGHT, MAX_WEIGHT).astype(np.float16).astype(np.float32)


@jit
def add_multiple(total: Floats, term: Floats, factor: np.float32) -> None:
    """Add `factor` times one matrix to another."""
    for row in range(len(term)):
        for unit in range(WIDTH):
            total[row, unit] += factor * term[row, unit]


@kernel
def combine(parameters: Parameters, features: Floats, correction: Floats, weights: Floats) -> None:
    """Write the `weights` for rules with these features, and the summed `correction` on the way."""
    for row in range(CORRECTION_ROWS):
        for unit in range(WIDTH):
            correction[row, unit] = 0
    for feature in range(len(features)):
        if features[feature]:
            add_multiple(correction, parameters.corrections[feature], features[feature])
    for row in range(ROWS):
        for unit in range(WIDTH):
            weights[row, unit] = parameters.base[row, unit]
    for pattern in range(len(parameters.patterns)):
        add_multiple(weights, parameters.patterns[pattern], correction[MIX_ROW, pattern])
    add_multiple(weights, correction[:FIRST_FEATURE], np.float32(1))
    for row in range(layout.QUESTION, layout.STAGE):
        add_multiple(weights[row:], correction[BIAS_ROW:MIX_ROW], np.float32(1))


def feature_values(names: Sequence[str], rules: Rules) -> Floats:
    """The rules' features of these names. One that a network has never met cannot count."""
    features = rule_features(rules)
    return np.array([features.get(name, 0) for name in names], np.float32)


@dataclass(frozen=True, eq=False)
class Weights:
    """The contents of a weights file of format 2, which are fixed, or of format 3, which are not."""

    actor: Parameters
    critic: Parameters  # It expects a position's reward. Only training needs it.
    rules: Rules | None  # What fixed weights were trained under.
    rule_features: tuple[str, ...] = ()  # The feature of each block of corrections.
    # The chance of each place in a game of self-play, by the place in the game before.
    transitions: NDArray[np.float64] = field(default_factory=lambda: np.zeros((0, 0), np.float64))

    @classmethod
    def untrained(cls, rules: Rules | None, seed: int) -> Self:
        """Small random weights, with output weights of both signs."""
        random = np.random.default_rng(seed)
        both = random.normal(0, 0.04, (2, ROWS, WIDTH))
        second_layer = slice(layout.SECOND_LAYER, layout.SECOND_LAYER + SECOND_WIDTH)
        both[:, second_layer] = random.normal(0, WIDTH**-0.5, (2, SECOND_WIDTH, WIDTH))
        both[:, BIASED] += 0.1
        for weights, size in zip(both, (0.15, 0.05), strict=True):
            weights[layout.SHORTCUT : layout.SHORTCUT + HEADS] = np.resize([size, -size], WIDTH)
            outputs = weights[layout.OUTPUT : FIRST_FEATURE].reshape(-1, SECOND_WIDTH)
            outputs[:] = 0
            outputs[:HEADS] = np.resize([2 * size, -2 * size], SECOND_WIDTH)
        return cls(Parameters.fixed(both[0]), Parameters.fixed(both[1]), rules)

    def adaptable(self, features: Sequence[str], patterns: tuple[int, int], seed: int) -> Self:
        """The same fixed weights, with room to learn these features. Each network gets so many patterns."""
        random = np.random.default_rng([seed, len(features)])
        networks = []
        for parameters, number in zip((self.actor, self.critic), patterns, strict=True):
            corrections = np.zeros((len(features), CORRECTION_ROWS, WIDTH), np.float32)
            # The patterns start at 0, and could learn nothing if the mix did too.
            corrections[:, MIX_ROW, :number] = random.normal(0, 0.3, (len(features), number))
            blank = np.zeros((number, ROWS, WIDTH), np.float32)
            networks.append(Parameters(parameters.base, blank, as_stored(corrections)))
        return type(self)(networks[0], networks[1], None, tuple(features))

    def _under(self, parameters: Parameters, rules: Rules) -> Floats:
        weights = np.empty((ROWS, WIDTH), np.float32)
        correction = np.empty((CORRECTION_ROWS, WIDTH), np.float32)
        combine(parameters, feature_values(self.rule_features, rules), correction, weights)
        return weights

    def fixed_for(self, rules: Rules) -> Self:
        """The weights that it has under these rules."""
        if not self.rule_features:
            return self
        actor, critic = (
            Parameters.fixed(self._under(each, rules)) for each in (self.actor, self.critic)
        )
        return type(self)(actor, critic, rules)

    def softened(self, factor: float) -> Self:
        """Fixed weights whose scores are `factor` times these. They rank moves alike, but explore more."""
        actor = self.actor.base.copy()
        actor[layout.SHORTCUT : layout.SHORTCUT + HEADS] *= factor
        actor[layout.OUTPUT : FIRST_FEATURE].reshape(-1, SECOND_WIDTH)[:HEADS] *= factor
        return replace(self, actor=Parameters.fixed(actor))

    def matrices(self, rules: Rules) -> Matrices:
        """The actor as it plays under these rules."""
        return _matrices(self, rules if self.rule_features else None)


@lru_cache(maxsize=64)
def _matrices(weights: Weights, rules: Rules | None) -> Matrices:
    matrices = Matrices()
    matrices.take(weights._under(weights.actor, rules) if rules else weights.actor.base)
    return matrices


def place_values(rules: Rules, transitions: NDArray[np.float64], games: int) -> list[list[float]]:
    """What each place is worth with 0 up to `games` - 1 games left: its points, and those to come."""
    values, rows = [[float(points) for points in rules.points]], transitions.tolist()
    while len(values) < games:
        # This is plain Python, because a library's sums may round differently on other processors.
        later = [math.fsum(map(float.__mul__, row, values[-1])) for row in rows]
        values.append([now + then for now, then in zip(values[0], later, strict=True)])
    return values
