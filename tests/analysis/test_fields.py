"""The field as a factor of a sweep, and specs that stand for several."""

import json
import re
import shlex

import pandas as pd
import pytest

import daifugo
from daifugo.analysis.stats.figures import Figure
from daifugo.analysis.studies.sweep_report import EffectsByField
from daifugo.strategies.api.lookup import listed
from daifugo.strategies.api.specs import join_specs, split_specs
from helpers import figure

SAME = {"games": 200, "seed": 1, "workers": 1}


def turns(strategy, **options):
    return daifugo.simulate(strategy=strategy, options=options, **SAME).games().turns.mean()


@pytest.mark.parametrize("one_at_a_time", [False, True])
def test_each_fields_effect_is_the_gap_between_its_plain_runs(one_at_a_time):
    vary = {"jokers": [2, 0], "strategy": ["greedy", "random"]}
    report = daifugo.sweep(vary, one_at_a_time=one_at_a_time, **SAME)
    cells = {(s, j): turns(s, jokers=j) for s in vary["strategy"] for j in vary["jokers"]}
    gap = {s: cells[s, 0] - cells[s, 2] for s in vary["strategy"]}
    by = {"outcome": "turns_per_game", "option": "jokers", "value": 0, "baseline": 2}
    other = {"other_option": "strategy", "other_value": "random", "other_baseline": "greedy"}
    field = by | {"option": "strategy", "value": "random", "baseline": "greedy"}
    between = [cells["random", j] - cells["greedy", j] for j in ([2] if one_at_a_time else [2, 0])]
    for metric, keys, expected in [
        ("effect_by_strategy", by | {"strategy": "greedy"}, gap["greedy"]),
        ("effect_by_strategy", by | {"strategy": "random"}, gap["random"]),
        ("main_effect", by, sum(gap.values()) / 2),
        ("main_effect", field, sum(between) / len(between)),
        ("interaction", by | other, gap["random"] - gap["greedy"]),
        ("turns_per_game", {"jokers": 0, "strategy": "random"}, cells["random", 0]),
    ]:
        assert figure(report, metric, **keys).estimate == pytest.approx(expected), metric


def test_a_challenger_is_at_par_only_in_its_own_field():
    vary = {"strategy": ["greedy", "random"], "jokers": [2, 0]}
    report = daifugo.sweep(vary, challenger="greedy", **SAME)
    by = {"outcome": "challenger_edge", "option": "jokers", "value": 0, "baseline": 2}
    own, other = (figure(report, "effect_by_strategy", **by, strategy=s) for s in vary["strategy"])
    assert (own.low, own.high) == (0, 0) and other.low < other.high
    assert figure(report, "challenger_edge", strategy="greedy", jokers=0).high == 0
    assert figure(report, "challenger_edge", strategy="random", jokers=0).low > 0


@pytest.mark.parametrize("mode", [[], ["--one-at-a-time"]])
def test_fields_with_parameters_are_repeated_and_extended(cli, tmp_path, mode):
    (tmp_path / "Ａ.py").write_text("def f(view, a=0, b=0):\n    return view.legal_plays()[-a]\n")
    words = ["sweep", "--vary", "戦略＝Ａ.py:f:a=1,b=2， greedy", "--vary", "jokers=1,0", *mode]
    text = cli(*words, "--games", 8, "--workers", 1, "--out", "run").stdout
    assert "Effect in each field" in text
    assert daifugo.load("run").manifest["design"]["vary"]["strategy"] == [
        "Ａ.py:f:a=1,b=2",
        "greedy",
    ]
    assert "戦略ごとの効果" in cli("report", "run", "--lang", "ja").stdout
    again = shlex.split(re.search(r"To repeat: daifugo (.*)", text)[1])
    cli(*again, "--games", 16, "--workers", 1)
    cli("resume", "run", "--games", 16, "--strategy", "Ａ.py:f", "--workers", 1)
    pd.testing.assert_frame_equal(daifugo.load("run").games(), daifugo.load("DIR").games())


def test_one_at_a_time_the_given_strategy_is_the_baseline(cli):
    words = ["--vary", "strategy=random", "--strategy", "greedy", "--one-at-a-time", "--json"]
    rows = json.loads(cli("sweep", *words, "--games", 8).stdout)
    changes = {(r["by"]["baseline"], r["by"]["value"]) for r in rows if "option" in r["by"]}
    assert changes == {("greedy", "random")}


def test_the_headline_sorts_the_rules_by_how_their_effects_agree():
    effects = {"up": (2, 3), "down": (-2, -3), "both": (2, -2), "one": (2, 0), "idle": (0, 0)}
    figures = [
        Figure("", {"option": option, "strategy": field}, size, size - 1, size + 1, 0.95, 9, 9)
        for option, sizes in effects.items()
        for field, size in zip("ab", sizes, strict=True)
    ]
    assert EffectsByField(figures, lambda f: f.by["option"]).answer() == (
        "Raised in every field by up. Lowered in every field by down. Raised in one field and "
        "lowered in another by both. Clearly changed in only some fields by one."
    )


@pytest.mark.parametrize(
    "specs",
    [
        ["greedy", "heuristic:a=1,b=2", "dir/mine.py:bold:risk=2,c=3", "random"],
        ["montecarlo:n=1,policy=(heuristic:a=1,b=2),m=2", "montecarlo:policy=heuristic:a=1"],
        ["a,b.py:f", "x=1/c.py", "expert:weights=(a,b.npz)", "(old)/a.py"],
    ],
)
def test_a_list_of_specs_is_read_back(specs):
    assert split_specs(join_specs(specs)) == specs


@pytest.mark.parametrize("text", ["greedy*3", "greedy * 3", "greedy＊３", "greedy ×3"])
def test_a_spec_with_a_count_fills_that_many_seats(text):
    assert listed(["random", text]) == ["random", "greedy", "greedy", "greedy"]


def test_the_shorthand_plays_the_same_games_and_spares_a_files_name(tmp_path):
    short, long = (["random", "greedy*3"], ["random", "greedy", "greedy", "greedy"])
    assert (
        daifugo.simulate(strategy=short, **SAME)
        .games()
        .equals(daifugo.simulate(strategy=long, **SAME).games())
    )
    (path := tmp_path / "w×2").touch()
    assert listed(f"expert:weights={path}") == [f"expert:weights={path}"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("simulate --strategy greedy*5", "5 strategies are given for 4 players"),
        ("simulate --strategy greedy*0", "from 1 to 512"),
        ("simulate --strategy greedy*99999999999", "from 1 to 512"),
        ("simulate --strategy greedy*2*2", "from 1 to 512"),
        ("simulate --strategy greedy*", "from 1 to 512"),
        ("compare greedy --field random*3", "one strategy is needed here"),
        ("compare greedy random*3", "one strategy is needed here"),
        ("sweep --vary strategy=greedy*4,random", "Give no line-ups"),
        ("sweep --vary strategy=greedy", "two values or more"),
        ("sweep --vary strategy=", "needs a list of values"),
        ("sweep --vary strategy=greedy,Greedy", "the same value twice"),
        ("sweep --vary strategy=greedy,randm", "Did you mean 'random'?"),
        ("sweep --vary strategy=greedy,random --strategy greedy", "both set and varied"),
        ("sweep --vary strategy=greedy --vary strategy=random", "varied twice"),
        ("sweep --vary strategy=expert --one-at-a-time", "is expert already"),
    ],
)
def test_bad_line_ups_and_fields_are_refused(cli, tmp_path, words, message):
    assert message in cli(*words.split(), "--games", 100, "--out", "run", code=2).stderr
    assert not (tmp_path / "run").exists()
