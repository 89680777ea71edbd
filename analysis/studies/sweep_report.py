"""A sweep's figures in words, tables and charts. The terminal gets each outcome in brief."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from daifugo.analysis.builtin_metrics import CHAMPION_LAST, MIYAKO_OCHI
from daifugo.analysis.games.columns import RULE_SET
from daifugo.analysis.render.page import (
    Cell,
    HeatMap,
    IntervalChart,
    Section,
    TextTable,
    shown,
    table_cell,
)
from daifugo.analysis.render.rule_names import champion_title, option_label, titled, value_label
from daifugo.analysis.render.tables import by_label
from daifugo.analysis.stats.figures import Figure, Figures, Style, clear_sign
from daifugo.analysis.stats.metric import Metric
from daifugo.analysis.studies.contrasts import FIELD
from daifugo.analysis.summaries.fairness import fairness_of_changes
from daifugo.sim.language import tr, translatable

# The page shows the largest effects up to these numbers. The CSV and the JSON have them all.
MAX_CELLS_SHOWN, MAX_EFFECTS_SHOWN, MAX_EFFECTS_CHARTED, MAX_CHANGES_MAPPED = 64, 200, 40, 16
MAX_CHANGES_NAMED = 4  # In one sentence.
FIELDS_IN_A_TABLE = 3  # More columns of intervals than this do not fit a terminal.
# The outcomes share so many lines of the terminal. An answer takes some, and a table's head more.
TERMINAL_LINES, LINES_OF_AN_ANSWER, LINES_OF_A_HEAD = 72, 4, 3


def _size(figure: Figure) -> float:
    return abs(figure.estimate or 0)


def _largest(figures: Sequence[Figure], number: int) -> list[Figure]:
    """So many of them, in their own order. Those that are clear of zero are kept first."""
    ranked = sorted(figures, key=lambda each: (abs(clear_sign(each)), _size(each)), reverse=True)
    kept = set(map(id, ranked[:number]))
    return [figure for figure in figures if id(figure) in kept]


class SweepReport:
    """`varied` has each factor's values, and `players` is the size of the largest table."""

    def __init__(
        self,
        figures: Figures,
        varied: Mapping[str, Sequence[Any]],
        players: int,
        own_effects: Collection[str],
    ) -> None:
        self._figures, self._varied = figures, varied
        self._players, self._own_effects = players, own_effects

    def sections(self, outcomes: Sequence[Metric]) -> list[Section]:
        if self._last_is_a_fall(outcomes):
            outcomes = [outcome for outcome in outcomes if outcome is not CHAMPION_LAST]
        lines = TERMINAL_LINES // len(outcomes) - LINES_OF_AN_ANSWER
        *sections, last = (self._section(outcome, outcomes, lines) for outcome in outcomes)
        assert last.in_brief
        units = self._notes_on_units()
        where = tr("--html shows more, with charts. --csv and --json give every effect and cell.")
        in_brief = replace(last.in_brief, notes=units, terminal_note=where)
        fairness = fairness_of_changes(self._figures, self._players, self._change)
        return [
            *filter(None, [fairness]),
            *sections,
            replace(last, notes=[*last.notes, *units], in_brief=in_brief),
        ]

    def _last_is_a_fall(self, outcomes: Sequence[Metric]) -> bool:
        """Whether the champion comes last just as often as they fall, so that one outcome will do."""
        if not {MIYAKO_OCHI, CHAMPION_LAST} <= set(outcomes):
            return False
        pairs = zip(
            *(self._figures.select(each.name) for each in (MIYAKO_OCHI, CHAMPION_LAST)), strict=True
        )
        return all(
            falls.estimate is not None
            and last.estimate is not None
            and abs(falls.estimate - last.estimate) < 0.001
            for falls, last in pairs
        )

    def _option(self, option: str) -> str:
        if option in (FIELD, RULE_SET) and option not in self._own_effects:
            return tr("strategy") if option == FIELD else tr("rules")
        return option_label(option, self._own_effects)

    def _value(self, option: str, value: object) -> str:
        is_a_name = option in (FIELD, RULE_SET) and isinstance(value, str)
        return str(value) if is_a_name else value_label(option, value, self._players)

    def _setting(self, option: str, value: object) -> str:
        return f"{self._option(option)}={self._value(option, value)}"

    def _change(self, figure: Figure) -> str:
        """Name the one change of a main effect, or the two of an interaction."""
        by, changes = figure.by, []
        for prefix in ("", "other_"):
            if option := by.get(f"{prefix}option"):
                before, after = (
                    self._value(option, by[prefix + key]) for key in ("baseline", "value")
                )
                changes.append(f"{self._option(option)} {before} → {after}")
        return " × ".join(changes)

    def _cell(self, figure: Figure) -> str:
        settings = (
            value
            if option in (FIELD, RULE_SET) and isinstance(value, str)
            else self._setting(option, value)
            for option, value in figure.by.items()
        )
        return ", ".join(settings) or tr("The base rules")

    def _table(
        self,
        corner: str,
        name: Callable[[Figure], str],
        figures: Iterable[Figure],
        heading: str,
        style: Style,
    ) -> TextTable:
        return TextTable(
            [corner, heading], [[name(each), table_cell(each, style)] for each in figures]
        )

    def _section(self, outcome: Metric, outcomes: Sequence[Metric], lines: int) -> Section:
        title = titled(outcome.label, self._players) if outcome.label else outcome.name
        style, heading = outcome.change_style, tr("Effect")
        main, interactions, in_fields = (
            self._figures.select(kind, outcome=outcome.name)
            for kind in ("main_effect", "interaction", "effect_by_strategy")
        )
        effects, cells = main + interactions, self._figures.select(outcome.name)
        listed = _largest(effects, MAX_EFFECTS_SHOWN)
        tables = [self._table(tr("Change"), self._change, listed, heading, style)]
        notes = self._notes(outcome, effects, cells)
        if all(figure.estimate is None for figure in effects):
            tables = []
        elif outcome is MIYAKO_OCHI and CHAMPION_LAST in outcomes:
            tables = [self._beside_coming_last(listed, title)]
            notes.insert(
                0,
                tr(
                    "A rule can change how often a fall is counted without changing how often the "
                    "{champion} comes last, so both effects are given.",
                    champion=champion_title(self._players),
                ),
            )
        of_cells = self._table(
            tr("Cell"), self._cell, cells[:MAX_CELLS_SHOWN], title, outcome.style
        )
        if len(cells) <= MAX_CELLS_SHOWN:
            tables.append(of_cells)

        known = [figure for figure in main if figure.estimate is not None]
        answer, series = (
            self._answer(known, style),
            {"": by_label(_largest(known, MAX_EFFECTS_CHARTED), self._change)},
        )
        if in_fields:
            by_field = EffectsByField(in_fields, self._change)
            tables = by_field.tables(style) + tables
            if any(by_field.series.values()):
                answer, series = by_field.answer(), by_field.series
        charts: list[IntervalChart | HeatMap] = []
        if any(series.values()):
            charts = [IntervalChart(outcome.name, f"{heading}: {title}", series, style, 0)]
        charts += self._heat_map(outcome, interactions)

        # The terminal gets the tables that fit, or else the largest effects that are clear of zero.
        ends = accumulate(LINES_OF_A_HEAD + len(table.rows) for table in tables)
        brief = [table for table, end in zip(tables, ends, strict=True) if end <= lines]
        clear = _largest(list(filter(clear_sign, effects)), max(lines - LINES_OF_A_HEAD, 0))
        if not brief and len(clear) > 1:
            brief = [self._table(tr("Largest clear effects"), self._change, clear, heading, style)]
        return Section(title, answer, tables, charts, notes, in_brief=Section(title, answer, brief))

    def _answer(self, main_effects: Sequence[Figure], style: Style) -> str:
        if not main_effects:
            return tr("No effect on this can be measured here.")
        clear = [figure for figure in main_effects if clear_sign(figure)]
        if not clear:
            return tr("No main effect is clear of zero.")
        largest = max(clear, key=_size)
        return tr(
            "Of the main effects that are clear of zero, the largest in absolute size is "
            "{name}: {amount}.",
            name=self._change(largest),
            amount=shown(largest, style),
        )

    def _beside_coming_last(self, effects: Sequence[Figure], title: str) -> TextTable:
        style, figures = MIYAKO_OCHI.change_style, self._figures
        beside = {
            self._change(figure): table_cell(figure, style)
            for kind in ("main_effect", "interaction")
            for figure in figures.select(kind, outcome=CHAMPION_LAST.name)
        }
        rows: list[list[str | Cell]] = [
            [name, table_cell(figure, style), beside[name]]
            for name, figure in by_label(effects, self._change).items()
        ]
        return TextTable([tr("Change"), title, titled(CHAMPION_LAST.label, self._players)], rows)

    def _heat_map(self, outcome: Metric, interactions: Sequence[Figure]) -> list[HeatMap]:
        """Each change against each other, for the changes that interact most."""
        pairs = {}
        for figure in sorted(interactions, key=_size, reverse=True):
            if figure.estimate is not None:
                by = figure.by
                one, other = (
                    self._setting(by[f"{n}option"], by[f"{n}value"]) for n in ("", "other_")
                )
                pairs[one, other] = pairs[other, one] = figure
        changes = sorted(list(dict.fromkeys(one for one, _ in pairs))[:MAX_CHANGES_MAPPED])
        cells = {
            row: {column: pairs[row, column] for column in changes if (row, column) in pairs}
            for row in changes
        }
        axis, name = (
            tr("Interaction: how much one change alters another's effect. Clear ones are coloured"),
            f"{outcome.name}_interactions",
        )
        return [HeatMap(name, "", axis, cells, outcome.change_style, 0)] if changes else []

    def _notes(
        self, outcome: Metric, effects: Sequence[Figure], cells: Sequence[Figure]
    ) -> list[str]:
        notes = []
        if not outcome.label:
            text = " where ".join(each.text for each in (outcome.value, *outcome.where))
            notes.append(tr("This is the mean of {value}.", value=text))
        if any(figure.estimate is None for figure in effects):
            notes.append(
                tr(
                    "An effect has no value if it needs a cell where this has none, as when 都落ち "
                    "is off or a set is one game."
                )
            )
        if len(effects) > MAX_EFFECTS_SHOWN or len(cells) > MAX_CELLS_SHOWN:
            notes.append(
                tr("There are too many figures to list here. --csv and --json give them all.")
            )
        return notes

    def _notes_on_units(self) -> list[str]:
        notes = {
            "points": tr(
                "Varying points is a change of units: halving them halves an edge in points, "
                "though nobody plays differently. Compare the rates, which have no unit."
            ),
            "players": tr(
                "Varying players is also a change of units: the scale of points changes, and "
                "so does the par of 1/n for each rate."
            ),
            RULE_SET: tr(
                "Rule sets may differ in their players and points. That is a change of units, and "
                "moves the par of 1/n for each rate."
            ),
            "last_game_bonus": tr(
                "last_game_bonus is outside points a game. It shows only in who wins the set."
            ),
        }
        return [note for option, note in notes.items() if option in self._varied]


