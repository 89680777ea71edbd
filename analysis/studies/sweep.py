"""The analysis of a sweep: main effects and two-way interactions, contrasted within blocks.

All the cells are measured at once, in arrays. Each effect has a tally of its own value in each
block, so nothing grows with the square of the cells.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from daifugo.analysis import builtin_metrics
from daifugo.analysis.base import SetsAnalysis, Tallies
from daifugo.analysis.games.columns import RULE_SET, columns_of, common_facts
from daifugo.analysis.games.sets import Array, Blocks, lineup_text
from daifugo.analysis.render.page import Section
from daifugo.analysis.render.rule_names import champion_title, rules_text
from daifugo.analysis.stats.estimates import NEGLIGIBLE, Quantity, TallyStack
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.stats.intervals import DifferingBlocks
from daifugo.analysis.stats.metric import Metric
from daifugo.analysis.studies.contrasts import (
    FIELD,
    Contrast,
    factorial_contrasts,
    one_at_a_time_contrasts,
    one_at_a_time_contrasts_in_fields,
)
from daifugo.analysis.studies.outcomes import (
    CellSets,
    ChallengerOutcome,
    Outcome,
    Variant,
    measure_cells,
    name_and_expression,
    own_outcome,
    variants_of,
)
from daifugo.analysis.studies.skill import SKILL_OUTCOMES, GamesToTell
from daifugo.analysis.studies.sweep_report import SweepReport
from daifugo.sim.errors import InputError, shortened, unknown
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.names import folded
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.manifest import JobDescription

_EFFECTS = ("main_effect", "interaction", "effect_by_strategy")  # No outcome may have these names.


def named_outcomes() -> dict[str, Outcome]:
    of_field = map(Outcome, (*builtin_metrics.SWEEP_OUTCOMES, *builtin_metrics.FURTHER_OUTCOMES))
    of_challenger = map(ChallengerOutcome, builtin_metrics.CHALLENGER_OUTCOMES)
    return {outcome.name: outcome for outcome in (*of_field, *of_challenger, *SKILL_OUTCOMES)}


def outcomes_of(job: JobDescription, has_challenger: bool) -> list[Outcome]:
    """Those that a sweep was given, or else the standard ones. A wrong one is refused."""
    named = named_outcomes()
    outcomes: dict[str, Outcome] = {}
    standard = builtin_metrics.SWEEP_OUTCOMES + builtin_metrics.CHALLENGER_OUTCOMES * has_challenger
    for text in job.design.get("outcome") or [metric.name for metric in standard]:
        name, expression = name_and_expression(text)
        if not expression and name in named:
            outcome = named[name]
        else:
            columns = columns_of(job)
            if not expression and name.isidentifier() and folded(name) not in map(folded, columns):
                raise unknown(tr("outcome"), name, [*named, *columns])
            outcome = own_outcome(name, expression or name, columns)
        if name in (*outcomes, *_EFFECTS):
            raise InputError(
                tr("The name {name} is taken. Give the outcome another.", name=shortened(name))
            )
        outcomes[name] = outcome
    return list(outcomes.values())


class CellsAnalysis(SetsAnalysis):
    """Some outcomes, measured in each cell of a run."""

    @cached_property
    def variants(self) -> list[Variant]:
        return variants_of(self.arms, self.design.get("cells", 1))

    @cached_property
    def outcomes(self) -> Sequence[Outcome]:
        return outcomes_of(self.manifest, self.variants[0].challenger is not None)

    def metrics(self) -> list[Metric]:
        return [outcome.metric for outcome in self.outcomes]

    @cached_property
    def _alike(self) -> list[list[Variant]]:
        groups: dict[Hashable, list[Variant]] = defaultdict(list)
        for variant in self.variants:
            groups[common_facts(variant.arm.rules)].append(variant)
        return list(groups.values())

    def measured(
        self, blocks: Blocks, outcomes: Iterable[Outcome]
    ) -> Iterable[tuple[Outcome, dict[str, Array], Array]]:
        """Each outcome, with its measurements by cell and block, and each block's cluster or None."""
        together = [CellSets(blocks, variants) for variants in self._alike]
        for outcome in outcomes:
            groups = together
            if not outcome.reads_only_common_columns:
                groups = [CellSets(blocks, [variant]) for variant in self.variants]
            clusters = None if blocks.trainings is None else outcome.clusters(blocks.trainings)
            yield outcome, measure_cells(outcome, groups, len(blocks)), clusters

    def tally(self, table: pa.Table) -> Tallies:
        tallies: Tallies = {}
        for outcome, measured, clusters in self.measured(
            Blocks(table, self.manifest), self.outcomes
        ):
            off_par = outcome.by_set(measured) - self._pars[outcome]
            tallies[outcome.name] = TallyStack(measured, {"off par": _differing(off_par)}, clusters)
            tallies |= self.tally_effects(outcome, off_par, clusters)
        return tallies

    @cached_property
    def _pars(self) -> dict[Outcome, Array]:
        rule_sets = [variant.arm.rules for variant in self.variants]
        return {
            o: np.array([[o.par(rules)] for rules in rule_sets], np.float64) for o in self.outcomes
        }

    def tally_effects(self, outcome: Outcome, by_set: Array, clusters: Array) -> Tallies:
        return {}


