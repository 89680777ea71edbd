"""Games in which the network learns, and the gradient that they give.

It is an actor and a critic. The actor draws each move from the softmax of its scores, and the
critic guesses the reward that will follow each position. After the game, a move's advantage is how
much better things went than the critic expected, by generalised advantage estimation (Schulman et
al., 2016). The actor's gradient favours moves by their advantage, with a bonus for entropy.
"""

from typing import Annotated

from daifugo.sim.compiler.jit import jit, kernel, subroutine
from daifugo.sim.compiler.native import unsigned
from daifugo.sim.compiler.records import Array, pointer_to
from daifugo.sim.compiler.simd import add
from daifugo.sim.engine.game import play_out
from daifugo.sim.engine.sets import Session, begin_set, carry_place, deal_game
from daifugo.sim.engine.state import NAME_RANK, PASS_TO, PLAY, Player, Table, player_at
from daifugo.sim.engine.streams import run_key, subkey
from daifugo.sim.rules.options import MAX_PLAYERS
from daifugo.strategies import NO_RANK, Cards, View, lowest_rank
from daifugo.strategies.api.hands import closest_to_going_out
from daifugo.strategies.api.view import view_at
from daifugo.strategies.learning.layout import Features
from daifugo.strategies.learning.moves import summarise_hand
from daifugo.strategies.learning.network import (
    Activations,
    Network,
    add_to_rows,
    backpropagate,
    no_slopes,
    position_sum,
    score,
)
from daifugo.strategies.learning.policy import (
    NO_PLAY,
    Decision,
    Evaluator,
    draw_move,
    obvious_play,
    obvious_rank,
    score_choices,
    score_plays,
    weight_of,
)

MAX_STEPS = 256  # A game with more decisions is not learned from past that point.
# Each step back, the later results count this much, and the critic's next guess makes up the rest.
LAMBDA = 0.6
NEGLIGIBLE_CHANCE = 0.002
HORIZON = 3  # A place is worth its own game's points and those of up to two games after it.


class Step:
    """One decision that was made, with what the critic thought of its position."""

    critic_activations: Activations
    hand: Features  # The critic sees the hand as it is, where the actor sees what a move leaves.
    seat: int
    chosen: int
    value: float
    decision: Decision


class Learner:
    """What the learning seats of one table share."""

    steps: Annotated[Array[Step], MAX_STEPS + 1]
    step_count: int
    evaluator: Evaluator
    critic: Network
    entropy_bonus: float
    rewards: Annotated[Array[float], HORIZON * MAX_PLAYERS]  # By games left, and then by place.
    moves_between_places: Annotated[Array[int], MAX_PLAYERS * MAX_PLAYERS]


_learner_at = pointer_to(Learner)


@subroutine
def answer_and_remember(address: int, offered: Cards, number: int) -> int:
    """A learning seat's answer to any question. Its first parameter is the Learner's address."""
    player, view = player_at(address), view_at(address)
    learner = _learner_at(player.parameters[0])
    if player.asked == PLAY:
        player.hand = offered
        plays = view.legal_plays()
        obvious = obvious_play(view, plays)
        if obvious != NO_PLAY:
            return obvious
        score_plays(view, learner.evaluator, learner.steps[learner.step_count].decision, plays)
        return _take_step(view, learner)
    if player.asked == PASS_TO:
        return closest_to_going_out(view, offered, number)
    if player.asked == NAME_RANK and obvious_rank(view, offered, number) != NO_RANK:
        return obvious_rank(view, offered, number)
    chosen = 0
    for _ in range(1 if player.asked == NAME_RANK else number):
        decision = learner.steps[learner.step_count].decision
        score_choices(view, learner.evaluator, decision, offered, chosen, number)
        cards = _take_step(view, learner)
        if cards == 0:
            break
        chosen += cards
    return lowest_rank(chosen) if player.asked == NAME_RANK else chosen


@subroutine
def _take_step(view: View, learner: Learner) -> int:
    """Draw a move from the decision that was just scored, and keep the step for learning."""
    step, position = learner.steps[learner.step_count], learner.evaluator.position
    decision = step.decision
    step.seat, step.chosen = view.seat, draw_move(view, decision, 1.0)
    step.hand.added_count = step.hand.removed_count = 0
    summarise_hand(view, position, position.hand, position.in_runs, position.revolution, step.hand)
    shared = position_sum(learner.critic, decision.features)
    step.value = score(learner.critic, shared, step.hand, decision.head, step.critic_activations)
    learner.step_count += learner.step_count < MAX_STEPS
    return decision.moves[step.chosen].answer


@jit
def _teach_critic(critic: Network, step: Step, error: float) -> None:
    slopes = backpropagate(critic, step.decision.head, step.critic_activations, error)
    add_to_rows(critic, step.decision.features, slopes)
    add_to_rows(critic, step.hand, slopes)


@jit
def _teach_actor(actor: Network, step: Step, advantage: float, entropy_bonus: float) -> None:
    decision, moves = step.decision, step.decision.moves
    total = mean_score = 0.0
    for n in range(decision.move_count):
        weight = weight_of(-moves[unsigned(n)].score)
        total, mean_score = total + weight, mean_score + weight * moves[unsigned(n)].score
    mean_score /= total
    chosen = moves[step.chosen]
    if weight_of(-chosen.score) / total > 1 - NEGLIGIBLE_CHANCE / 2:
        return

    # A softmax's slopes sum to 0, so the chosen move's is what the others leave.
    shared, chosen_slope = no_slopes(actor), 0.0
    for n in range(decision.move_count):
        move = moves[unsigned(n)]
        chance = weight_of(-move.score) / total
        if n != step.chosen and chance > NEGLIGIBLE_CHANCE:
            slope = -chance * (advantage + entropy_bonus * (move.score - mean_score))
            chosen_slope -= slope
            slopes = backpropagate(actor, decision.head, move.activations, slope)
            add_to_rows(actor, move.features, slopes)
            shared = add(shared, slopes)
    slopes = backpropagate(actor, decision.head, chosen.activations, chosen_slope)
    add_to_rows(actor, chosen.features, slopes)
    add_to_rows(actor, decision.features, add(shared, slopes))


@subroutine
def _learn_from_game(learner: Learner, table: Table) -> None:
    games_left = min(table.rules.games_per_set - table.game, HORIZON - 1)
    for seat in range(table.rules.players):
        place = table.places[seat]
        if table.game > 1:
            learner.moves_between_places[MAX_PLAYERS * (table.previous[seat] - 1) + place - 1] += 1
        target = learner.rewards[MAX_PLAYERS * games_left + place - 1]
        for n in range(learner.step_count - 1, -1, -1):
            step = learner.steps[unsigned(n)]
            if step.seat == seat:
                advantage = target - step.value
                _teach_critic(learner.critic, step, advantage)
                _teach_actor(learner.evaluator.network, step, advantage, learner.entropy_bonus)
                target = step.value + LAMBDA * advantage


@kernel
def learn_from_sets(
    sessions: Array[Session], players: Array[Player], learner: int, seed: int, first: int, sets: int
) -> None:
    """Play `sets` sets from `first` on, and add to the gradients of the Learner at an address."""
    session, table = sessions[0], sessions[0].state.table
    for number in range(first, first + sets):
        key = subkey(run_key(seed), number)
        begin_set(session, key)
        for game in range(1, table.rules.games_per_set + 1):
            _learner_at(learner).step_count = 0
            deal_game(session, players, key, game)
            play_out(session.state)
            _learn_from_game(_learner_at(learner), table)
            for seat in range(table.rules.players):
                carry_place(session, session.seated[seat], table.places[seat])
