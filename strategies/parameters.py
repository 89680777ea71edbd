"""A strategy's parameters: its function's keyword arguments, each of its default's type."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba.core import types

from daifugo.sim.engine.state import MAX_PARAMETERS, Player
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import (
    find_name,
    parse_integer,
    parse_setting,
    parse_switch,
    plain,
    split_at_commas,
    value_text,
)

_NUMBA_TYPES = {bool: types.boolean, int: types.int64, float: types.float64}


@dataclass
class Workplace:
    """One seat of one table, as it is being set up."""

    rules: Rules
    base_rules: Rules  # The run's own. A study's arms must all get the same player.
    kept: list[object]  # Keeps alive all that addresses lead to.
    python_seats: list[Any]


class Resource(ABC):
    """A built-in strategy's parameter that is no number. Its function gets an address."""

    spec: str

    @abstractmethod
    def parsed(self, value: object) -> Self: ...

    @abstractmethod
    def address(self, place: Workplace) -> int: ...

    @property
    @abstractmethod
    def digest(self) -> str | None:
        """Of whatever, besides its spec, decides the results."""

    @property
    def strategies(self) -> list[Any]:
        return []


def defaults_of(play: Callable[..., int]) -> dict[str, Any]:
    defaults = {}
    for name, argument in list(inspect.signature(play).parameters.items())[1:]:
        default = argument.default
        if type(default) not in _NUMBA_TYPES and not isinstance(default, Resource):
            raise InputError(
                f"Parameter {name} of {play.__name__} needs a default: an int, a float or a bool."
            )
        wants_float = argument.annotation in (float, "float")
        defaults[name] = float(default) if wants_float else default
    if len(defaults) > MAX_PARAMETERS:
        raise InputError(f"{play.__name__} has more than {MAX_PARAMETERS} parameters.")
    return defaults


def split(listed: str | None, spec: object) -> dict[str, object]:
    """The `key=value,...` of a spec."""
    values: dict[str, object] = {}
    for piece in split_at_commas(listed.replace("，", ",")) if listed else ():
        key, value, _ = parse_setting(piece, f"Strategy {shortened(spec)}")
        if values.setdefault(key, value) != value:
            raise InputError(f"Strategy {shortened(spec)} sets {key} twice. Keep one.")
    return values


def parse(owner: str, defaults: Mapping[str, Any], values: Mapping[str, object]) -> dict[str, Any]:
    parsed: dict[str, Any] = {}
    for key, value in values.items():
        name = find_name(f"parameter of {owner}:", key, dict.fromkeys(defaults, ""))
        parse_as = {bool: parse_switch, int: parse_integer, float: _parse_float}
        if isinstance(default := defaults[name], Resource):
            parsed[name] = default.parsed(value)
        else:
            parsed[name] = parse_as[type(default)](f"{name}, of {owner},", value)
    return parsed


def _parse_float(name: str, value: object) -> float:
    try:
        if math.isfinite(number := float(plain(str(value)))):
            return number
    except ValueError:
        pass
    raise InputError(f"{name} needs a number, not {shortened(value)}.")


def text_of(value: object) -> str:
    if isinstance(value, Resource):
        return value.spec
    return value_text(value).removesuffix(".0") if isinstance(value, float) else value_text(value)


def listed(defaults: Mapping[str, Any], changed: Mapping[str, Any]) -> str:
    """The parameters that differ from their defaults, as a spec writes them."""
    return ",".join(
        f"{name}={text_of(changed[name])}"
        for name, default in defaults.items()
        if text_of(changed.get(name, default)) != text_of(default)
    )


def stored(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: text_of(v) if isinstance(v, Resource) else v for name, v in values.items()}


def slots(defaults: Mapping[str, Any], names: Iterable[str]) -> list[tuple[int, Any]]:
    return [
        (list(defaults).index(name), _NUMBA_TYPES.get(type(defaults[name]), types.int64))
        for name in names
    ]


def write(player: Player, values: Mapping[str, Any], place: Workplace) -> None:
    for slot, value in enumerate(values.values()):
        value = value.address(place) if isinstance(value, Resource) else value
        is_float = isinstance(value, float)
        player.parameters[slot] = np.float64(value).view(np.int64) if is_float else value
