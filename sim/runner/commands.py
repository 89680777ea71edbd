"""Commands as they are printed for a user to paste into a shell."""

import re
import shlex
import sys
from collections.abc import Iterable

# Both Windows shells pass these characters on as they are. PowerShell splits a bare word at
# a comma, and splits one that starts with "-" at a dot or a colon.
_BARE_ON_WINDOWS = re.compile(r"-[\w-]*|[\w./\\][\w./\\:=+-]*")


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
