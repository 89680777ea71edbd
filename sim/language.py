"""Messages in English or Japanese. The translations are the gettext catalogues in sim/locale/."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

# Each language, with the other spellings that are accepted for it.
LANGUAGES = {"en": "english 英語", "ja": "japanese jp 日本語"}
CATALOGUES = Path(__file__).parent / "locale"

_chosen: ContextVar[str | None] = ContextVar("language", default=None)


def current_language() -> str:
    """The language of the enclosing `in_language`, or else of $DAIFUGO_LANG, or else English."""
    if chosen := _chosen.get():
        return chosen
    # The variable may hold a whole locale, such as ja_JP.UTF-8.
    locale = os.environ.get("DAIFUGO_LANG", "").strip().lower()
    asked = re.split(r"[-_.]", locale)[0]
    return "ja" if asked in ("ja", *LANGUAGES["ja"].split()) else "en"


@contextmanager
def in_language(language: str) -> Iterator[None]:
    """Give messages in one of `LANGUAGES`. A new thread must be given a copy of the context."""
    token = _chosen.set(language)
    try:
        yield
    finally:
        _chosen.reset(token)


@contextmanager
def in_language_everywhere(language: str) -> Iterator[None]:
    """Like `in_language`, but for every thread and child process, by setting $DAIFUGO_LANG."""
    before = os.environ.get("DAIFUGO_LANG")
    os.environ["DAIFUGO_LANG"] = language
    try:
        with in_language(language):
            yield
    finally:
        if before is None:
            del os.environ["DAIFUGO_LANG"]
        else:
            os.environ["DAIFUGO_LANG"] = before


def tr(message: str, /, **values: object) -> str:
    """Translate an English message, and put the values in its `{fields}` as `str.format` does."""
    language = current_language()
    text = message if language == "en" else _catalogue(language).get(message, message)
    return text.format(**values) if values else text


def translatable(message: str) -> str:
    """Mark a message that is written now, and given to `tr` later."""
    return message


@cache
def _catalogue(language: str) -> dict[str, str]:
    import polib

    files = sorted((CATALOGUES / language).glob("*.po"))
    return {entry.msgid: entry.msgstr for file in files for entry in polib.pofile(file)}
