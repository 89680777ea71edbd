"""The errors that users are meant to see, and the checks of arguments that raise them."""

import difflib
import traceback
import unicodedata
from collections.abc import Callable, Iterable

from daifugo.sim.language import tr
from daifugo.sim.numerals import as_integer

_MAX_QUOTED = 80  # The most characters of a user's value that a message shows.
_NOT_USERS_MODULES = ("daifugo.", "numba.", "importlib")
_UNPRINTABLE = ("Cc", "Cs")  # Unicode's categories for control characters and surrogates.


class DaifugoError(Exception):
    """Something went wrong, and the message says what."""


class InputError(DaifugoError, ValueError):
    """An option, argument or file is wrong."""


class StrategyError(DaifugoError):
    """A strategy raised an exception or gave an illegal answer."""


class ProgramError(StrategyError):
    """An outside program failed. Its message says how, and `errors` is the end of its standard error."""

    errors = ""


class DaifugoWarning(UserWarning):
    """The work goes on, but not quite as it was asked for."""


def _nearest_name(typed: str, names: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(typed.lower(), names, n=1, cutoff=0.5)), None)


def unknown(
    what: str,
    given: object,
    choices: Iterable[str],
    suggest: Callable[[str, Iterable[str]], str | None] = _nearest_name,
) -> InputError:
    """The error for a name that is not among `choices`, with the one that `suggest` finds.

    `what` says what kind of name it is, and is already translated: `tr("preset")`.
    """
    names = list(choices)
    if nearest := suggest(str(given), names):
        hint = tr("Did you mean {nearest}?", nearest=repr(nearest))
    elif names:
        hint = tr("Choose from: {names}.", names=", ".join(names))
    else:
        hint = tr("There are none.")
    return InputError(
        tr("Unknown {what} {given}. {hint}", what=what, given=shortened(given), hint=hint)
    )


def shortened(value: object) -> str:
    """A user's value, quoted and cut to fit in a message."""
    text = repr(value)
    return text if len(text) <= _MAX_QUOTED else f"{text[: _MAX_QUOTED - 3]}..."


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Check that the Python argument `name` is a whole number from `low` to `high`, inclusive.

    A float such as `1e6` is accepted, but a string is not.
    """
    number = None if isinstance(value, str) else as_integer(value)
    if number is None or not low <= number <= high:
        raise InputError(
            tr(
                "{name} must be a whole number from {low:,} to {high:,}, not {value}.",
                name=name,
                low=low,
                high=high,
                value=shortened(value),
            )
        )
    return number


def true_or_false(name: str, value: object) -> bool:
    """Check that the Python argument `name` is a boolean. numpy's booleans, 0 and 1 are accepted."""
    is_array = getattr(value, "ndim", 0) > 0
    if is_array or value not in (True, False):
        raise InputError(
            tr("{name} must be True or False, not {value}.", name=name, value=shortened(value))
        )
    return bool(value)


def describe_exception(error: BaseException) -> str:
    """The exception's type and message, and the last line of the user's code that it came through."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    users_lines = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith(_NOT_USERS_MODULES)
    ]
    if not users_lines:
        return text
    return f"{text} ({file_and_line(*users_lines[-1])})"


def file_and_line(path: object, line: int) -> str:
    """A place in a file, as messages name it."""
    return tr("{path}, line {line}", path=path, line=line)


def printable(text: str) -> str:
    """Escape the characters that a terminal would act on, except for line breaks."""
    return "".join(map(_escaped, text))


def _escaped(character: str) -> str:
    if character != "\n" and unicodedata.category(character) in _UNPRINTABLE:
        return character.encode("unicode_escape").decode()
    return character
