"""Cards and plays as text: `S5 H5 JK`, `S5 JK=S6 S7`, `pass`."""

import operator
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from daifugo.sim.engine.cards import (
    BELOW_THREE,
    JOKER,
    JOKERS,
    NATURALS,
    Cards,
    count,
    count_jokers,
)
from daifugo.sim.engine.plays import (
    PASS,
    Play,
    group,
    is_sequence,
    jokers_alone,
    run_from,
    sequence,
    shown,
)
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.records.stored_hands import hand_from_stored

SUITS = "SHDC"
RANKS = "-3456789TJQKA2+"  # From BELOW_THREE to ABOVE_TWO.
NOT_A_PLAY = 0
_LEAST_PLAY = 1 << 56  # But for a pass.
_STORED_BITS = 54
_CARDS = NATURALS | JOKERS

_NAMES = [suit + rank for rank in RANKS for suit in SUITS]  # By bit.
_BITS = {spelling: 1 << bit for bit, name in enumerate(_NAMES) for spelling in (name, name[::-1])}
_SPELLINGS = {
    **dict(zip("♠♥♦♣♤♡♢♧", SUITS * 2, strict=True)),
    **dict(zip(("スペード", "ハート", "ダイヤ", "クラブ"), SUITS, strict=True)),
    **dict.fromkeys(("JOKER", "ジョーカー", "🃏"), "JK"),
    **dict.fromkeys(("\ufe0e", "\ufe0f", "の"), ""),
    **dict.fromkeys(",、", " "),
    "10": "T",
    "パス": "PASS",
}
_SPELLING = re.compile("|".join(_SPELLINGS))


def _words(text: str) -> list[str]:
    plain = _SPELLING.sub(lambda m: _SPELLINGS[m[0]], unicodedata.normalize("NFKC", text).upper())
    return re.sub(r"\s*=\s*", "=", plain).split()


def _bit(word: str, text: str, allowed: int = NATURALS) -> Cards:
    if not _BITS.get(word, 0) & allowed:
        raise InputError(
            f"{shortened(word)} in {shortened(text)} is not a card. Write a suit (S, H, D, C) and "
            "a rank (3 to 9, T or 10, J, Q, K, A, 2), or JK, with spaces between cards."
        )
    return _BITS[word]


def parse_cards(text: str) -> Cards:
    """Cards from their names, such as `"S3 H10 JK"`."""
    words = _words(text)
    bits = [_bit(word, text) for word in words if word != "JK"]
    if len(set(bits)) < len(bits) or words.count("JK") > 2:
        raise InputError(f"{shortened(text)} has a card more often than a deck does.")
    return sum(bits) + words.count("JK") * JOKER


@lru_cache(maxsize=1 << 16)
def parse_play(text: str) -> Play:
    """A play from its text, or NOT_A_PLAY if the cards make none under any rules."""
    words = _words(text)
    if words == ["PASS"]:
        return PASS
    held = [_bit(word, text) for word in words if word.partition("=")[0] != "JK"]
    declared = [_bit(word[3:], text, allowed=-1) for word in words if word.startswith("JK=")]
    wild, places = len(words) - len(held), sum({*held, *declared})
    if wild > 2 or places.bit_count() < len(held) + len(declared):
        return NOT_A_PLAY
    if not held:
        return jokers_alone(wild) if wild and not declared else NOT_A_PLAY
    cards, start = sum(held) + wild * JOKER, places & -places
    step = (start.bit_length() - 1) // 4
    if places >> 4 * step < 16:
        return group(cards, BELOW_THREE + step, places >> 4 * step)
    if 3 <= len(words) <= len(RANKS) - step and places == run_from(start, len(words)):
        return sequence(cards, start)
    return NOT_A_PLAY


def _bits(word: int) -> list[int]:
    return [bit for bit in range(len(_NAMES)) if word >> bit & 1]


def _not_ours(value: object, what: str) -> InputError:
    return InputError(
        f"{shortened(value)} is not {what}. A hand from a run's columns, such as dealt, has other "
        "bits: read it with daifugo.hand_text, and parse_cards makes Cards of that text."
    )


def refuse_stored(cards: Cards) -> None:
    """Refuse a stored hand that has a 3. One without cannot be told from `Cards`."""
    # The lowest four bits are a play's rank, and a play shows a suit or has a joker.
    if cards & 15 and cards != PASS and 0 < cards < _LEAST_PLAY:
        raise _not_ours(cards, "Cards")


def cards_text(cards: Cards) -> str:
    """Cards by name, weakest first."""
    if not hasattr(cards, "__index__") or not 0 <= (cards := operator.index(cards)) < 1 << 63:
        raise _not_ours(cards, "Cards")
    refuse_stored(cards)
    names = [_NAMES[bit] for bit in _bits(cards & NATURALS)]
    return " ".join(names + ["JK"] * (cards // JOKER & 3))


def hand_text(stored: int) -> str:
    """The cards of a hand in a run's columns, such as `dealt`, by name and weakest first."""

    # A float may already have lost the lowest cards.
    if not hasattr(stored, "__index__") or not 0 <= stored < 1 << _STORED_BITS:
        raise InputError(
            f"{shortened(stored)} is not a stored hand, which is an integer of {_STORED_BITS} bits. "
            "For a strategy's Cards, use daifugo.strategies.cards_text."
        )
    return cards_text(hand_from_stored(operator.index(stored)))


@lru_cache(maxsize=1 << 16)
def play_text(play: Play) -> str:
    """A play as records and transcripts write it."""
    if play == PASS:
        return "pass"
    if play != NOT_A_PLAY and play < _LEAST_PLAY:
        raise _not_ours(play, "a play (cards_text names Cards)")
    places = run_from(shown(play), count(play)) if is_sequence(play) else shown(play)
    words = [
        _NAMES[bit] if (play & NATURALS) >> bit & 1 else f"JK={_NAMES[bit]}"
        for bit in _bits(places)
    ]
    plain = count_jokers(play) - sum(word.startswith("JK") for word in words)
    return " ".join(words + ["JK"] * plain)


def answer_text(answer: int) -> str:
    """Describe what a strategy gave as its play, which may be any integer."""
    try:
        if answer != NOT_A_PLAY and parse_play(play_text(answer)) == answer:
            return play_text(answer)
    except InputError:
        pass
    if answer and answer == answer & _CARDS:
        return f"the cards {cards_text(answer)}, not a play made of them"
    return f"{answer}, which is not a play"


def choice_text(answer: int) -> str:
    """The same for what it gave as a choice of cards."""
    if answer != answer & _CARDS:
        return f"{answer}, which is not cards (cards_of gives a play's)"
    return cards_text(answer) or "no cards"


def parse_ranks(ranks: str | Sequence[str | int]) -> list[int]:
    text = ranks if isinstance(ranks, str) else " ".join(map(str, ranks))
    for word in (words := _words(text)):
        if len(word) != 1 or word not in RANKS[1:-1]:
            raise InputError(
                f"{shortened(word)} is not a rank. Write 3 to 9, T or 10, J, Q, K, A or 2."
            )
    return [BELOW_THREE + RANKS.index(word) for word in words]


def named_text(named: int) -> str:
    """The ranks of an entry's `named`."""
    ranks = (named >> shift & 15 for shift in range(0, named.bit_length(), 4))
    return " ".join(RANKS[rank - BELOW_THREE] for rank in ranks)
