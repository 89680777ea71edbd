"""Train a linear policy by REINFORCE against `greedy`, in numpy, and enter it in `compare`.

python examples/train_agent.py [UPDATES]
"""

import sys

import numpy as np

import daifugo
from daifugo import rl
from daifugo.strategies import count, count_jokers, rank_of

UPDATES = int(sys.argv[1]) if len(sys.argv) > 1 else 600
TABLES, STEPS, LEARNING_RATE = 256, 64, 0.05

# Plays of one size, rank and number of jokers are one kind, and share their weights.
traits = [(count(p), rank_of(p), count_jokers(p)) for p in map(rl.play_of, range(rl.NUM_ACTIONS))]
numbers = {each: n for n, each in enumerate(sorted(set(traits)))}
KINDS = np.array([numbers[each] for each in traits])


def features(observations: np.ndarray) -> np.ndarray:
    """For each rank, whether the hand has exactly 1, 2, 3 or 4, and a few facts about the table."""
    hand = observations[:, rl.FIELDS["hand"]]
    held = hand[:, :52].reshape(-1, 13, 4).sum(axis=2)
    columns = [held == number for number in (1, 2, 3, 4)]
    columns += [hand[:, 52:], hand.sum(axis=1, keepdims=True) <= np.array([2, 4, 7, 54])]
    columns += [observations[:, rl.FIELDS[name]] for name in ("top_size", "reversed")]
    return np.hstack(columns, dtype=np.float32)


def softmax(inputs: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, ...]:
    """An entry for each legal action of each table: its table, its number and its probability."""
    tables, actions = np.divmod(np.flatnonzero(masks.view(bool)), rl.NUM_ACTIONS)
    odds = np.exp(np.einsum("ij,ij->i", inputs[tables], weights[KINDS[actions]]), dtype=float)
    return tables, actions, odds / np.bincount(tables, odds)[tables]


def agent(seen: dict[str, np.ndarray]) -> int:
    """The most likely action at one table."""
    _, actions, chances = softmax(features(seen["observation"][None]), seen["action_mask"][None])
    return actions[chances.argmax()]


rng = np.random.default_rng(1)
envs = daifugo.vector_env("federation", TABLES, "greedy")
seen, _ = envs.reset(seed=1)
weights = np.zeros((len(numbers), features(seen["observation"]).shape[1]), np.float32)
mean_square = np.zeros_like(weights)
for update in range(UPDATES):
    steps = []
    for _ in range(STEPS):
        inputs = features(seen["observation"])
        games_left = seen["observation"][:, rl.FIELDS["games_left"]]
        tables, actions, chances = softmax(inputs, seen["action_mask"])
        # Each table's chances sum to 1, so table t's fill the range from t to t + 1.
        chosen = np.searchsorted(chances.cumsum(), np.arange(TABLES) + rng.random(TABLES))
        seen, rewards, ended, _, _ = envs.step(actions[chosen])
        game_over = ended | (seen["observation"][:, rl.FIELDS["games_left"]] != games_left)[:, 0]
        slopes = -chances  # The gradient of the choice's log probability, by each action's score.
        slopes[chosen] += 1
        steps.append((inputs, tables, KINDS[actions], slopes, rewards, game_over))

    # Each play is credited with its game's points less the average, or 0 if the game is unfinished.
    average = np.concatenate([rewards[game_over] for *_, rewards, game_over in steps]).mean()
    gradient, advantages = np.zeros_like(weights), np.zeros(TABLES)
    for inputs, tables, kinds, slopes, rewards, game_over in reversed(steps):
        advantages = np.where(game_over, rewards - average, advantages)
        by_kind = np.zeros((len(weights), TABLES), np.float32)
        np.add.at(by_kind, (kinds, tables), (slopes * advantages[tables]).astype(np.float32))
        gradient += by_kind @ inputs
    mean_square += (gradient**2 - mean_square) / min(update + 1, 50)  # This is RMSProp.
    weights += LEARNING_RATE * gradient / np.sqrt(mean_square + 1)
    if update % 50 == 0:
        print(f"update {update}: {average:.2f} points a game")

report = daifugo.compare([rl.as_strategy(agent), "random", "greedy"], "greedy", games=4000, seed=2)
for row in report[report.metric == "points_per_game"].itertuples():
    print(
        f"{row.by['strategy']}: {row.estimate:.2f} points a game ({row.low:.2f} to {row.high:.2f})"
    )
