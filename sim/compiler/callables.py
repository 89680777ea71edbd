"""Python objects that jitted code can call. There, each is only a number: its `_label`."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.imputils import lower_constant
from numba.extending import intrinsic, lower_builtin, models, overload_method, register_model


class LabelType(types.Type):  # type: ignore[misc]
    """The numba type of such an object."""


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
