"""Games in which the network learns, and the gradient that they give.

It is an actor and a critic. The actor draws each move from the softmax of its scores, and the
critic guesses the reward that will follow each position. After the game, a move's advantage is how
much better things went than the critic expected, by generalised advantage estimation (Schulman et
al., 2016). The actor's gradient favours moves by their advantage, with a bonus for entropy. It
treats the rounding of the weights as if it were not there.
"""

import math
from typing import Annotated

from daifugo.sim.compiler.jit import jit, kernel, subroutine
from daifugo.sim.compiler.native import trailing_zeros, unsigned
from daifugo.sim.compiler.records import Array, address_of, pointer_to
from daifugo.sim.compiler.vectors import (
    Vector,
    add,
    add_to,
    gate,
    row_loader,
    scale,
    scaled_floats,
    store,
)
from daifugo.sim.engine.game import play_out
from daifugo.sim.engine.sets import Session, begin_set, carry_place, deal_game
from daifugo.sim.engine.state import NAME_RANK, PASS_TO, PLAY, Player, Table, player_at
from daifugo.sim.engine.streams import Stream, draw_fraction, run_key, start, subkey
from daifugo.sim.rules.options import MAX_PLAYERS
from daifugo.strategies import NO_RANK, Cards, View, lowest_rank
from daifugo.strategies.api.hands import closest_to_going_out
from daifugo.strategies.api.view import view_at
from daifugo.strategies.learning.layout import (
    EMPTY,
    OUTPUT,
    SECOND_LAYER,
    SECOND_WIDTH,
    SHORTCUT,
    WIDTH,
)
from daifugo.strategies.learning.moves import (
    CHANGE_SLOT,
    MAX_MOVES,
    NO_MOVE,
    SUMMARY_SLOT,
    Moves,
    describe_no_move,
    row_of,
)
from daifugo.strategies.learning.network import (
    BIAS,
    ROW_BYTES,
    UNIT,
    Activations,
    Network,
    integer_row,
    position_sum,
    quarter_row,
    run_first_layer,
    run_later_layers,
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
from daifugo.strategies.learning.position import Rows

MAX_STEPS = 256  # A game with more decisions is not learned from past that point.
# A smaller slope than this is raised to it or dropped, at random, so that it is the same on average.
# That adds little noise, and saves half of the work.
LEAST_ACTOR_SLOPE, LEAST_CRITIC_SLOPE = 0.02, 0.15
HORIZON = 3  # A place is worth its own game's points and those of up to two games after it.

_QUARTER_BYTES = 4 * SECOND_WIDTH
_float_row = row_loader("float32", WIDTH)


class Step:
    """One decision that was made, with what the critic thought of its position."""

    critic_activations: Activations
    decision: Decision
    seat: int
    chosen: int
    value: float


class Learner:
    """What the learning seats of one table share."""

    steps: Annotated[Array[Step], MAX_STEPS + 1]
    evaluator: Evaluator
    step_count: int
    critic: Network
    # These are the addresses of float matrices, with the rows of layout.py and then EMPTY.
    actor_gradient: int
    critic_gradient: int
    entropy_bonus: float
    # Each step back, the later results count this much, and the critic's next guess makes up the rest.
    hindsight: float
    rewards: Annotated[Array[float], HORIZON * MAX_PLAYERS]  # By games left, and then by place.
    targets: Annotated[
        Array[float], MAX_PLAYERS
    ]  # What followed each seat's step, going backwards.
    slopes: Annotated[Array[float], MAX_MOVES]  # Room for the slope of each move's score.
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
    step, evaluator, critic = learner.steps[learner.step_count], learner.evaluator, learner.critic
    decision, kept = step.decision, step.critic_activations
    step.seat, step.chosen = view.seat, draw_move(view, decision, 1.0)
    # The critic sees the hand as it is, where the actor sees what a move leaves.
    describe_no_move(view, evaluator.summary, evaluator.position, decision.moves)
    shared = position_sum(critic, decision.position_rows)
    run_first_layer(critic, shared, decision.moves, NO_MOVE, SUMMARY_SLOT, kept)
    step.value = run_later_layers(critic, decision.head, kept)
    learner.step_count += learner.step_count < MAX_STEPS
    return decision.moves.answers[step.chosen]


@jit
def _backpropagate(
    network: Network, gradient: int, head: int, kept: Activations, slope: float
) -> Vector:
    """Add `slope` times a score's gradient to the later layers', and give that of the rows' sum."""
    floats = network.floats
    first = scaled_floats(integer_row(address_of(kept), 0), 1 / UNIT)
    second = quarter_row(address_of(kept) + 2 * WIDTH, 0)
    add_to(gradient + ROW_BYTES * (SHORTCUT + head), scale(first, slope))
    first_slopes = scale(_float_row(floats, SHORTCUT + head), slope)

    active_units = 0
    for unit in range(SECOND_WIDTH):
        active_units |= int(kept.second[unit] > 0) << unit
    output, output_gradient = floats + ROW_BYTES * OUTPUT, gradient + ROW_BYTES * OUTPUT
    add_to(output_gradient + _QUARTER_BYTES * head, scale(second, slope))
    second_slopes = gate(scale(quarter_row(output, head), slope), second)
    add_to(output_gradient + _QUARTER_BYTES * BIAS, second_slopes)
    store(address_of(kept) + 2 * WIDTH, second_slopes)  # The activations are needed no more.
    while active_units:
        unit = trailing_zeros(active_units)
        active_units &= active_units - 1
        row, unit_slope = SECOND_LAYER + unit, float(kept.second[unsigned(unit)])
        add_to(gradient + ROW_BYTES * row, scale(first, unit_slope))
        first_slopes = add(first_slopes, scale(_float_row(floats, row), unit_slope))
    return gate(first_slopes, first)


@jit
def _add_to_move(gradient: int, moves: Moves, move: int, first_slot: int, slopes: Vector) -> None:
    """Pass the gradient of the rows' sum on to a move's rows."""
    for slot in range(first_slot, CHANGE_SLOT):
        add_to(gradient + ROW_BYTES * row_of(moves, slot, move), slopes)
    for rank in range(moves.ranks_changed[unsigned(move)]):
        for slot in range(CHANGE_SLOT + 4 * rank, CHANGE_SLOT + 4 * rank + 2):
            add_to(gradient + ROW_BYTES * row_of(moves, slot, move), slopes)
            add_to(gradient + ROW_BYTES * row_of(moves, slot + 2, move), scale(slopes, -1.0))


@jit
def _add_to_position(gradient: int, position: Rows, slopes: Vector) -> None:
    for n in range(position.count):
        add_to(gradient + ROW_BYTES * position.rows[unsigned(n)], slopes)


@jit
def _drop_empty_rows(position: Rows) -> None:
    kept = 0
    for n in range(position.count):
        row = position.rows[unsigned(kept)] = position.rows[unsigned(n)]
        kept += row != EMPTY
    position.count = kept


@jit
def _thinned(slope: float, least: float, stream: Stream) -> float:
    if abs(slope) >= least:
        return slope
    return math.copysign(least, slope) if least * draw_fraction(stream) < abs(slope) else 0.0


@jit
def _teach_critic(learner: Learner, step: Step, error: float) -> None:
    gradient, decision = learner.critic_gradient, step.decision
    slopes = _backpropagate(learner.critic, gradient, decision.head, step.critic_activations, error)
    _add_to_position(gradient, decision.position_rows, slopes)
    _add_to_move(gradient, decision.moves, NO_MOVE, SUMMARY_SLOT, slopes)


@jit
def _teach_actor(learner: Learner, step: Step, advantage: float, stream: Stream) -> None:
    actor, gradient, decision = learner.evaluator.network, learner.actor_gradient, step.decision
    moves, scores, slopes_of_moves = decision.moves, decision.scores, learner.slopes
    total = mean_score = 0.0
    for n in range(moves.count):
        weight = slopes_of_moves[unsigned(n)] = weight_of(-scores[unsigned(n)])
        total, mean_score = total + weight, mean_score + weight * scores[unsigned(n)]
    mean_score /= total

    # A softmax's slopes sum to 0, so the chosen move's is what the others leave.
    chosen_slope, to_teach = 0.0, 0
    slopes_of_moves[step.chosen] = 0.0
    for n in range(moves.count):
        bonus = learner.entropy_bonus * (scores[unsigned(n)] - mean_score)
        slope = -slopes_of_moves[unsigned(n)] / total * (advantage + bonus)
        slope = slopes_of_moves[unsigned(n)] = _thinned(slope, LEAST_ACTOR_SLOPE, stream)
        chosen_slope -= slope
        to_teach |= (slope != 0) << n
    if not to_teach:
        return
    slopes_of_moves[step.chosen] = chosen_slope
    to_teach |= 1 << step.chosen
    shared = scale(_float_row(actor.floats, 0), 0.0)
    while to_teach:
        move = trailing_zeros(to_teach)
        to_teach &= to_teach - 1
        kept, slope = decision.activations[unsigned(move)], slopes_of_moves[unsigned(move)]
        slopes = _backpropagate(actor, gradient, decision.head, kept, slope)
        _add_to_move(gradient, moves, move, 0, slopes)
        shared = add(shared, slopes)
    _add_to_position(gradient, decision.position_rows, shared)


@subroutine
def _learn_from_game(learner: Learner, table: Table, stream: Stream) -> None:
    games_left = min(table.rules.games_per_set - table.game, HORIZON - 1)
    targets = learner.targets
    for seat in range(table.rules.players):
        place = table.places[seat]
        targets[seat] = learner.rewards[MAX_PLAYERS * games_left + place - 1]
        if table.game > 1:
            learner.moves_between_places[MAX_PLAYERS * (table.previous[seat] - 1) + place - 1] += 1
    for n in range(learner.step_count - 1, -1, -1):
        step = learner.steps[unsigned(n)]
        advantage = targets[unsigned(step.seat)] - step.value
        targets[unsigned(step.seat)] = step.value + learner.hindsight * advantage
        _drop_empty_rows(step.decision.position_rows)
        error = _thinned(advantage, LEAST_CRITIC_SLOPE, stream)
        if error:
            _teach_critic(learner, step, error)
        _teach_actor(learner, step, advantage, stream)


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
            start(session.stream, subkey(key, -game))
            _learn_from_game(_learner_at(learner), table, session.stream)
            for seat in range(table.rules.players):
                carry_place(session, session.seated[seat], table.places[seat])
