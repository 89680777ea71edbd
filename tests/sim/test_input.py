"""Input as people type and save it gives the clean input's result."""

import gzip
import random
import re
import tomllib
from itertools import pairwise

import pytest
from hypothesis import given, settings

import daifugo
from daifugo import DaifugoWarning, InputError, rules
from daifugo.sim.rules.options import about
from daifugo.sim.rules.sampling import random_rules
from daifugo.sim.rules.spelling import find_option
from daifugo.strategies import cards_text, parse_cards
from helpers import RECORDS, seeds

CLEAN = {
    "miyako_ochi": False,
    "jack_back": False,
    "players": 4,
    "exchange": [3, 1],
    "suit_lock": "partial",
}
TYPED = """# 地元のルール
Base ＝ “ハウス”

都落ち = なし　# 無効
１１バック=OFF
  "人数" = ４人
Exchange = [
    3,  # 大富豪
    1,
]
SUIT-LOCK = '片縛り'
"""
SAVED = {
    "utf-8": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "shift_jis": lambda text: text.replace("\n", "\r\n").encode("cp932"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
}


@pytest.mark.parametrize("saved", SAVED)
def test_files_however_they_are_saved(tmp_path, saved):
    (file := tmp_path / "file").write_bytes(SAVED[saved](TYPED))
    assert rules(file) == rules("house", **CLEAN)

    records = (RECORDS / "corners.jsonl").read_text().replace('"federation"', '"連盟"')
    file.write_bytes(SAVED[saved](f"\n{records}\n\n"))
    assert daifugo.verify(file) and daifugo.verify(file).games == 28


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("都落ち=false", {"miyako_ochi": False}),
        ("８切り＝なし", {"eight_cut": False}),
        ("11バック=あり", {"jack_back": True}),
        ("ｼﾞｮｰｶｰ=１枚", {"jokers": 1}),
        ("Eight-Cut = Off", {"eight_cut": False}),
        ("ｑボンバー=ON", {"queen_bomber": True}),
        ("縛り=なし", {"suit_lock": "off"}),
        ("片縛り=あり", {"suit_lock": "partial"}),
        ("交換順=献上が先", {"exchange_order": "tribute_first"}),
        ("激縛り=on", {"strict_lock": True}),
        ("カード交換=なし", {"exchange": []}),
        ("exchange=3,2", {"exchange": [3, 2]}),
        ("exchange=［１］", {"exchange": [1]}),
        ("exchange=1", {"exchange": [1]}),
        ("points=3 1 −1 -3", {"points": [3, 1, -1, -3]}),
        ('first_lead="Diamond-Three"', {"first_lead": "diamond_three"}),
        ("joker_past_end=off", {"joker_past_end": "none"}),
    ],
)
def test_settings_as_people_type_them(cli, typed, clean):
    assert cli("rules", "Federation", "--set", typed).stdout == daifugo.rule_file(**clean)


def test_every_japanese_name_finds_its_own_option():
    for option, value in rules().model_dump(exclude={"effects"}).items():
        for name in about(option).names.split():
            assert find_option(name, daifugo.Rules) == option
        assert rules(**{about(option).name: value}) == rules()


@pytest.mark.parametrize("typed", ["ST", "♠10", "10s", "st", "♠️10", "Ｓ１０", "t♤", "スペードの10"])
def test_cards_as_people_type_them(typed):
    assert cards_text(parse_cards(f"joker、{typed}, 2h")) == "ST H2 JK"


@pytest.mark.parametrize(
    "typed", ["S0", "S14", "X3", "S3H", "S3 4", "JK=S3", "S3 s3", "JK JK JK", "S+"]
)
def test_what_is_not_cards(typed):
    with pytest.raises(InputError, match=re.escape(typed)):
        parse_cards(typed)


@settings(max_examples=40)
@given(seed=seeds)
@pytest.mark.filterwarnings("ignore:.*changes nothing")
def test_a_printed_file_is_toml_and_loads_back(tmp_path_factory, seed):
    chosen = random_rules(random.Random(seed))
    (file := tmp_path_factory.mktemp("rules") / "a.toml").write_text(
        text := daifugo.rule_file(chosen), "utf-8"
    )
    assert rules(file) == chosen
    assert ({"effects": {}} | tomllib.loads(text)).items() >= chosen.model_dump(mode="json").items()


@pytest.mark.parametrize("preset", daifugo.presets())
def test_a_printed_preset_loads_back_with_no_note(cli, tmp_path, preset):
    (tmp_path / "mine.toml").write_bytes(cli("rules", preset).stdout_bytes)
    assert rules("mine.toml") == rules(preset)


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("games_per_set = 1_000", {"games_per_set": 1000}),
        ("ゲーム数 = 1_000", {"games_per_set": 1000}),
        ("games_per_set = 1e2", {"games_per_set": 100}),
        ("points = [0x1F, 0o17, 0b11, -0]", {"points": [31, 15, 3, 0]}),
        ("points = [+1_0, # a ] here\n 2, # it's [\n\n1,0,\n] # \"", {"points": [10, 2, 1, 0]}),
        ('"joker\\u0073"\t=\t1#one', {"jokers": 1}),
        ("'都落ち' = false", {"miyako_ochi": False}),
        ('suit_lock = "\\u7247縛り"', {"suit_lock": "partial"}),
        ('suit_lock = """\npar\\\n   tial"""\njokers = 1', {"suit_lock": "partial", "jokers": 1}),
        ("suit_lock = '''\noff'''", {"suit_lock": "off"}),
    ],
)
def test_every_spelling_of_flat_toml(tmp_path, text, clean):
    (file := tmp_path / "a.toml").write_text(text, "utf-8")
    assert rules(file) == rules(**clean)


