"""The features of a position, and the facts about it that each move's features then need."""

from typing import Annotated

import numpy as np

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import either, popcount, trailing_zeros, unsigned
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine import events
from daifugo.sim.engine.bits import (
    EVERY_RANK,
    count_by_rank,
    highest,
    lowest,
    ranks_held,
    ranks_with_at_least,
)
from daifugo.sim.engine.cards import THREE, rank_shift
from daifugo.sim.rules.options import MAX_PLAYERS
from daifugo.strategies import (
    NO_RANK,
    NOBODY,
    TWO,
    Cards,
    View,
    count,
    count_jokers,
    highest_rank,
    in_sequences,
    is_sequence,
    lowest_rank,
    naturals,
    of_rank,
    rank_of,
    still_against,
)
from daifugo.strategies.api.hands import stronger_than
from daifugo.strategies.api.view import history_entry, triggers_of
from daifugo.strategies.learning import layout
from daifugo.strategies.learning.actions import RuleSummary, action_of_group
from daifugo.strategies.learning.layout import Features, add_feature, add_features

NEXT, BETWEEN, PREVIOUS = range(3)  # Where a rival sits, in turn order from this player.
# Coarser scales, by the number of cards.
_CARDS_IN_FOUR = np.searchsorted([1, 2, 4], np.arange(64, dtype=np.int64)).astype(np.int8)
_CARDS_IN_SIX = np.searchsorted([1, 2, 3, 5, 8], np.arange(64, dtype=np.int64)).astype(np.int8)
# _ANSWER_LEVEL[size, answers] is a group's answers on a scale of six, which is coarser for a single.
_SINGLE_LEVEL = np.searchsorted([0, 1, 3, 6, 11], np.arange(64, dtype=np.int64))
_LARGER_LEVEL = np.minimum(np.arange(64, dtype=np.int64), 5)
_ANSWER_LEVEL = np.array(
    [_SINGLE_LEVEL if size <= 1 else _LARGER_LEVEL for size in range(5)], np.int8
)


class Notes:
    """What a player has noticed of the others in this game. It lives in `view.memory`."""

    plays_read: int
    trick_is_odd: int  # A lock or a changed order makes the current trick's passes tell little.
    # By seat, and for singles then pairs: 13 less the weakest strength that the seat let pass.
    let_pass: Annotated[Array[np.int8], 2 * MAX_PLAYERS]
    last_led: Annotated[Array[np.int8], MAX_PLAYERS]  # 1 more than the last single's strength.


class Position:
    hand: Cards
    in_runs: Cards  # The cards of the hand that are kept for sequences.
    may_run: int  # Whether the hand has a sequence at all.
    against: Cards  # The unseen cards that the rivals may hold.
    # By group size, a bit for each unseen group: a card for a single, and otherwise a rank.
    unseen_groups: Annotated[Array[int], 5]
    revolution: int
    rivals: int  # How many are still playing.
    # By group size from 1, the rank mask of the firm groups. The last four are after a revolution.
    firm: Annotated[Array[int], 8]
    rank_rows: Annotated[Array[np.uint16], 2 * (TWO + 1)]  # The two rows of each rank that is held.

    # The rivals who may still answer.
    waiting: int
    hand_sizes: int  # One bit for each size of hand among them.
    # For each, and each size from 1 to 4: the chance of holding that many given unseen cards,
    chance: Annotated[Array[float], 4 * MAX_PLAYERS]
    let_pass: Annotated[
        Array[np.int8], 4 * MAX_PLAYERS
    ]  # and what they have let pass at that size.


@jit
def strength_of(rank: int, reverse: int) -> int:
    return either(reverse, TWO - rank, rank - THREE)


@jit
def rows_of_rank(
    summary: RuleSummary, position: Position, hand: Cards, in_runs: Cards, rank: int, reverse: int
) -> tuple[int, int]:
    """The two features of a rank, or fillers if the hand has none of it."""
    cards = of_rank(hand, rank)
    held, size = popcount(cards), popcount(cards & ~in_runs)
    held_row = layout.RANK_HELD + 8 * strength_of(rank, reverse) + 4 * (size != held) + held - 1

    beaters = stronger_than(position.unseen_groups[unsigned(size)], rank, reverse)
    answers = _ANSWER_LEVEL[unsigned(size), unsigned(popcount(beaters))]
    action = action_of_group(summary, rank, size)
    group_row = either(
        action,
        layout.GROUP_ACTION + 4 * action + size - 1,
        layout.GROUP_THREAT + 6 * (size - 1) + answers,
    )
    return either(held, held_row, layout.NOTHING), either(size, group_row, layout.NOTHING)


