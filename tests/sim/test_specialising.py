"""Engines that are compiled for one rule set and line-up play the general engine's games."""

from random import Random

import pytest
from pandas.testing import assert_frame_equal

import daifugo
from daifugo.sim.compiler import specialiser
from daifugo.sim.jobs import engines, seating
from daifugo.sim.jobs.batch import Arm, Batch
from daifugo.sim.jobs.engines import Work
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.rules.sampling import random_rules
from daifugo.sim.runner.threads import StopFlag
from daifugo.strategies import find, strategy
from helpers import python

LOCAL = {
    "players": 5,
    "seven_pass": True,
    "ten_discard": True,
    "nine_reverse": True,
    "jack_back": True,
    "sandstorm": True,
    "suit_lock": "partial",
}
CHOICE = 0


@strategy
def last_in_hand(view, back=2):
    plays = view.legal_plays()
    return plays[max(len(plays) - back, 0)] if view.rules.eight_cut else plays[0]


@pytest.fixture
def engines_used(monkeypatch):
    """The address of the engine with which each part is played."""
    used, play_sets = [], seating.play_sets

    def recording(sessions, players, engine, results, seed, first_set, share, stop):
        used.extend([engine] if range(*share) else [])
        play_sets(sessions, players, engine, results, seed, first_set, share, stop)

    monkeypatch.setattr(seating, "play_sets", recording)
    return used


@pytest.fixture
def compilers(monkeypatch):
    """Each process that is started to compile engines."""
    started = []

    def recording(wanted):
        started.append(specialiser.start_compiling(wanted))
        return started[-1]

    monkeypatch.setattr(engines, "start_compiling", recording)
    return started


@pytest.fixture
def both_ways(monkeypatch, engines_used):
    """Play a run with the general engine and with specialised ones, and compare the rows."""

    def play(function, *arguments, **options):
        general, games = engines.GENERAL_ENGINE.address, {}
        for mode in ("never", "always"):
            monkeypatch.setenv("DAIFUGO_SPECIALISE", mode)
            engines_used.clear()
            games[mode] = function(*arguments, seed=1, **options).games()
            assert {engine == general for engine in engines_used} == {mode == "never"}
        assert_frame_equal(games["always"], games["never"])
        return set(engines_used)

    return play


