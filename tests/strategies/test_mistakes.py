"""A strategy's mistakes change nothing silently, and are reported with their place and a fix."""

import inspect
import re

import numba
import numpy as np
import pytest

import daifugo
from daifugo.sim.compiler.dependencies import is_our_file
from daifugo.sim.language import in_language
from daifugo.strategies import strategy
from helpers import python

SOURCE = """\
import numba, numpy as np, near
from daifugo.strategies import *
def unjitted(view): return view.random_play()
@numba.njit
def misspelt(view): return view.hnad
@numba.njit
def write(array, n): array[n] = 1
@numba.njit("void(int64[::1], int64)", cache=False, boundscheck=False)
def compiled_already(array, n): array[n] = 1
@numba.njit
def nested(array, n): write(array, n)
@numba.extending.register_jitable
def jitable(array, n): array[n] = 1
@numba.njit
def endless(n): return 0 if n < 0 else endless(n + 1) * 3 % 7
@numba.njit
def depth(n): return 0 if n == 0 else depth(n - 1) + 1
@strategy(jit={jit}, memory=13)
def mine(view, case=0):
    {body}
    return view.random_play()
"""
BODY_LINE = 20


def play(folder, body, jit=True, parameters=""):
    (folder / "near.py").write_text("import numba\n@numba.njit\ndef write(a, n): a[n] = 1\n")
    (folder / "mine.py").write_text(SOURCE.format(jit=jit, body=body))
    daifugo.simulate("uecda", f"{folder}/mine.py:mine{parameters}", games=100, seed=1, workers=1)


@pytest.mark.parametrize(
    ("body", "fix"),
    [
        ("len(view.hand)", "Use count(cards)"),
        ("view.leading()", "takes no ()"),
        ("view.hand_size", "Did you mean count(view.hand)"),
        ("view.legal_plays[0]", "needs its ()"),
        ("view.rules.eight_cuts", "Did you mean 'eight_cut'?"),
        ("unjitted(view)", "Decorate it with @numba.njit"),
        ("if view.leading: return view.top / 1", "It returns float64"),
        ("for one in view.hand: pass", "Cards are one integer"),
        ("cards_text(view.hand)", "cards_text works only outside jitted code"),
        ("import os", "must keep to numbers"),
        ("view.hand = 0", "The view is read-only"),
        ("view.rules.miyako_ochi = False", "view.rules is read-only"),
        ("owed = view.rules.exchange; owed[0] = 0", "view.rules is read-only"),
        ("view.rules.points[:2][0] += 1", "view.rules is read-only"),
        ("owed = view.rules.exchange; owed -= 1", "view.rules is read-only"),
        ("view.rules.points.sort()", "view.rules is read-only"),
        ("view.rules.points.fill(0)", "view.rules is read-only"),
        ("view.rules.points.flat[0] = 0", "view.rules is read-only"),
        ("np.negative(view.rules.points, view.rules.points)", "view.rules is read-only"),
        ("np.random.shuffle(view.rules.points)", "view.rules is read-only"),
        ("view.rules['players'] = 3", "view.rules is read-only"),
        ("view.memory[0] = view.rules.suit_lock == 'ful'", "Did you mean 'full'?"),
        ("view.memory[0] = view.rules.eight_cut == 'off'", "A number never equals text"),
    ],
)
def test_a_mistake_that_cannot_compile_has_its_line_and_a_fix(tmp_path, body, fix):
    with pytest.raises(daifugo.InputError) as raised:
        play(tmp_path, body)
    for text in ("Strategy mine", f"mine.py, line {BODY_LINE})", body, fix, "(jit=False)"):
        assert text in str(raised.value), str(raised.value)


def test_a_mistake_in_a_helper_has_the_helpers_line(tmp_path):
    with pytest.raises(daifugo.InputError, match=r"(?s)mine.py, line 5\).*Did you mean 'hand'"):
        play(tmp_path, "misspelt(view)")


@pytest.mark.parametrize(
    "body",
    [
        "view.rules.miyako_ochi = False",
        "view.rules['miyako_ochi'] = False",
        "owed = view.rules.exchange; owed[0] = 0",
        "view.rules.points[:2].fill(0)",
    ],
)
def test_plain_python_cannot_write_the_rules(tmp_path, body):
    with pytest.raises(daifugo.StrategyError, match=rf"mine raised .*read-only.*line {BODY_LINE}"):
        play(tmp_path, body, jit=False)


@pytest.mark.parametrize(
    ("body", "jit", "message"),
    [
        ("cards_text(view.hand)", True, "コンパイルできません(?s:.*)cards_text は JIT"),
        ("view.cards_left(9)", False, "その席はありません.*席は 0 から"),
        ("view.rules.jokers = 0", False, "読み取り専用.*変更できません。リスト"),
        ("return None", False, "None を返し.*どの分岐でも"),
    ],
)
def test_a_mistake_and_its_fix_are_given_in_japanese(tmp_path, body, jit, message):
    with in_language("ja"), pytest.raises(daifugo.DaifugoError, match=message):
        play(tmp_path, body, jit)


