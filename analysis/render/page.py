"""A report as people read it, apart from where it is drawn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from daifugo.analysis.figures import Figure
from daifugo.analysis.render.words import Words

Style = Literal["percent", "number", "change", "percent change"]


@dataclass(frozen=True)
class TextTable:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]  # The first cell of each names it.


@dataclass(frozen=True)
class Intervals:
    """A chart of estimates with their intervals: a row for each label, a colour for each series."""

    name: str
    axis: str
    series: Mapping[str, Mapping[str, Figure]]
    style: Style
    par: float | None = None  # Where the line for "no effect" goes.


@dataclass(frozen=True)
class HeatMap:
    name: str
    row_axis: str
    column_axis: str
    cells: Mapping[str, Mapping[str, Figure]]  # By row, then by column.
    style: Style
    par: float | None = None


@dataclass(frozen=True)
class Section:
    title: str
    answer: str  # In a sentence.
    tables: Sequence[TextTable] = ()
    charts: Sequence[Intervals | HeatMap] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Page:
    title: str
    setting: Sequence[tuple[str, str]]  # The rules, players and sample that the figures hold for.
    sections: Sequence[Section]
    method: Sequence[str]
    command: str
    words: Words
    warnings: Sequence[str] = field(default=())


def decimals(figure: Figure, style: Style) -> int:
    """Enough to show the interval's width."""
    least = 1 if "percent" in style else 2
    if figure.low is None or figure.high is None or figure.low == figure.high:
        return least
    width = (figure.high - figure.low) * (100 if "percent" in style else 1)
    return next((n for n in range(least, 5) if width >= 2 * 10.0**-n), 5)


def number(value: float, style: Style, digits: int) -> str:
    scaled = round(value * (100 if "percent" in style else 1), digits) + 0.0  # No "-0.0".
    sign = "+" if "change" in style else ""
    unit = {"percent": "%", "percent change": " pp"}.get(style, "")
    return f"{scaled:{sign},.{digits}f}{unit}"


def shown(figure: Figure, style: Style) -> str:
    """An estimate and its interval: `47.2% [47.1, 47.3]`."""
    if figure.estimate is None:
        return "-"
    digits = decimals(figure, style)
    estimate = number(figure.estimate, style, digits)
    if figure.low is None or figure.high is None:
        return estimate
    low, high = (number(end, style, digits).rstrip("% p") for end in (figure.low, figure.high))
    return f"{estimate} [{low}, {high}]"


def figure_table(
    words: Words,
    corner: str,
    label: Callable[[Figure], str],
    columns: Mapping[str, tuple[Sequence[Figure], Style]],
) -> TextTable:
    """A row for each label, a column for each list of figures, and the first one's denominator."""
    cells = [{label(f): shown(f, style) for f in figures} for figures, style in columns.values()]
    counts: dict[str, int] = {}
    for figures, _ in columns.values():
        for figure in figures:
            counts[label(figure)] = counts.get(label(figure)) or figure.denominator
    rows = [
        [name, *(column.get(name, "") for column in cells), f"{count:,}" if count else ""]
        for name, count in counts.items()
    ]
    return TextTable([corner, *columns, words("Out of", "母数")], rows)


def listing(words: Words, rows: Mapping[str, tuple[Figure, Style]]) -> TextTable:
    """A row for each of some unlike figures."""
    return TextTable(
        ["", words("Estimate", "推定値"), words("Out of", "母数")],
        [
            [name, shown(figure, style), f"{figure.denominator:,}" if figure.denominator else ""]
            for name, (figure, style) in rows.items()
        ],
    )


def labelled(figures: Sequence[Figure], label: Callable[[Figure], str]) -> dict[str, Figure]:
    return {label(figure): figure for figure in figures}
