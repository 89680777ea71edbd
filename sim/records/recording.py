"""Every turn of some games, as text that needs no engine to be read."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import jit, kernel
from daifugo.sim.compiler.native import trailing_zeros, unsigned
from daifugo.sim.compiler.records import Array, allocate
from daifugo.sim.engine.cards import JOKER, NATURALS, Cards, count, count_jokers, naturals
from daifugo.sim.engine.events import all_events, event_names
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.engine.state import Seats, State
from daifugo.sim.engine.turn_order import next_seat
from daifugo.sim.records.notation import cards_text, named_text, play_text
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner import arrow

# Each card's two letters, by the position of its bit. The last entry is the joker's.
_LETTERS = np.array(
    [list(cards_text((1 << bit) & NATURALS or JOKER).encode()) for bit in range(64)], np.uint8
)
_SPACE = ord(" ")


class TurnRow:
    """One turn, which may be a pass, before it is turned into text."""

    seat: int
    play: Play
    events: int
    passed_on: Cards
    passed_to: Seats
    discarded: Cards
    named: int


@kernel
def expand_histories(states: Array[State], turns: Array[TurnRow]) -> None:
    """Fill `turns` with every turn of the finished games in `states`.

    A history has an entry for each play, with a bit for each seat that passed on it. Those seats
    passed in turn order, which is enough to restore the passes.
    """
    row = 0
    for state in states:
        for index in range(state.table.history_size):
            entry, turn = state.table.history[index], turns[row]
            turn.seat, turn.play, turn.events = entry.seat, entry.play, entry.events
            turn.passed_on, turn.passed_to = state.passed_on[index], entry.passed_to
            turn.discarded, turn.named = entry.discarded, entry.named
            if index == 0:
                turn.events |= state.table.opening_events
            row += 1
            seat, passers = entry.seat, entry.passes
            while passers:
                seat, _ = next_seat(passers, seat, entry.backwards)
                passers ^= 1 << seat
                turns[row].seat, turns[row].play = seat, PASS
                row += 1


def _texts(values: NDArray[np.int64], text: Callable[[int], str]) -> pa.Array:
    """Apply `text` to a column, calling it once for each distinct value."""
    encoded = arrow.numbers(values).dictionary_encode()
    distinct_texts = arrow.strings([text(value) for value in encoded.dictionary.to_pylist()])
    return distinct_texts.take(encoded.indices)


def event_texts(
    events: NDArray[np.int64], arms: Sequence[Rules], arm: NDArray[np.int16]
) -> pa.Array:
    """The names of each turn's events. What a bit means depends on the rules of the turn's `arm`."""
    encoded = arrow.numbers(events).dictionary_encode()
    distinct_events = encoded.dictionary.to_pylist()

    def text(code: int) -> str:
        which_events, which_arm = divmod(code, len(arms))
        return " ".join(event_names(distinct_events[which_events], all_events(arms[which_arm])))

    codes = arrow.to_numpy(pa.chunked_array([encoded.indices]))
    return _texts(codes.astype(np.int64) * len(arms) + arm, text)


def receivers(turns: Any) -> pa.Array:
    """The seat that got each turn's `passed_on`, or null if there were none."""
    passed_to = turns.passed_to
    return arrow.numbers(np.log2(np.maximum(passed_to, 1)).astype(np.int8), passed_to != 0)


def recorded_turns(
    states: Any, turns_taken: NDArray[np.int16], arms: Sequence[Rules], arm: NDArray[np.int16]
) -> pa.Array:
    """A list of turns for each finished game. `turns_taken` and `arm` have an entry for each."""
    ends = np.cumsum([0, *turns_taken], dtype=np.int32)
    turns: Any = allocate(TurnRow, int(ends[-1]))
    expand_histories(states, turns)
    fields = {
        "seat": arrow.numbers(turns.seat.astype(np.int8)),
        "play": _texts(turns.play, play_text),
        "events": event_texts(turns.events, arms, np.repeat(arm, turns_taken)),
        "passed_on": _texts(turns.passed_on, cards_text),
        "discarded": _texts(turns.discarded, cards_text),
        "named": _texts(turns.named, named_text),
    }
    if any(rules._gives_to_anyone for rules in arms):
        fields["passed_to"] = receivers(turns)
    structs = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    return pa.ListArray.from_arrays(arrow.numbers(ends), structs)


def hands_text(hands: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """`cards_text` of many hands, as Arrow keeps strings: where each starts, and all the bytes."""
    offsets = np.zeros(len(hands) + 1, np.int64)
    _measure_hands(hands, offsets)
    text = np.empty(offsets[-1] + 1, np.uint8)  # The last hand's closing space needs a byte too.
    _write_hands(hands, offsets, text)
    return offsets, text


@kernel
def _measure_hands(hands: Array[Cards], offsets: Array[int]) -> None:
    end = 0
    for row in range(len(hands)):
        end += max(3 * count(hands[row]) - 1, 0)
        offsets[row + 1] = end


@kernel
def _write_hands(hands: Array[Cards], offsets: Array[int], text: NDArray[np.uint8]) -> None:
    """Each card is followed by a space. The next hand is written over a hand's last space."""
    for row in range(len(hands)):
        position, left = offsets[row], naturals(hands[row])
        while left:
            position = _write_card(text, position, trailing_zeros(left))
            left &= left - 1
        for _ in range(count_jokers(hands[row])):
            position = _write_card(text, position, len(_LETTERS) - 1)


@jit
def _write_card(text: NDArray[np.uint8], position: int, bit: int) -> int:
    text[unsigned(position)] = _LETTERS[unsigned(bit), 0]
    text[unsigned(position + 1)] = _LETTERS[unsigned(bit), 1]
    text[unsigned(position + 2)] = _SPACE
    return position + 3
