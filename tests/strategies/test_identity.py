"""Different code is never taken for the same strategy."""

import functools
import pickle
import shutil
from dataclasses import dataclass

import cloudpickle
import numpy as np
import pytest

import daifugo
from daifugo.sim.compiler import dependencies
from daifugo.strategies import find, strategy
from daifugo.strategies.api.lookup import find_all
from helpers import EXAMPLES, ROOT, figure, python


@dataclass
class Agent:
    index: int
    calls: int = 0

    def choose(self, view):
        self.calls += 1
        plays = view.legal_plays()
        return plays[self.index % len(plays)]

    def __call__(self, view, *rest, note=None):
        return self.choose(view)


def make(agent):
    def play(view):
        return agent.choose(view)

    return play


def ask(view, agent):
    return agent.choose(view)


def specs(*given):
    return [player.spec for player in find_all(given)]


WRAPPERS = {
    "play": make,
    "choose": lambda agent: agent.choose,
    "Agent": lambda agent: agent,
    "ask": lambda agent: functools.partial(ask, agent=agent),
    "<lambda>": lambda agent: functools.partial(lambda own, view: own.choose(view), agent),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_two_models_in_one_wrapper_are_two_players(name):
    wrap, first, second = WRAPPERS[name], Agent(0), Agent(-1)
    lineup = [wrap(first), wrap(second), wrap(first), "greedy"]
    run = daifugo.simulate(strategy=lineup, games=8, seed=1)
    assert run.manifest["arms"][0]["lineup"] == [name, f"{name}#2", name, "greedy"]
    assert first.calls and second.calls


def test_a_comparison_and_a_sweep_play_both_closures():
    first, second = Agent(0), Agent(-1)
    report = daifugo.compare([make(first)], make(second), games=64, seed=1)
    row = figure(report, "points_per_game", strategy="play", field="play#2")
    assert row.low < row.high
    second.calls = 0
    daifugo.sweep(
        vary={"jokers": [1, 2]}, strategy=make(first), challenger=make(second), games=8, seed=1
    )
    assert second.calls


def test_only_what_is_known_to_be_one_player_is_one():
    one, equal = Agent(0), Agent(0)
    assert specs(one, equal, one) == ["Agent", "Agent#2", "Agent"]
    play = make(one)
    assert specs(play, strategy(jit=False, memory=1)(play), play) == ["play", "play#2", "play"]
    assert specs(f"{EXAMPLES}/hasty.py", EXAMPLES / "hasty.py", f"{EXAMPLES}/hasty.py:hasty") == (
        [f"{EXAMPLES}/hasty.py:hasty"] * 3
    )
    first, second = find_all(["heuristic", find("heuristic")])
    assert first is second
    searchers = [find("montecarlo").using(policy=make(agent)) for agent in (one, equal, one)]
    assert specs(*searchers) == [f"montecarlo{n}:policy=play" for n in ("", "#2", "")]
    assert searchers[0]._command_spec is None
    assert pickle.loads(cloudpickle.dumps(find_all(searchers)[1])).name == "montecarlo#2"


def test_a_function_named_greedy_is_not_the_built_in():
    def greedy(view):
        return view.random_play()

    mine, built_in = find_all([greedy, "greedy"])
    assert (mine.spec, mine._command_spec) == ("greedy#2", None)
    assert (built_in.spec, built_in._command_spec) == ("greedy", "greedy")
    assert find(greedy)._command_spec is None


SOURCE = """
import collections, dataclasses, functools, pathlib, random, time
import numpy as np
from daifugo.strategies import strategy, count

MODEL = np.load(pathlib.Path(__file__).with_name("model.npy"))
STARTED, NOISE, NAMES = time.time(), random.Random(), {"a", "b", "c"}
CALLS, SEEN, LOG, VISITS = 0, {}, [], collections.defaultdict(int)

@dataclasses.dataclass(frozen=True, slots=True)
class Settings:
    shift: int

SETTINGS = Settings(shift=10)

@functools.lru_cache
def bonus(cards):
    return 20 * cards

class Base:
    def offset(self):
        return 30

class Brain(Base):
    def __init__(self):
        self.born, self.turns, self.memo, self.table = time.time(), 0, {}, {"x": [40]}

    @functools.cached_property
    def lazy(self):
        return 50

    def choose(self, view):
        self.turns += 1
        memo = self.memo
        memo[view.hand] = 1
        return 60 * view.game + self.offset() + self.table["x"][0] + self.lazy

BRAIN = Brain()

@strategy(jit=False, memory=2)
def mine(view):
    global CALLS
    import late
    CALLS += 1
    SEEN[view.hand] = SEEN.get(view.hand, 0) + VISITS[view.hand]
    LOG.append((NOISE.random(), len(NAMES)))
    total = BRAIN.choose(view) + bonus(count(view.hand)) + SETTINGS.shift + int(MODEL[0]) + late.N
    plays = view.legal_plays()
    return plays[total % len(plays)]
"""
EDITS = {
    "method": ("60 *", "61 *"),
    "inherited method": ("return 30", "return 31"),
    "lru_cache helper": ("20 *", "21 *"),
    "cached property": ("return 50", "return 51"),
    "dataclass value": ("shift=10", "shift=11"),
    "attribute": ("[40]", "[41]"),
    "memory": ("memory=2", "memory=3"),
    "model file": ("", ""),
    "late import": ("", ""),
}


def write(folder, edit=None):
    np.save(folder / "model.npy", [1 + (edit == "model file")])
    (folder / "late.py").write_text(f"N = {1 + (edit == 'late import')}")
    (folder / "mine.py").write_text(SOURCE.replace(*EDITS[edit]) if edit else SOURCE)
    return folder / "mine.py"


def code(spec):
    return find(spec)._describe()["code"]


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_strategy_cannot_continue_a_run(tmp_path, edit):
    how = {"seed": 1, "out": tmp_path / "run"}
    before = daifugo.simulate(strategy=write(tmp_path), games=8, **how).manifest
    assert code(write(tmp_path, edit)) != before["strategies"][0]["code"]
    with pytest.raises(daifugo.InputError, match="cannot be continued"):
        daifugo.simulate(strategy=tmp_path / "mine.py", games=16, resume=True, **how)
    run = daifugo.simulate(strategy=write(tmp_path), games=16, resume=True, **how)
    assert len(run.games()) == 16


def test_the_digest_is_not_moved_by_playing_or_by_the_process_or_the_folder(tmp_path):
    player = find(write(tmp_path))
    before = code(player)
    daifugo.simulate(strategy=player, games=4, seed=1)
    assert code(player) == before
    (tmp_path / "moved").mkdir()
    write(tmp_path / "moved").write_text(f"# A remark.\n{SOURCE}")
    script = "from daifugo.strategies import find; print(find('mine.py')._describe()['code'])"
    assert python("-c", script, cwd=tmp_path / "moved").stdout.strip() == before


JITTED = """
import enum, typing
from random import randint
import numba, numpy as np
from daifugo.strategies import strategy

class Mood(enum.IntEnum):
    CALM = 10

class Pair(typing.NamedTuple):
    low: int = 20

SCALE, FLAG, ROUND, TABLE = np.int32(30), True, np.floor, np.zeros(4, np.int64)

@numba.njit
def helper(n, step=40):
    "Says why."
    return n + step + Mood.CALM + Pair().low + SCALE + FLAG + int(ROUND(0.5)) + len(TABLE)

@strategy
def mine(view):
    return view.legal_plays()[helper(randint(0, 0)) % 1]
"""


def digests(folder, old="", new=""):
    """A strategy's digest in a stored run, and its key in the compile cache."""
    (folder / "mine.py").write_text(JITTED.replace(old, new))
    player = find(folder / "mine.py")
    key, complete = dependencies.fingerprint(player._code.functions)
    assert complete
    return code(player), key


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("CALM = 10", "CALM = 11"),
        ("int = 20", "int = 21"),
        ("np.int32(30)", "np.uint32(30)"),
        ("True", "1"),
        ("np.floor", "np.ceil"),
        ("4, np.int64", "4, np.float64"),
        ("step=40", "step=41"),
        ("n + step", "n - step"),
    ],
)
def test_an_edit_changes_both_the_digest_and_the_fingerprint(tmp_path, old, new):
    before, after = digests(tmp_path), digests(tmp_path, old, new)
    assert before[0] != after[0] and before[1] != after[1]


