"""The columns about cards: the hand as dealt, the exchange, and the hand after it.

Cards are counted by the helpers that strategies use.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from daifugo.analysis.games.sets import Array, Sets
from daifugo.analysis.games.terms import Kind, Term, Values, computed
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
from daifugo.sim.records.stored_hands import FIRST_JOKER_BIT, hand_from_stored, stored_hands
from daifugo.sim.rules.effects import RANKS
from daifugo.sim.rules.options import Rules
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


def _counted(
    hand: Term, counter: Callable[[Array, Any, Array], None], what: object, sets: Sets
) -> Values:
    hands = hand.values(sets).data
    counts = np.empty(hands.shape, np.int8)
    counter(hands.ravel(), what, counts.ravel())
    return Values(counts)


def has_cards(hand: Term, text: str) -> Term:
    """Whether a column of cards has all of these, such as "S3 JK"."""
    return computed(Kind.TRUTH, partial(_counted, hand, _check_held, parse_cards(text)), hand)


def _count_in(hand: Term, values: Callable[[Sets], Values]) -> Term:
    """No count of what is in a hand can pass the hand's size."""
    return Term(
        Kind.COUNT, values, hand.stored, possible=lambda rules: range(rules._largest_deal + 1)
    )


def _all_of_rank(rank: int) -> Cards:
    return hand_from_stored(0b1111 << 4 * (rank - THREE))


def _card_counts(name: str, hand: Term) -> dict[str, Term]:
    kinds = {
        "cards": NATURALS | _ALL_JOKERS,
        "jokers": _ALL_JOKERS,
        "twos": _all_of_rank(TWO),
        "aces": _all_of_rank(ACE),
        "eights": _all_of_rank(EIGHT),
    }
    return {
        f"{name}_{kind}": _count_in(hand, partial(_counted, hand, _count_cards, cards))
        for kind, cards in kinds.items()
    }


def _of_whole_hand(name: str, hand: Term) -> dict[str, Term]:
    def fewest_plays(sets: Sets) -> Values:
        rules = _SequenceRules(sets.rules.sequences, sets.rules.sequence_min)
        return _counted(hand, _count_plays, _RulesView(rules), sets)

    def strength(sets: Sets) -> Values:
        from daifugo.strategies.learning.hand_strength import expected_points

        hands = hand_from_stored(hand.values(sets).data)
        points = expected_points(sets.rules, np.reshape(hands, (sets.players, -1)))
        return Values(points.reshape(np.shape(hands)))

    groups = {
        f"{name}_{kind}": _count_in(hand, partial(_counted, hand, _count_groups, size))
        for size, kind in enumerate(("pairs", "triples", "quads"), 2)
    }
    return {
        name: hand,
        **_card_counts(name, hand),
        **groups,
        f"{name}_fewest_plays": _count_in(hand, fewest_plays),
        f"{name}_strength": Term(Kind.NUMBER, strength, hand.stored, possible=_strengths),
    }


def _strengths(rules: Rules) -> list[float]:
    """A hand's strength is seldom far from another's, so its steps are small."""
    return list(np.linspace(min(rules.points), max(rules.points), 101))


def _of_exchanged_cards(name: str, cards: Term) -> dict[str, Term]:
    def best_rank(sets: Sets) -> Values:
        stored = cards.values(sets).data
        # The exponent of a float is the position of the highest bit, and a rank has four bits.
        _, bits = np.frexp(np.minimum(stored, 1 << FIRST_JOKER_BIT))
        return Values(np.maximum(bits - 1, 0) // 4, stored != 0)

    best = Term(Kind.TEXT, best_rank, cards.stored, RANKS)
    return {name: cards, f"{name}_best": best, **_card_counts(name, cards)}


def _stored_cards(name: str) -> Term:
    return Term(Kind.CARDS, lambda sets: Values(sets.by_player(name)), (f"{name}_P",))


_DEALT, _GAVE, _HAND = map(_stored_cards, ("dealt", "gave", "hand"))


def _got(sets: Sets) -> Values:
    dealt, gave, hand = (
        hand_from_stored(each.values(sets).data) for each in (_DEALT, _GAVE, _HAND)
    )
    return Values(stored_hands(np.asarray(hand - dealt + gave)))


DEALT_COLUMNS = _of_whole_hand("dealt", _DEALT)
# Unless a run was recorded, these need its exchanges to be made again.
EXCHANGE_COLUMNS = {
    **_of_exchanged_cards("gave", _GAVE),
    **_of_exchanged_cards("got", computed(Kind.CARDS, _got, _DEALT, _GAVE, _HAND)),
    **_of_whole_hand("hand", _HAND),
}
