"""The review of a strategy's decisions."""

import json

import pytest

import daifugo
from daifugo import review
from daifugo.sim.runner.threads import StopFlag
from daifugo.strategies import PASS, count, find, lowest_cards, strategy, without
from daifugo.strategies.search.review import watch_games

SMALL = {"games": 24, "playouts": 64, "seed": 1, "workers": 1}
KINDS = ["lead", "follow", "pass", "exchange"]


def regrets(player, **request):
    frame = review(player, **{**SMALL, **request})
    return frame.set_index(frame.situation.fillna("all"))


def test_weaker_players_lose_more():
    lost = [regrets(name).estimate["all"] for name in ("random", "greedy", "expert")]
    assert lost == sorted(lost, reverse=True)


def plain(view):
    """Its largest play of its weakest cards."""
    plays = [play for play in view.legal_plays() if play != PASS]
    return min(plays, key=lambda play: (view.strength(play), -count(play)), default=PASS)


def test_a_planted_gift_is_found_in_the_exchange():
    """`heuristic` wins most games against `greedy`, so it often has a gift to choose."""
    heuristic = find("heuristic")

    @strategy(jit=False)
    def generous(view):
        return heuristic(view)

    @generous.give
    def best_cards(view, offered, number):
        return without(offered, lowest_cards(offered, count(offered) - number))

    request = {"field": "greedy", "games": 120, "playouts": 32}
    before, lost = regrets(heuristic, **request), regrets(generous, **request)
    assert (lost.estimate - before.estimate)[KINDS].idxmax() == "exchange"
    assert lost.estimate["exchange"] > 0.3 > before.estimate["exchange"]
    assert lost.low["exchange"] > before.high["exchange"]
    assert lost.estimate[KINDS].sum() == pytest.approx(lost.estimate["all"])
    assert "Python object" in lost.attrs["command"]


def test_planted_passes_are_found_among_the_late_passes():
    def timid(view):
        return plain(view) if view.leading or count(view.hand) > 4 else PASS

    before, lost = regrets(plain, field="greedy"), regrets(timid, field="greedy")
    added = lost.estimate - before.estimate
    assert added[KINDS].idxmax() == "pass"
    assert added[["opening", "middle", "endgame"]].idxmax() == "endgame"
    costliest = lost.attrs["costliest"]
    planted = [each["played"] == "pass" and len(each["hand"].split()) <= 4 for each in costliest]
    assert sum(planted) > len(costliest) / 2


@pytest.mark.parametrize("rules", ["federation", "uecda"])
def test_the_games_are_those_of_a_run(rules, tmp_path):
    chosen = daifugo.rules(rules, games_per_set=4)
    lineup = ["random", *["greedy"] * (chosen.players - 1)]
    run = daifugo.simulate(rules=chosen, strategy=lineup, games=40, seed=3, out=tmp_path / "run")
    watched = watch_games(chosen, [find(name) for name in lineup], 3, 10, StopFlag())
    assert [game.place for game in watched] == run.games()["place_0"].tolist()


def test_the_command_does_not_depend_on_the_workers(cli, tmp_path):
    words = ["review", "random", "--field", "greedy", "--games", 8, "--playouts", 16, "--seed", 2]
    alone = cli(*words, "--workers", 1, "--json").stdout
    assert cli(*words, "--workers", 3, "--json", "--html", "review.html").stdout == alone
    assert [row["by"] for row in json.loads(alone)][:2] == [{}, {"situation": "lead"}]
    assert "The costliest decisions" in (tmp_path / "review.html").read_text(encoding="utf-8")


def test_a_failing_strategy_is_named():
    with pytest.raises(daifugo.StrategyError, match=r"played illegally.*set 0, game 1"):
        regrets(lambda view: 12345)


def test_one_set_is_refused():
    with pytest.raises(daifugo.InputError, match="single set"):
        review("greedy", games=4)
