"""A sweep of rule sets, chosen outcomes, options as columns, and sweeps of many cells."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import daifugo
from daifugo import InputError
from daifugo.analysis.render.page import HeatMap
from daifugo.experiments import sweep as sweeping
from helpers import figure

SAME = {"strategy": "greedy", "games": 2400, "seed": 1}
TWO_BY_TWO = {"eight_cut": [True, False], "jokers": [2, 1]}
SWITCHES = ["eight_cut", "jack_back", "miyako_ochi", "revolution", "five_skip", "rank_lock"]


def effect(frame, outcome, option, metric="main_effect"):
    (row,) = frame.query(
        "metric == @metric and outcome == @outcome and option == @option"
    ).itertuples()
    return row


def test_each_rule_set_plays_as_it_would_alone(cli):
    Path("my rules.toml").write_text(
        'base = "house"\n[effects.six_cut]\nrank = "6"\naction = "clear"\n'
    )
    same = ("--strategy", "greedy", "--set", "games_per_set=3", "--games", 60, "--seed", 1)
    cli("sweep", "--vary", "rules=federation,UECda,my rules.toml", *same, "--out", "run")
    run = daifugo.load("run")
    for arm, rules in enumerate(["federation", "uecda", "my rules.toml"]):
        alone = daifugo.simulate(rules, "greedy", options={"games_per_set": 3}, games=60, seed=1)
        cell = run.games().query(f"arm == {arm}").reset_index(drop=True)
        pd.testing.assert_frame_equal(cell[alone.games().columns], alone.games(), check_dtype=False)
        expected = figure(alone.report(), "turns_per_game").estimate
        assert figure(run.report(), "turns_per_game", rules=rules).estimate == pytest.approx(
            expected
        )
    assert run.estimate("six_cut_count", by="rules").rules.tolist() == ["my rules.toml"]
    assert "my rules.toml: house" in run.text() and "ルール federation → uecda" in run.html(
        lang="ja"
    )
    cli(*shlex.split(run.report().attrs["command"])[1:])
    assert daifugo.load("DIR").manifest["id"] == run.manifest["id"]


def test_rule_sets_cross_with_options_and_go_one_at_a_time():
    crossed = daifugo.sweep({"rules": ["house", "tycoon"], "jokers": [1, 0]}, **SAME)
    assert len(crossed.query("metric == 'turns_per_game'")) == 4
    assert effect(crossed, "turns_per_game", "rules", "interaction").other_option == "jokers"
    single = daifugo.sweep(
        {"rules": ["tycoon"], "jokers": [0]}, "house", one_at_a_time=True, **SAME
    )
    assert effect(single, "turns_per_game", "rules").baseline == "house"
    own = daifugo.sweep({"rules": {"mine": daifugo.rules(jokers=0), "theirs": "house"}}, **SAME)
    assert effect(own, "turns_per_game", "rules").value == "theirs"
    assert "given in Python" in own.attrs["command"]


@pytest.mark.parametrize("strategy", ["greedy", "expert"])
def test_own_outcomes_agree_with_pandas(tmp_path, strategy):
    """The second has other rows in each set, so its interval is the delta method's."""
    outcomes = {
        "kept": "place == 1 where previous_place == 1",
        "lucky": "points where got_jokers == 1",
    }
    keywords = SAME | {"strategy": strategy, "out": tmp_path}
    frame = daifugo.sweep(TWO_BY_TWO, outcomes=outcomes, **keywords)
    assert set(frame.outcome.dropna()) == set(outcomes)
    players = daifugo.load(tmp_path).players(hands=True).eval("won = place == 1")
    for name, value, rows in (
        ("kept", "won", "previous_place == 1"),
        ("lucky", "points", "got_jokers == 1"),
    ):
        by_set = players.query(rows).groupby(["set", "arm"])[value].agg(["sum", "count"])
        totals, counts = (
            by_set[each].unstack(fill_value=0).reindex(range(600), fill_value=0) for each in by_set
        )
        means, weights = totals.sum() / counts.sum(), np.array([-0.5, -0.5, 0.5, 0.5])
        influence = ((totals - counts * means) / counts.mean()) @ weights
        margin = stats.t.ppf(1 - 0.025 / 6, 599) * influence.sem()
        if strategy == "expert":
            by_training = influence.groupby(influence.index % 8).sum() / 600
            margin = max(
                margin, stats.t.ppf(1 - 0.025 / 6, 7) * np.sqrt((by_training**2).sum() * 8 / 7)
            )
        found = effect(frame, name, "eight_cut")
        assert (found.estimate, found.high - found.estimate) == pytest.approx(
            (means @ weights, margin)
        )
        assert figure(frame, name, eight_cut=False, jokers=1).estimate == pytest.approx(means[3])