def engine(*lineup, **options):
    rules = daifugo.rules("federation", **options)
    return Seating(
        rules, [find(each) for each in lineup] * (rules.players // len(lineup))
    ).specialised


def test_the_rows_are_the_same_for_a_mixed_line_up_under_local_rules(both_ways):
    plain = strategy(jit=False)(lambda view: view.legal_plays()[0])
    lineup = ["random", "heuristic", last_in_hand, plain, "greedy"]
    both_ways(daifugo.simulate, "federation", lineup, options=LOCAL, games=200, record=True)


@pytest.mark.thorough
@pytest.mark.filterwarnings("ignore::daifugo.DaifugoWarning")
@pytest.mark.parametrize("seed", range(40))
def test_the_rows_are_the_same_under_any_rules(both_ways, seed):
    rules = random_rules(Random(seed))
    lineup = Random(seed).choices(["random", "greedy", "heuristic"], k=rules.players)
    both_ways(daifugo.simulate, rules, lineup, games=3000)


def test_each_cell_of_a_sweep_has_its_own_engine(both_ways, tmp_path):
    def sweep(seed):
        vary = {"eight_cut": [True, False]}
        where = {"out": tmp_path, "overwrite": True}
        daifugo.sweep(vary, "uecda", last_in_hand, games=2000, seed=seed, **where)
        return daifugo.load(tmp_path)

    assert len(both_ways(sweep)) == 2


def test_the_play_outs_of_a_search_keep_their_own_policy(both_ways):
    lineup = ["montecarlo:playouts=8,policy=greedy", "random", "random", "random"]
    both_ways(daifugo.simulate, "federation", lineup, games=4)


LOADED_LATER = """
import os, daifugo
def places(strategy, rules, mode):
    os.environ["DAIFUGO_SPECIALISE"] = mode
    return daifugo.simulate(rules, strategy, games=20, options={"games_per_set": 4}, seed=1).games()
places("random", "house", "always")
print(places("montecarlo:playouts=8,policy=greedy", "federation", "never").to_csv())
"""


def test_code_that_is_loaded_later_does_not_call_into_a_specialised_engine():
    policy = "montecarlo:playouts=8,policy=greedy"
    expected = daifugo.simulate("federation", policy, games=20, seed=1).games().to_csv()
    assert python("-c", LOADED_LATER).stdout.split() == expected.split()


def test_the_rules_and_a_users_strategy_are_compiled_in(monkeypatch):
    """Given another table's engine, a table plays that table's games."""
    monkeypatch.setenv("DAIFUGO_SPECIALISE", "always")

    def batch(player, eight_cut):
        rules = daifugo.rules("uecda", eight_cut=eight_cut)
        return Batch("simulate", rules, [Arm(rules, (player,) * 5)], record=False)

    def turns(batch):
        return batch.results(1, range(2), StopFlag()).turns.tolist()

    one, other = batch(last_in_hand, True), batch(strategy(lambda view: view.random_play()), False)
    with one.speeding_up(2, idle_core=True):
        assert turns(other) != turns(one)
        other.seating(0).players[:]["parameters"] = one.seating(0).players[:]["parameters"]
        other.seating(0).specialised = one.seating(0).specialised
        assert turns(other) == turns(one)


def test_a_strategy_that_prints_is_still_called_by_its_address(both_ways, capfd):
    @strategy
    def talkative(view):
        if view.plays_made == 0:
            print("first", view.game)
        return view.legal_plays()[0]

    both_ways(daifugo.simulate, "federation", talkative, games=4, workers=1)
    assert capfd.readouterr().out.count("first 3") == 2


def test_a_mistake_is_described_in_the_same_words(monkeypatch, engines_used):
    @strategy(memory=2)
    def careless(view, illegal=False):
        if view.game == 2 and view.plays_made > 5:
            if illegal:
                return 1
            view.memory[view.plays_made] = 1
        return view.legal_plays()[0]

    def message(mode, illegal):
        monkeypatch.setenv("DAIFUGO_SPECIALISE", mode)
        with pytest.raises(daifugo.StrategyError) as error:
            daifugo.simulate("federation", careless.using(illegal=illegal), games=4, seed=1)
        return str(error.value)

    for illegal in (False, True):
        assert message("always", illegal) == message("never", illegal)
    assert len(set(engines_used)) == 2


def test_a_changed_global_gives_another_engine(both_ways, monkeypatch):
    @strategy
    def by_global(view):
        return view.legal_plays()[CHOICE]

    before = both_ways(daifugo.simulate, "federation", by_global, games=40)
    monkeypatch.setitem(globals(), "CHOICE", -1)
    assert both_ways(daifugo.simulate, "federation", by_global, games=40) != before


def test_only_a_table_that_would_repay_the_compiling_gets_an_engine(monkeypatch):
    monkeypatch.delenv("DAIFUGO_SPECIALISE", raising=False)
    short, medium, long, twice, search = (engine("random", blind_cards=n) for n in range(5))
    work = [
        Work(short, 2_000_000, 2),
        Work(medium, 3_000_000, 2),
        Work(long, 3_000_000, 12),
        *[Work(twice, 2_000_000, 2)] * 2,
        Work(search, 10_000, 40_000),
    ]
    assert engines._worthwhile(work, idle_core=True) == [medium, long, twice]
    assert engines._worthwhile(work, idle_core=False) == [long]


def test_a_run_changes_engine_between_parts(monkeypatch, tmp_path, engines_used, compilers):
    how = {"games": 360_000, "seed": 1, "workers": 1, "options": {"blind_cards": 5}}
    monkeypatch.setenv("DAIFUGO_SPECIALISE", "never")
    expected = daifugo.simulate("federation", "random", **how).games()

    monkeypatch.setenv("DAIFUGO_SPECIALISE", "auto")
    monkeypatch.setenv("DAIFUGO_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(engines, "SECONDS_WITH_NO_IDLE_CORE", 0)
    monkeypatch.setattr(engines, "SECONDS_WITH_IDLE_CORE", 0)
    play = Batch.play

    def play_and_wait(*arguments):
        table = play(*arguments)
        compilers[0].wait()
        return table

    monkeypatch.setattr(Batch, "play", play_and_wait)
    engines_used.clear()
    assert daifugo.simulate("federation", "random", **how).games().equals(expected)
    general = engines.GENERAL_ENGINE.address
    assert [engine == general for engine in engines_used] == [True, False, False]

    # The next run finds it in the cache, and a damaged file is only compiled again.
    daifugo.simulate("federation", "random", **how | {"games": 4})
    assert len(compilers) == 1
    path = engine("random", blind_cards=5).path
    path.write_bytes(path.read_bytes()[:-1])
    monkeypatch.delitem(specialiser._loaded, path)
    assert engine("random", blind_cards=5).load() == 0


def test_the_end_of_a_run_ends_the_compiling(monkeypatch, tmp_path, compilers):
    special = engine("random", blind_cards=6)
    monkeypatch.setenv("DAIFUGO_SPECIALISE", "auto")
    monkeypatch.setenv("DAIFUGO_CACHE_DIR", str(tmp_path))
    with engines.specialising_meanwhile([Work(special, 10**9, 2)], idle_core=True):
        assert compilers[0].poll() is None
    assert compilers[0].returncode not in (None, 0)


def test_a_cache_that_cannot_be_written_stops_only_a_run_that_insists(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    work = [Work(engine("random", blind_cards=7), 10**9, 2)]
    monkeypatch.setenv("DAIFUGO_CACHE_DIR", str(tmp_path / "file" / "cache"))
    monkeypatch.setenv("DAIFUGO_SPECIALISE", "auto")
    with engines.specialising_meanwhile(work, idle_core=True):
        assert engines.fastest(work[0].engine) == engines.GENERAL_ENGINE.address
    monkeypatch.setenv("DAIFUGO_SPECIALISE", "always")
    with pytest.raises(daifugo.DaifugoError, match="no engine could be compiled into"):
        engines.specialising_meanwhile(work, idle_core=True).__enter__()


def test_a_misspelt_mode_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("DAIFUGO_SPECIALISE", "alway")
    with pytest.raises(
        daifugo.InputError, match=r"DAIFUGO_SPECIALISE 'alway'\. Did you mean 'always'"
    ):
        daifugo.simulate("federation", "random", games=4, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
