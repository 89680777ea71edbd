"""Runs: reproducible, stored as documented, and never lost."""

import json
import re

import pandas as pd
import pyarrow.parquet as pq
import pytest

import daifugo
from daifugo.sim.runner import run as runner
from helpers import ROOT, python


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(runner, "ROWS_PER_PART", 280)


def test_rows_do_not_depend_on_workers_or_parts(tmp_path, monkeypatch):
    def rows(workers):
        lineup = ["random", "greedy", "random", "greedy"]
        return daifugo.simulate("federation", lineup, games=4000, seed=3, workers=workers).games()

    whole = rows(1)
    monkeypatch.setattr(runner, "ROWS_PER_PART", 280)
    for workers in (1, 2, 7):
        pd.testing.assert_frame_equal(rows(workers), whole)
    assert not whole.equals(daifugo.simulate(games=4000, seed=4).games())


@pytest.mark.parametrize("preset", ["federation", "house", "uecda"])
def test_changing_a_strategy_changes_no_shuffle(preset):
    a, b = (daifugo.simulate(preset, s, games=400, seed=1).games() for s in ("random", "greedy"))
    assert not a.place_0.equals(b.place_0)
    assert a.filter(like="seat_").equals(b.filter(like="seat_"))
    dealt = [games.filter(like="dealt_").to_numpy().tolist() for games in (a, b)]
    if preset == "uecda":  # The same piles, handed out from whoever is champion.
        dealt = [list(map(sorted, hands)) for hands in dealt]
    assert dealt[0] == dealt[1]


def test_pandas_opens_the_folder_as_it_is(tmp_path, small_parts):
    run = daifugo.simulate("house", games=4000, seed=1, out=tmp_path)
    games = pd.read_parquet(tmp_path / "games")
    pd.testing.assert_frame_equal(games, run.games())
    pd.testing.assert_frame_equal(games, pd.concat(run.iter_games(), ignore_index=True))
    assert list(games["set"] * 4 + games.game) == list(range(1, 4001))
    schemas = [pq.read_schema(part) for part in (tmp_path / "games").iterdir()]
    assert len(schemas) > 10 and all(schema.equals(schemas[0]) for schema in schemas)


def test_every_column_and_manifest_key_is_documented():
    page = (ROOT / "docs" / "reference" / "format.md").read_text(encoding="utf-8")
    switches = {
        k: True for k, field in daifugo.Rules.model_fields.items() if field.annotation is bool
    }
    run = daifugo.simulate(games=4, options={**switches, "first_lead": "lowest_card"}, record=True)
    names = [re.sub(r"_\d$", "_P", column) for column in run.games()]
    names += [
        *run.players(),
        *run.manifest,
        *run.manifest["arms"][0],
        *run.manifest["strategies"][0],
    ]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_stored_hands_use_the_documented_bits():
    run = daifugo.simulate(games=40, seed=1)
    names = [suit + rank for rank in "3456789TJQKA2" for suit in "SHDC"] + ["JK", "JK"]
    for row, record in zip(run.games().itertuples(), daifugo.replay(run, slice(None)), strict=True):
        cards = [name for bit, name in enumerate(names) if row.dealt_0 >> bit & 1]
        assert " ".join(cards) == record["dealt"][row.seat_0]


def test_players_are_tidy(small_parts):
    run = daifugo.simulate(
        "federation", ["random", "greedy", "greedy", "greedy"], games=800, seed=1
    )
    players = run.players()
    assert len(players) == 3200
    assert set((players.points + players.bonus).groupby(players["set"]).sum()) == {50}
    shifted = players.groupby(["set", "player"]).place.shift().astype("Int8")
    assert players.previous_place.equals(shifted)
    assert set(players.previous_place[players.leads & (players.game > 1)]) == {4}
    assert set(players.previous_place[players.finish == "fell"]) == {1}
    assert set(players.player[players.strategy == "random"]) == {0}


