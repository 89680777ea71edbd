"""Which code is a user's, and which of it a strategy can reach."""

import sys
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numba
from numba.core.dispatcher import Dispatcher
from numba.core.typing.templates import builtin_registry

from daifugo.sim.compiler.fingerprint import LIBRARIES, names_mentioned

# These packages are libraries wherever they are installed.
NEVER_USER_CODE = {"daifugo", *LIBRARIES}
_MAX_ITEMS = 100  # A longer container holds data, not helpers.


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


def _package(value: Any) -> str:
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return str(module).partition(".")[0]


@cache
def _is_library(package: str) -> bool:
    file = getattr(sys.modules.get(package), "__file__", None)
    if package in sys.stdlib_module_names:  # A user's file may share such a name.
        return file is None or file.startswith(sys.base_prefix)
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file or "").parts)


def overloads_of(function: Any) -> list[Any]:
    """Numba's templates for a function that has `@overload` or `@register_jitable`."""
    kinds = (kind for key, kind in builtin_registry.globals if key is function)
    templates = (template for kind in kinds for template in getattr(kind, "templates", ()))
    return [template for template in templates if hasattr(template, "_jit_options")]


def reached_from(*functions: Any) -> list[Any]:
    """A user's functions, plain and jitted, that these mention, however indirectly."""
    walk = _Walk()
    for function in functions:
        walk.visit(function, frozenset())
    return walk.found


class _Walk:
    def __init__(self) -> None:
        self.found: list[Any] = []
        self.seen: dict[object, object] = {}
        self.strategy_package = ""  # This package is the user's code even if it is installed.

    def is_user_code(self, value: Any) -> bool:
        package = _package(value)
        if package in NEVER_USER_CODE:
            return False
        if not self.strategy_package and package not in sys.stdlib_module_names:
            self.strategy_package = package
        return package == self.strategy_package or not _is_library(package)

    def visit(self, first: Any, first_names: frozenset[str]) -> None:
        waiting = [(first, first_names)]
        while waiting:
            value, names = waiting.pop()
            key = (id(value), names) if isinstance(value, ModuleType) else id(value)
            if key not in self.seen:
                self.seen[key] = value
                if isinstance(value, FunctionType):
                    names = frozenset(names_mentioned(value.__code__))
                waiting += [(part, names) for part in self.parts(value, names)][::-1]

    def parts(self, value: Any, names: frozenset[str]) -> Iterator[Any]:
        match value:
            case Dispatcher():
                if _package(value.py_func) not in NEVER_USER_CODE:
                    self.found.append(value)
                    yield value.py_func
            case FunctionType():
                if self.is_user_code(value):
                    self.found.append(value)
                    yield from (value.__globals__.get(name) for name in names)
                    yield from (template._overload_func for template in overloads_of(value))
                    yield value.__defaults__
                yield from value.__closure__ or ()
            case CellType():
                try:
                    yield value.cell_contents
                except ValueError:  # The variable is not yet assigned.
                    return
            case MethodType():
                yield from (value.__func__, value.__self__)
            case staticmethod() | classmethod():
                yield value.__func__
            case property():
                yield value.fget
            case partial():
                yield from (value.func, value.args, value.keywords)
            case tuple() | list():
                yield from value[:_MAX_ITEMS]
            case dict():
                yield from islice(value.values(), _MAX_ITEMS)
            case ModuleType():
                if self.is_user_code(value):
                    yield from (vars(value).get(name) for name in names)
            case type() if hasattr(value, "class_type"):  # A jitclass.
                yield from (value.class_type.jit_methods, value.class_type.jit_props)
            case type():
                if self.is_user_code(value):
                    yield from (*vars(value).values(), *value.__bases__)
            case _ if self.is_user_code(type(value)):
                yield from (type(value), *getattr(value, "__dict__", {}).values())
            case _ if type(value).__module__ == "functools":  # A cached function.
                yield getattr(value, "__wrapped__", None)


def lines_of(functions: list[Any]) -> list[tuple[str, int, bytes]]:
    """Each plain function's file and line numbers, which a fingerprint leaves out."""
    codes = [each.__code__ for each in functions if isinstance(each, FunctionType)]
    return sorted((code.co_filename, code.co_firstlineno, code.co_linetable) for code in codes)
