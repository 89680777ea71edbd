"""Commands for a user to paste into a shell: their arguments, and each platform's quoting."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Sequence

from daifugo.sim.errors import printable
from daifugo.sim.language import tr

# Both Windows shells pass these characters on as they are. PowerShell splits a bare argument
# at a comma, and splits one that starts with "-" at a dot or a colon.
_BARE_ON_WINDOWS = re.compile(r"-[\w-]*|[\w./\\][\w./\\:=+-]*")


def command_words(
    command: str, operands: Sequence[str] = (), /, *, rules: Sequence[str], **options: object
) -> list[str]:
    """The arguments that follow `daifugo` in any command that plays or trains.

    `rules` is from `RuleFamily.arguments`. An option that is None or False is left out, True
    gives the bare flag, and a list gives the option once for each of its values.
    """
    arguments = [command, *operands, *rules]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            arguments.append(flag)
        elif value is not None and value is not False:
            for each in value if isinstance(value, list) else [value]:
                arguments += [flag, str(each)]
    return _without_clashes(arguments)


def _without_clashes(arguments: Sequence[str]) -> list[str]:
    """A sweep refuses `--set` for an option that it crosses, so that is given with `--base`.

    The value cannot be dropped: the base rules are stored, and the cells follow from them.
    """
    if arguments[0] != "sweep" or "--one-at-a-time" in arguments:
        return list(arguments)
    # Pair each argument with the option that the next one names, as in --set jokers=2.
    names = [argument.partition("=")[0] for argument in arguments[1:]] + [""]
    pairs = list(zip(arguments, names, strict=True))
    varied = {name for flag, name in pairs if flag == "--vary"}
    return ["--base" if flag == "--set" and name in varied else flag for flag, name in pairs]


def command_line(arguments: Iterable[str]) -> str:
    """The arguments as one line, quoted for this platform's shell."""
    if sys.platform == "win32":
        return " ".join(_quoted_for_windows(argument) for argument in arguments)
    return " ".join(_quoted_for_posix(argument) for argument in arguments)


def how_to_repeat(arguments: Sequence[str] | None, games: int, seed: int) -> str:
    """The command for games that are not stored. There are no `arguments` if it needs Python."""
    if arguments is not None:
        return command_line(["daifugo", *arguments])
    return tr(
        "This run used a Python object as a strategy, so no command repeats it. Make the "
        "same call in Python, with games={games}, seed={seed}.",
        games=games,
        seed=seed,
    )


def _quoted_for_posix(argument: str) -> str:
    """A character that cannot be printed, such as a tab, goes as its bytes in `$'...'`."""
    if printable(argument) == argument:
        return shlex.quote(argument)

    def escaped(character: str) -> str:
        if printable(character) == character and character not in "\\'":
            return character
        return "".join(f"\\{byte:03o}" for byte in os.fsencode(character))

    return "$'" + "".join(map(escaped, argument)) + "'"


def _quoted_for_windows(argument: str) -> str:
    """An argument in double quotes, the only kind that both cmd.exe and PowerShell take."""
    if _BARE_ON_WINDOWS.fullmatch(argument):
        return argument
    # A program reads backslashes before a quote as escapes, so those are doubled.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", argument)
    return '"' + escaped.replace('"', '""') + '"'
