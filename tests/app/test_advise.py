"""Advice on one position."""

import json
import random
import shlex

import numpy as np
import pytest

import daifugo
from daifugo import Game, InputError, advise
from daifugo.advice.advise import _mean
from daifugo.advice.position import DescribedPosition
from daifugo.requests import AdviseRequest
from daifugo.sim.engine import events
from daifugo.sim.records.notation import play_text
from daifugo.sim.rules.sampling import random_rules
from daifugo.strategies.search.adviser import Adviser

HAND = "S3 H4 D4 C9 SK H2 JK"


def rows(**position):
    return advise(**{"playouts": 600, "seed": 1, **position}).set_index("play")


def suits_text(suits):
    return "".join(suit for n, suit in enumerate("SHDC") if (suits >> n) & 1)


def test_a_forced_win_is_found_and_named():
    # The 8 clears the table, and no pair of the unseen cards beats two 2s.
    frame = rows(hand="S8 S2 H2 D4", left=[5, 5, 5], played="JK JK")
    assert set(frame.index[frame.forced_win]) == {"S8", "S2 H2", "S2", "H2"}
    assert frame.iloc[0][["estimate", "low", "high", "forced_win"]].tolist() == [6, 6, 6, True]
    assert not rows(hand="S8 S2 H2 D4", left=[5, 5, 5]).forced_win.any()


def test_a_proof_counts_the_others_cards_and_takes_the_best_free_place():
    frame = rows(hand="S4 H4 S6 H6 D9", left=[1, 0, 1])
    assert frame.estimate[frame.forced_win].to_dict() == {"S4 H4": 4, "S6 H6": 4}
    assert not rows(hand="S4 H4 S6 H6 D9", left=[2, 0, 1]).forced_win.any()


def test_a_foul_is_avoided_now_and_a_turn_ahead():
    now = rows(hand="S2 H2", left=[3, 3, 3])
    assert now.foul.to_dict()["S2 H2"] and now.estimate["S2 H2"] == 0
    ahead = rows(hand="H5 S2", left=[3, 3, 3])
    assert ahead.index[0] == "S2" and ahead.low["S2"] > ahead.high["H5"]


def test_after_a_pass_the_others_may_still_follow():
    # Each rival holds a king. If player 1 let the 5 pass, the lead would come round to the 3s.
    gone = [s + r for s in "SHDC" for r in "3456789TJQKA2"]
    unseen = {"S3", "H3", "S5", "SK", "HK", "DK", "CK"}
    played = " ".join(card for card in gone if card not in unseen) + " JK JK"
    frame = rows(hand="S3 H3", left=[1, 0, 1], top="S5", played=played)
    assert frame.estimate.to_dict() == {"pass": 0}


@pytest.mark.parametrize("rules", ["federation", "house", "uecda", "president"])
def test_the_choices_are_the_legal_plays_of_real_games(rules):
    """The description of a game's first trick leads back to the same plays."""
    draw, followed = random.Random(1), 0
    for seed in range(12):
        game = Game(rules, seed=seed)
        while not any(hand == "" for hand in game.hands):
            table, me, players = game._table, game.turn, game.rules.players
            seats = [(me + n) % players for n in range(players)]
            described = AdviseRequest(
                hand=game.hands[me],
                left=[len(game.hands[seat].split()) for seat in seats[1:]],
                top=game.top,
                by=seats.index(table.owner) if game.top else None,
                passed=[n for n, seat in enumerate(seats) if (table.passed >> seat) & 1],
                revolution=bool(table.revolution),
                jack_back=bool(table.jack_back),
                lock=suits_text(table.lock),
                **dict.fromkeys(("played", "places", "previous", "gave", "got"), ""),
                **dict.fromkeys(("rank_lock", "exchange"), False),
            )
            if draw.random() < 0.1:
                position = DescribedPosition(game.rules, described)
                assert list(map(play_text, position.choices)) == game.legal()
                waiting = position.snapshots[0].state.table.waiting
                assert [(waiting >> n) & 1 for n in range(players)] == [
                    (table.waiting >> seat) & 1 for seat in seats
                ]
                followed += game.top is not None
            game.play(draw.choice(game.legal()))
    assert followed > 25


