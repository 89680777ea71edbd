"""The engine against the reference, over random rules."""

import ctypes
import gzip
import json
import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.stats import chisquare

import daifugo
import reference
from daifugo.sim.compiler.jit import subroutine
from daifugo.sim.compiler.records import offset_of
from daifugo.sim.engine.bits import nth_card
from daifugo.sim.engine.cards import NATURALS
from daifugo.sim.engine.invariants import check_invariants
from daifugo.sim.engine.state import MAX_PLAYS, Player
from daifugo.sim.engine.streams import Stream
from daifugo.sim.records.notation import parse_play
from daifugo.sim.rules.sampling import random_rules
from daifugo.strategies import PASS, count, play_text, strategy
from helpers import RECORDS, python, seeds, stacked_hands


@subroutine
def check(sessions):
    check_invariants(sessions[0].state)


def test_the_invariants_notice_a_card_in_two_hands():
    game = daifugo.Game("federation", seed=1)
    check(game._sessions)
    game._state.hands[0] = game._state.hands[1]
    with pytest.raises(AssertionError, match="a card is in two places"):
        check(game._sessions)


@pytest.mark.parametrize("name", ["uecda.jsonl.gz", "presets.jsonl.gz"])
def test_the_reference_agrees_with_outside_records(name):
    for line in gzip.decompress((RECORDS / name).read_bytes()).splitlines()[::3]:
        record = json.loads(line)
        rules = daifugo.rules(record["rules"], unbeatable_clears=False)  # They have those passes.
        assert reference.referee(rules, record).finish == record["finish"]


@settings(max_examples=150)
@given(seeds)
def test_runs_follow_the_reference(seed):
    rules = random_rules(random.Random(seed))
    run = daifugo.simulate(rules, "random", games=rules.games_per_set, seed=seed, record=True)
    rows = run.games().to_dict("records")
    records = list(daifugo.replay(run, legal=True))
    whole_deck = Counter(reference.deck(rules))
    blind = {
        reference.text((whole_deck - Counter(" ".join(record["dealt"]).split())).elements())
        for record in records
    }
    assert len(blind) == 1, "the blind cards stay for the set"
    assert len((cards := blind.pop()).split()) == rules.blind_cards and "JK" not in cards

    for before, record in pairwise(records):
        reference.check_seats(rules, before, record)
    last_leaders = [-1, *(record["first"] for record in records[:-1])]
    for row, record, last_leader in zip(rows, records, last_leaders, strict=True):
        judge = reference.referee(rules, json.loads(json.dumps(record)), last_leader)
        assert sorted(record["finish"]) == list(range(rules.players))
        assert row["turns"] == len(record["turns"])
        assert Counter(" ".join(record["dealt"]).split()) == judge.all_cards()
        events = Counter(event for turn in record["turns"] for event in turn.get("events", ()))
        for column in (column for column in row if column.endswith("_count")):
            assert row[column] == events[column.removesuffix("_count")]
        toppler = -1 if judge.toppled_by is None else record["players"][judge.toppled_by]
        assert row["toppled_by"] == toppler


@settings(max_examples=800)
@given(seeds)
def test_stacked_positions_follow_the_reference(seed):
    rng = random.Random(seed)
    rules = random_rules(rng)
    hands = stacked_hands(rules, rng)
    previous = rng.choice([None, rng.sample(range(1, rules.players + 1), rules.players)])
    first = rng.randrange(rules.players)
    game = daifugo.Game(rules, hands=list(map(" ".join, hands)), previous=previous, first=first)
    judge = reference.Referee(rules, hands, previous, first)
    while not game.over:
        legal = sorted(game.legal())
        assert (game.turn, legal) == (judge.turn, sorted(judge.legal()))
        assert game._must_pass() == (legal == ["pass"])
        turn = {"play": rng.choices(legal, [len(play.split()) ** 2 for play in legal])[0]}
        judge.take(turn, rng)
        game.play(**turn)
        check(game._sessions)
        assert game.hands == list(map(reference.text, judge.hands))
    assert (game.finish, game.fouled, game.fell) == (judge.finish, judge.fouled, judge.fell)


@settings(max_examples=40)
@given(seeds)
def test_the_check_accepts_exactly_the_listed_plays(seed):
    rng = random.Random(seed)
    rules, checked = random_rules(rng), []
    lenient = [daifugo.rules("uecda"), daifugo.rules("federation")]

    @strategy(jit=False)
    def prober(view):
        legal = view.legal_plays().tolist()
        hand = daifugo.strategies.cards_text(view.hand).split()
        plays = [
            p
            for r in lenient
            for p in (*reference.groups(hand, r), *reference.sequences(hand, r, False))
        ]
        near = [play ^ 1 << rng.randrange(63) for play in legal for _ in range(3)]
        for play in (*[parse_play(str(p)) for p in plays], *near, *legal, PASS, 0, -1, view.hand):
            checked.append(view.is_legal(play) == (play in legal))
        checked.append(len(set(legal)) == len(legal) and legal != [PASS])
        return view.random_play()

    daifugo.simulate(rules.model_copy(update={"games_per_set": 1}), prober, games=1, seed=seed)
    assert checked and all(checked)


