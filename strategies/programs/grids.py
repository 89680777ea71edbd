"""The contest's protocol, version 20070: big-endian integers, and grids of 8 by 15 of them.

In a grid of cards, rows 0 to 3 are the suits and the columns are the ranks. A cell holds NATURAL
for that card, or JOKER for a joker that stands for it. Row 4 is for a joker that stands for none.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.records.notation import RANKS
from daifugo.sim.rules.card_names import SUITS

Grid: TypeAlias = NDArray[Any]
VERSION = 20070
NATURAL, JOKER = 1, 2
REFUSED, ACCEPTED = 8, 9
NEXT_TURN, GAME_OVER, MATCH_OVER = range(3)
INTEGER, SHAPE, _JOKER_ROW = np.dtype(">i4"), (8, 15), 4


def blank() -> Grid:
    return np.zeros(SHAPE, INTEGER)


def greeting(name: str) -> Grid:
    grid, letters = blank(), list(name.encode("ascii", "replace")[:14])
    grid[0, 0], grid[1, : len(letters)] = VERSION, letters
    return grid


def grid_text(grid: Grid) -> str:
    """A grid's cards as text. A joker stands for its cell's card only among other cards."""
    cells = [(row, column) for column in range(15) for row in range(5) if grid[row, column]]
    tokens = []
    for row, column in cells:
        if row == _JOKER_ROW or (grid[row, column] == JOKER and len(cells) == 1):
            tokens.append("JK")
        elif grid[row, column] == JOKER:
            tokens.append(f"JK={SUITS[row]}{RANKS[column]}")
        else:
            tokens.append(SUITS[row] + RANKS[column])
    return " ".join(tokens)


def text_grid(text: str, is_play: bool) -> Grid:
    """The grid for a play, or with `is_play` False for the cards given in the exchange."""
    grid, column = blank(), 1
    for token in text.replace("pass", "").split():
        if is_play and text == "JK":
            grid[0, 14] = JOKER  # A lone joker is played as a spade above the 2.
        elif token == "JK":
            grid[_JOKER_ROW, column if is_play else 1] = JOKER
        else:
            column = RANKS.index(token[-1])
            grid[SUITS.index(token[-2]), column] = JOKER if token.startswith("JK") else NATURAL
    return grid


def held_text(grid: Grid) -> str:
    """A grid's cards as a hand has them, whatever a joker stands for."""
    return " ".join(token.partition("=")[0] for token in grid_text(grid).split())
