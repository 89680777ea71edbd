"""Practice, and how its weights reach a run's seats, stay with the run and are reported."""

import json
import os
import pickle
import shlex
import shutil
from dataclasses import replace

import pytest

import daifugo
from daifugo import DaifugoWarning, InputError
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.runner import run as runner
from daifugo.strategies import find
from daifugo.strategies.learning import files, practice, practice_cache
from daifugo.strategies.learning.trainer import Trainer
from helpers import ROOT

BRIEF = "expert:practice=512"
LOCAL = daifugo.rules(ten_discard=True)
SIX_CUT = {"ranks": ["6"], "action": "clear"}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache of practices, which leaves the compiled code where it is."""
    monkeypatch.setattr(practice_cache, "cache_folder", lambda: tmp_path / "cache")
    practice.practised.cache_clear()
    return tmp_path / "cache"


@pytest.fixture
def trained(monkeypatch):
    """The rules of each practice that has been played."""
    played = []

    def trainer(rules, *others, **keywords):
        played.append(rules)
        return Trainer(rules, *others, **keywords)

    monkeypatch.setattr(practice, "Trainer", trainer)
    return played


@pytest.fixture
def seated(monkeypatch):
    """The rules and the weights' digest of each seat that has been given an Evaluator."""
    seats, new_evaluator = [], practice.new_evaluator

    def noting(weights, context):
        seats.append((context.rules, files.digest(weights)))
        return new_evaluator(weights, context)

    monkeypatch.setattr(practice, "new_evaluator", noting)
    return seats


def simulate(rules=LOCAL, strategy=BRIEF, **keywords):
    return daifugo.simulate(rules, strategy, **{"games": 40, "seed": 1, "workers": 1} | keywords)


def digests(run):
    return [digest for entry in run.manifest["practice"] for digest in entry["digests"]]


@pytest.mark.parametrize(
    "options",
    [
        {"last_game_bonus": 9},
        {"points": [13, 10, 7, 4]},
        {"games_per_set": 30},
        {"opening_card_required": True},
        {"effects": {"six_cut": SIX_CUT | {"on": False}}},
    ],
)
@pytest.mark.filterwarnings("ignore:.*changes nothing")
def test_rules_that_call_for_a_presets_play_need_no_practice(options):
    assert practice.plan(daifugo.rules(**options), 512) == ("federation", [])


def test_other_rules_do_and_share_it_if_they_call_for_the_same_play():
    for options in ({"points": [1, 0, 0, 0]}, {"points": [0, 2, 4, 6]}, {"games_per_set": 1}):
        assert len(practice.plan(daifugo.rules(**options), 512)[1]) == 1
    assert practice.plan(daifugo.rules(LOCAL, points=[1, 1, 1, 1]), 512)[1] == []
    mine, yours = (daifugo.rules(effects={name: SIX_CUT}) for name in ("mine", "yours"))
    assert practice.plan(mine, 512) == practice.plan(yours, 512) != ("federation", [])
    assert [practice.plan(rules, 512) for rules in daifugo.presets().values()] == [
        (name, []) for name in daifugo.presets()
    ]


def test_one_practice_serves_every_seed_and_any_table(trained, seated):
    first, second = simulate(seed=1), simulate(seed=2)
    Seating(LOCAL, [find(BRIEF)] * 4)
    assert len(trained) == 1 and digests(first) == digests(second)
    assert {digest for _, digest in seated} == set(digests(first))
    assert digests(first) != [files.digest(files.shipped("federation", 2))]
    assert digests(simulate(strategy="expert:practice=768")) != digests(first)


