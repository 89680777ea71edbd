"""A position as its player describes it, and the reading of its numbers and cards."""

import re
import unicodedata
from collections.abc import Sequence, Set
from dataclasses import dataclass

from daifugo.sim.engine.cards import JOKER, NATURALS, Cards
from daifugo.sim.engine.state import DECK_SIZE
from daifugo.sim.errors import InputError, shortened, true_or_false, whole_number
from daifugo.sim.game import is_list, text_argument
from daifugo.sim.language import tr
from daifugo.sim.numerals import as_integer
from daifugo.sim.records.notation import cards_text
from daifugo.sim.records.typed_cards import cards_with_suits, read_cards

Numbers = str | int | Sequence[int]


@dataclass(frozen=True)
class Description:
    """`advise` explains the fields. The player is 0, and the others count on in turn order."""

    hand: str
    left: Numbers
    top: str | None
    played: str
    by: int | None
    passed: Numbers
    revolution: bool | None
    jack_back: bool
    lock: bool | str
    rank_lock: bool
    places: Numbers
    previous: Numbers
    gave: str
    got: str
    exchange: bool

    def check_types(self) -> None:
        """Refuse a flag or a text of the wrong type. Numbers are checked as they are read."""
        for name in ("jack_back", "rank_lock", "exchange"):
            true_or_false(name, getattr(self, name))
        if self.revolution is not None:
            true_or_false("revolution", self.revolution)
        if self.lock is not None and not isinstance(self.lock, str):
            true_or_false("lock", self.lock)
        for name in ("hand", "top", "played", "gave", "got"):
            if not (name == "top" and self.top is None):
                text_argument(name, getattr(self, name))

    def flags(self) -> dict[str, object]:
        """The options of `daifugo advise` that give this description, for `command_words`."""
        flags: dict[str, object] = {}
        for name, value in vars(self).items():
            if name == "revolution" and value is not None:
                flags["revolution" if value else "no_revolution"] = True
            elif not self.has(name):
                continue
            elif name in ("left", "passed", "places", "previous"):
                flags[name] = ",".join(map(str, read_numbers(name, value, 0, DECK_SIZE)))
            elif isinstance(value, str):
                flags[name] = " ".join(value.split())
            else:
                flags[name] = value if name == "by" else True
        return flags

    def has(self, name: str) -> bool:
        """Whether a field was given."""
        value = getattr(self, name)
        if name == "by":  # Player 0 is an answer too.
            return value is not None
        return len(value) > 0 if is_list(value) else bool(value)


def size(cards: Cards) -> int:
    """As the engine's `count`, with no compiled code to load."""
    return (cards & NATURALS).bit_count() + cards // JOKER % 4


def read_numbers(name: str, given: Numbers, low: int, high: int) -> list[int]:
    """Whole numbers, from a list or from text such as `5,7,3`."""
    values: list[object]
    if isinstance(given, str):
        words = re.findall(r"[^\s,、・/\[\]]+", unicodedata.normalize("NFKC", given))
        values = [word if as_integer(word) is None else as_integer(word) for word in words]
    else:
        values = list(given) if is_list(given) or isinstance(given, Set) else [given]
    return [whole_number(name, value, low, high) for value in values]


def require_length(name: str, numbers: list[int], length: int, players: int) -> None:
    if len(numbers) != length:
        raise InputError(
            tr(
                "These rules have {players} players, so {name} needs {length} numbers, not {given}.",
                players=players,
                name=name,
                length=length,
                given=shortened(numbers),
            )
        )


def read_hand(described: Description, deck: Cards) -> Cards:
    """A rank with no suit avoids the cards that are named in full elsewhere."""
    own, elsewhere = cards_with_suits(described.hand), 0
    for name in ("top", "played", "gave"):
        named = cards_with_suits(getattr(described, name) or "")
        if missing := (named | own) & ~deck:
            raise InputError(tr("These rules' deck has no {cards}.", cards=cards_text(missing)))
        if named & own:
            raise InputError(
                tr(
                    "{cards} cannot be both in hand and in {name}.",
                    cards=cards_text(named & own),
                    name=name,
                )
            )
        elsewhere |= named
    hand = read_cards(described.hand, deck - elsewhere, scatter=True)
    if not hand:
        raise InputError(tr("The hand has no cards."))
    return hand
