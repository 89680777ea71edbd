"""Self-play, and the gradient that it gives: an actor and a critic, with GAE."""

import math
from typing import Annotated

from daifugo.sim.compiler.jit import compiled, jit
from daifugo.sim.compiler.records import Array
from daifugo.sim.compiler.vectors import ROW_BYTES, Vector, add, add_to, gate, row, scale
from daifugo.sim.engine.sets import Session, begin_set, carry_place, deal_game
from daifugo.sim.engine.state import Player, is_over, player_at
from daifugo.sim.engine.streams import run_key, subkey
from daifugo.sim.engine.turn import take_turn
from daifugo.strategies import Play, View, still_against
from daifugo.strategies.api.view import view_at
from daifugo.strategies.learning.features import MAX_FEATURES, of_hand, of_play, of_table
from daifugo.strategies.learning.network import obvious, output, summed

MAX_DECISIONS = 54 * 9  # Each play, and a pass on it from every seat.
MAX_OPTIONS = 1 << 15  # A game that has more is not learned from past that point.
LAMBDA = 0.75


class Features:
    size: int
    rows: Annotated[Array[int], MAX_FEATURES]


class Option:
    features: Features
    chance: float


class Decision:
    seat: int
    table: Features
    hand: Features
    first: int  # Its options are first to last - 1.
    last: int
    chosen: int
    value: float


class Networks:
    """Addresses."""

    actor: int
    critic: int
    actor_gradient: int
    critic_gradient: int


@jit
def _hidden(weights: int, table: Features, own: Features) -> Vector:
    return add(summed(weights, table.rows, table.size), summed(weights, own.rows, own.size))


@jit
def _push(gradient: int, features: Features, change: Vector) -> None:
    for n in range(features.size):
        add_to(gradient + ROW_BYTES * features.rows[n], change)


@jit
def _backward(weights: int, gradient: int, hidden: Vector, own: Features, pull: float) -> Vector:
    """Add `pull` times the output's gradient, and give back what the shared features are owed."""
    add_to(gradient, scale(gate(hidden, hidden), pull))
    change = gate(scale(row(weights, 0), pull), hidden)
    _push(gradient, own, change)
    return change


@compiled
def _decide(
    view: View, plays: Array[Play], nets: Networks, decision: Decision, options: Array[Option]
) -> Play:
    rivals, table, hand = still_against(view), decision.table, decision.hand
    table.size = of_table(view, rivals, table.rows)
    hand.size = of_hand(view, rivals, view.hand, view.revolution, hand.rows, 0)
    decision.seat, decision.value = (
        view.seat,
        output(nets.critic, _hidden(nets.critic, table, hand)),
    )

    shared, most = summed(nets.actor, table.rows, table.size), -math.inf
    for n in range(len(plays)):
        option = options[decision.first + n]
        own = option.features
        own.size = of_play(view, rivals, plays[n], own.rows)
        option.chance = output(nets.actor, add(shared, summed(nets.actor, own.rows, own.size)))
        most = max(most, option.chance)
    total = 0.0
    for n in range(decision.first, decision.last):
        options[n].chance = math.exp(options[n].chance - most)
        total += options[n].chance
    left = view.random_fraction()
    for n in range(decision.first, decision.last):
        options[n].chance /= total
        decision.chosen = n if left >= 0 else decision.chosen
        left -= options[n].chance
    return plays[decision.chosen - decision.first]


@jit
def _learn(
    nets: Networks,
    decision: Decision,
    options: Array[Option],
    advantage: float,
    entropy_bonus: float,
) -> None:
    table = decision.table
    hidden = _hidden(nets.critic, table, decision.hand)
    _push(
        nets.critic_gradient,
        table,
        _backward(nets.critic, nets.critic_gradient, hidden, decision.hand, advantage),
    )

    entropy = 0.0
    for n in range(decision.first, decision.last):
        entropy -= options[n].chance * math.log(options[n].chance + 1e-30)
    shared = summed(nets.actor, table.rows, table.size)
    owed = scale(shared, 0.0)
    for n in range(decision.first, decision.last):
        chance, own = options[n].chance, options[n].features
        if chance > 1e-3 or n == decision.chosen:
            pull = advantage * ((n == decision.chosen) - chance)
            pull -= entropy_bonus * chance * (math.log(chance + 1e-30) + entropy)
            hidden = add(shared, summed(nets.actor, own.rows, own.size))
            owed = add(owed, _backward(nets.actor, nets.actor_gradient, hidden, own, pull))
    _push(nets.actor_gradient, table, owed)


@compiled
def _play_game(
    session: Session, nets: Networks, decisions: Array[Decision], options: Array[Option]
) -> int:
    state, made, used = session.state, 0, 0
    while not is_over(state.table):
        address = state.player_addresses[state.table.turn]
        player_at(address).hand = state.hands[state.table.turn]
        view = view_at(address)
        plays = view.legal_plays()
        play = obvious(view, plays)
        if play == 0 and used + len(plays) > MAX_OPTIONS:
            play = view.random_play()
        elif play == 0:
            decision = decisions[made]
            decision.first, decision.last = used, used + len(plays)
            play = _decide(view, plays, nets, decision, options)
            made, used = made + 1, decision.last
        take_turn(state, play, True)
    return made


def _gradient_of_sets(
    sessions: Array[Session],
    players: Array[Player],
    networks: Array[Networks],
    decisions: Array[Decision],
    options: Array[Option],
    rewards: Array[float],
    seed: int,
    sets: tuple[int, int],
    entropy_bonus: float,
) -> None:
    """Play some sets, and add up the direction in which the networks should move."""
    session, nets, table = sessions[0], networks[0], sessions[0].state.table
    for number in range(*sets):
        key = subkey(run_key(seed), number)
        begin_set(session, key)
        for game in range(table.rules.games_per_set):
            deal_game(session, players, key, game + 1)
            made = _play_game(session, nets, decisions, options)
            for seat in range(table.rules.players):
                carry_place(session, session.seated[seat], table.places[seat])
                target = rewards[table.places[seat] - 1]
                for n in range(made - 1, -1, -1):
                    if decisions[n].seat == seat:
                        advantage = target - decisions[n].value
                        _learn(nets, decisions[n], options, advantage, entropy_bonus)
                        target = decisions[n].value + LAMBDA * advantage


gradient_of_sets = compiled(_gradient_of_sets, nogil=True)
