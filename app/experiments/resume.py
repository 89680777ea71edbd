"""Finish or extend a stored run of any kind, from its manifest."""

import os
from collections.abc import Sequence
from typing import Any

from daifugo.analysis.run import Run
from daifugo.analysis.sets import stored_rules
from daifugo.experiments.launch import start
from daifugo.experiments.rebuilding import StoredBatch, stand_ins
from daifugo.sim.errors import InputError
from daifugo.sim.files import user_path
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.job import Job, Stopping
from daifugo.sim.runner.run import RunOptions
from daifugo.strategies.api.finding import StrategyLike, find_all


def resume(
    folder: str | os.PathLike[str],
    *,
    games: int | None = None,
    strategy: Sequence[StrategyLike] = (),
    workers: int | None = None,
    shard: str | tuple[int, int] | None = None,
    scheduler: Any = None,
    progress: bool = False,
) -> Run:
    """`games` is the new total. `strategy` names again those that came from a user's code."""
    manifest = Run(RunFolder.open(user_path(folder)))._folder.manifest
    rebuild = _batch if "arms" in manifest else _rounds
    job, stopping = rebuild(manifest, strategy)
    how = RunOptions(
        out=folder,
        resume=True,
        seed=manifest["seed"],
        workers=workers,
        shard=shard,
        scheduler=scheduler,
        progress=progress,
    )
    total = manifest["games_asked"] if games is None else games
    return start(job, manifest["arguments"], total, how, stopping=stopping)


def _batch(manifest: dict[str, Any], named: Sequence[StrategyLike]) -> tuple[Job, Stopping | None]:
    given = find_all(named)
    batch = StoredBatch(manifest, given, record=manifest["record"])
    for strategy in given:
        if not any(stand_ins(entry, [strategy]) for entry in manifest["strategies"]):
            raise InputError(f"This run did not use {strategy.spec}. Drop that --strategy.")
    design = manifest["design"]
    if "precision" not in design:
        return batch, None
    from daifugo.experiments.compare import _Precision

    return batch, _Precision(batch, stored_rules(manifest), design["precision"], design["level"])


def _rounds(manifest: dict[str, Any], named: Sequence[StrategyLike]) -> tuple[Job, None]:
    from daifugo.experiments.casino import _strategy
    from daifugo.sim.casino.job import Rounds
    from daifugo.sim.casino.options import FAMILIES

    if named:
        raise InputError("A casino run's strategy is in its manifest. Drop --strategy.")
    game = manifest["kind"].removeprefix("casino ")
    family = FAMILIES[game]
    spec = next((entry["spec"] for entry in manifest["strategies"]), None)
    rules = family.change(family.model(), manifest["rules"])
    return Rounds(game, rules, _strategy(game, spec)), None
