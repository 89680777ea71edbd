"""What Windows does otherwise, emulated: waits, locks and the expansion of arguments."""

import os
import sys
import threading
import time
from queue import SimpleQueue
from types import SimpleNamespace

import click
import portalocker
import pytest

from daifugo.cli import main
from daifugo.sim.runner import threads
from daifugo.sim.runner.folder import RunFolder


@pytest.mark.parametrize("stop", [None, threads.StopFlag()], ids=["plain", "with a flag"])
def test_no_wait_for_a_thread_is_long(monkeypatch, stop):
    """Windows delivers Ctrl-C only once a wait has ended."""
    timeouts, wait = [], threading.Condition.wait

    def recorded(self, timeout=None):
        if threading.current_thread() is threading.main_thread():
            timeouts.append(timeout)
        return wait(self, timeout)

    results = threads.in_order(time.sleep, [0, 0.3, 0.3], 1, stop)
    next(results)  # Starting the thread waits too, but only for an instant.
    monkeypatch.setattr(threading.Condition, "wait", recorded)
    next(results)
    results.close()
    assert timeouts and all(each is not None and each <= 0.5 for each in timeouts)


def test_a_queue_is_waited_for_past_each_look():
    queue = SimpleQueue()
    threading.Timer(2 * threads.SECONDS_BETWEEN_LOOKS, queue.put, ["late"]).start()
    assert threads.next_from(queue) == "late"


def test_a_folder_is_not_set_up_without_its_lock(cli, monkeypatch):
    """Windows gives up on a lock after a time, even when told to wait for it."""
    refusals, lock, write = [3], portalocker.lock, RunFolder.write_manifest

    def busy(file, flags):
        if file.name.endswith(".setup.lock") and refusals[0]:
            refusals[0] -= 1
            raise portalocker.AlreadyLocked
        lock(file, flags)

    def checked(folder):
        assert refusals == [0]
        write(folder)

    monkeypatch.setattr(portalocker, "lock", busy)
    monkeypatch.setattr(RunFolder, "write_manifest", checked)
    cli("casino", "baccarat", "--games", 10, "--out", "run")


def test_arguments_arrive_as_typed(monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "house").touch()
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["daifugo", "rules", "h*"])
    with pytest.raises(SystemExit, match="2"):
        main(prog_name="daifugo")
    assert "'h*'" in capsys.readouterr().err
