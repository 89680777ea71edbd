"""Going round the table, in whichever direction play now goes. Each answer is looked up."""

import numpy as np

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import popcount, unsigned
from daifugo.sim.engine.state import Seats, Table
from daifugo.sim.rules.options import MAX_PLAYERS

_SEAT = np.arange(MAX_PLAYERS, dtype=np.int64)
# _GAP[direction, start, seat] is how many seats lie between the two. The start itself comes last.
_GAP = np.array([(way * (_SEAT - _SEAT[:, None]) - 1) % MAX_PLAYERS for way in (1, -1)], np.int64)
# _IS_AMONG[seats, seat] is whether a set of seats holds that seat.
_IS_AMONG = (np.arange(1 << MAX_PLAYERS, dtype=np.int64)[:, None] >> _SEAT) & 1
# _NEXT[direction, start, seats] is the one of those seats that has the smallest gap.
_NEXT = np.where(_IS_AMONG, _GAP[:, :, None], MAX_PLAYERS).argmin(-1)
# _BETWEEN[direction, start, seat] is the set of seats that have a smaller gap than that one.
_BETWEEN = ((_GAP[:, :, None] < _GAP[..., None]) << _SEAT).sum(-1)
# _STEPS[direction, start, seats] holds the next seat, and the seats on the way to it.
_STEPS = np.stack([_NEXT, np.take_along_axis(_BETWEEN, _NEXT, -1)], -1).astype(np.uint8)


@jit
def next_seat(seats: Seats, start: int, backwards: int) -> tuple[int, Seats]:
    """The first of `seats` met after `start`, and the seats that are passed over to reach it."""
    step = _STEPS[unsigned(backwards), unsigned(start), unsigned(seats)]
    return int(np.int64(step[0])), int(np.int64(step[1]))


@jit
def turn_after(table: Table, seats: Seats, start: int) -> tuple[int, Seats]:
    """`next_seat`, in the direction that play now goes."""
    return next_seat(seats, start, table.backwards)


@jit
def seat_after(table: Table, seats: Seats, start: int) -> int:
    """The first of `seats` met after `start`."""
    return turn_after(table, seats, start)[0]


@jit
def seat_from(table: Table, seats: Seats, start: int) -> int:
    """The first of `seats` in turn order, beginning with `start` itself."""
    one_step_back = 2 * table.backwards - 1
    return seat_after(table, seats, (start + one_step_back) & 7)


@subroutine
def next_seats(table: Table, seats: Seats, start: int, number: int) -> Seats:
    """The first `number` of `seats` that are met after `start`, or all if there are fewer."""
    met = 0
    for _ in range(min(number, popcount(seats))):
        met |= 1 << seat_after(table, seats & ~met, start)
    return met
