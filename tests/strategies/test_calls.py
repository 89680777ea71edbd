"""Strategies that call other strategies."""

import cloudpickle
import pytest

import daifugo
from daifugo.sim.compiler.dependencies import fingerprint
from daifugo.strategies import check, count, find, lowest_cards, parse_cards, play_text, strategy
from helpers import EXAMPLES

LOCAL = daifugo.rules("federation", seven_pass=True, ten_discard=True, queen_bomber=True)
BOTH = pytest.mark.parametrize("jit", [True, False])
GREEDY, HEURISTIC = find("greedy"), find("heuristic")


def rows(player, rules=LOCAL, games=24):
    games = daifugo.simulate(rules, player, games=games, seed=5, workers=1).games()
    return games.drop(columns=[name for name in games if "strategy" in name]).to_dict("list")


def wrapper(inner, jit=True):
    inner = find(inner)

    @strategy(jit=jit)
    def wrapping(view):
        return inner(view)

    return wrapping


def counter(jit, step=1):
    @strategy(jit=jit, memory=1)
    def counting(view):
        view.memory[0] += step
        plays = view.legal_plays()
        return plays[view.memory[0] % len(plays)]

    return counting


@BOTH
@pytest.mark.parametrize(
    "spec",
    [
        "heuristic",
        "heuristic:joker=0.1,lead=9",
        "random",
        pytest.param("learned", marks=pytest.mark.thorough),
        pytest.param("montecarlo:playouts=8", marks=pytest.mark.thorough),
        pytest.param("expert:practice=256", marks=pytest.mark.thorough),
    ],
)
@pytest.mark.filterwarnings("ignore::daifugo.DaifugoWarning")
def test_a_wrapper_gives_the_rows_of_the_strategy_that_it_calls(spec, jit):
    assert rows(wrapper(spec, jit)) == rows(spec)


@BOTH
@pytest.mark.parametrize("inner_jit", [True, False])
def test_memories_are_apart_and_zeroed_however_deep(jit, inner_jit):
    inner, other = wrapper(counter(inner_jit), inner_jit), counter(inner_jit, step=3)

    @strategy(jit=jit, memory=2)
    def scribbling(view):
        if len(view.memory) != 2 or view.memory[0] != view.memory[1]:
            raise ValueError
        view.memory[:] = view.memory[0] + 7
        other(view)
        return inner(view)

    assert rows(scribbling) == rows(counter(inner_jit))


@BOTH
def test_a_caller_of_two_asks_one_of_them_for_its_choices(jit):
    @strategy(jit=jit)
    def either(view):
        return (GREEDY, HEURISTIC)[int(view.hand != 0)](view)

    assert rows(either) != rows("heuristic")

    def choose(view, offered, number):
        return HEURISTIC(view, offered, number)

    for question in (either.give, either.tribute, either.pass_on, either.discard, either.name_rank):
        question(choose)
    assert rows(either) == rows("heuristic")


@BOTH
def test_a_strategy_can_be_found_where_it_is_called(jit):
    @strategy(jit=jit)
    def direct(view):
        return find("heuristic:lead=9")(view)

    assert rows(direct) == rows("heuristic:lead=9")


def test_reading_a_strategys_attributes_is_not_calling_it():
    @strategy(jit=False)
    def reading(view):
        return view.legal_plays()[len(HEURISTIC.name) - 9]

    assert rows(reading) == rows(lambda view: view.legal_plays()[0])


def test_strategies_are_called_on_a_games_view():
    game = daifugo.Game(LOCAL, seed=2)
    players = [HEURISTIC, wrapper("heuristic"), wrapper("heuristic", jit=False)]
    while not game.over:
        answer = game.ask("heuristic")
        assert [play_text(each(game.view())) for each in players] == [answer] * 3
        game.play(answer)
    with pytest.raises(daifugo.InputError, match="a play is due"):
        HEURISTIC(daifugo.Game().view(), parse_cards("S3"), 1)
    with pytest.raises(daifugo.InputError, match="Call a strategy with"):
        HEURISTIC(game)


def test_the_digest_and_the_fingerprint_cover_the_strategy_that_is_called():
    inner = [
        "heuristic",
        "heuristic",
        "heuristic:lead=9",
        "greedy",
        counter(True),
        counter(True, 2),
    ]
    outer = [wrapper(each) for each in inner]
    prints = [fingerprint(each._code.functions["play"]) for each in outer]
    assert all(each.complete for each in prints)
    for values in ([each._digest for each in outer], prints):
        assert values[0] == values[1]
        assert len(set(values)) == len(inner) - 1
    assert (wrapper("expert")._members, wrapper("expert:member=2")._members) == (8, 1)
    assert not wrapper(counter(jit=False))._threads_help


def test_a_run_is_not_continued_with_another_inner_strategy(tmp_path):
    file, text = tmp_path / "mine.py", (EXAMPLES / "hoarder.py").read_text(encoding="utf-8")
    options = {"seed": 1, "workers": 1, "out": tmp_path / "run"}
    file.write_text(text, encoding="utf-8")
    daifugo.simulate("federation", file, games=8, **options)
    assert len(daifugo.simulate("federation", file, games=16, resume=True, **options).games()) == 16
    file.write_text(text.replace('"heuristic"', '"heuristic:patience=1"'), encoding="utf-8")
    with pytest.raises(daifugo.InputError, match="code"):
        daifugo.simulate("federation", file, games=24, resume=True, **options)


def test_a_caller_is_sent_to_a_cluster_whole():
    outer = wrapper(wrapper("heuristic:lead=9"), jit=False)
    sent = cloudpickle.loads(cloudpickle.dumps(outer))
    assert sent._digest == outer._digest
    assert rows(sent) == rows("heuristic:lead=9")


def test_the_example_keeps_the_contract():
    check(EXAMPLES / "hoarder.py", rule_sets=3)
    assert rows(EXAMPLES / "hoarder.py") != rows("heuristic")


def test_wrong_calls_are_explained():
    def failing(view):
        raise KeyError("inner")

    def unseated(view):
        return HEURISTIC.using(lead=view.seat + 20)(view)

    def too_early(view):
        return HEURISTIC(view, view.hand, 1)

    def giving(answer):
        player = wrapper("heuristic", jit=False)
        player.give(answer)
        return player

    cases = {
        "KeyError: 'inner' in failing": wrapper(failing),
        "a strategy that it calls answered illegally": wrapper(lambda view: 0),
        "outside the function": unseated,
        "a play is due": too_early,
        "no play is due": giving(lambda view, offered, number: HEURISTIC(view)),
        "must be offered": giving(
            lambda view, offered, number: HEURISTIC(view, lowest_cards(offered, 1), count(offered))
        ),
    }
    for message, player in cases.items():
        with pytest.raises(daifugo.StrategyError, match=message):
            rows(player)
