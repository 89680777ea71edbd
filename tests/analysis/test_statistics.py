"""Do the intervals keep their promise? Everything is seeded.

The tests marked `thorough` take minutes: run them with `make test-thorough` when an estimator changes.
"""

import numba
import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

import daifugo
from daifugo.analysis.stats.intervals import (
    critical_value,
    sequential_critical_value,
)
from daifugo.analysis.summaries.questions import AnswerReader
from daifugo.strategies import find, strategy
from helpers import figure

REPLICATIONS, LOWEST, HIGHEST = 2000, 0.934, 0.966
FAR_SEED = 10**6  # For the long runs that stand in for the truth.

_greedy = numba.njit(find("greedy")._code.functions["play"])


@strategy(memory=1)
def lapsing(view, chance=0.0):
    """Greedy, but for a planted share of its games, which it plays at random."""
    if view.memory[0] == 0:
        view.memory[0] = 1 + (view.random_fraction() < chance)
    return view.random_play() if view.memory[0] == 2 else _greedy(view)


def covers(row, truth):
    return row.low <= truth <= row.high


def coverage_of(asked, lineup, games=400, **options):
    """How often each interval covers, and each replication's places for the last player.

    Sets are independent, so the replications are stretches of one run. That saves starting
    thousands of runs, and the first is checked against the report of a run of its own.
    """
    same = {"rules": "federation", "strategy": lineup, "options": options}
    long_run = daifugo.simulate(**same, games=2_000_000, seed=FAR_SEED).report()
    truths = [figure(long_run, metric, **by).estimate for metric, by in asked]

    run = daifugo.simulate(**same, games=games * REPLICATIONS, seed=0)
    analysis, table = run._reader.analysis(), pa.concat_tables(run._reader.tables())
    names = {metric for metric, _ in asked}  # Measuring only these saves minutes.
    for metrics in (analysis._before_reigns, analysis._after_reigns):
        metrics[:] = [each for each in metrics if each.name in names]
    replications = []
    for start in range(0, len(table), games):
        figures = analysis.all_figures(analysis.tally(table.slice(start, games)), 0.95)
        replications.append([figures.one(metric, **by) for metric, by in asked])

    alone = daifugo.simulate(**same, games=games, seed=0).report()
    for first in replications[0]:
        reported = figure(alone, first.metric, **first.by)
        assert (first.low, first.high) == pytest.approx((reported.low, reported.high))
    covered = [list(map(covers, rows, truths)) for rows in replications]
    return np.mean(covered, axis=0), truths, table["place_3"].to_numpy().reshape(-1, games)


def test_report_intervals_cover():
    asked = [
        ("points_per_game", {"strategy": "random"}),
        ("miyako_ochi_rate", {}),
        ("first_leader_win_rate", {}),
        ("place_mobility", {}),
        ("turns_per_game", {}),
        ("reign_survival", {"games": 3}),
    ]
    coverage = coverage_of(asked, ["greedy", "greedy", "greedy", "random"])[0]
    print(f"coverage {coverage}")
    assert ((coverage >= LOWEST) & (coverage <= HIGHEST)).all(), coverage


def test_an_interval_that_treats_games_as_independent_does_not_cover():
    """Among equals, and with no 都落ち to undo it, a good place lasts through the set."""
    asked = [("points_per_game", {"strategy": "lapsing"})]
    (ours,), (truth,), places = coverage_of(asked, [*["greedy"] * 3, lapsing], miyako_ochi=False)
    points = 8 - 2 * places
    naive = np.mean(abs(points.mean(axis=1) - truth) <= 1.96 * stats.sem(points, axis=1))
    print(f"coverage {ours}, naive {naive}")
    assert naive < LOWEST <= ours <= HIGHEST


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("play", "metric", "by"),
    [
        (
            lambda **k: daifugo.study("exchange", strategy="greedy", **k),
            "exchange_effect",
            {"place": 1},
        ),
        (
            lambda **k: daifugo.study("first-player", strategy="greedy", **k),
            "lead_effect",
            {"place": 4},
        ),
        (
            lambda **k: daifugo.study("miyako-ochi", strategy="greedy", **k),
            "miyako_ochi_effect",
            {"outcome": "place_mobility"},
        ),
        (
            lambda games, seed: daifugo.compare("greedy", "random", games=4 * games, seed=seed),
            "points_per_game",
            {"strategy": "greedy", "field": "random"},
        ),
        (
            lambda **k: daifugo.sweep({"jokers": [0, 2]}, strategy="greedy", **k),
            "place_mobility",
            {"jokers": 0},
        ),
    ],
    ids=["exchange", "first-player", "miyako-ochi", "compare", "sweep"],
)
def test_study_intervals_cover(play, metric, by):
    truth = figure(play(games=400_000, seed=FAR_SEED), metric, **by).estimate
    rows = (figure(play(games=320, seed=seed), metric, **by) for seed in range(REPLICATIONS))
    coverage = np.mean([covers(row, truth) for row in rows])
    print(f"{metric} coverage {coverage}")
    assert LOWEST <= coverage <= HIGHEST


