"""Determinized Monte Carlo search, in the steps that every searching player takes.

A determinization is a guess at the hidden hands that fits all that the player has seen. A rollout,
or play-out, plays such a game on with a fast strategy, the policy, in every seat. The rollouts are
shared among the candidates by successive halving (Karnin, Koren and Somekh, 2013):

    offer each candidate, with a network's score
    begin_halving
    while more than one remains:
        for each of deals_in_round: make a determinization, and try_candidates
        end_round
"""

from typing import Annotated, Any, Self

import numpy as np

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import peek, popcount, unsigned
from daifugo.sim.compiler.records import Array, allocate, pointer_to
from daifugo.sim.engine.asking import ask_for_play
from daifugo.sim.engine.exchange import finish_exchange
from daifugo.sim.engine.game import give_lead, rightful_leader, sit_down
from daifugo.sim.engine.state import GIVE, Player, State, Table, is_over, player_at, table_at
from daifugo.sim.engine.streams import draw_below, start
from daifugo.sim.engine.turn import take_turn
from daifugo.sim.errors import InputError
from daifugo.sim.jobs.seating import SeatContext, Seating
from daifugo.sim.language import tr
from daifugo.sim.rules.options import MAX_PLAYERS
from daifugo.strategies import Cards, Play, View, count
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.lookup import find
from daifugo.strategies.api.parameters import Resource
from daifugo.strategies.learning.policy import (
    NO_PLAY,
    Decision,
    Evaluator,
    best_move,
    choose_cards,
    finishing_is_best,
    score_choices,
    score_plays,
)
from daifugo.strategies.search.determinization import World, sample_hidden_hands
from daifugo.strategies.search.endgame import MAX_DEPTH, OPEN_HANDS, UNKNOWN, WON, Frame, solve

MAX_CANDIDATES = 4
# Rollouts vary their moves a little, since the real opponents will not play just as the network does.
ROLLOUT_TEMPERATURE = 1.0
# Exact search may take this many steps to prove a win, and this many to solve a rollout's ending.
PROOF_BUDGET = 400
ENDING_BUDGET = 150
# A seat's stream in a rollout starts from the rollout's seed and the seat, times this odd number.
_SEAT_BITS = 3
_SEED_MULTIPLIER = 0x2545F491


class Scratch:
    """All the memory that one searching player needs, so that a search allocates nothing."""

    world: World  # The current determinization, before any candidate is played.
    rollout: State  # A copy of the world's state, which is played to its end.
    player_addresses: Annotated[Array[int], MAX_PLAYERS]  # The policy's Player for each seat.
    frames: Annotated[Array[Frame], MAX_DEPTH]  # The endgame solver's stack.
    # Each candidate, a play or a gift, has a score. The extra slot holds one until it is sorted in.
    candidates: Annotated[Array[Play], MAX_CANDIDATES + 1]
    scores: Annotated[Array[float], MAX_CANDIDATES + 1]
    remaining: int  # The candidates that are still in the running.
    playouts_left: int
    place_values: Annotated[Array[float], MAX_PLAYERS]  # What a rollout scores, by its place.
    settles_falls: int  # This is 1 if a rollout must go on until a fallen champion has a place.


scratch_at = pointer_to(Scratch)


class RolloutPolicy(Resource):
    """A parameter that names the strategy for rollouts. It arrives as the address of a Scratch."""

    def __init__(self, policy: Strategy) -> None:
        self.policy = policy
        self.spec = f"({policy.spec})" if ":" in policy.spec else policy.spec

    def parsed(self, value: Any) -> Self:
        if isinstance(value, str) and value.startswith("(") and value.endswith(")"):
            value = value[1:-1]
        policy = find(value)
        if any(isinstance(each, RolloutPolicy) for each in policy._values.values()):
            raise InputError(
                tr(
                    "{strategy} cannot be a play-out policy: it plays out games itself.",
                    strategy=policy.spec,
                )
            )
        return type(self)(policy)

    @property
    def strategies(self) -> list[Any]:
        return [self.policy]

    @property
    def digest(self) -> str:
        about = self.policy._describe()
        return f"{about['version']}:{about['code'] or ''}"

    def address(self, context: SeatContext) -> int:
        scratch = allocate(Scratch)
        seating = Seating(context.rules, [self.policy] * context.rules.players, context)
        context.kept += [scratch, seating]
        players = np.asarray(seating.players)
        addresses = [players[seat:].ctypes.data for seat in range(len(players))]
        scratch[0].player_addresses[: len(players)] = addresses
        return np.asarray(scratch).ctypes.data


@jit
def can_solve(table: Table) -> bool:
    """Whether exact search applies. It aims at the best free place, which must be worth the most.

    It does not branch on the choices that some effects give.
    """
    triggers = table.rules.triggers
    return (triggers.give | triggers.discard | triggers.bomb) == 0 and finishing_is_best(table)


@subroutine
def forced_win(scratch: Scratch, me: Player, unseen: Cards) -> Play:
    """Make the first determinization. Give a play that wins however the cards lie, or NO_PLAY."""
    world, root = scratch.world, scratch.frames[0]
    world.state.table = table_at(me.table)
    sample_hidden_hands(world, me)
    if can_solve(world.state.table):
        root.state = world.state
        if solve(scratch.frames, me, unseen, PROOF_BUDGET) == WON:
            return root.plays[root.tried - 1]
    return NO_PLAY


@jit
def offer(scratch: Scratch, candidate: int, score: float) -> None:
    """Keep a candidate if it is among the best so far. Set `scratch.remaining` to 0 before the first."""
    scratch.candidates[scratch.remaining], scratch.scores[scratch.remaining] = candidate, score
    _sort_candidates(scratch, scratch.remaining + 1)
    scratch.remaining = min(scratch.remaining + 1, MAX_CANDIDATES)