@subroutine
def describe_position(
    view: View,
    summary: RuleSummary,
    notes: Notes,
    hand: Cards,
    position: Position,
    features: Features,
) -> None:
    """Fill in `position`, and append its features. `hand` lacks any cards already chosen to go."""
    champion = view.champion
    champion_fell = (
        champion != NOBODY and not view.is_playing(champion) and not view.place(champion)
    )
    position.against = still_against(view) if champion_fell else view.unseen
    position.hand, position.revolution = hand, view.revolution
    _read_history(view, notes)
    _describe_rivals(view, notes, position, features)
    _describe_table(view, features)
    _describe_unseen(view, summary, position, features)

    held = naturals(hand)
    position.may_run = (held & (held >> 4) & (held >> 8)) | (view.rules.sequence_min < 3)
    position.in_runs = in_sequences(view, hand) if position.may_run else 0
    ranks = ranks_held(held)
    while ranks:
        rank = lowest_rank(ranks)
        ranks &= ranks - 1
        rows = rows_of_rank(summary, position, hand, position.in_runs, rank, position.revolution)
        position.rank_rows[unsigned(2 * rank)], position.rank_rows[unsigned(2 * rank + 1)] = rows
        add_features(features, rows)


@jit
def _read_history(view: View, notes: Notes) -> None:
    """Bring the notes up to date. The last play that was read may have drawn more passes since."""
    for n in range(max(notes.plays_read - 1, 0), view.plays_made):
        entry = history_entry(view, n)
        size, is_lead = count(entry.play), (entry.events & events.LEAD) != 0
        oddities = events.LOCK | events.RANK_LOCK | triggers_of(view).back
        notes.trick_is_odd = either(is_lead, 0, notes.trick_is_odd) | (entry.events & oddities)
        if entry.events & events.REVOLUTION:
            for seat in range(MAX_PLAYERS):
                notes.let_pass[2 * seat] = notes.let_pass[2 * seat + 1] = notes.last_led[seat] = 0
        if size > 2 or rank_of(entry.play) == NO_RANK:
            continue
        strength = strength_of(rank_of(entry.play), view.revolution)
        if is_lead & (size == 1):
            notes.last_led[unsigned(entry.seat)] = 1 + strength
        passers = either(notes.trick_is_odd, 0, entry.passes)
        while passers:
            note = unsigned(2 * trailing_zeros(passers) + size - 1)
            passers &= passers - 1
            notes.let_pass[note] = max(notes.let_pass[note], 13 - strength)
    notes.plays_read = view.plays_made


@jit
def _class_of(view: View, seat: int) -> int:
    """A previous place as 0 for none, 1 and 2 for the top two, 4 and 5 for the bottom two, or 3."""
    place, players = view.previous_place(seat), view.rules.players
    inner = either(players > 3, 3 - (place == 2) + (place == players - 1), 3)
    return either(place <= 1, place, either(place == players, 5, inner))


