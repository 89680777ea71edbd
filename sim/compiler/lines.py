"""Keeps the line numbers right in errors from users' cached code.

Machine code stays in the cache when a comment moves its source down. So it names a line by its
function and by its position among that function's lines, and this file turns that back.
"""

from types import CodeType, FunctionType
from typing import Any

from daifugo.sim.compiler.bytecode import with_inner_code
from daifugo.sim.compiler.dependencies import fingerprint

Location = tuple[str, int]  # A file and a line.
_SOURCE_TO_STABLE: dict[Location, Location] = {}
_STABLE_TO_SOURCE: dict[Location, Location] = {}


def note_lines(functions: list[Any]) -> list[tuple[str, list[int]]]:
    """Register where these functions now are. Gives each one's name and relative lines, for the cache key."""
    codes = [each.__code__ for each in functions if isinstance(each, FunctionType)]
    return sorted(map(_note_lines_of, codes))


def _note_lines_of(code: CodeType) -> tuple[str, list[int]]:
    lines = [line or 0 for each in with_inner_code(code) for line, *_ in each.co_positions()]
    positions = {line: n for n, line in enumerate(sorted(set(lines)), 1)}
    digest = fingerprint((code.co_filename, code)).digest[:8]
    name = f"<jitted {code.co_qualname} {digest}>"
    for line, position in positions.items():
        _SOURCE_TO_STABLE[code.co_filename, line] = name, position
        _STABLE_TO_SOURCE[name, position] = code.co_filename, line
    return name, [positions[line] for line in lines]


def stable_location(file: str, line: int) -> Location:
    return _SOURCE_TO_STABLE.get((file, line), (file, line))


def current_location(file: str, line: int) -> Location:
    return _STABLE_TO_SOURCE.get((file, line), (file, line))
