import json

import numpy as np
import pytest

import daifugo
from daifugo.sim.casino import baccarat, charts
from daifugo.sim.casino.options import FAMILIES
from daifugo.sim.runner import run as runner
from helpers import ROOT, figure

BUSTS = [
    0.353504,
    0.374194,
    0.395805,
    0.418406,
    0.422842,
    0.261936,
    0.243693,
    0.229242,
    0.212471,
    0.115473,
]


def exact(report, metric, **by):
    return figure(report, f"exact_{metric}", **by).estimate


def test_baccarat_counts():
    family = FAMILIES["baccarat"]
    counts = baccarat.exact_counts(family.load("standard"))
    assert list(counts.values()) == [
        2_292_252_566_437_888,
        2_230_518_282_592_256,
        475_627_426_473_216,
    ]
    for draws, chances in [
        (True, [0.450617, 0.430114, 0.119269]),
        (False, [0.426613, 0.463851, 0.109536]),
    ]:
        counts = baccarat.exact_counts(family.load("house", {"draws_after_stand": draws}))
        assert [round(count / 4_998_398_275_503_360, 6) for count in counts.values()] == chances


def test_double_up_and_the_dealer_exactly():
    house = daifugo.casino("double-up", "house", "rank:limit=7", games=2)
    assert exact(house, "win_rate") == pytest.approx(24 / 51)
    assert round(exact(house, "expected_return"), 4) == 0.0057
    assert exact(daifugo.casino("double-up", "house", games=2), "expected_return") >= exact(
        house, "expected_return"
    )
    for spec in ("optimal", "wins:k=5"):
        assert exact(daifugo.casino("double-up", "standard", spec, games=2), "expected_return") == 0
    dealer = daifugo.casino("blackjack", strategy="dealer", games=2)
    assert [
        round(exact(dealer, "dealer_bust_rate", up_card=up), 6) for up in (*range(2, 11), 1)
    ] == BUSTS


@pytest.mark.parametrize(
    ("game", "rules", "strategy", "options"),
    [
        ("baccarat", "standard", None, {}),
        ("baccarat", "house", None, {"decks": 1, "tie_returns_bets": False}),
        ("double-up", "standard", "wins:k=3", {}),
        ("double-up", "house", "optimal", {}),
        ("double-up", "house", "rank:limit=10", {"tie_returns_stake": True, "decks": 2}),
        ("blackjack", "standard", "tips", {"decks": 1, "players": 7, "dealer_hits_soft_17": True}),
        ("blackjack", "house", "dealer", {"dealer_stands_on": 18}),
    ],
)
def test_simulation_agrees_with_enumeration(game, rules, strategy, options):
    report = daifugo.casino(
        game, rules, strategy, games=1_000_000, options=options, seed=1, level=0.9999
    )
    known = report[report.metric.str.startswith("exact_")]
    assert len(known) >= 2
    for row in known.itertuples():
        simulated = figure(report, row.metric.removeprefix("exact_"), **row.by)
        assert simulated.low <= row.estimate <= simulated.high
    page = (ROOT / "docs" / "reference" / "casino.md").read_text(encoding="utf-8")
    names = {*report.metric.str.removeprefix("exact_"), *FAMILIES[game].model.model_fields}
    assert {name for name in names if f"`{name}`" not in page} == set()


def returned(games=3_000_000, strategy=None, **options):
    return figure(
        daifugo.casino("blackjack", "standard", strategy, games=games, options=options, seed=1),
        "expected_return",
    )


def test_blackjack_returns():
    """The same seed deals the same rounds, so differences are known far better than the level."""
    plain = returned()
    assert plain.low <= -0.00406 <= plain.high
    assert returned(surrender="late").estimate - plain.estimate == pytest.approx(
        0.00072, abs=0.0003
    )
    assert returned(dealer_hits_soft_17=True).estimate - plain.estimate == pytest.approx(
        -0.00213, abs=0.0006
    )
    insurance = 0.5 * (3 * 96 / 311 - 1) / 13
    assert returned(strategy="basic:insure=true").estimate - plain.estimate == pytest.approx(
        insurance, abs=0.0004
    )
    assert returned(most_hands=1).estimate < plain.estimate - 0.003
    assert returned(push_returns_stake=False).high < -0.07
    assert returned(surrender="early").estimate > plain.estimate + 0.004


