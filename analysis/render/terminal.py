"""Reports in a terminal. Every string goes through `literal`, so users' text stays text."""

import io
import sys

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from daifugo.analysis.render.page import Page, TextTable
from daifugo.sim.errors import printable

WIDTH, NAME_WIDTH = 100, 14


def literal(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def console() -> Console:
    return Console(highlight=False, width=None if sys.stdout.isatty() else WIDTH)


def grid(table: TextTable, numbers: bool = True, width: int = WIDTH) -> Grid:
    drawn = Grid(box=box.SIMPLE_HEAD, show_edge=False, header_style="")
    # The rows' names wrap before any interval does, if that leaves them room.
    widest = [max(map(cell_len, cells)) for cells in zip(*table.rows, strict=True)]
    whole = numbers and 0 < sum(each + 3 for each in widest[1:]) <= width - NAME_WIDTH
    for n, heading in enumerate(table.header):
        drawn.add_column(
            literal(heading),
            justify="right" if n and numbers else "left",
            overflow="fold",
            no_wrap=whole and n > 0 and cell_len(heading) <= widest[n],
        )
    for row in table.rows:
        drawn.add_row(*map(literal, row))
    return drawn


def print_page(page: Page, out: Console) -> None:
    out.print(literal(page.title, "bold"))
    for name, value in page.setting:
        out.print(literal(f"{name}: {value}"))
    for warning in page.warnings:
        out.print(literal(warning, "bold yellow"))
    for section in page.sections:
        out.print()
        out.print(literal(section.title, "bold underline"))
        out.print(literal(section.answer, "bold"))
        for table in section.tables:
            out.print()
            out.print(grid(table, width=out.width))
        if section.notes:
            out.print()
        for note in section.notes:
            out.print(literal(note, "dim"))
    out.print()
    for line in page.method:
        out.print(literal(line, "dim"))
    repeat = page.words("To repeat", "再現するコマンド")
    out.print(literal(f"{repeat}: {page.command}", "dim"), soft_wrap=True)


def page_text(page: Page) -> str:
    text = io.StringIO()
    print_page(page, Console(file=text, width=WIDTH, color_system=None, force_jupyter=False))
    return "".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines())
