"""The network that scores a play. It has one hidden layer, with the ReLU activation.

    hidden = the sum of the rows of weights that the features name (see features.py)
    output = max(hidden, 0) . row 0

The inputs are one-hot, so summing rows is the first layer's matrix product. The table's rows are
summed once for all the plays of a decision. Throughout, `weights` is the address of row 0.
"""

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.records import Array
from daifugo.sim.compiler.vectors import Vector, add, gate, multiply, row_loader, total_of
from daifugo.strategies import Cards, Play, View, count
from daifugo.strategies.learning.format1.features import play_features
from daifugo.strategies.learning.policy import NO_PLAY

WIDTH = 32
OUTPUT_ROW = 0
row = row_loader("float32", WIDTH)


@jit
def sum_rows(weights: int, features: Array[int], size: int) -> Vector:
    """The sum of the rows that the first `size` features name."""
    total = row(weights, features[0])
    for n in range(1, size):
        total = add(total, row(weights, features[n]))
    return total


@jit
def relu(hidden: Vector) -> Vector:
    return gate(hidden, hidden)


@jit
def output(weights: int, hidden: Vector) -> float:
    """The network's output, given the hidden layer before its activation."""
    return total_of(multiply(relu(hidden), row(weights, OUTPUT_ROW)))


@jit
def play_logit(
    view: View,
    weights: int,
    table_sum: Vector,
    possibly_held: Cards,
    play: Play,
    scratch: Array[int],
) -> float:
    """A play's score. The softmax of a decision's scores gives the chance of each play.

    `table_sum` is the sum of the table's rows. The play's features overwrite `scratch`.
    """
    size = play_features(view, possibly_held, play, scratch)
    return output(weights, add(table_sum, sum_rows(weights, scratch, size)))


@jit
def obvious_play(view: View, plays: Array[Play]) -> Play:
    """A play that needs no network: one that goes out validly, or the only one. Else NO_PLAY."""
    for play in plays:
        goes_out = (
            view.would_go_out(play) if view.may_go_out_early else count(play) == count(view.hand)
        )
        if goes_out and not view.would_foul_out(play):
            return play
    return plays[0] if len(plays) == 1 else NO_PLAY
