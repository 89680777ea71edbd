"""Self-play, and the actor-critic policy gradient that it gives.

The actor is the network that scores plays. The critic is a second network of the same shape, which
predicts a player's reward from the table and the hand. The only reward is that for the final place.
A decision's advantage, how much better things went than the critic expected, is found by generalized
advantage estimation (GAE; Schulman et al., 2016) with no discount. Gradients point uphill.
"""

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
from daifugo.strategies.learning.features import (
    MAX_FEATURES,
    hand_features,
    play_features,
    table_features,
)
from daifugo.strategies.learning.network import (
    NO_PLAY,
    OUTPUT_ROW,
    obvious_play,
    output,
    relu,
    sum_rows,
)

# A game has at most a play for each card, and a pass on that play from every seat.
MAX_DECISIONS = 54 * 9
# Once a game's decisions have had this many legal plays in all, it is not learned from further.
MAX_ACTIONS = 1 << 15
# At 0 an advantage would rest on the critic's next prediction, and at 1 on the final reward alone.
GAE_LAMBDA = 0.75
# A play that was not chosen and had no more than this chance is left out of the gradient.
NEGLIGIBLE_CHANCE = 1e-3
# This keeps the logarithm of a chance finite.
LOG_GUARD = 1e-30


class FeatureList:
    size: int
    rows: Annotated[Array[int], MAX_FEATURES]


class Action:
    """One legal play of a decision."""

    features: FeatureList
    logit: float
    chance: float


class Decision:
    """One choice that the actor made, kept until the game's result is known."""

    seat: int
    table: FeatureList
    hand: FeatureList
    # The decision's legal plays are `actions[start:stop]`, and it made `actions[chosen]`.
    start: int
    stop: int
    chosen: int
    value: float  # The reward that the critic predicted.


class Networks:
    """The addresses of each network's weights, and of the arrays where its gradient adds up."""

    actor: int
    critic: int
    actor_gradient: int
    critic_gradient: int


@jit
def _critic_hidden(critic: int, decision: Decision) -> Vector:
    table, hand = decision.table, decision.hand
    return add(sum_rows(critic, table.rows, table.size), sum_rows(critic, hand.rows, hand.size))


@jit
def _add_to_rows(gradient: int, features: FeatureList, hidden_gradient: Vector) -> None:
    """The hidden layer is a sum of rows, so each of those rows has the layer's gradient."""
    for n in range(features.size):
        add_to(gradient + ROW_BYTES * features.rows[n], hidden_gradient)


@jit
def _backpropagate(
    weights: int, gradient: int, hidden: Vector, features: FeatureList, output_gradient: float
) -> Vector:
    """Add to the gradient of the output row, and of the rows of `features`.

    It returns the hidden layer's gradient, which the caller must add to the table's rows.
    """
    add_to(gradient + ROW_BYTES * OUTPUT_ROW, scale(relu(hidden), output_gradient))
    hidden_gradient = gate(scale(row(weights, OUTPUT_ROW), output_gradient), hidden)
    _add_to_rows(gradient, features, hidden_gradient)
    return hidden_gradient


@compiled
def _decide(
    view: View, plays: Array[Play], networks: Networks, decision: Decision, actions: Array[Action]
) -> Play:
    """Draw one of `plays` from the actor's softmax, and record the decision and its actions."""
    possibly_held, table, hand = still_against(view), decision.table, decision.hand
    table.size = table_features(view, possibly_held, table.rows)
    hand.size = hand_features(view, possibly_held, view.hand, view.revolution, hand.rows, 0)
    decision.seat = view.seat
    decision.value = output(networks.critic, _critic_hidden(networks.critic, decision))

    table_sum = sum_rows(networks.actor, table.rows, table.size)
    highest_logit = -math.inf
    for n in range(len(plays)):
        action = actions[decision.start + n]
        features = action.features
        features.size = play_features(view, possibly_held, plays[n], features.rows)
        hidden = add(table_sum, sum_rows(networks.actor, features.rows, features.size))
        action.logit = output(networks.actor, hidden)
        highest_logit = max(highest_logit, action.logit)

    total = 0.0
    for n in range(decision.start, decision.stop):
        actions[n].chance = math.exp(actions[n].logit - highest_logit)
        total += actions[n].chance
    # The chosen action is the one whose chance takes a uniform draw below zero.
    draw = view.random_fraction()
    for n in range(decision.start, decision.stop):
        actions[n].chance /= total
        decision.chosen = n if draw >= 0 else decision.chosen
        draw -= actions[n].chance
    return plays[decision.chosen - decision.start]


