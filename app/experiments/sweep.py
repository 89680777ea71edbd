"""`daifugo sweep`: rule variants on shared deals, all crossed or each against the base rules.

A cell is one variant of the rules with its field, and its label is the values that it gives to
the factors.
"""

import math
import warnings
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import product
from typing import TYPE_CHECKING, Any

from daifugo.analysis.games.columns import RULE_SET
from daifugo.analysis.studies.contrasts import FIELD
from daifugo.analysis.studies.outcomes import name_and_expression
from daifugo.analysis.studies.sweep import named_outcomes, outcomes_of
from daifugo.arguments import takes
from daifugo.experiments.factors import (
    as_json,
    field_specs,
    fields_to_vary,
    rule_sets_to_vary,
    setting_for,
    values_of,
)
from daifugo.experiments.launch import (
    as_run,
    batch_for,
    fill_seats,
    further_arms,
    require_one_strategy,
    require_two_blocks,
    start,
    usual_challenger,
)
from daifugo.requests import SweepRequest
from daifugo.sim.errors import DaifugoWarning, InputError, shortened
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.language import tr
from daifugo.sim.rules.declarations import declaration_text
from daifugo.sim.rules.loading import DAIFUGO, settings_of
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import Setting, value_text
from daifugo.sim.runner.manifest import CHALLENGED, SWAPPED
from daifugo.sim.runner.run import RunResult
from daifugo.strategies.api.lookup import StrategyLike, find_all, listed

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 4096
MAX_ARMS = 2**15 - 1  # The column `arm` has 16 bits.
MAX_OUTCOMES = 16


@takes(SweepRequest)
def sweep(request: SweepRequest) -> "pd.DataFrame":
    """Play every combination of some options' values, and give their effects.

    `games` is for each cell. `vary={"rules": [...]}` sets whole rule sets side by side.
    `vary={"strategy": [...]}` plays every variant with each of those strategies as the field, and
    gives each effect for each of them.
    """
    return as_run(play(request)).report(request.level)


def play(request: SweepRequest) -> RunResult:
    return start(batch_of(request), request)


def batch_of(request: SweepRequest) -> Batch:
    one_at_a_time, settings = request.one_at_a_time, settings_of(request.vary)
    fixed = settings_of(request.options)
    changes = settings_of(request.base) + fixed

    # 1. The base rules, which are the first rule set if those are varied.
    rule_sets: dict[str, Rules] = {}
    if rules_setting := setting_for(RULE_SET, settings, Rules()):
        rule_sets = rule_sets_to_vary(rules_setting, request.rules, changes, one_at_a_time)
    base = next(iter(rule_sets.values()), None) or DAIFUGO.load(request.rules, changes)

    # 2. What is measured, and the players.
    outcomes = _outcome_texts(request.outcomes)
    ways = {
        way for name, each in named_outcomes().items() if name in outcomes for way in each.needs
    }
    field_setting = setting_for(FIELD, settings, base)
    given = listed(request.strategy)
    if field_setting:
        given = fields_to_vary(field_setting, request.strategy, one_at_a_time)
    challengers = _challengers(request.challenger, given, bool(outcomes), ways)
    everyone = find_all([*given, *challengers])
    field = everyone[: len(given)]
    specs = field_specs(field_setting, field, one_at_a_time) if field_setting else []

    # 3. The factors, in the order given, and the cells.
    factors: dict[str, list[Any]] = {}
    options = []
    for setting in settings:
        if setting is field_setting or setting is rules_setting:
            name, values = (FIELD, specs) if setting is field_setting else (RULE_SET, [*rule_sets])
        else:
            name, values = values_of(setting, base)
            options.append(name)
        if name in factors:
            raise setting.error(
                tr("{option} is varied twice. List all its values in one place.", option=name)
            )
        factors[name] = values
    if not factors:
        raise InputError(tr("There is nothing to vary. Give an option, as in --vary jokers=0,1,2."))
    if one_at_a_time:
        labels = _one_at_a_time_labels(base, factors, options, specs)
    else:
        labels = _factorial_labels(factors, DAIFUGO.parse(fixed, base))
    cells = []
    for label in labels:
        rules = _cell_rules(rule_sets.get(label.get(RULE_SET, ""), base), label, options)
        lineup = [field[specs.index(label[FIELD])]] if specs else field
        cells.append(Arm(rules, fill_seats(lineup, rules.players), label))
    for option in options:
        _warn_if_ineffective(option, cells)

    # 4. The batch.
    arms = cells + further_arms(cells, ways, everyone[-1] if challengers else None)
    if len(arms) > MAX_ARMS:
        raise InputError(
            tr(
                "That plays each set in {ways:,} ways, and the limit is {limit:,}. Vary less.",
                ways=len(arms),
                limit=MAX_ARMS,
            )
        )
    design: dict[str, Any] = {"vary": factors, "one_at_a_time": one_at_a_time, "cells": len(cells)}
    if outcomes:
        design["outcome"] = outcomes
    if rule_sets:
        design["rule_sets"] = {
            name: each.model_dump(mode="json") for name, each in rule_sets.items()
        }
        design["set"] = _setting_texts(changes, base)
        if not all(_is_named(name, rules, changes) for name, rules in rule_sets.items()):
            design["can_be_typed"] = False
    shortest = min(cell.rules.games_per_set for cell in cells)
    batch = batch_for(request, "sweep", base, arms, shortest, **design)
    if outcomes:
        outcomes_of(batch.describe(), bool(challengers))  # This refuses one that is wrong.
    require_two_blocks(request.games, shortest)
    return batch


