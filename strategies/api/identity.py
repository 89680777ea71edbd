"""Whether a strategy has changed since a run was stored, and whether two strategies are one.

A digest is stored with a run. If it differs, the strategy has changed. If it is equal, nothing
is proved, since some objects cannot be looked into. `same_player` errs the other way: it is true
only of code that is known to play alike.
"""

import hashlib
import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from numbers import Number
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any

import numpy as np

from daifugo.sim.compiler.bytecode import calls_with_text
from daifugo.sim.compiler.dependencies import Identity, captured_values, identify, is_ours
from daifugo.sim.errors import InputError
from daifugo.sim.language import tr
from daifugo.strategies.api.calls import MAX_CALLED
from daifugo.strategies.api.user_files import neighbour_code

if TYPE_CHECKING:
    from daifugo.strategies.api.definition import Strategy

_PLAIN = (type(None), type(...), Number, str, bytes, range, np.generic)


def manifest_entry(strategy: "Strategy") -> dict[str, Any]:
    """What a stored run records of the strategy."""
    origins = {each._origin for each in (strategy, *strategy._helpers)}
    return {
        "spec": strategy.spec,
        "name": strategy.name,
        "origin": strategy._origin,
        "parameters": strategy.parameters,
        "version": strategy.version,
        # A built-in strategy's version changes whenever its results do, so it needs no digest.
        "code": None if strategy._origin in ("built-in", "program") else strategy._digest,
        "parameter_versions": _parameter_versions(strategy),
        "needs_code": bool(origins & {"file", "python", "program"}),
    }


def _parameter_versions(strategy: "Strategy") -> dict[str, str]:
    """Digests of the files and strategies that parameters name, and of theirs in turn."""
    versions = {}
    for name, resource in strategy._resources.items():
        if digest := resource.digest_with(strategy._values):
            versions[name] = digest
        for helper in resource.strategies:
            versions |= {f"{name}.{k}": v for k, v in _parameter_versions(helper).items()}
    return versions


def identity_of(strategy: "Strategy") -> Identity:
    """A hash of its own code, and the strategies that this code refers to."""
    code = strategy._code
    return identify(code.functions, (code.jit, code.memory), _found_at_run_time)


def _found_at_run_time(function: FunctionType) -> Iterator[object]:
    """The modules that a function imports, and the strategies that it gets by `find("name")`."""
    from daifugo.strategies.api.lookup import find  # That module imports this one.

    yield from neighbour_code(function)
    for name, text in calls_with_text(function.__code__):
        # A user's file is not run just to look into it.
        if function.__globals__.get(name) is find and ".py" not in text.lower():
            with suppress(InputError):  # The call itself will report the error.
                yield find(text)


def digest_of(strategy: "Strategy") -> str:
    """A hash of its code, and of the strategies that it calls."""
    called = [each._label for each in strategy._called.values()]
    own = strategy._identity.digest
    return hashlib.sha256(repr((own, called)).encode()).hexdigest()[:32] if called else own


def label_of(strategy: "Strategy") -> int:
    """A number for its code, its parameters and the files that they name."""
    return int(hashlib.sha256(repr(manifest_entry(strategy)).encode()).hexdigest()[:15], 16)


def mentioned_by(strategy: "Strategy") -> list["Strategy"]:
    """The strategies that its code refers to. No built-in code calls one."""
    functions = strategy._code.functions.values()
    is_built_in = all(inspect.isfunction(each) and is_ours(each) for each in functions)
    return [] if is_built_in else strategy._identity.strategies


def called_by(strategy: "Strategy") -> dict[int, "Strategy"]:
    """The strategies that it may call, by label. None of them leads back to it."""
    called: dict[int, Strategy] = {}
    for each in mentioned_by(strategy):
        if _leads_to(each, strategy):
            continue
        # A copy notices globals that have changed since the strategy was last used.
        twin = called.setdefault(each._label, each.using())
        if twin._origin == "python" and not same_player(twin, each):
            raise InputError(
                tr(
                    "{strategy} calls two strategies named {name} that cannot be told apart. "
                    "Give them different names or versions.",
                    strategy=strategy.name,
                    name=each.name,
                )
            )
    if len(called) > MAX_CALLED:
        raise InputError(
            tr(
                "{strategy} calls more than {limit} strategies.",
                strategy=strategy.name,
                limit=MAX_CALLED,
            )
        )
    return called


def _leads_to(start: "Strategy", goal: "Strategy") -> bool:
    seen, waiting = set(), [start]
    while waiting:
        if (each := waiting.pop()) not in seen:
            seen.add(each)
            waiting += [*mentioned_by(each), *each._helpers]
    return any(each._code is goal._code for each in seen)


def same_player(first: "Strategy", second: "Strategy") -> bool:
    """Whether the two are known to be one player. Equal digests would not show that."""

    def components(player: "Strategy") -> tuple[object, ...]:
        code, digests = player._code, (r.digest for r in player._resources.values())
        settings = (code.jit, code.memory, player.version, *player.parameters.items())
        return (*settings, *digests, *code.functions.items())

    return _same(components(first), components(second)) and all(
        same_player(ours, theirs)
        for ours, theirs in zip(first._helpers, second._helpers, strict=True)
    )


def _same(first: Any, second: Any, depth: int = 0) -> bool:
    """Whether they are one object, or the same code around the same objects and equal numbers."""
    if first is second:
        return True
    if type(first) is not type(second) or depth > 8:
        return False
    if isinstance(first, _PLAIN):
        return bool(first == second)
    if isinstance(first, FunctionType) and first.__globals__ is not second.__globals__:
        return False
    ours, theirs = _components(first), _components(second)
    if ours is None or theirs is None or len(ours) != len(theirs):
        return False
    return all(_same(a, b, depth + 1) for a, b in zip(ours, theirs, strict=True))


def _components(value: Any) -> tuple[Any, ...] | None:
    """All that a tuple or a callable is made of. None for anything else."""
    match value:
        case tuple():
            return value
        case MethodType():
            return value.__func__, value.__self__
        case partial():
            return value.func, value.args, tuple(value.keywords.items())
        case FunctionType():
            return value.__code__, *captured_values(value).items(), *vars(value).items()
    return None
