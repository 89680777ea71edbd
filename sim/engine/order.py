"""Going round the table, in whichever direction play now goes."""

import numpy as np

from daifugo.sim.compiler.jit import jit
from daifugo.sim.engine.bits import next_seat, seats_before
from daifugo.sim.engine.state import Seats, Table

_MIRRORED = np.array([int(f"{seats:08b}"[::-1], 2) for seats in range(256)], np.int16)


@jit
def _mirrored(seats: Seats) -> Seats:
    return int(_MIRRORED[seats & 0xFF])


@jit
def first_seat(seats: Seats, start: int, step: int, backwards: int) -> int:
    """The first of `seats` from `step` (0 or 1) seats past `start`."""
    if backwards:
        return 7 - next_seat(_mirrored(seats), 7 - start + step)
    return next_seat(seats, start + step)


@jit
def seat_from(table: Table, seats: Seats, start: int) -> int:
    return first_seat(seats, start, 0, table.backwards)


@jit
def seat_after(table: Table, seats: Seats, start: int) -> int:
    return first_seat(seats, start, 1, table.backwards)


@jit
def seats_until(table: Table, seats: Seats, start: int) -> Seats:
    """The seats met after `start` before any of `seats`. If there are none, all."""
    if table.backwards:
        return _mirrored(seats_before(_mirrored(seats), 8 - start))
    return seats_before(seats, start + 1)
