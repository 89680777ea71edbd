"""Rule variants on shared deals: a full factorial, or each value against the base rules."""

import math
import warnings
from collections.abc import Iterable, Mapping
from itertools import product
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from daifugo.analysis.figures import check_level
from daifugo.analysis.run import Run
from daifugo.experiments.launch import (
    challenges,
    lineup_specs,
    need_one_strategy,
    need_two_blocks,
    seat,
    start,
)
from daifugo.sim.errors import DaifugoWarning, InputError, true_or_false
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.rules.loading import DAIFUGO, Options, RulesLike, settings_of
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import Setting, split_at_commas, value_text
from daifugo.sim.runner.commands import command_words
from daifugo.sim.runner.run import RunOptions
from daifugo.strategies.api.finding import DEFAULT, Lineup, StrategyLike, find_all, listed

if TYPE_CHECKING:
    import pandas as pd

Vary: TypeAlias = Mapping[str, Iterable[object]] | Iterable[Setting]
MAX_CELLS = 256


def sweep(
    vary: Vary,
    rules: RulesLike = "federation",
    strategy: Lineup = DEFAULT,
    *,
    games: int,
    options: Options = None,
    one_at_a_time: bool = False,
    challenger: StrategyLike | None = None,
    record: bool = False,
    level: float = 0.95,
    **how: Unpack[RunOptions],
) -> "pd.DataFrame":
    """Play every combination of some options' values, and give their effects.

    `vary` maps options to lists of values; effects are against each list's first. With
    `one_at_a_time`, each value is played alone against the base rules. `challenger` adds its edge
    over the field as an outcome. `games` is for each cell.
    """
    level = check_level(level)
    return play_sweep(
        vary,
        rules,
        strategy,
        games=games,
        options=options,
        one_at_a_time=one_at_a_time,
        challenger=challenger,
        record=record,
        **how,
    ).report(level)


def play_sweep(
    vary: Vary,
    rules: RulesLike,
    strategy: Lineup = DEFAULT,
    *,
    games: int,
    options: Options,
    one_at_a_time: bool,
    challenger: StrategyLike | None,
    record: bool,
    base_options: Options = None,
    **how: Unpack[RunOptions],
) -> Run:
    """`base_options` are changes like a rule file's: unlike `options`, they may also be varied."""
    record = true_or_false("record", record)
    one_at_a_time = true_or_false("one_at_a_time", one_at_a_time)
    need_one_strategy("challenger", challenger)
    fixed = settings_of(options)
    base, factors = DAIFUGO.load(rules, settings_of(base_options) + fixed), _factors(vary)
    if one_at_a_time:
        labels = _alone(base, factors)
    else:
        labels = _crossed(factors, DAIFUGO.parse(fixed))
    cells = [_cell(base, label) for label in labels]
    for option in factors:
        needs = [
            DAIFUGO.missing_need(c, option)
            for c, at in zip(cells, labels, strict=True)
            if option in at
        ]
        if all(needs):
            warnings.warn(
                f"{option} changes nothing while {needs[0]}.", DaifugoWarning, stacklevel=3
            )

    given = listed(strategy)
    everyone = find_all(given if challenger is None else [*given, challenger])
    field = everyone[: len(given)]
    arms = [
        Arm(cell, seat(field, cell.players), at) for cell, at in zip(cells, labels, strict=True)
    ]
    if challenger is not None:
        if len(set(field)) > 1:
            raise InputError("A challenger needs a field of one strategy. Give --strategy once.")
        for cell, label in zip(cells, labels, strict=True):
            arms += challenges(cell, everyone[-1], field[0], label)

    design = {"vary": factors, "one_at_a_time": one_at_a_time, "cells": len(cells)}
    shortest = min(cell.games_per_set for cell in cells)
    batch = Batch("sweep", base, arms, record=record, games_per_block=shortest, design=design)
    need_two_blocks(games, batch)
    words = command_words(
        "sweep",
        rules=DAIFUGO.arguments(base),
        strategy=lineup_specs(field),
        vary=[
            f"{option}={','.join(map(value_text, values))}" for option, values in factors.items()
        ],
        one_at_a_time=one_at_a_time,
        challenger=None if challenger is None else everyone[-1].spec,
    )
    return start(batch, words, games, how)


def _factors(vary: Vary) -> dict[str, list[Any]]:
    factors: dict[str, list[Any]] = {}
    for setting in settings_of(vary):
        given = split_at_commas(setting.value) if isinstance(setting.value, str) else setting.value
        if not isinstance(given, Iterable) or not (given := list(given)):
            raise setting.error(f"{setting.key} needs a list of values to take.")
        parsed = [
            one
            for value in given
            for one in DAIFUGO.parse([setting._replace(value=value)]).values()
        ]
        if len(parsed) > len(given):
            raise setting.error(f"{setting.key} is more than one option. Vary each by itself.")
        option, values = parsed[0].key, [each.value for each in parsed]
        if option in factors:
            raise setting.error(f"{option} is varied twice. List all its values in one place.")
        if len(set(values)) < len(values):
            raise setting.error(f"{option} has the same value twice. Keep one.")
        factors[option] = [_stored(value) for value in values]
    if not factors:
        raise InputError("There is nothing to vary. Give an option, as in --vary jokers=0,1,2.")
    return factors


def _stored(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value


def _crossed(factors: dict[str, list[Any]], fixed: Iterable[str]) -> list[dict[str, Any]]:
    for option, values in factors.items():
        if len(values) < 2:
            raise InputError(f"{option} needs two values or more, or else --one-at-a-time.")
        if option in fixed:
            raise InputError(f"{option} is both set and varied. Drop one of the two.")
    _check_size(math.prod(map(len, factors.values())))
    return [dict(zip(factors, values, strict=True)) for values in product(*factors.values())]


def _alone(base: Rules, factors: dict[str, list[Any]]) -> list[dict[str, Any]]:
    labels: list[dict[str, Any]] = [{}]
    for option, values in factors.items():
        others = [value for value in values if value != _stored(getattr(base, option))]
        if not others:
            raise InputError(f"{option} is {value_text(values[0])} already. Give another value.")
        labels += [{option: value} for value in others]
    _check_size(len(labels))
    return labels


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"That makes {cells:,} cells, and the limit is {MAX_CELLS}. Vary less, or screen the "
            "options with --one-at-a-time."
        )


def _cell(base: Rules, label: dict[str, Any]) -> Rules:
    where = ", ".join(f"{option}={value_text(value)}" for option, value in label.items())
    return DAIFUGO.change(base, [Setting(*change, f"The cell {where}") for change in label.items()])
