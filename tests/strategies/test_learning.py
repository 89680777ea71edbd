"""Training, and weights files of every format."""

import itertools
import json
import pickle
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import daifugo
from daifugo import DaifugoWarning
from daifugo.strategies.learning import files, training
from daifugo.strategies.learning.trainer import Trainer
from daifugo.strategies.learning.weights import Parameters
from helpers import ROOT, figure

RULES = ("--rules", "president", "--set", "players=3")
WEIGHTS = ROOT / "strategies" / "weights"
FORMAT_2 = ROOT / "tests" / "stored" / "weights" / "format-2.npz"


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
        return files.read(tmp_path / "a.npz").actor.base

    assert np.array_equal(weights(1, 1), weights(1, 3))
    assert not np.array_equal(weights(1, 1), weights(2, 1))
    assert "--overwrite" in cli("train", "--games", 1, "--out", "w.npz", code=2).stderr
    assert "Cannot write" in cli("train", "--games", 1, "--out", "nowhere/w.npz", code=2).stderr


@pytest.mark.parametrize("rules", [RULES, ("--any-rules",)])
def test_a_killed_training_goes_on_to_the_same_weights(cli, tmp_path, monkeypatch, rules):
    command = ("train", *rules, "--games", 4000, "--seed", 1, "--out")
    cli(*command, "whole.npz")
    run = Trainer.run

    def killed(trainer, workers):
        yield from itertools.islice(run(trainer, workers), 3)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(training, "SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(Trainer, "run", killed)
        cli(*command, "w.npz", code=130)
    other_seed = cli("train", *rules, "--games", 4000, "--seed", 2, "--out", "other.npz")
    assert "Going on" not in other_seed.stderr
    assert "Going on from" in cli(*command, "w.npz").stderr
    whole, resumed = (files.read(tmp_path / name) for name in ("whole.npz", "w.npz"))
    assert files.digest(whole) == files.digest(resumed)
    assert not list(tmp_path.glob("*.checkpoint"))


def test_training_goes_on_from_a_preset_or_a_file(cli, tmp_path):
    cli("train", "--from", "federation", "--games", 600, "--out", "a.npz")
    cli("train", "--from", "a.npz", "--games", 600, "--out", "b.npz")
    shipped, trained = files.member(0).fixed_for(daifugo.rules()), files.read(tmp_path / "b.npz")
    assert 0 < np.abs(trained.actor.base - shipped.actor.base).max() < 0.05
    old = WEIGHTS / "format-1" / "house.npz"
    assert "format 1" in cli("train", "--from", old, "--out", "c.npz", code=2).stderr


def test_training_against_a_field_learns_to_beat_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    daifugo.train("president", against="greedy", games=30_000, seed=1, out="a.npz")
    daifugo.train("president", games=30_000, seed=1, out="b.npz")
    assert files.digest(files.read(Path("a.npz"))) != files.digest(files.read(Path("b.npz")))
    report = daifugo.compare(
        "expert:weights=a.npz", "greedy", rules="president", games=2000, seed=2
    )
    par = np.mean(daifugo.rules("president").points)
    assert (
        figure(report, "points_per_game", strategy="expert:weights=a.npz", field="greedy").low > par
    )


def test_a_training_for_any_rules_learns_to_play_rules_that_it_never_met(cli, tmp_path):
    command = ("train", "--any-rules", "--seed", 1, "--out")
    cli(*command, "any.npz", "--games", 40_000)
    rules = daifugo.rules("house", players=6, effects={"mine": {"ranks": "6", "action": "discard"}})
    spec = "expert:weights=any.npz"
    report = daifugo.compare(spec, "greedy", rules=rules, games=2400, seed=2)
    assert figure(report, "points_per_game", strategy=spec, field="greedy").low > np.mean(
        rules.points
    )
    assert not report.attrs["warnings"]
    assert "draws its own rules" in cli(*command, "b.npz", "--rules", "house", code=2).stderr


def test_stored_weights_of_format_2_play_as_well_as_they_did():
    spec = f"expert:weights={FORMAT_2}"
    report = daifugo.compare(spec, "learned", games=16_000, seed=2)
    assert figure(report, "points_per_game", strategy=spec, field="learned").low > 3.2


def test_every_player_with_a_network_takes_weights_of_format_2():
    path = FORMAT_2

    def games(spec, number):
        return daifugo.simulate("federation", spec, games=number, seed=1).games()

    assert games(f"learned:weights={path}", 100).equals(games(f"expert:weights={path}", 100))
    searching = "montecarlo:playouts=8,policy=greedy"
    assert not games(f"{searching},weights={path}", 8).equals(games(searching, 8))


@pytest.mark.parametrize("path", sorted(WEIGHTS.glob("*/*.npz")), ids=lambda path: str(path)[-20:])
def test_shipped_weights_name_their_command_and_are_used_without_a_note(path):
    with np.load(path) as file:
        command = json.loads(file["about"].tobytes())["command"]
    if path.parent.name == "format-1":
        preset, player, page = path.stem, "learned", "reference/players.md"
    else:
        member = int(path.stem[-1])
        preset, player, page = "tycoon", f"expert:member={member}", "how-to/training.md"
        command = command.replace(f"seed {1020 + member}", "seed 1020")
        command = command.replace(f"-{member}.npz", "-0.npz")
    assert command in (ROOT / "docs" / page).read_text(encoding="utf-8")
    from_file = f"{player.partition(':')[0]}:weights={path}"
    auto, by_file = (daifugo.simulate(preset, s, games=300, seed=1) for s in (player, from_file))
    assert auto.games().equals(by_file.games())
    assert by_file.manifest["strategies"][0]["parameter_versions"]["weights"]


@pytest.mark.parametrize("overwrite", [[], ["--overwrite"]])
def test_a_file_that_appears_during_training_is_kept(cli, tmp_path, monkeypatch, overwrite):
    def trained(*arguments):
        (tmp_path / "my w.npz").write_text("first")
        (tmp_path / "my w-2.npz").write_text("second")

    monkeypatch.setattr(training, "_run", trained)
    result = cli("train", "--out", "my w.npz", *overwrite)
    assert [(tmp_path / name).read_text() for name in ("my w.npz", "my w-2.npz")] == [
        "first",
        "second",
    ]
    assert files.read(tmp_path / "my w-3.npz").rules == daifugo.rules()
    assert "The weights are in my w-3.npz" in result.stderr
    assert shlex.split(result.stdout)[-1] == "expert:weights=my w-3.npz"


@pytest.mark.parametrize(
    "name", ["house", "auto", "./~w.npz", "-w.npz", "it's.npz", "a,b (1).npz", "重み：１.npz"]
)
def test_the_commands_that_train_gives_name_its_own_file(cli, tmp_path, name):
    spec = shlex.split(cli("train", *RULES, "--games", 7, "--seed", 3, "--out", name).stdout)[-1]
    assert daifugo.strategies.find(spec)._describe()["parameter_versions"]["weights"]
    with np.load(tmp_path / name) as file:
        command = json.loads(file["about"].tobytes())["command"]
    first = files.digest(files.read(tmp_path / name))
    (tmp_path / name).unlink()
    cli(*shlex.split(command)[1:])
    assert files.digest(files.read(tmp_path / name)) == first


def test_under_other_rules_it_says_which_weights_it_uses():
    note = r"uses the weights house\. .* rules house, but the rules here are house \(jokers=2\)"
    with pytest.warns(DaifugoWarning, match=note):
        daifugo.simulate("house", "learned", games=4, options={"jokers": 2})


def test_a_studys_arms_all_get_the_same_weights():
    # The report warns of the arm without 都落ち. A note of other weights would be an error here.
    with pytest.warns(DaifugoWarning, match="plays under other rules here"):
        daifugo.study("miyako-ochi", "federation", "learned", games=8)
    with pytest.warns(DaifugoWarning) as notes:
        daifugo.sweep({"players": [4, 5]}, "federation-5", "learned", games=8)
    assert len({str(note.message) for note in notes if "The network" in str(note.message)}) == 1


class RunsCodeWhenLoaded:
    """Unpickling this creates the file `executed`."""

    def __reduce__(self):
        return open, ("executed", "w")


@pytest.mark.parametrize(
    "kind", ["pickle", "objects", "truncated", "shape", "newer", "huge", "missing"]
)
def test_a_bad_weights_file_is_refused_and_runs_no_code(cli, tmp_path, kind):
    good = FORMAT_2.read_bytes()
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
        path.write_bytes(
            files.encode(
                replace(files.read(FORMAT_2), actor=Parameters.fixed(np.zeros((3, 3)))), ""
            )
        )
    elif kind == "newer":
        np.savez(
            path,
            weights=np.zeros(1),
            about=np.frombuffer(b'{"format_version": 4, "rules": {}}', np.uint8),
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