def test_a_sweeps_intervals_hold_together():
    def effects(games, seed):
        report = daifugo.sweep(
            {"jokers": [0, 2], "eight_cut": [True, False]},
            strategy="greedy",
            games=games,
            seed=seed,
        )
        return report[report.outcome.notna()]

    truth = effects(200_000, FAR_SEED).estimate
    held = [truth.between((e := effects(320, seed)).low, e.high).all() for seed in range(150)]
    assert stats.binomtest(sum(held), len(held), 0.95, alternative="less").pvalue > 0.01


def test_a_planted_effect_is_recovered():
    """With one game a set, lapsing in a fifth of the games costs a fifth of what always does."""
    same = {"field": lapsing, "options": {"games_per_set": 1}}
    always = daifugo.compare(lapsing.using(chance=1), games=400_000, seed=FAR_SEED, **same)
    planted = 3 - 0.2 * (3 - always.estimate[0])
    row = next(
        daifugo.compare(lapsing.using(chance=0.2), games=40_000, seed=1, **same).itertuples()
    )
    assert covers(row, planted) and row.high < 3


@pytest.mark.parametrize(
    "replications", [100, pytest.param(REPLICATIONS, marks=pytest.mark.thorough)]
)
def test_early_stopping_keeps_its_error_rate(replications):
    """The two play alike but draw differently, so the truth is par and the variance is not 0."""
    a, b = lapsing.using(chance=1), "random"
    rows = [
        next(
            daifugo.compare(
                a, b, options={"exchange": []}, games=10**5, precision=0.13, seed=seed
            ).itertuples()
        )
        for seed in range(replications)
    ]
    wrong = np.mean([not covers(row, 3) for row in rows])
    print(f"wrong {wrong}, blocks {np.mean([row.units for row in rows])}")
    assert all(100 < row.units < 6250 for row in rows)
    assert wrong <= 0.05


def test_a_confidence_sequence_bears_peeking_and_an_ordinary_interval_does_not():
    draws = np.random.default_rng(1).exponential(size=(REPLICATIONS, 5000)) - 1
    looks = np.arange(100, 5001, 100)
    sums, squares = (np.cumsum(values, axis=1)[:, looks - 1] for values in (draws, draws**2))
    t = abs(sums) / np.sqrt((squares - sums**2 / looks) * looks / (looks - 1))
    ever_wrong = [
        (t > [critical(n, 0.95) for n in looks]).any(axis=1).mean()
        for critical in (sequential_critical_value, critical_value)
    ]
    assert ever_wrong[0] <= 0.05 and ever_wrong[1] > 0.25


def _skill_sweep(**keywords):
    outcomes = ["skill_edge", "games_to_tell", "deal_share"]
    return daifugo.sweep(
        {"jokers": [2, 0]},
        strategy=lapsing.using(chance=0.5),
        challenger="greedy",
        outcomes=outcomes,
        **keywords,
    )


def _own_outcomes(**keywords):
    outcomes = {
        "lucky": "points where got_jokers == 1",
        "gain": "hand_strength where game == 2 and previous_place == 1",
    }
    return daifugo.sweep(
        {"rules": ["federation", "federation-3"]}, strategy="greedy", outcomes=outcomes, **keywords
    )


def _pooled(out, **keywords):
    daifugo.sweep(
        {"jokers": [2, 0], "eight_cut": [True, False]}, strategy="greedy", out=out, **keywords
    )


def _given_hand(**keywords):
    daifugo.simulate(strategy="greedy", hand="JK 2 3 3", **keywords)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("play", "question", "kept"),
    [
        (_skill_sweep, None, ""),
        (_own_outcomes, None, ""),
        (_pooled, ("place == 1", "eight_cut", "previous_place == 1 and got_best >= '2'"), ""),
        (_given_hand, None, "hand_"),
    ],
)
def test_the_intervals_of_chosen_questions_cover(tmp_path, play, question, kept):
    """One long run stands in for the truth, and its disjoint slices are the replications."""
    sets = 200
    play(games=4 * sets * REPLICATIONS, seed=1, out=tmp_path)
    reader = daifugo.load(tmp_path)._reader
    reader = AnswerReader(reader, *question) if question else reader
    analysis, rows = reader.analysis(), sets * reader.folder.manifest.rows_per_block
    table = pa.concat_tables(
        reader.read_part(part, analysis.columns) for part in reader.stored_parts()
    )
    truths = [each for each in reader.figures(0.95) if each.metric.startswith(kept)]

    def covered(part):
        tallies = analysis.tally(part)
        if again := analysis.second_pass(tallies):
            tallies |= again(part)
        found = [
            each for each in analysis.all_figures(tallies, 0.95) if each.metric.startswith(kept)
        ]
        # A figure that is null, or has no upper end, claims nothing there.
        return [
            (f.low or -np.inf) <= t.estimate <= (f.high or np.inf)
            for f, t in zip(found, truths, strict=True)
        ]

    coverage = np.mean(
        [covered(table.slice(first, rows)) for first in range(0, len(table), rows)], axis=0
    )
    print(
        {
            (each.metric, *each.by.values()): share
            for each, share in zip(truths, coverage.tolist(), strict=True)
        }
    )
    assert coverage.min() >= LOWEST
