"""Cards as people write them: `s3 4♥, 10`, `♢5♣5`, `♠345`, `ハートの12`, `7 7 joker`."""

import re
import unicodedata
from contextlib import suppress
from typing import NamedTuple

from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.numerals import with_digits
from daifugo.sim.rules.names import in_katakana

MAX_TYPED = 1000  # The most characters in a text. A whole deck takes far fewer.
SUITS = "SHDC"

# Each letter of the notation, with what it may also be written as, in capitals and katakana.
_SPELLINGS = {
    "S": "SPADES?|スペード|スペ|[♠♤]",
    "H": "HEARTS?|ハート|[♥♡❤]",
    "D": "DIAMONDS?|ダイ[ヤア](?:モンド)?|[♦♢◆◇]",
    "C": "CLUBS?|クラブ|クローバー|[♣♧]",
    "JK": "JOKERS?|ジョーカー?|ババ|🃏",
    "T": "10",
    "J": "11|JACKS?|ジャック",
    "Q": "12|QUEENS?|ク[イィ]ーン",
    "K": "13|KINGS?|キング",
    "A": r"1(?!\d)|ACES?|エース",
    "3": "THREES?",
    "PASS": "パス",
    " ": "[,、・/;。]",
    "=": r"\s*=\s*",
    "": r"ノ|\s+OF\s+|[\ufe0e\ufe0f]",
}
_SPELLING = re.compile("|".join(f"({spellings})" for spellings in _SPELLINGS.values()))
# Unicode has a character for each card. It counts a knight between the jack and the queen.
_PICTURES = {
    0x1F0A0 + 16 * row + column: f" {suit}{rank} "
    for row, suit in enumerate(SUITS)
    for column, rank in enumerate("A23456789TJ?QK", 1)
}

_RANK, _SUIT = "(?:(?!JK)[2-9TJQKA])", "[SHDC]"
# In a sequence a joker may stand just below the 3 or just above the 2, which are written - and +.
_JOKER = rf"JK(?:=(?P<stands_for>{_SUIT}[-+2-9TJQKA]|(?:{_RANK}|[-+]){_SUIT}?))?"
_SUIT_FIRST = re.compile(rf"{_JOKER}|(?P<suit>{_SUIT})?(?P<ranks>{_RANK}+)")
_SUIT_LAST = re.compile(rf"{_JOKER}|(?P<ranks>{_RANK}+)(?P<suit>{_SUIT})?")


class WrittenCard(NamedTuple):
    """One card of a text. A part that was left out is empty. A joker's are of what it stands for."""

    suit: str
    rank: str
    is_joker: bool = False

    @property
    def name(self) -> str:
        return self.suit + self.rank


def standard_words(text: str) -> list[str]:
    """The words of a text, with each suit, rank and joker in the letters of the notation."""
    if not isinstance(text, str) or len(text) > MAX_TYPED:
        raise InputError(
            tr(
                "Write cards as text of at most {limit:,} characters, not {value}.",
                limit=MAX_TYPED,
                value=shortened(text),
            )
        )
    tidy = with_digits(in_katakana(unicodedata.normalize("NFKC", text).upper()))
    letters = list(_SPELLINGS)
    respelt = _SPELLING.sub(lambda match: letters[(match.lastindex or 0) - 1], tidy)
    return respelt.translate(_PICTURES).split()


def written_cards(text: str) -> list[WrittenCard]:
    """The cards of a text, in its order. In `♠ 3 4 ♥ 7`, a suit heads its ranks."""
    cards, heading, is_used = [], "", True
    for word in standard_words(text):
        if word in tuple(SUITS) and is_used:
            heading, is_used = word, False
            continue
        for card in _cards_in_word(word, text):
            takes_heading = not card.suit and not card.is_joker
            cards.append(card._replace(suit=heading) if takes_heading else card)
            is_used |= takes_heading
    if not is_used:
        raise not_a_card(heading, text)
    return cards


def _cards_in_word(word: str, text: str) -> list[WrittenCard]:
    """Cards may run together, as long as their suits all come first or all come last."""
    suits_come_last = word[-1] in SUITS or re.match(f"(?:JK)*{_RANK}", word)
    for pattern in (_SUIT_LAST, _SUIT_FIRST) if suits_come_last else (_SUIT_FIRST,):
        matches = list(pattern.finditer(word))
        if "".join(match[0] for match in matches) == word:
            return [card for match in matches for card in _cards_of_match(match)]
    raise not_a_card(word, text)


def _cards_of_match(match: re.Match[str]) -> list[WrittenCard]:
    if match["ranks"]:
        return [WrittenCard(match["suit"] or "", rank) for rank in match["ranks"]]
    stands_for = match["stands_for"] or ""
    rank = stands_for.strip(SUITS)
    return [WrittenCard(stands_for.replace(rank, ""), rank, is_joker=True)]


def not_a_card(word: str, text: str) -> InputError:
    return InputError(
        tr(
            "{card} in {text} is not a card. Write a suit (S, H, D, C) and a rank (3 to 10, J, Q, "
            "K, A, 2), or JK for a joker.",
            card=shortened(word),
            text=shortened(text),
        )
    )


def name_of_card(text: str) -> str:
    """The standard name, such as D3, of the one natural card that a text is. Otherwise it is ""."""
    with suppress(InputError):
        cards = written_cards("".join(standard_words(re.sub("[-_]", " ", text))))
        if len(cards) == 1 and not cards[0].is_joker:
            return cards[0].name
    return ""


SYMBOLS = "♠♥♦♣"
_FOR_PEOPLE = str.maketrans({**dict(zip(SUITS, SYMBOLS, strict=True)), "T": "10"})


def for_people(notation: str) -> str:
    """Cards, ranks or a play as people write them: `ST HT` becomes `♠10 ♥10`."""
    return tr("pass") if notation == "pass" else notation.translate(_FOR_PEOPLE)
