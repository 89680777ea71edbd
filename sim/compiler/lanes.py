"""Eight integers as one SIMD value, so that one expression tests every seat's hand at once.

Lanes take `&`, `|`, `+`, `-`, `*` and `>>`, with each other or with an integer. So a jitted
function that is only such arithmetic serves for one hand and for all of them.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from daifugo.sim.compiler.fingerprint import fingerprint
from daifugo.sim.compiler.records import Array

LANES = 8
Lanes: TypeAlias = Any

_WORDS = ir.VectorType(ir.IntType(64), LANES)
_FIRST = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
_OPERATORS = {
    "and_": (operator.and_, operator.iand),
    "or_": (operator.or_, operator.ior),
    "add": (operator.add, operator.iadd),
    "sub": (operator.sub, operator.isub),
    "mul": (operator.mul, operator.imul),
    "lshr": (operator.rshift, operator.irshift),  # No lane is negative, and this shift is quicker.
}


class _LanesType(types.Type):  # type: ignore[misc]
    """What numba knows lanes as."""


@register_model(_LanesType)  # type: ignore[untyped-decorator]
def _model(manager: Any, kind: Any) -> Any:
    return models.PrimitiveModel(manager, kind, _WORDS)


def _in_every_lane(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if value.type == _WORDS:
        return value
    word = context.cast(builder, value, kind, types.int64)
    first = builder.insert_element(ir.Constant(_WORDS, None), word, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _FIRST)


def _define(function: Any, instruction: str) -> None:
    def typer(a: Any, b: Any) -> Any:
        return next((kind for kind in (a, b) if isinstance(kind, _LanesType)), None)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b = (
            _in_every_lane(context, builder, *x) for x in zip(args, signature.args, strict=True)
        )
        return getattr(builder, instruction)(a, b)

    type_callable(function)(lambda context: typer)
    for kinds in (
        (_LanesType, _LanesType),
        (_LanesType, types.Integer),
        (types.Integer, _LanesType),
    ):
        lower_builtin(function, *kinds)(lower)


for _instruction, _functions in _OPERATORS.items():
    for _function in _functions:
        _define(_function, _instruction)

# Callers reach the operators through this type and not by name, so their cached code must too.
_LANES = _LanesType(f"Lanes_{fingerprint((_define, list(_OPERATORS))).digest}")


def _pointer(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return builder.bitcast(
        context.make_array(kind)(context, builder, array).data, _WORDS.as_pointer()
    )


def _load(context: Any, array: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, array, args[0]), align=8)

    return _LANES(array), lower


def _store(context: Any, array: Any, values: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[1], _pointer(context, builder, array, args[0]), align=8)
        return context.get_dummy_value()

    return types.none(array, _LANES), lower


def _nonzero(context: Any, values: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.icmp_unsigned("!=", args[0], ir.Constant(_WORDS, None))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(_LANES), lower


lanes: Callable[[Array[int]], Lanes] = intrinsic(_load)
store_lanes: Callable[[Array[int], Lanes], None] = intrinsic(_store)
# One bit for each lane that is not zero.
nonzero_lanes: Callable[[Lanes], int] = intrinsic(_nonzero)
