"""Compiled functions on disk, one self-checking file each.

Numba's own cache watches one source file, so it runs stale code when an imported one changes, and
it raises on a damaged file or a read-only disk. Here the key covers all that the function depends
on, and a file that cannot be read or written only means compiling again.
"""

import contextlib
import hashlib
import itertools
import os
import pickle
import secrets
import subprocess
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import config, serialize
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from daifugo.sim.compiler.dependencies import Fingerprint, fingerprint
from daifugo.sim.compiler.linking import LINKING_VERSION, link_only_result, link_only_state

KEEP_DAYS = 30
_DIGEST_BYTES = hashlib.sha256().digest_size

# Numba numbers its symbols from 1 in every process. A cached function and an edited one of the same
# name could then share a symbol, and the linker would pick the stale one.
FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))


def cache_folder() -> Path:
    return Path(os.environ.get("DAIFUGO_CACHE_DIR") or platformdirs.user_cache_dir("daifugo"))


def path_for(codegen: Any, *facts: object) -> Path:
    """The file for the code that `facts` identify, as this processor and these libraries make it."""
    key = (
        (facts, LINKING_VERSION),
        (codegen.magic_tuple(), config.BOUNDSCHECK, config.OPT, config.DEBUGINFO_DEFAULT),
        (sys.version, numba.__version__, llvmlite.__version__, np.__version__),
    )
    digest = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
    return cache_folder() / f"{digest}.jit"


def read(path: Path) -> bytes | None:
    """What `write` stored, or None if the file is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    digest, payload = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    if hashlib.sha256(payload).digest() != digest:
        return None
    with contextlib.suppress(OSError):
        path.touch()
    return payload


def write(path: Path, payload: bytes) -> None:
    """Store `payload`, if the disk allows it."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".jit", delete=False) as file:
            file.write(hashlib.sha256(payload).digest() + payload)
        Path(file.name).replace(path)
        prune(path.parent, "*.jit")


class CodeCache(NullCache):  # type: ignore[misc]
    """Takes the place of a numba dispatcher's cache."""

    _reduce = staticmethod(CompileResult._reduce)
    _rebuild = staticmethod(CompileResult._rebuild)

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    @cached_property
    def _fingerprint(self) -> Fingerprint:
        return fingerprint(self._dispatcher)

    def _path(self, signature: Any, codegen: Any) -> Path:
        function = self._dispatcher.py_func
        name = function.__module__, function.__qualname__, str(signature)
        return path_for(codegen, type(self).__name__, self._fingerprint.digest, name)

    def has(self, signature: Any, context: Any) -> bool:
        return self._path(signature, context.codegen()).exists()

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not self._fingerprint.complete:
            return None
        payload = read(self._path(signature, context.codegen()))
        if payload is None:
            return None
        # Loading needs numba's runtime, but not the slow import of all that it can compile.
        rtsys.initialize(context)
        try:
            return self._rebuild(context, *pickle.loads(payload))
        except (ImportError, AttributeError):  # The file names a module that is not loaded now.
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._fingerprint.complete or compiled.library.has_dynamic_globals:
            return
        write(self._path(signature, compiled.codegen), serialize.dumps(self._reduce(compiled)))


class LinkOnlyCache(CodeCache):
    """The same for a function that is compiled only for its callers. See linking.py."""

    _reduce = staticmethod(link_only_state)
    _rebuild = staticmethod(link_only_result)


_pruned: set[tuple[Path, str]] = set()


def prune(folder: Path, pattern: str) -> None:
    """Delete the matching files not used for `KEEP_DAYS` days. Each process does this once."""
    if (folder, pattern) in _pruned:
        return
    _pruned.add((folder, pattern))
    oldest = time.time() - KEEP_DAYS * 24 * 3600
    for path in folder.glob(pattern):
        if path.stat().st_mtime < oldest:
            path.unlink(missing_ok=True)


def start_python(*arguments: str, stdin: IO[bytes] | None = None) -> subprocess.Popen[bytes]:
    """Start a second process, to compile into the cache.

    Its errors are not shown. If it fails, the cache only lacks what it would have compiled.
    """
    # -P keeps the user's own files, such as a random.py, from being imported.
    command = [sys.executable, "-P", *arguments]
    return subprocess.Popen(command, stdin=stdin, stderr=subprocess.DEVNULL)
