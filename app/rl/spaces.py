"""One agent's spaces. Each call makes a new one, because a space has its own random state."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from daifugo.rl.actions import NUM_ACTIONS
from daifugo.rl.observations import HIGH


def new_action_space() -> spaces.Space[Any]:
    return spaces.Discrete(NUM_ACTIONS)


def new_array_space() -> spaces.Space[Any]:
    """That of an observation without its mask."""
    return spaces.Box(0, HIGH, dtype=np.int8)


def new_observation_space() -> spaces.Space[Any]:
    return spaces.Dict(observation=new_array_space(), action_mask=spaces.MultiBinary(NUM_ACTIONS))


def new_batched_observation_space(tables: int) -> spaces.Space[Any]:
    """It equals Gymnasium's `batch_space` of the above, whose bounds take 43 KB for each table."""
    mask_high = np.ones(NUM_ACTIONS, np.int8)
    return spaces.Dict(observation=_Rows(HIGH, tables), action_mask=_Rows(mask_high, tables))


class _Rows(spaces.Box):
    """A box of rows that all go from 0 to `high`. It keeps the bounds of one row, and repeats them."""

    def __init__(self, high: NDArray[np.int8], rows: int, seed: Any = None) -> None:
        super().__init__(0, high, dtype=np.int8, seed=seed)
        self._shape = (rows, len(high))
        for name in ("low", "high", "bounded_below", "bounded_above"):
            setattr(self, name, np.broadcast_to(getattr(self, name), self._shape))

    def __reduce__(self) -> Any:
        """A copy repeats one row too, where numpy would write them all out."""
        return _Rows, (self.high[0], self.shape[0], self._np_random)
