"""Cards and plays as people type them: `s3 4♥, 10`, `♠345`, `ハートの12`, `7 7 joker`, `パス`.

notation.py reads records, where every card is written in full. Here cards may run together, and a
rank may have no suit, which the cards at hand then decide.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from daifugo.sim.engine.cards import JOKER, JOKERS, NATURALS, Cards
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.records.notation import RANKS, SUITS, _tokens, play_text

MAX_TYPED = 1000  # The most characters in a text. A whole deck takes far fewer.
WHOLE_DECK = NATURALS + 2 * JOKER

_SPELLINGS = {
    **dict(zip(("SPADE", "HEART", "DIAMOND", "CLUB"), SUITS, strict=True)),
    **dict(zip(("スペ", "クローバー"), "SC", strict=True)),
    **dict(zip(("11", "12", "13", "1"), "JQKA", strict=True)),
    **dict.fromkeys(("ジョーカ", "ババ"), "JK"),
    **dict.fromkeys("・/;。", " "),
    "ぱす": "PASS",
}
_SPELLING = re.compile(f"({'|'.join(_SPELLINGS)})(?:(?<=[EDTB])S)?")  # A suit may be plural.
_RANK, _SUIT = "(?:(?!JK)[2-9TJQKA])", "[SHDC]"
_JOKER = rf"JK(?:=(?P<stands_for>{_SUIT}[-+2-9TJQKA]|{_RANK}{_SUIT}?))?"
_SUIT_FIRST = re.compile(rf"{_JOKER}|(?P<suit>{_SUIT})?(?P<ranks>{_RANK}+)")
_SUIT_LAST = re.compile(rf"{_JOKER}|(?P<ranks>{_RANK}+)(?P<suit>{_SUIT})?")


class _Card(NamedTuple):
    """One typed card. A part that was not typed is empty. A joker's are of what it stands for."""

    suit: str
    rank: str
    is_joker: bool = False

    @property
    def options(self) -> Cards:
        """The natural cards that this could be."""
        suits = 1 << SUITS.index(self.suit) if self.suit else 0b1111
        return suits << (len(SUITS) * RANKS.index(self.rank))

    def could_be(self, card: "_Card") -> bool:
        fits = self.suit in ("", card.suit) and self.rank in ("", card.rank)
        return fits and self.is_joker == card.is_joker


def _words(text: str) -> list[str]:
    if not isinstance(text, str) or len(text) > MAX_TYPED:
        raise InputError(
            tr(
                "Write cards as text of at most {limit:,} characters, not {value}.",
                limit=MAX_TYPED,
                value=shortened(text),
            )
        )
    return _SPELLING.sub(lambda match: _SPELLINGS[match[1]], " ".join(_tokens(text))).split()


def _unreadable(word: str, text: str) -> InputError:
    return InputError(
        tr(
            "{card} in {text} is not a card. Write a rank (3 to 10, J, Q, K, A, 2), with its suit "
            "(S, H, D, C) if you like, or JK for a joker.",
            card=shortened(word),
            text=shortened(text),
        )
    )


def _cards_in_word(word: str, text: str) -> list[_Card]:
    pattern = _SUIT_LAST if word[-1] in SUITS or re.match(_RANK, word) else _SUIT_FIRST
    matches = list(pattern.finditer(word))
    if "".join(match[0] for match in matches) != word:
        raise _unreadable(word, text)
    cards = []
    for match in matches:
        if match["ranks"]:
            cards += [_Card(match["suit"] or "", rank) for rank in match["ranks"]]
        else:
            stands_for = match["stands_for"] or ""
            rank = stands_for.strip(SUITS)
            cards.append(_Card(stands_for.replace(rank, ""), rank, is_joker=True))
    return cards


def _typed_cards(text: str) -> list[_Card]:
    """The cards of a text, those that say most first. In `♠ 3 4 ♥ 7`, a suit heads its ranks."""
    cards, heading, is_used = [], "", True
    for word in _words(text):
        if word in tuple(SUITS) and is_used:
            heading, is_used = word, False
            continue
        for card in _cards_in_word(word, text):
            takes_heading = not card.suit and not card.is_joker
            cards.append(card._replace(suit=heading) if takes_heading else card)
            is_used |= takes_heading
    if not is_used:
        raise _unreadable(heading, text)
    return sorted(cards, key=lambda card: (not card.suit, not card.rank))


def is_pass(text: str) -> bool:
    return _words(text) in (["PASS"], ["P"])


def read_suits(text: str) -> int:
    """One bit for each suit that a text names."""
    letters = "".join(_words(text))
    if set(letters) - set(SUITS):
        raise InputError(tr("{text} is not suits. Write S, H, D or C.", text=shortened(text)))
    return sum(1 << SUITS.index(letter) for letter in set(letters))


def cards_with_suits(text: str) -> Cards:
    """The natural cards that a text names in full. Set them aside before reading other texts."""
    return sum({card.options for card in _typed_cards(text) if card.suit and not card.is_joker})


def read_cards(text: str, among: Cards = WHOLE_DECK, *, scatter: bool = False) -> Cards:
    """The cards that a text names, out of `among`.

    A rank alone takes the first suit that is left. With `scatter`, every other rank takes the last,
    so that `3 4 5` does not become a sequence by chance.
    """
    left = among
    for card in _typed_cards(text):
        options = left & (JOKERS if card.is_joker else card.options)
        if not options:
            raise InputError(
                tr(
                    "{text} has a {card} too many: no more of them can be there.",
                    text=shortened(text),
                    card="JK" if card.is_joker else card.suit + card.rank,
                )
            )
        first, last = options & -options, 1 << (options.bit_length() - 1)
        takes_last = scatter and RANKS.index(card.rank) % 2
        left -= JOKER if card.is_joker else last if takes_last else first
    return among - left


def matching_plays(text: str, plays: Iterable[Play]) -> list[Play]:
    """Those of `plays` that a text could mean, in their order. Text that is not cards is an error.

    There are several if the text leaves out a suit, or what a joker stands for, and that matters.
    A play that is typed in full is the only match.
    """
    if is_pass(text):
        return [play for play in plays if play == PASS]
    typed = _typed_cards(text)
    matches = []
    for play in plays:
        size = (play & NATURALS).bit_count() + (play & JOKERS) // JOKER
        if play != PASS and size == len(typed):
            cards = _typed_cards(play_text(play))
            if sorted(cards) == sorted(typed):
                return [play]
            if _could_be(typed, cards):
                matches.append(play)
    return matches


def _could_be(typed: list[_Card], cards: list[_Card]) -> bool:
    """Whether each typed card can be paired with a card of its own."""
    left = list(cards)
    for each in typed:
        partner = next((card for card in left if each.could_be(card)), None)
        if partner is None:
            return False
        left.remove(partner)
    return True
