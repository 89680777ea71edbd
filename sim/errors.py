"""The errors that users are meant to see."""

import difflib
import traceback
import unicodedata
from collections.abc import Iterable


class DaifugoError(Exception):
    """Something went wrong, and the message says what."""


class InputError(DaifugoError, ValueError):
    """An option, argument or file is wrong."""


class StrategyError(DaifugoError):
    """A strategy raised an exception or gave an illegal answer."""


class DaifugoWarning(UserWarning):
    """The work goes on, but not quite as it was asked for."""


def unknown(what: str, given: object, choices: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = list(choices)
    nearest = difflib.get_close_matches(str(given).lower(), names, n=1, cutoff=0.5)
    if nearest:
        hint = f"Did you mean {nearest[0]!r}?"
    else:
        hint = f"Choose from: {', '.join(names)}." if names else "There are none."
    return InputError(f"Unknown {what} {shortened(given)}. {hint}")


def shortened(value: object) -> str:
    """A user's value, quoted and cut to fit in a message."""
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Check an argument that counts something. `1e6` is welcome."""
    try:
        number = int(value)  # type: ignore[call-overload]
    except (TypeError, ValueError, OverflowError):
        number = None
    if number is None or isinstance(value, bool) or number != value or not low <= number <= high:
        raise InputError(
            f"{name} must be a whole number from {low:,} to {high:,}, not {shortened(value)}."
        )
    return int(number)


def true_or_false(name: str, value: object) -> bool:
    """Check an argument that switches something on. numpy's booleans, 0 and 1 are welcome."""
    if getattr(value, "ndim", 0) or value not in (True, False):
        raise InputError(f"{name} must be True or False, not {shortened(value)}.")
    return bool(value)


def describe_exception(error: BaseException) -> str:
    """The exception, and the last line outside this package that it passed through."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    frames = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith(("daifugo.", "numba.", "importlib"))
    ]
    return f"{text} ({frames[-1][0]}, line {frames[-1][1]})" if frames else text


def printable(text: str) -> str:
    """Spell out the characters that a terminal would act on. Line breaks stay."""
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") and c != "\n" else c for c in text
    )
