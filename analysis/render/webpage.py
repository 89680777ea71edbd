"""A report as one self-contained HTML page. It has no script, and fetches nothing."""

import base64
import html
import io
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
from fontTools import subset
from fontTools.ttLib import TTFont

from daifugo.analysis.render.page import HeatMap, Intervals, Page, Section, TextTable
from daifugo.analysis.render.plots import draw, font_file
from daifugo.sim.errors import printable

_POLICY = "default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.55 Japanese, system-ui, sans-serif; color: #1b1f24; background: #fff;
  max-width: 50rem; margin: 0 auto; padding: 1rem 1rem 3rem; overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; line-height: 1.25; }
h2 { font-size: 1.15rem; margin-top: 2.2rem; padding-top: 1rem; border-top: 1px solid #d8dee4; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1rem 1rem; }
dt, .note, .interval { color: #57606a; }
dd { margin: 0; }
.answer { font-size: 1.1rem; border-left: 4px solid #0072b2; padding-left: .8rem; }
.warning { background: #fff3cd; padding: .6rem .8rem; }
.note { font-size: .9rem; }
img { display: block; width: 100%; max-width: 36rem; margin: 1rem 0; }
.scroll { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .6rem; text-align: right; border-bottom: 1px solid #e6eaee; }
th { min-width: 4.5rem; }
tr > :first-child { text-align: left; padding-left: 0; min-width: 7rem; white-space: pre-wrap; }
tbody th { font-weight: normal; }
td span { white-space: nowrap; }
pre { background: #f6f8fa; padding: .8rem; white-space: pre-wrap;
  font: .85rem/1.5 Japanese, ui-monospace, monospace; }
"""


def _text(text: str) -> str:
    return html.escape(printable(text))


def _tag(name: str, text: str, kind: str = "") -> str:
    return f"<{name}{f' class={kind}' if kind else ''}>{_text(text)}</{name}>"


def page_html(page: Page) -> str:
    say = page.words
    body = [
        _tag("h1", page.title),
        *(_tag("p", warning, "warning") for warning in page.warnings),
        f"<dl>{''.join(_tag('dt', name) + _tag('dd', value) for name, value in page.setting)}</dl>",
        *(line for section in page.sections for line in _section(section)),
        _tag("h2", say("Method", "方法")),
        *(_tag("p", line) for line in page.method),
        _tag("h2", say("To repeat", "再現するコマンド")),
        _tag("pre", page.command),
    ]
    head = [
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        _tag("title", page.title),
        f"<style>{_font_face(''.join(body))}{_STYLE}</style>",
    ]
    lines = ["<!doctype html>", f'<html lang="{say.lang}">', "<head>", *head, "</head>", "<body>"]
    return "\n".join([*lines, *body, "</body>", "</html>", ""])


def _section(section: Section) -> Iterator[str]:
    yield _tag("h2", section.title)
    yield _tag("p", section.answer, "answer")
    yield from map(_image, section.charts)
    yield from map(_table, section.tables)
    yield from (_tag("p", note, "note") for note in section.notes)


def _table(table: TextTable) -> str:
    def cell(text: str) -> str:
        estimate, bracket, interval = text.partition(" [")
        rest = f" {_tag('span', '[' + interval, 'interval')}" if bracket else ""
        return f"<td>{_tag('span', estimate)}{rest}</td>"

    header = "".join(_tag("th", heading) for heading in table.header)
    rows = "\n".join(
        f"<tr>{_tag('th', name)}{''.join(map(cell, cells))}</tr>" for name, *cells in table.rows
    )
    return f"<div class=scroll><table><thead><tr>{header}</tr></thead><tbody>\n{rows}\n</tbody></table></div>"


def _image(chart: Intervals | HeatMap) -> str:
    """Letters are drawn as outlines, so the chart needs no font."""
    svg = io.BytesIO()
    settings: Any = {"svg.fonttype": "path", "svg.hashsalt": "daifugo"}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The table beside it has the text.
        draw(chart).savefig(svg, format="svg", metadata={"Date": None})
    about = (
        chart.axis if isinstance(chart, Intervals) else f"{chart.row_axis} × {chart.column_axis}"
    )
    return f'<img alt="{_text(about)}" src="data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}">'


def _font_face(text: str) -> str:
    """Embed the few Japanese glyphs that the page uses.

    The style names this font first: as a fallback, Chromium drew the first lines before it loaded.
    """
    subsetter, woff = subset.Subsetter(), io.BytesIO()
    subsetter.populate(unicodes={ord(character) for character in text if not character.isascii()})
    with TTFont(font_file(), recalcTimestamp=False) as font:
        subsetter.subset(font)
        font.flavor = "woff"
        font.save(woff)
    data = base64.b64encode(woff.getvalue()).decode()
    return f"@font-face {{ font-family: Japanese; src: url(data:font/woff;base64,{data}); }}"
