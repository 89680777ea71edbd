"""The features of a move: a play, or a card to part with. Each includes the hand that it leaves."""

import numpy as np

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import either, popcount, unsigned
from daifugo.sim.engine.bits import (
    EVERY_RANK,
    count_by_rank,
    highest,
    mirrored,
    ranks_held,
    ranks_with_at_least,
)
from daifugo.sim.engine.cards import JOKER, THREE
from daifugo.sim.engine.events import CLEAR, LOCK, REVOLUTION
from daifugo.sim.engine.state import NAME_RANK
from daifugo.strategies import (
    NO_RANK,
    PASS,
    TWO,
    Cards,
    Play,
    View,
    cards_of,
    count,
    count_jokers,
    count_ranks,
    in_sequences,
    in_suits_of,
    is_sequence,
    lowest_rank,
    naturals,
    of_rank,
    rank_of,
    without,
)
from daifugo.strategies.api.hands import stronger_than
from daifugo.strategies.api.view import reversed_after_events
from daifugo.strategies.learning import layout
from daifugo.strategies.learning.actions import EQUALS_TOP, RuleSummary, action_of_group
from daifugo.strategies.learning.layout import Features, add_feature, add_features
from daifugo.strategies.learning.position import Position, rows_of_rank, strength_of

_PLAY_FEATURES = 8
_AS_FLOAT = np.array(
    [0.0, 1.0], np.float64
)  # Multiplying by the truth value itself would compile to a jump.
_SEQUENCE_KIND, _JOKERS_KIND = 5, 7
# The expected number of answers, in twentieths, on a scale of 12 levels that keeps 0 for none.
_THREAT_LEVEL = np.searchsorted(
    [0, 2, 4, 7, 11, 16, 24, 36, 54, 80, 120], np.arange(128, dtype=np.int64)
).astype(np.int8)


@jit
def describe_play(
    view: View,
    summary: RuleSummary,
    position: Position,
    play: Play,
    events: int,
    features: Features,
) -> None:
    """`events` is what the play would set off."""
    left = position.hand - cards_of(play)
    reverse = position.revolution ^ ((events & REVOLUTION) != 0)
    if play == PASS:
        for slot in range(_PLAY_FEATURES):
            features.added[slot] = layout.NOTHING
        features.added[0] = layout.KIND
    else:
        _describe_cards_played(view, summary, position, play, events, features)
    features.added_count = _PLAY_FEATURES
    _describe_change(view, summary, position, left, reverse, features)


