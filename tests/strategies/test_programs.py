"""Outside programs as seats: on a pipe, and as clients of the contest."""

import gc
import json
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import psutil
import pytest

import daifugo
from daifugo import InputError, StrategyError
from daifugo.sim.rules.sampling import random_rules
from daifugo.sim.runner import run as runner
from daifugo.sim.runner.manifest import run_id
from helpers import EXAMPLES, ROOT, figure

pytestmark = pytest.mark.filterwarnings("ignore::daifugo.DaifugoWarning")
PYTHON = shlex.quote(sys.executable)
BOT = f"program:cmd=({PYTHON} {EXAMPLES / 'bot.py'})"
# Each line that it is asked goes to a file of its own. STEP is what it does before it answers.
SCRIPT = """
import json, os, subprocess, sys, time
log = open(f"asked-{os.getpid()}.jsonl", "w")
for n, line in enumerate(sys.stdin):
    print(line, end="", file=log, flush=True)
    answer = json.loads(line)["legal"][0]
    STEP
    print(answer, flush=True)
"""
# A contest client that sends the same grid whenever it is asked.
STUBBORN = """
import socket, struct, sys
link = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
read = link.makefile("rb").read
def cell(grid, row, column): return struct.unpack_from(">i", grid, 4 * (15 * row + column))[0]
link.sendall(struct.pack(">120i", 20070, *[0] * 119))
read(4)
while deal := read(480):
    if cell(deal, 5, 1): link.sendall(ANSWER)
    status = 0
    while status == 0:
        if cell(read(480), 5, 2):
            link.sendall(ANSWER)
            read(4)
        read(480)
        (status,) = struct.unpack(">i", read(4))
"""
SHORT_SETS = {"games_per_set": 5}


