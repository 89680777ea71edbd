"""Reports as their readers meet them: the answer first, and in everyday words."""

import re

import pytest
from rich.cells import cell_len

import daifugo
from daifugo.analysis.render.tables import wrapped
from helpers import figure


@pytest.fixture(scope="module")
def run():
    return daifugo.simulate(strategy="greedy", options={"jokers": 1}, games=20_000, seed=1)


def test_the_answer_comes_before_the_rules_in_force(run):
    lines = run.text().splitlines()
    assert lines[1:3] == ["Rules: federation (jokers=1)", "Players: greedy ×4"]
    assert lines[4] == "Is it fair?"
    for text in (run.text(), run.html()):
        assert text.index("A game lasts") < text.index("In force")


def test_fairness_is_told_in_games_out_of_a_hundred(run):
    wins = round(100 * figure(run.report(), "first_leader_win_rate").estimate)
    assert f"Going first helps: the first leader wins about {wins} games" in run.text()
    assert f"先手が有利です。最初の親は100回のうち約{wins}回" in run.text(lang="ja")


def test_a_sweep_says_which_changes_are_fairer():
    vary = {"exchange": [[]], "later_lead": ["richest"], "unbeatable_clears": [False]}
    swept = daifugo.sweep(vary, strategy="greedy", one_at_a_time=True, games=20_000, seed=1)
    text = " ".join(daifugo.report(swept).text().split())
    assert "→ [] makes the game fairer: places change hands more often" in text
    assert "richest makes the game less fair" in text
    assert "false makes no clear difference to fairness" in text
    assert "より公平になります" in daifugo.report(swept).text("ja")


def test_a_japanese_answer_names_its_columns_in_japanese(run):
    asked = run.estimate("place == 1", ["dealt_jokers", "leads"], "revolution_count > 0")
    answer = daifugo.report(asked).text("ja").partition("再現する")[0]
    assert "配札のジョーカー枚数" in answer and "革命の回数 > 0" in answer and "はい" in answer
    assert not re.search("place|dealt|leads|_count|true", answer)


@pytest.mark.parametrize("width", range(20, 60, 7))
def test_japanese_lines_are_full_and_break_where_they_may(width):
    text = (
        "大富豪が次も1位になるのは 62.1% [58.7, 65.5] です。ジョーカーは（0 なら）まったく動かず、毎回くじ引きと同じです。"
        * 3
    )
    lines = wrapped(text, width)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(width - 20 < cell_len(line) <= width for line in lines[:-1])
    assert not any(line[0] in "、。）ー" or line[-1] == "（" for line in lines)
    assert sum(line.count("[58.7, 65.5]") for line in lines) == 3
