"""How users' jitted code is compiled: indices and recursion are checked, and errors have a line."""

import ctypes
import inspect
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

from llvmlite import ir
from numba.core import callconv, cgutils, lowering, types
from numba.core.caching import NullCache
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import register_pass
from numba.core.cpu import CPUContext
from numba.core.dispatcher import Dispatcher
from numba.core.ir import Loc
from numba.core.typed_passes import NativeLowering, NativeParforLowering

from daifugo.sim.compiler.fingerprint import fingerprint
from daifugo.sim.compiler.users import overloads_of

# The user's function behind each address that answers a question.
ORIGINS: dict[int, Any] = {}
# Half of a thread's usual stack.
_MAX_STACK = (1 if sys.platform == "win32" else 4) << 20
_replaced: list[object] = []  # Machine code that other code may still call.


@cache
def _stack_key() -> int:
    """The key of a word that each thread has for itself: where its recursion began, or 0."""
    key = int(ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))())
    ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(key))
    return key


class _Line(Loc):  # type: ignore[misc]
    def _raw_function_name(self) -> None:
        """Numba would guess the name from the nearest `def` on an earlier line."""


class _Convention(callconv.CPUCallConv):  # type: ignore[misc]
    """How one function raises and calls. Numba's own routines share it, with other builders."""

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
            loc, func_name = _Line(loc.filename, loc.line), self.lower.func_ir.func_id.func_name
        super().return_user_exc(builder, exc, exc_args, loc, func_name)

    def call_function(self, builder: Any, *args: Any, **keywords: Any) -> Any:
        if not (self.is_recursing and builder is self.lower.builder):
            return super().call_function(builder, *args, **keywords)
        word, pointer = cgutils.intp_t, cgutils.voidptr_t
        get, put = (
            cgutils.get_or_insert_function(builder.module, kind, f"PyThread_tss_{name}")
            for name, kind in (
                ("get", ir.FunctionType(pointer, [pointer])),
                ("set", ir.FunctionType(ir.IntType(32), [pointer, pointer])),
            )
        )
        key = self.context.add_dynamic_addr(builder, _stack_key(), "stack key")
        before, here = builder.call(get, [key]), cgutils.alloca_once(builder, ir.IntType(8))
        start = builder.select(cgutils.is_null(builder, before), here, before)
        used = builder.sub(builder.ptrtoint(start, word), builder.ptrtoint(here, word))
        with cgutils.if_unlikely(builder, builder.icmp_signed(">", used, word(_MAX_STACK))):
            self.return_user_exc(builder, RecursionError, ("the recursion is too deep",))
        builder.call(put, [key, start])
        result = super().call_function(builder, *args, **keywords)
        builder.call(put, [key, before])
        return result


class _Context(CPUContext):  # type: ignore[misc]
    call_conv: Any = None  # Numba's own cannot be set.


class _Lower(lowering.Lower):  # type: ignore[misc]
    def init(self) -> None:
        super().init()
        # The context is this function's own copy.
        self.context.__class__ = _Context
        self.convention = self.context.call_conv = _Convention(self)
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
class _Lowering(NativeLowering):  # type: ignore[misc]
    _name = "daifugo_lowering"
    lowering_class = _Lower


class CheckingCompiler(Compiler):  # type: ignore[misc]
    """Numba's pipeline with those checks."""

    def __init__(
        self, typing: Any, target: Any, library: Any, args: Any, result: Any, flags: Any, local: Any
    ) -> None:
        # Numba cannot raise from a parallel loop, and a run's own threads already fill the cores.
        flags.boundscheck, flags.auto_parallel = True, type(flags.auto_parallel)(False)
        super().__init__(typing, target, library, args, result, flags, local)

    def define_pipelines(self) -> list[Any]:
        pipelines: list[Any] = super().define_pipelines()
        for pipeline in pipelines:
            pipeline.passes[:] = [
                (_Lowering if step in (NativeLowering, NativeParforLowering) else step, about)
                for step, about in pipeline.passes
            ]
        return pipelines


@cache
def _source_of(compiler: type) -> str:
    modules = {inspect.getmodule(each) for each in compiler.__mro__}
    ours = sorted((m for m in modules if m and m.__name__.startswith("daifugo.")), key=str)
    return fingerprint([inspect.getsource(module) for module in ours]).digest


def checked(function: Any, compiler: type, lines: object) -> None:
    """Have a new function of `jit.compiled` use this compiler. Its errors hold those `lines`."""
    function._compiler.pipeline_class = compiler
    # No variable has this name. It makes both part of the key of the cached code.
    function.locals = {"<checks>": (_source_of(compiler), lines)}


def check_helpers(functions: Iterable[Any], compiler: type) -> None:
    """Have a user's own numba functions use this compiler from now on, compiled already or not."""
    with global_compiler_lock:
        fixed = []
        for helper in functions:
            if not isinstance(helper, Dispatcher):
                for template in overloads_of(helper):
                    if template._jit_options.get("pipeline_class") is not compiler:
                        template._jit_options["pipeline_class"] = compiler
                        template._impl_cache.clear()
            elif helper._compiler.pipeline_class is not compiler:
                if not helper._can_compile:  # It was given its signatures.
                    fixed.append((helper, helper.nopython_signatures))
                helper._compiler.pipeline_class = compiler
                helper._cache = NullCache()  # Numba's cache would not tell the two codes apart.
                _replaced.append(dict(helper.overloads))
                helper._reset_overloads()
                helper._can_compile = True
        for helper, signatures in reversed(fixed):  # Those that are called come first.
            for signature in signatures:
                helper.compile(signature)
            helper.disable_compile()
