"""What a strategy is: the `strategy` decorator, and the object that it makes.

identity.py tells one strategy from another, and seating.py puts one at a table.
"""

import inspect
import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar, overload

from daifugo.sim.compiler.dependencies import Identity
from daifugo.sim.engine.state import Player
from daifugo.sim.errors import InputError, shortened, unknown, whole_number
from daifugo.sim.jobs.seating import SeatContext
from daifugo.sim.language import tr
from daifugo.sim.records.notation import parse_play
from daifugo.strategies.api import calls, identity, parameters, seating
from daifugo.strategies.api.parameters import Resource, name_of, question_size
from daifugo.strategies.api.specs import join_parameters
from daifugo.strategies.api.view import View

F = TypeVar("F", bound=Callable[..., int])

PLAIN_PYTHON_COST = 500.0
MIN_COST, MAX_COST = 0.001, 10**12
MAX_MEMORY = 1 << 24
_CACHED = ("_identity", "_called", "_digest", "_label", "_addresses")


@dataclass(eq=False)
class Code:
    """What all copies of a strategy share, whatever their parameters."""

    jit: bool
    memory: int
    defaults: dict[str, Any]
    minimums: dict[str, Any]  # Only some parameters have one.
    functions: dict[str, Callable[..., int]] = field(default_factory=dict)

    def add(self, question: str, function: F) -> F:
        """Have `function` answer one of the engine's `QUESTIONS`."""
        unjitted = getattr(function, "py_func", function)
        if self.jit and not inspect.isfunction(unjitted):
            raise InputError(
                tr(
                    "{name} is not a function, so it cannot be compiled. Use @strategy(jit=False).",
                    name=name_of(unjitted),
                )
            )
        self.functions[question] = unjitted
        for name in self.parameters_taken(question):
            if name not in self.defaults:
                raise unknown(
                    tr("parameter of {strategy}:", strategy=name_of(function)), name, self.defaults
                )
        return function

    def parameters_taken(self, question: str) -> list[str]:
        return list(parameters.arguments_of(self.functions[question], 1 + question_size(question)))


