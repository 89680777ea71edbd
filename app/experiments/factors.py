"""Reading a sweep's factors. A factor is an option, the rule set or the field, with its values."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from daifugo.analysis.games.columns import RULE_SET
from daifugo.analysis.studies.contrasts import FIELD
from daifugo.requests import DEFAULT_PLAYER
from daifugo.sim.errors import InputError
from daifugo.sim.language import in_language, tr
from daifugo.sim.rules.declarations import is_declaration
from daifugo.sim.rules.loading import DAIFUGO, RulesLike
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.shorthands import unknown_rule
from daifugo.sim.rules.spelling import Setting, folded, split_at_commas
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.lookup import Lineup, StrategyLike, listed
from daifugo.strategies.api.specs import split_specs

_SPELLINGS = {FIELD: (FIELD, "strategies", "戦略"), RULE_SET: (RULE_SET, "preset", "ルール")}


def factor_named(key: str) -> str | None:
    """FIELD or RULE_SET, if a key of `vary` stands for one of them."""
    return next(
        (name for name, keys in _SPELLINGS.items() if folded(key) in map(folded, keys)), None
    )


def setting_for(factor: str, settings: list[Setting], base: Rules) -> Setting | None:
    """The setting that varies FIELD or RULE_SET, if any. A declared effect keeps its name."""
    declared = {folded(effect.name) for effect in base.effects}
    found = [s for s in settings if factor_named(s.key) == factor and folded(s.key) not in declared]
    if len(found) > 1:
        raise found[1].error(
            tr("{option} is varied twice. List all its values in one place.", option=factor)
        )
    return found[0] if found else None


def names_in(setting: Setting) -> list[Any]:
    """The strategies or the rule sets that a setting lists."""
    given = split_specs(setting.value) if isinstance(setting.value, str) else setting.value
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, Rules) else [given]
    if not names:
        raise setting.error(tr("{option} needs a list of values to take.", option=setting.key))
    return names


def rule_sets_to_vary(
    setting: Setting, own: RulesLike, changes: list[Setting], one_at_a_time: bool
) -> dict[str, Rules]:
    """The rule sets that `setting` lists, by name, each with the `changes`. The first is the baseline.

    One at a time, the sweep's `own` rules come before them if they were given, or if they are only
    one. In Python, a dict may give the names.
    """
    if isinstance(setting.value, Mapping):
        named = [(str(name), source) for name, source in setting.value.items()]
    else:
        named = [(_name_of(source), source) for source in names_in(setting)]
    if own != "federation" and not one_at_a_time:
        raise InputError(
            tr("{option} is both set and varied. Drop one of the two.", option=RULE_SET)
        )
    if one_at_a_time and (own != "federation" or len(named) == 1):
        named = [(_name_of(own), own), *(each for each in named if each[0] != _name_of(own))]
    if len(dict(named)) < len(named):
        raise setting.error(tr("{option} has the same value twice. Keep one.", option=RULE_SET))
    rule_sets = {}
    for name, source in named:
        try:
            rule_sets[name] = DAIFUGO.load(source, changes)
        except InputError as error:
            raise InputError(
                tr("The rule set {name}: {problem}", name=name, problem=error)
            ) from None
    return rule_sets


def _name_of(source: object) -> str:
    """A preset's usual name, a file's path, or a description of other rules."""
    if isinstance(source, str):
        try:
            source = DAIFUGO.preset(source)
        except InputError:
            return str(source)
    with in_language("en"):
        return DAIFUGO.describe(source) if isinstance(source, Rules) else str(source)


def values_of(setting: Setting, base: Rules) -> tuple[str, list[Any]]:
    """The option that a setting varies, and its values as a manifest holds them."""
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
    if len(parsed) < len(given):  # It only switches off a rule that there is not.
        raise setting.error(unknown_rule(setting.key, base))
    if len(parsed) > len(given):
        raise setting.error(
            tr("{option} is more than one option. Vary each by itself.", option=setting.key)
        )
    option, values = parsed[0].key, [each.value for each in parsed]
    if len(set(values)) < len(values):
        raise setting.error(tr("{option} has the same value twice. Keep one.", option=option))
    return option, [as_json(value) for value in values]


def as_json(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value


def fields_to_vary(setting: Setting, strategy: Lineup, one_at_a_time: bool) -> list[StrategyLike]:
    """The fields that `setting` lists. The first is the baseline.

    One at a time, the sweep's own `strategy` comes before them if it was given, or if they are
    only one, just as the base rules come before an option's values.
    """
    fields: list[StrategyLike] = names_in(setting)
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


def field_specs(setting: Setting, fields: Sequence[Strategy], one_at_a_time: bool) -> list[str]:
    """The factor's values, once the strategies are found."""
    specs = [field.spec for field in fields]
    if len(set(specs)) < len(specs):
        raise setting.error(tr("{option} has the same value twice. Keep one.", option=FIELD))
    if one_at_a_time and len(specs) == 1:
        raise InputError(
            tr("{option} is {value} already. Give another value.", option=FIELD, value=specs[0])
        )
    return specs
