"""How Python becomes machine code here: decorators, records, pointers and the disk cache.

Numba's private names are listed here, to be checked when numba is upgraded. All are under
`numba.core`, and those that start with a dot are attributes of its objects.

cache.py         bytecode.FunctionIdentity._unique_ids, caching.NullCache, config, runtime.rtsys,
                 compiler.CompileResult (._rebuild, ._reduce), serialize.dumps
checks.py        caching.NullCache, callconv.CPUCallConv, cgutils, compiler.Compiler, compiler_lock,
                 compiler_machinery, cpu.CPUContext, dispatcher.Dispatcher (._cache, ._can_compile,
                 ._compiler, ._reset_overloads), ir, ir.Loc (._raw_function_name), ir_utils,
                 typed_passes, untyped_passes, ._definitions, and an overload's ._impl_cache and
                 ._jit_options
dependencies.py  dispatcher.Dispatcher, extending._Intrinsic (._defn), a jitclass's .class_type,
                 typing.templates.builtin_registry, and an overload's ._jit_options and
                 ._overload_func
handles.py       imputils.lower_constant, ._numba_type_, and the option _nrt
jit.py           compiler.Compiler, registry.CPUDispatcher (._cache, ._compiler, .get_call_template,
                 .get_overload), and the option _nrt
lanes.py         cgutils, as in vectors.py
linking.py       codegen.JITCodeLibrary (the steps of .finalize, ._shared_module), compiler.Compiler,
                 compiler.CompileResult, compiler_machinery, ir, lowering.Lower,
                 typed_passes.NativeLowering
native.py        cgutils, a context's .call_conv, and a compiled function's .fndesc and .library
placeholders.py  cgutils, and a context's .call_conv
readonly.py      cgutils, typing.templates.AttributeTemplate, ._getvalue, ._numba_type_
records.py       ._getvalue
specialiser.py   compiler_lock, registry.cpu_target, a codegen's ._create_empty_module, ._engine._ee
                 and ._tm, and a library's ._final_module, ._get_module_for_linking and
                 ._optimize_final_module

Outside it, strategies/api uses ._numba_type_, and sim/jobs and sim/runner use event.
"""