def test_a_cache_that_is_damaged_or_unwritable_and_more_workers_change_nothing(cache, trained):
    expected = digests(simulate())
    (entry,) = cache.iterdir()
    data = bytearray(entry.read_bytes())
    data[len(data) // 2] ^= 1
    entry.write_bytes(data)
    assert digests(simulate(workers=2)) == expected
    shutil.rmtree(cache)
    cache.write_text("This is no folder.")
    assert digests(simulate()) == expected and len(trained) == 3


def test_old_entries_are_pruned(cache):
    cache.mkdir()
    (old := cache / "old.practice").touch()
    os.utime(old, (0, 0))
    simulate()
    assert not old.exists() and len(list(cache.iterdir())) == 1


@pytest.mark.filterwarnings("ignore:.* plays under other rules here")
def test_no_practice_plays_the_nearest_weights_and_says_so(trained):
    with pytest.warns(DaifugoWarning, match=r"uses the weights federation.*expert"):
        run = simulate(strategy="expert:practice=0")
    assert not trained and "expert:practice=0 was trained under federation" in run.text()
    assert not (run.path / "weights").exists()
    with pytest.raises(InputError, match=r"practice must be .* to 1,000,000,000"):
        find("expert:practice=1e10")


def test_a_folder_is_refused_before_any_practice(tmp_path, trained):
    simulate(strategy="random", out=tmp_path / "run")
    with pytest.raises(InputError, match="already holds a run"):
        simulate(out=tmp_path / "run")
    assert not trained


def test_each_rule_set_has_its_own_weights_and_a_replay_has_its_arms(tmp_path, trained, seated):
    daifugo.study("exchange", LOCAL, BRIEF, games=8, workers=1, out=tmp_path / "run")
    run = daifugo.load(tmp_path / "run")
    real, without = digests(run)
    assert [rules.exchange for rules in trained] == [(2, 1), ()]
    arms = len(run.manifest["arms"])
    assert [digest for _, digest in seated[: 4 * arms : 4]] == [real, without] + [real] * (arms - 2)


@pytest.mark.parametrize("spec", [BRIEF, "expert:weights=federation", "learned:weights=federation"])
@pytest.mark.filterwarnings("ignore:The network uses the weights")
@pytest.mark.filterwarnings("ignore:.* plays under other rules here")
def test_a_sweeps_cell_plays_as_it_would_alone(tmp_path, spec):
    vary = {"ten_discard": [False, True]}
    daifugo.sweep(vary, strategy=spec, games=40, seed=1, workers=1, out=tmp_path / "run")
    cell = daifugo.load(tmp_path / "run").games().query("arm == 1")
    assert cell.turns.tolist() == simulate(strategy=spec).games().turns.tolist()


def test_a_sweep_says_how_many_practices_it_needs(cli):
    vary = ["--vary", "jokers=0,1,2", "--vary", "last_game_bonus=0,2"]
    result = cli("sweep", *vary, "--strategy", BRIEF, "--games", 8, "--workers", 1)
    assert "Practices needed: 2, of which 0 are cached" in result.stderr
    assert "practice of 512 games" in " ".join(result.stdout.split())


def test_a_play_out_policy_practises_with_the_run(cache, trained):
    spec = f"montecarlo:playouts=2,policy=({BRIEF})"
    with pytest.warns(DaifugoWarning, match="uses the weights"):
        run = simulate(strategy=[spec, "random", "random", "random"], games=4)
        shutil.rmtree(cache)
        assert len(list(daifugo.replay(run))) == 4 and len(trained) == len(digests(run)) == 1


def test_a_run_goes_on_without_the_cache_and_never_practises_again(cli, cache, trained):
    whole = simulate(games=80, trainings=3)
    simulate(out="run", trainings=3)
    shutil.rmtree(cache)
    cli("resume", "run", "--games", 60, "--workers", 1)
    simulate(out="run", trainings=3, games=80, resume=True)
    assert daifugo.load("run").games().equals(whole.games())
    assert len(list(daifugo.replay(pickle.loads(pickle.dumps(whole)), range(3)))) == 12
    assert len(trained) == 3 and not cache.exists()
    with pytest.raises(InputError, match="trainings was 3"):
        simulate(out="run", games=80, resume=True)


def test_a_comparison_is_timed_with_the_weights_of_its_run(tmp_path, cache, trained):
    cache.write_text("This is no folder, so nothing is cached.")
    keywords = {"rules": LOCAL, "seed": 1, "workers": 1, "out": tmp_path / "run", "resume": True}
    daifugo.compare([BRIEF], "random", games=32, **keywords)
    assert len(trained) == 1


def test_shards_from_separate_machines_merge(tmp_path, cache, monkeypatch):
    monkeypatch.setattr(runner, "ROWS_PER_PART", 12)
    for shard in (1, 2):
        simulate(out=tmp_path / str(shard), shard=(shard, 2), trainings=2)
        shutil.rmtree(cache)
    shutil.copytree(tmp_path / "2", tmp_path / "1", dirs_exist_ok=True)
    monkeypatch.setattr(runner, "ROWS_PER_PART", 1000)
    whole, merged = simulate(trainings=2), daifugo.load(tmp_path / "1")
    assert merged.games().equals(whole.games())
    assert merged.report().high.tolist() == pytest.approx(whole.report().high.tolist(), nan_ok=True)


def test_stored_weights_that_are_missing_or_altered_are_named(cli):
    run = simulate(out="run")
    (file,) = (run.path / "weights").iterdir()
    weights = files.read(file)
    assert file.stat().st_size < 0.6 * len(files.encode(weights, ""))
    file.write_bytes(files.encode_for_play(replace(weights, actor=-weights.actor)))
    assert f"{file.name} is missing or altered" in cli("replay", "run", code=2).stderr
    file.unlink()
    assert f"{file.name} is missing or altered" in cli("resume", "run", code=2).stderr
    cli("report", "run")


def test_overwriting_leaves_no_weights_behind(tmp_path):
    assert "practice" in simulate(out=tmp_path / "run").manifest
    run = simulate(strategy="random", out=tmp_path / "run", overwrite=True)
    assert not (run.path / "weights").exists()
    assert run.manifest["format_version"] == 2 and "practice" not in run.manifest


def test_sets_take_the_trainings_in_turn(tmp_path):
    """Training 0 is the practice of a plain run, and the study's replays must follow their sets."""
    for trainings in (1, 3):
        keywords = {"games": 96, "seed": 1, "workers": 1, "out": tmp_path / str(trainings)}
        daifugo.study("first-player", LOCAL, BRIEF, trainings=trainings, **keywords)
    one, three = (daifugo.load(tmp_path / name) for name in "13")
    is_same = (one.games() == three.games()).all(axis=1).groupby(one.games().set % 3).all()
    assert is_same.tolist() == [True, False, False] and len(set(digests(three))) == 3


@pytest.mark.parametrize(
    "words",
    [
        ["study", "miyako-ochi", "--strategy", BRIEF],
        ["compare", BRIEF, "--field", "random"],
        ["sweep", "--vary", "jokers=1,2", "--strategy", BRIEF],
    ],
)
def test_trainings_reach_each_report_and_its_command(cli, words):
    cli(*words, "--trainings", 2, "--games", 64, "--workers", 1, "--out", "run")
    run = daifugo.load("run")
    assert "among 2 independent practices" in " ".join(run.text().split())
    assert "2 回の独立な練習" in run.html(lang="ja")
    tallies = run._reader._tallies(run._reader.analysis())
    assert all(set(tally.by_training) == {0, 1} for tally in tallies.values())
    cli(*shlex.split(run.report().attrs["command"])[1:], "--workers", 1)
    assert daifugo.load("DIR").manifest["id"] == run.manifest["id"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"strategy": "learned"}, "needs a player that practises"),
        ({"strategy": "expert:practice=0"}, "needs a player that practises"),
        ({"strategy": "expert:weights=house"}, "needs a player that practises"),
        ({"games": 8}, "at least 12 games"),
        ({"trainings": 0}, "from 1 to 100"),
    ],
)
def test_trainings_that_make_no_sense_are_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        simulate(**{"trainings": 3} | keywords)


