"""The command that makes a stored run again, worked out from its manifest."""

import shlex
from collections.abc import Iterable
from typing import Any

from daifugo.sim.rules.loading import RuleFamily
from daifugo.sim.rules.spelling import value_text
from daifugo.sim.seating import Contestant


def repeated(flag: str, values: Iterable[object]) -> list[str]:
    return [word for value in values for word in (flag, str(value))]


def rule_arguments(family: RuleFamily[Any], rules: Any) -> list[str]:
    """A preset and changes, so that the command needs no rule file."""
    preset, changes = family.nearest_preset(rules)
    settings = (f"{option}={value_text(value)}" for option, value in changes.items())
    return ["--rules", preset, *repeated("--set", settings)]


def strategy_arguments(lineup: Iterable[Contestant]) -> list[str]:
    specs = [player.spec for player in lineup]
    return repeated("--strategy", specs[:1] if len(set(specs)) == 1 else specs)


def command(manifest: dict[str, Any], out: str) -> str:
    words = ["daifugo", *manifest["arguments"], "--games", str(manifest["games_asked"])]
    words += ["--record"] * manifest.get("record", False)
    return shlex.join([*words, "--seed", str(manifest["seed"]), "--out", out])
