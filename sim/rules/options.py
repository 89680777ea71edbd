"""Every option, with its meaning. The defaults are the federation's rules, with no local rule."""

import math
import re
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    field_serializer,
    field_validator,
    model_serializer,
    model_validator,
)

from daifugo.sim.errors import shortened
from daifugo.sim.language import tr
from daifugo.sim.rules.effects import (
    CATALOGUE,
    MAX_EFFECTS,
    MAX_EFFECTS_IN_FORCE,
    MAX_GROUP,
    Effect,
)
from daifugo.sim.rules.names import RESERVED, folded, plain

MAX_PLAYERS = 8
MAX_NAME_LENGTH = 40
MIN_HAND = 3
RANKS_IN_SUIT = 13


@dataclass(frozen=True)
class About:
    """What the rule files and the rules page say about an option."""

    names: str  # Its Japanese names, separated by spaces. All are accepted as input.
    english: str  # Its meaning, in English.
    japanese: str  # Its meaning, in Japanese.
    needs: str = ""  # It changes nothing unless these options, separated by spaces, are on.
    on: str = ""  # The choice that a user means by "on", if only one can be meant.
    # Whether it changes what may follow a play, what following sets off, or who gets a turn. While
    # such an option is on, no turn takes the engine's lean path.
    changes_following: bool = False

    @property
    def name(self) -> str:
        """The usual Japanese name."""
        return self.names.split()[0]


class CoreRule(About):
    """About an option that every table must settle. Any other is a local rule (ローカルルール).

    No effect may take a core rule's name, so a new option is always a local rule.
    """


class UnplayableError(ValueError):
    """Options that are each in range do not fit together. `option` is the one to change."""

    def __init__(self, option: str, message: str = "") -> None:
        super().__init__(message)
        self.option = option


def _range(low: int, high: int) -> Any:
    return Field(ge=low, le=high)


