"""The `--lang` option, and help and click's own messages in the language that it chooses."""

import copy
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import click

from daifugo.sim.language import LANGUAGES, current_language, tr, translatable

C = TypeVar("C", bound=click.Command)

# This option only declares --lang to click. `language_asked_for` reads its value.
lang_option = click.option(
    "--lang",
    metavar="en|ja",
    expose_value=False,
    help="The language.  [default: $DAIFUGO_LANG, or en]",
)

# These are the messages of click's that our commands can show. Some differ between its versions.
CLICK_MESSAGES = (
    translatable("Usage:"),
    translatable("Options"),
    translatable("Commands"),
    translatable("required"),
    translatable("default: {default}"),
    translatable("Show this message and exit."),
    translatable("Try '{command} {option}' for help."),
    translatable("Aborted!"),
    translatable("Missing command."),
    translatable("Missing argument"),
    translatable("Missing option"),
    translatable("No such command {name!r}."),
    translatable("No such option {name!r}."),
    translatable("No such option: {name}"),
    translatable("Did you mean {possibility}?"),
    translatable("(Did you mean one of: {possibilities}?)"),
    translatable("(Possible options: {possibilities})"),
    translatable("Got unexpected extra argument ({args})"),
    translatable("Got unexpected extra arguments ({args})"),
    translatable("Option {name!r} does not take a value."),
    translatable("Option {name!r} requires an argument."),
    translatable("Invalid value: {message}"),
    translatable("Invalid value for {param_hint}: {message}"),
    translatable("{value!r} is not a valid {number_type}."),
    translatable("{value!r} is not one of {choices}."),
)

# A line may break after an ASCII word or any other character, but not before closing punctuation.
_UNBREAKABLE = re.compile(r"[「（]?(?:[!-~]+|.)[、。」）ー]* *")


def language_asked_for(arguments: Sequence[str]) -> str:
    """The language that the last `--lang` names, or else the current one.

    It is read before click parses the arguments, because click may stop at `--help` or at a
    mistake before it reaches `--lang`.
    """
    asked = current_language()
    remaining = iter(arguments)
    for argument in remaining:
        if argument == "--":
            break
        if argument == "--lang":
            asked = next(remaining, asked)
        elif argument.startswith("--lang="):
            asked = argument.removeprefix("--lang=")
    if asked in LANGUAGES:  # The usual spellings do not wait for pydantic to be imported.
        return asked
    from daifugo.sim.rules.spelling import find_language

    return find_language(asked)


def translated(command: C) -> C:
    """A copy of the command, and of its subcommands, with help in the current language."""
    command = copy.copy(command)
    command.help = tr(command.help or "")
    if current_language() == "ja":  # Click finds only an English sentence's end.
        first_sentence, full_stop, _ = command.help.partition("。")
        command.short_help = first_sentence + full_stop
    command.params = [copy.copy(parameter) for parameter in command.params]
    for parameter in command.params:
        if isinstance(parameter, click.Option) and parameter.help:
            parameter.help = tr(parameter.help)
    if isinstance(command, click.Group):
        command.commands = {name: translated(each) for name, each in command.commands.items()}
    return command


@contextmanager
def click_in_language(language: str) -> Iterator[None]:
    """Have click take its messages from our catalogue, and wrap Japanese help to the terminal.

    Click asks gettext, which follows the locale and reads only compiled catalogues. It has no hook
    for another source, so the functions that its modules imported are replaced for the while.
    """
    if language == "en":
        yield
        return
    replacements = {"_": tr, "ngettext": _tr_plural, "wrap_text": _wrap_japanese}
    modules = (
        click.core,
        click.decorators,
        click.exceptions,
        click.formatting,
        click.parser,
        click.types,
    )
    originals = [
        (module, name, vars(module)[name])
        for module in modules
        for name in replacements
        if name in vars(module)
    ]
    for module, name, _ in originals:
        setattr(module, name, replacements[name])
    try:
        yield
    finally:
        for module, name, original in originals:
            setattr(module, name, original)


def _tr_plural(singular: str, plural: str, count: int) -> str:
    return tr(singular if count == 1 else plural)


def _wrap_japanese(
    text: str,
    width: int = 78,
    initial_indent: str = "",
    subsequent_indent: str = "",
    preserve_paragraphs: bool = False,
) -> str:
    """Like `click.wrap_text`, for text that has no spaces and whose characters are two cells wide."""
    lines = []
    indent = initial_indent
    for paragraph in text.split("\n"):
        line = indent
        for piece in _UNBREAKABLE.findall(paragraph):
            if line != indent and _cells(line + piece.rstrip()) > width:
                lines.append(line.rstrip())
                line = subsequent_indent
            line += piece
        lines.append(line.rstrip())
        indent = subsequent_indent
    return "\n".join(lines)


def _cells(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
