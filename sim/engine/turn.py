"""One turn, in order."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.lanes import lanes, store_lanes
from daifugo.sim.compiler.native import either
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.actions import act
from daifugo.sim.engine.bar import apply_local_rules, clear_table, raise_bar
from daifugo.sim.engine.cards import JOKERS, Cards, count, count_jokers, naturals
from daifugo.sim.engine.effects import core_events, events_of, is_foul, suits_to_lock
from daifugo.sim.engine.events import ACT, CLEAR, CUT_WAITS, JACK_BACK, RANK_LOCK, REVOLUTION
from daifugo.sim.engine.legal import can_follow, seats_that_can_follow
from daifugo.sim.engine.order import seat_from, turn_after
from daifugo.sim.engine.places import go_out
from daifugo.sim.engine.plays import PASS, Play, as_plain, cards_of
from daifugo.sim.engine.state import Bar, Seats, State, Table, is_over, latest_entry


@jit
def take_turn(state: State, play: Play, pass_for_stuck: bool) -> None:
    """The seat to move makes a legal play, or passes.

    With `pass_for_stuck`, the next seats that can only pass then do so, all at once.
    """
    table = state.table
    if play == PASS:
        waiting = table.waiting & ~(1 << (table.turn & 63))
        turn = _move_on(table, waiting, state.able if pass_for_stuck else -1)
    elif play & table.rules.rare_plays:
        turn = _play_anything(state, play, pass_for_stuck)
    # The two usual plays get copies of their own, from which the compiler drops all that is rare.
    elif count(as_plain(play)) == 1:
        turn = _play(state, as_plain(play), pass_for_stuck, False)
    else:
        turn = _play(state, as_plain(play), pass_for_stuck, False)
    table.turn = turn


@subroutine
def _play_anything(state: State, play: Play, pass_for_stuck: bool) -> int:
    return _play(state, play, pass_for_stuck, state.table.rules.has_local_rules != 0)


@jit
def _play(state: State, play: Play, pass_for_stuck: bool, local: bool) -> int:
    """Gives the next seat to move. `local` is whether any local rule is on."""
    table, seat = state.table, state.table.turn & 7
    events = events_of(table, play) if local else core_events(table, play)
    goes_out = cards_of(play) == state.hands[seat]
    foul = goes_out and is_foul(table, play, events)

    _put_on_top(table, play, events, local)
    _lay_down(state, seat, play, events, local)
    table.passed &= table.rules.passes_that_stand

    skipped, emptied = act(state, play, events) if local and events & ACT else (0, goes_out << seat)
    if emptied:
        go_out(table, emptied, foul)
        events |= latest_entry(table).events

    resting = 1 if local and events & CUT_WAITS else table.rules.owner_rests
    waiting = table.playing & ~(table.passed | skipped | resting << seat)
    table.waiting = waiting = either(events & CLEAR, 0, waiting)
    state.able = able = seats_that_can_follow(state, play, local)
    return _move_on(table, waiting, able if pass_for_stuck else -1)


@jit
def _move_on(table: Table, waiting: Seats, able: Seats) -> int:
    """The turn goes to the next of `waiting` that is `able`, or else the table clears."""
    if waiting & able:
        turn, passed_over = turn_after(table, waiting & able, table.turn)
        _pass_until(table, waiting & ~passed_over)
        return turn
    if is_over(table):
        return table.turn
    _pass_until(table, 0)
    clear_table(table)
    return seat_from(table, table.playing, table.owner)


@jit
def _put_on_top(table: Table, play: Play, events: int, local: bool) -> None:
    table.lock |= suits_to_lock(table, play)
    if events & (RANK_LOCK | REVOLUTION | JACK_BACK):
        table.rank_lock |= events & RANK_LOCK
        table.revolution ^= events & REVOLUTION != 0
        table.jack_back |= events & JACK_BACK != 0
        table.spent |= events & JACK_BACK
    table.top = play
    raise_bar(table, play)
    if local:
        apply_local_rules(table, play, events)


@subroutine
def could_be_followed(table: Table, play: Play, cards: Cards, spare: Array[Bar]) -> bool:
    """Whether a hand of these cards could follow a legal play. It is made, and then taken back."""
    events = events_of(table, play)
    if events & CLEAR:
        return False
    before = table.lock, table.rank_lock, table.revolution, table.jack_back, table.spent, table.top
    spare[0] = table.bar
    _put_on_top(table, play, events, table.rules.has_local_rules != 0)
    could = can_follow(table, cards)
    table.lock, table.rank_lock, table.revolution, table.jack_back, table.spent, table.top = before
    table.bar = spare[0]
    return could


@jit
def _lay_down(state: State, seat: int, play: Play, events: int, local: bool) -> None:
    table = state.table
    if count(play) == 1:
        state.hands[seat] -= cards_of(play)
    else:  # All eight are about to be read at once, which stalls if they were written one by one.
        store_lanes(state.hands, lanes(state.hands) & ~naturals(play))
        if count_jokers(play):
            state.hands[seat] -= play & JOKERS
    table.counts[seat] -= count(play)
    table.played += cards_of(play)
    table.owner = seat
    table.history_size += 1
    entry = latest_entry(table)
    entry.play, entry.seat, entry.events, entry.passes = play, seat, events, 0
    if local:
        entry.discarded = entry.named = state.passed_on[table.history_size - 1] = 0


@jit
def _pass_until(table: Table, waiting: Seats) -> None:
    """All who were waiting pass, but these."""
    passing, table.waiting = table.waiting ^ waiting, waiting
    table.passed |= passing
    latest_entry(table).passes |= passing
