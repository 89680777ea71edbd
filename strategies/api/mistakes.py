"""Catching a user's mistakes in jitted code, and saying where they are and how to mend them."""

import linecache
import operator
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType
from typing import Any

from numba.core import ir, types
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.errors import TypingError
from numba.core.ir_utils import build_definitions, find_const, get_definition, guard
from numba.core.typed_passes import NopythonTypeInference
from numba.core.untyped_passes import InlineInlinables

from daifugo.sim.compiler.checks import CheckingCompiler
from daifugo.sim.errors import InputError, unknown
from daifugo.sim.rules.options import Rules
from daifugo.strategies.api.view import View
from daifugo.strategies.api.viewed_rules import READ_ONLY, WORDS, RulesType, position_of

_COMPARISONS = (operator.eq, operator.ne, operator.contains)
_MEMBERS = [name for name in vars(View) if not name.startswith("_")]


class _MistakeError(TypingError):  # type: ignore[misc]
    """One that numba would let through. Its text is the whole explanation."""

    def __init__(self, text: str, loc: Any = None) -> None:
        super().__init__(f"Mistake: {text}", loc)


def _is_text(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return any(map(_is_text, kind))
    return bool(types.unliteral(getattr(kind, "dtype", kind)) == types.unicode_type)


def _option_in(state: Any, variable: Any) -> str | None:
    """The option, if the variable can only be `view.rules.<option>` and that takes words."""
    source = guard(get_definition, state.func_ir, variable)
    if getattr(source, "op", "") != "getattr" or source.attr not in WORDS:
        return None
    owner = guard(get_definition, state.func_ir, source.value)
    if isinstance(owner, ir.Arg):
        return source.attr if isinstance(state.args[owner.index], RulesType) else None
    return source.attr if getattr(owner, "op", "") == "getattr" and owner.attr == "rules" else None


def _constant_in(state: Any, variable: Any) -> Any:
    source = guard(get_definition, state.func_ir, variable)
    if getattr(source, "op", "") in ("build_tuple", "build_list"):
        return tuple(_constant_in(state, item) for item in source.items)
    return guard(find_const, state.func_ir, variable)


def _sides(statement: Any) -> list[tuple[Any, Any]]:
    """The two sides, each way round, if the statement is a comparison."""
    test = getattr(statement, "value", None)
    if isinstance(test, ir.Expr) and test.op == "binop" and test.fn in _COMPARISONS:
        return [(test.lhs, test.rhs), (test.rhs, test.lhs)]
    return []


def _by_position(state: Any, statement: Any) -> list[Any]:
    """The statement, but comparing an option with a word's position where it had the word."""
    for number, text in _sides(statement):
        option, given, test = _option_in(state, number), _constant_in(state, text), statement.value
        words = given if isinstance(given, tuple) else (given,)
        if option and all(isinstance(word, str) for word in words):
            try:
                positions = tuple(position_of(option, word) for word in words)
            except InputError as error:
                raise _MistakeError(str(error), test.loc) from None
            value = ir.Const(positions if words is given else positions[0], test.loc)
            variable = text.scope.make_temp(test.loc)
            sides = [variable if side is text else side for side in (test.lhs, test.rhs)]
            statement.value = ir.Expr.binop(test.fn, *sides, test.loc)
            return [ir.Assign(value, variable, test.loc), statement]
    return [statement]


@register_pass(mutates_CFG=False, analysis_only=False)
class _CompareWords(FunctionPass):  # type: ignore[misc]
    _name = "daifugo_compare_words"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        for block in state.func_ir.blocks.values():
            block.body = [new for old in block.body for new in _by_position(state, old)]
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return True


def _refuse_text(state: Any, statement: Any) -> None:
    for number, text in _sides(statement):
        is_number = isinstance(state.typemap[number.name], types.Integer | types.Boolean)
        if is_number and _is_text(state.typemap[text.name]):
            raise _MistakeError(
                "A number never equals text. Only an option that takes words can be compared with "
                'one, and only directly, as in view.rules.suit_lock == "full".',
                statement.loc,
            )


def _refuse_write(state: Any, statement: Any) -> None:
    """Refuse `array.sort()` and `array.flat[n] = 0` where the array is read-only."""
    operation = getattr(statement, "value", None)
    if isinstance(statement, ir.SetItem | ir.StaticSetItem):
        kind = getattr(state.typemap[statement.target.name], "array_type", None)
    elif isinstance(operation, ir.Expr) and operation.op == "getattr" and operation.attr == "sort":
        kind = state.typemap[operation.value.name]
    else:
        return
    if isinstance(kind, types.Array) and not kind.mutable:
        raise TypingError(READ_ONLY, statement.loc)


@register_pass(mutates_CFG=False, analysis_only=True)
class _MindRules(FunctionPass):  # type: ignore[misc]
    """Numba takes any number to differ from any text, and lets some writes to read-only arrays by."""

    _name = "daifugo_mind_rules"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in block.body:
                _refuse_text(state, statement)
                _refuse_write(state, statement)
        return False


@register_pass(mutates_CFG=False, analysis_only=True)
class _RequireInteger(FunctionPass):  # type: ignore[misc]
    """Numba would cut a float down to an integer."""

    _name = "daifugo_require_integer"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        kind = types.unliteral(getattr(state.return_type, "type", state.return_type))
        ends = [block.terminator for block in state.func_ir.blocks.values()]
        returns = [end for end in ends if isinstance(end, ir.Return)]
        if not returns or isinstance(kind, types.Integer | types.Boolean):
            return False
        values = [get_definition(state.func_ir, end.value).value for end in returns]
        wrong = next((v for v in values if state.typemap[v.name] == kind), returns[0])
        raise _MistakeError(
            f"It returns {kind}, but plays, cards and ranks are integers. Return the choice itself "
            "and not its score, divide with //, and keep plays out of floats, which lose cards.",
            next(
                (end.loc for end, v in zip(returns, values, strict=True) if v is wrong), wrong.loc
            ),
        )


class HelperCompiler(CheckingCompiler):
    """For the functions that a user's strategy calls."""

    passes: tuple[type, ...] = (_MindRules,)

    def define_pipelines(self) -> list[Any]:
        pipelines = super().define_pipelines()
        for pipeline in pipelines:
            if pipeline.pipeline_name == "nopython":
                pipeline.add_pass_after(_CompareWords, InlineInlinables)
                for step in self.passes:
                    pipeline.add_pass_after(step, NopythonTypeInference)
                pipeline.finalize()
        return pipelines


class AnswerCompiler(HelperCompiler):
    """For the function that answers the engine."""

    passes = (_MindRules, _RequireInteger)


# A pattern of numba's message, and the likely fix. The first that matches is given.
_FIXES = {
    r"Mistake: (.*)": r"\1",
    rf"{READ_ONLY}|readonly (list|array)[^\n]*\n*.*setitem|setitem>?\)?[^\n]*\s*.*readonly"
    r"|Cannot modify readonly|(setattr|setitem).*Rules_|ufunc '.*\s*.*, readonly": (
        f"{READ_ONLY}, and so is a global array. To change a list of it, take a .copy(). "
        "Keep state in view.memory."
    ),
    r"'NoneType' object has no attribute 'args'": (
        f"An array may be changed in place that cannot be: {READ_ONLY}. Take a .copy()."
    ),
    r"setattr.*View_|lowering View_\w+\.\w+ =|attribute '\w+' of type View_\w+ is read": (
        "The view is read-only. Keep state in view.memory."
    ),
    r"\b(cards_text|play_text|parse_cards|hand_text)'": (
        r"\1 works only outside jitted code. Parse cards once at the top of the file, or use "
        "card(rank, suit)."
    ),
    r"Untyped global name '(\w+)'.*(class 'function'|_lru_cache_wrapper)": (
        r"\1 is plain Python. Decorate it with @numba.njit."
    ),
    r"Unknown attribute '(\w+)' of type Module\(<module '(?!numpy|math|random)": (
        r"If \1 is a function of yours, check its name and decorate it with @numba.njit."
    ),
    r"Untyped global name '(\w+)'": (
        r"Jitted code cannot use \1. Its globals must be numbers, tuples, numpy arrays or "
        "@numba.njit functions."
    ),
    r"name '(\w+)' is not defined": r"\1 is not defined. Check its spelling, or import it.",
    r">>> len\((Literal\[int\]\S*|int64)\)": "Cards and plays are integers. Use count(cards), not len.",
    r"(getiter|exhaust_iter)[^\n]*\(int64\)|>>> (getitem|contains|sorted|list|enumerate)\(int64": (
        "Cards are one integer, not a list. Use holds(hand, cards) or of_rank(cards, rank), or "
        "take them one at a time with lowest_cards(cards, 1) and without."
    ),
    r"Invalid use of (bool|int64|array\(|Rules_)": (
        "Something that is not a function is called. A property, such as view.leading or "
        "view.hand, takes no ()."
    ),
    r"BoundFunction\(.*View_.*(parameters|argument)|too many positional|missing a required": (
        "Check the call's arguments. A method, such as view.legal_plays(), needs its ()."
    ),
    r"BoundFunction\(.*View_": "A method, such as view.legal_plays(), needs its ().",
    r"[Cc]an(not|'t) unify": "Give a variable, and what a function returns, one type on every path.",
}
_USUAL_FIX = "Jitted code must keep to numbers, loops, numpy arrays and @numba.njit functions."
_PREAMBLE = ("Failed in nopython", "Internal error at")


def _fix_for(message: str) -> str:
    if found := re.search(r"Unknown attribute '(\w+)' of type (View|Rules)_", message):
        name, is_view = found[1], found[2] == "View"
        if is_view and re.search("hand|cards", name) and re.search("size|count|len|num", name):
            return (
                f"The view has no {name}. Did you mean count(view.hand), or view.cards_left(seat)?"
            )
        what, names = (
            ("member of the view", _MEMBERS) if is_view else ("option", Rules.model_fields)
        )
        return str(unknown(what, name, names))
    matches = ((re.search(pattern, message), fix) for pattern, fix in _FIXES.items())
    return next((found.expand(fix) for found, fix in matches if found), _USUAL_FIX)


def _place_in(message: str, files: set[str]) -> tuple[str, int] | None:
    """The first line of these files that numba's message mentions, which is the innermost."""
    places = [
        (found.start(), file, int(found[1] or found[2]))
        for file in files
        for found in re.finditer(
            rf'{re.escape(file)} \((\d+)\)|["/\\]{re.escape(Path(file).name)}", line (\d+)', message
        )
    ]
    return min(places)[1:] if places else None


def _last_step(error: Exception) -> str:
    """Where numba's steps had got to, innermost first, for an error that does not say."""
    steps = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    places = [getattr(step, "loc", None) for step in reversed(steps)]
    return "".join(f"\n{place}" for place in places if isinstance(place, ir.Loc))


@contextmanager
def explained(function: Any, reached: list[Any]) -> Iterator[None]:
    """Turn a failure to compile `function`, or the functions that it reaches, into InputError."""
    try:
        yield
    except Exception as error:  # Not all that numba raises is a NumbaError.
        message, code = re.sub(r"\x1b\[[\d;]*m", "", str(error)), function.__code__
        files = {each.__code__.co_filename for each in reached if isinstance(each, FunctionType)}
        file, line = _place_in(message + _last_step(error), files) or (
            code.co_filename,
            code.co_firstlineno,
        )
        linecache.checkcache(file)
        source = linecache.getline(file, line).strip()
        said = [text for text in message.splitlines() if text and not text.startswith(_PREAMBLE)]
        lines = [
            f"Strategy {function.__name__} cannot be compiled ({file}, line {line}).",
            source and f"    {source}",
            _fix_for(message),
            "Or run it as plain Python, with @strategy(jit=False).",
            said and "Mistake: " not in message and f"Numba said: {said[0]}",
        ]
        raise InputError(
            "\n".join(text for text in lines if isinstance(text, str) and text)
        ) from None
