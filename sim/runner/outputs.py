"""Files that a user asks for by name: a page, tables, charts, a rule file or weights."""

import os
from itertools import count
from pathlib import Path

from daifugo.sim.errors import DaifugoError, InputError
from daifugo.sim.files import user_path, write_whole
from daifugo.sim.language import tr


def output_path(value: str | os.PathLike[str], flag: str) -> Path:
    """The file that an option such as `--out` names, checked before the work that makes it."""
    path = user_path(value)
    try:
        if path.exists() and not path.is_file():
            raise InputError(
                tr(
                    "Cannot write {path}: it is a folder or a device. Name a file for {flag}.",
                    path=path,
                    flag=flag,
                )
            )
        folder = next(parent for parent in _target(path).parents if parent.exists())
    except OSError as error:
        raise InputError(_cannot_write(path, error)) from None
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(
            tr(
                "Cannot write {path}: {folder} is not a folder that you can write to. "
                "Name a file for {flag} elsewhere.",
                path=path,
                folder=folder,
                flag=flag,
            )
        )
    return path


def output_folder(value: str | os.PathLike[str], flag: str) -> Path:
    """The folder that an option names, checked before the work that fills it. It need not exist."""
    path = user_path(value)
    try:
        target = _target(path)
        folder = next(each for each in (target, *target.parents) if each.exists())
    except OSError as error:
        raise InputError(_cannot_write(path, error)) from None
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(
            tr(
                "Cannot write in {path}: {folder} is not a folder that you can write to. "
                "Name another for {flag}.",
                path=path,
                folder=folder,
                flag=flag,
            )
        )
    return path


def _cannot_write(path: Path, error: OSError) -> str:
    return tr("Cannot write {path}: {reason}.", path=path, reason=error.strerror)


def _target(path: Path) -> Path:
    """A symbolic link stays, and the file that it leads to is written."""
    return Path(os.path.realpath(path))


def already_exists(path: Path) -> InputError:
    return InputError(
        tr("{path} exists. Choose another name, or replace it with --overwrite.", path=path)
    )


def save(path: Path, data: bytes, *, replace: bool) -> bool:
    """Write the file whole or not at all. False if another is there and may not be replaced."""
    target = _target(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            write_whole(target, data, replace=replace)
        except FileExistsError:
            return False
    except OSError as error:
        raise DaifugoError(_cannot_write(path, error)) from None
    return True


def save_beside(path: Path, data: bytes) -> Path:
    """Write under the first free name, such as `weights-2.npz` for `weights.npz`."""
    names = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in names if save(name, data, replace=False))
