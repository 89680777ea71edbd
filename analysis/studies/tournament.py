"""Events over several tables: who wins them, and how well their standings find the true order."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa

from daifugo.analysis.base import SetsAnalysis, Tallies
from daifugo.analysis.games.sets import Array, Blocks
from daifugo.analysis.render.page import Cell, IntervalChart, Section, TextTable, shown, table_cell
from daifugo.analysis.stats.estimates import Tally
from daifugo.analysis.stats.figures import Figure, Figures
from daifugo.analysis.stats.metric import Metric
from daifugo.analysis.strategy_reports.training import training_lines
from daifugo.analysis.studies.event import ROUND_LENGTHS, TARGET, add_sets_needed, add_win_rate
from daifugo.sim.language import tr
from daifugo.sim.rules.spelling import value_text
from daifugo.sim.runner.manifest import ManifestArm


class TournamentStudy(SetsAnalysis):
    """Each arm is a way of scoring. Its stages are the rounds, and then any final."""

    def metrics(self) -> list[Metric]:
        return []

    @cached_property
    def columns(self) -> list[str]:
        players = range(self.rules.players)
        return ["event", *(f"{name}_{n}" for name in ("entrant", "place") for n in players)]

    @cached_property
    def _entrants(self) -> dict[str, list[int]]:
        return {spec: self.arms[0].players_of(spec) for spec in self.arms[0].strategies}

    @cached_property
    def _stages(self) -> list[dict[str, Any]]:
        rounds = self.design["rounds"]
        final = [{"sets": rounds + 1, "final": True}] if self.design["final"] else []
        return [{"sets": sets} for sets in range(1, rounds + 1)] + final

    def _standings(self, blocks: Blocks, arm: ManifestArm) -> Array:
        """Numbers that rank the entrants, indexed [stage, entrant, event]. The highest leads."""
        rules, entrants, events = arm.rules, len(arm.lineup), np.arange(len(blocks), dtype=np.int64)
        shape = rules.players, -1, rules.games_per_set, len(blocks)  # The second axis is the sets.
        entrant, place = (
            blocks.by_player(name)[:, arm.rows].reshape(shape) for name in ("entrant", "place")
        )
        totals = np.array((0, *rules.points), np.int64)[place].sum(axis=2)
        totals += rules.last_game_bonus * (place[:, :, -1] == 1)
        stage = (np.arange(place.shape[1], dtype=np.int64) // (entrants // rules.players))[:, None]
        standings = np.zeros((len(self._stages), entrants, len(blocks)), np.int64)
        standings[stage, entrant[:, :, 0], events] = totals
        standings = standings.cumsum(axis=0)
        if self.design["final"]:
            # The finalists go above all others, in the order in which they finish the final's set.
            in_final = totals[:, -1] * rules.players - place[:, -1, -1]
            standings[-1, entrant[:, -1, 0], events] = (
                standings.max() + 1 + in_final - in_final.min()
            )
        return standings

    def _tally(self, table: pa.Table, measure: Callable[[Array], dict[Any, Array]]) -> Tallies:
        """A tally for each arm and stage. `measure` takes its standings, by entrant and event."""
        blocks, count = Blocks(table, self.manifest), self.manifest.trainings
        trainings = blocks.column("event")[0] % count if count > 1 else None
        return {
            (arm.number, stage, name): Tally({"events": 1, "value": value}, len(blocks), trainings)
            for arm in self.arms
            for stage, standings in enumerate(self._standings(blocks, arm))
            for name, value in measure(standings).items()
        }

    def tally(self, table: pa.Table) -> Tallies:
        def measure(standings: Array) -> dict[Any, Array]:
            is_top = standings == standings.max(axis=0)
            shares = is_top / is_top.sum(axis=0)
            return {
                key: value
                for spec, own in self._entrants.items()
                for key, value in (
                    (("won", spec), shares[own].sum(axis=0)),
                    (("points", spec), standings[own].mean(axis=0)),
                )
            }

        return self._tally(table, measure)

    def _true_order(self, tallies: Tallies) -> list[str]:
        """The strategies from the strongest down, by their mean points over all the rounds."""
        last_round = self.design["rounds"] - 1
        return sorted(
            self._entrants,
            key=lambda spec: -tallies[0, last_round, ("points", spec)]["value"].value,
        )

    def second_pass(self, tallies: Tallies) -> Callable[[pa.Table], Tallies] | None:
        order = self._true_order(tallies)
        rank = np.array([order.index(spec) for spec in self.arms[0].lineup], dtype=np.int64)

        def measure(standings: Array) -> dict[Any, Array]:
            """Of the pairs of unlike entrants, the share in the right order. A tie is half right."""
            signs = sum(
                np.sign(standings[n] - standings[rank > rank[n]]).sum(axis=0)
                for n in range(len(rank))
            )
            return {"agreement": 0.5 + signs / (2 * np.less.outer(rank, rank).sum())}

        return partial(self._tally, measure=measure) if len(order) > 1 else None

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        best = self._true_order(tallies)[0]
        for arm in self.arms:
            for spec, own in self._entrants.items():
                for stage, by in enumerate(self._stages):
                    wins = tallies[arm.number, stage, ("won", spec)]
                    by = {"strategy": spec, **by, **arm.label}
                    add_win_rate(
                        figures,
                        wins["value"],
                        wins["events"],
                        len(own) / len(arm.lineup),
                        len(own),
                        by,
                    )
            for stage, by in enumerate(self._stages):
                if tally := tallies.get((arm.number, stage, "agreement")):
                    figures.share(
                        "order_agreement", tally["value"], tally["events"], **by, **arm.label
                    )
            rates = figures.select("event_win_rate", strategy=best, **arm.label)
            add_sets_needed(
                figures, rates[: self.design["rounds"]], {"strategy": best, **arm.label}
            )

    def title(self) -> str:
        return tr("An event over several tables")

    def varied_options(self) -> set[str]:
        return set(self.arms[0].label)

    def setting(self, units: int) -> list[tuple[str, str]]:
        plan = tr(
            "{entrants} entrants, {rounds} rounds of one set, {pairing}",
            entrants=self.design["entrants"],
            rounds=self.design["rounds"],
            pairing=tr("Swiss pairing")
            if self.design["pairing"] == "swiss"
            else tr("tables by lot"),
        )
        sample = tr(
            "{events:,} events ({games:,} games), seed {seed}",
            events=units,
            games=units * self.manifest.rows_per_block,
            seed=self.manifest.seed,
        )
        return [
            *self.rules_lines(),
            (tr("Players"), self.players()),
            (tr("Event"), f"{plan}, {tr('and a final')}" if self.design["final"] else plan),
            *training_lines(self.manifest),
            (tr("Sample"), sample),
        ]

    def sections(self, figures: Figures) -> list[Section]:
        return [self._section(figures, arm) for arm in self.arms]

    def _section(self, figures: Figures, arm: ManifestArm) -> Section:
        (needed,) = figures.select("sets_needed", **arm.label)
        best, rounds = needed.by["strategy"], self.design["rounds"]
        rates = figures.select("event_win_rate", strategy=best, **arm.label)
        agreements = figures.select("order_agreement", **arm.label)
        shown_sets = {*ROUND_LENGTHS, needed.estimate, rounds, rounds + 1}

        def stage(figure: Figure) -> str:
            return (
                tr("The final")
                if "final" in figure.by
                else tr("Round {number}", number=figure.by["sets"])
            )

        columns = {tr("{strategy} is first", strategy=best): rates}
        columns |= {tr("Pairs in the true order"): agreements} if agreements else {}
        series = {
            name: {stage(f): f for f in own if f.by["sets"] in shown_sets}
            for name, own in columns.items()
        }
        rows: list[list[str | Cell]] = [
            [name, *(table_cell(own[name], "percent") for own in series.values())]
            for name in next(iter(series.values()))
        ]
        at_the_end = figures.select("event_win_rate", **self._stages[-1], **arm.label)
        winners: list[list[str | Cell]] = [
            [f.by["strategy"], str(len(self._entrants[f.by["strategy"]])), table_cell(f, "percent")]
            for f in sorted(at_the_end, key=lambda figure: -(figure.estimate or 0))
        ]
        title = tr("One player's chance of winning")
        tables = [
            TextTable([tr("After"), *series], rows),
            TextTable([tr("Strategy"), tr("Entrants"), title], winners),
        ]
        name = f"event_win_rate_{arm.number}" if arm.number else "event_win_rate"
        scoring = "".join(f" ({key}={value_text(value)})" for key, value in arm.label.items())
        answer = " ".join(self._answer(needed, rates[-1], agreements[-1:]))
        return Section(
            title + scoring,
            answer,
            tables,
            [IntervalChart(name, tr("Share of events"), series, "percent")],
        )

    def _answer(self, needed: Figure, wins: Figure, agreement: list[Figure]) -> Iterator[str]:
        best, target = needed.by["strategy"], f"{TARGET:.0%}"
        if not agreement:
            yield tr(
                "The players are all alike, so each wins {chance:.1%} of events of any length. "
                "Give a line-up, such as --strategy expert --strategy 'heuristic*{others}'.",
                chance=wins.estimate,
                others=self.design["entrants"] - 1,
            )
            return
        if len(self._entrants[best]) > 1:
            yield tr(
                "Each entrant who plays {strategy}, the best, wins {rate} of these events.",
                strategy=best,
                rate=shown(wins, "percent"),
            )
        else:
            yield tr(
                "{strategy}, the best player, wins {rate} of these events.",
                strategy=best,
                rate=shown(wins, "percent"),
            )
            if needed.estimate is None:
                yield tr(
                    "It would take more than {rounds} rounds to put it first in {target} of them.",
                    rounds=self.design["rounds"],
                    target=target,
                )
            else:
                yield tr(
                    "The standings have it first in {target} of them after round {rounds}.",
                    rounds=needed.estimate,
                    target=target,
                )
        yield tr(
            "The final order has {share} of the pairs of unlike players the right way round.",
            share=shown(agreement[0], "percent"),
        )

    def method(self, level: str) -> list[str]:
        return [
            tr(
                "Each table plays one set a round. Standings go by total points, bonuses included, "
                "and a tie for first is shared. Swiss pairing fills the tables in order of standing. "
                "A final is one more set among the leaders, and it alone decides their order. Lots "
                "break ties for a table."
            ),
            tr(
                "The true order is that of the strategies' mean points over all the events. Brackets "
                "hold {level} intervals, and the event is the unit.",
                level=level,
            ),
        ]
