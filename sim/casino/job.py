"""A casino game as a job for the runner. A block is one round."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import pyarrow as pa

from daifugo.sim.casino import baccarat, blackjack, charts, double_up
from daifugo.sim.casino.shoe import as_record, new_shoe
from daifugo.sim.compiler.records import allocate
from daifugo.sim.runner import arrow
from daifugo.sim.runner.manifest import JobDescription, ManifestStrategy
from daifugo.sim.runner.threads import StopFlag

BEHAVIOUR_VERSION = 1


class Rounds:
    """The `Job` that plays a casino game. Baccarat has no `strategy`.

    A part takes a few milliseconds, so the loops do not poll the stop flag.
    """

    games_per_block = rows_per_block = row_weight = ways = 1
    microseconds_per_block = 0.5
    threads_help = True

    def __init__(self, game: str, rules: Any, strategy: ManifestStrategy | None) -> None:
        self._game, self._rules, self._strategy = game, rules, strategy
        self.bytes_per_block = 1.0 + 1.3 * getattr(rules, "players", 0)
        if strategy and game == "blackjack":
            self._decisions = charts.chart_for(rules, strategy.name, strategy.parameters)
        elif strategy:
            self._decisions = double_up.strategy_table(rules, strategy.name, strategy.parameters)[0]

    def describe(self) -> JobDescription:
        return JobDescription(
            kind=f"casino {self._game}",
            engine_version=BEHAVIOUR_VERSION,
            rules=self._rules.model_dump(mode="json"),
            strategies=[self._strategy] if self._strategy else [],
        )

    def compile(self) -> None:
        self.play(0, range(0), StopFlag())

    def speeding_up(
        self, blocks: int, idle_core: bool, wait: bool = False
    ) -> AbstractContextManager[None]:
        return nullcontext()

    def play(self, seed: int, blocks: range, stop: StopFlag) -> pa.Table | None:
        shoe, rules, rounds = new_shoe(self._rules.decks), as_record(self._rules), len(blocks)
        # Each game stores up to two one-byte values a round, which are named below.
        byte_columns = np.zeros((2, rounds), np.int8)
        if self._game == "baccarat":
            baccarat.play(shoe, rules, seed, blocks.start, byte_columns)
            columns: dict[str, Any] = {
                "player_total": byte_columns[0],
                "banker_total": byte_columns[1],
            }
        elif self._game == "double-up":
            columns = {"wins": byte_columns[0], "net": np.zeros(rounds, np.int32)}
            double_up.play(shoe, rules, self._decisions, seed, blocks.start, *columns.values())
        else:
            by_player = (self._rules.players, rounds)
            starts, nets = np.zeros(by_player, np.int8), np.zeros(by_player, np.float32)
            blackjack.play(
                shoe,
                rules,
                self._decisions,
                allocate(blackjack.Seats),
                seed,
                blocks.start,
                byte_columns,
                starts,
                nets,
            )
            columns = {"up_card": byte_columns[0], "dealer_total": byte_columns[1]}
            for player in range(self._rules.players):
                columns |= {f"start_{player}": starts[player], f"net_{player}": nets[player]}
        columns = {"round": np.arange(blocks.start, blocks.stop, dtype=np.int64), **columns}
        return arrow.table({name: arrow.numbers(values) for name, values in columns.items()})