def test_no_hand_has_more_plays_than_the_buffer_holds():
    """More cards never mean fewer leads, and these rules allow every reading."""
    rules = daifugo.rules("uecda", jokers=2, sequence_min=2)
    whole_deck = reference.deck(rules)
    leads = [*reference.groups(whole_deck, rules), *reference.sequences(whole_deck, rules, False)]
    assert 8000 < len(leads) < MAX_PLAYS - 1  # The listing writes one past its end.
    game = daifugo.Game(rules, hands=[" ".join(whole_deck[4:]), *whole_deck[:4]], first=0)
    judge = reference.Referee(rules, [whole_deck[4:]], None, 0)
    assert sorted(game.legal()) == sorted(judge.legal())


def test_nothing_overruns_a_buffer_or_breaks_an_invariant():
    script = (
        "import random, daifugo\nfrom daifugo.sim.rules.sampling import random_rules\n"
        "for seed in range(300):\n"
        "    rules = random_rules(random.Random(seed))\n"
        "    daifugo.simulate(rules, 'random', games=240, seed=seed, record=seed < 30)\n"
        "print('done')"
    )
    checks = {"NUMBA_BOUNDSCHECK": 1, "DAIFUGO_CHECK_INVARIANTS": 1}
    assert python("-c", script, **checks).stdout == "done\n"


@given(seeds)
def test_nth_card(seed):
    cards = random.Random(seed).getrandbits(56) & NATURALS
    bits = [1 << bit for bit in range(56) if cards >> bit & 1]
    assert [nth_card(cards, n) for n in range(count(cards))] == bits


def test_a_first_run_on_another_processor(tmp_path):
    """It says that it compiles, leaves other strategies alone, and plays the same games.

    Such a processor picks a card, and tests all the hands at once, with other instructions.
    """
    script = (
        "import sys, daifugo\nfrom numba.core import event\n"
        "with event.install_recorder('numba:compile') as seen:\n"
        "    daifugo.simulate('uecda', 'random', games=500, seed=1, out=sys.argv[1], progress=True)\n"
        "print(*{each.data['dispatcher'].py_func.__module__ for _, each in seen.buffer})"
    )
    elsewhere = {"NUMBA_CPU_NAME": "generic", "DAIFUGO_CACHE_DIR": tmp_path / "cache"}
    result = python("-c", script, tmp_path / "run", **elsewhere)
    assert "Compiling" in result.stderr
    compiled = {module.rpartition(".")[2] for module in result.stdout.split()}
    assert compiled & set(daifugo.strategies.available()) == {"random"}
    here = daifugo.simulate("uecda", "random", games=500, seed=1)
    assert daifugo.load(tmp_path / "run").games().equals(here.games())


@settings(max_examples=60)
@given(seeds)
def test_each_legal_play_is_drawn_by_exactly_one_number(seed):
    """With a uniform number, that makes the draw exactly uniform."""
    rules, matched = random_rules(random.Random(seed)), []

    @strategy(jit=False)
    def loaded_dice(view):
        legal = view.legal_plays().tolist()
        ready = view._address + offset_of(Player, "stream") + offset_of(Stream, "ready")
        # Two draws for each play: if too few or too many were counted, they would fall unevenly.
        drawn = []
        for n in range(2 * len(legal)):
            ctypes.c_uint64.from_address(ready).value = ((2 * n + 1) << 62) // len(legal)
            drawn.append(view.random_play())
        matched.append(drawn[::2] == drawn[1::2] and sorted(drawn[::2]) == sorted(legal))
        return view.random_play()

    daifugo.simulate(rules.model_copy(update={"games_per_set": 2}), loaded_dice, games=2, seed=seed)
    assert matched and all(matched)


@pytest.mark.parametrize("preset", ["federation", "uecda"])
def test_a_random_play_is_uniform_over_the_legal_plays(preset):
    """Every list length and kind of play comes up, and the chi-squared tests are pooled."""
    statistic = freedom = 0

    @strategy(jit=False)
    def sampler(view):
        nonlocal statistic, freedom
        legal = view.legal_plays().tolist()
        drawn = Counter(view.random_play() for _ in range(40 * len(legal)))
        assert sorted(map(play_text, drawn)) == sorted(map(play_text, legal))
        statistic += chisquare(list(drawn.values())).statistic
        freedom += len(legal) - 1
        return view.random_play()

    daifugo.simulate(preset, sampler, games=12, options={"games_per_set": 4}, seed=1)
    assert freedom > 2000
    assert abs(statistic - freedom) < 3.5 * np.sqrt(2 * freedom)


def test_every_card_is_as_likely_in_every_seat():
    run = daifugo.simulate(
        "federation", "random", games=40_000, options={"games_per_set": 1}, seed=1
    )
    players = run.players()
    held = players.dealt.to_numpy()[:, None] >> np.arange(52) & 1
    counts = np.array([held[players.seat == seat].sum(axis=0) for seat in range(4)])
    assert chisquare(counts.ravel()).pvalue > 0.001
    assert chisquare(players.groupby(["player", "seat"]).size()).pvalue > 0.001
    both_jokers = (players.dealt.to_numpy() >> 53).mean()
    assert both_jokers == pytest.approx(13 * 12 / (52 * 51), abs=0.002)


def test_the_deal_starts_at_the_champion_and_seats_change_on_time():
    players = daifugo.simulate("uecda", "random", games=300, seed=1).players()
    players["cards"] = players.dealt.map(int.bit_count)
    for _, game in players[players.game > 1].groupby(["set", "game"]):
        champion = game.seat[game.previous_place == 1].item()
        assert list(game.cards) == [11 if (s - champion) % 5 < 3 else 10 for s in game.seat]
    moved = players.seat != players.groupby(["set", "player"]).seat.shift()
    assert set(players.game[moved]) == set(range(1, 101, 3))
