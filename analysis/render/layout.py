"""Fitting text and tables into a width."""

from collections.abc import Callable, Sequence

from rich.cells import cell_len

from daifugo.analysis.render.page import Cell, TextTable


def wrapped(text: str, width: int, measure: Callable[[str], int] = cell_len) -> list[str]:
    """Lines that break at spaces, and within a word only if it is wider than `width`.

    Unlike `textwrap`, this knows that a Japanese character is two wide.
    """
    lines = []
    for paragraph in text.split("\n"):
        lines.append("")
        for word in paragraph.split():
            for piece in [f" {word}"] if measure(word) <= width else f" {word}":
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
