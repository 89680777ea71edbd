"""Random numbers from a counter (SplitMix64: Steele, Lea and Flood, 2014).

Each stream is keyed by what it is for, so a strategy's draws never move a deal, and nothing
depends on which worker plays a set. The arithmetic is unsigned because it must wrap.
"""

import numpy as np

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.native import popcount
from daifugo.sim.engine.bits import nth_card
from daifugo.sim.engine.cards import JOKER, Cards, count, naturals

_STEP = np.uint64(0x9E3779B97F4A7C15)
_LOW_HALF = 0xFFFF_FFFF
_MIX = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))


class Stream:
    counter: np.uint64
    ready: np.uint64  # The next draw is mixed ahead of time, so that no caller waits for it.


@jit
def _mix(value: np.uint64) -> np.uint64:
    value = (value ^ (value >> np.uint64(30))) * _MIX[0]
    value = (value ^ (value >> np.uint64(27))) * _MIX[1]
    return value ^ (value >> np.uint64(31))


@jit
def subkey(key: int, label: int) -> int:
    """The key of one of the things within `key`: a set of a run, a game of a set, and so on."""
    return int(np.int64(_mix(np.uint64(key) + _mix((np.uint64(label) + np.uint64(1)) * _STEP))))


@jit
def run_key(seed: int) -> int:
    return subkey(0, seed)


@jit
def _advance(stream: Stream) -> None:
    stream.counter += _STEP
    stream.ready = _mix(stream.counter)


@jit
def start(stream: Stream, key: int) -> None:
    stream.counter = np.uint64(key)
    _advance(stream)


@jit
def _draw(stream: Stream, bits: int) -> int:
    value = stream.ready
    _advance(stream)
    return int(np.int64(value >> np.uint64(64 - bits)))


@jit
def draw_below(stream: Stream, limit: int) -> int:
    """Exactly uniform from 0 to `limit` - 1, for a limit up to 2**31 (Lemire's method)."""
    scaled = _draw(stream, 32) * limit
    # The high half is the answer. The few low halves that would bias it are drawn again, and the
    # first test only spares most draws the division.
    while (scaled & _LOW_HALF) < limit and (scaled & _LOW_HALF) < (1 << 32) % limit:
        scaled = _draw(stream, 32) * limit
    return scaled >> 32


@jit
def draw_fraction(stream: Stream) -> float:
    """Uniform from 0 up to, but not including, 1."""
    return _draw(stream, 53) / (1 << 53)


@jit
def draw_cards(stream: Stream, cards: Cards, number: int) -> Cards:
    """That many of `cards`, each card as likely as any other."""
    left = cards
    for _ in range(number):
        n = draw_below(stream, count(left))
        left -= nth_card(naturals(left), n) if n < popcount(naturals(left)) else JOKER
    return cards - left
