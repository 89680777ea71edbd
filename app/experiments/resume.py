"""`daifugo resume`: finishing or extending a stored run of any kind, from its manifest."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from daifugo.analysis.reader import RunReader
from daifugo.experiments.launch import start
from daifugo.requests import ResumeRequest, RunRequest
from daifugo.sim.errors import InputError
from daifugo.sim.files import user_path
from daifugo.sim.jobs.tournament import Tournament
from daifugo.sim.language import tr
from daifugo.sim.runner.compatibility import OtherVersionError
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.job import Job, StoppingRule
from daifugo.sim.runner.manifest import SHEET, TOURNAMENT, Manifest
from daifugo.sim.runner.run import RunResult, tidy_whole_run
from daifugo.stored.stored_batch import StoredBatch, possible_matches
from daifugo.strategies.api.lookup import StrategyLike, find_all


def play(request: ResumeRequest) -> RunResult:
    folder, strategy = request.folder, request.strategy
    reader = RunReader(RunFolder.open(user_path(folder)))  # This refuses an unknown kind of run.
    manifest = reader.folder.manifest
    if manifest.kind == SHEET:
        raise InputError(
            tr(
                "{path} is a score sheet. To bring it up to date: {command}",
                path=folder,
                command=reader.folder.resume_command(),
            )
        )
    rebuild = _daifugo_job if manifest.arms else _casino_job
    total = manifest.games_asked if request.games is None else request.games
    shared = {field.name for field in fields(RunRequest)} & vars(request).keys()
    how = {name: getattr(request, name) for name in shared}
    how.update(games=total, seed=manifest.seed, out=folder, resume=True)
    run = RunRequest(**how)
    try:
        job, stopping = rebuild(manifest, strategy)
        if request.vary:
            return _with_more_values(request, reader, job, run)
        return start(job, run, stopping=stopping)
    except OtherVersionError:
        needs_no_game = not request.vary and total == manifest.games_asked
        if needs_no_game and reader.folder.is_whole():
            return tidy_whole_run(reader.folder)
        raise


def _with_more_values(
    request: ResumeRequest, reader: RunReader, job: Any, run: RunRequest
) -> RunResult:
    from daifugo.experiments import growing

    growing.check_can_grow(request, reader.folder.manifest)
    larger = growing.larger_sweep(
        request, reader, job
    )  # This refuses wrong values before any game.
    finished = start(job, run)
    reader.folder = finished.folder
    if not larger.is_larger:
        return finished
    grown = growing.grow(request, reader, larger)
    return replace(grown, rows_played=finished.rows_played + grown.rows_played)


def _daifugo_job(
    manifest: Manifest, named: Sequence[StrategyLike]
) -> tuple[Job, StoppingRule | None]:
    given = find_all(named)
    batch = StoredBatch(manifest, given, record=manifest.record)
    for strategy in given:
        if not any(possible_matches(entry, [strategy]) for entry in manifest.strategies):
            raise InputError(
                tr("This run did not use {spec}. Drop that --strategy.", spec=strategy.spec)
            )
    design = manifest.design
    if manifest.kind == TOURNAMENT:
        return Tournament(batch), None
    if "precision" not in design:
        return batch, None
    from daifugo.experiments.compare import PrecisionTarget

    return batch, PrecisionTarget(manifest.base_rules, design["precision"], design["level"])


def _casino_job(manifest: Manifest, named: Sequence[StrategyLike]) -> tuple[Job, None]:
    from daifugo.experiments.casino import find_casino_strategy
    from daifugo.sim.casino.job import Rounds
    from daifugo.sim.casino.options import FAMILIES

    if named:
        raise InputError(tr("A casino run's strategy is in its manifest. Drop --strategy."))
    game = manifest.kind.removeprefix("casino ")
    family = FAMILIES[game]
    spec = next((entry.spec for entry in manifest.strategies), None)
    rules = family.change(family.model(), manifest.rules)
    return Rounds(game, rules, find_casino_strategy(game, spec)), None
