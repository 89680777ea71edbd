"""Finding the results in a grid, which has a row for each game or for each person in each game."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from daifugo.analysis.games.sets import Array
from daifugo.sheets.grids import Grid, cell_name
from daifugo.sheets.words import (
    Heading,
    heading_of,
    is_blank,
    is_result,
    is_total,
    name_key,
    number_in,
    plain,
)
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr

MAX_TITLE_ROWS = 50
_RESULTS = (Heading.PLACES, Heading.TITLES, Heading.POINTS, Heading.RESULT)  # The best is first.
_LABELS = (Heading.DATE, Heading.SET, Heading.ROUND, Heading.TABLE, Heading.GAME)


@dataclass(frozen=True)
class Entries:
    """What a sheet says, before it is held to the rules."""

    # A row for each result, game by game: `game` (from 0), `name`, `text`, `row` and `column`.
    results: pd.DataFrame
    # For each of `_LABELS` that the sheet has, each game's text in that column.
    labels: dict[Heading, Array]
    heading: Heading | None  # That of the results, if they have one column.


def each(column: "pd.Series[Any]", function: Callable[[str], object], dtype: Any = bool) -> Array:
    """The function of each cell of a categorical column. As a float, None is NaN."""
    return np.array(list(map(function, column.cat.categories)), dtype)[column.cat.codes]


def find_header(grid: Grid) -> int | None:
    """The first row that has two headings or more, and results under them."""
    rows = {
        n: row
        for n, row in enumerate(grid[: 2 * MAX_TITLE_ROWS].to_numpy())
        if any(map(plain, row))
    }
    numbers = list(rows)
    for position, number in enumerate(numbers[:MAX_TITLE_ROWS]):
        headings = list(map(heading_of, rows[number]))
        if Heading.PERSON in headings and any(heading in _RESULTS for heading in headings):
            return number
        names = [n for n, text in enumerate(rows[number]) if not is_blank(text) and not headings[n]]
        # A row with one cell, such as "Set 1", may come between the header and the first game.
        below = (
            rows[n]
            for n in numbers[position + 1 :]
            if len(rows[n]) - sum(map(is_blank, rows[n])) > 1
        )
        first = next(below, None)
        if first is not None and sum(is_result(first[n]) for n in names) >= 2:
            return number
    return None


def find_entries(grid: Grid, header_row: int, players: int) -> Entries:
    header, body = grid.loc[header_row], grid[header_row + 1 :]
    columns: dict[Heading | None, int] = {}
    for column, text in enumerate(header):
        columns.setdefault(heading_of(text), column)
    repeats_header = np.all([body[n] == text for n, text in enumerate(header)], axis=0)
    body = body[~repeats_header]
    result_heading = next((each for each in _RESULTS if each in columns), None)
    if Heading.PERSON in columns and result_heading:
        return _row_for_each_person(body, columns, result_heading, players)
    return _row_for_each_game(body, header, columns)


def _without_totals(body: Grid, label_columns: Iterable[int]) -> Grid:
    is_totals = np.zeros(len(body), bool)
    for column in label_columns:
        is_totals |= each(body[column], is_total)
    return body[~is_totals]


def _labels(body: Grid, columns: dict[Heading | None, int]) -> dict[Heading, Array]:
    """An empty label is the one above it, as in merged cells."""
    labels = {}
    for heading in (each for each in _LABELS if each in columns):
        texts = each(body[columns[heading]], plain, object)
        latest_filled = np.maximum.accumulate(np.arange(len(texts), dtype=np.int64) * (texts != ""))
        labels[heading] = texts[latest_filled]
    return labels


def _row_for_each_game(
    body: Grid, header: "pd.Series[str]", columns: dict[Heading | None, int]
) -> Entries:
    named = [n for n, text in enumerate(header) if plain(text) and not heading_of(text)]
    people = [n for n in named if each(body[n], is_result).any()]
    body = _without_totals(body, body.columns)
    labels = _labels(body, columns)
    is_filled = np.column_stack([~each(body[n], is_blank) for n in people])
    has_result = np.column_stack([each(body[n], is_result) for n in people]).any(axis=1)
    is_game = has_result | (is_filled.sum(axis=1) > 1)  # A lone text is a remark.
    if _ends_in_sums(body.loc[is_game, people]):
        is_game[np.flatnonzero(is_game)[-1]] = False

    first_names: dict[str, int] = {}
    for column in people:
        if (other := first_names.setdefault(name_key(header[column]), column)) != column:
            row = int(header.name)  # type: ignore[call-overload]
            raise InputError(
                tr(
                    "Cells {first} and {second} have the same name, {name}. Tell the two apart.",
                    first=cell_name(row, other),
                    second=cell_name(row, column),
                    name=shortened(header[column]),
                )
            )
    games, persons = np.nonzero(is_filled[is_game])
    texts = body.loc[is_game, people].to_numpy()[games, persons]
    results = {
        "game": games,
        "name": pd.Categorical.from_codes(persons, pd.Index(header[people].tolist())),
        "text": pd.Categorical(texts),
        "row": body.index[is_game][games],
        "column": np.array(people, dtype=np.int64)[persons],
    }
    return Entries(
        pd.DataFrame(results), {key: texts[is_game] for key, texts in labels.items()}, None
    )


def _ends_in_sums(games: Grid) -> bool:
    """Whether the last row is one of totals that has no label."""
    numbers = np.nan_to_num(
        [each(games[column], number_in, float) for column in games.columns.tolist()]
    )
    return (
        len(games) > 2
        and bool(numbers.any())
        and np.array_equal(numbers[:, :-1].sum(axis=1), numbers[:, -1])
    )


def _row_for_each_person(
    body: Grid, columns: dict[Heading | None, int], heading: Heading, players: int
) -> Entries:
    names, texts = columns[Heading.PERSON], columns[heading]
    label_columns = [columns[each] for each in _LABELS if each in columns]
    body = _without_totals(body, [n for n in body.columns.tolist() if n != names])
    # "Total" may be someone's name, but then its row says which game it is.
    has_label = np.any([each(body[n], plain) for n in label_columns], axis=0)
    body = body[has_label | ~each(body[names], is_total)]
    labels = _labels(body, columns)
    is_entry = ~each(body[texts], is_blank)
    body, labels = body[is_entry], {key: each[is_entry] for key, each in labels.items()}
    if (is_nameless := ~each(body[names], name_key)).any():
        cell = cell_name(body.index[is_nameless][0], names)
        raise InputError(tr("Cell {cell} needs a name.", cell=cell))

    keys = [key for key in labels if key is not Heading.DATE or len(labels) > 1]
    if changes([labels[key] for key in keys], len(body)).mean() > 0.9:
        # Hardly two rows of a game are together, so the rows were sorted in some other way.
        keys = [key for key in keys if not changes([np.sort(labels[key])], len(body)).all()]
        order = np.lexsort(
            [np.arange(len(body), dtype=np.int64), *(_in_order(labels[key]) for key in keys[::-1])]
        )
        body, labels = body.iloc[order], {key: each[order] for key, each in labels.items()}
    starts_game = changes([labels[key] for key in keys if key is not Heading.DATE], len(body))
    # Rows that have the same labels, or none, are so many games if they fill so many tables.
    stretch = starts_game.cumsum() - 1
    position, size = (
        np.arange(len(body), dtype=np.int64) - np.flatnonzero(starts_game)[stretch],
        np.bincount(stretch)[stretch],
    )
    starts_game |= (position % players == 0) & ((size % players == 0) | (size > 2 * players))
    results = {
        "game": starts_game.cumsum() - 1,
        "name": body[names].array,
        "text": body[texts].array,
        "row": body.index,
        "column": texts,
    }
    return Entries(
        pd.DataFrame(results), {key: each[starts_game] for key, each in labels.items()}, heading
    )


def changes(columns: Iterable[Array], rows: int) -> Array:
    """Whether each row differs from the one above in any column. The first does."""
    changed = np.arange(rows, dtype=np.int64) == 0
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return changed


def _in_order(labels: Array) -> Array:
    """Numbers that sort as the labels should, with set 2 before set 10."""
    codes, texts = pd.factorize(labels)
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), text) for text in texts]
    return np.argsort(np.argsort(padded))[codes]


def count_in(label: str) -> int | None:
    """The number in a label such as 3, "Game 3" or 第3戦."""
    digits = re.findall(r"\d{1,9}", unicodedata.normalize("NFKC", label.removesuffix(".0")))
    return int(digits[-1]) if digits else None
