"""`resume --vary`: a stored sweep gets more values, and only its new cells are played."""

import shlex
from pathlib import Path

import pandas as pd
import pytest

import daifugo
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.runner import run as runner
from daifugo.sim.runner.folder import RunFolder

SAME = "--games 120 --seed 1 --workers 1"
GREEDY = f"--strategy greedy {SAME}"


@pytest.fixture
def command(cli, monkeypatch):
    monkeypatch.setattr(runner, "ROWS_PER_PART", 200)
    return lambda text, **keywords: cli(*shlex.split(text), **keywords)


def assert_same_run(one, other):
    one, other = daifugo.load(one), daifugo.load(other)
    assert one.manifest["id"] == other.manifest["id"]
    pd.testing.assert_frame_equal(one.games(), other.games())
    pd.testing.assert_frame_equal(pd.read_parquet(one.path / "games"), other.games())


@pytest.mark.parametrize(
    ("stored", "added", "whole", "shared"),
    [
        (
            "jokers=0,2 --vary eight_cut=true,false",
            "jokers=0,1,2",
            "jokers=0,1,2 --vary eight_cut=true,false",
            GREEDY,
        ),
        ("players=4,3", "players=6", "players=4,3,6", f"--challenger random --record {GREEDY}"),
        ("jokers=2,1", "five_skip=false,true", "jokers=2,1 --vary five_skip=false,true", SAME),
        (
            "jokers=0",
            "jack_back=true",
            "jokers=0 --vary jack_back=true",
            f"--one-at-a-time {GREEDY}",
        ),
        (
            "rules=house,tycoon",
            "rules=federation",
            "rules=house,tycoon,federation",
            f"--set games_per_set=3 {GREEDY}",
        ),
        ("strategy=random,greedy", "strategy=heuristic", "strategy=random,greedy,heuristic", SAME),
        (
            "jokers=2,1",
            "jokers=0",
            "jokers=2,1,0",
            f"--outcome skill_edge --outcome deal_share {SAME}",
        ),
    ],
)
def test_it_gives_the_rows_of_the_larger_sweep_run_afresh(command, stored, added, whole, shared):
    command(f"sweep --vary {stored} {shared} --out grown")
    command(f"resume grown --vary {added}")
    command(f"sweep --vary {whole} {shared} --out afresh")
    assert_same_run("grown", "afresh")
    assert not [path for path in Path("grown").glob(".*") if path.is_dir()]


def test_only_the_new_cells_are_played(command, monkeypatch):
    command(f"sweep --vary jokers=0,2 {GREEDY} --out run")
    jokers, play = set(), Seating.play

    def noting(seating, results, seed, sets, *others):
        jokers.update([seating.session.state.table.rules.deck >> 60] if sets else [])
        play(seating, results, seed, sets, *others)

    monkeypatch.setattr(Seating, "play", noting)
    assert "Played 120 games" in command("resume run --vary jokers=1").stderr and jokers == {1}
    assert "Played 0 games" in command("resume run --vary jokers=1").stderr


@pytest.mark.parametrize("moment", ["playing", "moving in"])
def test_a_kill_loses_nothing(command, monkeypatch, moment):
    for name in ("run", "before"):
        command(f"sweep --vary jokers=0,2 {GREEDY} --out {name}")
    command(f"sweep --vary jokers=0,2,1 {GREEDY} --out after")
    owner, method = (
        (RunFolder, "write_part") if moment == "playing" else (RunFolder, "remove_parts")
    )
    real = getattr(owner, method)

    def killed(folder, part=0, *others, **keywords):
        if part or keywords:
            raise KeyboardInterrupt
        real(folder, part, *others)

    with monkeypatch.context() as patch:
        patch.setattr(owner, method, killed)
        command("resume run --vary jokers=1", code=130)
    assert_same_run("run", "before" if moment == "playing" else "after")
    assert "Played 120 games" not in command("resume run --vary jokers=1").stderr
    assert_same_run("run", "after")


@pytest.mark.parametrize(
    ("added", "cause"),
    [
        ("jokers=3", "jokers cannot be 3"),
        ("jokerz=1", "jokers"),
        ("sequence_min=4,5", "would leave out stored cells"),
        ("jokers=1 --shard 1/2", "cannot go with --shard"),
    ],
)
def test_a_wrong_value_changes_nothing(command, added, cause):
    command(f"sweep --vary jokers=0,2 {GREEDY} --out run")
    before = {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()}
    assert cause in command(f"resume run --vary {added}", code=2).stderr
    assert {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()} == before


def test_only_a_sweep_takes_values(command):
    command(f"simulate {GREEDY} --out run")
    assert "this run is none" in command("resume run --vary jokers=1", code=2).stderr
