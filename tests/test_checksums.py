"""Seeded results, pinned. If one moves, a behaviour version must move with it."""

import hashlib

import pytest

import daifugo
from daifugo.sim.engine import BEHAVIOUR_VERSION

# (preset, strategy, engine version, strategy version)
CHECKSUMS = {
    ("federation", "random", 1, 1): "834f12159c1c",
    ("federation", "greedy", 1, 1): "d1470b2d588b",
    ("federation-3", "random", 1, 1): "7b073d537254",
    ("federation-3", "greedy", 1, 1): "86c140c00a16",
    ("federation-5", "random", 1, 1): "b321a3cc8b45",
    ("federation-5", "greedy", 1, 1): "15a196eda7c2",
    ("house", "random", 1, 1): "0b96e91efe55",
    ("house", "greedy", 1, 1): "742490f31bd2",
    ("uecda", "random", 1, 1): "e00f9e6107e8",
    ("uecda", "greedy", 1, 1): "8305d8f718ba",
    ("tycoon", "random", 1, 1): "e1d6bba5312f",
    ("tycoon", "greedy", 1, 1): "e9b64af484d1",
    ("president", "random", 1, 1): "773112edb0b5",
    ("president", "greedy", 1, 1): "3e429b044ca5",
}


def checksum(preset, strategy):
    games = daifugo.simulate(preset, strategy, games=3000, seed=1).games()
    return hashlib.sha256(games.to_csv(lineterminator="\n").encode()).hexdigest()[:12]


@pytest.mark.parametrize("strategy", daifugo.strategies.available().values(), ids=str)
@pytest.mark.parametrize("preset", daifugo.presets())
def test_results_move_only_with_a_version(preset, strategy):
    key = (preset, strategy.name, BEHAVIOUR_VERSION, strategy.version)
    assert checksum(preset, strategy) == CHECKSUMS.get(key)
