"""The exceptions that local rules make to the bar. Nothing here runs unless `bar.has_exceptions`.

A leader may be denied some plays: a group above `group_max`, or a first play without the card that
gave the lead. A follower may be allowed more: a play that beats anything, or one of equal rank
that fires an effect. Those are found by lowering the bar for a moment, listing the plays that
then clear it, and keeping the ones that fire such an effect.
"""

from typing import Annotated

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.records import Array, on_stack
from daifugo.sim.engine.bar import set_bar_for_lead
from daifugo.sim.engine.bits import ranks_with_at_least
from daifugo.sim.engine.cards import Cards, count, naturals
from daifugo.sim.engine.effects import effects_fired
from daifugo.sim.engine.plays import Play, is_sequence
from daifugo.sim.engine.state import MAX_PLAYS, Bar, Table
from daifugo.sim.engine.usual import clears_bar, list_usual_plays


class _Saved:
    bar: Bar
    top: Play


class _Plays:
    plays: Annotated[Array[Play], MAX_PLAYS]


_new_saved, _new_plays = on_stack(_Saved), on_stack(_Plays)
_EQUAL, _ANYTHING = range(2)  # The two kinds of extra play, by what they may follow.


@jit
def _lower_bar(table: Table, saved: _Saved, kind: int) -> int:
    """Give the effects of which a play must then fire one."""
    bar, triggers = table.bar, table.rules.triggers
    saved.bar, saved.top = bar, table.top
    if kind == _ANYTHING:
        table.top = 0
        set_bar_for_lead(table)
        return triggers.beat_any & ~triggers.equal_only
    bar.beaters, bar.jokers_alone = bar.equal_beaters, 0
    bar.singles = bar.beaters if bar.size == 1 else 0
    return triggers.equal_only


@jit
def _is_allowed(table: Table, play: Play) -> bool:
    """Whether a play is within `group_max`, and has the opening card if it must."""
    group_max = table.rules.group_max
    too_large = group_max != 0 and count(play) > group_max and not is_sequence(play)
    is_opening = table.history_size == 0 and table.top == 0
    lacks_opening_card = is_opening and (table.opening_card & ~naturals(play)) != 0
    return not (too_large or lacks_opening_card)


@subroutine
def _is_extra_play(table: Table, play: Play, kind: int) -> bool:
    saved = _new_saved()
    effects = _lower_bar(table, saved, kind)
    is_extra = (
        clears_bar(table, play) and (effects_fired(table.rules.triggers, play) & effects) != 0
    )
    table.bar, table.top = saved.bar, saved.top
    return is_extra and _is_allowed(table, play)


@subroutine
def is_legal_with_exceptions(table: Table, play: Play) -> bool:
    """Judge a play that is made of cards in the hand."""
    if clears_bar(table, play):
        return _is_allowed(table, play)
    return table.top != 0 and (
        _is_extra_play(table, play, _EQUAL) or _is_extra_play(table, play, _ANYTHING)
    )


@subroutine
def _list_extra_plays(table: Table, hand: Cards, out: Array[Play], n: int, kind: int) -> int:
    """Append the extra plays of one kind, less any that the first `n` already include."""
    saved = _new_saved()
    effects = _lower_bar(table, saved, kind)
    listed = list_usual_plays(table, hand, out, n)
    table.bar, table.top = saved.bar, saved.top
    for each in range(n, listed):
        play = out[each]
        if effects_fired(table.rules.triggers, play) & effects and _is_allowed(table, play):
            is_equal_too = kind == _ANYTHING and _is_extra_play(table, play, _EQUAL)
            out[n] = play
            n += not (is_equal_too or clears_bar(table, play))
    return n


@subroutine
def apply_exceptions(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    """Correct the `n` usual plays in `out`, and say how many there then are."""
    if table.top == 0:
        listed, n = n, 0
        for each in range(listed):
            out[n] = out[each]
            n += _is_allowed(table, out[each])
        return n
    if table.bar.equal_beaters:
        n = _list_extra_plays(table, hand, out, n, _EQUAL)
    if _may_beat_anything(table, hand):
        n = _list_extra_plays(table, hand & table.rules.beat_any_cards, out, n, _ANYTHING)
    return n


@jit
def _may_beat_anything(table: Table, hand: Cards) -> int:
    """A quick test, which gives 0 for most hands that cannot. The hand may be `Lanes`."""
    rules = table.rules
    usable = hand & rules.beat_any_cards
    if rules.beat_any_naturals == 0:
        return usable
    return ranks_with_at_least(naturals(usable), rules.beat_any_naturals)


@jit
def may_have_extra_play(table: Table, hand: Cards) -> int:
    """The same quick test, for both kinds of extra play."""
    # A joker may stand at the start of an equal sequence, so there any hand may have one.
    equals = -1 if is_sequence(table.top) and table.bar.equal_beaters else table.bar.equal_beaters
    return (hand & equals) | _may_beat_anything(table, hand)


@subroutine
def has_extra_play(table: Table, hand: Cards) -> bool:
    """Whether a follower has a play that only an exception allows."""
    return apply_exceptions(table, hand, _new_plays().plays, 0) > 0
