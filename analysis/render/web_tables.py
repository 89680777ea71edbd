"""How a page fits its tables to a screen, without a script and without breaking a name.

A table that is too wide for a desktop is split. Where one is too wide for the reader's screen, the
style sheet shows each row as a list. Widths are in em, and are those of DejaVu Sans, a wide font.
"""

import math
import re
from dataclasses import dataclass
from string import ascii_uppercase

from markupsafe import Markup, escape
from rich.cells import cell_len

from daifugo.analysis.render.layout import split_columns
from daifugo.analysis.render.page import Cell, TextTable
from daifugo.sim.errors import printable

TEXT_WIDTH, DESKTOP_WIDTH = 55, 80  # The column of text, and a window of 1,200 pixels.
COLUMN_GAP = 0.9
MAX_UNBROKEN = 36  # A longer word would not fit on a phone.
MAX_UNBROKEN_JAPANESE = 12  # Japanese has no spaces, so a longer stretch is a phrase.
PHRASE_WIDTH = 6  # The style sheet gives this much to a word that may break.
_USUAL_WIDTH = 0.64
_WIDTHS = {
    **dict.fromkeys(" .,:;ijl", 0.34),
    **dict.fromkeys("()[]-/frt", 0.42),
    **dict.fromkeys(ascii_uppercase + "+=&#<>w", 0.84),
    **dict.fromkeys("%@mMW", 1.0),
}


@dataclass(frozen=True)
class WebTable:
    table: TextTable
    min_width: int

    @property
    def is_wide(self) -> bool:
        return self.min_width > TEXT_WIDTH


def web_tables(table: TextTable) -> list[WebTable]:
    pieces = split_columns(table, _min_widths(table), DESKTOP_WIDTH)
    return [WebTable(piece, math.ceil(sum(_min_widths(piece)) - COLUMN_GAP)) for piece in pieces]


def _min_widths(table: TextTable) -> list[float]:
    columns = zip(table.header, *table.rows, strict=True)
    return [max(map(_min_width, column)) + COLUMN_GAP for column in columns]


def _min_width(cell: str | Cell) -> float:
    """The width of the cell's widest piece that stays on one line."""
    pieces = [cell.estimate, cell.interval] if isinstance(cell, Cell) else cell.split()
    widths = [
        PHRASE_WIDTH if isinstance(cell, str) and _may_break(piece) else sum(map(_width, piece))
        for piece in pieces
    ]
    return max(widths, default=0)


def _width(character: str) -> float:
    return _WIDTHS.get(character, _USUAL_WIDTH) if character.isascii() else 1.0


def _may_break(word: str) -> bool:
    is_name = re.search("[A-Za-z]", word)
    return cell_len(word) > (MAX_UNBROKEN if is_name else MAX_UNBROKEN_JAPANESE)


def words_markup(text: str) -> Markup:
    """A cell's text, with a mark on each word that a browser would break too often or too little."""

    def marked(word: str) -> Markup:
        if _may_break(word):
            return Markup("<span class=phrase>{}</span>").format(word)
        if re.search(r"[^\w\s.,:()]", word[:-1]):  # Browsers break after a hyphen and the like.
            return Markup("<span class=whole>{}</span>").format(word)
        return escape(word)

    return Markup().join(map(marked, re.split(r"(\s)", printable(text))))
