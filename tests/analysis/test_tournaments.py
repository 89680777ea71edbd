"""Events over several tables, against sums made by hand and against the study of one table."""

import shlex
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import daifugo
from daifugo.sim.runner import run as runner
from helpers import figure

FIELD = ["greedy", "heuristic*2", "random*5"]


def event(**keywords):
    return daifugo.study(
        "event", **{"strategy": FIELD, "rounds": 3, "games": 4800, "seed": 1} | keywords
    )


def seats(folder):
    """A row for each entrant in each game."""
    games = daifugo.load(folder).games()
    keys = ["event", "arm", "round", "table", "game"]
    frame = pd.wide_to_long(games, ["entrant", "place"], keys, "player", sep="_").reset_index()
    bonus = daifugo.rules().last_game_bonus * ((frame.game == 4) & (frame.place == 1))
    return frame.assign(points=8 - 2 * frame.place.astype(int) + bonus)


@pytest.mark.parametrize("pairing", ["random", "swiss"])
def test_the_figures_and_the_tables_by_hand(tmp_path, monkeypatch, pairing):
    monkeypatch.setattr(runner, "ROWS_PER_PART", 1000)
    report, frame = event(pairing=pairing, final=True, games=5600, out=tmp_path), seats(tmp_path)
    by_round = frame.groupby(["event", "round", "entrant"]).points.sum().unstack()
    totals = by_round.groupby("event").cumsum()
    assert (frame[frame["round"] < 4].groupby(["event", "round", "entrant"]).size() == 4).all()

    standing = totals.xs(3, level="round")
    top = standing.eq(standing.max(axis=1), axis=0)
    wins = figure(report, "event_win_rate", strategy="heuristic", sets=3)
    shares = top.div(top.sum(axis=1), axis=0)
    assert (wins.estimate, wins.units) == (pytest.approx(shares[[1, 2]].mean(axis=None)), 200)
    strength = [1, 2, 2, 0, 0, 0, 0, 0]
    right = [
        (np.sign((standing[a] - standing[b]) * (strength[a] - strength[b])) + 1) / 2
        for a, b in combinations(range(8), 2)
        if strength[a] != strength[b]
    ]
    assert figure(report, "order_agreement", sets=3).estimate == pytest.approx(np.mean(right))

    def leaders_meet(round_):
        table = (
            frame[frame["round"] == round_].groupby(["event", "entrant"])["table"].first().unstack()
        )
        before = totals.xs(round_ - 1, level="round")
        return (before[table == 1].min(axis=1) >= before[table != 1].max(axis=1)).all()

    assert leaders_meet(4) and leaders_meet(3) == (pairing == "swiss")
    final = frame[frame["round"] == 4].groupby(["event", "entrant"])
    winners = (final.points.sum() * 4 - final.place.last()).unstack().idxmax(axis=1)
    won = figure(report, "event_win_rate", strategy="greedy", sets=4, final=True)
    assert won.estimate == pytest.approx((winners == 0).mean())


def test_one_table_agrees_with_the_study_of_one_table():
    same = {"strategy": ["heuristic", "greedy*3"], "games": 240_000, "seed": 2}
    tables, plain = event(entrants=4, **same), daifugo.study("event", **same)
    for sets in (1, 2, 3):
        a, b = (
            figure(r, "event_win_rate", strategy="heuristic", sets=sets) for r in (tables, plain)
        )
        assert abs(a.estimate - b.estimate) < np.hypot(a.high - a.estimate, b.high - b.estimate)


def test_ways_of_scoring_share_their_deals_and_are_each_as_if_alone(tmp_path, cli):
    ways = [[6, 4, 2, 0], [1, 0, 0, 0]]
    report = event(pairing="swiss", vary={"points": ways}, out="both")
    alone = event(pairing="swiss", options={"points": ways[1]})
    rates = [figure(report, "order_agreement", sets=3, points=way).estimate for way in ways]
    assert rates[0] > rates[1] == figure(alone, "order_agreement", sets=3).estimate
    cli(*shlex.split(report.attrs["command"])[1:])
    assert daifugo.load("DIR").games().equals(daifugo.load("both").games())


def test_an_extended_event_is_the_one_played_at_once(tmp_path, cli):
    event(games=2400, workers=1, out="grown")
    cli("resume", "grown", "--games", 4800)
    event(games=4800, workers=2, out="whole")
    assert daifugo.load("grown").games().equals(daifugo.load("whole").games())
    assert "only places" in cli("replay", "whole", code=2).output


def test_a_failing_entrant_is_named():
    @daifugo.strategies.strategy(jit=False)
    def broken(view):
        raise ValueError("no idea")

    with pytest.raises(daifugo.StrategyError, match="broken raised ValueError"):
        event(strategy=["random*7", broken])


@pytest.mark.parametrize(
    "keywords, message",
    [
        ({"strategy": "random", "entrants": 18}, "nearest numbers that do: 16, 20"),
        ({"entrants": 12}, "8 strategies are given for 12"),
        ({"rounds": None, "entrants": 8}, "--rounds"),
        ({"pairing": "swis"}, "Did you mean 'swiss'"),
        ({"vary": {"jokers": [1, 2]}}, "can vary its scoring"),
        ({"record": True}, "only places"),
    ],
)
def test_a_plan_that_cannot_be_played_is_refused(keywords, message):
    with pytest.raises(daifugo.InputError, match=message):
        event(**keywords)
