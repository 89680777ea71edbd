"""A casino game as a job for the runner. A block is one round."""

from typing import Any

import numpy as np
import pyarrow as pa

from daifugo.sim.casino import baccarat, blackjack, charts, double_up
from daifugo.sim.casino.shoe import as_record, new_shoe
from daifugo.sim.compiler.records import allocate
from daifugo.sim.runner import arrow
from daifugo.sim.runner.threads import StopFlag

BEHAVIOUR_VERSION = 1


class Rounds:
    """A part takes a few milliseconds, so the loops need not poll the stop flag."""

    games_per_block = rows_per_block = row_weight = 1
    microseconds_per_block = 0.5
    threads_help = True

    def __init__(self, game: str, rules: Any, strategy: dict[str, Any] | None) -> None:
        self._game, self._rules, self._strategy = game, rules, strategy
        self.bytes_per_block = 1.0 + 1.3 * getattr(rules, "players", 0)
        if strategy:
            chosen = rules, strategy["name"], strategy["parameters"]
            self._plan = (
                charts.chart_for(*chosen)
                if game == "blackjack"
                else double_up.strategy_table(*chosen)[0]
            )

    def describe(self) -> dict[str, Any]:
        return {
            "kind": f"casino {self._game}",
            "engine_version": BEHAVIOUR_VERSION,
            "rules": self._rules.model_dump(mode="json"),
            "strategies": [self._strategy] if self._strategy else [],
        }

    def default_rules(self) -> dict[str, Any]:
        return dict(type(self._rules)().model_dump(mode="json"))

    def compile(self) -> None:
        self.play(0, range(0), StopFlag())

    def play(self, seed: int, blocks: range, stop: StopFlag) -> pa.Table | None:
        shoe, rules, rounds = new_shoe(self._rules.decks), as_record(self._rules), len(blocks)
        small = np.zeros((2, rounds), np.int8)
        if self._game == "baccarat":
            baccarat.play(shoe, rules, seed, blocks.start, small)
            columns: dict[str, Any] = {"player_total": small[0], "banker_total": small[1]}
        elif self._game == "double-up":
            columns = {"wins": small[0], "net": np.zeros(rounds, np.int32)}
            double_up.play(shoe, rules, self._plan, seed, blocks.start, *columns.values())
        else:
            by_player = (self._rules.players, rounds)
            starts, nets = np.zeros(by_player, np.int8), np.zeros(by_player, np.float32)
            blackjack.play(
                shoe,
                rules,
                self._plan,
                allocate(blackjack.Seats),
                seed,
                blocks.start,
                small,
                starts,
                nets,
            )
            columns = {"up_card": small[0], "dealer_total": small[1]}
            for player in range(self._rules.players):
                columns |= {f"start_{player}": starts[player], f"net_{player}": nets[player]}
        columns = {"round": np.arange(blocks.start, blocks.stop), **columns}
        return arrow.table({name: arrow.numbers(values) for name, values in columns.items()})
