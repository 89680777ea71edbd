"""The job that played a stored run, made again from its manifest."""

from collections.abc import Sequence
from typing import Any

from daifugo.analysis.sets import stored_arms, stored_rules
from daifugo.sim.engine import BEHAVIOUR_VERSION
from daifugo.sim.errors import InputError
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.runner.manifest import identifying_keys
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.finding import named

_IDENTITY = ("version", "code", "parameter_versions")


class StoredBatch(Batch):
    """`given` are the strategies that the user has named again."""

    def __init__(
        self, manifest: dict[str, Any], given: Sequence[Strategy], *, record: bool
    ) -> None:
        self._stored = identifying_keys(manifest.as_json())
        self._players = {entry["spec"]: _player(entry, given) for entry in manifest["strategies"]}
        arms = [
            Arm(a.rules, tuple(self._players[s] for s in a.lineup), a.label, a.replay_of, a.leader)
            for a in stored_arms(manifest)
        ]
        super().__init__(
            manifest["kind"],
            stored_rules(manifest),
            arms,
            record=record,
            games_per_block=manifest["games_per_block"],
        )

    def describe(self) -> dict[str, Any]:
        """Strategies keep their stored names, though a file may have moved. Versions are today's."""
        strategies = []
        for entry in self._stored["strategies"]:
            now = self._players[entry["spec"]]._describe()
            strategies.append(entry | {key: now[key] for key in _IDENTITY})
        return self._stored | {
            "engine_version": BEHAVIOUR_VERSION,
            "rules": self._rules.model_dump(mode="json"),
            "strategies": strategies,
        }


def stand_ins(entry: dict[str, Any], given: Sequence[Strategy]) -> list[Strategy]:
    """The given strategies that may be a stored one, the likeliest first. Its file may have moved."""

    def likeness(strategy: Strategy) -> tuple[bool, ...]:
        now = strategy._describe()
        return (
            strategy.spec == entry["spec"],
            strategy.name == entry["name"],
            bool(entry["code"]) and now["code"] == entry["code"],
            strategy.name.rpartition(":")[2] == entry["name"].rpartition(":")[2],
        )

    def rank(strategy: Strategy) -> tuple[bool, ...]:
        same_files = strategy._describe()["parameter_versions"] == entry["parameter_versions"]
        return (*likeness(strategy), same_files)

    is_built_in = entry["origin"] == "built-in"
    alike = [s for s in given if any(likeness(s)) and (s._origin == "built-in") == is_built_in]
    return sorted(alike, key=rank, reverse=True)


def _player(entry: dict[str, Any], given: Sequence[Strategy]) -> Strategy:
    values, candidates = entry["parameters"], stand_ins(entry, given)
    # A parameter can name a file too, and then it is the given strategy's that counts.
    numbers = {key: value for key, value in values.items() if not isinstance(value, str)}
    names_code = any(isinstance(value, str) and ".py" in value.lower() for value in values.values())
    if entry["needs_code"] or names_code:
        if not candidates:
            raise InputError(
                f"This run used the strategy {entry['spec']}. A run never loads code by itself: "
                "if you trust it, name it again with --strategy."
            )
        return candidates[0].using(**numbers)
    files = entry["parameter_versions"]
    if files and candidates and candidates[0]._describe()["parameter_versions"] == files:
        return candidates[0].using(**numbers)
    return named(entry["name"]).using(**values)
