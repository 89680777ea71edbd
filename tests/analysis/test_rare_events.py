"""Intervals where events are few: rare rules, near twins, and payouts that are seldom seen."""

import json
from itertools import pairwise

import numba
import numpy as np
import pyarrow as pa
import pytest

import daifugo
from daifugo.analysis.reader import RunReader
from daifugo.analysis.stats.estimates import Tally
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.stats.intervals import (
    DifferingBlocks,
    wald_interval,
)
from daifugo.analysis.summaries.casino import DoubleUp
from daifugo.sim.casino import double_up
from daifugo.sim.casino.options import FAMILIES
from daifugo.sim.runner.manifest import Manifest
from daifugo.strategies import find, strategy
from helpers import ROOT, figure

REPLICATIONS, LOWEST = 2000, 0.934
STORED = sorted((ROOT / "tests" / "stored").glob("*/*/"))

_greedy = numba.njit(find("greedy")._code.functions["play"])


@strategy
def slipping(view, chance=0.0):
    """Greedy, but for a rare turn at random."""
    return view.random_play() if view.random_fraction() < chance else _greedy(view)


def has_width(rows):
    return len(rows) > 0 and ((rows.low < rows.estimate) & (rows.estimate < rows.high)).all()


@pytest.mark.parametrize(
    ("replications", "sets"),
    [(100, 250), pytest.param(REPLICATIONS, 250, marks=pytest.mark.thorough)],
)
def test_a_rare_rules_effect_is_covered(tmp_path, replications, sets):
    """One long run stands in for the truth, and its disjoint slices are the replications."""
    games = replications * sets * daifugo.rules("federation").games_per_set
    vary = {"cataclysm": [False, True]}
    whole = daifugo.sweep(vary, strategy="greedy", games=games, seed=3, out=tmp_path, workers=1)
    truths = whole[whole.metric == "main_effect"].set_index("outcome").estimate
    assert truths.any()
    run = daifugo.load(tmp_path)
    analysis, rows = RunReader.open(run.path).analysis(), sets * run.manifest["rows_per_block"]
    table = pa.concat_tables(RunReader.open(run.path).tables())
    together, alone = [], []
    for start in range(0, len(table), rows):
        tallies = analysis.tally(table.slice(start, rows))
        # At most five effects share an error rate, so at 75% none is held to more than 95%.
        for level, covered in ((0.95, together), (0.75, alone)):
            effects = analysis.all_figures(tallies, level).select("main_effect")
            covered.append([f.low <= truths[f.by["outcome"]] <= f.high for f in effects])
    family, single = np.all(together, axis=1).mean(), np.mean(alone, axis=0)
    print(f"coverage together {family}, alone {single}")
    assert len(together) == replications and family >= LOWEST and single.min() >= LOWEST


def test_rules_that_differ_never_have_an_effect_of_exactly_nothing():
    vary = {"cataclysm": [False, True], "jokers": [1, 2]}
    report = daifugo.sweep(vary, strategy="greedy", challenger="random", games=100, seed=3)
    effects = report[report.outcome.notna()]
    assert (effects.estimate == 0).sum() > 9 and has_width(effects)


@pytest.mark.parametrize(
    ("name", "metrics"),
    [
        (
            "exchange",
            ["exchange_effect", "exchange_miyako_ochi_interaction", "exchange_set_effect"],
        ),
        ("first-player", ["lead_effect", "first_game_lead_effect"]),
        ("miyako-ochi", ["miyako_ochi_effect"]),
    ],
)
def test_a_study_of_sets_that_happen_to_agree_claims_no_certainty(name, metrics):
    same = {"strategy": "greedy", "options": {"games_per_set": 2}, "games": 4}
    reports = [daifugo.study(name, seed=seed, **same) for seed in range(8)]
    effects = [report[report.metric.isin(metrics)] for report in reports]
    assert all((rows.low < rows.high).all() for rows in effects)
    assert any((rows.estimate == 0).any() for rows in effects)


