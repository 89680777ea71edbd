"""The field as a factor of a sweep: `--vary strategy=a,b`."""

from collections.abc import Iterable, Sequence

from daifugo.analysis.studies.contrasts import FIELD
from daifugo.sim.errors import InputError
from daifugo.sim.language import tr
from daifugo.sim.rules.spelling import Setting, folded
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.finding import DEFAULT, Lineup, StrategyLike, listed
from daifugo.strategies.api.spec_lists import split_specs


def names_the_field(key: str) -> bool:
    return folded(key) in (FIELD, "strategies", "戦略")


def fields_to_vary(setting: Setting, strategy: Lineup, one_at_a_time: bool) -> list[StrategyLike]:
    """The fields that `setting` lists. The first is the baseline.

    One at a time, the sweep's own `strategy` comes before them if it was given, or if they are
    only one, just as the base rules come before an option's values.
    """
    given = split_specs(setting.value) if isinstance(setting.value, str) else setting.value
    fields: list[StrategyLike] = list(given) if isinstance(given, Iterable) else [given]  # type: ignore[list-item]
    if not fields:
        raise setting.error(tr("{option} needs a list of values to take.", option=FIELD))
    has_base = not (isinstance(strategy, str) and strategy == DEFAULT)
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
