"""One definition of a metric serves reports, studies, sweeps and `estimate`."""

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

import daifugo
from daifugo.analysis import builtin_metrics
from daifugo.analysis.games.columns import COMMON_COLUMNS
from daifugo.analysis.games.expressions import parse
from daifugo.analysis.stats.metric import Metric
from helpers import figure

LINEUP = ["greedy*3", "random"]
LARGE_POINTS = {"points": [10_000, 1, 0, -1]}
NUMBERS = ["estimate", "low", "high", "denominator"]


def numbers(row):
    return [getattr(row, name) for name in NUMBERS]


@pytest.mark.parametrize(
    "points", [[6, 4, 2, 0], [10_000, 1, 0, -1], [1, 0, 0, 0], [-60, -20, 20, 60]]
)
def test_mean_points_in_a_report_have_the_interval_of_estimate(points):
    run = daifugo.simulate(strategy=LINEUP, options={"points": points}, games=400, seed=1)
    report = run.report()
    for metric, value, by, where in [
        ("points_per_game", "points", "strategy", None),
        ("set_points", "set_points", "strategy", None),
        ("points_by_previous_place", "points", "previous_place", None),
        ("first_game_points", "points", "distance", "game == 1"),
        ("set_points_by_seat", "set_points", "seat", "game == 1"),
    ]:
        reported = report[report.metric == metric][NUMBERS].to_numpy(float)
        assert reported == pytest.approx(run.estimate(value, by, where)[NUMBERS].to_numpy(float))


def test_intervals_of_rare_large_points_cover_where_students_do_not():
    """Sets are independent, so the replications are stretches of one run."""
    games, replications = 80, 500
    run = daifugo.simulate(
        strategy=LINEUP, options=LARGE_POINTS, games=games * replications, seed=0
    )
    truth = figure(run.report(), "points_per_game", strategy="random").estimate
    analysis, table = run._reader.analysis(), pa.concat_tables(run._reader.tables())
    covered = []
    for start in range(0, len(table), games):
        figures = analysis.all_figures(analysis.tally(table.slice(start, games)), 0.95)
        points = figures.one("points_per_game", strategy="random")
        covered.append(points.low <= truth <= points.high)

    by_set = np.array([0, *LARGE_POINTS["points"]])[table["place_3"].to_numpy()]
    by_set = by_set.reshape(replications, -1, 4).mean(axis=2)
    margin = stats.t.ppf(0.975, by_set.shape[1] - 1) * stats.sem(by_set, axis=1)
    students = np.mean(abs(by_set.mean(axis=1) - truth) <= margin)
    print(f"coverage {np.mean(covered)}, Student's {students}")
    assert students < 0.9 and np.mean(covered) >= 0.934


def test_a_comparison_allows_for_large_points_that_are_rare():
    """Few wins cannot bound their rate from above as tightly as their own variance suggests."""
    frame = daifugo.compare("random", "greedy", options=LARGE_POINTS, games=1600, seed=1)
    for metric in ("points_per_game", "overall_points_per_game"):
        (row,) = frame[frame.metric == metric].itertuples()
        assert row.high - row.estimate > 1.5 * (row.estimate - row.low) > 0


def test_identical_players_share_large_points_exactly():
    options = LARGE_POINTS | {"games_per_set": 1}
    report = daifugo.simulate(strategy="greedy", options=options, games=40, seed=1).report()
    for metric in ("points_per_game", "set_points"):
        row = figure(report, metric, strategy="greedy")
        assert row.low == row.estimate == row.high


def test_a_new_metric_needs_only_its_definition(monkeypatch):
    """Its rows vary from set to set, which those of no built-in outcome do."""
    value, where = "place == 1", "leads and turns > 60"
    expressions = parse(value, COMMON_COLUMNS), (parse(where, COMMON_COLUMNS),)
    new = Metric("long_lead_rate", *expressions, label="Leader wins a long game")
    play_metrics = builtin_metrics.play_metrics
    monkeypatch.setattr(builtin_metrics, "play_metrics", lambda rules: [*play_metrics(rules), new])
    monkeypatch.setattr(builtin_metrics, "SWEEP_OUTCOMES", (new, *builtin_metrics.SWEEP_OUTCOMES))
    same = {"strategy": "greedy", "games": 2000, "seed": 1}

    run = daifugo.simulate(**same)
    expected = numbers(next(run.estimate(value, where=where).itertuples()))
    assert numbers(figure(run.report(), new.name)) == pytest.approx(expected)
    assert new.label in run.text()

    frame = daifugo.sweep({"eight_cut": [True, False]}, **same)
    on, off = (figure(frame, new.name, eight_cut=each) for each in (True, False))
    assert numbers(on) == pytest.approx(expected)
    (effect,) = frame[frame.outcome == new.name].itertuples()
    assert effect.low < effect.estimate == pytest.approx(off.estimate - on.estimate)
    assert new.label in daifugo.report(frame).text()