@jit
def _describe_cards_played(
    view: View,
    summary: RuleSummary,
    position: Position,
    play: Play,
    events: int,
    features: Features,
) -> None:
    rank, size, leads = rank_of(play), count(play), int(view.leading)
    left, against = position.hand - cards_of(play), position.against
    locks, clears, revolts = (events & LOCK) != 0, events & CLEAR, (events & REVOLUTION) != 0
    order = reversed_after_events(view, events)

    # 1. Count the ways in which the unseen cards could answer, and see if the hand could.
    can_top, suit_row, action = 0, layout.NOTHING, 0
    if rank == NO_RANK:
        kind, answers = _JOKERS_KIND, int((size == 1) & ((against & view.counter_card) != 0))
    elif is_sequence(play):
        kind, answers = _SEQUENCE_KIND + (size > 3), 2 * view.could_beat(against, play)
    else:
        kind, action = min(size, 4), action_of_group(summary, rank, size)
        usable = either(locks | view.locked, in_suits_of(-1, play), -1)
        beaters = stronger_than(usable, rank, order)
        theirs, mine = against & beaters, left & beaters
        if size == 1:
            answers, can_top = popcount(theirs) + count_jokers(against), _tops(mine, theirs, order)
            mine, theirs = in_suits_of(mine, play), in_suits_of(theirs, play)
            suit_row = layout.SUIT + 3 * (popcount(theirs) > 2) + _tops(mine, theirs, order)
        else:
            answers = _groups_among(theirs, count_jokers(against), size)
            can_top = _tops(
                ranks_with_at_least(mine, size), ranks_with_at_least(theirs, size), order
            )

    # 2. Weigh each way by the chance that one rival holds all its cards.
    strength = max(view.strength(play), 0)
    chance = keen_chance = 0.0
    for rival in range(position.waiting):
        entry = unsigned(4 * rival + min(size, 4) - 1)
        chance += position.chance[entry]
        is_keen = int(position.let_pass[entry] < 14 - strength)
        keen_chance += position.chance[entry] * _AS_FLOAT[unsigned(is_keen)]
    answers = either(clears, 0, answers)
    could_finish = (position.hand_sizes >> (size & 63)) & 1

    action = either(
        (action == 0) & (rank == rank_of(view.top)) & (rank != NO_RANK), EQUALS_TOP, action
    )
    effect = 6 * either(clears, 1, 2 * locks) + 2 * can_top + revolts
    rows = features.added
    rows[0] = layout.KIND + 8 * leads + kind
    rows[1] = layout.STRENGTH + 32 * leads + 16 * (size > 1) + strength
    rows[2] = layout.THREAT + 2 * _threat_level(answers * chance) + could_finish
    rows[3] = layout.KEEN_THREAT + 2 * _threat_level(answers * keen_chance) + leads
    rows[4] = layout.EFFECT + effect
    rows[5] = layout.SPLIT + 4 * count_jokers(play) + min(popcount(of_rank(left, rank)), 3)
    rows[6] = suit_row
    rows[7] = layout.PLAY_ACTION + 3 * action + min(size, 3) - 1


@jit
def _threat_level(expected_answers: float) -> int:
    return _THREAT_LEVEL[unsigned(min(int(20 * expected_answers + 0.9999), 127))]


@jit
def _tops(mine: Cards, theirs: Cards, reverse: int) -> int:
    """0 if `mine` is empty, 2 if it has a rank as strong as any of `theirs`, and otherwise 1."""
    my_best = lowest_rank(either(reverse, mine, highest(mine | 1)))
    return either(mine, 1 + (stronger_than(theirs, my_best, reverse) == 0), 0)


@jit
def _groups_among(cards: Cards, jokers: int, size: int) -> int:
    """Roughly how many groups of two or more the cards make, each with at most one joker."""
    twos, threes = popcount(ranks_with_at_least(cards, 2)), popcount(ranks_with_at_least(cards, 3))
    fours = popcount(ranks_with_at_least(cards, 4))
    # Three cards make three pairs, and four cards make six pairs and four triples.
    pairs, triples = twos + 2 * threes + 3 * fours, threes + 3 * fours
    larger = either(size == 3, triples + jokers * pairs, fours + jokers * triples)
    return either(size == 2, pairs + jokers * popcount(cards), larger)


@subroutine
def describe_choice(
    view: View,
    summary: RuleSummary,
    position: Position,
    question: int,
    cards: Cards,
    features: Features,
) -> None:
    """`cards` is one card to part with, all of a rank to name, or none to keep what is left."""
    left, rank = without(position.hand, cards), lowest_rank(cards)
    strength, detail = 13, 6 if cards else 7
    if naturals(cards):
        strength, detail = strength_of(rank, position.revolution), popcount(of_rank(left, rank))
        if cards == view.rules.lead_card[1]:
            detail = 4
        elif cards == view.counter_card:
            detail = 5
    bombed = layout.BOMBED + popcount(of_rank(position.against, rank))
    features.added_count = 0
    add_feature(features, layout.CHOSEN + 14 * (question - 1) + strength)
    add_feature(features, layout.CHOSEN_FROM + 8 * (question - 1) + detail)
    add_feature(features, either(question == NAME_RANK, bombed, layout.NOTHING))
    _describe_change(view, summary, position, left, position.revolution, features)


@subroutine
def _in_sequences(view: View, cards: Cards) -> Cards:
    return in_sequences(view, cards)


