"""`expert` and `master`: the network's arithmetic, what it sees, and the deals that `master` imagines."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings

import daifugo
import reference
from daifugo.sim.compiler.jit import subroutine
from daifugo.sim.compiler.records import aligned_zeros, allocate, layout
from daifugo.sim.engine import entry_points
from daifugo.sim.engine.state import table_at
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.records.notation import cards_text, parse_cards, parse_play
from daifugo.sim.rules.sampling import random_rules
from daifugo.strategies import count, find, holds
from daifugo.strategies.builtin.master import searcher_at
from daifugo.strategies.learning import files, network, selfplay, trainer
from daifugo.strategies.learning import layout as rows
from daifugo.strategies.learning.moves import ENTRIES
from daifugo.strategies.learning.policy import Decision, evaluator_at
from daifugo.strategies.learning.weights import CORRECTION_ROWS, Parameters, combine, place_values
from daifugo.strategies.search.determinization import sample_hidden_hands
from daifugo.strategies.search.inference import gather_evidence, redeal_two_hands
from daifugo.strategies.search.rollouts import scratch_at
from helpers import figure, seeds

pytestmark = pytest.mark.filterwarnings("ignore:The network uses the weights")


@subroutine
def score_and_gradient(networks, decisions, gradient):
    """The score of move 0 of a decision. Its gradient is added to the matrix at that address."""
    net, decision = networks[0], decisions[0]
    moves, position, kept = decision.moves, decision.position_rows, decision.activations[0]
    network.run_first_layer(net, network.position_sum(net, position), moves, 0, 0, kept)
    score = network.run_later_layers(net, 1, kept)
    slopes = selfplay._backpropagate(net, gradient, 1, kept, 1.0)
    selfplay._add_to_position(gradient, position, slopes)
    selfplay._add_to_move(gradient, moves, 0, 0, slopes)
    return score


def scored(weights, used):
    """Of 39 rows, 20 are a position's and the rest a move's, which takes the last two away."""
    matrices, networks = network.Matrices(), allocate(network.Network)
    matrices.take(weights.astype(np.float32))
    matrices.attach(networks[0])
    decisions = aligned_zeros((1,), layout(Decision))
    position, moves = decisions["position_rows"], decisions["moves"]
    position["rows"][0, :20], position["count"] = used[:20], 20
    moves["rows"][0, : 19 * ENTRIES : ENTRIES], moves["ranks_changed"] = used[20:], 1
    gradient = aligned_zeros((rows.ROWS + 1, rows.WIDTH), np.float32)
    return score_and_gradient(networks, decisions, gradient.ctypes.data), gradient[:-1]


HOUSE = files.member(0).fixed_for(daifugo.rules("house"))
USED = np.random.default_rng(1).choice(range(rows.FIRST_FEATURE, rows.ROWS), 39, replace=False)


def test_the_score_and_its_gradient_are_those_of_the_formula():
    weights = np.rint(HOUSE.actor.base.astype(float) * network.UNIT) / network.UNIT

    def formula(w):
        first = np.maximum(w[USED[:37]].sum(0) - w[USED[37:]].sum(0), 0)
        outputs = w[rows.OUTPUT : rows.FIRST_FEATURE].reshape(-1, rows.SECOND_WIDTH)
        second = np.maximum(w[: rows.SECOND_WIDTH] @ first + outputs[network.BIAS], 0)
        return outputs[1] @ second + w[rows.SHORTCUT + 1] @ first

    score, gradient = scored(weights, USED)
    assert score == pytest.approx(formula(weights), abs=1e-3)

    # The direction only lowers hidden sums, so that one at exactly 0 stays switched off.
    direction = -np.random.default_rng(2).random(weights.shape)
    direction[USED[37:]] *= -1
    slope = (formula(weights + 1e-7 * direction) - formula(weights)) / 1e-7
    assert (gradient * direction).sum() == pytest.approx(slope, rel=1e-3)


def test_the_gradient_for_any_rules_is_that_of_the_summed_weights():
    random_numbers, parameters = np.random.default_rng(3), files.member(0).actor
    features = random_numbers.normal(0, 0.1, len(parameters.corrections)).astype(np.float32)
    of_weights = random_numbers.normal(size=parameters.base.shape).astype(np.float32)
    correction = np.zeros((CORRECTION_ROWS, rows.WIDTH), np.float32)

    def objective(parameters):
        weights = np.empty_like(parameters.base)
        combine(parameters, features, correction, weights)
        return (weights.astype(float) * of_weights).sum()

    objective(parameters)
    found = Parameters(*map(np.zeros_like, parameters))
    trainer._add_gradient(parameters, found, of_weights, correction, features)
    for name, numbers in parameters._asdict().items():
        step = random_numbers.normal(0, 0.1, numbers.shape).astype(np.float32)
        change = objective(parameters._replace(**{name: numbers + step})) - objective(parameters)
        assert (getattr(found, name) * step).sum() == pytest.approx(change, rel=1e-3)


def test_expert_sees_a_declared_effect_as_it_sees_the_built_in_one():
    twin = {"sequences": False}
    built_in = twin | {"jack_back": True}
    declared = twin | {"effects": {"mine": {"rank": "J", "action": "back"}}}
    by_name, by_declaration, without = (
        daifugo.simulate("house", "expert", games=200, seed=1, options=options).players()
        for options in (built_in, declared | {"jack_back": False}, twin | {"jack_back": False})
    )
    assert by_name.place.equals(by_declaration.place) and not by_name.place.equals(without.place)


@pytest.mark.parametrize("rank", "4579KA")
def test_expert_goes_out_by_bombing_its_last_cards(rank):
    rules = daifugo.rules("federation", queen_bomber=True)
    game = daifugo.Game(rules, hands=[f"SQ H{rank} D{rank}", "S6 SJ", "C6 CJ", "D6 DJ"], first=0)
    answer = game.ask("expert")
    assert (answer, answer.named) == ("SQ", rank)


def test_softened_weights_give_each_move_a_share_of_its_score():
    whole, quarter = (scored(each.actor.base, USED)[0] for each in (HOUSE, HOUSE.softened(0.25)))
    assert abs(whole) > 0.5 and quarter == pytest.approx(whole / 4, abs=0.05)


def test_expert_beats_learned():
    report = daifugo.compare("expert", "learned", games=16_000, seed=2)
    assert figure(report, "points_per_game", strategy="expert", field="learned").low > 3.1


def test_a_place_is_worth_its_points_and_those_that_follow():
    rules, stay = daifugo.rules(points=[6, 4, 2, 0]), np.eye(4)
    assert place_values(rules, stay, 3)[-1] == [18, 12, 6, 0]
    assert place_values(rules, stay[::-1], 2)[-1] == [6, 6, 6, 6]


@subroutine
def imagine(players, seat, deals):
    """Fill each row of `deals` with the hands of one of master's determinizations."""
    me = players[seat]
    searcher = searcher_at(me.parameters[1])
    scratch, evaluator = scratch_at(searcher.scratch), evaluator_at(searcher.evaluator)
    scratch.world.state.table = table_at(me.table)
    sample_hidden_hands(scratch.world, me)
    gather_evidence(searcher.evidence, scratch, evaluator, me)
    for deal in deals:
        for _ in range(10):
            redeal_two_hands(searcher.evidence, scratch, evaluator, me)
        for other in range(len(deal)):
            deal[other] = scratch.world.state.hands[other]


