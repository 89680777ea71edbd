"""A trained network as data: its weights, and what its self-play showed about places."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.rules.options import Rules
from daifugo.strategies.learning import layout
from daifugo.strategies.learning.layout import HEADS, ROWS, SECOND_WIDTH, WIDTH
from daifugo.strategies.learning.network import Matrices


@dataclass(frozen=True, eq=False)
class Weights:
    """Format 2. The matrices are float16, as stored, so a network plays the same once saved."""

    actor: NDArray[np.float16]
    critic: NDArray[np.float16]  # It is used only to go on training.
    # The chance of each place in a game, by the place in the game before.
    transitions: NDArray[np.float64]
    rules: Rules

    @classmethod
    def untrained(cls, rules: Rules, seed: int) -> Self:
        """Small random weights, with output weights of both signs."""
        random = np.random.default_rng(seed)
        both = random.normal(0, 0.04, (2, ROWS, WIDTH))
        second_layer = slice(layout.SECOND_LAYER, layout.SECOND_LAYER + SECOND_WIDTH)
        both[:, second_layer] = random.normal(0, WIDTH**-0.5, (2, SECOND_WIDTH, WIDTH))
        both[:, layout.QUESTION : layout.STAGE] += 0.1  # Every position has one, so it is a bias.
        for weights, size in zip(both, (0.15, 0.05), strict=True):
            weights[layout.SHORTCUT : layout.SHORTCUT + HEADS] = np.resize([size, -size], WIDTH)
            outputs = weights[layout.OUTPUT : layout.FIRST_FEATURE].reshape(-1, SECOND_WIDTH)
            outputs[:] = 0
            outputs[:HEADS] = np.resize([2 * size, -2 * size], SECOND_WIDTH)
        actor, critic = both.astype(np.float16)
        return cls(actor, critic, even_transitions(rules.players), rules)

    def softened(self, factor: float) -> Self:
        """Weights whose scores are `factor` times these: they rank moves alike, but explore more."""
        actor = self.actor.copy()
        actor[layout.SHORTCUT : layout.SHORTCUT + HEADS] *= factor
        actor[layout.OUTPUT : layout.FIRST_FEATURE].reshape(-1, SECOND_WIDTH)[:HEADS] *= factor
        return replace(self, actor=actor)

    @cached_property
    def matrices(self) -> Matrices:
        return Matrices(self.actor)

    def transitions_for(self, rules: Rules) -> NDArray[np.float64]:
        """Those of its self-play, which say nothing of a table of another size."""
        is_same_size = rules.players == self.rules.players
        return self.transitions if is_same_size else even_transitions(rules.players)


def even_transitions(players: int) -> NDArray[np.float64]:
    return np.full((players, players), 1 / players, np.float64)


def place_values(rules: Rules, transitions: NDArray[np.float64], games_left: int) -> list[float]:
    """What each place is worth: its points, and those to be expected in the games that follow."""
    values = [float(points) for points in rules.points]
    for _ in range(games_left):
        # This is plain Python, because a library's sums may round differently on other processors.
        values = [
            points + math.fsum(chance * value for chance, value in zip(row, values, strict=True))
            for points, row in zip(rules.points, transitions.tolist(), strict=True)
        ]
    return values
