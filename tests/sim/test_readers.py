"""Other programs read the same numbers from a run's Parquet."""

import json
import shutil
from pathlib import Path

import duckdb
import polars
import pyarrow.parquet as pq
import pytest

import daifugo
from daifugo.sim.runner import run as runner

KINDS = {
    "simulate": ["simulate", "--strategy", "greedy"],
    "recorded": ["simulate", "--strategy", "greedy", "--record"],
    "study": ["study", "exchange", "--strategy", "greedy"],
    "sweep": ["sweep", "--strategy", "greedy", "--vary", "players=3,5"],
}
RELEASED = Path(__file__).parent.parent / "stored" / "format-1"


def assert_all_read_the_same(folder):
    expected = pq.read_table(f"{folder}/games").to_pylist()
    assert len(expected) == len(daifugo.load(folder).games())
    found = duckdb.sql(f"select * from '{folder}/games/*.parquet'")
    assert [dict(zip(found.columns, row, strict=True)) for row in found.fetchall()] == expected
    assert polars.read_parquet(f"{folder}/games").to_dicts() == expected
    for part in Path(folder, "games").iterdir():
        group = pq.read_metadata(part).row_group(0)
        used = {name for n in range(group.num_columns) for name in group.column(n).encodings}
        assert used <= {"PLAIN", "RLE", "RLE_DICTIONARY"}  # What older readers know too.


@pytest.mark.parametrize("kind", KINDS)
def test_duckdb_and_polars_agree_with_pyarrow(cli, monkeypatch, kind):
    monkeypatch.setattr(runner, "ROWS_PER_PART", 200)
    cli(*KINDS[kind], "--games", 240, "--seed", 1, "--out", "run")
    assert_all_read_the_same("run")


@pytest.mark.parametrize("kind", ["recorded", "sweep", "blackjack"])
def test_resuming_a_released_run_makes_it_readable(cli, kind):
    shutil.copytree(RELEASED / kind, "run")
    cli("resume", "run")
    assert_all_read_the_same("run")
    assert pq.read_table("run/games").equals(pq.read_table(RELEASED / kind / "games"))


def test_parts_of_both_encodings_make_one_run(cli):
    shutil.copytree(RELEASED / "blackjack", "run")
    manifest, first = Path("run/manifest.json"), Path("run/games/part-00000000.parquet")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"blocks_per_part": 300}))
    released = first.read_bytes()
    cli("resume", "run", "--games", 900)
    games, report = daifugo.load("run").games(), daifugo.load("run").report()
    first.write_bytes(released)
    mixed = daifugo.load("run")
    assert mixed.games().equals(games) and mixed.report().equals(report)
    assert pq.read_table("run/games").to_pandas().equals(games)


def test_a_federation_game_takes_at_most_30_bytes():
    run = daifugo.simulate(strategy="greedy", games=120_000, seed=1)
    assert sum(part.stat().st_size for part in (run.path / "games").iterdir()) <= 30 * 120_000
