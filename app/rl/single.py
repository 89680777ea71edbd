"""Gymnasium's plain interface: one agent at one table, with the `action_masks` of MaskablePPO."""

import operator
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from daifugo.rl.actions import NUM_ACTIONS, action_of
from daifugo.rl.spaces import new_action_space, new_array_space
from daifugo.rl.tables import Tables
from daifugo.sim.errors import DaifugoError, InputError, shortened
from daifugo.sim.language import tr

_PASS = action_of("pass")


class DaifugoSingleEnv(gymnasium.Env[NDArray[np.int8], Any]):
    """One table, where an episode is a set. `daifugo.single_env` makes one."""

    def __init__(self, tables: Tables) -> None:
        self._tables, self.rules = tables, tables.rules
        self.observation_space, self.action_space = new_array_space(), new_action_space()
        self._mask: NDArray[np.bool_] | None = None  # It is None between episodes.

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.int8], dict[str, Any]]:
        """Begin the next set or, with a seed, that seed's first."""
        seen = self._tables.reset(seed)
        super().reset(seed=seed)
        self._mask = seen["action_mask"][0].astype(bool)
        return seen["observation"][0], {}

    def action_masks(self) -> NDArray[np.bool_]:
        """Whether each action is legal now."""
        if self._mask is None:
            raise DaifugoError(tr("No episode is under way. Call reset() first."))
        return self._mask.copy()

    def step(self, action: Any) -> tuple[NDArray[np.int8], float, bool, bool, dict[str, Any]]:
        """Make a play. Gymnasium allows any action, so an illegal one passes, or else leads a card."""
        mask = self.action_masks()
        if not hasattr(action, "__index__") or np.ndim(action) or not 0 <= action < NUM_ACTIONS:
            raise InputError(
                tr(
                    "An action is a whole number below {limit:,}, not {value}.",
                    limit=NUM_ACTIONS,
                    value=shortened(action),
                )
            )
        is_legal = bool(mask[action])
        made = operator.index(action) if is_legal else _PASS if mask[_PASS] else mask.argmax()
        seen, rewards, ended = self._tables.step(np.array([made], np.int64))
        self._mask = None if ended[0] else seen["action_mask"][0].astype(bool)
        return (
            seen["observation"][0],
            float(rewards[0, 0]),
            bool(ended[0]),
            False,
            {"was_legal": is_legal},
        )

    def close(self) -> None:
        self._tables.close()
