"""Search over `expert`, on deals that fit how the others have played."""

import warnings
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.records import Array, allocate, pointer_to
from daifugo.sim.engine.state import table_at
from daifugo.sim.errors import DaifugoWarning
from daifugo.sim.jobs.columns import Columns
from daifugo.sim.jobs.seating import SeatContext, Seating
from daifugo.sim.rules.options import MAX_PLAYERS, Rules
from daifugo.sim.runner.threads import StopFlag
from daifugo.strategies import Cards, Play, View, strategy
from daifugo.strategies.api.hands import closest_to_going_out
from daifugo.strategies.api.lookup import find
from daifugo.strategies.api.view import player_of
from daifugo.strategies.learning.parameter import EVERY_MEMBER, ExpertWeights
from daifugo.strategies.learning.policy import (
    MEMORY,
    NO_PLAY,
    Decision,
    choose_cards,
    choose_rank,
    evaluator_at,
    obvious_play,
)
from daifugo.strategies.learning.weights import place_values
from daifugo.strategies.search.determinization import sample_hands_at_exchange
from daifugo.strategies.search.inference import Evidence, gather_evidence, redeal_two_hands
from daifugo.strategies.search.rollouts import (
    ROLLOUT_TEMPERATURE,
    RolloutPolicy,
    Scratch,
    begin_halving,
    deals_in_round,
    end_round,
    forced_win,
    is_stopping,
    scratch_at,
    shortlist_gifts,
    shortlist_plays,
    try_candidates,
)

# A place's worth counts up to this many later games. By then its effect on them has faded.
GAMES_AHEAD = 15
GAMES_MEASURED = 4000  # So many games of self-play show how places lead to places.
# The chain of deals takes this many steps before its first rollout, and this many between two.
BURN_IN = 120
STEPS_PER_DEAL = 12


class Searcher:
    """What `master` needs at its seat: the network, the players of its rollouts, and room to work."""

    evaluator: int  # The address of an Evaluator.
    scratch: int  # The address of a Scratch.
    place_values: Annotated[Array[float], (GAMES_AHEAD + 1) * MAX_PLAYERS]  # By games left.
    gift_decision: Decision
    evidence: Evidence


searcher_at = pointer_to(Searcher)


@jit
def set_place_values(view: View, searcher: Searcher, scratch: Scratch) -> None:
    """A place is worth its points, and those that it leads to in the rest of the set."""
    games_left = min(max(view.rules.games_per_set - view.game, 0), GAMES_AHEAD)
    for place in range(MAX_PLAYERS):
        scratch.place_values[place] = searcher.place_values[MAX_PLAYERS * games_left + place]


@lru_cache(maxsize=64)
def _transitions(
    rules: Rules, weights: str, digest: str | None, member: int, practice: int
) -> NDArray[np.float64]:
    """The chance of each place by the place before, in `expert`'s self-play.

    The `digest` of a weights file is here only so that a changed file is measured again.
    """
    expert = find("expert").using(weights=weights, member=member, practice=practice)
    short = rules.model_copy(update={"games_per_set": min(rules.games_per_set, GAMES_AHEAD + 1)})
    context, sets = SeatContext.under(rules), GAMES_MEASURED // short.games_per_set
    columns = Columns([short], record=False, has_arms=False)
    with warnings.catch_warnings(action="ignore", category=DaifugoWarning):  # It has been given.
        seating = Seating(short, [expert] * rules.players, context)
    seating.session.stride, results = short.games_per_set, columns.allocate(GAMES_MEASURED)
    seating.play(results, 0, range(sets), StopFlag())
    places = results.place[:, : sets * short.games_per_set].reshape(-1, short.games_per_set) - 1
    counts = np.ones((rules.players, rules.players), np.int64)
    np.add.at(counts, (places[:, :-1], places[:, 1:]), 1)
    return counts / counts.sum(axis=1, keepdims=True)


