"""Why a user's strategy cannot be compiled: the line, and the likely fix for numba's message."""

import linecache
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType
from typing import Any

from daifugo.sim.compiler.checks import (
    COMPARES_TEXT,
    MISTAKE,
    RETURNS,
    StrictCompiler,
    locations_reached,
)
from daifugo.sim.compiler.jit import require_jit
from daifugo.sim.errors import InputError, unknown
from daifugo.sim.language import tr, translatable
from daifugo.sim.rules.options import Rules
from daifugo.strategies.api.rules_view import CHOICES, READ_ONLY, position_of
from daifugo.strategies.api.view import View


class HelperCompiler(StrictCompiler):
    """Compiles the functions that a user's strategy calls."""

    record_attribute = "rules"
    choice_fields = frozenset(CHOICES)
    position_of = staticmethod(position_of)
    write_refusal = READ_ONLY


class AnswerCompiler(HelperCompiler):
    """Compiles the function that answers the engine."""

    must_return_integer = True


_PREAMBLE = ("Failed in nopython", "Internal error at")


def _location_in(message: str, files: set[str]) -> tuple[str, int] | None:
    """The first line of these files that numba's message mentions, which is the innermost."""
    mentions = [
        (found.start(), file, int(found[1] or found[2]))
        for file in files
        for found in re.finditer(
            rf'{re.escape(file)} \((\d+)\)|["/\\]{re.escape(Path(file).name)}", line (\d+)', message
        )
    ]
    return min(mentions)[1:] if mentions else None


@contextmanager
def explained(function: Any, reached: list[Any]) -> Iterator[None]:
    """Turn a failure to compile `function`, or the functions that it reaches, into InputError."""
    require_jit()  # That refusal is no mistake of the function's.
    try:
        yield
    except Exception as error:  # Not all that numba raises is a NumbaError.
        raise InputError(_explanation(error, function, reached)) from None


def _explanation(error: Exception, function: Any, reached: list[Any]) -> str:
    message = re.sub(r"\x1b\[[\d;]*m", "", str(error))  # Numba colours its messages.
    files = {each.__code__.co_filename for each in reached if isinstance(each, FunctionType)}
    definition = function.__code__.co_filename, function.__code__.co_firstlineno
    file, line = _location_in(message + locations_reached(error), files) or definition

    heading = tr(
        "Strategy {name} cannot be compiled ({file}, line {line}).",
        name=function.__name__,
        file=file,
        line=line,
    )
    lines = [heading]
    linecache.checkcache(file)
    if source := linecache.getline(file, line).strip():
        lines.append(f"    {source}")
    lines += [_likely_fix(message), tr("Or run it as plain Python, with @strategy(jit=False).")]
    said = [text for text in message.splitlines() if text and not text.startswith(_PREAMBLE)]
    if said and MISTAKE not in message:
        lines.append(tr("Numba said: {message}", message=said[0]))
    return "\n".join(lines)


_VIEW_MEMBERS = [name for name in vars(View) if not name.startswith("_")]

# Each pattern of numba's message has its fix, which may quote the pattern's named groups.
# The first pattern that matches is used.
_FIXES = {
    MISTAKE + COMPARES_TEXT: translatable(
        "A number never equals text. Only an option whose values are text can be compared with "
        'text, and only directly, as in view.rules.suit_lock == "full".'
    ),
    rf"{MISTAKE}{RETURNS}(?P<kind>.*)": translatable(
        "It returns {kind}, but plays, cards and ranks are integers. Return the choice itself "
        "and not its score, divide with //, and keep plays out of floats, which lose cards."
    ),
    rf"{MISTAKE}(?P<explanation>.*)": "{explanation}",
    rf"{READ_ONLY}|readonly (list|array)[^\n]*\n*.*setitem|setitem>?\)?[^\n]*\s*.*readonly"
    r"|Cannot modify readonly|(setattr|setitem).*Rules_|ufunc '.*\s*.*, readonly": translatable(
        "view.rules is read-only, and so is a global array. To change a list of it, take a .copy(). "
        "Keep state in view.memory."
    ),
    r"'NoneType' object has no attribute 'args'": translatable(
        "An array may be changed in place that cannot be: view.rules is read-only. Take a .copy()."
    ),
    r"setattr.*View_|lowering View_\w+\.\w+ =|attribute '\w+' of type View_\w+ is read": (
        translatable("The view is read-only. Keep state in view.memory.")
    ),
    r"\b(?P<name>cards_text|play_text|parse_cards|hand_text)'": translatable(
        "{name} works only outside jitted code. Parse cards once at the top of the file, or use "
        "card(rank, suit)."
    ),
    r"Untyped global name '(?P<name>\w+)'.*(class 'function'|_lru_cache_wrapper)": translatable(
        "{name} is plain Python. Decorate it with @numba.njit."
    ),
    r"Unknown attribute '(?P<name>\w+)' of type Module\(<module '(?!numpy|math|random)": translatable(
        "If {name} is a function of yours, check its name and decorate it with @numba.njit."
    ),
    r"Untyped global name '(?P<name>\w+)'": translatable(
        "Jitted code cannot use {name}. Its globals must be numbers, tuples, numpy arrays or "
        "@numba.njit functions."
    ),
    r"name '(?P<name>\w+)' is not defined": translatable(
        "{name} is not defined. Check its spelling, or import it."
    ),
    r">>> len\((Literal\[int\]\S*|int64)\)": translatable(
        "Cards and plays are integers. Use count(cards), not len."
    ),
    r"(getiter|exhaust_iter)[^\n]*\(int64\)"
    r"|>>> (getitem|contains|sorted|list|enumerate)\(int64": translatable(
        "Cards are one integer, not a list. Use holds(hand, cards) or of_rank(cards, rank), or "
        "take them one at a time with lowest_cards(cards, 1) and without."
    ),
    r"Invalid use of (bool|int64|array\(|Rules_)": translatable(
        "Something that is not a function is called. A property, such as view.leading or "
        "view.hand, takes no ()."
    ),
    r"BoundFunction\(.*View_.*(parameters|argument)"
    r"|too many positional|missing a required": translatable(
        "Check the call's arguments. A method, such as view.legal_plays(), needs its ()."
    ),
    r"BoundFunction\(.*View_": translatable("A method, such as view.legal_plays(), needs its ()."),
    r"[Cc]an(not|'t) unify": translatable(
        "Give a variable, and what a function returns, one type on every path."
    ),
}


def _likely_fix(message: str) -> str:
    """The advice for one of numba's error messages."""
    if found := re.search(r"Unknown attribute '(\w+)' of type Rules_", message):
        return str(unknown(tr("option"), found[1], Rules.model_fields))
    if found := re.search(r"Unknown attribute '(\w+)' of type View_", message):
        return _fix_for_unknown_member(found[1])
    for pattern, fix in _FIXES.items():
        if found := re.search(pattern, message):
            return tr(fix, **found.groupdict())
    return tr("Jitted code must keep to numbers, loops, numpy arrays and @numba.njit functions.")


def _fix_for_unknown_member(name: str) -> str:
    if re.search("hand|cards", name) and re.search("size|count|len|num", name):
        return tr(
            "The view has no {name}. Did you mean count(view.hand), or view.cards_left(seat)?",
            name=name,
        )
    return str(unknown(tr("member of the view"), name, _VIEW_MEMBERS))
