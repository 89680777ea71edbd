"""Stored games, made tidy: a row for each player in each game."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from daifugo.analysis.sets import Blocks, Sets
from daifugo.sim.engine.state import FINISHES
from daifugo.sim.runner.manifest import Manifest


def players_frame(table: pa.Table, manifest: Manifest) -> pd.DataFrame:
    specs = [strategy.spec for strategy in manifest.strategies]
    frames = [_arm_frame(sets, specs) for sets in Blocks(table, manifest.arms)]
    frame = pd.concat(frames).sort_values("set", kind="stable", ignore_index=True)
    return frame if "arm" in table.column_names else frame.drop(columns="arm")


def _arm_frame(sets: Sets, specs: list[str]) -> pd.DataFrame:
    """One arm's rows. `specs` are all the run's strategies, which become the categories."""

    def flat(values: Any) -> Any:
        """Spread values over (player, game, set), and list them by set, then game, then player."""
        return np.broadcast_to(values, sets.place.shape).T.ravel()

    player = np.arange(sets.players, dtype=np.int8)[:, None, None]
    strategy = np.array([specs.index(spec) for spec in sets.arm.lineup])[player]
    no_previous_place = np.zeros_like(sets.place[:, :1])  # In game 1, 0 stands for missing.
    previous = flat(np.concatenate([no_previous_place, sets.previous], axis=1))
    finish = sum(code * sets.finished(how) for code, how in enumerate(FINISHES))
    won_last_game = (sets.column("game") == sets.games) & (sets.place == 1)
    return pd.DataFrame(
        {
            "set": flat(sets.column("set")),
            "arm": flat(np.int16(sets.arm.number)),
            "game": flat(sets.column("game")),
            "player": flat(player),
            "strategy": pd.Categorical.from_codes(flat(strategy), pd.Index(specs)),
            "seat": flat(sets.seat),
            "leads": flat(sets.leads),
            "previous_place": pd.arrays.IntegerArray(previous, previous == 0),
            "place": flat(sets.place),
            "finish": pd.Categorical.from_codes(flat(finish), pd.Index(FINISHES)),
            "points": flat(sets.points.astype(np.int32)),
            "bonus": flat(np.int32(sets.rules.last_game_bonus) * won_last_game),
            "dealt": flat(sets.by_player("dealt")),
        }
    )
