from random import Random

import pandas as pd
import pytest

import daifugo
from daifugo.sim.records.reading import Record
from daifugo.sim.records.verify import follow, start_of
from daifugo.sim.rules.sampling import random_rules
from daifugo.sim.runner import run as runner
from daifugo.stored import turns as turns_module

LOCAL_RULES = dict.fromkeys(
    ["seven_pass", "ten_discard", "queen_bomber", "five_skip", "nine_reverse", "cataclysm"], True
)
PLAYER = """
from daifugo.strategies import strategy

@strategy(jit=False)
def mine(view):
    return view.legal_plays()[{index}]
"""


def stepped_rows(run, columns):
    """The rows that come of stepping a `Game` through each of the run's records."""
    for record in daifugo.replay(run, slice(None)):
        checked = Record.model_validate(record)
        game = start_of(checked)
        for number, (turn, step) in enumerate(zip(record["turns"], checked.turns, strict=True), 1):
            seat = turn["seat"]
            row = {
                **record,
                **dict.fromkeys(["passed_on", "discarded", "named"], ""),
                "passed_to": None,
                **turn,
                "turn": number,
                "player": record["players"][seat],
                "strategy": record["strategies"][seat],
                "hand": game.hands[seat],
                "top": game.top or "clear",
                "reversed": game.reversed,
                "legal_plays": len(game.legal()),
                "events": " ".join(turn.get("events", [])),
                "place": record["finish"].index(seat) + 1,
            }
            yield {name: row[name] for name in columns}
            follow(game, step)


def assert_agrees_with_the_records(play):
    plain, recorded = play(record=False), play(record=True)
    turns = plain.turns()
    pd.testing.assert_frame_equal(turns, recorded.turns())
    assert turns.fillna({"top": "clear"}).to_dict("records") == [*stepped_rows(recorded, turns)]
    return turns


@pytest.mark.parametrize("preset", daifugo.presets())
@pytest.mark.parametrize("options", [{}, LOCAL_RULES], ids=["plain", "local"])
def test_turns_agree_with_the_records(monkeypatch, preset, options):
    monkeypatch.setattr(turns_module, "GAMES_AT_A_TIME", 8)
    options = {**options, "games_per_set": 4}
    turns = assert_agrees_with_the_records(
        lambda record: daifugo.simulate(
            preset, "random", games=12, options=options, seed=1, workers=1, record=record
        )
    )
    assert "arm" not in turns
    if "seven_pass" in options:
        assert (turns[["passed_on", "discarded", "named"]] != "").any().all()


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.filterwarnings("ignore:.* changes nothing")
def test_turns_agree_under_random_rules(seed):
    rules = daifugo.rules(random_rules(Random(seed)), games_per_set=3)
    assert_agrees_with_the_records(
        lambda record: daifugo.simulate(rules, "random", games=6, seed=1, workers=1, record=record)
    )


@pytest.mark.parametrize(
    "command",
    [
        "study exchange --strategy random",
        "study first-player --strategy random",
        "compare greedy --field random",
        "sweep --vary players=3,5 --strategy random",
    ],
)
def test_the_arms_of_a_study_agree_too(cli, command):
    def play(record):
        words = [*command.split(), "--set", "games_per_set=3", "--games", 24, "--seed", 2]
        cli(*words, "--workers", 1, "--out", record, *["--record"] * record)
        return daifugo.load(str(record))

    assert assert_agrees_with_the_records(play).arm.nunique() > 1


def test_sets_can_be_chosen_across_parts_and_too_many_are_refused(monkeypatch):
    monkeypatch.setattr(runner, "ROWS_PER_PART", 256)
    run = daifugo.simulate("federation", "greedy", games=600, seed=1, workers=1)
    turns = pd.concat(run.iter_turns(), ignore_index=True)
    assert turns.groupby(["set", "game"]).size().tolist() == run.games().turns.tolist()
    wanted = turns[turns.set.between(10, 69)].reset_index(drop=True)
    monkeypatch.setattr(turns_module, "MAX_TURNS", len(wanted))
    pd.testing.assert_frame_equal(run.turns(range(10, 70)), wanted)
    with pytest.raises(daifugo.InputError, match="iter_turns"):
        run.turns(range(10, 71))
    with pytest.raises(daifugo.InputError, match="None of these sets"):
        run.turns([])


def test_a_users_strategy_must_be_named_again_and_unchanged(cli, tmp_path):
    (tmp_path / "mine.py").write_text(PLAYER.format(index=0))
    (tmp_path / "other.py").write_text(PLAYER.format(index=-1))
    run = daifugo.simulate("federation", "mine.py:mine", games=4, seed=1)
    with pytest.raises(daifugo.InputError, match="name it again"):
        run.iter_turns()
    assert len(run.turns(strategy="mine.py:mine")) == run.games().turns.sum()
    with pytest.raises(daifugo.DaifugoError, match="no longer gives the stored result"):
        run.turns(strategy="other.py:mine")


def test_replay_keeps_one_arm_or_one_game(cli):
    cli("compare", "greedy", "--field", "random", "--games", 64, "--seed", 1, "--out", "run")
    records = list(daifugo.replay("run", range(2)))
    wanted = [record for record in records if record["arm"] == 1 and record["game"] == 2]
    assert len(wanted) == 2
    assert list(daifugo.replay("run", range(2), arm=1, game=2)) == wanted
    shown = cli("replay", "run", "--arm", 1, "--game", 2).stdout
    assert shown == daifugo.transcript(wanted[0]) + "\n\n"
    for wrong in ({"arm": 99}, {"game": 0}, {"game": 99}):
        with pytest.raises(daifugo.InputError, match=next(iter(wrong))):
            daifugo.replay("run", **wrong)
