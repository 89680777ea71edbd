"""Whether a stored run may be continued or played again.

Three checks decide it: of the behaviour versions, of the rest of the manifest, and of some stored
rows, which are played again because a user's strategy may read files that no digest covers.
"""

import json
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import pyarrow as pa

from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.job import Job
from daifugo.sim.runner.manifest import JobDescription, Manifest, ManifestStrategy, identifying_keys
from daifugo.sim.runner.parts import DamagedPartError
from daifugo.sim.runner.threads import StopFlag, in_order

MAX_CHANGES_SHOWN = 3
MAX_PARTS_SAMPLED = 8
# How much play is repeated before a run of a user's strategy is continued.
MICROSECONDS_OF_CHECKING = 1_000_000
MICROSECONDS_OF_CHECKING_PLAIN_PYTHON = 250_000


class OtherVersionError(InputError):
    """A run was played by another behaviour version of the engine or of a strategy."""

    @classmethod
    def of(cls, stored: Manifest, what: str, old: object, new: object) -> "OtherVersionError":
        return cls(
            tr(
                "This run was written by daifugo {release}, with version {old} of {what}. "
                "Version {new} gives other games for its seed, so the run can be reported, but "
                "not played again or continued. Use the version that wrote it, or start a new run.",
                release=stored.daifugo_version,
                what=what,
                old=old,
                new=new,
            )
        )


def check_engine_version(stored: Manifest, version: int) -> None:
    if stored.engine_version != version:
        raise OtherVersionError.of(stored, tr("the engine"), stored.engine_version, version)


def check_strategy_versions(stored: Manifest, current: JobDescription) -> None:
    versions = {strategy.spec: strategy.version for strategy in current.strategies}
    for strategy in stored.strategies:
        version = versions.get(strategy.spec, strategy.version)
        if version != strategy.version:
            raise OtherVersionError.of(stored, strategy.name, strategy.version, version)


def check_same_manifest(stored: RunFolder, asked: Manifest) -> None:
    """Refuse to continue a run with anything changed that decides its rows."""
    manifest = stored.manifest
    if manifest.kind == asked.kind:  # The casino games number their versions apart.
        check_engine_version(manifest, asked.engine_version)
        check_strategy_versions(manifest, asked)
    old = identifying_keys(manifest.as_json())
    # Going through text gives the values as they would be stored, with lists for tuples.
    new = identifying_keys(json.loads(json.dumps(asked.as_json())))
    # Declared effects have their columns in the order of declaring, and all parts share a schema.
    old_order, new_order = (list(each["rules"].get("effects", ())) for each in (old, new))
    changes = [*differences(old, new)] or [*differences(old_order, new_order, "rules.effects")]
    if changes:
        raise InputError(
            tr(
                "The run in {path} cannot be continued, because {changes}.",
                path=stored.path,
                changes="; ".join(changes[:MAX_CHANGES_SHOWN]),
            )
        )


def differences(old: Any, new: Any, path: str = "") -> Iterator[str]:
    """A phrase for each value that differs between the JSON of two manifests, or parts of it."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in new | old:
            yield from differences(old.get(key), new.get(key), f"{path}.{key}".lstrip("."))
    elif _is_list_of_objects(old) and _is_list_of_objects(new) and len(old) == len(new):
        for index, (old_item, new_item) in enumerate(zip(old, new, strict=True)):
            yield from differences(old_item, new_item, f"{path}[{new_item.get('name', index)}]")
    elif old != new:
        yield tr(
            "{key} was {old} and is now {new}", key=path, old=shortened(old), new=shortened(new)
        )


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def check_same_rows(job: Job, folder: RunFolder) -> None:
    """Refuse to continue a run whose users' strategies no longer give its stored rows."""
    strategies = job.describe().strategies
    # An outside program need not play a deal alike twice, so only its files' digest is checked.
    if all(map(_is_wholly_built_in, strategies)) or any(s.origin == "program" for s in strategies):
        return
    budget = MICROSECONDS_OF_CHECKING if job.threads_help else MICROSECONDS_OF_CHECKING_PLAIN_PYTHON
    blocks = max(int(budget / (job.microseconds_per_block * job.row_weight)), 1)
    if not _plays_as_stored(job, folder, blocks):
        raise InputError(
            tr(
                "The run in {path} cannot be continued, because its stored sets come out "
                "differently when they are played again. A strategy, or something that it reads, "
                "has changed, or it draws random numbers of its own. Restore it, or start a new run.",
                path=folder.path,
            )
        )


def _is_wholly_built_in(strategy: ManifestStrategy) -> bool:
    """Whether its version alone identifies its play. A changed parameter may name a user's file."""
    has_changed_parameters = strategy.spec != strategy.name
    may_use_files = bool(strategy.parameter_versions) and has_changed_parameters
    return strategy.origin == "built-in" and not may_use_files


def _plays_as_stored(job: Job, folder: RunFolder, blocks: int) -> bool:
    """Play about `blocks` stored blocks again, from parts all over the run, and compare."""
    stop, manifest = StopFlag(), folder.manifest
    parts = _sample_parts(folder, min(blocks, MAX_PARTS_SAMPLED))

    def agrees(part: int) -> bool:
        blocks_from_each = blocks // len(parts)
        stored = folder.read_part(part).slice(0, blocks_from_each * manifest.rows_per_block)
        stored_blocks = folder.blocks_of(part)[: len(stored) // manifest.rows_per_block]
        again = job.play(manifest.seed, stored_blocks, stop)
        return again is None or same_rows(stored, again)

    # The blocks are played on another thread, so that this one can respond to Ctrl-C.
    with closing(in_order(agrees, parts, 1, stop)) as verdicts:
        return all(verdicts)


def _sample_parts(folder: RunFolder, count: int) -> list[int]:
    """The first readable part in each of `count` equal stretches of the stored parts."""
    stored, sample = folder.stored_parts(), []
    for stretch in range(count):
        start, end = len(stored) * stretch // count, len(stored) * (stretch + 1) // count
        for part in stored[start:end]:
            with suppress(DamagedPartError):
                folder.read_part(part, columns=[])
                sample.append(part)
                break
    return sample


def same_rows(stored: pa.Table, again: pa.Table) -> bool:
    """Whether `again` has every stored column, with the same values."""
    return all(
        name in again.column_names and _values(stored[name]).equals(_values(again[name]))
        for name in stored.column_names
    )


def _values(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Categories are compared as text, because two tables may number them differently."""
    return column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column
