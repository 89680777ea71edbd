"""Commands as they are printed for a user to paste into a shell."""

import re
import shlex
import sys
from collections.abc import Iterable, Sequence

# Both Windows shells pass these characters on as they are. PowerShell splits a bare word at
# a comma, and splits one that starts with "-" at a dot or a colon.
_BARE_ON_WINDOWS = re.compile(r"-[\w-]*|[\w./\\][\w./\\:=+-]*")


def command_words(
    command: str, operands: Sequence[str] = (), *, rules: Sequence[str], **options: object
) -> list[str]:
    """The words that follow `daifugo` in any command that plays or trains.

    `rules` is from `RuleFamily.arguments`. An option that is None or False is left out, True
    gives the bare flag, and a list gives the option once for each of its values.
    """
    words = [command, *operands, *rules]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            for each in value if isinstance(value, list) else [value]:
                words += [flag, str(each)]
    return without_clashes(words)


def without_clashes(words: Sequence[str]) -> list[str]:
    """A sweep refuses `--set` for an option that it crosses, so that is given with `--base`.

    The value cannot be dropped: the base rules are stored, and the cells follow from them.
    """
    if "--one-at-a-time" in words:
        return list(words)
    names = [word.partition("=")[0] for word in words[1:]] + [""]
    flags = list(zip(words, names, strict=True))
    varied = {name for flag, name in flags if flag == "--vary"}
    return ["--base" if flag == "--set" and name in varied else flag for flag, name in flags]


def command_line(words: Iterable[str]) -> str:
    """The words as one line, quoted for this platform's shell."""
    if sys.platform == "win32":
        return " ".join(_quoted_for_windows(word) for word in words)
    return shlex.join(words)


def _quoted_for_windows(word: str) -> str:
    """A word in double quotes, the only kind that both cmd.exe and PowerShell take."""
    if _BARE_ON_WINDOWS.fullmatch(word):
        return word
    # A program reads backslashes before a quote as escapes, so those are doubled.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word)
    return '"' + escaped.replace('"', '""') + '"'
