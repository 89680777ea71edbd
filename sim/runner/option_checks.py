"""Checks of the options that say how a run is played: --out, --resume, --shard and the like."""

import re

from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr


def check_compatible(
    *,
    has_out: bool,
    has_seed: bool,
    has_workers: bool,
    has_scheduler: bool,
    overwrite: bool,
    resume: bool,
    sharded: bool,
    stops_early: bool,
) -> None:
    """Refuse options that contradict each other, or that lack one they depend on."""
    if resume and overwrite:
        raise InputError(tr("--resume keeps a run, and --overwrite replaces it. Give one."))
    if (resume or sharded) and not has_out:
        raise InputError(tr("--resume and --shard need --out, the run's folder."))
    if sharded and overwrite:
        raise InputError(tr("With --overwrite, each shard would delete the others' work. Drop it."))
    if sharded and not has_seed:
        raise InputError(tr("--shard needs --seed, so that every shard plays the same run."))
    if sharded and stops_early:
        raise InputError(tr("--precision needs the blocks in order, so it cannot go with --shard."))
    if has_scheduler and has_workers:
        raise InputError(tr("With --scheduler the cluster sets the workers. Drop --workers."))


def parse_shard(shard: str | tuple[int, int]) -> tuple[int, int]:
    """The shard's number, from 1, and the number of shards."""
    text = "/".join(map(str, shard)) if isinstance(shard, tuple) else str(shard)
    match = re.fullmatch(r"\s*(\d{1,9})\s*[/／]\s*(\d{1,9})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(
            tr(
                "--shard takes i/n, with i from 1 to n, such as 2/8, not {given}.",
                given=shortened(shard),
            )
        )
    return int(match[1]), int(match[2])
