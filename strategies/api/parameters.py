"""A strategy's parameters: its function's keyword arguments, each of its default's type."""

import inspect
import math
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numba.core import types

from daifugo.sim.engine.state import MAX_PARAMETERS, Player
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import (
    find_name,
    folded,
    parse_integer,
    parse_switch,
    plain,
    value_text,
)

_NUMBA_TYPES = {bool: types.boolean, int: types.int64, float: types.float64}
_OPENING, _CLOSING = ("(", "（"), (")", "）")


@dataclass
class SeatContext:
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
    def address(self, place: SeatContext) -> int: ...

    @property
    @abstractmethod
    def digest(self) -> str | None:
        """Of whatever, besides its spec, decides the results."""

    @property
    def strategies(self) -> list[Any]:
        return []


def name_of(function: Any) -> str:
    """A partial goes by its function's name, and a callable object by its class's."""
    if isinstance(function, partial):
        return name_of(function.func)
    return str(getattr(function, "__name__", type(function).__name__))


def arguments_of(function: Callable[..., int], fixed: int) -> dict[str, inspect.Parameter]:
    """The arguments that follow the `fixed` ones with which each question is asked."""
    try:
        signature = inspect.signature(function)
        signature.bind_partial(*range(fixed))
    except (TypeError, ValueError):
        expected = ", ".join(("view", "offered", "number")[:fixed])
        raise InputError(f"{name_of(function)} must take ({expected}) first.") from None
    arguments = list(signature.parameters.values())[fixed:]
    if not inspect.isfunction(function):
        # A method or a partial wraps a model, and its other arguments are its own affair.
        arguments = [
            each
            for each in arguments
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            and (each.default is each.empty or type(each.default) in _NUMBA_TYPES)
        ]
    return {each.name: each for each in arguments}


def defaults_of(play: Callable[..., int]) -> dict[str, Any]:
    defaults = {}
    for name, argument in arguments_of(play, 1).items():
        default = argument.default
        if type(default) not in _NUMBA_TYPES and not isinstance(default, Resource):
            raise InputError(
                f"Parameter {name} of {name_of(play)} needs a default: an int, a float or a bool."
            )
        wants_float = argument.annotation in (float, "float")
        defaults[name] = float(default) if wants_float else default
    if len(defaults) > MAX_PARAMETERS:
        raise InputError(f"{name_of(play)} has more than {MAX_PARAMETERS} parameters.")
    return defaults


def split(listed: str, spec: object, defaults: Mapping[str, Any]) -> dict[str, object]:
    """The `key=value,...` of a spec. A value stays as it was typed, since it may be a path."""
    resources = {folded(name) for name, value in defaults.items() if isinstance(value, Resource)}
    pieces = re.split("(?=[,，])", f",{listed}")[1:] if listed else []  # Each keeps its comma.
    values: dict[str, object] = {}
    while pieces:
        key, value = _key_and_value(piece := pieces.pop(0))
        if not key:
            raise InputError(
                f"Strategy {shortened(spec)}: expected parameter=value, not {shortened(piece[1:])}."
            )
        if folded(key) in resources:
            value = _whole_value(value, pieces, resources)
        else:
            value = plain(value).strip()
        if values.setdefault(key, value) != value:
            raise InputError(f"Strategy {shortened(spec)} sets {key} twice. Keep one.")
    return values


def _key_and_value(piece: str) -> tuple[str, str]:
    key, *value = re.split("[=＝]", piece[1:], maxsplit=1)
    return (plain(key).strip(), value[0].lstrip()) if value else ("", "")


def _whole_value(value: str, pieces: list[str], resources: set[str]) -> str:
    """A path or a strategy, with the pieces that its own commas cut off, which leave `pieces`."""
    if value.startswith(_OPENING):
        texts = [text.rstrip() for text in accumulate(pieces, initial=value)]
        closed = [n for n, text in enumerate(texts) if text.endswith(_CLOSING)]
        balanced = [n for n in closed if plain(texts[n]).count("(") == plain(texts[n]).count(")")]
        if closed:
            end = (balanced or closed)[0]
            del pieces[:end]
            return texts[end][1:-1]
    # The path runs to the last piece that can be no parameter, short of the next path.
    end = 0
    for n, piece in enumerate(pieces, 1):
        key, rest = _key_and_value(piece)
        if folded(key) in resources:
            break
        if not folded(key).isidentifier() or re.search(r"(?i)[/\\]|\.(npz|py)\b", rest):
            end = n
    value = "".join([value, *pieces[:end]]).strip()
    del pieces[:end]
    is_name = plain(value).isascii() and plain(value).isalpha() and not os.path.exists(value)  # noqa: PTH110
    return plain(value) if is_name else value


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
        f"{name}={_bracketed(name, text_of(changed[name]), defaults)}"
        for name, default in defaults.items()
        if text_of(changed.get(name, default)) != text_of(default)
    )


def _bracketed(name: str, text: str, defaults: Mapping[str, Any]) -> str:
    """In brackets, if a spec would otherwise not give it back whole."""
    if not isinstance(defaults[name], Resource) or (text[:1], text[-1:]) == ("(", ")"):
        return text
    with suppress(InputError):
        if not text.startswith(_OPENING) and split(f"{name}={text}", "", defaults) == {name: text}:
            return text
    return f"({text})"


def stored(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: text_of(v) if isinstance(v, Resource) else v for name, v in values.items()}


def slots(defaults: Mapping[str, Any], names: Iterable[str]) -> list[tuple[int, Any]]:
    return [
        (list(defaults).index(name), _NUMBA_TYPES.get(type(defaults[name]), types.int64))
        for name in names
    ]


def write(player: Player, values: Mapping[str, Any], place: SeatContext) -> None:
    for slot, value in enumerate(values.values()):
        value = value.address(place) if isinstance(value, Resource) else value
        is_float = isinstance(value, float)
        player.parameters[slot] = np.float64(value).view(np.int64) if is_float else value
