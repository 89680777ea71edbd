"""Which plays are legal. Four questions are answered here, all from the bar (see bar.py).

`list_plays`             Every legal play of a hand.
`is_legal`               Whether one play is among them, without listing them.
`can_follow`             Whether a hand has any but the pass, and `seats_that_can_follow` for all.
`draw_play`              A uniform choice among them, mostly without listing them.

groups.py and sequences.py do the work for plays of two or more cards. A function that lists plays
takes the array `out` and the number `n` of plays already in it, and gives the new number. To save
a jump, it may write a play at `out[n]` and then count it only if it is legal.
"""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.lanes import lanes, nonzero_lanes
from daifugo.sim.compiler.native import either, popcount, unsigned
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.bits import nth_card, ranks_with_at_least
from daifugo.sim.engine.cards import (
    JOKER,
    JOKERS,
    NATURALS,
    THREE,
    Cards,
    card,
    count,
    count_jokers,
    holds,
    of_rank,
    rank_shift,
)
from daifugo.sim.engine.groups import (
    count_groups,
    group_answers,
    group_of,
    is_legal_group,
    is_locked,
    list_groups,
    nth_group,
)
from daifugo.sim.engine.plays import PASS, Play, cards_of, group, is_sequence, jokers_alone, single
from daifugo.sim.engine.sequences import (
    has_sequence,
    is_legal_sequence,
    list_sequences,
    sequence_starts,
)
from daifugo.sim.engine.state import Bar, Player, Seats, State, Table
from daifugo.sim.engine.streams import draw_below

_USUAL_PLAYERS = 5


@jit
def list_plays(table: Table, hand: Cards, out: Array[Play]) -> int:
    """Write every legal play to `out`, the pass last, and say how many there are."""
    bar, singles = table.bar, hand & table.bar.singles
    n = 0
    while singles:
        out[n] = single(singles)
        singles &= singles - 1
        n += 1
    out[n] = jokers_alone(1)
    n += _can_play_jokers_alone(bar, hand, 1)
    if bar.size != 1:
        n = _list_groups_and_sequences(table, hand, out, n)
    if bar.sandstorm:
        n = _list_sandstorms(table, hand, out, n)
    out[n] = PASS
    may_pass = bar.size != 0
    return n + may_pass


@jit
def _can_play_jokers_alone(bar: Bar, hand: Cards, number: int) -> int:
    is_right_size = (bar.size == 0) | (bar.size == number)
    return (count_jokers(hand) >= number) & is_right_size & bar.jokers_alone


@subroutine
def _list_groups_and_sequences(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    bar = table.bar
    if not is_sequence(table.top):
        n = list_groups(table, hand, out, n)
        out[n] = jokers_alone(2)
        n += _can_play_jokers_alone(bar, hand, 2)
    if bar.size == 0 or is_sequence(table.top):
        n = list_sequences(table, hand, out, n)
    return n


@subroutine
def _list_sandstorms(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    """Append the sets of three 3s (砂嵐) that have not been listed as ordinary groups."""
    for left_out in range(4):
        threes = of_rank(NATURALS, THREE) - card(THREE, left_out)
        out[n] = group_of(table, threes)
        n += holds(hand, threes) and not _clears_bar(table, out[n])
    return n


@jit
def is_legal(table: Table, hand: Cards, play: Play) -> bool:
    """Judge any integer that a strategy may return."""
    if play == PASS:
        return table.top != 0
    if play == single(play & hand & table.bar.singles):  # Most plays are settled here.
        return True
    if not holds(hand, cards_of(play)):
        return False
    return _clears_bar(table, play) or (table.bar.sandstorm != 0 and _is_sandstorm(play))


@jit
def _clears_bar(table: Table, play: Play) -> bool:
    is_other_size = count(play) != table.bar.size
    is_other_kind = is_sequence(play ^ table.top)  # Just one of the two has the sequence bit.
    if (table.top != 0) & (is_other_size | is_other_kind):
        return False
    return is_legal_sequence(table, play) if is_sequence(play) else is_legal_group(table, play)


@jit
def _is_sandstorm(play: Play) -> bool:
    threes = of_rank(play, THREE)
    return count(threes) == 3 and play == group(threes, THREE, threes >> rank_shift(THREE))


@jit
def can_follow(table: Table, hand: Cards) -> bool:
    """Whether the hand has a play that beats the top play."""
    usual = has_sequence(table, hand) if is_sequence(table.top) else _answers(table.bar, hand) != 0
    return usual or (table.bar.sandstorm != 0 and _sandstorms(hand) != 0)


@jit
def seats_that_can_follow(state: State, top: Play, local_rules: bool) -> Seats:
    """`can_follow` for every seat at once. `local_rules` is whether any local rule is on."""
    table, bar = state.table, state.table.bar
    if count(top) == 1 and table.rules.players <= _USUAL_PLAYERS and not local_rules:
        # The next turn waits for this result, and five plain tests give it sooner than SIMD does.
        seats, answers = 0, _single_answers(bar)
        for seat in range(_USUAL_PLAYERS):
            seats |= ((state.hands[seat] & answers) != 0) << seat
        return seats
    hands = lanes(state.hands)
    if is_sequence(top):
        seats = _seats_with_a_sequence(state)
    else:
        seats = nonzero_lanes(_answers(bar, hands))
    return seats | nonzero_lanes(_sandstorms(hands)) if local_rules and bar.sandstorm else seats


@jit
def _single_answers(bar: Bar) -> Cards:
    """The cards, jokers included, that can each follow a single."""
    jokers_if_allowed = JOKERS & -bar.jokers_alone  # -1 has every bit set.
    return bar.singles | jokers_if_allowed


@jit
def _answers(bar: Bar, hand: Cards) -> int:
    """Not 0 if the hand, or each of `Lanes`, can follow a single or a group in the usual way."""
    return hand & _single_answers(bar) if bar.size == 1 else group_answers(bar, hand)


@jit
def _sandstorms(hand: Cards) -> int:
    return ranks_with_at_least(of_rank(hand, THREE), 3)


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
    if bar.size != 1 or bar.sandstorm:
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
    if is_locked(table) | is_sequence(table.top) | bar.sandstorm:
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
