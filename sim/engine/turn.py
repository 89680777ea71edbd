"""One turn. The numbered steps are those of "One turn, in order" in docs/reference/rules.md.

A trick runs from a lead until the table clears. After each play, `table.waiting` is the seats that
may still answer it, and each pass takes one of them away. When none is left, the table clears.
"""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.lanes import lanes, store_lanes
from daifugo.sim.compiler.native import either
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.actions import act
from daifugo.sim.engine.cards import JOKERS, Cards, count, count_jokers, naturals
from daifugo.sim.engine.effects import (
    core_events,
    core_suits_to_lock,
    events_of,
    is_declared_foul,
    is_foul,
    suits_of_both,
    suits_to_lock,
)
from daifugo.sim.engine.events import CLEAR, CUT_WAITS, RANK_LOCK, REVOLUTION, STRICT_LOCK
from daifugo.sim.engine.invariants import CHECKS_INVARIANTS, check_invariants
from daifugo.sim.engine.movegen import (
    apply_local_rules,
    can_follow,
    clear_table,
    seats_that_can_follow,
    set_requirement,
)
from daifugo.sim.engine.places import go_out
from daifugo.sim.engine.plays import PASS, Play, as_plain, cards_of
from daifugo.sim.engine.state import Requirement, Seats, State, Table, is_over, latest_entry
from daifugo.sim.engine.turn_order import next_seats, seat_from, turn_after

_EVERY_SEAT = -1


@jit
def take_turn(state: State, play: Play, auto_pass: bool) -> None:
    """The seat to move makes a play that `is_legal` has accepted, or passes.

    With `auto_pass`, the seats after it that can only pass then do so too, so that the next seat
    to move has a real choice.
    """
    table = state.table
    if play == PASS:  # A pass skips steps 1 to 5.
        still_waiting = table.waiting & ~(1 << (table.turn & 63))
        turn = _move_on(table, still_waiting, state.able_to_follow if auto_pass else _EVERY_SEAT)
    elif play & table.rules.rare_plays:  # It has a joker or is a sequence, or a local rule is on.
        turn = _make_any_play(state, play, auto_pass)
    # The last two branches are the same on purpose. `_make_play` is inlined into each, and the
    # compiler trims one copy to suit a single card and the other to suit a group.
    elif count(as_plain(play)) == 1:
        turn = _make_play(state, as_plain(play), auto_pass, False)
    else:
        turn = _make_play(state, as_plain(play), auto_pass, False)
    table.turn = turn
    if CHECKS_INVARIANTS:
        check_invariants(state)


@subroutine
def _make_any_play(state: State, play: Play, auto_pass: bool) -> int:
    return _make_play(state, play, auto_pass, state.table.rules.has_local_rules != 0)


@jit
def _make_play(state: State, play: Play, auto_pass: bool, local_rules: bool) -> int:
    """Gives the next seat to move. `local_rules` is whether any local rule is on."""
    table, seat = state.table, state.table.turn & 7

    # 1. What the play sets off, and whether it is a foul, are judged by the table before it.
    events = events_of(table, play) if local_rules else core_events(table, play)
    is_last_play = cards_of(play) == state.hands[seat]
    foul = is_last_play and is_foul(table, play, events)

    # 2. The lock, revolution and jack-back apply, and the player owns the table.
    _put_on_top(table, play, events, local_rules)
    _lay_down(state, seat, play, events, local_rules)
    table.passed &= table.rules.passes_that_stand  # The mask holds every seat, or none.

    # Local rules may now skip players or move cards, which can empty any hand.
    if local_rules and events & table.rules.triggers.acting:
        skipped, emptied = act(state, play, events)
        foul = foul or (state.hands[seat] == 0 and is_declared_foul(table, events))
    else:
        skipped, emptied = 0, is_last_play << seat
    if local_rules and not foul:
        latest_entry(table).events &= ~table.rules.triggers.only_foul

    # 3 to 5. Players with no cards go out, the champion may fall, and the game may end.
    if emptied:
        go_out(table, emptied, foul)
        events |= latest_entry(table).events

    # 6 and 7. Nobody waits after a cut or a counter. Otherwise all do who are still in the trick.
    # CUT_WAITS is an eight-cut that two 4s may still stop, and only others may answer it.
    owner_sits_out = 1 if local_rules and events & CUT_WAITS else table.rules.owner_sits_out
    out_of_trick = table.passed | skipped | (owner_sits_out << seat)
    waiting = either(events & CLEAR, 0, table.playing & ~out_of_trick)
    if local_rules and table.rules.passes_to_clear:
        waiting = next_seats(table, waiting, seat, table.rules.passes_to_clear)
    able_to_follow = seats_that_can_follow(state, play, local_rules)
    table.waiting, state.able_to_follow = waiting, able_to_follow
    return _move_on(table, waiting, able_to_follow if auto_pass else _EVERY_SEAT)


