"""`daifugo resume`, other versions' runs, and the guards on what is stored."""

import copy
import gc
import json
import os
import pickle
import shlex
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import daifugo
from daifugo import DaifugoWarning, InputError
from daifugo.sim.files import user_path, write_whole
from daifugo.sim.runner import run as runner
from daifugo.sim.runner.manifest import run_id
from daifugo.sim.runner.parts import encode_part, open_part
from daifugo.strategies import strategy

STORED = sorted((Path(__file__).parent.parent / "stored").glob("*/*/"))
PLAIN = ("simulate", "--strategy", "greedy", "--seed", 1, "--out", "run")
READS_A_MODEL = """
from pathlib import Path

def mine(view):
    return view.legal_plays()[int(Path("model.txt").read_text())]
"""
CASINO = [folder for folder in STORED if folder.name in ("baccarat", "blackjack", "double-up")]
DAIFUGO = [folder for folder in STORED if folder not in CASINO]


def each_of(folders):
    return pytest.mark.parametrize("folder", folders, ids=lambda p: f"{p.parent.name}/{p.name}")


def rows(folder):
    return pq.read_table(Path(folder) / "games").to_pandas()


def edit(change, folder="run"):
    file = Path(folder, "manifest.json")
    manifest = json.loads(file.read_text())
    change(manifest)
    file.write_text(json.dumps(manifest))


def backdate(change):
    """Make the run into one that a release with another manifest would have stored."""
    edit(lambda manifest: (change(manifest), manifest.update(id=run_id(manifest))))
    for path in Path("run/games").iterdir():
        file, identity = open_part(path)
        identity["run"] = json.loads(Path("run/manifest.json").read_text())["id"]
        path.write_bytes(encode_part(file.read().replace_schema_metadata(), identity))