class EffectsByField:
    """One outcome's `effect_by_strategy` figures. `name` gives the name of a figure's change."""

    def __init__(self, figures: Sequence[Figure], name: Callable[[Figure], str]) -> None:
        self._by_field: dict[str, dict[str, Figure]] = {}
        for figure in figures:
            self._by_field.setdefault(figure.by[FIELD], {})[name(figure)] = figure
        self._changes = list(dict.fromkeys(map(name, figures)))

    @property
    def series(self) -> dict[str, dict[str, Figure]]:
        """For a chart: each field's effects, less those with no value."""
        return {
            field: {name: f for name, f in effects.items() if f.estimate is not None}
            for field, effects in self._by_field.items()
        }

    def tables(self, style: Style) -> list[TextTable]:
        """A row for each change, and a column for each field."""
        fields, tables = list(self._by_field), []
        for first in range(0, len(fields), FIELDS_IN_A_TABLE):
            some = fields[first : first + FIELDS_IN_A_TABLE]
            rows: list[list[str | Cell]] = [
                [change, *(table_cell(self._by_field[field][change], style) for field in some)]
                for change in self._changes
            ]
            tables.append(TextTable([tr("Effect in each field"), *some], rows))
        return tables

    def answer(self) -> str:
        """Sort the changes by how their effects agree."""
        rise, fall, opposite, partial = [], [], [], []
        for change in self._changes:
            signs = {clear_sign(effects[change]) for effects in self._by_field.values()}
            if signs == {1}:
                rise.append(change)
            elif signs == {-1}:
                fall.append(change)
            elif signs >= {1, -1}:
                opposite.append(change)
            elif signs != {0}:
                partial.append(change)
        sentences = [
            tr(
                sentence,
                changes="; ".join(changes[:MAX_CHANGES_NAMED])
                + "; …" * (len(changes) > MAX_CHANGES_NAMED),
            )
            for sentence, changes in (
                (translatable("Raised in every field by {changes}."), rise),
                (translatable("Lowered in every field by {changes}."), fall),
                (
                    translatable("Raised in one field and lowered in another by {changes}."),
                    opposite,
                ),
                (translatable("Clearly changed in only some fields by {changes}."), partial),
            )
            if changes
        ]
        return " ".join(sentences) or tr("No rule's effect is clear of zero in any field.")
