"""Whether a strategy has changed since a run was stored, and whether two strategies are one.

`digest` is stored with a run. If it differs, the strategy has changed. If it is equal, nothing
is proved, since some objects cannot be looked into. `same` errs the other way: it is true only of
code that is known to play alike. Neither is the compile cache's key, which is `fingerprint`.
"""

import dataclasses
import dis
import hashlib
import inspect
import marshal
import site
import sys
import sysconfig
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial, partialmethod
from numbers import Number
from types import (
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from daifugo.sim.compiler.fingerprint import names_mentioned
from daifugo.sim.compiler.users import NEVER_USER_CODE, is_ours
from daifugo.sim.errors import InputError
from daifugo.sim.language import tr
from daifugo.strategies.api.bytecode import calls_with_text, names_changed, names_used_whole
from daifugo.strategies.api.calls import MAX_CALLED
from daifugo.strategies.api.user_files import neighbour_code

if TYPE_CHECKING:
    from daifugo.strategies.api.definition import Strategy

# Raise SCHEME when an unchanged strategy would get another digest. Digests are compared only
# within one scheme.
SCHEME = 2
MAX_DEPTH = 60
MAX_ENTRIES_WALKED = 1000  # A larger container is serialised, if it can be.

_PLAIN = (type(None), type(...), Number, str, bytes, range, np.generic)
_LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)
# Python calls these methods, though no code mentions them.
_IMPLICIT = {"__call__", "__contains__", "__getattr__", "__getitem__", "__iter__", "__lt__"}
# These tell where a file is and how it was loaded, not how it plays.
_INCIDENTAL = {"__builtins__", "__cached__", "__doc__", "__file__", "__name__", "__path__"}


class Identity(NamedTuple):
    digest: str  # A hash of the user's code and the data that it reads, except what play changes.
    strategies: list[Any]  # The code refers to these, and the digest leaves them out.


def identify(functions: Mapping[str, Any], *settings: object) -> Identity:
    own_packages = {_package(function) for function in functions.values()}
    walk = _Walk(own_packages - NEVER_USER_CODE - sys.stdlib_module_names)
    while True:
        # Code that is met late can name a method, or change a value, of an object met early.
        known = len(walk.mentioned), len(walk.changed), len(walk.used_whole)
        walk.digests.clear()
        walk.strategies.clear()
        result = walk.digest((functions, settings))
        if known == (len(walk.mentioned), len(walk.changed), len(walk.used_whole)):
            return Identity(f"{SCHEME}:{result[:32]}", walk.strategies)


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
        "code": None if strategy._origin == "built-in" else strategy._digest,
        "parameter_versions": _parameter_versions(strategy),
        "needs_code": bool(origins & {"file", "python"}),
    }


def _parameter_versions(strategy: "Strategy") -> dict[str, str]:
    """Digests of the files and strategies that parameters name, and of theirs in turn."""
    versions = {}
    for name, resource in strategy._resources.items():
        if digest := resource.digest:
            versions[name] = digest
        for helper in resource.strategies:
            versions |= {f"{name}.{k}": v for k, v in _parameter_versions(helper).items()}
    return versions


def digest_of(strategy: "Strategy") -> str:
    """A hash of its code, and of the strategies that it calls."""
    called = [each._label for each in strategy._called.values()]
    own = strategy._identity.digest
    return identify({}, own, *called).digest if called else own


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
            return value.__code__, *_captured_values(value).items()
    return None


def _captured_values(function: FunctionType) -> dict[str, Any]:
    """A function's defaults, the variables that it closes over, and its attributes."""
    code, defaults = function.__code__, function.__defaults__ or ()
    arguments = code.co_varnames[: code.co_argcount]
    captured = dict(zip(reversed(arguments), reversed(defaults), strict=False))
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            captured[name] = cell.cell_contents
    return captured | (function.__kwdefaults__ or {}) | vars(function)


