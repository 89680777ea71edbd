"""A small network, trained by self-play."""

import math
from typing import Any

from daifugo.sim.compiler.jit import compiled
from daifugo.strategies import PASS, Play, Strategy, View, count, find, still_against, strategy
from daifugo.strategies.builtin.choices import choose_by_evaluation
from daifugo.strategies.learning.format1.features import MAX_FEATURES, table_features
from daifugo.strategies.learning.format1.network import (
    obvious_play,
    play_logit,
    sum_rows,
)
from daifugo.strategies.learning.parameter import WeightsFile
from daifugo.strategies.learning.policy import NO_PLAY

_AUTO: Any = WeightsFile()
_LOG_GUARD = 1e-300  # This keeps a logarithm finite.


@strategy(version=1, cost=40, memory=MAX_FEATURES)
def learned(view: View, weights: int = _AUTO, temperature: float = 0.0) -> Play:
    """Makes the play that a network, trained by self-play, scores highest.

    `weights` is written as `auto`, a preset or a file, and arrives here as the weights' address.
    With a `temperature` above 0 it draws its play from the softmax of the scores instead.
    """
    return _choose(view, weights, temperature)


@compiled
def _choose(view: View, weights: int, temperature: float) -> Play:
    plays = view.legal_plays()
    obvious = obvious_play(view, plays)
    if obvious != NO_PLAY:
        return obvious
    possibly_held, features = still_against(view), view.memory
    table_sum = sum_rows(weights, features, table_features(view, possibly_held, features))
    best, best_score = PASS, -math.inf
    for play in plays:
        score = play_logit(view, weights, table_sum, possibly_held, play, features)
        if count(play) < count(view.hand) and view.would_foul_out(play):
            score = -math.inf  # No feature shows a foul by the cards that go with a play.
        if temperature > 0:
            # Adding Gumbel noise and taking the highest score is a draw from the softmax.
            exponential = _LOG_GUARD - math.log(1 - view.random_fraction())
            score -= temperature * math.log(exponential)
        # The first play is always taken, so the answer is legal even if no score is finite.
        if score > best_score or play == plays[0]:
            best, best_score = play, score
    return best


def _expert_for_format_2(values: dict[str, Any]) -> Strategy | None:
    """Weights of format 2 belong to the larger network, which makes every choice."""
    return find("expert")._with_values(values) if values["weights"].is_format_2 else None


learned._code.stand_in = _expert_for_format_2
learned._at_least(temperature=0)
choose_by_evaluation(learned)
