"""Stored games as arrays by set, which is the form that the statistics use."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from daifugo.sim.runner import arrow
from daifugo.sim.runner.manifest import SHEET, Manifest, ManifestArm

Array: TypeAlias = Any  # A numpy array. Its stubs cannot tell a reduced array from a scalar.


def lineup_text(specs: Sequence[str]) -> str:
    """Such as "greedy ×3, random"."""
    return ", ".join(f"{spec} ×{n}" if n > 1 else spec for spec, n in Counter(specs).items())


def even_pieces(table: pa.Table, manifest: Manifest) -> Iterator[pa.Table]:
    """A part in pieces that `Blocks` can take. Only a score sheet has sets of several lengths."""
    if manifest.kind != SHEET:
        yield table
        return
    sets = arrow.to_numpy(table["set"])
    lengths = np.bincount(sets)[sets]
    for length in np.unique(lengths):
        yield table.take(arrow.numbers(np.flatnonzero(lengths == length)))


class Blocks:
    """Some whole blocks of a run. Indexing by an arm's number gives that arm's sets."""

    def __init__(self, table: pa.Table, manifest: Manifest) -> None:
        self._table, self._arms, self._trainings = table, manifest.arms, manifest.trainings
        self._rows_per_block = manifest.rows_per_block
        if manifest.kind == SHEET:
            self._rows_per_block = int(arrow.to_numpy(table["game"]).max())
            self._arms = [self._arms[0].with_sets_of(self._rows_per_block)]
        self._players = range(max(arm.rules.players for arm in self._arms))
        self._arrays: dict[Hashable, Array] = {}

    def __len__(self) -> int:
        return len(self._table) // self._rows_per_block

    def __getitem__(self, arm: int) -> "Sets":
        return Sets(self, self._arms[arm])

    def __iter__(self) -> Iterator["Sets"]:
        return (Sets(self, arm) for arm in self._arms)

    def together(self, arms: Sequence[int]) -> "Sets":
        """The sets of several arms, one arm after another. They are read by the first's rules."""
        return Sets(self, *(self._arms[number] for number in arms))

    @cached_property
    def trainings(self) -> Array | None:
        """The training of the players that each block has, or None if the run has only one."""
        return self.column("set")[0] % self._trainings if self._trainings > 1 else None

    def column(self, name: str) -> Array:
        """A stored column, indexed [row of a block, block]. A null's value is arbitrary."""
        if name not in self._arrays:
            self._arrays[name] = np.ascontiguousarray(self._stored(name))
        return self._arrays[name]

    def by_player(self, name: str) -> Array:
        """The columns `name_0`, `name_1` and so on, indexed [player, row of a block, block]."""
        if (name, "P") not in self._arrays:
            columns = [self._stored(f"{name}_{player}") for player in self._players]
            self._arrays[name, "P"] = np.array(columns, columns[0].dtype, order="C")
        return self._arrays[name, "P"]

    def finished(self, how: str) -> Array:
        """Whether each player's game ended as `how`, indexed like `by_player`."""
        if ("finished", how) not in self._arrays:
            finishes = self.by_player("finish")
            codes = [self._code(f"finish_{player}", how) for player in self._players]
            self._arrays["finished", how] = finishes == np.array(codes, np.int8)[:, None, None]
        return self._arrays["finished", how]

    def _stored(self, name: str) -> Array:
        return arrow.to_numpy(self._table[name]).reshape(-1, self._rows_per_block).T

    def _code(self, name: str, category: str) -> int:
        """The number that stands for `category` in the column `name`, or -1 if none does."""
        names = self._table[name].chunk(0).dictionary.to_pylist()
        return int(names.index(category)) if category in names else -1


class Sets:
    """One arm's sets. Arrays are indexed [player, game, set], the order that numpy sums fastest."""

    def __init__(self, blocks: Blocks, arm: ManifestArm, *alike: ManifestArm) -> None:
        self._blocks, self._arms, self.arm, self.rules = blocks, (arm, *alike), arm, arm.rules
        self.players, self.games = arm.rules.players, arm.rules.games_per_set
        self.known_terms: dict[Hashable, Any] = {}  # `Term.values` keeps its results here.
        self._first_rows = np.array([each.rows.start for each in self._arms], np.int64)

    def __len__(self) -> int:
        return len(self._blocks) * len(self._arms)

    def _own(self, array: Array) -> Array:
        """Its part of an array whose last two axes are the rows of a block, and the blocks."""
        if len(self._arms) == 1:
            return array[..., self.arm.rows, :]
        rows = np.arange(self.games, dtype=np.int64)[:, None] + self._first_rows
        return array.take(rows, axis=-2).reshape(*array.shape[:-2], self.games, len(self))

    def column(self, name: str) -> Array:
        """A stored column, indexed [game, set]."""
        return self._own(self._blocks.column(name))

    def by_player(self, name: str) -> Array:
        """The columns `name_0`, `name_1` and so on, indexed [player, game, set]."""
        return self._own(self._blocks.by_player(name)[: self.players])

    def finished(self, how: str) -> Array:
        """Whether each player's game ended as `how`, such as "out", "fell" or "foul"."""
        return self._own(self._blocks.finished(how)[: self.players])

    @property
    def real(self) -> "Sets":
        """The sets that these replay, or else these."""
        replayed = [arm.replay_of for arm in self._arms if arm.replay_of is not None]
        return self._blocks.together(replayed) if replayed else self

    @cached_property
    def place(self) -> Array:
        return self.by_player("place")

    @cached_property
    def seat(self) -> Array:
        return self.by_player("seat")

    @cached_property
    def previous(self) -> Array:
        """The places that games 2 onwards start from."""
        return self.real.place[:, :-1]

    @cached_property
    def points(self) -> Array:
        """Each player's points in each game, without the last game's bonus."""
        points, places = self.rules.points, self.place
        gap = points[0] - points[1]
        if max(map(abs, points)) < 64 and all(a - b == gap for a, b in pairwise(points)):
            # Even steps are the usual case, and arithmetic on bytes is far quicker than a table.
            return np.int8(points[0]) - (places - np.int8(1)) * np.int8(gap)
        return np.array((0, *points), np.int16).take(places)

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
            self.column("leader") == np.arange(self.players, dtype=np.int8)[:, None, None]
        )


def per_set(values: Array) -> Array:
    """Sum over all but the last axis."""
    return np.asarray(values.sum(axis=tuple(range(values.ndim - 1)), dtype=np.int32))
