"""Numpy records, declared as annotated classes so that mypy can check jitted code.

Numba passes a record as a bare pointer, which measured faster than a jitclass or a structref.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Annotated, Any, Protocol, TypeVar, cast, get_args, get_origin, overload

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic

T = TypeVar("T")


class Array(Protocol[T]):
    """A one-dimensional array. In a record, `Annotated[Array[int], 8]` gives its length."""

    @overload
    def __getitem__(self, index: int, /) -> T: ...
    @overload
    def __getitem__(self, index: slice, /) -> "Array[T]": ...
    def __setitem__(self, index: int | slice, value: Any, /) -> None: ...
    def __iter__(self) -> Iterator[T]: ...
    def __len__(self) -> int: ...


def layout(kind: Any) -> np.dtype[Any]:
    """The dtype of a record class, or of one of its fields."""
    return _layout(kind)


@cache
def _layout(kind: Any) -> np.dtype[Any]:
    if get_origin(kind) is Annotated:
        array, length = get_args(kind)
        return np.dtype((layout(get_args(array)[0]), (length,)))
    if kind in (int, bool):
        return np.dtype(np.int64)
    if kind is float or issubclass(kind, np.generic):
        return np.dtype(kind)
    return np.dtype([(name, layout(field)) for name, field in kind.__annotations__.items()])


def offset_of(kind: type, field: str) -> int:
    """How many bytes into a record the field starts."""
    return cast(Any, layout(kind).fields)[field][1]


def allocate(kind: type[T], count: int = 1) -> Array[T]:
    """Zeroed records. Python hands jitted code this array, never a bare record."""
    return cast(Array[T], np.zeros(count, layout(kind)).view(np.recarray))


def as_structures(kind: type[T], records: Any) -> Array[T]:
    """The same memory as ctypes structures, whose fields Python reads far faster than numpy's."""
    return (_structure(cast(Any, kind)) * len(records)).from_buffer(records.view(np.uint8))


def structure_at(kind: type[T], address: int) -> T:
    """The record at an address, for plain Python that knows it to be alive."""
    return _structure(cast(Any, kind)).from_address(address)


@cache
def _structure(kind: Any) -> Any:
    return np.ctypeslib.as_ctypes_type(layout(kind))


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Any:
    """An array that starts on a 64-byte cache line, so that SIMD loads straddle none."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + 64, np.uint8)
    start = -room.ctypes.data % 64
    return room[start : start + size].view(dtype).reshape(shape)


def pointer_to(kind: type[T]) -> Callable[[int], T]:
    """Make the jitted function that finds the record of this kind at an address."""
    record = numba.from_dtype(layout(kind))

    def at(context: Any, address: Any) -> Any:
        def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.inttoptr(args[0], context.get_value_type(record))

        return record(address), codegen

    return cast(Callable[[int], T], intrinsic(at))


def on_stack(kind: type[T]) -> Callable[[], T]:
    """Make the jitted function that gives a record, not zeroed, which lasts until its caller returns.

    Nothing else can point into it, so the compiler may keep its fields in registers.
    """
    record = numba.from_dtype(layout(kind))

    def new(context: Any) -> Any:
        def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            with builder.goto_entry_block():
                pointer = builder.alloca(context.get_data_type(record))
            pointer.align = 32
            return pointer

        return record(), codegen

    return cast(Callable[[], T], intrinsic(new))


def _address_of(context: Any, record: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ptrtoint(args[0], context.get_value_type(types.int64))

    return types.int64(record), codegen


address_of: Callable[[object], int] = intrinsic(_address_of)


def _array_at(context: Any, address: Any, length: Any, dtype: Any) -> Any:
    kind = types.Array(dtype.dtype, 1, "C")

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        step = context.get_constant(
            types.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype))
        )
        data = builder.inttoptr(args[0], array.data.type)
        context.populate_array(
            array, data=data, shape=[args[1]], strides=[step], itemsize=step, meminfo=None
        )
        return array._getvalue()

    return kind(types.int64, types.int64, dtype), codegen


# `array_at(address, length, np.int64)` is the array at an address. It does not own the memory.
array_at: Callable[[int, int, Any], Array[Any]] = intrinsic(_array_at)