def test_a_champion_who_must_fall_is_told_from_one_who_need_not():
    position = {"hand": "S4 H6 D9", "left": [1, 5, 5]}
    champion, commoner = rows(**position, previous="1,2,3,4"), rows(**position, previous="2,1,3,4")
    assert champion.high.max() < commoner.low.min()


def test_the_gift_keeps_the_strong_cards():
    hand = "S3 H4 D6 C7 S9 H9 DT CQ SK HA S2 H2 JK"
    frame = rows(hand=hand, left="13 13 13", previous=[1, 2, 3, 4], exchange=True, playouts=8000)
    assert len(frame) == 78
    assert not {"S2", "H2", "JK"} & set(frame.index[0].split())
    assert frame.estimate.iloc[0] > frame.high["H2 JK"]


def test_a_choice_that_was_lucky_on_few_deals_is_not_advised():
    hand = "S3 H4 D6 C7 S9 H9 DT CQ SK HA S2 H2 JK"
    frame = rows(hand=hand, left="13 13 13", previous=[1, 2, 3, 4], exchange=True, playouts=1600)
    contenders, others = frame[:8], frame[8:]
    assert others.estimate.max() > contenders.estimate.max()
    assert contenders.playouts.min() > others.playouts.max()
    assert contenders.estimate.is_monotonic_decreasing and others.estimate.is_monotonic_decreasing


def test_the_intervals_cover_the_long_run_value():
    position = {"hand": HAND, "left": [5, 7, 3], "top": "D6"}
    truth = rows(**position, playouts=40_000, seed=0).estimate
    frames = [rows(**position, playouts=500, seed=seed) for seed in range(1, 41)]
    covered = [(f.low[play] <= truth[play] <= f.high[play]) for f in frames for play in f.index]
    assert 0.9 <= np.mean(covered) < 1


def test_deals_that_all_end_alike_prove_nothing():
    figure = _mean(np.full(100, 6.0), [6, 4, 2, 0], 0.95)
    assert figure.low < 5.9 and figure.high == 6


def test_the_command_reads_cards_as_typed_and_repeats(cli):
    clean = rows(hand=HAND, left=[5, 7, 3], top="DT").reset_index().to_dict("records")
    words = ["advise", "--left", "５、７、３", "--top", "10♦", "--playouts", 600, "--seed", 1]
    typed = cli(*words, "--hand", "♠3,4h 4d クラブの9 sk ♥2 joker", "--json")
    assert json.loads(typed.stdout) == clean
    assert "手札" in cli(*words, "--hand", HAND, "--lock", "--lang", "ja").stdout


def test_ranks_alone_are_given_suits_with_a_note():
    with pytest.warns(daifugo.DaifugoWarning, match="C3 S4 C5"):
        assert len(rows(hand="3 4 5", left=[3, 3, 3])) == 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"hand": ""}, "no cards"),
        ({"left": [5, 7]}, "left needs 3 numbers"),
        ({"left": "5,x,3"}, "left must be a whole number"),
        ({"left": [0, 0, 0]}, "game is over"),
        ({"left": [14, 1, 1]}, "Player 1 would have held 14"),
        ({"played": "H4"}, "both in hand and in played"),
        ({"played": "4 4 4"}, "a 4 too many"),
        ({"left": [13, 13, 13], "played": "5555 6666"}, "more than the 52 dealt"),
        ({"top": "S5 H6"}, "no play under these rules"),
        ({"top": "S8"}, "clears the table"),
        ({"top": "S5", "by": 2, "passed": [2]}, "both passed and made"),
        ({"top": "S5", "passed": [1, 2, 3]}, "all pass on your play"),
        ({"top": "S5", "lock": "H"}, "cannot be locked"),
        ({"top": "S5 JK", "lock": True}, "name the locked suits"),
        ({"top": "S5", "jack_back": True}, "no jack_back"),
        ({"lock": True}, "lock needs top"),
        ({"left": [0, 5, 5], "places": [2, 0, 0]}, "places cannot be"),
        ({"left": [0, 5, 5], "previous": [1, 2, 3, 4]}, "you fell"),
        ({"previous": [1, 1, 2, 3]}, "each place"),
        ({"gave": "S5"}, "needs previous"),
        ({"gave": "S5", "previous": [1, 2, 3, 4]}, "2 cards each"),
        ({"exchange": True, "previous": [4, 1, 2, 3]}, "no gift"),
        ({"exchange": True, "previous": [1, 2, 3, 4]}, "No deal of 52"),
        ({"rules": "federation-3", "left": [5, 5]}, "deck has no C9"),
    ],
)
def test_a_position_that_cannot_exist_gets_its_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        advise(**{"hand": HAND, "left": [5, 7, 3], **change})


