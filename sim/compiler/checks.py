"""How users' jitted code is compiled: indices and recursion are checked, and errors have a line."""

import ctypes
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import callconv, cgutils
from numba.core.caching import NullCache
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import register_pass
from numba.core.cpu import CPUContext
from numba.core.dispatcher import Dispatcher
from numba.core.ir import Loc
from numba.core.typed_passes import NativeLowering, NativeParforLowering

from daifugo.sim.compiler.fingerprint import fingerprint
from daifugo.sim.compiler.linking import LinkableLower, LinkableLowering, replace_lowering
from daifugo.sim.compiler.users import overloads_of
from daifugo.sim.language import translatable

# This maps the address of a compiled answer to the user's function, for error messages.
ORIGINS: dict[int, Any] = {}
_MIB = 1 << 20
_TOO_DEEP = translatable("the recursion is too deep")
_replaced_code: list[object] = []  # Old machine code stays alive, since it may still be called.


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


class _LineOnly(Loc):  # type: ignore[misc]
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
            loc, func_name = _LineOnly(loc.filename, loc.line), self.lower.func_ir.func_id.func_name
        super().return_user_exc(builder, exc, exc_args, loc, func_name)

    def call_function(self, builder: Any, *args: Any, **keywords: Any) -> Any:
        if not (self.is_recursing and builder is self.lower.builder):
            return super().call_function(builder, *args, **keywords)
        integer, pointer = cgutils.intp_t, cgutils.voidptr_t
        get, put = (
            cgutils.get_or_insert_function(builder.module, kind, f"PyThread_tss_{name}")
            for name, kind in (
                ("get", ir.FunctionType(pointer, [pointer])),
                ("set", ir.FunctionType(ir.IntType(32), [pointer, pointer])),
            )
        )
        key = self.context.add_dynamic_addr(builder, _recursion_start_key(), "stack key")
        # The stack grows downwards, so it has used the distance from the first recursive call.
        before, here = builder.call(get, [key]), cgutils.alloca_once(builder, ir.IntType(8))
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

    `lines` are its line numbers. Its errors quote them, so moving a line must recompile it.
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
        for helper, signatures in reversed(
            with_signatures
        ):  # Callees compile before their callers.
            for signature in signatures:
                helper.compile(signature)
            helper.disable_compile()
