"""The CPU time that a strategy takes over a decision."""

import json
import math
import time
from collections.abc import Sequence

from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.threads import StopFlag, in_order
from daifugo.strategies.api.definition import Strategy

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
    batch = Batch("simulate", rules, [Arm(short, (strategy,) * rules.players)], record=False)
    batch.compile()
    sets, warm = 1, False
    while True:
        cpu, wall, decisions = time.thread_time(), time.perf_counter(), batch.decisions
        batch.results(0, range(sets), stop)
        cpu, wall = time.thread_time() - cpu, time.perf_counter() - wall
        share_of_target = max(cpu / TIMING_SECONDS, wall / MAX_WALL_SECONDS)
        if stop.is_set() or (warm and share_of_target >= 1):
            return cpu / max(batch.decisions - decisions, 1)
        warm = share_of_target >= 1
        if not warm:
            # Aim a little past the target time, but grow at most tenfold on so rough a reading.
            sets = math.ceil(sets * 1.3 / max(share_of_target, 0.13))
