"""An answer as a section of a page: a sentence, a table and a chart."""

from collections.abc import Sequence
from dataclasses import replace

from daifugo.analysis.games.sets import lineup_text
from daifugo.analysis.games.terms import Kind
from daifugo.analysis.questions.question import Question
from daifugo.analysis.render.page import (
    Cell,
    IntervalChart,
    Section,
    Style,
    TextTable,
    shown,
    table_cell,
)
from daifugo.analysis.stats.figures import Figure
from daifugo.analysis.stats.intervals import FEW_EVENTS
from daifugo.sim.language import tr
from daifugo.sim.rules.spelling import value_text
from daifugo.sim.runner.manifest import ManifestArm

MAX_ARMS_LISTED = 20
MAX_POINTS_CHARTED = 60
MAX_SERIES = 4


def _arm_text(arm: ManifestArm) -> str:
    """Such as `2: exchange=[], replay=true; greedy ×4`. A mixed lineup is given in order."""
    label = ", ".join(f"{name}={value_text(value)}" for name, value in arm.label.items())
    lineup = lineup_text(arm.lineup) if len(arm.strategies) == 1 else ", ".join(arm.lineup)
    return f"{arm.number}: {label}; {lineup}" if label else f"{arm.number}: {lineup}"


def arm_list(arms: Sequence[ManifestArm]) -> str:
    lines = [_arm_text(arm) for arm in arms[:MAX_ARMS_LISTED]]
    if len(arms) > MAX_ARMS_LISTED:
        lines.append(tr("The run's manifest.json lists the other arms."))
    return "\n".join(f"  {line}" for line in lines)


def answer_section(
    question: Question, figures: Sequence[Figure], arms: Sequence[ManifestArm]
) -> Section:
    value, names = question.value.text, [grouping.text for grouping in question.by]
    is_share = question.value.term.kind is Kind.TRUTH
    style: Style = "percent" if is_share else "number"
    title = (
        tr("Share with {value}", value=value) if is_share else tr("Mean of {value}", value=value)
    )

    rows: list[list[str | Cell]] = [
        [*(_labels(figure) or [tr("All")]), table_cell(figure, style), f"{figure.denominator:,}"]
        for figure in figures
    ]
    table = TextTable([*(names or [""]), value, tr("Out of")], rows)

    notes = [
        tr(
            "This is descriptive. Groups differ in other ways too, so a gap between them is not "
            "the effect of what they are grouped by."
        )
    ]
    if any(figure.units < FEW_EVENTS or figure.low is None for figure in figures):
        notes.append(
            tr(
                "Some groups are in fewer than {sets} sets, so their intervals are rough. They have "
                "none if those sets all agree.",
                sets=FEW_EVENTS,
            )
        )
    if any(figure.low is not None and figure.low == figure.high for figure in figures):
        notes.append(
            tr(
                "An interval of no width means that the rules fix the mean, or that every set "
                "gave the same one."
            )
        )
    if question.by_arm:
        shown_arms = dict.fromkeys(figure.by["arm"] for figure in figures)
        notes += [tr("Arm {arm}", arm=_arm_text(arms[number])) for number in shown_arms]
    charts = []
    if len(figures) <= MAX_POINTS_CHARTED:
        charts.append(IntervalChart("estimate", title, _series(figures), style))
    else:
        notes.append(tr("More than {limit} groups get no chart.", limit=MAX_POINTS_CHARTED))
    headline = _headline(figures, style)
    if question.where:  # The headline is also a table's caption, which must stand alone.
        headline += " " + tr("Only rows where {where} count.", where=question.where.text)
    return Section(title, headline, [table], charts, notes)


def _labels(figure: Figure) -> list[str]:
    return [value_text(label) for label in figure.by.values()]


def _named_labels(figure: Figure) -> list[str]:
    """Such as `dealt_jokers = 1`, or for an expression `(place == 1) = true`."""
    return [
        f"{name if name.isidentifier() else f'({name})'} = {value_text(label)}"
        for name, label in figure.by.items()
    ]


def _headline(figures: Sequence[Figure], style: Style) -> str:
    if len(figures) == 1:
        return tr("It is {estimate}.", estimate=shown(figures[0], style))
    # The extremes of many groups are mostly those with the least data, so none is singled out.
    return tr(
        "By {by}, in {count:,} groups.",
        count=len(figures),
        by=", ".join(figures[0].by),
    )


def _series(figures: Sequence[Figure]) -> dict[str, dict[str, Figure]]:
    """The last of several groupings gives the colours, if it has few values."""
    last_labels = {label for figure in figures for label in _labels(figure)[-1:]}
    has_colours = len(figures[0].by) > 1 and 1 < len(last_labels) <= MAX_SERIES
    points: dict[tuple[str, str], Figure] = {}
    for figure in figures:
        labels = _named_labels(figure)
        colour = labels.pop() if has_colours else ""
        points[colour, ", ".join(labels) or tr("All")] = figure
    # Every series gets every row, which keeps the rows in order.
    blank = replace(figures[0], estimate=None, low=None, high=None)
    colours, rows = (dict.fromkeys(names) for names in zip(*points, strict=True))
    return {colour: {row: points.get((colour, row), blank) for row in rows} for colour in colours}
