"""Positions for the local rules, worked out without the engine or the reference."""

import json

import pytest

import daifugo
from daifugo.sim.engine.events import all_events
from daifugo.sim.rules.options import LOCAL_RULES, Rules
from daifugo.strategies import strategy
from helpers import EXAMPLES, figure, played

SWITCHES = [rule for rule in LOCAL_RULES if Rules.model_fields[rule].annotation is bool]
COUNTED = [event.name for event in all_events(Rules()) if event.option in SWITCHES]
EVERYTHING = {
    **dict.fromkeys(SWITCHES, True),
    "suit_lock": "partial",
    "jokers": 2,
    "first_lead": "diamond_three",
}


@pytest.mark.parametrize(
    ("rule", "hand", "turn"),
    [
        ("seven_pass", "S7 H2", "S7"),
        ("ten_discard", "ST H2", "ST"),
        ("queen_bomber", "SQ H2", ("SQ", {"named": "2"})),
    ],
)
def test_a_hand_emptied_by_an_effect_is_out_validly_and_gets_no_other_turn(rule, hand, turn):
    game = played({rule: True}, f"{hand}|H4 H9|D6 D9|C4 C9", turn, "pass", "pass", "pass")
    assert (game.turn, game.top, game.fouled) == (1, None, [])
    while not game.over:
        assert game.turn != 0
        game.play(game.legal()[0])
    assert game.finish[0] == 0


def test_a_queen_as_the_last_card_still_names_a_rank_and_the_game_goes_on():
    game = played({"queen_bomber": True}, "SQ|H4 H9|D6 D9|C4 C9", ("SQ", {"named": "9"}))
    assert (game.turn, game.hands) == (1, ["", "H4", "D6", "C4"])


def test_hands_emptied_together_rank_in_turn_order_and_an_emptied_champion_does_not_fall():
    game = played(
        {"queen_bomber": True, "nine_reverse": True},
        "S9 SQ S5|H4|D4|C4",
        *("S9", "pass", "pass", "pass", ("SQ", {"named": "4"})),
        previous=[2, 1, 3, 4],
    )
    assert (game.finish, game.fell) == ([3, 2, 1, 0], None)


def test_an_eight_waits_for_four_stop():
    hands = "S8 S9|H5 H9|D4 C4 D9|S4 JK CK"
    game = played({"four_stop": True}, hands, "S8")
    assert (game.turn, game.top, game.legal()) == (1, "S8", ["pass"])
    game.play("pass")
    assert game.legal() == ["D4 C4", "pass"]
    game.play("D4 C4")
    assert (game.turn, game.top) == (2, None)

    unanswered = played(
        {"four_stop": True, "owner_may_continue": True}, hands, "S8", "pass", "pass"
    )
    assert unanswered.legal() == ["S4 JK", "pass"]
    unanswered.play("pass")
    assert (unanswered.turn, unanswered.top) == (0, None)
    assert played({"four_stop": True}, "S8 H8 S9|H4 D4|D6|C7", "S8 H8").top is None


@pytest.mark.parametrize(("rule", "play"), [("coup", "S9 H9 D9"), ("omen", "S6 H6 D6")])
def test_two_triggers_in_one_play_make_one_revolution(rule, play):
    assert played({rule: True, "revolution_min": 3}, f"{play} SK|H4|D5|C7", play).reversed


def test_no_revolution_follows_an_omen():
    fours = "S4 H4 D4 C4"
    game = played({"omen": True}, f"S6 H6 D6 {fours} SK|H5|D5|C7", "S6 H6 D6", *["pass"] * 3, fours)
    assert game.reversed


@pytest.mark.parametrize(
    ("options", "hands", "turns", "seat", "legal"),
    [
        ({"suit_lock": "partial"}, "S4 H4 SK|S6 D6 H7|S9 H9 C9 DT JK|C7", ["S4 H4", "S6 D6"], 2,
         "C9 JK|DT JK|H9 JK|S9 C9|S9 H9|S9 JK|pass"),
        ({"rank_lock": True}, "S4 SK|H5 H7|D6 D7 JK|C7", ["S4", "H5"], 2, "D6|JK|pass"),
        ({"rank_lock": True}, "S4 SK|S5 H7|S6 D6 S7|C7", ["S4", "S5"], 2, "S6|pass"),
        ({"five_skip": True}, "S5 H5 SK|H7|D7|C9 D9", ["S5 H5"], 3, "D9 C9|pass"),
        ({"five_skip": True}, "S5 SK|H9|D7 D4|C4", ["S5", "D7", "pass", "pass"], 1, "H9|pass"),
        ({"five_skip": True}, "S5 H5 D5 SK|H7|D7|C9", ["S5 H5 D5"], 0, "SK"),
        ({"nine_reverse": True}, "S9 S4|H7|D7|CK", ["S9"], 3, "CK|pass"),
        ({"ambulance": True}, "S9 JK S4|HK DK|D7|CK", ["S9 JK"], 0, "S4"),
        ({"rokurokubi": True}, "S6 H6 S4|HK DK|D7|CK", ["S6 H6"], 0, "S4"),
        ({"sandstorm": True}, "JK JK S4|H3 D3 C3 HK|D7|CK", ["JK JK"], 1, "H3 D3 C3|pass"),
        ({"sandstorm": True}, "S9 S4|H3 D3 C3 HK|D7|CK", ["S9", "H3 D3 C3"], 1, "HK"),
        ({"sandstorm": True}, "S9 H9 D9 S4|H3 D3 JK|D7|CK", ["S9 H9 D9"], 1, "pass"),
        ({"clear_on_finish": True}, "S9|H4 HK|D7|CK", ["S9"], 1, "H4|HK"),
        ({"equal_rank": True}, "S9 S4|H4 H9|D7|CK", ["S9"], 1, "H9|pass"),
        ({"two_clears": True}, "S2 S4|JK|D7|CK", ["S2"], 0, "S4"),
    ],
)  # fmt: skip
def test_positions(options, hands, turns, seat, legal):
    game = played(options, hands, *turns)
    assert (game.turn, "|".join(sorted(game.legal()))) == (seat, legal)


