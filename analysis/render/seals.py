"""Telling an export that is still as it was written from any other file.

An export holds a seal: a digest of the file as it is with `BLANK` in the seal's place. Filling the
seal in keeps the file's length, which a PDF's table of offsets needs.
"""

import hashlib
import re
from pathlib import Path

from daifugo.sim.files import regular_file

BLANK = "daifugo-" + "0" * 16
MAX_BYTES = 256 * 2**20  # A larger file is not read, and counts as another's.
_SEAL = re.compile(rb"daifugo-[0-9a-f]{16}")


def sealed(data: bytes) -> bytes:
    """The file's bytes with the seal in place of every `BLANK`."""
    seal = f"daifugo-{hashlib.sha256(data).hexdigest()[:16]}"
    return data.replace(BLANK.encode(), seal.encode())


def is_unedited_export(path: Path) -> bool:
    try:
        if regular_file(path).stat().st_size > MAX_BYTES:
            return False
        data = path.read_bytes()
    except OSError:
        return False
    # A user's text may look like a seal too, but in every format ours is the first or the last.
    found = _SEAL.findall(data)
    return any(
        sealed(data.replace(seal, BLANK.encode())) == data for seal in found[:1] + found[-1:]
    )
