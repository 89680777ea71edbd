"""How typed names are compared, and the names that no effect may take."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Generic, TypeVar

from daifugo.sim.numerals import with_digits

T = TypeVar("T")

_PUNCTUATION = str.maketrans("“”„「」‘’−‐–—、", '"""""\'\'----,')
_TO_KATAKANA = {code: code + ord("ァ") - ord("ぁ") for code in range(ord("ぁ"), ord("ゖ") + 1)}
# What the words of a Japanese name may also be written as, once its kana are all katakana.
_SAME_WORD = {
    "1": "エース|(?<![a-z])a(?![a-z])",
    "7": "セブン|^ナナ",
    "8": "エイト|^ハチ|^ヤ(?=ギリ)",
    "11": "ジャック|イレブン|(?<![a-z])j(?![a-z])",
    "12": "ク[イィ]ーン|(?<![a-z])q(?![a-z])",
    "13": "キング|(?<![a-z])k(?![a-z])",
    "スペ": "スペード|[♠♤]|(?<![a-z])s(?=3)",
    "ジョーカー": "joker|jk|ジョーカー?",
    "切リ": "切[リル]?|[キギ]リ|流[シス]|ナガシ|カット",
    "飛ビ": "[飛跳ト](?:ビ|バシ|バス)|飛|スキップ",
    "渡シ": "渡[シス]?|ワタシ",
    "捨テ": "捨(?:テル?)?|ステ",
    "止メ": "止メ|[トド]メ",
    "返シ": "返シ?|[カガ]エシ",
    "縛リ": "縛リ?|シバリ?|ロック",
    "上ガリ": "上ガ?リ|アガリ",
    "都落チ": "(?:都|ミヤコ)[落オ]チ",
    "": "[_・ノ\ufe0e\ufe0f]",
}
_WORD = re.compile("|".join(f"({spellings})" for spellings in _SAME_WORD.values()))

_TYPO_SIMILARITY = 0.74  # Two words of four letters may differ in one.
_LONGEST_NAME = 80
_NUMBER_OR_KANJI = re.compile(r"\d+|[一-龯]")
_PLAIN_WORD = re.compile(r"[^\W_]+")


def plain(text: str) -> str:
    """The text with full-width characters and typographers' punctuation in their ASCII forms."""
    return unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)


def unquoted(text: str) -> str:
    """The plain text, without the quotes and spaces around it."""
    return plain(text).strip().strip("\"'").strip()


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """The form in which two names are the same: "Eight-Cut" is eight_cut, and しばり is 縛り.

    Stored runs may have any two effects whose names differ in this form, so it must not change.
    """
    in_kanji = unquoted(name).replace("しばり", "縛り").replace("あがり", "上がり")
    return re.sub(r"[-_\s]+", "_", in_kanji.casefold())


def in_katakana(text: str) -> str:
    return text.translate(_TO_KATAKANA)


@lru_cache(maxsize=4096)
def loose(name: str) -> str:
    """The form in which a name is looked up when none is the same: 八ぎり is 8切り, and 8流し too."""
    text = folded(name)
    if text.isascii():
        return text
    words = list(_SAME_WORD)
    text = _WORD.sub(
        lambda match: words[(match.lastindex or 0) - 1], with_digits(in_katakana(text))
    )
    return text.removesuffix("ー")


class NameIndex(Generic[T]):
    """What some names mean. A name that is the same as the typed one goes before a loose match."""

    def __init__(self, meanings: Mapping[str, T]) -> None:
        in_reverse = list(meanings.items())[::-1]  # Of two names with one form, the first counts.
        self._by_form = {
            form: {form(name): meaning for name, meaning in in_reverse} for form in (folded, loose)
        }

    def get(self, typed: str, before: "NameIndex[T] | None" = None) -> T | None:
        """The meaning of a typed name. The names of `before` win where both match as well."""
        for form in self._by_form:
            for index in (before, self) if before else (self,):
                if form(typed) in index._by_form[form]:
                    return index._by_form[form][form(typed)]
        return None


def mistyped_name(typed: str, names: Iterable[str]) -> str | None:
    """The one of `names` of which `typed` is a typo or the beginning, if there is one."""
    candidates = [name for name in names if _is_typo(typed.lower(), name.lower())]
    return max(candidates, key=lambda name: _similarity(typed.lower(), name.lower()), default=None)


def _is_typo(typed: str, name: str) -> bool:
    """Names that differ by a number, a kanji or a whole word are other names, however alike.

    So 6スキップ is no typo of 5スキップ, nor 超革命 of 革命, nor sequence_max of sequence_min.
    """
    if _NUMBER_OR_KANJI.findall(typed) != _NUMBER_OR_KANJI.findall(name):
        return False
    typed_words, words = _PLAIN_WORD.findall(typed), _PLAIN_WORD.findall(name)
    if "".join(typed_words) == "".join(words):
        return True
    alike = [
        _similarity(*pair) >= _TYPO_SIMILARITY for pair in zip(typed_words, words, strict=False)
    ]
    return 0 < len(typed_words) <= len(words) and all(alike)


def _similarity(typed: str, name: str) -> float:
    return difflib.SequenceMatcher(None, typed[:_LONGEST_NAME], name).ratio()


BASE_KEYS = ("base", "ベース")
EFFECTS_KEYS = ("effects", "effect", "効果")

# A declared effect's name becomes an event, a column, and a key in a sweep's labels and figures.
_EVENTS = "lead lock counter out foul pass"
_COLUMNS = "set arm game turns leader toppled_by seat place finish dealt gave hand record"
_REPORT_KEYS = """
    option value baseline outcome challenger field player strategy cell event rule
    other_option other_value other_baseline
    metric by estimate low high level denominator units
"""
_OTHERS = "keys"  # Python takes an object that has this attribute for a mapping.
# No effect may have one of these names. Stored runs may use any other, so the set must not grow.
RESERVED = {*BASE_KEYS, *EFFECTS_KEYS, *f"{_EVENTS} {_COLUMNS} {_REPORT_KEYS} {_OTHERS}".split()}
