"""What a user asks of a run, checked against the run's columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from daifugo.analysis.games.columns import columns_of
from daifugo.analysis.games.terms import Kind
from daifugo.analysis.questions.expressions import (
    Expression,
    check_condition,
    check_number,
    parse,
)
from daifugo.sim.errors import InputError
from daifugo.sim.language import tr
from daifugo.sim.rules.options import MAX_PLAYERS
from daifugo.sim.runner.manifest import Manifest

MAX_GROUPINGS = 8


@dataclass(frozen=True)
class Question:
    """The mean of `value` in each group of `by`, over the rows for which `where` holds."""

    value: Expression
    by: tuple[Expression, ...]
    where: Expression | None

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

        condition = None if where is None else parse(where, columns)
        if condition:
            check_condition(condition.term, condition.text)
        return cls(averaged, tuple(groupings.values()), condition)

    @property
    def dividers(self) -> list[Expression]:
        """The expressions that decide which rows are averaged together."""
        return [*self.by, self.where] if self.where else [*self.by]

    @property
    def by_arm(self) -> bool:
        return any(grouping.text == "arm" for grouping in self.by)

    @property
    def selects_arms(self) -> bool:
        return self.where is not None and "arm" in self.where.columns

    @property
    def stored_columns(self) -> list[str]:
        """The stored columns that the answer needs."""
        names: list[str] = []
        for expression in (self.value, *self.dividers):
            for name in expression.term.stored:
                is_by_player = name.endswith("_P")
                names += [f"{name[:-1]}{n}" for n in range(MAX_PLAYERS)] if is_by_player else [name]
        return list(dict.fromkeys(names))
