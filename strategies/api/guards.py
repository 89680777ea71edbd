"""Have the card helpers refuse a stored hand when Python calls them. Jitted calls are untouched."""

import inspect
from collections.abc import Iterable
from typing import Any

from daifugo.sim.compiler import jit
from daifugo.sim.records.notation import refuse_stored

_CARD_ARGUMENTS = {"cards", "hand", "more", "others", "play", "taken"}


# Fingerprints hold a dispatcher's class name, so this one keeps that of its base.
class _Dispatcher(jit._Dispatcher):
    argument_names: tuple[str, ...]

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        for name, value in (*zip(self.argument_names, args, strict=False), *keywords.items()):
            if name in _CARD_ARGUMENTS and hasattr(value, "__index__"):
                refuse_stored(value.__index__())
        return super().__call__(*args, **keywords)


def guard_cards(helpers: Iterable[Any]) -> None:
    """Guard the jitted functions among `helpers`, and ignore the rest."""
    for helper in helpers:
        if isinstance(helper, jit._Dispatcher):
            helper.__class__ = _Dispatcher
            helper.argument_names = tuple(inspect.signature(helper.py_func).parameters)
