"""One walk over all that some code depends on: the functions that it calls, and the data it reads.

It follows the live objects, from any file, and leaves out comments, docstrings and line numbers.
It serves three purposes:

    fingerprint    The compile cache's key. It covers all that numba would freeze into machine
                   code, this package's included, or else says that it is incomplete.
    identify       A strategy's digest in a stored run. It covers only the user's code, and leaves
                   out what playing changes. An object that cannot be looked into is passed over.
    reached_from   The user's functions, which are to be compiled with checks.
"""

import dataclasses
import hashlib
import marshal
import site
import sys
import sysconfig
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property, partial, partialmethod
from itertools import islice
from numbers import Number
from pathlib import Path
from types import (
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.typing.templates import builtin_registry

from daifugo.sim.compiler import bytecode

_MAX_DEPTH = 200
_MAX_ENTRIES_WALKED = 1000  # For an identity, a larger container is serialised if it can be.
_MAX_ENTRIES_SEARCHED = (
    100  # A larger container holds data, and is searched no further for functions.
)

# These packages' versions are part of the cache key, so their code need not be followed.
_COMPILER_PACKAGES = {"llvmlite", "numba", "numpy"}
# These are not the user's code, wherever they are installed.
_NEVER_USER_CODE = {"daifugo", *_COMPILER_PACKAGES}
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_LIBRARY_FOLDERS = (_STANDARD_LIBRARY, site.getusersitepackages(), *site.getsitepackages())

_PLAIN = {int, float, bool, str, bytes, type(None), type(...)}
_CONTAINERS = (tuple, list, dict, set, frozenset, deque)
# Python calls these methods, though no code mentions them.
_IMPLICIT = {"__call__", "__contains__", "__getattr__", "__getitem__", "__iter__", "__lt__"}
# These tell where a file is and how it was loaded, not how it plays.
_INCIDENTAL = {"__builtins__", "__cached__", "__doc__", "__file__", "__name__", "__path__"}


class Fingerprint(NamedTuple):
    digest: str
    complete: bool  # False if the code reads an object whose contents could not be followed.


class Identity(NamedTuple):
    digest: str
    strategies: list[Any]  # The code refers to these, and the digest leaves them out.


def fingerprint(function: object) -> Fingerprint:
    """A digest of everything that decides what the function compiles to."""
    walk = _Walk(_Purpose.CACHE_KEY)
    return Fingerprint(walk.digest(function)[:32], walk.complete)


def identify(
    functions: Mapping[str, Any],
    settings: object,
    found_at_run_time: Callable[[FunctionType], Iterable[object]],
) -> Identity:
    """A digest of the settings, the user's code, and the data that it reads but does not change.

    `found_at_run_time` gives what a function will fetch as it runs, such as the code it imports.
    """
    walk = _Walk(_Purpose.IDENTITY, functions.values(), found_at_run_time)
    walk.mentioned |= _IMPLICIT
    walk.left_out |= _INCIDENTAL
    while True:
        # Code that is met late can name a method, or change a value, of an object met early.
        known = len(walk.mentioned), len(walk.left_out), len(walk.used_whole)
        walk.digests.clear()
        walk.strategies.clear()
        digest = walk.digest((functions, settings))
        if known == (len(walk.mentioned), len(walk.left_out), len(walk.used_whole)):
            return Identity(digest[:32], walk.strategies)


def reached_from(*functions: Any) -> list[Any]:
    """A user's functions, plain and jitted, that these mention, however indirectly."""
    walk = _Walk(_Purpose.FUNCTIONS, functions)
    walk.digest(functions)
    return walk.functions


class _Purpose(Enum):
    CACHE_KEY = auto()
    IDENTITY = auto()
    FUNCTIONS = auto()


class _Unordered(list[Any]):
    """The entries of a set or a dict, whose order may differ between processes."""


class _Walk:
    def __init__(
        self,
        purpose: _Purpose,
        roots: Iterable[Any] = (),
        found_at_run_time: Callable[[FunctionType], Iterable[object]] = lambda function: (),
    ) -> None:
        self.purpose, self.found_at_run_time = purpose, found_at_run_time
        # A strategy's own package is the user's code even if it is installed.
        packages = {_package(root.func if isinstance(root, partial) else root) for root in roots}
        self.own_packages = (packages - sys.stdlib_module_names) | {"__main__"}
        self.overloaded = {id(function) for function, _ in builtin_registry.globals}
        # Each object is stored too, so that Python cannot reuse its id during the walk.
        self.digests: dict[object, tuple[str, object]] = {}
        self.depth = 0

        # These are what the walk finds, besides the digest.
        self.complete = True
        self.functions: list[Any] = []
        self.strategies: list[Any] = []
        # These are names in any of the code so far. They are gathered only for an identity.
        self.mentioned: set[str] = set()
        self.left_out: set[str] = set()  # Mostly those that the code changes.
        self.used_whole: set[object] = (
            set()
        )  # Those that it calls or passes on, and not only reads from.

    def digest(self, value: Any, names: frozenset[str] = frozenset()) -> str:
        """Hash a value. `names` are those that the function which reached it mentions."""
        if type(value) in _PLAIN:
            # Python refuses to write a very long integer in decimal.
            return hex(value) if type(value) is int else repr(value)
        depends_on_names = (
            isinstance(value, ModuleType | type) and self.purpose != _Purpose.IDENTITY
        )
        key = (id(value), names) if depends_on_names else id(value)
        if key in self.digests:
            return self.digests[key][0]
        if self.depth == _MAX_DEPTH:
            self.complete = False
            return "deep"
        self.digests[key] = f"cycle {self.depth}", value
        if isinstance(value, FunctionType):
            names = frozenset(bytecode.names_mentioned(value.__code__))
        self.depth += 1
        texts = []
        for part in self.parts(value, names):  # A comprehension would double the stack's depth.
            texts.append(self.digest(part, names))
        self.depth -= 1
        text = repr(sorted(texts) if isinstance(value, _Unordered) else texts)
        self.digests[key] = hashlib.sha256(text.encode()).hexdigest(), value
        return self.digests[key][0]

    def parts(self, value: Any, names: frozenset[str]) -> Iterator[object]:
        """All that a value is made of."""
        match value:
            case CodeType():
                yield from self.code_parts(value)
            case FunctionType() if self.follows(value):
                yield from self.function_parts(value, names)
            case Dispatcher():
                if _package(value.py_func) not in _NEVER_USER_CODE:
                    self.functions.append(value)
                yield value.py_func
                if self.purpose == _Purpose.CACHE_KEY:
                    yield from (value.targetoptions, value.locals)
            case _Intrinsic():
                yield from ("intrinsic", value._defn)
            case ModuleType() if self.follows(value):
                is_identity = self.purpose == _Purpose.IDENTITY
                yield from self.items(vars(value), self.mentioned if is_identity else names)
            case ModuleType():
                yield value.__name__
            case type():
                yield from self.class_parts(value, names)
            case MethodType() if self.purpose != _Purpose.CACHE_KEY:
                yield from (value.__func__, value.__self__)
            case partial() | partialmethod():
                yield from (value.func, value.args, *self.items(value.keywords))
            case staticmethod() | classmethod():
                yield value.__func__
            case property():
                yield value.fget
            case cached_property():
                yield value.func
            case Enum():
                yield from (value.name, value.value)
            case np.ndarray() | np.generic() | bytearray():
                if self.purpose != _Purpose.FUNCTIONS:
                    array = np.asanyarray(value)
                    yield from (array.dtype, array.shape)
                    yield array.tolist() if array.dtype.hasobject else _hashed(array.tobytes())
            case _Unordered():
                yield from value
            case _ if type(value) in _CONTAINERS:
                yield from (type(value).__name__, *self.entries(value))
            case np.dtype() | ir.Type() | ir.Constant():
                yield str(value)
            case numba.types.Type() | Number() | str() | bytes() | range() | slice():
                yield repr(value)
            case _ if _is_strategy(value):
                self.strategies.append(value)
                if self.purpose == _Purpose.CACHE_KEY:
                    yield value._compiled_as
            case _:
                yield from self.object_parts(value, names)

    def code_parts(self, code: CodeType) -> Iterator[object]:
        if self.purpose == _Purpose.IDENTITY:
            self.mentioned |= bytecode.names_mentioned(code)
            self.left_out |= bytecode.names_changed(code)
            self.used_whole |= bytecode.names_used_whole(code)
        variables = code.co_names, code.co_varnames, code.co_cellvars, code.co_freevars
        yield repr((variables, code.co_argcount, code.co_kwonlyargcount))
        yield from (code.co_code, code.co_exceptiontable, *bytecode.constants_of(code))

    def function_parts(self, function: FunctionType, names: frozenset[str]) -> Iterator[object]:
        self.functions.append(function)
        yield function.__code__
        captured = captured_values(function)
        if self.purpose == _Purpose.CACHE_KEY:
            # A default with an `address` is a strategy's Resource, which is never compiled in.
            for name in captured.keys() - set(function.__code__.co_freevars):
                if hasattr(captured[name], "address"):
                    del captured[name]
        else:
            yield from self.items(vars(function))
        yield from self.items(captured)
        yield from self.items(function.__globals__, names)
        yield from self.found_at_run_time(function)
        if id(function) in self.overloaded:
            self.complete = False  # What numba compiles for it is written elsewhere.
            if self.purpose != _Purpose.CACHE_KEY:
                yield from (template._overload_func for template in overloads_of(function))

    def class_parts(self, cls: Any, names: frozenset[str]) -> Iterator[object]:
        fields = getattr(cls, "_fields", ()) if issubclass(cls, tuple) else ()
        yield from (cls.__name__, fields, getattr(cls, "_field_defaults", None) if fields else None)
        if hasattr(cls, "class_type"):  # Only a jitclass has it.
            self.complete = False
            yield from (cls.class_type.jit_methods, cls.class_type.jit_props)
        for base in filter(self.follows, cls.__mro__):
            members = {name: each for name, each in vars(base).items() if name not in fields}
            if self.purpose == _Purpose.IDENTITY:
                # A cached property's code counts, and the value that it leaves does not.
                cached = {k: v for k, v in members.items() if type(v) is cached_property}
                self.left_out |= cached.keys()
                yield cached
            yield from self.items(members, self.members_read(members, names))

    def object_parts(self, value: Any, names: frozenset[str]) -> Iterator[object]:
        kind = type(value)
        is_container = isinstance(value, _CONTAINERS)  # Of a subclass, such as a named tuple.
        if is_container:
            yield from (kind, *self.entries(value))
        attributes = _attributes(value)
        if self.follows(kind) or isinstance(value, SimpleNamespace):
            self.complete &= is_container  # A cache key does not cover an object's attributes.
            if self.purpose != _Purpose.CACHE_KEY:
                fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
                read = {*self.members_read(attributes, names), *(field.name for field in fields)}
                yield from (kind, *self.items(attributes, read))
        elif not is_container:
            yield from self.library_parts(value, attributes)

    def library_parts(self, value: Any, attributes: dict[str, Any]) -> Iterator[object]:
        """The little that can be told of a library's function or object."""
        is_function = callable(value) and hasattr(value, "__name__")
        self.complete &= is_function and not self.follows(value)
        package = _package(type(value))
        if self.purpose == _Purpose.FUNCTIONS:
            # A library's decorator, such as lru_cache, may hold a user's function.
            yield attributes.get("__wrapped__")
            yield captured_values(value) if isinstance(value, FunctionType) else None
        elif self.purpose == _Purpose.IDENTITY and "__wrapped__" in attributes:
            yield attributes["__wrapped__"]
        elif is_function:
            # A numpy ufunc has a module only in some versions.
            yield from ("numpy" if package == "numpy" else _package(value), value.__name__)
        elif package == "pandas" and hasattr(value, "to_numpy"):
            yield value.to_numpy()
        elif package not in (*sys.stdlib_module_names, "daifugo", "numba"):
            # Of a library's model, only the arrays are sure to be the same in the next process.
            yield {k: v for k, v in attributes.items() if isinstance(v, np.ndarray)}

    def entries(self, container: Collection[Any]) -> Iterable[object]:
        """What a container holds. A dict's entries are its items."""
        entries: Collection[Any] = container.items() if isinstance(container, dict) else container
        is_ordered = not isinstance(container, set | frozenset)
        if self.purpose == _Purpose.FUNCTIONS:
            return islice(entries, _MAX_ENTRIES_SEARCHED)
        if self.purpose == _Purpose.IDENTITY:
            is_ordered &= not isinstance(container, dict)
            if hasattr(container, "default_factory"):
                # Reading a defaultdict adds entries to it, so its empty ones do not count.
                entries = [item for item in entries if not _is_empty(item[1])]
            if len(entries) > _MAX_ENTRIES_WALKED:
                # A table of plain values, such as a Q-table, is far quicker to write than to walk.
                with suppress(ValueError):
                    # Version 2 is the last that does not record which objects are shared.
                    written = [marshal.dumps(entry, 2) for entry in entries]
                    return [_hashed(b"\n".join(written if is_ordered else sorted(written)))]
        return entries if is_ordered else [_Unordered(entries)]

    def members_read(self, members: Iterable[str], names: frozenset[str]) -> Iterable[str]:
        """Which members of a class or an object to visit: those that this function names, or any does.

        An identity needs the wider choice, since plain Python may hand an object to any function.
        """
        match self.purpose:
            case _Purpose.CACHE_KEY:
                return names
            case _Purpose.IDENTITY:
                return self.mentioned
            case _Purpose.FUNCTIONS:
                return members

    def items(
        self, namespace: Mapping[str, Any], names: Iterable[str] | None = None
    ) -> Iterator[object]:
        """Each name and its value, of `names` or of all, except those that are left out."""
        present = namespace.keys() if names is None else namespace.keys() & names
        for name in sorted(present - self.left_out, key=str):
            value = namespace[name]
            # Code that only reads a strategy's attributes does not call it.
            is_only_read = (
                self.purpose == _Purpose.IDENTITY
                and _is_strategy(value)
                and name not in self.used_whole
            )
            yield from (name, None if is_only_read else value)

    def follows(self, value: Any) -> bool:
        """Whether to look into a function, a class or a module."""
        package = _package(value)
        if not package and not isinstance(value, FunctionType):
            return False  # It is written in C, as random.random is.
        if isinstance(value, FunctionType):
            file = value.__globals__.get("__file__")
        else:
            module = value if isinstance(value, ModuleType) else sys.modules.get(package)
            file = getattr(module, "__file__", None)
        # A user's file may share a name with a standard module.
        is_elsewhere = file and file.endswith(".py") and not file.startswith(_STANDARD_LIBRARY)
        if package in sys.stdlib_module_names and not is_elsewhere:
            return False
        if self.purpose == _Purpose.CACHE_KEY:
            return package not in _COMPILER_PACKAGES
        if package in _NEVER_USER_CODE:
            return False
        return package in self.own_packages or not (file and file.startswith(_LIBRARY_FOLDERS))


def captured_values(function: FunctionType) -> dict[str, Any]:
    """A function's defaults, and the variables that it closes over."""
    code, defaults = function.__code__, function.__defaults__ or ()
    arguments = code.co_varnames[: code.co_argcount]
    captured = dict(zip(reversed(arguments), reversed(defaults), strict=False))
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            captured[name] = cell.cell_contents
    return captured | (function.__kwdefaults__ or {})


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


def _hashed(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _is_strategy(value: object) -> bool:
    return hasattr(type(value), "_compiled_as")


def _package(value: Any) -> str:
    name: object
    if isinstance(value, ModuleType):
        name = value.__name__
    elif isinstance(value, FunctionType):  # A decorator may have copied another's `__module__`.
        name = value.__globals__.get("__name__")
    else:
        name = getattr(value, "__module__", None)
    return str(name or "").partition(".")[0]


def is_ours(function: Any) -> bool:
    return _package(function) == "daifugo"


def is_our_file(file: str) -> bool:
    """Whether a traceback's file belongs to this package, numba or contextlib, and not a user.

    Cached code names the files of the installation that compiled it, which may be another one.
    So a file is known by its path within its package.
    """
    packages = [sys.modules[f"daifugo.{name}"] for name in ("sim", "strategies")]
    folders = [Path(package.__file__ or "").parent for package in (*packages, numba)]
    return file == sys.modules["contextlib"].__file__ or any(
        parent.name == folder.name and (folder / Path(file).relative_to(parent)).is_file()
        for parent in Path(file).parents
        for folder in folders
    )


def overloads_of(function: Any) -> list[Any]:
    """Numba's templates for a function that has `@overload` or `@register_jitable`."""
    kinds = (kind for key, kind in builtin_registry.globals if key is function)
    templates = (template for kind in kinds for template in getattr(kind, "templates", ()))
    return [template for template in templates if hasattr(template, "_jit_options")]