def files(folder="run"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@each_of(DAIFUGO)
def test_another_engines_run_is_never_played_again(cli, folder):
    shutil.copytree(folder, "run")
    run, before = daifugo.load("run"), files()
    manifest = run.manifest
    refusal = f"written by daifugo {manifest['daifugo_version']}, with version 1 of the engine"
    more = ("--games", 2 * manifest["games"])
    assert refusal in cli("resume", "run", *more, code=2).stderr
    again = (*manifest["arguments"], "--seed", 1, *more, "--out", "run", "--resume")
    assert refusal in cli(*again, code=2).stderr
    if manifest["record"]:
        assert len(list(daifugo.replay(run, 1))) == manifest["rows_per_block"]
        assert len(run.turns()) == run.games().turns.sum()
    else:
        assert refusal in cli("replay", "run", code=2).stderr
        for turns in (run.turns, run.iter_turns):
            with pytest.raises(InputError, match=refusal):
                turns()
    assert files() == before

    assert "Played 0 games" in cli("resume", "run").output
    assert rows("run").equals(rows(folder))


@pytest.mark.parametrize("spoil", [Path.unlink, lambda part: part.write_bytes(b"")])
def test_another_engines_run_is_not_mended(cli, spoil):
    shutil.copytree(DAIFUGO[0], "run")
    spoil(Path("run/games/part-00000000.parquet"))
    before = files()
    assert "version 1 of the engine" in cli("resume", "run", code=2).stderr
    assert files() == before


@pytest.mark.parametrize("record", [[], ["--record"]])
def test_a_run_of_another_version_of_a_strategy_is_refused(cli, record):
    cli(*PLAIN, *record, "--games", 8)
    backdate(lambda manifest: manifest["strategies"][0].update(version=0))
    refusal = "with version 0 of greedy"
    for words in (("resume", "run"), (*PLAIN, *record, "--resume")):
        assert refusal in cli(*words, "--games", 16, code=2).stderr
    if record:
        assert len(list(daifugo.replay("run"))) == 4
    else:
        assert refusal in cli("replay", "run", code=2).stderr
    cli("report", "run")


@each_of(CASINO)
def test_a_stored_casino_run_resumes_and_extends(cli, folder):
    shutil.copytree(folder, "run")
    manifest = daifugo.load("run").manifest
    assert "Played 0 games" in cli("resume", "run").output
    more = ("--games", 2 * manifest["games"])
    cli("resume", "run", *more)
    assert rows("run")[: manifest["games"]].equals(rows(folder))
    cli(*manifest["arguments"], "--seed", 1, *more, "--out", "fresh")
    assert rows("run").equals(rows("fresh"))

    backdate(lambda manifest: manifest.update(engine_version=0))
    assert "version 0 of the engine" in cli("resume", "run", "--games", 10**4, code=2).stderr


def test_resume_gives_an_option_that_the_run_lacks_its_default(cli):
    cli(*PLAIN[:-1], "whole", "--games", 16)
    cli(*PLAIN, "--games", 8)
    backdate(lambda manifest: manifest["rules"].pop("cataclysm"))
    error = cli(*PLAIN, "--games", 8, "--resume", "--set", "cataclysm=true", code=2).stderr
    assert "rules.cataclysm was" in error
    cli("resume", "run", "--games", 16)
    assert rows("run").equals(rows("whole"))


def test_precision_is_never_dropped(cli):
    words = ("compare", "greedy", "--field", "random", "--seed", 1)
    cli(*words, "--precision", 0.15, "--games", 10**6, "--out", "whole")
    cli(*words, "--precision", 0.15, "--games", 800, "--out", "run")
    error = cli(*words, "--games", 10**6, "--out", "run", "--resume", code=2).stderr
    assert "precision was 0.15" in error
    assert "--precision 0.15" in cli("resume", "run", "--games", 10**6).stdout
    assert rows("run").equals(rows("whole"))


def test_a_strategy_file_is_named_again_and_must_play_as_it_did(cli):
    Path("mine.py").write_text(READS_A_MODEL)
    Path("model.txt").write_text("0")
    words = ("simulate", "--strategy", "mine.py:mine", "--seed", 1)
    cli(*words, "--games", 16, "--out", "whole")
    cli(*words, "--games", 8, "--out", "run")
    assert "name it again" in cli("resume", "run", code=2).stderr
    stray = ("--strategy", "mine.py:mine", "--strategy", "random")
    assert "did not use random" in cli("resume", "run", *stray, code=2).stderr

    before = Path("run/manifest.json").read_text()
    Path("model.txt").write_text("-1")
    for again in ((*words, "--out", "run", "--resume"), ("resume", "run", *words[1:3])):
        assert "cannot be continued" in cli(*again, "--games", 16, code=2).stderr
    assert Path("run/manifest.json").read_text() == before

    Path("model.txt").write_text("0")
    Path("mine.py").rename("moved.py")
    cli("resume", "run", "--strategy", "moved.py:mine", "--games", 16)
    assert rows("run").equals(rows("whole"))


def test_no_command_is_printed_for_a_python_object(cli):
    def greedy(view):
        return view.legal_plays()[0]

    run = daifugo.simulate(strategy=greedy, games=8, out="run")
    assert "Python object" in run.report().attrs["command"]
    assert "daifugo simulate" not in run.text() + run.html()
    cli("resume", "run", "--strategy", "greedy", code=2)
    shutil.rmtree("run/games")
    assert "out='run', resume=True" in cli("report", "run", code=2).stderr


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest["rules"].update(points=[3, 2, 1, 0]),
        lambda manifest: manifest["rules"].update(eight_cut=False),
        lambda manifest: manifest["strategies"][0].update(spec="random"),
        lambda manifest: manifest.update(seed=2),
        lambda manifest: manifest.update(arms=[]),
        lambda manifest: manifest.pop("arms"),
        lambda manifest: manifest.pop("games_per_block"),
        lambda manifest: manifest.update(games=4),
        lambda manifest: manifest.update(rows_per_block=2),
        lambda manifest: manifest.update(arguments=[1]),
    ],
)
def test_an_edited_manifest_is_refused_and_can_be_overwritten(cli, change):
    cli(*PLAIN, "--games", 8)
    edit(change)
    for command in ("report", "replay", "resume"):
        assert "manifest.json is damaged" in cli(command, "run", code=2).stderr
    cli(*PLAIN, "--games", 8, "--overwrite")
    assert len(daifugo.load("run").games()) == 8


def test_a_part_past_the_end_is_moved_out_of_the_way(cli):
    cli(*PLAIN, "--games", 8)
    shutil.copy("run/games/part-00000000.parquet", "run/games/part-00000007.parquet")
    with pytest.warns(DaifugoWarning, match="part-00000007.parquet past the end") as notes:
        assert len(daifugo.load("run").games()) == 8
    cli(*shlex.split(str(notes[0].message).partition(": daifugo ")[2]))
    assert [path.name for path in Path("run/games").iterdir()] == ["part-00000000.parquet"]
    assert [path.name for path in Path("run/surplus").iterdir()] == ["part-00000007.parquet"]


