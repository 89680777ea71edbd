"""Reports and transcripts in Japanese."""

import re

import pytest

import daifugo
from daifugo.sim.language import in_language

CHEAP = ("--strategy", "greedy", "--games", 80, "--seed", 1, "--workers", 1, "--out", "run")


def test_a_report_has_a_count_column_and_game_names(cli):
    cli("simulate", *CHEAP, "--set", "suit_lock=partial", "--set", "eight_cut=false")
    text = daifugo.load("run").text(lang="ja")
    assert "回数" in text and "母数" not in text
    assert "=片縛り" in text and "=なし" in text
    assert "大富豪が次も1位" in text and "4位 大貧民" in text
    with in_language("ja"):
        assert "The champion wins again" in daifugo.load("run").text(lang="en")


def test_a_sweep_gives_values_by_their_game_names(cli):
    cli(
        "sweep",
        *CHEAP,
        "--vary",
        "suit_lock=partial,full",
        "--vary",
        "first_lead=seat,diamond_three",
    )
    text = daifugo.load("run").text(lang="ja")
    assert "片縛り → 両縛り" in text and "→ ダイヤの3" in text
    assert not re.search("partial|diamond_three", text.partition("再現するコマンド")[0])


@pytest.mark.parametrize(
    "command",
    [
        ["simulate"],
        ["study", "exchange"],
        ["study", "miyako-ochi"],
        ["sweep", "--vary", "later_lead=poorest,richest"],
    ],
)
def test_first_of_three_is_fugo(cli, command):
    cli(*command, *CHEAP, "--set", "players=3")
    text = daifugo.load("run").text(lang="ja")
    below_the_title = text.partition("\n")[2]  # The title may name the game, which is 大富豪.
    assert re.search("富豪の連覇率|貧民 → 富豪|富豪が次も1位", below_the_title)
    assert not re.search("大富豪|大貧民", below_the_title)


def test_a_transcript_follows_the_current_language(cli):
    cli("simulate", *CHEAP, "--set", "players=3")
    records = list(daifugo.replay("run", slice(None)))
    with in_language("ja"):
        text = "\n".join(map(daifugo.transcript, records))
    assert text.startswith("セット 0、ゲーム 1")
    assert all(word in text for word in ("パス", "8切り", "手札", " 富豪の都落ち"))
    assert set(re.findall("[a-z]{3,}", text)) == {"greedy"}
