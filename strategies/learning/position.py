"""The features of a position, and the facts about it that each move's features then need.

Most of it is worked out in SIMD lanes, for eight seats or eight ranks at once.
"""

from bisect import bisect_left
from typing import Annotated

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.lanes import (
    LANES,
    Lanes,
    lane_numbers,
    lanes,
    store_lanes,
    sum_of_lanes,
    union_of_lanes,
)
from daifugo.sim.compiler.native import either, popcount, trailing_zeros, unsigned
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine import events
from daifugo.sim.engine.bits import EVERY_RANK, highest, lowest, ranks_held, ranks_with_at_least
from daifugo.sim.engine.cards import NATURALS, THREE, above, below, rank_shift
from daifugo.sim.engine.effects import usual_foul_cards
from daifugo.sim.engine.state import BySeat, Table, has_fallen
from daifugo.sim.engine.turn_order import next_seat
from daifugo.sim.rules.options import MAX_PLAYERS, RANKS_IN_SUIT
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
    naturals,
    of_rank,
    rank_of,
    still_against,
)
from daifugo.strategies.api.view import table_of
from daifugo.strategies.learning import layout
from daifugo.strategies.learning.actions import RuleSummary
from daifugo.strategies.learning.layout import EMPTY, NOTHING

NEXT, BETWEEN, PREVIOUS = range(3)  # Where a rival sits, in turn order from this player.
# Four chances, for plays of 1 to 4 cards, share an integer. Each has 16 bits, and this stands for 1.
CERTAIN = 1 << 15
# The list of a position's rows has these for the table, three for each rank and four for each seat.
_TABLE_ROWS = 13
_FIRST_SEAT_ROW = _TABLE_ROWS + 3 * RANKS_IN_SUIT


def _scale(*steps: int) -> int:
    """A table for `_level`: four bits for each number to 15, which say how many steps it is above."""
    return sum(bisect_left(steps, number) << (4 * number) for number in range(16))


_CARDS_IN_FOUR, _CARDS_IN_SIX = _scale(1, 2, 4), _scale(1, 2, 3, 5, 8)
_ANSWERS_TO_SINGLE, _ANSWERS_TO_GROUP = _scale(0, 1, 3, 6, 11), _scale(0, 1, 2, 3, 4)


class Notes:
    """What a player has noticed of each seat in this game. It lives in `view.memory`."""

    # These are 13 less the weakest strength that the seat has let pass, or 0.
    single_let_pass: BySeat
    pair_let_pass: BySeat
    last_led: BySeat  # This is 1 more than the strength of the last single that it led.
    plays_read: int
    trick_is_odd: int  # A lock or a changed order makes the current trick's passes tell little.


class Rows:
    """The rows of a position's features. Their number is a multiple of four."""

    rows: Annotated[Array[int], _FIRST_SEAT_ROW + 4 * MAX_PLAYERS]
    count: int


class Position:
    # For each rival who may still answer, the four chances of holding that many given unseen cards.
    chances: BySeat
    let_pass: BySeat  # The notes on singles and on pairs, in the bits of those two chances.
    total_chances: int
    hand_sizes: int  # One bit for each size of hand among those rivals.
    rivals: int  # How many are still playing.

    hand: Cards
    in_runs: Cards  # The cards of the hand that are kept for sequences.
    near_runs: Cards  # Only a move that takes one of these can change which those are.
    declared_fouls: Cards  # Effects make these cards fouls to finish on, or make them safe.
    against: Cards  # The unseen cards that the rivals may hold.
    revolution: int  # One that ends with the trick counts as a back, and not here.
    # By group size from 1, a bit for each unseen group: a card for a single, and otherwise a rank.
    unseen_groups: Annotated[Array[int], 4]
    # By group size from 1, the rank mask of the firm groups. The last four are after a revolution.
    firm: Annotated[Array[int], 8]


@jit
def _level(number: int, scale: int) -> int:
    return (scale >> (4 * min(number, 15))) & 15


@jit
def strength_of(rank: int, reverse: int) -> int:
    return either(reverse, TWO - rank, rank - THREE)


@jit
def stronger_cards(rank: int, reverse: int) -> Cards:
    return NATURALS & either(reverse, below(rank), above(rank))


