"""The README and docs/: every example runs at a small size, and nothing public is left out."""

import inspect
import re
import runpy
import shlex
import shutil
from contextlib import ExitStack, contextmanager

import click
import pytest

import daifugo
from contest_server import Server, serving
from daifugo.cli import main
from helpers import EXAMPLES, ROOT, reference_pages

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").rglob("*.md"))]

GAMES = 240
GAMES_BY_COMMAND = {"tune": 4000, "review": 8, "train": 16}
SMALL_BUDGETS = {"--playouts": "16", "--trainings": "2", "--rounds": "2"}


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def code_blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchor(heading):
    """The fragment that GitHub gives a heading."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def with_values(words, values):
    """The same words, with another value after each of these flags."""
    return [values.get(before, word) for before, word in zip(["", *words], words, strict=False)]


@contextmanager
def own_cluster():
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield {"--scheduler": cluster.scheduler_address}


@contextmanager
def own_contest_server():
    def serve(connection):
        server = Server(connection, quirky=False)
        with server.reader:
            server.match(2)

    with serving(serve) as (port, served):
        yield {"--host": "127.0.0.1", "--port": str(port)}
        served.result()


def run_small(cli, words):
    """Run a command with small budgets. One that needs a server gets the test's own."""
    values = {"--games": str(GAMES_BY_COMMAND.get(words[0], GAMES)), **SMALL_BUDGETS}
    if words[0] in ("advise", "review") and "--playouts" not in words:
        words = [*words, "--playouts", "N"]
    words = [re.sub(r"practice=\d+", "practice=256", word) for word in words]
    with ExitStack() as servers:
        if "--scheduler" in words:
            values |= servers.enter_context(own_cluster())
        if words[0] == "uecda-client":
            words = [*words, "--port", "N"]
            values |= servers.enter_context(own_contest_server())
        return cli(*with_values(words, values))


@pytest.mark.filterwarnings("ignore::daifugo.DaifugoWarning")
@pytest.mark.parametrize("page", [page for page in PAGES if code_blocks(page)], ids=page_name)
def test_the_examples_run(cli, tmp_path, monkeypatch, page):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    for language, code in code_blocks(page):
        if named := re.match(r"# (\w+\.(py|toml))\n", code):
            (tmp_path / named[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, str(page), "exec"), {"__name__": "__main__"})
        elif language in ("sh", "console"):  # A console block also has other programs' commands.
            for line in code.replace("\\\n", "").splitlines():
                command, _, file = line.partition(" > ")
                if command.startswith("daifugo "):
                    result = run_small(cli, shlex.split(command, comments=True)[1:])
                    if file:
                        (tmp_path / file).write_bytes(result.stdout_bytes)
                elif command.startswith("python examples/"):
                    monkeypatch.setattr("sys.argv", command.split()[1:])
                    runpy.run_path(command.split()[1], run_name="__main__")


def test_the_recipes_for_questions_run(cli):
    cli("simulate", "--strategy", "greedy", "--games", GAMES, "--out", "run")
    page = prose(ROOT / "docs" / "how-to" / "questions.md")
    recipes = re.findall(r"\? \| `(.*)` \|", page)
    assert recipes
    for recipe in recipes:
        cli("estimate", "run", *shlex.split(recipe))


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_to_a_page_and_its_heading(page):
    for link, fragment in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / link if link else page
        assert target.exists(), link
        if fragment:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert fragment in map(anchor, headings), link


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "README.md"
    listed = {index.parent / link for link in re.findall(r"\]\(([^)#]+\.md)", prose(index))}
    assert set(index.parent.rglob("*.md")) - listed == {index}


def test_the_pages_that_the_source_names_exist():
    folders = ["analysis", "app", "benchmarks", "docs", "examples", "sim", "strategies"]
    files = [file for folder in folders for file in (ROOT / folder).rglob("*")]
    texts = [file.read_text("utf-8") for file in files if file.suffix in (".py", ".po", ".md")]
    named = {path for text in texts for path in re.findall(r"docs/[\w/-]+\.md", text)}
    assert named and {path for path in named if not (ROOT / path).exists()} == set()


def test_each_flag_is_in_its_commands_section_or_in_one_that_it_links_to():
    _, *parts = re.split(r"^#+ (.*)", reference_pages("commands"), flags=re.MULTILINE)
    sections = dict(zip(map(anchor, parts[::2]), parts[1::2], strict=True))

    def described(name):
        text = re.sub(r"```.*?```", "", sections[name], flags=re.DOTALL)
        return text + "".join(map(described, re.findall(r"\(#(study|[\w-]+-options)\)", text)))

    flags = [
        (name, flag)
        for name, command in main.commands.items()
        for option in command.params
        if isinstance(option, click.Option)
        for flag in option.opts
    ]
    assert (
        flags
        and [
            (command, flag)
            for command, flag in flags
            if not re.search(rf"`{flag}[ `]", described(command) + sections["language"])
        ]
        == []
    )


def public_objects():
    """Each public name and its object. tests/strategies/test_view.py checks the strategy API's."""
    for name in daifugo.__all__:
        yield name, getattr(daifugo, name)
    for kind in (daifugo.Game, daifugo.Report, daifugo.Run):
        for name, member in inspect.getmembers_static(kind):
            if not name.startswith("_"):
                yield f"{kind.__name__}.{name}", member


def keywords_of(value):
    if not (inspect.isfunction(value) or value is daifugo.Game):
        return set()
    parameters = inspect.signature(value).parameters.values()
    return {each.name for each in parameters if each.kind != each.VAR_KEYWORD} - {"self"}


def test_each_python_name_and_keyword_is_in_the_reference():
    page, missing = reference_pages("python"), {}
    for name, value in public_objects():
        signatures = re.findall(rf"`{re.escape(name)}(\([^`]*\))?`", page)
        shown = set(re.findall(r"\w+|\.\.\.", " ".join(signatures)))
        if "..." in shown:
            shown |= keywords_of(daifugo.simulate)
        if not signatures or keywords_of(value) - shown:
            missing[name] = keywords_of(value) - shown
    assert missing == {}


def test_each_built_in_strategy_and_parameter_is_in_the_reference():
    page = reference_pages("players")
    built_in = daifugo.strategies.available()
    specs = [
        *built_in,
        *(f"{name}:{key}" for name in built_in for key in built_in[name].parameters),
    ]
    assert specs and [spec for spec in specs if f"`{spec}`" not in page] == []
