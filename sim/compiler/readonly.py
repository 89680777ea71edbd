"""A record that jitted code can read and cannot write: the same pointer, under another type."""

import operator
from collections.abc import Callable
from typing import Any, NoReturn, cast

import numba
import numpy as np
from numba import TypingError, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    box,
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    register_model,
    unbox,
)

from daifugo.sim.compiler.dependencies import fingerprint

_ARRAY = types.Array(types.int64, 1, "C", readonly=True)


class ReadOnlyRecordType(types.Type):  # type: ignore[misc]
    """The numba type of a read-only record. `read_only_record` sets its attributes."""

    record: Any
    field_types: dict[str, Any]
    python_class: type
    refusal: str


class _ListType(types.Array):  # type: ignore[misc]
    """An array of its true length, whose indices from the front may go on up to `capacity`."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        super().__init__(types.int64, 1, "C", readonly=True, name="readonly list")

    @property
    def key(self) -> Any:
        return super().key, self.capacity


class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = ReadOnlyRecordType

    def generic_resolve(self, kind: Any, field: str) -> Any:
        return kind.field_types.get(field)


def _read(context: Any, builder: Any, kind: Any, pointer: Any, field: str) -> Any:
    value = context.get_getattr(kind.record, field)(context, builder, kind.record, pointer, field)
    if not isinstance(kind.field_types[field], _ListType):
        return value
    items = context.make_array(_ARRAY)(context, builder, value)
    length = _read(context, builder, kind, pointer, f"{field}_length")
    items.shape, items.nitems = cgutils.pack_array(builder, [length]), length
    return items._getvalue()


def _write(context: Any, builder: Any, signature: Any, args: Any, field: str) -> NoReturn:
    raise TypingError(f"{signature.args[0].refusal}, so {field} cannot be set")


def _index(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Index or slice a list. Its length counts as its capacity, unless a number is negative."""
    kind, zero = signature.args[1], cgutils.intp_t(0)
    if isinstance(kind, types.SliceType):
        part = context.make_helper(builder, kind, args[1])
        # An open end is the largest integer, and adding 1 makes that negative.
        numbers = [part.start, part.stop, builder.add(part.stop, zero.type(1)), part.step]
    else:
        numbers = [context.cast(builder, args[1], kind, types.intp)]
    items = context.make_array(_ARRAY)(context, builder, args[0])
    length = zero.type(signature.args[0].capacity)
    for number in numbers:
        length = builder.select(builder.icmp_signed("<", number, zero), items.nitems, length)
    items.shape, items.nitems = cgutils.pack_array(builder, [length]), length
    array_getitem = context.get_function(operator.getitem, signature.return_type(_ARRAY, kind))
    return array_getitem(builder, (items._getvalue(), args[1]))


def _by_name(instance: Any, field: Any) -> Any:
    """Compile `record["field"]` as `record.field`."""
    if not (isinstance(instance, ReadOnlyRecordType) and isinstance(field, types.StringLiteral)):
        return None
    name = field.literal_value

    def read(instance: Any, field: Any) -> Any:
        return getattr(instance, name)

    return read


def _box(kind: Any, pointer: Any, context: Any) -> Any:
    """Hand Python a copy of the record."""
    python = context.pyapi
    start = context.builder.bitcast(pointer, cgutils.voidptr_t)
    copy = python.bytes_from_string_and_size(start, cgutils.intp_t(kind.record.size))
    make = python.unserialize(python.serialize_object(kind.python_class))
    instance = python.call_function_objargs(make, [copy])
    python.decref(copy)
    python.decref(make)
    return instance


def _unbox(kind: Any, instance: Any, context: Any) -> Any:
    address = context.pyapi.object_getattr_string(instance, "_address")
    integer = context.pyapi.long_as_longlong(address)
    context.pyapi.decref(address)
    return NativeValue(
        context.builder.inttoptr(integer, context.context.get_value_type(kind.record))
    )


register_model(ReadOnlyRecordType)(
    lambda manager, kind: models.PrimitiveModel(
        manager, kind, manager[kind.record].get_value_type()
    )
)
register_model(_ListType)(models.ArrayModel)
infer_getattr(_Fields)
lower_getattr_generic(ReadOnlyRecordType)(_read)
lower_setattr_generic(ReadOnlyRecordType)(_write)
lower_builtin(operator.getitem, _ListType, types.Integer)(_index)
lower_builtin(operator.getitem, _ListType, types.SliceType)(_index)
lower_cast(_ListType, types.Array)(lambda context, builder, source, target, items: items)
overload(operator.getitem, prefer_literal=True)(_by_name)
box(ReadOnlyRecordType)(_box)
unbox(ReadOnlyRecordType)(_unbox)


def read_only_record(
    python_class: Any,
    name: str,
    dtype: np.dtype[Any],
    lists: frozenset[str],
    capacity: int,
    refusal: str,
) -> Callable[[Any], Any]:
    """Make the jitted function that gives a read-only view of a record of integers.

    python_class: what plain Python gets. It is made from the record's bytes, and its `_address`
        is where it keeps them.
    name: the start of the type's name in numba's messages.
    dtype: the record's layout.
    lists: the fields that are arrays of `capacity` entries, of which `<field>_length` are in use.
    refusal: the start of the error for a write.
    """
    # The type's name holds this code's fingerprint, so editing it recompiles its callers.
    code = (_Fields.generic_resolve, _read, _index, _by_name, _box, _unbox)
    digest = fingerprint(
        (code, dtype, lists, capacity, python_class.__module__, python_class)
    ).digest
    kind = ReadOnlyRecordType(f"{name}_{digest}")
    kind.record, kind.python_class, kind.refusal = numba.from_dtype(dtype), python_class, refusal
    kind.field_types = {
        field: _ARRAY if dtype[field].shape else types.int64 for field in dtype.names or ()
    }
    kind.field_types |= dict.fromkeys(lists, _ListType(capacity))
    python_class._numba_type_ = kind

    def view(context: Any, record: Any) -> Any:
        return kind(record), lambda context, builder, signature, args: args[0]

    return cast(Callable[[Any], Any], intrinsic(view))
