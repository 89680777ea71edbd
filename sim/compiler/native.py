"""Machine operations that numba has no Python spelling for. All but `entry_point` are for jitted code."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from daifugo.sim.compiler.lanes import broadcast, call_llvm, lanes_among

_INT64 = ir.IntType(64)
_ZERO_IS_DEFINED = ir.Constant(ir.IntType(1), 0)
_THREE_INTEGERS = (types.int64,) * 3


def _instruction(emit: Callable[[Any, Any], Any]) -> Callable[[int], int]:
    """Make a jitted function of an integer, or of lanes. `emit(builder, value)` writes its code."""

    def typer(context: Any, value: Any) -> Any:
        def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, args[0])

        kind = lanes_among(value) or types.int64
        return kind(kind), codegen

    return cast(Callable[[int], int], intrinsic(typer))


def _atomic_load(builder: Any, address: Any) -> Any:
    return builder.load_atomic(builder.inttoptr(address, _INT64.as_pointer()), "monotonic", 8)


popcount = _instruction(lambda builder, value: call_llvm(builder, "ctpop", value))
trailing_zeros = _instruction(lambda b, value: call_llvm(b, "cttz", value, _ZERO_IS_DEFINED))
leading_zeros = _instruction(lambda b, value: call_llvm(b, "ctlz", value, _ZERO_IS_DEFINED))
reverse_bytes = _instruction(lambda builder, value: call_llvm(builder, "bswap", value))
# `peek(address)` reads an integer that another thread writes to. The read is never optimised away.
peek = _instruction(_atomic_load)


def _unsigned(context: Any, number: Any) -> Any:
    return types.uint64(types.int64), lambda context, builder, signature, args: args[0]


# `array[unsigned(n)]` skips numba's test for a negative index, which would count from the end.
unsigned: Callable[[int], int] = intrinsic(_unsigned)


def _either(context: Any, condition: Any, a: Any, b: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(context.is_true(builder, condition, args[0]), *args[1:])
        # This hint keeps LLVM from making a branch of it. It makes `heuristic` about 1% faster.
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    def in_lanes(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        condition, a, b = map(partial(broadcast, context, builder), args, signature.args)
        return builder.select(builder.icmp_signed("!=", condition, condition.type(None)), a, b)

    if kind := lanes_among(condition, a, b):
        return kind(condition, a, b), in_lanes
    return types.int64(condition, types.int64, types.int64), codegen


# `either(condition, a, b)` is `a if condition else b` without a branch. It is faster where the
# processor cannot predict the condition.
either: Callable[[int, int, int], int] = intrinsic(_either)


def _has_deposit(context: Any) -> bool:
    _, processor, features = context.codegen().magic_tuple()
    # AMD's processors before Zen 3 have the PDEP instruction, but it is too slow to use.
    return "+bmi2" in features and not processor.startswith(("bdver", "znver1", "znver2"))


def _ask_for_deposit(context: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.boolean, _has_deposit(context))

    return types.boolean(), codegen


def _deposit(context: Any, bits: Any, mask: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not _has_deposit(context):
            return _INT64(0)
        kind = ir.FunctionType(_INT64, [_INT64] * 2)
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64"), args
        )

    return types.int64(types.int64, types.int64), codegen


# `deposit(bits, mask)` is x86's PDEP: it spreads the low bits of `bits` over the set bits of `mask`.
# So deposit(0b10, 0b10100) is 0b10000. Use it only if `has_deposit()`.
deposit: Callable[[int, int], int] = intrinsic(_deposit)
has_deposit: Callable[[], bool] = intrinsic(_ask_for_deposit)


def emit_call(context: Any, builder: Any, function: Any, args: Any) -> Any:
    """Write a call of a jitted function of integers. What it raises is raised by the caller too."""
    convention = context.call_conv
    status, result = convention.call_function(
        builder, function, types.int64, [types.int64] * len(args), args
    )
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result


def _call(context: Any, address: Any, a: Any, b: Any, c: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.call_conv.get_function_type(types.int64, _THREE_INTEGERS)
        return emit_call(context, builder, builder.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.int64(types.int64, *_THREE_INTEGERS), codegen


# `call(address, a, b, c)` calls the jitted function at an address. Unlike a cfunc, it lets
# exceptions through.
call: Callable[[int, int, int, int], int] = intrinsic(_call)


def entry_point(function: Any) -> int:
    """Compile a jitted function of three integers, and give the address that `call` takes."""
    function.compile(types.int64(*_THREE_INTEGERS))
    result = function.overloads[_THREE_INTEGERS]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _call_c(context: Any, address: Any, a: Any, b: Any, c: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_INT64, [_INT64] * 3)
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.int64(types.int64, *_THREE_INTEGERS), codegen


# `call_c(address, a, b, c)` calls the C function at an address, such as a ctypes callback.
call_c: Callable[[int, int, int, int], int] = intrinsic(_call_c)
