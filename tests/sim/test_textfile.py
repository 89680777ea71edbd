"""A text file gives the same text however it was saved, even if it is tiny or its Japanese is late."""

import gzip
import os
import threading
from contextlib import suppress
from itertools import product

import pytest

import daifugo
from daifugo import InputError, rules
from daifugo.sim.rules.spelling import plain
from daifugo.sim.textfile import read_lines, read_text

TINY = [
    "jokers=1",
    "革命=0",
    "人数=5",
    "都落ち=なし",
    "階段=無",
    "縛り=片",
    "８切り＝なし",
    "救急車＝有",
    "base=連盟",
    "ベース=ハウス",
    "砂嵐=on",
    "得点=[3,2,1,0]",
    "# ①高\njokers = 1",
    'base = "house"\njokers = 2',
    "# 地元のルールです。みんなで決めました\n都落ち = なし",
]
# In UTF-16 with no BOM, these have too few letters for chardet to be sure of.
TOO_TINY = {
    "革命=0",
    "人数=5",
    "階段=無",
    "縛り=片",
    "８切り＝なし",
    "救急車＝有",
    "得点=[3,2,1,0]",
}
ENCODINGS = ["utf-8", "cp932", "euc_jis_2004", "utf-16-le", "utf-16-be"]
SAVED = [("", name) for name in ENCODINGS] + [
    ("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
]


@pytest.mark.parametrize(("bom", "encoding"), SAVED)
def test_tiny_rule_files(tmp_path, bom, encoding):
    file = tmp_path / "mine.toml"
    for text, newline, ending in product(TINY, ["\n", "\r\n", "\r"], ["", "\n"]):
        file.write_bytes((bom + text + ending).replace("\n", newline).encode(encoding))
        if text in TOO_TINY and encoding.startswith("utf-16") and not bom:
            with suppress(InputError):  # It may be refused, but must not give other rules.
                assert rules(file) == rules(**dict([plain(text).split("=")]))
        else:
            assert read_text(file, 1000) == text + ending


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_ctrl_z_at_the_end_is_dropped(tmp_path, encoding):
    (file := tmp_path / "mine.toml").write_bytes("都落ち = false\r\n\x1a".encode(encoding))
    assert read_text(file, 1000) == "都落ち = false\n"


@pytest.mark.parametrize(("bom", "encoding"), SAVED)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_large_file_whose_first_japanese_comes_late(tmp_path, bom, encoding, pack):
    lines = [f'{{"rules": "federation", "game": {n}}}' for n in range(12_000)]
    lines[11_000] = '{"rules": "連盟"}'
    (file := tmp_path / "games").write_bytes(pack((bom + "\r\n".join(lines)).encode(encoding)))
    assert list(read_lines(file, 100)) == list(enumerate(lines, 1))


@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "euc-jp"])
@pytest.mark.parametrize("before", [*range(8186, 8194), *range(16_378, 16_386), 65_533])
def test_japanese_across_the_end_of_a_block(tmp_path, encoding, before):
    for start in ("", "都落ち"):
        text = start + "#" * before + "連盟\n"
        (file := tmp_path / "mine.toml").write_bytes(text.encode(encoding))
        assert read_text(file, 200_000) == text


def test_a_line_that_is_too_long_is_named(tmp_path):
    (file := tmp_path / "games").write_text("short\n\n" + "long" * 100_000)
    with pytest.raises(InputError, match="line 3 is too long"):
        list(read_lines(file, 100))


@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "euc-jp", "utf-16"])
@pytest.mark.parametrize(
    "name", ["王様", "キング切り", "まくら", "俺ルール", "ダブルキングクリアー"]
)
def test_a_name_is_read_right(tmp_path, encoding, name):
    text = f'[effects."{name}"]\nranks = "K"\naction = "clear"\n'
    (file := tmp_path / "mine.toml").write_bytes(text.encode(encoding))
    assert rules(file).effects[0].name == name


@pytest.mark.parametrize("encoding", ["cp932", "euc-jp"])
def test_a_file_that_repeats_one_word_is_read_right(tmp_path, encoding):
    text = '{"play": "パス"}\n' * 2000
    (file := tmp_path / "games").write_bytes(text.encode(encoding))
    assert read_text(file, 100_000) == text


def test_half_width_kana_are_read_right(tmp_path):
    text = "ｼﾞｮｰｶｰ=1\n革命=なし\n"
    (file := tmp_path / "mine.toml").write_bytes(text.encode("cp932"))
    assert read_text(file, 1000) == text


def test_a_few_half_width_kana_alone_set_no_other_option(tmp_path):
    """Their Shift_JIS bytes are also kanji in EUC-JP, so the file may be refused."""
    (file := tmp_path / "mine.toml").write_bytes("ｼﾞｮｰｶｰ=1".encode("cp932"))
    try:
        assert rules(file) == rules(jokers=1)
    except InputError as error:
        assert "mine.toml" in str(error)


def test_a_name_that_only_windows_has_is_read_right(tmp_path):
    (file := tmp_path / "mine.toml").write_bytes("# ①髙\njokers = 1".encode("cp932"))
    assert read_text(file, 1000) == "# ①髙\njokers = 1"


def test_a_file_in_no_known_encoding_is_refused_by_name(tmp_path):
    (file := tmp_path / "mine.toml").write_bytes("jokers = 1 # café\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"encoding of .*mine\.toml is unclear"):
        rules(file)


needs_pipes = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="There are no named pipes.")


@needs_pipes
@pytest.mark.parametrize("read", [rules, daifugo.verify, daifugo.strategies.find])
def test_a_pipe_with_no_writer_and_a_device_are_refused(tmp_path, monkeypatch, read):
    monkeypatch.setattr("daifugo.sim.textfile._WRITER_SECONDS", 0.01)
    os.mkfifo(pipe := tmp_path / "pipe.py")
    (device := tmp_path / "device.py").symlink_to(os.devnull)
    for path in (pipe, device):
        with pytest.raises(InputError, match=f"{path.name}.* not (a|an ordinary) file"):
            read(path)


@needs_pipes
def test_a_pipe_is_read_even_if_its_writer_comes_late(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Timer(0.1, pipe.write_text, ["jokers = 1"])
    writer.start()
    assert rules(pipe).jokers == 1
    writer.join()