class Rules(BaseModel):
    """A complete rule set, checked and unchangeable. Make one with `daifugo.rules`."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    players: Annotated[
        int, _range(2, MAX_PLAYERS), CoreRule("人数", "Number of players", "プレイヤーの人数")
    ] = 4
    suits: Annotated[
        int,
        _range(3, 4),
        CoreRule(
            "スート数", "Suits in the deck; 3 leaves out clubs", "使うスートの数。3ならクラブを除く"
        ),
    ] = 4
    jokers: Annotated[
        int, _range(0, 2), CoreRule("ジョーカー", "Jokers in the deck", "ジョーカーの枚数")
    ] = 2
    blind_cards: Annotated[
        int,
        _range(0, 45),
        CoreRule(
            "ブラインドカード ブラインド",
            "Cards, never jokers, set aside unseen for a whole set",
            "セットの間ずっと伏せておく枚数（ジョーカー以外）",
        ),
    ] = 2
    games_per_set: Annotated[
        int, _range(1, 1000), CoreRule("ゲーム数", "Games in a set", "1セットのゲーム数")
    ] = 4
    points: Annotated[
        tuple[Annotated[int, _range(-10_000, 10_000)], ...],
        CoreRule("得点", "Points for each place, best first", "順位ごとの得点（1位から）"),
    ] = (6, 4, 2, 0)
    last_game_bonus: Annotated[
        int,
        _range(0, 10_000),
        CoreRule(
            "最終ゲームボーナス",
            "Extra points for the winner of a set's last game",
            "セットの最後のゲームで1位になった人への加点",
        ),
    ] = 2
    reseat_every: Annotated[
        int,
        _range(0, 1000),
        CoreRule(
            "席替え",
            "Shuffle the seats every so many games; 0 keeps them for the set",
            "何ゲームごとに席替えするか。0ならセット中は替えない",
            needs="games_per_set",
        ),
    ] = 0
    deal_from: Annotated[
        Literal["random", "richest", "poorest"],
        CoreRule("配り始め", "Who is dealt the first card", "最初のカードを配られる人"),
    ] = "random"
    first_lead: Annotated[
        Literal["seat", "diamond_three", "spade_three", "heart_three", "club_three", "lowest_card"],
        CoreRule(
            "最初の親",
            "Who leads a set's first game: seat 0, or the holder of a card",
            "セットの最初のゲームを始める人。席0か、決められたカードを持つ人",
        ),
    ] = "seat"
    later_lead: Annotated[
        Literal[
            "seat",
            "diamond_three",
            "poorest",
            "richest",
            "spade_three",
            "heart_three",
            "club_three",
            "lowest_card",
            "rotate",
        ],
        CoreRule(
            "次の親", "Who leads the later games", "2ゲーム目以降を始める人", needs="games_per_set"
        ),
    ] = "poorest"
    exchange: Annotated[
        tuple[Annotated[int, _range(0, 18)], ...],
        CoreRule(
            "カード交換 交換",
            "Cards swapped by each pair of places, outermost first; [] for none",
            "交換する枚数（最上位と最下位の組から順に）。[]なら交換なし",
            needs="games_per_set",
        ),
    ] = (2, 1)
    exchange_order: Annotated[
        Literal["simultaneous", "tribute_first"],
        CoreRule(
            "交換順",
            "Whether the richer player sees the tribute before giving",
            "同時に交換するか、献上されたカードを見てから渡すか",
            needs="exchange games_per_set",
        ),
    ] = "simultaneous"
    sequences: Annotated[
        bool,
        CoreRule(
            "階段",
            "Three or more consecutive cards of one suit are a play",
            "同じスートで続く3枚以上を出せる",
        ),
    ] = True
    sequence_overlap: Annotated[
        bool,
        CoreRule(
            "階段の重なり",
            "A sequence may share ranks with the one that it beats",
            "場の階段と数字が重なる階段も出せる",
            needs="sequences",
        ),
    ] = True
    sequence_effects: Annotated[
        bool,
        CoreRule(
            "階段の効果",
            "Ranks in a sequence have their effects, such as the eight-cut",
            "階段に含まれる数字でも8切りなどの効果が起きる",
            needs="sequences",
        ),
    ] = False
    joker_reading: Annotated[
        Literal["strongest", "declared"],
        CoreRule(
            "ジョーカーの扱い",
            "A joker takes the strongest reading, or the rank and suit that its player names",
            "ジョーカーをいちばん強い形とみなすか、出す人が数字とスートを宣言するか",
            needs="jokers",
        ),
    ] = "strongest"
    joker_past_end: Annotated[
        Literal["none", "top", "both"],
        CoreRule(
            "端越え",
            "In a sequence a joker may stand one step past the strongest rank, or either end",
            "階段のジョーカーを最強の数字の1つ先（bothなら両端の先）に置ける",
            needs="sequences jokers",
        ),
    ] = "top"
    revolution: Annotated[
        bool,
        CoreRule(
            "革命",
            "A large play reverses the order for the rest of the game",
            "多くの枚数を一度に出すと、ゲームの終わりまで強さが逆になる",
        ),
    ] = True
    revolution_min: Annotated[
        int,
        _range(2, 6),
        CoreRule(
            "革命枚数",
            "The smallest group that makes a revolution",
            "革命になる同じ数字の最小枚数",
            needs="revolution",
        ),
    ] = 4
    sequence_revolution_min: Annotated[
        int,
        _range(0, 15),
        CoreRule(
            "階段革命",
            "The shortest sequence that makes a revolution; 0 for none",
            "革命になる階段の最小枚数。0なら階段では起きない",
            needs="revolution sequences",
        ),
    ] = 0
    eight_cut: Annotated[
        bool, CoreRule("8切り 八切り 8流し", "A play of 8s clears the table", "8を出すと場が流れる")
    ] = True
    jack_back: Annotated[
        bool,
        CoreRule(
            "Jバック 11バック イレブンバック",
            "A play of jacks reverses the order until the table clears",
            "Jを出すと、場が流れるまで強さが逆になる",
        ),
    ] = False
    suit_lock: Annotated[
        Literal["off", "full", "partial"],
        CoreRule(
            "縛り しばり スート縛り スートロック マーク縛り",
            "Two successive plays in the same suits fix them until the table clears; partial: any suits that they share",
            "同じスートが続くと、場が流れるまでそのスートしか出せない。partial（片縛り）なら共通のスートだけ縛る",
            on="full",
        ),
    ] = "full"
    joker_counter: Annotated[
        Literal["off", "spade_three", "spade_three_or_two"],
        CoreRule(
            "スペ3返し スペ3",
            "S3 beats a lone joker and clears the table; spade_three_or_two: S2 in a revolution",
            "ジョーカー1枚をスペードの3で返せる。spade_three_or_twoなら革命中はスペードの2",
            needs="jokers",
            on="spade_three",
        ),
    ] = "spade_three"
    pass_locks_out: Annotated[
        bool,
        CoreRule(
            "パス制限",
            "A player who passes stays out until the table clears",
            "一度パスすると、場が流れるまで出せない",
        ),
    ] = True
    owner_may_continue: Annotated[
        bool,
        CoreRule(
            "続け出し",
            "When all others have passed, a player may beat their own play",
            "全員がパスしたあと、自分のカードに重ねて出せる",
        ),
    ] = False
    foul_strongest: Annotated[
        bool,
        CoreRule(
            "2上がり禁止",
            "Finishing with the strongest rank (2, or 3 when reversed) is a foul",
            "最強の数字（2、強さが逆なら3）で上がると反則",
        ),
    ] = True
    foul_eight: Annotated[
        bool,
        CoreRule(
            "8上がり禁止",
            "Finishing with an eight-cut is a foul",
            "8切りで上がると反則",
            needs="eight_cut",
        ),
    ] = True
    foul_joker: Annotated[
        Literal["off", "single", "any"],
        CoreRule(
            "ジョーカー上がり禁止",
            "Finishing with a lone joker, or with any play that has one, is a foul",
            "ジョーカー1枚（anyならジョーカーを含む手）で上がると反則",
            needs="jokers",
        ),
    ] = "any"
    foul_spade_three: Annotated[
        bool,
        CoreRule(
            "スペ3上がり禁止", "Finishing with S3 alone is a foul", "スペードの3を1枚で上がると反則"
        ),
    ] = True
    miyako_ochi: Annotated[
        bool,
        CoreRule(
            "都落ち",
            "The champion falls, and leaves the game, when another player finishes first",
            "ほかの人に先に上がられた大富豪は、その時点でゲームから抜けて下位になる",
            needs="games_per_set",
        ),
    ] = True
    miyako_ochi_on_foul: Annotated[
        bool,
        CoreRule(
            "反則都落ち",
            "Another player's foul finish also topples the champion",
            "ほかの人の反則上がりでも都落ちする",
            needs="miyako_ochi games_per_set",
        ),
    ] = False

    rank_lock: Annotated[
        bool,
        About(
            "数縛り 数しばり 連番縛り 数字縛り 階段縛り",
            "After two plays one step apart, each later one must be exactly one step stronger",
            "数字が1つ違いで続くと、場が流れるまで1つ強い数字しか出せない",
            changes_following=True,
        ),
    ] = False
    five_skip: Annotated[
        bool,
        About("5飛び 5飛ばし 5スキップ", "Each 5 skips one player", "5の枚数だけ次の人を飛ばす"),
    ] = False
    seven_pass: Annotated[
        bool,
        About(
            "7渡し 7わたし 七渡し",
            "For each 7, give the next player a card",
            "7の枚数だけ次の人に手札を渡す",
        ),
    ] = False
    ten_discard: Annotated[
        bool,
        About(
            "10捨て 10すて 十捨て",
            "For each 10, discard a card face up",
            "10の枚数だけ手札を表向きに捨てる",
        ),
    ] = False
    nine_reverse: Annotated[
        bool,
        About(
            "9リバース",
            "A play of 9s reverses the direction of play",
            "9を出すと順番が逆回りになる",
        ),
    ] = False
    queen_bomber: Annotated[
        bool,
        About(
            "Qボンバー 12ボンバー クイーンボンバー",
            "For each queen, name a rank that everyone discards",
            "Qの枚数だけ数字を指定し、全員がその数字を捨てる",
        ),
    ] = False
    ambulance: Annotated[
        bool, About("救急車 99車", "A pair of 9s clears the table", "9を2枚出すと場が流れる")
    ] = False
    rokurokubi: Annotated[
        bool,
        About("ろくろ首 ろくろっ首", "A pair of 6s clears the table", "6を2枚出すと場が流れる"),
    ] = False
    sandstorm: Annotated[
        bool,
        About(
            "砂嵐",
            "Three natural 3s beat anything, and clear the table",
            "ジョーカーなしの3の3枚はどんな場にも出せて、場が流れる",
        ),
    ] = False
    four_stop: Annotated[
        bool,
        About(
            "4止め 四止め",
            "Two 4s answer a single 8, and clear the table for their own player",
            "1枚の8切りを4の2枚で止めて、自分が親になる",
            needs="eight_cut",
            changes_following=True,
        ),
    ] = False
    coup: Annotated[
        bool, About("クーデター", "Three 9s make a revolution", "9を3枚出すと革命になる")
    ] = False
    omen: Annotated[
        bool,
        About(
            "オーメン",
            "Three 6s make a revolution, and no other can follow in that game",
            "6を3枚出すと革命になり、そのゲームではもう革命が起きない",
        ),
    ] = False
    gekokujo: Annotated[
        bool,
        About(
            "下剋上 下克上",
            "If the poorest finishes first, the game ends and the places invert",
            "大貧民が最初に上がるとゲームが終わり、順位がすべて逆転する",
            needs="games_per_set",
        ),
    ] = False
    cataclysm: Annotated[
        bool,
        About(
            "天変地異",
            "A poorest player dealt nothing above 10 swaps hands with the champion",
            "大貧民の手札がすべて10以下なら、カード交換の代わりに大富豪と手札を入れ替える",
            needs="games_per_set",
        ),
    ] = False
    clear_on_finish: Annotated[
        bool,
        About(
            "上がり流し あがり流し",
            "The table clears whenever a player goes out",
            "誰かが上がると場が流れる",
        ),
    ] = False
    equal_rank: Annotated[
        bool,
        About(
            "同数字出し",
            "A play of equal rank may follow",
            "場と同じ数字も出せる",
            changes_following=True,
        ),
    ] = False
    two_clears: Annotated[
        bool, About("2切り 2流し", "A play of 2s clears the table", "2を出すと場が流れる")
    ] = False
    king_skip: Annotated[
        bool,
        About(
            "13スキップ Kスキップ K飛び", "Each king skips one player", "Kの枚数だけ次の人を飛ばす"
        ),
    ] = False
    queen_reverse: Annotated[
        bool,
        About(
            "Qリバース 12リバース",
            "A play of queens reverses the direction of play",
            "Qを出すと順番が逆回りになる",
        ),
    ] = False
    two_back: Annotated[
        bool,
        About(
            "2バック",
            "A play of 2s reverses the order until the table clears",
            "2を出すと、場が流れるまで強さが逆になる",
        ),
    ] = False
    seven_revolution: Annotated[
        bool, About("ナナサン革命", "Three 7s make a revolution", "7を3枚出すと革命になる")
    ] = False
    great_revolution: Annotated[
        bool,
        About(
            "大革命",
            "Four natural 2s make a revolution, and their player goes out",
            "ジョーカーなしの2を4枚出すと革命になり、その場で上がる",
        ),
    ] = False
    lucky_seven: Annotated[
        bool,
        About(
            "ラッキーセブン",
            "The player of three natural 7s goes out",
            "ジョーカーなしの7を3枚出すと、その場で上がる",
        ),
    ] = False
    foul_jack: Annotated[
        bool, About("J上がり禁止 11上がり禁止", "Finishing with jacks is a foul", "Jで上がると反則")
    ] = False
    foul_ace: Annotated[
        bool, About("A上がり禁止 1上がり禁止", "Finishing with aces is a foul", "Aで上がると反則")
    ] = False
    equal_skips: Annotated[
        bool,
        About(
            "同数字スキップ",
            "A play of equal rank may follow, and skips one player",
            "場と同じ数字を出せて、次の人を飛ばす",
        ),
    ] = False
    two_beats_any: Annotated[
        bool,
        About(
            "2最強切り",
            "One 2 beats anything, and clears the table",
            "2の1枚はどんな場にも出せて、場が流れる",
        ),
    ] = False
    strict_lock: Annotated[
        bool,
        About(
            "激縛り 激しば 激シバ",
            "A play one step up and in the same suits locks both the suits and the step",
            "同じスートで1つ強い数字が続くと、スートも数字も縛られる",
            changes_following=True,
        ),
    ] = False
    down_number: Annotated[
        bool,
        About(
            "ダウンナンバー",
            "A single of the same suit, one rank weaker, may follow a single",
            "1枚出しに、同じスートで1つ弱いカードを出せる",
            changes_following=True,
        ),
    ] = False
    unbeatable_clears: Annotated[
        bool,
        About(
            "最強流し",
            "The joker pair, six of a kind and a sequence past the top clear the table at once",
            "ジョーカー2枚、6枚組、最強の先まで届く階段で、すぐに場が流れる",
            needs="jokers",
        ),
    ] = False
    foul_clears: Annotated[
        bool, About("反則流し", "A foul finish clears the table", "反則上がりで場が流れる")
    ] = False
    opening_card_required: Annotated[
        bool,
        About(
            "親カード必須",
            "The first play must contain the card that gave the lead",
            "最初の手には、親を決めたカードを含めなければならない",
            changes_following=True,
        ),
    ] = False
    reseat_by_place: Annotated[
        bool,
        About(
            "順位席替え",
            "Seats follow the last game's places, with the champion in seat 0",
            "前のゲームの順位どおりに席替えする（1位が席0）",
            needs="games_per_set",
        ),
    ] = False
    tribute: Annotated[
        Literal["strongest", "no_jokers", "any"],
        About(
            "献上 献上カード",
            "What the poorer player gives: the strongest cards, the strongest but jokers, or any",
            "下位の人が渡すカード。最強のカード、ジョーカー以外で最強のカード、または自由",
            needs="exchange games_per_set",
        ),
    ] = "strongest"
    return_cards: Annotated[
        Literal["any", "weakest"],
        About(
            "下賜 返すカード",
            "What the richer player gives",
            "上位の人が渡すカード。自由、または最弱のカード",
            needs="exchange games_per_set",
        ),
    ] = "any"
    group_max: Annotated[
        int,
        _range(0, MAX_GROUP),
        About(
            "最大枚数",
            "The largest group that may be played; 0 for no limit",
            "同じ数字を一度に出せる最大の枚数。0なら無制限",
            changes_following=True,
        ),
    ] = 0
    sequence_min: Annotated[
        int,
        _range(2, 5),
        About("階段枚数", "The shortest sequence", "階段の最小枚数", needs="sequences"),
    ] = 3
    miyako_ochi_at_end: Annotated[
        bool,
        About(
            "終了時都落ち 都落ち続行",
            "The beaten champion plays on, and is moved down when the game ends",
            "先に上がられた大富豪も最後までプレイを続け、ゲームの終わりに下位へ落ちる",
            needs="miyako_ochi games_per_set",
        ),
    ] = False
    jack_back_toggles: Annotated[
        bool,
        About(
            "バック返し Jバック返し",
            "A second back in one trick undoes the first",
            "場が流れる前にもう一度バックが起きると、強さが元に戻る",
            changes_following=True,
        ),
    ] = False
    down_number_clears: Annotated[
        bool,
        About(
            "ダウンナンバー流し",
            "A down number clears the table",
            "ダウンナンバーを出すと場が流れる",
            needs="down_number",
        ),
    ] = False
    passes_to_clear: Annotated[
        int,
        _range(0, MAX_PLAYERS),
        About(
            "流れるパス数 パス流し",
            "The table clears after this many passes in a row; 0 for everyone's",
            "パスがこの回数だけ続くと場が流れる。0なら全員のパスで流れる",
            changes_following=True,
        ),
    ] = 0
    joker_locks: Annotated[
        bool,
        About(
            "ジョーカー縛り",
            "A joker in a play stands for the suit that starts a lock",
            "ジョーカーを足りないスートとみなして、縛りを始められる",
            needs="jokers",
            changes_following=True,
        ),
    ] = False
    lock_max_size: Annotated[
        int,
        _range(0, 15),
        About(
            "縛り最大枚数",
            "A play of more cards than this starts no lock; 0 for no limit",
            "これより枚数の多い手では縛りが始まらない。0なら無制限",
            changes_following=True,
        ),
    ] = 0
    foul_spade_three_any: Annotated[
        bool,
        About(
            "スペ3含み上がり禁止",
            "Finishing with any play that has S3 is a foul",
            "スペードの3を含む手で上がると反則",
        ),
    ] = False

    # The user's own effects. Each is also an option of its name, which switches it on or off.
    # One that has a local rule's name takes that rule's place.
    effects: Annotated[tuple[Effect, ...], Field(max_length=MAX_EFFECTS)] = ()

    @field_validator("effects", mode="before")
    @classmethod
    def _effects_from_mapping(cls, effects: Any) -> Any:
        if not isinstance(effects, Mapping):
            return effects
        return tuple(Effect.declared(name, keys) for name, keys in effects.items())

    @field_validator("effects")
    @classmethod
    def _effects_make_sense(cls, effects: tuple[Effect, ...]) -> tuple[Effect, ...]:
        names = [folded(effect.name) for effect in effects]
        for effect in effects:
            if problem := name_problem(effect.name):
                raise UnplayableError("effects", problem)
            if names.count(folded(effect.name)) > 1:
                problem = tr("The effect {name} is declared twice. Rename one.", name=effect.name)
                raise UnplayableError("effects", problem)
            if fault := effect.fault():
                problem = tr("In the effect {name}: {problem}", name=effect.name, problem=fault[1])
                raise UnplayableError("effects", problem)
        return effects

    @field_serializer("effects")
    def _effects_as_mapping(self, effects: tuple[Effect, ...]) -> dict[str, Any]:
        return {effect.name: effect.declaration() for effect in effects}

    @model_serializer(mode="wrap")
    def _without_replaced_rules(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        replaced = self._replaced_rules
        return {name: value for name, value in dump(self).items() if name not in replaced}

    def __iter__(self) -> Generator[tuple[str, Any], None, None]:
        replaced = self._replaced_rules
        return (field for field in super().__iter__() if field[0] not in replaced)

    @property
    def _replaced_rules(self) -> list[str]:
        """The local rules whose names declared effects have. They stay at their defaults."""
        names = [folded(effect.name) for effect in self.effects]
        return [name for name in names if name in Rules.model_fields]

    def _value(self, option: str) -> Any:
        """The value of an option, or the switch of a declared effect, which goes first."""
        switches = (effect.on for effect in self.effects if effect.name == option)
        return next(switches, getattr(self, option))

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            for effect in vars(self).get("effects", ()):
                if effect.name == name:
                    return effect.on
            return super().__getattr__(name)

    @property
    def _effects_in_force(self) -> list[Effect]:
        """Those of the catalogue that are on, and then the user's own."""
        built_in = [effect for option, effect in CATALOGUE.items() if getattr(self, option)]
        return built_in + [effect for effect in self.effects if effect.on]

    @property
    def _actions_in_force(self) -> set[str]:
        return {action for effect in self._effects_in_force for action in effect.action}

    @property
    def _gives_to_anyone(self) -> bool:
        """Whether a player may have to choose who gets the cards of a `give`."""
        return any(effect.to == "anyone" for effect in self._effects_in_force)

    @property
    def _cards_dealt(self) -> int:
        return RANKS_IN_SUIT * self.suits + self.jokers - self.blind_cards

    @property
    def _largest_deal(self) -> int:
        """The most cards that one player is dealt."""
        return math.ceil(self._cards_dealt / self.players)

    @property
    def _has_fouls(self) -> bool:
        on_joker = self.foul_joker != "off" and self.jokers > 0
        on_eight = self.foul_eight and self.eight_cut
        on_spade_three = self.foul_spade_three or self.foul_spade_three_any
        declared = "foul" in self._actions_in_force
        return self.foul_strongest or on_spade_three or on_joker or on_eight or declared

    @model_validator(mode="after")
    def _playable(self) -> Self:
        players = self.players
        smallest_hand = self._cards_dealt // players
        if len(self.points) != players:
            message = tr(
                "points has {entries} entries, but there are {players} players. "
                "Give one for each place, or leave it out to have even points follow players.",
                entries=len(self.points),
                players=players,
            )
            raise UnplayableError("points", message)
        if smallest_hand < MIN_HAND:
            message = tr(
                "blind_cards = {blind} leaves a player fewer than {fewest} cards. "
                "With {players} players this deck can spare {spare}.",
                blind=self.blind_cards,
                fewest=MIN_HAND,
                players=players,
                spare=self._cards_dealt + self.blind_cards - MIN_HAND * players,
            )
            raise UnplayableError("blind_cards", message)
        if len(self.exchange) > players // 2:
            message = tr(
                "exchange has {entries} entries, but {players} players make only "
                "{pairs} pair(s) of places. Drop an entry.",
                entries=len(self.exchange),
                players=players,
                pairs=players // 2,
            )
            raise UnplayableError("exchange", message)
        if max(self.exchange, default=0) > smallest_hand:
            message = tr(
                "exchange asks for {cards} cards, but a hand may have only {hand}. "
                "Exchange {hand} or fewer.",
                cards=max(self.exchange),
                hand=smallest_hand,
            )
            raise UnplayableError("exchange", message)
        for option in ("first_lead", "later_lead"):
            if getattr(self, option) == "club_three" and self.suits == 3:
                message = tr("{option} is club_three, but this deck has no clubs.", option=option)
                raise UnplayableError(option, message)
        if 0 < self.sequence_revolution_min < min(self.sequence_min, 3):
            message = tr(
                "sequence_revolution_min must be 0 (off) or at least 3, the shortest sequence."
            )
            raise UnplayableError("sequence_revolution_min", message)
        return self

    @model_validator(mode="after")
    def _effects_fit(self) -> Self:
        for option in self._replaced_rules:
            if getattr(self, option) != Rules.model_fields[option].default:
                message = tr(
                    "Your own effect {name} takes the place of the option of that name. To have "
                    "both, rename the effect, as in my_{name}.",
                    name=option,
                )
                raise UnplayableError(option, message)
        if len(self._effects_in_force) > MAX_EFFECTS_IN_FORCE:
            message = tr(
                "At most {limit} effects can be on at once, the built-in ones included. Switch "
                "some off.",
                limit=MAX_EFFECTS_IN_FORCE,
            )
            raise UnplayableError("effects", message)
        return self


