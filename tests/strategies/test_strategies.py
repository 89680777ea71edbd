"""The built-in strategies, the helpers that they share, and the contract."""

import random
from functools import cache

import pytest
from hypothesis import given, settings

import daifugo
import reference
from daifugo import strategies as kit
from daifugo.sim.rules.sampling import random_rules
from daifugo.strategies import PASS, cards_text, check, find, parse_cards, strategy
from daifugo.strategies.api import contract
from helpers import EXAMPLES, decision, figure, seeds


@pytest.mark.parametrize(
    "spec",
    [
        *sorted(kit.available().keys() - {"montecarlo", "master"}),
        "master:playouts=12",
        "montecarlo:playouts=12",
        "counter:everything=true",
        f"{EXAMPLES}/cautious.py",
    ],
)
def test_every_strategy_keeps_the_contract(cli, spec):
    assert "is legal, reproducible and blind" in cli("strategies", "--check", spec).stdout


def test_the_contract_catches_each_kind_of_breach():
    hands = {}

    def peeker(view):
        hands[view.seat] = view.hand
        plays = view.legal_plays()
        known = view.plays_made > view.rules.players and sum(hands.values())
        return plays[hash(known) % len(plays)]

    def unseeded(view):
        return random.choice(view.legal_plays().tolist())

    def careless(view):
        return view.group(view.weakest(view.beaters)) if view.leading else PASS

    with pytest.raises(daifugo.StrategyError, match="not reproducible"):
        check(unseeded)
    with pytest.raises(daifugo.StrategyError, match=r"played illegally.*The rules were"):
        check(careless)
    with pytest.raises(
        daifugo.StrategyError, match="once the cards that it cannot see were shuffled"
    ):
        for seed in range(20):
            contract._check_blind(find(peeker), daifugo.rules(), random.Random(seed))


@pytest.mark.parametrize("rules", ["federation", "house"])
@pytest.mark.parametrize(
    ("better", "field", "games"),
    [
        ("greedy", "random", 800),
        ("heuristic", "greedy", 1600),
        ("counter", "heuristic", 240_000),
        ("learned", "heuristic", 1600),
    ],
)
def test_each_beats_a_field_of_the_one_before(rules, better, field, games):
    report = daifugo.compare(better, field, rules=rules, games=games, seed=2)
    points = daifugo.rules(rules).points
    even_share = sum(points) / len(points)
    assert figure(report, "points_per_game", strategy=better, field=field).low > even_share


def test_sensible_players_seldom_foul():
    assert figure(daifugo.simulate(games=8000, seed=2).report(), "foul_rate").high < 0.02


@pytest.mark.parametrize("player", ["greedy", "heuristic", "learned"])
@pytest.mark.filterwarnings("ignore:The network uses the weights")
def test_sensible_players_avoid_a_declared_foul(player):
    def fouls(lineup):
        rules = daifugo.rules(foul_jack=True)
        return daifugo.simulate(rules, lineup, games=4000, seed=2).games().foul_jack_count.mean()

    assert fouls(player) < fouls("random") / 5


OTHER_HANDS = "|H3 H4 HQ|D3 D4 DQ|C3 C4 CQ"


@pytest.mark.parametrize("player", ["greedy", "heuristic", "counter", "spoiler"])
@pytest.mark.parametrize(
    ("hands", "turns", "play"),
    [
        ("S5 S2" + OTHER_HANDS, [], "S2"),
        ("S5 S8" + OTHER_HANDS, [], "S8"),
        ("S5 JK" + OTHER_HANDS, [], "JK"),
        ("S5 H5 D9 C9 SJ HJ SK" + OTHER_HANDS, [], "S5 H5"),
        ("S5 S6|H2|D4|C4", ["S5"], "pass"),
        ("S5 S6|H9|D4|C4", ["S5"], "H9"),
    ],
)
def test_plain_sense(player, hands, turns, play):
    assert decision(player, hands, *turns) == play


@pytest.mark.parametrize("player", ["heuristic", "counter", "learned"])
@pytest.mark.filterwarnings("ignore:The network uses the weights")
def test_players_see_the_finishes_that_effects_bring(player):
    long_hand = "S3 H5 S6 S7 H7 D7 D9 CJ SK" + OTHER_HANDS
    assert decision(player, long_hand, lucky_seven=True) == "S7 H7 D7"
    effects = {"trap": {"ranks": ["9"], "action": ["discard", "foul"]}}
    assert decision(player, "S5 S6|H9 H4|D4|C4", "S5", effects=effects) == "pass"


