"""Users' strategies: found, given their parameters, never stale, and blamed when they fail."""

import os
import re

import pytest

import daifugo
from daifugo.sim.compiler.dependencies import fingerprint
from daifugo.sim.engine.sets import play_game, play_sets
from daifugo.strategies import strategy
from helpers import EXAMPLES, python

HEADER = "from daifugo.strategies import *\n"


def places(spec):
    return daifugo.simulate("federation", spec, games=40, seed=1).games(["place_0", "turns"])


def edit(path, text):
    """Keep the time stamp, as a quick edit does."""
    before = path.stat() if path.exists() else None
    path.write_text(text)
    if before:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_the_examples_run_from_the_command_line_in_different_seats(cli):
    specs = [
        f"{EXAMPLES}/cautious.py:cautious:limit=9",
        f"{EXAMPLES}/hasty.py:hasty",
        "greedy",
        "random",
    ]
    cli("simulate", "--games", 200, "--out", "run", *[w for s in specs for w in ("--strategy", s)])
    manifest = daifugo.load("run").manifest
    assert manifest["arms"][0]["lineup"] == specs
    assert manifest["strategies"][0]["parameters"] == {"limit": 9}


def test_jitted_and_plain_python_play_alike_with_every_kind_of_parameter():
    def mixed(view, step=1, chance=0.5, first=False):
        view.memory[1] += step
        plays = view.legal_plays()
        if view.random_fraction() < chance:
            return plays[view.memory[1] % len(plays)]
        return plays[0] if first else view.random_play()

    def give(view, offered, number, first):
        return (
            view.random_cards(offered, number)
            if first
            else daifugo.strategies.lowest_cards(offered, number)
        )

    jitted, plain = (strategy(jit=jit, memory=2)(mixed) for jit in (True, False))
    jitted.give(give)
    plain.give(give)
    results = []
    for values in ({}, {"step": 3}, {"chance": 0.1}, {"first": "on"}):
        results.append(places(jitted.using(**values)))
        assert results[-1].equals(places(plain.using(**values)))
    assert not any(results[0].equals(other) for other in results[1:])


@pytest.mark.parametrize("jit", [True, False])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return PASS", r"played illegally: pass\. .* game 1, seat 0, to lead, holding \w\w "),
        ("return view.group(jokers(2)) + 0", r"played illegally: JK JK\. "),
        ("return view.hand", r"played illegally: the cards \w\w .*, not a play"),
        ("return 0", "played illegally: 0, which is not a play"),
        ("raise ValueError('my fault')", "raised ValueError: my fault"),
        ("return view.legal_plays()[9999]", "raised IndexError"),
        ("return view.cards_left(9)", "raised IndexError: there is no such seat"),
        ("return 1 // (view.seat - view.seat)", "raised ZeroDivisionError"),
        ("pass", "raised TypeError"),
    ],
)
def test_a_failing_strategy_stops_the_run(cli, tmp_path, jit, body, message):
    (tmp_path / "bad.py").write_text(
        f"{HEADER}@strategy(jit={jit})\ndef bad(view):\n"
        f"    if view.game > 1:\n        return view.random_play()\n    {body}\n"
    )
    error = cli(
        "simulate", "--strategy", "bad.py:bad", "--games", 8, "--seed", 1, "--out", "run", code=1
    )
    assert re.search(f"Strategy bad.py:bad {message}", error.stderr)
    assert re.search(r"set 0, game 1, seat \d", error.stderr)
    assert not (tmp_path / "run").exists()


def test_the_failing_seat_is_the_one_that_is_blamed():
    @strategy(jit=False)
    def miser(view):
        return view.random_play()

    @miser.give
    def _(view, offered, number):
        return offered

    with pytest.raises(daifugo.StrategyError, match=r"miser chose illegally: .* to choose \d of "):
        daifugo.simulate("federation", ["greedy", "random", miser, "greedy"], games=400, seed=1)


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        ("def f(:", "mine.py:f", "SyntaxError"),
        ("import nothing_here", "mine.py:f", "mine.py, line 2"),
        ("@strategy\ndef bold(view): return PASS", "mine.py:bolt", "Did you mean 'bold'?"),
        ("@strategy\ndef f(view, risk): return PASS", "mine.py:f", "risk of f needs a default"),
        ("@strategy\ndef f(view, risk=1): return PASS", "mine.py:f:risk=x", "needs a whole number"),
        ("@strategy\ndef f(view): return open('x')", "mine.py:f", "@strategy(jit=False)"),
        ("f = 3", "mine.py:f", "made from a function"),
        ("", "other.py:f", "Cannot read other.py"),
    ],
)
def test_a_bad_strategy_file_is_wrong_input(cli, tmp_path, source, spec, message):
    (tmp_path / "mine.py").write_text(HEADER + source)
    assert (
        message in cli("simulate", "--strategy", spec, "--games", 4, "--out", "run", code=2).stderr
    )


