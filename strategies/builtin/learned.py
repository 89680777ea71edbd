"""A small network, trained by self-play."""

import math
from typing import Any

from daifugo.sim.compiler.jit import compiled
from daifugo.strategies import PASS, Play, View, still_against, strategy
from daifugo.strategies.builtin.choices import choose_by_judgement
from daifugo.strategies.learning.features import MAX_FEATURES, of_table
from daifugo.strategies.learning.files import WeightsFile
from daifugo.strategies.learning.network import obvious, score_of, summed

_AUTO: Any = WeightsFile()


@strategy(version=1, cost=40, memory=MAX_FEATURES)
def learned(view: View, weights: int = _AUTO, temperature: float = 0.0) -> Play:
    """Makes the play that a network, trained by self-play, scores highest."""
    return _choose(view, weights, temperature)


@compiled
def _choose(view: View, weights: int, temperature: float) -> Play:
    plays = view.legal_plays()
    best = obvious(view, plays)
    if best:
        return best
    rivals, features = still_against(view), view.memory
    shared = summed(weights, features, of_table(view, rivals, features))
    best, most = PASS, -math.inf
    for play in plays:
        score = score_of(view, weights, shared, rivals, play, features)
        if temperature > 0:  # Gumbel noise makes the best of them a draw from the softmax.
            score -= temperature * math.log(1e-300 - math.log(1 - view.random_fraction()))
        if score > most or play == plays[0]:
            best, most = play, score
    return best


learned._at_least(temperature=0)
choose_by_judgement(learned)
