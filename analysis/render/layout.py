"""Fitting text and tables into a width."""

from collections.abc import Callable, Sequence

from rich.cells import cell_len

from daifugo.analysis.render.page import TextTable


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


def split_columns(table: TextTable, widths: Sequence[float], limit: float) -> list[TextTable]:
    """The table as several that are no wider than `limit`. Each repeats the rows' names."""
    groups = [[0]]
    for column in range(1, len(table.header)):
        if len(groups[-1]) > 1 and sum(widths[each] for each in [*groups[-1], column]) > limit:
            groups.append([0])
        groups[-1].append(column)
    return [
        TextTable(
            [table.header[column] for column in group],
            [[row[column] for column in group] for row in table.rows],
        )
        for group in groups
    ]
