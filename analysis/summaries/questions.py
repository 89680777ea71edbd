"""`estimate`: a user's own question, answered in one pass over a run with the report's intervals."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from daifugo.analysis.base import Analysis, Tallies, interval_method
from daifugo.analysis.games.columns import columns_of, option_columns, stored_columns
from daifugo.analysis.games.expressions import (
    Expression,
    check_condition,
    check_number,
    parse,
)
from daifugo.analysis.games.sets import Blocks, Sets, lineup_text
from daifugo.analysis.games.sums import GroupSums, Sums, sum_by_group
from daifugo.analysis.games.terms import Kind
from daifugo.analysis.reader import RunReader
from daifugo.analysis.render.column_names import ColumnNames
from daifugo.analysis.render.page import (
    Cell,
    IntervalChart,
    Section,
    TextTable,
    shown,
    table_cell,
)
from daifugo.analysis.stats.estimates import NEGLIGIBLE, Tally
from daifugo.analysis.stats.figures import Figure, Figures, Style
from daifugo.analysis.stats.intervals import FEW_EVENTS
from daifugo.analysis.stats.metric import Metric
from daifugo.analysis.stats.scales import Scale, Shape, common_scale, scale_of
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.rules.spelling import value_text
from daifugo.sim.runner.commands import command_line
from daifugo.sim.runner.manifest import Manifest, ManifestArm

MAX_GROUPINGS = 8
MAX_GROUPS = 1000
_ALL_BLOCKS = "all blocks"  # The key of a tally that has every block, and no rows.

MAX_ARMS_LISTED = 20
MAX_POINTS_CHARTED = 60
MAX_SERIES = 4
MAX_FILE_WORDS_LENGTH = 50  # The checksum that follows them must fit in a chart's file name too.


@dataclass(frozen=True)
class Question:
    """A metric of the user's own, for each group of `by`. It has at most one condition."""

    metric: Metric
    by: tuple[Expression, ...]
    # If options of the arms group or select its rows, and `arm` does not, each mean is over the
    # arms that fit. These are the arms that count.
    pooled_arms: tuple[int, ...] = ()

    @classmethod
    def read(cls, manifest: Manifest, value: object, by: object, where: object) -> Self:
        columns = columns_of(manifest)
        averaged = parse(value, columns)
        check_number(averaged.term, averaged.text)

        groupings: dict[str, Expression] = {}
        for text in by if isinstance(by, Iterable) and not isinstance(by, str) else [by]:
            grouping = parse(text, columns)
            if grouping.term.kind is Kind.CARDS:
                check_number(grouping.term, grouping.text)
            groupings[grouping.text] = grouping
            if len(groupings) > MAX_GROUPINGS:
                raise InputError(tr("Group by at most {limit} columns.", limit=MAX_GROUPINGS))

        conditions = () if where is None else (parse(where, columns),)
        for condition in conditions:
            check_condition(condition.term, condition.text)
        named = {name for each in (*groupings.values(), *conditions) for name in each.columns}
        pooled = () if "arm" in named else _arms_to_pool(manifest, named)
        return cls(Metric(averaged.text, averaged, conditions), tuple(groupings.values()), pooled)

    @property
    def value(self) -> Expression:
        return self.metric.value

    @property
    def where(self) -> Expression | None:
        return next(iter(self.metric.where), None)

    @property
    def by_arm(self) -> bool:
        return any(grouping.text == "arm" for grouping in self.by)

    @property
    def selects_arms(self) -> bool:
        return self.where is not None and "arm" in self.where.columns

    @property
    def file_name(self) -> str:
        """Its words, and a checksum of them, since a file's name has no room for signs such as <."""
        words = ["estimate", self.value.text]
        words += [f"by {grouping.text}" for grouping in self.by]
        words += [f"where {condition.text}" for condition in self.metric.where]
        text = " ".join(words)
        return f"{text.lower()[:MAX_FILE_WORDS_LENGTH]} {zlib.crc32(text.encode()):08x}"


