"""Work that is handed to another thread or process speaks its caller's language."""

import pickle
import time

import pytest

import daifugo
from daifugo.sim.language import current_language, in_language
from daifugo.sim.runner import cluster, progress
from daifugo.sim.runner.threads import in_order


def test_worker_threads():
    with in_language("ja"):
        assert set(in_order(lambda _: current_language(), range(6), workers=2)) == {"ja"}


def test_the_heartbeat(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.001)
    with in_language("ja"), progress.progress_bar(8, "games", True):
        while not (printed := capsys.readouterr().err):
            time.sleep(0.001)
    assert printed.startswith("0/8 ゲーム、毎秒 0、残り ?")


def test_a_cluster_task(monkeypatch):
    monkeypatch.setattr(cluster, "_unpacked", pickle.loads)
    monkeypatch.setattr(cluster, "make_part", lambda *_: current_language())
    nothing = pickle.dumps(None)
    assert cluster.make_packed_part(nothing, nothing, "ja") == "ja"


def test_an_error_that_is_raised_in_a_worker_thread():
    expected = "席 1 に手札がありません。"
    with in_language("ja"), pytest.raises(ValueError, match=expected):
        list(in_order(lambda hands: daifugo.Game(hands=hands), [["S3", "", "S4", "S5"]], 1))
