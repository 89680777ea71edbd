"""Rules and declarations as TOML to edit, with comments in both languages.

Japanese comes before English, so that the line before each setting ends in ASCII. Japanese
PowerShell 5.1 reads a program's output as cp932. The last byte of a Japanese comment can then
swallow the line break, and the next line becomes part of the comment.
"""

from typing import Any

from pydantic import BaseModel

from daifugo.sim.language import in_language
from daifugo.sim.rules.effects import CATALOGUE
from daifugo.sim.rules.options import Rules, about, allowed_values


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
