"""Rule files: flat TOML, `base = "federation"` and then options.

They are read a statement at a time, to name the line of a wrong value and to take what people
write but TOML forbids (`都落ち = なし`).
"""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from daifugo.sim.errors import InputError
from daifugo.sim.rules.options import about, allowed_values
from daifugo.sim.rules.spelling import Setting, parse_setting, plain
from daifugo.sim.textfile import read_text

MAX_CHARACTERS = 100_000

# Brackets and line breaks mean nothing inside a string or a comment, so each is one token.
_TOKEN = re.compile(
    r"""
      (?<!\\) "{3} (?:\\.|[^\\])*? "{3,5}  # A basic string of several lines.
    | '{3} .*? '{3,5}                      # A literal string of several lines.
    | (?<!\\) " (?:\\[^\n]|[^"\\\n])* "    # A basic string.
    | ' [^'\n]* '                          # A literal string.
    | [#＃] [^\n]*                         # A comment.
    | .
    """,
    re.VERBOSE | re.DOTALL,
)


def read_rule_file(path: Path) -> list[Setting]:
    settings = []
    for statement, where in _statements(read_text(path, MAX_CHARACTERS), path):
        typed = " ".join(plain(line).partition("#")[0] for line in statement.split("\n")).strip()
        if typed.startswith("["):
            raise InputError(f"{where}: a rule file has no [sections]. Delete this line.")
        if typed:
            settings.append(_as_toml(statement, where) or parse_setting(typed, where))
    if not settings:
        raise InputError(f'{path} sets nothing. Start it with a line such as base = "federation".')
    return settings


def _statements(text: str, path: Path) -> Iterator[tuple[str, str]]:
    """Each line, with the later ones that its list or string runs on to, and where it starts."""
    statement, line, open_lists = "", 1, 0
    for token in _TOKEN.findall(text + "\n"):
        statement += token
        open_lists += (token in "[［") - (token in "]］")
        if token == "\n" and open_lists <= 0:
            yield statement, f"{path}, line {line}"
            statement, line, open_lists = "", line + statement.count("\n"), 0
    if statement:
        raise InputError(f"{path}, line {line}: this list is never closed. Add a ].")


def _as_toml(statement: str, where: str) -> Setting | None:
    """The setting, if the statement is valid TOML."""
    try:
        ((key, value),) = tomllib.loads(statement, parse_float=_decimal).items()
        str(value)  # This raises for a number that is too long to show in a message.
    except (ValueError, RecursionError):
        return None
    if isinstance(value, dict):
        raise InputError(
            f"{where}: a rule file has no tables or dotted keys. Write option = value."
        )
    return Setting(key, value, where)


def _decimal(text: str) -> float | str:
    """1.000 is a thousand in some countries, so it stays as text, which is then refused."""
    return text if re.fullmatch(r"[+-]?\d+\.\d{3}", text) else float(text)


def rule_file_text(rules: BaseModel, base: str) -> str:
    """Japanese comes before English, so that the line before each setting ends in ASCII.

    Japanese PowerShell 5.1 reads a program's output as cp932. The last byte of a Japanese comment
    can then swallow the line break, and the next line becomes part of the comment.
    """
    lines = [
        "# 値を書き換えて、--rules にこのファイルのパスを指定してください。",
        "# Edit the values, then run with --rules and this file's path.",
        "",
        "# このファイルにない項目は、このプリセットの値になります。",
        "# An option that is deleted from this file takes this preset's value.",
        f'base = "{base}"',
    ]
    for option, value in rules:
        note = about(option, type(rules))
        lines += [
            "",
            f"# {note.name}: {note.japanese}",
            f"# {note.english} ({allowed_values(option, type(rules))})",
            f"{option} = {json.dumps(value)}",
        ]
    return "\n".join(lines) + "\n"