@jit
def _move_on(table: Table, waiting: Seats, to_ask: Seats) -> int:
    """Give the next seat to move. Waiting seats that are not among `to_ask` pass on the way."""
    if waiting & to_ask:
        # 7. The turn goes to the next seat that is waiting.
        turn, passed_over = turn_after(table, waiting & to_ask, table.turn)
        _record_passes(table, waiting & ~passed_over)
        return turn
    if is_over(table):
        return table.turn
    # 6. The table clears. The owner leads, or else the next seat that is still playing.
    _record_passes(table, 0)
    clear_table(table)
    return seat_from(table, table.playing, table.owner)


@jit
def _record_passes(table: Table, still_waiting: Seats) -> None:
    """Record a pass for each seat that was waiting and is not in `still_waiting`."""
    passing = table.waiting ^ still_waiting
    table.waiting = still_waiting
    table.passed |= passing
    latest_entry(table).passes |= passing


@jit
def _put_on_top(table: Table, play: Play, events: int, local_rules: bool) -> None:
    """Make it the play to beat, with the locks and the order that it brings."""
    locked = suits_to_lock(table, play) if local_rules else core_suits_to_lock(table, play)
    if local_rules and events & (RANK_LOCK | STRICT_LOCK):
        table.rank_lock = 1
        locked |= suits_of_both(table, play) if events & STRICT_LOCK else 0
    table.lock |= locked
    if events & table.rules.order_events:
        table.revolution ^= (events & REVOLUTION) != 0
        if events & table.rules.triggers.back:
            is_undone = local_rules and table.rules.jack_back_toggles and table.jack_back
            table.jack_back = 0 if is_undone else 1
            table.blocked_events |= table.rules.triggers.only_back
    table.top = play
    set_requirement(table, play)
    if local_rules:
        apply_local_rules(table, play, events)


@jit
def _lay_down(state: State, seat: int, play: Play, events: int, local_rules: bool) -> None:
    """Take the play's cards from the hand, and add the play to the history."""
    table = state.table
    if count(play) == 1:
        state.hands[seat] -= cards_of(play)
    else:
        # This too only takes the cards from this seat, since nobody else holds them. It writes all
        # the hands as one SIMD value, because reading them so would stall after a narrower write.
        store_lanes(state.hands, 0, lanes(state.hands, 0) & ~naturals(play))
        if count_jokers(play):
            state.hands[seat] -= play & JOKERS
    table.counts[seat] -= count(play)
    table.played += cards_of(play)
    table.owner = seat
    table.history_size += 1
    entry = latest_entry(table)
    entry.play, entry.seat, entry.events, entry.passes = play, seat, events, 0
    if local_rules:
        entry.discarded = entry.named = entry.passed_to = 0
        state.passed_on[table.history_size - 1], entry.backwards = 0, table.backwards


@subroutine
def could_be_followed(
    table: Table, play: Play, cards: Cards, spare_requirement: Array[Requirement]
) -> bool:
    """Whether a hand of these cards could follow a legal play. It is made, and then taken back."""
    events = events_of(table, play)
    if events & CLEAR:
        return False
    top, lock, rank_lock, blocked = table.top, table.lock, table.rank_lock, table.blocked_events
    revolution, jack_back = table.revolution, table.jack_back
    spare_requirement[0] = table.requirement

    _put_on_top(table, play, events, table.rules.has_local_rules != 0)
    could_follow = can_follow(table, cards)

    table.top, table.lock, table.rank_lock, table.blocked_events = top, lock, rank_lock, blocked
    table.revolution, table.jack_back = revolution, jack_back
    table.requirement = spare_requirement[0]
    return could_follow
