"""`montecarlo`: its determinizations, its exact search and its policies."""

import copy
import random
from collections import Counter

import pytest
from hypothesis import given, settings

import daifugo
import reference
from daifugo.sim.compiler.jit import subroutine
from daifugo.sim.compiler.records import allocate
from daifugo.sim.engine import entry_points
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.records.notation import cards_text, parse_cards, parse_play
from daifugo.sim.rules.sampling import random_rules
from daifugo.strategies import count, find, highest_rank, holds, lowest_rank, naturals, without
from daifugo.strategies.api import contract
from daifugo.strategies.search import determinization, endgame
from helpers import EXAMPLES, decision, figure, seeds

pytestmark = pytest.mark.filterwarnings("ignore:The network uses the weights")


@subroutine
def sample_hidden_hands(sampled, sessions, players, seat):
    sampled[0].state.table = sessions[0].state.table
    players[seat].hand = sessions[0].state.hands[seat]
    determinization.sample_hidden_hands(sampled[0], players[seat])


@subroutine
def solve(frames, sessions, players, unseen):
    frames[0].state = sessions[0].state
    return endgame.solve(frames, players[frames[0].state.table.turn], unseen, 100_000)


@settings(max_examples=150)
@given(seeds)
def test_a_determinization_fits_all_that_was_seen(seed):
    rng = random.Random(seed)
    rules = random_rules(rng).model_copy(update={"reseat_every": 0, "reseat_by_place": False})
    seating = Seating(rules, [find("random")] * rules.players)
    sampled, seats = allocate(determinization.World), range(rules.players)
    seating.session.seated[: rules.players] = seats
    seating.session.places[: rules.players] = places = rng.sample(
        range(1, rules.players + 1), rules.players
    )
    entry_points.deal_later_game(seating.sessions, seating.players, seed)
    state = seating.session.state
    actions = {action for effect in rules._effects_in_force for action in effect.action}
    while state.table.playing:
        seat = state.table.turn
        sample_hidden_hands(sampled, seating.sessions, seating.players, seat)
        me, hands = seating.players[seat], sampled[0].state.hands[: rules.players].tolist()
        assert hands[seat] == state.hands[seat]
        assert list(map(count, hands)) == [count(state.hands[s]) for s in seats]
        cards = Counter(
            card for hand in (*hands, state.table.played) for card in cards_text(hand).split()
        )
        assert cards <= Counter(reference.deck(rules)) and cards["JK"] == rules.jokers

        partner = places.index(rules.players + 1 - places[seat])
        if me.gave and not actions & {"give", "bomb", "go_out"}:
            assert holds(
                hands[partner], naturals(without(me.gave, state.table.played + hands[seat]))
            )
            others = naturals(without(hands[partner], me.gave))
            if (
                places[seat] < places[partner]
                and naturals(me.got)
                and others
                and not rules.cataclysm
                and rules.tribute == "strongest"
            ):
                assert highest_rank(others) <= lowest_rank(naturals(me.got))
        entry_points.try_turn(seating.sessions, seating.ask(), True)


def can_force(referee, seat, goal):
    """Whether `seat` can force its way to `finish[goal]`, by minimax on the reference."""
    if referee.finish:
        return referee.finish[goal] == seat
    if len(referee.out) > goal:
        return referee.out[goal] == seat
    results = []
    for play in referee.legal():
        after = copy.deepcopy(referee, {id(referee.rules): referee.rules})
        after.take({"play": play})
        results.append(can_force(after, seat, goal))
        if results[-1] == (referee.turn == seat):
            break
    return results[-1]


