"""The network that scores a move.

    first  = relu(the sum of the features' rows)                64 numbers
    second = relu(SECOND_LAYER x first + bias)                  16 numbers
    score  = OUTPUT[head] . second + SHORTCUT[head] . first

Each input is 0 or 1, so summing rows is the first layer's matrix product. The position's rows are
summed once for a decision, and each move adds only its own, as in the NNUE networks of shogi and
chess. Scoring uses the weights rounded to 16-bit integers, which halves the memory to be read.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import jit, kernel
from daifugo.sim.compiler.native import unsigned
from daifugo.sim.compiler.records import Array, address_of, aligned_zeros
from daifugo.sim.compiler.vectors import (
    Vector,
    add,
    gate,
    layer_product,
    multiply,
    partial_dot,
    row_loader,
    scale,
    store,
    subtract,
    total_of,
)
from daifugo.strategies.learning.layout import (
    FIRST_FEATURE,
    HEADS,
    OUTPUT,
    ROWS,
    SECOND_LAYER,
    SECOND_WIDTH,
    SHORTCUT,
    WIDTH,
)
from daifugo.strategies.learning.moves import CHANGE_SLOT, Moves, row_of
from daifugo.strategies.learning.position import Rows

UNIT = 256  # The integer that stands for a weight of 1.
MAX_WEIGHT = 8.0
BIAS = HEADS  # Its place among the quarter rows at OUTPUT.
ROW_BYTES = 4 * WIDTH  # Of a row of floats.

integer_row = row_loader("int16", WIDTH)
quarter_row = row_loader("float32", SECOND_WIDTH)
_second_layer = layer_product(WIDTH, SECOND_WIDTH)


class Network:
    """The addresses of a `Matrices`' two arrays."""

    integers: int
    floats: int


class Activations:
    """The hidden layers of one scoring. Training keeps them for its gradient."""

    first: Annotated[Array[np.int16], WIDTH]
    second: Annotated[Array[np.float32], SECOND_WIDTH]


class Matrices:
    """A network's weights as it plays: all rows as integers, and the later layers' as floats too."""

    def __init__(self) -> None:
        self.integers = aligned_zeros((ROWS + 1, WIDTH), np.int16)  # The last row is EMPTY.
        self.floats = aligned_zeros((FIRST_FEATURE, WIDTH), np.float32)

    def take(self, weights: NDArray[np.float32]) -> None:
        _round(weights, self.integers, self.floats)

    def attach(self, network: Network) -> None:
        network.integers, network.floats = self.integers.ctypes.data, self.floats.ctypes.data


@kernel
def _round(
    weights: NDArray[np.float32], integers: NDArray[np.int16], floats: NDArray[np.float32]
) -> None:
    for row in range(ROWS):
        for unit in range(WIDTH):
            integers[row, unit] = _as_integer(weights[row, unit])
    for row in range(FIRST_FEATURE):
        for unit in range(WIDTH):
            floats[row, unit] = weights[row, unit]
    # `layer_product` reads the second layer by pairs of inputs.
    for output in range(SECOND_WIDTH):
        for unit in range(WIDTH):
            row, column = divmod(2 * (SECOND_WIDTH * (unit // 2) + output) + unit % 2, WIDTH)
            integers[SECOND_LAYER + row, column] = _as_integer(weights[SECOND_LAYER + output, unit])


@jit
def _as_integer(weight: np.float32) -> np.int32:
    in_range = min(max(weight, np.float32(-MAX_WEIGHT)), np.float32(MAX_WEIGHT))
    return np.int32(np.rint(in_range * np.float32(UNIT)))


@jit
def position_sum(network: Network, position: Rows) -> Vector:
    """Four sums run side by side, so that no addition waits for the one before."""
    weights, rows = network.integers, position.rows
    a, b = integer_row(weights, rows[0]), integer_row(weights, rows[1])
    c, d = integer_row(weights, rows[2]), integer_row(weights, rows[3])
    for n in range(4, position.count, 4):
        a = add(a, integer_row(weights, rows[unsigned(n)]))
        b = add(b, integer_row(weights, rows[unsigned(n + 1)]))
        c = add(c, integer_row(weights, rows[unsigned(n + 2)]))
        d = add(d, integer_row(weights, rows[unsigned(n + 3)]))
    return add(add(a, b), add(c, d))


@jit
def run_first_layer(
    network: Network, shared: Vector, moves: Moves, move: int, first_slot: int, kept: Activations
) -> None:
    """`shared` is the position's sum. The move's rows count from `first_slot` on."""
    weights, total = network.integers, shared
    for slot in range(first_slot, CHANGE_SLOT):
        total = add(total, integer_row(weights, row_of(moves, slot, move)))
    total = add(total, _change(weights, moves, CHANGE_SLOT, move))  # Most moves change one rank.
    for rank in range(1, moves.ranks_changed[unsigned(move)]):
        total = add(total, _change(weights, moves, CHANGE_SLOT + 4 * rank, move))
    store(address_of(kept), gate(total, total))


@jit
def _change(weights: int, moves: Moves, slot: int, move: int) -> Vector:
    """A rank's two rows after the move, less its two before."""
    held = integer_row(weights, row_of(moves, slot, move))
    group = integer_row(weights, row_of(moves, slot + 1, move))
    held_before = integer_row(weights, row_of(moves, slot + 2, move))
    group_before = integer_row(weights, row_of(moves, slot + 3, move))
    return subtract(add(held, group), add(held_before, group_before))


@jit
def run_later_layers(network: Network, head: int, kept: Activations) -> float:
    """The score, once `run_first_layer` has run."""
    integers, first = network.integers, integer_row(address_of(kept), 0)
    output = network.floats + ROW_BYTES * OUTPUT
    product = _second_layer(integers + 2 * WIDTH * SECOND_LAYER, address_of(kept))
    second = add(scale(product, 1 / UNIT**2), quarter_row(output, BIAS))
    second = gate(second, second)
    store(address_of(kept) + 2 * WIDTH, second)
    shortcut = scale(partial_dot(first, integer_row(integers, SHORTCUT + head)), 1 / UNIT**2)
    return total_of(add(multiply(second, quarter_row(output, head)), shortcut))
