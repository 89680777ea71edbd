"""`view.rules`: the engine's own rulebook, which a strategy can read and cannot write.

The classes here serve plain Python. In jitted code it is the same pointer under another type,
so reading an option costs nothing more.
"""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from daifugo.sim.compiler.readonly import read_only_record
from daifugo.sim.compiler.records import layout
from daifugo.sim.engine.rulebook import Rulebook
from daifugo.sim.errors import unknown
from daifugo.sim.language import tr
from daifugo.sim.rules.options import MAX_PLAYERS, Rules, choices

READ_ONLY = "view.rules is read-only"
# These options take one of a few texts, such as "off" or "full". The rulebook stores its position.
CHOICES = {option: choices(option) for option in Rules.model_fields if choices(option)}

_LAYOUT = layout(Rulebook)
_FIELDS = frozenset(_LAYOUT.names or ())
_LISTS = frozenset(option for option in Rules.model_fields if f"{option}_length" in _FIELDS)


def position_of(option: str, choice: str) -> int:
    """The number that stands for one of an option's choices."""
    if choice not in CHOICES[option]:
        raise unknown(tr("value for {option}:", option=option), choice, CHOICES[option])
    return CHOICES[option].index(choice)


class _Choice(int):
    """The position of an option's choice, which also equals the choice's text."""

    option: str
    __hash__ = int.__hash__

    def __eq__(self, other: object) -> Any:
        return int(self) == (position_of(self.option, other) if isinstance(other, str) else other)

    def __ne__(self, other: object) -> Any:
        return int(self) != (position_of(self.option, other) if isinstance(other, str) else other)


class _Number(int):
    """A number or a switch. Comparing it with text, such as "off", is a mistake."""

    __hash__ = int.__hash__

    def __eq__(self, other: object) -> Any:
        if isinstance(other, str):
            raise TypeError(
                tr("this option is a number, so it never equals {text}", text=repr(other))
            )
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
        if is_from_front and self.padded is not None:
            return self.padded[index]
        return np.asarray(self)[index]

    def __iter__(self) -> Any:
        return iter(np.asarray(self))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array if array.ndim else array[()]


class RulesView:
    """The options by name."""

    __slots__ = ("_address", "_record")
    _address: int
    _record: Any

    def __init__(self, rulebook: bytes) -> None:
        records = np.frombuffer(rulebook, _LAYOUT)  # An array over bytes is read-only.
        object.__setattr__(self, "_address", records.ctypes.data)
        object.__setattr__(self, "_record", records[0])

    def __getattr__(self, option: str) -> Any:
        if option not in _FIELDS:
            raise AttributeError(str(unknown(tr("option"), option, Rules.model_fields)))
        value = self._record[option]
        if option in _LISTS:
            items = value[: self._record[f"{option}_length"]].view(_List)
            items.padded = value
            return items
        if option in CHOICES:
            choice = _Choice(value)
            choice.option = option
            return choice
        return value if value.ndim else _Number(value)

    def __setattr__(self, option: str, value: object) -> NoReturn:
        raise TypeError(tr("view.rules is read-only, so {option} cannot be set", option=option))

    def __reduce__(self) -> Any:
        return RulesView, (self._record.tobytes(),)

    __getitem__, __setitem__ = __getattr__, __setattr__


# `read_only(rulebook)` is the jitted function that gives a `RulesView`.
read_only: Callable[[Rulebook], Any] = read_only_record(
    RulesView, "Rules", _LAYOUT, _LISTS, MAX_PLAYERS, READ_ONLY
)
