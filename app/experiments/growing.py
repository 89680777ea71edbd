"""`daifugo resume --vary`: adding values to a stored sweep.

The larger sweep is made in a subfolder, from the stored rows and the games of its new cells. It
then takes the stored one's place. Until then that is untouched, and the same command goes on from
the parts that are there.
"""

import json
import shutil
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from daifugo.analysis.games.columns import RULE_SET
from daifugo.analysis.reader import RunReader
from daifugo.analysis.repeating import factors_in_order
from daifugo.analysis.studies.contrasts import FIELD
from daifugo.experiments.factors import names_in, rule_sets_to_vary, setting_for, values_of
from daifugo.experiments.launch import start
from daifugo.experiments.sweep import batch_of
from daifugo.requests import DEFAULT_PLAYER, ResumeRequest, SweepRequest
from daifugo.sim.errors import DaifugoError, InputError
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.language import tr
from daifugo.sim.rules.loading import DAIFUGO, settings_of
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import parse_setting
from daifugo.sim.runner import arrow
from daifugo.sim.runner.folder_lock import RunFolderLock
from daifugo.sim.runner.manifest import Manifest, run_id
from daifugo.sim.runner.run import RunResult
from daifugo.sim.runner.threads import StopFlag
from daifugo.stored.stored_sets import stored_chunks
from daifugo.strategies.api.lookup import find_all

_GROWING = ".growing-"  # The subfolder's name goes on with a digest of the larger sweep.


def check_can_grow(request: ResumeRequest, manifest: Manifest) -> None:
    if manifest.kind != "sweep":
        raise InputError(tr("--vary adds values to a sweep, and this run is none."))
    if request.shard or request.scheduler:
        raise InputError(tr("--vary cannot go with --shard or --scheduler."))


def larger_sweep(request: ResumeRequest, reader: RunReader, stored: Batch) -> "GrownSweep":
    """The stored sweep with the values that are asked for. `stored` has its live strategies."""
    manifest, design = reader.folder.manifest, reader.folder.manifest.design
    players: dict[str, Any] = {
        spec: player
        for written, live in zip(manifest.arms, stored.arms, strict=True)
        for spec, player in zip(written.lineup, live.lineup, strict=True)
    }
    changes = [parse_setting(text, text) for text in design.get("set", ())]
    vary: dict[str, Any] = {name: design["vary"][name] for name in factors_in_order(manifest)}
    fields = [value for value in vary.get(FIELD, ()) if isinstance(value, str)]
    rule_sets = {
        name: DAIFUGO.change(Rules(), each) for name, each in design.get("rule_sets", {}).items()
    }
    base, settings = manifest.base_rules, settings_of(request.vary)
    for setting in settings:
        if setting is setting_for(FIELD, settings, base):
            specs = [each for each in names_in(setting) if each not in players]
            found = dict(zip(specs, find_all(specs), strict=True))
            players = {each.spec: each for each in found.values()} | players
            given = [found[each].spec if each in found else each for each in names_in(setting)]
            vary[FIELD] = fields = _joined(fields or manifest.arms[0].strategies, given)
        elif setting is setting_for(RULE_SET, settings, base):
            new = rule_sets_to_vary(setting, "federation", changes, one_at_a_time=False)
            rule_sets = rule_sets or {DAIFUGO.nearest_preset(base)[0]: base}
            vary[RULE_SET] = _joined([*rule_sets], [*new])
            rule_sets = new | rule_sets  # A file may have changed since it was played.
        else:
            option, values = values_of(setting, base)
            vary[option] = _joined(vary.get(option, []), values)
    if fields:
        vary[FIELD] = [players[spec] for spec in fields]
    if rule_sets:
        vary[RULE_SET] = {name: rule_sets[name] for name in vary[RULE_SET]}

    first = manifest.arms[0]
    lineup = first.strategies if len(first.strategies) == 1 else first.lineup
    challenger = next(
        (arm.label["challenger"] for arm in manifest.arms if "challenger" in arm.label), ""
    )
    whole = SweepRequest(
        vary,
        "federation" if rule_sets else base,
        DEFAULT_PLAYER if fields else [players[spec] for spec in lineup],
        base=changes,
        one_at_a_time=design["one_at_a_time"],
        challenger=players.get(challenger),
        outcomes=design.get("outcome", ()),
        trainings=design.get("trainings"),
        record=manifest.record,
        games=manifest.games,
    )
    return GrownSweep(batch_of(whole), stored, reader)


