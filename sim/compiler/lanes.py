"""Eight integers as one SIMD value, so that one expression tests every seat's hand at once.

Lanes take `&`, `|`, `+`, `-`, `*` and `>>`, with each other or with an integer. So a jitted
function that is only such arithmetic serves for one hand and for all of them.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core.errors import TypingError
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from daifugo.sim.compiler.fingerprint import fingerprint
from daifugo.sim.compiler.records import Array

LANES = 8
Lanes: TypeAlias = Any

_INT64_VECTOR = ir.VectorType(ir.IntType(64), LANES)
_REPEAT_FIRST_LANE = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
# Each LLVM instruction, with the Python operators that compile to it.
_OPERATORS = {
    "and_": (operator.and_, operator.iand),
    "or_": (operator.or_, operator.ior),
    "add": (operator.add, operator.iadd),
    "sub": (operator.sub, operator.isub),
    "mul": (operator.mul, operator.imul),
    "lshr": (operator.rshift, operator.irshift),  # No lane is negative, and this shift is quicker.
}


class _LanesType(types.Type):  # type: ignore[misc]
    """The numba type of eight integers in one SIMD value."""


@register_model(_LanesType)  # type: ignore[untyped-decorator]
def _model(manager: Any, kind: Any) -> Any:
    return models.PrimitiveModel(manager, kind, _INT64_VECTOR)


def _broadcast(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """Copy an integer into every lane. A value that is already lanes stays as it is."""
    if value.type == _INT64_VECTOR:
        return value
    integer = context.cast(builder, value, kind, types.int64)
    first = builder.insert_element(ir.Constant(_INT64_VECTOR, None), integer, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _REPEAT_FIRST_LANE)


def _define_operator(function: Any, instruction: str) -> None:
    def typer(a: Any, b: Any) -> Any:
        return next((kind for kind in (a, b) if isinstance(kind, _LanesType)), None)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a = _broadcast(context, builder, args[0], signature.args[0])
        b = _broadcast(context, builder, args[1], signature.args[1])
        return getattr(builder, instruction)(a, b)

    type_callable(function)(lambda context: typer)
    for kinds in (
        (_LanesType, _LanesType),
        (_LanesType, types.Integer),
        (types.Integer, _LanesType),
    ):
        lower_builtin(function, *kinds)(codegen)


for _instruction, _functions in _OPERATORS.items():
    for _function in _functions:
        _define_operator(_function, _instruction)

# The type's name holds the operators' fingerprint, so editing them recompiles their callers.
_LANES_TYPE = _LanesType(f"Lanes_{fingerprint((_define_operator, list(_OPERATORS))).digest}")


def _pointer(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return builder.bitcast(
        context.make_array(kind)(context, builder, array).data, _INT64_VECTOR.as_pointer()
    )


def _require_int64(array: Any) -> None:
    """The array's memory is used as it is, so narrower integers would give nonsense."""
    if array.dtype != types.int64:
        raise TypingError(f"lanes need an array of int64, not of {array.dtype}")


def _load(context: Any, array: Any) -> Any:
    _require_int64(array)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, array, args[0]), align=8)

    return _LANES_TYPE(array), codegen


def _store(context: Any, array: Any, values: Any) -> Any:
    _require_int64(array)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[1], _pointer(context, builder, array, args[0]), align=8)
        return context.get_dummy_value()

    return types.none(array, _LANES_TYPE), codegen


def _nonzero(context: Any, values: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.icmp_unsigned("!=", args[0], ir.Constant(_INT64_VECTOR, None))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(_LANES_TYPE), codegen


# `lanes(array)` loads an array of eight integers, and `store_lanes(array, values)` writes one.
lanes: Callable[[Array[int]], Lanes] = intrinsic(_load)
store_lanes: Callable[[Array[int], Lanes], None] = intrinsic(_store)
# `nonzero_lanes(values)` is a mask in which bit n is set if lane n is not zero.
nonzero_lanes: Callable[[Lanes], int] = intrinsic(_nonzero)
