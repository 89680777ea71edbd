"""Rules and cards as rule pages, apps and other programs write them."""

import json

import pytest

import daifugo
from daifugo import DaifugoWarning, InputError, rules
from daifugo.sim.rules.names import loose
from daifugo.sim.rules.options import OPTION_BY_NAME
from daifugo.sim.rules.shorthands import SHORTHANDS
from daifugo.strategies import cards_text, parse_cards
from helpers import played


@pytest.mark.parametrize(
    ("option", "names"),
    [
        ("joker_counter", "スぺ3返し すぺ３がえし スペ三返し スペード3返し ♠3返し スペードの3返し"),
        ("eight_cut", "8ぎり ８きり 八ギリ 八流し 8切 やぎり ハチギリ エイトカット 8ながし"),
        ("jack_back", "Jばっく 十一バック ジャックバック いれぶんばっく J・バック Ｊ－バック"),
        ("five_skip", "五飛び 5とび 5トバシ 五スキップ 5すきっぷ"),
        ("seven_pass", "7ワタシ 七わたし ななわたし 7渡"),
        ("ten_discard", "10ステ 十すて 一〇捨て"),
        ("king_skip", "K飛ばし 13飛び キングスキップ 十三スキップ"),
        ("queen_bomber", "Qぼんばー 十二ボンバー クィーンボンバー"),
        ("four_stop", "4どめ 四トメ"),
        ("two_clears", "二切り 2ぎり 二流し"),
        ("ambulance", "九九車"),
        ("rokurokubi", "ロクロ首"),
        ("miyako_ochi", "都おち 都落チ みやこおち"),
        ("rank_lock", "数シバリ 数しば 数字しばり"),
        ("foul_strongest", "二上がり禁止 2アガリ禁止 2上り禁止"),
        ("clear_on_finish", "アガリ流し あがりながし"),
    ],
)
def test_a_name_however_it_is_written(option, names):
    base = rules("house", jack_back=False, joker_counter="off")
    on = {"joker_counter": "spade_three"}.get(option, True)
    for name in names.split():
        assert rules(base, **{name: "アリ"}) == rules(base, **{option: on})
        assert rules(base, **{name: "ナシ"}) == rules(base, **{option: False})


def test_no_spelling_could_be_two_rules():
    meanings = {}
    for name, meaning in (OPTION_BY_NAME | SHORTHANDS).items():
        assert meanings.setdefault(loose(name), meaning) == meaning, name


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ({"人数": "五"}, {"players": 5}),
        ({"人数": "三人", "じょーかー": "一枚"}, {"players": 3, "jokers": 1}),
        ({"ゲーム数": "二十四"}, {"games_per_set": 24}),
        ({"カード交換": "三、二"}, {"exchange": [3, 2]}),
        ({"配り始め": "大貧民"}, {"deal_from": "poorest"}),
        ({"配り始め": "らんだむ", "8切り": "おふ"}, {"eight_cut": False}),
        ({"縛り": "片シバリ"}, {"suit_lock": "partial"}),
        ({"スペ3返し": "♠3"}, {}),
        ({"縛り": "あり", "片縛り": "あり"}, {"suit_lock": "partial"}),
        ({"縛り": "あり", "片縛り": "なし"}, {}),
        ({"縛り": "なし", "片しば": "なし"}, {"suit_lock": "off"}),
        ({"エンペラー": "なし", "a拾い": False, "decks": 1, "えんぺらー": "×"}, {}),
    ],
)
def test_a_value_however_it_is_written(typed, clean):
    assert rules(**typed) == rules(**clean)


def test_a_preset_and_an_effects_keys_in_other_kana():
    assert rules("連盟三人") == rules("federation-3") and rules("はうす") == rules("house")
    typed = {"数字": "十一、六", "動作": "りばーす", "期間": "場が流れるまで"}
    clean = {"ranks": ["J", "6"], "action": "reverse", "until": "clear"}
    assert rules(effects={"a": typed}) == rules(effects={"a": clean})


@pytest.mark.parametrize(
    "card", ["♦3", "D3", "3d", "♢３", "3♦️", "だいやの三", "ダイヤ 3", "three of diamonds", "🃃"]
)
def test_a_value_that_is_a_card(card):
    assert rules(最初の親=card, 次の親=card) == rules(
        first_lead="diamond_three", later_lead="diamond_three"
    )


def test_fouls_that_are_only_said_to_be_on_are_the_federations():
    fouls = {"foul_strongest": True, "foul_joker": "any", "foul_spade_three": True}
    with pytest.warns(DaifugoWarning, match="federation's fouls"):
        assert rules("tycoon", 反則上がり="あり") == rules("tycoon", foul_eight=True, **fouls)
    with pytest.warns(DaifugoWarning, match="federation's fouls"):
        but_eights = rules("tycoon", **{"8上がり禁止": "なし", "禁止あがり": "あり"})
    assert but_eights == rules("tycoon", **fouls)


