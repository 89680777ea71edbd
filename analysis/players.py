"""Stored games, made tidy: a row for each player in each game."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from daifugo.analysis.sets import Blocks, Sets, stored_arms
from daifugo.sim.engine.state import FINISHES


def players_frame(table: pa.Table, manifest: dict[str, Any]) -> pd.DataFrame:
    specs = [strategy["spec"] for strategy in manifest["strategies"]]
    frames = [_arm_frame(sets, specs) for sets in Blocks(table, stored_arms(manifest))]
    frame = pd.concat(frames).sort_values("set", kind="stable", ignore_index=True)
    return frame if "arm" in table.column_names else frame.drop(columns="arm")


def _arm_frame(sets: Sets, specs: list[str]) -> pd.DataFrame:
    def flat(values: Any) -> Any:
        return np.broadcast_to(values, sets.place.shape).T.ravel()

    player = np.arange(sets.players, dtype=np.int8)[:, None, None]
    strategy = np.array([specs.index(spec) for spec in sets.arm.lineup])[player]
    previous = flat(np.concatenate([np.zeros_like(sets.place[:, :1]), sets.previous], axis=1))
    finish = sum(code * sets.finished(how) for code, how in enumerate(FINISHES))
    last_game = sets.column("game") == sets.games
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
            "bonus": flat(np.int32(sets.rules.last_game_bonus) * (last_game & (sets.place == 1))),
            "dealt": flat(sets.by_player("dealt")),
        }
    )
