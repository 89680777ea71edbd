"""`daifugo sweep`: rule variants on shared deals, all crossed or each against the base rules.

A factor is an option, or the field, with the values to try. A cell is one variant of the rules
with its field, and its label is the values that it gives to the factors.
"""

import math
import warnings
from collections.abc import Iterable, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

from daifugo.analysis.studies.contrasts import FIELD
from daifugo.arguments import takes
from daifugo.experiments.launch import (
    as_run,
    batch_for,
    challenges,
    fill_seats,
    require_one_strategy,
    require_two_blocks,
    start,
)
from daifugo.requests import DEFAULT_PLAYER, SweepRequest
from daifugo.sim.errors import DaifugoWarning, InputError
from daifugo.sim.jobs.batch import Arm
from daifugo.sim.language import tr
from daifugo.sim.rules.declarations import is_declaration
from daifugo.sim.rules.loading import DAIFUGO, settings_of
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import Setting, folded, split_at_commas, value_text
from daifugo.sim.runner.run import RunResult
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.lookup import Lineup, StrategyLike, find_all, listed
from daifugo.strategies.api.specs import split_specs

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 256


@takes(SweepRequest)
def sweep(request: SweepRequest) -> "pd.DataFrame":
    """Play every combination of some options' values, and give their effects.

    `games` is for each cell. `vary={"strategy": [...]}` plays every variant with each of those
    strategies as the field, and gives each effect for each of them.
    """
    return as_run(play(request)).report(request.level)


def play(request: SweepRequest) -> RunResult:
    strategy, challenger = request.strategy, request.challenger
    one_at_a_time = request.one_at_a_time
    require_one_strategy("challenger", challenger)
    fixed = settings_of(request.options)
    base = DAIFUGO.load(request.rules, settings_of(request.base) + fixed)
    settings = settings_of(request.vary)
    field_setting = _field_setting(settings, base)
    if field_setting:
        given = _fields_to_vary(field_setting, strategy, one_at_a_time)
    else:
        given = listed(strategy)
    everyone = find_all(given if challenger is None else [*given, challenger])
    field = everyone[: len(given)]
    specs = _field_specs(field_setting, field, one_at_a_time) if field_setting else []

    factors = _parse_factors(settings, base, field_setting, specs)
    options_varied = {key: values for key, values in factors.items() if values is not specs}
    if one_at_a_time:
        labels = _one_at_a_time_labels(base, options_varied, specs)
    else:
        labels = _factorial_labels(factors, DAIFUGO.parse(fixed, base))
    changes = [{key: label[key] for key in label if key in options_varied} for label in labels]
    cells = [_cell_rules(base, change) for change in changes]
    for option in options_varied:
        _warn_if_ineffective(option, cells, labels)

    fields = [[field[specs.index(label[FIELD])]] if specs else field for label in labels]
    arms = _arms(cells, labels, fields, None if challenger is None else everyone[-1])

    design = {"vary": factors, "one_at_a_time": one_at_a_time, "cells": len(cells)}
    shortest = min(cell.games_per_set for cell in cells)
    batch = batch_for(request, "sweep", base, arms, shortest, **design)
    require_two_blocks(request.games, shortest)
    return start(batch, request)


def _field_setting(settings: list[Setting], base: Rules) -> Setting | None:
    """The setting that varies the field, if any. A declared effect keeps its name."""
    declared = {folded(effect.name) for effect in base.effects}
    found = [s for s in settings if names_the_field(s.key) and folded(s.key) not in declared]
    if len(found) > 1:
        raise found[1].error(
            tr("{option} is varied twice. List all its values in one place.", option=FIELD)
        )
    return found[0] if found else None


def _arms(
    cells: list[Rules],
    labels: list[dict[str, Any]],
    fields: list[list[Strategy]],
    challenger: Strategy | None,
) -> list[Arm]:
    """An arm for each cell, and then for each cell an arm with any challenger in each seat."""
    rows = list(zip(cells, labels, fields, strict=True))
    arms = [Arm(cell, fill_seats(field, cell.players), label) for cell, label, field in rows]
    if challenger is not None:
        for cell, label, field in rows:
            if len(set(field)) > 1:
                raise InputError(
                    tr("A challenger needs a field of one strategy. Give --strategy once.")
                )
            arms += challenges(cell, challenger, field[0], label)
    return arms


def _warn_if_ineffective(option: str, cells: list[Rules], labels: list[dict[str, Any]]) -> None:
    """Warn if, in every cell that varies `option`, a rule that it depends on is off."""
    unmet_needs = [
        DAIFUGO.missing_need(cell, option)
        for cell, label in zip(cells, labels, strict=True)
        if option in label
    ]
    if all(unmet_needs):
        message = tr("{option} changes nothing while {need}.", option=option, need=unmet_needs[0])
        warnings.warn(message, DaifugoWarning, stacklevel=5)  # The user's call of `sweep`.


