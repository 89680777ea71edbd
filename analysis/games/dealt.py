"""What is in each dealt hand, counted by the helpers that strategies use."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from daifugo.analysis.games.sets import Array, Sets
from daifugo.analysis.games.terms import Kind, Term, Values
from daifugo.sim.compiler.jit import jit, kernel
from daifugo.sim.engine.cards import (
    ACE,
    EIGHT,
    JOKER,
    NATURALS,
    THREE,
    TWO,
    Cards,
    common,
    count,
    holds,
)
from daifugo.sim.records.notation import parse_cards
from daifugo.sim.records.stored_hands import hand_from_stored
from daifugo.strategies.api.hands import count_ranks, plays_needed

_ALL_JOKERS = 2 * JOKER
_hand = jit(hand_from_stored)


class _SequenceRules(NamedTuple):
    sequences: bool
    sequence_min: int


class _RulesView(NamedTuple):
    """As much of a strategy's view as `plays_needed` reads."""

    rules: _SequenceRules


@kernel
def _count_cards(hands: NDArray[np.int64], cards: Cards, counts: NDArray[np.int8]) -> None:
    for n in range(len(hands)):
        counts[n] = count(common(_hand(hands[n]), cards))


@kernel
def _check_held(hands: NDArray[np.int64], cards: Cards, answers: NDArray[np.int8]) -> None:
    for n in range(len(hands)):
        answers[n] = holds(_hand(hands[n]), cards)


@kernel
def _count_groups(hands: NDArray[np.int64], size: int, counts: NDArray[np.int8]) -> None:
    for n in range(len(hands)):
        counts[n] = count_ranks(_hand(hands[n]), size) - count_ranks(_hand(hands[n]), size + 1)


@kernel
def _count_plays(hands: NDArray[np.int64], view: Any, counts: NDArray[np.int8]) -> None:
    for n in range(len(hands)):
        counts[n] = plays_needed(view, _hand(hands[n]))


def _counted(sets: Sets, counter: Callable[[Array, Any, Array], None], what: object) -> Values:
    hands = sets.by_player("dealt")
    counts = np.empty(hands.shape, np.int8)
    counter(hands.ravel(), what, counts.ravel())
    return Values(counts)


def was_dealt(text: str) -> Term:
    """Whether a player was dealt all of these cards, such as "S3 JK"."""
    cards = parse_cards(text)
    return Term(Kind.TRUTH, lambda sets: _counted(sets, _check_held, cards), ("dealt_P",))


def _count_in_hand(values: Callable[[Sets], Values]) -> Term:
    """No count of what is in a hand can pass the hand's size."""
    return Term(
        Kind.COUNT, values, ("dealt_P",), possible=lambda rules: range(rules._largest_deal + 1)
    )


def _cards_dealt(cards: Cards) -> Term:
    """How many of these cards a player was dealt."""
    return _count_in_hand(lambda sets: _counted(sets, _count_cards, cards))


def _groups_dealt(size: int) -> Term:
    """How many ranks a player was dealt exactly `size` natural cards of."""
    return _count_in_hand(lambda sets: _counted(sets, _count_groups, size))


def _fewest_plays(sets: Sets) -> Values:
    rules = _SequenceRules(sets.rules.sequences, sets.rules.sequence_min)
    return _counted(sets, _count_plays, _RulesView(rules))


def _all_of_rank(rank: int) -> Cards:
    return hand_from_stored(0b1111 << 4 * (rank - THREE))


HAND_COLUMNS = {
    "dealt_cards": _cards_dealt(NATURALS | _ALL_JOKERS),
    "dealt_jokers": _cards_dealt(_ALL_JOKERS),
    "dealt_twos": _cards_dealt(_all_of_rank(TWO)),
    "dealt_aces": _cards_dealt(_all_of_rank(ACE)),
    "dealt_eights": _cards_dealt(_all_of_rank(EIGHT)),
    "dealt_pairs": _groups_dealt(2),
    "dealt_triples": _groups_dealt(3),
    "dealt_quads": _groups_dealt(4),
    "dealt_fewest_plays": _count_in_hand(_fewest_plays),
}
