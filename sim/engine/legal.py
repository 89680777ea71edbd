"""Which plays are legal. Four questions are answered here, all from the bar (see bar.py).

`list_plays`             Every legal play of a hand.
`is_legal`               Whether one play is among them, without listing them.
`can_follow`             Whether a hand has any but the pass, and `seats_that_can_follow` for all.
`draw_play`              A uniform choice among them, mostly without listing them.

usual.py has the plays that clear the bar, with groups.py and sequences.py for those of two or more
cards. exceptions.py then adds or removes the few that local rules allow or forbid.

A function that lists plays takes the array `out` and the number `n` of plays already in it, and
gives the new number. To save a jump, it may write a play at `out[n]` and count it only if legal.
"""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.lanes import lanes, nonzero_lanes
from daifugo.sim.compiler.native import either, popcount, trailing_zeros, unsigned
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.bits import nth_card
from daifugo.sim.engine.cards import JOKER, Cards, count, count_jokers, holds
from daifugo.sim.engine.exceptions import (
    apply_exceptions,
    has_extra_play,
    is_legal_with_exceptions,
    may_have_extra_play,
)
from daifugo.sim.engine.groups import count_groups, is_locked, nth_group
from daifugo.sim.engine.plays import PASS, Play, cards_of, is_sequence, jokers_alone, single
from daifugo.sim.engine.sequences import has_sequence, list_sequences, sequence_starts
from daifugo.sim.engine.state import Player, Seats, State, Table
from daifugo.sim.engine.streams import draw_below
from daifugo.sim.engine.usual import clears_bar, list_usual_plays, single_answers, usual_answers

_USUAL_PLAYERS = 5


@jit
def list_plays(table: Table, hand: Cards, out: Array[Play]) -> int:
    """Write every legal play to `out`, the pass last, and say how many there are."""
    n = list_usual_plays(table, hand, out, 0)
    if table.bar.has_exceptions:
        n = apply_exceptions(table, hand, out, n)
    out[unsigned(n)] = PASS
    may_pass = table.bar.size != 0
    return n + may_pass


@jit
def is_legal(table: Table, hand: Cards, play: Play) -> bool:
    """Judge any integer that a strategy may return."""
    if play == PASS:
        return table.top != 0
    if play == single(play & hand & table.bar.singles):  # Most plays are settled here.
        return True
    if not holds(hand, cards_of(play)):
        return False
    if table.bar.has_exceptions:
        return is_legal_with_exceptions(table, play)
    return clears_bar(table, play)


@jit
def can_follow(table: Table, hand: Cards) -> bool:
    """Whether the hand has a play that beats the top play."""
    bar = table.bar
    usual = has_sequence(table, hand) if is_sequence(table.top) else usual_answers(bar, hand) != 0
    return usual or (bar.has_exceptions != 0 and has_extra_play(table, hand))


@jit
def seats_that_can_follow(state: State, top: Play, local_rules: bool) -> Seats:
    """`can_follow` for every seat at once. `local_rules` is whether any local rule is on."""
    table, bar = state.table, state.table.bar
    if count(top) == 1 and table.rules.players <= _USUAL_PLAYERS and not local_rules:
        # The next turn waits for this result, and five plain tests give it sooner than SIMD does.
        seats, answers = 0, single_answers(bar)
        for seat in range(_USUAL_PLAYERS):
            seats |= ((state.hands[seat] & answers) != 0) << seat
        return seats
    hands = lanes(state.hands)
    if is_sequence(top):
        seats = _seats_with_a_sequence(state)
    else:
        seats = nonzero_lanes(usual_answers(bar, hands))
    if local_rules and bar.has_exceptions:
        undecided = nonzero_lanes(may_have_extra_play(table, hands)) & ~seats
        while undecided:
            seat = trailing_zeros(undecided)
            undecided &= undecided - 1
            seats |= has_extra_play(table, state.hands[seat]) << seat
    return seats


@subroutine
def _seats_with_a_sequence(state: State) -> Seats:
    """A quick test of all hands leaves a few, which `has_sequence` then looks at one by one."""
    table, seats = state.table, 0
    likely = nonzero_lanes(sequence_starts(table, lanes(state.hands), count(table.top)))
    for seat in range(table.rules.players if likely else 0):
        if (likely >> seat) & 1 and has_sequence(table, state.hands[seat]):
            seats |= 1 << seat
    return seats


@jit
def draw_play(table: Table, player: Player) -> Play:
    """A uniform choice among the player's legal plays.

    The plays are numbered and one number is drawn. Seeded results rest on that numbering, which on
    a single is the natural cards, then the pass, then a joker.
    """
    bar, hand = table.bar, player.hand
    if bar.size != 1 or bar.has_exceptions:
        return _draw_among_many(table, player, hand)
    singles = hand & bar.singles
    may_play_joker = bar.jokers_alone & (hand >= JOKER)
    drawn = draw_below(player.stream, popcount(singles) + 1 + may_play_joker)
    if drawn < popcount(singles):
        return single(nth_card(singles, drawn))
    return either(drawn == popcount(singles), PASS, jokers_alone(1))


@jit
def _draw_among_many(table: Table, player: Player, hand: Cards) -> Play:
    """The numbering is singles, groups, the plays that must be listed, and then jokers alone."""
    bar, listed = table.bar, player.plays
    if is_locked(table) | is_sequence(table.top) | bar.has_exceptions:
        return _draw_from_list(table, player)
    # A leader's listed plays are the sequences, and a follower's are just the pass.
    listed[0] = PASS
    listed_count = list_sequences(table, hand, listed, 0) if bar.size == 0 else 1
    joker_count = count_jokers(hand) * bar.jokers_alone
    joker_plays = joker_count if bar.size == 0 else int(joker_count >= bar.size)
    singles, group_count = hand & bar.singles, count_groups(table, hand)

    drawn = draw_below(player.stream, popcount(singles) + group_count + listed_count + joker_plays)
    if drawn < popcount(singles):
        return single(nth_card(singles, drawn))
    drawn -= popcount(singles)
    if drawn < group_count:
        return nth_group(table, hand, drawn)
    drawn -= group_count
    jokers_played = max(bar.size, drawn - listed_count + 1)  # A leader may play one or two.
    return either(drawn < listed_count, listed[unsigned(drawn)], jokers_alone(jokers_played))


@subroutine
def _draw_from_list(table: Table, player: Player) -> Play:
    return player.plays[draw_below(player.stream, list_plays(table, player.hand, player.plays))]
