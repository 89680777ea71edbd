"""Seeded results, pinned in checksums.json. If one moves, a behaviour version must move with it.

After raising a version, renew them all with `make checksums`, which runs this file.
"""

import hashlib
import json
import os
import platform
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

import daifugo

FILE = Path(__file__).with_name("checksums.json")
TWO_GAMES = {"games": 2, "options": {"games_per_set": 2}}
# The keywords of `simulate`, by preset and strategy.
CASES = {
    "federation random": {},
    "federation-3 random": {},
    "house random": {},
    "uecda random": {},
    "tycoon random": {},
    "president greedy": {},
    "federation-5 greedy": {},
    "house heuristic": {},
    "uecda counter": {},
    "federation spoiler": {},
    "federation learned": {},
    "house expert": {},
    "federation expert:practice=512,member=1": {"games": 40, "options": {"ten_discard": True}},
    "federation montecarlo": TWO_GAMES,
    "uecda master:playouts=40": TWO_GAMES,
}


def stored():
    return json.loads(FILE.read_text(encoding="utf-8"))


def played(case):
    """The behaviour versions of a case, and a checksum of its games."""
    with warnings.catch_warnings(action="ignore", category=daifugo.DaifugoWarning):
        run = daifugo.simulate(*case.split(), seed=1, **{"games": 3000, **CASES[case]})
    manifest = run.manifest
    text = run.games().sort_index(axis="columns").to_csv(lineterminator="\n")
    return {
        "versions": f"engine {manifest['engine_version']}, "
        f"strategy {manifest['strategies'][0]['version']}",
        "checksum": hashlib.sha256(text.encode()).hexdigest()[:12],
    }


def renew():
    """Store every case's checksum, unless one has moved while its versions have not."""
    old, new = stored(), {case: played(case) for case in CASES}
    for case in new.keys() & old.keys():
        if new[case] != old[case] and new[case]["versions"] == old[case]["versions"]:
            sys.exit(f"{case} has other results. Raise the engine's version or the strategy's.")
    FILE.write_text(json.dumps(new, indent=2) + "\n", encoding="utf-8")


@pytest.mark.parametrize("case", CASES)
def test_results_move_only_with_a_version(case):
    assert played(case) == stored().get(case), "Raise a behaviour version, then `make checksums`."


def test_every_preset_and_built_in_strategy_has_a_case():
    named = {word.partition(":")[0] for case in CASES for word in case.split()}
    assert named == {*daifugo.presets(), *daifugo.strategies.available()}


@pytest.mark.parametrize("case", ["house random", "house heuristic", "house expert"])
def test_a_specialised_engine_gives_the_same_results(case, monkeypatch):
    monkeypatch.setenv("DAIFUGO_SPECIALISE", "always")
    assert played(case) == stored()[case]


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


if __name__ == "__main__":
    renew()
