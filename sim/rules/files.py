"""Rule files: flat TOML, `base = "federation"` and then options.

They are read a statement at a time, to name the line of a wrong value and to take what people
write but TOML forbids (`都落ち = なし`).
"""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from daifugo.sim.errors import InputError, file_and_line
from daifugo.sim.language import in_language, tr
from daifugo.sim.numerals import AMBIGUOUS_NUMBER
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
    """The file's settings, `base` included, in order. Their names and values are not yet checked."""
    settings = []
    for statement, where in _statements(read_text(path, MAX_CHARACTERS), path):
        uncommented_lines = [plain(line).partition("#")[0] for line in statement.split("\n")]
        typed = " ".join(uncommented_lines).strip()
        if typed.startswith("["):
            raise InputError(
                tr("{where}: a rule file has no [sections]. Delete this line.", where=where)
            )
        if typed:
            settings.append(_as_toml(statement, where) or parse_setting(typed, where))
    if not settings:
        raise InputError(
            tr('{path} sets nothing. Start it with a line such as base = "federation".', path=path)
        )
    return settings


def _statements(text: str, path: Path) -> Iterator[tuple[str, str]]:
    """Each statement, and where it starts. A statement is a line, unless a list or string runs on."""
    statement, line, open_lists = "", 1, 0
    for token in _TOKEN.findall(text + "\n"):
        statement += token
        if token in ("[", "［"):
            open_lists += 1
        elif token in ("]", "］"):
            open_lists -= 1
        elif token == "\n" and open_lists <= 0:
            yield statement, file_and_line(path, line)
            line += statement.count("\n")
            statement, open_lists = "", 0
    if statement:
        where = file_and_line(path, line)
        raise InputError(tr("{where}: this list is never closed. Add a ].", where=where))


def _as_toml(statement: str, where: str) -> Setting | None:
    """The setting, if the statement is valid TOML."""
    try:
        ((key, value),) = tomllib.loads(statement, parse_float=_float_unless_ambiguous).items()
        str(value)  # This raises for a number that is too long to show in a message.
    except (ValueError, RecursionError):
        return None
    if isinstance(value, dict):
        raise InputError(
            tr(
                "{where}: a rule file has no tables or dotted keys. Write option = value.",
                where=where,
            )
        )
    return Setting(key, value, where)


def _float_unless_ambiguous(text: str) -> float | str:
    """1.000 is a thousand in some countries, so it stays as text, which is then refused."""
    return text if AMBIGUOUS_NUMBER.fullmatch(text) else float(text)


def rule_file_text(rules: BaseModel, base: str) -> str:
    """The rules as TOML that starts from the preset `base`, with comments in both languages.

    Japanese comes before English, so that the line before each setting ends in ASCII. Japanese
    PowerShell 5.1 reads a program's output as cp932. The last byte of a Japanese comment can then
    swallow the line break, and the next line becomes part of the comment.
    """
    import tomlkit

    document = tomlkit.document()

    def add_comments(japanese: str, english: str) -> None:
        document.add(tomlkit.comment(japanese))
        document.add(tomlkit.comment(english))

    add_comments(
        "値を書き換えて、--rules にこのファイルのパスを指定してください。",
        "Edit the values, then run with --rules and this file's path.",
    )
    document.add(tomlkit.nl())
    add_comments(
        "このファイルにない項目は、このプリセットの値になります。",
        "An option that is deleted from this file takes this preset's value.",
    )
    document["base"] = base
    for option, value in rules:
        note = about(option, type(rules))
        with in_language("en"):
            allowed = allowed_values(option, type(rules))
        document.add(tomlkit.nl())
        add_comments(f"{note.name}: {note.japanese}", f"{note.english} ({allowed})")
        document[option] = value
    return tomlkit.dumps(document)
