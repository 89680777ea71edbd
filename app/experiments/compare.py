"""Strategies on duplicate deals: each set is played with each of them in every seat."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from numbers import Real
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pyarrow as pa

from daifugo.analysis.base import merge
from daifugo.analysis.figures import check_level
from daifugo.analysis.run import Run
from daifugo.analysis.studies.compare import Comparison
from daifugo.experiments.launch import challenges, need_one_strategy, need_two_blocks, start
from daifugo.experiments.timing import decision_times
from daifugo.sim.errors import InputError, shortened, true_or_false
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.rules.loading import DAIFUGO, Options, RulesLike
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.commands import command_words
from daifugo.sim.runner.manifest import Manifest
from daifugo.sim.runner.run import RunOptions
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.finding import Lineup, StrategyLike, find_all, listed

if TYPE_CHECKING:
    import pandas as pd

    from daifugo.analysis.base import Tallies

MAX_STRATEGIES = 16
MAX_SEATINGS = 120
# A confidence sequence needs a fair estimate of the variance before it can be believed.
LEAST_BLOCKS_TO_STOP = 100


def compare(
    strategies: Lineup,
    field: StrategyLike | None = None,
    *,
    rules: RulesLike = "federation",
    games: int,
    options: Options = None,
    precision: float | None = None,
    record: bool = False,
    level: float = 0.95,
    **how: Unpack[RunOptions],
) -> "pd.DataFrame":
    """Compare strategies on the same deals, and give the figures.

    With `field`, each takes one seat against copies of it. Without, each meets every other as the
    field, and they share a table if they fit. `games` is for each matchup. With `precision` it is
    the most to play: the run stops once every comparison is known to that many points a game.
    """
    level = check_level(level)
    return play_comparison(
        strategies,
        field,
        rules=rules,
        games=games,
        options=options,
        precision=precision,
        record=record,
        level=level,
        **how,
    ).report(level)


def play_comparison(
    strategies: Lineup,
    field: StrategyLike | None,
    *,
    rules: RulesLike,
    games: int,
    options: Options,
    precision: float | None,
    record: bool,
    level: float,
    **how: Unpack[RunOptions],
) -> Run:
    level, record = check_level(level), true_or_false("record", record)
    need_one_strategy("field", field)
    chosen, given = DAIFUGO.load(rules, options), listed(strategies)
    everyone = find_all(given if field is None else [*given, field])
    entrants, opponent = everyone[: len(given)], None if field is None else everyone[-1]
    _check_entrants(entrants, opponent)
    precision = None if precision is None else _check_precision(precision)
    design: dict[str, Any] = {} if precision is None else {"precision": precision, "level": level}
    specs = [entrant.spec for entrant in entrants]
    # A bare word that starts with "-" would be read as an option.
    bare = not any(spec.startswith("-") for spec in specs)
    words = command_words(
        "compare",
        specs if bare else [],
        rules=DAIFUGO.arguments(chosen),
        strategy=None if bare else specs,
        field=opponent.spec if opponent else None,
        **design,
    )
    batch = Batch(
        "compare",
        chosen,
        list(_arms(chosen, entrants, opponent)),
        record=record,
        games_per_block=chosen.players * chosen.games_per_set,
        design=design,
    )
    need_two_blocks(games, batch)
    return start(
        batch,
        words,
        games,
        how,
        stopping=None if precision is None else _Precision(batch, chosen, precision, level),
        measure=lambda: {"cpu_per_decision": decision_times(chosen, everyone)},
    )


def _check_precision(precision: object) -> float:
    if not isinstance(precision, Real) or not 0 < float(precision) < math.inf:
        raise InputError(f"precision must be above 0, such as 0.02, not {shortened(precision)}.")
    # A float32 is taken as it is written, so that 0.05 does not become 0.05000000074505806.
    return float(str(precision) if isinstance(precision, np.floating) else precision)


def _check_entrants(entrants: Sequence[Strategy], field: Strategy | None) -> None:
    if len(entrants) < (1 if field else 2):
        raise InputError("There is nothing to compare. Give two strategies, or one and a --field.")
    if len(entrants) > MAX_STRATEGIES:
        raise InputError(f"At most {MAX_STRATEGIES} strategies can be compared at once.")
    for first, second in combinations(entrants, 2):
        if first is second:
            raise InputError(
                f"{first.spec} is given twice. To meet itself, give it as the --field."
            )


def _arms(rules: Rules, entrants: Sequence[Strategy], field: Strategy | None) -> Iterator[Arm]:
    matchups = [(entrant, field) for entrant in entrants] if field else permutations(entrants, 2)
    for entrant, opponent in matchups:
        yield from challenges(rules, entrant, opponent, {"field": opponent.spec})
    if not field and len(entrants) <= rules.players:
        for seating in _mixed_seatings(len(entrants), rules.players):
            yield Arm(rules, tuple(entrants[n] for n in seating), {"table": "mixed"})


def _mixed_seatings(entrants: int, players: int) -> list[tuple[int, ...]]:
    """Every distinct seating in which the entrants have as nearly equal shares as can be.

    Where those are too many, only rotations. Players are seated at random, so that is still fair.
    """
    copies, spare = divmod(players, entrants)
    tables = [
        (*range(entrants),) * copies + extra for extra in combinations(range(entrants), spare)
    ]
    seatings = {seating for table in tables for seating in permutations(table)}
    if len(seatings) > MAX_SEATINGS:
        seatings = {table[n:] + table[:n] for table in tables for n in range(players)}
    return sorted(seatings)


class _Precision:
    """Stops a comparison once its confidence sequences are narrow enough."""

    def __init__(self, batch: Batch, rules: Rules, precision: float, level: float) -> None:
        self._precision, self._level = precision, level
        self._tallies: Tallies = {}
        # It looks after each part, so a part is a small share of what the run is likely to need.
        likely = (0.3 * (max(rules.points) - min(rules.points)) / max(precision, 1e-9)) ** 2
        self.blocks_per_look = max(int(likely / 16), LEAST_BLOCKS_TO_STOP // 2)

    def begin(self, manifest: Manifest) -> None:
        self._analysis = Comparison(manifest)

    def is_enough(self, table: pa.Table) -> bool:
        merge(self._tallies, self._analysis.tally(table))
        if next(iter(self._tallies.values())).units < LEAST_BLOCKS_TO_STOP:
            return False
        return (
            self._analysis.margin(self._analysis.all_figures(self._tallies, self._level))
            <= self._precision
        )
