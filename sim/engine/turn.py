"""One turn, in order."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import popcount
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.actions import act
from daifugo.sim.engine.bar import clear_table, raise_bar
from daifugo.sim.engine.cards import Cards, count
from daifugo.sim.engine.effects import events_of, is_foul, suits_to_lock
from daifugo.sim.engine.events import ACT, CLEAR, CUT_WAITS, JACK_BACK, RANK_LOCK, REVOLUTION
from daifugo.sim.engine.legal import can_follow, seats_that_can_follow
from daifugo.sim.engine.order import seat_after, seat_from, seats_until
from daifugo.sim.engine.places import go_out
from daifugo.sim.engine.plays import PASS, Play, cards_of
from daifugo.sim.engine.state import Bar, Seats, State, Table, is_over, last_entry


@jit
def take_turn(state: State, play: Play, pass_for_stuck: bool) -> None:
    """The seat to move makes a legal play, or passes.

    With `pass_for_stuck`, the next seats that can only pass then do so, all at once.
    """
    table, passing = state.table, 0
    if play == PASS:
        passing = 1 << (table.turn & 7)
    else:
        _play(state, play)
        if is_over(table):
            return
        state.able = seats_that_can_follow(state)
    if pass_for_stuck:
        passing |= table.waiting & seats_until(
            table, state.able & table.waiting & ~passing, table.turn
        )
    _pass(table, passing)
    _move_on(table)


@jit
def _play(state: State, play: Play) -> None:
    table, seat = state.table, state.table.turn & 7
    events = events_of(table, play)
    goes_out = cards_of(play) == state.hands[seat]
    foul = goes_out and is_foul(table, play, events)

    _lay_down(state, seat, play, events)
    _put_on_top(table, play, events)
    table.owner = seat
    table.spent |= events & JACK_BACK
    if not table.rules.pass_locks_out:
        table.passed = 0

    skipped, emptied = act(state, play, events) if events & ACT else (0, goes_out << seat)
    if emptied:
        go_out(table, emptied, foul)

    may_continue = table.rules.owner_may_continue and not events & CUT_WAITS
    waiting = table.playing & ~table.passed & ~skipped & ~(0 if may_continue else 1 << seat)
    table.waiting = 0 if last_entry(table).events & CLEAR else waiting


@jit
def _put_on_top(table: Table, play: Play, events: int) -> None:
    table.lock |= suits_to_lock(table, play)
    table.rank_lock |= events & RANK_LOCK
    table.revolution ^= events & REVOLUTION != 0
    table.jack_back |= events & JACK_BACK != 0
    table.top = play
    raise_bar(table, play, events)


@subroutine
def could_be_followed(table: Table, play: Play, cards: Cards, spare: Array[Bar]) -> bool:
    """Whether a hand of these cards could follow a legal play. It is made, and then taken back."""
    events = events_of(table, play)
    if events & CLEAR:
        return False
    before = table.lock, table.rank_lock, table.revolution, table.jack_back, table.top
    spare[0] = table.bar
    _put_on_top(table, play, events)
    could = can_follow(table, cards)
    table.lock, table.rank_lock, table.revolution, table.jack_back, table.top = before
    table.bar = spare[0]
    return could


@jit
def _lay_down(state: State, seat: int, play: Play, events: int) -> None:
    table = state.table
    state.hands[seat] -= cards_of(play)
    table.counts[seat] -= count(play)
    table.played += cards_of(play)
    table.turns += 1
    table.history_size += 1
    entry = last_entry(table)
    entry.play, entry.seat, entry.events, entry.passes = play, seat, events, 0
    if table.rules.has_local_rules:
        entry.discarded = entry.named = state.passed_on[table.history_size - 1] = 0


@jit
def _pass(table: Table, seats: Seats) -> None:
    table.passed |= seats
    table.waiting &= ~seats
    table.turns += popcount(seats)
    last_entry(table).passes |= seats


@jit
def _move_on(table: Table) -> None:
    """The turn goes to the next seat that may answer, or else the table clears."""
    if table.waiting:
        table.turn = seat_after(table, table.waiting, table.turn)
    else:
        clear_table(table)
        table.turn = seat_from(table, table.playing, table.owner)
