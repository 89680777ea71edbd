"""Leaving the game: going out, fouls, 都落ち, and the places that follow."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import trailing_zeros
from daifugo.sim.engine.events import CLEAR, CLEAR_ON_FINISH, FOUL, GEKOKUJO, MIYAKO_OCHI, OUT
from daifugo.sim.engine.order import seat_from
from daifugo.sim.engine.state import (
    FELL,
    FOULED,
    INVERTED,
    LEFT_OVER,
    NOBODY,
    WENT_OUT,
    Seats,
    Table,
    latest_entry,
    seat_with_place,
)


@jit
def _leave(table: Table, seat: int, finish: int) -> None:
    table.playing &= ~(1 << seat)
    table.finishes[seat] = finish


@jit
def _take_best_place(table: Table, seat: int) -> None:
    table.places[seat] = table.best_free_place
    table.best_free_place += 1


@jit
def _topple_champion(table: Table, seat: int) -> None:
    if table.rules.miyako_ochi and table.champion != NOBODY and table.playing >> table.champion & 1:
        _leave(table, table.champion, FELL)
        table.toppled_by = seat
        latest_entry(table).events |= MIYAKO_OCHI


@jit
def _invert_places(table: Table) -> None:
    """下剋上: all but the foulers take their previous places, upside down."""
    latest_entry(table).events |= GEKOKUJO
    table.best_free_place = 1
    for place in range(table.rules.players, 0, -1):
        seat = seat_with_place(table, place)
        if table.playing >> seat & 1:
            _leave(table, seat, INVERTED)
        if table.finishes[seat] != FOULED:
            _take_best_place(table, seat)


@subroutine
def go_out(table: Table, emptied: Seats, foul: bool) -> None:
    """These hands are empty. They take places, the champion may fall, and the game may end.

    They rank in turn order from the seat that played, which alone can have fouled.
    """
    rules, entry, mover = table.rules, latest_entry(table), table.owner
    if foul:
        _leave(table, mover, FOULED)
        table.places[mover] = table.worst_free_place
        table.worst_free_place -= 1
        entry.events |= FOUL
    valid = emptied & table.playing
    first = seat_from(table, valid, mover) if valid else NOBODY
    while valid & table.playing:
        seat = seat_from(table, valid & table.playing, mover)
        _leave(table, seat, WENT_OUT)
        _take_best_place(table, seat)
        entry.events |= OUT

    if (
        rules.gekokujo
        and valid
        and table.places[first] == 1
        and table.previous[first] == rules.players
    ):
        _invert_places(table)
        return
    if foul and rules.miyako_ochi_on_foul:
        _topple_champion(table, mover)
    elif valid:
        _topple_champion(table, first)

    if table.playing & table.playing - 1 == 0:
        if table.playing:
            last = trailing_zeros(table.playing)
            _leave(table, last, LEFT_OVER)
            _take_best_place(table, last)
        if table.toppled_by != NOBODY:
            _take_best_place(table, table.champion)
    elif rules.clear_on_finish:
        entry.events |= CLEAR_ON_FINISH | CLEAR
