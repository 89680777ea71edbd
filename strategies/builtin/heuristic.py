"""A sensible player with no memory for cards."""

from daifugo.strategies import Play, View, strategy
from daifugo.strategies.builtin.choices import choose_by_judgement
from daifugo.strategies.builtin.evaluation import TUNED, Weights, best_play, rivals_of


@strategy(version=1, cost=12)
def heuristic(
    view: View,
    lead: float = TUNED.lead,
    joker: float = TUNED.joker,
    lock: float = TUNED.lock,
    revolution: float = TUNED.revolution,
    patience: float = TUNED.patience,
) -> Play:
    """Plans its hand into the fewest plays, keeps a safe last one, and spends strength with purpose."""
    return best_play(
        view, Weights(lead, joker, lock, revolution, patience, *TUNED[5:]), rivals_of(view, 0, 0)
    )


choose_by_judgement(heuristic)
