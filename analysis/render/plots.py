"""Charts. They use a bundled Japanese font, and leave matplotlib's global settings alone."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.figure import Figure as Canvas
from matplotlib.text import Text

from daifugo.analysis.render.page import HeatMap, IntervalChart, number_text
from daifugo.sim.errors import printable

WIDTH = 5.4  # This is in inches, and narrow enough to stay legible on a phone.
# These colours are from the Okabe-Ito palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00")
_MARKERS = "osD^v"
CREATOR = "daifugo charts"  # This is in each file's metadata, and tells our files from others.
_SAVING: Any = {
    "pdf.fonttype": 42,  # This embeds TrueType fonts. Publishers refuse the default, Type 3.
    "pdf.use14corefonts": False,
    "svg.fonttype": "path",  # Letters are drawn as outlines, so the file needs no font.
    "svg.hashsalt": "daifugo",
}


def font_file() -> Path:
    """Find the Japanese font without importing its package, which would change the default font."""
    spec = find_spec("matplotlib_fontja")
    assert spec and spec.origin
    return next(Path(spec.origin).parent.rglob("*.ttf"))


@cache
def _japanese_font() -> str:
    font_manager.fontManager.addfont(font_file())
    return font_manager.FontProperties(fname=font_file()).get_name()


@contextmanager
def _canvas(height: float) -> Iterator[Axes]:
    settings: Any = {
        "font.family": ["DejaVu Sans", _japanese_font()],
        "font.size": 10,
        "text.usetex": False,
    }
    with matplotlib.rc_context({**settings, "text.parse_math": False}):
        yield Canvas(figsize=(WIDTH, height), layout="constrained").add_subplot()


def _label(text: str, width: int) -> str:
    return "\n".join(textwrap.wrap(printable(text), width, max_lines=3, placeholder="…"))


def draw(chart: IntervalChart | HeatMap) -> Canvas:
    axes = _interval_chart(chart) if isinstance(chart, IntervalChart) else _heat_map(chart)
    assert isinstance(axes.figure, Canvas)
    return axes.figure


def image(canvas: Canvas, file_format: str) -> bytes:
    """A chart as "pdf" or "svg". It holds no date, so the same chart gives the same bytes."""
    data, date = io.BytesIO(), "CreationDate" if file_format == "pdf" else "Date"
    with matplotlib.rc_context(_SAVING), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # See `missing_characters`.
        canvas.savefig(data, format=file_format, metadata={"Creator": CREATOR, date: None})
    return data.getvalue()


def missing_characters(canvas: Canvas) -> str:
    """The characters of a chart's text that neither of its fonts has."""
    text = "".join(each.get_text() for each in canvas.findobj(Text))
    missing = set(text) - {"\n"}
    for file in (font_manager.findfont("DejaVu Sans"), font_file()):
        font = font_manager.get_font(file)
        missing = {each for each in missing if not font.get_char_index(ord(each))}
    return "".join(sorted(missing))


def _interval_chart(chart: IntervalChart) -> Axes:
    rows = list(dict.fromkeys(label for figures in chart.series.values() for label in figures))
    labels, series_count = [_label(row, 28) for row in rows], len(chart.series)
    lines = max(label.count("\n") + 1 for label in labels)
    legend_height = 0.3 if series_count > 1 else 0
    row_height = 0.14 + 0.17 * max(series_count, lines)
    with _canvas(0.75 + legend_height + len(rows) * row_height) as axes:
        handles = []
        for n, figures in enumerate(chart.series.values()):
            # The series are spread evenly over the middle 70% of each row.
            offset = (n - (series_count - 1) / 2) * 0.7 / series_count
            y = np.array([rows.index(label) for label in figures]) + offset
            low, middle, high = np.array(
                [(f.low, f.estimate, f.high) for f in figures.values()], float
            ).T
            colour = _COLOURS[n % len(_COLOURS)]
            axes.hlines(y, low, high, colour, linewidth=2)
            handles += axes.plot(middle, y, _MARKERS[n % len(_MARKERS)], color=colour, markersize=5)
        if chart.par is not None:
            axes.axvline(chart.par, color="0.3", linewidth=1, linestyle="--", zorder=1)
        if "percent" in chart.style:
            axes.xaxis.set_major_formatter(
                ticker.PercentFormatter(1, symbol="%" if chart.style == "percent" else "")
            )
        axes.xaxis.set_major_locator(ticker.MaxNLocator(5))
        axes.set_yticks(range(len(rows)), labels)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        unit = " (pp)" if chart.style == "percent change" else ""
        axes.set_xlabel(_label(chart.axis + unit, 36))
        axes.grid(axis="x", color="0.9")
        axes.set_axisbelow(True)
        axes.tick_params(length=0)
        axes.spines[["top", "right", "left"]].set_visible(False)
        if series_count > 1:
            for row in range(0, len(rows), 2):
                axes.axhspan(row - 0.5, row + 0.5, color="0.96", zorder=0)
            names = [_label(name, 24) for name in chart.series]
            axes.figure.legend(
                handles, names, loc="outside upper right", ncols=series_count, frameon=False
            )
    return axes


def _heat_map(chart: HeatMap) -> Axes:
    rows = list(chart.cells)
    columns = list(dict.fromkeys(label for row in chart.cells.values() for label in row))
    if set(columns) == set(rows):
        columns = rows
    values = np.array(
        [[row[c].estimate if c in row else None for c in columns] for row in chart.cells.values()],
        float,
    )
    scale = Normalize(0, np.nanmax(values)) if chart.par is None else CenteredNorm(chart.par)
    slanted = max(map(len, columns)) * len(columns) > 40
    margin_height = 1.6 if slanted else 1.0
    with _canvas(margin_height + 0.5 * len(rows)) as axes:
        mesh = axes.pcolormesh(values, norm=scale, cmap="Blues" if chart.par is None else "RdBu")
        for (y, x), value in np.ndenumerate(values):
            if not np.isnan(value):
                dark = sum(mesh.cmap(scale(value))[:3]) < 1.5
                text = number_text(value, chart.style, 1 if chart.style == "percent" else 2)
                size, colour = min(10, 56 / len(columns)), "white" if dark else "black"
                axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=colour, size=size)
        slant: dict[str, Any] = (
            {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
        )
        axes.set_xticks(np.arange(len(columns)) + 0.5, [_label(c, 20) for c in columns], **slant)
        axes.set_yticks(np.arange(len(rows)) + 0.5, [_label(row, 20) for row in rows])
        axes.set(xlabel=chart.column_axis, ylabel=chart.row_axis, ylim=(len(rows), 0))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return axes
