"""SIMD values for jitted code. Numba would not keep a short loop over numbers in registers.

`Lanes` are eight integers, so that one expression tests every seat's hand at once. They take `&`,
`|`, `+`, `-`, `*` and `>>`, with each other or with an integer. So a jitted function that is only
such arithmetic serves for one hand and for all of them.

A `Vector` is a row of a network's numbers. Its sums go in a fixed order and nothing is fused, so
every processor gives the same bits.
"""

import operator
from collections.abc import Callable
from functools import cache, reduce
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
def _lanes_model(manager: Any, kind: Any) -> Any:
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


def _lanes_pointer(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return builder.bitcast(
        context.make_array(kind)(context, builder, array).data, _INT64_VECTOR.as_pointer()
    )


def _require_int64(array: Any) -> None:
    """The array's memory is used as it is, so narrower integers would give nonsense."""
    if array.dtype != types.int64:
        raise TypingError(f"lanes need an array of int64, not of {array.dtype}")


def _load_lanes(context: Any, array: Any) -> Any:
    _require_int64(array)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_lanes_pointer(context, builder, array, args[0]), align=8)

    return _LANES_TYPE(array), codegen


def _store_lanes(context: Any, array: Any, values: Any) -> Any:
    _require_int64(array)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[1], _lanes_pointer(context, builder, array, args[0]), align=8)
        return context.get_dummy_value()

    return types.none(array, _LANES_TYPE), codegen


def _nonzero(context: Any, values: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.icmp_unsigned("!=", args[0], ir.Constant(_INT64_VECTOR, None))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(_LANES_TYPE), codegen


# `lanes(array)` loads an array of eight integers, and `store_lanes(array, values)` writes one.
lanes: Callable[[Array[int]], Lanes] = intrinsic(_load_lanes)
store_lanes: Callable[[Array[int], Lanes], None] = intrinsic(_store_lanes)
# `nonzero_lanes(values)` is a mask in which bit n is set if lane n is not zero.
nonzero_lanes: Callable[[Lanes], int] = intrinsic(_nonzero)


Vector: TypeAlias = Any

_INDEX = ir.IntType(32)
_ELEMENTS = {"float32": ir.FloatType(), "int16": ir.IntType(16)}


class _VectorKind(types.Type):  # type: ignore[misc]
    """The numba type of a row of numbers in one SIMD value."""

    def __init__(self, element: str, width: int) -> None:
        super().__init__(f"Vector_{element}_{width}")
        self.element, self.width = element, width


@register_model(_VectorKind)  # type: ignore[untyped-decorator]
def _model(manager: Any, kind: Any) -> Any:
    return models.PrimitiveModel(manager, kind, _llvm_type(kind))


def _llvm_type(kind: _VectorKind) -> Any:
    return ir.VectorType(_ELEMENTS[kind.element], kind.width)


def _operation(signature_of: Callable[[Any, Any], Any], emit: Callable[..., Any]) -> Any:
    """Make a jitted function of two arguments, given its numba signature and what writes its code."""

    def typer(context: Any, a: Any, b: Any) -> Any:
        def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, *args)

        return signature_of(a, b), codegen

    return intrinsic(typer)


def _select_lanes(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(
        vector, vector, ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes)
    )


def _is_float(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.FloatType)


def _pointer(builder: Any, address: Any, kind: Any) -> Any:
    return builder.inttoptr(address, kind.as_pointer())


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b) if _is_float(a) else builder.add(a, b)


def _subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b) if _is_float(a) else builder.sub(a, b)


def _store(builder: Any, address: Any, vector: Any) -> Any:
    builder.store(vector, _pointer(builder, address, vector.type), align=2)
    return address


def _add_to(builder: Any, address: Any, vector: Any) -> Any:
    before = builder.load(_pointer(builder, address, vector.type), align=2)
    return _store(builder, address, _add(builder, before, vector))


def _scale(builder: Any, vector: Any, factor: Any) -> Any:
    in_first_lane = builder.insert_element(vector, factor, _INDEX(0))
    return builder.fmul(vector, _select_lanes(builder, in_first_lane, [0] * vector.type.count))


def _gate(builder: Any, vector: Any, by: Any) -> Any:
    compare = builder.fcmp_ordered if _is_float(by) else builder.icmp_signed
    is_positive = compare(">", by, ir.Constant(by.type, None))
    return builder.select(is_positive, vector, ir.Constant(vector.type, None))


def _add_halves(builder: Any, vector: Any, until: int) -> Any:
    """Add the upper half of the lanes to the lower, until that many are left."""
    while vector.type.count > until:
        half = vector.type.count // 2
        low, high = (_select_lanes(builder, vector, list(range(at, at + half))) for at in (0, half))
        vector = _add(builder, low, high)
    return vector