class SearcherWeights(ExpertWeights):
    """The weights of `master`, which arrive in jitted code as the address of a Searcher."""

    @property
    def suits_any_rules(self) -> bool:
        return False

    def address(self, context: SeatContext) -> int:
        rules, shared = (
            context.rules,
            {key: context.parameters[key] for key in ("member", "practice")},
        )
        policy = find("expert").using(weights=self.spec, temperature=ROLLOUT_TEMPERATURE, **shared)
        searchers = allocate(Searcher)
        searcher = searchers[0]
        searcher.evaluator = super().address(context)
        searcher.scratch = RolloutPolicy(policy).address(context)
        transitions = _transitions(context.rules_of_sets, self.spec, self.digest, **shared)
        for games_left, values in enumerate(place_values(rules, transitions, GAMES_AHEAD + 1)):
            first = MAX_PLAYERS * games_left
            searcher.place_values[first : first + rules.players] = values
        context.kept.append(searchers)
        return np.asarray(searchers).ctypes.data


_AUTO: Any = SearcherWeights()


@strategy(
    version=2,
    cost=100_000,
    memory=MEMORY,
    minimums={"playouts": 0, "practice": 0, "trust": 0, "doubt": 0},
)
def master(
    view: View,
    playouts: int = 400,
    weights: int = _AUTO,
    practice: int = 0,
    trust: float = 0.25,
    doubt: float = 15.0,
    member: int = EVERY_MEMBER,
) -> Play:
    """Searches over expert, on deals that fit how the others have played. The strongest player.

    `playouts` is the budget of rollouts for a play or a gift. `weights`, `practice` and `member`
    are as for `expert`, and `trust` and `doubt` as for `montecarlo`.
    """
    return _search_plays(view, searcher_at(weights), playouts, trust, doubt)


@subroutine
def _search_plays(
    view: View, searcher: Searcher, playouts: int, trust: float, doubt: float
) -> Play:
    me, scratch, evaluator = (
        player_of(view),
        scratch_at(searcher.scratch),
        evaluator_at(searcher.evaluator),
    )
    obvious = obvious_play(view, view.legal_plays())
    if obvious != NO_PLAY:
        return obvious
    win = forced_win(scratch, me, view.unseen)
    if win != NO_PLAY:
        return win

    shortlist_plays(view, scratch, evaluator)
    set_place_values(view, searcher, scratch)
    begin_halving(scratch, playouts, trust, doubt)
    if scratch.remaining > 1:
        gather_evidence(searcher.evidence, scratch, evaluator, me)
        for _ in range(BURN_IN):
            redeal_two_hands(searcher.evidence, scratch, evaluator, me)
    while scratch.remaining > 1:
        for _ in range(deals_in_round(scratch)):
            if is_stopping(me):
                return scratch.candidates[0]
            for _ in range(STEPS_PER_DEAL):
                redeal_two_hands(searcher.evidence, scratch, evaluator, me)
            try_candidates(scratch, me, 0)
        end_round(scratch)
    return scratch.candidates[0]


@master.give
def _search_gifts(
    view: View, offered: Cards, number: int, playouts: int, weights: int, trust: float, doubt: float
) -> Cards:
    me, searcher = player_of(view), searcher_at(weights)
    scratch, evaluator = scratch_at(searcher.scratch), evaluator_at(searcher.evaluator)
    scratch.world.state.table = table_at(me.table)
    shortlist_gifts(view, scratch, evaluator, searcher.gift_decision, offered, number)
    set_place_values(view, searcher, scratch)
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
    return choose_cards(view, evaluator_at(searcher_at(weights).evaluator), offered, 0, number, 0.0)


master.pass_to(closest_to_going_out)


@master.name_rank
def _rank(view: View, offered: Cards, number: int, weights: int) -> int:
    return choose_rank(view, evaluator_at(searcher_at(weights).evaluator), offered, number, 0.0)
