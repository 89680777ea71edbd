"""Training: batches of self-play, each followed by a step of Adam (Kingma and Ba, 2015)."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import kernel
from daifugo.sim.compiler.native import entry_point
from daifugo.sim.compiler.records import aligned_zeros, layout
from daifugo.sim.engine.streams import subkey
from daifugo.sim.jobs.seating import Contestant, Seating
from daifugo.sim.rules.options import MAX_PLAYERS, Rules
from daifugo.strategies.api.lookup import named
from daifugo.strategies.learning.layout import FIRST_FEATURE, ROWS, WIDTH
from daifugo.strategies.learning.network import MAX_WEIGHT, UNIT, Matrices
from daifugo.strategies.learning.policy import MEMORY
from daifugo.strategies.learning.selfplay import (
    HORIZON,
    Learner,
    answer_and_remember,
    learn_from_sets,
)
from daifugo.strategies.learning.weights import Weights, even_transitions, place_values

# A step's games are always split into this many shards, so the number of threads changes nothing.
SHARDS = 8
GAMES_PER_SHARD = 32
MAX_GAMES_PER_SET = 16  # Longer sets are practised at this length.
WARM_UP_STEPS = 30
LATER_LAYERS_RATE = 0.3  # They see every decision, so they take smaller steps than a feature's row.
# Adam's running means of the gradient and of its square move at these rates, which are 1 - beta.
MEAN_RATE, SQUARE_RATE, EPSILON = 0.1, 0.005, 0.01
TRANSITIONS_KEPT = 0.995  # The counts of moves between places fade by this much at each step.
_TRAINING_GAMES = -2  # Mixed into the seed, so that no run with that seed meets the same deals.


@dataclass(frozen=True)
class Schedule:
    """The learning rate falls linearly to 0, and the entropy bonus to its last value."""

    learning_rate: float
    first_entropy_bonus: float
    last_entropy_bonus: float = 0.004


FROM_SCRATCH = Schedule(0.004, 0.02)
FROM_TRAINED = Schedule(0.002, 0.012)
# New rules can call for quite another style of play, which small steps do not reach in time.
UNDER_NEW_RULES = Schedule(0.008, 0.02)


class Trainer:
    """Improves `start`, or untrained weights, by `games` games under `rules`.

    Every seat learns, unless a field to play `against` is given. Then one seat learns a best
    response to it. The result depends on the seed, and not on the number of threads.
    """

    def __init__(
        self,
        rules: Rules,
        games: int,
        seed: int,
        start: Weights | None = None,
        against: Contestant | None = None,
        schedule: Schedule | None = None,
    ) -> None:
        self._rules, self._seed = rules, int(subkey(seed, _TRAINING_GAMES))
        self._schedule = schedule or (FROM_SCRATCH if start is None else FROM_TRAINED)
        untrained = Weights.untrained(rules, seed)
        start = start or untrained
        # Weights that a run stored have no critic, and a critic of zeros could never learn.
        critic = start.critic if start.critic.any() else untrained.critic
        set_length = min(rules.games_per_set, MAX_GAMES_PER_SET)
        self._sets_per_shard = GAMES_PER_SHARD // set_length
        self.games_per_step = SHARDS * self._sets_per_shard * set_length
        self.steps = math.ceil(games / self.games_per_step)
        self.step = 0

        self._networks = Matrices(start.actor), Matrices(critic)
        self._moments = np.zeros((2, 2, ROWS * WIDTH), np.float32)  # By network, then by moment.
        self._moves = 100 * even_transitions(rules.players)
        self._gradients = aligned_zeros((2, SHARDS, ROWS * WIDTH), np.float32)
        practised = rules.model_copy(update={"games_per_set": set_length})
        self._shards = [
            _Shard(practised, rules, against, self._networks, self._gradients[:, n])
            for n in range(SHARDS)
        ]

    def run(self, workers: int) -> Iterator[int]:
        """Take the remaining steps, and yield the number of games after each."""
        self._shards[0].play(self._seed, 0, 0)  # This compiles the code before threads need it.
        threads = min(workers, SHARDS) if self._shards[0].threads_help else 1
        with ThreadPoolExecutor(threads) as pool:
            spread: Any = pool.map if threads > 1 else map
            while self.step < self.steps:
                self._set_goals()
                list(spread(self._play_shard, range(SHARDS)))
                list(spread(self._update_network, range(len(self._networks))))
                self._count_moves()
                self.step += 1
                yield self.games_per_step

    def weights(self) -> Weights:
        actor, critic = (network.floats.astype(np.float16) for network in self._networks)
        return Weights(actor, critic, self._transitions(), self._rules)

    def checkpoint(self) -> dict[str, Any]:
        """All that changes as it trains. `restore` takes it, in a trainer with the same arguments."""
        floats = np.stack([network.floats for network in self._networks])
        step = np.array(self.step, np.int64)
        return {"floats": floats, "moments": self._moments, "moves": self._moves, "step": step}

    def restore(self, checkpoint: dict[str, NDArray[Any]]) -> None:
        for network, floats in zip(self._networks, checkpoint["floats"], strict=True):
            saved = Matrices(floats)
            network.floats[:], network.integers[:] = saved.floats, saved.integers
        self._moments[:], self._moves[:] = checkpoint["moments"], checkpoint["moves"]
        self.step = int(checkpoint["step"])

    def _transitions(self) -> NDArray[np.float64]:
        return np.array([row / math.fsum(row) for row in self._moves], np.float64)

    def _set_goals(self) -> None:
        """Give the shards this step's entropy bonus, and rewards that have a range of 2."""
        schedule, share_left = self._schedule, 1 - self.step / self.steps
        extra_bonus = (schedule.first_entropy_bonus - schedule.last_entropy_bonus) * share_left
        rewards, transitions = np.zeros((HORIZON, MAX_PLAYERS)), self._transitions()
        for games_left in range(HORIZON):
            values = place_values(self._rules, transitions, games_left)
            mean, spread = math.fsum(values) / len(values), max(values) - min(values)
            rewards[games_left, : len(values)] = [2 * (v - mean) / (spread or 1) for v in values]
        for shard in self._shards:
            shard.entropy_bonus[:] = schedule.last_entropy_bonus + extra_bonus
            shard.rewards[:] = rewards.ravel()

    def _play_shard(self, number: int) -> None:
        first_set = (self.step * SHARDS + number) * self._sets_per_shard
        self._shards[number].play(self._seed, first_set, self._sets_per_shard)

    def _update_network(self, number: int) -> None:
        network, (means, squares) = self._networks[number], self._moments[number]
        warmth = min(1.0, (self.step + 1) / WARM_UP_STEPS)
        rate = self._schedule.learning_rate * warmth * (1 - self.step / self.steps)
        # A plain average over the first steps takes the place of Adam's bias correction.
        square_rate = max(SQUARE_RATE, 1 / (self.step + 1))
        weights = network.floats.ravel(), network.integers.ravel()
        _adam(*weights, self._gradients[number], means, squares, rate, square_rate)
        network.arrange_second_layer()

    def _count_moves(self) -> None:
        players = self._rules.players
        self._moves *= TRANSITIONS_KEPT
        for shard in self._shards:
            self._moves += shard.moves.reshape(MAX_PLAYERS, -1)[:players, :players]
            shard.moves[:] = 0


