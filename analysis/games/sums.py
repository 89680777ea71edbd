"""Summing a value over rows, set by set: for one selection of rows, or for many groups at once."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np

from daifugo.analysis.games.sets import Array, Sets
from daifugo.analysis.games.terms import Term, Values

# Some arms that have the same rules, each with those of its players that count.
Seats = Sequence[tuple[Sets, list[int]]]


class Sums(NamedTuple):
    """What a mean and its interval are made from.

    Each is an array with an entry for each set, or one number that holds for every set. Once they
    have been through a `Tally`, each is a `Quantity`, summed over all the sets.
    """

    total: Any
    rows: Any
    squares: Any = 0  # The sum of the values' squares, if asked for. Only its grand total counts.

    @classmethod
    def added(cls, several: Iterable[Self]) -> Self:
        return cls(*(sum(parts, np.float64(0)) for parts in zip(*several, strict=True)))

    def keyed(self, key: Hashable = None) -> dict[Hashable, Any]:
        """As measurements for a `Tally`, in which `key` tells them from other sums."""
        sums = self._replace(squares=float(np.mean(self.squares)))  # That spares their moments.
        return {(key, name): each for name, each in zip(self._fields, sums, strict=True)}

    @classmethod
    def from_tally(cls, tally: Any, key: Hashable = None) -> Self:
        return cls(*(tally[key, name] for name in cls._fields))

    @property
    def mean(self) -> Any:
        """The mean over all the sets. The sums must come from a tally."""
        return self.total / self.rows

    @property
    def mean_by_set(self) -> Array:
        """Each set's own mean, or 0 if it has no rows."""
        return self.total / np.maximum(self.rows, 1)


class GroupSums(NamedTuple):
    key: tuple[float, ...]  # The group's value of each term that the rows are grouped by.
    sets: Array  # The positions of the sets in which the group has any rows.
    sums: Sums  # These are for those sets only.

    @classmethod
    def added(cls, pieces: Sequence[Self]) -> Self:
        """One group's sums over several arms."""
        if len(pieces) == 1:
            return pieces[0]
        sets, where = np.unique(np.concatenate([each.sets for each in pieces]), return_inverse=True)
        columns = zip(*(each.sums for each in pieces), strict=True)
        sums = (np.bincount(where, np.concatenate(column)) for column in columns)
        return cls(pieces[0].key, sets, Sums(*sums))


def sum_rows(value: Values, conditions: Sequence[Values], with_squares: bool) -> Sums:
    """Sum `value` over the rows that have one, and for which every condition holds.

    If nothing varies by player then a row is a whole game, and likewise for the games of a set.
    """
    data, *masks = _cut_to_size(value.data, [value.present, *_masks(conditions)])
    shape = np.broadcast(data, *masks).shape
    rows = most_rows = shape[0] * shape[1]
    if most_rows == 0:
        return Sums(0, 0)
    # numpy is several times quicker with bytes than with booleans or wider numbers.
    largest: float
    if data.dtype == bool:
        data, largest = data.view(np.int8), 1
    elif data.dtype.kind == "i":
        largest = max(int(data.max()), -int(data.min()))
        data = data.astype(_type_for(largest), copy=False)
    else:
        largest = np.inf
    if masks:
        kept = reduce(np.bitwise_and, (mask.view(np.int8) for mask in masks))
        data = data * kept if data.dtype.kind == "i" else np.where(kept, data, 0)
        rows = _by_set(kept, shape, most_rows)
    total = _by_set(data, shape, largest * most_rows)
    if not with_squares:
        return Sums(total, rows)
    squares = np.square(data, dtype=_type_for(largest**2))
    return Sums(total, rows, _by_set(squares, shape, largest**2 * most_rows))


def players_values(term: Term, seats: Seats) -> Values:
    """A term's values for these players, one after another along the first axis."""

    def stacked(arrays: Sequence[Array]) -> Array:
        if all(each is np.True_ for each in arrays):
            return np.True_
        # Clipping gives every player the value of a whole game, which has only one "player".
        pairs = zip(map(_with_three_axes, arrays), seats, strict=True)
        return np.concatenate([each.take(players, 0, mode="clip") for each, (_, players) in pairs])

    data, present = zip(*(term.values(sets) for sets, _ in seats), strict=True)
    return Values(stacked(data), stacked(present))


def _masks(conditions: Sequence[Values]) -> Iterator[Array]:
    for data, present in conditions:
        yield data if data.dtype == bool else data != 0
        yield present


