"""What a person may mean by cards whose suits, or whose jokers' roles, are left out.

The cards at hand, or the legal plays, then decide. notation.py reads what is written in full.
"""

from collections.abc import Iterable

from daifugo.sim.engine.cards import JOKER, JOKERS, NATURALS, Cards
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.records.notation import RANKS, parse_play, play_text, size_of
from daifugo.sim.rules.card_names import SUITS, WrittenCard, standard_words, written_cards

WHOLE_DECK = NATURALS + 2 * JOKER


def _options(card: WrittenCard) -> Cards:
    """The natural cards that a written one could be."""
    suits = 1 << SUITS.index(card.suit) if card.suit else 0b1111
    return suits << (len(SUITS) * RANKS.index(card.rank))


def _typed_cards(text: str) -> list[WrittenCard]:
    """The cards of a text, those that say most first."""
    return sorted(written_cards(text), key=lambda card: (not card.suit, not card.rank))


def is_pass(text: str) -> bool:
    return standard_words(text) in (["PASS"], ["P"])


def read_suits(text: str) -> int:
    """One bit for each suit that a text names."""
    letters = "".join(standard_words(text))
    if set(letters) - set(SUITS):
        raise InputError(tr("{text} is not suits. Write S, H, D or C.", text=shortened(text)))
    return sum(1 << SUITS.index(letter) for letter in set(letters))


def cards_with_suits(text: str) -> Cards:
    """The natural cards that a text names in full. Set them aside before reading other texts."""
    return sum({_options(card) for card in _typed_cards(text) if card.suit and not card.is_joker})


def read_cards(text: str, among: Cards = WHOLE_DECK, *, scatter: bool = False) -> Cards:
    """The cards that a text names, out of `among`.

    A rank alone takes the first suit that is left. With `scatter`, every other rank takes the last,
    so that `3 4 5` does not become a sequence by chance.
    """
    left = among
    for card in _typed_cards(text):
        options = left & (JOKERS if card.is_joker else _options(card))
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
        if play != PASS and size_of(play) == len(typed):
            cards = _typed_cards(play_text(play))
            if sorted(cards) == sorted(typed):
                return [play]
            if _could_be(typed, cards):
                matches.append(play)
    return matches


def readings(text: str, plays: Iterable[Play]) -> list[Play]:
    """`matching_plays` of a text that gives every suit, so that only a plain joker is open."""
    as_written = parse_play(text)
    plays = list(plays)
    return [as_written] if as_written in plays else matching_plays(text, plays)


def which_reading(text: str, plays: Iterable[Play]) -> str:
    """The message for a text whose plain joker could be read as any of `plays`."""
    return tr(
        "The joker in {text} has several readings. Write one of: {plays}.",
        text=shortened(text),
        plays=", ".join(map(play_text, plays)),
    )


def _could_be(typed: list[WrittenCard], cards: list[WrittenCard]) -> bool:
    """Whether each typed card can be paired with a card of its own."""
    left = list(cards)
    for suit, rank, is_joker in typed:
        fitting = [card for card in left if suit in ("", card.suit) and rank in ("", card.rank)]
        partners = [card for card in fitting if card.is_joker == is_joker]
        if not partners:
            return False
        left.remove(partners[0])
    return True
