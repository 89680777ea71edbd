"""What a sweep measures in each of its cells: a named metric, or a user's own expression."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from daifugo.analysis.games.columns import COMMON_COLUMNS
from daifugo.analysis.games.expressions import check_condition, check_number, parse
from daifugo.analysis.games.sets import Array, Blocks, Sets
from daifugo.analysis.games.sums import Seats, Sums
from daifugo.analysis.games.terms import Term
from daifugo.analysis.stats.estimates import Quantity, Tally
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.stats.metric import Metric
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.manifest import CHALLENGED, REDRAWN, SWAPPED, ManifestArm

_NAMED = re.compile(r"\s*([^=＝<>!()]+?)\s*[=＝](?![=＝])(.*)", re.DOTALL)
_WHERE = re.compile(r"\swhere\s", re.IGNORECASE)


@dataclass
class Variant:
    """One cell of a sweep: its own arm, and the numbers of its further arms, by way of playing."""

    arm: ManifestArm
    further: dict[str, list[int]] = field(default_factory=dict)
    challenger: str | None = None

    @property
    def challenger_is_the_field(self) -> bool:
        return self.arm.strategies == [self.challenger]


def variants_of(arms: Sequence[ManifestArm], cells: int) -> list[Variant]:
    """The cells' own arms come first. The arms of each further way follow, cell after cell."""
    variants = [Variant(arm) for arm in arms[:cells]]
    number = cells
    while number < len(arms):
        first = arms[number]
        way = REDRAWN if first.redraws else SWAPPED if SWAPPED in first.label else CHALLENGED
        for variant in variants:
            size = 1 if way == REDRAWN else len(variant.arm.lineup)
            variant.further[way] = list(range(number, number + size))
            variant.challenger = (
                first.label["challenger"] if way == CHALLENGED else variant.challenger
            )
            number += size
    return variants


class CellSets:
    """The sets of some cells whose rules are alike enough to be measured as one."""

    def __init__(self, blocks: Blocks, variants: Sequence[Variant]) -> None:
        self._blocks, self._variants = blocks, variants
        self.cells = [variant.arm.number for variant in variants]

    @cached_property
    def own(self) -> Sets:
        return self._blocks.together(self.cells)

    def played(self, way: str) -> Seats:
        """The further arms of one way. In the n-th, player n is the one who counts."""
        by_player = zip(*(variant.further[way] for variant in self._variants), strict=True)
        return [(self._blocks.together(arms), [player]) for player, arms in enumerate(by_player)]


def sums_of(tally: Tally) -> Sums:
    return Sums(*(tally[name] for name in Sums._fields))


class Outcome:
    """A metric's mean at a table of the field. Other kinds of outcome change some of these steps."""

    needs: tuple[str, ...] = ()  # The further ways in which each cell must be played.
    is_a_mean = True  # Whether it is the `total` that it measures, over the `rows`.

    def __init__(self, metric: Metric) -> None:
        self.metric, self.name = metric, metric.name

    @property
    def reads_only_common_columns(self) -> bool:
        """If so, it has the same value for the same games, whatever the other rules are."""
        read = (name for each in (self.metric.value, *self.metric.where) for name in each.columns)
        return bool(self.metric.label) or COMMON_COLUMNS.keys() >= set(read)

    def measure(self, sets: CellSets) -> Mapping[str, Any]:
        """Some numbers for each set, of which `value` is a function."""
        return self.metric.sums(sets.own)._asdict()

    def by_set(self, measured: Mapping[str, Array]) -> Array:
        """Each set's own result. Two cells differ in a set if this does."""
        return Sums(**measured).mean_by_set

    def clusters(self, trainings: Array) -> Array:
        """The independent groups of sets, given each set's training."""
        return trainings

    def par(self, rules: Rules) -> float:
        """What `by_set` is if the challenger plays as its field does."""
        return 0

    def is_fixed_in(self, variant: Variant) -> bool:
        """Whether every possible set gives the cell the same value."""
        return False

    def value(self, tally: Tally) -> Quantity | None:
        return sums_of(tally).mean if tally["rows"].value else None

    def add_figure(
        self, figures: Figures, tally: Tally, variant: Variant, by: Mapping[str, Any]
    ) -> None:
        arm, metric = variant.arm, self.metric.labelled(by)
        metric.add_figure(figures, sums_of(tally), arm.rules, is_exact=metric.is_exact(arm))


class ChallengerOutcome(Outcome):
    """A metric's mean for the challenger, over every seat."""

    needs: tuple[str, ...] = (CHALLENGED,)

    def measure(self, sets: CellSets) -> Mapping[str, Any]:
        return self.metric.sums_of_players(sets.played(CHALLENGED))._asdict()

    def par(self, rules: Rules) -> float:
        return 1 / rules.players if self.metric.is_share else 0

    def is_fixed_in(self, variant: Variant) -> bool:
        return variant.challenger_is_the_field

    def add_figure(
        self, figures: Figures, tally: Tally, variant: Variant, by: Mapping[str, Any]
    ) -> None:
        off_par = None if self.is_fixed_in(variant) else tally.counts["off par"]
        metric, sums = self.metric.labelled(by), sums_of(tally)
        metric.add_figure_against_par(figures, sums, variant.arm.rules, off_par)


def measure_cells(outcome: Outcome, groups: Sequence[CellSets], blocks: int) -> dict[str, Array]:
    """An outcome's measurements, each indexed [cell, block]."""
    shape = sum(len(sets.cells) for sets in groups), blocks
    measured: dict[str, Array] = {}
    for sets in groups:
        for key, values in outcome.measure(sets).items():
            if key not in measured:
                measured[key] = np.empty(shape, np.float64)
            measured[key][sets.cells] = (
                np.reshape(values, (-1, blocks)) if np.ndim(values) else values
            )
    return measured


def name_and_expression(text: str) -> tuple[str, str]:
    """Split NAME=EXPR. Any other text is a metric's name, or an expression that is its own name."""
    named = _NAMED.fullmatch(text)
    return (named[1], named[2].strip()) if named else (text.strip(), "")


def own_outcome(name: str, text: str, columns: Mapping[str, Term]) -> Outcome:
    """`text` is an expression, and perhaps the word `where` and a condition."""
    try:
        value, *conditions = (parse(part, columns) for part in _WHERE.split(text, maxsplit=1))
        check_number(value.term, value.text)
        for condition in conditions:
            check_condition(condition.term, condition.text)
        if not value.columns:
            raise InputError(tr("It names no column. To compare two things, write ==."))
    except InputError as error:
        raise InputError(
            tr("The outcome {name}: {problem}", name=shortened(name), problem=error)
        ) from None
    return Outcome(Metric(name, value, tuple(conditions)))