def test_cells_that_are_measured_together_get_their_own_figures():
    vary = {"five_skip": [False, True], "miyako_ochi": [True, False], "players": [4, 3]}
    frame = daifugo.sweep(
        vary, outcomes=["place_mobility", "champion_stay_rate", "lock_count"], **SAME
    )
    for cell in (
        {"five_skip": True, "miyako_ochi": False, "players": 3},
        dict(zip(vary, [True, True, 4], strict=True)),
    ):
        alone = daifugo.simulate(options=cell, **SAME)
        expected = [
            figure(alone.report(), "place_mobility"),
            alone.estimate("place == 1", where="previous_place == 1").iloc[0],
            alone.estimate("lock_count").iloc[0],
        ]
        for name, row in zip(
            ["place_mobility", "champion_stay_rate", "lock_count"], expected, strict=True
        ):
            found = figure(frame, name, **cell)
            assert (found.estimate, found.low, found.high) == pytest.approx(
                (row.estimate, row.low, row.high)
            )


def test_options_that_differ_between_arms_are_columns(tmp_path):
    vary = TWO_BY_TWO | {"suit_lock": ["full", "off"], "points": [[6, 4, 2, 0], [1, 0, 0, 0]]}
    daifugo.sweep(vary, challenger="random", out=tmp_path, **SAME | {"games": 400})
    run = daifugo.load(tmp_path)
    labels = pd.DataFrame([arm["label"] for arm in run.manifest["arms"][:16]])
    games = run.games().join(labels, on="arm", how="inner")
    found = run.estimate("turns", by=["eight_cut", "suit_lock"], where="jokers == 1")
    expected = games.query("jokers == 1").groupby(["eight_cut", "suit_lock"]).turns.mean()
    assert found.set_index(["eight_cut", "suit_lock"]).estimate.to_dict() == pytest.approx(
        expected.to_dict()
    )
    by_set = games.query("eight_cut").groupby("set").turns.mean()
    row = run.estimate("turns", where="eight_cut").iloc[0]
    assert (row.low, row.high) == pytest.approx(stats.ttest_1samp(by_set, 0).confidence_interval())
    assert run.estimate("points", by="option_points").estimate.tolist() == [3, 0.25]
    assert run.estimate("points", by="eight_cut").estimate.tolist() == pytest.approx([1.625] * 2)


def test_in_a_study_an_option_groups_the_real_games(tmp_path):
    daifugo.study("exchange", out=tmp_path, **SAME)
    run, question = daifugo.load(tmp_path), ("place == 1",)
    by_option = run.estimate(*question, by="exchange", where="previous_place == 1")
    by_arm = run.estimate(*question, by="arm", where="previous_place == 1")
    assert by_option.exchange.tolist() == ["[2,1]", "[]"]
    assert by_option.low.tolist() == by_arm.low.tolist()[:2]
    with pytest.raises(InputError, match="a mean across them answers nothing"):
        run.estimate(*question, by="miyako_ochi")  # Only replays differ in it.


@pytest.mark.parametrize("language", ["en", "ja"])
def test_a_large_sweep_fits_a_terminal_and_its_page_maps_the_interactions(cli, language):
    vary = [word for switch in SWITCHES for word in ("--vary", f"{switch}=true,false")]
    words = ("--strategy", "greedy", "--challenger", "random", "--games", 400, "--seed", 1)
    result = cli("sweep", *vary, *words, "--out", "run", "--lang", language)
    assert len(result.output.splitlines()) <= 100
    charts = {
        chart.name: chart for chart in daifugo.load("run")._reader.page(0.95, language).charts
    }
    heat_map = charts["turns_per_game_interactions"]
    assert isinstance(heat_map, HeatMap) and len(heat_map.cells) == len(SWITCHES)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--outcome champion_stay", "champion_stay_rate"),
        ("--outcome x=plase", "The outcome 'x': .*place"),
        ("--outcome place=1", "write =="),
        ("--outcome x=strategy", "is text"),
        ("--outcome 'x=place where turns'", "not a condition"),
        ("--outcome x=place --outcome x=points", "name 'x' is taken"),
        ("--outcome main_effect=place", "is taken"),
        ("--outcome challenger_edge", "Name one with --challenger"),
        ("--outcome turns --challenger random", "No outcome measures the challenger"),
        ("--vary rules=federation,hose", "The rule set hose: .*house"),
        ("--vary rules=federation,none.toml", "The rule set none.toml"),
        ("--vary rules=house,HOUSE", "same value twice"),
        ("--vary rules=house,uecda --rules tycoon", "both set and varied"),
        (
            " ".join(
                f"--vary {name}=1,2,3,4,5,6,7,8"
                for name in ("blind_cards", "last_game_bonus", "games_per_set", "reseat_every")
            ),
            "8,192 cells.* 4,096",
        ),
    ],
)
def test_a_wrong_sweep_is_refused_before_any_game(cli, monkeypatch, words, cause):
    monkeypatch.setattr(sweeping, "start", lambda *_: pytest.fail("It started."))
    error = cli("sweep", "--vary", "jokers=1,2", "--games", 80, *shlex.split(words), code=2).stderr
    assert re.search(cause, error)
