"""Charts. They use a bundled Japanese font, need no pyplot, and leave global settings alone."""

import base64
import io
import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.figure import Figure as Canvas
from matplotlib.text import Text
from rich.cells import cell_len

from daifugo.analysis.render.page import HeatMap, IntervalChart, Page, number_text
from daifugo.analysis.render.tables import wrapped
from daifugo.analysis.stats.figures import Figure, clear_sign
from daifugo.sim.errors import printable

_TRUE_TYPE: Any = {"pdf.fonttype": 42, "ps.fonttype": 42, "pdf.use14corefonts": False}
_SCREEN_DPI, _SHARPNESS = 110, 2


# Sizes are in inches. At this width, 10-point text is over 11 pixels high on a phone of 390.
WIDTH = 4.4
CHARACTER, LINE = 0.085, 0.17
LINE_LENGTH = 48  # This many characters fit across a chart.
MAX_WORD_LENGTH, MAX_LABEL_LINES = 28, 4
# These colours are from the Okabe-Ito palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^v"
_SAVING: Any = {
    "svg.fonttype": "path",  # Letters are drawn as outlines, so the file needs no font.
    "svg.hashsalt": "daifugo",
}


class Chart(Canvas):
    """A matplotlib figure that is saved with TrueType fonts. Publishers refuse its usual Type 3."""

    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        with matplotlib.rc_context(_TRUE_TYPE):
            super().savefig(*arguments, **keywords)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        png = io.BytesIO()
        self.savefig(png, format="png", dpi=_SCREEN_DPI * _SHARPNESS)
        return png.getvalue(), {"width": round(self.get_figwidth() * _SCREEN_DPI)}


class Charts(dict[str, Canvas]):
    """A report's charts by name. A notebook shows each under its name."""

    def _repr_html_(self) -> str:
        shown = Markup('<p><code>{}</code></p><img width="{}" src="data:image/png;base64,{}">')
        images = {name: each._repr_png_() for name, each in self.items() if isinstance(each, Chart)}
        return "".join(
            shown.format(name, size["width"], base64.b64encode(png).decode())
            for name, (png, size) in images.items()
        )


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
        yield Chart(figsize=(WIDTH, height), layout="constrained").add_subplot()


def _label(text: str, width: int) -> str:
    """The text in lines of about this width. A name that is a little longer stays whole."""
    longest_word = max(map(cell_len, text.split()), default=0)
    lines = wrapped(printable(text), max(width, min(longest_word, MAX_WORD_LENGTH)))
    return "\n".join(lines[:MAX_LABEL_LINES]) + "…" * (len(lines) > MAX_LABEL_LINES)


def _length(labels: Iterable[str]) -> int:
    """The length of the longest line in any of the labels."""
    return max(cell_len(line) for label in labels for line in label.split("\n"))


def draw_all(page: Page) -> Charts:
    return Charts({chart.name: draw(chart) for chart in page.charts})


def draw(chart: IntervalChart | HeatMap) -> Canvas:
    axes = _interval_chart(chart) if isinstance(chart, IntervalChart) else _heat_map(chart)
    assert isinstance(axes.figure, Canvas)
    return axes.figure


