"""A report as one self-contained HTML page. It has no script, and fetches nothing."""

import base64
import io
import zlib
from pathlib import Path

import jinja2
from fontTools import subset
from fontTools.ttLib import TTFont

from daifugo.analysis.render.page import HeatMap, IntervalChart, Page
from daifugo.analysis.render.plots import draw, font_file, image
from daifugo.analysis.render.web_tables import web_tables, words_markup
from daifugo.sim.errors import printable
from daifugo.sim.language import in_language, tr

SECURITY_POLICY = "default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'"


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
        else f"{chart.row_axis} × {chart.column_axis}"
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
