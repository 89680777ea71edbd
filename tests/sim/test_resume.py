"""However a run is cut up, stopped or killed, its rows are the same."""

import errno
import json
import random
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import daifugo
from daifugo import DaifugoWarning
from daifugo.sim.runner import folder as folders
from daifugo.sim.runner import run as runner
from daifugo.sim.runner.manifest import run_id
from helpers import python

SMALL_PARTS = """
import signal, daifugo.cli, daifugo.sim.runner.run
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits it ignored.
daifugo.sim.runner.run.ROWS_PER_PART = 2000
daifugo.cli.main()
"""
KINDS = {
    "simulate": ["simulate", "--strategy", "greedy"],
    "recorded": ["simulate", "--strategy", "greedy", "--record"],
    "study": ["study", "exchange", "--strategy", "greedy"],
    "compare": ["compare", "greedy", "random"],
    "sweep": ["sweep", "--strategy", "greedy", "--vary", "players=3,5"],
}
PLAIN = (*KINDS["simulate"], "--seed", 1, "--out", "run")


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(runner, "ROWS_PER_PART", 2000)


def rows(folder):
    return pq.read_table(Path(folder) / "games")


def parts(folder):
    return sorted(Path(folder).glob("games/part-*"))


def start(*words, script=SMALL_PARTS):
    command = [sys.executable, "-c", script, *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()
        time.sleep(0.002)


@pytest.mark.parametrize("kind", KINDS)
def test_extended_and_sharded_runs_have_the_same_rows(cli, kind):
    words = (*KINDS[kind], "--seed", 1)
    cli(*words, "--games", 4800, "--out", "whole")
    cli(*words, "--games", 2480, "--out", "grown")
    cli(*KINDS[kind], "--games", 4800, "--out", "grown", "--resume")
    for shard in (3, 1, 2):
        cli(*words, "--games", 4800, "--out", "shared", "--shard", f"{shard}/3")
        cli(*words, "--games", 4800, "--out", f"own{shard}", "--shard", f"{shard}/3")
        shutil.copytree(f"own{shard}", "copied", dirs_exist_ok=True)
    for folder in ("grown", "shared", "copied"):
        assert rows(folder).equals(rows("whole"))
        assert daifugo.load(folder).finished
    assert "Played 0 games" in cli(*words, "--games", 4800, "--out", "grown", "--resume").output


def test_killed_at_many_moments(cli):
    words, rng = (*PLAIN, "--games", 600_000, "--resume"), random.Random(1)
    cli(*KINDS["simulate"], "--seed", 1, "--games", 600_000, "--out", "whole")
    for n, how in enumerate(
        [signal.SIGKILL, signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT] * 3
    ):
        goal = len(parts("run")) + rng.randint(0, 8)
        with start(*words) as process:
            wait_for(lambda goal=goal, n=n: len(parts("run")) > goal or not n, process)
            time.sleep(rng.random() * 0.004)
            process.send_signal(how)
            error = process.communicate()[1]
        if how != signal.SIGKILL:
            assert process.returncode == 128 + how, error
            again = shlex.split(error.partition("To finish the run: daifugo ")[2])
        if parts("run"):
            assert folders.RunFolder.open(Path("run")).damage() == []
    assert "unfinished" in cli("report", "run").stdout
    cli(*again)
    assert rows("run").equals(rows("whole"))
    assert len(list(Path("run/games").iterdir())) == len(parts("whole"))


def test_a_search_player_is_stopped_in_mid_thought(cli):
    """A decision would take hours, so only the stop flag can end this."""
    with start(
        "simulate", "--strategy", "montecarlo:playouts=1000000000", "--games", 8, "--out", "run"
    ) as process:
        try:
            wait_for(Path("run/manifest.json").exists, process)
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert "daifugo resume run" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert not parts("run")


def test_a_full_disk(cli, monkeypatch):
    write = Path.replace

    def fill_up(draft, path):
        if path.name == "part-00000002.parquet":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(draft, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fill_up)
        error = cli(*PLAIN, "--games", 10_000, code=1).stderr
    assert "No space left on device" in error
    assert len(list(Path("run/games").iterdir())) == 2
    cli(*shlex.split(error.partition("To finish the run: daifugo ")[2]))
    assert (
        daifugo.load("run")
        .games()
        .equals(daifugo.simulate(strategy="greedy", games=10_000, seed=1).games())
    )


def test_a_run_too_large_for_the_disk_is_refused_with_its_size(cli):
    assert "need about 27,000.00 GB" in cli(*PLAIN, "--games", "1e12", code=2).stderr
    assert not Path("run").exists()


def rewrite(path):
    table = pq.read_table(path)
    pq.write_table(table.set_column(2, table.field(2), table["game"]), path)


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 3] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-50]), "is truncated"),
        (lambda path: path.write_bytes(b""), "is truncated"),
        (flip, "has been altered"),
        (rewrite, "has been altered"),
        (
            lambda path: shutil.copy(path.with_name("part-00000000.parquet"), path),
            "belongs to another",
        ),
    ],
)
def test_a_damaged_part_is_named_and_made_again(cli, spoil, message):
    cli(*PLAIN, "--games", 8000)
    whole = rows("run")
    for part in parts("run")[1:3]:
        spoil(part)
    error = cli("report", "run", code=2).stderr
    assert (
        f"part-00000001.parquet {message}" in error and f"part-00000002.parquet {message}" in error
    )
    with pytest.raises(daifugo.InputError, match="part-00000001"):
        daifugo.load("run").games()
    assert "Played 4,000 games" in cli(*PLAIN, "--games", 8000, "--resume").stdout
    assert rows("run").equals(whole)