@jit
def by_size(values: Array[int], size: int) -> int:
    """`values[size - 1]`, for sizes that may be lanes. A size above 4 counts as 4."""
    return either(
        size <= 2, either(size == 1, values[0], values[1]), either(size == 3, values[2], values[3])
    )


@jit
def action_of_group(summary: RuleSummary, rank: int, size: int) -> int:
    return (by_size(summary.actions, size) >> rank_shift(rank)) & 15


@jit
def rows_of_rank(
    summary: RuleSummary, position: Position, hand: Cards, in_runs: Cards, rank: int, reverse: int
) -> tuple[int, int]:
    """The two features of a rank, or fillers if the hand has none of it."""
    cards = of_rank(hand, rank)
    held, size = popcount(cards), popcount(cards & ~in_runs)
    held_row = layout.RANK_HELD + 8 * strength_of(rank, reverse) + 4 * (size != held) + held - 1

    answers = popcount(by_size(position.unseen_groups, size) & stronger_cards(rank, reverse))
    threat = _level(answers, either(size == 1, _ANSWERS_TO_SINGLE, _ANSWERS_TO_GROUP))
    action = action_of_group(summary, rank, size)
    group_row = either(
        action,
        layout.GROUP_ACTION + 4 * action + size - 1,
        layout.GROUP_THREAT + 6 * (size - 1) + threat,
    )
    return either(held, held_row, NOTHING), either(size, group_row, NOTHING)


@subroutine
def _split_into_runs(view: View, cards: Cards) -> Cards:
    return in_sequences(view, cards)


@jit
def take_hand(view: View, position: Position, hand: Cards) -> None:
    """Begin a position. `hand` lacks any cards that have already been chosen to go."""
    held = naturals(hand)
    run_starts = ranks_held(held & (held >> 4) & (held >> 8))
    near_runs = either(view.rules.sequence_min < 3, NATURALS, run_starts * 0b1111)
    near_runs |= (near_runs << 4) | (near_runs << 8)
    position.hand, position.near_runs = hand, either(view.rules.sequences, near_runs & held, 0)
    position.in_runs = _split_into_runs(view, hand) if position.near_runs else 0


@jit
def runs_after(view: View, position: Position, gone: Cards) -> Cards:
    """The cards that are kept for sequences once some cards, or a play's, have left the hand."""
    if gone & position.near_runs:
        return _split_into_runs(view, naturals(position.hand & ~gone))
    return position.in_runs


@subroutine
def describe_position(
    view: View, summary: RuleSummary, notes: Notes, question_row: int, position: Position, out: Rows
) -> None:
    """Fill in the rest of `position`, after `take_hand`, and list its features."""
    table, champion = table_of(view), view.champion
    champion_left = (
        has_fallen(table, champion) and champion != NOBODY and not view.is_playing(champion)
    )
    position.against = still_against(view) if champion_left else view.unseen
    position.revolution = table.revolution ^ table.short_revolution
    position.declared_fouls = 0
    if table.rules.triggers.foul | table.rules.triggers.go_out:
        hand = position.hand
        position.declared_fouls = naturals(view.foul_cards(hand) ^ usual_foul_cards(table, hand))
    _count_unseen_groups(summary, position)
    _read_history(table, notes, position.revolution)

    out.count = _FIRST_SEAT_ROW + 4 * table.rules.players
    out.rows[0] = layout.QUESTION + question_row
    _describe_table(view, position, out)
    _describe_ranks(summary, position, out)
    _describe_rivals(view, notes, position, out)


@jit
def _count_unseen_groups(summary: RuleSummary, position: Position) -> None:
    against, reverse = naturals(position.against), position.revolution
    for size in range(1, 5):
        # A group is firm from the strongest rank that has as many unseen cards, upwards.
        ranks = ranks_with_at_least(against, size)
        position.unseen_groups[size - 1] = against if size == 1 else ranks
        from_highest = either(ranks, -highest(ranks), -1) & EVERY_RANK
        from_lowest = (2 * lowest(ranks) - 1) & EVERY_RANK
        clearing = summary.clearing_ranks[size - 1]
        position.firm[size - 1] = either(reverse, from_lowest, from_highest) | clearing
        position.firm[size + 3] = either(reverse, from_highest, from_lowest) | clearing


