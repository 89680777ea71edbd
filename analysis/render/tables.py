"""Laying figures out as tables, and fitting tables and text into a width."""

import re
from collections.abc import Callable, Mapping, Sequence

from rich.cells import cell_len

from daifugo.analysis.render.page import Cell, TextTable, table_cell
from daifugo.analysis.stats.figures import Figure, Style
from daifugo.sim.language import tr

_LONGEST_TERM = (
    20  # Japanese that is no wider than this between two spaces, as in a list, stays whole.
)
_WORD = re.compile(r"(?:\[[-+\d., ]+\]|\S)+")  # An interval counts as one word.
# An opening bracket goes with what follows, and particles and closing marks with what comes before.
_UNBROKEN = re.compile(
    r"[（「]*(?:[!-~♠♥♦♣ァ-ヶー一-龥]+|.)[ぁ-ん]{0,6}[ゃゅょっ]?[、。）」：？,]*"
)


def by_label(figures: Sequence[Figure], label: Callable[[Figure], str]) -> dict[str, Figure]:
    return {label(figure): figure for figure in figures}


def figure_table(
    corner: str,
    label: Callable[[Figure], str],
    columns: Mapping[str, tuple[Sequence[Figure], Style]],
) -> TextTable:
    """A table with a column for each list of figures, and a last column of denominators.

    `corner` heads the column of row names, and `label` gives the name of a figure's row.
    `columns` maps each heading to its figures and their style.
    """
    cells_by_column = []
    denominators: dict[str, int] = {}
    for figures, style in columns.values():
        cells_by_column.append({label(figure): table_cell(figure, style) for figure in figures})
        for figure in figures:
            # A row shows the denominator of its first figure that has one.
            if not denominators.get(label(figure)):
                denominators[label(figure)] = figure.denominator
    rows: list[list[str | Cell]] = [
        [name, *(cells.get(name, "") for cells in cells_by_column), _count_text(denominator)]
        for name, denominator in denominators.items()
    ]
    return TextTable([corner, *columns, tr("Out of")], rows)


def mixed_table(rows: Mapping[str, tuple[Figure, Style]]) -> TextTable:
    """A table of figures of different kinds. `rows` maps a row's name to its figure and style."""
    return TextTable(
        ["", tr("Estimate"), tr("Out of")],
        [
            [name, table_cell(figure, style), _count_text(figure.denominator)]
            for name, (figure, style) in rows.items()
        ],
    )


def _count_text(count: int) -> str:
    return f"{count:,}" if count else ""


def wrapped(text: str, width: int, measure: Callable[[str], int] = cell_len) -> list[str]:
    """Lines that break at spaces, and between Japanese words where their rules (禁則) allow.

    Unlike `textwrap`, this knows that a Japanese character is two wide.
    """
    lines = []
    for paragraph in text.split("\n"):
        lines.append("")
        for word in _WORD.findall(paragraph):
            first, *rest = (
                [word] if measure(word) <= min(width, _LONGEST_TERM) else _UNBROKEN.findall(word)
            )
            for unbroken in (f" {first}", *rest):
                for piece in [unbroken] if measure(unbroken.strip()) <= width else unbroken:
                    if measure((lines[-1] + piece).strip()) > width:
                        lines.append("")
                    lines[-1] += piece
    return [line.strip() for line in lines]


def stacked(table: TextTable) -> TextTable:
    """The table with each interval under its estimate, which makes it narrower."""

    def two_lines(cell: str | Cell) -> str:
        return f"{cell.estimate}\n{cell.interval}".strip() if isinstance(cell, Cell) else cell

    return TextTable(table.header, [list(map(two_lines, row)) for row in table.rows])


def split_columns(table: TextTable, widths: Sequence[float], limit: int) -> list[TextTable]:
    """The table as few, even pieces that are no wider than `limit`. Each repeats the rows' names."""
    fewest = len(_column_groups(widths, limit))
    from_narrowest = (_column_groups(widths, each) for each in range(limit + 1))
    return [
        TextTable(
            [table.header[column] for column in group],
            [[row[column] for column in group] for row in table.rows],
        )
        for group in next(groups for groups in from_narrowest if len(groups) == fewest)
    ]


def _column_groups(widths: Sequence[float], limit: int) -> list[list[int]]:
    groups = [[0]]
    for column in range(1, len(widths)):
        if len(groups[-1]) > 1 and sum(widths[each] for each in [*groups[-1], column]) > limit:
            groups.append([0])
        groups[-1].append(column)
    return groups
