"""Stored games as arrays by set, which is the form that the statistics use."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from daifugo.sim.runner import arrow
from daifugo.sim.runner.manifest import ManifestArm

Array: TypeAlias = Any  # A numpy array. Its stubs cannot tell a reduced array from a scalar.


def lineup_text(specs: Sequence[str]) -> str:
    """Such as "greedy ×3, random"."""
    return ", ".join(f"{spec} ×{n}" if n > 1 else spec for spec, n in Counter(specs).items())


class Blocks:
    """Some whole blocks of a run. Indexing by an arm's number gives that arm's sets."""

    def __init__(self, table: pa.Table, arms: Sequence[ManifestArm]) -> None:
        self._table, self._rows_per_block = table, arms[-1].rows.stop
        self._columns: dict[str, Array] = {}
        self._arms = arms

    def __len__(self) -> int:
        return len(self._table) // self._rows_per_block

    def __getitem__(self, arm: int) -> "Sets":
        return Sets(self, self._arms[arm])

    def __iter__(self) -> Iterator["Sets"]:
        return (Sets(self, arm) for arm in self._arms)

    def column(self, name: str) -> Array:
        """A stored column, indexed by block and then by row. A null's value is arbitrary."""
        if name not in self._columns:
            self._columns[name] = arrow.to_numpy(self._table[name]).reshape(
                -1, self._rows_per_block
            )
        return self._columns[name]

    def code(self, name: str, category: str) -> int:
        """The number that stands for `category` in the column `name`, or -1 if none does."""
        names = self._table[name].chunk(0).dictionary.to_pylist()
        return int(names.index(category)) if category in names else -1


class Sets:
    """One arm's sets. Arrays are indexed [player, game, set], the order that numpy sums fastest."""

    def __init__(self, blocks: Blocks, arm: ManifestArm) -> None:
        self._blocks, self.arm, self.rules = blocks, arm, arm.rules
        self.players, self.games = arm.rules.players, arm.rules.games_per_set

    def __len__(self) -> int:
        return len(self._blocks)

    def column(self, name: str) -> Array:
        """A stored column, indexed [game, set]."""
        return np.ascontiguousarray(self._blocks.column(name)[:, self.arm.rows].T)

    def by_player(self, name: str) -> Array:
        """The columns `name_0`, `name_1` and so on, indexed [player, game, set]."""
        return np.stack([self.column(f"{name}_{player}") for player in range(self.players)])

    def finished(self, how: str) -> Array:
        """Whether each player's game ended as `how`, such as "out", "fell" or "foul"."""
        names = [f"finish_{player}" for player in range(self.players)]
        return np.stack([self.column(name) == self._blocks.code(name, how) for name in names])

    @cached_property
    def place(self) -> Array:
        return self.by_player("place")

    @cached_property
    def seat(self) -> Array:
        return self.by_player("seat")

    @cached_property
    def previous(self) -> Array:
        """The places that games 2 onwards start from."""
        source = self if self.arm.replay_of is None else self._blocks[self.arm.replay_of]
        return source.place[:, :-1]

    @cached_property
    def points(self) -> Array:
        """Each player's points in each game, without the last game's bonus."""
        return np.array((0, *self.rules.points), np.int16).take(self.place)

    @cached_property
    def totals(self) -> Array:
        """Each player's points for the set, with the bonus."""
        bonus = np.int32(self.rules.last_game_bonus) * (self.place[:, -1] == 1)
        return np.asarray(self.points.sum(axis=1, dtype=np.int32) + bonus)

    @cached_property
    def won_set(self) -> Array:
        """The highest total wins, and a tie goes to the better place in the last game."""
        # One point outweighs any difference of place, so the place only breaks ties.
        standing = self.totals * self.players - self.place[:, -1]
        return np.asarray(standing == standing.max(axis=0))

    @cached_property
    def leads(self) -> Array:
        """Whether each player made the first play of each game."""
        return np.asarray(
            self.column("leader") == np.arange(self.players, dtype=np.int64)[:, None, None]
        )


def per_set(values: Array) -> Array:
    """Sum over all but the last axis."""
    return np.asarray(values.sum(axis=tuple(range(values.ndim - 1)), dtype=np.int32))
