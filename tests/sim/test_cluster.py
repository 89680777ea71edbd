"""A real Dask scheduler and two worker processes, on loopback."""

import logging
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import daifugo
from daifugo.sim.compiler.specialiser import Specialised
from daifugo.sim.jobs import engines
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.runner import run as runner
from daifugo.sim.runner.cluster import _unpacked, connect
from daifugo.strategies import find, lowest_cards, strategy

pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning",
    "ignore::DeprecationWarning",
    "ignore::pytest.PytestUnraisableExceptionWarning",
)

MINE = """
import helper
from daifugo.strategies import strategy

@strategy
def mine(view, skip=0):
    plays = view.legal_plays()
    return plays[(helper.START + skip) % len(plays)]
"""


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    """The workers run in a folder of their own, as if on other machines."""
    monkeypatch.setattr(runner, "ROWS_PER_PART", 4000)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as local,
        Client(local) as client,
    ):
        address, elsewhere = local.scheduler_address, tmp_path_factory.mktemp("workers")
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--host",
            "127.0.0.1",
        ]
        command += [
            "--nthreads",
            "1",
            "--no-nanny",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        workers = [
            subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL) for _ in range(2)
        ]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_the_rows_are_the_same_though_a_worker_is_killed(cli, cluster):
    client, workers = cluster
    Path("mine.py").write_text(MINE)
    Path("helper.py").write_text("START = 1")
    lineup = [
        w for s in ("mine.py:mine:skip=1", "greedy", "random", "greedy") for w in ("--strategy", s)
    ]
    words = ("simulate", *lineup, "--games", 400_000, "--seed", 1)
    cli(*words, "--out", "threads")

    def kill_one_midway():
        deadline = time.monotonic() + 200
        while len(list(Path("dask").glob("games/part-*"))) < 30 and time.monotonic() < deadline:
            time.sleep(0.005)
        workers[0].kill()
        return len(list(Path("dask").glob("games/part-*")))

    with ThreadPoolExecutor(1) as pool:
        parts_at_the_kill = pool.submit(kill_one_midway)
        cli(*words, "--out", "dask", "--scheduler", client.scheduler.address)
    assert 30 <= parts_at_the_kill.result() < 90
    assert daifugo.load("dask").games().equals(daifugo.load("threads").games())

    # From Python: a client, a strategy that is only an object, a study, and a failure.
    @strategy(jit=False)
    def local(view):
        return view.legal_plays_of(lowest_cards(view.hand, 4))[0]

    same = {"games": 160, "seed": 1, "precision": 5}
    here, there = (
        daifugo.compare(local, "greedy", **same, **how) for how in ({}, {"scheduler": client})
    )
    untimed = "metric != 'cpu_per_decision'"
    assert here.query(untimed).equals(there.query(untimed))
    with pytest.raises(daifugo.StrategyError, match="played illegally"):
        daifugo.simulate(strategy=lambda view: 0, games=4, scheduler=client)


def test_without_dask_the_message_names_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    error = cli(
        "simulate", "--games", 4, "--out", "run", "--scheduler", "tcp://127.0.0.1:8786", code=2
    )
    assert "[cluster]" in error.stderr


def test_a_cluster_without_workers_says_so():
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as local,
        Client(local) as client,
        pytest.raises(daifugo.DaifugoWarning, match="no workers"),  # Tests raise their warnings.
    ):
        daifugo.simulate(strategy="greedy", games=4, scheduler=client)


def test_a_failing_worker_gives_the_message_and_no_traceback(caplog):
    with (
        LocalCluster(
            n_workers=1,
            processes=False,
            protocol="tcp://",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=False,
        ) as local,
        Client(local) as client,
    ):
        logging.getLogger("distributed").addHandler(caplog.handler)
        try:
            with pytest.raises(daifugo.StrategyError, match="played illegally"):
                daifugo.simulate(strategy=lambda view: 0, games=4, scheduler=client)
            with ExitStack() as stack:  # This is how a client logs the loss of its scheduler.
                connect(local.scheduler_address, stack)
                logging.getLogger("distributed.client").error("No scheduler", exc_info=OSError())
        finally:
            logging.getLogger("distributed").removeHandler(caplog.handler)
    assert "Traceback" not in caplog.text and "No scheduler" not in caplog.text


def test_a_worker_without_daifugo_says_so():
    def uninstall():
        import sys

        sys.modules["daifugo"] = None

    with (
        LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as local,
        Client(local) as client,
    ):
        client.run(uninstall)
        with pytest.raises(daifugo.DaifugoError, match="Install this release of daifugo"):
            daifugo.simulate(strategy="greedy", games=4, scheduler=client)


def test_a_worker_practises_to_the_same_weights(cluster, tmp_path):
    client, _ = cluster
    keywords = {"options": {"jokers": 1}, "seed": 1, "trainings": 2, "resume": True}
    daifugo.simulate(strategy="expert:practice=512", games=8, out=tmp_path / "run", **keywords)
    there = daifugo.simulate(
        strategy="expert:practice=512", games=80, out=tmp_path / "run", scheduler=client, **keywords
    )
    here = daifugo.simulate(
        strategy="expert:practice=512", games=80, out=tmp_path / "2", **keywords
    )
    assert there.games().equals(here.games())


def test_a_worker_compiles_a_specialised_engine_if_its_share_repays_it(monkeypatch):
    monkeypatch.setenv("DAIFUGO_SPECIALISE", "auto")
    rules, compiled = daifugo.rules(blind_cards=9), []
    batch = Batch("simulate", rules, [Arm(rules, (find("random"),) * 4)], record=False)
    monkeypatch.setattr(Specialised, "load", lambda engine: 0)
    monkeypatch.setattr(
        engines,
        "start_compiling",
        lambda wanted: compiled.append(wanted) or subprocess.Popen([sys.executable, "-c", ""]),
    )
    for blocks, engines_so_far in ((1000, 0), (10**8, 1)):
        _unpacked(pickle.dumps((batch, batch.describe(), blocks)))
        assert len(compiled) == engines_so_far
