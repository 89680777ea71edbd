"""Reports in a terminal. Every string goes through `literal`, so users' text stays text."""

import io
import re
import sys
from collections.abc import Iterable

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from daifugo.analysis.render.page import Page, TextTable
from daifugo.analysis.render.tables import split_columns, stacked, wrapped
from daifugo.sim.errors import printable
from daifugo.sim.language import in_language, tr

WIDTH = 100  # Output that goes to a file or a pipe is this many characters wide.
MIN_NAME_WIDTH = 14
COLUMN_GAP, TIGHT_GAP = 3, 2


def literal(text: str, style: str = "") -> Text:
    """Text that rich will not read as markup, with its control characters escaped."""
    return Text(printable(text), style)


def console() -> Console:
    return Console(highlight=False, width=None if sys.stdout.isatty() else WIDTH)


def grid(table: TextTable, numbers: bool = True, width: int = WIDTH) -> Grid:
    """A table for rich to print in `width` characters. `numbers` aligns its values to the right."""
    rows = [[str(cell) for cell in row] for row in table.rows]
    column_widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    values_width = sum(each + COLUMN_GAP for each in column_widths[1:])
    # If the values leave room for the rows' names, the names wrap and the intervals stay whole.
    values_fit = 0 < values_width <= width - MIN_NAME_WIDTH

    drawn = Grid(box=box.SIMPLE_HEAD, show_edge=False, header_style="")
    for column, heading in enumerate(table.header):
        holds_numbers = numbers and column > 0
        drawn.add_column(
            literal(heading),
            justify="right" if holds_numbers else "left",
            overflow="fold",
            no_wrap=holds_numbers and values_fit and cell_len(heading) <= column_widths[column],
        )
    for row in rows:
        drawn.add_row(*map(literal, row))
    return drawn


def _fitted_grids(table: TextTable, width: int) -> list[Grid]:
    """Rather than break a row's name, narrow the table, then stack its intervals, then split it."""
    name_width, *_ = _min_widths(table)
    if name_width + sum(_widest(each) + COLUMN_GAP for each in _columns(table)[1:]) + 2 <= width:
        return [grid(table, width=width)]
    for narrowed in (table, stacked(table)):
        widths = [each + TIGHT_GAP for each in _min_widths(narrowed)]
        pieces = split_columns(narrowed, widths, width + 1)  # The names have only half a gap.
        if len(pieces) == 1:
            break
    if max(widths) > width / 2:  # Text this long has to wrap in any case.
        return [grid(table, width=width)]
    return [_tight_grid(piece) for piece in pieces]


def _tight_grid(table: TextTable) -> Grid:
    drawn = grid(table)
    drawn.padding = (0, 0, 0, 1)
    for column, width in zip(drawn.columns[1:], _min_widths(table)[1:], strict=True):
        column.width, column.no_wrap = width, False
    return drawn


def _min_widths(table: TextTable) -> list[int]:
    """Each column's width, if headings and the rows' names wrap at their spaces."""
    names, *columns = _columns(table)
    name_width = max(_widest(" ".join(names).split()), min(_widest(names), MIN_NAME_WIDTH))
    return [
        name_width,
        *(_widest(heading.split() + "\n".join(cells).split("\n")) for heading, *cells in columns),
    ]


def _columns(table: TextTable) -> list[list[str]]:
    """Each column's heading and cells, as they will be printed."""
    columns = zip(table.header, *table.rows, strict=True)
    return [[printable(str(cell)) for cell in column] for column in columns]


def _widest(texts: Iterable[str]) -> int:
    return max(map(cell_len, texts), default=0)


def paragraph(text: str, width: int, style: str = "") -> Text:
    """`literal`, in lines that fit. Rich would break Japanese only at its few spaces."""
    text = printable(text).replace("。 ", "。")  # Sentences are joined as in English.
    if cell_len(text) > width and re.search("[ぁ-ん、。]", text):
        text = "\n".join(wrapped(text, width))
    return Text(text, style)


def print_page(page: Page, out: Console) -> None:
    def say(text: str, style: str = "") -> None:
        out.print(paragraph(text, out.width, style))

    opening, details = page.split_setting()
    say(page.title, "bold")
    for name, value in opening:
        say(f"{name}: {value}")
    for warning in page.warnings:
        say(warning, "bold yellow")
    for section in (each.in_brief or each for each in page.sections):
        if section.is_detail:
            continue
        out.print()
        say(section.title, "bold underline")
        say(section.answer, "bold")
        for table in section.tables:
            for drawn in _fitted_grids(table, out.width):
                out.print()
                out.print(drawn)
        notes = [*section.notes, section.terminal_note] if section.terminal_note else section.notes
        if notes and section.tables:
            out.print()
        for note in notes:
            say(note, "dim" if section.tables else "")
    out.print()
    for line in [*(f"{name}: {value}" for name, value in details), *page.method]:
        say(line, "dim")
    with in_language(page.language):
        repeat = tr("To repeat")
    out.print(literal(f"{repeat}: {page.command}", "dim"), soft_wrap=True)


def page_text(page: Page) -> str:
    text = io.StringIO()
    print_page(page, Console(file=text, width=WIDTH, color_system=None, force_jupyter=False))
    return "".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines())
