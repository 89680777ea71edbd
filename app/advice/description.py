"""Reading the numbers and cards with which a player describes a position."""

import re
import unicodedata
from collections.abc import Set
from typing import Any

from daifugo.requests import AdviseRequest, Numbers
from daifugo.sim.engine.cards import Cards
from daifugo.sim.engine.state import DECK_SIZE
from daifugo.sim.errors import InputError, shortened, true_or_false, whole_number
from daifugo.sim.game import is_list, text_argument
from daifugo.sim.language import tr
from daifugo.sim.numerals import as_integer
from daifugo.sim.records.notation import cards_text
from daifugo.sim.records.typed_cards import cards_with_suits, read_cards


def _orders_given(described: AdviseRequest) -> dict[str, bool]:
    """Whether a revolution and a back are in force, for each that the player has stated."""
    stated = {"revolution": described.revolution, "jack_back": described.jack_back}
    return {name: value for name, value in stated.items() if value is not None}


def check_types(described: AdviseRequest) -> None:
    """Refuse a flag or a text of the wrong type. Numbers are checked as they are read."""
    for name, value in _orders_given(described).items():
        true_or_false(name, value)
    if described.lock is not None and not isinstance(described.lock, str):
        true_or_false("lock", described.lock)
    for name in ("hand", "top", "played", "gave", "got"):
        if not (name == "top" and described.top is None):
            text_argument(name, getattr(described, name))


def is_given(described: AdviseRequest, name: str) -> bool:
    value = getattr(described, name)
    if name in ("by", "seed"):  # Here 0 is an answer too.
        return value is not None
    return len(value) > 0 if is_list(value) else bool(value)


def typed_flags(described: AdviseRequest) -> dict[str, Any]:
    """The options that were given, as they are typed after `daifugo advise`."""
    flags = {name: value for name, value in described.flags().items() if is_given(described, name)}
    for name, value in flags.items():
        if name in ("left", "passed", "places", "previous"):
            flags[name] = ",".join(map(str, read_numbers(name, value, 0, DECK_SIZE)))
        elif isinstance(value, str):
            flags[name] = " ".join(value.split())
        elif name == "lock":
            flags[name] = True
    for name, is_in_force in _orders_given(described).items():
        flags[name if is_in_force else f"no_{name}"] = True
    return flags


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


def read_hand(described: AdviseRequest, deck: Cards) -> Cards:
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
