"""Compiling a function again, with a record as a constant and the functions that it calls inlined.

No Python is compiled here. The LLVM code that linking.py keeps is only linked anew, with other
bodies for the placeholders of placeholders.py. A second process does that, and puts the machine
code in the disk cache, where `load` finds it.
"""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import llvmlite.binding as llvm
from numba import types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from daifugo.sim.compiler import cache, placeholders
from daifugo.sim.compiler.fingerprint import fingerprint
from daifugo.sim.compiler.jit import compiled, digest_of, linkable_code
from daifugo.sim.compiler.native import entry_point

_THREE_INTEGERS = (types.int64,) * 3
# Code that reads a global of these kinds, as `print` and recursion do, is tied to its process.
_PROCESS_GLOBALS = ("_ZN08NumbaEnv", "numba.dynamic.globals", ".numba.unresolved")
_loaded: dict[Path, int] = {}


class _Code(NamedTuple):
    name: str
    bitcode: bytes


class Inlinable:
    """A function of three integers, jitted to be inlined, that can also be called at `address`."""

    # Each is found here by its address. That also keeps its machine code alive.
    at: ClassVar[dict[int, "Inlinable"]] = {}

    def __init__(self, function: Any) -> None:
        def entry(a: int, b: int, c: int) -> int:
            return function(a, b, c)

        # Compiling it as a callee leaves its LLVM code in the disk cache too.
        self._function, self._entry = function, compiled(entry)
        self.address = entry_point(self._entry)
        self.at[self.address] = self

    @property
    def digest(self) -> str | None:
        """What identifies the code at `address`, if anything can."""
        return digest_of(self._entry)

    def code(self) -> _Code | None:
        """Its LLVM code. There is none if a global that it reads has changed, or cannot be known."""
        if fingerprint(self._entry).digest != self.digest:
            return None
        return _Code(*linkable_code(self._function, _THREE_INTEGERS))


class _Order(NamedTuple):
    """What the second process needs of a `Specialised`."""

    path: Path
    caller: _Code
    record: bytes
    callees: list[_Code | None]


@dataclass(frozen=True)
class Specialised:
    """`caller`, for one value of its constant record, and with a callee for each slot.

    A slot that has None is still called by its address.
    """

    caller: Inlinable
    record: bytes
    callees: tuple[Inlinable | None, ...]

    @cached_property
    def path(self) -> Path:
        digests = [each.digest if each else None for each in (self.caller, *self.callees)]
        return cache.path_for(cpu_target.target_context.codegen(), digests, self.record)

    def load(self) -> int:
        """The address of its machine code, or 0 if that has not been compiled."""
        with global_compiler_lock:
            if self.path not in _loaded and (code := cache.read(self.path)):
                engine = cpu_target.target_context.codegen()._engine._ee
                engine.add_object_file(llvm.ObjectFileRef.from_data(code))
                engine.finalize_object()
                _loaded[self.path] = engine.get_function_address(_symbol(self.path))
        return _loaded.get(self.path, 0)

    def order(self) -> _Order:
        caller = self.caller.code()
        assert caller
        codes = {each: each.code() for each in set(self.callees) if each}
        callees = [codes[each] if each else None for each in self.callees]
        return _Order(self.path, caller, self.record, callees)


def start_compiling(wanted: Sequence[Specialised]) -> subprocess.Popen[bytes]:
    """Start the process that compiles these, one after another."""
    with tempfile.TemporaryFile() as orders:
        pickle.dump([each.order() for each in wanted], orders)
        orders.seek(0)
        # -P keeps the user's own files, such as a random.py, from being imported.
        command = [sys.executable, "-P", "-c", f"import {__name__} as it; it.serve()"]
        return subprocess.Popen(command, stdin=orders, stderr=subprocess.DEVNULL)


def serve() -> None:
    """All that the second process does."""
    for order in pickle.load(sys.stdin.buffer):
        cache.write(order.path, _machine_code(order))


def _symbol(path: Path) -> str:
    return f"daifugo_specialised_{path.stem}"


def _hide_all_but(module: Any, *names: str) -> None:
    """Let the optimiser delete, or freely change, whatever else the module defines."""
    for function in module.functions:
        if not function.is_declaration and function.name not in names:
            function.linkage = "internal"
    for variable in module.global_variables:
        if variable.linkage == llvm.Linkage.common:
            variable.linkage = "linkonce_odr"  # It stays only if some code reads it.


def _optimised(order: _Order, callees: Sequence[_Code | None]) -> Any:
    """The caller as one optimised module, with the record and these callees in it."""
    context, symbol = cpu_target.target_context, _symbol(order.path)
    module = llvm.parse_bitcode(order.caller.bitcode)
    caller = module.get_function(order.caller.name)
    caller.name, caller.linkage = symbol, "external"

    for name, bitcode in dict(filter(None, callees)).items():
        its_module = llvm.parse_bitcode(bitcode)
        its_module.get_function(name).linkage = "external"
        # A callee's own calls by slot are another caller's, so they keep the usual placeholder.
        _hide_all_but(its_module, name, placeholders.RECORD)
        module.link_in(its_module)

    bodies = context.codegen()._create_empty_module("placeholders")
    placeholders.define_record(bodies, order.record)
    names = [callee.name if callee else None for callee in callees]
    placeholders.define_call(bodies, context.call_conv, names)
    module.link_in(llvm.parse_assembly(str(bodies)))
    _hide_all_but(module, symbol)

    library = context.codegen().create_library(symbol)
    library._final_module = module
    library._optimize_final_module()
    # LLVM's loader binds code that it loads later to any function of the same name, even a hidden
    # one. General code would then run with this record.
    for function in list(module.functions):
        if function.linkage == llvm.Linkage.internal:
            function.name = f"{symbol}.{function.name}"
    return module


def _machine_code(order: _Order) -> bytes:
    module = _optimised(order, order.callees)
    if any(each.name.startswith(_PROCESS_GLOBALS) for each in module.global_variables):
        module = _optimised(order, callees=())
    return cpu_target.target_context.codegen()._tm.emit_object(module)
