"""The two places where general code can later be made special: a record, and a call by address.

Each goes through a tiny LLVM function with a fixed name. Its usual body changes nothing, and is
inlined away. specialiser.py links the same code with other bodies, which give a constant record and
call known functions. LLVM then drops all that those make needless.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from daifugo.sim.compiler.native import emit_call
from daifugo.sim.compiler.records import layout

RECORD, CALL = "daifugo.record", "daifugo.call"
_INT64, _POINTER = ir.IntType(64), cgutils.voidptr_t
_constant_records: set[Any] = set()


def may_be_constant(kind: type) -> None:
    """Have jitted code reach each field that holds this record through the placeholder."""
    _constant_records.add(numba.from_dtype(layout(kind)))


def _define(module: Any, name: str, kind: Any) -> Any:
    """Add a placeholder to a module, and give a builder for its body."""
    function = ir.Function(module, kind, name)
    function.attributes.add("alwaysinline")
    return ir.IRBuilder(function.append_basic_block())


def define_record(module: Any, contents: bytes | None = None) -> Any:
    """Define the function that gives back the record that it is given, or one of these `contents`."""
    builder = _define(module, RECORD, ir.FunctionType(_POINTER, [_POINTER]))
    builder.function.attributes.add("readnone")
    builder.function.attributes.add("nounwind")
    record = builder.function.args[0]
    if contents is not None:
        record = cgutils.global_constant(module, "contents", cgutils.make_bytearray(contents))
        record.align = 8
    builder.ret(builder.bitcast(record, _POINTER))
    return builder.function


def define_call(module: Any, convention: Any, callees: Sequence[str | None] = ()) -> Any:
    """Define the function behind `call_by_slot`. `callees` names each slot's function, if known."""
    kind = convention.get_function_type(types.int64, [types.int64] * 5)
    callee_kind = convention.get_function_type(types.int64, [types.int64] * 3)
    builder = _define(module, CALL, kind)
    # Numba's functions take two pointers first, for the result and for an exception.
    result, exception, address, slot, *values = builder.function.args
    blocks = {name: builder.append_basic_block() for name in dict.fromkeys([None, *callees])}
    switch = builder.switch(slot, blocks[None])
    for number, name in enumerate(callees):
        switch.add_case(_INT64(number), blocks[name])
    for name, block in blocks.items():
        builder.position_at_end(block)
        if name is None:
            callee = builder.inttoptr(address, callee_kind.as_pointer())
        else:
            callee = ir.Function(module, callee_kind, name)
        builder.ret(builder.call(callee, [result, exception, *values]))
    return builder.function


def _usual(module: Any, name: str, define: Callable[[Any], Any]) -> Any:
    """The module's placeholder. The linker lets any other definition take its place."""
    if name not in module.globals:
        define(module).linkage = "linkonce_odr"
    return module.globals[name]


def through_placeholder(builder: Any, kind: Any, field: Any) -> Any:
    """The value of a field, which goes through the placeholder if it `may_be_constant`."""
    if kind not in _constant_records:
        return field
    placeholder = _usual(builder.module, RECORD, define_record)
    record = builder.call(placeholder, [builder.bitcast(field, _POINTER)])
    return builder.bitcast(record, field.type)


def _call_by_slot(context: Any, address: Any, slot: Any, a: Any, b: Any, c: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        convention = context.call_conv
        placeholder = _usual(builder.module, CALL, lambda module: define_call(module, convention))
        return emit_call(context, builder, placeholder, args)

    return types.int64(*[types.int64] * 5), codegen


# `call_by_slot(address, slot, a, b, c)` is `call(address, a, b, c)`. Specialised code knows which
# function belongs to each slot, and has it inlined.
call_by_slot: Callable[[int, int, int, int, int], int] = intrinsic(_call_by_slot)
