"""The environments for reinforcement learning play the very games that runs do."""

import copy
import hashlib
import pickle
import runpy
import sys
import tracemalloc
import zlib
from random import Random

import cloudpickle
import numpy as np
import pytest
from gymnasium.vector.utils import batch_space
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from pettingzoo.test import api_test, seed_test
from pettingzoo.utils.wrappers import TerminateIllegalWrapper

import daifugo
import reference
from daifugo import InputError, rl
from daifugo.rl.actions import PLAYS, action_of_legal
from daifugo.rl.observations import HIGH
from daifugo.sim.rules.sampling import random_rules
from daifugo.strategies import (
    PASS,
    cards_of,
    cards_text,
    count,
    find,
    is_sequence,
    join,
    parse_cards,
    play_text,
    rank_of,
    strategy,
)
from helpers import EXAMPLES

CARDS = [suit + rank for rank in "3456789TJQKA2" for suit in "SHDC"] + ["JK", "JK"]


def scrambled(seen):
    """A legal action that depends on every entry of the observation, and on nothing else."""
    legal = np.flatnonzero(seen["action_mask"])
    return legal[zlib.crc32(seen["observation"]) % len(legal)]


def each_scrambled(seen):
    rows = zip(*seen.values(), strict=True)
    return [scrambled(dict(zip(seen, row, strict=True))) for row in rows]


def same(first, second):
    return all(np.array_equal(first[key], second[key]) for key in first)


def points_by_set(run):
    """A row for each set, and a column for each player."""
    return run.players().pivot_table("points", "set", "player", aggfunc="sum").to_numpy()


def first_returns(envs, sets, seed):
    """The returns of the episodes that play the first `sets` sets, in their order."""
    seen, _ = envs.reset(seed=seed)
    playing, returns, finished = list(range(envs.num_envs)), [0] * envs.num_envs, set()
    while not finished >= set(range(sets)):
        seen, rewards, ended, truncated, _ = envs.step(each_scrambled(seen))
        assert envs.observation_space.contains(seen) and not truncated.any()
        for table, number in enumerate(playing):
            if number in finished:
                assert rewards[table] == 0 and not ended[table]
                playing[table] = len(returns)
                returns.append(0)
            returns[number] += rewards[table]
            finished |= {number} if ended[table] else set()
    return returns[:sets]


def test_the_numbering_and_the_layout_never_change():
    assert rl.__all__ == ["FIELDS", "NUM_ACTIONS", "action_of", "as_strategy", "observe", "play_of"]
    texts = [play_text(rl.play_of(action)) for action in range(rl.NUM_ACTIONS)]
    assert [rl.action_of(text) for text in texts] == list(range(9870))
    assert [action_of_legal(play) for play in PLAYS] == list(range(9870))
    starts = {0: "pass", 1: "S3", 196: "JK", 392: "JK JK", 588: "S3 JK=H3", 1550: "JK=S- S3"}
    assert {action: texts[action] for action in starts} == starts
    layout = [(name, field.start, field.stop) for name, field in rl.FIELDS.items()]
    assert hashlib.sha256(repr((texts, layout)).encode()).hexdigest()[:16] == "4c54ab8a875cc207"


def test_every_play_of_a_whole_deck_has_a_number():
    rng, numbered = Random(1), set()
    widest = daifugo.rules(joker_reading="declared", joker_past_end="both", sequence_min=2)
    for rules in (widest, *(random_rules(rng) for _ in range(12))):
        deck, others = sorted(reference.deck(rules), key="JK".__eq__), rules.players - 1
        for cards in (deck, deck[4:] + deck[:4], deck[:-2][::-1] + deck[-2:]):
            hands = [" ".join(cards[others:]), *cards[:others]]
            numbered |= set(map(rl.action_of, daifugo.Game(rules, hands=hands, first=0).legal()))
    assert len(numbered) > 9000