@jit
def begin_halving(scratch: Scratch, playouts: int, trust: float, doubt: float) -> None:
    """Drop the candidates that score over `doubt` below the best, and make the scores a prior.

    The prior is a head start, which counts for less as rollouts add up.
    """
    scores, values = scratch.scores, scratch.place_values
    while scratch.remaining > 1 and scores[scratch.remaining - 1] < scores[0] - doubt:
        scratch.remaining -= 1
    most = least = values[0]
    for place in range(scratch.world.state.table.rules.players):
        most, least = max(most, values[place]), min(least, values[place])
    for n in range(scratch.remaining):
        scores[n] *= trust * (most - least)
    scratch.playouts_left = playouts


@jit
def deals_in_round(scratch: Scratch) -> int:
    """A round spends half of what is left of the budget, or all of it if it is the last."""
    budget = scratch.playouts_left // 2 if scratch.remaining > 2 else scratch.playouts_left
    return budget // scratch.remaining


@jit
def is_stopping(me: Player) -> bool:
    """Whether the run is stopping, and so will throw this game away."""
    return me.stop != 0 and peek(me.stop) != 0


@subroutine
def try_candidates(scratch: Scratch, me: Player, ending: int) -> None:
    """Roll each candidate out. All meet the same deal and seed, so that luck cancels out."""
    rollout_seed = draw_below(me.stream, 1 << 31)
    for n in range(scratch.remaining):
        start_rollout(scratch, me, rollout_seed)
        if me.asked == GIVE:
            finish_exchange(scratch.rollout, me.seat, scratch.candidates[n])
            give_lead(scratch.rollout, rightful_leader(scratch.rollout))
        else:
            take_turn(scratch.rollout, scratch.candidates[n], True)
        scratch.scores[n] += scratch.place_values[_play_on(scratch, me, ending) - 1]
    scratch.playouts_left -= scratch.remaining


@jit
def end_round(scratch: Scratch) -> None:
    """Drop the worse half of the candidates."""
    _sort_candidates(scratch, scratch.remaining)
    scratch.remaining = (scratch.remaining + 1) // 2


@jit
def start_rollout(scratch: Scratch, me: Player, rollout_seed: int) -> None:
    """Copy the determinization, and seat the policy's players at it."""
    scratch.rollout = scratch.world.state
    for seat in range(scratch.rollout.table.rules.players):
        player = player_at(scratch.player_addresses[seat])
        sit_down(scratch.rollout, seat, player)
        start(player.stream, ((rollout_seed << _SEAT_BITS) | seat) * _SEED_MULTIPLIER)
        if seat == me.seat:
            player.gave, player.got = me.gave, me.got


@jit
def _play_on(scratch: Scratch, me: Player, ending: int) -> int:
    """Play the rollout until `me` leaves the game, and return the place that it takes.

    With two players and at most `ending` cards left, the rest is solved exactly.
    """
    game, table = scratch.rollout, scratch.rollout.table
    while (table.playing >> me.seat) & 1:
        if ending and popcount(table.playing) == 2 and _cards_in_play(game) <= ending:
            ending = 0  # A rollout tries exact search only once.
            if can_solve(table):
                scratch.frames[0].state = game
                result = solve(scratch.frames, me, OPEN_HANDS, ENDING_BUDGET)
                if result != UNKNOWN:
                    return table.best_free_place + (result != WON)
        take_turn(game, ask_for_play(game), True)
    # A fallen champion has no place until the game ends. It is the worst free one, if nobody fouls.
    # Players do foul where a later place is worth more, so there the game is played to its end.
    if not table.places[me.seat] and (scratch.settles_falls or not finishing_is_best(table)):
        while not is_over(table):
            take_turn(game, ask_for_play(game), True)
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


@subroutine
def shortlist_plays(view: View, scratch: Scratch, evaluator: Evaluator) -> None:
    """Offer the plays that a network of format 2 scores."""
    decision = evaluator.decision
    score_plays(view, evaluator, decision, view.legal_plays())
    scratch.remaining = 0
    for n in range(decision.moves.count):
        offer(scratch, decision.moves.answers[unsigned(n)], decision.scores[unsigned(n)])


@subroutine
def shortlist_gifts(
    view: View,
    scratch: Scratch,
    evaluator: Evaluator,
    decision: Decision,
    offered: Cards,
    number: int,
) -> None:
    """The network picks a gift card by card. Offer its own, and each that departs from it once."""
    scratch.remaining = chosen = 0
    while count(chosen) < number:
        score_choices(view, evaluator, decision, offered, chosen, number)
        best, answers, scores = (
            unsigned(best_move(decision)),
            decision.moves.answers,
            decision.scores,
        )
        for n in range(decision.moves.count):
            gift = choose_cards(
                view, evaluator, offered, chosen + answers[unsigned(n)], number, 0.0
            )
            _offer_once(scratch, gift, scores[unsigned(n)] - scores[best])
        chosen += answers[best]


@jit
def _offer_once(scratch: Scratch, gift: Cards, score: float) -> None:
    """A gift can be picked in several orders. It keeps the best of their scores."""
    for n in range(scratch.remaining):
        if scratch.candidates[n] == gift:
            score = max(score, scratch.scores[n])
            scratch.remaining -= 1
            scratch.candidates[n] = scratch.candidates[scratch.remaining]
            scratch.scores[n] = scratch.scores[scratch.remaining]
            break
    offer(scratch, gift, score)
