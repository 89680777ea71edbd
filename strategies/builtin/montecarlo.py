"""A player who searches, by determinized Monte Carlo rollouts.

A determinization is a guess at the hidden hands that fits all that the player has seen. A rollout,
or play-out, plays such a game on with a fast strategy, the policy, in every seat. The rollouts are
shared among the candidate plays by successive halving (Karnin, Koren and Somekh, 2013).
"""

from typing import Any

from daifugo.sim.compiler.jit import compiled, jit, subroutine
from daifugo.sim.compiler.native import peek, popcount
from daifugo.sim.engine.asking import ask_for_play
from daifugo.sim.engine.game import sit_down
from daifugo.sim.engine.state import Player, State, player_at, table_at
from daifugo.sim.engine.streams import draw_below, start
from daifugo.sim.engine.turn import take_turn
from daifugo.strategies import Play, View, count, find, still_against, strategy
from daifugo.strategies.api.view import player_of
from daifugo.strategies.builtin.choices import choose_by_evaluation
from daifugo.strategies.learning.format1.features import MAX_FEATURES, table_features
from daifugo.strategies.learning.format1.network import (
    NO_PLAY,
    obvious_play,
    play_logit,
    sum_rows,
)
from daifugo.strategies.learning.parameter import WeightsFile
from daifugo.strategies.search.exact import OPEN_HANDS, UNKNOWN, WON, solve
from daifugo.strategies.search.scratch import MAX_CANDIDATES, Policy, Scratch, scratch_at
from daifugo.strategies.search.worlds import sample_hidden_hands

# Exact search may take this many steps to prove a win, and this many to solve a rollout's ending.
PROOF_BUDGET = 400
ENDING_BUDGET = 150
# A seat's stream in a rollout starts from the rollout's seed and the seat, times this odd number.
_SEAT_BITS = 3
_SEED_MULTIPLIER = 0x2545F491
_LEARNED: Any = Policy(find("learned"))
_AUTO: Any = WeightsFile()


@strategy(version=1, cost=40_000, memory=MAX_FEATURES)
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
    of that score is a head start of `trust` times the gap in points between first and last place.
    A rollout with two players and at most `ending` cards left is solved exactly.
    """
    return _search(view, scratch_at(policy), playouts, weights, trust, doubt, ending)


@compiled
def _search(
    view: View,
    scratch: Scratch,
    playouts: int,
    weights: int,
    trust: float,
    doubt: float,
    ending: int,
) -> Play:
    me, candidates, scores = player_of(view), scratch.candidates, scratch.scores
    obvious = obvious_play(view, view.legal_plays())
    if obvious != NO_PLAY:
        return obvious

    # 1. Look for a win that is forced however the unseen cards are dealt.
    world = scratch.world
    world.state.table = table_at(me.table)
    sample_hidden_hands(world, me)
    rules = world.state.table.rules
    if rules.triggers.give | rules.triggers.discard | rules.triggers.bomb:
        ending = 0  # Exact search does not branch on the choices that these rules give.
    else:
        root = scratch.frames[0]
        root.state = world.state
        if solve(scratch.frames, me, view.unseen, PROOF_BUDGET) == WON:
            return root.plays[root.tried - 1]

    # 2. The network's scores are a prior: a head start that counts for less as rollouts add up.
    remaining = _shortlist(view, scratch, weights, doubt)
    points_range = abs(rules.points[0] - rules.points[rules.players - 1])
    for n in range(remaining):
        scores[n] *= trust * points_range

    # 3. Each round spends half the budget, or all of it if it is the last, and drops the worse half
    # of the candidates. All candidates meet the same deals and seeds, so that luck cancels out.
    while remaining > 1:
        round_budget = playouts // 2 if remaining > 2 else playouts
        for _ in range(round_budget // remaining):
            if me.stop and peek(me.stop):  # The run is stopping, and will throw this game away.
                return candidates[0]
            sample_hidden_hands(world, me)
            rollout_seed = draw_below(me.stream, 1 << 31)
            for n in range(remaining):
                place = _rollout(scratch, me, candidates[n], rollout_seed, ending)
                scores[n] += rules.points[place - 1]
            playouts -= remaining
        _sort_candidates(scratch, remaining)
        remaining = (remaining + 1) // 2
    return candidates[0]


@compiled
def _shortlist(view: View, scratch: Scratch, weights: int, doubt: float) -> int:
    """Put the network's best plays in `scratch`, and return how many are within `doubt` of the best."""
    possibly_held, features = still_against(view), view.memory
    table_sum = sum_rows(weights, features, table_features(view, possibly_held, features))
    kept = 0
    for play in view.legal_plays():
        scratch.candidates[kept] = play
        scratch.scores[kept] = play_logit(view, weights, table_sum, possibly_held, play, features)
        _sort_candidates(scratch, kept + 1)
        kept = min(kept + 1, MAX_CANDIDATES)
    while kept > 1 and scratch.scores[kept - 1] < scratch.scores[0] - doubt:
        kept -= 1
    return kept


@jit
def _start_rollout(scratch: Scratch, me: Player, rollout_seed: int) -> None:
    """Copy the determinization, and seat the policy's players at it."""
    scratch.rollout = scratch.world.state
    for seat in range(scratch.rollout.table.rules.players):
        player = player_at(scratch.player_addresses[seat])
        sit_down(scratch.rollout, seat, player)
        start(player.stream, ((rollout_seed << _SEAT_BITS) | seat) * _SEED_MULTIPLIER)
        if seat == me.seat:
            player.gave, player.got = me.gave, me.got


@subroutine
def _rollout(scratch: Scratch, me: Player, play: Play, rollout_seed: int, ending: int) -> int:
    """Make `play` in the current determinization, play on, and return the place that `me` takes."""
    _start_rollout(scratch, me, rollout_seed)
    game, table = scratch.rollout, scratch.rollout.table
    take_turn(game, play, True)
    while (table.playing >> me.seat) & 1:
        if ending and popcount(table.playing) == 2 and _cards_in_play(game) <= ending:
            ending = 0  # A rollout tries exact search only once.
            scratch.frames[0].state = game
            result = solve(scratch.frames, me, OPEN_HANDS, ENDING_BUDGET)
            if result != UNKNOWN:
                return table.best_free_place + (result != WON)
        take_turn(game, ask_for_play(game), True)
    # A fallen champion has no place until the game ends. It is the worst free one, if nobody fouls.
    return table.places[me.seat] or table.worst_free_place


@jit
def _cards_in_play(game: State) -> int:
    """How many cards the players who are still in the game hold."""
    cards = 0
    for seat in range(game.table.rules.players):
        is_playing = (game.table.playing >> seat) & 1
        cards += count(game.hands[seat]) * is_playing
    return cards


@jit
def _sort_candidates(scratch: Scratch, size: int) -> None:
    """Put the first `size` candidates in order, best first, by insertion sort."""
    plays, scores = scratch.candidates, scratch.scores
    for n in range(1, size):
        while n and scores[n] > scores[n - 1]:
            plays[n], plays[n - 1] = plays[n - 1], plays[n]
            scores[n], scores[n - 1] = scores[n - 1], scores[n]
            n -= 1


montecarlo._at_least(playouts=0, trust=0, doubt=0, ending=0)
choose_by_evaluation(montecarlo)