OPTIONS = [option for option in Rules.model_fields if option != "effects"]


def choices(option: str, model: type[BaseModel] = Rules) -> tuple[str, ...]:
    """The named values that an option may take, or () if it is a switch, a number or a list.

    Strategies may compare a choice with its position here, so a new one is added at the end.
    """
    kind = model.model_fields[option].annotation
    return get_args(kind) if get_origin(kind) is Literal else ()


def about(option: str, model: type[BaseModel] = Rules) -> About:
    """The names and meaning of one of the model's options."""
    return next(note for note in model.model_fields[option].metadata if isinstance(note, About))


LOCAL_RULES = [option for option in OPTIONS if not isinstance(about(option), CoreRule)]
_CORE_RULE_BY_NAME = {
    folded(name): option
    for option in OPTIONS
    if option not in LOCAL_RULES
    for name in (option, about(option).name)
}


OPTION_BY_NAME = {
    name: option for option in OPTIONS for name in (option, *about(option).names.split())
}


def name_problem(name: str) -> str | None:
    """Why a declared effect cannot have this name, or None if it can.

    Stored runs and rule files may use any name that is allowed today, so no more may be refused.
    """
    is_word = re.fullmatch(r"[^\W_][\w・-]*", name) and name == plain(name)
    if not is_word or len(name) > MAX_NAME_LENGTH:
        return tr(
            "{name} cannot name an effect. Use up to {limit} letters, digits, _ and -, starting "
            "with a letter or a digit, as in six_cut.",
            name=shortened(name),
            limit=MAX_NAME_LENGTH,
        )
    if option := _CORE_RULE_BY_NAME.get(folded(name)):
        return tr(
            "The name {name} is taken by the option {option}. Rename the effect, as in my_{name}, "
            "or set that option.",
            name=name,
            option=option,
        )
    if folded(name) in RESERVED or folded(name) in dir(Rules):
        return tr(
            "The name {name} is taken: rules, columns or reports use it. Rename the effect, as in "
            "my_{name}.",
            name=name,
        )
    return None


def is_on(value: object) -> bool:
    """Whether an option with this value has any effect."""
    return any(value) if isinstance(value, tuple) else value not in (0, "off", "none")


def allowed_values(option: str, model: type[BaseModel] = Rules) -> str:
    """The values that an option may take, as a phrase in the current language."""
    field = model.model_fields[option]
    if field.annotation is bool:
        return "true, false"
    if named_values := choices(option, model):
        return ", ".join(named_values)
    schema = TypeAdapter(field.rebuild_annotation()).json_schema()
    limits = schema.get("items", schema)
    low, high = limits["minimum"], limits["maximum"]
    if "items" in schema:
        return tr("a list, each {low} to {high}", low=low, high=high)
    return tr("{low} to {high}", low=low, high=high)
