"""The plays that clear the bar, before any exception that a local rule makes."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.cards import JOKERS, Cards, count, count_jokers
from daifugo.sim.engine.groups import group_answers, is_legal_group, list_groups
from daifugo.sim.engine.plays import Play, is_sequence, jokers_alone, single
from daifugo.sim.engine.sequences import is_legal_sequence, list_sequences
from daifugo.sim.engine.state import Bar, Table


@jit
def list_usual_plays(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    """Append the singles, the groups and then the sequences. The pass is not among them."""
    bar, singles = table.bar, hand & table.bar.singles
    while singles:
        out[n] = single(singles)
        singles &= singles - 1
        n += 1
    out[n] = jokers_alone(1)
    n += _can_play_jokers_alone(bar, hand, 1)
    if bar.size != 1:
        n = _list_groups_and_sequences(table, hand, out, n)
    return n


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


@jit
def clears_bar(table: Table, play: Play) -> bool:
    """Whether a play, from cards that are held, is among those that would be listed."""
    is_other_size = count(play) != table.bar.size
    is_other_kind = is_sequence(play ^ table.top)  # Just one of the two has the sequence bit.
    if (table.top != 0) & (is_other_size | is_other_kind):
        return False
    return is_legal_sequence(table, play) if is_sequence(play) else is_legal_group(table, play)


@jit
def single_answers(bar: Bar) -> Cards:
    """The cards, jokers included, that can each follow a single."""
    jokers_if_allowed = JOKERS & -bar.jokers_alone  # -1 has every bit set.
    return bar.singles | jokers_if_allowed


@jit
def usual_answers(bar: Bar, hand: Cards) -> int:
    """Not 0 if the hand, or each of `Lanes`, can follow a single or a group in the usual way."""
    return hand & single_answers(bar) if bar.size == 1 else group_answers(bar, hand)
