"""What an agent observes. It is read from a Player and its Table, so it holds nothing hidden.

Trained agents depend on this layout, so it never changes.
"""

from itertools import accumulate
from types import MappingProxyType
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from daifugo.rl.actions import NUM_ACTIONS, action_of_legal
from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import trailing_zeros, unsigned
from daifugo.sim.engine.cards import BELOW_THREE, Cards, count, count_jokers, naturals, without
from daifugo.sim.engine.movegen import list_plays
from daifugo.sim.engine.plays import is_sequence, rank_of, suits_of
from daifugo.sim.engine.state import DECK_SIZE, Player, Table, is_reversed, table_at
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.strategies.api.view import View, player_of

Int8s: TypeAlias = NDArray[np.int8]
Observation: TypeAlias = dict[str, Int8s]  # Its keys are "observation" and "action_mask".

_SEATS = 8
_MAX_GAMES_LEFT = 100
# Each field's length, and the highest value of an entry.
_LAYOUT = {
    "hand": (DECK_SIZE, 1),
    "unseen": (DECK_SIZE, 1),
    "gave": (DECK_SIZE, 1),
    "got": (DECK_SIZE, 1),
    "passed_on": (DECK_SIZE, 1),
    "received": (DECK_SIZE, 1),
    "top": (DECK_SIZE, 1),
    "top_size": (16, 1),
    "top_rank": (16, 1),
    "top_suits": (4, 1),
    "top_is_sequence": (1, 1),
    "locked_suits": (4, 1),
    "rank_locked": (1, 1),
    "revolution": (1, 1),
    "reversed": (1, 1),
    "backwards": (1, 1),
    "games_left": (1, _MAX_GAMES_LEFT),
    "cards_left": (_SEATS, DECK_SIZE),
    "is_playing": (_SEATS, 1),
    "has_passed": (_SEATS, 1),
    "owner": (_SEATS, 1),
    "place": (_SEATS, _SEATS),
    "previous_place": (_SEATS, _SEATS),
    "played_by": (_SEATS * DECK_SIZE, 1),
}
_LENGTHS, _HIGHEST = zip(*_LAYOUT.values(), strict=True)
_STARTS = (0, *accumulate(_LENGTHS))
HIGH = np.repeat(_HIGHEST, _LENGTHS).astype(np.int8)
FIELDS = MappingProxyType({name: slice(*_STARTS[n : n + 2]) for n, name in enumerate(_LAYOUT)})

# Jitted code needs the fields' starts as plain constants.
_HAND, _UNSEEN, _GAVE, _GOT, _PASSED_ON, _RECEIVED = _STARTS[:6]
_TOP, _TOP_SIZE, _TOP_RANK, _TOP_SUITS, _TOP_IS_SEQUENCE = _STARTS[6:11]
_LOCKED_SUITS, _RANK_LOCKED, _REVOLUTION, _REVERSED, _BACKWARDS, _GAMES_LEFT = _STARTS[11:17]
_CARDS_LEFT, _IS_PLAYING, _HAS_PASSED, _OWNER, _PLACE, _PREVIOUS_PLACE, _PLAYED_BY = _STARTS[17:24]


@jit
def _write_bits(bits: int, out: Int8s, start: int) -> None:
    while bits:
        out[unsigned(start + trailing_zeros(bits))] = 1
        bits &= bits - 1  # This clears the lowest bit.


@jit
def _write_cards(cards: Cards, out: Int8s, start: int) -> None:
    """The entries are S3 H3 D3 C3 S4 and so on up to C2, then a first joker and a second."""
    joker_bits = (1 << count_jokers(cards)) - 1
    _write_bits((naturals(cards) >> 4) | (joker_bits << 52), out, start)


@jit
def _write_table(table: Table, out: Int8s) -> None:
    out[_TOP_SIZE + count(table.top)] = 1
    if table.top:
        _write_cards(table.top, out, _TOP)
        out[_TOP_RANK + rank_of(table.top) - BELOW_THREE] = 1
        _write_bits(suits_of(table.top), out, _TOP_SUITS)
        out[_TOP_IS_SEQUENCE] = is_sequence(table.top)
    _write_bits(table.lock, out, _LOCKED_SUITS)
    out[_RANK_LOCKED] = table.rank_lock
    out[_REVOLUTION] = table.revolution
    out[_REVERSED] = is_reversed(table)
    out[_BACKWARDS] = table.backwards
    out[_GAMES_LEFT] = min(max(table.rules.games_per_set - table.game, 0), _MAX_GAMES_LEFT)


@jit
def _seats_after(table: Table, own_seat: int, seat: int) -> int:
    """How far up the seats `seat` is from the observer's, going round the table."""
    return seat - own_seat + (table.rules.players if seat < own_seat else 0)


@jit
def _write_seats(table: Table, own_seat: int, out: Int8s) -> None:
    for seat in range(table.rules.players):
        n = _seats_after(table, own_seat, seat)
        out[_CARDS_LEFT + n] = table.counts[seat]
        out[_IS_PLAYING + n] = (table.playing >> seat) & 1
        out[_HAS_PASSED + n] = (table.passed >> seat) & 1
        out[_OWNER + n] = table.owner == seat
        out[_PLACE + n] = table.places[seat]
        out[_PREVIOUS_PLACE + n] = table.previous[seat]
    for turn in range(table.history_size):
        entry = table.history[turn]
        start = _PLAYED_BY + DECK_SIZE * _seats_after(table, own_seat, entry.seat)
        # A seat's two jokers may come in different plays, so the earlier one is added in.
        jokers = out[start + 52] + count_jokers(entry.play) + count_jokers(entry.discarded)
        joker_bits = (1 << jokers) - 1
        _write_bits((naturals(entry.play | entry.discarded) >> 4) | (joker_bits << 52), out, start)


@subroutine
def write_observation(player: Player, out: Int8s) -> None:
    """Fill in `out`, which must be all zeros."""
    table = table_at(player.table)
    _write_cards(player.hand, out, _HAND)
    _write_cards(without(table.rules.deck - table.played, player.hand), out, _UNSEEN)
    _write_cards(player.gave, out, _GAVE)
    _write_cards(player.got, out, _GOT)
    _write_cards(player.passed_on, out, _PASSED_ON)
    _write_cards(player.received, out, _RECEIVED)
    _write_table(table, out)
    _write_seats(table, player.seat, out)


@subroutine
def write_mask(player: Player, out: Int8s) -> None:
    """Mark the player's legal actions in `out`, which must be all zeros."""
    for n in range(list_plays(table_at(player.table), player.hand, player.plays)):
        out[action_of_legal(player.plays[n])] = 1


@subroutine
def _write_both(view: View, observation: Int8s, mask: Int8s) -> None:
    write_observation(player_of(view), observation)
    write_mask(player_of(view), mask)


def blank(*shape: int) -> Observation:
    """New arrays of zeros. Arrays are never reused, so users may keep or change those they get."""
    return {
        "observation": np.zeros((*shape, len(HIGH)), np.int8),
        "action_mask": np.zeros((*shape, NUM_ACTIONS), np.int8),
    }


def observe(view: View) -> Observation:
    """What the environments would show the player of this view. Call it from plain Python."""
    if not isinstance(view, View):
        raise InputError(tr("observe takes a strategy's View, not {value}.", value=shortened(view)))
    seen = blank()
    _write_both(view, seen["observation"], seen["action_mask"])
    return seen
