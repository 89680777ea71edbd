"""Files that a user asks for by name: a page, tables, charts, a rule file or weights."""

import os
import tempfile
from pathlib import Path

from daifugo.sim.errors import DaifugoError, InputError
from daifugo.sim.files import names_beside, user_path, write_whole
from daifugo.sim.language import tr

# Files with these suffixes are what a command reads: strategies, rules and weights.
_INPUT_SUFFIXES = (".py", ".toml", ".npz")


def output_path(value: str | os.PathLike[str], flag: str, suffix: str = "") -> Path:
    """The file that an option such as `--out` names, checked before the work that makes it.

    `suffix` is the output's usual one. Not even `--overwrite` replaces an input of another kind.
    """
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
        existing_suffix = _target(path).suffix.lower() if path.exists() else None
        if existing_suffix in _INPUT_SUFFIXES and existing_suffix != suffix:
            raise InputError(
                tr(
                    "{path} exists, and is a strategy, rule or weights file, which {flag} does "
                    "not replace. Choose another name.",
                    path=path,
                    flag=flag,
                )
            )
        folder = next(parent for parent in _target(path).parents if parent.exists())
        is_writable = _can_make(_target(path), folder)
    except OSError as error:
        raise InputError(_cannot_write(path, error)) from None
    if not is_writable:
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
        is_writable = _can_make(target, folder)
    except OSError as error:
        raise InputError(_cannot_write(path, error)) from None
    if not is_writable:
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


def _can_make(target: Path, folder: Path) -> bool:
    """Whether `folder` takes new files. Only a trial shows it: permissions are not all that counts.

    The names that lead from it to `target` are tried too, and one that cannot be made raises OSError.
    """
    if not os.access(folder, os.W_OK):
        return False
    try:
        trial = tempfile.TemporaryDirectory(prefix=".daifugo-", dir=folder)
    except OSError:
        return False
    with trial:
        Path(trial.name, target.relative_to(folder)).mkdir(parents=True, exist_ok=True)
    return True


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
    return next(name for name in names_beside(path) if save(name, data, replace=False))