class _Walk:
    def __init__(self, own_packages: set[str]) -> None:
        self.own_packages = own_packages  # These are the user's code even if they are installed.
        self.mentioned = set(_IMPLICIT)
        self.changed: set[str] = set()
        self.used_whole: set[object] = set()
        self.strategies: list[Any] = []
        # Each object is stored too, so that Python cannot reuse its id during the walk.
        self.digests: dict[int, tuple[str, object]] = {}
        self.depth = 0

    def digest(self, value: Any) -> str:
        if isinstance(value, _PLAIN) and not isinstance(value, Enum):
            # Python refuses to write a very long integer in decimal.
            return hex(value) if isinstance(value, int) else _plain_text(value)
        if id(value) not in self.digests:
            if self.depth == MAX_DEPTH:
                return "deep"
            self.digests[id(value)] = ("cycle", value)
            self.depth += 1
            text = repr([self.digest(part) for part in self.parts(value)])
            self.depth -= 1
            self.digests[id(value)] = (hashlib.sha256(text.encode()).hexdigest(), value)
        return self.digests[id(value)][0]

    def parts(self, value: Any) -> Iterator[object]:
        match value:
            case CodeType():
                self.mentioned |= names_mentioned(value)
                self.changed |= names_changed(value)
                self.used_whole |= names_used_whole(value)
                for step in dis.get_instructions(value):
                    is_constant = step.opcode in dis.hasconst
                    yield step.opname
                    yield value.co_consts[step.arg or 0] if is_constant else step.argval
                yield value.co_exceptiontable
            case np.ndarray():
                yield from (str(value.dtype), value.shape)
                yield value.tolist() if value.dtype.hasobject else _hashed(value.tobytes())
            case bytearray():
                yield _hashed(bytes(value))
            case Enum():
                yield from (value.name, value.value)
            case MethodType():
                yield from (value.__func__, value.__self__)
            case partial() | partialmethod():
                yield from (value.func, value.args, *self.constant_items(value.keywords))
            case property():
                yield value.fget
            case cached_property():
                yield value.func
            case FunctionType() if self.is_user_code(value):
                yield value.__code__
                yield from self.constant_items(_captured_values(value))
                yield from self.constant_items(value.__globals__, names_mentioned(value.__code__))
                yield from neighbour_code(value)
                self.strategies += _found_by_name(value)
            case ModuleType() if self.is_user_code(value):
                yield from self.constant_items(vars(value), self.mentioned)
            case type() if self.is_user_code(value):
                yield value.__name__
                for base in filter(self.is_user_code, value.__mro__):
                    members = vars(base)
                    # A cached property's code counts, and the value that it leaves does not.
                    cached = {k: v for k, v in members.items() if type(v) is cached_property}
                    self.changed |= cached.keys()
                    yield from (cached, *self.constant_items(members, self.mentioned))
            case ModuleType() | type():
                yield value.__name__.rpartition(".")[2]
            case _ if _is_strategy(value):
                self.strategies.append(value)
            case _:
                yield from self.object_parts(value)

    def object_parts(self, value: Any) -> Iterator[object]:
        attributes = _attributes(value)
        if isinstance(value, tuple | list | deque):
            yield self.digest_entries(value, in_order=True)
        elif isinstance(value, set | frozenset):
            yield self.digest_entries(value, in_order=False)
        elif isinstance(value, dict):
            # Reading a defaultdict adds entries to it, so its empty ones do not count.
            grows = hasattr(value, "default_factory")
            items = [item for item in value.items() if not (grows and _is_empty(item[1]))]
            yield self.digest_entries(items, in_order=False)

        if self.is_user_code(type(value)) or isinstance(value, SimpleNamespace):
            yield type(value)
            fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
            yield from self.constant_items(attributes, self.mentioned | {f.name for f in fields})
        elif isinstance(value, staticmethod | classmethod):
            yield value.__func__
        elif "__wrapped__" in attributes:  # lru_cache and numba.njit keep the function here.
            yield attributes["__wrapped__"]
        elif isinstance(value, FunctionType | np.ufunc):
            yield value.__name__
        elif _package(type(value)) == "pandas" and hasattr(value, "to_numpy"):
            yield value.to_numpy()
        elif _package(type(value)) not in (*sys.stdlib_module_names, "daifugo", "numba"):
            # Of a library's model, only the arrays are sure to be the same in the next process.
            yield {k: v for k, v in attributes.items() if isinstance(v, np.ndarray)}

    def digest_entries(self, entries: Collection[Any], in_order: bool) -> bytes:
        """Hash a container. Sets and dicts are sorted, since their order differs between processes."""
        written = None
        if len(entries) > MAX_ENTRIES_WALKED:
            # A table of plain values, such as a Q-table, is far quicker to write than to walk.
            with suppress(ValueError):
                # Version 2 is the last that does not record which objects are shared.
                written = [marshal.dumps(entry, 2) for entry in entries]
        written = written or [self.digest(entry).encode() for entry in entries]
        return _hashed(b"\n".join(written if in_order else sorted(written)))

    def constant_items(
        self, namespace: Mapping[str, Any], names: Iterable[str] | None = None
    ) -> Iterator[object]:
        """Each name and its value, of `names` or of all, except those that play changes."""
        for name in sorted(namespace.keys() & set(namespace if names is None else names)):
            if name not in self.changed and name not in _INCIDENTAL:
                # Code that only reads a strategy's attributes does not call it.
                is_only_read = _is_strategy(namespace[name]) and name not in self.used_whole
                yield from (name, object() if is_only_read else namespace[name])

    def is_user_code(self, value: Any) -> bool:
        package = _package(value)
        if package in NEVER_USER_CODE:
            return False
        if package in self.own_packages or package == "__main__":
            return True
        if isinstance(value, FunctionType):
            file = value.__globals__.get("__file__")
        else:
            module = value if isinstance(value, ModuleType) else sys.modules.get(package)
            file = getattr(module, "__file__", None)
        if file is None:
            return package not in sys.stdlib_module_names
        return not file.startswith(_LIBRARY_FOLDERS)


