"""Cards and plays as text: `S5 H5 JK`, `S5 JK=S6 S7`, `pass`."""

import operator
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache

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
from daifugo.sim.language import tr
from daifugo.sim.records.stored_hands import hand_from_stored
from daifugo.sim.rules.card_names import (
    SUITS,
    WrittenCard,
    not_a_card,
    standard_words,
    written_cards,
)

RANKS = "-3456789TJQKA2+"  # A joker may stand just below 3 or just above 2, written - and +.
NOT_A_PLAY = 0
_MIN_PLAY = 1 << 56  # Every play but a pass shows a suit or has a joker, so it is at least this.
_RANK_MASK = 0b1111  # A rank's number takes four bits.
_ALL_SUITS = 0b1111  # The cards of one rank take a bit for each suit.
_STORED_BITS = 54
_CARDS = NATURALS | JOKERS
# The deck in pieces of three ranks. A piece has few enough subsets to keep the text of each.
_PIECES = [NATURALS & (0xFFF << shift) for shift in range(0, NATURALS.bit_length(), 12)]

_NAMES = [suit + rank for rank in RANKS for suit in SUITS]  # A card's index is its bit.
_BITS = {name: 1 << bit for bit, name in enumerate(_NAMES)}
_STANDARD = {name: bit for name, bit in _BITS.items() if bit & NATURALS} | {"JK": JOKER}


def _cards_in_full(text: str) -> list[WrittenCard]:
    """The cards of a text in which no suit is left out."""
    cards = written_cards(text)
    for card in cards:
        if card.rank and not card.suit:
            raise not_a_card(card.rank, text)
    return cards


def parse_cards(text: str) -> Cards:
    """Cards from their names, such as `"S3 H10 JK"`."""
    with suppress(KeyError, AttributeError):  # Most text is in the standard spelling already.
        cards = sum(map(_STANDARD.__getitem__, names := text.split()))
        has_both_jokers = names.count("JK") == 2  # They share one bit.
        if cards.bit_count() + has_both_jokers == len(names):  # No card is repeated.
            return cards
    written = _cards_in_full(text)
    if declared := [card for card in written if card.is_joker and card.rank]:
        raise not_a_card(f"JK={declared[0].name}", text)
    bits = [_BITS[card.name] for card in written if not card.is_joker]
    jokers = len(written) - len(bits)
    if len(set(bits)) < len(bits) or jokers > 2:
        raise InputError(tr("{text} has a card more often than a deck does.", text=shortened(text)))
    return sum(bits) + jokers * JOKER


@lru_cache(maxsize=1 << 16)
def parse_play(text: str) -> Play:
    """A play from its text, or NOT_A_PLAY if the cards make none under any rules.

    A plain joker is read as part of a group. `typed_cards.readings` finds what else it could be.
    """
    if standard_words(text) == ["PASS"]:
        return PASS
    written = _cards_in_full(text)
    naturals = [_BITS[card.name] for card in written if not card.is_joker]
    declared = [_BITS[card.name] for card in written if card.is_joker and card.rank]
    jokers = len(written) - len(naturals)
    represented = sum({*naturals, *declared})
    has_repeats = represented.bit_count() < len(naturals) + len(declared)
    if jokers > 2 or has_repeats:
        return NOT_A_PLAY
    if not naturals:
        return jokers_alone(jokers) if jokers and not declared else NOT_A_PLAY

    cards = sum(naturals) + jokers * JOKER
    lowest_card = represented & -represented
    rank_index = (lowest_card.bit_length() - 1) // len(SUITS)
    from_lowest_rank = represented >> (len(SUITS) * rank_index)
    if from_lowest_rank <= _ALL_SUITS:  # No card is of a higher rank.
        return group(cards, BELOW_THREE + rank_index, from_lowest_rank)
    length_fits = 2 <= len(written) <= len(RANKS) - rank_index
    if length_fits and represented == run_from(lowest_card, len(written)):
        return sequence(cards, lowest_card)
    return NOT_A_PLAY


@lru_cache(maxsize=1 << 12)
def size_of(cards: Cards) -> int:
    """As the engine's `count`, for cards or a play, with no compiled code to load."""
    return (cards & NATURALS).bit_count() + (cards & JOKERS) // JOKER


def _card_bits(cards: Cards) -> list[int]:
    """The position of each card's bit, weakest first."""
    bits = []
    cards &= (1 << len(_NAMES)) - 1
    while cards:
        lowest = cards & -cards
        bits.append(lowest.bit_length() - 1)
        cards -= lowest
    return bits


