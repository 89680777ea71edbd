"""A strategy's parameters: its function's keyword arguments, each of its default's type."""

import inspect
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
from numba import types

from daifugo.sim.engine.state import MAX_PARAMETERS, Player
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import (
    find_name,
    folded,
    parse_float,
    parse_integer,
    parse_switch,
    plain,
    value_text,
)
from daifugo.strategies.api.spec_lists import has_count

_NUMBA_TYPES = {bool: types.boolean, int: types.int64, float: types.float64}
_OPENING, _CLOSING = ("(", "（"), (")", "）")


@dataclass
class SeatContext:
    """One seat of one table, as it is being set up."""

    rules: Rules
    # These are the run's rules before an arm changes them, so that all arms get the same player.
    base_rules: Rules
    kept: list[object]  # Add here any object whose address the engine holds, to keep it alive.
    python_seats: list[Any]  # Add here each `PythonSeat`, so that its failure can be reported.
    parameters: Mapping[str, Any]  # The values of all the strategy's parameters.


class Resource(ABC):
    """A built-in strategy's parameter that is a file or a strategy. Jitted code gets its address."""

    spec: str

    @abstractmethod
    def parsed(self, value: object) -> Self:
        """The resource that a user's value names."""

    @abstractmethod
    def address(self, seat: SeatContext) -> int:
        """Load the resource for one seat, and give its address."""

    @property
    @abstractmethod
    def digest(self) -> str | None:
        """A hash of whatever decides the results besides the spec, such as a file's contents."""

    @property
    def strategies(self) -> list[Any]:
        """The strategies that the resource plays with."""
        return []

    def check(self, parameters: Mapping[str, Any]) -> None:  # noqa: B027
        """Refuse values of the strategy's other parameters that the resource cannot work with."""

    @property
    def suits_any_rules(self) -> bool:
        """Whether what `address` gives for one rule set also serves under others."""
        return False

    def practice_games(self, parameters: Mapping[str, Any]) -> set[int]:
        """The length of each practice that it will ask for. A run does them before it starts."""
        return {games for helper in self.strategies for games in helper._practice_games}

    @property
    def trained_under(self) -> dict[str, Rules]:
        """The rules of each weights file that it names."""
        return {k: v for helper in self.strategies for k, v in helper._trained_under.items()}

    def rules_left(
        self, parameters: Mapping[str, Any], rules: Rules, base_rules: Rules
    ) -> list[Rules]:
        """The rules that its own weights were trained under, if they do not suit `rules`."""
        return []


def name_of(function: Any) -> str:
    """A partial goes by its function's name, and a callable object by its class's."""
    if isinstance(function, partial):
        return name_of(function.func)
    return str(getattr(function, "__name__", type(function).__name__))


def arguments_of(function: Callable[..., int], leading: int) -> dict[str, inspect.Parameter]:
    """The function's arguments after the first `leading`, which the engine supplies."""
    try:
        signature = inspect.signature(function)
        signature.bind_partial(*range(leading))
    except (TypeError, ValueError):
        expected = ", ".join(("view", "offered", "number")[:leading])
        raise InputError(
            tr("{name} must take ({arguments}) first.", name=name_of(function), arguments=expected)
        ) from None
    arguments = list(signature.parameters.values())[leading:]
    if not inspect.isfunction(function):
        # A method or a partial may have other optional arguments, which are not parameters.
        arguments = [
            each
            for each in arguments
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            and (each.default is each.empty or type(each.default) in _NUMBA_TYPES)
        ]
    return {each.name: each for each in arguments}


def defaults_of(play: Callable[..., int]) -> dict[str, Any]:
    """Each parameter of a strategy's play function, with its default."""
    defaults = {}
    for name, argument in arguments_of(play, 1).items():
        default = argument.default
        if type(default) not in _NUMBA_TYPES and not isinstance(default, Resource):
            raise InputError(
                tr(
                    "Parameter {name} of {strategy} needs a default: an int, a float or a bool.",
                    name=name,
                    strategy=name_of(play),
                )
            )
        wants_float = argument.annotation in (float, "float")
        defaults[name] = float(default) if wants_float else default
    if len(defaults) > MAX_PARAMETERS:
        raise InputError(
            tr(
                "{strategy} has more than {limit} parameters.",
                strategy=name_of(play),
                limit=MAX_PARAMETERS,
            )
        )
    return defaults


