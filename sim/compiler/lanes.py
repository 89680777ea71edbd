"""Eight integers as one SIMD value, so that one expression serves eight seats, ranks or moves.

Lanes take the integer operators but `//` and `%`, and `min` and `max`, with each other or with an
integer. A comparison gives 0 or 1 in each lane. The bit counts of native.py and its `either` take
them too. So a jitted function that has no `if` serves for one value and for eight at once.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from daifugo.sim.compiler.dependencies import fingerprint
from daifugo.sim.compiler.records import Array

LANES = 8
Lanes: TypeAlias = Any

_INT64 = ir.IntType(64)
_INT64_VECTOR = ir.VectorType(_INT64, LANES)
_REPEAT_FIRST_LANE = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)


class LanesType(types.Type):  # type: ignore[misc]
    """The numba type of eight integers in one SIMD value."""


@register_model(LanesType)  # type: ignore[untyped-decorator]
def _model(manager: Any, kind: Any) -> Any:
    return models.PrimitiveModel(manager, kind, _INT64_VECTOR)


def lanes_among(*kinds: Any) -> Any:
    """The type of lanes if one of these numba types is that, or else None."""
    return next((kind for kind in kinds if isinstance(kind, LanesType)), None)


def broadcast(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """Write code that copies an integer into every lane. A value that is lanes stays as it is."""
    if value.type == _INT64_VECTOR:
        return value
    integer = context.cast(builder, value, kind, types.int64)
    first = builder.insert_element(ir.Constant(_INT64_VECTOR, None), integer, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _REPEAT_FIRST_LANE)


def call_llvm(builder: Any, name: str, *arguments: Any, result: Any = None) -> Any:
    """Write a call of the LLVM intrinsic of this name, for a first argument of lanes or an integer."""
    suffix = f"v{LANES}i64" if arguments[0].type == _INT64_VECTOR else "i64"
    kind = ir.FunctionType(result or arguments[0].type, [each.type for each in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}")
    return builder.call(function, arguments)


def _instruction(name: str, builder: Any, a: Any, b: Any) -> Any:
    return getattr(builder, name)(a, b)


def _comparison(symbol: str, builder: Any, a: Any, b: Any) -> Any:
    return builder.zext(builder.icmp_signed(symbol, a, b), _INT64_VECTOR)


def _extreme(name: str, builder: Any, a: Any, b: Any) -> Any:
    return call_llvm(builder, name, a, b)


# What writes the code of each operator. `>>` brings in zeros, even where a lane is negative.
_INSTRUCTIONS = {
    "and_": (operator.and_, operator.iand),
    "or_": (operator.or_, operator.ior),
    "xor": (operator.xor, operator.ixor),
    "add": (operator.add, operator.iadd),
    "sub": (operator.sub, operator.isub),
    "mul": (operator.mul, operator.imul),
    "shl": (operator.lshift, operator.ilshift),
    "lshr": (operator.rshift, operator.irshift),
}
_COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
_COMPARISONS |= {">": operator.gt, ">=": operator.ge}
_BINARY: dict[Any, Callable[..., Any]] = {
    **{each: partial(_instruction, name) for name, both in _INSTRUCTIONS.items() for each in both},
    **{function: partial(_comparison, symbol) for symbol, function in _COMPARISONS.items()},
    min: partial(_extreme, "smin"),
    max: partial(_extreme, "smax"),
}
_UNARY = {operator.invert: ("xor", -1), operator.neg: ("sub", 0)}  # With that on the left.


def _define_binary(function: Any, emit: Callable[..., Any]) -> None:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b = map(partial(broadcast, context, builder), args, signature.args)
        return emit(builder, a, b)

    type_callable(function)(lambda context: lambda a, b=None: lanes_among(a, b))
    lower_builtin(function, LanesType, LanesType)(codegen)
    for scalar in (types.Integer, types.Boolean):
        lower_builtin(function, LanesType, scalar)(codegen)
        lower_builtin(function, scalar, LanesType)(codegen)


def _define_unary(function: Any, name: str, left: int) -> None:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _instruction(name, builder, ir.Constant(_INT64_VECTOR, [left] * LANES), args[0])

    type_callable(function)(lambda context: lambda a: lanes_among(a))
    lower_builtin(function, LanesType)(codegen)


for _function, _emit in _BINARY.items():
    _define_binary(_function, _emit)
for _function, (_name, _left) in _UNARY.items():
    _define_unary(_function, _name, _left)

# The type's name holds the operators' fingerprint, so editing them recompiles their callers.
_DEFINITION = _define_binary, _define_unary, list(_BINARY.values()), list(_UNARY.values())
_LANES_TYPE = LanesType(f"Lanes_{fingerprint(_DEFINITION).digest}")


def _pointer(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.bitcast(first, _INT64_VECTOR.as_pointer())


def _require_int64(array: Any) -> None:
    """The array's memory is used as it is, so narrower integers would give nonsense."""
    if array.dtype != types.int64:
        raise TypingError(f"lanes need an array of int64, not of {array.dtype}")


def _load(context: Any, array: Any, start: Any) -> Any:
    _require_int64(array)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *args), align=8)

    return _LANES_TYPE(array, types.int64), codegen


def _store(context: Any, array: Any, start: Any, values: Any) -> Any:
    _require_int64(array)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = broadcast(context, builder, args[2], values)
        builder.store(stored, _pointer(context, builder, array, *args[:2]), align=8)
        return context.get_dummy_value()

    return types.none(array, types.int64, values), codegen


def _numbers(context: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return ir.Constant(_INT64_VECTOR, list(range(LANES)))

    return _LANES_TYPE(), codegen


def _nonzero(builder: Any, values: Any) -> Any:
    flags = builder.icmp_unsigned("!=", values, ir.Constant(_INT64_VECTOR, None))
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _INT64)


def _reduction(emit: Callable[[Any, Any], Any]) -> Callable[[Lanes], int]:
    def typer(context: Any, values: Any) -> Any:
        def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, args[0])

        return types.int64(_LANES_TYPE), codegen

    return intrinsic(typer)


# `lanes(array, start)` loads eight integers, and `store_lanes(array, start, values)` writes them.
lanes: Callable[[Array[int], int], Lanes] = intrinsic(_load)
store_lanes: Callable[[Array[int], int, Lanes], None] = intrinsic(_store)
# `lane_numbers()` has 0 to 7.
lane_numbers: Callable[[], Lanes] = intrinsic(_numbers)
# `nonzero_lanes(values)` is a mask in which bit n is set if lane n is not zero.
nonzero_lanes = _reduction(_nonzero)
# These give the sum of the lanes, and the bits that are set in any.
sum_of_lanes = _reduction(
    lambda b, values: call_llvm(b, "vector.reduce.add", values, result=_INT64)
)
union_of_lanes = _reduction(
    lambda b, values: call_llvm(b, "vector.reduce.or", values, result=_INT64)
)
