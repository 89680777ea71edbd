"""Declared effects and the switches, in positions worked out without the engine or the reference."""

import random

import pytest

import daifugo
import reference
from daifugo.sim.rules.effects import ACTIONS, CATALOGUE, Effect
from daifugo.sim.rules.sampling import random_rules
from helpers import played

RELEASED = list(reference.CATALOGUE)[:13]


def declare(**keys):
    return {"effects": {"mine": keys}}


def test_the_catalogue_is_the_references():
    declared = {name: Effect.declared(name, keys) for name, keys in reference.CATALOGUE.items()}
    assert declared == CATALOGUE


def test_random_rules_draw_every_key_and_action():
    rng = random.Random(1)
    drawn = [random_rules(rng) for _ in range(100)]
    effects = [effect for rules in drawn for effect in rules.effects]
    assert {action for effect in effects for action in effect.action} == set(ACTIONS)
    assert {"name"}.union(*(each.declaration() for each in effects)) == set(Effect.model_fields)
    assert max(len(rules.effects) for rules in drawn) >= 16
    assert {rules.players for rules in drawn} == set(range(2, 9))


@pytest.mark.parametrize("base", ["federation", "house"])
@pytest.mark.parametrize("rule", RELEASED)
def test_a_declared_twin_gives_the_same_games(rule, base):
    def games(**options):
        # The foul for finishing on an 8 goes with the option, and not with its twin.
        rules = daifugo.rules(daifugo.rules(base, foul_eight=False), **options)
        return daifugo.simulate(rules, "random", games=2000, seed=1).games()

    released = games(**{rule: True})
    twin = games(**{rule: False}, effects={"twin": reference.CATALOGUE[rule]})
    assert twin.twin_count.sum() > 0
    assert twin.rename(columns={"twin_count": f"{rule}_count"})[released.columns].equals(released)


@pytest.mark.parametrize(
    ("options", "hands", "turns", "seat", "legal"),
    [
        ({"king_skip": True}, "SK S4|HA|DA D4|C4", ["SK"], 2, "DA|pass"),
        ({"queen_reverse": True}, "SQ S4|HA|DA|CK", ["SQ"], 3, "CK|pass"),
        ({"two_back": True}, "S2 S4|H5 HA|DA|CK", ["S2"], 1, "H5|HA|pass"),
        ({"seven_revolution": True}, "S7 H7 D7 S4|H5 D5 C5|DA|CK", ["S7 H7 D7"], 1, "H5 D5 C5|pass"),
        ({"equal_skips": True}, "S9 S4|H9 H4|DA|CK", ["S9", "H9"], 3, "CK|pass"),
        ({"equal_skips": True}, "S9 S4|HT H4|DA|CK", ["S9", "HT"], 2, "DA|pass"),
        ({"equal_skips": True}, "S7 S4|S9 H4|H9 DA|CK", ["S7", "S9"], 2, "pass"),
        ({"two_beats_any": True}, "S9 H9 S4|H2 H4|DA|CK", ["S9 H9", "H2"], 1, "H4"),
        ({"strict_lock": True}, "S4 SK|S5 H7|S6 D6 S7|C7", ["S4", "S5"], 2, "S6|pass"),
        ({"strict_lock": True}, "S5 SK|H6 H4|D7 D9|C7", ["S5", "H6"], 2, "D7|D9|pass"),
        ({"strict_lock": True, "suit_lock": "off"}, "S4 SK|S5 H7|S6 D6|C7", ["S4", "S5"], 2, "S6|pass"),
        ({"down_number": True}, "S7 SK|S5 S6 H6 H9|D7|C7", ["S7"], 1, "H9|S6|pass"),
        ({"down_number": True, "jack_back": True}, "SJ S4|SQ HQ H9|D7|C7", ["SJ"], 1, "H9|SQ|pass"),
        ({"unbeatable_clears": True}, "JK JK S4|H5|D7|C7", ["JK JK"], 0, "S4"),
        ({"unbeatable_clears": True}, "SA S2 JK S4|H5|D7|C7", ["SA S2 JK=S+"], 0, "S4"),
        ({"foul_clears": True}, "S2|H4 HK|D7|C7", ["S2"], 1, "H4|HK"),
        ({"foul_clears": True}, "S9|H4 HK|D7|C7", ["S9"], 1, "HK|pass"),
        ({"group_max": 1}, "S4 H4 S5 S6|H5|D7|C7", [], 0, "H4|S4|S4 S5 S6|S5|S6"),
        ({"sequence_min": 2}, "S4 S5|H5|D7|C7", [], 0, "S4|S4 S5|S5"),
        ({"sequence_min": 4}, "S4 S5 S6|H5|D7|C7", [], 0, "S4|S5|S6"),
        ({"first_lead": "spade_three", "opening_card_required": True}, "S3 H3 S9|H5|D7|C7", [], 0, "S3|S3 H3"),
        ({"players": 2}, "S4 S9|H5 HK", ["S4", "pass"], 0, "S9"),
        (declare(ranks=["6"], sizes=[1], action="clear"), "S6 S4|H9|D7|C7", ["S6"], 0, "S4"),
        (declare(ranks=["6"], action="skip", times="naturals"), "S6 JK S4|H9|D7 C7|C9", ["S6 JK"], 2, "D7 C7|pass"),
        (declare(sizes=[1], sequences=True, action="skip") | {"unbeatable_clears": False},
         "SA S2 JK S4|H9|D7|C7", ["SA S2 JK=S+"], 3, "pass"),
        (declare(ranks=["JK"], action="clear"), "JK S4|S3|D7|C7", ["JK"], 0, "S4"),
        (declare(ranks=["7"], action="give", optional=True), "S7 SK|H9|D7|C7", ["S7"], 1, "H9|pass"),
    ],
)  # fmt: skip
def test_positions(options, hands, turns, seat, legal):
    game = played(options, hands, *turns)
    assert (game.turn, "|".join(sorted(game.legal()))) == (seat, legal)


