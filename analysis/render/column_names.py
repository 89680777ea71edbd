"""What Japanese reports call the columns of a question. English ones use the columns' own names."""

import re
from collections.abc import Mapping

from daifugo.sim.engine.events import all_events
from daifugo.sim.language import current_language
from daifugo.sim.rules.options import OPTIONS, Rules, about
from daifugo.sim.rules.spelling import value_text

_COLUMNS = {
    "set": "セット番号",
    "arm": "条件",
    "game": "ゲーム番号",
    "player": "プレイヤー",
    "person": "名前",
    "rules": "ルール",
    "strategy": "戦略",
    "strategy_before": "前の席の戦略",
    "strategy_after": "次の席の戦略",
    "seat": "席",
    "leads": "親",
    "distance": "親からの順番",
    "previous_place": "前回の順位",
    "place": "順位",
    "finish": "終わり方",
    "fell": "都落ち",
    "toppled": "都落ちさせた",
    "fouled": "反則上がり",
    "points": "得点",
    "option_points": "得点の付け方",
    "bonus": "ボーナス",
    "set_points": "セットの合計点",
    "won_set": "セットの勝ち",
    "turns": "手数",
    "foul_count": "反則上がりの回数",
}
# A column such as dealt_jokers is one of these hands, and then one of these facts about it.
_HANDS = {"dealt": "配札", "hand": "交換後の手札", "gave": "渡した札", "got": "もらった札"}
_FACTS = {
    "cards": "枚数",
    "jokers": "ジョーカー枚数",
    "twos": "2の枚数",
    "aces": "Aの枚数",
    "eights": "8の枚数",
    "pairs": "ペアの数",
    "triples": "3枚組の数",
    "quads": "4枚組の数",
    "fewest_plays": "最短手数",
    "strength": "強さ",
    "best": "最強カード",
}
_COLUMNS |= _HANDS | {
    f"{hand}_{fact}": f"{_HANDS[hand]}の{_FACTS[fact]}" for hand in _HANDS for fact in _FACTS
}
_WORDS = {"and": "かつ", "or": "または", "==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}
_FINISHES = {
    "out": "上がり",
    "left": "残り",
    "fell": "都落ち",
    "foul": "反則上がり",
    "inverted": "下剋上",
}
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\w+|[=!<>]=""")


class ColumnNames:
    """For a run under these rules. A user's own effects keep their names."""

    def __init__(self, rules: Rules) -> None:
        self._names: Mapping[str, str] = {}
        if current_language() == "ja":
            own = {effect.name for effect in rules.effects}
            options = {option: about(option).name for option in OPTIONS if option not in own}
            counts = {
                f"{event.name}_count": f"{event.name if event.is_declared else about(event.option).name}の回数"
                for event in all_events(rules)
                if event.is_declared or event.option
            }
            self._names = options | counts | _COLUMNS | _WORDS

    def expression(self, text: str) -> str:
        """Such as `順位 = 1` for `place == 1`."""
        return _TOKEN.sub(lambda token: self._names.get(token[0], token[0]), text)

    def value(self, column: str, value: object) -> str:
        if self._names and isinstance(value, bool):
            return "はい" if value else "いいえ"
        return _FINISHES[str(value)] if self._names and column == "finish" else value_text(value)
