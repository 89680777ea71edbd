"""A network that has learned every choice, under whatever rules are in force."""

from typing import Any

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import unsigned
from daifugo.strategies import Cards, Play, View, count, lowest_rank, strategy
from daifugo.strategies.learning.policy import (
    MEMORY,
    NO_PLAY,
    Mind,
    best_move,
    draw_move,
    mind_at,
    obvious_play,
    score_choices,
    score_plays,
)
from daifugo.strategies.learning.practice import PRACTICE_GAMES, PractisedWeights

_AUTO: Any = PractisedWeights()


@strategy(version=1, cost=30, memory=MEMORY)
def expert(
    view: View, weights: int = _AUTO, practice: int = PRACTICE_GAMES, temperature: float = 0.0
) -> Play:
    """A network that has learned every choice by self-play, and first practises any rules new to it.

    `weights` is written as `auto`, a preset or a file, and arrives here as the address of a Mind.
    `practice` is the games of self-play that `auto` takes under new rules. With a `temperature`
    above 0 it draws its moves from the softmax of their scores, in place of taking the best.
    """
    return choose_play(view, mind_at(weights), temperature)


@subroutine
def choose_play(view: View, mind: Mind, temperature: float) -> Play:
    plays = view.legal_plays()
    obvious = obvious_play(view, plays)
    if obvious != NO_PLAY:
        return obvious
    score_plays(view, mind, mind.decision, plays)
    return _answer(view, mind, temperature)


@subroutine
def choose_cards(
    view: View, mind: Mind, offered: Cards, chosen: Cards, number: int, temperature: float
) -> Cards:
    """Add to `chosen` one card at a time, until it has `number` or the network prefers to stop."""
    while count(chosen) < number:
        score_choices(view, mind, mind.decision, offered, chosen, number)
        card = _answer(view, mind, temperature)
        if card == 0:
            break
        chosen += card
    return chosen


@jit
def choose_rank(view: View, mind: Mind, offered: Cards, number: int, temperature: float) -> int:
    score_choices(view, mind, mind.decision, offered, 0, number)
    return lowest_rank(_answer(view, mind, temperature))


@jit
def _answer(view: View, mind: Mind, temperature: float) -> int:
    decision = mind.decision
    move = draw_move(view, decision, temperature) if temperature > 0 else best_move(decision)
    return decision.moves[unsigned(move)].answer


@expert.give
@expert.tribute
@expert.pass_on
@expert.discard
def _cards(view: View, offered: Cards, number: int, weights: int, temperature: float) -> Cards:
    return choose_cards(view, mind_at(weights), offered, 0, number, temperature)


@expert.name_rank
def _rank(view: View, offered: Cards, number: int, weights: int, temperature: float) -> int:
    return choose_rank(view, mind_at(weights), offered, number, temperature)


expert._at_least(practice=0, temperature=0)