def _parse_factors(
    settings: list[Setting], base: Rules, field_setting: Setting | None, specs: list[str]
) -> dict[str, list[Any]]:
    """Each factor's values, in the order given. Those of `field_setting` are `specs`."""
    factors: dict[str, list[Any]] = {}
    for setting in settings:
        if setting is field_setting:
            factors[FIELD] = specs
            continue
        if is_declaration(setting.key):
            raise setting.error(
                tr(
                    "Declarations cannot be varied. Declare each effect in the rules, and vary "
                    "its name, as in --vary six_cut=false,true."
                )
            )
        given = split_at_commas(setting.value) if isinstance(setting.value, str) else setting.value
        if not isinstance(given, Iterable) or not (given := list(given)):
            raise setting.error(tr("{option} needs a list of values to take.", option=setting.key))
        parsed = [
            one
            for value in given
            for one in DAIFUGO.parse([setting._replace(value=value)], base).values()
        ]
        if len(parsed) > len(given):
            raise setting.error(
                tr("{option} is more than one option. Vary each by itself.", option=setting.key)
            )
        option, values = parsed[0].key, [each.value for each in parsed]
        if option in factors:
            raise setting.error(
                tr("{option} is varied twice. List all its values in one place.", option=option)
            )
        if len(set(values)) < len(values):
            raise setting.error(tr("{option} has the same value twice. Keep one.", option=option))
        factors[option] = [_as_json(value) for value in values]
    if not factors:
        raise InputError(tr("There is nothing to vary. Give an option, as in --vary jokers=0,1,2."))
    return factors


def _as_json(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value


def _factorial_labels(factors: dict[str, list[Any]], fixed: Iterable[str]) -> list[dict[str, Any]]:
    for option, values in factors.items():
        if len(values) < 2:
            raise InputError(
                tr("{option} needs two values or more, or else --one-at-a-time.", option=option)
            )
        if option in fixed:
            raise InputError(
                tr("{option} is both set and varied. Drop one of the two.", option=option)
            )
    _check_size(math.prod(map(len, factors.values())))
    return [dict(zip(factors, values, strict=True)) for values in product(*factors.values())]


def _one_at_a_time_labels(
    base: Rules, factors: dict[str, list[Any]], fields: list[str]
) -> list[dict[str, Any]]:
    """The base rules and each change of them. Every one of any `fields` plays them all."""
    labels: list[dict[str, Any]] = [{}]  # The first cell is the base rules.
    for option, values in factors.items():
        others = [value for value in values if value != _as_json(base._value(option))]
        if not others:
            raise InputError(
                tr(
                    "{option} is {value} already. Give another value.",
                    option=option,
                    value=value_text(values[0]),
                )
            )
        labels += [{option: value} for value in others]
    if fields:
        labels = [label | {FIELD: field} for label, field in product(labels, fields)]
    _check_size(len(labels))
    return labels


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            tr(
                "That makes {cells:,} cells, and the limit is {limit}. Vary less, or screen the "
                "options with --one-at-a-time.",
                cells=cells,
                limit=MAX_CELLS,
            )
        )


def _cell_rules(base: Rules, label: dict[str, Any]) -> Rules:
    values = ", ".join(f"{option}={value_text(value)}" for option, value in label.items())
    source = tr("The cell {values}", values=values)  # An error in these rules starts with this.
    return DAIFUGO.change(base, [Setting(option, value, source) for option, value in label.items()])


def names_the_field(key: str) -> bool:
    """Whether a key of `vary` stands for the strategy that fills the table."""
    return folded(key) in (FIELD, "strategies", "戦略")


def _fields_to_vary(setting: Setting, strategy: Lineup, one_at_a_time: bool) -> list[StrategyLike]:
    """The fields that `setting` lists. The first is the baseline.

    One at a time, the sweep's own `strategy` comes before them if it was given, or if they are
    only one, just as the base rules come before an option's values.
    """
    given = split_specs(setting.value) if isinstance(setting.value, str) else setting.value
    fields: list[StrategyLike] = list(given) if isinstance(given, Iterable) else [given]  # type: ignore[list-item]
    if not fields:
        raise setting.error(tr("{option} needs a list of values to take.", option=FIELD))
    has_base = strategy is not DEFAULT_PLAYER
    if has_base and not one_at_a_time:
        raise InputError(tr("{option} is both set and varied. Drop one of the two.", option=FIELD))
    if one_at_a_time and (has_base or len(fields) == 1):
        base = list(dict.fromkeys(listed(strategy)))
        if len(base) == 1:
            fields = [*base, *(field for field in fields if field not in base)]
        else:
            fields = [base, *fields]  # type: ignore[list-item]
    if any(not callable(field) and len(listed(field)) != 1 for field in fields):
        raise setting.error(
            tr("Each field of a sweep is one strategy, which takes every seat. Give no line-ups.")
        )
    return fields


def _field_specs(setting: Setting, fields: Sequence[Strategy], one_at_a_time: bool) -> list[str]:
    """The factor's values, once the strategies are found."""
    specs = [field.spec for field in fields]
    if len(set(specs)) < len(specs):
        raise setting.error(tr("{option} has the same value twice. Keep one.", option=FIELD))
    if one_at_a_time and len(specs) == 1:
        raise InputError(
            tr("{option} is {value} already. Give another value.", option=FIELD, value=specs[0])
        )
    return specs
