"""Too little memory, output that cannot be written, and strategies that are slow or never return."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from threading import Event

import pytest

import daifugo
from daifugo.sim.jobs import batch
from daifugo.sim.runner import progress, threads
from helpers import python

ENDLESS = """
from pathlib import Path

def endless(view):
    Path("thinking").touch()
    while True:
        pass
"""
WITH_CTRL_C = """
import signal, daifugo.cli, daifugo.sim.runner.threads as threads
signal.signal(signal.SIGINT, signal.default_int_handler)
threads.SECONDS_BEFORE_SAYING = threads.SECONDS_BEFORE_LEAVING = 0.1
daifugo.cli.main()
"""


def test_a_sweeps_arms_share_their_players_and_play_the_same(tmp_path, monkeypatch):
    def sweep(name):
        vary = {"jokers": [0, 1, 2], "eight_cut": [True, False]}
        how = {"games": 40, "seed": 1, "workers": 1, "out": tmp_path / name}
        daifugo.sweep(vary, strategy="greedy", challenger="random", **how)
        return daifugo.load(tmp_path / name).games()

    seating, made = batch.Seating, []
    monkeypatch.setattr(batch, "Seating", lambda *given: made.append(1) or seating(*given))
    shared = sweep("shared")
    assert len(made) == 2 * 5  # Five lineups for 30 arms, on this thread and on the worker.
    monkeypatch.setattr(batch, "MAX_LINEUPS_KEPT", 0)
    assert sweep("afresh").equals(shared)


def test_too_large_a_recorded_set_is_refused(cli):
    words = ("compare", "greedy", "random", "--set", "games_per_set=1000", "--set", "players=8")
    more = ("heuristic", "counter", "spoiler", "--games", 16_000, "--record")
    assert "at most 100,000" in cli(*words, *more, code=2).stderr


def test_running_out_of_memory_is_no_traceback(cli, monkeypatch):
    def exhaust(*given):
        raise MemoryError

    monkeypatch.setattr(batch.Batch, "play", exhaust)
    assert "Out of memory" in cli("simulate", "--games", 4, "--out", "run", code=1).stderr


def test_a_log_gets_lines_while_no_part_is_finished(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.001)
    with progress.progress_bar(8, "games", True):
        assert any(time.sleep(0.01) or "0/8 games" in capsys.readouterr().err for _ in range(3000))


def test_ctrl_c_ends_a_strategy_that_never_returns(tmp_path):
    (tmp_path / "mine.py").write_text(ENDLESS)
    words = ["simulate", "--strategy", "mine.py:endless", "--games", "4", "--out", "run"]
    command = [sys.executable, "-c", WITH_CTRL_C, *words]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            while process.poll() is None and not (tmp_path / "thinking").exists():
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            error = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 130 and "endless loop" in error
    assert "daifugo resume run --strategy mine.py:endless" in error


def test_work_that_starts_just_as_ctrl_c_comes_is_known_to_be_running(monkeypatch):
    started, released, submit = Event(), Event(), threads.ThreadPoolExecutor.submit

    def interrupted(*arguments):
        submit(*arguments)
        started.wait()
        raise KeyboardInterrupt

    def stuck(item):
        started.set()
        released.wait()

    monkeypatch.setattr(threads.ThreadPoolExecutor, "submit", interrupted)
    monkeypatch.setattr(threads, "SECONDS_BEFORE_SAYING", 0)
    monkeypatch.setattr(threads, "SECONDS_BEFORE_LEAVING", 0)
    monkeypatch.setattr(threads, "_told_to_stop", set())
    try:
        with pytest.raises(KeyboardInterrupt):
            list(threads.in_order(stuck, [0], 1, threads.StopFlag()))
        assert threads.any_left_running()
    finally:
        released.set()


def test_help_in_an_encoding_without_japanese():
    assert "Usage" in python("-m", "daifugo", "--help", PYTHONIOENCODING="cp1252").stdout


def help_written_to(output):
    command = [sys.executable, "-m", "daifugo", "--help"]
    result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
    return result.returncode, result.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="There is no full device here.")
def test_standard_output_that_is_full_or_closed():
    with Path("/dev/full").open("w") as full:
        message = "Error: Cannot write to standard output: No space left on device.\n"
        assert help_written_to(full) == (1, message)
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as closed:
        assert help_written_to(closed) == (1, "")
