"""What the runner needs of a job, and one part's worth of it."""

from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa

from daifugo.sim.runner.manifest import Manifest
from daifugo.sim.runner.parts import encode_part
from daifugo.sim.runner.threads import StopFlag


class Job(Protocol):
    """Independent blocks of games. A block's rows depend on the seed and its number alone."""

    games_per_block: int  # As `--games` counts them.
    rows_per_block: int
    row_weight: int  # How many plain rows' worth of memory one row takes.
    microseconds_per_block: float
    bytes_per_block: float  # As stored, roughly.
    threads_help: bool

    def describe(self) -> dict[str, Any]:
        """All that decides the rows, besides the seed, for the manifest. It has a `kind`."""

    def default_rules(self) -> dict[str, Any]:
        """A run that is older than an option was played with its default."""

    def compile(self) -> None: ...

    def play(self, seed: int, blocks: range, stop: StopFlag) -> pa.Table | None:
        """The rows of these blocks, or None if `stop` was set."""


class Stopping(Protocol):
    """Ends a run early. It is shown the parts in order."""

    blocks_per_look: int

    def begin(self, manifest: Manifest) -> None: ...

    def is_enough(self, table: pa.Table) -> bool: ...


@dataclass(frozen=True)
class Order:
    seed: int
    blocks: range
    identity: dict[str, Any]


def make_part(job: Job, order: Order, stop: StopFlag) -> bytes | None:
    table = job.play(order.seed, order.blocks, stop)
    return None if table is None else encode_part(table, order.identity)
