"""The features of moves: plays, or cards to part with. Each includes the hand that it leaves.

Eight moves are described at once, one in each SIMD lane. So nothing here has an `if` about a move:
every case is worked out, and `either` picks the one that applies.
"""

from typing import Annotated

from daifugo.sim.compiler.jit import in_python, jit, subroutine
from daifugo.sim.compiler.lanes import LANES, Lanes, lane_numbers, lanes, nonzero_lanes, store_lanes
from daifugo.sim.compiler.native import either, popcount, unsigned
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.bits import (
    EVERY_RANK,
    count_by_rank,
    lowest,
    mirrored,
    ranks_held,
    ranks_with_at_least,
)
from daifugo.sim.engine.cards import JOKER, THREE
from daifugo.sim.engine.effects import own_clearing, reversed_after, usual_foul_cards
from daifugo.sim.engine.events import LOCK, REVOLUTION
from daifugo.sim.engine.state import NAME_RANK
from daifugo.sim.rules.options import RANKS_IN_SUIT
from daifugo.strategies import (
    NO_RANK,
    PASS,
    TWO,
    View,
    cards_of,
    count,
    count_jokers,
    in_suits_of,
    is_sequence,
    lowest_rank,
    naturals,
    of_rank,
    rank_of,
    without,
)
from daifugo.strategies.api.view import table_of
from daifugo.strategies.learning import layout
from daifugo.strategies.learning.actions import EQUALS_TOP, RuleSummary
from daifugo.strategies.learning.layout import EMPTY, NOTHING
from daifugo.strategies.learning.position import (
    CERTAIN,
    Position,
    action_of_group,
    rows_of_rank,
    strength_of,
    strength_of_play,
    stronger_cards,
)

MAX_MOVES = 64  # A decision with more worth scoring, which is very rare, drops the last ones.
NO_MOVE = MAX_MOVES  # The entry after the moves is for the hand as it is, which the critic sees.
ENTRIES = MAX_MOVES + LANES
# A move's rows lie in slots: its own, then those that sum up the hand that it leaves, and then four
# for each rank that it changes. Of those four, two are added and two are taken away.
SUMMARY_SLOT, CHANGE_SLOT = 8, 15