def _stored_hand_hint() -> str:
    return tr(
        "A hand from a run's columns, such as dealt, has other "
        "bits: read it with daifugo.hand_text, and parse_cards makes Cards of that text."
    )


def _not_cards(value: object) -> InputError:
    return InputError(
        tr("{value} is not Cards. {hint}", value=shortened(value), hint=_stored_hand_hint())
    )


def refuse_stored(cards: Cards) -> None:
    """Refuse a stored hand that has a 3. One without cannot be told from `Cards`."""
    # A stored hand keeps its 3s in the lowest four bits. Cards leave those empty, and a play keeps
    # its rank there.
    if (cards & _RANK_MASK) and cards != PASS and 0 < cards < _MIN_PLAY:
        raise _not_cards(cards)


@cache
def _piece_text(cards: Cards) -> str:
    """Each card's name, with a space after it."""
    return "".join(f"{_NAMES[bit]} " for bit in _card_bits(cards))


def cards_text(cards: Cards) -> str:
    """Cards by name, weakest first."""
    if not hasattr(cards, "__index__") or not 0 <= (cards := operator.index(cards)) < 1 << 63:
        raise _not_cards(cards)
    refuse_stored(cards)
    naturals = "".join([_piece_text(cards & piece) for piece in _PIECES])
    jokers = (cards & JOKERS) // JOKER
    return (naturals + "JK " * jokers).rstrip()


def hand_text(stored: int) -> str:
    """The cards of a hand in a run's columns, such as `dealt`, by name and weakest first."""

    # A float may already have lost the lowest cards.
    if not hasattr(stored, "__index__") or not 0 <= stored < 1 << _STORED_BITS:
        raise InputError(
            tr(
                "{value} is not a stored hand, which is an integer of {bits} bits. "
                "For a strategy's Cards, use daifugo.strategies.cards_text.",
                value=shortened(stored),
                bits=_STORED_BITS,
            )
        )
    return cards_text(hand_from_stored(operator.index(stored)))


@lru_cache(maxsize=1 << 16)
def play_text(play: Play) -> str:
    """A play as records and transcripts write it."""
    if play == PASS:
        return "pass"
    if play != NOT_A_PLAY and play < _MIN_PLAY:
        raise InputError(
            tr(
                "{value} is not a play (cards_text names Cards). {hint}",
                value=shortened(play),
                hint=_stored_hand_hint(),
            )
        )
    represented = run_from(shown(play), count(play)) if is_sequence(play) else shown(play)
    tokens = [
        _NAMES[bit] if play & NATURALS & (1 << bit) else f"JK={_NAMES[bit]}"
        for bit in _card_bits(represented)
    ]
    undeclared = count_jokers(play) - sum(token.startswith("JK") for token in tokens)
    return " ".join(tokens + ["JK"] * undeclared)


def answer_text(answer: int) -> str:
    """Describe what a strategy gave as its play, which may be any integer."""
    try:
        if answer != NOT_A_PLAY and parse_play(play_text(answer)) == answer:
            return play_text(answer)
    except InputError:
        pass
    if answer and answer == (answer & _CARDS):
        return tr("the cards {cards}, not a play made of them", cards=cards_text(answer))
    return tr("{answer}, which is not a play", answer=answer)


def choice_text(answer: int) -> str:
    """Describe what a strategy gave as its choice of cards, which may be any integer."""
    if answer != (answer & _CARDS):
        return tr("{answer}, which is not cards (cards_of gives a play's)", answer=answer)
    return cards_text(answer) or tr("no cards")


def parse_ranks(ranks: str | Sequence[str | int]) -> list[int]:
    """The engine's numbers for ranks such as `"3 10 K"` or `[3, "K"]`."""
    text = ranks if isinstance(ranks, str) else " ".join(map(str, ranks))
    for token in (tokens := standard_words(text)):
        if len(token) != 1 or token not in RANKS[1:-1]:
            raise InputError(
                tr(
                    "{rank} is not a rank. Write 3 to 9, T or 10, J, Q, K, A or 2.",
                    rank=shortened(token),
                )
            )
    return [BELOW_THREE + RANKS.index(token) for token in tokens]


def named_text(named: int) -> str:
    """The ranks that a Qボンバー named. `named` has four bits for each, the first lowest."""
    ranks = ((named >> shift) & _RANK_MASK for shift in range(0, named.bit_length(), 4))
    return " ".join(RANKS[rank - BELOW_THREE] for rank in ranks)
