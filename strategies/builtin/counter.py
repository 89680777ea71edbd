"""The blog's tips on which cards to count."""

from daifugo.sim.compiler.jit import jit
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
from daifugo.strategies.builtin.choices import choose_by_judgement
from daifugo.strategies.builtin.evaluation import TUNED, Rivals, best_play, rivals_of


@strategy(version=1, cost=14)
def counter(view: View, everything: bool = False, exchange: bool = True) -> Play:
    """Plays as `heuristic`, but counts the cards that matter, and knows who can hold a joker."""
    return best_play(view, TUNED, counted_rivals(view, everything, exchange))


@jit
def counted_rivals(view: View, everything: bool, exchange: bool) -> Rivals:
    deck = tracked = view.rules.deck
    if not everything:
        # Seeded results rest on its counting the 3 of spades even where no card beats a joker.
        tracked = join(jokers(2), view.counter_card or card(3, SPADES))
        for rank in (3, 4, 8) if view.revolution else (TWO, ACE, 8):
            tracked = join(tracked, of_rank(deck, rank))
    return rivals_of(view, tracked, still_against(view) if exchange else view.unseen)


choose_by_judgement(counter)
