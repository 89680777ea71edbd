"""Importing what a short command needs, in less time."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def long_lived_imports() -> Iterator[None]:
    """Keep Python's cycle collector away from all that the block imports.

    Modules last until the process ends, so searching them for garbage finds none. That search would
    take a fifth of a short run: partly while they load, and mostly at exit.
    """
    modules_before = len(sys.modules)
    gc.disable()
    try:
        yield
        # Freezing keeps garbage too, so a process that runs many commands must not do it each time.
        if len(sys.modules) > modules_before:
            gc.freeze()
    finally:
        gc.enable()