_SEQUENCE_KIND, _JOKERS_KIND = 5, 7
# The expected number of answers has a level for each of these twentieths that it is above.
_THREAT_STEPS = tuple(n * CERTAIN // 20 for n in (0, 2, 4, 7, 11, 16, 24, 36, 54, 80, 120))


class Moves:
    """The moves of one decision. Each array has an entry for each move."""

    answers: Annotated[Array[int], ENTRIES]  # A play, or some cards.
    events: Annotated[Array[int], ENTRIES]  # What a play sets off.
    in_runs: Annotated[Array[int], ENTRIES]  # The cards that are then kept for sequences.
    can_be_beaten: Annotated[Array[int], ENTRIES]  # This is filled in for sequences only.
    ranks_changed: Annotated[Array[int], ENTRIES]
    rows: Annotated[Array[int], (CHANGE_SLOT + 4 * RANKS_IN_SUIT) * ENTRIES]  # Slot after slot.
    count: int


@jit
def row_of(moves: Moves, slot: int, move: int) -> int:
    return moves.rows[unsigned(slot * ENTRIES + move)]


@jit
def _put(moves: Moves, slot: int, first: int, rows: Lanes) -> None:
    store_lanes(moves.rows, slot * ENTRIES + first, rows)


@jit
def describe_plays(view: View, summary: RuleSummary, position: Position, moves: Moves) -> None:
    for first in range(0, moves.count, LANES):
        _describe_eight_plays(view, summary, position, moves, first)


@subroutine
def _describe_eight_plays(
    view: View, summary: RuleSummary, position: Position, moves: Moves, first: int
) -> None:
    """Inside a loop, LLVM would first set up all its constants, though one round is the rule."""
    play, events = lanes(moves.answers, first), lanes(moves.events, first)
    # A revolution that ends with the trick leaves the rest of the hand as it was.
    triggers = table_of(view).rules.triggers
    is_short = events & (triggers.until_clear & triggers.revolution)
    revolts = either(is_short, 0, (events & REVOLUTION) != 0)
    _describe_cards_played(view, summary, position, moves, first, revolts)
    _describe_hand_left(view, summary, position, moves, first, cards_of(play), revolts)


@jit
def _describe_cards_played(
    view: View, summary: RuleSummary, position: Position, moves: Moves, first: int, revolts: Lanes
) -> None:
    table, against, leads = table_of(view), position.against, int(view.leading)
    play, events = lanes(moves.answers, first), lanes(moves.events, first)
    rank, size, left = rank_of(play), count(play), position.hand - cards_of(play)
    is_jokers, is_run = rank == NO_RANK, is_sequence(play)
    is_group = (is_jokers | is_run) ^ 1
    locks, order = (events & LOCK) != 0, reversed_after(table, events)
    # Nothing beats a pair of jokers, so whether it clears the table at once is ignored.
    clears = either(is_jokers & (size == 2), 0, own_clearing(table, events))

    # 1. Count the ways in which the unseen cards could answer, and see if the hand could.
    beaters = stronger_cards(rank, order)
    of_its_suits = in_suits_of(beaters, play)
    beaters = either(locks | view.locked, of_its_suits, beaters)
    theirs, mine = against & beaters, left & beaters
    to_jokers = (size == 1) & ((against & view.counter_card) != 0)
    to_others = either(is_run, 2 * (lanes(moves.can_be_beaten, first) & 1), to_jokers)
    answers = either(is_group, _groups_among(theirs, count_jokers(against), size), to_others)
    can_top = _tops(ranks_with_at_least(mine, size), ranks_with_at_least(theirs, size), order)
    suit_row = layout.SUIT + 3 * (popcount(against & of_its_suits) > 2)
    suit_row += _tops(left & of_its_suits, against & of_its_suits, order)

    # 2. Weigh each way by the chance that one rival holds all its cards.
    strength, bits_of_size = strength_of_play(view, play), (16 * min(size, 4) - 16) & 63
    keen_chances = size & 0
    for seat in range(table.rules.players):
        is_keen = ((position.let_pass[seat] >> bits_of_size) & 15) < 14 - strength
        keen_chances += either(is_keen, position.chances[seat], 0)
    answers = either(clears, 0, answers) & 0xFF
    threat = _threat_level(answers * ((position.total_chances >> bits_of_size) & 0xFFFF))
    keen_threat = _threat_level(answers * ((keen_chances >> bits_of_size) & 0xFFFF))
    could_finish = (position.hand_sizes >> (size & 63)) & 1

    kind = either(is_group, min(size, 4), either(is_run, _SEQUENCE_KIND + (size > 3), _JOKERS_KIND))
    action = either(is_group, action_of_group(summary, rank, size), 0)
    equals_top = (action == 0) & (rank == rank_of(view.top)) & (is_jokers ^ 1)
    effect = either(clears, 6, 12 * locks) + either(is_group, 2 * can_top, 0) + revolts
    rows = (
        layout.STRENGTH + 32 * leads + 16 * (size > 1) + strength,
        layout.THREAT + 2 * threat + could_finish,
        layout.KEEN_THREAT + 2 * keen_threat + leads,
        layout.EFFECT + effect,
        layout.SPLIT + 4 * count_jokers(play) + min(popcount(of_rank(left, rank)), 3),
        either(is_group & (size == 1), suit_row, NOTHING),
        layout.PLAY_ACTION + 3 * either(equals_top, EQUALS_TOP, action) + min(size, 3) - 1,
    )
    _put(moves, 0, first, layout.KIND + either(play == PASS, 0, 8 * leads + kind))
    for n in range(len(rows)):
        _put(moves, 1 + n, first, either(play == PASS, NOTHING, rows[n]))


@jit
def _threat_level(expected_answers: Lanes) -> Lanes:
    level = expected_answers & 0
    for step in _THREAT_STEPS:
        level += expected_answers > step
    return level


@jit
def _tops(mine: Lanes, theirs: Lanes, reverse: Lanes) -> Lanes:
    """0 if `mine` is empty, 2 if it has a rank as strong as any of `theirs`, and otherwise 1.

    Both are rank masks, or cards of one suit.
    """
    they_have_lower, they_have_higher = theirs & (lowest(mine) - 1), (theirs & ~mine) > mine
    return either(mine, either(either(reverse, they_have_lower, they_have_higher), 1, 2), 0)


@jit
def _groups_among(cards: Lanes, jokers: int, size: Lanes) -> Lanes:
    """Roughly how many groups of that size the cards make, each with at most one joker."""
    ones = popcount(cards)
    twos, threes = popcount(ranks_with_at_least(cards, 2)), popcount(ranks_with_at_least(cards, 3))
    fours = popcount(ranks_with_at_least(cards, 4))
    # Three cards make three pairs, and four cards make six pairs and four triples.
    pairs, triples = twos + 2 * threes + 3 * fours, threes + 3 * fours
    natural = either(size <= 2, either(size == 1, ones, pairs), either(size == 3, triples, fours))
    one_short = either(size <= 2, either(size == 1, 1, ones), either(size == 3, pairs, triples))
    return natural + jokers * one_short


@subroutine
def describe_choices(
    view: View, summary: RuleSummary, position: Position, moves: Moves, question: int
) -> None:
    """Each move is one card to part with, all of a rank to name, or no card, which keeps the rest."""
    for first in range(0, moves.count, LANES):
        cards = lanes(moves.answers, first)
        gone, rank = position.hand - without(position.hand, cards), lowest_rank(cards)
        strength = either(naturals(cards), strength_of(rank, position.revolution), 13)
        detail = either(
            cards == view.counter_card, 5, popcount(of_rank(position.hand - gone, rank))
        )
        detail = either(cards == view.rules.lead_card[1], 4, detail)
        detail = either(naturals(cards), detail, either(cards, 6, 7))
        bombed = layout.BOMBED + popcount(of_rank(position.against, rank))
        _put(moves, 0, first, layout.CHOSEN + 14 * (question - 1) + strength)
        _put(moves, 1, first, layout.CHOSEN_FROM + 8 * (question - 1) + detail)
        _put(moves, 2, first, either(question == NAME_RANK, bombed, NOTHING))
        for slot in range(3, SUMMARY_SLOT):
            _put(moves, slot, first, EMPTY)
        _describe_hand_left(view, summary, position, moves, first, gone, cards & 0)


@jit
def describe_no_move(view: View, summary: RuleSummary, position: Position, moves: Moves) -> None:
    """Sum up the hand as it is, in the entry NO_MOVE."""
    nothing = lane_numbers() & 0
    store_lanes(moves.in_runs, NO_MOVE, position.in_runs)
    _describe_hand_left(view, summary, position, moves, NO_MOVE, nothing, nothing)


@jit
def _describe_hand_left(
    view: View,
    summary: RuleSummary,
    position: Position,
    moves: Moves,
    first: int,
    gone: Lanes,
    revolts: Lanes,
) -> None:
    """Sum up the hand without the cards that are `gone`, and swap the rows of the ranks that differ."""
    hand, in_runs = position.hand, lanes(moves.in_runs, first)
    _summarise_hand(view, position, moves, first, hand - gone, revolts)

    differences = either(revolts, naturals(hand), naturals(gone) | (in_runs ^ position.in_runs))
    changed = either(first + lane_numbers() < moves.count, ranks_held(differences), 0)
    store_lanes(moves.ranks_changed, first, popcount(changed))
    _swap_rank(summary, position, moves, first, CHANGE_SLOT, lowest_rank(changed), gone, revolts)
    slot = CHANGE_SLOT
    while nonzero_lanes(changed & (changed - 1)):
        changed, slot = changed & (changed - 1), slot + 4
        _swap_further_rank(
            summary, position, moves, first, slot, lowest_rank(changed), gone, revolts
        )


@jit
def _swap_rank(
    summary: RuleSummary,
    position: Position,
    moves: Moves,
    first: int,
    slot: int,
    rank: Lanes,
    gone: Lanes,
    revolts: Lanes,
) -> None:
    """A lane that has no rank left to change gets fillers, which it both adds and takes away."""
    hand, in_runs, revolution = position.hand, lanes(moves.in_runs, first), position.revolution
    after = rows_of_rank(summary, position, hand - gone, in_runs, rank, revolution ^ revolts)
    before = rows_of_rank(summary, position, hand, position.in_runs, rank, revolution)
    for n in range(2):
        _put(moves, slot + n, first, after[n])
        _put(moves, slot + 2 + n, first, before[n])


_swap_further_rank = subroutine(in_python(_swap_rank))


@jit
def _summarise_hand(
    view: View, position: Position, moves: Moves, first: int, hand: Lanes, revolts: Lanes
) -> None:
    table, held, jokers = table_of(view), naturals(hand), count_jokers(hand)
    in_runs, firm_ranks = lanes(moves.in_runs, first), position.firm
    # These are rank masks, of the groups of each size. A count of three has both low bits.
    counts = count_by_rank(held & ~in_runs)
    fours, threes = (counts >> 2) & EVERY_RANK, counts & (counts >> 1) & EVERY_RANK
    ones, twos = (counts & EVERY_RANK) ^ threes, ((counts >> 1) & EVERY_RANK) ^ threes
    groups, firm = (ones, twos, threes, fours), ones & 0
    for n in range(len(groups)):
        firm |= groups[n] & either(revolts, firm_ranks[n + 4], firm_ranks[n])
    loose = (ones | twos | threes | fours) ^ firm
    runs = popcount(in_runs & ~(in_runs << 4))

    # A joker would make a sequence of two lone cards of one suit that are one or two ranks apart.
    lone = held & ((ones << 4) - ones)
    near_runs = popcount(lone & ((lone >> 4) | (lone >> 8)))
    sequences = min(either(jokers, near_runs, runs), 2)

    fouls = usual_foul_cards(table, hand) ^ (held & position.declared_fouls)
    # After a revolution, the other end is the strongest.
    both_ends = of_rank(hand, THREE) | of_rank(hand, TWO)
    fouls ^= either(revolts & table.rules.foul_strongest, both_ends, 0)
    safe_ranks = popcount(ranks_held(held & ~fouls))

    by_strength = either(position.revolution ^ revolts, mirrored(loose), loose)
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
    for n in range(len(rows)):
        _put(moves, SUMMARY_SLOT + n, first, rows[n])


@jit
def _weakest_band(ranks: Lanes) -> Lanes:
    """The strength of a rank mask's lowest rank, in steps of two, or 7 if it has none."""
    return (lowest_rank(ranks | JOKER) - THREE) >> 1
