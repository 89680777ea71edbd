"""A shoe that is refilled for every round. A card is its rank: ace 1, up to king 13."""

from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel

from daifugo.sim.casino.options import MAX_DECKS
from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.records import Array, allocate
from daifugo.sim.engine.streams import Stream, draw_below, run_key, start, subkey
from daifugo.sim.rules.options import choices

RANKS = 13


class Shoe:
    """`cards[:left]` can be drawn, and `cards[left:full]` have been.

    `taken_from` has the position that each drawn card came from, so that draws can be undone.
    """

    stream: Stream
    full: int
    left: int
    cards: Annotated[Array[int], 4 * RANKS * MAX_DECKS]
    taken_from: Annotated[Array[int], 4 * RANKS * MAX_DECKS]


def new_shoe(decks: int) -> Array[Shoe]:
    shoes = allocate(Shoe)
    shoe = shoes[0]
    shoe.full = shoe.left = 4 * RANKS * decks
    shoe.cards[: shoe.full] = np.arange(shoe.full, dtype=np.int64) % RANKS + 1
    return shoes


def as_record(rules: BaseModel) -> Any:
    """The options as integers by name, for jitted code. A text value becomes its choice's index."""
    values = [
        choices(option, type(rules)).index(value) if isinstance(value, str) else value
        for option, value in rules
    ]
    return np.array([tuple(values)], [(option, np.int64) for option, _ in rules])


@jit
def _swap(shoe: Shoe, a: int, b: int) -> None:
    shoe.cards[a], shoe.cards[b] = shoe.cards[b], shoe.cards[a]


@jit
def _put_back(shoe: Shoe) -> None:
    """Undo every draw, so that no round depends on the one before."""
    while shoe.left < shoe.full:
        _swap(shoe, shoe.left, shoe.taken_from[shoe.left])
        shoe.left += 1


@jit
def begin_round(shoe: Shoe, seed: int, number: int) -> None:
    """Refill the shoe, and start the random stream that belongs to this seed and round."""
    _put_back(shoe)
    start(shoe.stream, subkey(run_key(seed), number))


@jit
def _take(shoe: Shoe, position: int) -> int:
    shoe.left -= 1
    shoe.taken_from[shoe.left] = position
    _swap(shoe, shoe.left, position)
    return shoe.cards[shoe.left]


@jit
def draw(shoe: Shoe) -> int:
    if shoe.left == 0:  # This needs a full table that splits many hands from one deck.
        _put_back(shoe)
    return _take(shoe, draw_below(shoe.stream, shoe.left))


@jit
def reshuffle_without(shoe: Shoe, card: int) -> None:
    """Refill the shoe, and take out one card of the given rank."""
    _put_back(shoe)
    _take(shoe, card - 1)  # A full shoe begins with the ranks in order.
