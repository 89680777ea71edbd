"""A shoe that is whole again for every round. A card is its rank: ace 1, up to king 13."""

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
    stream: Stream
    full: int
    left: int
    cards: Annotated[Array[int], 4 * RANKS * MAX_DECKS]
    taken_from: Annotated[Array[int], 4 * RANKS * MAX_DECKS]


def new_shoe(decks: int) -> Array[Shoe]:
    shoes = allocate(Shoe)
    shoe = shoes[0]
    shoe.full = shoe.left = 4 * RANKS * decks
    shoe.cards[: shoe.full] = np.arange(shoe.full) % RANKS + 1
    return shoes


def as_record(rules: BaseModel) -> Any:
    """Options by name, for jitted code. A word is its position among the choices."""
    values = (choices(k, type(rules)).index(v) if isinstance(v, str) else v for k, v in rules)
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
    _put_back(shoe)
    start(shoe.stream, subkey(run_key(seed), number))


@jit
def _take(shoe: Shoe, at: int) -> int:
    shoe.left -= 1
    shoe.taken_from[shoe.left] = at
    _swap(shoe, shoe.left, at)
    return shoe.cards[shoe.left]


@jit
def draw(shoe: Shoe) -> int:
    if shoe.left == 0:  # Only a full table, splitting wildly from one deck, could come near this.
        _put_back(shoe)
    return _take(shoe, draw_below(shoe.stream, shoe.left))


@jit
def reshuffle_without(shoe: Shoe, card: int) -> None:
    _put_back(shoe)
    _take(shoe, card - 1)
