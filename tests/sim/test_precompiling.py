"""What shortens a first run."""

import subprocess

import numba

import daifugo
from daifugo.sim.compiler.jit import jit
from daifugo.sim.engine.cards import count
from daifugo.sim.jobs import engines
from daifugo.sim.jobs.engines import GENERAL_ENGINE


def test_a_second_process_compiles_the_engine_only_if_there_is_need(monkeypatch, tmp_path):
    daifugo.simulate("federation", "random", games=4, seed=1)
    assert GENERAL_ENGINE.is_compiled
    started, start = [], subprocess.Popen

    def recording(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", recording)
    monkeypatch.setattr(engines, "usable_cores", lambda: 2)
    with engines.compiling_engine_meanwhile():
        numba.njit(lambda: 1)()
    assert not started

    monkeypatch.setattr(type(GENERAL_ENGINE), "is_compiled", False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "random.py").write_text("raise SystemExit(3)")
    with engines.compiling_engine_meanwhile():
        pass
    assert not started
    with engines.compiling_engine_meanwhile():
        numba.njit(lambda: 1)()
    assert [process.returncode for process in started] == [0]


def test_a_callee_that_has_callees_is_cached(monkeypatch, tmp_path):
    monkeypatch.setenv("DAIFUGO_CACHE_DIR", str(tmp_path))

    def twice_the_count(cards):
        return 2 * count(cards)

    def call(callee):
        assert numba.njit(lambda cards: callee(cards))(0b11 << 4) == 4
        return sum(callee._callee.stats.cache_hits.values())

    assert [call(jit(twice_the_count)), call(jit(twice_the_count))] == [0, 1]
