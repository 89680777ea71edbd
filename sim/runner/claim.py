"""Taking up a folder: to begin a run, to resume or extend one, or to join one as a shard."""

import contextlib
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from daifugo.sim.errors import DaifugoError, InputError
from daifugo.sim.files import DRAFTS, draft_name, write_whole
from daifugo.sim.runner.changes import changes
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.manifest import MANIFEST, read_manifest_json
from daifugo.sim.runner.parts import part_name

_SETTING_UP, _RUNNING = ".setup.lock", ".running.lock"


def _lock(file: IO[bytes], *, shared: bool = False, wait: bool = False) -> bool:
    """The system drops a lock when its process dies. Where there are no locks, all succeed."""
    if sys.platform == "win32":
        return True
    import fcntl

    try:
        fcntl.flock(
            file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB)
        )
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True


class RunFolderLock:
    """`join` continues a run that is there, and `overwrite` replaces it. With neither, it is refused.

    `defaults` are those of the rules' options, for a run that is older than some of them.
    """

    def __init__(
        self, folder: RunFolder, defaults: dict[str, Any], *, join: bool, overwrite: bool
    ) -> None:
        self._folder, self._join, self._overwrite = folder, join, overwrite
        self._defaults = defaults
        self._asked = folder.manifest
        self._begun_here = False
        self.joining = False
        self.replacing = False  # True for as long as the folder still holds the old run.

    def check(self) -> None:
        """Refuse what can be refused, and touch nothing. The folder gets the manifest to go by."""
        folder, path, asked = self._folder, self._folder.path, self._asked
        folder.manifest, self.joining, self.replacing = asked, False, False
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Name a folder for the run.")
        if not (path / MANIFEST).exists():
            occupied = folder.games.exists() and (
                not folder.games.is_dir() or any(folder.games.iterdir())
            )
            if occupied and not (path / MANIFEST).exists():
                raise InputError(
                    f"{folder.games} exists and is not a run's. Choose another folder."
                )
            return
        read_manifest_json(path)  # Only a run of ours may be replaced.
        if self._overwrite:
            self.replacing = True
            return
        if not self._join:
            raise InputError(
                f"{path} already holds a run. Choose another folder, continue it with --resume, or "
                "replace it with --overwrite."
            )
        stored = RunFolder.open(path).manifest
        if found := changes(stored, asked, self._defaults):
            raise InputError(
                f"The run in {path} cannot be continued, because {'; '.join(found[:3])}."
            )
        if asked["games_asked"] < stored["games_asked"]:
            raise InputError(
                f"{path} is a run of {stored['games_asked']:,} games. Ask for that many or more."
            )
        sizes = (
            ("games", "games_asked", "blocks")
            if asked["games_asked"] > stored["games_asked"]
            else ()
        )
        folder.manifest, self.joining = (
            stored.model_copy(update={key: asked[key] for key in sizes}),
            True,
        )
        self._grows = bool(sizes)

    def check_room(self, needed: float) -> None:
        folder = self._folder
        nearest = next(
            path
            for path in (folder.path.absolute(), *folder.path.absolute().parents)
            if path.exists()
        )
        free = shutil.disk_usage(nearest).free + (folder.size() if self._overwrite else 0)
        if needed > free:
            raise InputError(
                f"These games need about {needed / 1e9:,.2f} GB, and the disk of {folder.path} has "
                f"{free / 1e9:,.2f} GB free. Ask for fewer, or choose another --out."
            )

    @contextmanager
    def held(self, alone: bool) -> Iterator[None]:
        """Processes that share a folder write the same bytes to the same names, so they may."""
        folder, self._alone = self._folder, alone
        with contextlib.ExitStack() as stack:
            try:
                folder.games.mkdir(parents=True, exist_ok=True)
                self._running = stack.enter_context((folder.path / _RUNNING).open("a+b"))
                with (folder.path / _SETTING_UP).open("a+b") as setting_up:
                    _lock(setting_up, wait=True)
                    self.check()  # Again: another process may have come first.
                    self._set_up()
            except OSError as error:
                raise InputError(f"Cannot write to {folder.path}: {error.strerror}.") from None
            yield

    def _set_up(self) -> None:
        folder = self._folder
        if _lock(self._running):
            for draft in (
                *folder.path.glob(DRAFTS),
                *folder.path.glob(f".{MANIFEST}.*.tmp"),
                *folder.games.glob(".part-*.tmp"),  # Where daifugo 0.1.0 kept them.
            ):
                draft.unlink(missing_ok=True)
        elif self._alone or not self.joining:
            raise InputError(f"Another process is writing to {folder.path}. Wait for it to end.")
        if self.replacing:
            return
        self._begun_here = not self.joining
        if not self.joining or self._grows:
            folder.write_manifest()
        folder.set_surplus_aside()
        self._share()

    def _share(self) -> None:
        if not self._alone and not _lock(self._running, shared=True):
            raise InputError(
                f"Another process needs {self._folder.path} to itself. Wait for it to end."
            )

    def store(self, part: int, data: bytes) -> None:
        """A run that is being replaced stays until the new one's first part is on the disk."""
        folder = self._folder
        if not self.replacing:
            folder.write_part(part, data)
            return
        waiting = folder.path / draft_name()
        try:
            write_whole(waiting, data)
            folder.write_manifest()
            self.replacing = False
            waiting.replace(folder.games / part_name(part))
            folder.remove_parts(part + 1)
        except OSError as error:
            raise DaifugoError(f"Cannot write to {folder.path}: {error.strerror}.") from None
        finally:
            waiting.unlink(missing_ok=True)
        self._share()

    def discard_if_empty(self) -> None:
        """A run that failed before its first part should not stand in the way of the next try."""
        path: Path = self._folder.path
        with contextlib.suppress(OSError):
            if self._begun_here and _lock(self._running):
                self._folder.games.rmdir()
                for name in (MANIFEST, _RUNNING, _SETTING_UP):
                    (path / name).unlink()
                path.rmdir()
