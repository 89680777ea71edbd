"""Leaving the game: going out, fouls, 都落ち, and the places that follow."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import trailing_zeros
from daifugo.sim.engine.events import FOUL, MIYAKO_OCHI, OUT
from daifugo.sim.engine.state import (
    FELL,
    FOULED,
    LEFT_OVER,
    NOBODY,
    WENT_OUT,
    Table,
    last_entry,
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
def _champion_falls(table: Table, foul: bool) -> bool:
    rules = table.rules
    in_danger = table.champion != NOBODY and table.playing >> table.champion & 1
    return bool(in_danger and rules.miyako_ochi and (rules.miyako_ochi_on_foul or not foul))


@subroutine
def go_out(table: Table, seat: int, foul: bool) -> None:
    """The seat's hand is empty. It takes a place, the champion may fall, and the game may end."""
    if foul:
        _leave(table, seat, FOULED)
        table.places[seat] = table.worst_free_place
        table.worst_free_place -= 1
    else:
        _leave(table, seat, WENT_OUT)
        _take_best_place(table, seat)
    last_entry(table).events |= FOUL if foul else OUT

    if _champion_falls(table, foul):
        _leave(table, table.champion, FELL)
        table.toppled_by = seat
        last_entry(table).events |= MIYAKO_OCHI

    if table.playing & table.playing - 1 == 0:
        if table.playing:
            last = trailing_zeros(table.playing)
            _leave(table, last, LEFT_OVER)
            _take_best_place(table, last)
        if table.toppled_by != NOBODY:
            _take_best_place(table, table.champion)
