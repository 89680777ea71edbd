"""One turn, in order."""

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.native import popcount
from daifugo.sim.engine.bits import next_seat, seats_before
from daifugo.sim.engine.cards import JOKER, count
from daifugo.sim.engine.effects import events_of, is_foul, suits_locked_by
from daifugo.sim.engine.events import CLEARS_TABLE, JACK_BACK, REVOLUTION
from daifugo.sim.engine.legal import beaters_of, seats_that_can_follow
from daifugo.sim.engine.places import go_out
from daifugo.sim.engine.plays import PASS, Play, cards_of
from daifugo.sim.engine.state import Seats, State, Table, is_over, last_entry


@jit
def take_turn(state: State, play: Play) -> None:
    """The seat to move makes a legal play, or passes."""
    table = state.table
    if play == PASS:
        _pass(table, 1 << table.turn)
    else:
        _play(state, play)
    if not is_over(table):
        _move_on(table, table.turn + 1)


@jit
def take_forced_passes(state: State) -> None:
    """Pass, all at once, for the next seats that have nothing else."""
    table = state.table
    if table.top and not is_over(table):
        _pass(table, table.waiting & seats_before(seats_that_can_follow(state), table.turn))
        _move_on(table, table.turn)


@jit
def _play(state: State, play: Play) -> None:
    table, seat = state.table, state.table.turn & 7
    events = events_of(table, play)
    goes_out = cards_of(play) == state.hands[seat]
    foul = goes_out and is_foul(table, play, events)

    _lay_down(state, seat, play, events)
    table.lock = suits_locked_by(table, play)
    table.revolution ^= events & REVOLUTION != 0
    table.jack_back |= events & JACK_BACK != 0
    table.top, table.owner = play, seat
    table.beaters = beaters_of(table, play)
    if not table.rules.pass_locks_out:
        table.passed = 0

    if goes_out:
        go_out(table, seat, foul)

    owner = 0 if table.rules.owner_may_continue else 1 << seat
    table.waiting = 0 if events & CLEARS_TABLE else table.playing & ~table.passed & ~owner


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


@jit
def _pass(table: Table, seats: Seats) -> None:
    table.passed |= seats
    table.waiting &= ~seats
    table.turns += popcount(seats)
    last_entry(table).passes |= seats


@jit
def _move_on(table: Table, start: int) -> None:
    """The turn goes to the first seat from `start` that may answer, or else the table clears."""
    if table.waiting:
        table.turn = next_seat(table.waiting, start)
    else:
        clear_table(table)
        table.turn = next_seat(table.playing, table.owner)


@jit
def clear_table(table: Table) -> None:
    table.top = table.lock = table.jack_back = table.passed = table.waiting = 0
    table.beaters = JOKER - 1