def test_games_are_rounded_up_and_a_drawn_seed_is_shown_and_stored(cli):
    result = cli("simulate", "--games", 10, "--out", "run")
    run = daifugo.load("run")
    assert "rounded up to 12" in result.stderr
    assert f"seed {run.manifest['seed']}" in result.stdout
    assert run.games().equals(daifugo.simulate(games=12, seed=run.manifest["seed"]).games())
    assert run.manifest["rules"] == daifugo.rules().model_dump(mode="json")


def test_a_run_is_never_overwritten_unasked(cli, tmp_path, small_parts):
    cli("simulate", "--games", 800, "--seed", 1, "--out", "run")
    (tmp_path / "run" / "notes.txt").write_text("mine")
    before = daifugo.load("run").games()
    assert "--overwrite" in cli("simulate", "--games", 8, "--out", "run", code=2).stderr
    cli("simulate", "--games", 8, "--out", "run", "--overwrite", "--strategy", "nobody", code=2)
    assert daifugo.load("run").games().equals(before)

    cli("simulate", "--games", 8, "--out", "run", "--overwrite")
    assert len(pd.read_parquet("run/games")) == 8
    assert (tmp_path / "run" / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("theirs", ["manifest.json", "games/mine.parquet"])
def test_files_that_are_not_a_runs_are_never_replaced(cli, tmp_path, theirs):
    path = tmp_path / "folder" / theirs
    path.parent.mkdir(parents=True)
    path.write_text("{}")
    cli("simulate", "--games", 8, "--out", "folder", "--overwrite", code=2)
    assert path.read_text() == "{}"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--rules", "federaton"], "Did you mean 'federation'?"),
        (["--rules", "nowhere.toml"], "Cannot read nowhere.toml"),
        (["--set", "eightcut=false"], "Did you mean 'eight_cut'?"),
        (["--set", "jokers"], "expected option=value"),
        (["--strategy", "gredy"], "Did you mean 'greedy'?"),
        (["--strategy", "greedy:risk=1"], "Unknown parameter of greedy"),
        (["--strategy", "greedy", "--strategy", "random"], "2 strategies are given for 4 players"),
        (["--games", "0"], "games must be a whole number from 1"),
        (["--games", "1.5"], "not a whole number"),
        (["--seed", "-1"], "seed must be a whole number from 0"),
        (["--workers", "0"], "workers must be a whole number from 1"),
    ],
)
def test_wrong_input_exits_2_and_leaves_nothing(cli, tmp_path, words, message):
    assert message in cli("simulate", "--games", 8, "--out", "run", *words, code=2).stderr
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("games", ["1200", "1,200", "1_200", "1.2e3", "1.2K", "0.12万", "１２００"])
def test_counts_as_people_write_them(cli, games):
    cli("simulate", "--games", games, "--out", "run")
    assert daifugo.load("run").manifest["games"] == 1200


def test_a_newer_format_is_refused(cli, tmp_path):
    manifest = daifugo.simulate(games=4, out=tmp_path).manifest
    (tmp_path / "manifest.json").write_text(json.dumps({**manifest, "format_version": 99}))
    assert "Upgrade daifugo" in cli("report", ".", code=2).stderr


def test_help_loads_nothing_heavy_and_a_run_needs_no_pandas(tmp_path):
    script = (
        "import sys\nfrom daifugo.cli import main\nmain(sys.argv[1:], standalone_mode=False)\n"
        "print([m for m in ('numpy', 'pandas', 'scipy.special', 'matplotlib') if m in sys.modules])"
    )
    assert python("-c", script, "simulate", "--help").stdout.endswith("[]\n")
    daifugo.simulate(games=4)  # Compiling does import more.
    result = python("-c", script, "simulate", "--games", 4, "--out", tmp_path)
    assert result.stdout.endswith("['numpy']\n")
    assert "Compiling" not in result.stderr


def test_the_summary_and_a_refusal_are_given_in_japanese(cli):
    command = ("simulate", "--strategy", "greedy", "--games", 8, "--out", "run", "--lang", "ja")
    printed = cli(*command).stdout
    assert "8ゲームをプレイしました" in printed and "統計を見るには: daifugo report run" in printed
    assert "すでに実行結果があります" in cli(*command, code=2).stderr
