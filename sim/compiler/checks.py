"""How users' jitted code is compiled.

As it runs, its indices and its recursion are checked, and each error has a line. Before that, some
compiler passes catch the mistakes that numba would let through.
"""

import ctypes
import inspect
import operator
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from llvmlite import ir as llvm
from numba import TypingError, types
from numba.core import callconv, cgutils, ir
from numba.core.caching import NullCache
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.cpu import CPUContext
from numba.core.dispatcher import Dispatcher
from numba.core.ir_utils import build_definitions, find_const, get_definition, guard
from numba.core.typed_passes import NativeLowering, NativeParforLowering, NopythonTypeInference
from numba.core.untyped_passes import InlineInlinables

from daifugo.sim.compiler.dependencies import fingerprint, overloads_of
from daifugo.sim.compiler.lines import stable_location
from daifugo.sim.compiler.linking import LinkableLower, LinkableLowering, replace_lowering
from daifugo.sim.compiler.readonly import ReadOnlyRecordType
from daifugo.sim.language import translatable

# This maps the address of a compiled answer to the user's function, for error messages.
ORIGINS: dict[int, Any] = {}
_MIB = 1 << 20
_TOO_DEEP = translatable("the recursion is too deep")
_replaced_code: list[object] = []  # Old machine code stays alive, since it may still be called.


# Numba rewraps errors, so the caller tells the passes' errors apart by their text.
MISTAKE = "Mistake: "
COMPARES_TEXT = "a number is compared with text"
RETURNS = "the function returns "

_COMPARISONS = (operator.eq, operator.ne, operator.contains)


def _max_stack() -> int:
    """How many bytes a recursion may use: half of a thread's stack, and at most 4 MiB."""
    if sys.platform == "win32":
        return _MIB
    import resource

    limit = resource.getrlimit(resource.RLIMIT_STACK)[0]
    # Threads get stacks of the size of the limit. If there is none, glibc gives them only 2 MiB.
    stack = 2 * _MIB if limit == resource.RLIM_INFINITY else limit
    return min(stack // 2, 4 * _MIB)


@cache
def _recursion_start_key() -> int:
    """The key of a thread-local pointer: where on the stack a recursion began, or null."""
    key = int(ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))())
    ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(key))
    return key


class _LineOnly(ir.Loc):  # type: ignore[misc]
    def _raw_function_name(self) -> None:
        """Give no name. Numba would guess one from the nearest `def` on an earlier line."""


class _CheckingCallConvention(callconv.CPUCallConv):  # type: ignore[misc]
    """Adds the line to each exception that one function raises, and limits its recursion.

    Numba's own routines use the same object with other builders, and are left unchanged.
    """

    def __init__(self, lower: Any) -> None:
        super().__init__(lower.context)
        self.lower = lower
        self.is_recursing = False

    def return_user_exc(
        self, builder: Any, exc: Any, exc_args: Any = None, loc: Any = None, func_name: Any = None
    ) -> None:
        if loc is None and builder is self.lower.builder:
            loc = self.lower.loc
        if loc is not None and builder is self.lower.builder:
            loc = _LineOnly(*stable_location(loc.filename, loc.line))
            func_name = self.lower.func_ir.func_id.func_name
        super().return_user_exc(builder, exc, exc_args, loc, func_name)

    def call_function(self, builder: Any, *args: Any, **keywords: Any) -> Any:
        if not (self.is_recursing and builder is self.lower.builder):
            return super().call_function(builder, *args, **keywords)
        integer, pointer = cgutils.intp_t, cgutils.voidptr_t
        get, put = (
            cgutils.get_or_insert_function(builder.module, kind, f"PyThread_tss_{name}")
            for name, kind in (
                ("get", llvm.FunctionType(pointer, [pointer])),
                ("set", llvm.FunctionType(llvm.IntType(32), [pointer, pointer])),
            )
        )
        key = self.context.add_dynamic_addr(builder, _recursion_start_key(), "stack key")
        # The stack grows downwards, so it has used the distance from the first recursive call.
        before, here = builder.call(get, [key]), cgutils.alloca_once(builder, llvm.IntType(8))
        start = builder.select(cgutils.is_null(builder, before), here, before)
        used = builder.sub(builder.ptrtoint(start, integer), builder.ptrtoint(here, integer))
        with cgutils.if_unlikely(builder, builder.icmp_signed(">", used, integer(_max_stack()))):
            self.return_user_exc(builder, RecursionError, (_TOO_DEEP,))
        builder.call(put, [key, start])
        result = super().call_function(builder, *args, **keywords)
        builder.call(put, [key, before])
        return result


