"""Which plays are legal: list them, check one, draw one, or say who has none.

All four work from `table.bar`.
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
def _single_answers(bar: Bar) -> Cards:
    return bar.singles | JOKERS & -bar.jokers


@jit
def _answers(bar: Bar, hand: Cards) -> int:
    """Not 0 if the hand, or each of `Lanes`, can follow a single or a group in the usual way."""
    return hand & _single_answers(bar) if bar.size == 1 else group_answers(bar, hand)


@jit
def _sandstorms(hand: Cards) -> int:
    return ranks_with_at_least(of_rank(hand, THREE), 3)


@subroutine
def _seats_with_a_sequence(state: State) -> Seats:
    table, able = state.table, 0
    likely = nonzero_lanes(sequence_starts(table, lanes(state.hands), count(table.top)))
    for seat in range(table.rules.players if likely else 0):
        able |= (likely >> seat & 1 and has_sequence(table, state.hands[seat])) << seat
    return able


@jit
def seats_that_can_follow(state: State, top: Play, local: bool) -> Seats:
    table, bar = state.table, state.table.bar
    if count(top) == 1 and table.rules.players <= _USUAL_PLAYERS and not local:
        # The next turn waits for this, and a few tests answer sooner than SIMD does.
        able, answers = 0, _single_answers(bar)
        for seat in range(_USUAL_PLAYERS):
            able |= (state.hands[seat] & answers != 0) << seat
        return able
    hands = lanes(state.hands)
    if is_sequence(top):
        able = _seats_with_a_sequence(state)
    else:
        able = nonzero_lanes(_answers(bar, hands))
    return able | nonzero_lanes(_sandstorms(hands)) if local and bar.sandstorm else able


@jit
def can_follow(table: Table, hand: Cards) -> bool:
    """The same for any one hand."""
    usual = has_sequence(table, hand) if is_sequence(table.top) else _answers(table.bar, hand) != 0
    return usual or (table.bar.sandstorm != 0 and _sandstorms(hand) != 0)


@jit
def _is_sandstorm(play: Play) -> bool:
    threes = of_rank(play, THREE)
    return count(threes) == 3 and play == group(threes, THREE, threes >> rank_shift(THREE))


@subroutine
def _list_sandstorms(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    """Those that are not ordinary answers too."""
    for left_out in range(4):
        threes = of_rank(NATURALS, THREE) - card(THREE, left_out)
        out[n] = group_of(table, threes)
        n += holds(hand, threes) and not _meets_bar(table, out[n])
    return n


@subroutine
def _list_larger(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    bar = table.bar
    if not is_sequence(table.top):
        n = list_groups(table, hand, out, n)
        out[n] = jokers_alone(2)
        n += _can_play_jokers(bar, hand, 2)
    if bar.size == 0 or is_sequence(table.top):
        n = list_sequences(table, hand, out, n)
    return n


@jit
def _can_play_jokers(bar: Bar, hand: Cards, number: int) -> int:
    return (count_jokers(hand) >= number) & ((bar.size == 0) | (bar.size == number)) & bar.jokers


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
    n += _can_play_jokers(bar, hand, 1)
    if bar.size != 1:
        n = _list_larger(table, hand, out, n)
    if bar.sandstorm:
        n = _list_sandstorms(table, hand, out, n)
    out[n] = PASS
    return n + (bar.size != 0)


@jit
def draw_play(table: Table, player: Player) -> Play:
    """A uniform choice from `list_plays`. In the usual positions they are only counted."""
    bar, hand = table.bar, player.hand
    if bar.size != 1 or bar.sandstorm:
        return _draw_among_many(table, player, hand)
    singles = hand & bar.singles
    n = draw_below(player.stream, popcount(singles) + 1 + (bar.jokers & (hand >= JOKER)))
    if n < popcount(singles):
        return single(nth_card(singles, n))
    return either(n == popcount(singles), PASS, jokers_alone(1))


@jit
def _draw_among_many(table: Table, player: Player, hand: Cards) -> Play:
    bar, listed = table.bar, player.plays
    if is_locked(table) | is_sequence(table.top) | bar.sandstorm:
        return _draw_from_list(table, player)
    listed[0] = PASS
    others = list_sequences(table, hand, listed, 0) if bar.size == 0 else 1
    wild = count_jokers(hand) * bar.jokers
    alone = wild if bar.size == 0 else int(wild >= bar.size)  # The plays of jokers alone.
    singles, groups = hand & bar.singles, count_groups(table, hand)
    n = draw_below(player.stream, popcount(singles) + groups + others + alone)
    if n < popcount(singles):
        return single(nth_card(singles, n))
    n -= popcount(singles)
    if n < groups:
        return nth_group(table, hand, n)
    n -= groups
    return either(n < others, listed[unsigned(n)], jokers_alone(max(bar.size, n - others + 1)))


@subroutine
def _draw_from_list(table: Table, player: Player) -> Play:
    return player.plays[draw_below(player.stream, list_plays(table, player.hand, player.plays))]


@jit
def _meets_bar(table: Table, play: Play) -> bool:
    if (table.top != 0) & ((count(play) != table.bar.size) | is_sequence(play ^ table.top)):
        return False
    return is_legal_sequence(table, play) if is_sequence(play) else is_legal_group(table, play)


@jit
def is_legal(table: Table, hand: Cards, play: Play) -> bool:
    """Judge any integer that a strategy may return, without listing the plays."""
    if play == PASS:
        return table.top != 0
    if play == single(play & hand & table.bar.singles):
        return True
    if not holds(hand, cards_of(play)):
        return False
    return _meets_bar(table, play) or (table.bar.sandstorm != 0 and _is_sandstorm(play))
