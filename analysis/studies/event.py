"""Events: several sets with the same players, who are ranked by their total points.

An event of n sets is the next n sets, by number, that share a training of the players. So events
do not depend on where the parts end: one that a part leaves open is finished by a later part.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from daifugo.analysis.base import SetsAnalysis, Tallies
from daifugo.analysis.builtin_metrics import SET_POINTS
from daifugo.analysis.games.columns import stored_columns
from daifugo.analysis.games.sets import Array, Blocks
from daifugo.analysis.render.page import Cell, IntervalChart, Section, TextTable, shown, table_cell
from daifugo.analysis.stats.estimates import Measurements, Quantity, Tally
from daifugo.analysis.stats.figures import Figure, Figures
from daifugo.analysis.stats.metric import Metric
from daifugo.sim.language import tr

# The lengths of event that are measured, in sets.
LENGTHS = (*range(1, 21), 25, 30, 35, 40, 50, 60, 70, 80, 100, 150, 200, 300, 500, 1000)


TARGET = 0.8  # The headline gives the sets that the best player needs to win this often.
MIN_EVENTS = 30  # A length with fewer events is left out of the headline and the tables.
ROUND_LENGTHS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000)  # The tables show these.
STRATEGIES_IN_A_TABLE = 3  # More columns of intervals than this do not fit a terminal.


class _Standings(NamedTuple):
    """Some events, or some stretches of them. The last axis of each array runs over those."""

    event: Array  # The event's number. Modulo the number of trainings, it is the event's training.
    sets: Array  # How many sets have been added up.
    totals: Array  # Each player's points in those sets.


def _added_up(stretches: _Standings) -> _Standings:
    """One entry for each event."""
    order = np.argsort(stretches.event, kind="stable")
    event = stretches.event[order]
    starts = np.flatnonzero(np.diff(event, prepend=-1))
    sets = np.add.reduceat(stretches.sets[order], starts)
    return _Standings(event[starts], sets, np.add.reduceat(stretches.totals[:, order], starts, 1))


class EventTally(Tally):
    """A tally of one player's points for each strategy, over sets, that also tallies events.

    `numbers` are the sets' numbers, `totals` is indexed [player, set], and `players` gives each
    strategy's players. `wins[n]` tallies the share of each event of n sets that a strategy won.
    """

    def __init__(
        self, numbers: Array, totals: Array, players: Mapping[str, Sequence[int]], trainings: int
    ) -> None:
        points = {strategy: totals[list(own)].mean(axis=0) for strategy, own in players.items()}
        super().__init__(points, len(numbers))
        self._players, self._trainings = players, trainings
        self.wins: dict[int, Tally] = {}
        self._open: dict[int, _Standings] = {}
        position, training = np.divmod(numbers.astype(np.int64), trainings)
        one_each, totals = np.ones_like(position), totals.astype(np.int64)
        for length in LENGTHS:
            event = position // length * trainings + training
            self._settle(length, _Standings(event, one_each, totals))

    def merge(self, other: Tally) -> None:
        assert isinstance(other, EventTally)
        super().merge(other)
        for length, wins in other.wins.items():
            self._add_wins(length, wins)
        for length, theirs in other._open.items():
            both = zip(self._open[length], theirs, strict=True)
            self._settle(length, _Standings(*(np.concatenate(pair, axis=-1) for pair in both)))

    def _settle(self, length: int, stretches: _Standings) -> None:
        """Tally the events that have all their sets, and keep the others open."""
        standings = _added_up(stretches)
        is_whole = standings.sets == length
        self._open[length] = _Standings(*(array[..., ~is_whole] for array in standings))
        if not is_whole.any():
            return
        totals = standings.totals[:, is_whole]
        is_top = totals == totals.max(axis=0)
        sharing = is_top.sum(axis=0)
        shares = {
            ("won", strategy): is_top[list(own)].sum(axis=0) / sharing
            for strategy, own in self._players.items()
        }
        trainings = standings.event[is_whole] % self._trainings if self._trainings > 1 else None
        self._add_wins(length, Tally({"events": 1, **shares}, len(sharing), trainings))

    def _add_wins(self, length: int, wins: Tally) -> None:
        if length in self.wins:
            self.wins[length].merge(wins)
        else:
            self.wins[length] = wins


def add_win_rate(
    figures: Figures,
    won: Quantity,
    events: Quantity,
    field_share: float,
    copies: int,
    by: dict[str, Any],
) -> None:
    """Add one player's chance: that of their strategy, shared among the `copies` who play it."""
    over_events = Figures(won.tally.units, figures.level)
    # A strategy that fills the field wins every event, so its interval has no width.
    add = over_events.share if field_share < 1 else over_events.mean
    add("event_win_rate", won, events, **by)
    (whole,) = over_events
    estimate, low, high = (v and v / copies for v in (whole.estimate, whole.low, whole.high))
    denominator = whole.units * copies
    figures.include(replace(whole, estimate=estimate, low=low, high=high, denominator=denominator))


def add_sets_needed(figures: Figures, rates: list[Figure], by: dict[str, Any]) -> None:
    """Add the shortest event whose rate reaches the target, and the lengths that the intervals allow.

    `rates` are in order of length. The range starts after the last shorter event that is clearly
    below the target, and ends at the first that is clearly above it. Without that one it is None.
    """
    needed = next((f.by["sets"] for f in rates if (f.estimate or 0) >= TARGET), None)
    high = next((f.by["sets"] for f in rates if (f.low or 0) >= TARGET), None)
    too_short = [
        f.by["sets"] for f in rates if (f.high or 1) < TARGET and f.by["sets"] < (needed or 0)
    ]
    low, denominator = high and max(too_short, default=0) + 1, figures.units if needed else 0
    figures.include(
        Figure("sets_needed", by, needed, low, high, figures.level, denominator, figures.units)
    )


