"""Positions for the finer rulings, worked out without the engine or the reference."""

import json

import pytest

import daifugo
from daifugo import InputError
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.strategies import strategy
from helpers import played

AT_END = {"miyako_ochi_at_end": True}


def test_a_beaten_champion_plays_on_and_the_others_move_up():
    game = played(AT_END, "S4|H5 HK|D6 DA|C3 C7", "S4", previous=[2, 1, 3, 4])
    assert (game.turn, game.fell) == (1, 1)
    for play in ("H5", "D6", "C7", "HK", "DA"):
        game.play(play)
    assert (game.finish, game.fell, game.fouled) == ([0, 2, 3, 1], 1, [])


def test_a_beaten_champion_stays_above_a_fouler_and_cannot_foul():
    game = played(AT_END, "S4|H2|JK|C3 C7", "S4", "H2", "JK", previous=[2, 1, 3, 4])
    assert (game.finish, game.fell, game.fouled) == ([0, 3, 1, 2], 1, [2])


def test_a_late_fall_is_counted_as_one():
    run = daifugo.simulate("federation", "greedy", games=400, seed=1, options=AT_END)
    champions = run.players().query("previous_place == 1")
    beaten = champions[(champions.place > 1) & (champions.finish != "foul")]
    assert len(beaten) > 100 and set(beaten.finish) == {"fell"}
    assert (run.games().toppled_by >= 0).sum() == len(beaten)


@pytest.mark.parametrize(("toggles", "answer"), [(False, "D6"), (True, "DK")])
def test_a_second_back(toggles, answer):
    options = {"jack_back": True, "equal_rank": True, "jack_back_toggles": toggles}
    game = played(options, "S4 SJ|H4 HJ|D6 DK|C7", "SJ", "HJ")
    assert game.legal() == [answer, "pass"]


SHORT_REVOLUTION = {"effects": {"short": {"ranks": "9", "action": "revolution", "until": "clear"}}}


def test_a_revolution_that_ends_with_the_trick():
    game = played(SHORT_REVOLUTION, "S9 S4|H5 HK|D6|C7", "S9")
    assert game.reversed and game.legal() == ["H5", "pass"]
    for _ in range(3):
        game.play("pass")
    assert not game.reversed


def test_a_revolution_that_has_a_lasting_cause_too_lasts():
    game = played(SHORT_REVOLUTION, "S9 H9 D9 C9 S4|H5|D6|C7", "S9 H9 D9 C9", *["pass"] * 3)
    assert game.reversed and game.top is None


def test_a_short_reverse_goes_back_to_the_direction_of_a_lasting_one():
    short = {"short": {"ranks": "K", "action": "reverse", "until": "clear"}}
    options = {"nine_reverse": True, "effects": short}
    game = played(options, "S9 S4|H5|D6|CK C3 C4", "S9", "CK")
    assert game.turn == 0
    for play in ("pass", "pass", "pass", "C3"):
        game.play(play)
    assert game.turn == 2


TO_ANYONE = {"effects": {"gift": {"ranks": "7", "action": "give", "to": "anyone"}}}


def test_a_gift_goes_to_the_seat_that_is_chosen():
    game = played(TO_ANYONE, "S7 S4 S9|H5|D6|C9")
    for seat in (None, 0, 4):
        with pytest.raises(InputError, match="passed_to"):
            game.play("S7", passed_on="S4", passed_to=seat)
    game.play("S7", passed_on="S4", passed_to=3)
    assert (game.hands, game.turn) == (["S9", "H5", "D6", "S4 C9"], 1)


def test_a_gift_to_the_next_player_can_go_nowhere_else():
    with pytest.raises(InputError, match="does not allow that passed_to"):
        played({"seven_pass": True}, "S7 S4|H5|D6|C9", ("S7", {"passed_to": 2}))


