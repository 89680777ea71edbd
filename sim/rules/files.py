"""Rule files: flat TOML, `base = "federation"` and then options.

They are read a line at a time, and not with tomllib, to take what people write but TOML forbids
(`都落ち = なし`) and to name the line of a wrong value.
"""

import json
from pathlib import Path

from pydantic import BaseModel

from daifugo.sim.errors import InputError
from daifugo.sim.rules.options import about, allowed_values
from daifugo.sim.rules.spelling import Setting, parse_setting, plain
from daifugo.sim.textfile import read_text

MAX_CHARACTERS = 100_000


def read_rule_file(path: Path) -> list[Setting]:
    settings: list[Setting] = []
    statement = where = ""
    for number, line in enumerate(read_text(path, MAX_CHARACTERS).split("\n"), 1):
        if not statement:
            where = f"{path}, line {number}"
        statement = f"{statement} {plain(line).partition('#')[0]}".strip()
        if statement.startswith("["):
            raise InputError(f"{where}: a rule file has no [sections]. Delete this line.")
        if statement and statement.count("[") <= statement.count("]"):
            settings.append(parse_setting(statement, where))
            statement = ""
    if statement:
        raise InputError(f"{where}: this list is never closed. Add a ].")
    if not settings:
        raise InputError(f'{path} sets nothing. Start it with a line such as base = "federation".')
    return settings


def rule_file_text(rules: BaseModel, base: str) -> str:
    lines = [
        "# Edit the values, then run with --rules and this file's path.",
        "# 値を書き換えて、--rules にこのファイルのパスを指定してください。",
        "",
        "# An option that is deleted from this file takes this preset's value.",
        "# このファイルにない項目は、このプリセットの値になります。",
        f'base = "{base}"',
    ]
    for option, value in rules:
        note = about(option, type(rules))
        lines += [
            "",
            f"# {note.english} ({allowed_values(option, type(rules))})",
            f"# {note.name}: {note.japanese}",
            f"{option} = {json.dumps(value)}",
        ]
    return "\n".join(lines) + "\n"
