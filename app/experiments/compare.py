"""Strategies on duplicate deals: each set is played with each of them in every seat."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from typing import TYPE_CHECKING, Any, Unpack

from daifugo.analysis.stats.figures import check_level
from daifugo.experiments.launch import (
    as_run,
    challenges,
    require_one_strategy,
    require_two_blocks,
    start,
)
from daifugo.experiments.practising import trainings_design
from daifugo.experiments.precision import PrecisionTarget, check_precision
from daifugo.experiments.timing import decision_times
from daifugo.sim.errors import InputError, true_or_false
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO, Options, RulesLike
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.run import RunOptions, RunResult
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.finding import Lineup, StrategyLike, find_all, listed, refuse_count

if TYPE_CHECKING:
    import pandas as pd

MAX_STRATEGIES = 16
MAX_SEATINGS = 120


def compare(
    strategies: Lineup,
    field: StrategyLike | None = None,
    *,
    rules: RulesLike = "federation",
    games: int,
    options: Options = None,
    precision: float | None = None,
    record: bool = False,
    trainings: int = 1,
    level: float = 0.95,
    **run_options: Unpack[RunOptions],
) -> "pd.DataFrame":
    """Compare strategies on the same deals, and give the figures.

    With `field`, each takes one seat against copies of it. Without, each meets every other as the
    field, and they share a table if they fit. `games` is for each matchup. With `precision` it is
    the most to play: the run stops once every comparison is known to that many points a game.
    """
    level = check_level(level)
    result = play_comparison(
        strategies,
        field,
        rules=rules,
        games=games,
        options=options,
        precision=precision,
        record=record,
        trainings=trainings,
        level=level,
        **run_options,
    )
    return as_run(result).report(level)


def play_comparison(
    strategies: Lineup,
    field: StrategyLike | None,
    *,
    rules: RulesLike,
    games: int,
    options: Options,
    precision: float | None,
    record: bool,
    trainings: int = 1,
    level: float,
    **run_options: Unpack[RunOptions],
) -> RunResult:
    level, record = check_level(level), true_or_false("record", record)
    require_one_strategy("field", field)
    for spec in strategies if isinstance(strategies, list | tuple) else [strategies]:
        refuse_count(spec)  # A comparison chooses the seats itself.
    chosen, given = DAIFUGO.load(rules, options), listed(strategies)
    everyone = find_all(given if field is None else [*given, field])
    entrants = everyone[: len(given)]
    opponent = None if field is None else everyone[-1]
    _check_entrants(entrants, opponent)
    precision = None if precision is None else check_precision(precision)
    design: dict[str, Any] = {} if precision is None else {"precision": precision, "level": level}
    design |= trainings_design(trainings)
    if "precision" in design and "trainings" in design:
        raise InputError(
            tr(
                "--precision cannot go with --trainings, because more games do not shrink the "
                "variance between trainings. Drop one."
            )
        )
    batch = Batch(
        "compare",
        chosen,
        list(_arms(chosen, entrants, opponent)),
        record=record,
        games_per_block=chosen.players * chosen.games_per_set,
        design=design,
    )
    require_two_blocks(games, batch)

    def measure() -> dict[str, Any]:
        with batch.lending_weights():
            return {"cpu_per_decision": decision_times(chosen, everyone)}

    return start(
        batch,
        games,
        run_options,
        stopping=None if precision is None else PrecisionTarget(chosen, precision, level),
        measure=measure,
    )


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
