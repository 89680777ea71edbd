"""Stored games, made tidy: a row for each player in each game."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from daifugo.analysis.games.columns import columns_of, stored_columns
from daifugo.analysis.games.hands import DEALT_COLUMNS, EXCHANGE_COLUMNS
from daifugo.analysis.games.sets import Array, Blocks, Sets, even_pieces
from daifugo.analysis.games.terms import Kind, Term
from daifugo.sim.rules.effects import RANKS
from daifugo.sim.runner.manifest import Manifest

_COLUMNS = (
    *("set", "arm", "game", "player", "person", "strategy", "seat", "leads"),
    *("previous_place", "place", "finish", "points", "bonus", "dealt"),
)


def stored_for_players(manifest: Manifest) -> list[str]:
    """The stored columns that `players_frame` needs, less those of the exchange."""
    known = columns_of(manifest)
    return list(
        dict.fromkeys(
            ["arm", "game", *stored_columns(known[name] for name in _COLUMNS if name in known)]
        )
    )


def players_frame(table: pa.Table, manifest: Manifest, hands: bool) -> pd.DataFrame:
    known = columns_of(manifest)
    columns = {name: known[name] for name in _COLUMNS if name in known}
    if hands:
        columns |= DEALT_COLUMNS | (EXCHANGE_COLUMNS if "gave_0" in table.column_names else {})
    frames = [
        _arm_frame(sets, columns)
        for piece in even_pieces(table, manifest)
        for sets in Blocks(piece, manifest)
    ]
    frame = pd.concat(frames).sort_values("set", kind="stable", ignore_index=True)
    # A user's sums would overflow a narrower type.
    frame["points"] = frame["points"].astype("int32")
    return frame if "arm" in table.column_names else frame.drop(columns="arm", errors="ignore")


def _arm_frame(sets: Sets, columns: Mapping[str, Term]) -> pd.DataFrame:
    def flat(values: Array) -> Array:
        """Spread values over (player, game, set), and list them by set, then game, then player."""
        return np.broadcast_to(values, sets.place.shape).T.flatten()

    def series(column: Term) -> Any:
        data, present = column.values(sets)
        if column.kind is Kind.TEXT:
            codes, is_rank = np.where(flat(present), flat(data), -1), column.categories == RANKS
            return pd.Categorical.from_codes(codes, pd.Index(column.categories), ordered=is_rank)
        return flat(data) if present.all() else pd.arrays.IntegerArray(flat(data), ~flat(present))

    return pd.DataFrame({name: series(column) for name, column in columns.items()})
