"""`view.rules`: the engine's own rulebook, which a strategy can read and cannot write.

In jitted code it is the same pointer under another type, so reading an option costs nothing more.
"""

import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numba
import numpy as np
from numba.core import cgutils, types
from numba.core.errors import TypingError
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

from daifugo.sim.compiler.fingerprint import fingerprint
from daifugo.sim.compiler.records import layout
from daifugo.sim.engine.rulebook import Rulebook
from daifugo.sim.errors import unknown
from daifugo.sim.rules.options import MAX_PLAYERS, Rules, choices

READ_ONLY = "view.rules is read-only"
WORDS = {option: words for option in Rules.model_fields if (words := choices(option))}

_LAYOUT = layout(Rulebook)
_RECORD = numba.from_dtype(_LAYOUT)
_LISTS = {option for option in Rules.model_fields if f"{option}_length" in _RECORD.fields}
_ARRAY = types.Array(types.int64, 1, "C", readonly=True)


def position_of(option: str, word: str) -> int:
    """The number that stands for one of an option's words."""
    if word not in WORDS[option]:
        raise unknown(f"value of {option}:", word, WORDS[option])
    return WORDS[option].index(word)


# In plain Python.


class _Word(int):
    """A word's position, which also equals the word."""

    option: str
    __hash__ = int.__hash__

    def __eq__(self, other: object) -> Any:
        return int(self) == (position_of(self.option, other) if isinstance(other, str) else other)

    def __ne__(self, other: object) -> Any:
        return int(self) != (position_of(self.option, other) if isinstance(other, str) else other)


class _Number(int):
    """Any other option, for which a comparison with a word such as "off" is a mistake."""

    __hash__ = int.__hash__

    def __eq__(self, other: object) -> Any:
        if isinstance(other, str):
            raise TypeError(f"this option is a number, so it never equals {other!r}")
        return int(self) == other

    def __ne__(self, other: object) -> Any:
        return (self == other) ^ True


class _List(np.ndarray[Any, Any]):
    """A list of its true length, but an index that counts from the front reads 0 past its end."""

    padded: Any = None

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            is_from_front = index.stop is not None and all(
                (part or 0) >= 0 for part in (index.start, index.stop, index.step)
            )
        else:
            is_from_front = isinstance(index, int | np.integer) and bool(index >= 0)
        return (np.asarray(self) if self.padded is None or not is_from_front else self.padded)[
            index
        ]

    def __iter__(self) -> Any:
        return iter(np.asarray(self))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array if array.ndim else array[()]


class ViewedRules:
    """The options by name."""

    __slots__ = ("_address", "_record")
    _address: int
    _record: Any

    def __init__(self, rulebook: bytes) -> None:
        records = np.frombuffer(rulebook, _LAYOUT)  # Nothing can write to bytes.
        object.__setattr__(self, "_address", records.ctypes.data)
        object.__setattr__(self, "_record", records[0])

    def __getattr__(self, option: str) -> Any:
        if option not in _RECORD.fields:
            raise AttributeError(str(unknown("option", option, Rules.model_fields)))
        value = self._record[option]
        if option in _LISTS:
            items = value[: self._record[f"{option}_length"]].view(_List)
            items.padded = value
            return items
        if option in WORDS:
            word = _Word(value)
            word.option = option
            return word
        return value if value.ndim else _Number(value)

    def __setattr__(self, option: str, value: object) -> NoReturn:
        raise TypeError(f"{READ_ONLY}, so {option} cannot be set")

    def __reduce__(self) -> Any:
        return ViewedRules, (self._record.tobytes(),)

    __getitem__, __setitem__ = __getattr__, __setattr__


# In jitted code.


class RulesType(types.Type):  # type: ignore[misc]
    """What numba knows `view.rules` as."""


class _ListType(types.Array):  # type: ignore[misc]
    """What numba knows a `_List` as."""


_LIST = _ListType(types.int64, 1, "C", readonly=True, name="readonly list of the rules")


