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
from daifugo.sim.compiler.jit import compiled, digest_of, linkable_code
from daifugo.sim.compiler.native import entry_point

_THREE_INTEGERS = (types.int64,) * 3
# Code that reads a global of these kinds works only in the process that compiled or loaded it.
_PROCESS_GLOBALS = ("_ZN08NumbaEnv", "numba.dynamic.globals", ".numba.unresolved")
_loaded: dict[Path, int] = {}


class Inlinable:
    """A function of three integers, jitted to be inlined, that can also be called at `address`."""

    # Each is found here by its address. That also keeps its machine code alive.
    at: ClassVar[dict[int, "Inlinable"]] = {}

    def __init__(self, function: Any) -> None:
        def entry(a: int, b: int, c: int) -> int:
            return function(a, b, c)

        # Compiling it as a callee leaves its LLVM code in the disk cache too.
        self.function, self._entry = function, compiled(entry)
        self.address = entry_point(self._entry)
        self.at[self.address] = self

    @property
    def digest(self) -> str | None:
        return digest_of(self._entry)


class _Code(NamedTuple):
    name: str
    bitcode: bytes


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
        def code(each: Inlinable) -> _Code:
            return _Code(*linkable_code(each.function, _THREE_INTEGERS))

        callees = [code(each) if each and each.digest else None for each in self.callees]
        return _Order(self.path, code(self.caller), self.record, callees)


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


def _keep_only(module: Any, *names: str) -> None:
    """Hide all else that the module defines from the linker, and delete whatever is then unused."""
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in names:
            value.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, cpu_target.target_context.codegen()._pass_builder())


def _link_callee(module: Any, callee: _Code) -> bool:
    """Link a callee in, unless its code is tied to a process. Gives whether it was linked."""
    its_module = llvm.parse_bitcode(callee.bitcode)
    its_module.get_function(callee.name).linkage = "external"
    # Its own calls by slot stay as they are, since they are another table's.
    _keep_only(its_module, callee.name, placeholders.RECORD)
    if any(each.name.startswith(_PROCESS_GLOBALS) for each in its_module.global_variables):
        return False
    module.link_in(its_module)
    return True


def _machine_code(order: _Order) -> bytes:
    context, symbol = cpu_target.target_context, _symbol(order.path)
    codegen, module = context.codegen(), llvm.parse_bitcode(order.caller.bitcode)
    caller = module.get_function(order.caller.name)
    caller.name, caller.linkage = symbol, "external"

    distinct = [callee for callee in dict.fromkeys(order.callees) if callee]
    names = {callee: callee.name for callee in distinct if _link_callee(module, callee)}
    bodies = codegen._create_empty_module("placeholders")
    placeholders.define_record(bodies, order.record)
    slots = [names.get(callee) if callee else None for callee in order.callees]
    placeholders.define_call(bodies, context.call_conv, slots)
    module.link_in(llvm.parse_assembly(str(bodies)))
    _keep_only(module, symbol)

    library = codegen.create_library(symbol)
    library._final_module = module
    library._optimize_final_module()
    return codegen._tm.emit_object(module)
