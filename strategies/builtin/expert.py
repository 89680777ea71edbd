"""A network that has learned every choice, under whatever rules are in force."""

from typing import Any

from daifugo.strategies import Cards, Play, View, strategy
from daifugo.strategies.api.hands import closest_to_going_out
from daifugo.strategies.learning.policy import (
    MEMORY,
    choose_cards,
    choose_play,
    choose_rank,
    evaluator_at,
)
from daifugo.strategies.learning.practice import PRACTICE_GAMES, PractisedWeights

_AUTO: Any = PractisedWeights()


@strategy(version=1, cost=30, memory=MEMORY, minimums={"practice": 0, "temperature": 0})
def expert(
    view: View, weights: int = _AUTO, practice: int = PRACTICE_GAMES, temperature: float = 0.0
) -> Play:
    """A network that has learned every choice by self-play, and first practises any rules new to it.

    `weights` is written as `auto`, a preset or a file, and arrives here as the address of an Evaluator.
    `practice` is the games of self-play that `auto` takes under new rules. With a `temperature`
    above 0 it draws its moves from the softmax of their scores, in place of taking the best.
    """
    return choose_play(view, evaluator_at(weights), temperature)


@expert.give
@expert.tribute
@expert.pass_on
@expert.discard
def _cards(view: View, offered: Cards, number: int, weights: int, temperature: float) -> Cards:
    return choose_cards(view, evaluator_at(weights), offered, 0, number, temperature)


expert.pass_to(closest_to_going_out)


@expert.name_rank
def _rank(view: View, offered: Cards, number: int, weights: int, temperature: float) -> int:
    return choose_rank(view, evaluator_at(weights), offered, number, temperature)
