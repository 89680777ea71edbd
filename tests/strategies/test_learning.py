"""`learned`, its training and its weights files."""

import json
import pickle
import shlex

import numpy as np
import pytest

import daifugo
from daifugo import DaifugoWarning
from daifugo.strategies.learning import files, training
from helpers import ROOT, figure

RULES = ("--rules", "president", "--set", "players=3")


def test_training_learns_from_a_seed_whatever_the_workers(cli, tmp_path):
    cli("train", *RULES, "--games", 30_000, "--seed", 1, "--out", "w.npz")
    report = json.loads(
        cli(
            "compare",
            "learned:weights=w.npz",
            "--field",
            "greedy",
            *RULES,
            "--games",
            2400,
            "--seed",
            2,
            "--json",
        ).stdout
    )
    assert report[0]["metric"] == "points_per_game" and report[0]["low"] > 1

    def weights(seed, workers):
        daifugo.train(
            "president", games=1200, seed=seed, workers=workers, out="a.npz", overwrite=True
        )
        return files.read(tmp_path / "a.npz")[0]

    assert np.array_equal(weights(1, 1), weights(1, 3))
    assert not np.array_equal(weights(1, 1), weights(2, 1))
    assert "--overwrite" in cli("train", "--games", 1, "--out", "w.npz", code=2).stderr
    assert "Cannot write" in cli("train", "--games", 1, "--out", "nowhere/w.npz", code=2).stderr


@pytest.mark.parametrize("preset", files.SHIPPED)
def test_shipped_weights_name_their_command_and_are_used_without_a_note(preset):
    path = ROOT / "strategies" / "weights" / f"{preset}.npz"
    with np.load(path) as file:
        command = json.loads(file["about"].tobytes())["command"]
    assert shlex.split(command)[:4] == ["daifugo", "train", "--rules", preset]
    assert command in (ROOT / "docs" / "strategies.md").read_text(encoding="utf-8")
    auto, by_file = (
        daifugo.simulate(preset, s, games=100, seed=1)
        for s in ("learned", f"learned:weights={path}")
    )
    assert auto.games().equals(by_file.games())
    assert by_file.manifest["strategies"][0]["parameter_versions"]["weights"]


@pytest.mark.parametrize("overwrite", [[], ["--overwrite"]])
def test_a_file_that_appears_during_training_is_kept(cli, tmp_path, monkeypatch, overwrite):
    weights = files.read(ROOT / "strategies" / "weights" / "federation.npz")[0]

    def trained(*arguments):
        (tmp_path / "my w.npz").write_text("first")
        (tmp_path / "my w-2.npz").write_text("second")
        return weights

    monkeypatch.setattr(training, "_trained", trained)
    result = cli("train", "--out", "my w.npz", *overwrite)
    assert [(tmp_path / name).read_text() for name in ("my w.npz", "my w-2.npz")] == [
        "first",
        "second",
    ]
    assert np.array_equal(files.read(tmp_path / "my w-3.npz")[0], weights)
    assert "The weights are in my w-3.npz" in result.stderr
    assert shlex.split(result.stdout)[-1] == "learned:weights=my w-3.npz"


@pytest.mark.parametrize(
    "name", ["house", "auto", "./~w.npz", "-w.npz", "it's.npz", "a,b (1).npz", "重み：１.npz"]
)
def test_the_commands_that_train_gives_name_its_own_file(cli, tmp_path, monkeypatch, name):
    asked = []

    def trained(rules, games, seed, *how):
        asked.append((rules, games, seed))
        return np.ones((files.ROWS, files.WIDTH))

    monkeypatch.setattr(training, "_trained", trained)
    spec = shlex.split(cli("train", *RULES, "--games", 7, "--seed", 3, "--out", name).stdout)[-1]
    assert daifugo.strategies.find(spec)._describe()["parameter_versions"]["weights"]
    with np.load(tmp_path / name) as file:
        command = json.loads(file["about"].tobytes())["command"]
    (tmp_path / name).unlink()
    cli(*shlex.split(command)[1:])
    assert asked[0] == asked[1] and (tmp_path / name).exists()


def test_under_other_rules_it_says_which_weights_it_uses():
    note = r"uses the weights house\. .* rules house, but the rules here are house \(jokers=2\)"
    with pytest.warns(DaifugoWarning, match=note):
        daifugo.simulate("house", "learned", games=4, options={"jokers": 2})


def test_a_studys_arms_all_get_the_same_weights():
    daifugo.study("miyako-ochi", "federation", "learned", games=8)  # A note would be an error here.
    with pytest.warns(DaifugoWarning) as notes:
        daifugo.sweep({"players": [4, 5]}, "federation-5", "learned", games=8)
    assert len({str(note.message) for note in notes}) == 1


class RunsCodeWhenLoaded:
    """Unpickling this creates the file `executed`."""

    def __reduce__(self):
        return open, ("executed", "w")


@pytest.mark.parametrize(
    "kind", ["pickle", "objects", "truncated", "shape", "newer", "huge", "missing"]
)
def test_a_bad_weights_file_is_refused_and_runs_no_code(cli, tmp_path, kind):
    good = (ROOT / "strategies" / "weights" / "federation.npz").read_bytes()
    path = tmp_path / "w.npz"
    if kind == "pickle":
        path.write_bytes(pickle.dumps(RunsCodeWhenLoaded()))
    elif kind == "objects":
        np.savez(
            path, about=np.array([RunsCodeWhenLoaded()]), weights=np.array([RunsCodeWhenLoaded()])
        )
    elif kind == "truncated":
        path.write_bytes(good[:-100])
    elif kind == "shape":
        path.write_bytes(files.encode(np.zeros((3, 3)), daifugo.rules(), ""))
    elif kind == "newer":
        np.savez(
            path,
            weights=np.zeros(1),
            about=np.frombuffer(b'{"format_version": 2, "rules": {}}', np.uint8),
        )
    elif kind == "huge":
        np.savez_compressed(path, weights=np.zeros(10**6))
    error = cli(
        "simulate", "--strategy", "learned:weights=w.npz", "--games", 4, "--out", "run", code=2
    )
    assert "w.npz" in error.stderr
    assert not (tmp_path / "executed").exists()


def test_a_temperature_makes_it_play_worse():
    report = daifugo.compare("learned:temperature=50", "learned", games=800, seed=2)
    assert (
        figure(report, "points_per_game", strategy="learned:temperature=50", field="learned").high
        < 3
    )
