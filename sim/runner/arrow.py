"""Numpy arrays as Arrow ones, and back. pyarrow's own way imports pandas, which takes 0.4 s."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def numbers(values: NDArray[Any], present: NDArray[np.bool_] | None = None) -> pa.Array:
    """A column of numbers, with nulls wherever `present` is False."""
    validity = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    buffers = [validity, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    )


def categories(codes: pa.Array, names: Sequence[str]) -> pa.Array:
    """A dictionary column, in which each code is an index into `names`. The codes are not checked."""
    return pa.DictionaryArray.from_arrays(codes, strings(names), safe=False)


def table(columns: Mapping[str, pa.Array]) -> pa.Table:
    """Columns without nulls are marked as non-nullable, which makes them a quarter quicker to write."""
    fields = [pa.field(name, c.type, nullable=c.null_count > 0) for name, c in columns.items()]
    return pa.Table.from_arrays(list(columns.values()), schema=pa.schema(fields))


def to_numpy(column: pa.ChunkedArray) -> NDArray[Any]:
    """A column's signed integers or floats, or its categories' codes. The value at a null is arbitrary."""
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if pa.types.is_dictionary(array.type):
        array = array.indices
    kind = "f" if pa.types.is_floating(array.type) else "i"
    dtype = np.dtype(f"{kind}{array.type.byte_width}")
    _validity, values = array.buffers()
    return np.frombuffer(values, dtype, count=len(array), offset=array.offset * dtype.itemsize)
