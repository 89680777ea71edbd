"""Declared effects, the switches and two players, in every kind of report."""

import json

import pytest
from numba.core import event

import daifugo
from daifugo.sim.language import in_language
from helpers import figure

CHEAP = ("--games", 40, "--seed", 1, "--workers", 1, "--out", "run")
GREEDY = {"strategy": "greedy", "games": 40, "seed": 1, "workers": 1}
SIX_CUT = {"ranks": ["6"], "sizes": [1], "action": "clear"}
COMMANDS = [
    ["simulate", "--strategy", "greedy"],
    ["study", "exchange", "--strategy", "greedy"],
    ["study", "first-player", "--strategy", "greedy"],
    ["study", "miyako-ochi", "--strategy", "greedy"],
    ["compare", "greedy", "random"],
    ["sweep", "--strategy", "greedy", "--vary", "大富豪切り=false,true", "--vary", "players=2,4"],
]


def flowing(run, lang="en"):
    return " ".join(run.text(lang=lang).split())


@pytest.mark.parametrize("command", COMMANDS, ids=lambda words: " ".join(words[:2]))
def test_two_players_with_their_own_effect(cli, tmp_path, command):
    (tmp_path / "ours.toml").write_text(
        'players = 2\nlater_lead = "rotate"\nreseat_by_place = true\n'
        '[effects."大富豪切り"]\nranks = ["6"]\nsizes = [1]\naction = "clear"\n',
        encoding="utf-8",
    )
    cli(*command, "--rules", "ours.toml", *CHEAP)
    run = daifugo.load("run")
    assert run.games()["大富豪切り_count"].sum() > 0
    assert "大富豪切り (rank 6, size 1: clears the table)" in flowing(run)
    japanese = flowing(run, "ja")
    assert "大富豪切り (数字 6, 1枚: 場が流れる)" in japanese
    if command[0] == "sweep":
        labels = run.plots()["turns_per_game"].axes[0].get_yticklabels()
        assert labels[0].get_text().split() == ["大富豪切り", "false", "→", "true"]
    else:
        assert "大貧民" not in japanese and "1位 貧民" not in japanese

    records = list(daifugo.replay(run))
    (tmp_path / "log").write_text("\n".join(map(json.dumps, records)))
    assert daifugo.verify(tmp_path / "log")
    for language in ("en", "ja"):
        with in_language(language):
            assert "(大富豪切り" in "".join(map(daifugo.transcript, records))


def test_counts_agree_with_the_turns_and_nothing_compiles():
    list(daifugo.replay(daifugo.simulate(**GREEDY)))
    switches = ("king_skip", "strict_lock", "down_number", "unbeatable_clears", "two_back")
    options = {"effects": {"six_cut": SIX_CUT}, **dict.fromkeys(switches, True)}
    with event.install_recorder("numba:compile") as compiles:
        run = daifugo.simulate(options=options, **GREEDY)
        records = list(daifugo.replay(run, slice(None)))
    assert compiles.buffer == []
    events = [name for game in records for turn in game["turns"] for name in turn.get("events", [])]
    for name in ("six_cut", *switches):
        assert run.games()[f"{name}_count"].sum() == events.count(name) > 0
        rate = figure(run.report(), "events_per_game", event=name)
        assert rate.estimate == pytest.approx(events.count(name) / 40)
    assert "six_cut, a game" in run.text()


def test_inherited_rules_are_listed_and_idle_ones_are_not(cli):
    cli("simulate", "--strategy", "greedy", "--set", "eight_cut=false", *CHEAP)
    text = flowing(daifugo.load("run"))
    assert "blind_cards=2 (ブラインドカード)" in text and "miyako_ochi (都落ち)" in text
    assert "foul_strongest (2上がり禁止)" in text
    assert "(8切り)" not in text and "foul_eight" not in text


def test_two_places_have_titles_and_doses():
    options = {"players": 2}
    run = daifugo.simulate(options=options, **GREEDY)
    assert "1位 富豪" in run.text(lang="ja") and "2位 貧民" in run.text(lang="ja")
    report = daifugo.study("exchange", options=options, **GREEDY)
    effects = report[report.metric == "exchange_dose_effect"]
    assert list(effects[effects.place == 1].dose) == [[], [1], [2], [3]]
    assert effects.estimate.sum() == pytest.approx(0)  # One player's gain is the other's loss.


def test_the_first_player_study_notes_a_lead_that_goes_with_a_card(tmp_path):
    options = {"first_lead": "lowest_card", "opening_card_required": True}
    daifugo.study("first-player", options=options, out=tmp_path / "run", **GREEDY)
    text = flowing(daifugo.load(tmp_path / "run"))
    assert "goes with a card, the lowest one," in text and "any other leader is free" in text


def test_replays_keep_the_real_seats_and_the_rotating_lead(tmp_path):
    options = {"later_lead": "rotate", "reseat_by_place": True}
    daifugo.study("exchange", options=options, out=tmp_path / "run", **GREEDY)
    games = daifugo.load(tmp_path / "run").games()
    columns = ["leader", *(f"seat_{player}" for player in range(4))]
    real = games[games.arm == 0][columns].to_numpy()
    for arm in range(2, games.arm.max() + 1):
        assert (games[games.arm == arm][columns].to_numpy() == real).all()


def test_a_sweep_lists_only_the_rules_that_every_cell_has(cli):
    cli("sweep", "--strategy", "greedy", "--vary", "players=2,4", "--vary", "jokers=0,2", *CHEAP)
    text = flowing(daifugo.load("run"))
    assert "(8切り)" in text and "(ジョーカー)" not in text
    assert "(カード交換)" not in text  # Two players exchange one card, and four players more.


def test_an_effect_with_a_local_rules_name_keeps_that_name_in_japanese():
    def japanese(**options):
        frame = daifugo.sweep(
            {"five_skip": [False, True]}, options=options, outcomes=["turns"], **GREEDY
        )
        return daifugo.report(frame).text("ja")

    own = japanese(effects={"five_skip": SIX_CUT})
    assert "five_skip なし → あり" in own and "five_skip=なし" in own and "5飛び" not in own
    assert "5飛び なし → あり" in japanese()