def test_near_twins_are_not_called_equal():
    twin = slipping.using(chance=1e-9)
    report = daifugo.compare([slipping, twin], games=1600, seed=1)
    rows = report[report.metric.isin(["points_per_game", "points_difference", "win_rate"])]
    assert set(rows.estimate) == {3, 0, 0.25} and has_width(rows)

    swept = daifugo.sweep(
        {"players": [4, 5]}, strategy=slipping, challenger=twin, games=200, seed=1
    )
    names = ["challenger_edge", "challenger_set_win_rate"]
    assert has_width(swept[swept.metric.isin(names) | swept.outcome.isin(names)])


def test_precision_does_not_stop_because_no_set_has_differed_yet():
    row = next(
        daifugo.compare(
            slipping.using(chance=1e-9), slipping, games=10**6, precision=0.05, seed=1
        ).itertuples()
    )
    assert row.estimate == 3 and row.units > 400 and 0 < row.high - 3 <= 0.05


def test_a_users_strategy_might_play_for_the_bonus():
    report = daifugo.sweep({"last_game_bonus": [0, 2]}, strategy=slipping, games=100, seed=1)
    assert has_width(report[report.metric == "main_effect"])


def test_a_challenger_that_is_its_field_is_exactly_at_par():
    report = daifugo.sweep(
        {"jokers": [0, 2]}, strategy="greedy", challenger="greedy", games=100, seed=1
    )
    names = ["challenger_edge", "challenger_set_win_rate"]
    rows = report[report.metric.isin(names) | report.outcome.isin(names)]
    assert (rows.low == rows.high).all() and set(rows.estimate) == {0, 0.25}


@pytest.mark.parametrize("expected", [0.5, 3, 10, 40, 90, 130])
@pytest.mark.parametrize("sizes", [[1.0], [0.05] * 9 + [1.0], [-1.0, 0.1, 0.3]], ids=str)
def test_the_bound_covers_whatever_the_differences_are(expected, sizes):
    rng, units, covered = np.random.default_rng(1), 600, []
    for differing in rng.binomial(units, expected / units, REPLICATIONS):
        values = np.zeros(units)
        values[:differing] = rng.choice(sizes, differing)
        tally, out = Tally({"sets": 1, "sum": values}, units), Figures(units, 0.95)
        out.paired("effect", tally["sum"] / tally["sets"], units, DifferingBlocks(differing, -1, 1))
        effect = out.one("effect")
        covered.append(effect.low <= np.mean(sizes) * expected / units <= effect.high)
    assert np.mean(covered) >= (LOWEST if expected < 100 else 0.92)


def test_many_differences_keep_the_usual_interval():
    tally, out = Tally({"sets": 1, "sum": np.arange(1000) < 100}, 1000), Figures(1000, 0.95)
    mean = tally["sum"] / tally["sets"]
    out.paired("effect", mean, 1000, DifferingBlocks(100, -1, 1))
    assert (out.one("effect").low, out.one("effect").high) == wald_interval(mean, out.critical())


@pytest.mark.parametrize("games", [1, 9, 100])
@pytest.mark.parametrize("units", [40, 1000])
def test_one_more_event_never_lowers_the_upper_bound(units, games):
    out = Figures(units, 0.95)
    for events in range(20):
        hits = np.arange(units) < events
        tally = Tally({"games": games, "hits": hits, "misses": games - hits}, units)
        out.share("share", tally["hits"], tally["games"])
        out.rate("rate", tally["hits"], tally["games"])
        out.share("misses", tally["misses"], tally["games"])
    for metric in ("share", "rate"):
        assert all(a.high <= b.high for a, b in pairwise(out.select(metric)))
    assert all(a.low >= b.low for a, b in pairwise(out.select("misses")))


def test_sets_that_agree_by_chance_do_not_fix_a_share():
    tally, out = Tally({"games": 4, "hits": 1}, 3), Figures(3, 0.95)
    out.share("share", tally["hits"], tally["games"])
    assert out.one("share").low < 0.25 < out.one("share").high


def streak(k, rules="standard"):
    """The exact distribution of a round's net gain."""
    chosen = FAMILIES["double-up"].load(rules)
    table, exact = double_up.strategy_table(chosen, "wins", {"k": k})
    payouts = double_up.payouts(chosen, table)
    return np.array(list(payouts)), np.array(list(payouts.values())), exact


