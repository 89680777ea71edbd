"""Leaving the game: going out, fouls, the champion's fall (都落ち), and the places that follow."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import popcount, trailing_zeros
from daifugo.sim.engine.events import (
    CLEAR,
    CLEAR_ON_FINISH,
    FOUL,
    FOUL_CLEARS,
    GEKOKUJO,
    MIYAKO_OCHI,
    OUT,
)
from daifugo.sim.engine.state import (
    FELL,
    FOULED,
    INVERTED,
    LEFT_OVER,
    NOBODY,
    WENT_OUT,
    Seats,
    Table,
    has_fallen,
    latest_entry,
    seat_with_place,
)
from daifugo.sim.engine.turn_order import seat_from


@jit
def _leave(table: Table, seat: int, finish: int) -> None:
    table.playing &= ~(1 << seat)
    if not has_fallen(table, seat):
        table.finishes[seat] = finish


@jit
def _take_best_place(table: Table, seat: int) -> None:
    table.places[seat] = table.best_free_place
    table.best_free_place += 1


@jit
def _topple_champion(table: Table, seat: int) -> None:
    """miyako_ochi (都落ち): `seat` has finished, so a champion who is still playing falls."""
    champion = table.champion
    may_fall = table.rules.miyako_ochi and champion != NOBODY and table.toppled_by == NOBODY
    if may_fall and (table.playing >> champion) & 1:
        table.finishes[champion] = FELL
        if not table.rules.miyako_ochi_at_end:
            _leave(table, champion, FELL)
        table.toppled_by = seat
        latest_entry(table).events |= MIYAKO_OCHI


@jit
def _invert_places(table: Table) -> None:
    """gekokujo (下剋上): all but the foulers take their previous places, upside down."""
    latest_entry(table).events |= GEKOKUJO
    table.best_free_place = 1
    for place in range(table.rules.players, 0, -1):
        seat = seat_with_place(table, place)
        if (table.playing >> seat) & 1:
            _leave(table, seat, INVERTED)
        if table.finishes[seat] != FOULED:
            _take_best_place(table, seat)


@subroutine
def go_out(table: Table, emptied: Seats, foul: bool) -> None:
    """Steps 3 to 5 of a turn, for the seats whose hands the latest play has `emptied`.

    Only a local rule can empty more than one. They then rank in turn order from the seat that
    played, which alone can have made a `foul`.
    """
    rules, entry, mover = table.rules, latest_entry(table), table.owner

    # 3. A foul takes the worst place that is free, and a valid finish takes the best.
    if foul:
        _leave(table, mover, FOULED)
        table.places[mover] = table.worst_free_place
        table.worst_free_place -= 1
        entry.events |= FOUL
    # A fallen champion who has played on goes out too, but gets a place only when the game ends.
    if table.toppled_by != NOBODY and (emptied >> table.champion) & 1:
        _leave(table, table.champion, FELL)
        entry.events |= OUT
    valid = emptied & table.playing
    first = seat_from(table, valid, mover) if valid else NOBODY
    while valid & table.playing:
        seat = seat_from(table, valid & table.playing, mover)
        _leave(table, seat, WENT_OUT)
        _take_best_place(table, seat)
        entry.events |= OUT

    poorest_won = valid and table.places[first] == 1 and table.previous[first] == rules.players
    if rules.gekokujo and poorest_won:
        _invert_places(table)
        return

    # 4. The champion falls.
    if foul and rules.miyako_ochi_on_foul:
        _topple_champion(table, mover)
    elif valid:
        _topple_champion(table, first)

    # 5. The game ends. The player left over ranks above a fallen champion.
    if popcount(table.playing) <= 1:
        if table.playing:
            last = trailing_zeros(table.playing)
            _leave(table, last, LEFT_OVER)
            if not has_fallen(table, last):
                _take_best_place(table, last)
        if table.toppled_by != NOBODY:
            _take_best_place(table, table.champion)
        return
    if rules.clear_on_finish:
        entry.events |= CLEAR_ON_FINISH | CLEAR
    if rules.foul_clears and foul:
        entry.events |= FOUL_CLEARS | CLEAR