FIRST_PLAY = {"hand": "S3 H3 D3 C3 S9 H9 D9 C9 SK HK S2 H2 SA", "left": [13, 13, 9]}
FOUR_FIVES = "S5 H5 D5 C5"


def position_of(rules, **described):
    position = DescribedPosition(rules, AdviseRequest(**described))
    return position.snapshots[0].state.table, set(map(play_text, position.choices))


def test_a_top_play_that_must_have_made_a_revolution_reverses_the_order():
    assert set(rows(**FIRST_PLAY, top=FOUR_FIVES).index) == {"S3 H3 D3 C3", "pass"}
    with pytest.raises(InputError, match="none for it to undo"):
        rows(**FIRST_PLAY, top=FOUR_FIVES, revolution=False)
    # Three cards are too few for an earlier revolution, and these four made none.
    for earlier in ({"left": [12, 11, 9]}, {"left": [11, 11, 9], "played": "S4 H6 D7 CJ"}):
        table, _ = position_of(daifugo.rules(), **FIRST_PLAY | earlier, top=FOUR_FIVES)
        assert table.revolution


def test_a_top_play_that_may_have_undone_a_revolution_needs_the_order():
    later = FIRST_PLAY | {"left": [9, 9, 9], "top": FOUR_FIVES}
    with pytest.raises(InputError, match="made a revolution or undid one"):
        rows(**later)
    assert set(rows(**later, revolution=True).index) == {"S3 H3 D3 C3", "pass"}
    assert set(rows(**later, revolution=False).index) == {"S9 H9 D9 C9", "pass"}


def declared(action):
    return daifugo.rules(effects={"mine": {"ranks": "7", "action": action}})


def test_the_declared_effects_of_the_top_play_are_applied():
    position = {"hand": "S4 S9", "left": [5, 5, 5], "top": "S7"}
    assert position_of(declared("back"), **position)[1] == {"S4", "pass"}
    table, choices = position_of(declared("last_revolution"), **position, revolution=True)
    assert choices == {"S4", "pass"} and table.blocked_events & events.REVOLUTION
    table, _ = position_of(declared("skip"), **position)
    assert (table.owner, table.passed) == (2, 0)  # Player 3 was skipped, and may play later.
    assert position_of(declared("go_out"), **position | {"left": [5, 0, 5]})[0].owner == 2


@pytest.mark.parametrize(
    ("rules", "change", "cause"),
    [
        (declared("revolution"), {}, "or undid one"),
        (declared("clear"), {}, "clears the table"),
        (declared("skip"), {"by": 3}, "you get no turn"),
        (declared("reverse"), {"by": 1}, "reversed the direction"),
        (declared("go_out"), {}, "has cards left"),
        (declared("foul"), {"by": 3, "left": [5, 5, 0]}, "which is a foul"),
        (daifugo.rules(), {"by": 3, "left": [5, 5, 0], "top": "S2"}, "which is a foul"),
        (daifugo.rules(clear_on_finish=True), {"by": 3, "left": [5, 5, 0]}, "clears the table"),
    ],
)
def test_a_top_play_that_cannot_have_led_here_is_refused(rules, change, cause):
    with pytest.raises(InputError, match=cause):
        position_of(rules, **{"hand": "S4 S9", "left": [5, 5, 5], "top": "S7", **change})


