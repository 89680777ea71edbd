"""The report's figures, against the same ones worked out in plain pandas."""

import json
import re
import shlex

import numpy as np
import pytest
from scipy import stats

import daifugo
from daifugo.sim.runner import run as runner
from helpers import ROOT, figure

LINEUP = ["random", "greedy", "greedy", "random"]


@pytest.fixture(scope="module")
def run():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "ROWS_PER_PART", 1400)
        return daifugo.simulate("federation", LINEUP, games=8000, seed=1)


def test_estimates(run):
    report, games, players = run.report(), run.games(), run.players()
    later, first = players[players.game > 1], players[players.game == 1]
    champions, greedy = later[later.previous_place == 1], players[players.strategy == "greedy"]
    fell = champions.finish == "fell"
    sets = players.assign(total=players.points + players.bonus).groupby(["set", "player"])
    sets = sets.agg({"total": "sum", "place": "last", "seat": "first", "strategy": "first"})
    winners = sets.sort_values(["total", "place"], ascending=[False, True]).groupby("set").head(1)
    topplers = later.merge(games[["set", "game", "toppled_by"]]).query("player == toppled_by")
    kings = players[players.place == 1].player.to_numpy().reshape(-1, 4)

    for metric, by, values in [
        ("miyako_ochi_rate", {}, fell),
        ("miyako_ochi_rate_by_game", {"game": 3}, fell[champions.game == 3]),
        ("miyako_ochi_per_set", {}, fell.groupby(champions["set"]).sum()),
        ("miyako_ochi_set_rate", {}, fell.groupby(champions["set"]).any()),
        ("miyako_ochi_cause", {"previous_place": 2}, topplers.previous_place == 2),
        ("miyako_ochi_cause", {"strategy": "greedy"}, topplers.strategy == "greedy"),
        ("first_leader_win_rate", {}, first.place[first.leads] == 1),
        ("first_game_points", {"distance": 2}, first.points[first.seat == 2]),
        ("set_points_by_seat", {"seat": 1}, sets.total[sets.seat == 1]),
        ("points_by_previous_place", {"previous_place": 1}, champions.points),
        ("place_transition", {"previous_place": 1, "place": 4}, champions.place == 4),
        ("points_per_game", {"strategy": "greedy"}, greedy.points),
        ("win_rate", {"strategy": "greedy"}, greedy.place == 1),
        ("foul_finish_rate", {"strategy": "greedy"}, greedy.finish == "foul"),
        ("set_points", {"strategy": "greedy"}, sets.total[sets.strategy == "greedy"]),
        ("turns_per_game", {}, games.turns),
        ("foul_rate", {}, (games.filter(like="finish_") == "foul").any(axis=1)),
        ("events_per_game", {"event": "eight_cut"}, games.eight_cut_count),
    ]:
        row = figure(report, metric, **by)
        assert (row.estimate, row.denominator) == (pytest.approx(values.mean()), len(values)), (
            metric
        )
        assert row.low <= row.estimate <= row.high and row.units == 2000

    won = figure(report, "set_win_rate", strategy="greedy").estimate
    assert won == pytest.approx((winners.strategy == "greedy").mean() / 2)
    stays = (later.place == later.previous_place).sum() / 6000
    assert figure(report, "place_mobility").estimate == pytest.approx((4 - stays) / 3)
    reigns = 2000 + (kings[:, 1:] != kings[:, :-1]).sum()
    assert figure(report, "reign_length").estimate == pytest.approx(8000 / reigns)
    begins = np.c_[np.ones(2000, bool), kings[:, 1:3] != kings[:, :2]]
    defended = (kings[:, 1:] == kings[:, :-1])[begins].mean()
    assert figure(report, "reign_survival", games=2).estimate == pytest.approx(defended)


@pytest.mark.parametrize("level", [0.95, 0.99])
def test_an_interval_is_students_over_sets(run, level):
    by_set = run.players().query("strategy == 'greedy'").groupby("set").points.mean()
    row = figure(run.report(level), "points_per_game", strategy="greedy")
    expected = stats.t.interval(level, len(by_set) - 1, by_set.mean(), stats.sem(by_set))
    assert (row.low, row.high, row.level) == pytest.approx((*expected, level))


def test_exact_truths_among_identical_players():
    report = daifugo.simulate(strategy="greedy", games=400, seed=1).report()
    for metric, truth in [("points_per_game", 3), ("set_points", 12.5), ("win_rate", 0.25)]:
        row = figure(report, metric, strategy="greedy")
        assert (row.low, row.estimate, row.high) == (truth, truth, truth)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"miyako_ochi": False}, "no 都落ち"), ({"games_per_set": 1}, "no game has a champion")],
)
def test_a_question_without_an_answer_is_missing_and_not_zero(cli, options, words):
    daifugo.simulate(games=400, options=options, seed=1, out="run")
    (rate,) = [
        f
        for f in json.loads(cli("report", "run", "--json").stdout)
        if f["metric"] == "miyako_ochi_rate"
    ]
    assert (rate["estimate"], rate["low"], rate["high"]) == (None, None, None)
    assert words in cli("report", "run").stdout


def test_no_events_still_have_an_upper_bound():
    run = daifugo.simulate(strategy="greedy", games=40, options={"revolution_min": 6}, seed=1)
    row = figure(run.report(), "events_per_game", event="revolution")
    assert row.low == row.estimate == 0 and 0.2 < row.high < 0.5


def test_one_set_has_no_intervals(cli):
    cli("simulate", "--games", 4, "--out", "run")
    result = cli("report", "run", "--json")
    assert {f["low"] for f in json.loads(result.stdout)} == {None}
    assert "One set gives no intervals" in result.stderr
    assert "都落ち" in cli("report", "run").stdout


def test_json_has_the_promised_keys_and_documented_metrics(cli, run):
    figures = json.loads(cli("report", run.path, "--json").stdout)
    keys = ["metric", "by", "estimate", "low", "high", "level", "denominator", "units"]
    assert all(list(f) == keys for f in figures)
    page = (ROOT / "docs" / "reference" / "metrics.md").read_text(encoding="utf-8")
    assert {f["metric"] for f in figures if f"`{f['metric']}`" not in page} == set()


def test_the_report_names_its_setting_and_its_caveats(cli):
    cli("simulate", "--rules", "uecda", "--set", "players=6", "--games", 300, "--out", "run")
    text = " ".join(cli("report", "run").stdout.split())
    for words in ("uecda (players=6)", "expert ×6", "D3", "uneven", "descriptive", "3 sets"):
        assert words in text

    again = shlex.split(re.search(r"To repeat: daifugo (.*)", text)[1])
    cli(*again)
    assert daifugo.load("DIR").games().equals(daifugo.load("run").games())
