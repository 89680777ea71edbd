"""Training: batches of self-play, each followed by a step of Adam (Kingma and Ba, 2015)."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import kernel
from daifugo.sim.compiler.native import entry_point
from daifugo.sim.compiler.records import aligned_zeros, allocate, layout
from daifugo.sim.engine.rulebook import Rulebook, write_rulebook
from daifugo.sim.engine.streams import subkey
from daifugo.sim.jobs.seating import Contestant, Seating
from daifugo.sim.rules.options import MAX_PLAYERS, Rules
from daifugo.strategies.api.lookup import named
from daifugo.strategies.learning.layout import FIRST_FEATURE, QUESTION, ROWS, STAGE, WIDTH
from daifugo.strategies.learning.network import MAX_WEIGHT, Matrices
from daifugo.strategies.learning.policy import MEMORY
from daifugo.strategies.learning.selfplay import (
    HORIZON,
    Learner,
    answer_and_remember,
    learn_from_sets,
)
from daifugo.strategies.learning.weights import (
    BIAS_ROW,
    CORRECTION_ROWS,
    MIX_ROW,
    Floats,
    Parameters,
    Weights,
    add_multiple,
    as_stored,
    combine,
    feature_values,
    place_values,
)

# A step's games are always split into this many shards, so the number of threads changes nothing.
SHARDS = 8
MAX_GAMES_PER_SET = 16  # Longer sets are practised at this length.
WARM_UP_STEPS = 30
HINDSIGHT = 0.75  # This is the lambda of generalised advantage estimation.
# These take steps of this share of the learning rate. The later layers see every decision, and many
# corrections add up.
LATER_LAYERS_RATE, PATTERN_RATE, CORRECTION_RATE = 0.3, 0.4, 0.3
DECAY = 0.02  # At each step a pattern or a correction shrinks by this share of its learning rate.
# Adam's running means of the gradient and of its square move at these rates, which are 1 - beta.
MEAN_RATE, SQUARE_RATE, EPSILON = 0.1, 0.005, 0.01
TRANSITIONS_KEPT = 0.99  # A rule set's counts of moves between places fade so with each shard.
_TRAINING_GAMES = -2  # Mixed into the seed, so that no run with that seed meets the same deals.


@dataclass(frozen=True)
class Schedule:
    """The learning rate falls linearly to 0, and the entropy bonus to its last value."""

    learning_rate: float
    first_entropy_bonus: float
    last_entropy_bonus: float
    games_per_shard: int = 32


FROM_SCRATCH = Schedule(0.004, 0.05, 0.012)
FROM_TRAINED = Schedule(0.002, 0.025, 0.01)
ANY_RULES = Schedule(0.004, 0.05, 0.01, games_per_shard=96)
ANY_RULES_FROM_TRAINED = Schedule(0.002, 0.02, 0.01, games_per_shard=192)


class Trainer:
    """Improves `start` by `games` games. Each shard of games is under one of `rule_sets`, in turn.

    Every seat learns, unless a field to play `against` is given. Then one seat learns a best
    response to it, under the one rule set. The result depends on the seed, and not on the threads.
    """

    def __init__(
        self,
        rule_sets: Sequence[Rules],
        games: int,
        seed: int,
        start: Weights,
        schedule: Schedule,
        against: Contestant | None = None,
    ) -> None:
        self._start, self._schedule = start, schedule
        self._seed = int(subkey(seed, _TRAINING_GAMES))
        self.games_per_step = SHARDS * schedule.games_per_shard
        self.step, self.steps = 0, math.ceil(games / self.games_per_step)

        # Weights that a run stored have no critic, and a critic of zeros could never learn.
        critic = start.critic if start.critic.base.any() else Weights.untrained(None, seed).critic
        self._networks = _LearningNetwork(start.actor), _LearningNetwork(critic)
        distinct = dict.fromkeys(rule_sets)
        self._place_moves = np.full((len(distinct), MAX_PLAYERS, MAX_PLAYERS), 10.0, np.float64)
        variants = {
            rules: _Variant(rules, start.rule_features, counts)
            for rules, counts in zip(distinct, self._place_moves, strict=True)
        }
        self._variants = [variants[rules] for rules in rule_sets]
        # A field's trainings take turns by shards.
        self._against, self._members = against, against._members if against else 1

    def run(self, workers: int) -> Iterator[int]:
        """Take the remaining steps, and yield the number of games after each."""
        threads = min(workers, SHARDS) if not self._against or self._against._threads_help else 1
        tables = [
            _Table(self._variants[0].rules, self._against, self._networks) for _ in range(threads)
        ]
        tables[0].play(
            self._variants[0], self._variants[0].rewards(), 0.0, self._seed, range(0)
        )  # This compiles the code.
        with ThreadPoolExecutor(threads) as pool:
            spread: Any = pool.map if threads > 1 else map
            while self.step < self.steps:
                shards = range(self.step * SHARDS, (self.step + 1) * SHARDS)
                rewards = {
                    variant: variant.rewards() for variant in set(map(self._variant_of, shards))
                }
                for first in range(0, SHARDS, threads):
                    played = list(spread(partial(self._play, rewards), tables, shards[first:]))
                    list(spread(partial(self._gather, played), range(len(self._networks))))
                    for table in played:
                        table.hand_in_place_moves()
                list(spread(self._take_step, self._networks))
                self.step += 1
                yield self.games_per_step

    def weights(self) -> Weights:
        actor, critic = (Parameters(*map(as_stored, each.parameters)) for each in self._networks)
        weights = replace(self._start, actor=actor, critic=critic)
        if weights.rule_features:
            return weights
        variant = self._variants[0]
        return replace(weights, rules=variant.rules, transitions=variant.transitions())

    def checkpoint(self) -> dict[str, Any]:
        """All that changes as it trains. `restore` takes it, in a trainer with the same arguments."""
        actor, critic = (network.state for network in self._networks)
        step = np.array(self.step, np.int64)
        return {"actor": actor, "critic": critic, "place_moves": self._place_moves, "step": step}

    def restore(self, checkpoint: dict[str, NDArray[Any]]) -> None:
        for name, array in self.checkpoint().items():
            array[...] = checkpoint[name]
        self.step = int(checkpoint["step"])

    def _variant_of(self, shard: int) -> "_Variant":
        return self._variants[shard % len(self._variants)]

    def _play(self, rewards: "dict[_Variant, Any]", table: "_Table", shard: int) -> "_Table":
        schedule, variant = self._schedule, self._variant_of(shard)
        extra_bonus = schedule.first_entropy_bonus - schedule.last_entropy_bonus
        bonus = schedule.last_entropy_bonus + extra_bonus * (1 - self.step / self.steps)
        first_set = shard * schedule.games_per_shard
        sets = range(first_set, first_set + round(schedule.games_per_shard / variant.set_length))
        table.play(variant, rewards[variant], bonus, self._seed, sets, shard % self._members)
        return table

    def _gather(self, tables: "list[_Table]", number: int) -> None:
        network = self._networks[number]
        for table in tables:
            copy, features = table.copies[number], table.variant.features
            _add_gradient(
                network.parameters, network.gradient, copy.gradient, copy.correction, features
            )

    def _take_step(self, network: "_LearningNetwork") -> None:
        warmth = min(1.0, (self.step + 1) / WARM_UP_STEPS)
        rate = self._schedule.learning_rate * warmth * (1 - self.step / self.steps)
        # A plain average over the first steps takes the place of Adam's bias correction.
        square_rate = max(SQUARE_RATE, 1 / (self.step + 1))
        _adam(
            network.state, network.flat_gradient, network.rates, network.decays, rate, square_rate
        )


class _LearningNetwork:
    """A network's parameters as one tall matrix, with their gradient and Adam's two moments."""

    def __init__(self, start: Parameters) -> None:
        self._shapes = [each.shape for each in start]
        rows = np.concatenate([each.reshape(-1, WIDTH) for each in start])
        self.state = aligned_zeros((3, *rows.shape), np.float32)
        self.state[0] = rows
        self.flat_gradient = aligned_zeros(rows.shape, np.float32)
        self.parameters, self.gradient = self._split(self.state[0]), self._split(self.flat_gradient)

        rates, decays = np.ones(rows.shape, np.float32), np.full(rows.shape, DECAY, np.float32)
        by_kind = self._split(rates)
        by_kind.patterns[:], by_kind.corrections[:] = PATTERN_RATE, CORRECTION_RATE
        for each in by_kind:
            each[..., :FIRST_FEATURE, :] *= LATER_LAYERS_RATE
        self._split(decays).base[:] = 0
        self._split(decays).corrections[:, MIX_ROW] = 0
        self.rates, self.decays = rates[:, 0].copy(), decays[:, 0].copy()  # A row's are all alike.

    def _split(self, rows: Floats) -> Parameters:
        ends = np.cumsum([math.prod(shape[:-1]) for shape in self._shapes], dtype=np.int64)
        parts = np.split(rows, ends[:-1])
        return Parameters(
            *(part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True))
        )


class _Variant:
    """One rule set to train under. `place_moves` counts how players have moved between its places."""

    def __init__(
        self, rules: Rules, features: Sequence[str], place_moves: NDArray[np.float64]
    ) -> None:
        self.rules, self.features = rules, feature_values(features, rules)
        self.place_moves = place_moves
        self.set_length = min(rules.games_per_set, MAX_GAMES_PER_SET)
        self.rulebook = allocate(Rulebook)
        write_rulebook(
            self.rulebook[0], rules.model_copy(update={"games_per_set": self.set_length})
        )

    def transitions(self) -> NDArray[np.float64]:
        counts = self.place_moves[: self.rules.players, : self.rules.players].tolist()
        return np.array([[count / math.fsum(row) for count in row] for row in counts], np.float64)

    def rewards(self) -> NDArray[np.float64]:
        """By games left and then by place, with a mean of 0 and a range of 2."""
        rewards = np.zeros((HORIZON, MAX_PLAYERS), np.float64)
        for row, values in zip(
            rewards, place_values(self.rules, self.transitions(), HORIZON), strict=True
        ):
            mean, spread = math.fsum(values) / len(values), max(values) - min(values)
            row[: len(values)] = [2 * (value - mean) / (spread or 1) for value in values]
        return rewards


class _Copy:
    """A network's weights under one shard's rules, and the gradient that the shard finds for them."""

    def __init__(self, network: _LearningNetwork) -> None:
        self._parameters, self.matrices = network.parameters, Matrices()
        self.correction = np.zeros((CORRECTION_ROWS, WIDTH), np.float32)
        self.gradient = aligned_zeros((ROWS + 1, WIDTH), np.float32)

    def refresh(self, features: Floats) -> None:
        weights = self.gradient  # It is about to be cleared, so it serves as room to work in.
        combine(self._parameters, features, self.correction, weights)
        self.matrices.take(weights)
        self.gradient.fill(0)


class _Table:
    """A table, and a copy of each network, for one thread."""

    variant: _Variant

    def __init__(
        self, rules: Rules, against: Contestant | None, networks: Sequence[_LearningNetwork]
    ) -> None:
        learning_seats = 1 if against else MAX_PLAYERS
        # A learning seat is seated as `random`, and its answers are then replaced.
        lineup = [named("random")] * learning_seats + (
            [against] * (rules.players - 1) if against else []
        )
        self._seating, self.copies = Seating(rules, lineup), [_Copy(each) for each in networks]
        self._learners = aligned_zeros((1,), layout(Learner))
        learner, (actor, critic) = self._learners.view(np.recarray)[0], self.copies
        actor.matrices.attach(learner.evaluator.network)
        critic.matrices.attach(learner.critic)
        learner.actor_gradient = actor.gradient.ctypes.data
        learner.critic_gradient = critic.gradient.ctypes.data
        learner.hindsight = HINDSIGHT
        self._memories = np.zeros((learning_seats, MEMORY), np.int64)
        for number, memory in enumerate(self._memories):
            player = self._seating.players[number]
            player.answers[:] = entry_point(answer_and_remember)
            player.parameters[0] = self._learners.ctypes.data
            player.memory, player.memory_size = memory.ctypes.data, MEMORY
        self._rulebook = np.asarray(self._seating.sessions)["state"]["table"]["rules"]

    def play(
        self,
        variant: _Variant,
        rewards: NDArray[np.float64],
        entropy_bonus: float,
        seed: int,
        sets: range,
        training: int = 0,
    ) -> None:
        seating, learners = self._seating, self._learners
        self.variant, self._rulebook[:] = variant, variant.rulebook
        for copy in self.copies:
            copy.refresh(variant.features)
        seating.context.adapt(variant.rules, training)
        learners["evaluator"]["summary"]["is_ready"] = 0
        learners["entropy_bonus"], learners["rewards"] = entropy_bonus, rewards.ravel()
        seating.session.state.hands[:] = 0  # A larger table may have left cards in the spare seats.
        with seating.blaming():
            learn_from_sets(
                seating.sessions, seating.players, learners.ctypes.data, seed, sets.start, len(sets)
            )

    def hand_in_place_moves(self) -> None:
        counted = self._learners["moves_between_places"]
        self.variant.place_moves *= TRANSITIONS_KEPT
        self.variant.place_moves += counted.reshape(MAX_PLAYERS, MAX_PLAYERS) + 0.01
        counted[:] = 0


@kernel
def _add_gradient(
    parameters: Parameters,
    total: Parameters,
    gradient: Floats,
    correction: Floats,
    features: Floats,
) -> None:
    """Add a shard's gradient to the parameters' `total`. This is `combine`, differentiated.

    `correction` is the sum that `combine` made. It is replaced by its own gradient.
    """
    add_multiple(total.base, gradient[:ROWS], np.float32(1))
    for pattern in range(len(parameters.patterns)):
        add_multiple(total.patterns[pattern], gradient[:ROWS], correction[MIX_ROW, pattern])
        by_unit, weights = correction[BIAS_ROW], parameters.patterns[pattern]
        by_unit[:] = 0
        for row in range(ROWS):
            for unit in range(WIDTH):
                by_unit[unit] += gradient[row, unit] * weights[row, unit]
        correction[MIX_ROW, pattern] = 0
        for unit in range(WIDTH):
            correction[MIX_ROW, pattern] += by_unit[unit]
    correction[:MIX_ROW] = 0
    add_multiple(correction, gradient[:FIRST_FEATURE], np.float32(1))
    for row in range(QUESTION, STAGE):
        add_multiple(correction[BIAS_ROW:], gradient[row : row + 1], np.float32(1))
    for feature in range(len(features)):
        if features[feature]:
            add_multiple(total.corrections[feature], correction, features[feature])


@kernel
def _adam(
    state: Floats, gradient: Floats, rates: Floats, decays: Floats, rate: float, square_rate: float
) -> None:
    """Take a step uphill, and clear the gradient. `rates` and `decays` have an entry for each row."""
    one = np.float32
    for row in range(len(gradient)):
        weights, means, squares, slopes = state[0, row], state[1, row], state[2, row], gradient[row]
        its_rate, decay = one(rate) * rates[row], decays[row]
        for unit in range(WIDTH):
            slope, slopes[unit] = slopes[unit], 0
            mean = means[unit] + one(MEAN_RATE) * (slope - means[unit])
            square = squares[unit] + one(square_rate) * (slope * slope - squares[unit])
            # A row that is never used would otherwise decay into subnormal numbers, which are slow.
            means[unit] = mean if abs(mean) > one(1e-20) else one(0)
            squares[unit] = max(square, one(1e-20))
            step = mean / (np.sqrt(square) + one(EPSILON)) - decay * weights[unit]
            weights[unit] = min(
                max(weights[unit] + its_rate * step, one(-MAX_WEIGHT)), one(MAX_WEIGHT)
            )
