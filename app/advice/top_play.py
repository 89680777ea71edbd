"""What a described top play must have done. The engine makes it on a copy of the table, to see."""

from typing import Any, NamedTuple

import numpy as np

from daifugo.sim.compiler.records import Array, allocate
from daifugo.sim.engine.cards import JOKER, JOKERS, NATURALS, Cards
from daifugo.sim.engine.events import REVOLUTION
from daifugo.sim.engine.plays import Play
from daifugo.sim.engine.state import FOULED, NOBODY, Player, Seats, Table
from daifugo.sim.errors import InputError
from daifugo.sim.language import tr
from daifugo.sim.records.notation import play_text, size_of
from daifugo.strategies.search import positions
from daifugo.strategies.search.positions import Snapshot


class Aftermath(NamedTuple):
    """What the top play left behind, before anyone answered it."""

    events: int
    blocked_events: int
    jack_back: int
    short_revolution: int
    short_reverse: int
    turned_play_round: bool
    waiting: Seats
    skipped: Seats


class Trial(NamedTuple):
    """One way in which the top play may have been made."""

    owner: int
    passed: Seats  # These seats had left the trick before it.
    on_an_equal: bool  # Whether it followed a play of its own rank.


def aftermath(snapshots: Array[Snapshot], top: Play, trial: Trial) -> Aftermath:
    """The work of `top`, if it was made in this way.

    The snapshot's table is clear, but has the order and the places that are in force now. If the
    play cannot have led to those, and to a turn for seat 0, an InputError says why.
    """
    now, text = snapshots[0].state.table, play_text(top)
    owner, passed, _ = trial
    after = _tables_after(snapshots, top, trial)
    is_out = now.counts[owner] == 0
    after = [table for table in after if (table.counts[owner] == 0) == is_out]
    if not after:
        raise InputError(
            tr("{top} puts its player out, but player {n} has cards left.", top=text, n=owner)
        )
    has_fouled = now.finishes[owner] == FOULED
    fitting = [table for table in after if (table.finishes[owner] == FOULED) == has_fouled]
    table = (fitting or after)[0]
    if not table.top:
        raise InputError(tr("{top} clears the table. Leave top out.", top=text))
    # A foul may also come from what lay under the play, such as an earlier back, which is not known.
    order_is_known = not (now.jack_back and table.history[0].events & now.rules.triggers.back)
    if not fitting and not has_fouled and order_is_known:
        raise InputError(
            tr(
                "Player {n} went out on {top}, which is a foul. Give their place in places.",
                top=text,
                n=owner,
            )
        )
    if not table.waiting & 1:
        raise InputError(tr("After {top} by player {n}, you get no turn.", top=text, n=owner))
    return Aftermath(
        events=int(table.history[0].events),
        blocked_events=int(table.blocked_events),
        jack_back=int(table.jack_back),
        short_revolution=int(table.short_revolution),
        short_reverse=int(table.short_reverse),
        turned_play_round=bool(table.history[0].events & now.rules.triggers.reverse),
        waiting=int(table.waiting),
        skipped=int(table.playing & ~table.waiting & ~passed & ~(1 << owner)),
    )


def _tables_after(snapshots: Array[Snapshot], top: Play, trial: Trial) -> list[Table]:
    """The table after the play, for each kind of hand that its player may have held."""
    now, cards = snapshots[0].state.table, top & (NATURALS | JOKERS)
    deck = int(now.rules.deck)
    if now.counts[trial.owner]:
        hands = [deck]
    else:
        # The last card may have been given away or discarded, which is seldom a foul.
        others = deck & NATURALS & ~cards
        hands = [cards, cards + (others & -others)]
    return [_table_after(snapshots, top, trial, hand) for hand in hands]


def _table_after(snapshots: Array[Snapshot], top: Play, trial: Trial, hand: Cards) -> Table:
    copy: Any = np.asarray(snapshots).copy().view(np.recarray)
    state, table, (owner, passed, _) = copy[0].state, copy[0].state.table, trial
    # The other hands are unknown. A joker stands in for each, since no bomb can take it.
    state.hands[: table.rules.players], state.hands[owner] = JOKER, hand
    table.counts[owner] = size_of(hand)
    table.playing |= 1 << owner
    table.turn, table.passed, table.finishes[owner] = owner, passed, 0
    # The description already has any fall, and its game has not ended.
    table.champion = table.toppled_by = NOBODY
    table.previous[:] = 0

    if trial.on_an_equal:
        table.top, table.requirement.events = top, 0  # The play is then no lead.

    # Undo what the play reverses, so that the order and the direction come out as they are now.
    set_off = positions.events_of_lead(copy, top)
    table.revolution ^= (set_off & REVOLUTION) != 0
    table.backwards = (set_off & table.rules.triggers.reverse) != 0
    if set_off & table.rules.triggers.back:
        table.jack_back = table.rules.jack_back_toggles and not table.jack_back
    positions.lead(copy, allocate(Player, int(table.rules.players)), top)
    return table
