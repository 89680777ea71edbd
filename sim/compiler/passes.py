"""Compiler passes for users' code, which catch the mistakes that numba would let through."""

import operator
import traceback
from collections.abc import Callable
from typing import Any

from numba import TypingError, types
from numba.core import ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, find_const, get_definition, guard
from numba.core.typed_passes import NopythonTypeInference
from numba.core.untyped_passes import InlineInlinables

from daifugo.sim.compiler.checks import CheckingCompiler
from daifugo.sim.compiler.readonly import ReadOnlyRecordType

# Numba rewraps errors, so the caller tells these passes' errors apart by their text.
MISTAKE = "Mistake: "
COMPARES_TEXT = "a number is compared with text"
RETURNS = "the function returns "

_COMPARISONS = (operator.eq, operator.ne, operator.contains)


class _MistakeError(TypingError):  # type: ignore[misc]
    """A mistake that one of these passes has found."""

    def __init__(self, text: str, loc: Any = None) -> None:
        super().__init__(MISTAKE + text, loc)


def _is_text(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return any(map(_is_text, kind))
    return bool(types.unliteral(getattr(kind, "dtype", kind)) == types.unicode_type)


def _choice_field_in(state: Any, variable: Any) -> str | None:
    """The field's name, if the variable can only be a choice field of the read-only record."""
    source = guard(get_definition, state.func_ir, variable)
    if getattr(source, "op", "") != "getattr" or source.attr not in state.pipeline.choice_fields:
        return None
    owner = guard(get_definition, state.func_ir, source.value)
    if isinstance(owner, ir.Arg):
        return source.attr if isinstance(state.args[owner.index], ReadOnlyRecordType) else None
    is_record = (
        getattr(owner, "op", "") == "getattr" and owner.attr == state.pipeline.record_attribute
    )
    return source.attr if is_record else None


def _constant_in(state: Any, variable: Any) -> Any:
    source = guard(get_definition, state.func_ir, variable)
    if getattr(source, "op", "") in ("build_tuple", "build_list"):
        return tuple(_constant_in(state, item) for item in source.items)
    return guard(find_const, state.func_ir, variable)


def _comparison_sides(statement: Any) -> list[tuple[Any, Any]]:
    """The two sides, each way round, if the statement is a comparison."""
    test = getattr(statement, "value", None)
    if isinstance(test, ir.Expr) and test.op == "binop" and test.fn in _COMPARISONS:
        return [(test.lhs, test.rhs), (test.rhs, test.lhs)]
    return []


def _compared_by_position(state: Any, statement: Any) -> list[Any]:
    """Rewrite `record.field == "text"` to compare with the position of that text.

    Gives the statements that replace this one. Any other statement stays as it is.
    """
    for number, text in _comparison_sides(statement):
        test = statement.value
        field, given = _choice_field_in(state, number), _constant_in(state, text)
        choices = given if isinstance(given, tuple) else (given,)
        if field and all(isinstance(choice, str) for choice in choices):
            try:
                positions = tuple(state.pipeline.position_of(field, choice) for choice in choices)
            except ValueError as error:
                raise _MistakeError(str(error), test.loc) from None
            value = ir.Const(positions if choices is given else positions[0], test.loc)
            variable = text.scope.make_temp(test.loc)
            sides = [variable if side is text else side for side in (test.lhs, test.rhs)]
            statement.value = ir.Expr.binop(test.fn, *sides, test.loc)
            return [ir.Assign(value, variable, test.loc), statement]
    return [statement]


@register_pass(mutates_CFG=False, analysis_only=False)
class _CompareChoices(FunctionPass):  # type: ignore[misc]
    _name = "daifugo_compare_choices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        for block in state.func_ir.blocks.values():
            block.body = [new for old in block.body for new in _compared_by_position(state, old)]
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return True


def _refuse_text(state: Any, statement: Any) -> None:
    for number, text in _comparison_sides(statement):
        is_number = isinstance(state.typemap[number.name], types.Integer | types.Boolean)
        if is_number and _is_text(state.typemap[text.name]):
            raise _MistakeError(COMPARES_TEXT, statement.loc)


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
        raise TypingError(state.pipeline.write_refusal, statement.loc)


@register_pass(mutates_CFG=False, analysis_only=True)
class _RefuseSilentMistakes(FunctionPass):  # type: ignore[misc]
    """Numba treats any number as unequal to any text, and allows some writes to read-only arrays."""

    _name = "daifugo_refuse_silent_mistakes"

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
    """Refuses a result that is not an integer. Numba would truncate a float silently."""

    _name = "daifugo_require_integer"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        kind = types.unliteral(getattr(state.return_type, "type", state.return_type))
        ends = [block.terminator for block in state.func_ir.blocks.values()]
        returns = [end for end in ends if isinstance(end, ir.Return)]
        if not returns or isinstance(kind, types.Integer | types.Boolean):
            return False
        location = returns[0].loc
        for end in returns:
            value = get_definition(state.func_ir, end.value).value
            if state.typemap[value.name] == kind:
                location = end.loc
                break
        raise _MistakeError(f"{RETURNS}{kind}", location)


class StrictCompiler(CheckingCompiler):
    """Adds these passes to the checks. A subclass describes the read-only record that users see.

    record_attribute: the attribute by which users reach the record.
    choice_fields: its fields that hold the position of a text among their choices.
    position_of: gives that position for a field and a text, or raises ValueError.
    write_refusal: the error for a write to a read-only array.
    """

    record_attribute: str
    choice_fields: frozenset[str]
    position_of: Callable[[str, str], int]
    write_refusal: str
    must_return_integer = False

    def define_pipelines(self) -> list[Any]:
        pipelines = super().define_pipelines()
        for pipeline in pipelines:
            if pipeline.pipeline_name == "nopython":
                pipeline.add_pass_after(_CompareChoices, InlineInlinables)
                pipeline.add_pass_after(_RefuseSilentMistakes, NopythonTypeInference)
                if self.must_return_integer:
                    pipeline.add_pass_after(_RequireInteger, NopythonTypeInference)
                pipeline.finalize()
        return pipelines


def locations_reached(error: Exception) -> str:
    """The source lines that numba was working on when it raised, innermost first."""
    steps = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    locations = [getattr(step, "loc", None) for step in reversed(steps)]
    return "".join(f"\n{location}" for location in locations if isinstance(location, ir.Loc))
