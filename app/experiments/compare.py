"""`daifugo compare`: each set is played with each strategy in every seat, and each is timed."""

import json
import math
import time
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from daifugo.analysis.base import Tallies, merge
from daifugo.analysis.stats.intervals import critical_value, sequential_critical_value
from daifugo.analysis.studies.compare import Comparison
from daifugo.arguments import takes
from daifugo.experiments.launch import (
    as_run,
    batch_for,
    challenges,
    require_one_strategy,
    require_two_blocks,
    start,
)
from daifugo.requests import CompareRequest
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.manifest import Manifest
from daifugo.sim.runner.run import RunResult
from daifugo.sim.runner.threads import StopFlag, in_order
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.lookup import find_all, listed, refuse_count

if TYPE_CHECKING:
    import pandas as pd

MAX_STRATEGIES = 16
MAX_SEATINGS = 120


@takes(CompareRequest)
def compare(request: CompareRequest) -> "pd.DataFrame":
    """Compare strategies on the same deals, and give the figures.

    Without `field`, each meets every other as the field, and they share a table if they fit.
    `games` is for each matchup.
    """
    return as_run(play(request)).report(request.level)


def play(request: CompareRequest) -> RunResult:
    strategies, field = request.strategies, request.field
    require_one_strategy("field", field)
    for spec in strategies if isinstance(strategies, list | tuple) else [strategies]:
        refuse_count(spec)  # A comparison chooses the seats itself.
    rules, given = DAIFUGO.load(request.rules, request.options), listed(strategies)
    everyone = find_all(given if field is None else [*given, field])
    entrants = everyone[: len(given)]
    opponent = None if field is None else everyone[-1]
    _check_entrants(entrants, opponent)

    design, stopping = {}, None
    if request.precision is not None:
        design = {"precision": _check_precision(request.precision), "level": request.level}
        stopping = PrecisionTarget(rules, **design)
    arms = list(_arms(rules, entrants, opponent))
    games_per_block = rules.players * rules.games_per_set
    batch = batch_for(request, "compare", rules, arms, games_per_block, **design)
    require_two_blocks(request.games, games_per_block)

    def measure() -> dict[str, Any]:
        return {"cpu_per_decision": decision_times(rules, everyone)}

    return start(batch, request, stopping=stopping, measure=measure)


def _check_entrants(entrants: Sequence[Strategy], field: Strategy | None) -> None:
    if len(entrants) < (1 if field else 2):
        raise InputError(
            tr("There is nothing to compare. Give two strategies, or one and a --field.")
        )
    if len(entrants) > MAX_STRATEGIES:
        raise InputError(
            tr("At most {limit} strategies can be compared at once.", limit=MAX_STRATEGIES)
        )
    for first, second in combinations(entrants, 2):
        if first is second:
            raise InputError(
                tr(
                    "{spec} is given twice. To meet itself, give it as the --field.",
                    spec=first.spec,
                )
            )


def _arms(rules: Rules, entrants: Sequence[Strategy], field: Strategy | None) -> Iterator[Arm]:
    """Each entrant alone against each field, and then mixed tables if there is no given field."""
    matchups = [(entrant, field) for entrant in entrants] if field else permutations(entrants, 2)
    for entrant, opponent in matchups:
        yield from challenges(rules, entrant, opponent, {"field": opponent.spec})
    if not field and len(entrants) <= rules.players:
        for seating in _mixed_seatings(len(entrants), rules.players):
            yield Arm(rules, tuple(entrants[n] for n in seating), {"table": "mixed"})


def _mixed_seatings(entrants: int, players: int) -> list[tuple[int, ...]]:
    """Every distinct seating in which the entrants have as nearly equal shares as can be.

    A seating gives an entrant's index for each player. If there are too many, only rotations are
    used, which is still fair because players are seated at random.
    """
    copies, spare = divmod(players, entrants)
    equal_shares = tuple(range(entrants)) * copies
    tables = [equal_shares + extra for extra in combinations(range(entrants), spare)]
    seatings = {seating for table in tables for seating in permutations(table)}
    if len(seatings) > MAX_SEATINGS:
        seatings = {table[n:] + table[:n] for table in tables for n in range(players)}
    return sorted(seatings)


# A confidence sequence needs a fair estimate of the variance before it can be believed.
MIN_BLOCKS_TO_STOP = 100
# The results are checked about this many times in a run of the expected length.
EXPECTED_LOOKS = 16
# Trainings are taken to differ once they vary this many times as much as their deals explain.
CLEARLY_MORE = 2.5


def _check_precision(precision: object) -> float:
    if not isinstance(precision, Real) or not 0 < float(precision) < math.inf:
        raise InputError(
            tr("precision must be above 0, such as 0.02, not {given}.", given=shortened(precision))
        )
    # A float32 is taken as it is written, so that 0.05 does not become 0.05000000074505806.
    return float(str(precision) if isinstance(precision, np.floating) else precision)