@jit
def _read_history(table: Table, notes: Notes, revolution: int) -> None:
    """Bring the notes up to date. The last play that was read may have drawn more passes since."""
    seats, triggers = lane_numbers(), table.rules.triggers
    singles, pairs = lanes(notes.single_let_pass, 0), lanes(notes.pair_let_pass, 0)
    last_led, is_odd = lanes(notes.last_led, 0), notes.trick_is_odd
    short_revolutions = triggers.until_clear & triggers.revolution
    oddities = events.LOCK | events.RANK_LOCK | triggers.back | short_revolutions
    for n in range(max(notes.plays_read - 1, 0), table.history_size):
        entry = table.history[unsigned(n)]
        if entry.events & events.REVOLUTION and not entry.events & short_revolutions:
            singles = pairs = last_led = seats & 0
        is_lead, rank = (entry.events & events.LEAD) != 0, rank_of(entry.play)
        size, strength = (
            either(rank == NO_RANK, 0, count(entry.play)),
            strength_of(rank, revolution),
        )
        is_odd = either(is_lead, 0, is_odd) | (entry.events & oddities)
        last_led = either(
            seats == either(is_lead & (size == 1), entry.seat, NOBODY), 1 + strength, last_led
        )
        passers = either(is_odd | is_sequence(entry.play), 0, entry.passes)
        has_passed = (passers >> seats) & 1
        singles = max(singles, either(has_passed, either(size == 1, 13 - strength, 0), 0))
        pairs = max(pairs, either(has_passed, either(size == 2, 13 - strength, 0), 0))
    store_lanes(notes.single_let_pass, 0, singles)
    store_lanes(notes.pair_let_pass, 0, pairs)
    store_lanes(notes.last_led, 0, last_led)
    notes.plays_read, notes.trick_is_odd = table.history_size, is_odd


@jit
def _class_of(place: int, players: int) -> int:
    """A previous place as 0 for none, 1 and 2 for the top two, 4 and 5 for the bottom two, or 3."""
    inner = either(players > 3, 3 - (place == 2) + (place == players - 1), 3)
    return either(place <= 1, place, either(place == players, 5, inner))


@jit
def _describe_table(view: View, position: Position, out: Rows) -> None:
    table, top, rows = table_of(view), view.top, out.rows
    rules, champion, against = table.rules, table.champion, position.against
    kind = either(is_sequence(top), 4, min(count(top), 4) - 1)
    rows[1] = either(view.leading, NOTHING, layout.TOP + 16 * kind + strength_of_play(view, top))
    is_backed = view.reversed != (position.revolution != 0)
    rows[2] = (
        layout.ORDER + position.revolution + 2 * is_backed + 4 * view.locked + 8 * view.rank_locked
    )

    at_risk = either(champion == view.seat, 9, min(table.counts[champion & 7], 8))
    is_safe_or_fallen = ((table.playing >> (champion & 7)) & 1 == 0) | (table.toppled_by != NOBODY)
    at_risk = either(is_safe_or_fallen, 10, at_risk)
    rows[3] = layout.CHAMPION + either((rules.miyako_ochi != 0) & (champion != NOBODY), at_risk, 0)
    own_class = _class_of(table.previous[view.seat & 7], rules.players)
    rows[4] = layout.OWN_CLASS + 3 * own_class + min(max(rules.games_per_set - table.game, 0), 2)

    counter_is_out = (against & view.counter_card) != 0
    rows[5] = layout.JOKERS_UNSEEN + 3 * counter_is_out + count_jokers(against)
    given = naturals(view.gave & against)
    best_given = layout.BEST_GIVEN + strength_of(highest_rank(given), position.revolution)
    rows[6] = either(given, best_given, NOTHING)
    rows[7] = rows[8] = EMPTY


@jit
def strength_of_play(view: View, play: int) -> int:
    """`view.strength`, for plays that may be lanes."""
    rank, width = rank_of(play), either(is_sequence(play), count(play), 1)
    in_order = either(view.reversed, TWO + 2 - rank - width, rank - THREE + 1)
    return either(rank == NO_RANK, 15, in_order)