def _type_of(option: str) -> Any:
    if option not in _RECORD.fields:
        return None
    return _LIST if option in _LISTS else _ARRAY if _LAYOUT[option].shape else types.int64


class _Options(AttributeTemplate):  # type: ignore[misc]
    key = RulesType

    def generic_resolve(self, rules: Any, option: str) -> Any:
        return _type_of(option)


def _read(context: Any, builder: Any, kind: Any, book: Any, option: str) -> Any:
    value = context.get_getattr(_RECORD, option)(context, builder, _RECORD, book, option)
    if option not in _LISTS:
        return value
    items = context.make_array(_ARRAY)(context, builder, value)
    length = _read(context, builder, kind, book, f"{option}_length")
    items.shape, items.nitems = cgutils.pack_array(builder, [length]), length
    return items._getvalue()


def _write(context: Any, builder: Any, signature: Any, args: Any, option: str) -> NoReturn:
    raise TypingError(f"{READ_ONLY}, so {option} cannot be set")


def _index(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """As `_List.__getitem__`."""
    kind, zero = signature.args[1], cgutils.intp_t(0)
    if isinstance(kind, types.SliceType):
        part = context.make_helper(builder, kind, args[1])
        # An open end is the largest integer, and adding 1 makes that negative.
        numbers = [part.start, part.stop, builder.add(part.stop, zero.type(1)), part.step]
    else:
        numbers = [context.cast(builder, args[1], kind, types.intp)]
    items = context.make_array(_ARRAY)(context, builder, args[0])
    length = zero.type(MAX_PLAYERS)
    for number in numbers:
        length = builder.select(builder.icmp_signed("<", number, zero), items.nitems, length)
    items.shape, items.nitems = cgutils.pack_array(builder, [length]), length
    usual = context.get_function(operator.getitem, signature.return_type(_ARRAY, kind))
    return usual(builder, (items._getvalue(), args[1]))


def _by_name(rules: Any, option: Any) -> Any:
    if not (isinstance(rules, RulesType) and isinstance(option, types.StringLiteral)):
        return None
    name = option.literal_value

    def read(rules: Any, option: Any) -> Any:
        return getattr(rules, name)

    return read


def _box(kind: Any, book: Any, context: Any) -> Any:
    python = context.pyapi
    start = context.builder.bitcast(book, cgutils.voidptr_t)
    copy = python.bytes_from_string_and_size(start, cgutils.intp_t(_LAYOUT.itemsize))
    make = python.unserialize(python.serialize_object(ViewedRules))
    rules = python.call_function_objargs(make, [copy])
    python.decref(copy)
    python.decref(make)
    return rules


def _unbox(kind: Any, rules: Any, context: Any) -> Any:
    address = context.pyapi.object_getattr_string(rules, "_address")
    word = context.pyapi.long_as_longlong(address)
    context.pyapi.decref(address)
    return NativeValue(context.builder.inttoptr(word, context.context.get_value_type(_RECORD)))


register_model(RulesType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, manager[_RECORD].get_value_type())
)
register_model(_ListType)(models.ArrayModel)
infer_getattr(_Options)
lower_getattr_generic(RulesType)(_read)
lower_setattr_generic(RulesType)(_write)
lower_builtin(operator.getitem, _ListType, types.Integer)(_index)
lower_builtin(operator.getitem, _ListType, types.SliceType)(_index)
lower_cast(_ListType, types.Array)(lambda context, builder, source, target, items: items)
overload(operator.getitem, prefer_literal=True)(_by_name)
box(RulesType)(_box)
unbox(RulesType)(_unbox)

# Cached code reaches these functions through the type, so the type's name must change with them.
_RULES = RulesType(f"Rules_{fingerprint((_type_of, _read, _index, _by_name, _box, _unbox)).digest}")
ViewedRules._numba_type_ = _RULES  # type: ignore[attr-defined]


def _read_only(context: Any, book: Any) -> Any:
    return _RULES(book), lambda context, builder, signature, args: args[0]


read_only: Callable[[Rulebook], Any] = intrinsic(_read_only)
