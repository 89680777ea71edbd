"""Laying figures out as tables."""

from collections.abc import Callable, Mapping, Sequence

from daifugo.analysis.render.page import Cell, Style, TextTable, table_cell
from daifugo.analysis.stats.figures import Figure
from daifugo.sim.language import tr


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
