"""The `strategy` decorator, and the object that it makes."""

import hashlib
import inspect
import math
import operator
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, overload

import numpy as np
from numba import NumbaError

from daifugo.sim.compiler.users import is_ours
from daifugo.sim.engine.state import QUESTIONS, Player
from daifugo.sim.errors import InputError, shortened, whole_number
from daifugo.sim.language import tr
from daifugo.sim.records.notation import parse_play
from daifugo.sim.rules.options import Rules
from daifugo.strategies.api import calls, identity, parameters
from daifugo.strategies.api.bridge import PythonSeat
from daifugo.strategies.api.code import Code, F, question_size
from daifugo.strategies.api.parameters import Resource, SeatContext, name_of
from daifugo.strategies.api.view import View

PLAIN_PYTHON_COST = 500.0
MIN_COST, MAX_COST = 0.001, 10**12
MAX_MEMORY = 1 << 24
_CACHED = ("_identity", "_called", "_digest", "_label", "_addresses")


class Strategy:
    """A way to play, with its parameters. The `strategy` decorator makes one."""

    _numba_type_ = calls.STRATEGY

    def __init__(
        self, play: Callable[..., int], *, jit: bool, version: int, cost: float, memory: int
    ) -> None:
        self.name = name_of(play)
        self.__doc__ = inspect.getdoc(play)
        self.version = version
        self._own_cost = cost
        self._memory = memory
        self._code = Code(jit, parameters.defaults_of(getattr(play, "py_func", play)))
        self._code.add("play", play)
        self._changed: dict[str, Any] = {}
        self._origin = "python"  # Or "built-in", "installed" or "file", once found by a spec.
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
        """Decorate `function(view, offered, number)`: the cards for the next player (7渡し)."""
        return self._code.add("pass_on", function)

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
                        minimum=minimum,
                        value=parameters.text_of(value),
                    )
                )
        for resource in other._resources.values():
            resource.check(other._values)
        return other

    def _with_values(self, values: dict[str, Any]) -> Self:
        """The same strategy with parameters that have been parsed already."""
        other = self.using()
        other._changed = values
        return other

    def _at_least(self, **minimums: float) -> None:
        """Set the lowest value that each of these parameters may take."""
        self._code.minimums.update(minimums)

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
        """The strategies that this one plays with."""
        return [helper for resource in self._resources.values() for helper in resource.strategies]

    @cached_property
    def _identity(self) -> identity.Identity:
        return identity.identify(self._code.functions, self._code.jit, self._memory)

    @property
    def _mentioned(self) -> list["Strategy"]:
        """The strategies that its code refers to. No built-in code calls one."""
        functions = self._code.functions.values()
        is_built_in = all(inspect.isfunction(each) and is_ours(each) for each in functions)
        return [] if is_built_in else self._identity.strategies

    def _leads_to(self, code: Code) -> bool:
        seen, waiting = set(), [self]
        while waiting:
            if (each := waiting.pop()) not in seen:
                seen.add(each)
                waiting += [*each._mentioned, *each._helpers]
        return any(each._code is code for each in seen)

    @cached_property
    def _called(self) -> dict[int, "Strategy"]:
        """The strategies that it may call, by label. None of them leads back to it."""
        called: dict[int, Strategy] = {}
        for each in self._mentioned:
            if each._leads_to(self._code):
                continue
            # A copy notices globals that have changed since the strategy was last used.
            twin = called.setdefault(each._label, each.using())
            if twin._origin == "python" and not twin._is_same(each):
                raise InputError(
                    tr(
                        "{strategy} calls two strategies named {name} that cannot be told apart. "
                        "Give them different names or versions.",
                        strategy=self.name,
                        name=each.name,
                    )
                )
        if len(called) > calls.MAX_CALLED:
            raise InputError(
                tr(
                    "{strategy} calls more than {limit} strategies.",
                    strategy=self.name,
                    limit=calls.MAX_CALLED,
                )
            )
        return called

    @property
    def _compiled_as(self) -> object:
        """What the jitted code of a caller is made from."""
        return self._label, calls.CALLING_CODE

    @property
    def spec(self) -> str:
        """The strategy as `--strategy` takes it, and as reports name it."""
        listed = parameters.listed(self._code.defaults, self._changed)
        return f"{self.name}:{listed}" if listed else self.name

    @property
    def _command_spec(self) -> str | None:
        """The spec, if a command line that gives it gets this very strategy."""
        if self._origin == "python" or self._is_numbered:
            return None
        return None if any(h._command_spec is None for h in self._helpers) else self.spec

    def __repr__(self) -> str:
        return f"<Strategy {self.spec}>"

    def _found(self, name: str, origin: str, again: Callable[[], "Strategy"] | None) -> Self:
        """A copy that knows where it came from. A cluster's worker calls `again` to load it."""
        other = self.using()
        other.name, other._origin, other._find_again = name, origin, again
        return other

    def _numbered(self, number: int) -> Self:
        """A copy named `name#number`, to tell it from another strategy of the same name."""
        other = self.using()
        other.name, other._is_numbered = f"{self.name}#{number}", True
        return other

    def _is_same(self, other: "Strategy") -> bool:
        """Whether the two are known to be one player. Equal digests would not show that."""

        def components(player: Strategy) -> tuple[object, ...]:
            code, digests = player._code, (r.digest for r in player._resources.values())
            settings = (code.jit, player._memory, player.version, *player.parameters.items())
            return (*settings, *digests, *code.functions.items())

        return identity.same(components(self), components(other)) and all(
            ours._is_same(theirs)
            for ours, theirs in zip(self._helpers, other._helpers, strict=True)
        )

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

    # The members below implement `sim.jobs.seating.Contestant`.

    @property
    def _threads_help(self) -> bool:
        others = (*self._helpers, *self._called.values())
        return self._code.jit and all(each._threads_help for each in others)

    @property
    def _suits_any_rules(self) -> bool:
        return (
            self._code.jit
            and all(each.suits_any_rules for each in self._resources.values())
            and all(each._suits_any_rules for each in self._called.values())
        )

    @property
    def _practice_games(self) -> set[int]:
        own = {n for each in self._resources.values() for n in each.practice_games(self._values)}
        return own.union(*(each._practice_games for each in self._called.values()))

    @property
    def _trained_under(self) -> dict[str, Rules]:
        files = [each.trained_under for each in self._resources.values()]
        files += [each._trained_under for each in self._called.values()]
        return {name: rules for each in files for name, rules in each.items()}

    @cached_property
    def _digest(self) -> str:
        called = [each._label for each in self._called.values()]
        own = self._identity.digest
        return identity.identify({}, own, *called).digest if called else own

    @cached_property
    def _label(self) -> int:
        """A number for its code, its parameters and the files that they name."""
        return int(hashlib.sha256(repr(self._describe()).encode()).hexdigest()[:15], 16)

    @property
    def _parameter_versions(self) -> dict[str, str]:
        """Digests of the files and strategies that parameters name, and of theirs in turn."""
        versions = {}
        for name, resource in self._resources.items():
            if digest := resource.digest:
                versions[name] = digest
            for helper in resource.strategies:
                versions |= {f"{name}.{k}": v for k, v in helper._parameter_versions.items()}
        return versions

    def _describe(self) -> dict[str, Any]:
        return {
            "spec": self.spec,
            "name": self.name,
            "origin": self._origin,
            "parameters": self.parameters,
            "version": self.version,
            # A built-in strategy's version changes whenever its results do, so it needs no digest.
            "code": None if self._origin == "built-in" else self._digest,
            "parameter_versions": self._parameter_versions,
            "needs_code": any(s._origin in ("file", "python") for s in (self, *self._helpers)),
        }

    @cached_property
    def _addresses(self) -> dict[int, int]:
        """The address of each answer's machine code, by its question's index in `QUESTIONS`."""
        code = self._code
        addresses: dict[object, int] = {}
        try:
            for question, function in code.functions.items():
                addresses[function] = addresses.get(function) or code.address(question)
            return {
                QUESTIONS.index(q): addresses[function] for q, function in code.functions.items()
            }
        except NumbaError as error:
            raise InputError(
                tr(
                    "Strategy {spec} cannot be compiled. Fix it, or run it as plain Python with "
                    "@strategy(jit=False).\n\n{reason}",
                    spec=self.spec,
                    reason=str(error).partition("During:")[0].strip(),
                )
            ) from None

    def _take_seat(
        self,
        player: Player,
        address: int,
        rules: Rules,
        base_rules: Rules,
        keep_alive: list[object],
    ) -> list[Any]:
        if self._code.stand_in and (other := self._code.stand_in(self._values)):
            return other._take_seat(player, address, rules, base_rules, keep_alive)
        if not self._called:
            return self._fill_in(player, address, rules, base_rules, keep_alive)[1]
        called, python_seats = {}, []
        for label, each in self._called.items():
            called[label] = calls.new_record(Player, keep_alive)
            python_seats += each._take_seat(*called[label], rules, base_rules, keep_alive)
        own = calls.new_record(Player, keep_alive)
        links, own_seats = self._fill_in(*own, rules, base_rules, keep_alive)
        calls.link(player, own, links, called, keep_alive)
        # The first seat that has failed is blamed, and a callee's failure fails its caller too.
        return python_seats + own_seats

    def _fill_in(
        self,
        player: Player,
        address: int,
        rules: Rules,
        base_rules: Rules,
        keep_alive: list[object],
    ) -> tuple[calls.Links, list[Any]]:
        """Seat this strategy alone. Gives its links, and its seats of plain Python."""
        links, player.callback = calls.new_record(calls.Links, keep_alive)
        memory = np.zeros(self._memory, np.int64)
        keep_alive.append(memory)
        player.memory, player.memory_size = memory.ctypes.data, len(memory)
        if not self._code.jit:
            answers = {question: self._bound(question) for question in self._code.functions}
            return links, [PythonSeat(player, links, answers, View(address, keep_alive))]
        for question, code in self._addresses.items():
            player.answers[question] = code
        seat = SeatContext(rules, base_rules, keep_alive, [], self._values)
        parameters.write(player, self._values, seat)
        return links, seat.python_seats

    def _bound(self, question: str) -> Callable[..., int]:
        """The plain Python answer to a question, with its parameters filled in."""
        function, size = self._code.functions[question], question_size(question)
        values = {name: self.parameters[name] for name in self._code.parameters_taken(question)}
        return lambda view, *asked: function(view, *asked[:size], **values)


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
    *, jit: bool = True, version: int = 1, cost: float | None = None, memory: int = 0
) -> Callable[[Callable[..., int]], Strategy]: ...
def strategy(
    play: Callable[..., int] | None = None,
    /,
    *,
    jit: bool = True,
    version: int = 1,
    cost: float | None = None,
    memory: int = 0,
) -> Strategy | Callable[[Callable[..., int]], Strategy]:
    """Make a strategy of `play(view, **parameters)`, which returns a legal play.

    jit: compile it with numba. Plain Python may do anything, but is far slower. A method, a
        partial or a callable object is always plain Python.
    version: stored with each run. Raise it when the strategy's results change.
    cost: roughly the microseconds that a game takes; runs are cut into parts by it.
    memory: how many integers `view.memory` has.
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
        compiles = jit and inspect.isfunction(getattr(play, "py_func", play))
        return Strategy(
            play,
            jit=compiles,
            version=whole_number("version", version, 0, 10**9),
            cost=_checked_cost(cost) or (5.0 if compiles else PLAIN_PYTHON_COST),
            memory=whole_number("memory", memory, 0, MAX_MEMORY),
        )

    return make if play is None else make(play)
