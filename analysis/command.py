"""The command that makes a stored run again, worked out from its manifest."""

import shlex
from collections.abc import Iterable
from typing import Any

from daifugo.sim.seating import Contestant


def repeated(flag: str, values: Iterable[object]) -> list[str]:
    return [word for value in values for word in (flag, str(value))]


def strategy_arguments(lineup: Iterable[Contestant]) -> list[str]:
    specs = [player.spec for player in lineup]
    return repeated("--strategy", specs[:1] if len(set(specs)) == 1 else specs)


def command(manifest: dict[str, Any], out: str) -> str:
    words = ["daifugo", *manifest["arguments"], "--games", str(manifest["games_asked"])]
    words += ["--record"] * manifest.get("record", False)
    return shlex.join([*words, "--seed", str(manifest["seed"]), "--out", out])
