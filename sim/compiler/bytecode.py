"""What a function's bytecode says about the names that it uses."""

import dis
from collections.abc import Iterator
from itertools import pairwise
from types import CodeType

_LOADS = [bytes([opcode, 0]) for opcode in dis.hasconst if opcode < 256]  # Of constant 0.
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_VARIABLES = ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST")
_ASSIGNMENTS = ("STORE_ATTR", "STORE_GLOBAL")
_ITEM_CHANGES = ("STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR")
_CHANGING_METHODS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "fill", "insert"),
    *("move_to_end", "pop", "popitem", "popleft", "remove", "setdefault", "sort", "update"),
}


def with_inner_code(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of each function or comprehension inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_inner_code(constant)


def names_mentioned(code: CodeType) -> set[str]:
    """The globals and attributes that a function, or a function inside it, uses."""
    return {name for each in with_inner_code(code) for name in each.co_names}


def constants_of(code: CodeType) -> tuple[object, ...]:
    """The code's constants, less its docstring: a first constant that no instruction loads."""
    first = code.co_consts[:1]
    if first and isinstance(first[0], str) and not any(load in code.co_code for load in _LOADS):
        return code.co_consts[1:]
    return code.co_consts


def modules_imported(code: CodeType) -> set[str]:
    """The top-level modules and packages that the code's import statements name."""
    return {
        step.argval.partition(".")[0]
        for each in with_inner_code(code)
        for step in dis.get_instructions(each)
        if step.opname == "IMPORT_NAME"
    }


def names_changed(code: CodeType) -> set[str]:
    """The variables and attributes that the code assigns to or changes in place: its state."""
    changed: set[str] = set()
    # `aliases` follows `memo = self.memo`. An argument is its own alias, for its default value.
    aliases = {name: name for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]}
    # `subjects` has the last name of the expression at each column: `seen` in `self.seen[key]`.
    subjects: dict[object, str] = {}
    loaded = ""
    for step in dis.get_instructions(code):
        start = step.positions and (step.positions.lineno, step.positions.col_offset)
        # From Python 3.13, one instruction may stand for two.
        name = step.argval[0] if isinstance(step.argval, tuple) and step.argval else step.argval
        previous, loaded = loaded, ""
        if step.opname in _ASSIGNMENTS or (
            step.opname == "STORE_DEREF" and name in code.co_freevars
        ):
            changed.add(name)
        elif step.opname in _ITEM_CHANGES or (
            step.opname in _ATTRIBUTES and name in _CHANGING_METHODS
        ):
            changed.add(subjects.get(start, previous))
        elif step.opname.startswith("STORE_FAST") and previous:
            aliases[name] = previous
        elif step.opname.startswith(_VARIABLES):
            loaded = aliases.get(name, "") if "FAST" in step.opname else name
            subjects[start] = loaded
        elif step.opname in _ATTRIBUTES and name != "get":
            loaded = subjects[start] = name
    return changed - {""}


def names_used_whole(code: CodeType) -> set[object]:
    """The variables and attributes that are loaded for more than reading an attribute of theirs."""
    names: set[object] = set()
    for step, following in pairwise(_steps(code)):
        if step.opname.startswith("LOAD_") and step.opcode not in dis.hasconst:
            loaded = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            is_read = following.opname in _ATTRIBUTES
            names.update(loaded[:-1] if is_read else loaded)
    return names


def calls_with_text(code: CodeType) -> list[tuple[str, str]]:
    """Each global that is loaded just before a constant text, as in `find("greedy")`, with the text."""
    return [
        (step.argval, following.argval)
        for each in with_inner_code(code)
        for step, following in pairwise(_steps(each))
        if (step.opname, following.opname) == ("LOAD_GLOBAL", "LOAD_CONST")
        and isinstance(following.argval, str)
    ]


def _steps(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