def test_trainings_cannot_stop_early():
    with pytest.raises(InputError, match="--precision cannot go with --trainings"):
        daifugo.compare([BRIEF, "random"], games=1000, precision=0.1, trainings=2)


@pytest.mark.filterwarnings("ignore:.* plays under other rules here")
def test_a_report_says_when_any_arm_takes_a_player_from_its_rules(tmp_path):
    for option, is_away in (("jokers", True), ("last_game_bonus", False)):
        out = tmp_path / option
        daifugo.sweep({option: [2, 1]}, strategy="learned", games=8, workers=1, out=out)
        run = daifugo.load(out)
        for report in (run.text(), run.text(lang="ja"), run.html()):
            assert ("expert" in report) == is_away
    assert "was trained under" not in simulate().text()


@pytest.mark.filterwarnings("ignore:The network uses the weights")
@pytest.mark.filterwarnings("ignore:.* plays under other rules here")
def test_it_says_so_of_a_file_that_is_gone_and_of_a_policy(tmp_path):
    file = shutil.copy(ROOT / "strategies/weights/format-2/tycoon.npz", tmp_path)
    simulate("federation", f"expert:weights={file}", out=tmp_path / "run")
    (tmp_path / "tycoon.npz").unlink()
    assert "was trained under tycoon" in daifugo.load(tmp_path / "run").html()
    run = simulate("federation", "montecarlo:playouts=2,policy=(learned:weights=house)", games=8)
    assert "was trained under house" in " ".join(run.text().split())
    assert "trained_under" not in json.dumps(run.manifest)
