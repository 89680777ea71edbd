"""`expert`'s trainings and its practice: how they reach a run's seats, and how they are reported."""

import json
import os
import shlex
import shutil

import pytest

import daifugo
from daifugo import DaifugoWarning, InputError
from daifugo.sim.runner import run as runner
from daifugo.strategies import find
from daifugo.strategies.learning import files, practice
from daifugo.strategies.learning.practice import Practice
from daifugo.strategies.learning.rule_features import rule_features
from daifugo.strategies.learning.trainer import Trainer
from helpers import ROOT, figure

BRIEF = "expert:member=0,practice=512"
LOCAL = daifugo.rules(ten_discard=True)
SIX_CUT = {"ranks": ["6"], "action": "clear"}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache of practices, which leaves the compiled code where it is."""
    monkeypatch.setattr(practice, "cache_folder", lambda: tmp_path / "cache")
    practice.practised.cache_clear()
    return tmp_path / "cache"


@pytest.fixture
def trained(monkeypatch):
    """The rules of each practice that has been played."""
    played = []

    def trainer(rule_sets, *others):
        played.extend(rule_sets)
        return Trainer(rule_sets, *others)

    monkeypatch.setattr(practice, "Trainer", trainer)
    return played


def simulate(rules=LOCAL, strategy=BRIEF, **keywords):
    return daifugo.simulate(rules, strategy, **{"games": 40, "seed": 1, "workers": 1} | keywords)


def forget(cache):
    shutil.rmtree(cache)
    practice.practised.cache_clear()


def words_of(run):
    return " ".join(run.text().split())


def test_expert_is_the_default_and_needs_no_practice(trained):
    rules = daifugo.rules("house", players=7, effects={"six_cut": SIX_CUT})
    run = daifugo.simulate(rules, games=8 * rules.games_per_set, seed=1)
    assert [each["spec"] for each in run.manifest["strategies"]] == ["expert"]
    assert not trained and "8 trainings share the sets" in words_of(run)
    assert "was trained under" not in run.text()


def test_the_shipped_trainings_are_independent_and_small():
    members = [files.member(n) for n in range(files.MEMBERS)]
    assert len(members) >= 8 and len(set(map(files.digest, members))) == len(members)
    shipped = (ROOT / "strategies" / "weights" / "format-3").iterdir()
    assert sum(file.stat().st_size for file in shipped) < 15_000_000


def test_each_set_is_played_by_its_member_in_every_arm(tmp_path):
    def games(spec):
        daifugo.study("first-player", LOCAL, spec, games=96, seed=1, out=tmp_path / spec[-1])
        return daifugo.load(tmp_path / spec[-1]).games()

    shared = games("expert")
    for member in (0, 5):
        is_same = (shared == games(f"expert:member={member}")).all(axis=1)
        assert is_same.groupby(shared.set % 8).all().tolist() == [n == member for n in range(8)]


@pytest.mark.parametrize(
    "change",
    [
        {"unbeatable_clears": False},
        {"last_game_bonus": 9},
        {"points": [13, 10, 7, 4]},
        {"group_max": 6},
        {"effects": {"six_cut": SIX_CUT | {"on": False}}},
        {"effects": {"both": {"ranks": ["JK"], "sizes": [2], "action": "clear"}}},
    ],
)
@pytest.mark.filterwarnings("ignore:.*changes nothing")
def test_a_change_that_bears_on_no_place_leaves_every_place_as_it_was(change):
    before, after = (simulate(daifugo.rules(**each), "expert", games=2000) for each in ({}, change))
    assert before.players().place.equals(after.players().place)


def test_rules_are_seen_by_what_they_do():
    mine = daifugo.rules(eight_cut=False, effects={"mine": {"ranks": ["8"], "action": "clear"}})
    assert "clear" not in rule_features(mine) and rule_features(daifugo.rules()) == {}
    assert rule_features(daifugo.rules(eight_cut=False))["clear"] == -1


def test_every_interval_covers_the_trainings_by_default():
    """Student's interval over the eight trainings' own means is inside the one that is reported."""
    from scipy import stats

    run = simulate("federation", "expert", games=3200)
    by_training = run.games().groupby(lambda row: row // 4 % 8).turns.mean()
    low, high = stats.ttest_1samp(by_training, 0).confidence_interval()
    for row in (figure(run.report(), "turns_per_game"), run.estimate("turns").iloc[0]):
        assert row.low <= low + 1e-9 and high - 1e-9 <= row.high
    assert "hold for this one training" in words_of(simulate("federation", "expert:member=3"))


@pytest.mark.parametrize(
    "words",
    [
        ["study", "miyako-ochi"],
        ["compare", "expert", "--field", "random"],
        ["sweep", "--vary", "jokers=1,2"],
    ],
)
@pytest.mark.parametrize(("flags", "trainings"), [([], 8), (["--trainings", 2], 2)])
def test_trainings_reach_each_report_and_its_command(cli, words, flags, trainings):
    cli(*words, *flags, "--games", 128, "--workers", 1, "--out", "run")
    run = daifugo.load("run")
    assert f"among {trainings} trainings" in words_of(run)
    assert f"{trainings}通りのプレイヤー" in run.text(lang="ja")
    tallies = run._reader._tallies(run._reader.analysis())
    assert all(set(tally.by_training) == set(range(trainings)) for tally in tallies.values())
    cli(*shlex.split(run.report().attrs["command"])[1:], "--workers", 1)
    assert daifugo.load("DIR").manifest["id"] == run.manifest["id"]


def test_one_training_is_the_first_and_is_all_that_other_players_have():
    first = simulate(strategy="expert:member=0").games()
    assert simulate(strategy="expert", trainings=1).games().equals(first)
    plain = simulate(strategy="random")
    assert simulate(strategy="random", trainings=1).manifest["id"] == plain.manifest["id"]


def test_more_trainings_than_are_shipped_need_a_practice(trained):
    with pytest.warns(DaifugoWarning, match="ships with 8 trainings"):
        assert "8 trainings share" in words_of(simulate(strategy="expert", trainings=10))
    assert "10 trainings share" in words_of(simulate(strategy="expert:practice=256", trainings=10))
    assert len(trained) == 10


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"strategy": "learned"}, "needs a player with several"),
        ({"strategy": "expert:member=1"}, "needs a player with several"),
        ({"strategy": "expert:member=8"}, "member must be .* 0 to 7"),
        ({"games": 8}, "at least 12 games"),
        ({"trainings": 0}, "from 1 to 100"),
    ],
)
def test_trainings_that_make_no_sense_are_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        simulate(**{"trainings": 3} | keywords)


def test_a_precision_is_reached_or_else_given_up_on(tmp_path, monkeypatch):
    def compared(name, precision):
        keywords = {"games": 400_000, "seed": 1, "out": tmp_path / name}
        daifugo.compare(["expert"], "greedy", precision=precision, **keywords)
        return daifugo.load(tmp_path / name)

    reached = compared("reached", 0.2)
    assert reached.manifest["games"] < 100_000 and "cannot reach" not in words_of(reached)

    # With half of the trainings made useless, no number of games gives a narrow interval.
    member, useless = files.member, files.member(0).fixed_for(daifugo.rules()).softened(-1)
    monkeypatch.setattr(files, "member", lambda number: useless if number % 2 else member(number))
    with pytest.warns(DaifugoWarning, match="More games cannot reach ±0.05"):
        given_up = compared("given up", 0.05)
        assert "More games cannot reach ±0.05" in words_of(given_up)
    assert given_up.manifest["games"] < 100_000


@pytest.mark.parametrize(
    "options",
    [
        {"last_game_bonus": 9},
        {"points": [13, 10, 7, 4]},
        {"unbeatable_clears": False},
        {"effects": {"six_cut": SIX_CUT | {"on": False}}},
    ],
)
def test_rules_that_call_for_the_same_play_share_a_practice(options):
    usual = Practice.under(daifugo.rules(), 512, 0, 0)
    assert Practice.under(daifugo.rules(**options), 512, 0, 0) == usual
    assert Practice.under(daifugo.rules(points=[1, 0, 0, 0]), 512, 0, 0) != usual


def test_one_practice_serves_every_seed(trained):
    first, _ = simulate(seed=1, games=400), simulate(seed=2)
    assert len(trained) == 1
    for other in ("expert:member=0", "expert:member=0,practice=768"):
        assert not simulate(strategy=other, games=400).games().equals(first.games())
    simulate(daifugo.rules(points=[1, 1, 1, 1]))
    assert len(trained) == 2
    with pytest.raises(InputError, match=r"practice must be .* to 1,000,000,000"):
        find("expert:practice=1e10")


def test_a_cache_that_is_damaged_or_unwritable_and_more_workers_change_nothing(cache, trained):
    expected = simulate().games()
    (entry,) = cache.iterdir()
    data = bytearray(entry.read_bytes())
    data[len(data) // 2] ^= 1
    entry.write_bytes(data)
    practice.practised.cache_clear()
    assert simulate(workers=2).games().equals(expected) and len(trained) == 2
    forget(cache)
    cache.write_text("This is no folder.")
    assert simulate().games().equals(expected) and len(trained) > 2


def test_old_entries_are_pruned(cache):
    cache.mkdir()
    (old := cache / "old.practice").touch()
    os.utime(old, (0, 0))
    simulate()
    assert not old.exists() and len(list(cache.iterdir())) == 1


def test_a_folder_is_refused_before_any_practice(tmp_path, trained):
    simulate(strategy="random", out=tmp_path / "run")
    with pytest.raises(InputError, match="already holds a run"):
        simulate(out=tmp_path / "run")
    assert not trained


def test_every_arm_practises_alike_and_a_replay_plays_as_its_real_arm(trained):
    daifugo.study("exchange", "federation", BRIEF, games=8, workers=1)
    assert [rules.exchange for rules in trained] == [(2, 1), ()]


@pytest.mark.parametrize(
    "spec", ["expert", BRIEF, "expert:weights=federation", "learned:weights=federation"]
)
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
    assert "Practices needed: 3, of which 0 are cached" in result.stderr


@pytest.mark.filterwarnings("ignore:The network uses the weights")
def test_a_play_out_policy_practises_with_the_run(trained):
    spec = f"montecarlo:playouts=2,policy=({BRIEF})"
    run = simulate(strategy=[spec, "random", "random", "random"], games=4)
    assert len(list(daifugo.replay(run))) == 4 and len(trained) == 1


def test_a_run_goes_on_without_the_cache(cli, cache):
    keywords = {"strategy": "expert:practice=256", "trainings": 3}
    whole = simulate(games=80, **keywords)
    simulate(out="run", **keywords)
    forget(cache)
    cli("resume", "run", "--games", 80, "--workers", 1)
    assert daifugo.load("run").games().equals(whole.games())
    with pytest.raises(InputError, match="trainings was 3"):
        simulate(out="run", strategy=keywords["strategy"], games=80, resume=True)


def test_shards_from_separate_machines_merge(tmp_path, cache, monkeypatch):
    keywords = {"strategy": "expert:practice=256", "trainings": 2}
    monkeypatch.setattr(runner, "ROWS_PER_PART", 12)
    for shard in (1, 2):
        simulate(out=tmp_path / str(shard), shard=(shard, 2), **keywords)
        forget(cache)
    shutil.copytree(tmp_path / "2", tmp_path / "1", dirs_exist_ok=True)
    monkeypatch.setattr(runner, "ROWS_PER_PART", 1000)
    whole, merged = simulate(**keywords), daifugo.load(tmp_path / "1")
    assert merged.games().equals(whole.games())
    assert merged.report().high.tolist() == pytest.approx(whole.report().high.tolist(), nan_ok=True)


@pytest.mark.filterwarnings("ignore:.* plays under other rules here")
def test_a_report_says_when_any_arm_takes_a_player_from_its_rules(tmp_path):
    for option, is_away in (("jokers", True), ("last_game_bonus", False)):
        out = tmp_path / option
        daifugo.sweep({option: [2, 1]}, strategy="learned", games=8, workers=1, out=out)
        run = daifugo.load(out)
        for report in (run.text(), run.text(lang="ja"), run.html()):
            assert ("expert" in report) == is_away
    with pytest.warns(DaifugoWarning, match=r"uses the weights federation.*expert"):
        run = simulate(strategy="expert:weights=federation")
    assert "was trained under federation" in words_of(run)


@pytest.mark.filterwarnings("ignore:The network uses the weights")
@pytest.mark.filterwarnings("ignore:.* plays under other rules here")
def test_it_says_so_of_a_file_that_is_gone_and_of_a_policy(tmp_path):
    file = shutil.copy(ROOT / "tests/stored/weights/format-2.npz", tmp_path)
    simulate("tycoon", f"expert:weights={file}", games=6, out=tmp_path / "run")
    (tmp_path / "format-2.npz").unlink()
    assert "was trained under federation" in daifugo.load(tmp_path / "run").html()
    run = simulate("federation", "montecarlo:playouts=2,policy=(learned:weights=house)", games=8)
    assert "was trained under house" in words_of(run)
    assert "trained_under" not in json.dumps(run.manifest)
