"""Pages, rule files and weights are written whole, and never over another file in silence."""

from pathlib import Path

import pytest

import daifugo
from daifugo.sim.runner import outputs

PAGE = ("casino", "baccarat", "--games", 10, "--seed", 1, "--html")


def test_a_rule_file_is_replaced_only_when_asked(cli):
    cli("rules", "house", "--out", "mine.toml")
    assert "--overwrite" in cli("rules", "uecda", "--out", "mine.toml", code=2).stderr
    assert Path("mine.toml").read_bytes() == daifugo.rule_file("house").encode()
    cli("rules", "mine.toml", "--set", "jokers=2", "--out", "mine.toml", "--overwrite")
    assert daifugo.rules("mine.toml") == daifugo.rules("house", jokers=2)
    assert "needs --out" in cli("rules", "house", "--overwrite", code=2).stderr


def test_a_link_is_written_through(cli):
    Path("link.toml").symlink_to("real.toml")
    cli("rules", "house", "--out", "link.toml")
    assert Path("link.toml").is_symlink() and daifugo.rules("real.toml") == daifugo.rules("house")


@pytest.mark.parametrize(
    "command", [(*PAGE[:-1], "--overwrite", "--html"), ("rules", "--overwrite", "--out")]
)
def test_a_failed_write_leaves_the_old_file(cli, tmp_path, command):
    resource = pytest.importorskip("resource")
    Path("a.html").write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def on_a_full_disk(*arguments, write=outputs.write_whole, **more):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            write(*arguments, **more)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(outputs, "write_whole", on_a_full_disk)
        assert "Cannot write a.html" in cli(*command, "a.html", code=1).stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("command", [PAGE, ("rules", "--out"), ("train", "--out")])
@pytest.mark.parametrize("path", ["~nosuchuser/a", ".", "file/a", "a" * 300], ids=lambda p: p[:13])
def test_a_path_that_cannot_be_written_is_refused_at_once(cli, command, path):
    Path("file").touch()
    error = cli(*command, path, code=2).stderr
    assert path in error and "Played" not in error


@pytest.mark.parametrize(
    "given", [("--rules", "~nosuchuser/a"), ("--strategy", "learned:weights=~nosuchuser/a")]
)
def test_an_unknown_home_is_refused_as_input(cli, given):
    assert "home folder" in cli("simulate", *given, "--games", 4, "--out", "a", code=2).stderr
