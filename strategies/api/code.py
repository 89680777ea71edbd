"""A strategy's functions, one for each question that it answers."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from daifugo.sim.compiler.fingerprint import fingerprint
from daifugo.sim.errors import InputError, unknown
from daifugo.sim.language import tr
from daifugo.strategies.api import parameters
from daifugo.strategies.api.bridge import jitted_answer
from daifugo.strategies.api.parameters import name_of

F = TypeVar("F", bound=Callable[..., int])


def question_size(question: str) -> int:
    """How many arguments come between the view and the parameters."""
    return 0 if question == "play" else 2


@dataclass(eq=False)
class Code:
    """What all copies of a strategy share, whatever their parameters."""

    jit: bool
    defaults: dict[str, Any]
    functions: dict[str, Callable[..., int]] = field(default_factory=dict)
    minimums: dict[str, float] = field(default_factory=dict)  # Only some parameters have one.
    # Given the parameters, this may name another strategy that is to play in this one's place.
    stand_in: Callable[[dict[str, Any]], Any] | None = None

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

    def address(self, question: str) -> int:
        """The address of the machine code that answers the question."""
        function = self.functions[question]
        slots = parameters.slots(self.defaults, self.parameters_taken(question))
        # In a notebook, a global that a user's function reads may have changed since it was compiled.
        is_ours = (function.__module__ or "").startswith("daifugo.")
        digest, complete = ("", True) if is_ours else fingerprint(function)
        compiled = _compiled if complete else _compiled.__wrapped__
        return compiled(function, digest, question_size(question), tuple(slots))


@cache
def _compiled(function: Callable[..., int], digest: str, size: int, slots: tuple[Any, ...]) -> int:
    """`digest` is only part of the cache's key, so that changed code is compiled again."""
    return jitted_answer(function, size, slots)