@jit
def _describe_change(
    view: View,
    summary: RuleSummary,
    position: Position,
    left: Cards,
    reverse: int,
    features: Features,
) -> None:
    """Swap the rows of the ranks that differ between the position's hand and `left`."""
    in_runs = _in_sequences(view, left) if position.may_run else 0
    summarise_hand(view, position, left, in_runs, reverse, features)
    hand = naturals(position.hand)
    differences = (hand ^ naturals(left)) | (in_runs ^ position.in_runs)
    changed = ranks_held(either(reverse != position.revolution, hand, differences))
    added, removed = features.added_count, 0
    while changed:
        rank = lowest_rank(changed)
        changed &= changed - 1
        features.removed[unsigned(removed)] = position.rank_rows[unsigned(2 * rank)]
        features.removed[unsigned(removed + 1)] = position.rank_rows[unsigned(2 * rank + 1)]
        removed += 2
        held_row, group_row = rows_of_rank(summary, position, left, in_runs, rank, reverse)
        features.added[unsigned(added)], features.added[unsigned(added + 1)] = held_row, group_row
        added += 2
    features.added_count, features.removed_count = added, removed


@jit
def summarise_hand(
    view: View, position: Position, hand: Cards, in_runs: Cards, reverse: int, features: Features
) -> None:
    """Append the features of a hand as a whole. `reverse` is whether a revolution then holds."""
    held, jokers = naturals(hand), count_jokers(hand)
    # These are rank masks, of the groups of each size. A count of three has both low bits.
    counts = count_by_rank(held & ~in_runs)
    fours, threes = (counts >> 2) & EVERY_RANK, counts & (counts >> 1) & EVERY_RANK
    ones, twos = (counts & EVERY_RANK) ^ threes, ((counts >> 1) & EVERY_RANK) ^ threes
    firm_by_size = position.firm[4 * (reverse != position.revolution) :]
    firm = (ones & firm_by_size[0]) | (twos & firm_by_size[1])
    firm |= (threes & firm_by_size[2]) | (fours & firm_by_size[3])
    loose = (ones | twos | threes | fours) ^ firm
    runs = popcount(in_runs & ~(in_runs << 4))

    # A joker would make a sequence of two lone cards of one suit that are one or two ranks apart.
    lone = held & (ones * 0b1111)
    near_runs = popcount(lone & ((lone >> 4) | (lone >> 8)))
    sequences = min(either(jokers, near_runs, runs), 2)

    fouls = view.foul_cards(hand)
    if (reverse != position.revolution) & (view.rules.foul_strongest != 0):
        fouls ^= of_rank(hand, THREE) | of_rank(hand, TWO)  # The other end is now the strongest.
    safe_ranks = count_ranks(hand & ~fouls, 1)

    by_strength = either(reverse, mirrored(loose), loose)
    all_but_weakest = by_strength & (by_strength - 1)
    plays = popcount(loose | firm) + runs
    rows = (
        layout.PLAYS_NEEDED + 3 * min(plays, 11) + min(max(position.rivals - 1, 0), 2),
        layout.BALANCE + 6 * min(popcount(loose), 6) + min(popcount(firm) + jokers, 5),
        layout.SHAPE + 5 * min(popcount(loose & ones), 5) + min(popcount(loose & ~ones), 4),
        layout.WEAKEST + 8 * _weakest_band(by_strength) + _weakest_band(all_but_weakest),
        layout.JOKERS_HELD + 6 * jokers + 3 * ((held & view.counter_card) != 0) + sequences,
        layout.FOULS + 3 * min(count(fouls), 2) + min(safe_ranks, 2),
        layout.CARDS + min(count(hand), 13),
    )
    add_features(features, rows)


@jit
def _weakest_band(ranks: int) -> int:
    """The strength of a rank mask's lowest rank, in steps of two, or 7 if it has none."""
    return (lowest_rank(ranks | JOKER) - THREE) >> 1
