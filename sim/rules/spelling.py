"""Option names and values as people type them, for any model whose fields have an `About`."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple, get_origin

from pydantic import BaseModel

from daifugo.sim.errors import InputError, shortened, unknown
from daifugo.sim.language import LANGUAGES, current_language, tr
from daifugo.sim.numerals import as_float, as_integer
from daifugo.sim.rules.card_names import name_of_card
from daifugo.sim.rules.names import NameIndex, mistyped_name, unquoted
from daifugo.sim.rules.names import folded as folded
from daifugo.sim.rules.names import plain as plain
from daifugo.sim.rules.options import Rules, about, choices

_INTEGER_LIMIT = 10**18  # Anything smaller fits the engine's 64-bit integers.
_SWITCH = NameIndex(
    {
        **dict.fromkeys(
            [
                "true",
                "on",
                "yes",
                "1",
                "あり",
                "有",
                "有り",
                "有効",
                "はい",
                "オン",
                "する",
                "採用",
                "○",
                "◯",
            ],
            True,
        ),
        **dict.fromkeys(
            [
                "false",
                "off",
                "no",
                "none",
                "0",
                "なし",
                "無",
                "無し",
                "無効",
                "いいえ",
                "オフ",
                "しない",
                "不採用",
                "×",
                "✕",
            ],
            False,
        ),
    }
)
_CARD_CHOICES = {
    "S3": "spade_three",
    "H3": "heart_three",
    "D3": "diamond_three",
    "C3": "club_three",
}
# The Japanese names of each choice. The first is the one shown, and all are accepted as input.
_JAPANESE_CHOICES = {
    "off": "なし",
    "none": "なし",
    "partial": "片縛り 片",
    "full": "両縛り 完全",
    "random": "ランダム",
    "richest": "大富豪",
    "poorest": "大貧民",
    "seat": "席0",
    "heart_three": "ハートの3",
    "club_three": "クラブの3",
    "lowest_card": "最弱のカード 最弱",
    "rotate": "順番 持ち回り",
    "no_jokers": "ジョーカー以外",
    "weakest": "最弱 最弱のカード",
    "diamond_three": "ダイヤの3",
    "simultaneous": "同時",
    "tribute_first": "献上が先",
    "strongest": "最強",
    "declared": "宣言",
    "top": "最強側",
    "both": "両端",
    "spade_three": "スペードの3",
    "spade_three_or_two": "スペードの3か2",
    "single": "単体のみ",
    "any": "自由 任意",
    "late": "レイト",
    "early": "アーリー",
}
# Where a choice means something else for one option, it has other names there.
_JAPANESE_CHOICES_OF_OPTION = {("foul_joker", "any"): "含む手すべて"}
_LIST = re.compile(
    r"""
      \[ ([^][]*) \]  # The entries may be in square brackets,
    | \( ([^()]*) \)  # in round brackets,
    | ([^][()]+)      # or in none.
    """,
    re.VERBOSE,
)


class Setting(NamedTuple):
    """One option and its value, as the user gave them."""

    key: str
    value: object
    where: str = ""  # The file and line, or the argument, that an error should name.

    def error(self, problem: object) -> InputError:
        """An error that says where this setting was given, and then the problem."""
        return InputError(f"{self.where}: {problem}" if self.where else str(problem))


def parse_setting(text: str, where: str) -> Setting:
    """Split `key=value`. `where` says where it was given, for errors."""
    key, equals, value = plain(text).partition("=")
    if not equals or not key.strip():
        raise InputError(
            tr(
                "{where}: expected option=value, such as jokers=1, not {text}.",
                where=where,
                text=shortened(text),
            )
        )
    return Setting(key.strip(), value.strip(), where)


def split_at_commas(text: str) -> list[str]:
    """Split the text at each comma that is not inside brackets."""
    pieces, depth = [""], 0
    for character in text:
        if character in "([{":
            depth += 1
        elif character in ")]}":
            depth -= 1
        if character == "," and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += character
    if depth:
        raise InputError(tr("The brackets in {text} do not match.", text=shortened(text)))
    return [piece.strip() for piece in pieces]


def index_of(names: Mapping[str, str]) -> NameIndex[str]:
    """Each name by itself, and by each of its other spellings, which are separated by spaces."""
    return NameIndex(
        {each: name for name, others in names.items() for each in (name, *others.split())}
    )


def find_name(what: str, given: str, names: Mapping[str, str]) -> str:
    """The key of `names` that the user meant by `given`.

    `names` maps each name to its other spellings, separated by spaces. `what` says what kind of
    name it is, for the error, and is already translated.
    """
    given = str(given)
    if name := given if given in names else index_of(names).get(given):
        return name
    suggestions = list(names)
    if not given.isascii():  # Japanese spellings are suggested only to those who typed Japanese.
        suggestions += " ".join(names.values()).split()
    raise unknown(what, plain(given).strip("\"' "), suggestions, mistyped_name)


def find_language(text: str) -> str:
    """The code, "en" or "ja", of the language that the user named."""
    return find_name(tr("language"), text, LANGUAGES)


@cache
def _japanese_option_names(model: type[BaseModel]) -> dict[str, str]:
    return {
        option: about(option, model).names for option in model.model_fields if option != "effects"
    }


def find_option(key: str, model: type[BaseModel]) -> str:
    """The field of `model` that the user meant by `key`, in English or Japanese."""
    return find_name(tr("option"), key, _japanese_option_names(model))


def parse_switch(name: str, value: object) -> bool:
    """Read on or off. `name` says what the value is for, for the error."""
    position = _SWITCH.get(str(value))
    if position is None:
        raise InputError(
            tr(
                "{name} must be true or false (あり or なし), not {value}.",
                name=name,
                value=shortened(value),
            )
        )
    return position


def says_only_on(value: object) -> bool:
    """Whether the value is a word for "on", and no number."""
    return _SWITCH.get(str(value)) is True and as_integer(str(value)) is None


def says_off(value: object) -> bool:
    return _SWITCH.get(str(value)) is False


def parse_integer(name: str, value: object) -> int:
    """Read a whole number. `name` says what the value is for, for the error."""
    number = as_integer(plain(str(value)))
    if number is None or abs(number) >= _INTEGER_LIMIT:
        raise InputError(
            tr("{name} needs a whole number, not {value}.", name=name, value=shortened(value))
        )
    return number


def parse_float(name: str, value: object) -> float:
    """Read a finite number. `name` says what the value is for, for the error."""
    number = as_float(plain(str(value)))
    if number is None:
        raise InputError(
            tr("{name} needs a number, not {value}.", name=name, value=shortened(value))
        )
    return number


def _parse_list(name: str, value: object) -> tuple[int, ...]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        value = _split_list(name, value)
    return tuple(parse_integer(tr("Each entry of {name}", name=name), entry) for entry in value)


def _split_list(name: str, value: object) -> list[str]:
    """The entries of a typed list, such as `[2, 1]`, `2 1` or `なし`."""
    text = plain(str(value)).strip(" \t\"'")
    if says_off(text):
        return []
    match = _LIST.fullmatch(text)
    if not match or says_only_on(text):
        raise InputError(
            tr(
                "{name} needs a list, such as [2, 1], not {value}.",
                name=name,
                value=shortened(value),
            )
        )
    entries = "".join(match.groups(default="")).strip().removesuffix(",").strip()
    return re.split(r"\s*,\s*|\s+", entries) if entries else []


def _japanese_names(option: str, choice: str) -> str:
    return _JAPANESE_CHOICES_OF_OPTION.get((option, choice)) or _JAPANESE_CHOICES.get(choice, "")


def _parse_choice(option: str, value: object, model: type[BaseModel]) -> str:
    position, allowed = _SWITCH.get(str(value)), choices(option, model)
    if value in allowed:
        return str(value)
    if position is False and says_off(allowed[0]):
        return allowed[0]
    if position is True and about(option, model).on:
        return about(option, model).on
    if (card := _CARD_CHOICES.get(name_of_card(unquoted(str(value))), "")) in allowed:
        return card
    if position is not None:
        raise InputError(
            tr(
                "{option} is not just on or off. Choose from: {choices}.",
                option=option,
                choices=", ".join(allowed),
            )
        )
    spellings = {choice: _japanese_names(option, choice) for choice in allowed}
    return find_name(tr("value for {option}:", option=option), str(value), spellings)


def parse_value(option: str, value: object, model: type[BaseModel]) -> Any:
    """The option's value in its own type. The model checks its range."""
    kind = model.model_fields[option].annotation
    if kind is bool:
        return parse_switch(option, value)
    if kind is int:
        return 0 if says_off(value) else parse_integer(option, value)
    if get_origin(kind) is tuple:
        return _parse_list(option, value)
    return _parse_choice(option, value, model)


def value_text(value: object) -> str:
    """A value as `--set` takes it."""
    if isinstance(value, tuple | list):
        return f"[{','.join(map(str, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def option_name(option: str, model: type[BaseModel] = Rules) -> str:
    """The option's name in the current language, such as miyako_ochi or 都落ち.

    A declared effect has the same name in both.
    """
    is_built_in = option in _japanese_option_names(model)
    return about(option, model).name if is_built_in and current_language() == "ja" else option


def value_name(option: str, value: object, model: type[BaseModel] = Rules) -> str:
    """The name of an option's value in the current language, such as partial or 片縛り.

    `value` may also be given as `value_text` writes it. `--set` accepts the result.
    """
    text = value_text(value)
    if current_language() != "ja":
        return text
    if option in model.model_fields and text in choices(option, model):
        return _japanese_names(option, text).split()[0]
    return {"true": "あり", "false": "なし", "[]": "なし"}.get(text, text)
