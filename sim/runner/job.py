"""What the runner needs of a job, and how an order for one part becomes its bytes."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa

from daifugo.sim.runner.manifest import JobDescription, Manifest
from daifugo.sim.runner.parts import encode_part
from daifugo.sim.runner.threads import StopFlag


class Job(Protocol):
    """Independent blocks of games. A block's rows depend on the seed and its number alone."""

    games_per_block: int  # How much one block counts towards `--games`.
    rows_per_block: int
    ways: int  # In how many ways a block is played. Each costs some time to set up for a part.
    row_weight: int  # The memory that a row takes, as a multiple of a row without recorded turns.
    microseconds_per_block: float  # This is an estimate, which sets the size of a part.
    bytes_per_block: float  # This is an estimate of the size on disk.
    threads_help: bool  # This is False if playing holds Python's global interpreter lock.

    def describe(self) -> JobDescription:
        """All that decides the rows except the seed, for the manifest."""

    def compile(self) -> None:
        """Compile all that `play` needs, so that a broken strategy is found before the run."""

    def speeding_up(
        self, blocks: int, idle_core: bool, wait: bool = False
    ) -> AbstractContextManager[None]:
        """While so many blocks are played, compile faster code if it pays, and keep programs running.

        With `wait`, the code is compiled first.
        """

    def play(self, seed: int, blocks: range, stop: StopFlag) -> pa.Table | None:
        """The rows of these blocks, or None if `stop` was set."""


class StoppingRule(Protocol):
    """Decides when a run has enough games to end early."""

    blocks_per_look: int  # The rule looks after each part, so a part has at most this many blocks.

    def begin(self, manifest: Manifest) -> None:
        """Learn which run the parts will come from."""

    def is_enough(self, table: pa.Table) -> bool:
        """Take in the run's next part, and say whether the run may end with it."""


@dataclass(frozen=True)
class Order:
    """A request for one part. `identity` goes in the part's footer."""

    seed: int
    blocks: range
    identity: dict[str, Any]


def make_part(job: Job, order: Order, stop: StopFlag) -> bytes | None:
    """The part as a Parquet file, or None if `stop` was set."""
    table = job.play(order.seed, order.blocks, stop)
    return None if table is None else encode_part(table, order.identity)
