"""What a hand is worth, by the critics that trained `expert`.

Each hand is judged as if it led a set's first game, so its worth depends on its cards alone, and
not on a class or a seat. Worths are then shifted, so that the mean hand of a fair deal has par.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import kernel
from daifugo.sim.compiler.records import Array, address_of, aligned_zeros, allocate, layout
from daifugo.sim.engine.game import begin_game, deal, give_lead, sit_down
from daifugo.sim.engine.rulebook import write_rulebook
from daifugo.sim.engine.sets import Session, draw_blind_cards
from daifugo.sim.engine.state import Player
from daifugo.sim.engine.streams import run_key
from daifugo.sim.rules.options import Rules
from daifugo.strategies.api.view import view_at
from daifugo.strategies.learning import files
from daifugo.strategies.learning.layout import LEAD, LEAD_ONE_RIVAL
from daifugo.strategies.learning.moves import NO_MOVE, SUMMARY_SLOT, describe_no_move
from daifugo.strategies.learning.network import (
    Matrices,
    Network,
    position_sum,
    run_first_layer,
    run_later_layers,
)
from daifugo.strategies.learning.policy import MEMORY, Evaluator, describe_lead

FAIR_DEALS = 1024  # The mean hand is that of so many deals, which are always the same.


def expected_points(rules: Rules, hands: NDArray[np.int64]) -> NDArray[np.float64]:
    """The points that each hand can expect. `hands` is indexed [player, game]."""
    lowest, highest = min(rules.points), max(rules.points)
    points_of_a_reward = (highest - lowest) / 2  # The rewards of training have a range of 2.
    above_par = (_rewards(rules, hands) - _mean_reward(rules)) * points_of_a_reward
    return np.clip(np.mean(rules.points) + above_par, lowest, highest)


def _table_for(rules: Rules) -> Array[Session]:
    sessions = allocate(Session)
    write_rulebook(sessions[0].state.table.rules, rules)
    return sessions


@lru_cache(maxsize=16)
def _critics(rules: Rules) -> list[Matrices]:
    critics = [Matrices() for _ in range(files.MEMBERS)]
    for number, critic in enumerate(critics):
        critic.take(files.member(number).fixed_for(rules).critic.base)
    return critics


@lru_cache(maxsize=8192)
def _mean_reward(rules: Rules) -> float:
    hands = np.empty((rules.players, FAIR_DEALS), np.int64)
    _deal_fairly(_table_for(rules), hands)
    return float(_rewards(rules, hands).mean())


def _rewards(rules: Rules, hands: NDArray[np.int64]) -> NDArray[np.float64]:
    players, memory = allocate(Player), np.zeros(MEMORY, np.int64)
    players[0].memory, players[0].memory_size = memory.ctypes.data, MEMORY
    critics, matrices = allocate(Network, files.MEMBERS), _critics(rules)
    for number, each in enumerate(matrices):
        each.attach(critics[number])
    evaluators, rewards = aligned_zeros((1,), layout(Evaluator)), np.empty(hands.shape, np.float64)
    _judge(_table_for(rules), players, evaluators, critics, np.ascontiguousarray(hands), rewards)
    return rewards


@kernel
def _deal_fairly(sessions: Array[Session], hands: NDArray[np.int64]) -> None:
    session = sessions[0]
    for game in range(hands.shape[1]):
        draw_blind_cards(session, run_key(game))
        deal(session.state, session.deck, run_key(game))
        for seat in range(len(hands)):
            hands[seat, game] = session.state.hands[seat]


@kernel
def _judge(
    sessions: Array[Session],
    players: Array[Player],
    evaluators: Array[Evaluator],
    critics: Array[Network],
    hands: NDArray[np.int64],
    rewards: NDArray[np.float64],
) -> None:
    state, player, evaluator = sessions[0].state, players[0], evaluators[0]
    view, decision = view_at(address_of(player)), evaluator.decision
    kept, head = decision.activations[0], LEAD if len(hands) > 2 else LEAD_ONE_RIVAL
    state.table.game = 1
    for game in range(hands.shape[1]):
        for seat in range(len(hands)):
            state.hands[seat] = hands[seat, game]
        begin_game(state)
        for seat in range(len(hands)):
            sit_down(state, seat, player)
            give_lead(state, seat)
            player.hand = state.hands[seat]
            describe_lead(view, evaluator)
            describe_no_move(view, evaluator.summary, evaluator.position, decision.moves)
            total = 0.0
            for critic in critics:
                shared = position_sum(critic, decision.position_rows)
                run_first_layer(critic, shared, decision.moves, NO_MOVE, SUMMARY_SLOT, kept)
                total += run_later_layers(critic, head, kept)
            rewards[seat, game] = total / len(critics)
