"""A sensible player with no memory for cards."""

from daifugo.strategies import Play, View, strategy
from daifugo.strategies.builtin.beliefs import beliefs_without_counting
from daifugo.strategies.builtin.evaluation import best_play, chooses_by_evaluation
from daifugo.strategies.builtin.weights import TUNED, Weights


@chooses_by_evaluation
@strategy(version=1, cost=12)
def heuristic(
    view: View,
    lead: float = TUNED.lead,
    joker: float = TUNED.joker,
    lock: float = TUNED.lock,
    revolution: float = TUNED.revolution,
    patience: float = TUNED.patience,
) -> Play:
    """Plans its hand into the fewest plays, keeps a safe last one, and spends strength with purpose.

    evaluation.py explains how it scores a play, and weights.py what each parameter means.
    """
    # The weights after the first five are not parameters, and keep their tuned values.
    weights = Weights(lead, joker, lock, revolution, patience, *TUNED[5:])
    return best_play(view, weights, beliefs_without_counting(view))
