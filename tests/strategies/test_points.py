"""The players that learn or search go by the rules' points, whatever those are."""

import pytest

import daifugo
from daifugo.strategies.learning.rule_distance import normalised
from helpers import decision

LAST_IS_BEST = [0, 2, 4, 6]


@pytest.mark.parametrize("points", [[10_000, 1, 0, -1], [-10_000, 3, 10_000, 0]])
def test_points_that_are_far_apart_can_be_practised(points):
    options = {"points": points}
    practised = normalised(daifugo.rules(**options)).points
    assert daifugo.rules(points=practised).points == practised
    assert [each - practised[0] for each in practised] == [each - points[0] for each in points]
    run = daifugo.simulate(
        "federation", "expert:member=0,practice=256", options=options, games=4, seed=1
    )
    assert run.players().points.sum() == 4 * sum(points)


@pytest.mark.filterwarnings("ignore::daifugo.DaifugoWarning")
@pytest.mark.parametrize("player", ["montecarlo", "master:doubt=1000,trust=0"])
@pytest.mark.parametrize(("hand", "winner"), [("S8 S5", "S8"), ("S5 H5", "S5 H5")])
def test_a_search_takes_first_place_only_if_it_is_worth_the_most(player, hand, winner):
    hands = f"{hand}|S6|H7|D9"
    assert decision(player, hands) == winner
    assert decision(player, hands, points=LAST_IS_BEST) != winner


def test_expert_stays_in_when_the_last_place_is_worth_the_most():
    game = daifugo.Game(
        daifugo.rules(points=LAST_IS_BEST), hands=["S4 S6", "H7", "D9 DK", "C9 CK"], first=0
    )
    game.play("S4")
    assert game.ask("expert") == "pass"
