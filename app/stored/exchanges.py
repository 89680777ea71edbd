"""The cards that were exchanged in a stored run. Unless it was recorded, they are worked out again.

That takes only each game's deal and exchange, since its places are stored.
"""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from daifugo.analysis.reader import RunReader
from daifugo.sim.errors import InputError
from daifugo.sim.language import tr
from daifugo.sim.rules.options import MAX_PLAYERS
from daifugo.sim.runner import arrow
from daifugo.sim.runner.compatibility import check_same_rows
from daifugo.sim.runner.folder import RunFolder

if TYPE_CHECKING:  # These import numba, which a report can do without.
    from daifugo.sim.jobs.batch import Batch
    from daifugo.strategies.api.lookup import Lineup

EXCHANGED = [f"{name}_{player}" for player in range(MAX_PLAYERS) for name in ("gave", "hand")]
_KNOWN = [f"{name}_{player}" for player in range(MAX_PLAYERS) for name in ("place", "dealt")]


class ExchangeReader(RunReader):
    """Gives the columns `gave_P` and `hand_P` too, if they are asked for by name.

    `strategy` names again the users' strategies that the run had.
    """

    def __init__(
        self, folder: RunFolder, workers: int | None = None, strategy: "Lineup" = ()
    ) -> None:
        super().__init__(folder, workers)
        self._strategy = strategy
        self._batch: Batch | None = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_batch": None}

    def naming(self, strategy: "Lineup") -> "ExchangeReader":
        return ExchangeReader(self.folder, self._workers, strategy) if strategy else self

    @property
    def knows_exchanges(self) -> bool:
        try:
            return self.folder.manifest.record or bool(self._checked_batch())
        except InputError:
            return False

    def read_part(self, part: int, columns: Sequence[str] | None = None) -> pa.Table:
        manifest = self.folder.manifest
        wanted = [name for name in columns or () if name in EXCHANGED]
        if manifest.record or not (wanted and manifest.arms):
            return super().read_part(part, columns)
        assert columns is not None
        table = super().read_part(part, list(dict.fromkeys([*columns, *_KNOWN])))
        for name, column in self._exchanged(table, self.folder.blocks_of(part)).items():
            table = table.append_column(name, column)
        return table.select([name for name in dict.fromkeys(columns) if name in table.column_names])

    def _exchanged(self, table: pa.Table, blocks: range) -> dict[str, pa.Array]:
        from daifugo.sim.records.stored_hands import stored_hands

        manifest = self.folder.manifest
        players = range(max(len(arm.lineup) for arm in manifest.arms))
        places = np.array([arrow.to_numpy(table[f"place_{n}"]) for n in players], np.int8)
        dealt = np.array([arrow.to_numpy(table[f"dealt_{n}"]) for n in players], np.int64)
        blocks = blocks[: len(table) // manifest.rows_per_block]
        found = self._checked_batch().exchanges(manifest.seed, blocks, places)
        if not np.array_equal(stored_hands(found.dealt), dealt):
            raise InputError(
                tr("The run's seed no longer gives its deals, so its exchanges are unknown.")
            )
        return {
            f"{name}_{player}": arrow.numbers(stored_hands(cards[player]))
            for player in players
            for name, cards in (("gave", found.gave), ("hand", found.hand))
        }

    def _checked_batch(self) -> "Batch":
        """The batch that played the run. A user's strategy must be as it was then."""
        from daifugo.stored.stored_batch import StoredBatch
        from daifugo.strategies.api.lookup import find_all

        with _SETTING_UP:
            if self._batch is None:
                batch = StoredBatch(self.folder.manifest, find_all(self._strategy), record=False)
                batch.require_same_code()
                check_same_rows(batch, self.folder)
                self._batch = batch
        return self._batch


_SETTING_UP = threading.Lock()  # Several threads read a run's parts.
