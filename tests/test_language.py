"""Every message has a Japanese translation, and every translation has a message."""

import ast
import re
from collections import defaultdict
from string import Formatter

import polib
import pytest

from daifugo.sim.language import CATALOGUES, in_language, tr
from helpers import ROOT

SOURCES = [
    path
    for folder in ("app", "analysis", "strategies", "sim")
    for path in sorted((ROOT / folder).rglob("*.py"))
]
# What these are called with reaches the user.
SHOWN = re.compile(
    r"(Daifugo|Input|Strategy|AgainstRules|DamagedPart|Usage)Error|warn|echo|add_note"
)
PROSE = re.compile(r"[A-Za-z]{2,} [A-Za-z]{2,}")


def calls(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Call):
            yield getattr(node.func, "id", None) or getattr(node.func, "attr", ""), node


def messages(path):
    return {
        call.args[0].value
        for name, call in calls(path)
        if name in ("tr", "translatable") and isinstance(call.args[0], ast.Constant)
    }


def literal_texts(node):
    """The texts in an expression, less those that are being translated."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif getattr(getattr(node, "func", None), "id", "") != "tr":
        for child in ast.iter_child_nodes(node):
            yield from literal_texts(child)


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


@pytest.fixture(scope="module")
def japanese():
    found = defaultdict(set)
    for file in (CATALOGUES / "ja").glob("*.po"):
        for entry in polib.pofile(file):
            found[entry.msgid].add(entry.msgstr)
    return found


def test_every_message_has_a_translation(japanese):
    lacking = {str(path): messages(path) - japanese.keys() for path in SOURCES}
    assert {path: some for path, some in lacking.items() if some} == {}


def test_every_translation_has_a_message(japanese):
    assert japanese.keys() - set().union(*map(messages, SOURCES)) - help_texts() == set()


def help_texts():
    """The docstrings and options' help that are translated as they are shown."""
    from daifugo.cli import main
    from daifugo.cli.strategies import strategy_summary
    from daifugo.strategies import available

    commands = [main, *main.commands.values()]
    options = [option for command in commands for option in command.params]
    texts = {text for each in commands + options if (text := getattr(each, "help", None))}
    return texts | {strategy_summary(strategy) for strategy in available().values()}


def test_all_help_has_a_translation(japanese):
    assert help_texts() - japanese.keys() == set()


def test_a_message_has_one_translation_which_needs_no_other_values(japanese):
    for message, translations in japanese.items():
        assert len(translations) == 1, message
        (translation,) = translations
        assert translation and fields(translation) <= fields(message), message


def test_no_error_or_note_bypasses_the_catalogue():
    bypassing = [
        f"{path}:{call.lineno}: {text}"
        for path in SOURCES
        for name, call in calls(path)
        for argument in call.args[:1]
        for text in literal_texts(argument)
        if (SHOWN.fullmatch(name) and PROSE.search(text))
        or (name == "tr" and isinstance(argument, ast.JoinedStr))
    ]
    assert bypassing == []


def test_the_language_comes_from_the_caller_and_then_from_the_environment(monkeypatch, japanese):
    message = next(each for each in sorted(japanese) if each not in japanese[each])
    assert tr(message) == message
    monkeypatch.setenv("DAIFUGO_LANG", "ja_JP.UTF-8")
    assert {tr(message)} == japanese[message]
    with in_language("en"):
        assert tr(message) == message
