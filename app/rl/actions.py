"""The numbering of plays. An action is a play's number, and is the same under all rules.

Trained agents depend on these numbers, so they never change.
"""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from daifugo.sim.compiler.jit import in_python, jit
from daifugo.sim.compiler.native import unsigned
from daifugo.sim.engine.cards import BELOW_THREE, JOKER, NATURALS, NO_RANK, THREE, TWO
from daifugo.sim.engine.plays import PASS, Play, group, sequence
from daifugo.sim.engine.sequences import LONGEST
from daifugo.sim.errors import InputError, shortened, whole_number
from daifugo.sim.language import tr
from daifugo.sim.numerals import as_integer
from daifugo.sim.records.notation import parse_play

_SUITS = range(4)
_SUIT_SETS = range(1, 16)  # Each has a bit for a suit: S is 1, H is 2, D is 4 and C is 8.
_group = in_python(group)


def _groups(jokers: int, declared_suits: int) -> Iterator[Play]:
    """The singles and groups with so many jokers, of which so many declare a suit."""
    for rank, suits, declared in product(range(THREE, TWO + 1), _SUIT_SETS, range(16)):
        if declared.bit_count() == declared_suits and not declared & suits:
            natural_cards = suits << (4 * (rank - BELOW_THREE))
            yield _group(natural_cards + jokers * JOKER, rank, suits | declared)


def _sequences(size: int) -> Iterator[Play]:
    """The sequences of one size. Only a joker can stand below the 3 or above the 2."""
    for lowest, suit in product(range(LONGEST - size + 1), _SUITS):
        run = [1 << (4 * (lowest + step) + suit) for step in range(size)]
        without_cards = sequence(0, run[0])
        for jokers in range(min(2, size - 1) + 1):
            for replaced in combinations(run, jokers):
                natural_cards = sum(run) - sum(replaced)
                if natural_cards & NATURALS == natural_cards:
                    yield without_cards + natural_cards + jokers * JOKER


def _every_play() -> Iterator[Play]:
    """The plays that simpler rules need come first."""
    yield PASS
    yield from _groups(jokers=0, declared_suits=0)
    for jokers in (1, 2):
        yield _group(jokers * JOKER, NO_RANK, 0)
        yield from _groups(jokers, declared_suits=0)
    for jokers, declared_suits in ((1, 1), (2, 1), (2, 2)):
        yield from _groups(jokers, declared_suits)
    for size in range(2, LONGEST + 1):
        yield from _sequences(size)


PLAYS = np.array(list(_every_play()), np.int64)  # The play of each action.
NUM_ACTIONS = len(PLAYS)
PASS_ACTION = 0
_ACTIONS = {play: action for action, play in enumerate(PLAYS.tolist())}

# Jitted code has no constant dicts, so it looks plays up in a hash table with linear probing.
_HASH_BITS = 15
_EMPTY = -1


@jit
def _hash(play: Play) -> int:
    """The high bits of a product with a large odd number, which depend on all of the play's."""
    return ((play * 0x2545_F491_4F6C_DD1D) >> (64 - _HASH_BITS)) & ((1 << _HASH_BITS) - 1)


def _hash_table() -> np.typing.NDArray[np.int16]:
    table = [_EMPTY] * ((1 << _HASH_BITS) + 64)  # The spare slots save wrapping round.
    for play, action in _ACTIONS.items():
        table[table.index(_EMPTY, in_python(_hash)(play))] = action
    return np.array(table, np.int16)


_HASH_TABLE = _hash_table()


@jit
def action_of_legal(play: Play) -> int:
    """The action of a play that the engine has listed."""
    slot = _hash(play)
    while PLAYS[_HASH_TABLE[unsigned(slot)]] != play and _HASH_TABLE[unsigned(slot)] != _EMPTY:
        slot += 1
    return _HASH_TABLE[unsigned(slot)]


def action_of(play: Play | str) -> int:
    """The action of a play, which is a strategy's `Play` or text such as `"S5 H5"` or `"pass"`."""
    parsed = parse_play(play) if isinstance(play, str) else as_integer(play)
    if parsed is None or parsed not in _ACTIONS:
        raise InputError(
            tr(
                "{value} is not a play under any rules (in a sequence, write a joker as JK=S6).",
                value=shortened(play),
            )
        )
    return _ACTIONS[parsed]


def play_of(action: int) -> Play:
    """The play of an action. `daifugo.strategies.play_text` gives its text."""
    return int(PLAYS[whole_number("action", action, 0, NUM_ACTIONS - 1)])
