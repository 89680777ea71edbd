"""The names of users' effects, where they meet daifugo's own."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

import daifugo
from daifugo import DaifugoWarning, InputError, rules
from daifugo.sim.rules.effects import CATALOGUE
from helpers import python

SIX_CUT = {"ranks": ["6"], "action": "clear"}
RULE_FILE = '[effects.king_cut]\nranks = ["6"]\naction = "clear"\n'


def played(effects, **keywords):
    options = {"effects": effects}
    return daifugo.simulate("federation", "random", games=40, seed=1, options=options, **keywords)


@pytest.mark.parametrize("name", ["6止め", "8・9切り", "six-cut", "2-revolution", "7", "1e5", "in"])
def test_every_effects_column_can_be_asked_for(name):
    run, column = played({name: SIX_CUT}), f"{name}_count"
    mean = run.games()[column].mean()
    assert mean > 0
    for value in (column, column.upper(), f"`{column}`", f"1 * `{column}`"):
        assert run.estimate(value).estimate[0] == pytest.approx(mean)
    assert run.estimate("turns", f"`{column}`").columns[0] == column


def test_a_name_that_is_also_a_subtraction_needs_backticks_within_an_expression():
    run = played({"2-revolution": SIX_CUT, "six-cut": SIX_CUT})
    games = run.games()
    with pytest.raises(InputError, match=r"`2-revolution_count`.*2 - revolution_count"):
        run.estimate("2-revolution_count > 0")
    for value, expected in {
        "2 - revolution_count": 2 - games.revolution_count,
        "12-revolution_count": 12 - games.revolution_count,
        "six-cut_count-1": games["six-cut_count"] - 1,
    }.items():
        assert run.estimate(value).estimate[0] == pytest.approx(expected.mean())


@pytest.fixture
def later_release(tmp_path):
    """A copy of the package with king_cut and 40 more effects added, as the manual teaches."""
    package = tmp_path / "later" / "daifugo"
    shutil.copytree(Path(daifugo.__file__).parent, package, ignore=shutil.ignore_patterns("*.npz"))
    names = ["king_cut", *(f"cut_{number}" for number in range(40))]

    def insert(file, before, line):
        text = (package / file).read_text("utf-8")
        assert text.count(before) == 1
        lines = "".join(line.format(name=name) for name in names)
        (package / file).write_text(text.replace(before, lines + before), "utf-8")

    effect = '        _effect("{name}", "K", "clear", sizes=(2,)),\n'
    option = '    {name}: Annotated[bool, About("{name}切り", "Kings cut", "Kで流す")] = False\n'
    insert("sim/rules/effects.py", '        _effect("two_beats_any"', effect)
    insert("sim/rules/options.py", "    group_max: Annotated[", option)
    return package.parent


def test_a_run_and_a_rule_file_outlast_a_new_option_with_their_effects_name(cli, later_release):
    Path("mine.toml").write_text(RULE_FILE)
    common = ("--rules", "mine.toml", "--strategy", "greedy", "--games", 40, "--seed", 1)
    cli("simulate", *common, "--out", "run")
    cli("sweep", *common, "--vary", "king_cut=false,true", "--out", "sweep")
    commands = [
        ["report", "run", "--json"],
        ["report", "sweep", "--json"],
        ["estimate", "run", "king_cut_count", "--json"],
    ]
    program = f"""
import daifugo, daifugo.cli
assert "king_cut" in daifugo.Rules.model_fields
mine = daifugo.rules("mine.toml", cut_39=True)
assert [effect.name for effect in mine._effects_in_force] == ["eight_cut", "cut_39", "king_cut"]
assert mine.effects == daifugo.load("run")._reader.folder.manifest.base_rules.effects
for words in {commands}:
    daifugo.cli.main(words, standalone_mode=False)
"""
    later = python("-c", program, PYTHONPATH=later_release).stdout
    assert later == "".join(cli(*words).stdout for words in commands)


def test_an_effect_with_a_local_rules_name_takes_its_place(cli):
    own, twin = played({"five_skip": SIX_CUT}, out="run"), played({"twin": SIX_CUT})
    assert own.games().rename(columns={"five_skip_count": "twin_count"}).equals(twin.games())
    cli("resume", "run", "--games", 80)
    assert "five_skip" in cli("replay", "run").stdout
    cli(*shlex.split(daifugo.load("run").report().attrs["command"])[1:])
    assert daifugo.load("DIR").games().equals(daifugo.load("run").games())

    mine = rules(effects={"five_skip": SIX_CUT})
    Path("printed.toml").write_text(daifugo.rule_file(mine), "utf-8")
    assert rules("printed.toml") == rules(**dict(mine)) == mine
    assert not rules(mine, five_skip=False).effects[0].on
    with pytest.raises(InputError, match="takes the place of the option"):
        rules(mine, **{"5飛び": True})


def test_a_sweep_varies_the_effect_and_not_the_rule_of_its_name():
    def swept(name):
        options = {"effects": {name: SIX_CUT}}
        same = {"strategy": "greedy", "games": 40, "seed": 1, "one_at_a_time": True}
        return daifugo.sweep({name: [False]}, options=options, **same).estimate

    assert swept("five_skip").equals(swept("twin"))


@pytest.mark.parametrize(
    ("base", "options", "note"),
    [
        ("president", {"effects": {"equal_rank": SIX_CUT}}, "which was on"),
        ("federation", {"effects": {"八切り": SIX_CUT}}, "eight_cut, which also goes by that name"),
        ("federation", {"effects": {"coup": SIX_CUT}, "coup": False}, "effect is switched off"),
    ],
)
def test_a_note_says_so_where_taking_a_name_may_surprise(base, options, note):
    with pytest.warns(DaifugoWarning, match=note):
        assert not rules(base, **options).equal_rank


def test_every_effect_can_be_on_at_once():
    own = {f"own_{n}": {"ranks": ["4"], "action": "reverse"} for n in range(20)}
    options = {"effects": own, **dict.fromkeys(CATALOGUE, True)}
    games = daifugo.simulate("federation", "random", games=40, seed=1, options=options).games()
    assert games.own_19_count.equals(games.own_0_count) and games.own_19_count.any()


@pytest.mark.parametrize("record", [False, True])
def test_each_arm_counts_and_names_its_own_effects(cli, record):
    """With 5飛び off, the effect after it has another bit."""
    common = ("--set", "nine_reverse=true", "--strategy", "random", "--games", 40, "--seed", 1)
    common += ("--record",) * record
    cli("sweep", "--vary", "five_skip=false,true", *common, "--out", "sweep")
    sweep = daifugo.load("sweep")
    games, turns = sweep.games(), sweep.turns()
    replayed = cli("replay", "sweep", "--format", "jsonl").stdout.splitlines()
    assert not any(
        "five_skip" in turn.get("events", []) for turn in json.loads(replayed[0])["turns"]
    )
    for arm, switch in enumerate(["false", "true"]):
        cli("simulate", "--set", f"five_skip={switch}", *common, "--out", switch)
        alone = daifugo.load(switch)
        counts = games[games.arm == arm].nine_reverse_count
        assert list(counts) == list(alone.games().nine_reverse_count) and counts.any()
        assert list(turns[turns.arm == arm].events) == list(alone.turns().events)
