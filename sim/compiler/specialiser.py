"""Compiling a function again, with a record as a constant and the functions that it calls inlined.

No Python is compiled here. The LLVM code that linking.py keeps is only linked anew, with other
bodies for the placeholders of placeholders.py. A second process does that, and puts the machine
code in the disk cache, where `load` finds it.
"""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import llvmlite.binding as llvm
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from daifugo.sim.compiler import cache, placeholders
from daifugo.sim.compiler.cache import start_python
from daifugo.sim.compiler.jit import compiled, digest_of, is_compiled
from daifugo.sim.compiler.linking import LinkableCompiler
from daifugo.sim.compiler.native import entry_point

# Code that reads a global of these kinds, as `print` and recursion do, is tied to its process.
_PROCESS_GLOBALS = ("_ZN08NumbaEnv", "numba.dynamic.globals", ".numba.unresolved")
_loaded: dict[Path, int] = {}


class _Code(NamedTuple):
    name: str
    bitcode: bytes


class Inlinable:
    """A function of three integers, compiled so that it can be called at `address`, or inlined."""

    # Each is found here by its address. That also keeps its machine code alive.
    at: ClassVar[dict[int, "Inlinable"]] = {}

    def __init__(self, function: Callable[[int, int, int], int], **options: Any) -> None:
        self._function: Any = compiled(function, LinkableCompiler, forceinline=True, **options)

    @cached_property
    def address(self) -> int:
        """Asking for it compiles the function, or loads it from the cache."""
        address = entry_point(self._function)
        self.at[address] = self
        return address

    @property
    def is_compiled(self) -> bool:
        return is_compiled(self._function, 0, 0, 0)

    @property
    def digest(self) -> str | None:
        return digest_of(self._function)

    @cached_property
    def code(self) -> _Code:
        """Its LLVM code. All the engines of a sweep share this one copy."""
        entry_point(self._function)
        (result,) = self._function.overloads.values()
        with global_compiler_lock:
            bitcode = result.library._get_module_for_linking().as_bitcode()
        return _Code(result.fndesc.llvm_func_name, bitcode)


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
        # Code with no digest cannot be cached, so it is called by its address too.
        callees = [each.code if each and each.digest else None for each in self.callees]
        return _Order(self.path, self.caller.code, self.record, callees)


def start_compiling(wanted: Sequence[Specialised]) -> subprocess.Popen[bytes]:
    """Start the process that compiles these, one after another."""
    with tempfile.TemporaryFile() as orders:
        pickle.dump([each.order() for each in wanted], orders)
        orders.seek(0)
        return start_python("-c", f"import {__name__} as it; it.serve()", stdin=orders)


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
