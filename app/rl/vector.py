"""Gymnasium's vector interface: one agent at each of many tables, against strategies."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from daifugo.rl.observations import Observation
from daifugo.rl.spaces import new_action_space, new_observation_space
from daifugo.rl.tables import Tables
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr


class DaifugoVectorEnv(VectorEnv[Observation, ArrayLike, NDArray[Any]]):
    """Many tables, where an episode is a set. `daifugo.vector_env` makes one."""

    def __init__(self, tables: Tables) -> None:
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        self._tables, self.rules, self.num_envs = tables, tables.rules, tables.count
        self.single_observation_space = new_observation_space()
        self.single_action_space = new_action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin the next sets or, with a seed, that seed's first."""
        if options:
            raise InputError(
                tr("reset takes no options: each table resets itself when its episode has ended.")
            )
        seen = self._tables.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        return seen, {}

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        """Make a play at each table. If any is illegal, InputError is raised and nothing changes."""
        try:
            given = np.asarray(actions)
        except ValueError:  # The list is ragged.
            given = np.empty(0)
        if given.shape != (self.num_envs,) or not np.issubdtype(given.dtype, np.integer):
            raise InputError(
                tr(
                    "step takes an integer for each of {tables:,} tables, not {value}.",
                    tables=self.num_envs,
                    value=shortened(actions),
                )
            )
        seen, rewards, ended = self._tables.step(given.astype(np.int64))
        return seen, rewards[:, 0], ended, np.zeros(self.num_envs, np.bool_), {}
