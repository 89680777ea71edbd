"""How an argument that is declared once becomes a Python keyword and a command's option.

A request is a dataclass, and each field's type is `Annotated` with a `Keyword`, an `Operand` or an
`Option`. `takes` makes the public function from it, and `options_of` the command's parameters.
requests.py has the requests.
"""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, Field, dataclass, fields
from typing import Any, ParamSpec, Self, TypeAlias, TypeVar

import click

from daifugo.sim.errors import true_or_false
from daifugo.sim.language import tr
from daifugo.sim.numerals import as_integer

P = ParamSpec("P")
R = TypeVar("R", bound="Request")
T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
# Takes an argument's name and value, and gives the value to use or raises an InputError.
Check: TypeAlias = Callable[[str, Any], Any]


class Keyword:
    """An argument that only Python has. `doc` describes it in the function's `help()`."""

    def __init__(self, doc: str, check: Check | None = None) -> None:
        self.doc, self.check = doc, check


class Operand(Keyword):
    """An argument that the command takes by position. `settings` are for `click.argument`."""

    def __init__(self, metavar: str, doc: str, **settings: Any) -> None:
        super().__init__(doc)
        self.settings = {"metavar": metavar, **settings}


class Option(Keyword):
    """An argument that the command takes as an option. `settings` are for `click.option`.

    help: for `--help`, and for Python's `help()` too unless there is a `doc`.
    flag: the option, if it is not the field's name with dashes.
    check: is applied when the request is made. A `bool` needs none.
    in_design: any value but the default goes into the run's `design`. The `Batch` finds it there,
        and so do `resume`, `replay` and the command that repeats the run.
    in_flags: whether `Request.flags` gives it.
    """

    def __init__(
        self,
        help: str,
        metavar: str | None = None,
        *,
        doc: str | None = None,
        flag: str | None = None,
        check: Check | None = None,
        in_design: bool = False,
        in_flags: bool = True,
        **settings: Any,
    ) -> None:
        super().__init__(doc or help, check)
        self.flag, self.in_design, self.in_flags = flag, in_design, in_flags
        self.settings = {"help": help, "metavar": metavar, **settings}


@dataclass
class Request:
    """All that one call or command asks for."""

    def __post_init__(self) -> None:
        for field, declared in _declarations(type(self)):
            if check := true_or_false if _type_of(field) is bool else declared.check:
                setattr(self, field.name, check(field.name, getattr(self, field.name)))

    @classmethod
    def from_command(cls, parsed: Mapping[str, Any]) -> Self:
        """The request among the values that click has parsed. A command always shows progress."""
        values = {"progress": True, **parsed}
        given = {field.name: values.get(field.name) for field in fields(cls)}
        return cls(**{name: value for name, value in given.items() if value not in (None, ())})

    def design(self) -> dict[str, Any]:
        """The entries that the options add to a run's design."""
        return {
            field.name: getattr(self, field.name)
            for field, declared in _declarations(type(self))
            if isinstance(declared, Option) and declared.in_design
            if getattr(self, field.name) != field.default
        }

    def flags(self) -> dict[str, Any]:
        """The options that repeat the result, less the rules, as `command_words` takes them."""
        return {
            (declared.flag or field.name).removeprefix("--"): getattr(self, field.name)
            for field, declared in _declarations(type(self))
            if isinstance(declared, Option) and declared.in_flags
        }


def _declarations(request: Any) -> Iterator[tuple[Field[Any], Keyword]]:
    """The fields of a request's class: its own, and then those that it shares with others."""
    own = inspect.get_annotations(request)
    field: Any
    for field in sorted(fields(request), key=lambda field: field.name not in own):
        yield field, field.type.__metadata__[0]


def _type_of(field: Any) -> Any:
    """A field's type without its declaration. One that is written in quotes stays text."""
    bare = field.type.__origin__
    return getattr(bare, "__forward_arg__", bare)


def takes(request: Callable[P, R]) -> Callable[[Callable[[R], T]], Callable[P, T]]:
    """Turn a function of one request into a function of the request's fields.

    Type checkers and `help()` both see those fields as its parameters.
    """

    def decorate(function: Callable[[R], T]) -> Callable[P, T]:
        parameters, declared = inspect.signature(request).parameters, list(_declarations(request))
        signature = inspect.signature(function).replace(
            parameters=[parameters[f.name].replace(annotation=_type_of(f)) for f, _ in declared]
        )

        @functools.wraps(function, assigned=("__module__", "__name__", "__qualname__"))
        def public(*args: P.args, **kwargs: P.kwargs) -> T:
            try:
                signature.bind_partial(*args, **kwargs)  # A misspelt name goes before a lack.
                signature.bind(*args, **kwargs)
            except TypeError as error:  # The request's own error would name its class.
                raise TypeError(f"{function.__name__}(): {error}") from None
            return function(request(*args, **kwargs))

        described = "\n".join(f"{field.name}: {each.doc}" for field, each in declared)
        public.__doc__ = f"{inspect.getdoc(function)}\n\n{described}"
        vars(public)["__signature__"] = signature
        return public

    return decorate


def options_of(request: type[Request], *only: str, **changes: dict[str, Any]) -> Callable[[F], F]:
    """Give a click command the request's operands and options, or `only` those that are named.

    `changes` are click settings, by field, in which this command differs from the declaration.
    """

    def decorate(command: F) -> F:
        for field, declared in reversed(list(_declarations(request))):
            if only and field.name not in only:
                continue
            if isinstance(declared, Operand):
                command = click.argument(field.name, **declared.settings)(command)
            elif isinstance(declared, Option):
                flag = declared.flag or "--" + field.name.replace("_", "-")
                settings = _implied_settings(field, declared) | declared.settings
                settings |= changes.get(field.name, {})
                command = click.option(flag, field.name, **settings)(command)
        return command

    return decorate


def _implied_settings(field: Field[Any], option: Option) -> dict[str, Any]:
    """What the field's type and default tell click."""
    if _type_of(field) is bool:
        return {"is_flag": True}
    if field.default is MISSING:
        return {"required": True}
    if field.default and not option.settings.get("multiple"):
        return {"default": field.default, "show_default": True}
    return {}


class _Count(click.ParamType):  # type: ignore[type-arg]
    """A whole number as people write large ones: 1000000, 1,000,000, 1e6, 1M or 100万."""

    name = "n"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number = as_integer(value)
        if number is None:
            message = tr("{value!r} is not a whole number, such as 1000000 or 1e6.", value=value)
            self.fail(message, param, ctx)
        return number


COUNT = _Count()


def settings(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[Any]:
    """The callback that turns each KEY=VALUE of an option into a `Setting`."""
    from daifugo.sim.rules.spelling import parse_setting

    return [parse_setting(text, f"{param.opts[0]} {text}") for text in texts]
