"""Every output says what it rests on: its warnings, its setting, and the command that repeats it."""

import csv
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import daifugo
from daifugo import DaifugoWarning
from daifugo.sim.files import user_path
from daifugo.sim.runner.commands import command_line
from daifugo.strategies import find
from daifugo.strategies.api.lookup import find_all
from helpers import ROOT

STORED = ROOT / "tests" / "stored"
each_stored = pytest.mark.parametrize(
    "folder", sorted(STORED.glob("*/*/")), ids=lambda path: path.name
)
AWAY = "learned was trained under federation"
CALLS_LEARNED = """
from daifugo.strategies import find, strategy

learned = find("learned")

@strategy(jit=False)
def mine(view):
    return learned(view)
"""


def csv_rows(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def away(tmp_path_factory):
    """Its base rules are the weights' own, so playing it gives no warning."""
    out = tmp_path_factory.mktemp("away") / "run"
    with pytest.warns(DaifugoWarning, match=AWAY):
        daifugo.sweep({"jokers": [2, 0]}, strategy="learned", games=16, seed=7, out=out)
    return daifugo.load(out)


@pytest.mark.parametrize("words", [["report"], ["estimate", "points", "--by", "arm"]])
def test_every_output_of_a_command_has_the_warning(cli, away, words):
    exports = ("--json", "--csv", "a.csv", "--latex", "a.tex")
    result = cli(words[0], away.path, *words[1:], *exports)
    assert result.stderr.count(AWAY) == 1 and json.loads(result.stdout)
    assert all(AWAY in row["run_warnings"] for row in csv_rows("a.csv"))
    assert AWAY in Path("a.tex").read_text(encoding="utf-8")


def test_python_gets_the_warning_and_attrs_keep_it(away):
    for call in (away.report, lambda: away.estimate("points", by="arm")):
        with pytest.warns(DaifugoWarning, match=AWAY):
            (warning,) = call().attrs["warnings"]
        assert AWAY in warning
    assert daifugo.load(STORED / "format-1" / "sweep").report().attrs["warnings"] == []


@pytest.mark.filterwarnings("ignore::daifugo.DaifugoWarning")
def test_other_warnings_are_kept_too(cli):
    cli("simulate", "--strategy", "greedy", "--games", 4, "--out", "one")
    assert "One set" in daifugo.load("one").report().attrs["warnings"][0]
    shutil.copytree(STORED / "format-1" / "simulate", "run")
    manifest = json.loads(Path("run/manifest.json").read_bytes())
    doubled = {key: 2 * manifest[key] for key in ("games", "games_asked", "blocks")}
    Path("run/manifest.json").write_text(json.dumps(manifest | doubled))
    assert daifugo.load("run").report().attrs["warnings"] == [
        "This run is unfinished: 50% of it is here."
    ]
    falls = daifugo.load(STORED / "format-1" / "miyako-ochi").estimate("fell", by="arm")
    assert "left out" in falls.attrs["warnings"][0]


@pytest.mark.filterwarnings("ignore::daifugo.DaifugoWarning")
def test_a_tuning_and_a_users_strategy_have_the_warning(cli):
    options = {"jokers": 0}
    found = daifugo.tune("heuristic", {"lead": (0, 2)}, "learned", games=4000, options=options)
    assert AWAY in found.attrs["warnings"][0] and AWAY in daifugo.report(found).text()
    Path("mine.py").write_text(CALLS_LEARNED)
    daifugo.sweep({"jokers": [2, 0]}, strategy="mine.py", games=8, out="run")
    Path("mine.py").unlink()
    assert "mine was trained under federation" in daifugo.load("run").report().attrs["warnings"][0]


@each_stored
def test_each_row_of_a_csv_names_its_rules_players_and_seed(cli, folder):
    run = daifugo.load(folder)
    cli("report", folder, "--csv", "en.csv")
    cli("report", folder, "--csv", "ja.csv", "--lang", "ja")
    assert Path("en.csv").read_bytes() == Path("ja.csv").read_bytes()
    arguments, command = run.manifest["arguments"], run.report().attrs["command"]
    for row in csv_rows("en.csv"):
        assert row["run_rules"].startswith(arguments[arguments.index("--rules") + 1])
        assert (row["run_seed"], row["run_command"]) == (str(run.manifest["seed"]), command)
        assert all(each["spec"] in row["run_players"] for each in run.manifest["strategies"])


def one_seat_at_a_time(words):
    """With `--strategy 'random*2'` written as `--strategy random --strategy random`."""
    spelled = []
    for word in words:
        spec, seats = re.fullmatch(r"(.*?)(?:\*(\d))?", word).groups("1")
        spelled += [spec, *["--strategy", spec] * (int(seats) - 1)]
    return spelled


@each_stored
def test_the_repeating_command_ignores_what_the_id_does_not_cover(cli, folder):
    shutil.copytree(folder, "run")
    stored = json.loads(Path("run/manifest.json").read_bytes())
    edited = stored | {"arguments": ["simulate", "--rules", "tycoon"]}
    # All keys are sorted but the rules', where the order of the effects is that of their columns.
    edited = json.loads(json.dumps(edited, sort_keys=True)) | {"rules": stored["rules"]}
    Path("run/manifest.json").write_text(json.dumps(edited))
    command = daifugo.load("run").report().attrs["command"]
    words = shlex.split(command.rpartition("which wrote the run: ")[2])
    if "unbeatable_clears=false" in words:  # The federation's presets have it on, and did not then.
        at = words.index("unbeatable_clears=false")
        del words[at - 1 : at + 1]
    size = ["--games", str(stored["games"]), "--seed", str(stored["seed"]), "--out", "DIR"]
    assert one_seat_at_a_time(words) == [
        "daifugo",
        *one_seat_at_a_time(stored["arguments"]),
        *["--record"] * stored.get("record", 0),
        *size,
    ]


@pytest.mark.parametrize(
    "name", ["a,b.npz", "a b.npz", "a,practice=1", "(a)", "a),b=1", " a ", "x=y*2", "House", "~a"]
)
def test_the_hint_that_ends_a_training_works(cli, monkeypatch, name):
    def train(out, **others):
        shutil.copy(ROOT / "tests/stored/weights/format-2.npz", out)
        return user_path(out)

    monkeypatch.setattr(daifugo, "train", train)
    flag, spec = shlex.split(
        cli("train", "--out", f"./{name}").stdout.removeprefix("Play them with ")
    )
    (player,) = find_all(spec)
    assert flag == "--strategy" and Path(player.parameters["weights"]).samefile(name)


@pytest.mark.skipif(not shutil.which("bash"), reason="This needs bash.")
def test_a_shell_reads_back_characters_that_cannot_be_printed():
    word = "a\tb'\\\x1b大"
    line = command_line(["printf", "%s", word])
    assert line.isprintable()
    assert subprocess.run(["bash", "-c", line], capture_output=True).stdout == word.encode()


@pytest.mark.parametrize(
    ("given", "name"), [("連盟", "federation"), ("House", "house"), ("ＵＥＣＤＡ", "uecda")]
)
def test_weights_take_every_spelling_of_a_preset(cli, given, name):
    for player in ("expert", "learned"):
        assert find(f"{player}:weights={given}").spec == f"{player}:weights={name}"
    cli("train", "--rules", given, "--from", given, "--games", 1, "--out", "a.npz")
    assert f"--from {name} ".encode() in Path("a.npz").read_bytes()