def _arms_to_pool(manifest: Manifest, columns: Collection[str]) -> tuple[int, ...]:
    """The arms that play whole sets with no challenger, if one of these columns tells them apart."""
    arms = [a.number for a in manifest.arms if a.replay_of is None and "challenger" not in a.label]
    for name, (_, values) in option_columns(manifest).items():
        if name in columns and len({values[arm] for arm in arms}) > 1:
            return tuple(arms)
    return ()


class _Group(NamedTuple):
    arm: int  # If arms are pooled, this is the first of them.
    key: tuple[float, ...]


class Answer(Analysis):
    """`report` is the run's own analysis, which knows its setting and whether it stopped early."""

    def __init__(self, report: Analysis, question: Question) -> None:
        super().__init__(report.manifest)
        self._report, self._question = report, question
        self._groups_seen: set[Hashable] = set()
        names_arms = question.by_arm or question.selects_arms or question.pooled_arms
        if len(self.manifest.arms) > 1 and not names_arms:
            raise self._across_arms()

    def _across_arms(self) -> InputError:
        return InputError(
            tr(
                "This run plays each set in {count} ways, its arms, and a mean across them answers "
                "nothing. Group by arm (--by arm) or by an option in which they differ, or select one "
                "(--where 'arm == 0'):\n{arms}",
                count=len(self.manifest.arms),
                arms=_arm_list(self.manifest.arms),
            )
        )

    @property
    def stops_early(self) -> bool:
        return self._report.stops_early

    @property
    def columns(self) -> list[str]:
        terms = [*self._question.metric.terms, *(each.term for each in self._question.by)]
        return list(dict.fromkeys([*self.manifest.layout_columns, *stored_columns(terms)]))

    def tally(self, table: pa.Table) -> Tallies:
        """Each group's tally has only the blocks in which it has rows. Its sums are in steps."""
        blocks = Blocks(table, self.manifest)
        no_rows = Sums(0, 0).keyed()
        tallies: Tallies = {_ALL_BLOCKS: Tally(no_rows, len(blocks), blocks.trainings)}
        pieces: dict[_Group, list[GroupSums]] = defaultdict(list)
        pooled = self._question.pooled_arms
        for arm in pooled or range(len(self.manifest.arms)):
            for piece in self._sums_in_arm(blocks[arm]):
                group = _Group(pooled[0] if pooled else arm, piece.key)
                self._admit(group)
                pieces[group].append(piece)
        for group, own in pieces.items():
            _, own_sets, sums = GroupSums.added(own)
            trainings = None if blocks.trainings is None else blocks.trainings[own_sets]
            tallies[group] = Tally(sums.keyed(), len(own_sets), trainings)
        return tallies

    def _sums_in_arm(self, sets: Sets) -> Iterator[GroupSums]:
        question, selected = self._question, np.True_
        if question.where:
            condition = question.where.term.values(sets)
            selected = (condition.data != 0) & condition.present
        if not selected.any():
            return
        value = question.value.term.values(sets)
        keys = [grouping.term.values(sets) for grouping in question.by]
        with np.errstate(all="ignore"):  # The data of a missing value may be anything.
            steps = value._replace(data=self._scale(sets.arm.number).in_steps(value.data))
            yield from sum_by_group(steps, keys, selected, len(sets))

    def _scale(self, arm: int) -> Scale:
        if self._question.pooled_arms:
            return self._pooled_scale
        return scale_of(self._question.value.term, self.manifest.arms[arm].rules)

    @cached_property
    def _pooled_scale(self) -> Scale:
        term, arms = self._question.value.term, self.manifest.arms
        return common_scale(scale_of(term, arms[n].rules) for n in self._question.pooled_arms)

    def _admit(self, group: _Group) -> None:
        """Refuse a question as soon as a group shows that it cannot be answered."""
        question = self._question
        if group in self._groups_seen:
            return
        self._groups_seen.add(group)
        seen: list[Any] = list(self._groups_seen)  # Other threads may add to the set meanwhile.
        if not question.by_arm and any(other.arm != group.arm for other in seen):
            raise self._across_arms()
        if len(seen) > MAX_GROUPS:
            raise InputError(
                tr(
                    "Grouping by {by} gives more than {limit:,} groups. Group by fewer columns, "
                    "select fewer rows, or make ranges, as in 'turns // 10 * 10'.",
                    by=", ".join(grouping.text for grouping in question.by),
                    limit=MAX_GROUPS,
                )
            )

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        groups = [group for group in tallies if isinstance(group, _Group)]
        if not groups:
            raise InputError(self._why_empty())
        for group in sorted(groups, key=lambda group: group.key):
            figures.include(self._figure(group, tallies[group], tallies[_ALL_BLOCKS], figures))

    def warnings(self, tallies: Tallies) -> list[str]:
        answered_arms = {group.arm for group in tallies if isinstance(group, _Group)}
        return super().warnings(tallies) + self._notes(answered_arms)

    def _figure(self, group: _Group, tally: Tally, all_blocks: Tally, like: Figures) -> Figure:
        """One group's figure, with the kind of interval that suits the value."""
        metric, own_blocks = self._question.metric, tally.units
        # A group that few blocks have gets their number as its sample size, and not the run's.
        if own_blocks > 1 and own_blocks >= min(FEW_EVENTS, all_blocks.units / 4):
            tally = tally.among(all_blocks)
        codes = zip(self._question.by, group.key, strict=True)
        by = {grouping.text: _group_label(grouping, code) for grouping, code in codes}
        scale, sums = self._scale(group.arm), Sums.from_tally(tally)
        is_exact = metric.is_exact(self.manifest.arms[group.arm], self._question.by)
        figure = replace(scale.figure(like, sums, is_exact), metric=metric.name, by=by)

        # So few blocks may agree by chance, and then nothing says how far the others lie from them.
        has_few_blocks = 1 < own_blocks < min(FEW_EVENTS, all_blocks.units)
        all_agree = has_few_blocks and sums.mean.standard_error < NEGLIGIBLE
        if all_agree and scale.shape is Shape.OTHER:
            return replace(figure, low=None, high=None)
        return figure

    def _why_empty(self) -> str:
        question = self._question
        if question.where:
            return tr(
                "No row has both {where} and a value of {value}, so there is nothing to average. "
                "{missing}",
                where=shortened(question.where.text),
                value=", ".join(each.text for each in (question.value, *question.by)),
                missing=_what_is_missing(),
            )
        return tr(
            "No row has a value of {value}, so there is nothing to average. {missing}",
            value=", ".join(each.text for each in (question.value, *question.by)),
            missing=_what_is_missing(),
        )

    def _notes(self, answered_arms: set[int]) -> list[str]:
        question, arms, notes = self._question, self.manifest.arms, []
        left_out = [arm for arm in arms if arm.number not in answered_arms]
        if left_out and not (question.selects_arms or question.pooled_arms):
            notes.append(
                tr("These arms have no rows, and are left out:\n{arms}", arms=_arm_list(left_out))
            )
        answered_arms = set(question.pooled_arms) or answered_arms
        asks_for_falls = "finish" in question.value.columns and "fell" in question.value.text
        if asks_for_falls and not all(arms[arm].rules.miyako_ochi for arm in answered_arms):
            notes.append(
                tr("Without 都落ち no finish is 'fell'. The column fell leaves such games out.")
            )
        return notes

    def title(self) -> str:
        return tr("Daifugo estimate")

    def setting(self, units: int) -> list[tuple[str, str]]:
        where = self._question.where
        return self._report.setting(units) + (
            [(tr("Rows where"), self._names().expression(where.text))] if where else []
        )

    def sections(self, figures: Figures) -> list[Section]:
        return [_answer_section(self._question, list(figures), self.manifest.arms, self._names())]

    def _names(self) -> ColumnNames:
        return ColumnNames(self.manifest.base_rules)

    def method(self, level: str) -> list[str]:
        sequences = tr("The run could stop early, so the intervals are confidence sequences.")
        pooling = tr(
            "Each mean is over the rows of every variant that fits. Replays and tables with a challenger are left out."
        )
        return [
            interval_method(level),
            *([sequences] if self.stops_early else []),
            *([pooling] if self._question.pooled_arms else []),
            tr("Each interval holds on its own. Rows with a missing value are left out."),
        ]


