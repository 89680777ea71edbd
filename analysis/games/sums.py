"""Summing the rows of players' games by set."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from daifugo.analysis.games.sets import Array
from daifugo.analysis.games.terms import Values


class GroupSums(NamedTuple):
    """One group's rows. Each array has an entry for each set in which the group has any."""

    key: tuple[float, ...]  # The group's value of each term that the rows are grouped by.
    sets: Array  # The sets' positions among those that were summed.
    totals: Array
    squares: Array
    rows: Array


def sum_by_group(
    value: Values, keys: Sequence[Values], selected: Array, sets: int
) -> Iterator[GroupSums]:
    """Sum `value` over the selected rows of so many sets, less any row with something missing.

    If nothing varies by player then a row is a whole game, and likewise for the games of a set.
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
        yield GroupSums(key, own_sets, totals[cells], squares[cells], sizes[cells])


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
