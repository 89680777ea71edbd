"""Gymnasium's vector interface: one agent at each of many tables, against strategies."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from daifugo.rl.observations import Observation
from daifugo.rl.spaces import new_action_space, new_batched_observation_space, new_observation_space
from daifugo.rl.tables import Tables
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.game import is_list
from daifugo.sim.language import tr


class DaifugoVectorEnv(VectorEnv[Observation, ArrayLike, NDArray[Any]]):
    """Many tables, where an episode is a set. `daifugo.vector_env` makes one."""

    def __init__(self, tables: Tables) -> None:
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}
        self._tables, self.rules, self.num_envs = tables, tables.rules, tables.count
        self.single_observation_space = new_observation_space()
        self.single_action_space = new_action_space()
        self.observation_space = new_batched_observation_space(self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._note_seeds()

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin the next sets or, with a seed, that seed's first. A list has a seed for each table.

        With `options={"reset_mask": mask}`, only the tables where the mask is True are reset.
        """
        chosen = self._chosen_tables(options)
        if not is_list(seed):
            seen = self._tables.reset(cast(int | None, seed), chosen)
        elif len(seed) != self.num_envs:
            raise InputError(
                tr(
                    "A list of seeds needs one for each of {tables:,} tables, not {value}.",
                    tables=self.num_envs,
                    value=shortened(seed),
                )
            )
        elif all(each is None for each in seed):
            return self.reset(options=options)
        else:
            seen = self._tables.reset_each(seed, chosen)
        if seed is not None:
            self._note_seeds()
        return seen, {}

    def close_extras(self, **keywords: Any) -> None:
        self._tables.close()

    def _note_seeds(self) -> None:
        """Make `np_random_seed` the tables' own seeds, and seed `np_random` with them."""
        seeds: Any = self._tables.seeds
        self._np_random, self._np_random_seed = np.random.default_rng(seeds), seeds

    def _chosen_tables(self, options: object) -> NDArray[np.bool_]:
        if options is None:
            options = {}
        if not isinstance(options, Mapping) or set(options) - {"reset_mask"}:
            raise InputError(
                tr("The only option of reset is reset_mask, not {value}.", value=shortened(options))
            )
        if "reset_mask" not in options:
            return np.ones(self.num_envs, np.bool_)
        mask = _as_array(options["reset_mask"])
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_ or not mask.any():
            raise InputError(
                tr(
                    "reset_mask needs True or False for each of {tables:,} tables, and at least "
                    "one True, not {value}.",
                    tables=self.num_envs,
                    value=shortened(options["reset_mask"]),
                )
            )
        return mask.copy()

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        """Make a play at each table. If any is illegal, InputError is raised and nothing changes."""
        given = _as_array(actions)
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


def _as_array(value: object) -> NDArray[Any]:
    try:
        return np.asarray(value)
    except ValueError:  # The list is ragged.
        return np.empty(0, np.int64)
