import json
import re
from pathlib import Path
from random import Random

import pytest
from click.testing import CliRunner

import daifugo
from daifugo.cli import main
from daifugo.sim.records.notation import cards_text, parse_cards, play_text
from daifugo.sim.rules.card_names import for_people
from daifugo.sim.rules.sampling import random_rules
from daifugo.strategies import strategy
from daifugo.terminal import answers
from daifugo.terminal.screen import Screen
from helpers import decision

AUTO = "auto\n" * 500
CHOICES = ["--set", "seven_pass=true", "--set", "ten_discard=true", "--set", "queen_bomber=true"]


@pytest.fixture
def play(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(typed, *words, code=0):
        common = ["play", "--seed", "1", "--set", "games_per_set=3", "--out", "games.jsonl"]
        result = CliRunner().invoke(main, [*common, *words], typed, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run


def saved():
    assert daifugo.verify("games.jsonl")
    return [json.loads(line) for line in Path("games.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("words", [[], CHOICES, ["--rules", "uecda", "--lang", "ja"]])
def test_following_the_hints_gives_the_games_of_a_run(play, cli, words):
    play("hint\nnonsense\nscores\n\nauto\n" * 200, *words)
    same_set = ("--strategy", "heuristic", "--seed", 1, "--set", "games_per_set=3", "--games", 3)
    cli("simulate", *same_set, "--out", "run", *words)
    for ours, theirs in zip(saved(), daifugo.replay("run"), strict=True):
        assert ours["strategies"][ours["players"].index(0)] == "human"
        assert ours | {"strategies": None} == theirs | {"strategies": None}


@pytest.mark.parametrize("seed", range(12))
def test_typing_each_hint_plays_a_set_under_any_rules(play, monkeypatch, seed):
    rules = random_rules(Random(seed))
    Path("rules.toml").write_text(daifugo.rule_file(rules), encoding="utf-8")
    lines = []

    def typed(prompt):
        assert len(lines) < 10_000, lines[-3:]
        last = lines[-1].partition("Hint from random: ")[2]
        return last.split(") ")[-1].removesuffix(" (foul)") or "hint"

    monkeypatch.setattr("builtins.input", typed)
    monkeypatch.setattr(Screen, "say", lambda _, text="", style="": lines.append(text))
    play("", "--rules", "rules.toml", "--strategy", "random", "--hint", "random")
    assert len(saved()) == 3
    assert [
        line for line in lines if re.search("Which do|No play in|not hold|cannot|must choose", line)
    ] == []


def test_the_scores_are_those_of_the_run(play):
    output = play(AUTO)
    run = daifugo.simulate(strategy="heuristic", games=3, seed=1, options={"games_per_set": 3})
    totals = run.players().eval("total = points + bonus").groupby("player").total.sum()
    listed = re.search("Scores  (.*)", output)[1].split(" | ")
    assert set(listed) == {f"{f'CPU{n}' if n else 'You'}: {total}" for n, total in totals.items()}


def test_every_play_is_told_once_and_cards_that_others_pass_on_stay_hidden(play):
    output = play(AUTO, *CHOICES)
    plays = [turn for game in saved() for turn in game["turns"] if turn["play"] != "pass"]
    told = re.findall(r"(?<!left)(?<!Scores)  (You|CPU\d): ((?!pass)[^(\n]+)(.*)", output)
    assert [cards.strip() for _, cards, _ in told] == [for_people(turn["play"]) for turn in plays]
    gifts = {(who == "You", "??" in notes) for who, _, notes in told if "passes on" in notes}
    assert gifts == {(True, False), (False, True)}


@pytest.mark.parametrize(("ending", "code"), [("quit", 0), (EOFError, 0), (KeyboardInterrupt, 130)])
def test_stopping_keeps_the_finished_games(play, monkeypatch, ending, code):
    prompts = []

    def typed(prompt):
        prompts.append(prompt)
        if not any("next game" in earlier for earlier in prompts[:-1]):
            return "auto"
        if isinstance(ending, str):
            return ending
        raise ending

    monkeypatch.setattr("builtins.input", typed)
    assert "Games saved in games.jsonl: 1" in play("", code=code)
    assert len(saved()) == 1
    assert "--overwrite" in play("", code=2)


def read(text, *turns):
    """The play that seat 0 makes by typing `text`, or the message that asks again."""
    messages = []

    @strategy(jit=False)
    def typist(view):
        try:
            messages.append(play_text(answers.read_play(text, view)))
        except daifugo.InputError as error:
            messages.append(str(error))
        return view.legal_plays()[0]

    decision(typist, "S3 S5 H5 DT SQ|S4 H6|D6 D7|C7 C9", *turns)
    return messages[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1", "S3"),
        ("5", "SQ"),
        ("10", "DT"),
        ("q", "SQ"),
        ("♥５", "H5"),
        ("5 5", "S5 H5"),
        ("パス", "You lead, so you cannot pass."),
        ("70", "No play in the list has the number '70'."),
        ("s4", "'s4' has a card that you do not hold."),
        ("3 q", "You cannot lead ♠3 ♠Q."),
        (",", "Type a play's number, or its cards: s5 h5, ♠10, kk, jk, pass."),
    ],
)
def test_a_play_is_a_number_or_cards(text, expected):
    assert read(text) == expected


def test_cards_that_cannot_follow_are_told_the_top_play():
    assert read("s5", "S3", "H6", "D7", "C9") == "♠5 cannot follow ♣9."


def test_a_choice_of_cards_must_be_clear_and_of_the_right_size():
    offered = parse_cards("S3 S5 H5 DT JK")
    for text, cards in {"3 10": "S3 DT", "55": "S5 H5", "joker ♥5": "H5 JK"}.items():
        assert cards_text(answers.read_choice(text, offered, 2, 2)) == cards
    assert answers.read_choice("パス", offered, 0, 2) == 0
    for text, message in {"3 5": "♠5 ♥5", "3": "must choose 2", "3 4": "Choose among"}.items():
        with pytest.raises(daifugo.InputError, match=message):
            answers.read_choice(text, offered, 2, 2)