@pytest.mark.parametrize("preset", daifugo.presets())
def test_a_printed_file_survives_japanese_powershell(cli, preset):
    """PowerShell 5.1 decodes the output as cp932, where a lead byte takes whatever comes next."""
    printed = cli("rules", preset).stdout_bytes
    pairs = re.sub(rb"(?s)[\x81-\x9f\xe0-\xfc].", b"?", printed)
    decoded = pairs.decode("ascii", "replace")
    assert tomllib.loads(decoded) == tomllib.loads(printed.decode())
    lines = printed.splitlines()
    assert all(before[-2:].isascii() for before, line in pairwise(lines) if line[:1].isalpha())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\njokerz = 1", "line 2: Unknown option 'jokerz'. Did you mean 'jokers'?"),
        ("都落 = なし", "line 1: Unknown option '都落'. Did you mean '都落ち'?"),
        ("base = 'hose'", "line 1: Unknown preset 'hose'. Did you mean 'house'?"),
        ("base = house\nbase = uecda", "line 2: base is given twice"),
        ("都落ち = なし\nmiyako_ochi = true", "line 2: miyako_ochi is set twice"),
        (
            "jokers = 1\npoints = [3, 2, 1]\nsuits = 4",
            "line 2: points has 3 entries, but there are 4 players",
        ),
        ("blind_cards = 44", "line 1: blind_cards = 44 leaves a player fewer than 3 cards"),
        ("exchange = [14]", "line 1: exchange asks for 14 cards"),
        ("points = あり", "line 1: points needs a list"),
        ("exchange = [2,,1]", "line 1: Each entry of exchange needs a whole number"),
        ("革命枚数 = あり", "line 1: revolution_min needs a whole number"),
        (
            "foul_joker = on",
            "line 1: foul_joker is not just on or off. Choose from: off, single, any",
        ),
        ("片縛り = 2", "line 1: 片縛り must be true or false"),
        ("縛り = なし\n片縛り = あり", "line 2: suit_lock is set twice"),
        ("縛り = 片縛り\n片縛り = なし", "line 2: suit_lock is set twice"),
        ("games_per_set = 1.000", "line 1: games_per_set needs a whole number"),
        ("jokers =", "line 1: jokers needs a whole number"),
        ("jokers: 1", "line 1: expected option=value"),
        ("[rules]\njokers = 1", "line 1: a rule file has no [sections]"),
        ("exchange = [2,\n1", "line 1: this list is never closed"),
        ('base = "house#2"', "line 1: Unknown preset 'house#2'"),
        ('suit_lock = "[off"\njokers = 1', "line 1: Unknown value for suit_lock: '[off'"),
        ('base = """\nhouse"""\njokers = 3', "line 3: jokers cannot be 3"),
        ("rules.jokers = 1", "line 1: a rule file has no tables or dotted keys"),
        ("jokers = nan", "line 1: jokers needs a whole number"),
        ("jokers = 0x" + "f" * 9000, "line 1: jokers needs a whole number"),
        ("points = " + "[" * 9000 + "]" * 9000, "line 1: points needs a list"),
        ("# nothing", "sets nothing"),
        ("#" * 100_001, "the limit is 100,000 characters"),
    ],
    ids=lambda value: value[:24],
)
def test_a_wrong_file_is_named_with_its_line_and_the_fix(cli, tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text, "utf-8")
    error = cli("rules", "mine.toml", code=2).stderr
    assert error.startswith("Error: mine.toml") and message in error


@pytest.mark.parametrize("data", [b"jokers = \x81\x20\xff", b"\x1f\x8b\x08 broken", b"\xff\xfea"])
@pytest.mark.parametrize("command", ["rules", "verify"])
def test_a_file_that_is_not_text(cli, tmp_path, command, data):
    (tmp_path / "a.bin").write_bytes(data)
    assert "a.bin" in cli(command, "a.bin", code=2).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"revolution": False, "revolution_min": 3},
            "revolution_min changes nothing while revolution is off",
        ),
        (
            {"eight_cut": False, "four_stop": True},
            "four_stop changes nothing while eight_cut is off",
        ),
        (
            {"games_per_set": 1, "gekokujo": True},
            "gekokujo changes nothing while a set is one game",
        ),
    ],
)
def test_an_option_that_changes_nothing_is_said_to(options, message):
    with pytest.warns(DaifugoWarning, match=message):
        rules(**options)
