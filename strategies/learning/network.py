"""The network: the rows of a position's features are summed, cut off at 0, and weighed by row 0."""

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.records import Array
from daifugo.sim.compiler.vectors import Vector, add, dot, gate, row
from daifugo.strategies import Cards, Play, View, count
from daifugo.strategies.learning.features import of_play


@jit
def summed(weights: int, features: Array[int], size: int) -> Vector:
    total = row(weights, features[0])
    for n in range(1, size):
        total = add(total, row(weights, features[n]))
    return total


@jit
def output(weights: int, hidden: Vector) -> float:
    return dot(gate(hidden, hidden), row(weights, 0))


@jit
def obvious(view: View, plays: Array[Play]) -> Play:
    """The only play, or one that goes out validly; else 0. The network is not asked about these."""
    for play in plays:
        if count(play) == count(view.hand) and not view.would_foul(play):
            return play
    return plays[0] if len(plays) == 1 else 0


@jit
def score_of(
    view: View, weights: int, shared: Vector, rivals: Cards, play: Play, features: Array[int]
) -> float:
    """A play's log-odds. `shared` is the sum for the table, and `features` is scratch."""
    return output(
        weights, add(shared, summed(weights, features, of_play(view, rivals, play, features)))
    )
