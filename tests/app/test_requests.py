"""One declaration serves a function's keywords, a command's options and the repeating command."""

import inspect
import json
import shlex
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated

import click
import pytest
from click.testing import CliRunner

import daifugo
from daifugo import DaifugoWarning, InputError, requests
from daifugo.arguments import Option, options_of, takes
from daifugo.cli import main
from daifugo.experiments import simulate
from daifugo.sim.runner.run import run_job
from daifugo.strategies.api.lookup import BUILT_IN
from helpers import ROOT

POSITIONAL = {
    "simulate": "rules strategy",
    "study": "name rules strategy",
    "compare": "strategies field",
    "sweep": "vary rules strategy",
    "casino": "game rules strategy",
    "tune": "strategy ranges field",
    "review": "strategy field",
    "advise": "rules",
}
OTHER_GAMES = "This release gives other games for this seed. Use daifugo {}, which wrote the run: "


@pytest.mark.parametrize("name", POSITIONAL)
def test_a_function_shows_its_keywords_and_its_command_has_them_all(name):
    function = getattr(daifugo, name)
    parameters = inspect.signature(function).parameters
    by_position = [key for key, each in parameters.items() if each.kind != each.KEYWORD_ONLY]
    assert by_position == POSITIONAL[name].split()
    assert all(f"\n{key}: " in function.__doc__ for key in parameters)
    assert "Annotated" not in str(inspect.signature(function))
    assert parameters.keys() - {each.name for each in main.commands[name].params} <= {"progress"}


@pytest.mark.parametrize("name", POSITIONAL)
def test_an_unknown_or_missing_keyword_is_named_with_its_function(name):
    with pytest.raises(TypeError, match=rf"^{name}\(\): .*unexpected keyword argument 'gams'"):
        getattr(daifugo, name)(gams=8)
    with pytest.raises(TypeError, match=rf"^{name}\(\): missing a required"):
        getattr(daifugo, name)()


@pytest.mark.parametrize("flag", ["overwrite", "resume", "progress"])
def test_a_flag_must_be_true_or_false(flag):
    with pytest.raises(InputError, match=f"{flag} must be True or False"):
        daifugo.simulate(games=4, **{flag: "no"})


def test_the_declarations_agree_with_the_code_that_they_cannot_import():
    assert requests.SimulateRequest(games=4).strategy in BUILT_IN
    keywords = inspect.signature(run_job).parameters
    assert all(field.name in keywords for field in fields(requests.RunRequest))


def test_a_note_points_at_the_users_call():
    with pytest.warns(DaifugoWarning) as notes:
        daifugo.simulate(strategy="greedy", games=5)
        daifugo.sweep(
            {"revolution_min": [3, 4]},
            "federation",
            "greedy",
            options={"revolution": False},
            games=400,
        )
    wanted = [each for each in notes if "rounded" in str(each) or "changes nothing" in str(each)]
    assert [each.filename for each in wanted] == [__file__] * 2


def test_a_new_option_needs_only_its_declaration_to_be_taken_stored_and_repeated(tmp_path):
    @dataclass(kw_only=True)
    class Request(requests.SimulateRequest):
        rules: requests._Rules = "federation"
        strategy: requests._Lineup = "greedy"
        lucky_card: Annotated[str | None, Option("A charm.", "CARD", in_design=True)] = None

    @click.command()
    @options_of(Request)
    def command(**parsed):
        simulate.play(Request.from_command(parsed))

    words = ["--games", "8", "--seed", "1", "--lucky-card", "S3", "--out", str(tmp_path / "a")]
    assert CliRunner().invoke(command, words, catch_exceptions=False).exit_code == 0
    takes(Request)(simulate.play)(games=8, seed=1, lucky_card="S3", out=tmp_path / "b")
    typed, called = daifugo.load(tmp_path / "a"), daifugo.load(tmp_path / "b")
    assert typed.manifest == called.manifest and typed.manifest["design"] == {"lucky_card": "S3"}
    assert " --lucky-card S3 " in typed.report().attrs["command"]


def test_a_sweep_takes_base_as_its_command_does(cli):
    cli(
        *shlex.split(
            "sweep --vary jokers=0,2 --base jokers=1 --strategy greedy --games 400 --seed 1 --out a"
        )
    )
    daifugo.sweep(
        {"jokers": [0, 2]}, strategy="greedy", base={"jokers": 1}, games=400, seed=1, out="b"
    )
    assert daifugo.load("a").manifest == daifugo.load("b").manifest
    assert daifugo.load("b").manifest["rules"]["jokers"] == 1


def test_a_run_of_an_older_engine_says_which_version_repeats_it(cli):
    folder = ROOT / "tests" / "stored" / "format-1" / "simulate"
    release = json.loads(Path(folder, "manifest.json").read_bytes())["daifugo_version"]
    line = OTHER_GAMES.format(release) + "daifugo simulate --rules"
    assert f"To repeat: {line}" in cli("report", folder).stdout
    assert daifugo.load(folder).report().attrs["command"].startswith(line)
    assert f"daifugo {release} を使ってください" in cli("report", folder, "--lang", "ja").stdout


@pytest.mark.parametrize(
    ("words", "raised", "is_affected"),
    [
        ("simulate --strategy greedy", "strategies.builtin.greedy.greedy.version", True),
        ("simulate --strategy greedy", "strategies.builtin.random.random.version", False),
        ("simulate --strategy greedy", "sim.casino.job.BEHAVIOUR_VERSION", False),
        ("casino baccarat", "sim.casino.job.BEHAVIOUR_VERSION", True),
        ("casino baccarat", "analysis.repeating.BEHAVIOUR_VERSION", False),
    ],
)
def test_only_a_version_that_the_run_used_changes_its_line(
    cli, monkeypatch, words, raised, is_affected
):
    cli(*words.split(), "--games", 400, "--seed", 1, "--out", "run")
    run = daifugo.load("run")
    command = run.report().attrs["command"]
    assert command.startswith(f"daifugo {words.split()[0]} ")
    monkeypatch.setattr(f"daifugo.{raised}", 99)
    warning = OTHER_GAMES.format(run.manifest["daifugo_version"]) * is_affected
    assert run.report().attrs["command"] == warning + command
