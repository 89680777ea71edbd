import copy
import gzip
import json

import pytest

import daifugo
from helpers import RECORDS

with gzip.open(RECORDS / "presets.jsonl.gz") as file:
    GAME = next(r for r in map(json.loads, file) if r["previous"] and r["rules"] == "federation")


@pytest.mark.parametrize(
    ("name", "games"),
    [
        ("corners.jsonl", 28),
        ("presets.jsonl.gz", 43),
        ("uecda.jsonl.gz", 44),
        ("variants.jsonl", 21),
    ],
)
def test_outside_records_hold(cli, name, games):
    assert cli("verify", RECORDS / name).stdout == f"All {games} records hold.\n"


def swap(items, a, b):
    items[a], items[b] = items[b], items[a]


def poorest(record):
    return record["previous"].index(4)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda r: r["turns"][0].update(play="pass"), "turn 1: Seat"),
        (lambda r: r["turns"][1].update(play=r["turns"][0]["play"]), "turn 2: Seat"),
        (lambda r: r["turns"][0].update(play="S3 H9"), "the cards make no play"),
        (lambda r: r["turns"][0]["legal"].pop(), "turn 1: The legal set lacks"),
        (lambda r: r["turns"][0]["legal"].append("pass"), "turn 1: The legal set wrongly has pass"),
        (lambda r: r["turns"][2].update(seat=9), "turn 3: It is seat"),
        (lambda r: r["turns"].append(r["turns"][-1]), "already over"),
        (lambda r: r["turns"].pop(), "still to move"),
        (lambda r: swap(r["finish"], 0, 1), "finish should be"),
        (lambda r: r["fouled"].append(0), "fouled should be"),
        (lambda r: r.update(fell=None if r["fell"] is not None else 0), "fell should be"),
        (lambda r: r.update(first=(r["first"] + 1) % 4), "leads, not seat"),
        (lambda r: r.update(previous=[1, 1, 2, 3]), "previous must give"),
        (lambda r: swap(r["hands"], 0, 1), "the hands should be"),
        (lambda r: r["gave"].__setitem__(poorest(r), r["dealt"][poorest(r)][:5]), "cannot give"),
        (lambda r: r["dealt"].__setitem__(0, r["dealt"][0][3:]), "A deal is the whole deck"),
        (lambda r: r["dealt"].__setitem__(0, r["dealt"][1]), "more than the deck has"),
    ],
)
def test_a_wrong_record_fails(cli, tmp_path, spoil, message):
    wrong = copy.deepcopy(GAME)
    spoil(wrong)
    (tmp_path / "games.jsonl").write_text(f"{json.dumps(GAME)}\n{json.dumps(wrong)}\n")
    output = cli("verify", "games.jsonl", code=1).stdout
    assert output.startswith("games.jsonl, line 2")
    assert message in output
    assert "1 of 2 records fail" in output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no records"),
        ("{", "line 1: not JSON"),
        ("[1]", "line 1: a record is a JSON object"),
        ("[" * 100_000, "line 1: not JSON"),
        ("x" * 4_000_001, "line 1 is too long"),
        ('{"rules": "house", "rules": "uecda"}', "rules is given twice"),
        (json.dumps({**GAME, "options": {"jokerz": 1}}), "Did you mean 'jokers'?"),
        (json.dumps({**GAME, "rules": "federaton"}), "Did you mean 'federation'?"),
        (json.dumps({**GAME, "first": "one"}), "first should be a valid integer"),
        (json.dumps({**GAME, "turns": [{"seat": 0}]}), "turn 1: play is missing"),
        (json.dumps({**GAME, "turns": [{"seat": GAME["first"], "play": "X9"}]}), "turn 1: 'X9'"),
    ],
    ids=lambda value: value[:30],
)
def test_an_unreadable_record_is_wrong_input(cli, tmp_path, text, message):
    (tmp_path / "games.jsonl").write_text(text)
    assert message in cli("verify", "games.jsonl", code=2).stderr


def test_a_record_may_stop_early_and_carry_unknown_keys(tmp_path):
    record = {key: GAME[key] for key in ("rules", "previous", "hands", "first")}
    (tmp_path / "a").write_text(json.dumps({**record, "turns": GAME["turns"][:3], "note": "hi"}))
    assert daifugo.verify(tmp_path / "a").games == 1
    assert daifugo.verify(tmp_path / "a")


def test_numbers_as_pandas_and_spreadsheets_save_them(tmp_path):
    resaved = {**GAME, "first": float(GAME["first"]), "previous": list(map(str, GAME["previous"]))}
    (tmp_path / "a").write_text(json.dumps({**resaved, "note": float("nan")}))
    assert daifugo.verify(tmp_path / "a")


def test_a_game_by_hand():
    game = daifugo.Game("federation", hands=["S4 JK", "S3 H5", "D6", "C7 C9"])
    game.play("JK")
    assert (game.turn, game.top, game.legal()) == (1, "JK", ["S3", "pass"])
    with pytest.raises(daifugo.InputError, match="on JK the legal plays are S3, pass"):
        game.play("H5")
    for play in ("S3", "H5", "D6", "C7", "pass", "C9"):
        game.play(play)
    assert (game.over, game.turn, game.finish, game.legal()) == (True, None, [1, 2, 3, 0], [])


def test_a_seeded_game_is_the_first_deal_of_that_run():
    first = next(daifugo.replay(daifugo.simulate(games=4, seed=7)))
    assert daifugo.Game(seed=7).hands == first["hands"]