def _outcome_texts(outcomes: object) -> list[str]:
    """Each as `--outcome` takes it."""
    if isinstance(outcomes, Mapping):
        texts = [name if name == text else f"{name}={text}" for name, text in outcomes.items()]
        for (name, text), whole in zip(outcomes.items(), texts, strict=True):
            if not isinstance(text, str) or name_and_expression(str(whole))[0] != name:
                raise InputError(
                    tr(
                        "An outcome needs a plain name and an expression, not {given}.",
                        given=shortened({name: text}),
                    )
                )
    elif isinstance(outcomes, Iterable) and not isinstance(outcomes, str):
        texts = list(outcomes)
    else:
        texts = [] if outcomes is None else [outcomes]
    if len(texts) > MAX_OUTCOMES:
        raise InputError(tr("A sweep takes at most {limit} outcomes.", limit=MAX_OUTCOMES))
    return [" ".join(str(text).split()) for text in texts]


def _challengers(
    named: StrategyLike | None, field: list[StrategyLike], has_outcomes: bool, ways: Collection[str]
) -> list[StrategyLike]:
    """The challenger, or none, given the further ways of playing that the chosen outcomes need."""
    require_one_strategy("challenger", named)
    if named is not None and has_outcomes and CHALLENGED not in ways:
        raise InputError(
            tr("No outcome measures the challenger. Add one, such as --outcome skill_edge.")
        )
    if named is None and CHALLENGED in ways and SWAPPED not in ways:
        raise InputError(tr("An outcome measures a challenger. Name one with --challenger."))
    return [named] if named is not None else [usual_challenger(field)] * (SWAPPED in ways)


def _setting_texts(settings: list[Setting], rules: Rules) -> list[str]:
    """What was changed in every rule set, as `--set` takes it."""
    parsed = DAIFUGO.parse(settings, rules)
    effects = rules.effects if parsed.pop("effects", None) else ()
    changes = [f"{option}={value_text(setting.value)}" for option, setting in parsed.items()]
    return changes + [declaration_text(effect) for effect in effects]


def _is_named(name: str, rules: Rules, changes: list[Setting]) -> bool:
    """Whether a command would find these rules by that name. Those given in Python may have any."""
    with suppress(InputError), warnings.catch_warnings(action="ignore"):
        return DAIFUGO.load(name, changes) == rules
    return False


def _warn_if_ineffective(option: str, cells: list[Arm]) -> None:
    """Warn if, in every cell that varies `option`, a rule that it depends on is off."""
    varying = [cell.rules for cell in cells if option in cell.label]
    if all(DAIFUGO.missing_need(rules, option) for rules in varying):
        need = DAIFUGO.missing_need(varying[0], option)
        message = tr("{option} changes nothing while {need}.", option=option, need=need)
        warnings.warn(message, DaifugoWarning, stacklevel=6)  # The user's call of `sweep`.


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
    base: Rules, factors: dict[str, list[Any]], options: list[str], fields: list[str]
) -> list[dict[str, Any]]:
    """The base rules and each change of them. Every one of any `fields` plays them all."""
    labels: list[dict[str, Any]] = [{}]  # The first cell is the base rules.
    for option, values in factors.items():
        if values is fields:
            continue
        baseline = as_json(base._value(option)) if option in options else values[0]
        others = [value for value in values if value != baseline]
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
                "That makes {cells:,} cells, and the limit is {limit:,}. Vary less, or screen the "
                "options with --one-at-a-time.",
                cells=cells,
                limit=MAX_CELLS,
            )
        )


def _cell_rules(base: Rules, label: dict[str, Any], options: list[str]) -> Rules:
    values = ", ".join(
        f"{name}={value_text(value)}"
        for name, value in label.items()
        if name != FIELD or name in options
    )
    source = tr("The cell {values}", values=values)  # An error in these rules starts with this.
    return DAIFUGO.change(
        base, [Setting(name, label[name], source) for name in options if name in label]
    )
