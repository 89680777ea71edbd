"""A player who counts cards, as the house-rules blog advises."""

from daifugo.sim.compiler.jit import jit
from daifugo.sim.engine.cards import EIGHT, FOUR, THREE
from daifugo.strategies import (
    ACE,
    SPADES,
    TWO,
    Play,
    View,
    card,
    join,
    jokers,
    of_rank,
    still_against,
    strategy,
)
from daifugo.strategies.builtin.beliefs import Beliefs, beliefs_of
from daifugo.strategies.builtin.evaluation import best_play, chooses_by_evaluation
from daifugo.strategies.builtin.weights import TUNED


@chooses_by_evaluation
@strategy(version=1, cost=14)
def counter(view: View, everything: bool = False, exchange: bool = True) -> Play:
    """Plays as `heuristic`, but counts the cards that matter, and knows who can hold a joker.

    With `everything` it counts every rank. With `exchange` it uses what the exchange reveals.
    """
    return best_play(view, TUNED, beliefs_by_counting(view, everything, exchange))


@jit
def beliefs_by_counting(view: View, everything: bool, exchange: bool) -> Beliefs:
    """Count `everything`, or the jokers, the card that beats one, the two strongest ranks and 8s."""
    deck = tracked = view.rules.deck
    if not everything:
        # Where no card beats a joker, it counts the 3 of spades all the same.
        tracked = join(jokers(2), view.counter_card or card(THREE, SPADES))
        for rank in (THREE, FOUR, EIGHT) if view.revolution else (TWO, ACE, EIGHT):
            tracked = join(tracked, of_rank(deck, rank))
    possibly_held = still_against(view) if exchange else view.unseen
    return beliefs_of(view, tracked, possibly_held)