@pytest.mark.parametrize("record", [False, True])
def test_who_got_a_gift_is_in_the_records_and_the_turns(tmp_path, record):
    run = daifugo.simulate(
        "federation", "random", games=40, seed=1, options=TO_ANYONE, record=record
    )
    records = list(daifugo.replay(run, sets=range(10)))
    gifts = [turn for game in records for turn in game["turns"] if "passed_on" in turn]
    assert {(turn["passed_to"] - turn["seat"]) % 4 for turn in gifts} == {1, 2, 3}
    assert list(run.turns().passed_to.dropna()) == [turn["passed_to"] for turn in gifts]
    (file := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert daifugo.verify(file)


def test_a_down_number_that_clears():
    game = played(
        {"down_number": True, "down_number_clears": True}, "S7 S4|S6 H5|DK|C7", "S7", "S6"
    )
    assert (game.turn, game.top) == (1, None)


def test_passes_clear_the_table_only_in_a_row():
    game = played({"passes_to_clear": 2}, "S4 S9|H5 H6|D6 DK|C7 C9", "S4", "pass", "D6", "pass")
    assert (game.turn, game.top) == (0, "D6")
    game.play("pass")
    assert (game.turn, game.top) == (2, None)


@pytest.mark.parametrize(
    ("first", "second", "is_locked"),
    [("S4 H4", "S6 JK", True), ("S4 JK", "S6 H6", True), ("S4 JK", "H6 JK", True),
     ("S4 JK", "S6 JK", False), ("S4 H4", "D6 JK", False)],
)  # fmt: skip
def test_a_joker_that_locks(first, second, is_locked):
    hands = f"{first} C3|{second} D3|SK HK DK|C7"
    assert len(played({}, hands, first, second).legal()) == 4
    legal = played({"joker_locks": True}, hands, first, second).legal()
    assert (legal == ["SK HK", "pass"]) == is_locked


@pytest.mark.parametrize(("most", "answers"), [(1, 3), (2, 1), (0, 1)])
def test_large_plays_start_no_lock(most, answers):
    game = played({"lock_max_size": most}, "S4 H4 C3|S6 H6 D3|SK HK DK|C7", "S4 H4", "S6 H6")
    assert len(game.legal()) == answers + 1


@pytest.mark.parametrize("last", ["S3 H3", "S3 S4 S5"])
def test_any_last_play_with_the_three_of_spades_is_a_foul(last):
    assert played({}, f"{last}|H5|D6|C7", last).fouled == []
    assert played({"foul_spade_three_any": True}, f"{last}|H5|D6|C7", last).fouled == [0]


def test_the_deal_starts_at_the_poorest():
    options = {"deal_from": "poorest", "blind_cards": 1}
    players = daifugo.simulate("federation", "random", games=80, seed=1, options=options).players()
    later = players[players.game > 1]
    assert list(later.dealt.map(int.bit_count) == 14) == list(later.previous_place == 4)


@pytest.mark.parametrize("preset", ["federation", "federation-3", "federation-5"])
def test_the_federation_clears_what_nothing_can_beat(tmp_path, preset):
    others = ["H5", "D6", "H7", "D9"][: daifugo.rules(preset).players - 1]
    start = {"hands": ["SA S2 JK S4", *others], "first": 0}
    game = daifugo.Game(preset, **start)
    game.play("SA S2 JK")
    assert (game.turn, game.top) == (0, None)

    def holds(passes, **options):
        turns = [{"play": play} for play in ("SA S2 JK=S+", *["pass"] * passes, "S4")]
        record = {"rules": preset, "options": options, **start, "turns": turns}
        (file := tmp_path / "a.jsonl").write_text(json.dumps(record))
        return bool(daifugo.verify(file))

    assert holds(0) and holds(len(others)) and not holds(1)
    assert not holds(len(others), unbeatable_clears=True)
    assert not holds(0, unbeatable_clears=False)


@pytest.mark.parametrize("spec", ["greedy", "heuristic", "counter", "spoiler", "learned", "expert"])
def test_clearing_after_an_unbeatable_play_changes_no_place(spec):
    on, off = (
        daifugo.simulate(strategy=spec, games=2000, seed=1, options={"unbeatable_clears": value})
        for value in (True, False)
    )
    assert on.games().turns.sum() < off.games().turns.sum()
    assert on.players().place.equals(off.players().place)


def test_a_strategy_chooses_who_gets_a_gift():
    @strategy(jit=False)
    def generous(view):
        return view.legal_plays()[0]

    game = played(TO_ANYONE, "S7 S9 SK|H5 H6|D6|C9 CT")
    assert (game.ask(generous), game.ask(generous).passed_to) == ("S7", 1)
    game = played(TO_ANYONE, "S7 S9 SK|H5 H6|D6|C9 CT")
    game.play(game.ask("heuristic"))
    assert game.view().past_receiver(0) == 2

    generous = strategy(jit=False)(lambda view: view.random_play())
    generous.pass_to(lambda view, cards, next_seat: view.seat)
    with pytest.raises(daifugo.StrategyError, match="not the seat of another player"):
        daifugo.simulate("federation", generous, games=20, seed=1, options=TO_ANYONE)


def test_advice_under_the_finer_rulings():
    position = {"hand": "S4 SK", "left": "3,3,3", "top": "HJ", "playouts": 50}
    options = {"jack_back": True, "jack_back_toggles": True, "equal_rank": True}
    with pytest.raises(InputError, match="--no-jack-back"):
        daifugo.advise(options=options, **position)
    for is_backed, answer in ((True, "S4"), (False, "SK")):
        advice = daifugo.advise(options=options, jack_back=is_backed, **position)
        assert set(advice.play) == {answer, "pass"}


def test_nothing_is_unbeatable_once_a_play_beats_anything():
    assert not daifugo.rules(sandstorm=True).unbeatable_clears
    assert not daifugo.rules(effects={"a": {"ranks": "4", "action": "beat_any"}}).unbeatable_clears
    both = daifugo.rules(sandstorm=True, unbeatable_clears=True)
    assert both.unbeatable_clears and daifugo.rules(**DAIFUGO.nearest_preset(both)[1]) == both
