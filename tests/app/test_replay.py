import json

import pytest

import daifugo
from daifugo.sim.runner import run as runner

PLAYER = """
from daifugo.strategies import strategy

@strategy(jit=False)
def mine(view):
    return view.legal_plays()[{index}]
"""


@pytest.mark.parametrize("preset", daifugo.presets())
def test_stored_turns_and_playing_again_agree_and_verify(cli, tmp_path, monkeypatch, preset):
    monkeypatch.setattr(runner, "ROWS_PER_PART", 256)
    common = ("--rules", preset, "--set", "games_per_set=4", "--strategy", "random", "--seed", 1)
    cli("simulate", *common, "--games", 300, "--out", "plain")
    cli("simulate", *common, "--games", 300, "--out", "recorded", "--record")
    plain, recorded = (
        cli("replay", folder, "--sets", "62:66", "--format", "jsonl", "--legal").stdout
        for folder in ("plain", "recorded")
    )
    assert plain == recorded
    assert [json.loads(line)["set"] for line in plain.splitlines()][::4] == [62, 63, 64, 65]
    (tmp_path / "games.jsonl").write_text(plain)
    assert cli("verify", "games.jsonl").stdout == "All 16 records hold.\n"


def test_a_transcript_tells_the_whole_game(cli):
    cli("simulate", "--games", 40, "--seed", 1, "--out", "run")
    record = next(r for r in daifugo.replay("run", slice(None)) if r["fell"] is not None)
    text = cli("replay", "run", "--sets", record["set"]).stdout
    assert daifugo.transcript(record) in text
    lines = daifugo.transcript(record).splitlines()
    assert lines[0] == f"Set {record['set']}, game {record['game']}"
    assert sum(". Seat " in line for line in lines) == len(record["turns"])
    assert f"    gives  {record['gave'][0]}" in lines
    assert f"  Place 4: seat {record['fell']} (都落ち)" in lines


def test_a_changed_strategy_is_refused_unless_the_turns_were_stored(cli, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(PLAYER.format(index=0))
    cli("simulate", "--strategy", "mine.py:mine", "--games", 4, "--seed", 1, "--out", "plain")
    cli(
        "simulate",
        "--strategy",
        "mine.py:mine",
        "--games",
        4,
        "--seed",
        1,
        "--out",
        "kept",
        "--record",
    )
    original = cli("replay", "plain", "--strategy", "mine.py:mine").stdout
    file.rename(tmp_path / "moved.py")
    assert cli("replay", "plain", "--strategy", "moved.py:mine").stdout == original

    file.write_text(PLAYER.format(index=-1))
    refusal = cli("replay", "plain", "--strategy", "mine.py:mine", code=1)
    assert "no longer gives the stored result" in refusal.stderr
    assert refusal.stdout == ""
    assert cli("replay", "kept").stdout == original


def test_a_run_never_loads_code_by_itself(cli, tmp_path):
    file, manifest = tmp_path / "mine.py", tmp_path / "run" / "manifest.json"
    file.write_text(PLAYER.format(index=0))
    cli("simulate", "--strategy", "mine.py:mine", "--games", 8, "--out", "run")
    file.write_text("open('executed', 'w').close()")
    cli("report", "run")
    assert "name it again with --strategy" in cli("replay", "run", code=2).stderr
    manifest.write_text(manifest.read_text().replace('"needs_code": true', '"needs_code": false'))
    cli("replay", "run", code=2)
    assert not (tmp_path / "executed").exists()


@pytest.mark.parametrize("sets", ["2", "0:3", "1:1", "-1", "a:b"])
def test_sets_that_are_not_there(cli, sets):
    cli("simulate", "--games", 8, "--out", "run")
    assert "sets" in cli("replay", "run", "--sets", sets, code=2).stderr