@jit
def _add_critic_gradient(networks: Networks, decision: Decision, advantage: float) -> None:
    """The critic lessens its squared error, and that error is the advantage."""
    critic, gradient = networks.critic, networks.critic_gradient
    hidden = _critic_hidden(critic, decision)
    hidden_gradient = _backpropagate(critic, gradient, hidden, decision.hand, advantage)
    _add_to_rows(gradient, decision.table, hidden_gradient)


@jit
def _add_actor_gradient(
    networks: Networks,
    decision: Decision,
    actions: Array[Action],
    advantage: float,
    entropy_bonus: float,
) -> None:
    """The actor raises `advantage * log(the chosen play's chance) + entropy_bonus * entropy`."""
    actor, gradient, table = networks.actor, networks.actor_gradient, decision.table
    entropy = 0.0
    for n in range(decision.start, decision.stop):
        entropy -= actions[n].chance * math.log(actions[n].chance + LOG_GUARD)
    table_sum = sum_rows(actor, table.rows, table.size)
    table_gradient = scale(table_sum, 0.0)  # This is a vector of zeros.
    for n in range(decision.start, decision.stop):
        chance, features = actions[n].chance, actions[n].features
        if chance > NEGLIGIBLE_CHANCE or n == decision.chosen:
            logit_gradient = advantage * ((n == decision.chosen) - chance)
            logit_gradient -= entropy_bonus * chance * (math.log(chance + LOG_GUARD) + entropy)
            hidden = add(table_sum, sum_rows(actor, features.rows, features.size))
            hidden_gradient = _backpropagate(actor, gradient, hidden, features, logit_gradient)
            table_gradient = add(table_gradient, hidden_gradient)
    _add_to_rows(gradient, table, table_gradient)


@compiled
def _play_game(
    session: Session, networks: Networks, decisions: Array[Decision], actions: Array[Action]
) -> int:
    """Play a dealt game with the actor in every seat, and return how many decisions it recorded."""
    state = session.state
    decision_count, action_count = 0, 0
    while not is_over(state.table):
        address = state.player_addresses[state.table.turn]
        player_at(address).hand = state.hands[state.table.turn]
        view = view_at(address)
        plays = view.legal_plays()
        play = obvious_play(view, plays)
        if play == NO_PLAY and action_count + len(plays) > MAX_ACTIONS:
            play = view.random_play()
        elif play == NO_PLAY:
            decision = decisions[decision_count]
            decision.start, decision.stop = action_count, action_count + len(plays)
            play = _decide(view, plays, networks, decision, actions)
            decision_count += 1
            action_count = decision.stop
        take_turn(state, play, True)
    return decision_count


def _gradient_of_sets(
    sessions: Array[Session],
    players: Array[Player],
    network_records: Array[Networks],
    decisions: Array[Decision],
    actions: Array[Action],
    rewards: Array[float],
    seed: int,
    sets: tuple[int, int],
    entropy_bonus: float,
) -> None:
    """Play the sets in `range(*sets)`, and add what they teach to both networks' gradients.

    `sessions` and `network_records` hold one record each, `decisions` and `actions` are scratch
    space, and `rewards` has the reward for each place, first place first.
    """
    session, networks = sessions[0], network_records[0]
    table = session.state.table
    for set_number in range(*sets):
        key = subkey(run_key(seed), set_number)
        begin_set(session, key)
        for game in range(table.rules.games_per_set):
            deal_game(session, players, key, game + 1)
            decision_count = _play_game(session, networks, decisions, actions)
            for seat in range(table.rules.players):
                carry_place(session, session.seated[seat], table.places[seat])
                # GAE goes backwards from the reward, and blends in the critic's predictions.
                target = rewards[table.places[seat] - 1]
                for n in range(decision_count - 1, -1, -1):
                    decision = decisions[n]
                    if decision.seat == seat:
                        advantage = target - decision.value
                        _add_critic_gradient(networks, decision, advantage)
                        _add_actor_gradient(networks, decision, actions, advantage, entropy_bonus)
                        target = decision.value + GAE_LAMBDA * advantage


gradient_of_sets = compiled(_gradient_of_sets, nogil=True)