class PrecisionTarget:
    """The `StoppingRule` that is met when every comparison is known to `precision` points a game.

    It is also met once more games clearly cannot do that.

    `level` is the confidence level. The intervals are confidence sequences, which stay valid
    however often they are looked at.
    """

    def __init__(self, rules: Rules, precision: float, level: float) -> None:
        self._precision, self._level = precision, level
        self._tallies: Tallies = {}
        # A margin shrinks as 1 / sqrt(blocks). Its size for one block is only a rough guess.
        margin_of_one_block = 0.3 * (max(rules.points) - min(rules.points))
        expected_blocks = (margin_of_one_block / max(precision, 1e-9)) ** 2
        self.blocks_per_look = max(int(expected_blocks / EXPECTED_LOOKS), MIN_BLOCKS_TO_STOP // 2)

    def begin(self, manifest: Manifest) -> None:
        self._analysis = Comparison(manifest)

    def is_enough(self, table: pa.Table) -> bool:
        merge(self._tallies, self._analysis.tally(table))
        blocks_seen = next(iter(self._tallies.values())).units
        if blocks_seen < MIN_BLOCKS_TO_STOP:
            return False
        figures = self._analysis.all_figures(self._tallies, self._level)
        margin = self._analysis.margin(figures)
        return margin <= self._precision or self._is_out_of_reach(margin, blocks_seen)

    def _is_out_of_reach(self, margin: float, blocks: int) -> bool:
        """Whether the variance between trainings, which no games shrink, leaves too wide a margin."""
        trainings = self._analysis.manifest.trainings
        if trainings == 1:
            return False
        over_sets = {key: tally.without_trainings() for key, tally in self._tallies.items()}
        of_sets = self._analysis.margin(self._analysis.all_figures(over_sets, self._level))
        # This is the margin that the trainings would show if they differed only by their deals.
        of_chance = of_sets * critical_value(trainings, self._level)
        of_chance /= sequential_critical_value(blocks, self._level)
        clearly_differ = margin > max(of_sets, CLEARLY_MORE * of_chance)
        return clearly_differ and margin**2 - of_chance**2 > self._precision**2


# Windows counts CPU time in ticks of 16 ms, so a measurement must last for many of them.
TIMING_SECONDS = 0.1
# A strategy that mostly waits, as for another process, would take long to use that much CPU.
MAX_WALL_SECONDS = 2.0

_measured: dict[tuple[Rules, str], float] = {}


def decision_times(rules: Rules, strategies: Sequence[Strategy]) -> dict[str, float]:
    """CPU seconds a decision, by spec. Another thread measures, so this one can respond to Ctrl-C."""
    stop, by_spec = StopFlag(), {strategy.spec: strategy for strategy in strategies}
    times = in_order(lambda each: _cached_time(rules, each, stop), list(by_spec.values()), 1, stop)
    return dict(zip(by_spec, list(times), strict=True))


def _cached_time(rules: Rules, strategy: Strategy, stop: StopFlag) -> float:
    """A named strategy is timed once in a process. A user's code may change, so it is timed anew."""
    about = strategy._describe()
    key = rules, json.dumps(about, sort_keys=True)
    if key in _measured:
        return _measured[key]
    seconds = _measure_decision_time(rules, strategy, stop)
    if not about["needs_code"] and not stop.is_set():
        _measured[key] = seconds
    return seconds


def _measure_decision_time(rules: Rules, strategy: Strategy, stop: StopFlag) -> float:
    """Time whole games of self-play, engine included, since one decision is too short to time.

    The number of sets grows until they take long enough. Those sets are then played once more for
    the result, because the first use of any code may have compiled it.
    """
    short = DAIFUGO.change(rules, {"games_per_set": min(rules.games_per_set, 2)})
    arm = Arm(short, (strategy,) * rules.players)
    batch = Batch("simulate", rules, [arm], record=False, design={"trainings": 1})
    batch.compile()
    # Each program's CPU time is counted in ticks of its own.
    seconds = TIMING_SECONDS * (rules.players if strategy._runs_programs else 1)

    def cpu_seconds() -> float:
        return time.thread_time() + batch.cpu_of_programs

    sets, warm = 1, False
    with batch.speeding_up(0, idle_core=False):  # This keeps any outside programs running.
        while True:
            cpu, wall, decisions = cpu_seconds(), time.perf_counter(), batch.decisions
            batch.results(0, range(sets), stop)
            cpu, wall = cpu_seconds() - cpu, time.perf_counter() - wall
            share_of_target = max(cpu / seconds, wall / MAX_WALL_SECONDS)
            if stop.is_set() or (warm and share_of_target >= 1):
                return cpu / max(batch.decisions - decisions, 1)
            warm = share_of_target >= 1
            if not warm:
                # Aim a little past the target time, but grow at most tenfold on so rough a reading.
                sets = math.ceil(sets * 1.3 / max(share_of_target, 0.13))