def test_heuristic_plans():
    assert decision("heuristic", "S4 S5 S6 H9 DJ CK" + OTHER_HANDS) == "S4 S5 S6"
    fours = "S9 H9 D9 C9"
    assert decision("heuristic", f"{fours} S4 D5 H5 C6 S6" + OTHER_HANDS.replace("4", "K")) == fours
    assert decision("heuristic", f"{fours} SA HA SK" + OTHER_HANDS) != fours


def test_the_poorest_spoiler_fouls_where_that_topples_the_champion():
    position = ("S5 S6|H2|D4|C4|CK", "S5")
    poorest, third = [1, 5, 2, 3, 4], [1, 3, 2, 5, 4]
    assert decision("spoiler", *position, base="house", previous=poorest) == "H2"
    assert decision("spoiler", *position, base="house", previous=third) == "pass"
    assert decision("spoiler:foul=false", *position, base="house", previous=poorest) == "pass"


@cache
def fewest_plays(cards):
    """The fewest plays that shed the cards, by trying every split with the reference."""
    if not cards:
        return 0
    rules = daifugo.rules()
    plays = [*reference.groups(cards, rules), *reference.sequences(cards, rules, False)]
    rests = (tuple(c for c in cards if c not in p.cards) for p in plays if cards[0] in p.cards)
    return 1 + min(map(fewest_plays, rests))


def test_a_hand_is_split_into_the_fewest_plays():
    rng, splits = random.Random(1), []
    close_cards = [
        card
        for card in reference.deck(daifugo.rules(jokers=0))
        if card[1] in "456789" and card[0] != "C"
    ]

    def prober(view):
        cards = tuple(sorted(rng.sample(close_cards, rng.randint(1, 9))))
        splits.append((kit.plays_needed(view, parse_cards(" ".join(cards))), fewest_plays(cards)))
        return view.random_play()

    daifugo.simulate("federation", prober, games=4, seed=1)
    assert len(splits) > 100 and all(ours == fewest for ours, fewest in splits)


@settings(max_examples=25)
@given(seeds)
def test_could_beat_agrees_with_the_reference_and_leaves_no_trace(seed):
    rng = random.Random(seed)
    rules, seen = random_rules(rng).model_copy(update={"games_per_set": 1}), []

    @strategy(jit=False)
    def prober(view):
        play, unseen = view.random_play(), cards_text(view.unseen).split()
        cards = rng.sample(unseen, min(len(unseen), 8))
        seen.append((cards, view.could_beat(parse_cards(" ".join(cards)), play)))
        return play

    (record,) = daifugo.replay(daifugo.simulate(rules, prober, games=1, seed=seed, record=True))
    referee = reference.Referee(
        rules, [hand.split() for hand in record["hands"]], None, record["first"]
    )
    for turn in record["turns"]:
        play, asked = referee.legal()[turn["play"]], list(referee.legal()) != ["pass"]
        referee.take(turn)
        cards, could = seen.pop(0) if asked else ([], False)
        if play and referee.top and not referee.finish:
            leads = reference.leads(tuple(cards), rules, referee.reverse)
            assert could == any(map(referee.beats, leads))


@pytest.mark.parametrize("preset", ["federation", "house", "uecda"])
def test_what_the_exchange_reveals_is_true(preset):
    """So long as nobody gives a joker away, which the default answer does not."""
    claims = []

    def prober(view):
        if view.plays_made == 0:
            seats = [seat for seat in range(view.rules.players) if seat != view.seat]
            claims.append([seat for seat in seats if not kit.may_hold_joker(view, seat)])
        return view.random_play()

    options = {"games_per_set": 10, "later_lead": "diamond_three"}
    run = daifugo.simulate(preset, prober, games=80, options=options, seed=1, record=True)
    for record, jokerless_seats in zip(daifugo.replay(run, slice(None)), claims, strict=True):
        assert all("JK" not in record["hands"][seat] for seat in jokerless_seats)
    assert sum(map(len, claims)) > 20
