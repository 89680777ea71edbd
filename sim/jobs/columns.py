"""The columns of a stored game. docs/reference/format.md describes each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from daifugo.sim.compiler.records import layout
from daifugo.sim.engine.events import counted_events, event_names_of
from daifugo.sim.engine.sets import Results, Session
from daifugo.sim.engine.state import FINISHES, State
from daifugo.sim.records.recording import recorded_turns
from daifugo.sim.records.stored_hands import stored_hands
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner import arrow


class Columns:
    """Turns the engine's results into a table, with one schema for all the arms of a run.

    `arms` are each arm's rules. An event or a player that an arm lacks is null in its rows.
    `has_arms` says whether the table has an `arm` column, and `has_clients` whether it counts
    the refused answers of contest clients.
    """

    def __init__(
        self, arms: Sequence[Rules], record: bool, has_arms: bool, has_clients: bool = False
    ) -> None:
        self._has_clients = has_clients
        self._arms, self._record, self._has_arms = arms, record, has_arms
        self._players = max(rules.players for rules in arms)
        self._counted_by_arm = [{e.name: e.bit for e in counted_events(rules)} for rules in arms]
        counted = set().union(*self._counted_by_arm)
        self._events = [name for name in event_names_of(arms) if name in counted]
        # Every block has the same values in the columns `arm` and `game`.
        sizes = [rules.games_per_set for rules in arms]
        self._arm = np.repeat(np.arange(len(arms), dtype=np.int16), sizes)
        self._game = np.concatenate([np.arange(1, size + 1, dtype=np.int16) for size in sizes])

    def count_events(self, session: Session, arm: int) -> None:
        """Tell an arm's session which events to count, and in which lines of the results."""
        events = self._counted_by_arm[arm]
        session.counted = sum(events.values())
        for name, bit in events.items():
            session.event_lines[bit.bit_length() - 1] = self._events.index(name)

    def allocate(self, rows: int) -> Results:
        by_player = (self._players, rows)
        return Results(
            seat=np.zeros(by_player, np.int8),
            place=np.zeros(by_player, np.int8),
            finish=np.zeros(by_player, np.int8),
            dealt=np.zeros(by_player, np.int64),
            leader=np.zeros(rows, np.int8),
            toppled_by=np.zeros(rows, np.int8),
            turns=np.zeros(rows, np.int16),
            events=np.zeros((len(self._events), rows), np.int8),
            states=np.zeros(rows if self._record else 0, layout(State)),
        )

    def table(self, results: Results, sets: range) -> pa.Table:
        def column(values: NDArray[Any], in_arm: Sequence[bool] = (True,)) -> pa.Array:
            """`in_arm` says for each arm whether it has this column. If not, its rows are null."""
            present = None if all(in_arm) else np.tile(np.array(in_arm, bool)[self._arm], len(sets))
            return arrow.numbers(values, present)

        set_numbers = np.arange(sets.start, sets.stop, dtype=np.int64)
        columns = {"set": column(np.repeat(set_numbers, len(self._game)))}
        if self._has_arms:
            columns["arm"] = column(np.tile(self._arm, len(sets)))
        columns["game"] = column(np.tile(self._game, len(sets)))
        columns["turns"] = column(results.turns)
        columns["leader"] = column(results.leader)
        columns["toppled_by"] = column(results.toppled_by)
        for event, counts in zip(self._events, results.events, strict=True):
            is_on = [event in counted for counted in self._counted_by_arm]
            columns[f"{event}_count"] = column(counts, is_on)
        for player in range(self._players):
            is_seated = [player < rules.players for rules in self._arms]
            finish = column(results.finish[player], is_seated)
            columns[f"seat_{player}"] = column(results.seat[player], is_seated)
            columns[f"place_{player}"] = column(results.place[player], is_seated)
            columns[f"finish_{player}"] = arrow.categories(finish, FINISHES)
            # An absent player's hand is 0, since pandas turns nulls into floats, which lose cards.
            columns[f"dealt_{player}"] = column(stored_hands(results.dealt[player]))
        if self._record:
            rows = np.arange(len(results.states), dtype=np.int64)
            for player in range(self._players):
                for name, field in (("gave", "gave"), ("hand", "exchanged")):
                    cards = results.states[field][rows, results.seat[player]]
                    cards[results.place[player] == 0] = 0  # This arm has no such player.
                    columns[f"{name}_{player}"] = column(stored_hands(cards))
                if self._has_clients:
                    refused = results.states["refused"][rows, results.seat[player]]
                    columns[f"refused_{player}"] = column(refused.astype(np.int16))
            arm_of_game = np.tile(self._arm, len(sets))
            columns["record"] = recorded_turns(
                results.states, results.turns, self._arms, arm_of_game
            )
        return arrow.table(columns)

    def with_these_arms(self, rows: pa.Table, sets: range) -> pa.Table:
        """Rows of these arms that were put together from other runs, as `table` would give them."""
        columns = {}
        for name in self.table(self.allocate(0), range(0)).column_names:
            column = rows[name].combine_chunks()
            is_hand = name.rpartition("_")[0] in ("dealt", "gave", "hand")
            columns[name] = column.fill_null(0) if is_hand and column.null_count else column
        return arrow.table(columns | {"arm": arrow.numbers(np.tile(self._arm, len(sets)))})
