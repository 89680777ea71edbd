"""Numbers as people type them: 1000000, 1,000,000, 1e6, 1M, 100万, ４人 or 四."""

import math
import re
import unicodedata
from decimal import Decimal

_MAX_DIGITS = 200  # This spares us from ever writing out a number such as 1e99999.
_ZEROS_IN_UNIT = {"": 0, "k": 3, "m": 6, "b": 9, "万": 4, "億": 8}
_DIGIT_SEPARATOR = re.compile(r"(?<=\d)(_(?=\d)|,(?=\d{3}(\D|$)))")
_KANJI_DIGITS = str.maketrans("〇零一二三四五六七八九", "00123456789")
_KANJI_TENS = re.compile("([一二三四五六七八九])?十([一二三四五六七八九])?")
_NUMBER = re.compile(
    r"""
    (?P<digits> [+-]? (\d+ (\.\d*)? | \.\d+) )
    (e (?P<exponent> [+-]? \d{1,5}) )?
    (?P<unit> [kmb万億]? )
    [枚人点回]?  # The Japanese counters for cards, people, points and times.
    """,
    re.VERBOSE,
)
# 1.000 is one in some countries and a thousand in others.
AMBIGUOUS_NUMBER = re.compile(r"[+-]?\d+\.\d{3}[枚人点回]?")


def as_integer(value: object) -> int | None:
    """The whole number that a text or a number stands for, or None if there is none."""
    if isinstance(value, bool):
        return None
    if isinstance(value, str):
        number = _read(value)
        if number is None or number.adjusted() > _MAX_DIGITS:
            return None
        if AMBIGUOUS_NUMBER.fullmatch(_tidied(value)):
            return None
        value = number
    try:
        whole = int(value)  # type: ignore[call-overload]
    except (TypeError, ValueError, OverflowError):
        return None
    return whole if whole == value else None


def as_float(value: object) -> float | None:
    """The finite number that a text or a number stands for, or None if there is none."""
    text = str(value)
    if "," in _tidied(text):  # Where fractions are allowed, 0,125 may mean an eighth.
        return None
    number = _read(text)
    if number is None or not math.isfinite(number):
        return None
    return float(number)


def with_digits(text: str) -> str:
    """The text with its kanji numerals under 100 in digits: 十一バック becomes 11バック."""
    in_digits = _KANJI_TENS.sub(lambda match: (match[1] or "1") + (match[2] or "0"), text)
    return in_digits.translate(_KANJI_DIGITS)


def _tidied(text: str) -> str:
    return with_digits(unicodedata.normalize("NFKC", text)).strip().strip("\"'").strip().lower()


def _read(text: str) -> Decimal | None:
    match = _NUMBER.fullmatch(_DIGIT_SEPARATOR.sub("", _tidied(text)))
    if not match:
        return None
    exponent = int(match["exponent"] or 0) + _ZEROS_IN_UNIT[match["unit"]]
    return Decimal(f"{match['digits']}e{exponent}")