def image(canvas: Canvas, file_format: str, keywords: str | None = None) -> bytes:
    """A chart as "pdf" or "svg". It holds no date, so the same chart gives the same bytes."""
    data, date = io.BytesIO(), "CreationDate" if file_format == "pdf" else "Date"
    with matplotlib.rc_context(_SAVING), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # See `missing_characters`.
        metadata = {"Creator": "daifugo charts", "Keywords": keywords, date: None}
        canvas.savefig(data, format=file_format, metadata=metadata)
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
    labels, series_count = [_label(row, 22) for row in rows], len(chart.series)
    lines = max(label.count("\n") + 1 for label in labels)
    names = [_label(name, LINE_LENGTH - 8) for name in chart.series]
    legend_columns = max(LINE_LENGTH // (_length(names) + 4), 1)
    legend_height = 0.1 + 0.22 * math.ceil(series_count / legend_columns) if series_count > 1 else 0
    unit = " (pp)" if chart.style == "percent change" else ""
    axis = _label(chart.axis + unit, LINE_LENGTH)
    margin_height = 0.75 + LINE * axis.count("\n") + legend_height
    row_height = 0.14 + LINE * max(series_count, lines)
    with _canvas(margin_height + len(rows) * row_height) as axes:
        handles = []
        for n, figures in enumerate(chart.series.values()):
            # The series are spread evenly over the middle 70% of each row.
            offset = (n - (series_count - 1) / 2) * 0.7 / series_count
            y = np.array([rows.index(label) for label in figures], np.int64) + offset
            low, middle, high = np.array(
                [(f.low, f.estimate, f.high) for f in figures.values()], float
            ).T
            colour = _COLOURS[n % len(_COLOURS)]
            axes.hlines(y, low, high, colour, linewidth=2)
            handles += axes.plot(middle, y, _MARKERS[n % len(_MARKERS)], color=colour, markersize=5)
        if chart.par is not None:
            axes.axvline(chart.par, color="0.3", linewidth=1, linestyle="--", zorder=1)
        if "percent" in chart.style:
            axes.xaxis.set_major_formatter(_percent_ticks("%" if chart.style == "percent" else ""))
        most_gaps = 5 if _length(labels) < 16 else 4
        axes.xaxis.set_major_locator(ticker.MaxNLocator(most_gaps, steps=[1, 2, 5, 10]))
        axes.set_yticks(range(len(rows)), labels)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        fits_under_axes = _length([axis]) + _length(labels) < LINE_LENGTH
        axes.set_xlabel(axis, loc="center" if fits_under_axes else "right")
        axes.grid(axis="x", color="0.9")
        axes.set_axisbelow(True)
        axes.tick_params(length=0)
        axes.spines[["top", "right", "left"]].set_visible(False)
        if series_count > 1:
            for row in range(0, len(rows), 2):
                axes.axhspan(row - 0.5, row + 0.5, color="0.96", zorder=0)
            axes.figure.legend(
                handles,
                names,
                loc="outside upper right",
                ncols=legend_columns,
                frameon=False,
                handlelength=0.8,
                columnspacing=1.2,
            )
    return axes


def _percent_ticks(symbol: str) -> ticker.Formatter:
    """With no trailing zeros, which would crowd a phone's axis."""
    return ticker.FuncFormatter(
        lambda share, _: ticker.Formatter.fix_minus(f"{round(100 * share, 9) + 0:g}{symbol}")
    )


def _shade(figure: Figure | None, par: float | None) -> float | None:
    """The value that gives a cell its colour. One that is not clear of par gets par's."""
    if figure is None or figure.estimate is None:
        return None
    if par is None or figure.low is None or clear_sign(figure, par):
        return figure.estimate
    return par


def _heat_map(chart: HeatMap) -> Axes:
    rows = list(chart.cells)
    columns = list(dict.fromkeys(label for row in chart.cells.values() for label in row))
    if set(columns) == set(rows):
        columns = rows
    values = np.array(
        [[row[c].estimate if c in row else None for c in columns] for row in chart.cells.values()],
        float,
    )
    shades = np.array(
        [[_shade(row.get(c), chart.par) for c in columns] for row in chart.cells.values()], float
    )
    scale = Normalize(0, np.nanmax(values)) if chart.par is None else CenteredNorm(chart.par)
    colours = matplotlib.colormaps["Blues" if chart.par is None else "RdBu"]
    decimals = 1 if "percent" in chart.style else 2
    texts = {
        cell: number_text(value, chart.style, decimals)
        for cell, value in np.ndenumerate(values)
        if not np.isnan(value)
    }
    row_labels, column_labels = [_label(r, 20) for r in rows], [_label(c, 20) for c in columns]
    # The text keeps its size. If the cells need the whole width, each row's name goes above it.
    cells_length = len(columns) * (_length(["", *texts.values()]) + 0.5)
    names_above = _length(row_labels) + cells_length > LINE_LENGTH - 3
    room = LINE_LENGTH - 3 - (0 if names_above else _length(row_labels))
    upright = (_length(column_labels) + 1) * len(columns) > room
    margin_height = 0.8 + (CHARACTER * _length(column_labels) if upright else LINE)
    top = 0.45 if names_above else 0  # This share of a row's height is kept for its name.
    with _canvas(margin_height + 0.5 * len(rows)) as axes:
        scale.autoscale_None(np.ma.masked_invalid(values))
        for y, row in enumerate(shades):
            edges = np.arange(len(columns) + 1, dtype=np.int64), [y + top, y + 1]
            axes.pcolormesh(*edges, [row], norm=scale, cmap=colours)
            if names_above:
                axes.text(0, y + top - 0.06, _label(rows[y], LINE_LENGTH).split("\n")[0])
        if cells_length > LINE_LENGTH:  # The cells have no room for their numbers.
            bar = axes.figure.colorbar(axes.collections[0], ax=axes, location="top", aspect=40)
            bar.locator = ticker.MaxNLocator(4)
            if "percent" in chart.style:
                bar.formatter = _percent_ticks("%" if chart.style == "percent" else " pp")
        else:
            for (y, x), text in texts.items():
                colour = "white" if sum(colours(scale(shades[y, x]))[:3]) < 1.5 else "black"
                axes.text(x + 0.5, y + (1 + top) / 2, text, ha="center", va="center", color=colour)
        axes.set_xticks(
            np.arange(len(columns), dtype=np.int64) + 0.5, column_labels, rotation=90 * upright
        )
        if names_above:
            axes.set_yticks([])
        else:
            axes.set_yticks(np.arange(len(rows), dtype=np.int64) + 0.5, row_labels)
        axes.set(xlabel=_label(chart.column_axis, 28), ylabel=chart.row_axis, ylim=(len(rows), 0))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return axes
