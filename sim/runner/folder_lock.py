"""The right to write to a run's folder: to begin a run, resume or extend it, or add a shard."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from daifugo.sim.errors import DaifugoError, InputError
from daifugo.sim.files import DRAFTS, draft_name, regular_file, write_whole
from daifugo.sim.language import tr
from daifugo.sim.runner.compatibility import check_same_manifest
from daifugo.sim.runner.folder import RunFolder, cannot_write
from daifugo.sim.runner.manifest import MANIFEST, read_manifest_json
from daifugo.sim.runner.outputs import output_folder
from daifugo.sim.runner.parts import part_name
from daifugo.sim.runner.threads import SECONDS_BETWEEN_LOOKS

# A process holds this file's lock briefly, while it checks and writes the manifest.
_SETUP_LOCK = ".setup.lock"
# A process holds this file's lock for as long as it plays. Processes of one run share it.
_RUNNING_LOCK = ".running.lock"


def _try_lock(file: IO[bytes], *, shared: bool = False) -> bool:
    """Lock an open file, and return False if another process's lock is in the way.

    The lock ends when the file is closed or the process dies.
    """
    import portalocker

    flags = (portalocker.LOCK_SH if shared else portalocker.LOCK_EX) | portalocker.LOCK_NB
    # Windows cannot change a held lock between shared and exclusive, so it is released first.
    with suppress(portalocker.LockException):
        portalocker.unlock(file)
    try:
        portalocker.lock(file, flags)
    except portalocker.AlreadyLocked:
        return False
    except portalocker.LockException:
        pass  # This file system has no locks, which must not prevent a run.
    return True


def _wait_for_lock(file: IO[bytes]) -> None:
    """On Windows a lock that waits by itself ignores Ctrl-C, and gives up after ten seconds."""
    while not _try_lock(file):
        time.sleep(SECONDS_BETWEEN_LOOKS)


def _open_lock_file(path: Path) -> IO[bytes]:
    return (regular_file(path) if path.exists() else path).open("a+b")


class RunFolderLock:
    """Decides whether a run may be written to a folder, and keeps conflicting processes out.

    If the folder already holds a run, `join` continues it and `overwrite` replaces it. With
    neither, it is refused.
    """

    def __init__(self, folder: RunFolder, *, join: bool, overwrite: bool) -> None:
        self._folder, self._join, self._overwrite = folder, join, overwrite
        self._asked = folder.manifest
        self._created_here = False
        self._extending = False
        self.joining = False  # Whether a stored run is being continued.
        self.replacing = False  # Whether the folder still holds a run that is to be overwritten.

    def check(self) -> None:
        """Raise if the run may not go in this folder. Nothing is written.

        When a stored run is continued, `folder.manifest` becomes that run's manifest.
        """
        folder, path = self._folder, self._folder.path
        folder.manifest = self._asked
        self.joining = self.replacing = self._extending = False
        if path.exists() and not path.is_dir():
            raise InputError(tr("{path} is a file. Name a folder for the run.", path=path))
        if not (path / MANIFEST).exists():
            # The manifest is looked for again, because another shard may have just begun the run.
            if _is_occupied(folder.games) and not (path / MANIFEST).exists():
                raise InputError(
                    tr(
                        "{path} exists and is not a run's. Choose another folder.",
                        path=folder.games,
                    )
                )
            return
        # This raises for another program's folder, even with `overwrite`.
        read_manifest_json(path)
        if self._overwrite:
            self.replacing = True
        elif self._join:
            self._join_stored_run()
        else:
            raise InputError(
                tr(
                    "{path} already holds a run. Choose another folder, continue it with --resume, "
                    "or replace it with --overwrite.",
                    path=path,
                )
            )

    def check_writable(self) -> None:
        """Raise now if the folder could not take the run once it has been compiled."""
        games = self._folder.games
        output_folder(self._folder.path, "--out")
        if os.path.lexists(games) and not (games.is_dir() and os.access(games, os.W_OK)):
            output_folder(games, "--out")

    def _join_stored_run(self) -> None:
        path, asked = self._folder.path, self._asked
        stored = RunFolder.open(path)
        check_same_manifest(stored, asked)
        manifest = stored.manifest
        if asked.games_asked < manifest.games_asked:
            raise InputError(
                tr(
                    "{path} is a run of {games:,} games. Ask for that many or more.",
                    path=path,
                    games=manifest.games_asked,
                )
            )
        if asked.games_asked > manifest.games_asked:
            manifest.games, manifest.games_asked = asked.games, asked.games_asked
            manifest.blocks = asked.blocks
            self._extending = True
        self._folder.manifest = manifest
        self.joining = True

    def check_disk_space(self, needed_bytes: float) -> None:
        folder = self._folder
        absolute = folder.path.absolute()
        nearest_existing = next(path for path in (absolute, *absolute.parents) if path.exists())
        free_bytes = shutil.disk_usage(nearest_existing).free
        if self._overwrite:
            free_bytes += folder.size()
        if needed_bytes > free_bytes:
            raise InputError(
                tr(
                    "These games need about {needed:,.2f} GB, and the disk of {path} has "
                    "{free:,.2f} GB free. Ask for fewer, or choose another --out.",
                    needed=needed_bytes / 1e9,
                    path=folder.path,
                    free=free_bytes / 1e9,
                )
            )

    @contextmanager
    def held(self, exclusive: bool) -> Iterator[None]:
        """Set the folder up, and hold its lock while the run is played.

        Unless `exclusive`, other processes may play the same run at the same time. That is safe
        because they write the same bytes to the same names.
        """
        folder = self._folder
        self._exclusive = exclusive
        with ExitStack() as stack:
            try:
                folder.games.mkdir(parents=True, exist_ok=True)
                self._running_file = stack.enter_context(
                    _open_lock_file(folder.path / _RUNNING_LOCK)
                )
                with _open_lock_file(folder.path / _SETUP_LOCK) as setup_file:
                    _wait_for_lock(setup_file)
                    self.check()  # Another process may have written here since the first check.
                    self._set_up()
            except OSError as error:
                raise InputError(cannot_write(folder.path, error)) from None
            yield

    def _set_up(self) -> None:
        folder = self._folder
        is_only_process = _try_lock(self._running_file)
        if is_only_process:
            self._remove_drafts()
        elif self._exclusive or not self.joining:
            raise InputError(
                tr("Another process is writing to {path}. Wait for it to end.", path=folder.path)
            )
        if self.replacing:
            return  # The old run is left as it is until `store` has the new run's first part.
        self._created_here = not self.joining
        if self._created_here or self._extending:
            folder.write_manifest()
        folder.set_surplus_aside()
        self._admit_other_processes()

    def _remove_drafts(self) -> None:
        """Delete the half-written files that a killed process left."""
        for draft in self._folder.path.glob(DRAFTS):
            draft.unlink(missing_ok=True)

    def _admit_other_processes(self) -> None:
        if not self._exclusive and not _try_lock(self._running_file, shared=True):
            path = self._folder.path
            raise InputError(
                tr("Another process needs {path} to itself. Wait for it to end.", path=path)
            )

    def store(self, part: int, data: bytes) -> None:
        """Write a part. A run that is being replaced stays until the first new part is on disk."""
        folder = self._folder
        if not self.replacing:
            folder.write_part(part, data)
            return
        draft = folder.path / draft_name()
        try:
            write_whole(draft, data)
            folder.write_manifest()
            self.replacing = False
            draft.replace(folder.games / part_name(part))
            folder.remove_parts(first=part + 1)
        except OSError as error:
            raise DaifugoError(cannot_write(folder.path, error)) from None
        finally:
            draft.unlink(missing_ok=True)
        self._admit_other_processes()

    def discard_if_empty(self) -> None:
        """Remove a new run that failed before its first part, so that it blocks no second try."""
        path = self._folder.path
        with suppress(OSError):
            if self._created_here and _try_lock(self._running_file):
                self._folder.games.rmdir()  # This raises if there are parts, so they are kept.
                for name in (MANIFEST, _RUNNING_LOCK, _SETUP_LOCK):
                    (path / name).unlink()
                path.rmdir()


def _is_occupied(path: Path) -> bool:
    """Whether anything but an empty folder is there."""
    return path.exists() and (not path.is_dir() or any(path.iterdir()))