def test_basic_is_computed_for_the_rules(cli):
    def row(name, *settings):
        lines = cli("casino", "blackjack", "--chart", *settings).stdout.splitlines()
        return " ".join(next(line for line in lines if line.startswith(name)).split()[2:])

    assert row("Hard 11") == "Dh Dh Dh Dh Dh Dh Dh Dh Dh H"
    assert row("Hard 16") == "S S S S S H H H H H"
    assert row("Hard 16", "--set", "surrender=late") == "S S S S S H H Rh Rh Rh"
    assert row("Pair 9") == "P P P P P - P P - -"
    assert row("Hard 11", "--set", "dealer_checks=false").endswith("Dh H H")
    assert (
        not charts.chart_for(FAMILIES["blackjack"].load("house"), "basic", {"insure": False})
        .splits[[5, 10]]
        .any()
    )


def test_every_hand_is_paid_as_the_rules_allow(tmp_path):
    daifugo.casino(
        "blackjack", "house", games=300_000, options={"players": 3}, seed=1, out=tmp_path
    )
    rounds = daifugo.load(tmp_path).games()
    natural, dealer_natural = rounds.start_2 == -21, rounds.dealer_total == 22
    assert set(rounds.net_2[natural & ~dealer_natural]) == {1.5}
    assert set(rounds.net_2[natural & dealer_natural]) == {0}
    assert set(rounds.net_2[~natural & dealer_natural]) == {-1}
    assert set(rounds.net_2) <= {-0.5, 1.5, *range(-8, 9)} and rounds.net_2.max() > 4
    assert rounds.dealer_total.between(1, 16).any(), "five cards stand as they are"
    assert np.isclose(natural.mean(), 2 * 24 * 96 / (312 * 311), atol=0.002)


@pytest.mark.parametrize("game", FAMILIES)
def test_they_go_through_the_one_runner(cli, monkeypatch, game):
    words = ("casino", game, "--rules", "house", "--seed", 1, "--games", 5000)
    played = cli(*words, "--out", "whole", "--json").stdout
    assert json.loads(played)[0]["metric"] == "expected_return"
    assert cli("report", "whole", "--json").stdout == played
    assert "収益率" in cli("report", "whole", "--lang", "ja", "--html", "page.html").stdout
    monkeypatch.setattr(runner, "ROWS_PER_PART", 700)
    cli(*words, "--out", "cut", "--shard", "2/2")
    cli(*words, "--out", "cut", "--resume")
    assert daifugo.load("cut").games().equals(daifugo.load("whole").games())
    assert "not a run of Daifugo" in cli("replay", "whole", code=2).stderr
    with pytest.raises(daifugo.InputError, match="not a run of Daifugo"):
        daifugo.load("whole").players()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["blackjak"], "Did you mean 'blackjack'?"),
        (["blackjack", "--set", "deks=2"], "Did you mean 'decks'?"),
        (["blackjack", "--set", "人数=8"], "players cannot be 8. It takes 1 to 7"),
        (["blackjack", "--strategy", "tips:soft=1"], "Unknown parameter of tips"),
        (["baccarat", "--rules", "federation"], "Unknown preset"),
        (["baccarat", "--strategy", "basic"], "nothing to choose"),
        (["double-up", "--strategy", "rank"], "needs carry_card"),
        (["double-up", "--strategy", "wins:k=0"], "k must be a whole number from 1 to 20"),
    ],
)
def test_bad_options(cli, words, message):
    assert message in cli("casino", *words, "--games", 10, code=2).stderr
