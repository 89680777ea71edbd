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
