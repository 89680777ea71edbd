"""`tune`: what it finds, how honest its score is, and what it refuses."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

import daifugo
from daifugo.sim.compiler.dependencies import Fingerprint
from daifugo.sim.jobs.batch import Batch
from daifugo.strategies import find, strategy
from daifugo.strategies.api import seating
from daifugo.tuning.parameter_search import Budget, Range
from helpers import EXAMPLES, figure

PAR = 3  # The mean of the federation's points.
SHORT_SETS = {"games_per_set": 1}
PLAIN_FILE = """
from daifugo.strategies import PASS, strategy

@strategy(jit=False)
def shy(view, passes=9, spare=0.5):
    plays = [play for play in view.legal_plays() if play != PASS]
    if not view.leading and view.random_below(10) < passes:
        return PASS
    return min(plays, key=view.strength)
"""


@strategy
def salted(view, salt=0):
    """Plays uniformly whatever `salt` is, so `salt` changes its luck and not its strength."""
    plays = view.legal_plays()
    for _ in range(salt):
        view.random_fraction()
    return plays[view.random_below(len(plays))]


def score_and_gain(found, start, field):
    best = found.attrs["best"]
    return (
        figure(found, "points_per_game", strategy=best, field=field),
        figure(found, "points_difference", strategy=best, field=field, other=start),
    )


def test_it_recovers_a_parameter_that_was_set_badly():
    """The field has the shipped patience of -0.05. From -1 to 0.6 it makes little difference."""
    start, values = "heuristic:patience=4", []
    for seed in range(4):
        found = daifugo.tune(
            start, "patience=-3:5", "heuristic", games=60_000, seed=seed, workers=1
        )
        score, gain = score_and_gain(found, start, "heuristic")
        lost_by_start = PAR - (score.estimate - gain.estimate)
        assert gain.low > 0.9 * lost_by_start > 2
        values.append(found.attrs["parameters"]["patience"])
    assert np.median(values) == pytest.approx(-0.05, abs=0.5)


def results_when_nothing_matters(replications):
    rows = []
    for seed in range(replications):
        found = daifugo.tune(
            salted, {"salt": (1, 40)}, salted, options=SHORT_SETS, games=4000, seed=seed, workers=1
        )
        score, gain = score_and_gain(found, "salted", "salted")
        trials = pd.DataFrame(found.attrs["trials"])
        play_off = trials[trials["round"] == trials["round"].max()]
        rows.append(
            {
                "score": score.estimate - PAR,
                "gain": gain.estimate,
                "covers": score.low <= PAR <= score.high,
                "best trial": trials.score.max() - PAR,
                "play-off": play_off.score.max() - PAR,
            }
        )
    return pd.DataFrame(rows)


@pytest.mark.parametrize("replications", [40, pytest.param(400, marks=pytest.mark.thorough)])
def test_the_score_is_unbiased_when_the_parameter_does_nothing(replications):
    results = results_when_nothing_matters(replications)
    errors_from_truth = results.mean() / results.sem()
    assert abs(errors_from_truth["score"]) < 3
    assert abs(errors_from_truth["gain"]) < 3
    assert results.covers.mean() == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / replications))
    # The search's own scores of its winners fail the same test.
    assert errors_from_truth["best trial"] > 3
    assert errors_from_truth["play-off"] > 3


def test_the_budget_holds_and_no_round_sees_the_deals_of_another(monkeypatch):
    played, results = [], Batch.results

    def watched(batch, seed, sets, stop):
        played.append((sets, len(sets) * batch.rows_per_block))
        return results(batch, seed, sets, stop)

    monkeypatch.setattr(Batch, "results", watched)
    found = daifugo.tune(
        "heuristic", ["lead=0:3", "joker=0:5"], "greedy", games=5001, workers=1, seed=1
    )
    assert 0.95 * 5001 < sum(games for _, games in played) <= 5001
    rounds = list(dict.fromkeys(sets for sets, _ in played))
    numbers = [number for sets in rounds for number in sets]
    assert len(numbers) == len(set(numbers))
    assert len(rounds) == found.attrs["trials"][-1]["round"] + 2
    assert [sets for sets, _ in played].count(rounds[-1]) == 2
    assert len(rounds[-1]) == found.units[0]


@pytest.mark.parametrize("parameters", [1, 2, 5, 32])
def test_any_budget_that_is_accepted_is_enough_and_is_not_exceeded(parameters):
    least = Budget.fewest_blocks(parameters)
    for blocks in (*range(least, least + 300), 10**5, 10**12):
        budget = Budget.of(blocks, parameters)
        searching = budget.blocks_per_round * (1 + budget.generations) + budget.play_off_blocks
        assert searching + 2 * budget.scoring_sets == blocks
        assert budget.blocks_per_round >= 2 * budget.population
        assert budget.play_off_blocks >= 10 and budget.scoring_sets >= 2


def test_values_reach_both_ends_and_stay_short():
    whole, real = Range("n", -1, 2, True), Range("x", -0.00004, 2.99996, False)
    assert [whole.value_at(x) for x in (0, 0.24, 0.26, 0.6, 0.8, 1)] == [-1, -1, 0, 1, 2, 2]
    assert [whole.value_at(whole.fraction_at(n)) for n in range(-2, 4)] == [-1, -1, 0, 1, 2, 2]
    assert [str(real.value_at(x)) for x in (0, 0.123456, 1)] == ["0.0", "0.37", "2.99996"]


def test_the_figures_are_those_of_compare_whatever_the_workers():
    start, ranges = "heuristic:patience=2", {"patience": "-1:2", "lead": (0, 3)}
    found = daifugo.tune(start, ranges, "greedy", games=8000, seed=3, workers=1)
    again = daifugo.tune(
        start, dict(reversed(ranges.items())), "greedy", games=8000, seed=3, workers=3
    )
    pd.testing.assert_frame_equal(found, again)
    assert found.attrs == again.attrs

    games = found.denominator[0]
    compared = daifugo.compare(
        [found.attrs["best"], start], "greedy", games=games, seed=3, workers=1
    )
    for row in found[found.metric != "tuned_value"].itertuples():
        theirs = figure(compared, row.metric, **row.by)
        assert row.estimate == pytest.approx(theirs.estimate)
        assert (row.denominator, row.units) == (theirs.denominator, theirs.units)
        assert theirs.low < row.low < row.high < theirs.high  # Theirs are simultaneous.


def test_a_jitted_file_is_compiled_once_even_if_its_code_cannot_be_cached(monkeypatch):
    compiled, jitted_answer = [], seating.jitted_answer

    def counted(function, *more):
        compiled.append(function.__name__)
        return jitted_answer(function, *more)

    monkeypatch.setattr(seating, "jitted_answer", counted)
    monkeypatch.setattr(seating, "fingerprint", lambda function: Fingerprint("", complete=False))
    start = f"{EXAMPLES / 'cautious.py'}:cautious:limit=0"
    found = daifugo.tune(start, "limit=0:14", "greedy", games=10_000, seed=1, workers=1)
    assert compiled.count("cautious") == 1
    assert type(found.attrs["parameters"]["limit"]) is int
    assert score_and_gain(found, start, "greedy")[1].low > 0


def test_a_plain_file_is_tuned_and_what_is_printed_can_be_pasted(cli, tmp_path):
    (tmp_path / "my [own] file.py").write_text(PLAIN_FILE)
    words = ["tune", "my [own] file.py", "--range", " Ｐａｓｓｅｓ ＝ ０：９", "--field", "greedy"]
    words += ["--set", "games_per_set=1", "--games", 600, "--seed", 1]
    lines = cli(*words, "--html", "page.html").stdout.splitlines()
    (best,) = shlex.split(lines[-1].removeprefix("Best SPEC: "))
    assert find(best).parameters["passes"] < 5
    assert "passes" in (tmp_path / "page.html").read_text(encoding="utf-8")

    repeat = shlex.split(lines[-2].removeprefix("To repeat: daifugo "))
    rows = json.loads(cli(*repeat, "--json").stdout)
    metrics = ["points_per_game", "points_per_game", "points_difference", "tuned_value"]
    assert [row["metric"] for row in rows] == metrics
    assert rows[0]["by"] == {"strategy": best, "field": "greedy"}
    assert rows[-1]["estimate"] == find(best).parameters["passes"]


def test_the_start_is_kept_if_no_value_plays_differently(cli):
    words = ["tune", "heuristic", "--range", "lock=-1:1", "--field", "greedy", "--games", 2000]
    words += ["--set", "suit_lock=off", "--seed", 1]
    assert "nothing better than the start" in cli(*words).stdout
    assert "最良の SPEC: heuristic\n" in cli(*words, "--lang", "ja").stdout
    (gain,) = [row for row in json.loads(cli(*words, "--json").stdout) if "other" in row["by"]]
    assert (gain["estimate"], gain["low"], gain["high"]) == (0, 0, 0)


def test_a_range_that_leaves_out_a_better_start_is_reported_as_such(cli):
    words = ["--range", "patience=1:4", "--field", "greedy", "--games", 8000, "--seed", 1]
    text = cli("tune", "heuristic", *words).stdout
    assert "The start is better" in text
    assert "patience is near an end of its range" in text


@pytest.mark.parametrize(
    ("spec", "ranges", "message"),
    [
        ("heuristic", ["lead"], "NAME=LOW:HIGH"),
        ("heuristic", ["lead=1"], "a low and a high end"),
        ("heuristic", ["lead=0:1:2"], "a low and a high end"),
        ("heuristic", ["lead=0:"], "needs a number"),
        ("heuristic", ["lead=0:inf"], "needs a number"),
        ("heuristic", ["lead=3:1"], "must rise"),
        ("heuristic", ["lead=1:1"], "must rise"),
        ("heuristic", ["lead=-1e308:1e308"], "within ±1e+15"),
        ("heuristic", ["lead=0:1", "LEAD=0:2"], "two ranges"),
        ("heuristic", ["leed=0:1"], "Did you mean 'lead'?"),
        ("greedy", ["lead=0:1"], "There are none"),
        ("spoiler", ["foul=0:1"], "not a number"),
        ("learned", ["weights=0:1"], "not a number"),
        ("learned", ["temperature=-1:1"], "0 or more"),
        ("montecarlo", ["playouts=1.5:9"], "whole number"),
        ("expert", ["practice=0:1000"], "has other weights"),
        ("heuristic", ["lead=0:1"], "at least 1,840 games"),
    ],
)
def test_bad_requests_are_refused(cli, spec, ranges, message):
    words = [word for each in ranges for word in ("--range", each)]
    result = cli("tune", spec, *words, "--field", "greedy", "--games", 1839, code=2)
    assert message in result.stderr


@pytest.mark.parametrize(
    "ranges", [{}, None, {"lead": 1}, {"lead": (0, None)}, {"lead": (False, True)}]
)
def test_bad_ranges_from_python_are_refused(ranges):
    with pytest.raises(daifugo.InputError, match="range"):
        daifugo.tune("heuristic", ranges, "greedy", games=10_000)
