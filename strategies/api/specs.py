"""Reading and writing specs, the texts that name strategies.

A spec may have parameters, `heuristic:lead=2,joker=1`, and a number of seats, `heuristic*5`.
Several are listed with commas: `greedy,heuristic:lead=2,joker=1`.
"""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.rules.names import plain
from daifugo.sim.rules.spelling import folded
from daifugo.sim.runner.manifest import MAX_ENTRANTS
from daifugo.strategies.api.parameters import Resource, text_of

_WITH_COUNT = re.compile(r"(?P<spec>.*)[*＊×](?P<count>[\d\s.,+-]*)", re.DOTALL)
_PARAMETER = re.compile(r"[\w\s-]+[=＝]")
_COMMAS, _OPENING, _CLOSING = ",，、", "([（［", ")]）］"
_LEFT_PARENTHESES, _RIGHT_PARENTHESES = ("(", "（"), (")", "）")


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
    if not spec or has_count(spec) or count not in map(str, range(1, MAX_ENTRANTS + 1)):
        raise InputError(
            tr(
                "{text}: give a strategy and then its number of seats, from 1 to {limit}, as in "
                "heuristic*3.",
                text=shortened(text),
                limit=MAX_ENTRANTS,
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


def split_parameters(listed: str, spec: object, defaults: Mapping[str, Any]) -> dict[str, object]:
    """Split `listed`, the `key=value,...` part of `spec`, into keys and unparsed values.

    The value of a `Resource` stays as it was typed, since it may be a path.
    """
    resources = {folded(name) for name, value in defaults.items() if isinstance(value, Resource)}
    pieces = re.split("(?=[,，])", f",{listed}")[1:] if listed else []  # Each keeps its comma.
    values: dict[str, object] = {}
    while pieces:
        key, value = _key_and_value(piece := pieces.pop(0))
        if not key:
            raise InputError(
                tr(
                    "Strategy {spec}: expected parameter=value, not {text}.",
                    spec=shortened(spec),
                    text=shortened(piece[1:]),
                )
            )
        if folded(key) in resources:
            value = _whole_value(value, pieces, resources)
        else:
            value = plain(value).strip()
        if values.setdefault(key, value) != value:
            raise InputError(
                tr("Strategy {spec} sets {name} twice. Keep one.", spec=shortened(spec), name=key)
            )
    return values


def _key_and_value(piece: str) -> tuple[str, str]:
    key, *value = re.split("[=＝]", piece[1:], maxsplit=1)
    return (plain(key).strip(), value[0].lstrip()) if value else ("", "")


def _whole_value(value: str, pieces: list[str], resources: set[str]) -> str:
    """Rejoin a path or a strategy that was split at its own commas.

    `value` is its start, and `pieces` are the texts after it. Those used are removed from `pieces`.
    """
    if value.startswith(_LEFT_PARENTHESES):
        texts = [text.rstrip() for text in accumulate(pieces, initial=value)]
        closed = [n for n, text in enumerate(texts) if text.endswith(_RIGHT_PARENTHESES)]
        balanced = [n for n in closed if plain(texts[n]).count("(") == plain(texts[n]).count(")")]
        # A file's name may hold brackets of its own, so the disk decides first.
        files = [n for n in reversed(closed) if os.path.isfile(texts[n][1:-1])]  # noqa: PTH113
        if closed:
            end = (files or balanced or closed)[0]
            del pieces[:end]
            return texts[end][1:-1]
    # Without brackets, the path ends at the last piece that cannot be a parameter. It never
    # runs past the next parameter that takes a path.
    end = 0
    for n, piece in enumerate(pieces, 1):
        key, rest = _key_and_value(piece)
        if folded(key) in resources:
            break
        if not folded(key).isidentifier() or re.search(r"(?i)[/\\]|\.(npz|py)\b", rest):
            end = n
    value = "".join([value, *pieces[:end]]).strip()
    del pieces[:end]
    is_name = plain(value).isascii() and plain(value).isalpha() and not os.path.exists(value)  # noqa: PTH110
    return plain(value) if is_name else value


def join_parameters(defaults: Mapping[str, Any], changed: Mapping[str, Any]) -> str:
    """The parameters that differ from their defaults, as a spec writes them."""
    return ",".join(
        f"{name}={_bracketed(name, text_of(changed[name]), defaults)}"
        for name, default in defaults.items()
        if text_of(changed.get(name, default)) != text_of(default)
    )


def _bracketed(name: str, text: str, defaults: Mapping[str, Any]) -> str:
    """The text, in brackets if `split_parameters` would otherwise not read it back whole."""
    if not isinstance(defaults[name], Resource) or (text[:1], text[-1:]) == ("(", ")"):
        return text
    is_command = defaults[name].is_a_program  # Its spaces read better in brackets.
    is_misread = is_command or text.startswith(_LEFT_PARENTHESES) or has_count(f"{name}={text}")
    with suppress(InputError):
        if not is_misread and split_parameters(f"{name}={text}", "", defaults) == {name: text}:
            return text
    return f"({text})"
