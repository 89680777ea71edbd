"""A copied or pickled game is a game of its own."""

import copy
import pickle

import pytest

import daifugo


@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_moves_alone(copied):
    rules = daifugo.rules("federation", ten_discard=True)
    game = daifugo.Game(rules, hands=["S4 ST H6 D7", "S5 SK H3", "D6 C3", "C7 D3"], first=0)
    game.play("S4")
    for _ in range(3):
        game.play("pass")
    before, other = (game.turn, game.top, game.hands, game.legal()), copied(game)
    assert (other.turn, other.top, other.hands, other.legal()) == before

    other.play("ST", discarded="D7")
    assert (other.turn, other.top, other.hands[0]) == (1, "ST", "H6")
    assert (game.turn, game.top, game.hands, game.legal()) == before
    game.play("ST", discarded="H6")
    assert (game.hands[0], other.hands[0]) == ("D7", "H6")
