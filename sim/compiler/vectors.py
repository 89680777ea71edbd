"""A row of a network's numbers as one SIMD value. Numba would not keep a loop over them in registers.

Sums go in a fixed order and nothing is fused, so every processor gives the same bits.
"""

from collections.abc import Callable
from functools import cache, reduce
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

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


def _total(context: Any, vector: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(_add_halves(builder, args[0], 1), _INDEX(0))

    return types.float32(vector), codegen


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


def _quarter_products(builder: Any, a: Any, b: Any) -> Any:
    return _floats(builder, _add_halves(builder, _pair_products(builder, a, b), a.type.count // 4))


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
multiply: Callable[[Vector, Vector], Vector] = _operation(
    lambda a, b: a(a, b), lambda builder, a, b: builder.fmul(a, b)
)
total_of: Callable[[Vector], float] = intrinsic(_total)

# These take int16 vectors, and give float32. The first gives a quarter as many numbers, whose total
# is the dot product.
partial_dot: Callable[[Vector, Vector], Vector] = _operation(
    lambda a, b: _VectorKind("float32", a.width // 4)(a, b), _quarter_products
)
scaled_floats: Callable[[Vector, float], Vector] = _operation(
    lambda a, b: _VectorKind("float32", a.width)(a, types.float32), _scaled_floats
)
