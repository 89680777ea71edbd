"""The decorators that compile: `jit`, `subroutine`, `kernel` and `compiled`."""

import gc
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

from numba import config, typeof, types
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

from daifugo.sim.compiler.cache import CodeCache, LinkOnlyCache
from daifugo.sim.compiler.linking import LinkOnlyCompiler
from daifugo.sim.errors import InputError
from daifugo.sim.language import tr

F = TypeVar("F", bound=Callable[..., Any])


def require_jit() -> None:
    """The engine is partly written in LLVM's instructions, so it cannot run as plain Python."""
    if config.DISABLE_JIT:
        raise InputError(
            tr(
                "NUMBA_DISABLE_JIT is set, but daifugo's engine runs only when compiled. Unset it. "
                "To step through a strategy in a debugger, write @strategy(jit=False), and take "
                "@numba.njit off its helpers."
            )
        )


class Dispatcher(CPUDispatcher):  # type: ignore[misc]
    """A jitted function of this package, or a strategy's. It uses the cache of cache.py."""

    def compile(self, signature: Any) -> Any:
        require_jit()
        # Python's searches for garbage among numba's many objects would take 8% of the time.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile(signature)
        finally:
            if was_collecting:
                gc.enable()

    def get_call_template(self, args: Any, kws: Any) -> Any:
        # Numba would compile a function again for each constant that it is called with.
        args = [types.unliteral(arg) for arg in args]
        kws = {name: types.unliteral(kind) for name, kind in kws.items()}
        return CPUDispatcher.get_call_template(self._callee, args, kws)

    def get_overload(self, signature: Any) -> Any:
        return CPUDispatcher.get_overload(self._callee, signature)

    @cached_property
    def _callee(self) -> Any:
        """The dispatcher that serves calls from jitted code, while this one serves Python's.

        It makes no machine code or Python wrapper of its own, and so compiles far sooner.
        """
        if self._compiler.pipeline_class is not Compiler:  # Our own pipelines make linkable code.
            return self
        callee = CPUDispatcher(self.py_func, {}, self.targetoptions, LinkOnlyCompiler)
        callee._cache = LinkOnlyCache(self)
        return callee

    def __reduce__(self) -> Any:
        """Our own functions are pickled by name, so that a cluster's workers use their cached code."""
        if self.py_func.__module__.startswith("daifugo."):
            return self.py_func.__qualname__
        return super().__reduce__()

    def enable_caching(self) -> None:
        self._cache = CodeCache(self)


def compiled(function: F, compiler: type = Compiler, **options: Any) -> F:
    """Compile `function` when it is first used, or load it from the cache.

    As in numpy, a division by zero does not raise, unless `options` say otherwise.
    """
    options = {"nopython": True, "no_cfunc_wrapper": True, "error_model": "numpy", **options}
    dispatcher = Dispatcher(function, locals={}, targetoptions=options, pipeline_class=compiler)
    dispatcher.enable_caching()
    return cast(F, dispatcher)


def jit(function: F) -> F:
    """Engine code: inlined into its callers, with no allocation and no reference counting."""
    return compiled(function, forceinline=True, _nrt=False)


def subroutine(function: F) -> F:
    """Like `jit`, but large or seldom reached, so it stays out of its callers' loops."""
    return compiled(function, forceinline=False, _nrt=False)


def kernel(function: F) -> F:
    """A long loop that Python calls. It lets other threads run."""
    return compiled(function, forceinline=False, _nrt=False, nogil=True)


def is_compiled(function: Any, *arguments: object) -> bool:
    """Whether a call with these arguments would find its code, in memory or in the disk cache."""
    signature = tuple(map(typeof, arguments))
    return signature in function.overloads or function._cache.has(signature, function.targetctx)


def digest_of(function: Any) -> str | None:
    """What identifies a function's code, or None if that rests on something that cannot be read."""
    digest, complete = function._cache._fingerprint
    return digest if complete else None


def in_python(function: F) -> F:
    """A jitted function as plain Python, for a few calls that are not worth compiling for."""
    return cast(Any, function).py_func
