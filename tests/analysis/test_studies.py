"""Each study's figures, against exact truths and against other routes to the same number."""

import json
import re
import shlex
from itertools import product

import pandas as pd
import pytest
from scipy import stats

import daifugo
from daifugo.sim.runner import run as runner
from helpers import EXAMPLES, figure, python, reference_pages

COMMANDS = {
    "exchange": ["study", "exchange"],
    "first-player": ["study", "first-player", "--rules", "house"],
    "miyako-ochi": ["study", "miyako-ochi", "--set", "miyako_ochi=false"],
    "event": ["study", "event", "--strategy", "greedy", "--strategy", "random*3"],
    "fields": ["sweep", "--vary", "strategy=greedy,random", "--vary", "jokers=0,2"],
    "compare": ["compare", "greedy", "random"],
    "precision": ["compare", "greedy", "--field", "random", "--precision", "0.5"],
    "sweep": [
        "sweep",
        "--vary",
        "players=3,5",
        "--vary",
        "exchange=[],[1]",
        "--challenger",
        "random",
    ],
    "screen": [
        "sweep",
        "--vary",
        "jack_back=true",
        "--vary",
        "games_per_set=1,4,5",
        "--one-at-a-time",
    ],
}


def estimate(report, metric, **by):
    return figure(report, metric, **by).estimate


@pytest.mark.parametrize("name", COMMANDS)
def test_a_study_is_stored_read_again_repeated_and_replayed(cli, tmp_path, monkeypatch, name):
    monkeypatch.setattr(runner, "ROWS_PER_PART", 2000)
    played = cli(*COMMANDS[name], "--games", 2400, "--seed", 1, "--out", "run", "--json").stdout
    assert cli("report", "run", "--json").stdout == played
    page = reference_pages("metrics", "studies")
    assert {f["metric"] for f in json.loads(played) if f"`{f['metric']}`" not in page} == set()
    assert "対戦数" in cli("report", "run", "--lang", "ja").stdout

    again = shlex.split(re.search(r"To repeat: daifugo (.*)", cli("report", "run").stdout)[1])
    cli(*again, "--workers", 1)
    run = daifugo.load("run")
    pd.testing.assert_frame_equal(pd.read_parquet("DIR/games"), run.games())
    assert len(run.players().groupby(["set", "arm", "game"])) == len(run.games())

    (tmp_path / "set.jsonl").write_text(cli("replay", "run", "--format", "jsonl").stdout)
    assert daifugo.verify("set.jsonl").games == run.manifest["rows_per_block"]
    assert daifugo.verify("set.jsonl")


def test_the_exchange_effect_is_the_gap_between_two_plain_runs_of_two_games():
    """Their first games are the same, so their second games start from the same places."""
    same = {"strategy": "heuristic", "games": 2000, "seed": 1}

    def gap(place, exchange=(2, 1), **options):
        with_it, without = (
            daifugo.simulate(
                options={"games_per_set": 2, "exchange": e, **options}, **same
            ).report()
            for e in (exchange, ())
        )
        by = {"metric": "points_by_previous_place", "previous_place": place}
        return estimate(with_it, **by) - estimate(without, **by)

    study = daifugo.study("exchange", options={"games_per_set": 2}, **same)
    for place in (1, 4):
        assert estimate(study, "exchange_effect", place=place) == pytest.approx(gap(place))
    assert estimate(study, "exchange_dose_effect", place=1, dose=[3, 2]) == pytest.approx(
        gap(1, (3, 2))
    )
    interaction = estimate(study, "exchange_miyako_ochi_interaction", place=2)
    assert interaction == pytest.approx(gap(2) - gap(2, miyako_ochi=False))
    assert study[study.metric == "exchange_effect"].estimate.sum() == pytest.approx(0)


@pytest.mark.parametrize("name", ["exchange", "first-player"])
def test_only_the_real_arm_continues_the_set(tmp_path, name):
    daifugo.study(name, "uecda", "random", games=300, seed=1, out=tmp_path)
    run, plain = daifugo.load(tmp_path), daifugo.simulate("uecda", "random", games=300, seed=1)
    by_arm = [p.drop(columns="arm").reset_index(drop=True) for _, p in run.players().groupby("arm")]
    pd.testing.assert_frame_equal(by_arm[0], plain.players())
    shared = ["set", "game", "seat", "previous_place", "dealt"]
    for arm, players in zip(run.manifest["arms"][1:], by_arm[1:], strict=True):
        assert players[shared].equals(by_arm[0][shared]) == (arm["replay_of"] == 0)