@pytest.fixture(autouse=True)
def nothing_is_left_running(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert not running_in(tmp_path)


def running_in(folder):
    found = psutil.process_iter(["cwd", "status"])
    return [
        p
        for p in found
        if p.info["cwd"] == str(folder) and p != psutil.Process() and p.info["status"] != "zombie"
    ]


def scripted(step="pass", more=""):
    Path("bot.py").write_text(SCRIPT.replace("STEP", step))
    return f"program:cmd=({PYTHON} bot.py){more}"


def stubborn(answer):
    Path("client.py").write_text(STUBBORN.replace("ANSWER", answer))
    return f"uecda:cmd=({PYTHON} client.py {{port}}),timeout=2"


def asked():
    return [list(map(json.loads, file.read_text().splitlines())) for file in Path().glob("asked-*")]


def test_a_twin_on_a_pipe_plays_the_same_games_under_any_rules():
    drawn = (random_rules(Random(seed)) for seed in range(100))
    rule_sets = {
        str(n): each
        for n, each in enumerate(drawn)
        if each.players <= 3 and not each.opening_card_required
    }
    assert len(rule_sets) > 10 and sum(bool(each.effects) for each in rule_sets.values()) > 5
    twin = f"program:cmd=({PYTHON} {ROOT / 'tests' / 'greedy_twin.py'}),timeout=300"
    for name, spec in (("twin", twin), ("built-in", "greedy")):
        daifugo.sweep(
            {"rules": rule_sets}, strategy=spec, games=6, seed=1, workers=1, record=True, out=name
        )
    assert daifugo.load("twin").games().equals(daifugo.load("built-in").games())


def test_a_program_sees_only_what_its_seat_may_know():
    rules = daifugo.rules(seven_pass=True, ten_discard=True, queen_bomber=True)
    run = daifugo.simulate(
        rules, [scripted(), scripted(), "random", "random"], games=40, seed=1, workers=1
    )
    page = (ROOT / "docs" / "reference" / "programs.md").read_text(encoding="utf-8")
    assert len(asked()) == 2 and run.manifest["record"]
    for lines in asked():
        assert [n for n, line in enumerate(lines) if "rules" in line] == [0]
        assert {line["ask"] for line in lines} == {
            "play",
            "give",
            "tribute",
            "pass_on",
            "discard",
            "name_rank",
        }
        for line in lines:
            known = " ".join(
                line[key] for key in ("hand", "played", "gave", "got", "passed_on", "received")
            ).split()
            words = json.dumps(line | {"rules": None}).replace('"', " ").split()
            assert {
                word
                for word in words
                if len(word) == 2 and word[0] in "SHDC" and word[1] not in "SHDC"
            } <= set(known)
            assert all(f"`{key}`" in page for each in (line, *line["history"]) for key in each)


def test_the_examples_play_and_are_timed_with_their_own_cpu():
    slow = scripted(
        "start = time.process_time()\n    while time.process_time() < start + 0.002: pass"
    )
    frame = daifugo.compare([BOT, slow], "random", games=64, seed=1)
    times = frame.query("metric == 'cpu_per_decision'").set_index("strategy").estimate
    assert 0.002 < times[slow] < 0.01 and times[BOT] < 0.002
    assert figure(frame, "points_per_game", strategy=BOT, field="random").estimate > 3.5
    assert len(asked()) <= 4 * (
        1 + 2
    )  # Each seat has one copy for the timing, and one for each worker.


@pytest.mark.skipif(not shutil.which("cc"), reason="This needs a C compiler.")
def test_the_example_in_c_plays_as_its_like_in_python():
    Path("my bots").mkdir()
    subprocess.run(
        ["cc", "-O2", "-Wall", "-Werror", "-o", "my bots/bot", EXAMPLES / "bot.c"], check=True
    )
    specs = "program:cmd=./bot,dir=my bots", "program:cmd=('my bots/bot')", scripted()
    in_folder, quoted, in_python = (
        daifugo.simulate("house", each, games=30, seed=1).games() for each in specs
    )
    assert in_folder.equals(in_python) and quoted.equals(in_python)


def test_a_program_goes_wherever_a_spec_does(monkeypatch):
    monkeypatch.setattr("daifugo.strategies.api.game._MAX_IDLE", 1)
    game = daifugo.Game("federation", hands=["S3 S9 H9", "S4", "S5", "S6"], first=0)
    assert game.ask(BOT) == "S3"
    game.ask("greedy")  # This takes the place of the one strategy that is kept seated.
    envs = daifugo.vector_env("federation", 3, BOT)
    envs.step(envs.reset(seed=1)[0]["action_mask"].argmax(axis=1))
    envs.close()
    gc.collect()


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("sys.exit(3)", "it ended, with the exit code 3"),
        ("time.sleep(60)", "no answer in 1 s"),
        ("subprocess.Popen(['sleep', '60']); os._exit(1)", "exit code 1"),
        (
            "[print('thinking' * 99) for _ in iter(int, 1)]",
            "more than one short line|legal answers were",
        ),
        ("[sys.stdout.write('x' * 99) for _ in iter(int, 1)]", "more than one short line"),
        ("[print('oh dear', file=sys.stderr) for _ in iter(int, 1)]", "no answer in 1 s"),
        ("answer = 'S3 S4 S9'", "answered 'S3 S4 S9', and the legal answers were"),
        ("answer = '#99'", "answered '#99'"),
    ],
)
def test_a_program_that_fails_stops_the_run_and_the_stored_parts_stay(monkeypatch, step, cause):
    monkeypatch.setattr(runner, "ROWS_PER_PART", 48 * 8)
    spec = scripted(
        f"if n == 200: print('oh dear', file=sys.stderr, flush=True); {step}", ",timeout=1"
    )
    with pytest.raises(StrategyError, match=cause) as error:
        daifugo.simulate(strategy=[spec, "random*3"], games=400, seed=1, workers=1, out="run")
    message = str(error.value)
    assert (
        spec in message
        and "It was in set " in message
        and "oh dear" in message
        and len(message) < 3000
    )
    assert len(daifugo.load("run").games()) >= 8


@pytest.mark.skipif(sys.platform == "win32", reason="This sends a POSIX signal.")
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_no_program_behind(sent):
    spec = scripted(
        "if n == 3: subprocess.Popen(['sleep', '60']); open('stuck', 'w'); time.sleep(60)"
    )
    words = ["simulate", "--strategy", spec, "--games", "400", "--out", "run"]
    with subprocess.Popen(
        [sys.executable, "-m", "daifugo", *words], stderr=subprocess.DEVNULL
    ) as command:
        while not Path("stuck").exists() and command.poll() is None:
            time.sleep(0.05)
        command.send_signal(sent)
        assert command.wait(10) == 128 + sent


def test_a_stored_run_never_starts_a_program_that_is_not_named_again(cli):
    spec = scripted()
    cli("simulate", "--strategy", spec, "--strategy", "random*3", "--games", 8, "--out", "run")
    for file in Path().glob("asked-*"):
        file.unlink()
    for words in (["report"], ["replay", "--legal"], ["estimate", "got_jokers"]):
        cli(words[0], "run", *words[1:])
    assert len(daifugo.load("run").turns()) and len(daifugo.load("run").players(hands=True))
    for others in ([], ["--strategy", BOT], ["--strategy", "program"]):
        assert "name it again" in cli("resume", "run", "--games", 16, *others, code=2).stderr

    # A manifest may have been made to hide that it has a program.
    shutil.copytree("run", "forged")
    manifest = json.loads(Path("run/manifest.json").read_text())
    manifest["strategies"][0] |= {"origin": "built-in", "needs_code": False}
    manifest["strategies"][0]["parameters"]["cmd"] = "touch asked-forged"
    Path("forged/manifest.json").write_text(json.dumps(manifest | {"id": run_id(manifest)}))
    assert "name it again" in cli("resume", "forged", code=2).stderr
    assert not asked()

    cli("resume", "run", "--games", 16, "--strategy", spec)
    assert len(daifugo.load("run").games()) == 16
    scripted("pass  # It has changed.")
    assert (
        "cannot be continued"
        in cli("resume", "run", "--games", 24, "--strategy", spec, code=2).stderr
    )


