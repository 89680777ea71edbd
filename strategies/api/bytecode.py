"""What a function's bytecode says about the names that it uses."""

import dis
from collections.abc import Iterator
from types import CodeType

_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_VARIABLES = ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST")
_ASSIGNMENTS = ("STORE_ATTR", "STORE_GLOBAL")
_ITEM_CHANGES = ("STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR")
_CHANGING_METHODS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "fill", "insert"),
    *("move_to_end", "pop", "popitem", "popleft", "remove", "setdefault", "sort", "update"),
}


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def names_mentioned(code: CodeType) -> set[str]:
    """Its globals and attributes, and those of the functions inside it."""
    return {name for each in _with_inner(code) for name in each.co_names}


def modules_imported(code: CodeType) -> set[str]:
    """The first part of the name in each of its import statements."""
    return {
        step.argval.partition(".")[0]
        for each in _with_inner(code)
        for step in dis.get_instructions(each)
        if step.opname == "IMPORT_NAME"
    }


def names_changed(code: CodeType) -> set[str]:
    """The variables and attributes that it assigns to, or changes in place: its state."""
    changed: set[str] = set()
    # What each local variable stands for. An argument stands for its default.
    aliases = {name: name for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]}
    # The last name in the expression that starts at each place: `seen` in `self.seen[key]`.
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