@jit
def _describe_ranks(summary: RuleSummary, position: Position, out: Rows) -> None:
    """The lanes are the lowest eight ranks, and then the highest eight."""
    hand, reverse = position.hand, position.revolution
    for first in (0, RANKS_IN_SUIT - LANES):
        rank, start = THREE + first + lane_numbers(), _TABLE_ROWS + first
        unseen = popcount(of_rank(position.against, rank))
        store_lanes(out.rows, start, layout.UNSEEN + 5 * strength_of(rank, reverse) + unseen)
        held_row, group_row = rows_of_rank(summary, position, hand, position.in_runs, rank, reverse)
        is_held = of_rank(hand, rank)
        store_lanes(out.rows, start + RANKS_IN_SUIT, either(is_held, held_row, EMPTY))
        store_lanes(out.rows, start + 2 * RANKS_IN_SUIT, either(is_held, group_row, EMPTY))


@jit
def _chances_of_holding(cards: Lanes, unseen: int) -> Lanes:
    """The four chances that a hand of so many `cards` holds 1, 2, 3 and 4 given unseen cards."""
    one = CERTAIN << 9  # The products keep nine more bits than the results.
    per_card, chance, chances = (
        (one // max(unseen, 1)) & (2 * one - 1),
        (cards & 0) + one,
        cards & 0,
    )
    for size in range(4):
        share = min(max(cards - size, 0) & 63, unseen & 63) * per_card
        chance_so_far = (chance * (share & (2 * one - 1)) >> 24) & (2 * one - 1)
        chances |= max(chance_so_far >> 9, cards > size) << (16 * size)
        chance = chance_so_far
    return chances


@jit
def _describe_rivals(view: View, notes: Notes, position: Position, out: Rows) -> None:
    table, seats, own_seat = table_of(view), lane_numbers(), view.seat & 7
    players, rivals = table.rules.players, table.playing & ~(1 << own_seat)
    following = next_seat(rivals, own_seat, table.backwards)[0]
    preceding = next_seat(rivals, own_seat, 1 - table.backwards)[0]
    cards, passed = lanes(table.counts, 0) & 63, (table.passed >> seats) & 1
    singles, pairs = lanes(notes.single_let_pass, 0), lanes(notes.pair_let_pass, 0)
    few, its_class = _level(cards, _CARDS_IN_FOUR), _class_of(lanes(table.previous, 0), players)
    led = layout.RIVAL_LEAD + 8 * few + ((lanes(notes.last_led, 0) + 1) >> 1)
    rows = (
        layout.RIVAL + 20 * _where(seats, following, preceding) + 2 * min(cards, 9) + passed,
        layout.RIVAL_CLASS + 6 * (its_class & 7) + _level(cards, _CARDS_IN_SIX),
        layout.RIVAL_PASSES + 16 * few + 2 * ((singles + 1) >> 1) + (pairs > 4),
        either(cards <= 4, led, NOTHING),
    )
    is_rival = (rivals >> seats) & 1
    for n in range(len(rows)):  # Each store covers the spare lanes of the one before.
        store_lanes(out.rows, _FIRST_SEAT_ROW + n * players, either(is_rival, rows[n], EMPTY))

    waiting = rivals & ~(table.passed & table.rules.passes_that_stand)
    may_answer = (waiting >> seats) & 1
    chances = either(may_answer, _chances_of_holding(cards, count(view.unseen)), 0)
    store_lanes(position.chances, 0, chances)
    store_lanes(position.let_pass, 0, singles | (pairs << 16))
    position.total_chances, position.rivals = sum_of_lanes(chances), popcount(rivals)
    position.hand_sizes = union_of_lanes(may_answer << cards)

    shortest = min(trailing_zeros(union_of_lanes(is_rival << cards)), 9)
    places_taken = table.best_free_place - 1 + players - table.worst_free_place
    out.rows[9] = layout.STAGE + 3 * position.rivals + min(places_taken, 2)
    out.rows[10] = layout.WAITING + popcount(waiting)
    out.rows[11] = layout.SHORTEST + 3 * shortest + min(max(position.rivals - 1, 0), 2)
    # No rival has 0 cards, so those rows serve for the player's own play and for an owner who is out.
    owner = table.owner & 7
    of_rival = 9 * _where(owner, following, preceding) + min(table.counts[owner], 8)
    of_owner = either((rivals >> owner) & 1, of_rival, 9 * either(owner == own_seat, BETWEEN, NEXT))
    out.rows[12] = either(view.leading, NOTHING, layout.OWNER + of_owner)


@jit
def _where(seat: int, following: int, preceding: int) -> int:
    return either(seat == following, NEXT, either(seat == preceding, PREVIOUS, BETWEEN))