def test_an_unfinished_run_is_read_and_says_so(cli):
    cli(*PLAIN, "--games", 8000)
    parts("run")[1].unlink()
    result = cli("report", "run")
    assert "unfinished: 75% of it is here" in result.stdout and "6,000 games" in result.stdout
    assert result.stderr.count("lacks part-00000001.parquet") == 1
    with pytest.warns(DaifugoWarning, match="unfinished"):
        assert len(daifugo.load("run").games()) == 6000
    assert "part-00000001" in cli("replay", "run", "--sets", 500, code=2).stderr


def test_a_run_that_was_killed_while_growing(cli):
    cli(*PLAIN, "--games", 1000)
    short = parts("run")[0].read_bytes()
    cli(*PLAIN, "--games", 4000, "--resume")
    parts("run")[0].write_bytes(short)
    assert "before the run was extended" in cli("report", "run").stderr
    cli(*PLAIN, "--games", 4000, "--resume")
    assert len(daifugo.load("run").games()) == 4000


def test_precision_resumes_to_the_same_stopping_point(cli):
    words = ("compare", "greedy", "--field", "random", "--precision", 0.08, "--seed", 1)
    cli(*words, "--games", 10**6, "--out", "whole")
    cli(*words, "--games", 2000, "--out", "run")
    for _ in range(2):
        cli(*words, "--games", 10**6, "--out", "run", "--resume")
        assert rows("run").equals(rows("whole"))
        assert daifugo.load("run").manifest["games"] == len(rows("whole"))
        parts("run")[1].unlink()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--resume", "--set", "jokers=1"], "rules.jokers was 2 and is now 1"),
        (["--resume", "--seed", 2], "seed was 1 and is now 2"),
        (["--shard", "1/2", "--seed", 2], "seed was 1 and is now 2"),
        (["--resume", "--record"], "record was False and is now True"),
        (["--resume", "--games", 4], "is a run of 8 games"),
        (["--resume", "--overwrite"], "Give one"),
        (["--shard", "0/2"], "with i from 1 to n"),
        (["--shard", "1/2", "--overwrite"], "each shard would delete"),
    ],
)
def test_what_cannot_be_continued(cli, words, message):
    cli(*PLAIN, "--games", 8)
    before = Path("run/manifest.json").read_text()
    assert message in cli(*PLAIN, "--games", 8, *words, code=2).stderr
    assert Path("run/manifest.json").read_text() == before


