"""Text files as people save them: Unicode, Shift_JIS or EUC-JP, with any line ending, maybe gzipped."""

import codecs
import gzip
import io
import os
import re
import select
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from daifugo.sim.errors import InputError, file_and_line
from daifugo.sim.language import tr

_ENCODINGS = (
    *("ascii", "cp932", "euc-jp", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)
_BLOCK_BYTES = 8192  # chardet judges by 16 KiB at most, which is two blocks.
# It is shown up to 15 bytes that are not ASCII. Given more, it expects the variety of prose, and
# rejects a file that is mostly kana or that repeats one word, as rules and records do.
_EVIDENCE = re.compile(rb"(?:[\0-\x7f]*+[\x80-\xff]){0,15}[\0-\x7f]*")
_WRITER_SECONDS = 2.0  # A named pipe is given this long to get a writer.
_GZIP_SIGNATURE = b"\x1f\x8b"
# Editors leave these invisible characters: a byte order mark, a zero-width space and Ctrl-Z.
_DROP_INVISIBLE = str.maketrans("", "", "\ufeff\u200b\x1a")


def read_text(path: Path, limit: int) -> str:
    """The whole file, which may have up to `limit` characters."""
    text = ""
    for block in _text_blocks(path):
        text += block
        if len(text) > limit:
            raise InputError(
                tr(
                    "{path} is too large: the limit is {limit:,} characters.",
                    path=path,
                    limit=limit,
                )
            )
    return text.translate(_DROP_INVISIBLE)


def read_lines(path: Path, limit: int) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, of up to `limit` characters, with its number from 1."""

    def check_length(line: str, number: int) -> None:
        if len(line) > limit:
            where = file_and_line(path, number)
            raise InputError(
                tr(
                    "{where} is too long: the limit is {limit:,} characters.",
                    where=where,
                    limit=limit,
                )
            )

    number, unfinished = 1, ""
    for block in chain(_text_blocks(path), ["\n"]):
        *lines, unfinished = (unfinished + block).split("\n")
        for line in lines:
            check_length(line, number)
            if text := line.translate(_DROP_INVISIBLE).strip():
                yield number, text
            number += 1
        check_length(unfinished, number)


def _text_blocks(path: Path) -> Iterator[str]:
    """The file's text, a block at a time, with every line ending as a line feed."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        for text in _decoded(_byte_blocks(path)):
            yield newlines.decode(text)
        yield newlines.decode("", final=True)
    except UnicodeError:
        raise InputError(
            tr("The encoding of {path} is unclear, or it is not text. Save it as UTF-8.", path=path)
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(tr("Cannot read {path}: {reason}.", path=path, reason=reason)) from None


def _byte_blocks(path: Path) -> Iterator[bytes]:
    with ExitStack() as stack:
        stored = stack.enter_context(open(path, "rb", opener=_open_at_once))
        _wait_for_bytes(stored, path)
        file: io.BufferedIOBase = stored
        if stored.peek(2).startswith(_GZIP_SIGNATURE):
            file = stack.enter_context(gzip.GzipFile(fileobj=stored))
        while block := file.read(_BLOCK_BYTES):
            if not block.isascii():  # The first Japanese may have been cut off by the block's end.
                block += file.read(_BLOCK_BYTES)
            yield block


def _open_at_once(path: str, flags: int) -> int:
    """Opening a named pipe would otherwise wait for a writer, perhaps for ever."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _wait_for_bytes(file: io.BufferedReader, path: Path) -> None:
    """Refuse a device, or a pipe that nothing writes to. Reading any other file may then wait."""
    mode = os.fstat(file.fileno()).st_mode
    is_keyboard = file.isatty() and os.path.sameopenfile(file.fileno(), 0)
    if (stat.S_ISCHR(mode) or stat.S_ISBLK(mode)) and not is_keyboard:
        raise InputError(tr("{path} is a device, not a file.", path=path))
    if sys.platform != "win32" and not stat.S_ISREG(mode):
        select.select([file], [], [], _WRITER_SECONDS)
        os.set_blocking(file.fileno(), True)
        if not file.peek(1):  # This waits only if there is a writer.
            raise InputError(tr("Nothing was written to {path}, which is not a file.", path=path))


def _decoded(blocks: Iterator[bytes]) -> Iterator[str]:
    """Decode a stream. The first block that is more than ASCII decides the encoding of the rest."""
    import chardet

    for block in blocks:
        if block.isascii() and b"\0" not in block:  # UTF-16 can look like ASCII, but for its zeros.
            yield block.decode()
            continue
        sample = block.replace(b"\x1a", b" ")  # Ctrl-Z would make a small file look binary.
        encoding = chardet.detect(
            sample,
            max_bytes=len(_EVIDENCE.findall(sample)[0]),
            include_encodings=_ENCODINGS,
            no_match_encoding=None,
            compat_names=False,
        )["encoding"]
        if encoding is None:
            raise UnicodeError
        if encoding == "ascii":
            yield block.decode(encoding)
        else:
            yield from codecs.iterdecode(chain([block], blocks), encoding)
