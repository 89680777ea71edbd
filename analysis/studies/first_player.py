"""What the lead is worth: each position after the exchange, replayed once for each leader."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from daifugo.analysis.base import SetsAnalysis, Tallies, interval_method
from daifugo.analysis.estimates import Departures, Features, count_nonzero
from daifugo.analysis.figures import Figure, Figures
from daifugo.analysis.render.page import Intervals, Section, figure_table, labelled, shown
from daifugo.analysis.render.words import Words
from daifugo.analysis.sets import Array, Blocks, per_set
from daifugo.analysis.studies.outcomes import points_range
from daifugo.analysis.topics import first_player


class FirstPlayer(SetsAnalysis):
    def features(self, blocks: Blocks) -> Mapping[Any, Features]:
        real, *replays = blocks
        others = real.players - 1
        # Points when leading, less the mean when another leads, times `others` to keep it whole.
        gain: Array = sum(
            sets.points * (sets.leads * np.int32(real.players) - 1) for sets in replays
        )
        lead: dict[Hashable, Array] = {"first game": per_set(gain[:, 0])}
        for place in range(1, real.players + 1):
            lead[place] = per_set(gain[:, 1:] * (real.previous == place))
        lead |= {("differ", key): count_nonzero(gains) for key, gains in lead.items()}
        return {"first games": first_player.features(real), "lead": {"sets": others, **lead}}

    def figures(self, out: Figures, tallies: Tallies) -> None:
        first_player.figures(out, tallies["first games"], self.arms[0])
        tally, players = tallies["lead"], self.rules.players
        most = points_range(self.rules)

        def departures(key: Hashable) -> Departures:
            return Departures(tally.counts["differ", key], -most, most)

        first = tally["first game"] / tally["sets"] / players
        out.paired("first_game_lead_effect", first, out.units, departures("first game"))
        later = self.rules.games_per_set - 1
        for place in range(1, players + 1):
            effect = tally[place] / (tally["sets"] * later)
            out.paired("lead_effect", effect, out.units * later, departures(place), place=place)

    def title(self, say: Words) -> str:
        return say("First-player advantage", "先手の利")

    def sections(self, figures: Figures, say: Words) -> list[Section]:
        def place(figure: Figure) -> str:
            return say.place(figure.by["place"], self.rules.players)

        first, effects = figures.one("first_game_lead_effect"), figures.select("lead_effect")
        title, worth = say("The lead itself", "親そのものの効果"), shown(first, "change")
        answer = say(
            f"With the same cards, leading is worth {worth} points in a set's first game.",
            f"同じ手札なら、第1ゲームで親になると得点は {worth} 変わります。",
        )
        if effects[0].estimate is None:
            note = say(
                "With one game a set, there are no places to give its worth by.",
                "1セット1ゲームでは、順位ごとの効果は求められません。",
            )
            lead = Section(title, answer, notes=[note])
        else:
            poorest, axis = (
                shown(effects[-1], "change"),
                say("Points from leading", "親による得点の増減"),
            )
            answer += say(
                f" Later it is worth {poorest} to the poorest.",
                f"2ゲーム目以降、最下位の人にとっては {poorest} です。",
            )
            rows = {say("Game 1", "第1ゲーム"): first, **labelled(effects, place)}
            lead = Section(
                title,
                answer,
                [
                    figure_table(
                        say, say("Previous place", "前の順位"), place, {axis: (effects, "change")}
                    )
                ],
                [Intervals("lead_effect", axis, {"": rows}, "change", 0)],
            )
        observed = first_player.section(figures, self.arms[0], say)
        return [
            lead,
            replace(observed, title=say("As the rules give the lead", "ルールどおりの親の場合")),
        ]

    def method(self, level: str, say: Words) -> list[str]:
        return [
            say(
                "Each position after the exchange is replayed once for each leader: own points when "
                "leading, less the mean when another leads.",
                "交換後の局面を親だけ替えて再プレイし、自分が親のときの得点と、他の人が親のときの平均との差をとります。",
            ),
            interval_method(level, say),
        ]