def _what_is_missing() -> str:
    return tr("A column is missing where its rule is off, and previous_place is in game 1.")


def _group_label(grouping: Expression, code: float) -> str | bool | float:
    if grouping.term.kind is Kind.TEXT:
        return grouping.term.categories[int(code)]
    if grouping.term.kind is Kind.TRUTH:
        return bool(code)
    return int(code) if code == int(code) and abs(code) < 2**53 else code


class AnswerReader(RunReader):
    """A run whose figures and page are the answer to one question, in place of its report."""

    _counts_refusals = False

    def __init__(self, run: RunReader, value: object, by: object, where: object) -> None:
        super().__init__(run.folder, run._workers)
        run.check_has_sets()
        self._run = run
        self._question = Question.read(run.folder.manifest, value, by, where)

    def read_part(self, part: int, columns: Sequence[str] | None = None) -> pa.Table:
        return self._run.read_part(part, columns)

    def analysis(self) -> Answer:
        return Answer(super().analysis(), self._question)

    def command(self, level: float) -> str:
        """Two lines: the command that plays the run again, and the one that asks the question."""
        question = self._question
        options = [word for grouping in question.by for word in ("--by", grouping.text)]
        if question.where:
            options += ["--where", question.where.text]
        if "gave_0" in self.analysis().columns and not self.folder.manifest.record:
            users = [each for each in self.folder.manifest.strategies if each.needs_code]
            options += [word for each in users for word in ("--strategy", each.spec)]
        if level != 0.95:
            options += ["--level", str(level)]
        value = question.value.text
        # A value such as -place would be read as an option unless it follows "--".
        arguments = [*options, "--", value] if value.startswith("-") else [value, *options]
        asking = command_line(["daifugo", "estimate", "DIR", *arguments])
        return f"{super().command(level)}\n{asking}"