@jit
def _describe_rivals(view: View, notes: Notes, position: Position, features: Features) -> None:
    players, seat = view.rules.players, view.seat
    rivals = places_taken = 0
    for each in range(players):
        rivals += view.is_playing(each) & (each != seat)
        places_taken += view.place(each) != 0
    per_unseen = 1 / max(count(view.unseen), 1)
    met = waiting = hand_sizes = 0
    shortest, owner = 9, 9 * BETWEEN  # No rival has 0 cards, so that row serves for its own play.
    while met < rivals:
        seat += -1 if view.backwards else 1
        seat += players * ((seat < 0) - (seat == players))
        if not view.is_playing(seat):
            continue
        where = either(met == 0, NEXT, either(met == rivals - 1, PREVIOUS, BETWEEN))
        met += 1
        cards, passed = view.cards_left(seat) & 63, view.has_passed(seat)
        singles, pairs = notes.let_pass[unsigned(2 * seat)], notes.let_pass[unsigned(2 * seat + 1)]
        few = _CARDS_IN_FOUR[cards]
        led = layout.RIVAL_LEAD + 8 * few + ((notes.last_led[unsigned(seat)] + 1) >> 1)
        rows = (
            layout.RIVAL + 20 * where + 2 * min(cards, 9) + passed,
            layout.RIVAL_CLASS + 6 * _class_of(view, seat) + _CARDS_IN_SIX[cards],
            layout.RIVAL_PASSES + 16 * few + 2 * ((singles + 1) >> 1) + (pairs > 4),
            either(cards <= 4, led, layout.NOTHING),
        )
        add_features(features, rows)
        shortest = min(shortest, cards)
        owner = either(seat == view.owner, 9 * where + min(cards, 8), owner)

        # The entry is written in any case, and kept only if the rival may still answer.
        chance = 1.0
        for size in range(4):
            chance *= max(cards - size, 0) * per_unseen
            position.chance[unsigned(4 * waiting + size)] = chance
            position.let_pass[unsigned(4 * waiting + size)] = (
                singles,
                pairs,
                np.int8(0),
                np.int8(0),
            )[size]
        may_answer = not (passed & (view.rules.pass_locks_out != 0))
        hand_sizes |= may_answer << cards
        waiting += may_answer

    position.rivals, position.waiting, position.hand_sizes = rivals, waiting, hand_sizes
    if view.owner != view.seat and owner == 9 * BETWEEN:
        owner = 9 * NEXT  # The owner has gone out.
    add_feature(features, layout.STAGE + 3 * rivals + min(places_taken, 2))
    add_feature(features, layout.WAITING + waiting)
    add_feature(features, layout.SHORTEST + 3 * shortest + min(max(rivals - 1, 0), 2))
    add_feature(features, either(view.leading, layout.NOTHING, layout.OWNER + owner))


@jit
def _describe_table(view: View, features: Features) -> None:
    top, rules, champion = view.top, view.rules, view.champion
    kind = either(is_sequence(top), 4, min(count(top), 4) - 1)
    top_row = layout.TOP + 16 * kind + max(view.strength(top), 0)
    add_feature(features, either(view.leading, layout.NOTHING, top_row))
    is_backed = view.reversed != view.revolution
    order = view.revolution + 2 * is_backed + 4 * view.locked + 8 * view.rank_locked
    add_feature(features, layout.ORDER + order)

    at_risk = 0
    if rules.miyako_ochi and champion != NOBODY:
        at_risk = either(champion == view.seat, 9, min(view.cards_left(champion), 8))
        at_risk = either(view.is_playing(champion), at_risk, 10)
    add_feature(features, layout.CHAMPION + at_risk)
    games_left = min(max(rules.games_per_set - view.game, 0), 2)
    add_feature(features, layout.OWN_CLASS + 3 * _class_of(view, view.seat) + games_left)


@jit
def _describe_unseen(
    view: View, summary: RuleSummary, position: Position, features: Features
) -> None:
    against, reverse = position.against, position.revolution
    counter_is_out = (against & view.counter_card) != 0
    add_feature(features, layout.JOKERS_UNSEEN + 3 * counter_is_out + count_jokers(against))
    given = naturals(view.gave & against)
    best_given = layout.BEST_GIVEN + strength_of(highest_rank(given), reverse)
    add_feature(features, either(given, best_given, layout.NOTHING))
    counts = count_by_rank(naturals(against))
    first = features.added_count
    for n, rank in enumerate(range(THREE, TWO + 1)):
        unseen = (counts >> rank_shift(rank)) & 7
        features.added[unsigned(first + n)] = (
            layout.UNSEEN + 5 * strength_of(rank, reverse) + unseen
        )
    features.added_count = first + TWO + 1 - THREE

    for size in range(1, 5):
        # A group is firm from the strongest rank that has as many unseen cards, upwards.
        rivals = ranks_with_at_least(naturals(against), size)
        position.unseen_groups[size] = against if size == 1 else rivals
        from_highest = either(rivals, -highest(rivals), -1) & EVERY_RANK
        from_lowest = either(rivals, 2 * lowest(rivals) - 1, -1) & EVERY_RANK
        clearing = summary.clearing_ranks[size - 1]
        position.firm[size - 1] = either(reverse, from_lowest, from_highest) | clearing
        position.firm[size + 3] = either(reverse, from_highest, from_lowest) | clearing
