"""One agent's spaces. Each call makes a new one, because a space has its own random state."""

from typing import Any

import numpy as np
from gymnasium import spaces

from daifugo.rl.actions import NUM_ACTIONS
from daifugo.rl.observations import HIGH


def new_action_space() -> spaces.Space[Any]:
    return spaces.Discrete(NUM_ACTIONS)


def new_observation_space() -> spaces.Space[Any]:
    observation = spaces.Box(0, HIGH, dtype=np.int8)
    return spaces.Dict(observation=observation, action_mask=spaces.MultiBinary(NUM_ACTIONS))
