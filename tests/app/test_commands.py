"""Every command that is printed runs, and gives the same rows."""

import random
import re
import shlex
from pathlib import Path

import pytest
import tomlkit

import daifugo
from daifugo.sim.rules.sampling import random_rules
from daifugo.sim.rules.spelling import value_text
from daifugo.sim.runner import commands
from daifugo.sim.runner.folder import RunFolder

pytestmark = pytest.mark.filterwarnings("ignore::daifugo.DaifugoWarning")

ODD_NAMES = [
    "-x",
    "my run",
    "it's",
    'a "b"',
    "a,b",
    "a:b",
    "大富豪　１",
    "$HOME;*",
    "[a]=b",
    "--set",
]
STRATEGY = """
from daifugo.strategies import strategy

@strategy(jit=False)
def mine(view, nth=0):
    plays = view.legal_plays()
    return plays[nth % len(plays)]
"""


def printed(label, text):
    """The arguments of the command that follows a label."""
    return shlex.split(re.search(f"{label}: daifugo (.*)", text)[1])


def rows(folder):
    return daifugo.load(folder).games()


def write_rules(name, options):
    Path(name).write_text(tomlkit.dumps(options), "utf-8")
    return ["--rules", name]


def any_command(kind, rng, name):
    if kind == "casino":
        game, strategy = rng.choice([("double-up", "wins:k=3"), ("blackjack", "tips")])
        rules = write_rules(f"{name}.toml", {"base": "house", "decks": rng.randint(2, 5)})
        return ["casino", game, *rules, "--strategy", strategy]

    chosen = daifugo.rules(random_rules(rng), games_per_set=2, blind_cards=0, exchange=[1])
    words = write_rules(f"{name}.toml", chosen.model_dump(mode="json"))
    words += ["--set", "効果.6切り={数字=6,10,動作=渡す,任意=あり}", "--set", "6切り=なし"]
    words += ["--set", "last_game_bonus=5", *["--record"] * rng.randrange(2)]
    Path(f"{name}.py").write_text(STRATEGY, "utf-8")
    mine = f"{name}.py:mine:nth=-1"
    if kind == "compare":
        more = rng.choice([["--strategy", "greedy"], ["--field", "greedy", "--precision", 1]])
        return ["compare", "--strategy", mine, *more, *words]
    words += ["--strategy", rng.choice([mine, "greedy"])]
    if kind == "sweep":
        words += ["--vary", "jokers=0,1,2", "--vary", "exchange=[],[1]"]
        words += rng.choice([[], ["--one-at-a-time"], ["--challenger", mine]])
    return [kind, *[rng.choice(["exchange", "first-player"])] * (kind == "study"), *words]


def check_printed_commands(cli, monkeypatch, words, out):
    words = [*words, "--games", 24, "--workers", 1]
    cli(*words, "--out", out)
    expected = rows(out)

    repeat = printed("To repeat", cli("report", "--", out).stdout)
    cli(*repeat)
    assert rows("DIR").equals(expected)
    assert daifugo.load("DIR").manifest["id"] == daifugo.load(out).manifest["id"]

    min(Path(out, "games").glob("*.parquet")).unlink()
    with pytest.warns(daifugo.DaifugoWarning) as notes:
        daifugo.load(out)
    cli(*printed("To make it whole", str(notes[0].message)))
    assert rows(out).equals(expected)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "write_part", interrupt)
        seed = daifugo.load(out).manifest["seed"]
        stopped = cli(*words, "--seed", seed, "--out", f"{out}2", code=130)
    cli(*printed("To finish the run", stopped.stderr))
    assert rows(f"{out}2").equals(expected)


@pytest.mark.parametrize(
    ("kind", "seed"),
    list(zip(["compare", "simulate", "study", "sweep", "casino"] * 4, range(20), strict=True)),
)
def test_any_printed_command_gives_the_same_rows(cli, monkeypatch, kind, seed):
    monkeypatch.setattr("daifugo.experiments.compare.TIMING_SECONDS", 0.001)
    monkeypatch.setattr("secrets.randbits", lambda bits: seed)
    name = ODD_NAMES[(seed + seed // 10) % len(ODD_NAMES)]
    check_printed_commands(cli, monkeypatch, any_command(kind, random.Random(seed), name), name)


@pytest.mark.parametrize(
    ("in_file", "varied"),
    [
        ({"jokers": 1}, {"jokers": [0, 1, 2]}),
        ({"jokers": 1}, {"jokers": [0, 2]}),
        ({"players": 3, "points": [1, 0, -1]}, {"players": [4, 5]}),
        ({"players": 6, "exchange": [3, 2, 1]}, {"players": [3, 6], "exchange": [[], [2]]}),
        ({"points": [9, 3, 1, 0]}, {"points": [[-1, -2, -3, -4], [1, 0, 0, 0]]}),
    ],
    ids=str,
)
def test_a_sweep_of_what_its_rule_file_sets(cli, monkeypatch, in_file, varied):
    words = ["sweep", *write_rules("mine.toml", in_file), "--strategy", "greedy", "--seed", 1]
    for option, values in varied.items():
        words += ["--vary", f"{option}={','.join(map(value_text, values))}"]
    check_printed_commands(cli, monkeypatch, words, "run")


@pytest.mark.parametrize("mode", [[], ["--one-at-a-time"]])
def test_a_sweep_of_a_declared_effect_needs_no_file(cli, monkeypatch, mode):
    declared = {"effects": {"6切り": {"ranks": ["6"], "action": "clear", "on": False}}}
    words = ["sweep", *write_rules("mine.toml", declared), "--strategy", "greedy", "--seed", 1]
    check_printed_commands(cli, monkeypatch, [*words, "--vary", "6切り=なし,あり", *mode], "run")
    assert "mine.toml" not in daifugo.load("run").manifest["arguments"]
    counts = rows("run").groupby("arm")["6切り_count"].sum()
    assert counts[0] == 0 < counts[1]
    effects = daifugo.load("run").report().query("metric == 'main_effect'")
    assert set(zip(effects.baseline, effects.value, strict=True)) == {(False, True)}


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("--one-at-a-time", "--one-at-a-time"),
        ("C:\\runs\\大富豪", "C:\\runs\\大富豪"),
        ("jokers=0,1", '"jokers=0,1"'),
        ("it's a&b", '"it\'s a&b"'),
        ("-x.py:f", '"-x.py:f"'),
        ("my runs\\", '"my runs\\\\"'),
        ("", '""'),
    ],
)
def test_windows_gets_double_quotes(monkeypatch, word, quoted):
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        line = commands.command_line(["daifugo", word])
    assert line == f"daifugo {quoted}"
