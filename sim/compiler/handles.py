"""Python objects that are only one integer in jitted code.

A `Handle` is an address. Its properties and methods work alike in jitted code and in plain Python,
they cost nothing to reach, and the record behind them stays out of sight. An object of a
`callable_type` is its `_label`, and jitted code can call it.
"""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.imputils import lower_constant
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    overload_attribute,
    overload_method,
    register_model,
    unbox,
)

from daifugo.sim.compiler.dependencies import fingerprint
from daifugo.sim.compiler.jit import compiled
from daifugo.sim.compiler.linking import LinkOnlyCompiler

_INLINED = {
    "forceinline": True,
    "_nrt": True,
    "error_model": "numpy",
    "pipeline_class": LinkOnlyCompiler,
}


class Handle:
    """An address, for a subclass to give properties and methods to. See `handle_type`."""

    def __init__(self, address: int, owner: object) -> None:
        self._address = address
        self._owner = owner  # Holding the owner keeps the memory at the address alive.


class HandleType(types.Type):  # type: ignore[misc]
    """The numba type of a `Handle`."""


@register_model(HandleType)  # type: ignore[untyped-decorator]
def _model(manager: Any, kind: Any) -> Any:
    return models.PrimitiveModel(manager, kind, ir.IntType(64))


@unbox(HandleType)  # type: ignore[untyped-decorator]
def _unbox(kind: Any, instance: Any, context: Any) -> Any:
    address = context.pyapi.object_getattr_string(instance, "_address")
    integer = context.pyapi.long_as_longlong(address)
    context.pyapi.decref(address)
    return NativeValue(integer)


def handle_type(cls: type[Handle]) -> Any:
    """Compile every member of the class, and give its numba type. Call this for one class only."""
    members = {
        name: member
        for name, member in vars(cls).items()
        if isinstance(member, property | FunctionType) and not name.startswith("__")
    }
    for name, member in members.items():
        if isinstance(member, property):
            getter: Any = member.fget
            overload_attribute(HandleType, name, jit_options=_INLINED)(_typer(getter))
            setattr(cls, name, property(compiled(getter), doc=member.__doc__))
        else:
            overload_method(HandleType, name, jit_options=_INLINED)(_typer(member))
            setattr(cls, name, compiled(member))
    # The type's name holds the members' fingerprint, so editing one recompiles its callers.
    kind = HandleType(f"{cls.__name__}_{fingerprint(members).digest}")
    cls._numba_type_ = kind  # type: ignore[attr-defined]
    return kind


def handle_at(kind: Any) -> Any:
    """Make the jitted function that gives the instance at an address."""

    def at(context: Any, address: Any) -> Any:
        return kind(types.int64), lambda context, builder, signature, args: args[0]

    return intrinsic(at)


def _typer(function: Any) -> Callable[..., Any]:
    """An overload that compiles `function` itself, whatever the types of its arguments."""
    return wraps(function)(lambda *args, **kwargs: function)


class LabelType(types.Type):  # type: ignore[misc]
    """The numba type of an object that jitted code knows by its `_label`, and can call."""


register_model(LabelType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.IntType(64))
)
lower_constant(LabelType)(
    lambda context, builder, kind, value: context.get_constant(types.int64, value._label)
)


def _call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Numba types a call by the `__call__` method, but looks for its code under the type."""
    return context.get_function((LabelType, "__call__"), signature)(builder, args)


lower_builtin(LabelType, LabelType, types.VarArg(types.Any))(_call)


def _label_of(context: Any, instance: Any) -> Any:
    return types.int64(instance), lambda context, builder, signature, args: args[0]


label_of: Any = intrinsic(_label_of)


def callable_type(name: str, typer: Any) -> Any:
    """The numba type for a class of such objects. `typer` is the overload of their call."""
    overload_method(LabelType, "__call__")(typer)
    return LabelType(name)
