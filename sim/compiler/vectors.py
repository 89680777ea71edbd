"""A row of float32s as one SIMD value. Numba would not keep a short loop over them in registers.

Sums go in a fixed order and nothing is fused, so every processor gives the same bits.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

WIDTH = 32
ROW_BYTES = 4 * WIDTH
Vector: TypeAlias = Any

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INDEX = ir.IntType(32)


class _VectorType(types.Type):  # type: ignore[misc]
    """The numba type of a row of floats in one SIMD value."""


@register_model(_VectorType)  # type: ignore[untyped-decorator]
def _model(manager: Any, kind: Any) -> Any:
    return models.PrimitiveModel(manager, kind, _FLOATS)


_VECTOR = _VectorType("Vector")


def _operation(result: Any, first: Any, second: Any, emit: Callable[..., Any]) -> Any:
    """Make a jitted function of two arguments, given its numba types and what writes its code."""

    def typer(context: Any, a: Any, b: Any) -> Any:
        def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, *args)

        return result(first, second), codegen

    return intrinsic(typer)


def _select_lanes(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(
        vector, vector, ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes)
    )


def _load(builder: Any, address: Any, n: Any) -> Any:
    at = builder.add(address, builder.mul(n, n.type(ROW_BYTES)))
    return builder.load(builder.inttoptr(at, _FLOATS.as_pointer()), align=4)


def _add_to(builder: Any, address: Any, vector: Any) -> Any:
    pointer = builder.inttoptr(address, _FLOATS.as_pointer())
    builder.store(builder.fadd(builder.load(pointer, align=4), vector), pointer, align=4)
    return address


def _scale(builder: Any, vector: Any, factor: Any) -> Any:
    in_first_lane = builder.insert_element(vector, factor, _INDEX(0))
    in_every_lane = _select_lanes(builder, in_first_lane, [0] * WIDTH)
    return builder.fmul(vector, in_every_lane)


def _gate(builder: Any, vector: Any, by: Any) -> Any:
    zeros = ir.Constant(_FLOATS, None)
    return builder.select(builder.fcmp_ordered(">", by, zeros), vector, zeros)


def _dot(builder: Any, a: Any, b: Any) -> Any:
    """Multiply lane by lane, then add the upper half to the lower until one lane is left."""
    terms, half = builder.fmul(a, b), WIDTH // 2
    while half:
        low, high = (_select_lanes(builder, terms, list(range(at, at + half))) for at in (0, half))
        terms, half = builder.fadd(low, high), half // 2
    return builder.extract_element(terms, _INDEX(0))


# `row(address, n)` loads row n of the matrix at an address.
row: Callable[[int, int], Vector] = _operation(_VECTOR, types.int64, types.int64, _load)
add: Callable[[Vector, Vector], Vector] = _operation(
    _VECTOR, _VECTOR, _VECTOR, lambda b, x, y: b.fadd(x, y)
)
# `add_to(address, vector)` adds to the row at an address, in place.
add_to: Callable[[int, Vector], int] = _operation(types.int64, types.int64, _VECTOR, _add_to)
scale: Callable[[Vector, float], Vector] = _operation(_VECTOR, _VECTOR, types.float32, _scale)
# `gate(vector, by)` keeps the lanes in which `by` is positive, so `gate(x, x)` is a ReLU.
gate: Callable[[Vector, Vector], Vector] = _operation(_VECTOR, _VECTOR, _VECTOR, _gate)
dot: Callable[[Vector, Vector], float] = _operation(types.float32, _VECTOR, _VECTOR, _dot)
