"""Compiling a function that only other jitted code will call.

Numba gives every function its own optimised machine code and a wrapper for Python, and then links
it into each caller and does all that again. Here a callee stays as LLVM code, so machine code is
made only once, for the function that Python calls. Compiling the engine, `random` and `heuristic`
then takes 23 CPU seconds in place of 51, which is what this file's use of numba's insides buys.

A linkable function has both: machine code, and the unoptimised LLVM code that specialiser.py needs.
"""

from typing import Any

import llvmlite.binding as llvm
from llvmlite.ir import IntType
from numba import types
from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

from daifugo.sim.compiler.placeholders import through_placeholder

LINKING_VERSION = 6  # Raise it when this package makes other code, to outdate the disk cache.


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Numba still tidies each function by itself, which makes its callers about 3% faster."""

    def _optimize_final_module(self) -> None:
        """The caller optimises it, once it is linked in."""

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class _LinkableLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Has machine code of its own, but is linked in as it was before it was optimised."""

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for function in self._shared_module.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"  # Several callers may then link it in.
        super()._optimize_final_module()


def _register(context: Any, description: Any, library: Any) -> object:
    """Let callers link the library in. Gives the entry point by which numba then knows it."""
    # Numba insists on a built-in function as the entry point, and a real one would need the machine
    # code that this file saves. Each `{}.clear` is a new built-in function. It is never called.
    entry_point: object = {}.clear
    context.insert_user_function(entry_point, description, [library])
    return entry_point


def _short_loop_hint(module: Any) -> Any:
    """The LLVM metadata that keeps a loop from being vectorised, or unrolled by a guess."""
    no_unrolling = module.add_metadata(["llvm.loop.unroll.runtime.disable"])
    no_vectors = module.add_metadata(["llvm.loop.isvectorized", IntType(32)(1)])
    hint = module.add_metadata([no_unrolling, no_vectors])
    hint.operands = (hint, *hint.operands)  # LLVM requires it to name itself first.
    return hint


class LinkableLower(Lower):  # type: ignore[misc]
    """Writes code that callers can link in before it has been optimised."""

    def lower_assign(self, kind: Any, statement: Any) -> Any:
        # Numba writes the Python address of each function that is called, and never reads it. Left
        # in unoptimised code, that address would keep the code out of the disk cache.
        is_named = isinstance(statement.value, ir.Global | ir.FreeVar)
        if is_named and isinstance(kind, types.Dispatcher):
            return self.context.get_dummy_value()
        return super().lower_assign(kind, statement)

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        value = super().lower_expr(kind, expression)
        is_field = expression.op == "getattr"
        return through_placeholder(self.builder, kind, value) if is_field else value


class _CalleeLower(LinkableLower):
    def lower_normal_function(self, description: Any) -> None:
        # A callee's loops go over a few cards or seats. Keeping them rolled makes `expert` 2% faster.
        super().lower_normal_function(description)
        hint = _short_loop_hint(self.module)
        for block in self.function.blocks:
            if block.terminator.opname == "br":
                block.terminator.set_metadata("llvm.loop", hint)


@register_pass(mutates_CFG=True, analysis_only=False)
class LinkableLowering(NativeLowering):  # type: ignore[misc]
    _name = "daifugo_linkable_lowering"
    lowering_class = LinkableLower

    def run_pass(self, state: Any) -> bool:
        state.library = _LinkableLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().run_pass(state)


@register_pass(mutates_CFG=True, analysis_only=False)
class _LinkOnlyLowering(NativeLowering):  # type: ignore[misc]
    _name = "daifugo_link_only_lowering"
    lowering_class = _CalleeLower

    def run_pass(self, state: Any) -> bool:
        context, flags = state.targetctx, state.flags
        state.library = _LinkOnlyLibrary(context.codegen(), state.func_id.func_qualname)
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        super().run_pass(state)
        state.cr = state.cr._replace(cfunc=_register(context, state.cr.fndesc, state.library))
        return True


def replace_lowering(pipelines: list[Any], old: tuple[type, ...], new: type) -> list[Any]:
    for pipeline in pipelines:
        pipeline.passes[:] = [
            (new if step in old else step, about) for step, about in pipeline.passes
        ]
    return pipelines


class LinkableCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        return replace_lowering(super().define_pipelines(), (NativeLowering,), LinkableLowering)


class LinkOnlyCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        return replace_lowering(super().define_pipelines(), (NativeLowering,), _LinkOnlyLowering)


def link_only_state(compiled: Any) -> tuple[Any, ...]:
    """What the disk cache keeps of such a function."""
    description = compiled.fndesc
    description.typemap = description.calltypes = None  # These are large, and no longer needed.
    bitcode = compiled.library._get_module_for_linking().as_bitcode()
    return compiled.library.name, bitcode, description, compiled.signature


def link_only_result(
    context: Any, name: str, bitcode: bytes, description: Any, signature: Any
) -> Any:
    """The compiled function again, from its `link_only_state`."""
    library = _LinkOnlyLibrary(context.codegen(), name)
    library._shared_module, library._finalized = llvm.parse_bitcode(bitcode), True
    known = {
        "entry_point": _register(context, description, library),
        "fndesc": description,
        "library": library,
        "signature": signature,
        "target_context": context,
        "typing_context": context.typing_context,
        "objectmode": False,
    }
    return CompileResult(**dict.fromkeys(CompileResult._fields) | known)