def _dot(builder: Any, a: Any, b: Any) -> Any:
    return builder.extract_element(_add_halves(builder, builder.fmul(a, b), 1), _INDEX(0))


def _floats(builder: Any, integers: Any) -> Any:
    return builder.sitofp(integers, ir.VectorType(ir.FloatType(), integers.type.count))


def _scaled_floats(builder: Any, integers: Any, factor: Any) -> Any:
    return _scale(builder, _floats(builder, integers), factor)


def _pair_products(builder: Any, a: Any, b: Any) -> Any:
    """Multiply 16-bit lanes into 32 bits, and add each pair of neighbours. x86 does it in one step."""
    wide = ir.VectorType(_INDEX, a.type.count)
    products = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
    even, odd = (
        _select_lanes(builder, products, list(range(first, wide.count, 2))) for first in (0, 1)
    )
    return builder.add(even, odd)


def _fence(builder: Any, integers: Any) -> Any:
    """The same lanes, from behind a fence that the optimiser does not look through."""
    floats = builder.bitcast(integers, ir.VectorType(ir.FloatType(), integers.type.count))
    name = f"llvm.arithmetic.fence.v{integers.type.count}f32"
    kind = ir.FunctionType(floats.type, [floats.type])
    fence = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.bitcast(builder.call(fence, [floats]), integers.type)


def _whole_dot(builder: Any, a: Any, b: Any) -> Any:
    total = builder.extract_element(
        _add_halves(builder, _pair_products(builder, a, b), 1), _INDEX(0)
    )
    return builder.sitofp(total, ir.FloatType())


@cache
def row_loader(element: str, width: int) -> Callable[[int, int], Vector]:
    """Make the jitted function `row(address, n)`, which loads row n of the matrix at an address."""
    kind = _VectorKind(element, width)
    row_bytes = width * (4 if element == "float32" else 2)

    def load(builder: Any, address: Any, n: Any) -> Any:
        at = builder.add(address, builder.mul(n, n.type(row_bytes)))
        return builder.load(_pointer(builder, at, _llvm_type(kind)), align=2)

    return _operation(lambda address, n: kind(types.int64, types.int64), load)


def layer_product(inputs: int, outputs: int) -> Callable[[int, int], Vector]:
    """Make the jitted function that multiplies a matrix by a vector, both of int16, at two addresses.

    The matrix is indexed [pair of inputs][output][which of the pair]. The result is float32.
    """
    kind, row = _VectorKind("float32", outputs), ir.VectorType(ir.IntType(16), 2 * outputs)

    def multiply(builder: Any, matrix: Any, vector: Any) -> Any:
        terms = []
        for pair in range(inputs // 2):
            at = builder.add(vector, vector.type(4 * pair))
            both = builder.load(_pointer(builder, at, ir.VectorType(_INDEX, 1)), align=2)
            repeated = builder.bitcast(_select_lanes(builder, both, [0] * outputs), row)
            at = builder.add(matrix, matrix.type(4 * outputs * pair))
            weights = builder.load(_pointer(builder, at, row), align=2)
            terms.append(_pair_products(builder, weights, repeated))
        # Four sums run side by side. LLVM would join them into one slow chain, but for the fence.
        # It makes `expert` 4% faster.
        sums = [_fence(builder, reduce(builder.add, terms[first::4])) for first in range(4)]
        return _floats(builder, reduce(builder.add, sums))

    return _operation(lambda matrix, vector: kind(types.int64, types.int64), multiply)


add: Callable[[Vector, Vector], Vector] = _operation(lambda a, b: a(a, b), _add)
subtract: Callable[[Vector, Vector], Vector] = _operation(lambda a, b: a(a, b), _subtract)
# `gate(vector, by)` keeps the lanes in which `by` is positive, so `gate(x, x)` is a ReLU.
gate: Callable[[Vector, Vector], Vector] = _operation(lambda a, b: a(a, b), _gate)
# `store(address, vector)` writes the row at an address, and `add_to` adds to it.
store: Callable[[int, Vector], int] = _operation(lambda a, b: types.int64(types.int64, b), _store)
add_to: Callable[[int, Vector], int] = _operation(lambda a, b: types.int64(types.int64, b), _add_to)

# These take float32 vectors.
scale: Callable[[Vector, float], Vector] = _operation(lambda a, b: a(a, types.float32), _scale)
dot: Callable[[Vector, Vector], float] = _operation(lambda a, b: types.float32(a, b), _dot)

# These take int16 vectors, and give float32.
whole_dot: Callable[[Vector, Vector], float] = _operation(
    lambda a, b: types.float32(a, b), _whole_dot
)
scaled_floats: Callable[[Vector, float], Vector] = _operation(
    lambda a, b: _VectorKind("float32", a.width)(a, types.float32), _scaled_floats
)
