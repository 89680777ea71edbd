"""Events, against exact truths and against sums made by hand."""

import numpy as np
import pytest

import daifugo
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.studies.event import EventTally
from daifugo.sim.runner import run as runner
from helpers import figure


def test_events_by_hand_across_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "ROWS_PER_PART", 4 * 77)
    lineup = ["greedy", "random*3"]
    report = daifugo.study("event", strategy=lineup, games=4000, seed=1, workers=1, out=tmp_path)
    run = daifugo.load(tmp_path)
    assert len(list(run.iter_games())) > 5
    players = run.players().eval("total = points + bonus")
    rates = {}
    for sets in (1, 2, 3, 4, 5, 10, 20, 150):
        whole = players[players["set"] < 1000 // sets * sets]
        totals = whole.groupby([whole["set"] // sets, "player"]).total.sum().unstack()
        top = totals.eq(totals.max(axis=1), axis=0)
        assert sets > 1 or top.sum(axis=1).max() > 1, "some events are tied"
        rates[sets] = top.div(top.sum(axis=1), axis=0)[0].mean()
        row = figure(report, "event_win_rate", strategy="greedy", sets=sets)
        assert (row.estimate, row.units) == (pytest.approx(rates[sets]), 1000 // sets)
        other = figure(report, "event_win_rate", strategy="random", sets=sets)
        assert other.estimate == pytest.approx((1 - rates[sets]) / 3) and other.high <= 1 / 3
    needed = figure(report, "sets_needed", strategy="greedy")
    assert needed.estimate == min(sets for sets, rate in rates.items() if rate >= 0.8)
    assert needed.low <= needed.estimate <= needed.high
    assert f"needs to win 80% of events: {needed.estimate:.0f}." in run.text()


@pytest.mark.parametrize("players", [3, 5])
def test_identical_players_each_win_their_share_exactly(players):
    report = daifugo.study("event", strategy="greedy", options={"players": players}, games=400)
    rates = report[report.metric == "event_win_rate"]
    assert {1, 2, 3, 5, 10, 20} <= set(rates.sets)
    assert (rates[["low", "estimate", "high"]] == 1 / players).all(axis=None)
    assert report[report.metric == "sets_needed"].estimate.isna().all()


def test_the_interval_covers_a_fair_share_of_events_with_many_ties():
    generator, covered = np.random.default_rng(1), 0
    totals = generator.integers(0, 3, (4, 2000 * 600))
    wins = EventTally(np.arange(30), totals[:, :30], {"a": [0]}, 1).wins
    assert (wins[3].units, wins[20].units) == (10, 1)
    for sample in np.split(totals, 2000, axis=1):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("daifugo.analysis.studies.event.LENGTHS", (3,))
            wins = EventTally(np.arange(600), sample, {"a": [0]}, 1).wins[3]
        figures = Figures(wins.units, 0.95)
        figures.share("rate", wins["won", "a"], wins["events"])
        covered += figures.one("rate").low <= 0.25 <= figures.one("rate").high
    assert 0.934 <= covered / 2000 <= 0.966


def test_an_event_keeps_to_one_training():
    """Player 0 is ahead under training 0, and far behind under training 1."""
    numbers = np.arange(40)
    totals = np.stack([np.where(numbers % 2, -9, 1), np.zeros(40, int)])
    tally = EventTally(numbers[:7], totals[:, :7], {"a": [0]}, 2)
    tally.merge(EventTally(numbers[7:], totals[:, 7:], {"a": [0]}, 2))
    rate = tally.wins[5]["won", "a"] / tally.wins[5]["events"]
    assert (rate.value, tally.wins[5].units) == (0.5, 8)
    assert rate.error_between_trainings == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("lineup", "games", "answer"),
    [
        (["greedy*2", "random*2"], 400, "2 players use it"),
        (["greedy", "random*3"], 8, "too short"),
        (["greedy"], 8, "all alike"),
    ],
)
def test_the_headline_says_why_there_is_no_number(tmp_path, lineup, games, answer):
    daifugo.study("大会", strategy=lineup, games=games, seed=1, out=tmp_path)
    assert answer in " ".join(daifugo.load(tmp_path).text().split())


def test_equal_players_under_different_names_each_win_their_share():
    """Without suit locks `lock` does nothing, but each player now has a rate of its own."""
    lineup = [f"heuristic:lock={n}" for n in range(4)]
    report = daifugo.study(
        "event", strategy=lineup, options={"suit_lock": "off"}, games=40_000, seed=1, level=0.999
    )
    rates = report[(report.metric == "event_win_rate") & report.sets.isin([1, 3, 10])]
    assert len(rates) == 12 and rates.estimate.nunique() > 4
    assert ((rates.low < 0.25) & (rates.high > 0.25) & (rates.high - rates.low < 0.1)).all()