def imagined_deals(seating, number):
    state = seating.session.state
    seat, deals = state.table.turn, np.zeros((number, len(seating.players)), np.int64)
    seating.players[seat].hand = state.hands[seat]
    imagine(seating.players, seat, deals)
    return deals.tolist()


@settings(max_examples=40)
@given(seeds)
def test_masters_deals_are_possible_under_any_rules(seed):
    rules = random_rules(random.Random(seed))
    rules = rules.model_copy(update={"reseat_every": 0, "reseat_by_place": False})
    seats = range(rules.players)
    seating = Seating(rules, [find("master:playouts=0")] * rules.players)
    seating.session.seated[: rules.players] = seats
    seating.session.places[: rules.players] = [seat + 1 for seat in seats]
    entry_points.deal_later_game(seating.sessions, seating.players, seed)
    state = seating.session.state
    while state.table.playing:
        hands = imagined_deals(seating, 2)[-1]
        assert hands[state.table.turn] == state.hands[state.table.turn]
        assert list(map(count, hands)) == [count(state.hands[seat]) for seat in seats]
        cards = Counter(" ".join(map(cards_text, (*hands, state.table.played))).split())
        assert cards <= Counter(reference.deck(rules)) and cards["JK"] == rules.jokers
        assert entry_points.try_turn(seating.sessions, seating.ask(), True)


def test_master_believes_that_a_player_who_passed_could_not_follow():
    rules = daifugo.rules("president", players=3, pass_locks_out=True)
    seating = Seating(rules, [find("master")] * 3)
    state = seating.session.state
    hands = ("S9 H9 D3", "S4 H5", "D6 C7")
    state.hands[:3] = [parse_cards(hand) for hand in hands]
    entry_points.begin(seating.sessions, seating.players, False, 0)
    # Only four cards are unseen. A hand of both aces would have gone out on the pair of 9s.
    hidden = parse_cards("SA HA S4 H5")
    state.table.played = state.table.rules.deck - state.hands[0] - hidden
    for turn in ("S9 H9", "pass", "pass"):
        assert entry_points.try_turn(seating.sessions, parse_play(turn), False)
    deals = imagined_deals(seating, 600)
    aces_together = np.mean([any(holds(h, parse_cards("SA HA")) for h in deal) for deal in deals])
    assert aces_together < 0.1  # It is a third of all deals.


def test_master_searches_its_gift():
    def gifts(spec):
        seating = Seating(daifugo.rules(), [find(spec)] * 4)
        seating.session.seated[:4], seating.session.places[:4] = range(4), range(1, 5)
        for seed in range(12):
            entry_points.deal_later_game(seating.sessions, seating.players, seed)
            yield int(seating.session.state.gave[0])

    assert list(gifts("master:playouts=0")) == list(gifts("expert"))
    assert list(gifts("master:playouts=40,trust=0")) != list(gifts("expert"))