def _is_strategy(value: object) -> bool:
    return hasattr(type(value), "_compiled_as")


def _found_by_name(function: FunctionType) -> Iterator[Any]:
    """The strategies that the function finds as it runs, as in `find("heuristic")(view)`."""
    for name, text in calls_with_text(function.__code__):
        finder = function.__globals__.get(name)
        # A user's file is not run just to look into it.
        if getattr(finder, "finds_strategies", None) is True and ".py" not in text.lower():
            with suppress(InputError):  # The call itself will report the error.
                yield cast(Any, finder)(text)


def _package(value: Any) -> str:
    if isinstance(value, ModuleType):
        name = value.__name__
    elif isinstance(value, FunctionType):  # A decorator may have copied another's `__module__`.
        name = value.__globals__.get("__name__", "")
    else:
        name = getattr(value, "__module__", "")
    return str(name).partition(".")[0]


def _attributes(value: object) -> dict[str, Any]:
    """What the object itself holds, without running any of its properties."""
    attributes = {}
    with suppress(AttributeError):
        attributes.update(object.__getattribute__(value, "__dict__"))
    for base in type(value).__mro__:
        for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if isinstance(slot, MemberDescriptorType):
                with suppress(AttributeError):
                    attributes[name] = slot.__get__(value)
    return attributes


def _is_empty(entry: object) -> bool:
    if isinstance(entry, np.ndarray):
        return not entry.any()
    return isinstance(entry, Number | list | dict | set) and not entry


def _plain_text(value: object) -> str:
    """Numpy's own way of writing a number depends on its version."""
    return repr(value.item() if isinstance(value, np.generic) else value)


def _hashed(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