@pytest.mark.parametrize(
    ("rules", "spec", "cause"),
    [
        ("federation", "program", "needs its command"),
        ("federation", "program:cmd=./none", "no program './none'"),
        ("federation", "program:cmd=(sh -c 'exit)", "Cannot read the command"),
        ("federation", "program:cmd=sh,dir=none", "must be a folder"),
        ("federation", "program:cmd=sh,timeout=0", "0.01 or more"),
        ("federation", "uecda:cmd=(sh {port})", "cannot express players=4"),
        (
            daifugo.rules("uecda", seven_pass=True),
            "uecda:cmd=(sh {port})",
            "cannot express seven_pass=true",
        ),
        (
            daifugo.rules("uecda", exchange=[1]),
            "uecda:cmd=(sh {port})",
            r"cannot express exchange=\[1\]",
        ),
        ("uecda", "uecda:cmd=sh", "must be told our port"),
    ],
)
def test_a_program_that_cannot_play_is_refused_before_any_game(rules, spec, cause):
    with pytest.raises(InputError, match=cause):
        daifugo.simulate(rules, spec, games=100, out="run")
    assert not Path("run").exists()


def test_a_command_is_given_to_no_shell():
    with pytest.raises(StrategyError):
        daifugo.simulate(strategy="program:cmd=(echo $HOME > file; touch other)", games=4)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("options", [{}, {"jack_back": True, "exchange": [], "reseat_every": 1}])
def test_our_own_client_plays_as_its_strategy_does_at_the_table(options):
    """It checks every message that it gets. `greedy` looks at nothing that the protocol leaves out."""
    client = f"uecda:cmd=({PYTHON} -m daifugo uecda-client --strategy greedy --port {{port}}),timeout=300"
    keywords = {
        "options": SHORT_SETS | options,
        "games": 60,
        "seed": 1,
        "workers": 1,
        "record": True,
    }
    hosted, seated = (
        daifugo.simulate("uecda", [each, "random*4"], **keywords) for each in (client, "greedy")
    )
    assert hosted.games()[seated.games().columns].equals(seated.games())
    assert figure(hosted.report(), "refused_answers", strategy=client).estimate == 0


def test_a_client_is_written_whole_messages_that_fit_one_segment(monkeypatch):
    """The contest's clients read each message once, and lose their place if TCP has cut it."""
    sizes, sendall = [], socket.socket.sendall
    monkeypatch.setattr(
        socket.socket, "sendall", lambda self, data: sizes.append(len(data)) or sendall(self, data)
    )
    client = f"uecda:cmd=({PYTHON} -m daifugo uecda-client --strategy greedy --port {{port}}),timeout=300"
    daifugo.simulate("uecda", [client, "random*4"], options=SHORT_SETS, games=20, seed=1, workers=1)
    assert max(sizes) < 16_000
    assert all(size % 480 < 100 for size in sizes)  # A grid has 480 bytes, and an integer 4.


@pytest.mark.parametrize("answer", ["bytes(480)", "struct.pack('>120i', *[1] * 120)"])
def test_a_clients_illegal_plays_count_as_passes_and_are_reported(cli, answer):
    spec = stubborn(answer)
    run = daifugo.simulate(
        "uecda", [spec, "random*4"], options=SHORT_SETS, games=20, seed=1, out="run"
    )
    own = run.turns().query("player == 0")
    leads = own[own.play != "pass"]
    assert leads.events.str.contains("lead").all() and run.games().place_0.mean() > 4
    expected = len(leads) if answer == "bytes(480)" else len(own)
    assert figure(run.report(), "refused_answers", strategy=spec).estimate == expected > 0
    assert f"counted as passes: {expected} by" in " ".join(run.text().split())
    Path("games.jsonl").write_text(cli("replay", "run", "--sets", ":", "--format", "jsonl").stdout)
    cli("verify", "games.jsonl")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("sys.exit('oh dear')", "(?s)exit code 1.*oh dear"),
        ("bytes(5)", "no answer in 2 s"),
        ("bytes(9999)", "more than it was asked"),
    ],
)
def test_a_client_that_fails_stops_the_run(answer, cause):
    with pytest.raises(StrategyError, match=cause):
        daifugo.simulate(
            "uecda", [stubborn(answer), "random*4"], options=SHORT_SETS, games=5, seed=1
        )