@pytest.mark.parametrize("rules", ["standard", "house"])
def test_double_ups_payouts_are_those_that_are_played(tmp_path, rules):
    nets, chances, exact = streak(4, rules)
    assert (chances.sum(), nets @ chances) == pytest.approx((1, exact), abs=1e-12)
    daifugo.casino("double-up", rules, "wins:k=4", games=100_000, seed=1, out=tmp_path)
    seen = daifugo.load(tmp_path).games().net.value_counts(normalize=True)
    assert seen.to_dict() == pytest.approx(dict(zip(nets, chances, strict=True)), abs=0.005)


@pytest.mark.parametrize(
    ("k", "rounds", "has_interval"),
    [(10, 10_000, True), (14, 100_000, False), (20, 100_000, False)],
)
@pytest.mark.parametrize(
    "replications", [40, pytest.param(REPLICATIONS, marks=pytest.mark.thorough)]
)
def test_a_long_streak_is_covered_or_has_no_interval(
    tmp_path, k, rounds, has_interval, replications
):
    daifugo.casino("double-up", "standard", f"wins:k={k}", games=2, seed=1, out=tmp_path)
    analysis, (nets, chances, _) = DoubleUp(Manifest.read(tmp_path)), streak(k)
    returns = []
    for counts in np.random.default_rng(k).multinomial(rounds, chances, replications):
        net = np.repeat(nets, counts)
        tallies = analysis.tally(pa.table({"net": net, "wins": np.zeros(rounds, np.int8)}))
        returns.append(analysis.all_figures(tallies, 0.95).one("expected_return"))
    assert {f.low is not None for f in returns} == {has_interval}
    if has_interval:
        coverage = np.mean([f.low <= 0 <= f.high for f in returns])
        print(f"coverage {coverage}")
        assert coverage >= LOWEST


def test_a_sample_that_cannot_see_the_top_payout_says_so(cli):
    words = ["casino", "double-up", "--rules", "standard", "--strategy", "wins:k=20"]
    text = cli(*words, "--games", 100_000, "--seed", 3, "--out", "run").stdout
    assert "No interval can be given" in " ".join(text.split())
    row = json.loads(cli("report", "run", "--json", "--html", "page.html").stdout)[0]
    assert (round(row["estimate"], 3), row["low"], row["high"]) == (-0.526, None, None)


def test_a_streak_that_cannot_be_won_loses_exactly_the_stake():
    report = daifugo.casino("double-up", "house", "wins:k=14", games=50, seed=1)
    row = figure(report, "expected_return")
    assert (row.low, row.estimate, row.high) == (-1, -1, -1)


def test_other_returns_from_a_few_rounds_claim_no_certainty():
    ties = daifugo.casino("baccarat", options={"tie_pays": 100}, games=10, seed=1)
    assert np.isnan(figure(ties, "expected_return", bet="tie").low)
    hands = daifugo.casino("blackjack", strategy="dealer", games=20, seed=1)
    starts = hands[(hands.metric == "return_by_start") & (hands.denominator > 0)]
    assert starts.low.isna().any() and not (starts.low == starts.high).any()


@pytest.mark.parametrize("folder", STORED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_stored_runs_keep_their_estimates_and_no_interval_narrows(cli, folder):
    """These runs are so small that some of their intervals rest on few events."""
    report = json.loads(cli("report", folder, "--json").stdout)
    now = {(f["metric"], str(f["by"])): f for f in report}
    for then in json.loads(folder.with_suffix(".json").read_text()):
        found = now[then["metric"], str(then.pop("by"))]
        low, high = then.pop("low"), then.pop("high")
        assert {key: found[key] for key in then} == pytest.approx(then)
        if (found["low"], found["high"]) != pytest.approx((low, high)):
            if then["metric"] == "points_by_previous_place":  # No mean lies beyond the points.
                points = daifugo.load(folder).manifest["rules"]["points"]
                low, high = max(low, min(points)), min(high, max(points))
            assert found["low"] <= low + 1e-9 and found["high"] >= high - 1e-9
