"""Paths as users give them, and files that appear whole or not at all."""

import contextlib
import errno
import os
import secrets
import shutil
import stat
import weakref
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from daifugo.sim.errors import InputError
from daifugo.sim.language import tr

# A draft is a file that is still being written. Its name matches this pattern.
DRAFTS = ".daifugo-*.tmp"


def user_path(value: str | os.PathLike[str]) -> Path:
    """The path that the user means, with `~` expanded and every other character as it was."""
    try:
        path = Path(value)
        if os.fspath(value).startswith("~"):
            path = path.expanduser()
        elif str(path).startswith("~"):
            # The user wrote ./~name. Path drops the ./, so the ~ could later be taken for home.
            path = path.absolute()
        if b"\0" in os.fsencode(path):
            raise ValueError("null byte")
    except TypeError:
        raise InputError(tr("{value!r} is not a path.", value=value)) from None
    except RuntimeError:
        raise InputError(
            tr(
                "The path {path!r} begins with a home folder that cannot be found. "
                "If the ~ is part of a name, put ./ before it.",
                path=str(value),
            )
        ) from None
    except ValueError:
        raise InputError(
            tr("The path {path!r} has a character that no path can.", path=str(value))
        ) from None
    return path


def regular_file(path: Path) -> Path:
    """The path, if it is an ordinary file's. To read a pipe or a device might never end."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(errno.EINVAL, tr("it is a folder, a pipe or a device"), str(path))
    return path


def names_beside(path: Path) -> Iterator[Path]:
    """Other names for a file whose own is taken: `weights-2.npz`, `weights-3.npz` and so on."""
    return (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def remove_with(owner: object, folder: Path) -> None:
    """Delete a temporary folder when `owner` is collected, or else when the program ends."""
    weakref.finalize(owner, _remove, folder, os.getpid())


def _remove(folder: Path, process: int) -> None:
    if os.getpid() == process:  # A forked child inherits the object, but the folder is not its own.
        shutil.rmtree(folder, ignore_errors=True)


def draft_name() -> str:
    """A new random name that matches `DRAFTS`."""
    return DRAFTS.replace("*", secrets.token_hex(8))


def write_whole(
    path: Path, data: bytes, *, replace: bool = True, drafts: Path | None = None
) -> None:
    """Write a file atomically: as a draft, beside `path` or in the folder `drafts`, then renamed.

    Without `replace`, a file that already exists at `path` is kept, and FileExistsError is raised.
    """
    draft = (drafts or path.parent) / draft_name()
    try:
        with draft.open("xb") as file:
            file.write(data)
        if replace:
            draft.replace(path)
        else:
            _rename_unless_taken(draft, path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _rename_unless_taken(draft: Path, path: Path) -> None:
    try:
        path.hardlink_to(draft)
    except FileExistsError:
        raise
    except OSError:
        # Some file systems have no hard links. There an empty file reserves the name.
        path.touch(exist_ok=False)
        draft.replace(path)
