"""The casino games' options. The defaults are the preset `standard`, and `house` changes a few."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from daifugo.sim.rules.loading import RuleFamily
from daifugo.sim.rules.options import About
from daifugo.sim.rules.presets import Preset

MAX_DECKS, MAX_SEATS, MAX_HANDS = 12, 7, 4
_CHECKED = ConfigDict(frozen=True, extra="forbid", strict=True)
_Decks = Annotated[
    int, Field(ge=1, le=MAX_DECKS), About("デッキ数", "Decks in the shoe", "使うデッキの数")
]


class BaccaratRules(BaseModel):
    model_config = _CHECKED

    decks: _Decks = 8
    tableau: Annotated[
        bool,
        About(
            "3枚目の表",
            "Banker draws by the casino's table; else only when behind",
            "バンカーは表に従って引く。なしなら負けているときだけ引く",
        ),
    ] = True
    draws_after_stand: Annotated[
        bool,
        About(
            "スタンド後",
            "Banker may draw after Player stood",
            "プレイヤーが止めたあともバンカーは引ける",
        ),
    ] = True
    banker_pays_percent: Annotated[
        int,
        Field(ge=0, le=1000),
        About("バンカー配当", "What a Banker bet wins", "バンカーの配当（%）"),
    ] = 95
    tie_pays: Annotated[
        int,
        Field(ge=0, le=100),
        About("タイ配当", "What a Tie bet wins, to one", "タイの配当（倍）"),
    ] = 8
    tie_returns_bets: Annotated[
        bool,
        About("タイ返金", "A tie returns the other two bets", "タイなら他の賭け金は戻る"),
    ] = True


class DoubleUpRules(BaseModel):
    model_config = _CHECKED

    decks: _Decks = 1
    tie_returns_stake: Annotated[
        bool,
        About(
            "引き分け返金",
            "A tie ends play and returns the stake; else it loses",
            "同じ数字なら賭け金が戻って終わる。なしなら負け",
        ),
    ] = True
    ace_loses: Annotated[
        bool,
        About("A即負け", "A shown ace loses at once", "表のカードがAなら即負け"),
    ] = False
    carry_card: Annotated[
        bool,
        About(
            "カード持ち越し",
            "The winning card is the next shown card, known before going on",
            "勝ったカードが次の表のカードになる",
        ),
    ] = False


class BlackjackRules(BaseModel):
    model_config = _CHECKED

    decks: _Decks = 6
    players: Annotated[
        int,
        Field(ge=1, le=MAX_SEATS),
        About("人数", "Players at the table", "プレイヤーの人数"),
    ] = 1
    dealer_checks: Annotated[
        bool,
        About(
            "ピーク",
            "The dealer checks for blackjack first",
            "ディーラーは先にブラックジャックを確かめる",
        ),
    ] = True
    dealer_stands_on: Annotated[
        int,
        Field(ge=17, le=21),
        About(
            "ディーラーのスタンド", "The total that the dealer stands on", "ディーラーが止める点数"
        ),
    ] = 17
    dealer_hits_soft_17: Annotated[
        bool,
        About("ソフト17", "The dealer hits a soft 17", "ディーラーはソフト17で引く"),
    ] = False
    surrender: Annotated[
        Literal["off", "late", "early"],
        About(
            "サレンダー",
            "Give up half before any hit: after the check, or before it",
            "引く前に半額で降りられる。lateは確認の後、earlyは前",
            on="late",
        ),
    ] = "off"
    most_hands: Annotated[
        int,
        Field(ge=1, le=MAX_HANDS),
        About("スプリット上限", "Hands that splitting may make", "スプリットで増やせる手の数"),
    ] = 4
    split_unlike_tens: Annotated[
        bool,
        About(
            "10点札のスプリット",
            "Any two ten-valued cards may be split",
            "10点のカードなら数字が違っても分けられる",
        ),
    ] = True
    resplit_aces: Annotated[
        bool,
        About("Aの再スプリット", "Aces may be split again", "Aを再び分けられる"),
    ] = False
    double_after_split: Annotated[
        bool,
        About("スプリットダブル", "A split hand may double", "スプリット後もダブルダウンできる"),
    ] = True
    five_card_limit: Annotated[
        bool,
        About(
            "5枚まで",
            "A hand of five cards stands, the dealer's too",
            "ディーラーも含め、手札は5枚まで",
        ),
    ] = False
    push_returns_stake: Annotated[
        bool,
        About(
            "引き分け返金", "A push returns the stake; else it loses", "引き分けなら賭け金は戻る"
        ),
    ] = True


def _family(model: type[BaseModel], **house: object) -> RuleFamily[Any]:
    presets = {
        "standard": Preset("標準", "As published figures assume", {}),
        "house": Preset("ハウス", "As the blog tells it", house),
    }
    return RuleFamily(model, presets)


FAMILIES = {
    "baccarat": _family(BaccaratRules, tableau=False),
    "double-up": _family(DoubleUpRules, tie_returns_stake=False, ace_loses=True, carry_card=True),
    "blackjack": _family(
        BlackjackRules, surrender="late", split_unlike_tens=False, five_card_limit=True
    ),
}
