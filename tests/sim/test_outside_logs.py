"""Records as other programs write them, and the choices that effects ask for."""

import json
from random import Random

import pytest

import daifugo

CHEAP = {"strategy": "random", "seed": 3, "workers": 1}


@pytest.fixture
def faults(tmp_path):
    def verify(*records):
        (tmp_path / "log").write_text("\n".join(map(json.dumps, records)))
        return [str(failure) for failure in daifugo.verify(tmp_path / "log").failures]

    return verify


def log(hands, plays, **keys):
    turns = [{"play": play} for play in plays.split(",")]
    record = {"rules": "federation", "hands": hands.split("|"), "first": 0, "turns": turns}
    return {**record, "forced_passes": False, **keys}


@pytest.mark.parametrize(
    "options",
    [{}, {"owner_may_continue": True, "pass_locks_out": False, "nine_reverse": True}],
)
def test_any_share_of_seats_and_forced_passes_may_be_missing(faults, options):
    rng = Random(1)
    games = list(daifugo.replay(daifugo.simulate(games=4, options=options, **CHEAP), legal=True))
    for seats in (0, 0.5, 1):
        for forced in (0, 0.5, 1):
            logs = []
            for game in games:
                turns = [
                    {"play": turn["play"], "seat": turn["seat"] if rng.random() < seats else None}
                    for turn in game["turns"]
                    if turn["legal"] != ["pass"] or rng.random() < forced
                ]
                logs.append({**game, "turns": turns, "forced_passes": False})
            assert faults(*logs) == []
            strict = [{**each, "forced_passes": True} for each in logs]
            assert len(faults(*strict)) == (0 if forced == 1 else 4)


def test_a_pass_with_no_seat_is_read_by_what_follows(faults):
    hands = "S4 SK|H3 H5|D6 DA|C3 C4"  # Only seat 2 can beat the king.
    assert faults(log(hands, "SK,pass,DA"), log(hands, "SK,pass,S4")) == []
    assert "turn 2" in faults(log(hands, "SK,S4"))[0]  # A chosen pass is never left out.
    assert "turn 5" in faults(log(hands, "SK,pass,pass,pass,pass"))[0]
    assert "still to move" in faults(log(hands, "SK,DA", finish=[0, 1, 2, 3]))[0]


@pytest.mark.parametrize(
    "options",
    [
        {"later_lead": "rotate", "reseat_by_place": True, "tribute": "any", "queen_bomber": True},
        {"tribute": "no_jokers", "return_cards": "weakest", "exchange_order": "tribute_first"},
        {"players": 2, "later_lead": "lowest_card", "opening_card_required": True},
        {
            "effects": {
                "贈り物": {"ranks": ["7", "9"], "action": "give", "optional": True},
                "blast": {"ranks": ["6"], "action": ["bomb", "discard"], "optional": True},
                "unused": {"ranks": ["5"], "action": "skip"},
            },
            "unused": False,
        },
    ],
)
def test_replayed_records_hold(faults, options):
    run = daifugo.simulate(games=16, options=options, **CHEAP)
    records = list(daifugo.replay(run, slice(None), legal=True))
    assert faults(*records) == []
    assert daifugo.rules(records[0]["rules"], **records[0]["options"]) == daifugo.rules(**options)


def test_messages_say_how_many_cards_or_ranks_will_do():
    effects = {
        "drop": {"ranks": ["5"], "action": "discard", "optional": True},
        "blast": {"ranks": ["6"], "action": "bomb"},
    }
    hands = ["S5 H5 S6 H6 SK", "H9", "D9", "C9"]
    game = daifugo.Game(daifugo.rules(effects=effects), hands=hands)
    with pytest.raises(daifugo.InputError, match="takes discarded: 0 to 2 of S6 H6 SK"):
        game.play("S5 H5", discarded="S6 H6 SK")
    with pytest.raises(daifugo.InputError, match=r"needs named: .* 2 in all"):
        game.play("S6 H6", named="K")
    game.play("S5 H5")
    assert game.hands[0] == "S6 H6 SK"
