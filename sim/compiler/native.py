"""Machine operations that numba has no Python spelling for. All work in jitted code only."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

_WORD = ir.IntType(64)
_ZERO_IS_DEFINED = ir.Constant(ir.IntType(1), 0)
_THREE_WORDS = (types.int64,) * 3


def _instruction(generate: Callable[[Any, Any], Any]) -> Callable[[int], int]:
    """A function of one word that compiles to what `generate(builder, word)` emits."""

    def typer(context: Any, word: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return generate(builder, args[0])

        return types.int64(types.int64), lower

    return cast(Callable[[int], int], intrinsic(typer))


def _load_afresh(builder: Any, address: Any) -> Any:
    return builder.load_atomic(builder.inttoptr(address, _WORD.as_pointer()), "monotonic", 8)


popcount = _instruction(lambda builder, word: builder.ctpop(word))
trailing_zeros = _instruction(lambda b, word: b.cttz(word, _ZERO_IS_DEFINED))
leading_zeros = _instruction(lambda b, word: b.ctlz(word, _ZERO_IS_DEFINED))
# Reads the word at an address that another thread writes to.
peek = _instruction(_load_afresh)


def _unsigned(context: Any, number: Any) -> Any:
    return types.uint64(types.int64), lambda context, builder, signature, args: args[0]


# For an index. Numba would otherwise test each for being negative, to count from the end.
unsigned: Callable[[int], int] = intrinsic(_unsigned)


def _either(context: Any, condition: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(context.is_true(builder, condition, args[0]), *args[1:])
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(condition, types.int64, types.int64), generate


# `a if condition else b` with no jump, for a condition that the processor could not guess.
either: Callable[[int, int, int], int] = intrinsic(_either)


def _has_deposit(context: Any) -> bool:
    _, processor, features = context.codegen().magic_tuple()
    # Before Zen 3, AMD's takes a step for each bit.
    return "+bmi2" in features and not processor.startswith(("bdver", "znver1", "znver2"))


def _ask_for_deposit(context: Any) -> Any:
    return types.boolean(), lambda context, *_: context.get_constant(
        types.boolean, _has_deposit(context)
    )


def _deposit(context: Any, bits: Any, places: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not _has_deposit(context):
            return _WORD(0)
        kind = ir.FunctionType(_WORD, [_WORD] * 2)
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64"), args
        )

    return types.int64(types.int64, types.int64), generate


# Spreads the low bits of a word over the set bits of another. Use it only if `has_deposit()`.
deposit: Callable[[int, int], int] = intrinsic(_deposit)
has_deposit: Callable[[], bool] = intrinsic(_ask_for_deposit)


def _call(context: Any, address: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        convention = context.call_conv
        kind = convention.get_function_type(types.int64, _THREE_WORDS)
        function = builder.inttoptr(args[0], kind.as_pointer())
        status, result = convention.call_function(
            builder, function, types.int64, _THREE_WORDS, args[1:]
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(types.int64, *_THREE_WORDS), generate


# Calls the jitted function at an address. Unlike a cfunc, it lets exceptions through.
call: Callable[[int, int, int, int], int] = intrinsic(_call)


def entry_point(function: Any) -> int:
    """Compile a jitted function of three words, and give the address that `call` takes."""
    function.compile(types.int64(*_THREE_WORDS))
    result = function.overloads[_THREE_WORDS]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _call_c(context: Any, address: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_WORD, [_WORD] * 3)
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.int64(types.int64, *_THREE_WORDS), generate


# The same for a C function, such as a ctypes callback into Python.
call_c: Callable[[int, int, int, int], int] = intrinsic(_call_c)
