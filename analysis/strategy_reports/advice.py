"""The report of `advise`: each choice with its expected points."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from daifugo.analysis.render.page import Page, Section, TextTable, shown, table_cell
from daifugo.analysis.render.rule_names import rules_text
from daifugo.analysis.stats.figures import Figure
from daifugo.analysis.strategy_reports.positions import Seen, describe
from daifugo.sim.language import in_language, tr
from daifugo.sim.rules.options import Rules


class Choice(NamedTuple):
    play: str
    points: Figure
    forced_win: bool
    foul: bool


@dataclass(frozen=True)
class Advice:
    rules: Rules
    seen: Seen
    best_free_place: int
    choices: Sequence[Choice]  # The best comes first.
    seed: int
    command: str  # The command that gives this advice again.

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "play": choice.play,
                **{
                    key: getattr(choice.points, key) for key in ("estimate", "low", "high", "level")
                },
                "playouts": choice.points.denominator,
                "forced_win": choice.forced_win,
                "foul": choice.foul,
            }
            for choice in self.choices
        ]

    def json(self) -> str:
        return "[\n" + ",\n".join(json.dumps(row, allow_nan=False) for row in self.rows()) + "\n]"

    def page(self, language: str) -> Page:
        with in_language(language):
            rows = [
                (
                    each.play,
                    table_cell(each.points, "number"),
                    tr("forced win") if each.forced_win else tr("foul finish") if each.foul else "",
                )
                for each in self.choices
            ]
            header = (tr("Choice"), tr("Expected points"), "")
            method = tr(
                "Points are for this game, with expert playing on in every seat. Brackets hold "
                "{level} intervals over independent deals of the cards that you have not seen.",
                level=f"{self.choices[0].points.level * 100:g}%",
            )
            deals = [each.points.denominator for each in self.choices if each.points.denominator]
            pilot = tr(
                "The {number} choices that did best in a pilot got the most deals, and come first.",
                number=deals.count(max(deals, default=0)),
            )
            return Page(
                title=tr("Advice"),
                setting=[(tr("Rules"), rules_text(self.rules)), *describe(self.seen)],
                sections=[Section(tr("Best first"), self._answer(), [TextTable(header, rows)])],
                method=[method, pilot] if len(set(deals)) > 1 else [method],
                command=self.command,
                language=language,
            )

    def _answer(self) -> str:
        best = self.choices[0]
        if best.forced_win:
            return tr(
                "{play} is a forced win: it leads to place {place}, whatever the others hold.",
                play=best.play,
                place=self.best_free_place,
            )
        return tr(
            "{play} does best, with {points} points.",
            play=best.play,
            points=shown(best.points, "number"),
        )
