"""Text files as people save them: UTF-8, UTF-16 or Shift_JIS, any line ending, maybe gzipped."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

from daifugo.sim.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path, limit: int) -> str:
    """The whole file, which may have up to `limit` characters."""
    with _opened(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise InputError(f"{path} is too large: the limit is {limit:,} characters.")
    return _repaired(text, str(path))


def read_lines(path: Path, limit: int) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, of up to `limit` characters, with its number from 1."""
    with _opened(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(limit + 1), ""), 1):
            where = f"{path}, line {number}"
            if len(line) > limit:
                raise InputError(f"{where} is too long: the limit is {limit:,} characters.")
            if text := _repaired(line, where).strip():
                yield number, text


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        with ExitStack() as stack:
            raw: Any = stack.enter_context(path.open("rb"))
            if raw.peek(2).startswith(b"\x1f\x8b"):
                raw = stack.enter_context(gzip.GzipFile(fileobj=raw))
            encoding = _encoding(raw.peek(256)[:256])
            yield stack.enter_context(io.TextIOWrapper(raw, encoding, errors="surrogateescape"))
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from None


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if 0 in head:  # UTF-16 with no mark: ASCII characters leave every other byte zero.
        return "utf-16-le" if head[1::2].count(0) >= head[::2].count(0) else "utf-16-be"
    return "utf-8"


def _repaired(text: str, where: str) -> str:
    """Read what was not UTF-8 as Shift_JIS, and drop the marks that editors leave."""
    try:
        text.encode()
    except UnicodeEncodeError:
        try:
            text = text.encode(errors="surrogateescape").decode("cp932")
        except UnicodeError:
            raise InputError(
                f"{where} is not UTF-8, UTF-16 or Shift_JIS text. Save it as UTF-8."
            ) from None
    return text.replace("\ufeff", "").replace("\u200b", "").replace("\x1a", "")