@pytest.mark.parametrize("seed", range(12))
def test_positions_of_real_games_under_local_rules_are_set_up_as_they_were(seed):
    draw, followed = random.Random(seed), 0
    rules = random_rules(draw)
    for deal in range(2):
        game = Game(rules, seed=deal)
        while not game.over:
            table, me = game._table, game.turn
            step = -1 if table.backwards else 1
            seats = [(me + step * n) % rules.players for n in range(rules.players)]
            if game.top:
                followed += 1
                set_up, choices = position_of(
                    rules,
                    hand=game.hands[me],
                    left=[table.counts[seat] for seat in seats[1:]],
                    places=[table.places[seat] for seat in seats[1:]],
                    top=game.top,
                    by=seats.index(table.owner),
                    passed=[n for n, seat in enumerate(seats) if n and (table.passed >> seat) & 1],
                    revolution=bool(table.revolution),
                    jack_back=bool(table.jack_back),
                    lock=suits_text(table.lock),
                    rank_lock=bool(table.rank_lock),
                )
                assert choices == set(game.legal())
                waiting = [(table.waiting >> seat) & 1 for seat in seats]
                # A description does not say who passed on an earlier play, nor what that play was.
                is_first_play = table.history[table.history_size - 1].events & events.LEAD
                if is_first_play or not rules.passes_to_clear:
                    assert [(set_up.waiting >> n) & 1 for n in range(rules.players)] == waiting
            game.play(game.ask("random"))
    assert followed


def test_the_most_points_come_first_when_a_later_place_is_worth_more():
    frame = rows(hand="S8 S5", left=[5, 5, 5], options={"points": [0, 2, 4, 6]})
    assert list(frame.index) == ["S5", "S8"] and frame.estimate["S5"] > frame.estimate["S8"] == 0
    frame = rows(hand="S2 H2", left=[3, 3, 3], options={"points": [0, 2, 4, 6]})
    assert frame.estimate.iloc[0] == 6 and frame.estimate.is_monotonic_decreasing
    frame = rows(hand="S5 H5", left=[1, 1, 1], options={"points": [0, 6, 6, 6]})
    assert frame.index[-1] == "S5 H5" and frame.estimate.iloc[0] > 0


@pytest.mark.parametrize(
    "more",
    [
        ["--top", "♦6", "--by", 2, "--lock", "--played", "S2\nD2", "--level", 0.9],
        ["--top", FOUR_FIVES, "--no-revolution", "--rules", "tycoon", "--previous", "2、1 3 4"],
    ],
)
def test_the_command_that_is_shown_repeats_the_advice(cli, more):
    first = cli("advise", "--hand", HAND, "--left", "5 7 3", "--playouts", 200, *more).stdout
    program, *words = shlex.split(first.partition("To repeat: ")[2])
    assert program == "daifugo" and cli(*words).stdout == first


def test_a_fallen_champion_ranks_above_those_who_foul_later():
    # The rivals hold the king and the 2s, so one of them must go out on a 2, and come last.
    gone = [s + r for s in "SHDC" for r in "3456789TJQKA" if s + r not in ("S3", "H3", "S5", "SK")]
    said = {"hand": "S3 H3", "left": [1, 1, 1], "top": "S5", "previous": [1, 2, 3, 4]}
    described = AdviseRequest(**said | {"played": " ".join([*gone, "JK", "JK"])})
    position = DescribedPosition(daifugo.rules(), described)
    points = Adviser(daifugo.rules(), position.snapshots).points(position.choices, 1, range(200))
    assert points.min() == 2


def test_it_says_what_to_give_discard_and_name_in_cards_that_people_read(cli):
    rules = daifugo.rules(seven_pass=True, ten_discard=True, queen_bomber=True)
    position = {"hand": "S3 H4 D7 CT SQ H2", "left": [5, 7, 3], "top": "D6", "playouts": 100}
    advice = daifugo.advise(rules, **position, seed=1).set_index("play")
    others = {"S3", "H4", "H2"}
    assert advice.passed_on["D7"] in others and advice.passed_to["D7"] == 1
    assert advice.discarded["CT"] in others and advice.named["SQ"] in {"3", "4", "7", "T", "2"}
    assert not (advice.passed_on["H2"] or advice.discarded["pass"])
    words = ["--hand", position["hand"], "--left", "5,7,3", "--top", "D6", "--playouts", 100]
    text = cli("advise", "--set", "ten_discard=true", *words).stdout
    assert "♣10 (discard " in text and "CT" not in text.partition("To repeat")[0]


def test_none_of_several_tied_plays_is_called_the_best(cli):
    words = ["advise", "--left", "9,9,9", "--top", "C3", "--playouts", 2000, "--seed", 1]
    text = cli(*words, "--hand", "S5 H5 D9 DK", "--played", "JK JK").stdout
    assert "do about equally well" in text and text.count("about as good") > 1
    text = cli("advise", "--hand", "S5 H2", "--left", "9,9,9", "--playouts", 200).stdout
    assert "♥2 does best" in text and "about as good" not in text