class EventStudy(SetsAnalysis):
    def metrics(self) -> list[Metric]:
        return [SET_POINTS]

    @cached_property
    def columns(self) -> list[str]:
        return ["set", *stored_columns(SET_POINTS.terms)]

    @cached_property
    def _players(self) -> dict[str, list[int]]:
        arm = self.arms[0]
        return {strategy: arm.players_of(strategy) for strategy in arm.strategies}

    def measure(self, blocks: Blocks) -> Mapping[Any, Measurements]:
        return {"sets": {"number": blocks.column("set")[0], "totals": blocks[0].totals}}

    def tally(self, table: pa.Table) -> Tallies:
        sets = self.measure(Blocks(table, self.manifest))["sets"]
        trainings = self.manifest.trainings
        return {"sets": EventTally(sets["number"], sets["totals"], self._players, trainings)}

    def add_figures(self, figures: Figures, tallies: Tallies) -> None:
        tally = tallies["sets"]
        assert isinstance(tally, EventTally)
        for strategy, own in self._players.items():
            for length, wins in sorted(tally.wins.items()):
                if length == 1 or wins.units > 1:
                    by, share = (
                        {"strategy": strategy, "sets": length},
                        len(own) / self.rules.players,
                    )
                    add_win_rate(
                        figures, wins["won", strategy], wins["events"], share, len(own), by
                    )
        # The longer an event is, the surer the highest mean total is to win it.
        best = max(self._players, key=lambda strategy: tally[strategy].value)
        add_sets_needed(figures, self._well_measured(figures, best), {"strategy": best})

    @staticmethod
    def _well_measured(figures: Figures, strategy: str) -> list[Figure]:
        rates = figures.select("event_win_rate", strategy=strategy)
        return [rate for rate in rates if rate.units >= MIN_EVENTS]

    def title(self) -> str:
        return tr("Events of several sets")

    def _answer(self, figures: Figures, needed: Figure) -> str:
        best, target = needed.by["strategy"], f"{TARGET:.0%}"
        copies, rates = len(self._players[best]), self._well_measured(figures, best)
        if len(self._players) == 1:
            return tr(
                "The players are all alike, so each wins {chance:.1%} of events of any length. "
                "Give a line-up, such as --strategy expert --strategy 'heuristic*{others}'.",
                chance=1 / copies,
                others=copies - 1,
            )
        if not rates:
            return tr("This run is too short to say how many sets an event needs. Play more games.")
        if copies > 1:
            return tr(
                "{strategy} scores most, but {copies} players use it, so no number of sets gives "
                "one of them {target}. In events of length {sets}, each wins {rate}.",
                strategy=best,
                copies=copies,
                target=target,
                sets=rates[-1].by["sets"],
                rate=shown(rates[-1], "percent"),
            )
        if needed.estimate is None:
            return tr(
                "{strategy} scores most, but does not reach {target} at any length up to {sets}, "
                "where it wins {rate}. More games would measure longer events.",
                strategy=best,
                target=target,
                sets=rates[-1].by["sets"],
                rate=shown(rates[-1], "percent"),
            )
        answer = tr(
            "Sets that {strategy}, the best player, needs to win {target} of events: {sets}. It "
            "then wins {rate}.",
            strategy=best,
            target=target,
            sets=needed.estimate,
            rate=shown(
                figures.one("event_win_rate", strategy=best, sets=needed.estimate), "percent"
            ),
        )
        if needed.high is None:
            return f"{answer} {tr('No length is clearly enough yet: play more games.')}"
        if needed.low == needed.high:
            return answer
        allowed = tr("The intervals allow {low} to {high} sets.", low=needed.low, high=needed.high)
        return f"{answer} {allowed}"

    def sections(self, figures: Figures) -> list[Section]:
        (needed,) = figures.select("sets_needed")
        lengths = {*ROUND_LENGTHS, needed.estimate}
        series = {
            strategy: {
                str(rate.by["sets"]): rate
                for rate in figures.select("event_win_rate", strategy=strategy)
                if rate.by["sets"] == 1 or (rate.by["sets"] in lengths and rate.units >= MIN_EVENTS)
            }
            for strategy in self._players
        }
        strategies, tables = list(series), []
        for first in range(0, len(strategies), STRATEGIES_IN_A_TABLE):
            some = strategies[first : first + STRATEGIES_IN_A_TABLE]
            rows: list[list[str | Cell]] = [
                [sets, *(table_cell(series[s][sets], "percent") for s in some), f"{rate.units:,}"]
                for sets, rate in series[some[0]].items()
            ]
            tables.append(TextTable([tr("Sets in the event"), *some, tr("Events")], rows))
        title = tr("One player's chance of winning")
        labelled = {
            strategy: {tr("{sets}-set event", sets=sets): rate for sets, rate in rates.items()}
            for strategy, rates in series.items()
        }
        chart = IntervalChart("event_win_rate", title, labelled, "percent", 1 / self.rules.players)
        return [Section(title, self._answer(figures, needed), tables, [chart])]

    def method(self, level: str) -> list[str]:
        return [
            tr(
                "An event goes to the highest total, bonuses included, and a tie is shared. Players "
                "are seated at random for each set."
            ),
            tr(
                "Brackets hold {level} intervals. Events of one length share no set, and are the "
                "unit. Every length is cut from the same sets.",
                level=level,
            ),
        ]