def _differing(differences: Array) -> Array:
    """For each row, the number of blocks in which it is more than rounding."""
    return np.count_nonzero(abs(differences) > NEGLIGIBLE, axis=1)


def _stack(tallies: Tallies, key: Hashable) -> TallyStack:
    stack = tallies[key]
    assert isinstance(stack, TallyStack)
    return stack


class Sweep(CellsAnalysis):
    @property
    def _fields(self) -> list[str]:
        """The fields, if they are varied. An effect that is declared under that name is on or off."""
        return [value for value in self.design["vary"].get(FIELD, []) if isinstance(value, str)]

    @cached_property
    def _contrasts(self) -> list[Contrast]:
        cells = [variant.arm for variant in self.variants]
        if not self.design["one_at_a_time"]:
            return list(factorial_contrasts(cells, self.design["vary"], self._fields))
        base = self.manifest.rules | {effect.name: effect.on for effect in self.rules.effects}
        if "rule_sets" in self.design:
            base[RULE_SET] = self.design["vary"][RULE_SET][0]
        if self._fields:
            return list(one_at_a_time_contrasts_in_fields(cells, base, self._fields))
        return list(one_at_a_time_contrasts(cells, base))

    @cached_property
    def _weights(self) -> Array:
        """These are indexed [contrast, cell]."""
        return np.array([contrast.weights for contrast in self._contrasts], np.float64)

    def tally_effects(self, outcome: Outcome, by_set: Array, clusters: Array) -> Tallies:
        effects = self._weights @ by_set
        stack = TallyStack({"effect": effects}, {"differ": _differing(effects)}, clusters)
        return {("effects", outcome.name): stack}

    def second_pass(self, tallies: Tallies) -> Callable[[pa.Table], Tallies] | None:
        """If a cell has as many rows in every set, its mean is that of its sets' own means.

        For any other outcome, what a set adds to a cell's value is known only to first order, from
        the gradient at the whole run's sums (the delta method).
        """
        gradients = {}
        for outcome in self.outcomes:
            stack = _stack(tallies, outcome.name)
            rows = stack.index["rows"]
            if not outcome.is_a_mean or stack.moments[:, rows, rows].any():
                gradients[outcome] = np.zeros_like(stack.sums)
                for cell, value in enumerate(self._values(outcome, stack)):
                    gradients[outcome][cell] = value.gradient * stack.units if value else 0
        return partial(self._tally_to_first_order, gradients) if gradients else None

    def _tally_to_first_order(self, gradients: Mapping[Outcome, Array], table: pa.Table) -> Tallies:
        tallies: Tallies = {}
        for outcome, measured, clusters in self.measured(Blocks(table, self.manifest), gradients):
            by_set = np.einsum("cm,mcb->cb", gradients[outcome], list(measured.values()))
            effects = {"effect": self._weights @ by_set}
            tallies["to first order", outcome.name] = TallyStack(effects, {}, clusters)
        return tallies

    def _values(self, outcome: Outcome, stack: TallyStack) -> list[Quantity | None]:
        return [outcome.value(stack.of(cell)) for cell in range(len(self.variants))]

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        values, known = {}, {}
        for outcome in self.outcomes:
            in_cells = self._values(outcome, _stack(tallies, outcome.name))
            values[outcome] = np.array(
                [each.value if each else math.nan for each in in_cells], float
            )
            known[outcome] = ~self._weights[:, np.isnan(values[outcome])].any(axis=1)
        # The Bonferroni family is all the cross-checks' effects, or all the other effects.
        families: Counter[bool] = Counter()
        for outcome in self.outcomes:
            families[self._is_cross_check(outcome)] += int(known[outcome].sum())
        for outcome in self.outcomes:
            family = families[self._is_cross_check(outcome)]
            self._add_effects(figures, outcome, tallies, values[outcome], family)
        for outcome in self.outcomes:
            stack = _stack(tallies, outcome.name)
            for cell, variant in enumerate(self.variants):
                outcome.add_figure(figures, stack.of(cell), variant, variant.arm.label)

    def _is_cross_check(self, outcome: Outcome) -> bool:
        return "outcome" not in self.design and outcome.metric in builtin_metrics.CROSS_CHECKS

    def _add_effects(
        self, figures: Figures, outcome: Outcome, tallies: Tallies, values: Array, family: int
    ) -> None:
        cells, effects = _stack(tallies, outcome.name), _stack(tallies, ("effects", outcome.name))
        varying = tallies.get(("to first order", outcome.name), effects)
        assert isinstance(varying, TallyStack)
        rows = cells.sums[:, cells.index["rows"]]
        bounds = np.array([outcome.metric.bounds(each.arm.rules) for each in self.variants], float)
        is_exact = self._exactness(outcome)
        for n, (name, labels, weights) in enumerate(self._contrasts):
            by, used = {"outcome": outcome.name, **labels}, weights != 0
            estimate, fewest_rows = math.fsum(weights[used] * values[used]), rows[used].min()
            if math.isnan(estimate):
                figures.missing(name, **by)
                continue
            mean = varying.of(n)["effect"] / varying.units
            effect = Quantity(mean.tally, estimate, mean.gradient)
            if isinstance(outcome, GamesToTell):  # No set has a value of its own.
                figures.estimate(name, effect, fewest_rows, family, **by)
                continue
            # A set counts for more in a mean over fewer rows than there are sets.
            ends = weights[:, None] * bounds * max(cells.units / fewest_rows, 1)
            limits = ends.min(axis=1).sum(), ends.max(axis=1).sum()
            differing = DifferingBlocks(int(effects.counts["differ"][n]), *map(float, limits))
            figures.paired(
                name, effect, fewest_rows, None if is_exact(weights) else differing, family, **by
            )

    def _exactness(self, outcome: Outcome) -> Callable[[Array], bool]:
        """What says, of a contrast's weights, whether every possible set gives it the same value."""
        is_fixed = np.array(list(map(outcome.is_fixed_in, self.variants)), bool)
        # The built-in strategies play the same games whatever the bonus is, but a user's may read it.
        ignores_bonus = (
            outcome.reads_only_common_columns
            and not any(term.counts_bonus for term in outcome.metric.terms)
            and all(strategy.origin == "built-in" for strategy in self.manifest.strategies)
        )

        def is_exact(weights: Array) -> bool:
            # It is exactly 0 if the weights cancel among the cells that play the same games.
            cancels = (abs(np.bincount(self._same_but_for_bonus, weights)) < NEGLIGIBLE).all()
            return bool(is_fixed[weights != 0].all() or (ignores_bonus and cancels))

        return is_exact

    @cached_property
    def _same_but_for_bonus(self) -> Array:
        """For each cell, the first cell that has the same options apart from the bonus."""
        first: dict[str, int] = {}
        labels = (
            str([item for item in variant.arm.label.items() if item[0] != "last_game_bonus"])
            for variant in self.variants
        )
        return np.array([first.setdefault(each, n) for n, each in enumerate(labels)], np.int64)

    @property
    def _most_players(self) -> int:
        """The size of the largest table, whose titles the report uses for the places."""
        return max(len(variant.arm.lineup) for variant in self.variants)

    def title(self) -> str:
        return tr("Rule sweep")

    def players(self) -> str:
        lineup = self.arms[0].lineup
        field = lineup[0] if len(set(lineup)) == 1 else lineup_text(lineup)
        if self._fields:
            field = tr("{fields}, each in turn", fields=" / ".join(self._fields))
        if challenger := self.variants[0].challenger:
            return tr("{field}, challenged by {challenger}", field=field, challenger=challenger)
        return field

    def rules_lines(self) -> list[tuple[str, str]]:
        if "rule_sets" not in self.design:
            return super().rules_lines()
        texts = {
            name: rules_text(DAIFUGO.change(Rules(), options))
            for name, options in self.design["rule_sets"].items()
        }
        named = (
            text if text.startswith(name) else f"{name}: {text}" for name, text in texts.items()
        )
        return [(tr("Rules"), " / ".join(named))]

    def varied_options(self) -> set[str]:
        """Those asked for, and any that follow them, as the exchange follows the players."""
        return set(self.design["vary"]).union(*(each.arm.options for each in self.variants))

    def sections(self, figures: Figures) -> list[Section]:
        own_effects = {effect.name for each in self.variants for effect in each.arm.rules.effects}
        report = SweepReport(figures, self.design["vary"], self._most_players, own_effects)
        return report.sections(self.metrics())

    def method(self, level: str) -> list[str]:
        on_fields = tr(
            "A rule's main effect is its mean over the fields. An effect that is clear in only some "
            "fields need not differ between them: its interaction with the strategy tests that."
        )
        if "outcome" in self.design:
            on_intervals = tr(
                "Brackets hold {level} intervals over sets. The effects hold together (Bonferroni).",
                level=level,
            )
        else:
            on_intervals = tr(
                "Brackets hold {level} intervals over sets. The effects hold together "
                "(Bonferroni) in two families: those on the {champion} coming last and on sets "
                "won, and all the others.",
                level=level,
                champion=champion_title(self._most_players),
            )
        return [
            *([on_fields] if self._fields else []),
            tr(
                "Every cell plays the same shuffles wherever the deck allows. A rule that "
                "these players ignore may still matter to others."
            ),
            on_intervals,
        ]
