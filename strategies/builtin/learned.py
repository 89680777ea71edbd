"""A network trained by self-play: a small one of weights format 1, or `expert`'s of format 2."""

import math
from typing import Any

from daifugo.sim.compiler.jit import compiled, subroutine
from daifugo.strategies import (
    PASS,
    Cards,
    Play,
    View,
    count,
    still_against,
    strategy,
)
from daifugo.strategies.api.hands import closest_to_going_out
from daifugo.strategies.builtin.evaluation import least_wanted, rank_to_bomb
from daifugo.strategies.learning.format1.features import MAX_FEATURES, table_features
from daifugo.strategies.learning.format1.network import (
    obvious_play,
    play_logit,
    sum_rows,
)
from daifugo.strategies.learning.parameter import WeightsFile, either_network_at
from daifugo.strategies.learning.policy import (
    MEMORY,
    NO_PLAY,
    choose_cards,
    choose_play,
    choose_rank,
    evaluator_at,
)

_AUTO: Any = WeightsFile()
_LOG_GUARD = 1e-300  # This keeps a logarithm finite.


@strategy(version=2, cost=40, memory=max(MAX_FEATURES, MEMORY), minimums={"temperature": 0})
def learned(view: View, weights: int = _AUTO, temperature: float = 0.0) -> Play:
    """Makes the play that a network, trained by self-play, scores highest.

    `weights` is written as `auto`, a preset or a file, and arrives here as an EitherNetwork's address.
    With weights of format 2 it plays as `expert` does.
    With a `temperature` above 0 it draws its play from the softmax of the scores instead.
    """
    network = either_network_at(weights)
    if network.format == 2:
        return _play_by_format_2(view, network.address, temperature)
    return _play_by_format_1(view, network.address, temperature)


@learned.give
@learned.tribute
@learned.pass_on
@learned.discard
def _cards(view: View, offered: Cards, number: int, weights: int, temperature: float) -> Cards:
    network = either_network_at(weights)
    if network.format == 2:
        return choose_cards(view, evaluator_at(network.address), offered, 0, number, temperature)
    return least_wanted(view, offered, number)  # A network of format 1 scores only plays.


learned.pass_to(closest_to_going_out)


@learned.name_rank
def _rank(view: View, offered: Cards, number: int, weights: int, temperature: float) -> int:
    network = either_network_at(weights)
    if network.format == 2:
        return choose_rank(view, evaluator_at(network.address), offered, number, temperature)
    return rank_to_bomb(view, offered, number)


@subroutine
def _play_by_format_2(view: View, address: int, temperature: float) -> Play:
    return choose_play(view, evaluator_at(address), temperature)


@compiled
def _play_by_format_1(view: View, weights: int, temperature: float) -> Play:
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
