"""The analysis of a sweep: main effects and two-way interactions, contrasted within blocks."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import combinations, product
from typing import Any, NamedTuple

from daifugo.analysis.base import SetsAnalysis, Tallies
from daifugo.analysis.estimates import Features, Quantity, Tally, total
from daifugo.analysis.figures import Figure, Figures
from daifugo.analysis.launch import lineup_text
from daifugo.analysis.page import Intervals, Section, Table, labelled, shown
from daifugo.analysis.sets import Array, Blocks, Sets, StoredArm, per_set
from daifugo.analysis.studies import outcomes
from daifugo.analysis.studies.outcomes import Outcome
from daifugo.analysis.words import Words
from daifugo.sim.rules.options import about
from daifugo.sim.rules.spelling import value_text

MOST_CELLS_SHOWN = 16


def _edge(sets: Sets) -> Array:
    """The challenger's points less the field's mean. Over its arms, that sums to a mean over seats."""
    own, players = per_set(sets.points[sets.arm.label["player"]]), sets.players
    return (players * own - sum(sets.rules.points) * sets.games) / (players - 1)


EDGE = Outcome(
    "challenger_edge",
    "Challenger's edge (points a game)",
    "挑戦者の優位（1ゲームの得点）",
    "change",
    _edge,
    lambda rules: rules.games_per_set * rules.players,
)
_OF_THE_FIELD = (
    outcomes.MIYAKO_OCHI,
    outcomes.FIRST_PLAYER,
    outcomes.MOBILITY,
    outcomes.BOTTOM_TO_TOP,
    outcomes.LENGTH,
)


class Contrast(NamedTuple):
    metric: str
    by: dict[str, Any]
    weights: dict[int, float]  # By cell.

    def of(self, tally: Tally) -> Quantity | None:
        if not all(cell in tally for cell in self.weights):
            return None
        return total(tally[cell] * weight for cell, weight in self.weights.items()) / tally["sets"]


class Sweep(SetsAnalysis):
    @property
    def _cells(self) -> list[StoredArm]:
        return self.arms[: self.design["cells"]]

    @property
    def _challenges(self) -> list[StoredArm]:
        return self.arms[self.design["cells"] :]

    @property
    def _outcomes(self) -> tuple[Outcome, ...]:
        return (*_OF_THE_FIELD, EDGE) if self._challenges else _OF_THE_FIELD

    def features(self, blocks: Blocks) -> Mapping[Any, Features]:
        cells = {cell.number: blocks[cell.number] for cell in self._cells}
        groups = {outcome: outcome.features(cells) for outcome in _OF_THE_FIELD}
        if self._challenges:
            arms, edges = iter(self._challenges), {}
            for cell in self._cells:
                seatings = (blocks[next(arms).number] for _ in range(cell.rules.players))
                edges[cell.number] = sum(map(EDGE.total, seatings)) / EDGE.over(cell.rules)
            groups[EDGE] = {"sets": 1, **edges}
        return groups

    @cached_property
    def _contrasts(self) -> list[Contrast]:
        return list(self._against_base() if self.design["one_at_a_time"] else self._factorial())

    def _against_base(self) -> Iterator[Contrast]:
        for cell in self._cells[1:]:
            ((option, value),) = cell.label.items()
            by = {"option": option, "value": value, "baseline": self.manifest["rules"][option]}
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
        effects = [(o, c, c.of(tallies[o])) for o in self._outcomes for c in self._contrasts]
        family = sum(effect is not None for _, _, effect in effects)
        for outcome, contrast, effect in effects:
            over = out.units * min(outcome.over(self.arms[cell].rules) for cell in contrast.weights)
            out.estimate(contrast.metric, effect, over, family, outcome=outcome.name, **contrast.by)
        for outcome, cell in product(self._outcomes, self._cells):
            outcome.add(out, tallies[outcome], cell.number, cell.rules, **cell.label)

    def title(self, say: Words) -> str:
        return say("Rule sweep", "ルールの比較")

    def players(self, say: Words) -> str:
        lineup = self.arms[0].lineup
        field = lineup[0] if len(set(lineup)) == 1 else lineup_text(lineup)
        if not self._challenges:
            return field
        challenger = self._challenges[0].label["challenger"]
        return say(f"{field}, challenged by {challenger}", f"{field}（挑戦者は {challenger}）")

    def sections(self, figures: Figures, say: Words) -> list[Section]:
        return [self._section(figures, outcome, say) for outcome in self._outcomes]

    def _section(self, figures: Figures, outcome: Outcome, say: Words) -> Section:
        def option(name: str) -> str:
            return say(name, about(name).name)

        def value(given: object) -> str:
            return say(
                value_text(given),
                {"true": "あり", "false": "なし"}.get(value_text(given), value_text(given)),
            )

        def change(figure: Figure) -> str:
            by = figure.by
            return " × ".join(
                f"{option(by[f'{of}option'])} {value(by[f'{of}baseline'])} → {value(by[f'{of}value'])}"
                for of in ("", "other_")
                if f"{of}option" in by
            )

        def cell(figure: Figure) -> str:
            listed = ", ".join(f"{option(key)}={value(each)}" for key, each in figure.by.items())
            return listed or say("The base rules", "基準のルール")

        def size(figure: Figure) -> float:
            return abs(figure.estimate or 0)

        title, heading = outcome.label(say), say("Effect", "効果")
        main = labelled(figures.select("main_effect", outcome=outcome.name), change)
        effects = main | labelled(figures.select("interaction", outcome=outcome.name), change)
        rows = [[name, shown(figure, outcome.change)] for name, figure in effects.items()]
        tables = [Table([say("Change", "変更"), heading], rows)]
        cells = figures.select(outcome.name)
        if len(cells) <= MOST_CELLS_SHOWN:
            tables.append(
                Table(
                    [say("Cell", "条件"), title],
                    [[cell(f), shown(f, outcome.style)] for f in cells],
                )
            )
        known = {name: figure for name, figure in main.items() if figure.estimate is not None}
        notes = []
        if any(figure.estimate is None for figure in effects.values()):
            notes.append(
                say(
                    "A dash marks an effect that needs a cell where this has no value: 都落ち is off, or a set is one game.",
                    "「-」は、この指標が定まらない条件（都落ちなし、または1セット1ゲーム）を含む効果です。",
                )
            )
        clear = [
            f
            for f in known.values()
            if f.low is not None and f.high is not None and f.low * f.high > 0
        ]
        if not known:
            answer = say(
                "No effect on this can be measured here.", "この指標への効果は求められません。"
            )
            return Section(title, answer, tables, notes=notes)
        if clear:
            largest = max(clear, key=size)
            name, amount = change(largest), shown(largest, outcome.change)
            answer = say(
                f"The largest effect is of {name}: {amount}.",
                f"最も大きい効果は「{name}」の {amount} です。",
            )
        else:
            answer = say(
                "No main effect is clear of zero.", "ゼロと明確に異なる主効果はありません。"
            )
        chart = Intervals(outcome.name, f"{heading}: {title}", {"": known}, outcome.change, 0)
        return Section(title, answer, tables, [chart], notes)

    def method(self, level: str, say: Words) -> list[str]:
        return [
            say(
                "Every cell plays the same shuffles wherever the deck allows. A rule that these players "
                "ignore may still matter to others.",
                "デッキが同じ条件では同じシャッフルを使います。このプレイヤーが活かさないルールも、他の人には重要かもしれません。",
            ),
            say(
                f"Brackets hold {level} intervals over sets. Those for the effects all hold together (Bonferroni).",
                f"[ ] 内はセットを単位とする{level}信頼区間です。効果については同時に成り立ちます（ボンフェローニ法）。",
            ),
        ]