@pytest.mark.parametrize("name", ["9拾い", "ジョーカー革命", "超革命", "6スキップ", "Qバック"])
def test_a_rule_that_there_is_not_may_be_off_and_gets_no_other_rules_name(name):
    with pytest.warns(DaifugoWarning, match="none to switch off"):
        assert rules(**{name: "なし"}) == rules()
    with pytest.raises(InputError, match="lists the options"):
        rules(**{name: "あり"})


@pytest.mark.parametrize(
    "options",
    [
        {"first_lead": "poorest"},
        {"first_lead": "♦4"},
        {"return_cards": "strongest"},
        {"sequence_max": 5},
        {"no_revolution": True},
        {"nine_skip": True},
        {"super_revolution": False},
    ],
)
def test_a_hint_never_names_another_rule_or_value(options):
    with pytest.raises(InputError, match="Unknown") as refusal:
        rules(**options)
    assert "Did you mean" not in str(refusal.value)


def test_a_typo_of_a_rule_that_is_on_is_never_taken_for_another_rule():
    with pytest.raises(InputError, match="Did you mean 'スペ3返し'"):
        rules(スベ3返し="なし")


def test_an_effect_goes_before_a_rule_that_is_only_loosely_its_name():
    chosen = rules(eight_cut=False, effects={"はちぎり": {"ranks": "9", "action": "clear"}})
    assert not rules(chosen, ハチギリ="なし").effects[0].on
    assert rules(chosen, **{"8切り": "あり"}).eight_cut


@pytest.mark.parametrize(
    ("typed", "cards"),
    [
        ("♢5♣5", "D5 C5"),
        ("5♤5♡", "S5 H5"),
        ("S11H12D13C1", "SJ HQ DK CA"),
        ("11s12h1c", "SJ HQ CA"),
        ("♠10JK♥10", "ST HT JK"),
        ("jk10s", "ST JK"),
        ("はーとの十三、すぺーどのえーす", "HK SA"),
        ("🂡🃝", "CQ SA"),
    ],
)
def test_cards_however_they_are_written(typed, cards):
    assert cards_text(parse_cards(typed)) == cards


@pytest.mark.parametrize(
    ("preset", "typed", "play"),
    [
        ("federation", "D5 JK D7", "D5 JK=D6 D7"),
        ("federation", "♢7 joker ♢8", "D7 D8 JK=D9"),
        ("federation", "D5 JK", "D5 JK"),
        ("uecda", "D5JKD7", "D5 JK=D6 D7"),
    ],
)
def test_a_plain_joker_with_one_reading(preset, typed, play):
    others = ["H4 H9", "S4", "C4", "H6"][: rules(preset).players - 1]
    game = daifugo.Game(preset, hands=["D5 D7 D8 JK S3", *others], first=0)
    game.play(typed)
    assert game.top == play
    position = {"hand": "S9 ST SJ C9", "left": [5] * len(others), "playouts": 50, "seed": 1}
    advice = [daifugo.advise(preset, top=top, **position) for top in (typed, play)]
    assert advice[0].equals(advice[1])


def test_a_plain_joker_takes_the_reading_that_can_follow():
    game = played({}, "S3 S4 S5 S9|H6 JK JK HK|D4|C4", "S3 S4 S5", "H6 JK JK")
    assert game.top == "H6 JK=H7 JK=H8"


@pytest.mark.parametrize(
    ("typed", "readings"),
    [("D5 D6 JK", "JK=D4 D5 D6, D5 D6 JK=D7"), ("D5 JK", "D5 JK=C5, JK=H5 D5, JK=S5 D5")],
)
def test_a_plain_joker_with_several_readings_has_them_listed(typed, readings):
    game = daifugo.Game("uecda", hands=["D5 D6 JK S3", "H4", "S4", "C4", "H6"], first=0)
    with pytest.raises(InputError, match=readings):
        game.play(typed)
    with pytest.raises(InputError, match=readings):
        daifugo.advise("uecda", hand="S3 H3", top=typed, left="7,7,7,7")


def test_a_record_may_list_a_plain_joker_among_the_legal_plays(tmp_path):
    turn = {"play": "♠9 JK ♠11", "legal": ["S9 JK SJ", "pass"]}
    hands = ["H3 H4 H5 C9", "S9 SJ JK", "D4", "C4"]
    record = {"rules": "federation", "hands": hands, "first": 0}
    (file := tmp_path / "a.jsonl").write_text(
        json.dumps({**record, "turns": [{"play": "H345"}, turn]})
    )
    assert daifugo.verify(file)
