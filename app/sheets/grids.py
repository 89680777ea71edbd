"""A score sheet's file, CSV or xlsx, as a grid of texts."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from daifugo.sim.errors import InputError
from daifugo.sim.language import tr
from daifugo.sim.textfile import read_text

MAX_ROWS = 1_000_000
MAX_CELLS = 20_000_000
MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 500_000_000  # This is for the XML inside a workbook.
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_SEPARATORS = ",;\t"
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')

# This is a DataFrame. Each column is categorical, so that a text is looked at once however often it occurs. Rows and
# columns are labelled by their position in the file, from 0.
Grid: TypeAlias = Any


def cell_name(row: int, column: int) -> str:
    """What a spreadsheet calls the cell, such as C7."""
    letters = ""
    while column >= 0:
        column, letter = divmod(column, 26)
        letters, column = chr(ord("A") + letter) + letters, column - 1
    return f"{letters}{row + 1}"


def read_grids(path: Path) -> dict[str, Grid]:
    """Each tab of a workbook by its name, or a text file's one grid."""
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise _too_large(path)
    try:
        if path.suffix.lower() in _WORKBOOKS or zipfile.is_zipfile(path):
            return _read_workbook(path)
        text = read_text(path, MAX_BYTES)
        separator = max(_SEPARATORS, key=text[:10_000].count)
        rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        _check_size(path, text.count("\n"), 1)
        return {"": _grid(path, rows)}
    except (CalamineError, csv.Error, zipfile.BadZipFile, OSError) as error:
        raise InputError(tr("Cannot read {path}: {reason}.", path=path, reason=error)) from None


def _read_workbook(path: Path) -> dict[str, Grid]:
    if zipfile.is_zipfile(path):
        _check_packed_size(path)
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    return {
        name: _grid(
            path,
            map(_texts, workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(False)),
        )
        for name in workbook.sheet_names
    }


def _check_packed_size(path: Path) -> None:
    """A small workbook can stand for a vast grid, which the reader would lay out in memory."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise _too_large(path)
        for member in archive.infolist():
            with archive.open(member) as file:
                if last := _LAST_CELL.search(file.read(4096)):
                    letters = enumerate(reversed(last[1]))
                    columns = sum((letter - ord("A") + 1) * 26**n for n, letter in letters)
                    _check_size(path, int(last[2]), columns)


def _texts(cells: Sequence[object]) -> list[str]:
    """A workbook holds the number 3 as 3.0."""
    return [str(cell).removesuffix(".0") if type(cell) is float else str(cell) for cell in cells]


def _grid(path: Path, rows: Iterable[list[str]]) -> Grid:
    listed = list(islice(rows, MAX_ROWS + 1))
    width = max(map(len, listed), default=0)
    _check_size(path, len(listed), width)
    columns = enumerate(zip_longest(*listed, fillvalue=""))
    return pd.DataFrame({n: pd.Categorical(np.array(texts, object)) for n, texts in columns})


def _check_size(path: Path, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise _too_large(path)


def _too_large(path: Path) -> InputError:
    return InputError(
        tr(
            "{path} is too large. A sheet may have {rows:,} rows, {cells:,} cells and {megabytes} MB.",
            path=path,
            rows=MAX_ROWS,
            cells=MAX_CELLS,
            megabytes=MAX_BYTES // 10**6,
        )
    )