def _joined(stored: list[Any], given: list[Any]) -> list[Any]:
    """A list that has every stored value also says their order. Any other's values go last."""
    if all(value in given for value in stored):
        return given
    return stored + [value for value in given if value not in stored]


def grow(request: ResumeRequest, reader: RunReader, job: "GrownSweep") -> RunResult:
    """Play the new cells of a stored sweep that is whole."""
    folder, manifest = reader.folder, reader.folder.manifest
    name = _GROWING + run_id(json.loads(json.dumps(job.describe().as_json())))
    games = manifest.blocks * job.games_per_block
    how = SweepRequest(
        (),
        games=games,
        seed=manifest.seed,
        out=folder.path / name,
        resume=True,
        workers=request.workers,
        progress=request.progress,
    )
    with RunFolderLock(folder, join=True, overwrite=False).held(exclusive=True):
        try:
            result = start(job, how)
        except (KeyboardInterrupt, MemoryError, DaifugoError) as error:
            error.__notes__ = [
                tr("The stored sweep is as it was. The same command goes on from here.")
            ]
            raise
        folder.give_way_to(result.folder)
        for abandoned in folder.path.glob(f"{_GROWING}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
    played = (
        result.rows_played // job.rows_per_block * (job.rows_per_block - manifest.rows_per_block)
    )
    return replace(result, folder=folder, rows_played=played)


def _what_decides_rows(arm: Arm) -> Hashable:
    """In a sweep, a replay has the rules of the arm that it replays."""
    return arm.rules, tuple(player.spec for player in arm.lineup), arm.redraws


class GrownSweep(Batch):
    """A sweep that takes the rows of some arms from a `stored` one, and plays only the others."""

    def __init__(self, whole: Batch, stored: Batch, reader: RunReader) -> None:
        vars(self).update(vars(whole))
        self._reader, manifest = reader, reader.folder.manifest
        known = {_what_decides_rows(arm): n for n, arm in enumerate(stored.arms)}
        sources = [known.get(_what_decides_rows(arm)) for arm in whole.arms]
        if known.keys() - set(map(_what_decides_rows, whole.arms)):
            raise InputError(
                tr("That would leave out stored cells. List the value that the sweep has now too.")
            )
        self.is_larger = whole.describe().design["vary"] != manifest.design["vary"]
        # The arms to play, and where each arm's first row is among a block of stored and new rows.
        new = [number for number, source in enumerate(sources) if source is None]
        self._new_arms = whole.of_arms(new) if new else None
        starts = dict(
            zip(
                new,
                np.cumsum([0, *(whole.arms[n].rules.games_per_set for n in new)], dtype=np.int64),
                strict=False,
            )
        )
        self._is_new = np.repeat(
            [each is None for each in sources], [arm.rules.games_per_set for arm in whole.arms]
        )
        self._source_rows = np.concatenate(
            [
                np.arange(arm.rules.games_per_set, dtype=np.int64)
                + (starts[n] if source is None else manifest.arms[source].rows.start)
                for n, (arm, source) in enumerate(zip(whole.arms, sources, strict=True))
            ]
        )

    def compile(self) -> None:
        if self._new_arms:
            self._new_arms.compile()

    @contextmanager
    def speeding_up(self, blocks: int, idle_core: bool, wait: bool = False) -> Iterator[None]:
        with (
            self._new_arms.speeding_up(blocks, idle_core, wait) if self._new_arms else nullcontext()
        ):
            yield

    def play(self, seed: int, blocks: range, stop: StopFlag) -> pa.Table | None:
        tables = [chunk.rows for chunk in stored_chunks(self._reader, [blocks], rows=2**62)]
        stored_rows = sum(map(len, tables))
        if self._new_arms:
            if (played := self._new_arms.play(seed, blocks, stop)) is None:
                return None
            tables.append(played)
        old_size, new_size = stored_rows // len(blocks), int(self._is_new.sum())
        block = np.arange(len(blocks), dtype=np.int64)[:, None]
        first_row = np.where(self._is_new, stored_rows + block * new_size, block * old_size)
        both = pa.concat_tables(tables, promote_options="permissive")
        rows = both.take(arrow.numbers((first_row + self._source_rows).ravel()))
        return self._columns.with_these_arms(rows, blocks)