def test_reordered_effects_cannot_be_continued(cli):
    """Their order is that of their columns, so the old and new parts would disagree."""
    five, six = (("--set", f"effects.cut{n}={{ranks={n},action=clear}}") for n in (5, 6))
    cli(*PLAIN, *five, *six, "--games", 40)
    error = cli(*PLAIN, *six, *five, "--games", 80, "--resume", code=2).stderr
    assert "rules.effects was ['cut5', 'cut6'] and is now ['cut6', 'cut5']" in error
    assert len(rows("run")) == 40
    cli(*PLAIN, *five, *six, "--games", 80, "--resume")
    assert len(rows("run")) == 80


def test_changed_code_or_behaviour_cannot_be_continued(cli):
    words = ("simulate", "--strategy", "mine.py:f", "--games", 4, "--out", "run", "--resume")
    Path("mine.py").write_text("import helper\ndef f(view): return view.legal_plays()[helper.N]")
    Path("helper.py").write_text("N = 0")
    cli(*words)
    cli(*words)
    manifest = json.loads(Path("run/manifest.json").read_text())
    Path("helper.py").write_text("N = -1")
    assert "strategies[mine.py:f].code was" in cli(*words, code=2).stderr
    manifest["engine_version"] = 0
    Path("run/manifest.json").write_text(json.dumps({**manifest, "id": run_id(manifest)}))
    assert "version 0 of the engine" in cli(*words, code=2).stderr


def test_shards_need_a_seed_and_refuse_precision(cli):
    words = ("compare", "greedy", "random", "--games", 160, "--out", "run", "--shard", "1/2")
    assert "needs --seed" in cli(*words, code=2).stderr
    assert "cannot go with --shard" in cli(*words, "--seed", 1, "--precision", 0.1, code=2).stderr


def test_processes_aimed_at_one_folder(cli):
    words = (*PLAIN, "--games", 200_000)
    cli(*KINDS["simulate"], "--seed", 1, "--games", 200_000, "--out", "whole")
    processes = [
        start(*words, *more) for more in (["--shard", "1/2"], ["--shard", "2/2"], ["--resume"])
    ]
    wait_for(lambda: parts("run"), processes[2])
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    try:
        Path("run/.setup.lock").unlink()  # One of them may have been frozen while it held this.
        assert (
            "Another process is writing" in cli(*words, "--seed", 2, "--overwrite", code=2).stderr
        )
    finally:
        for process in processes:
            process.send_signal(signal.SIGCONT)
        errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], errors
    assert rows("run").equals(rows("whole"))


def test_three_cold_starts_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("DAIFUGO_CACHE_DIR", str(tmp_path))
    script = "from daifugo.strategies import parse_cards, in_groups_of as f; print(f(parse_cards('S3 H3 S4'), 2))"
    processes = [start(script=script) for _ in range(3)]
    assert {process.communicate() for process in processes} == {(python("-c", script).stdout, "")}


STORED = Path(__file__).parent.parent / "stored"


@pytest.mark.parametrize(
    "folder", sorted(STORED.glob("*/*/")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_what_earlier_releases_stored_still_opens(cli, folder):
    run = daifugo.load(folder)
    assert (
        len(run.games())
        == len(pd.read_parquet(folder / "games"))
        == run.manifest["blocks"] * run.manifest["rows_per_block"]
    )
    assert "arms" not in run.manifest or (
        len(run.players().groupby(["set", "game"]))
        == run.manifest["blocks"] * run.manifest["rules"]["games_per_set"]
    )
    if run.manifest.get("record"):
        records = folder.with_suffix(".jsonl").read_text()
        sets = json.loads(records.splitlines()[-1])["set"] + 1
        replayed = cli("replay", folder, "--sets", f"0:{sets}", "--format", "jsonl").stdout
        for line, stored in zip(replayed.splitlines(), records.splitlines(), strict=True):
            record = json.loads(line)
            # The federation's presets have this option on, and did not then.
            assert not record["options"].pop("unbeatable_clears", False)
            assert record == json.loads(stored)