def _arm_text(arm: ManifestArm) -> str:
    """Such as `2: exchange=[], replay=true; greedy ×4`. A mixed lineup is given in order."""
    label = ", ".join(f"{name}={value_text(value)}" for name, value in arm.label.items())
    lineup = lineup_text(arm.lineup) if len(arm.strategies) == 1 else ", ".join(arm.lineup)
    return f"{arm.number}: {label}; {lineup}" if label else f"{arm.number}: {lineup}"


def _arm_list(arms: Sequence[ManifestArm]) -> str:
    lines = [_arm_text(arm) for arm in arms[:MAX_ARMS_LISTED]]
    if len(arms) > MAX_ARMS_LISTED:
        lines.append(tr("The run's manifest.json lists the other arms."))
    return "\n".join(f"  {line}" for line in lines)


def _answer_section(
    question: Question, figures: Sequence[Figure], arms: Sequence[ManifestArm], columns: ColumnNames
) -> Section:
    value, *names = (columns.expression(each.text) for each in (question.value, *question.by))
    shown_arms = dict.fromkeys(figure.by["arm"] for figure in figures) if question.by_arm else ()
    figures = [
        replace(
            figure,
            by={
                columns.expression(key): columns.value(key, label)
                for key, label in figure.by.items()
            },
        )
        for figure in figures
    ]
    is_share, style = question.metric.is_share, question.metric.style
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
    notes += [tr("Arm {arm}", arm=_arm_text(arms[number])) for number in shown_arms]
    charts = []
    if len(figures) <= MAX_POINTS_CHARTED:
        charts.append(
            IntervalChart("estimate", title, _series(figures), style, file_name=question.file_name)
        )
    else:
        notes.append(tr("More than {limit} groups get no chart.", limit=MAX_POINTS_CHARTED))
    headline = _headline(figures, style)
    if question.where:  # The headline is also a table's caption, which must stand alone.
        headline += " " + tr(
            "Only rows where {where} count.", where=columns.expression(question.where.text)
        )
    return Section(title, headline, [table], charts, notes)


def _labels(figure: Figure) -> list[str]:
    return list(figure.by.values())


def _named_labels(figure: Figure) -> list[str]:
    """Such as `dealt_jokers = 1`, or for an expression `(place == 1) = true`."""
    return [
        f"{name if name.isidentifier() else f'({name})'} = {label}"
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
