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
from daifugo.sim.rules.card_names import for_people
from daifugo.sim.rules.options import Rules

MAX_NAMED = 6  # The answer names no more tied choices than this.


class Choice(NamedTuple):
    play: str
    points: Figure
    forced_win: bool
    foul: bool
    # What goes with the play, under rules that give, discard or bomb. The keys are those of `Game.play`.
    follow_up: dict[str, Any]
    is_tied: bool = (
        False  # Whether the deals cannot tell it from the first choice, which is so itself.
    )

    def text(self) -> str:
        then = self.follow_up
        steps = {
            "passed_on": tr("give {cards}", cards=for_people(then.get("passed_on", ""))),
            "passed_to": tr("to player {number}", number=then.get("passed_to")),
            "discarded": tr("discard {cards}", cards=for_people(then.get("discarded", ""))),
            "named": tr("name {cards}", cards=for_people(then.get("named", ""))),
        }
        notes = ", ".join(text for key, text in steps.items() if then.get(key))
        return f"{for_people(self.play)} ({notes})" if notes else for_people(self.play)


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
                **choice.follow_up,
            }
            for choice in self.choices
        ]

    def json(self) -> str:
        return "[\n" + ",\n".join(json.dumps(row, allow_nan=False) for row in self.rows()) + "\n]"

    def page(self, language: str) -> Page:
        with in_language(language):
            has_ties = sum(each.is_tied for each in self.choices) > 1

            def remark(choice: Choice) -> str:
                if choice.forced_win or choice.foul:
                    return tr("forced win") if choice.forced_win else tr("foul finish")
                return tr("about as good") if has_ties and choice.is_tied else ""

            rows = [
                (each.text(), table_cell(each.points, "number"), remark(each))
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
        best, tied = self.choices[0], [each for each in self.choices if each.is_tied]
        if best.forced_win:
            wins = [each for each in self.choices if each.forced_win]
            if len(wins) > 1:
                return tr(
                    "Each of these is a forced win, and leads to place {place} whatever the others hold: {plays}.",
                    plays=_listed(wins),
                    place=self.best_free_place,
                )
            return tr(
                "{play} is a forced win: it leads to place {place}, whatever the others hold.",
                play=best.text(),
                place=self.best_free_place,
            )
        points = shown(best.points, "number")
        if len(tied) > 1:
            return tr(
                "These do about equally well, with some {points} points: {plays}.",
                points=points,
                plays=_listed(tied),
            )
        return tr("{play} does best, with {points} points.", play=best.text(), points=points)


def _listed(choices: Sequence[Choice]) -> str:
    return " / ".join(each.text() for each in choices[:MAX_NAMED]) + " / …" * (
        len(choices) > MAX_NAMED
    )
