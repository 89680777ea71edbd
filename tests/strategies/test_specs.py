"""Specs, strategy files and paths, as people type and save them."""

import math
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import daifugo
from daifugo.strategies import find, strategy
from helpers import ROOT

FIRST = "from daifugo.strategies import *\n@strategy(jit=False)\ndef f(view, n=0):\n"
PLAYS = f"{FIRST}    return view.legal_plays()[0]\n"
NAMES = [
    "重み１",
    "lr=0.1",
    "a,b",
    "a，b",
    "lr=1,temperature=2",
    "a:b",
    "a：b",
    "a(1",
    "（ａ）",
    "(a)",
]


def answer(player):
    return player._code.functions["play"](None)


@pytest.mark.parametrize("name", NAMES)
def test_a_path_is_taken_as_it_is_typed(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    weights, file = f"{name}.npz", f"{name}.py"
    shutil.copy(ROOT / "strategies" / "weights" / "format-1" / "house.npz", weights)
    (tmp_path / file).write_text(PLAYS)
    for spec, expected in {
        f"learned:weights={weights}": {"weights": weights},
        f"learned:weights={weights},temperature=1": {"weights": weights, "temperature": 1},
        f"learned:weights=({weights})": {"weights": weights},
        f"montecarlo:policy={file},weights={weights}": {
            "policy": f"({file}:f)",
            "weights": weights,
        },
        f"montecarlo:policy=({file}:f:n=2),playouts=3": {
            "policy": f"({file}:f:n=2)",
            "playouts": 3,
        },
        file: {"n": 0},
        f"{file}:f:n=2": {"n": 2},
    }.items():
        player = find(spec)
        assert player.parameters.items() >= expected.items()
        assert find(player.spec).parameters == player.parameters


def test_full_width_names_and_numbers_work():
    typed = "ｍｏｎｔｅｃａｒｌｏ：ｐｌａｙｏｕｔｓ＝１２，"
    typed += "ｐｏｌｉｃｙ＝（ｇｒｅｅｄｙ），ｗｅｉｇｈｔｓ＝ｈｏｕｓｅ，ｔｒｕｓｔ＝０．５"
    assert find(typed).spec == "montecarlo:playouts=12,policy=greedy,weights=house,trust=0.5"


def test_a_misspelt_parameter_after_a_path_is_named():
    with pytest.raises(daifugo.InputError, match="Did you mean 'temperature'"):
        find("learned:weights=house,temprature=0.5")


@pytest.mark.parametrize(
    ("line", "encoding", "word"),
    [
        ("# coding: euc-jp", "euc-jp", "革命"),
        ("# 革命\n# coding: euc-jp", "euc-jp", "革命"),
        ("# -*- coding: latin-1 -*-", "latin-1", "café"),
        ("# coding: shift_jis", "cp932", "①革命"),
        ("# coding: shift_jis", "utf-8", "革命"),
        ("# coding: shift_jis", "utf-16", "革命"),
        ("# coding: utf-8", "cp932", "革命"),
        ("# coding: nonsense", "utf-8", "革命"),
        ("", "cp932", "革命"),
        ("", "utf-16", "革命"),
        ("", "utf-16-le", "革命"),
    ],
)
def test_a_file_and_its_neighbour_are_read_in_their_encoding(tmp_path, line, encoding, word):
    (tmp_path / "beside.py").write_text(f"{line}\nWORD = '{word}'\n", encoding, newline="\r\n")
    source = f"{line}\nimport beside\n{FIRST}    return '{word}', beside.WORD\n"
    (tmp_path / "mine.py").write_text(source, encoding, newline="\r\n")
    player = find(tmp_path / "mine.py")
    assert answer(player) == answer(pickle.loads(pickle.dumps(player))) == (word, word)


def with_neighbours(folder, number):
    (folder / "parts").mkdir(parents=True)
    (folder / "parts" / "inner.py").write_text(f"N = {number}")
    (folder / "parts" / "__init__.py").write_text(
        "def get():\n from . import inner\n return inner.N"
    )
    (folder / "early.py").write_text(f"import time\ntime.sleep(0.01)\nN = {number}")
    (folder / "late.py").write_text("from parts import get")
    body = "    import late\n    return early.N, late.get()\n"
    (folder / "mine.py").write_text(f"import early\n{FIRST}{body}")
    return folder / "mine.py"


def test_each_strategy_imports_its_own_neighbours_as_it_plays(tmp_path):
    players = [find(with_neighbours(tmp_path / str(n), n)) for n in range(2)]
    assert [answer(player) for player in players * 2] == [(0, 0), (1, 1)] * 2


def test_a_worker_gets_the_neighbours_that_are_imported_late(tmp_path):
    sent = pickle.dumps(find(with_neighbours(tmp_path / "here", 7)))
    shutil.rmtree(tmp_path / "here")
    assert answer(pickle.loads(sent)) == (7, 7)


def test_threads_load_files_at_once(tmp_path):
    files = [with_neighbours(tmp_path / str(n), n) for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda file: answer(find(file)), files)) == [(n, n) for n in range(8)]


@pytest.mark.parametrize(
    "spec",
    [
        *(f"montecarlo:{name}=-5" for name in ("playouts", "trust", "doubt", "ending")),
        "learned:temperature=-0.1",
        "montecarlo:policy=(learned:temperature=-1)",
    ],
)
def test_a_parameter_out_of_range_is_refused(spec):
    with pytest.raises(daifugo.InputError, match="must be 0 or more, not -"):
        find(spec)


def test_a_strategy_declares_its_minimums():
    def play(view, risk=1.5):
        return view.random_play()

    player = strategy(minimums={"risk": 1})(play)
    assert player.using(risk=1).parameters == {"risk": 1.0}
    with pytest.raises(daifugo.InputError, match=r"risk, of play, must be 1 or more, not 0\.5"):
        player.using(risk=0.5)
    for minimums, error in [({"rsk": 0}, "rsk"), ({"risk": "low"}, "low"), (3, "must be a dict")]:
        with pytest.raises(daifugo.InputError, match=error):
            strategy(minimums=minimums)(play)


@pytest.mark.parametrize("cost", [-1, math.nan, math.inf, 1e-300, "slow", True, [1]])
def test_a_bad_cost_is_refused(cost):
    with pytest.raises(daifugo.InputError, match="cost must be"):
        strategy(cost=cost)(lambda view: 0)