def test_the_lead_effect_by_hand(tmp_path):
    study = daifugo.study("first-player", games=800, seed=1, out=tmp_path)
    players = daifugo.load(tmp_path).players()
    replays = players[players.arm > 0]
    for by, rows in [
        ({"place": 4}, replays[replays.previous_place == 4]),
        ({}, replays[replays.game == 1]),
    ]:
        effect = rows.points[rows.leads].mean() - rows.points[~rows.leads].mean()
        assert estimate(
            study, "lead_effect" if by else "first_game_lead_effect", **by
        ) == pytest.approx(effect)

    games = daifugo.load(tmp_path).games()
    real = games[games.arm == 0].drop(columns="arm")
    assert len(real.merge(games[games.arm > 0])) == len(real), "one replay is the real game again"


def test_the_paired_sets_are_two_plain_runs():
    study = daifugo.study("miyako-ochi", games=2000, seed=1)
    on, off = (
        daifugo.simulate(games=2000, seed=1, options={"miyako_ochi": v}) for v in (True, False)
    )
    mobility = [estimate(run.report(), "place_mobility") for run in (on, off)]
    assert estimate(study, "miyako_ochi_effect", outcome="place_mobility") == pytest.approx(
        mobility[0] - mobility[1]
    )
    assert estimate(study, "miyako_ochi_rate") == estimate(on.report(), "miyako_ochi_rate")
    players = off.players()
    totals = (players.points + players.bonus).groupby([players["set"], players.player]).sum()
    assert estimate(study, "set_spread", miyako_ochi=False) == pytest.approx(
        totals.groupby("set").std(ddof=0).mean()
    )


def test_identical_arms_differ_by_exactly_nothing():
    def is_exactly(row, value):
        return (row.low, row.estimate, row.high) == (value, value, value)

    itself = daifugo.compare("random", "random", games=800, seed=1)
    assert is_exactly(figure(itself, "points_per_game", strategy="random", field="random"), 3)
    assert is_exactly(figure(itself, "win_rate", strategy="random", field="random"), 0.25)
    idle = daifugo.sweep({"last_game_bonus": [0, 2]}, games=400, seed=1, challenger="random")
    effects = idle[idle.metric == "main_effect"].itertuples()
    exact = {row.outcome: is_exactly(row, 0) for row in effects}
    assert not exact.pop("seat_gap") and not exact.pop("challenger_set_win_rate")
    assert list(exact.values()) == [True] * 7
    exchange = daifugo.study("exchange", "house", games=400, seed=1)
    assert is_exactly(figure(exchange, "exchange_dose_effect", place=1, dose=[]), 0)


@pytest.mark.parametrize(("players", "seatings"), [(3, 6), (4, 6), (5, 20), (8, 70)])
def test_a_comparison_puts_everyone_in_every_seat(tmp_path, players, seatings):
    daifugo.compare(
        ["greedy", "random"], games=480, options={"players": players}, seed=1, out=tmp_path
    )
    run = daifugo.load(tmp_path)
    assert len(run.manifest["arms"]) == 2 * players + seatings
    rows = run.players().query("game == 1 and strategy == 'greedy'")
    for table in (rows[rows.arm < players], rows[rows.arm >= 2 * players]):
        assert (
            table.groupby(["set", "seat"])
            .size()
            .unstack()
            .nunique(axis=1, dropna=False)
            .eq(1)
            .all()
        )


def test_a_comparison_by_hand(tmp_path):
    report = daifugo.compare(["greedy", "random"], "greedy", games=1600, seed=1, out=tmp_path)
    own = daifugo.load(tmp_path).players().query("strategy == 'random'")
    by = {"strategy": "random", "field": "greedy"}
    assert estimate(report, "points_per_game", **by) == pytest.approx(own.points.mean())
    assert estimate(report, "fall_rate", **by) == pytest.approx(
        (own.finish[own.previous_place == 1] == "fell").mean()
    )
    difference = figure(
        report, "points_difference", strategy="greedy", field="greedy", other="random"
    )
    assert difference.estimate == pytest.approx(3 - own.points.mean())
    margin = stats.t.ppf(1 - 0.025 / 3, 99) * stats.sem(own.groupby("set").points.mean())
    assert (difference.high - difference.estimate, difference.units) == (pytest.approx(margin), 100)
    assert estimate(report, "cpu_per_decision", strategy="random") > 0


def test_precision_stops_on_whole_blocks_whatever_the_workers(tmp_path):
    for workers in (1, 3):
        out = tmp_path / str(workers)
        report = daifugo.compare(
            "greedy", "random", games=10**6, precision=0.1, seed=1, workers=workers, out=out
        )
        row = figure(report, "points_per_game", strategy="greedy", field="random")
        assert 0.08 < row.high - row.estimate <= 0.1
        assert (
            len(pd.read_parquet(out / "games"))
            == daifugo.load(out).manifest["games"]
            == row.denominator
        )
    assert daifugo.load(tmp_path / "1").games().equals(daifugo.load(out).games())


