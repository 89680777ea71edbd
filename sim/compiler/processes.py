"""Starting a second process that compiles into the disk cache."""

import subprocess
import sys
from typing import IO


def start_python(*arguments: str, stdin: IO[bytes] | None = None) -> subprocess.Popen[bytes]:
    """Its errors are not shown. If it fails, the cache only lacks what it would have compiled."""
    # -P keeps the user's own files, such as a random.py, from being imported.
    command = [sys.executable, "-P", *arguments]
    return subprocess.Popen(command, stdin=stdin, stderr=subprocess.DEVNULL)