@pytest.mark.parametrize(
    ("old", "new"), [("    return", "    # A remark.\n\n    return"), ("Says why", "Says how")]
)
def test_a_comment_or_a_docstring_changes_neither(tmp_path, old, new):
    assert digests(tmp_path) == digests(tmp_path, old, new)


def test_the_digest_covers_jit_and_leaves_out_the_package(monkeypatch):
    from daifugo.strategies import cards_text

    def play(view):
        return len(cards_text(view.hand))

    before = code(play)
    assert code(strategy(play)) != before
    monkeypatch.setattr(cards_text, "__defaults__", (1,))
    assert code(play) == before


def test_numpy_is_a_library_wherever_it_is_installed(monkeypatch):
    def play(view):
        return np.argmax(np.ones(3))

    before = code(play)
    monkeypatch.setattr(dependencies, "_LIBRARY_FOLDERS", ())
    assert code(play) == before


@pytest.mark.parametrize("size", [3, 3000])
def test_the_digest_follows_a_table_whatever_its_order(size):
    def playing_by(table):
        return code(lambda view: table[view.hand, "lead"])

    table = {(n, "lead"): n / 7 for n in range(size)}
    assert playing_by(table) == playing_by(dict(reversed(table.items())))
    assert playing_by(table) != playing_by(table | {(2, "lead"): 0.5})


def test_the_weights_of_a_policy_are_part_of_the_searcher(tmp_path):
    def described(weights):
        shutil.copy(
            ROOT / "strategies" / "weights" / "format-1" / f"{weights}.npz", tmp_path / "mine.npz"
        )
        return find(f"montecarlo:policy=(learned:weights={tmp_path}/mine.npz)")._describe()

    assert described("house") == described("house") != described("uecda")


def test_a_change_that_the_digest_cannot_see_is_caught_by_playing_again(tmp_path):
    model = tmp_path / "model.txt"

    def play(view):
        return view.legal_plays()[int(model.read_text())]

    how = {"strategy": play, "seed": 1, "out": tmp_path / "run"}
    model.write_text("0")
    before = daifugo.simulate(games=8, **how).manifest["strategies"][0]["code"]
    model.write_text("-1")
    assert code(play) == before
    with pytest.raises(daifugo.DaifugoError, match="cannot be continued"):
        daifugo.simulate(games=16, resume=True, **how)
    model.write_text("0")
    assert len(daifugo.simulate(games=16, resume=True, **how).games()) == 16
