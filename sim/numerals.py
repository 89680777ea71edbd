"""Numbers as people type them: 1000000, 1,000,000, 1e6, 1M, 100万 or ４人."""

import math
import re
import unicodedata
from decimal import Decimal

_MAX_DIGITS = 200  # This spares us from ever writing out a number such as 1e99999.
_ZEROS_IN_UNIT = {"": 0, "k": 3, "m": 6, "b": 9, "万": 4, "億": 8}
_DIGIT_SEPARATOR = re.compile(r"(?<=\d)(_(?=\d)|,(?=\d{3}(\D|$)))")
_NUMBER = re.compile(
    r"""
    (?P<digits> [+-]? (\d+ (\.\d*)? | \.\d+) )
    (e (?P<exponent> [+-]? \d{1,5}) )?
    (?P<unit> [kmb万億]? )
    [枚人点]?  # The Japanese counters for cards, people and points.
    """,
    re.VERBOSE,
)
# 1.000 is one in some countries and a thousand in others.
AMBIGUOUS_NUMBER = re.compile(r"[+-]?\d+\.\d{3}[枚人点]?")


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


def _tidied(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().strip("\"'").strip().lower()


def _read(text: str) -> Decimal | None:
    match = _NUMBER.fullmatch(_DIGIT_SEPARATOR.sub("", _tidied(text)))
    if not match:
        return None
    exponent = int(match["exponent"] or 0) + _ZEROS_IN_UNIT[match["unit"]]
    return Decimal(f"{match['digits']}e{exponent}")
