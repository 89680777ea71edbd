"""A report as one self-contained HTML page. It has no script, and fetches nothing.

A table that is too wide for a desktop is split. Where one is too wide for the reader's screen, the
style sheet shows each row as a list. Widths are in em, and are those of DejaVu Sans, a wide font.
"""

import base64
import io
import math
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

import jinja2
from fontTools import subset
from fontTools.ttLib import TTFont
from markupsafe import Markup, escape
from rich.cells import cell_len

from daifugo.analysis.render.page import Cell, HeatMap, IntervalChart, Page, TextTable
from daifugo.analysis.render.plots import draw, font_file, image
from daifugo.analysis.render.tables import split_columns
from daifugo.sim.errors import printable
from daifugo.sim.language import in_language, tr

SECURITY_POLICY = "default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'"


TEXT_WIDTH, DESKTOP_WIDTH = 55, 80  # The column of text, and a window of 1,200 pixels.
COLUMN_GAP = 0.9
MAX_UNFOLDED_ROWS = 12  # A longer table opens at a click, in a section that has a brief form.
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


def page_html(page: Page) -> str:
    return _rendered("page.html.jinja", page)


def notebook_html(page: Page) -> str:
    """The report as part of another page, whose own style it leaves alone."""
    return _rendered("report.html.jinja", page)


def _rendered(template_name: str, page: Page) -> str:
    tables = [
        [piece for table in section.tables for piece in web_tables(table)]
        for section in page.sections
    ]
    with in_language(page.language):
        values = {
            "page": page,
            "policy": SECURITY_POLICY,
            "method_heading": tr("Method"),
            "command_heading": tr("To repeat"),
            "svg": {chart.name: _svg_base64(chart) for chart in page.charts},
            "tables": tables,
            "max_unfolded_rows": MAX_UNFOLDED_ROWS,
            "table_widths": sorted({piece.min_width for pieces in tables for piece in pieces}),
        }
    # The page is rendered once without its font, to learn which characters the font must have.
    template = _template(template_name)
    font = _font_base64(template.render(values, font="", font_name=""))
    # Each report in a notebook has its own cut of the font, which needs a name of its own.
    return template.render(values, font=font, font_name=f"Japanese{zlib.crc32(font.encode())}")


def _template(name: str) -> jinja2.Template:
    """Every value that the template writes has its control characters and its markup escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=lambda value: value if hasattr(value, "__html__") else printable(str(value)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["description"] = _description
    environment.filters["words"] = words_markup
    return environment.get_template(name)


def _description(chart: IntervalChart | HeatMap) -> str:
    return (
        chart.axis
        if isinstance(chart, IntervalChart)
        else " × ".join(filter(None, (chart.row_axis, chart.column_axis)))
    )


def _svg_base64(chart: IntervalChart | HeatMap) -> str:
    return base64.b64encode(image(draw(chart), "svg")).decode()


def _font_base64(text: str) -> str:
    """The Japanese font in WOFF format, cut down to the characters in `text`."""
    subsetter, woff = subset.Subsetter(), io.BytesIO()
    subsetter.populate(unicodes={ord(character) for character in text if not character.isascii()})
    with TTFont(font_file(), recalcTimestamp=False) as font:
        subsetter.subset(font)
        font.flavor = "woff"
        font.save(woff)
    return base64.b64encode(woff.getvalue()).decode()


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