def test_a_file_as_windows_saves_it_plays_the_same(tmp_path):
    source = (EXAMPLES / "hasty.py").read_text(encoding="utf-8")
    (tmp_path / "HASTY.PY").write_text(source, encoding="utf-8-sig", newline="\r\n")
    clean, saved = (
        daifugo.simulate(strategy=f"{file}:hasty", games=8, seed=1).games()
        for file in (EXAMPLES / "hasty.py", tmp_path / "HASTY.PY")
    )
    assert saved.equals(clean)


def test_a_package_adds_a_name_by_entry_point(tmp_path, monkeypatch):
    (tmp_path / "extra.py").write_text("def first(view):\n    return view.legal_plays()[0]\n")
    (info := tmp_path / "extra-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[daifugo.strategies]\neager = extra:first\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "eager" in daifugo.strategies.available()
    assert places("eager").equals(places(f"{tmp_path}/extra.py:first"))


def test_editing_a_strategy_or_what_it_imports_takes_effect(tmp_path):
    def source(offset):
        return f"{HEADER}import helper\n@strategy\ndef f(view):\n    return helper.pick(view, {offset})\n"

    def helper(base):
        return (
            f"import numba\nBASE = {base}\n@numba.njit\ndef pick(view, offset):\n"
            "    plays = view.legal_plays()\n    return plays[(BASE + offset) % len(plays)]\n"
        )

    def nth(n):
        return places(lambda view: view.legal_plays()[n % len(view.legal_plays())])

    for offset, base in [(0, 0), (1, 0), (1, 1), (0, 0)]:
        edit(tmp_path / "mine.py", source(offset))
        edit(tmp_path / "helper.py", helper(base))
        assert places(f"{tmp_path}/mine.py:f").equals(nth(offset + base))
    assert not nth(1).equals(nth(2))


def test_changing_a_global_takes_effect():
    index = 0

    @strategy
    def nth(view):
        return view.legal_plays()[index]

    first = places(nth)
    index = -1
    assert not places(nth).equals(first)


JITTED = """
from daifugo.sim.compiler.jit import jit
import inner
@jit
def outer(x):
    return inner.inner(x)
print(outer(1), "cached" if sum(outer.stats.cache_hits.values()) else "compiled")
"""
INNER = """
import numpy as np
from daifugo.sim.compiler.jit import jit
TABLE = np.array([0, {table}])
@jit
def inner(x):
    return TABLE[x] + {constant}
"""


def test_the_cache_is_never_stale_and_never_in_the_way(tmp_path):
    cache = tmp_path / "cache"

    def run(folder=cache):
        return python("-B", "outer.py", cwd=tmp_path, DAIFUGO_CACHE_DIR=folder).stdout.strip()

    edit(tmp_path / "outer.py", JITTED)
    edit(tmp_path / "inner.py", INNER.format(table=10, constant=1))
    assert [run(), run()] == ["11 compiled", "11 cached"]
    edit(tmp_path / "inner.py", INNER.format(table=10, constant=2))
    assert run() == "12 compiled"
    edit(tmp_path / "inner.py", INNER.format(table=20, constant=2))
    (old := cache / "old.jit").touch()
    os.utime(old, (0, 0))
    assert run() == "22 compiled"
    assert not old.exists()

    for file in cache.iterdir():
        file.write_bytes(file.read_bytes()[:-100])
    assert [run(), run()] == ["22 compiled", "22 cached"]
    assert run(folder=tmp_path / "outer.py" / "cannot be made") == "22 compiled"


def test_the_engine_and_the_built_in_strategies_can_be_cached():
    assert fingerprint([play_sets, play_game]).complete
    for built_in in daifugo.strategies.available().values():
        assert fingerprint(built_in._code.functions).complete