class _Context(CPUContext):  # type: ignore[misc]
    call_conv: Any = None  # In numba's class this is a property, which cannot be set.


class _CheckingLower(LinkableLower):
    def init(self) -> None:
        super().init()
        # The context is this function's own copy.
        self.context.__class__ = _Context
        self.convention = self.context.call_conv = _CheckingCallConvention(self)
        self.context.error_model = type(self.context.error_model)(self.convention)

    def lower_getitem(self, result: Any, expr: Any, target: Any, index: Any, signature: Any) -> Any:
        self._check_flat(target, index)
        return super().lower_getitem(result, expr, target, index, signature)

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        self._check_flat(target, index)
        return super().lower_setitem(target, index, value, signature)

    def _check_flat(self, target: Any, index: Any) -> None:
        """Numba's bounds checks leave out `array.flat[n]`."""
        context, builder, kind = self.context, self.builder, self.typeof(target.name)
        if isinstance(kind, types.NumpyFlatType):
            flat = context.make_helper(builder, kind, self.loadvar(target.name))
            array = context.make_array(kind.array_type)(context, builder, flat.array)
            n = context.cast(builder, self.loadvar(index.name), self.typeof(index.name), types.intp)
            cgutils.do_boundscheck(context, builder, n, array.nitems)

    def lower_call(self, result: Any, call: Any) -> Any:
        self.convention.is_recursing = isinstance(self.typeof(call.func.name), types.RecursiveCall)
        value = super().lower_call(result, call)
        self.convention.is_recursing = False
        return value


@register_pass(mutates_CFG=True, analysis_only=False)
class _CheckingLoweringPass(LinkableLowering):
    _name = "daifugo_lowering"
    lowering_class = _CheckingLower


class CheckingCompiler(Compiler):  # type: ignore[misc]
    """Numba's pipeline, with bounds checks, a limit on recursion and a line in each error."""

    def __init__(
        self, typing: Any, target: Any, library: Any, args: Any, result: Any, flags: Any, local: Any
    ) -> None:
        # Numba cannot raise from a parallel loop, and a run's own threads already fill the cores.
        flags.boundscheck, flags.auto_parallel = True, type(flags.auto_parallel)(False)
        super().__init__(typing, target, library, args, result, flags, local)

    def define_pipelines(self) -> list[Any]:
        usual = (NativeLowering, NativeParforLowering)
        return replace_lowering(super().define_pipelines(), usual, _CheckingLoweringPass)


@cache
def _source_digest(compiler: type) -> str:
    modules = {inspect.getmodule(each) for each in compiler.__mro__}
    ours = sorted((m for m in modules if m and m.__name__.startswith("daifugo.")), key=str)
    return fingerprint([inspect.getsource(module) for module in ours]).digest


def checked(function: Any, compiler: type, lines: object) -> None:
    """Have a function from `jit.compiled`, not yet called, use this compiler.

    `lines` are from `note_lines`. Its errors quote them, so splitting a line must recompile it.
    """
    function._compiler.pipeline_class = compiler
    # No variable has this name. The entry only adds the compiler and the lines to the cache key.
    function.locals = {"<checks>": (_source_digest(compiler), lines)}


@contextmanager
def compiling_alone() -> Iterator[None]:
    """Keep other threads from compiling, while the compilers of shared functions are changed."""
    with global_compiler_lock:
        yield


def check_helpers(functions: Iterable[Any], compiler: type) -> None:
    """Have a user's own numba functions use this compiler from now on, compiled already or not."""
    with global_compiler_lock:
        with_signatures = []
        for helper in functions:
            if not isinstance(helper, Dispatcher):
                for template in overloads_of(helper):
                    if template._jit_options.get("pipeline_class") is not compiler:
                        template._jit_options["pipeline_class"] = compiler
                        template._impl_cache.clear()
            elif helper._compiler.pipeline_class is not compiler:
                if not helper._can_compile:  # The user listed its signatures in the decorator.
                    with_signatures.append((helper, helper.nopython_signatures))
                helper._compiler.pipeline_class = compiler
                helper._cache = NullCache()  # Numba's cache could return the unchecked code.
                _replaced_code.append(dict(helper.overloads))
                helper._reset_overloads()
                helper._can_compile = True
        # Callees compile before their callers.
        for helper, signatures in reversed(with_signatures):
            for signature in signatures:
                helper.compile(signature)
            helper.disable_compile()


class _MistakeError(TypingError):  # type: ignore[misc]
    """A mistake that one of the passes below has found."""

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