def expected_fields(view):
    """Each field, worked out from the view's public members."""

    def cards(held):
        names = cards_text(held).split()
        return [names.count(name) > (n == 53) for n, name in enumerate(CARDS)]

    def by_seat(value, missing=0):
        players = view.rules.players
        return [value((view.seat + n) % players) if n < players else missing for n in range(8)]

    def played_by(seat):
        total = 0
        for n in range(view.plays_made):
            if view.past_seat(n) == seat:
                total = join(join(total, cards_of(view.past_play(n))), view.past_discard(n))
        return cards(total)

    top, own = view.top, ("hand", "unseen", "gave", "got", "passed_on", "received")
    flags = ("rank_locked", "revolution", "reversed", "backwards")
    methods = ("cards_left", "is_playing", "has_passed", "place", "previous_place")
    return {
        **{name: cards(getattr(view, name)) for name in own},
        **{name: [getattr(view, name)] for name in flags},
        **{name: by_seat(getattr(view, name)) for name in methods},
        "top": cards(cards_of(top)),
        "top_size": np.arange(16) == count(top),
        "top_rank": np.arange(2, 18) == (rank_of(top) if top != PASS else None),
        "top_suits": [suit in play_text(top) for suit in "SHDC"],
        "top_is_sequence": [is_sequence(top)],
        "locked_suits": [view.is_locked(suit) for suit in range(4)],
        "games_left": [view.rules.games_per_set - view.game],
        "owner": by_seat(lambda seat: seat == view.owner),
        "played_by": np.ravel(by_seat(played_by, cards(0))),
    }


@pytest.mark.parametrize("seed", range(16))
def test_env_shows_what_a_view_knows_with_the_engines_legal_plays(seed):
    rules, shown = random_rules(Random(seed)), []

    @strategy(jit=False)
    def watcher(view):
        seen = rl.observe(view)
        shown.append((seen, sorted(view.legal_plays()), expected_fields(view)))
        return rl.play_of(scrambled(seen))

    run = daifugo.simulate(rules, watcher, games=rules.games_per_set, seed=seed, workers=1)
    env = daifugo.env(rules, choices=lambda view: PASS)  # It makes the default choices.
    env.reset(seed=seed)
    returns = dict.fromkeys(env.agents, 0)
    for agent in env.agent_iter():
        seen, reward, ended, _, _ = env.last()
        returns[agent] += reward
        if not ended:
            from_view, legal, fields = shown.pop(0)
            assert same(seen, from_view) and (seen["observation"] <= HIGH).all()
            assert sorted(PLAYS[seen["action_mask"] == 1]) == legal
            for name, field in rl.FIELDS.items():
                assert np.array_equal(seen["observation"][field], fields[name]), name
        env.step(None if ended else scrambled(seen))
    assert not shown and list(returns.values()) == list(points_by_set(run)[0])


@pytest.mark.parametrize("preset", daifugo.presets())
def test_pettingzoos_own_tests_pass(preset):
    api_test(daifugo.env(preset), num_cycles=100)
    seed_test(lambda: daifugo.env(preset), num_cycles=50)


@pytest.mark.parametrize("seed", range(5))
def test_shuffling_hidden_cards_changes_no_observation(seed):
    rng, changes = Random(seed), 0
    rules = random_rules(rng)
    env = daifugo.env(rules)
    env.reset(seed=seed)
    while not any(env.terminations.values()):
        for observer in {env.agent_selection, rng.choice(env.agents)}:
            seen, other = env.observe(observer), copy.deepcopy(env._tables)
            session, number = other.first_session, env.agents.index(observer)
            state, own_seat = session.state, list(session.seated).index(number)
            hidden = cards_text(state.table.rules.deck - state.table.played - state.hands[own_seat])
            pile = rng.sample(hidden.split(), len(hidden.split()))
            for seat in set(range(rules.players)) - {own_seat}:
                hand = parse_cards(" ".join(pile.pop() for _ in range(state.table.counts[seat])))
                changes += hand != state.hands[seat]
                state.hands[seat] = state.dealt[seat] = state.exchanged[seat] = hand
                state.gave[seat] = hand
            state.able_to_follow, session.deck = rng.getrandbits(8), 0
            state.passed_on[:] = [0] * len(state.passed_on)
            assert same(other.observe(number), seen)
            assert seen["action_mask"].any() == (observer == env.agent_selection)
        env.step(scrambled(env.last()[0]))
    assert changes


