"""The network that scores a move, and its gradient.

    first  = relu(the sum of the features' rows)                64 numbers
    second = relu(SECOND_LAYER x first + bias)                  16 numbers
    score  = OUTPUT[head] . second + SHORTCUT[head] . first

Each input is 0 or 1, so summing rows is the first layer's matrix product. The position's rows are
summed once for a decision, and each move adds only its own, as in the NNUE networks of shogi and
chess. Scoring uses the weights rounded to 16-bit integers, which halves the memory to be read.
Training keeps them as floats too, and treats the rounding as if it were not there.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.native import unsigned
from daifugo.sim.compiler.records import Array, address_of, aligned_zeros
from daifugo.sim.compiler.simd import (
    Vector,
    add,
    add_to,
    dot,
    gate,
    layer_product,
    row_loader,
    scale,
    scaled_floats,
    store,
    subtract,
    whole_dot,
)
from daifugo.strategies.learning.layout import (
    HEADS,
    OUTPUT,
    ROWS,
    SECOND_LAYER,
    SECOND_WIDTH,
    SHORTCUT,
    WIDTH,
    Features,
)

UNIT = 256  # The integer that stands for a weight of 1.
MAX_WEIGHT = 8.0
BIAS = HEADS  # Its place among the quarter rows at OUTPUT.
_ROW_BYTES, _QUARTER_BYTES = 4 * WIDTH, 4 * SECOND_WIDTH

_whole_row = row_loader("int16", WIDTH)
_row = row_loader("float32", WIDTH)
_quarter_row = row_loader("float32", SECOND_WIDTH)
_second_layer = layer_product(WIDTH, SECOND_WIDTH)


class Network:
    """The addresses of matrices that all have the rows of layout.py."""

    integers: int
    floats: int
    gradient: int  # Only training has one.


class Activations:
    """The hidden layers of one scoring, kept for its gradient."""

    first: Annotated[Array[np.int16], WIDTH]
    second: Annotated[Array[np.float32], SECOND_WIDTH]


class Matrices:
    """A network's weights in both forms. Training updates the two together."""

    def __init__(self, weights: NDArray[np.floating]) -> None:
        self.floats = aligned_zeros((ROWS, WIDTH), np.float32)
        self.integers = aligned_zeros((ROWS, WIDTH), np.int16)
        self.floats[:] = np.clip(weights, -MAX_WEIGHT, MAX_WEIGHT)
        self.integers[:] = np.rint(self.floats * UNIT)
        self.arrange_second_layer()

    def arrange_second_layer(self) -> None:
        """Reorder its newly rounded rows by pairs of inputs, as `layer_product` reads them."""
        rows = self.integers[SECOND_LAYER : SECOND_LAYER + SECOND_WIDTH]
        by_pair = rows.reshape(SECOND_WIDTH, WIDTH // 2, 2).transpose(1, 0, 2)
        rows[:] = by_pair.reshape(rows.shape)

    def attach(self, network: Network) -> None:
        network.integers, network.floats = self.integers.ctypes.data, self.floats.ctypes.data


@jit
def position_sum(network: Network, features: Features) -> Vector:
    """The sum of the rows of a list that removes none."""
    total = _whole_row(network.integers, int(features.added[0]))
    for n in range(1, features.added_count):
        total = add(total, _whole_row(network.integers, int(features.added[unsigned(n)])))
    return total


@jit
def score(network: Network, shared: Vector, move: Features, head: int, kept: Activations) -> float:
    """`shared` is the position's sum, and `move` has the features that differ from it."""
    run_first_layer(network, shared, move, kept)
    return run_later_layers(network, head, kept)


@jit
def run_first_layer(network: Network, shared: Vector, move: Features, kept: Activations) -> None:
    """The first half of `score`."""
    total = add(shared, position_sum(network, move))
    for n in range(move.removed_count):
        total = subtract(total, _whole_row(network.integers, int(move.removed[unsigned(n)])))
    store(address_of(kept), gate(total, total))


@jit
def run_later_layers(network: Network, head: int, kept: Activations) -> float:
    """The second half of `score`."""
    integers, floats, first = network.integers, network.floats, _whole_row(address_of(kept), 0)
    output = floats + _ROW_BYTES * OUTPUT
    product = _second_layer(integers + 2 * WIDTH * SECOND_LAYER, address_of(kept))
    second = add(scale(product, 1 / UNIT**2), _quarter_row(output, BIAS))
    second = gate(second, second)
    store(address_of(kept) + 2 * WIDTH, second)
    shortcut = whole_dot(first, _whole_row(integers, SHORTCUT + head)) * (1 / UNIT**2)
    return dot(second, _quarter_row(output, head)) + shortcut


@jit
def backpropagate(network: Network, head: int, kept: Activations, slope: float) -> Vector:
    """Add `slope` times a score's gradient to the later layers', and give that of the rows' sum."""
    floats, gradient = network.floats, network.gradient
    first = scaled_floats(_whole_row(address_of(kept), 0), 1 / UNIT)
    second = _quarter_row(address_of(kept) + 2 * WIDTH, 0)
    add_to(gradient + _ROW_BYTES * (SHORTCUT + head), scale(first, slope))
    first_slopes = scale(_row(floats, SHORTCUT + head), slope)

    output, output_gradient = floats + _ROW_BYTES * OUTPUT, gradient + _ROW_BYTES * OUTPUT
    add_to(output_gradient + _QUARTER_BYTES * head, scale(second, slope))
    second_slopes = gate(scale(_quarter_row(output, head), slope), second)
    add_to(output_gradient + _QUARTER_BYTES * BIAS, second_slopes)
    store(address_of(kept) + 2 * WIDTH, second_slopes)  # The activations are needed no more.
    for unit in range(SECOND_WIDTH):
        unit_slope = float(kept.second[unit])
        if unit_slope != 0:
            add_to(gradient + _ROW_BYTES * (SECOND_LAYER + unit), scale(first, unit_slope))
            first_slopes = add(first_slopes, scale(_row(floats, SECOND_LAYER + unit), unit_slope))
    return gate(first_slopes, first)


@jit
def no_slopes(network: Network) -> Vector:
    """A row of zeros, to sum gradients in."""
    return scale(_row(network.floats, 0), 0.0)


@jit
def add_to_rows(network: Network, features: Features, slopes: Vector) -> None:
    """Pass the gradient of the rows' sum on to the rows."""
    for n in range(features.added_count):
        add_to(network.gradient + _ROW_BYTES * int(features.added[unsigned(n)]), slopes)
    for n in range(features.removed_count):
        row = int(features.removed[unsigned(n)])
        add_to(network.gradient + _ROW_BYTES * row, scale(slopes, -1.0))
