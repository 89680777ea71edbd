"""`study skill`, and its figures as a sweep's outcomes."""

import shlex

import numpy as np
import pytest
from scipy import stats

import daifugo
from helpers import figure

NAMES = ("skill_edge", "games_to_tell", "deal_share")


def numbers(frame, name, **by):
    row = figure(frame, name, **by)
    return row.estimate, row.low, row.high


def skill(strategy, challenger, **keywords):
    keywords = {"games": 2000, "seed": 1} | keywords
    return daifugo.study("skill", strategy=strategy, challenger=challenger, **keywords)


def test_the_figures_agree_with_pandas(tmp_path):
    frame = skill("random", "greedy", out=tmp_path)
    players = daifugo.load(tmp_path).players()
    among_random = players.query("1 <= arm <= 4")
    places = among_random.pivot_table("place", ["set", "arm"], "strategy", observed=True)
    leads = places["random"] - places["greedy"]
    interval = stats.ttest_1samp(leads.groupby("set").mean(), 0).confidence_interval()
    assert numbers(frame, "skill_edge") == pytest.approx((leads.mean(), *interval))
    games = 4 * (stats.norm.ppf(0.8) * leads.std(ddof=0) / leads.mean()) ** 2
    assert figure(frame, "games_to_tell").estimate == pytest.approx(games)

    real, again = (players.query("arm == @arm").reset_index() for arm in (0, 9))
    assert real.dealt.equals(again.dealt) and real.previous_place.equals(again.previous_place)
    assert figure(frame, "deal_share").estimate == pytest.approx(real.place.corr(again.place))
    assert 0 < figure(frame, "deal_share").low < figure(frame, "deal_share").high < 0.6


def test_after_that_many_games_the_stronger_is_ahead_four_times_in_five():
    options = {"games_per_set": 1}
    games = round(
        figure(skill("heuristic", "expert", options=options, games=8000), "games_to_tell").estimate
    )
    run = daifugo.simulate(
        "federation", ["expert", "heuristic*3"], options=options, games=1000 * games, seed=2
    )
    lead = 2.5 - run.games().place_0.to_numpy().reshape(-1, games).mean(axis=1)
    assert np.mean((lead > 0) + (lead == 0) / 2) == pytest.approx(0.8, abs=0.04)


def test_the_order_of_the_two_does_not_matter():
    one, other = skill("greedy", "heuristic"), skill("heuristic", "greedy")
    for name in NAMES[:2]:
        assert (
            numbers(one, name) == pytest.approx(numbers(other, name)) and figure(one, name).low > 0
        )
    assert "heuristic leads a table of greedy" in daifugo.report(one).text()


@pytest.mark.parametrize(
    "pair", [("random", "random"), ("expert", "expert"), ("counter", "counter:exchange=true")]
)
def test_identical_players_have_no_edge(pair):
    frame = skill(*pair, games=400)
    assert figure(frame, "skill_edge").low <= 0 <= figure(frame, "skill_edge").high
    assert np.isnan(figure(frame, "games_to_tell").estimate)
    assert "Neither is clearly stronger" in daifugo.report(frame).text()


def test_trainings_replay_each_others_deals(cli):
    result = cli("study", "skill", "--games", 800, "--seed", 1, "--out", "run", "--lang", "ja")
    assert "運と実力" in result.stdout
    run = daifugo.load("run")
    assert 0.3 < figure(run.report(), "deal_share").estimate < 0.95
    assert figure(skill("expert:member=0", "greedy", games=80), "deal_share").estimate == 1
    cli(*shlex.split(run.report().attrs["command"])[1:])
    assert daifugo.load("DIR").manifest["id"] == run.manifest["id"]
    assert len(list(daifugo.replay(run, 1))) == 40
    assert (
        "only for the study skill"
        in cli("study", "exchange", "--challenger", "random", "--games", 8, code=2).stderr
    )


def test_each_is_a_sweeps_outcome():
    same = {"strategy": "random", "challenger": "greedy", "games": 2000, "seed": 1}
    frame = daifugo.sweep({"exchange": [[2, 1], []]}, outcomes=NAMES, **same)
    studies = [daifugo.study("skill", options={"exchange": each}, **same) for each in ([2, 1], [])]
    for name in NAMES:
        assert numbers(frame, name, exchange=[]) == pytest.approx(numbers(studies[1], name))
        (effect,) = frame[frame.outcome == name].itertuples()
        with_it, without = (figure(each, name).estimate for each in studies)
        assert effect.low < effect.estimate == pytest.approx(without - with_it)
