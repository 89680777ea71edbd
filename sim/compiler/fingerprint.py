"""A digest of everything that decides what a function compiles to.

Numba freezes the globals that a function reads and links in the functions that it calls, from any
file. So the digest follows the live objects, and not the file that the function stands in.
"""

import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from enum import Enum
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.typing.templates import builtin_registry

# These libraries' versions are part of the cache key, so their code need not be followed.
LIBRARIES = {"llvmlite", "numba", "numpy"}
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes, np.generic, types.Type)


class Fingerprint(NamedTuple):
    digest: str
    complete: bool  # False if the code reads an object whose contents could not be followed.


def fingerprint(function: object) -> Fingerprint:
    walk = _Walk()
    walk.add(function, frozenset())
    return Fingerprint(walk.hash.hexdigest()[:32], walk.complete)


class _Walk:
    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self.complete = True
        self.overloaded = {id(function) for function, _ in builtin_registry.globals}
        # Each object is stored too, so that Python cannot reuse its id during the walk.
        self.seen: dict[object, tuple[int, object]] = {}

    def note(self, *facts: object) -> None:
        self.hash.update(repr(facts).encode())

    def add(self, value: Any, names: frozenset[str]) -> None:
        """Hash a value. Of a module or class, only the `names` that the caller mentions count."""
        if isinstance(value, _PLAIN):
            self.note(value)
            return
        key = (id(value), names) if isinstance(value, ModuleType | type) else id(value)
        if key in self.seen:
            self.note("again", self.seen[key][0])
            return
        self.seen[key] = (len(self.seen), value)
        self.note(type(value).__name__)
        if isinstance(value, FunctionType) and not _from_library(value):
            names = frozenset(names_mentioned(value.__code__))
        for part in self.parts(value, names):
            self.add(part, names)
        self.note("end")

    def parts(self, value: Any, names: frozenset[str]) -> Iterator[object]:
        match value:
            case Dispatcher():
                yield from (value.py_func, value.targetoptions, value.locals)
            case _Intrinsic():
                yield value._defn
            case CodeType():
                yield from (value.co_code, value.co_exceptiontable, value.co_consts)
                yield repr((value.co_names, value.co_varnames, value.co_argcount))
            case np.ndarray() if not value.dtype.hasobject:
                yield repr((value.dtype, value.shape))
                yield hashlib.sha256(value.tobytes()).digest()
            case np.dtype() | range() | slice():
                yield repr(value)
            case tuple() | list():
                yield from getattr(value, "_fields", ())
                yield from value
            case set() | frozenset():
                yield from sorted(value, key=repr)
            case dict():
                yield from value.items()
            case property():
                yield value.fget
            case partial():
                yield from (value.func, value.args, value.keywords)
            case ModuleType() | FunctionType() | type() | np.ufunc() if _from_library(value):
                yield value.__name__
            case ModuleType():
                yield from _mentioned_items(vars(value), names)
            case FunctionType():
                # What numba compiles for a function with an @overload is written elsewhere.
                self.complete &= id(value) not in self.overloaded
                yield from (value.__code__, value.__kwdefaults__)
                # A default with an `address` is a strategy's Resource, which is never compiled in.
                yield from (d for d in value.__defaults__ or () if not hasattr(d, "address"))
                yield from (cell.cell_contents for cell in value.__closure__ or ())
                yield from _mentioned_items(value.__globals__, names)
            case type() if not hasattr(value, "class_type"):  # Only a jitclass has `class_type`.
                yield from (value.__qualname__, getattr(value, "_fields", ()))
                if not issubclass(value, tuple):  # A named tuple's attributes are its fields.
                    yield from _mentioned_items(dict(vars(value)), names)
            case _ if hasattr(type(value), "_compiled_as"):  # A strategy that the code calls.
                yield cast(Any, value)._compiled_as
            case Enum():
                yield value.value
            case ir.Type() | ir.Constant():
                yield str(value)
            case _ if callable(value) and hasattr(value, "__name__") and _from_library(value):
                yield value.__name__
            case _:
                self.complete = False


def with_inner_code(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of each function or comprehension inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_inner_code(constant)


def names_mentioned(code: CodeType) -> set[str]:
    """The globals and attributes that a function, or a function inside it, uses."""
    return {name for each in with_inner_code(code) for name in each.co_names}


def _mentioned_items(namespace: dict[str, Any], names: frozenset[str]) -> Iterator[object]:
    for name in sorted(names & namespace.keys()):
        yield from (name, namespace[name])


def _from_library(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    if module is None:  # A method of a C object, such as random.random.
        return not isinstance(value, FunctionType)
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names:
        # A user's file may share a name with a standard module.
        file = getattr(sys.modules.get(package), "__file__", None)
        return file is None or file.startswith((_STANDARD_LIBRARY, sys.base_prefix))
    return package in LIBRARIES
