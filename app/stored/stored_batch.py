"""The job that played a stored run, made again from its manifest."""

from collections.abc import Sequence

import pyarrow as pa

from daifugo.sim.engine import BEHAVIOUR_VERSION
from daifugo.sim.errors import DaifugoError, InputError
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.language import tr
from daifugo.sim.runner.compatibility import (
    check_engine_version,
    check_strategy_versions,
    same_rows,
)
from daifugo.sim.runner.folder import RunFolder
from daifugo.sim.runner.manifest import JobDescription, Manifest, ManifestStrategy
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.lookup import Lineup, find_all, named

# These keys of a strategy's description change when its play may have changed.
_VERSION_KEYS = ("version", "code", "parameter_versions")


class StoredBatch(Batch):
    """The batch of a stored run. `given` are the strategies that the user has named again.

    A run of another behaviour version is refused.
    """

    def __init__(self, manifest: Manifest, given: Sequence[Strategy], *, record: bool) -> None:
        check_engine_version(manifest, BEHAVIOUR_VERSION)
        self._manifest = manifest
        self._players = {stored.spec: _rebuild(stored, given) for stored in manifest.strategies}
        arms = [
            Arm(
                arm.rules,
                tuple(self._players[spec] for spec in arm.lineup),
                arm.label,
                arm.replay_of,
                arm.leader,
                arm.redraws,
            )
            for arm in manifest.arms
        ]
        super().__init__(
            manifest.kind,
            manifest.base_rules,
            arms,
            record=record,
            games_per_block=manifest.games_per_block,
            design=manifest.design,
        )
        check_strategy_versions(manifest, self.describe())

    def require_same_code(self) -> None:
        """Refuse a strategy whose code or weights are not those that played the run."""
        for stored, current in zip(
            self._manifest.strategies, self.describe().strategies, strict=True
        ):
            if any(getattr(stored, key) != getattr(current, key) for key in _VERSION_KEYS):
                raise InputError(
                    tr(
                        "{spec} has changed since it played this run. Restore it, or start a new run.",
                        spec=stored.spec,
                    )
                )

    def describe(self) -> JobDescription:
        """The stored description with current versions. A moved file keeps its stored name."""
        manifest, strategies = self._manifest, []
        for stored in manifest.strategies:
            current = self._players[stored.spec]._describe()
            strategies.append(
                stored.model_copy(update={key: current[key] for key in _VERSION_KEYS})
            )
        decided = {
            key: getattr(manifest, key)
            for key in manifest.model_fields_set & JobDescription.model_fields.keys()
        }
        return JobDescription.model_validate(
            decided | {"engine_version": BEHAVIOUR_VERSION, "strategies": strategies}
        )


def recording_batch(folder: RunFolder, strategy: Lineup) -> Batch:
    """The batch that plays a run again, with its turns. `strategy` names its users' strategies."""
    manifest = folder.manifest
    return StoredBatch(manifest, find_all(strategy), record=True)


def require_same_rows(manifest: Manifest, stored: pa.Table, again: pa.Table) -> None:
    """Refuse games that came out differently when they were played again."""
    if same_rows(stored, again):
        return
    row = next(n for n in range(len(stored)) if not same_rows(stored[n : n + 1], again[n : n + 1]))
    raise DaifugoError(
        tr(
            "Set {number} no longer gives the stored result, so it is not shown: a strategy has "
            "changed since daifugo {version} played it, or draws random numbers of its own. "
            "A run made with --record can always be read back.",
            number=stored["set"][row].as_py(),
            version=manifest.daifugo_version,
        )
    )


def possible_matches(stored: ManifestStrategy, given: Sequence[Strategy]) -> list[Strategy]:
    """The given strategies that may be `stored`, the likeliest first. Its file may have moved."""

    def resemblances(strategy: Strategy) -> tuple[bool, ...]:
        """The signs that it is the stored strategy, from the strongest to the weakest."""
        same_code = bool(stored.code) and strategy._describe()["code"] == stored.code
        same_function_name = strategy.name.rpartition(":")[2] == stored.name.rpartition(":")[2]
        return (
            strategy.spec == stored.spec,
            strategy.name == stored.name,
            same_code,
            same_function_name,
        )

    is_built_in = stored.origin == "built-in"
    if stored.origin == "program":  # Every program has the same name, so its command must agree.
        given = [
            each for each in given if each.parameters.get("cmd") == stored.parameters.get("cmd")
        ]
    matches = [
        strategy
        for strategy in given
        if any(resemblances(strategy)) and (strategy._origin == "built-in") == is_built_in
    ]
    matches.sort(key=lambda match: (*resemblances(match), _same_files(match, stored)), reverse=True)
    return matches


def _same_files(strategy: Strategy, stored: ManifestStrategy) -> bool:
    """Whether their parameters name the same weights and rollout policies."""
    return bool(strategy._describe()["parameter_versions"] == stored.parameter_versions)


def _rebuild(stored: ManifestStrategy, given: Sequence[Strategy]) -> Strategy:
    """The live strategy for a stored one. A user's code comes only from `given`."""
    matches = possible_matches(stored, given)
    rebuilt = _from_matches(stored, matches)
    # Whatever a manifest says of itself, a program runs only by a command that the user has given.
    if rebuilt._runs_programs and not any(
        _commands(each) == _commands(rebuilt) for each in matches
    ):
        raise _needs_naming(stored)
    return rebuilt


def _commands(strategy: Strategy) -> list[str]:
    return [resource.spec for resource, _ in strategy._every_resource()]


def _needs_naming(stored: ManifestStrategy) -> InputError:
    return InputError(
        tr(
            "This run used the strategy {spec}. A run never loads code by itself: if you "
            "trust it, name it again with --strategy.",
            spec=stored.spec,
        )
    )


def _from_matches(stored: ManifestStrategy, matches: Sequence[Strategy]) -> Strategy:
    parameters = stored.parameters
    # A text parameter can name a file that has moved, so a given strategy keeps its own texts.
    numbers = {key: value for key, value in parameters.items() if not isinstance(value, str)}
    texts = [value for value in parameters.values() if isinstance(value, str)]
    if stored.needs_code or any(".py" in text.lower() for text in texts):
        if not matches:
            raise _needs_naming(stored)
        return matches[0].using(**numbers)
    if stored.parameter_versions and matches and _same_files(matches[0], stored):
        return matches[0].using(**numbers)
    return named(stored.name).using(**parameters)
