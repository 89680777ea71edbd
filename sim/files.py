"""Paths as users give them, and files that appear whole or not at all."""

import contextlib
import os
import secrets
from pathlib import Path

from daifugo.sim.errors import InputError

DRAFTS = ".daifugo-*.tmp"  # The names that files have while they are written.


def user_path(value: str | os.PathLike[str]) -> Path:
    """The path that the user means, with `~` expanded and every other character as it was."""
    try:
        path = Path(value)
        if str(path).startswith("~"):  # Path drops the ./ that says that a ~ is part of a name.
            path = path.expanduser() if os.fspath(value).startswith("~") else path.absolute()
        if b"\0" in os.fsencode(path):
            raise ValueError("null byte")
    except TypeError:
        raise InputError(f"{value!r} is not a path.") from None
    except RuntimeError:
        raise InputError(
            f"The path {str(value)!r} begins with a home folder that cannot be found. "
            "If the ~ is part of a name, put ./ before it."
        ) from None
    except ValueError:
        raise InputError(f"The path {str(value)!r} has a character that no path can.") from None
    return path


def draft_name() -> str:
    return DRAFTS.replace("*", secrets.token_hex(8))


def write_whole(
    path: Path, data: bytes, *, replace: bool = True, drafts: Path | None = None
) -> None:
    """Writes a draft, beside `path` or in the folder `drafts`, and then gives it its name.

    Without `replace`, a file that is at `path` by then stays, and FileExistsError is raised.
    """
    draft = (drafts or path.parent) / draft_name()
    try:
        with draft.open("xb") as file:
            file.write(data)
        if replace:
            draft.replace(path)
        else:
            _name_if_free(draft, path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _name_if_free(draft: Path, path: Path) -> None:
    try:
        path.hardlink_to(draft)
    except FileExistsError:
        raise
    except OSError:
        # Some file systems have no hard links. There an empty file reserves the name.
        path.touch(exist_ok=False)
        draft.replace(path)
