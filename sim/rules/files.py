"""Rule files, read and written: TOML with `base = "federation"`, options, and a table for each effect.

They are read a statement at a time, to name the line of a wrong value and to take what people
write but TOML forbids (`都落ち = なし`).

They are written with Japanese before English, so that the line before each setting ends in ASCII.
Japanese PowerShell 5.1 reads a program's output as cp932. The last byte of a Japanese comment can
then swallow the line break, and the next line becomes part of the comment.
"""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from daifugo.sim.errors import InputError, file_and_line
from daifugo.sim.language import in_language, tr
from daifugo.sim.numerals import AMBIGUOUS_NUMBER
from daifugo.sim.rules.declarations import KEYS, is_declaration
from daifugo.sim.rules.effects import CATALOGUE
from daifugo.sim.rules.names import BASE_KEYS, loose
from daifugo.sim.rules.options import Rules, about, allowed_values, name_problem
from daifugo.sim.rules.shorthands import RULE_NAMES
from daifugo.sim.rules.spelling import Setting, folded, index_of, parse_setting, plain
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
    settings, table = [], ""
    for statement, where in _statements(read_text(path, MAX_CHARACTERS), path):
        uncommented_lines = [plain(line).partition("#")[0] for line in statement.split("\n")]
        typed = " ".join(uncommented_lines).strip()
        if typed.startswith("["):
            table = _table_name(typed, where)
            if "." in table:  # The heading declares the effect, and the lines below give its keys.
                settings.append(Setting(table, {}, where))
        elif typed:
            setting = _as_toml(statement, where) or parse_setting(typed, where)
            settings.append(_in_table(setting, table))
    if not settings:
        raise InputError(
            tr('{path} sets nothing. Start it with a line such as base = "federation".', path=path)
        )
    return settings


def is_base(key: str) -> bool:
    """Whether a setting with this key names the preset that a file starts from."""
    return loose(key) in map(loose, BASE_KEYS)


def _table_name(heading: str, where: str) -> str:
    name = heading.removeprefix("[").removesuffix("]").strip()
    if not heading.endswith("]") or not is_declaration(name):
        raise InputError(
            tr(
                "{where}: a rule file has no [sections] but [effects.NAME]. Delete this line, or "
                "write it so.",
                where=where,
            )
        )
    if name.count(".") > 1:
        raise InputError(f"{where}: {name_problem(name.partition('.')[2])}")
    return name


def _in_table(setting: Setting, table: str) -> Setting:
    """The setting with its whole key. `table` is the heading above it, or "" if there is none."""
    if not table:
        is_nested = "." in setting.key or str(setting.value).startswith("{")
        if is_nested and not is_declaration(setting.key):
            raise setting.error(
                tr("a rule file has no tables or dotted keys but effects. Write option = value.")
            )
        return setting
    name = folded(setting.key)
    is_option = bool(RULE_NAMES.get(name)) or is_base(name)
    is_option |= name == folded(table.partition(".")[2])  # An effect's name is an option too.
    is_key = index_of(KEYS).get(name) is not None
    declares_effect = "." not in table and str(setting.value).startswith("{")
    if (is_option and not is_key and not declares_effect) or is_declaration(setting.key):
        raise setting.error(
            tr(
                "{key} is below [{table}], so it would be part of that table. Move it above the "
                "first table.",
                key=setting.key,
                table=table,
            )
        )
    return setting._replace(key=f"{table}.{setting.key}")


def _statements(text: str, path: Path) -> Iterator[tuple[str, str]]:
    """Each statement, and where it starts. A statement is a line, unless a list or string runs on."""
    statement, line, open_lists = "", 1, 0
    for token in _TOKEN.findall(text + "\n"):
        statement += token
        if token in ("[", "［", "{", "｛"):
            open_lists += 1
        elif token in ("]", "］", "}", "｝"):
            open_lists -= 1
        elif token == "\n" and open_lists <= 0:
            yield statement, file_and_line(path, line)
            line += statement.count("\n")
            statement, open_lists = "", 0
    if statement:
        where = file_and_line(path, line)
        if plain(statement).count("{") > plain(statement).count("}"):
            raise InputError(tr("{where}: this table is never closed. Add a }}.", where=where))
        raise InputError(tr("{where}: this list is never closed. Add a ].", where=where))


def _as_toml(statement: str, where: str) -> Setting | None:
    """The setting, if the statement is valid TOML. A dotted key is left to be read as typed."""
    try:
        ((key, value),) = tomllib.loads(statement, parse_float=_float_unless_ambiguous).items()
        str(value)  # This raises for a number that is too long to show in a message.
    except (ValueError, RecursionError):
        return None
    if isinstance(value, dict) and "." in statement.partition("=")[0]:
        return None
    return Setting(key, value, where)


def _float_unless_ambiguous(text: str) -> float | str:
    """1.000 is a thousand in some countries, so it stays as text, which is then refused."""
    return text if AMBIGUOUS_NUMBER.fullmatch(text) else float(text)


def rule_file_text(rules: BaseModel, base: str) -> str:
    """The rules as a file that starts from the preset `base`."""
    paragraphs = [
        _paragraph(
            "値を書き換えて、--rules にこのファイルのパスを指定してください。",
            "Edit the values, then run with --rules and this file's path.",
        ),
        _paragraph(
            "このファイルにない項目は、このプリセットの値になります。",
            "An option that is deleted from this file takes this preset's value.",
            base=base,
        ),
    ]
    for option, value in rules:
        if option != "effects":
            note = about(option, type(rules))
            with in_language("en"):
                english = f"{note.english} ({allowed_values(option, type(rules))})"
            paragraphs.append(
                _paragraph(f"{note.name}: {note.japanese}", english, **{option: value})
            )
    if isinstance(rules, Rules):
        paragraphs.append(
            _paragraph(
                "独自の効果は、すべての項目の後に書きます。例は daifugo rules --effects で表示できます。",
                "Effects of your own go last. `daifugo rules --effects` prints examples.",
                **(rules.model_dump(mode="json", include={"effects"}) if rules.effects else {}),
            )
        )
    return "\n".join(paragraphs)


def catalogue_text() -> str:
    """The built-in effects as declarations. Each is renamed, since its option has its name."""
    paragraphs = [
        _paragraph(
            "ルールファイルの最後にコピーして、書き換えてください。そのまま使うだけなら、元の項目を true にします。",
            "Copy one to the end of a rule file, and edit it. To play one as it is, set its option.",
        )
    ]
    for option, effect in CATALOGUE.items():
        note, declared = about(option), {f"my_{option}": effect.declaration()}
        japanese, english = f"{note.name}: {note.japanese}", f"{option}: {note.english}"
        paragraphs.append(_paragraph(japanese, english, effects=declared))
    return "\n".join(paragraphs)


def _paragraph(japanese: str, english: str, /, **settings: Any) -> str:
    import tomlkit

    return f"# {japanese}\n# {english}\n{tomlkit.dumps(settings)}"
