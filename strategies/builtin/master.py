"""Search over `expert`, on deals that fit how the others have played."""

from typing import Any

from daifugo.sim.compiler.jit import subroutine
from daifugo.sim.engine.state import table_at
from daifugo.strategies import Cards, Play, View, strategy
from daifugo.strategies.api.view import player_of
from daifugo.strategies.learning.policy import (
    MEMORY,
    NO_PLAY,
    choose_cards,
    choose_rank,
    mind_at,
    obvious_play,
)
from daifugo.strategies.learning.practice import PRACTICE_GAMES
from daifugo.strategies.search.evidence import gather_evidence, redeal_two_hands
from daifugo.strategies.search.rollouts import (
    begin_halving,
    deals_in_round,
    end_round,
    forced_win,
    is_stopping,
    try_candidates,
)
from daifugo.strategies.search.scratch import scratch_at
from daifugo.strategies.search.searcher import Searcher, SearcherWeights, searcher_at, value_places
from daifugo.strategies.search.shortlists import shortlist_gifts, shortlist_plays
from daifugo.strategies.search.worlds import sample_hands_at_exchange

# The chain of deals takes this many steps before its first rollout, and this many between two.
BURN_IN = 120
STEPS_PER_DEAL = 12
_AUTO: Any = SearcherWeights()


@strategy(
    version=1,
    cost=100_000,
    memory=MEMORY,
    minimums={"playouts": 0, "practice": 0, "trust": 0, "doubt": 0},
)
def master(
    view: View,
    playouts: int = 400,
    weights: int = _AUTO,
    practice: int = PRACTICE_GAMES,
    trust: float = 0.25,
    doubt: float = 15.0,
) -> Play:
    """Searches over expert, on deals that fit how the others have played. The strongest player.

    `playouts` is the budget of rollouts for a play or a gift. `weights` and `practice` are as for
    `expert`, and `trust` and `doubt` as for `montecarlo`.
    """
    return _search_plays(view, searcher_at(weights), playouts, trust, doubt)


@subroutine
def _search_plays(
    view: View, searcher: Searcher, playouts: int, trust: float, doubt: float
) -> Play:
    me, scratch, mind = player_of(view), scratch_at(searcher.scratch), mind_at(searcher.mind)
    obvious = obvious_play(view, view.legal_plays())
    if obvious != NO_PLAY:
        return obvious
    win = forced_win(scratch, me, view.unseen)
    if win != NO_PLAY:
        return win

    shortlist_plays(view, scratch, mind)
    value_places(view, searcher, scratch)
    begin_halving(scratch, playouts, trust, doubt)
    if scratch.remaining > 1:
        gather_evidence(searcher.evidence, scratch, mind, me)
        for _ in range(BURN_IN):
            redeal_two_hands(searcher.evidence, scratch, mind, me)
    while scratch.remaining > 1:
        for _ in range(deals_in_round(scratch)):
            if is_stopping(me):
                return scratch.candidates[0]
            for _ in range(STEPS_PER_DEAL):
                redeal_two_hands(searcher.evidence, scratch, mind, me)
            try_candidates(scratch, me, 0)
        end_round(scratch)
    return scratch.candidates[0]


@master.give
def _search_gifts(
    view: View, offered: Cards, number: int, playouts: int, weights: int, trust: float, doubt: float
) -> Cards:
    me, searcher = player_of(view), searcher_at(weights)
    scratch, mind = scratch_at(searcher.scratch), mind_at(searcher.mind)
    scratch.world.state.table = table_at(me.table)
    shortlist_gifts(view, scratch, mind, searcher.gift_decision, offered, number)
    value_places(view, searcher, scratch)
    begin_halving(scratch, playouts, trust, doubt)
    while scratch.remaining > 1:
        for _ in range(deals_in_round(scratch)):
            if is_stopping(me):
                return scratch.candidates[0]
            sample_hands_at_exchange(scratch.world, me)
            try_candidates(scratch, me, 0)
        end_round(scratch)
    return scratch.candidates[0]


@master.tribute
@master.pass_on
@master.discard
def _cards(view: View, offered: Cards, number: int, weights: int) -> Cards:
    return choose_cards(view, mind_at(searcher_at(weights).mind), offered, 0, number, 0.0)


@master.name_rank
def _rank(view: View, offered: Cards, number: int, weights: int) -> int:
    return choose_rank(view, mind_at(searcher_at(weights).mind), offered, number, 0.0)