@pytest.mark.parametrize(
    ("options", "hand", "play", "fouls"),
    [
        ({"great_revolution": True}, "S2 H2 D2 C2", "S2 H2 D2 C2", False),
        ({"great_revolution": True}, "S2 H2 D2 C2 S5", "S2 H2 D2 C2", False),
        ({"lucky_seven": True}, "S7 H7 D7 S2 JK", "S7 H7 D7", False),
        ({"foul_jack": True}, "SJ", "SJ", True),
        ({"foul_jack": True}, "SA", "SA", False),
        ({"foul_ace": True}, "SA HA", "SA HA", True),
        (declare(ranks=["T"], action=["discard", "foul"]), "ST S5", "ST", True),
    ],
)
def test_finishes(options, hand, play, fouls):
    game = played(options, f"{hand}|H4 H9|D6 D9|C4 C9", play)
    assert (game.hands[0], game.fouled) == ("", [0] * fouls)
    assert game.reversed == ("great_revolution" in options)


@pytest.mark.parametrize(
    ("rule", "seat"),
    [("spade_three", 0), ("heart_three", 1), ("club_three", 3), ("lowest_card", 3)],
)
def test_the_holder_of_a_card_leads(rule, seat):
    rules = daifugo.rules(first_lead=rule, later_lead=rule)
    for previous in (None, [1, 2, 4, 3]):
        assert daifugo.Game(rules, hands=["S3", "H3", "D3", "C3"], previous=previous).turn == seat


def one_set(**options):
    run = daifugo.simulate(daifugo.rules(**options), "random", games=4, seed=1, record=True)
    return list(daifugo.replay(run))


def test_the_lead_rotates_and_seats_follow_the_places():
    records = one_set(later_lead="rotate", reseat_by_place=True)
    assert [record["first"] for record in records] == [0, 1, 2, 3]
    assert [record["previous"] for record in records[1:]] == [[1, 2, 3, 4]] * 3


@pytest.mark.parametrize(
    ("options", "allowed", "refused"),
    [
        ({"tribute": "no_jokers"}, ["S3", "H2"], ["S3", "JK"]),
        ({"tribute": "any"}, ["S3", "H4"], ["S3", "S4"]),
        ({"return_cards": "weakest"}, ["D3", "JK"], ["S4", "JK"]),
    ],
)
def test_what_may_be_exchanged(options, allowed, refused):
    rules = daifugo.rules(players=2, jokers=1, blind_cards=0, exchange=[1], **options)
    hands = [" ".join(c for c in reference.deck(rules) if c[0] in suits) for suits in ("SD", "HCJ")]
    game = daifugo.Game(rules, hands=hands, previous=[1, 2], gave=allowed)
    assert allowed[1] in game.hands[0].split() and allowed[0] in game.hands[1].split()
    with pytest.raises(daifugo.InputError, match="cannot give"):
        daifugo.Game(rules, hands=hands, previous=[1, 2], gave=refused)


def test_two_fours_that_beat_anything_still_stop_an_eight():
    options = {"four_stop": True, **declare(ranks=["4"], sizes=[2], action="beat_any")}
    run = daifugo.simulate(daifugo.rules(**options), "random", games=60, seed=1, record=True)
    turns = [turn for record in daifugo.replay(run, slice(None)) for turn in record["turns"]]
    stops = [turn["events"] for turn in turns if "four_stop" in turn.get("events", ())]
    assert stops and all("mine" in events for events in stops)


def test_an_effect_that_only_fouls_counts_foul_finishes_and_not_plays():
    no_other_fouls = daifugo.rules("tycoon", foul_jack=True)
    run = daifugo.simulate(no_other_fouls, "random", games=60, seed=1, record=True)
    turns = [turn for record in daifugo.replay(run, slice(None)) for turn in record["turns"]]
    fouls = [turn for turn in turns if "foul" in turn.get("events", ())]
    assert run.games().foul_jack_count.sum() == len(fouls) > 0