def test_no_draft_is_ever_among_the_parts(cli, monkeypatch):
    replace, drafts = Path.replace, []
    monkeypatch.setattr(Path, "replace", lambda old, new: drafts.append(old) or replace(old, new))
    cli(*PLAIN, "--games", 8)
    cli(*PLAIN, "--games", 8, "--overwrite")
    assert {draft.parent.name for draft in drafts} == {"run"}


@pytest.mark.parametrize("failure", ["return 0", "raise ValueError"])
def test_the_old_run_stays_until_the_new_one_has_a_part(cli, failure):
    cli(*PLAIN, "--games", 8)
    before = daifugo.load("run").games()
    Path("bad.py").write_text(f"def bad(view): {failure}")
    words = ("simulate", "--strategy", "bad.py:bad", "--games", 8, "--out", "run", "--overwrite")
    assert "still there" in cli(*words, code=1).stderr
    assert daifugo.load("run").games().equals(before)


def test_plain_python_gets_small_parts():
    player = strategy(jit=False)(lambda view: view.legal_plays()[0])
    assert daifugo.simulate(strategy=player, games=4).manifest["blocks_per_part"] * 4 == 200


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda run: pickle.loads(pickle.dumps(run))]
)
def test_a_run_without_a_folder_outlives_its_original(clone, monkeypatch):
    monkeypatch.setattr(runner, "ROWS_PER_PART", 8)
    run = daifugo.simulate(strategy="greedy", games=24)
    games, report, other = run.games(), run.report(), clone(run)
    del run
    gc.collect()
    assert other.games().equals(games) and other.report().equals(report)
    path = other.path
    del other
    gc.collect()
    assert not path.exists()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="There is no fork here.")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_leaves_its_parents_run():
    run = daifugo.simulate(strategy="greedy", games=8)
    if (child := os.fork()) == 0:
        del run
        os._exit(0)
    os.waitpid(child, 0)
    assert len(run.games()) == 8


def test_an_unseeded_study_tells_its_seed_and_command(cli):
    frame = daifugo.study("miyako-ochi", strategy="greedy", games=40)
    cli(*shlex.split(frame.attrs["command"])[1:])
    assert daifugo.load("DIR").manifest["seed"] == frame.attrs["seed"]
    assert daifugo.load("DIR").report().equals(frame)


def test_sets_to_replay_may_be_any_whole_numbers():
    run = daifugo.simulate(strategy="greedy", games=12, seed=1)
    for sets, expected in (([2, 0], [2, 0]), (np.int64(1), [1]), (np.arange(2), [0, 1])):
        assert [record["set"] for record in daifugo.replay(run, sets)][::4] == expected
    for sets in ([0, 3], 0.5, "1", None):
        with pytest.raises(InputError, match="sets"):
            daifugo.replay(run, sets)


@pytest.mark.parametrize("out", ["-run", "./~run", "a b's"])
def test_the_printed_remedy_takes_odd_folders(cli, out):
    cli(*PLAIN[:-2], "--games", 8, f"--out={out}")
    shutil.rmtree(Path(out, "games"))
    error = cli("report", "--", out, code=2).stderr
    cli(*shlex.split(error.rpartition("whole: daifugo ")[2]))
    assert len(rows(Path(out).absolute())) == 8


@pytest.mark.parametrize("path", ["~nosuchuser/a", "a\0b", 3])
def test_what_is_no_path(path):
    with pytest.raises(InputError, match="path"):
        user_path(path)


def test_a_file_that_has_appeared_is_not_replaced(tmp_path):
    write_whole(tmp_path / "a", b"first", replace=False)
    with pytest.raises(FileExistsError):
        write_whole(tmp_path / "a", b"second", replace=False)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]


@each_of(STORED)
def test_the_typed_manifest_gives_back_the_stored_json_in_its_order(folder):
    stored = json.loads(Path(folder, "manifest.json").read_bytes())
    assert json.dumps(daifugo.load(folder).manifest) == json.dumps(stored)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_unknown_keys_survive_extending_a_run_whose_manifest_an_editor_saved(cli, encoding):
    cli(*PLAIN, "--games", 8)
    file = Path("run/manifest.json")
    annotated = json.loads(file.read_bytes()) | {"note": "予備実験"}
    file.write_text(json.dumps(annotated, ensure_ascii=False), encoding=encoding)
    cli("resume", "run", "--games", 16)
    assert json.loads(file.read_bytes()) == annotated | {
        "games": 16,
        "games_asked": 16,
        "blocks": 4,
    }
