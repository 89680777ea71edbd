"""Seeded results, pinned. If one moves, a behaviour version must move with it."""

import hashlib

import pytest

import daifugo
from daifugo.sim.engine import BEHAVIOUR_VERSION

# (preset, strategy, engine version, strategy version)
CHECKSUMS = {
    ("federation", "random", 1, 1): "834f12159c1c",
    ("federation", "greedy", 1, 1): "d1470b2d588b",
    ("federation", "heuristic", 1, 1): "e31ce30c3f54",
    ("federation", "counter", 1, 1): "aaf46350f761",
    ("federation", "spoiler", 1, 1): "af2a49d96628",
    ("federation-3", "random", 1, 1): "7b073d537254",
    ("federation-3", "greedy", 1, 1): "86c140c00a16",
    ("federation-3", "heuristic", 1, 1): "d977dea3aff6",
    ("federation-3", "counter", 1, 1): "5b6d86df553a",
    ("federation-3", "spoiler", 1, 1): "ef79be89ad1a",
    ("federation-5", "random", 1, 1): "b321a3cc8b45",
    ("federation-5", "greedy", 1, 1): "15a196eda7c2",
    ("federation-5", "heuristic", 1, 1): "97eb8645425f",
    ("federation-5", "counter", 1, 1): "000729e36420",
    ("federation-5", "spoiler", 1, 1): "7663498fa6ee",
    ("house", "random", 1, 1): "0b96e91efe55",
    ("house", "greedy", 1, 1): "742490f31bd2",
    ("house", "heuristic", 1, 1): "831bbf204890",
    ("house", "counter", 1, 1): "558901c8970c",
    ("house", "spoiler", 1, 1): "b72b357e91ec",
    ("uecda", "random", 1, 1): "e00f9e6107e8",
    ("uecda", "greedy", 1, 1): "8305d8f718ba",
    ("uecda", "heuristic", 1, 1): "45b0f1381899",
    ("uecda", "counter", 1, 1): "e6bddfae84f2",
    ("uecda", "spoiler", 1, 1): "22c032cffa2b",
    ("tycoon", "random", 1, 1): "e1d6bba5312f",
    ("tycoon", "greedy", 1, 1): "e9b64af484d1",
    ("tycoon", "heuristic", 1, 1): "b895fa1b9a60",
    ("tycoon", "counter", 1, 1): "17d8d04638be",
    ("tycoon", "spoiler", 1, 1): "669120d4537c",
    ("president", "random", 1, 1): "773112edb0b5",
    ("president", "greedy", 1, 1): "3e429b044ca5",
    ("president", "heuristic", 1, 1): "43b3a21e2b82",
    ("president", "counter", 1, 1): "34bde9e699df",
    ("president", "spoiler", 1, 1): "331e6597610e",
}


def checksum(preset, strategy):
    games = daifugo.simulate(preset, strategy, games=3000, seed=1).games()
    return hashlib.sha256(games.to_csv(lineterminator="\n").encode()).hexdigest()[:12]


@pytest.mark.parametrize("strategy", daifugo.strategies.available().values(), ids=str)
@pytest.mark.parametrize("preset", daifugo.presets())
def test_results_move_only_with_a_version(preset, strategy):
    key = (preset, strategy.name, BEHAVIOUR_VERSION, strategy.version)
    assert checksum(preset, strategy) == CHECKSUMS.get(key)
