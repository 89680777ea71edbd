"""An event over several tables as a job for the runner: each block is one whole event.

In each round the entrants are shared out among the tables, and each table plays one set.
"""

from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import jit, kernel
from daifugo.sim.compiler.native import call, peek
from daifugo.sim.compiler.records import Array, address_of
from daifugo.sim.engine.sets import SEATING, Session, begin_set, carry_place
from daifugo.sim.engine.state import Player
from daifugo.sim.engine.streams import draw_below, run_key, start, subkey
from daifugo.sim.jobs.batch import Batch
from daifugo.sim.jobs.engines import GENERAL_ENGINE
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.runner import arrow
from daifugo.sim.runner.manifest import JobDescription
from daifugo.sim.runner.threads import StopFlag


class _Event(NamedTuple):
    """An event's plan, and room to play it."""

    rounds: int
    is_swiss: bool
    has_final: bool
    order: NDArray[np.int64]  # The entrants, as they fill the tables from the first.
    totals: NDArray[np.int64]  # Each entrant's points so far.
    # The results are indexed [player, row].
    entrant: NDArray[np.int16]
    place: NDArray[np.int8]


@jit
def _draw_lots(session: Session, event: _Event, key: int) -> None:
    """Put the entrants in random order, by an inside-out Fisher-Yates shuffle."""
    start(session.stream, subkey(key, SEATING))
    for entrant in range(len(event.order)):
        position = draw_below(session.stream, entrant + 1)
        event.order[entrant] = event.order[position]
        event.order[position] = entrant


@jit
def _sort_by_standing(event: _Event) -> None:
    """Put the highest totals first. This insertion sort leaves ties as the lots fell."""
    for unsorted in range(1, len(event.order)):
        entrant, position = event.order[unsorted], unsorted
        while position and event.totals[event.order[position - 1]] < event.totals[entrant]:
            event.order[position] = event.order[position - 1]
            position -= 1
        event.order[position] = entrant


@jit
def _play_table(
    session: Session, entrants: Array[Player], engine: int, event: _Event, table: int, row: int
) -> None:
    """Play one set, and write its games to the rows from `row`."""
    state, rules = session.state, session.state.table.rules
    for player in range(rules.players):
        entrant = event.order[table * rules.players + player]
        session.record_offsets[player], entrants[entrant].number = entrant - player, player
    begin_set(session, session.set_key)
    for game in range(rules.games_per_set):
        call(engine, address_of(session), address_of(entrants[0]), game + 1)
        for seat in range(rules.players):
            player, place = session.seated[seat], state.table.places[seat]
            event.entrant[player, row + game] = player + session.record_offsets[player]
            event.place[player, row + game] = place
            carry_place(session, player, place)
    for player in range(rules.players):
        bonus = rules.last_game_bonus * (session.places[player] == 1)
        event.totals[player + session.record_offsets[player]] += session.scores[player] + bonus


@kernel
def _play_events(
    sessions: Array[Session],
    entrants: Array[Player],
    engine: int,
    event: _Event,
    seed: int,
    first_event: int,
    share: tuple[int, int, int],
    stop: int,
) -> None:
    """Play the events `first_event + n` for n in `range(*share)`, as `play_sets` plays sets."""
    session = sessions[0]
    rules = session.state.table.rules
    for each in entrants:
        each.stop = stop
    for n in range(share[0], share[1], share[2]):
        session.set, row = first_event + n, session.row + n * session.stride
        for entrant in range(len(entrants)):
            event.totals[entrant] = 0
        for round_ in range(event.rounds + event.has_final):
            key, is_final = (
                subkey(subkey(run_key(seed), session.set), round_),
                round_ == event.rounds,
            )
            _draw_lots(session, event, subkey(key, 0))
            if event.is_swiss or is_final:
                _sort_by_standing(event)
            for table in range(1 if is_final else len(entrants) // rules.players):
                if peek(stop):
                    return
                session.set_key = subkey(key, table + 1)
                _play_table(session, entrants, engine, event, table, row)
                row += rules.games_per_set


class Tournament:
    """The `Job` that plays events. The arms of `batch` have every entrant in their line-ups."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self._description = batch, batch.describe()
        design, rules = self._description.design, batch.arms[0].rules
        self._entrants, self._players = design["entrants"], rules.players
        self._plan = design["rounds"], design["pairing"] == "swiss", design["final"]
        sets = self._description.sets_per_block
        self.games_per_block = sets * rules.games_per_set
        self.rows_per_block, self.ways = sets * batch.rows_per_block, batch.ways
        self.row_weight, self.threads_help = 1, batch.threads_help
        self.microseconds_per_block = sets * batch.microseconds_per_block
        self.bytes_per_block = 1.0 * self.rows_per_block * self._players

    def describe(self) -> JobDescription:
        return self._description

    def compile(self) -> None:
        for number in range(self.ways):
            self.batch.seating(number)
        self.play(0, range(0), StopFlag())

    def speeding_up(
        self, blocks: int, idle_core: bool, wait: bool = False
    ) -> AbstractContextManager[None]:
        """The line-up differs from table to table, so no engine can be specialised for it."""
        return nullcontext()

    def play(self, seed: int, blocks: range, stop: StopFlag) -> pa.Table | None:
        shape = self._players, len(blocks) * self.rows_per_block
        order, totals = np.zeros((2, self._entrants), np.int64)
        event = _Event(
            *self._plan, order, totals, np.zeros(shape, np.int16), np.zeros(shape, np.int8)
        )

        def play_share(seating: Seating, share: tuple[int, int, int]) -> None:
            engine = GENERAL_ENGINE.address
            _play_events(
                seating.sessions,
                seating.players,
                engine,
                event,
                seed,
                blocks.start,
                share,
                stop.address,
            )

        play_share(self.batch.seating(0), (0, 0, 1))  # Errors in compiling are no strategy's.
        for number, seating, share in self.batch.shares(blocks):
            seating.session.row, seating.session.stride = (
                number * self.games_per_block,
                self.rows_per_block,
            )
            with seating.blaming():
                play_share(seating, share.indices(len(blocks)))
        return None if stop.is_set() else self._table(event, blocks)

    def _table(self, event: _Event, blocks: range) -> pa.Table:
        games, tables = self.batch.arms[0].rules.games_per_set, self._entrants // self._players
        block, row = np.divmod(np.arange(event.place.shape[1], dtype=np.int64), self.rows_per_block)
        arm, row = np.divmod(row, self.games_per_block)
        round_, table = np.divmod(row // games, tables)
        within = {"arm": arm, "round": round_ + 1, "table": table + 1, "game": row % games + 1}
        columns = {"event": blocks.start + block} | {
            name: each.astype(np.int16) for name, each in within.items()
        }
        for player in range(self._players):
            columns[f"entrant_{player}"], columns[f"place_{player}"] = (
                event.entrant[player],
                event.place[player],
            )
        return arrow.table({name: arrow.numbers(each) for name, each in columns.items()})
