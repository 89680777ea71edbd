"""Seeded results, pinned. If one moves, a behaviour version must move with it."""

import hashlib
import os
import platform
import subprocess
import sys
import warnings

import pytest

import daifugo
from daifugo.sim.engine import BEHAVIOUR_VERSION

# (preset, strategy, engine version, strategy version)
CHECKSUMS = {
    ("federation", "random", 1, 1): "6dc7d6c8fb94",
    ("federation", "greedy", 1, 1): "d1470b2d588b",
    ("federation", "heuristic", 1, 1): "6a19a7e6eb10",
    ("federation", "counter", 1, 1): "c48c24201e9b",
    ("federation", "spoiler", 1, 1): "48b6b565fc55",
    ("federation", "learned", 1, 1): "7387314bb457",
    ("federation", "montecarlo", 1, 1): "451adbf69e32",
    ("federation-3", "random", 1, 1): "2320832d095a",
    ("federation-3", "greedy", 1, 1): "86c140c00a16",
    ("federation-3", "heuristic", 1, 1): "5c6517a918ed",
    ("federation-3", "counter", 1, 1): "87d37f7e808e",
    ("federation-3", "spoiler", 1, 1): "59169fb5c943",
    ("federation-3", "learned", 1, 1): "c6e4c185ac03",
    ("federation-3", "montecarlo", 1, 1): "7984285f5b51",
    ("federation-5", "random", 1, 1): "fe0a3af228eb",
    ("federation-5", "greedy", 1, 1): "15a196eda7c2",
    ("federation-5", "heuristic", 1, 1): "0e615a14643c",
    ("federation-5", "counter", 1, 1): "c480fb622cf9",
    ("federation-5", "spoiler", 1, 1): "3c4569c2f79f",
    ("federation-5", "learned", 1, 1): "8b14aa300388",
    ("federation-5", "montecarlo", 1, 1): "2219253b330e",
    ("house", "random", 1, 1): "1d2a0f7c49fd",
    ("house", "greedy", 1, 1): "742490f31bd2",
    ("house", "heuristic", 1, 1): "99165536a6a9",
    ("house", "counter", 1, 1): "ab1f3f5a8f31",
    ("house", "spoiler", 1, 1): "fe868fb4a4d7",
    ("house", "learned", 1, 1): "03671f93b32e",
    ("house", "montecarlo", 1, 1): "cf13a31f8b5e",
    ("uecda", "random", 1, 1): "dc28f7a3095c",
    ("uecda", "greedy", 1, 1): "8305d8f718ba",
    ("uecda", "heuristic", 1, 1): "e61ef1656602",
    ("uecda", "counter", 1, 1): "5a1cdd63bde0",
    ("uecda", "spoiler", 1, 1): "b821f3d88b0c",
    ("uecda", "learned", 1, 1): "0ed805f505a2",
    ("uecda", "montecarlo", 1, 1): "1b0754d6789a",
    ("tycoon", "random", 1, 1): "51ecf8633687",
    ("tycoon", "greedy", 1, 1): "e9b64af484d1",
    ("tycoon", "heuristic", 1, 1): "8b0e0b160c11",
    ("tycoon", "counter", 1, 1): "625c2ec35ddc",
    ("tycoon", "spoiler", 1, 1): "479af2652263",
    ("tycoon", "learned", 1, 1): "41a9f020ff6b",
    ("tycoon", "montecarlo", 1, 1): "87012929073d",
    ("president", "random", 1, 1): "773112edb0b5",
    ("president", "greedy", 1, 1): "3e429b044ca5",
    ("president", "heuristic", 1, 1): "bcd320a4b0bc",
    ("president", "counter", 1, 1): "4d3b427701d3",
    ("president", "spoiler", 1, 1): "40d79432cd1c",
    ("president", "learned", 1, 1): "fdc0f0ef1e24",
    ("president", "montecarlo", 1, 1): "abb52083879e",
    ("federation", "expert", 1, 1): "3c6272098cec",
    ("federation", "master", 1, 1): "838bf4076442",
    ("federation-3", "expert", 1, 1): "b23391491930",
    ("federation-3", "master", 1, 1): "bc1c934a58ee",
    ("federation-5", "expert", 1, 1): "6dc6ad973167",
    ("federation-5", "master", 1, 1): "e18c675f6ef2",
    ("house", "expert", 1, 1): "57319b1ea140",
    ("house", "master", 1, 1): "cbc1e0e2e1df",
    ("uecda", "expert", 1, 1): "8e733ff83fd9",
    ("uecda", "master", 1, 1): "c840cab3f293",
    ("tycoon", "expert", 1, 1): "61d0556b5d85",
    ("tycoon", "master", 1, 1): "b5ff49df3c7c",
    ("president", "expert", 1, 1): "0eb3ceff91b6",
    ("president", "master", 1, 1): "9493d5e8f338",
}


def checksum(preset, strategy):
    with warnings.catch_warnings(action="ignore", category=daifugo.DaifugoWarning):
        if strategy.name == "montecarlo":
            run = daifugo.simulate(preset, strategy, games=2, options={"games_per_set": 2}, seed=1)
        elif strategy.name == "master":
            short = {"games_per_set": 2}
            run = daifugo.simulate(preset, "master:playouts=40", games=2, options=short, seed=1)
        else:
            run = daifugo.simulate(preset, strategy, games=3000, seed=1)
    games = run.games()
    return hashlib.sha256(games.to_csv(lineterminator="\n").encode()).hexdigest()[:12]


@pytest.mark.parametrize("strategy", daifugo.strategies.available().values(), ids=str)
@pytest.mark.parametrize("preset", daifugo.presets())
def test_results_move_only_with_a_version(preset, strategy):
    key = (preset, strategy.name, BEHAVIOUR_VERSION, strategy.version)
    assert checksum(preset, strategy) == CHECKSUMS.get(key)


def test_practice_gives_the_same_weights():
    run = daifugo.simulate(
        "federation", "expert:practice=512", options={"ten_discard": True}, games=40, seed=1
    )
    assert run.manifest["practice"][0]["digests"][0].startswith("6f991f9682d5")


@pytest.mark.parametrize("strategy", ["random", "heuristic", "expert"])
def test_a_specialised_engine_gives_the_same_results(strategy, monkeypatch):
    monkeypatch.setenv("DAIFUGO_SPECIALISE", "always")
    found = daifugo.strategies.find(strategy)
    assert (
        checksum("house", found) == CHECKSUMS["house", strategy, BEHAVIOUR_VERSION, found.version]
    )


@pytest.mark.thorough
def test_every_specialised_engine_gives_the_same_results():
    words = [sys.executable, "-m", "pytest", __file__]
    subprocess.run(words, env=os.environ | {"DAIFUGO_SPECIALISE": "always"}, check=True)


@pytest.mark.thorough
@pytest.mark.parametrize("processor", ["haswell", "generic"])
@pytest.mark.skipif(platform.machine() != "x86_64", reason="These are x86 processors.")
def test_every_processor_gives_the_same_results(processor):
    """Haswell has AVX2, and generic x86 has no more than SSE2."""
    code_for = {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": ""}
    subprocess.run(
        [sys.executable, "-m", "pytest", __file__], env=os.environ | code_for, check=True
    )
