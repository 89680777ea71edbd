"""A `Game` that is stepped by `ask` plays as a run does."""

import pickle

import pytest

import daifugo
from daifugo import Game
from daifugo.strategies import cards_text, count, lowest_cards, play_text, strategy

LOCAL = daifugo.rules("federation", seven_pass=True, ten_discard=True, queen_bomber=True)


@strategy(jit=False, memory=1)
def counting(view):
    """Every question so far, and every card that it has been handed, bears on its play."""
    view.memory[0] += 1
    plays = view.legal_plays()
    return plays[(view.memory[0] + view.gave + view.got + view.received) % 251 % len(plays)]


@counting.give
@counting.discard
def _cards(view, offered, number):
    view.memory[0] += count(offered)
    return offered - lowest_cards(offered, count(offered) - number)


def records_of(player, rules, folder):
    rules = daifugo.rules(rules, games_per_set=2)
    run = daifugo.simulate(rules, player, games=6, seed=3, record=True, workers=1, out=folder)
    return rules, list(daifugo.replay(run, range(3)))


def start(rules, record):
    keys = {"previous": record.get("previous"), "gave": record.get("gave")}
    return Game(rules, hands=record["dealt"], **keys)


@pytest.mark.parametrize(
    ("player", "rules"),
    [
        ("heuristic", "uecda"),
        ("heuristic", LOCAL),
        (counting, LOCAL),
        pytest.param("expert:member=0", "federation", marks=pytest.mark.thorough),
    ],
)
def test_stepping_by_ask_gives_a_strategy_its_own_games(player, rules, tmp_path):
    rules, records = records_of(player, rules, tmp_path / "run")
    for record in records:
        game = start(rules, record)
        for number, turn in enumerate(record["turns"]):
            # A pickle forgets what it was asked, so the strategy must catch up from the deal.
            asked = pickle.loads(pickle.dumps(game)) if number % 7 == 0 else game.copy()
            answer = game.ask(player)
            assert answer == game.ask(player) == asked.ask(player) == turn["play"]
            assert answer.passed_on == turn.get("passed_on", "")
            assert answer.discarded == turn.get("discarded", "")
            game.play(answer)
        assert game.finish == record["finish"]


def test_a_view_stays_as_it_was():
    game = Game(LOCAL, hands=["S7 H4 H5 D9", "S8 SK H3", "D6 C3", "C7 D3"], first=0)
    with pytest.raises(daifugo.InputError, match="does not allow that discarded"):
        game.play("S7", passed_on="H5", discarded="D9")
    game.play("S7", passed_on="H4")
    view = game.copy().view()
    legal = game.legal()
    game.play("SK")
    assert (view.seat, cards_text(view.hand), cards_text(view.received)) == (1, "H3 H4 S8 SK", "H4")
    assert [play_text(play) for play in view.legal_plays()] == legal


def test_the_repr_shows_the_position_and_a_finished_game_cannot_be_asked():
    game = Game(hands=["S4 JK", "S3 H5", "D6", "C7"])
    game.play("JK")
    assert repr(game) == (
        "<Game federation: seat 1 to follow JK, hands ['S4', 'S3 H5', 'D6', 'C7']>"
    )
    while not game.over:
        game.play(game.ask("random"))
    assert f"over, finish {game.finish}" in repr(game)
    for call in (game.view, lambda: game.ask("random")):
        with pytest.raises(daifugo.InputError, match="The game is over"):
            call()