def test_a_precision_that_was_not_reached_is_said(cli):
    assert (
        "not reached"
        in cli("compare", "greedy", "random", "--games", 160, "--precision", 0.001).stdout
    )


def test_sweep_effects_are_contrasts_of_plain_runs():
    vary = {"jokers": [0, 1, 2], "eight_cut": [True, False], "players": [4, 5]}
    report = daifugo.sweep(vary, games=400, seed=1)
    turns = {
        cell: daifugo.simulate(options=dict(zip(vary, cell, strict=True)), games=400, seed=1)
        .games()
        .turns.mean()
        for cell in product(*vary.values())
    }
    turns = pd.Series(turns).rename_axis(list(vary))
    by = {"outcome": "turns_per_game", "option": "jokers", "value": 2, "baseline": 0}
    assert estimate(report, "main_effect", **by) == pytest.approx(turns[2].mean() - turns[0].mean())
    gap = (turns[2] - turns[0]).groupby("players").mean()
    other = {"other_option": "players", "other_value": 5, "other_baseline": 4}
    assert estimate(report, "interaction", **by, **other) == pytest.approx(gap[5] - gap[4])
    assert estimate(
        report, "turns_per_game", jokers=1, eight_cut=False, players=5
    ) == pytest.approx(turns[1, False, 5])


def test_a_sweep_has_one_schema_and_null_where_a_cell_is(tmp_path):
    report = daifugo.sweep(
        {"players": [3, 4], "miyako_ochi": [True, False], "eight_cut": [True, False]},
        games=40,
        out=tmp_path,
    )
    assert report.query("outcome == 'miyako_ochi_rate'").estimate.isna().all()
    assert report.query("outcome == 'place_mobility'").estimate.notna().all()
    games = pd.read_parquet(tmp_path / "games")
    assert games.place_3.isna().equals(games.arm < 4)
    assert games.eight_cut_count.isna().equals(games.arm % 2 == 1)
    assert games.dealt_3.dtype == "int64"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["study", "exchange", "--set", "exchange=[]"], "no exchange to study"),
        (["study", "exchange", "--set", "games_per_set=1"], "With one game a set"),
        (["study", "miyako-ochi", "--set", "games_per_set=1"], "With one game a set"),
        (["study", "first-player", "--rules", "uecda"], "a single set"),
        (["study", "exchnage"], "Did you mean 'exchange'?"),
        (["study", "exchange", "--lang", "fr"], "Unknown language"),
        (["study", "exchange", "--level", "95"], "level must be between 0 and 1"),
        (["study", "exchange", "--html", "."], "Name a file for --html"),
        (["compare", "greedy"], "nothing to compare"),
        (["compare", "greedy", "greedy"], "given twice"),
        (["compare", "greedy", "random", "--precision", "0"], "precision must be above 0"),
        (["compare", "greedy", "random", "--rules", "uecda"], "a single set"),
        (
            ["sweep", "--vary", "players=4,3", "--vary", "exchange=[],[2,1]"],
            "The cell players=3, exchange=[2,1]",
        ),
        (["sweep", "--vary", "jokers=1,7"], "The cell jokers=7: jokers cannot be 7"),
        (["sweep", "--vary", "jokers=1,1"], "the same value twice"),
        (["sweep", "--vary", "jokers=1"], "two values or more"),
        (["sweep", "--vary", "jokers=0,1", "--set", "jokers=2"], "both set and varied"),
        (["sweep", "--vary", "jokers=2", "--one-at-a-time"], "is 2 already"),
        (
            ["sweep", "--vary", f"last_game_bonus={','.join(map(str, range(5000)))}"],
            "the limit is 4,096",
        ),
    ],
)
def test_a_question_without_an_answer_is_refused_before_anything_runs(
    cli, tmp_path, words, message
):
    result = cli(*words, "--games", 100, "--out", "run", code=2)
    assert message in result.stderr
    assert not result.stdout and not (tmp_path / "run").exists()


def test_with_one_game_a_set_only_the_first_lead_has_a_worth(cli):
    text = cli(
        "study", "first-player", "--set", "games_per_set=1", "--games", 100, "--out", "run"
    ).stdout
    assert "no places to give its worth by" in text
    report = daifugo.load("run").report().set_index("metric").estimate
    assert report["lead_effect"].isna().all() and pd.notna(report["first_game_lead_effect"])


def test_the_example_of_a_users_own_question(tmp_path):
    run = daifugo.simulate(games=4000, seed=1)
    output = python(EXAMPLES / "fall_by_jokers.py", run.path, tmp_path / "chart.png").stdout
    champions = run.players().query("previous_place == 1 and dealt < 2**52")
    assert float(output.splitlines()[1].split(",")[1]) == pytest.approx(
        (champions.finish == "fell").mean()
    )
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
