"""Every turn of some games, as text that needs no engine to be read."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import kernel
from daifugo.sim.compiler.records import Array, allocate
from daifugo.sim.engine.bits import next_seat
from daifugo.sim.engine.events import event_names
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.engine.state import State
from daifugo.sim.notation import play_text
from daifugo.sim.runner import arrow


class Turn:
    seat: int
    play: Play
    events: int


@kernel
def _spell_out(states: Array[State], turns: Array[Turn]) -> None:
    """A history holds the plays, and who passed on each. They passed in turn order."""
    n = 0
    for state in states:
        for entry in state.table.history[: state.table.history_size]:
            turn = turns[n]
            turn.seat, turn.play, turn.events = entry.seat, entry.play, entry.events
            n += 1
            seat, passes = entry.seat, entry.passes
            while passes:
                seat = next_seat(passes, seat + 1)
                passes ^= 1 << seat
                turns[n].seat, turns[n].play = seat, PASS
                n += 1


def _texts(values: NDArray[np.int64], text: Callable[[int], str]) -> pa.Array:
    coded = arrow.numbers(values).dictionary_encode()
    return arrow.strings([text(value) for value in coded.dictionary.to_pylist()]).take(
        coded.indices
    )


def recorded_turns(states: Any) -> pa.Array:
    ends = np.cumsum([0, *states["table"]["turns"]], dtype=np.int32)
    turns: Any = allocate(Turn, int(ends[-1]))
    _spell_out(states, turns)
    fields = {
        "seat": arrow.numbers(turns.seat.astype(np.int8)),
        "play": _texts(turns.play, play_text),
        "events": _texts(turns.events, lambda events: " ".join(event_names(events))),
    }
    structs = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    return pa.ListArray.from_arrays(arrow.numbers(ends), structs)