@strategy(jit=False, memory=1)
def remembering(view):
    view.memory[0] += 1 + count(view.received) + view.got % 7 + view.random_below(3)
    return view.legal_plays()[view.memory[0] % len(view.legal_plays())]


@remembering.give
def _highest(view, offered, number):
    return parse_cards(" ".join(cards_text(offered).split()[-number:]))


@pytest.mark.parametrize(
    ("options", "opponents", "choices"),
    [
        ({}, ["random", "counter", "expert:member=2"], "heuristic"),
        (
            {"seven_pass": True, "queen_bomber": True},
            [remembering, "random", rl.as_strategy(scrambled, choices=remembering)],
            "random",
        ),
        ({"reseat_every": 1}, ["greedy"] * 3, remembering),
    ],
)
def test_vector_env_plays_the_sets_of_a_run(options, opponents, choices):
    lineup = [rl.as_strategy(scrambled, choices=choices), *opponents]
    run = daifugo.simulate("federation", lineup, options=options, games=80, seed=5, workers=1)
    envs = daifugo.vector_env("federation", 7, opponents, options=options, choices=choices)
    assert first_returns(envs, 20, seed=5) == list(points_by_set(run)[:, 0])


def test_a_set_in_which_the_agent_has_no_turn_still_pays():
    rules = daifugo.rules(players=2, blind_cards=45, games_per_set=1)
    lineup = [rl.as_strategy(scrambled), "greedy"]
    run = daifugo.simulate(rules, lineup, games=60, seed=1, workers=1)
    masks = daifugo.vector_env(rules, 60, "greedy").reset(seed=1)[0]["action_mask"]
    assert not masks[:, 1:].any(axis=1).all()
    returns = first_returns(daifugo.vector_env(rules, 3, "greedy"), 60, seed=1)
    assert returns == list(points_by_set(run)[:, 0])


def test_a_seed_repeats_and_no_seed_goes_on():
    envs, one = daifugo.vector_env("uecda", 4, "random"), daifugo.vector_env("uecda", 1, "random")
    first, later = envs.reset(seed=3)[0], envs.reset()[0]
    assert same(envs.reset(seed=3)[0], first) and not same(first, later)
    in_turn = [one.reset(seed=None if n else 3)[0]["observation"][0] for n in range(8)]
    assert np.array_equal(in_turn, np.vstack([first["observation"], later["observation"]]))
    assert not same(*(daifugo.vector_env("uecda", 4, "random").reset()[0] for _ in range(2)))


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda each: pickle.loads(cloudpickle.dumps(each))]
)
def test_copies_and_the_arrays_handed_out_stand_alone(clone):
    envs = daifugo.vector_env("federation", 3, ["random", "counter", remembering])
    seen, _ = envs.reset(seed=1)
    for _ in range(15):
        seen = envs.step(each_scrambled(seen))[0]
    other, handed_out, copies = clone(envs), [seen], []
    for _ in range(30):
        copies.append(copy.deepcopy(handed_out[-1]))
        handed_out.append(envs.step(each_scrambled(handed_out[-1]))[0])
    del envs
    for before, kept, after in zip(handed_out, copies, handed_out[1:], strict=False):
        assert same(before, kept) and same(other.step(each_scrambled(before))[0], after)


def test_a_refused_step_changes_nothing():
    envs, twin = (daifugo.vector_env("federation", 3, "random") for _ in range(2))
    with pytest.raises(daifugo.DaifugoError, match="reset"):
        envs.step([0, 0, 0])
    good = each_scrambled(envs.reset(seed=1)[0])
    for bad, message in [
        ([*good[:2], 9869], r"9869 \(JK=C- .*table 2"),
        ([*good[:2], 9870], "from 0 to 9,869"),
        ([*good[:2], -1], "from 0 to 9,869"),
        (good[:2], "each of 3 tables"),
        ([0.5] * 3, "an integer"),
        ([[0], 0, 0], "an integer"),
    ]:
        with pytest.raises(InputError, match=message):
            envs.step(bad)
    twin.reset(seed=1)
    assert same(envs.step(good)[0], twin.step(good)[0])


