"""Option names and values as people type them, for any model whose fields have an `About`."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple, get_origin

from pydantic import BaseModel

from daifugo.sim.errors import InputError, shortened, unknown
from daifugo.sim.rules.options import about, choices

_ON = {"true", "on", "yes", "1", "あり", "アリ", "有", "有り", "有効", "はい", "オン"}
_OFF = {"false", "off", "no", "none", "0", "なし", "ナシ", "無", "無し", "無効", "いいえ", "オフ"}
_IN_JAPANESE = {
    "partial": "片縛り 片",
    "full": "両縛り 完全",
    "random": "ランダム",
    "richest": "大富豪",
    "poorest": "大貧民",
    "diamond_three": "ダイヤの3 ダイヤ3",
    "simultaneous": "同時",
}
_PUNCTUATION = str.maketrans("“”„「」‘’−‐–—、", '"""""\'\'----,')


class Setting(NamedTuple):
    """One option as it was given, and where, for messages."""

    key: str
    value: object
    where: str = ""

    def error(self, problem: object) -> InputError:
        return InputError(f"{self.where}: {problem}" if self.where else str(problem))


def plain(text: str) -> str:
    """Full-width characters and typographers' punctuation become their ASCII forms."""
    return unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)


def folded(name: str) -> str:
    """The form in which names are compared."""
    return re.sub(r"[-_\s]+", "_", plain(name).strip().strip("\"'").strip().casefold())


def parse_setting(text: str, where: str) -> Setting:
    """Split `key=value`."""
    key, equals, value = plain(text).partition("=")
    if not equals or not key.strip():
        raise InputError(
            f"{where}: expected option=value, such as jokers=1, not {shortened(text)}."
        )
    return Setting(key.strip(), value.strip(), where)


def split_at_commas(text: str) -> list[str]:
    """Split, except inside brackets."""
    pieces, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == "," and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += character
    if depth:
        raise InputError(f"The brackets in {shortened(text)} do not match.")
    return [piece.strip() for piece in pieces]


def find_name(what: str, given: str, names: Mapping[str, str]) -> str:
    """The name that was meant. `names` gives each one's other spellings, separated by spaces."""
    given = str(given)
    if given in names:
        return given
    known = {
        folded(spelling): name
        for name, others in names.items()
        for spelling in (name, *others.split())
    }
    if folded(given) in known:
        return known[folded(given)]
    others = [] if given.isascii() else " ".join(names.values()).split()
    raise unknown(what, plain(given).strip("\"' "), [*names, *others])


@cache
def _option_names(model: type[BaseModel]) -> dict[str, str]:
    return {option: about(option, model).names for option in model.model_fields}


def find_option(key: str, model: type[BaseModel]) -> str:
    return find_name("option", key, _option_names(model))


def parse_switch(name: str, value: object) -> bool:
    word = folded(str(value))
    if word not in _ON | _OFF:
        raise InputError(f"{name} must be true or false (あり or なし), not {shortened(value)}.")
    return word in _ON


def parse_integer(name: str, value: object) -> int:
    text = re.sub(r"(?<=\d)_(?=\d)", "", plain(str(value)).strip(" \t\n\"'"))
    match = re.fullmatch(r"([+-]?\d{1,18})(\.0{0,2})?[枚人点]?", text)
    if not match:
        raise InputError(f"{name} needs a whole number, not {shortened(value)}.")
    return int(match[1])


def _parse_list(name: str, value: object) -> tuple[int, ...]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        text = plain(str(value)).strip(" \t\"'")
        if folded(text) in _OFF:
            return ()
        match = re.fullmatch(r"\[([^][]*)\]|\(([^()]*)\)|([^][()]+)", text)
        inside = match and match[match.lastindex or 0].strip().removesuffix(",").strip()
        if inside is None or folded(text) in _ON - {"1"}:
            raise InputError(f"{name} needs a list, such as [2, 1], not {shortened(value)}.")
        value = re.split(r"\s*,\s*|\s+", inside) if inside else []
    return tuple(parse_integer(f"Each entry of {name}", entry) for entry in value)


def _parse_word(option: str, value: object, model: type[BaseModel]) -> str:
    word, words = folded(str(value)), choices(option, model)
    if word in _OFF and words[0] in _OFF:
        return words[0]
    if word in _ON and about(option, model).on:
        return about(option, model).on
    if word in _ON | _OFF:
        raise InputError(f"{option} is not just on or off. Choose from: {', '.join(words)}.")
    return find_name(
        f"value for {option}:", str(value), {each: _IN_JAPANESE.get(each, "") for each in words}
    )


def parse_value(option: str, value: object, model: type[BaseModel]) -> Any:
    """The option's value in its own type. The model checks its range."""
    kind = model.model_fields[option].annotation
    if kind is bool:
        return parse_switch(option, value)
    if kind is int:
        return 0 if folded(str(value)) in _OFF else parse_integer(option, value)
    if get_origin(kind) is tuple:
        return _parse_list(option, value)
    return _parse_word(option, value, model)


def value_text(value: object) -> str:
    """A value as `--set` takes it."""
    if isinstance(value, tuple | list):
        return f"[{','.join(map(str, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)
