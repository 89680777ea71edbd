"""The analysis of a sweep: main effects and two-way interactions, contrasted within blocks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import combinations, product
from typing import Any, NamedTuple

from daifugo.analysis.base import SetsAnalysis, Tallies
from daifugo.analysis.estimates import (
    NEGLIGIBLE,
    Departures,
    Features,
    Quantity,
    Tally,
    count_nonzero,
    total,
)
from daifugo.analysis.figures import Figure, Figures
from daifugo.analysis.render.names import (
    champion_title,
    options_text,
    value_label,
)
from daifugo.analysis.render.page import Cell, IntervalChart, Section, TextTable, shown, table_cell
from daifugo.analysis.render.tables import by_label
from daifugo.analysis.sets import Array, Blocks, Sets, lineup_text, per_set
from daifugo.analysis.studies import outcomes
from daifugo.analysis.studies.outcomes import Outcome, points_range
from daifugo.sim.language import tr, translatable
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import option_name
from daifugo.sim.runner.manifest import ManifestArm

MAX_CELLS_SHOWN = 16


def _edge(sets: Sets) -> Array:
    """The challenger's points less the field's mean. Over its arms, that sums to a mean over seats."""
    own, players = per_set(sets.points[sets.arm.label["player"]]), sets.players
    return (players * own - sum(sets.rules.points) * sets.games) / (players - 1)


EDGE = Outcome(
    "challenger_edge",
    translatable("Challenger's edge (points a game)"),
    "change",
    _edge,
    lambda rules: rules.games_per_set * rules.players,
    lambda rules: (-points_range(rules), points_range(rules)),
)
SET_WINS = Outcome(
    "challenger_set_win_rate",
    translatable("Sets won by the challenger"),
    "percent",
    lambda sets: sets.won_set[sets.arm.label["player"]],
    lambda rules: rules.players,
    counts_bonus=True,
)
_OF_THE_FIELD = (
    outcomes.MIYAKO_OCHI,
    outcomes.CHAMPION_LAST,
    outcomes.FIRST_PLAYER,
    outcomes.SEAT_GAP,
    outcomes.MOBILITY,
    outcomes.BOTTOM_TO_TOP,
    outcomes.LENGTH,
)
_OF_THE_CHALLENGER = (EDGE, SET_WINS)
# These are cross-checks on the other outcomes, and their effects are a family of their own.
_CROSS_CHECKS = (outcomes.CHAMPION_LAST, outcomes.SEAT_GAP, SET_WINS)


def _par(outcome: Outcome, rules: Rules) -> float:
    """What every set gives a challenger that plays as its field does. It is 0 for other outcomes."""
    return 1 / rules.players if outcome is SET_WINS else 0


class Contrast(NamedTuple):
    metric: str
    by: dict[str, Any]
    weights: dict[int, float]  # By cell.

    def of(self, tally: Tally) -> Quantity:
        return total(tally[cell] * weight for cell, weight in self.weights.items()) / tally["sets"]


class Sweep(SetsAnalysis):
    @property
    def _cells(self) -> list[ManifestArm]:
        return self.arms[: self.design["cells"]]

    @property
    def _challenges(self) -> list[ManifestArm]:
        return self.arms[self.design["cells"] :]

    @property
    def _outcomes(self) -> tuple[Outcome, ...]:
        return (*_OF_THE_FIELD, *_OF_THE_CHALLENGER) if self._challenges else _OF_THE_FIELD

    def features(self, blocks: Blocks) -> Mapping[Any, Features]:
        cells = {cell.number: blocks[cell.number] for cell in self._cells}
        groups = {outcome: outcome.features(cells) for outcome in _OF_THE_FIELD}
        if self._challenges:
            groups |= self._challenger_features(blocks)
        for outcome, group in groups.items():
            for n, contrast in self._measurable(outcome):
                terms = [
                    (group[cell] - _par(outcome, self.arms[cell].rules)) * weight
                    for cell, weight in contrast.weights.items()
                ]
                group["differ", n] = count_nonzero(sum(terms))
        return groups

    def _challenger_features(self, blocks: Blocks) -> dict[Outcome, dict[Any, Any]]:
        groups: dict[Outcome, dict[Any, Any]] = {o: {"sets": 1} for o in _OF_THE_CHALLENGER}
        arms = iter(self._challenges)
        for cell in self._cells:
            seatings = [blocks[next(arms).number] for _ in range(cell.rules.players)]
            for outcome, group in groups.items():
                mean: Array = sum(map(outcome.total, seatings)) / outcome.over(cell.rules)
                group[cell.number] = mean
                group["off par", cell.number] = count_nonzero(mean - _par(outcome, cell.rules))
        return groups

    def _measurable(self, outcome: Outcome) -> list[tuple[int, Contrast]]:
        """The contrasts, with their numbers, whose cells all have a value of the outcome."""
        known = {cell.number for cell in self._cells if outcome.over(cell.rules)}
        return [(n, c) for n, c in enumerate(self._contrasts) if c.weights.keys() <= known]

    @property
    def _challenger_is_the_field(self) -> bool:
        return len(self._challenges[0].strategies) == 1

    @cached_property
    def _same_but_for_bonus(self) -> list[int]:
        """For each cell, the first that differs in the bonus alone."""
        first: dict[str, int] = {}
        labels = ({k: v for k, v in c.label.items() if k != "last_game_bonus"} for c in self._cells)
        return [first.setdefault(repr(label), n) for n, label in enumerate(labels)]

    def _is_exact(self, outcome: Outcome, contrast: Contrast) -> bool:
        """Whether every possible set gives the contrast the same value."""
        if outcome in _OF_THE_CHALLENGER and self._challenger_is_the_field:
            return True
        # The built-in strategies play the same games whatever the bonus is, but a user's may read it.
        if outcome.counts_bonus or any(s.origin != "built-in" for s in self.manifest.strategies):
            return False
        net: defaultdict[int, float] = defaultdict(float)
        for cell, weight in contrast.weights.items():
            net[self._same_but_for_bonus[cell]] += weight
        return all(abs(weight) < NEGLIGIBLE for weight in net.values())

    @cached_property
    def _contrasts(self) -> list[Contrast]:
        return list(self._against_base() if self.design["one_at_a_time"] else self._factorial())

    def _against_base(self) -> Iterator[Contrast]:
        for cell in self._cells[1:]:
            ((option, value),) = cell.label.items()
            by = {"option": option, "value": value, "baseline": self.manifest.rules[option]}
            yield Contrast("main_effect", by, {cell.number: 1, 0: -1})

    def _factorial(self) -> Iterator[Contrast]:
        def signs(option: str, value: object, baseline: object) -> list[int]:
            return [(c.label[option] == value) - (c.label[option] == baseline) for c in self._cells]

        def weights(signs: list[int], corners: int) -> dict[int, float]:
            """Each corner of the contrast is averaged over the options that are not in it."""
            return {
                n: sign * corners / sum(map(abs, signs)) for n, sign in enumerate(signs) if sign
            }

        changes = [
            [{"option": option, "value": value, "baseline": values[0]} for value in values[1:]]
            for option, values in self.design["vary"].items()
        ]
        for change in (change for some in changes for change in some):
            yield Contrast("main_effect", change, weights(signs(**change), 2))
        for a, b in (pair for two in combinations(changes, 2) for pair in product(*two)):
            crossed = [x * y for x, y in zip(signs(**a), signs(**b), strict=True)]
            by = a | {f"other_{key}": value for key, value in b.items()}
            yield Contrast("interaction", by, weights(crossed, 4))

    def figures(self, out: Figures, tallies: Tallies) -> None:
        measurable = {outcome: dict(self._measurable(outcome)) for outcome in self._outcomes}
        for outcome, known in measurable.items():
            tally = tallies[outcome]
            family = sum(
                len(contrasts)
                for other, contrasts in measurable.items()
                if (other in _CROSS_CHECKS) == (outcome in _CROSS_CHECKS)
            )
            for n, contrast in enumerate(self._contrasts):
                by = {"outcome": outcome.name, **contrast.by}
                if n not in known:
                    out.missing(contrast.metric, **by)
                    continue
                terms = [(self.arms[c].rules, weight) for c, weight in contrast.weights.items()]
                over = out.units * min(outcome.over(rules) for rules, _ in terms)
                departures = None
                if not self._is_exact(outcome, contrast):
                    departures = outcome.departures(tally.counts["differ", n], terms)
                out.paired(contrast.metric, contrast.of(tally), over, departures, family, **by)
        for outcome, cell in product(self._outcomes, self._cells):
            if outcome in _OF_THE_CHALLENGER:
                self._add_challenge(out, tallies[outcome], outcome, cell)
            else:
                outcome.add(out, tallies[outcome], cell.number, cell.rules, **cell.label)

    def _add_challenge(
        self, out: Figures, tally: Tally, outcome: Outcome, cell: ManifestArm
    ) -> None:
        departures = None
        if not self._challenger_is_the_field:
            departures = Departures(
                tally.counts["off par", cell.number], *outcome.limits(cell.rules)
            )
        add = out.paired_share if outcome.style == "percent" else out.paired
        mean, over = tally[cell.number] / tally["sets"], out.units * outcome.over(cell.rules)
        add(outcome.name, mean, over, departures, **cell.label)

    @property
    def _most_players(self) -> int:
        """The size of the largest table, whose titles the report uses for the places."""
        return max(cell.rules.players for cell in self._cells)

    def title(self) -> str:
        return tr("Rule sweep")

    def players(self) -> str:
        lineup = self.arms[0].lineup
        field = lineup[0] if len(set(lineup)) == 1 else lineup_text(lineup)
        if not self._challenges:
            return field
        challenger = self._challenges[0].label["challenger"]
        return tr("{field}, challenged by {challenger}", field=field, challenger=challenger)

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

    def _section(self, figures: Figures, outcome: Outcome) -> Section:
        players = self._most_players

        def change(figure: Figure) -> str:
            """Name the one change of a main effect, or the two of an interaction."""
            changes = []
            for prefix in ("", "other_"):
                if option := figure.by.get(f"{prefix}option"):
                    before = value_label(option, figure.by[f"{prefix}baseline"], players)
                    after = value_label(option, figure.by[f"{prefix}value"], players)
                    changes.append(f"{option_name(option)} {before} → {after}")
            return " × ".join(changes)

        def cell(figure: Figure) -> str:
            return options_text(figure.by, players) or tr("The base rules")

        def size(figure: Figure) -> float:
            return abs(figure.estimate or 0)

        title, heading = outcome.label(players), tr("Effect")
        main = by_label(figures.select("main_effect", outcome=outcome.name), change)
        effects = main | by_label(figures.select("interaction", outcome=outcome.name), change)
        rows: list[list[str | Cell]] = [
            [name, table_cell(figure, outcome.change)] for name, figure in effects.items()
        ]
        tables = [TextTable([tr("Change"), heading], rows)]
        notes = []
        if outcome is outcomes.MIYAKO_OCHI:
            last = outcomes.CHAMPION_LAST
            beside = {
                change(f): table_cell(f, last.change)
                for f in figures
                if f.by.get("outcome") == last.name
            }
            rows = [
                [name, table_cell(figure, outcome.change), beside[name]]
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
        clear = [
            f
            for f in known.values()
            if f.low is not None and f.high is not None and f.low * f.high > 0
        ]
        if not known:
            answer = tr("No effect on this can be measured here.")
            return Section(title, answer, tables, notes=notes)
        if clear:
            largest = max(clear, key=size)
            name, amount = change(largest), shown(largest, outcome.change)
            answer = tr(
                "Of the main effects that are clear of zero, the largest in absolute size is "
                "{name}: {amount}.",
                name=name,
                amount=amount,
            )
        else:
            answer = tr("No main effect is clear of zero.")
        chart = IntervalChart(outcome.name, f"{heading}: {title}", {"": known}, outcome.change, 0)
        return Section(title, answer, tables, [chart], notes)

    def method(self, level: str) -> list[str]:
        return [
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