@settings(max_examples=80)
@given(seeds)
def test_an_ending_is_solved_as_the_reference_solves_it(seed):
    rng = random.Random(seed)
    rules = daifugo.rules(rng.choice(["federation", "house", "uecda"]), players=3)
    cards = rng.sample([card for card in reference.deck(rules) if card != "C4"], 7)
    hands = [["C4"], cards[:4], cards[4:]]
    referee, seating = (
        reference.Referee(rules, hands, None, 0),
        Seating(rules, [find("random")] * 3),
    )
    seating.session.state.hands[:3] = [parse_cards(" ".join(hand)) for hand in hands]
    entry_points.begin(seating.sessions, seating.players, False, 0)
    entry_points.try_turn(seating.sessions, parse_play("C4"), False)
    referee.take({"play": "C4"})
    frames = allocate(endgame.Frame, endgame.MAX_DEPTH)
    result = solve(frames, seating.sessions, seating.players, endgame.OPEN_HANDS)
    assert result == (endgame.WON if can_force(referee, 1, 1) else endgame.LOST)


def test_a_proof_holds_against_every_defence_under_any_rules():
    frames, proofs = allocate(endgame.Frame, endgame.MAX_DEPTH), 0
    for seed in range(300):
        rng = random.Random(seed)
        rules = contract.without_revealing_effects(random_rules(rng))
        if rules.players > 4:
            continue
        cards = rng.sample(reference.deck(rules), 2 * rules.players + 2)
        hands = [cards[-4:], *(cards[2 * n : 2 * n + 2] for n in range(rules.players - 1))]
        seating = Seating(rules, [find("random")] * rules.players)
        held = [parse_cards(" ".join(hand)) for hand in hands]
        seating.session.state.hands[: rules.players] = held
        entry_points.begin(seating.sessions, seating.players, False, 0)
        if solve(frames, seating.sessions, seating.players, sum(held[1:])) == endgame.WON:
            proofs += 1
            assert can_force(reference.Referee(rules, hands, None, 0), 0, 0)
    assert proofs > 10


def test_a_forced_win_is_found_with_no_play_outs_and_a_foolish_policy():
    """Each play must be one that nobody can beat, and the 5 must come last."""
    others = "|H3 H4 HQ|D3 D4 DQ|C3 C4 CQ"
    player = "montecarlo:playouts=0,policy=random"
    assert decision(player, "S5 JK JK" + others, foul_joker="off", sequences=False) in (
        "JK JK",
        "S5 JK JK",
        "S5 JK",
    )
    assert decision(player, "S5 S8 H8" + others) in ("S8", "H8", "S8 H8")
    assert decision(player, "S4 S9|H5 H8|D6|C7", "S4") == "H8"
    # The network alone leads the 2, which the other joker could beat.
    for hand, wins in {"S5 S8 H2 JK": ("S8", "H2 JK"), "S6 H8 S2 JK": ("H8", "S2 JK")}.items():
        assert decision(player, hand + others) in wins
        assert decision("learned", hand + others) not in wins


def test_search_improves_on_its_policy():
    spec = "montecarlo:playouts=100,policy=greedy"
    report = daifugo.compare(spec, "greedy", games=480, seed=2)
    assert figure(report, "points_per_game", strategy=spec, field="greedy").low > 3


def test_any_strategy_can_be_the_policy_and_a_run_never_loads_it(cli):
    for n, policy in enumerate(
        [f"({EXAMPLES}/cautious.py:cautious:limit=9)", f"({EXAMPLES}/hasty.py:hasty)"]
    ):
        spec = f"montecarlo:playouts=4,policy={policy}"
        cli("simulate", "--strategy", spec, "--games", 4, "--seed", 1, "--out", n)
        assert daifugo.load(str(n)).manifest["arms"][0]["lineup"][0] == spec
        assert "name it again" in cli("replay", n, code=2).stderr
        assert "Place 1" in cli("replay", n, "--strategy", spec).stdout
    with pytest.raises(daifugo.InputError, match="plays out games itself"):
        find("montecarlo:policy=montecarlo")


def test_a_failing_policy_is_named_as_such():
    with pytest.raises(daifugo.StrategyError, match="play-out policy that answered illegally"):
        daifugo.simulate(strategy=find("montecarlo").using(policy=lambda view: 5), games=4)
