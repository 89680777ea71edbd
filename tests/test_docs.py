"""Every example in the README and in docs/ runs, at a small size."""

import re
import runpy
import shlex
import shutil

import pytest

from helpers import EXAMPLES, ROOT

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.filterwarnings("ignore::daifugo.DaifugoWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_the_links_lead_somewhere(cli, tmp_path, monkeypatch, page):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []

    shutil.copytree(EXAMPLES, tmp_path / "examples")
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if named := re.match(r"# (\w+\.py)\n", code):
            (tmp_path / named[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, str(page), "exec"), {"__name__": "__main__"})
        for line in code.replace("\\\n", "").splitlines() if language == "sh" else ():
            command, _, file = re.sub(r"--games \S+", "--games 240", line).partition(" > ")
            if command.startswith("daifugo "):
                result = cli(*shlex.split(command, comments=True)[1:])
                if file:
                    (tmp_path / file).write_bytes(result.stdout_bytes)
            elif command.startswith("python examples/"):
                monkeypatch.setattr("sys.argv", command.split()[1:])
                runpy.run_path(command.split()[1], run_name="__main__")
