"""No command replaces or deletes a user's file unasked, and a bad place is noticed first."""

import fnmatch
import shutil
from pathlib import Path

import pytest

import daifugo
from daifugo.analysis.render import exports
from daifugo.experiments import casino
from daifugo.sim.jobs.batch import Batch
from helpers import ROOT

STORED = ROOT / "tests" / "stored"
BACCARAT = ("casino", "baccarat", "--games", 10, "--seed", 1)
GREEDY = ("simulate", "--strategy", "greedy", "--games", 8, "--seed", 1)
EXPORTS = [
    ("--html", "index.html", "index.html"),
    ("--csv", "mine.csv", "mine.csv"),
    ("--latex", "t.tex", "t.tex"),
    ("--figures", ".", "expected_return.svg"),
    ("--figures", ".", "expected_return.pdf"),
]
each_export = pytest.mark.parametrize(("flag", "value", "name"), EXPORTS)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@each_export
def test_only_an_unedited_export_is_replaced_unasked(cli, flag, value, name):
    cli(*BACCARAT, "--seed", 2, flag, value)
    other = Path(name).read_bytes()
    assert "Note" not in cli(*BACCARAT, flag, value).stderr
    ours = Path(name).read_bytes()
    assert ours != other

    middle = len(ours) // 2
    one_byte_changed = ours[:middle] + bytes([ours[middle] ^ 1]) + ours[middle + 1 :]
    for mine in (one_byte_changed, ours + b"\n", "metric,mine\n".encode("utf-8-sig")):
        Path(name).write_bytes(mine)
        before = contents()
        error = cli(*BACCARAT, flag, value, code=2).stderr
        assert f"{name} exists" in error and "--overwrite" in error and "Played" not in error
        assert contents() == before
    cli(*BACCARAT, flag, value, "--overwrite")
    assert Path(name).read_bytes() == ours


@each_export
def test_a_stored_run_is_exported_by_the_same_rule(cli, flag, value, name):
    run, keywords = daifugo.load(STORED / "format-1" / "baccarat"), {flag[2:]: value}
    Path(name).write_text("mine")
    cli("report", run.path, flag, value, code=2)
    for source in (run, daifugo.report(run.report())):
        Path(name).write_text("mine")
        before = contents()
        with pytest.raises(daifugo.InputError, match="exists"):
            source.export(**{"csv": "first.csv", **keywords})
        assert contents() == before
        assert Path(name) in source.export(**keywords, overwrite=True)
        assert Path(name).read_bytes() != b"mine"


@pytest.mark.parametrize(
    "words",
    [
        "estimate run points",
        "resume run",
        "review greedy",
        "tune heuristic --range lead=0:1 --field greedy --games 10000",
        "study exchange --games 8",
        "compare greedy random --games 32",
        "sweep --vary jokers=0,1 --games 8",
    ],
)
def test_every_command_refuses_before_it_starts(cli, words):
    Path("mine.csv").write_text("mine")
    assert "mine.csv exists" in cli(*words.split(), "--csv", "mine.csv", code=2).stderr
    assert "--overwrite" in cli(words.split()[0], "--help").stdout


@pytest.mark.parametrize("folder", sorted(STORED.glob("*/*/")), ids=lambda path: path.name)
def test_every_chart_is_foreseen(folder):
    run = daifugo.load(folder)
    command = run.manifest["kind"].split()[0].replace("simulate", "resume")
    for stem in exports.chart_stems(run._reader.page(0.95, "en")):
        assert any(fnmatch.fnmatch(stem, pattern) for pattern in exports._STEMS[command])


def test_a_file_that_comes_during_the_run_is_kept(cli, monkeypatch):
    def play(*arguments, play=casino.play, **keywords):
        Path("a.csv").write_text("mine")
        return play(*arguments, **keywords)

    monkeypatch.setattr(casino, "play", play)
    assert "has been kept" in cli(*BACCARAT, "--csv", "a.csv").stderr
    assert Path("a.csv").read_text() == "mine" and Path("a-2.csv").exists()


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("study exchange --games 8 --rules mine.toml --csv", "mine.toml"),
        ("study exchange --games 8 --strategy mine.py --latex", "mine.py"),
        ("train --games 8 --rules mine.toml --out", "mine.toml"),
        ("play --strategy expert:weights=mine.npz --out", "mine.npz"),
    ],
)
def test_not_even_overwrite_puts_an_output_in_place_of_an_input(cli, words, name):
    Path(name).write_text("jokers = 1")
    assert "does not replace" in cli(*words.split(), name, "--overwrite", code=2).stderr
    assert Path(name).read_text() == "jokers = 1"


@pytest.mark.filterwarnings("ignore:.*trained under")
def test_overwriting_keeps_every_weights_file(cli):
    shutil.copytree(STORED / "format-2" / "practised", "ow")
    used, unused = sorted(Path("ow/weights").iterdir())
    mine = Path(shutil.copy(used, f"ow/weights/{'0' * 32}.npz"))
    words = ("simulate", "--strategy", f"expert:weights={used}", "--games", 4, "--out", "ow")
    for _ in range(2):
        cli(*words, "--overwrite")
        assert used.exists() and mine.exists() and unused.exists()
    cli("replay", "ow")


def test_a_run_that_fails_leaves_the_weights_that_were_in_its_folder(cli):
    shutil.copytree(STORED / "format-2" / "practised" / "weights", "new/weights")
    Path("bad.py").write_text("def bad(view): return 0")
    before = contents()
    cli("simulate", "--strategy", "bad.py:bad", "--games", 4, "--out", "new", code=1)
    assert contents() == before


def test_resuming_keeps_another_runs_parts(cli):
    cli(*GREEDY, "--out", "run")
    part, others = Path("run/games/part-00000000.parquet"), set()
    for seed in (2, 3):
        cli(*GREEDY, "--seed", seed, "--out", seed)
        others.add(Path(shutil.copy(f"{seed}/games/{part.name}", part)).read_bytes())
        cli("resume", "run")
    assert {path.read_bytes() for path in Path("run/surplus").iterdir()} == others
    assert len(daifugo.load("run").games()) == 8


@pytest.mark.parametrize("out", ["file/run", "/proc/run", "new/" + "a" * 300, "a" * 300])
def test_a_folder_that_cannot_be_written_is_noticed_first(cli, monkeypatch, out):
    if out.startswith("/") and not Path(out).parent.exists():
        pytest.skip("This needs a folder in which not even root can write.")
    Path("file").touch()
    monkeypatch.setattr(Batch, "compile", lambda self: pytest.fail("It compiled."))
    words = ("simulate", "--strategy", "expert:practice=512", "--set", "jokers=1", "--games", 4)
    error = cli(*words, "--out", out, code=2).stderr
    assert "Cannot write" in error and "Practising" not in error
    assert sorted(path.name for path in Path().iterdir()) == ["file"]
