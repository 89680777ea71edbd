"""The loop of a run: play its missing parts, on threads or on a cluster, and store them in order."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from daifugo.sim.runner import cluster
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.job import Job, Order, StoppingRule, make_part
from daifugo.sim.runner.progress import GAMES, progress_bar
from daifugo.sim.runner.threads import StopFlag, in_order


def unfinished_parts(folder: RunFolder, parts: range) -> list[int]:
    """Those of `parts` that are missing, damaged or short. Nothing else records progress."""
    stored = set(folder.stored_parts())
    return [part for part in parts if part not in stored or not folder.keep_if_whole(part)]


def play_parts(
    job: Job,
    folder: RunFolder,
    parts: list[int],
    *,
    store: Callable[[int, bytes], None],
    threads: int,
    client: Any,
    progress: bool,
    stopping: StoppingRule | None,
) -> int:
    """Play `parts`, give each one's number and bytes to `store`, and return the rows played.

    `client` is a Dask client, or None to play on `threads` threads of this process.
    """
    stop, seed = StopFlag(), folder.manifest.seed
    orders = (Order(seed, folder.blocks_of(part), folder.identity(part)) for part in parts)
    if client:
        encoded_parts = cluster.parts_from(client, job, orders)
    else:
        encoded_parts = in_order(lambda order: make_part(job, order, stop), orders, threads, stop)

    def rows_in(part: int) -> int:
        return len(folder.blocks_of(part)) * job.rows_per_block

    early_stop = _EarlyStop(folder, stopping)
    rows_played, total = 0, sum(map(rows_in, parts))
    with progress_bar(total, GAMES, progress) as advance, closing(encoded_parts):
        for part in parts:
            if early_stop.ends_run_before(part):
                return rows_played
            data = next(encoded_parts)
            assert data is not None  # Nothing sets `stop` until this loop has ended.
            store(part, data)
            rows_played += rows_in(part)
            advance(rows_in(part))
        early_stop.ends_run_before(len(folder.parts))
    return rows_played


class _EarlyStop:
    """Shows a stopping rule each stored part once, in order, including parts from before a resume."""

    def __init__(self, folder: RunFolder, rule: StoppingRule | None) -> None:
        self._folder, self._rule = folder, rule
        self._next_part = 0
        if rule:
            rule.begin(folder.manifest)

    def ends_run_before(self, part: int) -> bool:
        """If the parts before `part` satisfy the rule, cut the run there and return True."""
        while self._rule and self._next_part < part:
            if self._rule.is_enough(self._folder.read_part(self._next_part)):
                self._folder.end_after(self._next_part)
                return True
            self._next_part += 1
        return False
