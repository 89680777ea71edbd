"""A network that has learned every choice, under whatever rules are in force."""

from typing import Any

from daifugo.strategies import Cards, Play, View, strategy
from daifugo.strategies.api.hands import closest_to_going_out
from daifugo.strategies.learning.parameter import EVERY_MEMBER, ExpertWeights
from daifugo.strategies.learning.policy import (
    MEMORY,
    choose_cards,
    choose_play,
    choose_rank,
    evaluator_at,
)

_AUTO: Any = ExpertWeights()


@strategy(version=2, cost=20, memory=MEMORY, minimums={"practice": 0, "temperature": 0})
def expert(
    view: View,
    weights: int = _AUTO,
    practice: int = 0,
    temperature: float = 0.0,
    member: int = EVERY_MEMBER,
) -> Play:
    """A network that has learned every choice by self-play, and plays any rules at once.

    It is eight independent trainings, which share a run's sets. `member`, from 0 to 7, is just one.
    `weights` is written as `auto`, a preset or a file, and arrives here as the address of an Evaluator.
    `practice` is the games of further self-play that `auto` first takes under the rules in force.
    With a `temperature` above 0 it draws its moves from the softmax of their scores.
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