class Strategy:
    """A way to play, with its parameters. The `strategy` decorator makes one."""

    _numba_type_ = calls.STRATEGY

    def __init__(self, play: Callable[..., int], code: Code, version: int, cost: float) -> None:
        self.name = name_of(play)
        self.__doc__ = inspect.getdoc(play)
        self.version = version
        self._own_cost = cost
        self._code = code
        code.add("play", play)
        self._changed: dict[str, Any] = {}  # The parameters that `using` has set.
        self._origin = "python"  # Or "built-in", "program", "installed" or "file", once found.
        self._find_again: Callable[[], Strategy] | None = None
        self._is_numbered = False

    def __call__(self, view: View, offered: int | None = None, number: int | None = None) -> int:
        """Its play, for a strategy that calls it, or on `Game.view()`.

        With `offered` and `number`, it answers the other question that the caller is being asked.
        """
        if not isinstance(view, View) or (offered is None) != (number is None):
            raise InputError(tr("Call a strategy with (view), or with (view, offered, number)."))
        if ask := getattr(view._owner, "ask", None):  # The view is that of a Game.
            if offered is not None:
                raise InputError(tr(calls.NO_CHOICE))
            return parse_play(ask(self))
        if offered is None or number is None:
            return calls.play_by(self._label, view)
        return calls.choice_by(self._label, view, operator.index(offered), operator.index(number))

    @property
    def cost(self) -> float:
        """Roughly the microseconds of a game, with those of the strategies that it calls."""
        return self._own_cost + sum(each.cost for each in self._called.values())

    @cost.setter
    def cost(self, cost: float) -> None:
        self._own_cost = cost

    def give(self, function: F) -> F:
        """Decorate `function(view, offered, number)`: the richer player's cards in the exchange."""
        return self._code.add("give", function)

    def tribute(self, function: F) -> F:
        """Decorate `function(view, offered, number)`: which of some equal cards to pay."""
        return self._code.add("tribute", function)

    def pass_on(self, function: F) -> F:
        """Decorate `function(view, offered, number)`: the cards for another player (7渡し)."""
        return self._code.add("pass_on", function)

    def pass_to(self, function: F) -> F:
        """Decorate `function(view, cards, next_seat)`: the seat that gets a gift to anyone."""
        return self._code.add("pass_to", function)

    def discard(self, function: F) -> F:
        """Decorate `function(view, offered, number)`: the cards to throw away (10捨て)."""
        return self._code.add("discard", function)

    def name_rank(self, function: F) -> F:
        """Decorate `function(view, offered, number)`: one rank for all to discard (Qボンバー).

        `offered` is the deck's cards of the ranks not yet named; `number` are still to be named.
        """
        return self._code.add("name_rank", function)

    def using(self, **values: object) -> Self:
        """The same strategy with other parameters."""
        other = object.__new__(type(self))
        vars(other).update(self._portable_state())
        other._changed = {
            **self._changed,
            **parameters.parse(self.name, self._code.defaults, values),
        }
        for name, minimum in self._code.minimums.items():
            if (value := other._values[name]) < minimum:
                raise InputError(
                    tr(
                        "{name}, of {strategy}, must be {minimum} or more, not {value}.",
                        name=name,
                        strategy=self.name,
                        minimum=parameters.text_of(minimum),
                        value=parameters.text_of(value),
                    )
                )
        for resource in other._resources.values():
            resource.check(other._values)
        return other

    @property
    def parameters(self) -> dict[str, Any]:
        return parameters.stored(self._values)

    @property
    def _values(self) -> dict[str, Any]:
        return {**self._code.defaults, **self._changed}

    @property
    def _resources(self) -> dict[str, Resource]:
        return {name: value for name, value in self._values.items() if isinstance(value, Resource)}

    @property
    def _helpers(self) -> list["Strategy"]:
        """The strategies that its parameters name, such as a rollout policy."""
        return [helper for resource in self._resources.values() for helper in resource.strategies]

    def _every_resource(self) -> Iterator[tuple[Resource, dict[str, Any]]]:
        """Its own and those of all that it plays with, each with its strategy's parameters."""
        for resource in self._resources.values():
            yield resource, self._values
        for other in (*self._helpers, *self._called.values()):
            yield from other._every_resource()

    @property
    def spec(self) -> str:
        """Its name and changed parameters, as reports show them and `--strategy` takes them."""
        listed = join_parameters(self._code.defaults, self._changed)
        return f"{self.name}:{listed}" if listed else self.name

    @property
    def _command_spec(self) -> str | None:
        """The spec, if a command line that gives it gets this very strategy."""
        if self._origin == "python" or self._is_numbered:
            return None
        return None if any(h._command_spec is None for h in self._helpers) else self.spec

    def __repr__(self) -> str:
        return f"<Strategy {self.spec}>"

    def __reduce__(self) -> Any:
        """A cluster's workers find a named strategy for themselves, and compile it there."""
        # Code that is sent keeps the identity that it has here.
        sent = {"_digest": self._digest} if self._origin in ("file", "python") else {}
        if self._find_again:
            own = {key: vars(self)[key] for key in ("name", "_changed", "_is_numbered")}
            return self._find_again, (), own | sent
        return object.__new__, (Strategy,), self._portable_state() | sent

    def _portable_state(self) -> dict[str, Any]:
        """The attributes, except the cached ones, which a copy must work out afresh."""
        return {key: value for key, value in vars(self).items() if key not in _CACHED}

    # These are worked out when first needed, and then kept.

    @cached_property
    def _identity(self) -> Identity:
        return identity.identity_of(self)

    @cached_property
    def _called(self) -> dict[int, "Strategy"]:
        return identity.called_by(self)

    @cached_property
    def _digest(self) -> str:
        return identity.digest_of(self)

    @cached_property
    def _label(self) -> int:
        return identity.label_of(self)

    @cached_property
    def _addresses(self) -> dict[str, int]:
        return seating.compile_answers(self)

    @property
    def _compiled_as(self) -> object:
        """What the jitted code of a caller is made from."""
        return self._label, calls.CALLING_CODE

    # The members below implement `sim.jobs.seating.Contestant`.

    @property
    def _threads_help(self) -> bool:
        others = (*self._helpers, *self._called.values())
        frees_the_interpreter = self._code.jit or self._origin == "program"
        return frees_the_interpreter and all(each._threads_help for each in others)

    @property
    def _suits_any_rules(self) -> bool:
        return (
            self._code.jit
            and all(each.suits_any_rules for each in self._resources.values())
            and all(each._suits_any_rules for each in self._called.values())
        )

    @property
    def _members(self) -> int:
        return max((each.members(values) for each, values in self._every_resource()), default=1)

    @property
    def _runs_programs(self) -> bool:
        return any(resource.is_a_program for resource, _ in self._every_resource())

    def _describe(self) -> dict[str, Any]:
        return identity.manifest_entry(self)

    def _take_seat(self, player: Player, address: int, context: SeatContext) -> None:
        seating.take_seat(self, player, address, context)