def test_gekokujo_inverts_the_places_and_foulers_stay_last():
    hands = "S2|H5|D6 D9|C7 CK"
    game = played({"gekokujo": True}, hands, "S2", *["pass"] * 3, "H5", previous=[3, 4, 1, 2])
    assert (game.finish, game.fell) == ([1, 3, 2, 0], None)


def test_cataclysm_swaps_hands_in_place_of_every_exchange():
    options = {"cataclysm": True, "players": 8, "blind_cards": 22}
    run = daifugo.simulate(games=400, options=options, seed=1, record=True)
    swaps = [r for r in daifugo.replay(run, slice(None)) if "cataclysm" in r["turns"][0]["events"]]
    assert len(swaps) == run.games().cataclysm_count.sum() > 10
    for record in swaps:
        rich, poor = record["previous"].index(1), record["previous"].index(8)
        hands = record["dealt"]
        assert not set(hands[poor]) & set("JQKA2")
        hands[rich], hands[poor] = hands[poor], hands[rich]
        assert record["hands"] == hands


@pytest.mark.parametrize(
    ("play", "choices", "message"),
    [
        ("S7", {}, "needs passed_on: 1 of S4 ST SQ"),
        ("S7", {"passed_on": "S4 ST"}, "needs passed_on"),
        ("S7", {"passed_on": "S4 H9"}, "does not allow that passed_on"),
        ("S4", {"discarded": "ST"}, "does not allow that discarded"),
        ("SQ", {}, "needs named"),
        ("SQ", {"named": "4 9"}, "does not allow that named"),
    ],
)
def test_a_wrong_choice_changes_nothing(play, choices, message):
    game = played(EVERYTHING, "S4 S7 ST SQ|H9|D6|C7")
    with pytest.raises(daifugo.InputError, match=message):
        game.play(play, **choices)
    assert (game.turn, game.top, game.hands) == (0, None, ["S4 S7 ST SQ", "H9", "D6", "C7"])


def test_every_rule_works_from_the_command_line_with_strategies_that_know_none(cli, tmp_path):
    settings = [w for key, value in EVERYTHING.items() for w in ("--set", f"{key}={value}")]
    specs = (f"{EXAMPLES}/cautious.py", "greedy", "greedy", "random", "random")
    lineup = [word for spec in specs for word in ("--strategy", spec)]
    cli(
        "simulate",
        "--rules",
        "house",
        *settings,
        *lineup,
        "--games",
        20_000,
        "--seed",
        1,
        "--out",
        "run",
    )
    report = daifugo.load("run").report()
    assert all(figure(report, "events_per_game", event=rule).estimate > 0 for rule in COUNTED)
    assert "7渡し" in cli("report", "run").stdout

    replay = ("replay", "run", "--sets", "0:20", "--strategy", specs[0])
    text = cli(*replay).stdout
    assert all(words in text for words in ("passes on", "discards", "names"))
    (tmp_path / "games.jsonl").write_text(
        lines := cli(*replay, "--format", "jsonl", "--legal").stdout
    )
    cli("verify", "games.jsonl")
    (tmp_path / "games.jsonl").write_text(lines.replace('"passed_on"', '"other"'))
    assert "needs passed_on" in cli("verify", "games.jsonl", code=1).stdout

    for name in ("exchange", "first-player", "miyako-ochi"):
        assert json.loads(cli("study", name, *settings, "--games", 400, "--json").stdout)[0][
            "estimate"
        ]
    vary = [word for rule in SWITCHES for word in ("--vary", f"{rule}=off,on")]
    effects = json.loads(cli("sweep", *vary, "--one-at-a-time", "--games", 40, "--json").stdout)
    assert {f["by"]["option"] for f in effects if f["metric"] == "main_effect"} == set(SWITCHES)


def test_a_strategy_makes_the_choices_and_sees_only_its_own():
    kit, seen = daifugo.strategies, []

    @strategy(jit=False)
    def picky(view):
        seen.append((view.game, view.seat, view.plays_made, view.passed_on, view.received))
        return view.legal_plays()[0]

    @picky.pass_on
    @picky.discard
    def _(view, offered, number):
        return kit.without(offered, kit.lowest_cards(offered, kit.count(offered) - number))

    picky.name_rank(lambda view, offered, number: kit.ACE)
    options = dict.fromkeys(("seven_pass", "ten_discard", "queen_bomber"), True)
    run = daifugo.simulate("federation", picky, games=4, options=options, seed=1, record=True)
    plays = [[t for t in record["turns"] if t["play"] != "pass"] for record in daifugo.replay(run)]
    assert {turn["named"] for turns in plays for turn in turns if "named" in turn} == {"A"}
    for game, seat, made, passed_on, received in seen:
        passes = [turn for turn in plays[game - 1][:made] if "passed_on" in turn]
        own = {
            card for turn in passes if turn["seat"] == seat for card in turn["passed_on"].split()
        }
        others = {
            card for turn in passes if turn["seat"] != seat for card in turn["passed_on"].split()
        }
        assert set(kit.cards_text(passed_on).split()) == own
        assert set(kit.cards_text(received).split()) <= others
    assert any(received for *_, received in seen)

    picky.name_rank(lambda view, offered, number: 2)
    with pytest.raises(daifugo.StrategyError, match="2, which is not a rank"):
        daifugo.simulate("federation", picky, games=4, options=options, seed=1)
