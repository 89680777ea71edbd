"""Every turn of some games, as text that needs no engine to be read."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import kernel
from daifugo.sim.compiler.records import Array, allocate
from daifugo.sim.engine.cards import Cards
from daifugo.sim.engine.events import NINE_REVERSE, event_names
from daifugo.sim.engine.order import next_seat
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.engine.state import State
from daifugo.sim.records.notation import cards_text, named_text, play_text
from daifugo.sim.runner import arrow


class Turn:
    seat: int
    play: Play
    events: int
    passed_on: Cards
    discarded: Cards
    named: int


@kernel
def _spell_out(states: Array[State], turns: Array[Turn]) -> None:
    """A history holds the plays, and who passed on each. They passed in turn order."""
    n = 0
    for state in states:
        backwards = 0
        for made in range(state.table.history_size):
            entry, turn = state.table.history[made], turns[n]
            turn.seat, turn.play, turn.events = entry.seat, entry.play, entry.events
            turn.passed_on, turn.discarded, turn.named = (
                state.passed_on[made],
                entry.discarded,
                entry.named,
            )
            if made == 0:
                turn.events |= state.table.opening_events
            n += 1
            backwards ^= entry.events & NINE_REVERSE != 0
            seat, passes = entry.seat, entry.passes
            while passes:
                seat, _ = next_seat(passes, seat, backwards)
                passes ^= 1 << seat
                turns[n].seat, turns[n].play = seat, PASS
                n += 1


def _texts(values: NDArray[np.int64], text: Callable[[int], str]) -> pa.Array:
    coded = arrow.numbers(values).dictionary_encode()
    return arrow.strings([text(value) for value in coded.dictionary.to_pylist()]).take(
        coded.indices
    )


def recorded_turns(states: Any, turns_taken: NDArray[np.int16]) -> pa.Array:
    ends = np.cumsum([0, *turns_taken], dtype=np.int32)
    turns: Any = allocate(Turn, int(ends[-1]))
    _spell_out(states, turns)
    fields = {
        "seat": arrow.numbers(turns.seat.astype(np.int8)),
        "play": _texts(turns.play, play_text),
        "events": _texts(turns.events, lambda events: " ".join(event_names(events))),
        "passed_on": _texts(turns.passed_on, cards_text),
        "discarded": _texts(turns.discarded, cards_text),
        "named": _texts(turns.named, named_text),
    }
    structs = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    return pa.ListArray.from_arrays(arrow.numbers(ends), structs)
