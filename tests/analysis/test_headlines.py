"""A report's sentences and tables say what their figures are."""

import json

import numpy as np
import pytest

import daifugo
from daifugo.analysis.reader import RunReader
from daifugo.analysis.render.page import shown
from daifugo.analysis.stats.figures import check_level
from helpers import figure


def sections(folder):
    return {section.title: section for section in RunReader.open(folder).page(0.95, "en").sections}


def test_the_outcomes_without_a_unit_by_hand(tmp_path):
    vary = {"gekokujo": [False, True]}
    report = daifugo.sweep(
        vary, strategy="random", challenger="greedy", games=2000, seed=1, out=tmp_path
    )
    players = daifugo.load(tmp_path).players()
    players["total"] = players.points + players.bonus
    sets = players.groupby(["arm", "set", "player"], as_index=False).agg(
        total=("total", "sum"),
        place=("place", "last"),
        seat=("seat", "first"),
        strategy=("strategy", "first"),
    )
    winners = (
        sets.sort_values(["total", "place"], ascending=[False, True])
        .groupby(["arm", "set"])
        .head(1)
    )
    seats = winners.seat[winners.arm == 1]
    expected = {
        "champion_last_rate": (players.query("arm == 1 and previous_place == 1").place == 4).mean(),
        "seat_gap": (seats == 0).mean() - (seats == 3).mean(),
        "challenger_set_win_rate": (winners.strategy[winners.arm >= 6] == "greedy").mean(),
    }
    found = {name: figure(report, name, gekokujo=True).estimate for name in expected}
    assert found == pytest.approx(expected)

    page = sections(tmp_path)
    table = page["都落ち rate"].tables[0]
    assert table.header[1:] == ["都落ち rate", "Champion comes last"]
    assert table.rows[0][2] == page["Champion comes last"].tables[0].rows[0][1]


@pytest.mark.parametrize("challenger", [None, "random"])
@pytest.mark.parametrize(
    ("vary", "note"),
    [
        ({"points": [[3, 2, 1, 0]]}, "Varying points is a change of units"),
        ({"players": [5]}, "Varying players is also a change of units"),
        ({"last_game_bonus": [6]}, "outside points a game"),
        ({"jokers": [0]}, None),
    ],
)
def test_a_change_of_units_is_noted(tmp_path, vary, note, challenger):
    daifugo.sweep(
        vary,
        strategy="greedy",
        challenger=challenger,
        one_at_a_time=True,
        games=40,
        seed=1,
        out=tmp_path,
    )
    text = " ".join(daifugo.load(tmp_path).text().split())
    assert note in text if note else "change of units" not in text


def test_the_largest_effect_says_what_it_is_the_largest_of(tmp_path):
    vary = {"jokers": [0, 2], "eight_cut": [True, False]}
    daifugo.sweep(vary, strategy="greedy", games=2000, seed=1, out=tmp_path)
    effects = RunReader.open(tmp_path).figures(0.95).select("main_effect", outcome="turns_per_game")
    largest = max((f for f in effects if not f.low <= 0 <= f.high), key=lambda f: abs(f.estimate))
    answer = sections(tmp_path)["Turns a game"].answer
    assert "main effects that are clear of zero, the largest in absolute size" in answer
    assert shown(largest, "change") in answer


def test_a_mixed_tables_falls_have_two_tables_and_reigns_a_caveat(tmp_path):
    lineup = ["greedy", "random", "random", "random"]
    daifugo.simulate(strategy=lineup, games=2000, seed=1, out=tmp_path)
    section = sections(tmp_path)["都落ち (the champion's fall)"]
    sums = [
        sum(float(row[1].estimate.split("%")[0]) for row in table.rows)
        for table in section.tables[1:]
    ]
    assert sums == pytest.approx([100, 100], abs=0.2)
    assert "can differ from the share of reigns" in section.notes[0]


@pytest.mark.parametrize("level", [np.float32(0.9), np.float64(0.9), 0.9])
def test_a_level_may_be_a_numpy_float(level):
    assert type(check_level(level)) is float and check_level(level) == 0.9
    run = daifugo.simulate(strategy="greedy", games=40, seed=1)
    assert json.loads(RunReader.open(run.path).figures(level).json())[0]["level"] == 0.9