def test_the_libraries_wrappers_work():
    env = TerminateIllegalWrapper(daifugo.env(render_mode="ansi"), illegal_reward=-1)
    env.reset(seed=1)
    mover = env.agent_selection
    assert f"[]\n> {mover}: " in env.render()
    with pytest.raises(InputError, match=r"\(pass\) is not legal"):
        env.unwrapped.step(0)
    env.last()
    env.step(0)
    assert env.rewards[mover] == -1 and all(env.terminations.values())

    envs = RecordEpisodeStatistics(daifugo.vector_env("federation", 1, "random"))
    seen, info = envs.reset(seed=1)
    while not info:
        seen, *_, info = envs.step(each_scrambled(seen))
    assert list(info["episode"]["r"]) == first_returns(envs.unwrapped, 1, seed=1)


def test_a_failing_opponent_is_named_and_a_reset_recovers():
    failures = [ZeroDivisionError()]

    def fragile(view):
        if view.game == 2 and failures:
            raise failures.pop()
        return view.random_play()

    envs = daifugo.vector_env("federation", 4, ["greedy", fragile, "greedy"])
    with pytest.raises(daifugo.StrategyError, match=r"fragile raised ZeroDivisionError.*game 2"):
        first_returns(envs, 4, seed=1)
    with pytest.raises(daifugo.DaifugoError, match="reset"):
        envs.step([0] * 4)
    assert len(first_returns(envs, 4, seed=1)) == 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: daifugo.vector_env("uecda", 0), "n must"),
        (lambda: daifugo.vector_env("uecda", 10**9), "65,536"),
        (lambda: daifugo.vector_env("uecda", 1, ["greedy"] * 5), "for 4 opponents"),
        (lambda: daifugo.vector_env("uecda", 99, strategy(jit=False, memory=2**20)(id)), "tables"),
        (lambda: daifugo.env(choices=["greedy"]), "one strategy"),
        (lambda: daifugo.env(render_mode="rgb_array"), "render_mode"),
        (lambda: daifugo.env().reset(seed=-1), "seed"),
        (lambda: tables(2).reset(seed=[1]), "each of 2 tables"),
        (lambda: tables(2).reset(seed=[1, "x"]), "seed must"),
        (lambda: tables(2).reset(options={"mask": 1}), "only option"),
        (lambda: tables(2).reset(options={"reset_mask": [0, 1]}), "True or False"),
        (lambda: rl.action_of("S3 H4"), "not a play"),
        (lambda: rl.play_of(-1), "action"),
        (lambda: rl.observe(None), "View"),
        (lambda: rl.as_strategy(find("greedy")), "policy"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_missing_extra_is_named(monkeypatch):
    for library in ("gymnasium", "pettingzoo"):
        monkeypatch.setitem(sys.modules, library, None)
    for call in (daifugo.env, lambda: daifugo.vector_env("uecda", 1)):
        with pytest.raises(InputError, match=r"\[rl\]"):
            call()


def test_an_agent_is_known_by_its_weights_and_its_choices():
    def agent(weight, choices="greedy"):
        weights = np.array([weight])
        return rl.as_strategy(lambda seen: weights[0], choices=choices)

    assert agent(1)._describe() == agent(1)._describe()
    assert agent(2)._describe() != agent(1)._describe() != agent(1, "random")._describe()
    sent = pickle.loads(pickle.dumps(rl.as_strategy(scrambled)))
    assert sent._describe() == rl.as_strategy(scrambled)._describe()


def test_the_example_learns_to_beat_random(monkeypatch):
    monkeypatch.setattr("sys.argv", ["train_agent.py", "15"])
    report = runpy.run_path(str(EXAMPLES / "train_agent.py"))["report"]
    agent, random, _ = report[report.metric == "points_per_game"].itertuples()
    assert agent.by["strategy"] == "agent" and agent.low > random.high + 0.5


def row(seen, table):
    return {key: value[table] for key, value in seen.items()}


def steps_seen(envs, seen, steps=150):
    """Every observation from here on, with an axis for the step and one for the table."""
    history = [seen["observation"]]
    for _ in range(steps):
        seen = envs.step(each_scrambled(seen))[0]
        history.append(seen["observation"])
    return np.array(history)


def tables(count):
    return daifugo.vector_env("federation", count, "random")


@pytest.mark.parametrize("seed", [None, 7, [5, None, 9]])
def test_np_random_seed_repeats_the_episodes(seed):
    envs, other = tables(3), tables(3)
    first = steps_seen(envs, envs.reset(seed=seed)[0])
    assert np.array_equal(steps_seen(other, other.reset(seed=envs.np_random_seed)[0]), first)


def test_a_list_seeds_each_table_as_if_it_were_alone():
    envs, one = tables(3), tables(1)
    together = steps_seen(envs, envs.reset(seed=[8, 2, 8])[0])
    assert envs.np_random_seed == (8, 2, 8)
    for table, seed in enumerate([8, 2, 8]):
        assert np.array_equal(steps_seen(one, one.reset(seed=seed)[0])[:, 0], together[:, table])


@pytest.mark.parametrize("seed", [4, [4, 5, 6]])
def test_reset_mask_resets_only_its_tables(seed):
    envs, options = tables(3), {"reset_mask": np.array([False, True, False])}
    with pytest.raises(daifugo.DaifugoError, match="reset"):
        envs.reset(options=options)
    steps_seen(envs, envs.reset(seed=[1, 2, 3])[0], 10)
    twin, fresh = copy.deepcopy(envs), tables(3).reset(seed=seed)[0]
    seen, untouched = envs.reset(seed=seed, options=options)[0], twin.reset(options=options)[0]
    assert same(row(seen, 1), row(fresh, 1)) and not same(row(seen, 1), row(untouched, 1))
    assert np.array_equal(steps_seen(envs, seen)[:, ::2], steps_seen(twin, untouched)[:, ::2])


def test_a_table_that_is_not_reset_keeps_its_observation():
    envs = tables(2)
    before = envs.step(each_scrambled(envs.reset(seed=1)[0]))[0]
    after = envs.reset(options={"reset_mask": np.array([True, False])})[0]
    assert same(row(before, 1), row(after, 1)) and not same(row(before, 0), row(after, 0))


@pytest.mark.parametrize(("rules", "opponent"), [("federation", "greedy"), ("uecda", "expert")])
def test_a_table_takes_under_12_kb(rules, opponent):
    small = daifugo.vector_env(rules, 2, opponent)
    for space in (small.observation_space, copy.deepcopy(small.observation_space)):
        assert space == batch_space(small.single_observation_space, 2)
        assert space.contains(space.sample())
    tracemalloc.start()
    try:
        daifugo.vector_env(rules, 4000, opponent)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4000 * 12_000


def test_single_env_passes_gymnasiums_checker_and_plays_the_sets_of_a_run():
    from gymnasium.utils.env_checker import check_env

    check_env(daifugo.single_env("house", "random"), skip_render_check=True)
    single, returns = daifugo.single_env("federation", "greedy"), []
    for episode in range(5):
        seen, total, ended = single.reset(seed=None if episode else 5)[0], 0, False
        while not ended:
            action = scrambled(
                {"observation": seen, "action_mask": single.action_masks().astype(np.int8)}
            )
            seen, reward, ended, _, info = single.step(action)
            total += reward
            assert info["was_legal"]
        returns.append(total)
    run = daifugo.simulate("federation", [rl.as_strategy(scrambled), "greedy*3"], games=20, seed=5)
    assert returns == list(points_by_set(run)[:, 0])
    single.reset()
    assert not single.step(np.flatnonzero(~single.action_masks())[0])[4]["was_legal"]
    with pytest.raises(InputError, match="An action is a whole number"):
        single.step(-1)
