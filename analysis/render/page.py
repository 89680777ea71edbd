"""A report's content as plain data, which the terminal, the HTML page and the charts all draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from daifugo.analysis.stats.figures import Figure, Style
from daifugo.sim.language import in_language, tr

MAX_DECIMALS = 5
_DETAILS = ("In force", "Own effects", "Training", "Sample")  # These are headings of a setting.


@dataclass(frozen=True)
class Cell:
    """A figure as it is written: `47.2%` and `[47.1, 47.3]`. The interval may be empty."""

    estimate: str
    interval: str = ""
    # A table uses these to write the figure again, with as many decimals as its column has.
    figure: Figure | None = field(default=None, compare=False)
    style: Style = field(default="number", compare=False)

    def __str__(self) -> str:
        return f"{self.estimate} {self.interval}" if self.interval else self.estimate


@dataclass(frozen=True)
class TextTable:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]  # The first item of a row is the row's name.

    def __post_init__(self) -> None:
        columns = [_at_one_precision(column) for column in zip(*self.rows, strict=True)]
        object.__setattr__(self, "rows", [list(row) for row in zip(*columns, strict=True)])


@dataclass(frozen=True)
class IntervalChart:
    """A chart of estimates with their intervals: a row for each label, a colour for each series."""

    name: str  # The chart's key in `Run.plots()`.
    axis: str
    series: Mapping[str, Mapping[str, Figure]]  # The keys are a series' name, then a row's label.
    style: Style
    par: float | None = None  # A dashed line marks this value, which means "no effect".
    file_name: str = ""  # What `--figures` names its files for, if that is not `name`.


@dataclass(frozen=True)
class HeatMap:
    name: str  # The chart's key in `Run.plots()`.
    row_axis: str
    column_axis: str
    cells: Mapping[str, Mapping[str, Figure]]  # The keys are a row's label, then a column's.
    style: Style
    # The colour scale is centred on this value. A cell whose interval holds it stays pale.
    par: float | None = None
    file_name: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    answer: str  # The section's finding, in a sentence or two.
    tables: Sequence[TextTable] = ()
    charts: Sequence[IntervalChart | HeatMap] = ()
    notes: Sequence[str] = ()
    is_detail: bool = False  # The terminal leaves such a section out.
    in_brief: "Section | None" = None  # The terminal shows this in its place.
    terminal_note: str = ""  # Only the terminal shows this, to say where the details are.


@dataclass(frozen=True)
class Page:
    title: str
    setting: Sequence[tuple[str, str]]  # The rules, players and sample that the figures hold for.
    sections: Sequence[Section]
    method: Sequence[str]
    command: str  # The command that repeats the run.
    language: str
    warnings: Sequence[str] = ()
    seed: int | None = None

    def split_setting(self) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
        """The few lines that come before the answers, and the details that come after them."""
        with in_language(self.language):
            later = set(map(tr, _DETAILS))
        opening = [line for line in self.setting if line[0] not in later]
        return opening, [line for line in self.setting if line[0] in later]

    @property
    def charts(self) -> list[IntervalChart | HeatMap]:
        return [chart for section in self.sections for chart in section.charts]


def _scaled(value: float, style: Style) -> float:
    return value * 100 if "percent" in style else value


def _decimals(figure: Figure, style: Style) -> int:
    """The fewest decimal places at which the interval is two units of the last place wide."""
    fewest = 1 if "percent" in style else 2
    if figure.low is None or figure.high is None or figure.low == figure.high:
        return fewest
    width = _scaled(figure.high - figure.low, style)
    for decimals in range(fewest, MAX_DECIMALS):
        if width >= 2 * 10.0**-decimals:
            return decimals
    return MAX_DECIMALS


def _digits(value: float, style: Style, decimals: int) -> str:
    sign = "+" if "change" in style else ""
    # The format's "z" writes a negative number that rounds to zero as 0.0, and not as -0.0.
    return f"{_scaled(value, style):{sign}z,.{decimals}f}"


def number_text(value: float, style: Style, decimals: int) -> str:
    """A number with its unit: `47.2%`, or `+1.5 pp`."""
    units = {"percent": "%", "percent change": " pp"}
    return _digits(value, style, decimals) + units.get(style, "")


def table_cell(figure: Figure, style: Style, min_decimals: int = 0) -> Cell:
    if figure.estimate is None:
        return Cell("-")
    decimals = max(_decimals(figure, style), min_decimals)
    estimate = number_text(figure.estimate, style, decimals)
    if figure.low is None or figure.high is None:
        return Cell(estimate, "", figure, style)
    low, high = _digits(figure.low, style, decimals), _digits(figure.high, style, decimals)
    return Cell(estimate, f"[{low}, {high}]", figure, style)


def _at_one_precision(column: Sequence[str | Cell]) -> list[str | Cell]:
    """Give each figure the most decimals that any in the column needs. Percentages go apart."""
    needed = {True: 0, False: 0}
    for cell in column:
        if isinstance(cell, Cell) and cell.figure:
            is_percent = "percent" in cell.style
            needed[is_percent] = max(needed[is_percent], _decimals(cell.figure, cell.style))
    return [
        table_cell(cell.figure, cell.style, needed["percent" in cell.style])
        if isinstance(cell, Cell) and cell.figure
        else cell
        for cell in column
    ]


def shown(figure: Figure, style: Style) -> str:
    """An estimate and its interval, for a sentence: `47.2% [47.1, 47.3]`."""
    return str(table_cell(figure, style))