def split(listed: str, spec: object, defaults: Mapping[str, Any]) -> dict[str, object]:
    """Split `listed`, the `key=value,...` part of `spec`, into keys and unparsed values.

    The value of a `Resource` stays as it was typed, since it may be a path.
    """
    resources = {folded(name) for name, value in defaults.items() if isinstance(value, Resource)}
    pieces = re.split("(?=[,，])", f",{listed}")[1:] if listed else []  # Each keeps its comma.
    values: dict[str, object] = {}
    while pieces:
        key, value = _key_and_value(piece := pieces.pop(0))
        if not key:
            raise InputError(
                tr(
                    "Strategy {spec}: expected parameter=value, not {text}.",
                    spec=shortened(spec),
                    text=shortened(piece[1:]),
                )
            )
        if folded(key) in resources:
            value = _whole_value(value, pieces, resources)
        else:
            value = plain(value).strip()
        if values.setdefault(key, value) != value:
            raise InputError(
                tr("Strategy {spec} sets {name} twice. Keep one.", spec=shortened(spec), name=key)
            )
    return values


def _key_and_value(piece: str) -> tuple[str, str]:
    key, *value = re.split("[=＝]", piece[1:], maxsplit=1)
    return (plain(key).strip(), value[0].lstrip()) if value else ("", "")


def _whole_value(value: str, pieces: list[str], resources: set[str]) -> str:
    """Rejoin a path or a strategy that was split at its own commas.

    `value` is its start, and `pieces` are the texts after it. Those used are removed from `pieces`.
    """
    if value.startswith(_OPENING):
        texts = [text.rstrip() for text in accumulate(pieces, initial=value)]
        closed = [n for n, text in enumerate(texts) if text.endswith(_CLOSING)]
        balanced = [n for n in closed if plain(texts[n]).count("(") == plain(texts[n]).count(")")]
        # A file's name may hold brackets of its own, so the disk decides first.
        files = [n for n in reversed(closed) if os.path.isfile(texts[n][1:-1])]  # noqa: PTH113
        if closed:
            end = (files or balanced or closed)[0]
            del pieces[:end]
            return texts[end][1:-1]
    # Without brackets, the path ends at the last piece that cannot be a parameter. It never
    # runs past the next parameter that takes a path.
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
    """Convert each value to its default's type. Errors call the strategy `owner`."""
    parsed: dict[str, Any] = {}
    for key, value in values.items():
        name = find_name(
            tr("parameter of {strategy}:", strategy=owner), key, dict.fromkeys(defaults, "")
        )
        parse_as = {bool: parse_switch, int: parse_integer, float: parse_float}
        if isinstance(default := defaults[name], Resource):
            parsed[name] = default.parsed(value)
        else:
            subject = tr("{name}, of {strategy},", name=name, strategy=owner)
            parsed[name] = parse_as[type(default)](subject, value)
    return parsed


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
    """The text, in brackets if `split` would otherwise not read it back whole."""
    if not isinstance(defaults[name], Resource) or (text[:1], text[-1:]) == ("(", ")"):
        return text
    is_misread = text.startswith(_OPENING) or has_count(f"{name}={text}")
    with suppress(InputError):
        if not is_misread and split(f"{name}={text}", "", defaults) == {name: text}:
            return text
    return f"({text})"


def stored(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values as a manifest stores them."""
    return {name: text_of(v) if isinstance(v, Resource) else v for name, v in values.items()}


def slots(defaults: Mapping[str, Any], names: Iterable[str]) -> list[tuple[int, Any]]:
    """The index in `Player.parameters`, and the numba type, of each of these parameters."""
    return [
        (list(defaults).index(name), _NUMBA_TYPES.get(type(defaults[name]), types.int64))
        for name in names
    ]


def write(player: Player, values: Mapping[str, Any], seat: SeatContext) -> None:
    """Store the values in the Player record. A float is stored as its 64 bits."""
    for slot, value in enumerate(values.values()):
        value = value.address(seat) if isinstance(value, Resource) else value
        is_float = isinstance(value, float)
        player.parameters[slot] = np.float64(value).view(np.int64) if is_float else value
