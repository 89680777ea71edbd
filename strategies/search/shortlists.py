"""The candidates that the format 2 network puts forward for a search."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import unsigned
from daifugo.strategies import Cards, View, count
from daifugo.strategies.learning.policy import (
    Decision,
    Mind,
    best_move,
    choose_cards,
    score_choices,
    score_plays,
)
from daifugo.strategies.search.rollouts import offer
from daifugo.strategies.search.scratch import Scratch


@subroutine
def shortlist_plays(view: View, scratch: Scratch, mind: Mind) -> None:
    decision = mind.decision
    score_plays(view, mind, decision, view.legal_plays())
    scratch.remaining = 0
    for n in range(decision.move_count):
        offer(scratch, decision.moves[unsigned(n)].answer, decision.moves[unsigned(n)].score)


@subroutine
def shortlist_gifts(
    view: View, scratch: Scratch, mind: Mind, decision: Decision, offered: Cards, number: int
) -> None:
    """The network picks a gift card by card. Offer its own, and each that departs from it once."""
    scratch.remaining = chosen = 0
    while count(chosen) < number:
        score_choices(view, mind, decision, offered, chosen, number)
        best = decision.moves[unsigned(best_move(decision))]
        for n in range(decision.move_count):
            move = decision.moves[unsigned(n)]
            gift = choose_cards(view, mind, offered, chosen + move.answer, number, 0.0)
            _offer_once(scratch, gift, move.score - best.score)
        chosen += best.answer


@jit
def _offer_once(scratch: Scratch, gift: Cards, score: float) -> None:
    """A gift can be picked in several orders. It keeps the best of their scores."""
    for n in range(scratch.remaining):
        if scratch.candidates[n] == gift:
            score = max(score, scratch.scores[n])
            scratch.remaining -= 1
            scratch.candidates[n] = scratch.candidates[scratch.remaining]
            scratch.scores[n] = scratch.scores[scratch.remaining]
            break
    offer(scratch, gift, score)