def test_our_files_are_known_though_another_installation_compiled_them():
    assert is_our_file("/elsewhere/daifugo/strategies/api/view.py")
    assert not is_our_file("/elsewhere/strategies/mine.py")


INDEX = r"IndexError.* in {} \(.*{}.py, line {}\).*below its array's len"
FAILURES = {
    "write(view.memory, 15)": INDEX.format("write", "mine", 7),
    "write(view.legal_plays(), 9999)": INDEX.format("write", "mine", 7),
    "nested(view.memory, -14)": INDEX.format("write", "mine", 7),
    "compiled_already(view.memory, 13)": INDEX.format("compiled_already", "mine", 9),
    "near.write(view.memory, 15)": INDEX.format("write", "near", 3),
    "jitable(view.memory, 15)": INDEX.format("jitable", "mine", 13),
    "view.memory[0] = endless(view.seat)": r"RecursionError.* in endless .*line 15\).*calls itself",
    "view.memory[0] = 1 // (case - case)": r"ZeroDivisionError.* in mine .*line 27\).*Check for 0",
    "view.cards_left(9)": r"no such seat in .*mine \(.*mine.py, .*Seats go from 0",
    "view.memory[0] = view.rules.points[-6]": INDEX.format("mine", "mine", 29),
    "view.memory.flat[14] = view.memory.flat[12]": INDEX.format("mine", "mine", 30),
}


@pytest.mark.parametrize("jit", [True, False])
def test_a_failure_at_run_time_has_its_line_and_a_fix(tmp_path, jit):
    cases = [f"if case == {n}: {body}" for n, body in enumerate(FAILURES)]
    body = "\n    ".join([*cases, "assert depth(5000) == 5000"])
    with pytest.raises(daifugo.StrategyError):
        play(tmp_path, body, jit)
    player = daifugo.strategies.find(f"{tmp_path}/mine.py:mine")
    for case, message in enumerate(FAILURES.values()):
        with pytest.raises(daifugo.StrategyError) as raised:
            daifugo.simulate("uecda", player.using(case=case), games=100, seed=1, workers=1)
        assert re.search(f"mine.py:mine.* raised .*{message}", str(raised.value)), raised.value
    daifugo.simulate("uecda", player.using(case=-1), games=100, seed=1, workers=1)


@numba.njit
def seats(rules):
    return rules.players


def reader(view):
    rules, points, owed = view.rules, view.rules.points, view.rules.exchange
    lock = rules.suit_lock
    assert lock == "full" and rules.suit_lock != "off" and rules.suit_lock == 1
    assert (lock == "partial") + (lock in ("off", "partial")) == 0
    assert lock in ("off", "full") and lock + 1 == 2 and lock
    assert (
        seats(rules) == rules["players"] == len(points) == 5
        and rules.deck == view.hand + view.unseen + view.played
    )
    assert points[-1] == min(points) == points.min() == points[::-1][0] == 1 and points[0] == 5
    assert sum(points) == np.sum(points) == 15 and points[-2:].sum() == 3 and (points * 2)[-1] == 2
    assert owed[-1] == 1 and owed[2] == points[7] == 0 and len(owed[:3]) == 3 and len(owed[1:]) == 1
    either, total = points if view.seat else owed[:1], 0
    for n, each in enumerate(points):
        total += n * each
    mine = points.copy()
    mine[0] = 0
    assert total == 20 and either[0] and points[0] == 5
    return view.random_play()


@pytest.mark.parametrize("jit", [True, False])
def test_the_rules_read_alike_in_jitted_code_and_plain_python(jit):
    # Pytest's rewritten assertions would not compile.
    source = inspect.getsource(reader)
    exec(source, scope := {"np": np, "seats": seats, "__name__": "reader"})
    player = strategy(jit=jit)(scope["reader"])
    assert len(daifugo.simulate("uecda", player, games=100, seed=1, workers=1).games()) > 0


def test_a_comment_compiles_nothing_and_an_error_names_its_new_line(tmp_path, monkeypatch):
    source = "from daifugo.strategies import strategy\n@strategy\ndef broken(view):\n{}    return view.memory[9]\n"
    script = """
import daifugo
from numba.core import event
with event.install_recorder("numba:compile") as compiled:
    try:
        daifugo.simulate(strategy="mine.py:broken", games=4)
    except daifugo.StrategyError as error:
        print(len(compiled.buffer) > 0, error)
"""
    for comments in (0, 3):
        (tmp_path / "mine.py").write_text(source.format("    # A remark.\n" * comments))
        said = python("-c", script, cwd=tmp_path).stdout
        assert said.startswith(str(not comments)) and f"mine.py, line {4 + comments})" in said
