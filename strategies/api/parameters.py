"""A strategy's parameters: its function's keyword arguments, each of its default's type."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from numba import types

from daifugo.sim.engine.state import MAX_PARAMETERS, Player
from daifugo.sim.errors import InputError
from daifugo.sim.jobs.seating import SeatContext
from daifugo.sim.language import tr
from daifugo.sim.rules.spelling import (
    find_name,
    parse_float,
    parse_integer,
    parse_switch,
    value_text,
)

_NUMBA_TYPES = {bool: types.boolean, int: types.int64, float: types.float64}


class Resource(ABC):
    """A built-in strategy's parameter that is a file or a strategy. Jitted code gets an address."""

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

    def digest_with(self, parameters: Mapping[str, Any]) -> str | None:
        """The digest, for a resource whose files depend on the strategy's other parameters."""
        return self.digest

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

    def answers(self, seat: SeatContext, address: int) -> dict[str, Callable[..., int]] | None:
        """If it is an outside program: what answers each message for the Player at `address`."""
        return None

    @property
    def is_a_program(self) -> bool:
        return False

    def members(self, parameters: Mapping[str, Any]) -> int:
        """How many independent trainings it has, given all the strategy's parameters."""
        return 1


def name_of(function: Any) -> str:
    """A partial goes by its function's name, and a callable object by its class's."""
    if isinstance(function, partial):
        return name_of(function.func)
    return str(getattr(function, "__name__", type(function).__name__))


def question_size(question: str) -> int:
    """How many arguments come between the view and the parameters: none, or `offered` and `number`."""
    return 0 if question == "play" else 2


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


def parse(owner: str, defaults: Mapping[str, Any], values: Mapping[str, object]) -> dict[str, Any]:
    """Convert each value to its default's type. Errors call the strategy `owner`."""
    parsed: dict[str, Any] = {}
    for key, value in values.items():
        name = find_name(
            tr("parameter of {strategy}:", strategy=owner), key, dict.fromkeys(defaults, "")
        )
        parse_as = {bool: parse_switch, int: parse_integer, float: parse_float}
        if isinstance(default := defaults[name], Resource):
            parsed[name] = value if isinstance(value, Resource) else default.parsed(value)
        else:
            subject = tr("{name}, of {strategy},", name=name, strategy=owner)
            parsed[name] = parse_as[type(default)](subject, value)
    return parsed


def text_of(value: object) -> str:
    if isinstance(value, Resource):
        return value.spec
    return value_text(value).removesuffix(".0") if isinstance(value, float) else value_text(value)


def stored(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values as a manifest stores them."""
    return {name: text_of(v) if isinstance(v, Resource) else v for name, v in values.items()}


def slots(defaults: Mapping[str, Any], names: Iterable[str]) -> list[tuple[int, Any]]:
    """The index in `Player.parameters`, and the numba type, of each of these parameters."""
    return [
        (list(defaults).index(name), _NUMBA_TYPES.get(type(defaults[name]), types.int64))
        for name in names
    ]


def write(player: Player, seat: SeatContext) -> None:
    """Store the seat's parameters in the Player record. A float is stored as its 64 bits."""
    for slot, value in enumerate(seat.parameters.values()):
        value = value.address(seat) if isinstance(value, Resource) else value
        is_float = isinstance(value, float)
        player.parameters[slot] = np.float64(value).view(np.int64) if is_float else value