def _cut_to_size(data: Array, masks: Sequence[Array]) -> list[Array]:
    """The data and the masks with three axes each, less the players and games that are left out.

    A mask that only picks players or games, such as `game == 1`, is applied here and then dropped.
    """
    arrays = [_with_three_axes(data)]
    picked: dict[int, Array] = {}  # The keys are axes.
    for mask in masks:
        if mask is np.True_:
            continue
        mask = _with_three_axes(mask)
        axis = 0 if mask.shape[0] > 1 else 1
        if mask.size > mask.shape[axis]:
            arrays.append(mask)
        elif mask.size > 1:
            picked[axis] = picked.get(axis, True) & mask.ravel()
        elif not mask.item():
            return [arrays[0][:0]]
    for axis, mask in picked.items():
        chosen = mask.nonzero()[0]
        is_range = len(chosen) > 0 and chosen[-1] - chosen[0] == len(chosen) - 1
        index = slice(chosen[0], chosen[-1] + 1) if is_range else chosen  # A slice copies nothing.
        along_axis = (slice(None), index) if axis else (index,)
        arrays = [each[along_axis] if each.shape[axis] > 1 else each for each in arrays]
        if all(each.shape[axis] != len(chosen) for each in arrays):
            arrays[0] = arrays[0].repeat(len(chosen), axis)  # The value counts once for each.
    return arrays


def _with_three_axes(array: Array) -> Array:
    return array.reshape((1,) * (3 - array.ndim) + array.shape)


def _type_for(largest: float) -> type[np.number[Any]]:
    """The narrowest type that holds whole numbers of this size exactly."""
    return np.int8 if largest < 2**7 else np.int16 if largest < 2**15 else np.float64


def _by_set(array: Array, shape: tuple[int, ...], largest_sum: float) -> Array:
    """Each set's sum over the rows of `shape`. It is one number if all the sets have the same."""
    sums = array.sum(axis=(0, 1), dtype=_type_for(largest_sum))
    repeats = shape[0] * shape[1] // (array.shape[0] * array.shape[1])
    if sums[0] == sums[-1] and (sums == sums[0]).all():
        return float(sums[0]) * repeats
    return sums if repeats == 1 else np.multiply(sums, repeats, dtype=np.float64)


def sum_by_group(
    value: Values, keys: Sequence[Values], selected: Array, sets: int
) -> Iterator[GroupSums]:
    """Sum `value` over the selected rows of so many sets, less any row with something missing.

    A row is as in `sum_rows`. The time and memory that it takes do not grow with the groups.
    """
    kept = reduce(np.logical_and, (each.present for each in (value, *keys)), selected)
    shapes = [np.shape(each.data) for each in (value, *keys)]
    shape = np.broadcast_shapes((1, 1, sets), np.shape(kept), *shapes)

    def by_set(array: Array) -> Array:
        return np.broadcast_to(array, shape).T.ravel()

    rows = np.flatnonzero(by_set(kept))
    if len(rows) == 0:
        return
    key_columns = [_narrowed(by_set(key.data)[rows]) for key in keys]
    if keys:  # The sort is stable, so each group's rows stay in the order of their sets.
        order = np.lexsort(key_columns[::-1])
        rows, key_columns = rows[order], [column[order] for column in key_columns]
    set_of_row = rows // (shape[0] * shape[1])

    starts_group = reduce(np.logical_or, map(_changes, key_columns), np.zeros(len(rows), bool))
    starts_group[0] = True
    # A cell is the rows of one group in one set.
    starts_cell = starts_group | _changes(set_of_row)
    cell_starts = np.flatnonzero(starts_cell)
    cell_of_row, values = starts_cell.cumsum(), by_set(value.data)[rows]
    totals, squares = (np.bincount(cell_of_row, each)[1:] for each in (values, values**2))
    sizes = np.diff(cell_starts, append=len(rows))

    first_cells = np.flatnonzero(starts_group[cell_starts])
    for first, stop in zip(first_cells, np.append(first_cells[1:], len(totals)), strict=True):
        key = tuple(column[cell_starts[first]].item() for column in key_columns)
        cells = slice(first, stop)
        own_sets = set_of_row[cell_starts[cells]]
        yield GroupSums(key, own_sets, Sums(totals[cells], sizes[cells], squares[cells]))


def _changes(column: Array) -> Array:
    """Whether each entry differs from the one before it. The first does."""
    return np.concatenate([[True], column[1:] != column[:-1]])


def _narrowed(column: Array) -> Array:
    """The same values, as small integers if they are such, which numpy sorts in linear time."""
    if column.itemsize <= 2:
        return column
    with np.errstate(invalid="ignore"):
        small = column.astype(np.int16)
    if np.array_equal(small, column):
        return small
    # Keeping 12 significant digits puts 0.1 + 0.2 and 0.3 in one group.
    distinct, which = np.unique(column, return_inverse=True)
    return np.array([float(f"{value:.12g}") for value in distinct], np.float64)[which]
