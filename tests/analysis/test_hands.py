"""The columns of the exchange, a hand's strength, and `simulate --hand`."""

import shlex
import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import daifugo
from daifugo import InputError
from helpers import EXAMPLES, ROOT, figure

RANKS = [*"3456789TJQKA2", "JK"]


def cards(stored):
    return Counter(daifugo.hand_text(stored).split())


def best(hand):
    return max((card if card == "JK" else card[1] for card in hand), key=RANKS.index, default=None)


@pytest.mark.parametrize(
    ("rules", "options", "strategy"),
    [
        ("federation", {}, "expert"),
        ("uecda", {"games_per_set": 5}, "random"),
        ("house", {"cataclysm": True, "players": 8, "reseat_by_place": True}, "greedy"),
    ],
)
def test_the_exchange_is_that_of_the_records(rules, options, strategy):
    keywords = {"options": options, "games": 200, "seed": 1}
    run, recorded = (
        daifugo.simulate(rules, strategy, record=each, **keywords) for each in (False, True)
    )
    players = run.players(hands=True)
    pd.testing.assert_frame_equal(players, recorded.players(hands=True))
    assert "gave_0" not in run.games() and players.gave_cards.sum() > 0
    records = {(each["set"], each["game"]): each for each in daifugo.replay(recorded, slice(None))}
    for row in players.itertuples():
        record = records[row.set, row.game]
        gave, hand = (Counter(record[key][row.seat].split()) for key in ("gave", "hands"))
        got = hand + gave - cards(row.dealt)
        assert (cards(row.gave), cards(row.got), cards(row.hand)) == (gave, got, hand)
        assert (row.hand_jokers, row.got_jokers) == (hand["JK"], got["JK"])
        assert [None if pd.isna(rank) else rank for rank in (row.gave_best, row.got_best)] == [
            best(gave),
            best(got),
        ]


def test_questions_about_the_exchange_agree_with_pandas(tmp_path):
    daifugo.study("exchange", strategy="greedy", games=2000, seed=1, out=tmp_path)
    run = daifugo.load(tmp_path)
    champions = run.players(hands=True).query("arm == 2 and previous_place == 1")
    where = "arm == 2 and previous_place == 1"
    found = run.estimate("points", by="got_best", where=where).set_index("got_best").estimate
    assert found.to_dict() == pytest.approx(
        champions.groupby("got_best", observed=True).points.mean().to_dict()
    )
    for value, expected in {
        "gave_best >= 10": champions.gave_best >= "T",
        "'A' < got_best": champions.got_best > "A",
        "holds(got, JK)": champions.got_jokers > 0,
        "hand_strength - dealt_strength": champions.hand_strength - champions.dealt_strength,
    }.items():
        assert run.estimate(value, where=where).estimate.item() == pytest.approx(expected.mean())


def test_a_hands_strength_is_the_points_that_it_earns():
    run = daifugo.simulate(games=40_000, seed=1)
    players = run.players(hands=True)
    first = players.query("game == 1")
    assert first.dealt_strength.equals(first.hand_strength)
    assert first.dealt_strength.mean() == pytest.approx(3, abs=0.05)
    assert stats.linregress(first.dealt_strength, first.points).slope == pytest.approx(1, abs=0.15)
    gain = (players.hand_strength - players.dealt_strength).groupby(players.previous_place).mean()
    assert gain.is_monotonic_decreasing and gain[1] > 1 > -1 > gain[4]


def test_a_users_strategy_is_named_again_and_must_be_unchanged(cli):
    file = shutil.copy(EXAMPLES / "hoarder.py", "mine.py")
    cli("simulate", "--strategy", file, "--games", 40, "--out", "run")
    assert "name it again with --strategy" in cli("estimate", "run", "got_jokers", code=2).stderr
    assert f"--strategy {file}" in cli("estimate", "run", "got_jokers", "--strategy", file).stdout
    run = daifugo.load("run")
    assert "got" not in run.players(hands=True) and "got" in run.players(hands=True, strategy=file)
    with open(file, "a") as source:  # noqa: PTH123
        source.write(
            "\n@hoarder.give\ndef gift(view, offered, number):\n    return view.random_cards(offered, number)\n"
        )
    assert "has changed" in cli("estimate", "run", "got_jokers", "--strategy", file, code=2).stderr


def test_a_run_of_another_version_keeps_its_dealt_hands():
    run = daifugo.load(ROOT / "tests" / "stored" / "format-2" / "practised")
    assert "dealt_strength" in run.players(hands=True) and "gave" not in run.players(hands=True)
    with pytest.raises(InputError, match="gives other games for its seed"):
        run.estimate("got_jokers")


def test_the_given_cards_are_dealt_and_all_others_lie_at_random():
    options = {"players": 5, "blind_cards": 1, "games_per_set": 2}  # Hands have 10 or 11 cards.
    run = daifugo.simulate(
        strategy="random", options=options, hand="S3 H3 JK", games=20_000, seed=1
    )
    players = run.players(hands=True)
    first = players.query("game == 1")
    assert run.estimate("holds('S3 H3 JK')", by="game", where="player == 0").estimate[0] == 1
    assert players.query("game == 2 and player == 0").dealt_jokers.min() == 0
    held = (first.dealt.to_numpy()[:, None] >> np.arange(2, 52)) & 1
    table = pd.DataFrame(held).groupby(first.player.to_numpy()).sum()
    assert stats.chi2_contingency(table).pvalue > 0.001
    other_joker = first.groupby("player").dealt_jokers.sum() - [10_000, 0, 0, 0, 0]
    assert other_joker.sum() == 10_000 and stats.chisquare(other_joker[1:]).pvalue > 0.001
    assert set(first.groupby("set").dealt_cards.sum()) == {53}


def test_what_a_hand_is_worth(cli):
    whole_hand = "3 3 4 5 6 7 9 10 J Q K"
    result = cli(
        "simulate",
        "--rules",
        "uecda",
        "--set",
        "games_per_set=2",
        "--hand",
        whole_hand,
        "--strategy",
        "greedy",
        "--games",
        800,
        "--seed",
        1,
        "--out",
        "run",
    )
    run = daifugo.load("run")
    own = run.players().query("player == 0 and game == 1")
    assert own.dealt.nunique() == 1 and f"is worth {own.points.mean():.2f}" in result.stdout
    row = figure(run.report(), "hand_points")
    assert (row.low, row.high) == pytest.approx(
        stats.ttest_1samp(own.points, 0).confidence_interval()
    )
    assert figure(run.report(), "hand_place", place=5).estimate == (own.place == 5).mean()
    cli(*shlex.split(run.report().attrs["command"])[1:])
    cli("resume", "DIR", "--games", 820)
    assert daifugo.load("DIR").games()[:800].equals(run.games())
    assert len(list(daifugo.replay(run))) == 2


@pytest.mark.parametrize(
    ("hand", "options", "cause"),
    [
        ("S3 S3", {}, "S3 too many"),
        ("JK JK", {"jokers": 1}, "JK too many"),
        ("C3", {"suits": 3}, "C3 too many"),
        ("3 3 3 3 4 4 4 4 5 5 5 5 6 6", {}, "hand has 14 cards.* 1 to 13"),
        ("", {}, "hand has 0 cards"),
        ("X9", {}, "X9"),
        (7, {}, "hand"),
    ],
)
def test_an_impossible_hand_is_refused(hand, options, cause):
    with pytest.raises(InputError, match=cause):
        daifugo.simulate(strategy="random", options=options, hand=hand, games=4)
