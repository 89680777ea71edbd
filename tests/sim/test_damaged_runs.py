"""A run with a wrong key in its manifest, or a pipe for a file, gets a message and no traceback."""

import copy
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

import daifugo
from daifugo.sim.runner.manifest import run_id
from helpers import ROOT

STORED = ROOT / "tests" / "stored"
WRONG_VALUES = (None, "x", [[]], {"x": []}, -1, 10**30, float("nan"))
PRACTISED = STORED / "format-2" / "practised"


def places(value, path=()):
    """The path of each key, going into only the first item of a list and one option of the rules."""
    if isinstance(value, dict | list):
        keys = list(value) if isinstance(value, dict) else range(len(value))[:1]
        for key in keys[:1] if path == ("rules",) else keys:
            yield (*path, key)
            yield from places(value[key], (*path, key))


def changed(manifest, path, value):
    inner = manifest = copy.deepcopy(manifest)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return manifest


@pytest.mark.filterwarnings("ignore::daifugo.DaifugoWarning")
@pytest.mark.parametrize("name", ["blackjack", "compare", "sweep", "practised"])
def test_a_key_of_the_wrong_type_is_refused_or_does_no_harm(tmp_path, name):
    folder = shutil.copytree(next(STORED.glob(f"*/{name}")), tmp_path / "run")
    stored = json.loads((folder / "manifest.json").read_bytes())
    stored |= {"trained_under": {"a.npz": {}}, "away_from": {stored["strategies"][0]["spec"]: [{}]}}
    refused = []
    for path in places(stored):
        for value in WRONG_VALUES:
            manifest = changed(stored, path, value)
            if path != ("id",):
                manifest["id"] = run_id(manifest)
            (folder / "manifest.json").write_text(json.dumps(manifest))
            refused.append(path)
            with suppress(daifugo.InputError):
                reader = daifugo.load(folder)._reader
                reader.page_maker(figures := reader.figures(0.95))("en")
                figures.json()
                refused.pop()
    assert refused.count(("blocks",)) == refused.count(("rows_per_block",)) == len(WRONG_VALUES)


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("first-player", ("arms", 1, "replay_of"), 9),
        ("first-player", ("arms", 1, "leader"), 9),
        ("first-player", ("arms", 0, "lineup"), ["greedy"]),
        (
            "compare",
            ("arms", 0, "label"),
            {"field": "random", "challenger": "greedy", "player": "0"},
        ),
        ("compare", ("design", "level"), "0.95"),
        ("sweep", ("arms", 0, "label"), {}),
        ("sweep", ("design", "vary"), []),
        ("practised", ("design", "trainings"), [2]),
        ("practised", ("strategies", 0, "parameters"), {"weights": "auto", "practice": None}),
    ],
)
def test_a_wrong_key_is_named_even_if_the_id_fits_it(cli, name, path, value):
    shutil.copytree(next(STORED.glob(f"*/{name}")), "run")
    manifest = changed(json.loads(Path("run/manifest.json").read_bytes()), path, value)
    Path("run/manifest.json").write_text(json.dumps(manifest | {"id": run_id(manifest)}))
    for command in ("report", "resume"):
        error = cli(command, "run", code=2).stderr
        assert ".".join(map(str, path)) + " is missing or wrong" in error


@pytest.mark.parametrize(
    "edit",
    [{"games_asked": 10**6}, {"games_per_block": 1, "games": 4, "games_asked": 4, "blocks": 4}],
)
def test_sizes_that_would_repeat_other_games_are_refused(cli, edit):
    shutil.copytree(PRACTISED, "run")
    stored = json.loads(Path("run/manifest.json").read_bytes())
    Path("run/manifest.json").write_text(json.dumps(stored | edit))
    assert f"{next(iter(edit))} is missing or wrong" in cli("report", "run", code=2).stderr


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="There are no named pipes here.")
@pytest.mark.parametrize(
    "replace",
    [getattr(os, "mkfifo", None), lambda path: path.symlink_to(os.devnull)],
    ids=["pipe", "device"],
)
@pytest.mark.parametrize(
    ("pattern", "command", "message"),
    [
        ("manifest.json", "report", "a pipe or a device"),
        ("games/*", "report", "a pipe or a device"),
        ("games/*", "replay", "a pipe or a device"),
        (".setup.lock", "resume", "a pipe or a device"),
    ],
)
def test_a_pipe_or_a_device_is_refused(cli, replace, pattern, command, message):
    cli("simulate", "--strategy", "greedy", "--games", 4, "--seed", 1, "--out", "run")
    path = min(Path("run").glob(pattern))
    path.unlink()
    replace(path)
    assert message in cli(command, "run", code=2).stderr