class _Shard:
    """A table and a gradient for one thread. All shards read the same weights."""

    def __init__(
        self,
        rules: Rules,
        base_rules: Rules,
        against: Contestant | None,
        networks: tuple[Matrices, Matrices],
        gradients: NDArray[np.float32],
    ) -> None:
        field = against or named("random")  # In self-play, every seat's answers are replaced.
        self.threads_help = field._threads_help
        self._seating = Seating(
            rules, [named("random"), *[field] * (rules.players - 1)], base_rules
        )
        self._learners = aligned_zeros((1,), layout(Learner))
        self.entropy_bonus, self.rewards = (
            self._learners["entropy_bonus"],
            self._learners["rewards"],
        )
        self.moves = self._learners["moves_between_places"]
        learner = self._learners.view(np.recarray)[0]
        records = learner.evaluator.network, learner.critic
        for record, matrices, gradient in zip(records, networks, gradients, strict=True):
            matrices.attach(record)
            record.gradient = gradient.ctypes.data
        self._memories = np.zeros((rules.players, MEMORY), np.int64)
        for number in range(1 if against else rules.players):
            player = self._seating.players[number]
            player.answers[:] = entry_point(answer_and_remember)
            player.parameters[0] = self._learners.ctypes.data
            player.memory, player.memory_size = self._memories[number].ctypes.data, MEMORY

    def play(self, seed: int, first_set: int, sets: int) -> None:
        seating, learner = self._seating, self._learners.ctypes.data
        with seating.blaming():
            learn_from_sets(seating.sessions, seating.players, learner, seed, first_set, sets)


@kernel
def _adam(
    floats: Any,
    integers: Any,
    gradients: Any,
    means: Any,
    squares: Any,
    rate: float,
    square_rate: float,
) -> None:
    """Sum and clear the shards' gradients, take a step uphill, and round the new weights."""
    total = gradients[0]
    for shard in range(1, SHARDS):
        gradient = gradients[shard]
        for n in range(len(total)):
            total[n] += gradient[n]
            gradient[n] = 0
    for n in range(len(total)):
        its_rate = np.float32(rate * LATER_LAYERS_RATE if n < FIRST_FEATURE * WIDTH else rate)
        means[n] += np.float32(MEAN_RATE) * (total[n] - means[n])
        squares[n] += np.float32(square_rate) * (total[n] * total[n] - squares[n])
        # A row that is never used would otherwise decay into subnormal numbers, which are slow.
        means[n] = means[n] if abs(means[n]) > np.float32(1e-20) else np.float32(0)
        squares[n] = max(squares[n], np.float32(1e-20))
        moved = floats[n] + its_rate * means[n] / (np.sqrt(squares[n]) + np.float32(EPSILON))
        floats[n] = min(max(moved, np.float32(-MAX_WEIGHT)), np.float32(MAX_WEIGHT))
        integers[n] = np.int32(np.rint(floats[n] * np.float32(UNIT)))
        total[n] = 0