def _checked_cost(cost: Any) -> float:
    """The cost as a float, or 0 if none is given."""
    try:
        number = 0.0 if cost is None else float(cost)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if isinstance(cost, bool) or not (number == 0 or MIN_COST <= number <= MAX_COST):
        raise InputError(
            tr(
                "cost must be a game's microseconds, from {low} to {high:,}, not {value}.",
                low=MIN_COST,
                high=MAX_COST,
                value=shortened(cost),
            )
        )
    return number


@overload
def strategy(play: Callable[..., int], /) -> Strategy: ...
@overload
def strategy(
    *,
    jit: bool = True,
    version: int = 1,
    cost: float | None = None,
    memory: int = 0,
    minimums: Mapping[str, float] | None = None,
) -> Callable[[Callable[..., int]], Strategy]: ...
def strategy(
    play: Callable[..., int] | None = None,
    /,
    *,
    jit: bool = True,
    version: int = 1,
    cost: float | None = None,
    memory: int = 0,
    minimums: Mapping[str, float] | None = None,
) -> Strategy | Callable[[Callable[..., int]], Strategy]:
    """Make a strategy of `play(view, **parameters)`, which returns a legal play.

    jit: compile it with numba. Plain Python may do anything, but is far slower. A method, a
        partial or a callable object is always plain Python.
    version: stored with each run. Raise it when the strategy's results change.
    cost: roughly the microseconds that a game takes; runs are cut into parts by it.
    memory: how many integers `view.memory` has.
    minimums: the lowest value that each of these parameters may take.
    """

    def make(play: Callable[..., int]) -> Strategy:
        if not callable(play) or isinstance(play, type):
            raise InputError(
                tr(
                    "A strategy is made from a function, a method or a callable object, "
                    "not from {value}.",
                    value=shortened(play),
                )
            )
        if not isinstance(minimums, Mapping | None):
            raise InputError(
                tr(
                    "minimums must be a dict from parameters to numbers, not {value}.",
                    value=shortened(minimums),
                )
            )
        compiles = jit and inspect.isfunction(getattr(play, "py_func", play))
        defaults = parameters.defaults_of(getattr(play, "py_func", play))
        code = Code(
            compiles,
            whole_number("memory", memory, 0, MAX_MEMORY),
            defaults,
            parameters.parse(name_of(play), defaults, minimums or {}),
        )
        return Strategy(
            play,
            code,
            whole_number("version", version, 0, 10**9),
            _checked_cost(cost) or (5.0 if compiles else PLAIN_PYTHON_COST),
        )

    return make if play is None else make(play)
