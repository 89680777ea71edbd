"""Cards and plays as people type them."""

import pytest

from daifugo.sim.errors import InputError
from daifugo.sim.records.notation import cards_text, parse_cards, parse_play, play_text
from daifugo.sim.records.typed_cards import cards_with_suits, matching_plays, read_cards

LEGAL = ["S5", "H5", "S5 H5", "S5 JK", "S5 JK=D5", "S5 S6 JK=S7", "JK=S4 S5 S6", "JK", "pass"]


@pytest.mark.parametrize(
    ("text", "cards"),
    [
        ("s3, 10h,joker", "S3 HT JK"),
        ("Ｓ３　１０♥️、ジョーカー", "S3 HT JK"),
        ("♠3♥10JK", "S3 HT JK"),
        ("3s10hjk", "S3 HT JK"),
        ("スペードの3・ハート 10 ジョーカー", "S3 HT JK"),
        ("♠345 ♥ J Q", "S3 S4 S5 HJ HQ"),
        ("spades 3 4 hearts 5", "S3 S4 H5"),
        ("3 3 S3", "S3 H3 D3"),
        ("10JQK", "ST SJ SQ SK"),
        ("11 12 13 1 クローバーの2", "SJ SQ SK SA C2"),
        ("", ""),
    ],
)
def test_cards_are_read_however_they_are_typed(text, cards):
    assert cards_text(read_cards(text)) == cards


def test_a_rank_alone_takes_a_card_that_is_there():
    assert cards_text(read_cards("7 k", parse_cards("D7 C7 HK S2"))) == "D7 HK"
    assert cards_text(cards_with_suits("7 h8 JK=S9")) == "H8"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3 3 3 3 3", "a 3 too many"),
        ("S3 3s", "a S3 too many"),
        ("jk jk jk", "a JK too many"),
        ("S3 X4", "'X4' in"),
        ("3 S", "'S' in"),
        ("3" * 1001, "1,000 characters"),
    ],
)
def test_bad_cards_get_their_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_cards(text)


@pytest.mark.parametrize(
    ("text", "plays"),
    [
        ("5", ["S5", "H5"]),
        ("5h", ["H5"]),
        ("55", ["S5 H5"]),
        ("joker s5", ["S5 JK"]),
        ("5 jk=d5", ["S5 JK=D5"]),
        ("5 6 joker", ["S5 S6 JK=S7", "JK=S4 S5 S6"]),
        ("5 6 jk=7", ["S5 S6 JK=S7"]),
        ("パス", ["pass"]),
        ("9", []),
        ("", []),
    ],
)
def test_a_typed_play_is_matched_to_the_legal_ones(text, plays):
    assert [play_text(play) for play in matching_plays(text, map(parse_play, LEGAL))] == plays
