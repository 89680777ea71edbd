"""`--lang` and DAIFUGO_LANG reach help, errors and notes, wherever they come from."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from rich.cells import cell_len

from daifugo.cli import main
from daifugo.sim.language import current_language, in_language_everywhere


@pytest.mark.parametrize(
    ("command", "code", "japanese"),
    [
        ("--lang ja --help", 0, "コマンド:"),
        ("--help --lang=ja", 0, "使い方:"),
        ("--lang ja simulate --help", 0, "[必須]"),
        ("simulate --help --lang 日本語", 0, "セット単位"),
        ("simulate --lang ja", 2, "エラー: 必須のオプションがありません"),
        ("simulate --gams 3 --lang ja", 2, "というオプションはありません"),
        ("simulate --seed x --lang ja", 2, "'--seed' の値が正しくありません"),
        ("simulat --lang ja", 2, "というコマンドはありません"),
        ("rules --lang ja", 0, "日本大富豪連盟"),
        ("rules hose --lang ja", 2, "エラー: プリセット 'hose' は見つかりません"),
        ("rules --set jokers=3 --lang ja", 2, "0〜2"),
        ("rules --set jokers=1 --set points=1,0 --lang ja", 2, "points=1,0: points の要素は 2 個"),
        (
            "rules --set 革命=なし --set 革命枚数=3 --lang ja",
            0,
            "注意: revolution が「なし」のため",
        ),
        ("strategies --lang ja", 0, "合法手"),
    ],
)
def test_japanese_output(cli, command, code, japanese):
    assert japanese in cli(*command.split(), code=code).output
    assert cli("simulate", "--help").output.isascii()


@pytest.mark.parametrize("command", main.commands)
def test_japanese_help_fits_the_terminal(cli, command):
    lines = cli(command, "--help", "--lang", "ja").output.splitlines()
    assert lines[0].startswith("使い方:")
    assert max(map(cell_len, lines[1:])) <= 80


def test_the_option_overrides_the_variable_and_the_locale_is_ignored(cli, monkeypatch):
    monkeypatch.setenv("LANG", "ja_JP.UTF-8")
    assert cli("--help").output.startswith("Usage:")
    monkeypatch.setenv("DAIFUGO_LANG", "ja")
    assert cli("--help").output.startswith("使い方:")
    assert cli("--help", "--lang", "en").output.startswith("Usage:")


def test_an_unknown_language_is_refused(cli):
    assert "Unknown language 'fr'" in cli("rules", "--lang", "fr", code=2).stderr


def test_a_rule_file_is_the_same_in_both_languages(cli):
    assert cli("rules", "house", "--lang", "ja").stdout == cli("rules", "house").stdout


def test_the_language_holds_in_worker_threads():
    with ThreadPoolExecutor(1) as pool:
        with in_language_everywhere("ja"):
            assert pool.submit(current_language).result() == "ja"
        assert pool.submit(current_language).result() == "en"
