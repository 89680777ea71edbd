"""Several specs in one text: `heuristic*5`, and `greedy,heuristic:key=1,other=2`."""

import os
import re
from collections.abc import Sequence

from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.rules.names import plain
from daifugo.sim.rules.options import MAX_PLAYERS

_WITH_COUNT = re.compile(r"(?P<spec>.*)[*＊×](?P<count>[\d\s.,+-]*)", re.DOTALL)
_PARAMETER = re.compile(r"[\w\s-]+[=＝]")
_COMMAS, _OPENING, _CLOSING = ",，、", "([（［", ")]）］"


def has_count(spec: object) -> bool:
    """Whether it is written as `SPEC*N`. A file's name may end like that, so the disk decides."""
    if not isinstance(spec, str) or not _WITH_COUNT.fullmatch(spec):
        return False
    last_value = re.split("[=＝]", spec)[-1]
    return not os.path.exists(os.path.expanduser(last_value))  # noqa: PTH110, PTH111 (These never raise.)


def repeated(text: str) -> list[str]:
    """The spec of each seat that `SPEC*N` stands for. Any other spec stands for one."""
    match = _WITH_COUNT.fullmatch(text)
    if not match or not has_count(text):
        return [text]
    spec, count = match["spec"].strip(), plain(match["count"]).strip()
    if not spec or has_count(spec) or count not in map(str, range(1, MAX_PLAYERS + 1)):
        raise InputError(
            tr(
                "{text}: give a strategy and then its number of seats, from 1 to {limit}, as in "
                "heuristic*3.",
                text=shortened(text),
                limit=MAX_PLAYERS,
            )
        )
    return [spec] * int(count)


def split_specs(text: str) -> list[str]:
    """The specs of a list with commas. `key=value` belongs to the spec before it.

    A spec that would be misread, such as a path with a comma, goes in brackets.
    """
    pieces, depth = [""], 0
    for character in text:
        depth += (character in _OPENING) - (character in _CLOSING)
        if character in _COMMAS and depth <= 0:
            pieces.append("")
        else:
            pieces[-1] += character
    specs: list[str] = []
    for piece in filter(None, map(str.strip, pieces)):
        if specs and _PARAMETER.match(piece):
            specs[-1] += f",{piece}"
        else:
            specs.append(piece)
    return [spec[1:-1] if spec[0] in _OPENING and spec[-1] in _CLOSING else spec for spec in specs]


def join_specs(specs: Sequence[str]) -> str:
    """The text that `split_specs` reads as these specs."""
    return ",".join(
        spec if split_specs(f"a,{spec}") == ["a", spec] else f"({spec})" for spec in specs
    )
