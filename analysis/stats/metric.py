"""What a metric is: the mean of a value over some rows of players' games.

Reports, studies, sweeps and `estimate` all measure these. builtin_metrics.py lists the named ones.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from daifugo.analysis.games.expressions import Expression
from daifugo.analysis.games.sets import Sets
from daifugo.analysis.games.sums import Seats, Sums, players_values, sum_rows
from daifugo.analysis.games.terms import Kind, Term, Values
from daifugo.analysis.stats.estimates import NEGLIGIBLE
from daifugo.analysis.stats.figures import Figures, Style
from daifugo.analysis.stats.intervals import DifferingBlocks
from daifugo.analysis.stats.scales import Shape, evident_scale, scale_of
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.manifest import ManifestArm

# Every table shares out the same values of each of these columns, whatever happens in play.
_SHARED_OUT = {
    *("place", "previous_place", "points", "bonus", "won_set"),
    *("seat", "leads", "distance", "player", "game", "arm"),
}


@dataclass(frozen=True, eq=False)
class Metric:
    """The mean of `value` over the rows for which all of `where` hold. With no rows, it is null."""

    name: str  # This and `by` name its figure in `--json`.
    value: Expression
    where: tuple[Expression, ...] = ()
    by: Mapping[str, Any] = field(default_factory=dict)
    label: str = ""  # This is in English. It may have the field {champion}.
    written_as: Style | None = None  # By default, a condition's mean is a percentage.
    # The value's scale chooses its interval, unless this states the lowest and the highest mean that
    # a set can have. Such a value must have no rare large steps, because it gets Student's t.
    limits: Callable[[Rules], tuple[float, float]] | None = None

    @property
    def key(self) -> tuple[Any, ...]:
        return self.name, *self.by.items()

    @property
    def terms(self) -> list[Term]:
        return [each.term for each in (self.value, *self.where)]

    @property
    def is_share(self) -> bool:
        return self.value.term.kind is Kind.TRUTH

    @property
    def style(self) -> Style:
        return self.written_as or ("percent" if self.is_share else "number")

    @property
    def change_style(self) -> Style:
        """The style of a difference in this metric."""
        return "percent change" if "percent" in self.style else "change"

    def sums(self, sets: Sets) -> Sums:
        """Measure each set."""
        return self._sums([term.values(sets) for term in self.terms])

    def sums_of_players(self, seats: Seats) -> Sums:
        """Measure each block, over some of its players in several arms."""
        return self._sums([players_values(term, seats) for term in self.terms])

    def _sums(self, values: Sequence[Values]) -> Sums:
        needs_squares = self.limits is None and evident_scale(self.value.term) is None
        return sum_rows(values[0], values[1:], needs_squares)

    def is_exact(self, arm: ManifestArm, groupings: Sequence[Expression] = ()) -> bool:
        """Whether the rules fix the mean, as they do that of `place == 1` among whole tables."""
        dividing = {name for each in (*self.where, *groupings) for name in each.columns}
        if len(arm.strategies) == 1:
            dividing.discard("strategy")
        read = self.value.columns
        # A table's sum of `set_points` is fixed too, but not how it is divided.
        is_shared_out = (len(read) == 1 and read <= _SHARED_OUT) or self.value.text == "set_points"
        return is_shared_out and dividing <= {"set", "arm", "game"}

    def differing(self, blocks: int, arms: Iterable[tuple[Rules, float]]) -> DifferingBlocks:
        """Pair a count of differing blocks with the range of a weighted sum of this metric.

        `arms` has the rules and the weight of each arm in the sum.
        """
        lower_limit = upper_limit = 0.0
        for rules, weight in arms:
            low, high = self.bounds(rules)
            lower_limit += min(weight * low, weight * high)
            upper_limit += max(weight * low, weight * high)
        return DifferingBlocks(blocks, lower_limit, upper_limit)

    def bounds(self, rules: Rules) -> tuple[float, float]:
        """The lowest and the highest mean that a set can have."""
        if self.limits:
            return self.limits(rules)
        scale = scale_of(self.value.term, rules)
        # Each event takes a card, so a count has an end too.
        is_count = scale.shape is Shape.COUNT
        return (replace(scale, limits=(0, rules._cards_dealt)) if is_count else scale).bounds

    def add_figure(
        self, figures: Figures, sums: Sums, rules: Rules, *, is_exact: bool = False, family: int = 1
    ) -> None:
        """Add the mean, from a tally's sums, with the interval that suits the value."""
        if is_exact or self.limits or not sums.rows.value:
            figures.estimate(self.name, sums.mean, sums.rows.value, family, **self.by)
        else:
            scale = scale_of(self.value.term, rules)
            figure = scale.figure(figures, scale.sums_in_steps(sums), family=family)
            figures.include(replace(figure, metric=self.name, by=dict(self.by)))

    def add_figure_against_par(
        self, figures: Figures, sums: Sums, rules: Rules, off_par: int | None, family: int = 1
    ) -> None:
        """Like `add_figure`, for a player who takes every seat in turn, and so is often at par.

        `off_par` counts the blocks that were not. It is None if none can be, by construction.
        """
        differing = None if off_par is None else self.differing(off_par, [(rules, 1)])
        # Wilson's interval allows for a share that all the blocks agree on, and others do not.
        all_agree = not self.is_share and sums.mean.standard_error < NEGLIGIBLE
        if differing is None or differing.are_rare(figures.units) or all_agree:
            figures.paired(self.name, sums.mean, sums.rows.value, differing, family, **self.by)
        else:
            self.add_figure(figures, sums, rules, family=family)

    def labelled(self, by: Mapping[str, Any]) -> "Metric":
        """The same metric, with these entries at the start of its figure's `by`."""
        return replace(self, by={**by, **self.by})
