"""Catching a user's mistakes in jitted code, and saying where they are and how to mend them."""

import linecache
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType
from typing import Any

from daifugo.sim.compiler.jit import require_jit
from daifugo.sim.compiler.passes import MISTAKE, StrictCompiler, locations_reached
from daifugo.sim.errors import InputError
from daifugo.sim.language import tr
from daifugo.strategies.api.advice import likely_fix
from daifugo.strategies.api.viewed_rules import CHOICES, READ_ONLY, position_of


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
    lines += [likely_fix(message), tr("Or run it as plain Python, with @strategy(jit=False).")]
    said = [text for text in message.splitlines() if text and not text.startswith(_PREAMBLE)]
    if said and MISTAKE not in message:
        lines.append(tr("Numba said: {message}", message=said[0]))
    return "\n".join(lines)
