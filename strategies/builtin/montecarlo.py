"""A player who searches, by determinized Monte Carlo rollouts. search/rollouts.py has the method."""

import math
from typing import Any

from daifugo.sim.compiler.jit import compiled, subroutine
from daifugo.sim.engine.state import Player
from daifugo.strategies import Play, View, find, still_against, strategy
from daifugo.strategies.api.view import player_of, table_of
from daifugo.strategies.builtin.evaluation import chooses_by_evaluation
from daifugo.strategies.learning.format1.features import MAX_FEATURES, table_features
from daifugo.strategies.learning.format1.network import obvious_play, play_logit, sum_rows
from daifugo.strategies.learning.parameter import WeightsFile, either_network_at
from daifugo.strategies.learning.policy import MEMORY, NO_PLAY, evaluator_at, finishing_is_best
from daifugo.strategies.search.determinization import sample_hidden_hands
from daifugo.strategies.search.rollouts import (
    RolloutPolicy,
    Scratch,
    begin_halving,
    deals_in_round,
    end_round,
    forced_win,
    is_stopping,
    offer,
    scratch_at,
    shortlist_plays,
    try_candidates,
)

_LEARNED: Any = RolloutPolicy(find("learned"))
_AUTO: Any = WeightsFile()


@chooses_by_evaluation
@strategy(
    version=2,
    cost=40_000,
    memory=max(MAX_FEATURES, MEMORY),
    minimums={"playouts": 0, "trust": 0, "doubt": 0, "ending": 0},
)
def montecarlo(
    view: View,
    playouts: int = 400,
    policy: int = _LEARNED,
    weights: int = _AUTO,
    trust: float = 0.25,
    doubt: float = 12.0,
    ending: int = 10,
) -> Play:
    """Imagines the hidden hands, and plays each choice out. Proves forced wins, and solves endings.

    `playouts` is the budget of rollouts for a decision, and `policy` is the strategy that plays them.
    The network with these `weights` shortlists the plays within `doubt` of its best score. Each unit
    of that score is a head start of `trust` times the gap in points between the best and worst paid places.
    A rollout with two players and at most `ending` cards left is solved exactly.
    """
    scratch = scratch_at(policy)
    play = _play_without_rollouts(view, scratch)
    if play != NO_PLAY:
        return play
    network = either_network_at(weights)
    if network.format == 2:
        shortlist_plays(view, scratch, evaluator_at(network.address))
    else:
        _shortlist_by_format_1(view, scratch, network.address)
        if not finishing_is_best(table_of(view)):
            # This network plays to go out early, so its scores would mislead.
            trust, doubt = 0.0, math.inf
    return _search(scratch, player_of(view), playouts, trust, doubt, ending)


@compiled
def _play_without_rollouts(view: View, scratch: Scratch) -> Play:
    """An obvious play or a forced win, or else NO_PLAY."""
    obvious = obvious_play(view, view.legal_plays())
    if obvious != NO_PLAY and finishing_is_best(table_of(view)):
        return obvious
    return forced_win(scratch, player_of(view), view.unseen)


@compiled
def _shortlist_by_format_1(view: View, scratch: Scratch, weights: int) -> None:
    possibly_held, features = still_against(view), view.memory
    table_sum = sum_rows(weights, features, table_features(view, possibly_held, features))
    scratch.remaining = 0
    for play in view.legal_plays():
        offer(scratch, play, play_logit(view, weights, table_sum, possibly_held, play, features))


@subroutine
def _search(
    scratch: Scratch, me: Player, playouts: int, trust: float, doubt: float, ending: int
) -> Play:
    rules = scratch.world.state.table.rules
    for place in range(rules.players):
        scratch.place_values[place] = rules.points[place]
    begin_halving(scratch, playouts, trust, doubt)
    while scratch.remaining > 1:
        for _ in range(deals_in_round(scratch)):
            if is_stopping(me):
                return scratch.candidates[0]
            sample_hidden_hands(scratch.world, me)
            try_candidates(scratch, me, ending)
        end_round(scratch)
    return scratch.candidates[0]
