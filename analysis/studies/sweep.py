"""The analysis of a sweep: main effects and two-way interactions, contrasted within blocks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import islice, product
from typing import Any

from daifugo.analysis.base import SetsAnalysis, Tallies
from daifugo.analysis.builtin_metrics import (
    CHALLENGER_EDGE,
    CHALLENGER_OUTCOMES,
    CHALLENGER_SET_WINS,
    CHAMPION_LAST,
    CROSS_CHECKS,
    MIYAKO_OCHI,
    SEAT_GAP,
    SWEEP_OUTCOMES,
)
from daifugo.analysis.games.sets import Blocks, lineup_text
from daifugo.analysis.games.sums import Sums
from daifugo.analysis.render.page import (
    Cell,
    IntervalChart,
    Section,
    TextTable,
    shown,
    table_cell,
)
from daifugo.analysis.render.rule_names import (
    champion_title,
    option_label,
    options_text,
    titled,
    value_label,
)
from daifugo.analysis.render.tables import by_label
from daifugo.analysis.stats.estimates import (
    NEGLIGIBLE,
    Measurements,
    Tally,
    count_differing,
)
from daifugo.analysis.stats.figures import Figure, Figures, Style, clear_sign
from daifugo.analysis.stats.metric import Metric
from daifugo.analysis.studies.contrasts import (
    FIELD,
    Contrast,
    factorial_contrasts,
    one_at_a_time_contrasts,
    one_at_a_time_contrasts_in_fields,
)
from daifugo.sim.language import tr, translatable
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.manifest import ManifestArm

MAX_CELLS_SHOWN = 16
FIELDS_IN_A_TABLE = 3  # More columns of intervals than this do not fit a terminal.


def _par(outcome: Metric, rules: Rules) -> float:
    """What every set gives a challenger that plays as its field does. It is 0 for other outcomes."""
    return 1 / rules.players if outcome is CHALLENGER_SET_WINS else 0


def _fewest_rows(cells: Mapping[int, Sums], contrast: Contrast) -> float:
    """The denominator of an effect. It is 0 if a cell that the effect needs has no value."""
    return min(float(cells[cell].rows.value) for cell in contrast.weights)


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

    def metrics(self) -> list[Metric]:
        return [*SWEEP_OUTCOMES, *(CHALLENGER_OUTCOMES if self._challenges else ())]

    def measure(self, blocks: Blocks) -> Mapping[Any, Measurements]:
        sums: dict[Metric, dict[int, Sums]] = {outcome: {} for outcome in self.metrics()}
        challenges = iter(self._challenges)
        for cell in self._cells:
            sets = blocks[cell.number]
            for outcome in SWEEP_OUTCOMES:
                sums[outcome][cell.number] = outcome.sums(sets)
            if self._challenges:
                arms = islice(challenges, cell.rules.players)
                seats = [(blocks[arm.number], [arm.label["player"]]) for arm in arms]
                for outcome in CHALLENGER_OUTCOMES:
                    sums[outcome][cell.number] = outcome.sums_of_players(seats)
        return {
            outcome.name: self._measurements(outcome, own, len(blocks))
            for outcome, own in sums.items()
        }

    def _measurements(self, outcome: Metric, cells: Mapping[int, Sums], units: int) -> Measurements:
        """An outcome's sums in each cell, and the counts of blocks that its intervals need."""
        measured: dict[Any, Any] = {}
        over_par = {}
        for cell, sums in cells.items():
            measured |= sums.keyed(cell)
            over_par[cell] = sums.mean_by_set - _par(outcome, self.arms[cell].rules)
            if outcome in CHALLENGER_OUTCOMES:
                measured["off par", cell] = count_differing(over_par[cell], units)
        for n, contrast in enumerate(self._contrasts):
            terms = (over_par[cell] * weight for cell, weight in contrast.weights.items())
            measured["differ", n] = count_differing(sum(terms), units)
        return measured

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

    def _is_exact(self, outcome: Metric, contrast: Contrast) -> bool:
        """Whether every possible set gives the contrast the same value."""
        if outcome in CHALLENGER_OUTCOMES and all(
            map(self._challenger_is_the_field, contrast.weights)
        ):
            return True
        # The built-in strategies play the same games whatever the bonus is, but a user's may read it.
        all_built_in = all(strategy.origin == "built-in" for strategy in self.manifest.strategies)
        if any(term.counts_bonus for term in outcome.terms) or not all_built_in:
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
        sums = {
            outcome: {
                cell.number: Sums.from_tally(tallies[outcome.name], cell.number)
                for cell in self._cells
            }
            for outcome in self.metrics()
        }
        # The Bonferroni family is all the cross-checks' effects, or all the other effects.
        families: Counter[bool] = Counter()
        for outcome, cells in sums.items():
            families[outcome in CROSS_CHECKS] += sum(
                bool(_fewest_rows(cells, each)) for each in self._contrasts
            )
        for outcome, cells in sums.items():
            family = families[outcome in CROSS_CHECKS]
            self._add_effects(figures, outcome, tallies[outcome.name], cells, family)
        for outcome, cell in product(sums, self._cells):
            in_cell, own = outcome.labelled(cell.label), sums[outcome][cell.number]
            if outcome not in CHALLENGER_OUTCOMES:
                in_cell.add_figure(figures, own, cell.rules)
            elif self._challenger_is_the_field(cell.number):
                in_cell.add_figure_against_par(figures, own, cell.rules, None)
            else:
                off_par = tallies[outcome.name].counts["off par", cell.number]
                in_cell.add_figure_against_par(figures, own, cell.rules, off_par)

    def _add_effects(
        self,
        figures: Figures,
        outcome: Metric,
        tally: Tally,
        cells: Mapping[int, Sums],
        family: int,
    ) -> None:
        means = {cell: sums.mean for cell, sums in cells.items()}
        for n, contrast in enumerate(self._contrasts):
            by, rows = {"outcome": outcome.name, **contrast.by}, _fewest_rows(cells, contrast)
            if not rows:
                figures.missing(contrast.metric, **by)
                continue
            differing = None
            if not self._is_exact(outcome, contrast):
                arms = [
                    (self.arms[cell].rules, weight) for cell, weight in contrast.weights.items()
                ]
                differing = outcome.differing(tally.counts["differ", n], arms)
            figures.paired(contrast.metric, contrast.estimate(means), rows, differing, family, **by)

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
        return [self._section(figures, outcome) for outcome in self.metrics()]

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

    def _section(self, figures: Figures, outcome: Metric) -> Section:
        players, own_effects = self._most_players, [effect.name for effect in self.rules.effects]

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
                    changes.append(f"{option_label(option, own_effects)} {before} → {after}")
            return " × ".join(changes)

        def cell(figure: Figure) -> str:
            options = dict(figure.by)
            field = [options.pop(FIELD)] if self._fields else []
            return ", ".join(
                [*field, options_text(options, players, own_effects) or tr("The base rules")]
            )

        def size(figure: Figure) -> float:
            return abs(figure.estimate or 0)

        title, heading = titled(outcome.label, players), tr("Effect")
        main = by_label(figures.select("main_effect", outcome=outcome.name), change)
        effects = main | by_label(figures.select("interaction", outcome=outcome.name), change)
        rows: list[list[str | Cell]] = [
            [name, table_cell(figure, outcome.change_style)] for name, figure in effects.items()
        ]
        tables = [TextTable([tr("Change"), heading], rows)]
        notes = []
        if outcome is MIYAKO_OCHI:
            last = CHAMPION_LAST
            beside = {
                change(f): table_cell(f, last.change_style)
                for f in figures
                if f.by.get("outcome") == last.name and f.metric != "effect_by_strategy"
            }
            rows = [
                [name, table_cell(figure, outcome.change_style), beside[name]]
                for name, figure in effects.items()
            ]
            tables = [TextTable([tr("Change"), title, titled(last.label, players)], rows)]
            notes.append(
                tr(
                    "A rule can change how often a fall is counted without changing how often the "
                    "{champion} comes last, so both effects are given.",
                    champion=champion_title(self._most_players),
                )
            )
        if outcome is (CHALLENGER_EDGE if self._challenges else SEAT_GAP):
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
