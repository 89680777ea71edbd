"""The analysis of a sweep: main effects and two-way interactions, contrasted within blocks."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any

from daifugo.analysis.base import SetsAnalysis, Tallies
from daifugo.analysis.games.sets import Array, Blocks, Sets, lineup_text, per_set
from daifugo.analysis.render.page import (
    Cell,
    IntervalChart,
    Section,
    Style,
    TextTable,
    shown,
    table_cell,
)
from daifugo.analysis.render.rule_names import (
    champion_title,
    options_text,
    value_label,
)
from daifugo.analysis.render.tables import by_label
from daifugo.analysis.stats.estimates import (
    NEGLIGIBLE,
    Measurements,
    Tally,
    count_differing,
)
from daifugo.analysis.stats.figures import Figure, Figures, clear_sign
from daifugo.analysis.stats.intervals import (
    DifferingBlocks,
)
from daifugo.analysis.studies import outcomes
from daifugo.analysis.studies.contrasts import (
    FIELD,
    Contrast,
    factorial_contrasts,
    one_at_a_time_contrasts,
    one_at_a_time_contrasts_in_fields,
)
from daifugo.analysis.studies.outcomes import SetOutcome, points_range
from daifugo.sim.language import tr, translatable
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import option_name
from daifugo.sim.runner.manifest import ManifestArm

MAX_CELLS_SHOWN = 16


def _edge(sets: Sets) -> Array:
    """The challenger's points in each set, less the mean of the other players' points."""
    own_points = per_set(sets.points[sets.arm.label["player"]])
    all_points = sum(sets.rules.points) * sets.games
    # This is own - (all - own) / (players - 1), over a common denominator.
    return (sets.players * own_points - all_points) / (sets.players - 1)


# The challenger takes each seat in turn, so these denominators count all its seatings.
EDGE = SetOutcome(
    name="challenger_edge",
    heading=translatable("Challenger's edge (points a game)"),
    style="change",
    total=_edge,
    denominator=lambda rules: rules.games_per_set * rules.players,
    limits=lambda rules: (-points_range(rules), points_range(rules)),
)
SET_WINS = SetOutcome(
    name="challenger_set_win_rate",
    heading=translatable("Sets won by the challenger"),
    style="percent",
    total=lambda sets: sets.won_set[sets.arm.label["player"]],
    denominator=lambda rules: rules.players,
    counts_bonus=True,
)
_FIELD_OUTCOMES = (
    outcomes.MIYAKO_OCHI,
    outcomes.CHAMPION_LAST,
    outcomes.FIRST_PLAYER,
    outcomes.SEAT_GAP,
    outcomes.MOBILITY,
    outcomes.BOTTOM_TO_TOP,
    outcomes.LENGTH,
)
_CHALLENGER_OUTCOMES = (EDGE, SET_WINS)
# These are cross-checks on the other outcomes, and their effects are a family of their own.
_CROSS_CHECKS = (outcomes.CHAMPION_LAST, outcomes.SEAT_GAP, SET_WINS)


def _par(outcome: SetOutcome, rules: Rules) -> float:
    """What every set gives a challenger that plays as its field does. It is 0 for other outcomes."""
    return 1 / rules.players if outcome is SET_WINS else 0


class Sweep(SetsAnalysis):
    @property
    def _cells(self) -> list[ManifestArm]:
        """One arm for each combination of the options' values. The field has every seat."""
        return self.arms[: self.design["cells"]]

    @property
    def _challenges(self) -> list[ManifestArm]:
        """The arms with a challenger: for each cell in order, one for each of its seats."""
        return self.arms[self.design["cells"] :]

    @property
    def _fields(self) -> list[str]:
        """The fields, if they are varied. An effect that is declared under that name is on or off."""
        return [value for value in self.design["vary"].get(FIELD, []) if isinstance(value, str)]

    @property
    def _outcomes(self) -> tuple[SetOutcome, ...]:
        return (*_FIELD_OUTCOMES, *_CHALLENGER_OUTCOMES) if self._challenges else _FIELD_OUTCOMES

    def measure(self, blocks: Blocks) -> Mapping[Any, Measurements]:
        cells = {cell.number: blocks[cell.number] for cell in self._cells}
        groups = {outcome: outcome.measure(cells) for outcome in _FIELD_OUTCOMES}
        if self._challenges:
            groups |= self._measure_challenger(blocks)
        for outcome, group in groups.items():
            for n, contrast in self._measurable(outcome):
                terms = [
                    (group[cell] - _par(outcome, self.arms[cell].rules)) * weight
                    for cell, weight in contrast.weights.items()
                ]
                group["differ", n] = count_differing(sum(terms))
        return groups

    def _measure_challenger(self, blocks: Blocks) -> dict[SetOutcome, dict[Any, Any]]:
        groups: dict[SetOutcome, dict[Any, Any]] = {o: {"sets": 1} for o in _CHALLENGER_OUTCOMES}
        arms = iter(self._challenges)
        for cell in self._cells:
            seatings = [blocks[next(arms).number] for _ in range(cell.rules.players)]
            for outcome, group in groups.items():
                mean: Array = sum(map(outcome.total, seatings)) / outcome.denominator(cell.rules)
                group[cell.number] = mean
                group["off par", cell.number] = count_differing(mean - _par(outcome, cell.rules))
        return groups

    def _measurable(self, outcome: SetOutcome) -> list[tuple[int, Contrast]]:
        """The contrasts, with their numbers, whose cells all have a value of the outcome."""
        known = {cell.number for cell in self._cells if outcome.denominator(cell.rules)}
        return [(n, c) for n, c in enumerate(self._contrasts) if c.weights.keys() <= known]

    def _challenger_is_the_field(self, cell: int) -> bool:
        return self.arms[cell].strategies == [self._challenges[0].label["challenger"]]

    @cached_property
    def _same_but_for_bonus(self) -> list[int]:
        """For each cell, the first cell that has the same options apart from the bonus."""
        labels = [
            {option: value for option, value in cell.label.items() if option != "last_game_bonus"}
            for cell in self._cells
        ]
        return [labels.index(label) for label in labels]

    def _is_exact(self, outcome: SetOutcome, contrast: Contrast) -> bool:
        """Whether every possible set gives the contrast the same value."""
        if outcome in _CHALLENGER_OUTCOMES and all(
            map(self._challenger_is_the_field, contrast.weights)
        ):
            return True
        # The built-in strategies play the same games whatever the bonus is, but a user's may read it.
        all_built_in = all(strategy.origin == "built-in" for strategy in self.manifest.strategies)
        if outcome.counts_bonus or not all_built_in:
            return False
        # The contrast is exactly 0 if its weights cancel among the cells that play the same games.
        net: defaultdict[int, float] = defaultdict(float)
        for cell, weight in contrast.weights.items():
            net[self._same_but_for_bonus[cell]] += weight
        return all(abs(weight) < NEGLIGIBLE for weight in net.values())

    @cached_property
    def _contrasts(self) -> list[Contrast]:
        if not self.design["one_at_a_time"]:
            return list(factorial_contrasts(self._cells, self.design["vary"], self._fields))
        base = self.manifest.rules | {effect.name: effect.on for effect in self.rules.effects}
        if self._fields:
            return list(one_at_a_time_contrasts_in_fields(self._cells, base, self._fields))
        return list(one_at_a_time_contrasts(self._cells, base))

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        measurable = {outcome: dict(self._measurable(outcome)) for outcome in self._outcomes}
        for outcome, known in measurable.items():
            tally = tallies[outcome]
            # The Bonferroni family is all the cross-checks' effects, or all the other effects.
            family = sum(
                len(contrasts)
                for other, contrasts in measurable.items()
                if (other in _CROSS_CHECKS) == (outcome in _CROSS_CHECKS)
            )
            for n, contrast in enumerate(self._contrasts):
                by = {"outcome": outcome.name, **contrast.by}
                if n not in known:
                    figures.missing(contrast.metric, **by)
                    continue
                terms = [(self.arms[c].rules, weight) for c, weight in contrast.weights.items()]
                denominator = figures.units * min(outcome.denominator(rules) for rules, _ in terms)
                differing = None
                if not self._is_exact(outcome, contrast):
                    differing = outcome.differing(tally.counts["differ", n], terms)
                figures.paired(
                    contrast.metric, contrast.estimate(tally), denominator, differing, family, **by
                )
        for outcome, cell in product(self._outcomes, self._cells):
            if outcome in _CHALLENGER_OUTCOMES:
                self._add_challenge(figures, tallies[outcome], outcome, cell)
            else:
                outcome.add_figure(figures, tallies[outcome], cell.number, cell.rules, **cell.label)

    def _add_challenge(
        self, figures: Figures, tally: Tally, outcome: SetOutcome, cell: ManifestArm
    ) -> None:
        differing = None
        if not self._challenger_is_the_field(cell.number):
            differing = DifferingBlocks(
                tally.counts["off par", cell.number], *outcome.limits(cell.rules)
            )
        add = figures.paired_share if outcome.style == "percent" else figures.paired
        mean, denominator = (
            tally[cell.number] / tally["sets"],
            figures.units * outcome.denominator(cell.rules),
        )
        add(outcome.name, mean, denominator, differing, **cell.label)

    @property
    def _most_players(self) -> int:
        """The size of the largest table, whose titles the report uses for the places."""
        return max(cell.rules.players for cell in self._cells)

    def title(self) -> str:
        return tr("Rule sweep")

    def players(self) -> str:
        lineup = self.arms[0].lineup
        field = lineup[0] if len(set(lineup)) == 1 else lineup_text(lineup)
        if self._fields:
            field = tr("{fields}, each in turn", fields=" / ".join(self._fields))
        if not self._challenges:
            return field
        challenger = self._challenges[0].label["challenger"]
        return tr("{field}, challenged by {challenger}", field=field, challenger=challenger)

    def varied_options(self) -> set[str]:
        """Those asked for, and any that follow them, as the exchange follows the players."""
        return set(self.design["vary"]).union(*(cell.options for cell in self._cells))

    def sections(self, figures: Figures) -> list[Section]:
        return [self._section(figures, outcome) for outcome in self._outcomes]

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
            "last_game_bonus": tr(
                "last_game_bonus is outside points a game. It shows only in who wins the set."
            ),
        }
        return [note for option, note in notes.items() if option in self.design["vary"]]

    def _section(self, figures: Figures, outcome: SetOutcome) -> Section:
        players = self._most_players

        def change(figure: Figure) -> str:
            """Name the one change of a main effect, or the two of an interaction."""
            changes = []
            for prefix in ("", "other_"):
                option = figure.by.get(f"{prefix}option")
                if option == FIELD and self._fields:
                    before, after = figure.by[f"{prefix}baseline"], figure.by[f"{prefix}value"]
                    changes.append(f"{tr('strategy')} {before} → {after}")
                elif option:
                    before = value_label(option, figure.by[f"{prefix}baseline"], players)
                    after = value_label(option, figure.by[f"{prefix}value"], players)
                    changes.append(f"{option_name(option)} {before} → {after}")
            return " × ".join(changes)

        def cell(figure: Figure) -> str:
            options = dict(figure.by)
            field = [options.pop(FIELD)] if self._fields else []
            return ", ".join([*field, options_text(options, players) or tr("The base rules")])

        def size(figure: Figure) -> float:
            return abs(figure.estimate or 0)

        title, heading = outcome.label(players), tr("Effect")
        main = by_label(figures.select("main_effect", outcome=outcome.name), change)
        effects = main | by_label(figures.select("interaction", outcome=outcome.name), change)
        rows: list[list[str | Cell]] = [
            [name, table_cell(figure, outcome.change_style)] for name, figure in effects.items()
        ]
        tables = [TextTable([tr("Change"), heading], rows)]
        notes = []
        if outcome is outcomes.MIYAKO_OCHI:
            last = outcomes.CHAMPION_LAST
            beside = {
                change(f): table_cell(f, last.change_style)
                for f in figures
                if f.by.get("outcome") == last.name and f.metric != "effect_by_strategy"
            }
            rows = [
                [name, table_cell(figure, outcome.change_style), beside[name]]
                for name, figure in effects.items()
            ]
            tables = [TextTable([tr("Change"), title, last.label(players)], rows)]
            notes.append(
                tr(
                    "A rule can change how often a fall is counted without changing how often the "
                    "{champion} comes last, so both effects are given.",
                    champion=champion_title(self._most_players),
                )
            )
        if outcome is (EDGE if self._challenges else outcomes.SEAT_GAP):
            notes += self._notes_on_units()
        cells = figures.select(outcome.name)
        if len(cells) <= MAX_CELLS_SHOWN:
            tables.append(
                TextTable(
                    [tr("Cell"), title],
                    [[cell(f), table_cell(f, outcome.style)] for f in cells],
                )
            )
        known = {name: figure for name, figure in main.items() if figure.estimate is not None}
        if any(figure.estimate is None for figure in effects.values()):
            notes.append(
                tr(
                    "A dash marks an effect that needs a cell where this has no value: 都落ち is off, "
                    "or a set is one game."
                )
            )
        clear = [figure for figure in known.values() if clear_sign(figure)]
        if not known:
            answer = tr("No effect on this can be measured here.")
            return Section(title, answer, tables, notes=notes)
        if clear:
            largest = max(clear, key=size)
            name, amount = change(largest), shown(largest, outcome.change_style)
            answer = tr(
                "Of the main effects that are clear of zero, the largest in absolute size is "
                "{name}: {amount}.",
                name=name,
                amount=amount,
            )
        else:
            answer = tr("No main effect is clear of zero.")
        series = {"": known}
        if in_fields := figures.select("effect_by_strategy", outcome=outcome.name):
            by_field = EffectsByField(in_fields, change)
            tables = by_field.tables(outcome.change_style) + tables
            if any(by_field.series.values()):
                answer, series = by_field.answer(), by_field.series
        chart = IntervalChart(outcome.name, f"{heading}: {title}", series, outcome.change_style, 0)
        return Section(title, answer, tables, [chart], notes)

    def method(self, level: str) -> list[str]:
        on_fields = tr(
            "A rule's main effect is its mean over the fields. An effect that is clear in only some "
            "fields need not differ between them: its interaction with the strategy tests that."
        )
        return [
            *([on_fields] if self._fields else []),
            tr(
                "Every cell plays the same shuffles wherever the deck allows. A rule that "
                "these players ignore may still matter to others."
            ),
            tr(
                "Brackets hold {level} intervals over sets. The effects hold together "
                "(Bonferroni) in two families: those on the {champion} coming last and on sets "
                "won, and all the others.",
                level=level,
                champion=champion_title(self._most_players),
            ),
        ]


FIELDS_IN_A_TABLE = 3  # More columns of intervals than this do not fit a terminal.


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
            tr(sentence, changes="; ".join(changes))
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
