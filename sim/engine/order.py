"""Going round the table, in whichever direction play now goes. Each answer is looked up."""

import numpy as np

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.native import unsigned
from daifugo.sim.engine.state import Seats, Table
from daifugo.sim.rules.options import MAX_PLAYERS

_SEAT = np.arange(MAX_PLAYERS)
# By direction, start and seat: how many seats lie between the two. The start itself comes last.
_GAP = np.array([(way * (_SEAT - _SEAT[:, None]) - 1) % MAX_PLAYERS for way in (1, -1)])
_IS_AMONG = np.arange(1 << MAX_PLAYERS)[:, None] >> _SEAT & 1
_NEXT = np.where(_IS_AMONG, _GAP[:, :, None], MAX_PLAYERS).argmin(-1)
_BETWEEN = ((_GAP[:, :, None] < _GAP[..., None]) << _SEAT).sum(-1)
# By direction, start and a set of seats: the first of them, and the seats on the way to it.
_STEPS = np.stack([_NEXT, np.take_along_axis(_BETWEEN, _NEXT, -1)], -1).astype(np.uint8)


@jit
def next_seat(seats: Seats, start: int, backwards: int) -> tuple[int, Seats]:
    step = _STEPS[unsigned(backwards), unsigned(start), unsigned(seats)]
    return int(np.int64(step[0])), int(np.int64(step[1]))


@jit
def turn_after(table: Table, seats: Seats, start: int) -> tuple[int, Seats]:
    """The first of `seats` met after `start`, and the seats passed over."""
    return next_seat(seats, start, table.backwards)


@jit
def seat_after(table: Table, seats: Seats, start: int) -> int:
    return turn_after(table, seats, start)[0]


@jit
def seat_from(table: Table, seats: Seats, start: int) -> int:
    """The same, but `start` comes first."""
    return seat_after(table, seats, start + 2 * table.backwards - 1 & 7)
