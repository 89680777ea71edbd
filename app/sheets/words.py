"""What the texts in a score sheet mean: its headings, its results, and its rows of totals."""

import re
import unicodedata
from enum import Enum

from daifugo.sim.numerals import as_integer


class Heading(Enum):
    """What a column holds, with the headings that say so. Any other heading is a person's name."""

    SET = "set sets match セット 試合 マッチ 節"
    GAME = "game games hand deal ゲーム 局 戦 戦目 回数"
    ROUND = "round ラウンド 回戦 回 回目"  # This may count either sets or games.
    TABLE = "table 卓 テーブル"
    DATE = "date day datetime 日付 日 日時 開催日 年月日 日にち"
    PERSON = (
        "name person player playername entrant member "
        "名前 氏名 なまえ プレイヤー プレーヤー プレイヤー名 参加者 選手 選手名"
    )
    PLACES = "place places rank position 順位 着順"
    POINTS = "points point pts 得点 点数 点 ポイント"
    TITLES = "title titles 階級 称号 身分 役職"
    RESULT = "result score 結果 成績 スコア"
    OTHER = "# no № id index 番号 time 時刻 note notes memo comment comments メモ 備考 total sum check 合計 計"


_HEADINGS = {word: heading for heading in Heading for word in heading.value.split()}
_NUMBERING = re.compile(r"(?<=.)(no|number|#|id|番号|数)$")
# From the richest down.
_TITLES = (
    "大富豪 だいふごう daifugo daifugō daifugou president tycoon champion",
    "富豪 ふごう fugo fugō fugou vicepresident rich",
    "平民 へいみん heimin neutral citizen commoner",
    "貧民 ひんみん hinmin vicescum poor",
    "大貧民 ド貧民 だいひんみん daihinmin scum beggar poorest",
)
_TITLE_RANKS = {word: rank for rank, words in enumerate(_TITLES) for word in words.split()}
_MARKS = "- -- ー ― – — / × ✕ x na n/a nan none null out absent 休 休み 欠 欠席 抜け 抜け番 不参加"
_SAT_OUT = {"", *_MARKS.split()}
_TOTALS = re.compile(
    r"(set\d*|grand|sub)?(totals?|sums?|average|avg|mean)(points|score)?"
    r"|.{0,8}(合計|小計|総計|累計|平均)点?|計"
)
_MINUS_SIGNS = str.maketrans("−▲△", "---", "±第")
_UNITS = re.compile(r"(st|nd|rd|th|位|着|pts?|points?|p|ポイント|[.,]0*)$")


def plain(text: str) -> str:
    """The text without what tells spellings apart: width, case, spaces and closing marks."""
    return (
        re.sub(r"[\s_]|(?<=\w)-(?=\w)", "", unicodedata.normalize("NFKC", text))
        .casefold()
        .strip("'")
        .rstrip(":.")
    )


def heading_of(text: str) -> Heading | None:
    word = plain(text)
    return _HEADINGS.get(word) or _HEADINGS.get(_NUMBERING.sub("", word))


def number_in(text: str) -> int | None:
    """The number in a result such as 2, ２位, 2nd, +6 or ▲3."""
    return as_integer(_UNITS.sub("", plain(text).translate(_MINUS_SIGNS)))


def title_rank(text: str) -> int | None:
    """From 0 for 大富豪 to 4 for 大貧民."""
    return _TITLE_RANKS.get(plain(text))


def is_result(text: str) -> bool:
    return number_in(text) is not None or title_rank(text) is not None


def is_blank(text: str) -> bool:
    """Whether a cell is empty, or has a mark for someone who sat out."""
    return plain(text) in _SAT_OUT


def is_total(text: str) -> bool:
    return _TOTALS.fullmatch(plain(text)) is not None


def name_key(text: str) -> str:
    """Two names are one person's if they differ only in their spaces, or in the width of letters."""
    return "".join(unicodedata.normalize("NFKC", text).split())
