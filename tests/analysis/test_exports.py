"""Tables and figures for a paper: CSV, LaTeX, PDF and SVG."""

import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import daifugo
from daifugo.analysis.render.exports import figures_csv
from daifugo.analysis.render.latex import page_latex
from daifugo.analysis.render.page import Page, Section, TextTable, table_cell
from daifugo.analysis.stats.figures import Figure, Figures

NAME = "=a_b&c%d$e#戦略.py:f"
BACCARAT = ("casino", "baccarat", "--games", 10, "--seed", 1)
PAPER = r"\documentclass%s\usepackage{booktabs}\begin{document}\input{tables}The end.\end{document}"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    (folder / NAME.removesuffix(":f")).write_text("def f(view):\n    return view.legal_plays()[0]")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        daifugo.compare([NAME, "greedy"], games=64, seed=1, workers=1, out="run")
    return daifugo.load(folder / "run")


def output_of(program, *arguments):
    if not shutil.which(program):
        assert not os.environ.get("DAIFUGO_NEEDS_LATEX"), f"{program} was not installed"
        pytest.skip(f"needs {program} on the PATH")
    done = subprocess.run([program, *arguments], capture_output=True, stdin=subprocess.DEVNULL)
    output = done.stdout.decode(errors="replace")
    assert done.returncode == 0, output
    return output


def typeset(name):
    """The text that pdflatex prints for a file, in which everything must fit the page."""
    log = output_of("pdflatex", "-halt-on-error", "-no-shell-escape", f"{name}.tex")
    assert not re.search("Overfull|too large", log), log
    assert "Type 3" not in output_of("pdffonts", f"{name}.pdf")
    return output_of("pdftotext", "-layout", f"{name}.pdf", "-")


def write_tables(*sections):
    page = Page("A\nB", [("Rules", "\n\\oops")], sections, [], "daifugo\n\\oops", "en")
    Path("tables.tex").write_text(page_latex(page), encoding="utf-8")


def test_the_csv_has_the_rows_of_the_json(cli, run):
    rows = json.loads(cli("report", run.path, "--json", "--csv", "new/a.csv").stdout)
    assert Path("new/a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with Path("new/a.csv").open(encoding="utf-8-sig", newline="") as file:
        lines = list(csv.DictReader(file))
    for row, line in zip(rows, lines, strict=True):
        assert line["metric"] == row["metric"]
        for name in ("estimate", "low", "high", "level", "denominator", "units"):
            assert (float(line[name]) if line[name] else None) == row[name]
    assert {line["strategy"] for line in lines} - {""} == {"'" + NAME, "greedy"}


def holding(figure):
    figures = Figures(figure.units, figure.level)
    figures.include(figure)
    return figures


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@a", " =1", "＝1", "\n=1"])
def test_text_is_never_a_formula_and_numbers_stay_numbers(name):
    figure = Figure(name, {name: name, "n": -2, "list": [2, 1]}, -0.5, -1.0, None, 0.95, 8, 2)
    page = Page("", [("Players", name)], [], [], "", "en")
    header, row = csv.reader(figures_csv(holding(figure), page).splitlines(keepends=True))
    assert header[1] == row[0] == row[1] == row[header.index("run_players")] == "'" + name
    assert row[2:10] == ["-2", "[2, 1]", "-0.5", "-1.0", "", "0.95", "8", "2"]


def test_the_latex_compiles_in_a_paper_and_by_itself(cli, run):
    cli("report", run.path, "--latex", "tables.tex")
    Path("paper.tex").write_text(PAPER % "{article}")
    assert "The end." in typeset("paper")
    text = typeset("tables")
    assert "b&c%d$e#" in text
    assert set(re.findall(r"U\+(\w{4})", text)) == {"6226", "7565"}  # Only the name needs these.


def test_game_terms_need_only_pdflatex(cli):
    cli("simulate", "--strategy", "greedy", "--games", 400, "--out", "run")
    cli("report", "run", "--latex", "tables.tex")
    text = typeset("tables")
    assert "miyako-ochi" in text and "Eight cut, a game" in text and "U+" not in text


def test_japanese_latex_keeps_its_text(cli, run):
    cli("report", run.path, "--lang", "ja", "--latex", "tables.tex")
    code = Path("tables.tex").read_text(encoding="utf-8")
    assert r"=a\_b\&c\%d\ensuremath{\$}e\#戦略.py:f" in code and "U+" not in code


@pytest.mark.thorough  # Japanese TeX takes over 300 MB to install.
def test_japanese_latex_compiles(cli, run):
    cli("report", run.path, "--lang", "ja", "--latex", "tables.tex")
    Path("paper.tex").write_text(PAPER % "[uplatex]{jsarticle}")
    assert "paper.dvi" in output_of("uplatex", "-halt-on-error", "paper.tex")


def test_every_special_character_is_printed(cli):
    names = ["[1]", "*a", "(b)", r"\input{x}", "a<b>c|d", '"e"', "--f", "♠3 é", "~^`", "😀\x1b"]
    write_tables(Section("{", "50% & #1", [TextTable(["[", "}"], [[n, n] for n in names])]))
    text = typeset("tables")
    for printed in [*names[:7], "♠3", "U+1F600"]:
        assert text.count(printed) == 2, printed
    assert "50% & #1" in text


def test_large_tables_are_split_and_lose_no_figure(cli):
    def cell(n):
        return table_cell(Figure("m", {}, n + 0.25, n, n + 0.5, 0.95, 8, 2), "number")

    rows = [[f"row {row}", *(cell(row * 7 + n) for n in range(7))] for row in range(100)]
    small = Section("Small", "", [TextTable(["a", "b"], [["c", "d"]] * 20)])
    write_tables(Section("Large", "", [TextTable(["", *"abcdefg"], rows)]), *[small] * 60)
    assert sorted(map(int, re.findall(r"(\d+)\.25", typeset("tables")))) == list(range(700))


def test_figures_have_no_type_3_font(cli, run):
    files = run.export(figures="charts", lang="ja")
    assert sorted(files) == sorted(Path("charts").iterdir())
    assert len(files) == 2 * len(run.plots())
    for file in files[::2]:
        fonts = output_of("pdffonts", file)
        assert "TrueType" in fonts and "IPAex" in fonts and "Type 3" not in fonts
        assert "<svg" in file.with_suffix(".svg").read_text(encoding="utf-8")
    assert any("戦略" in output_of("pdftotext", file, "-") for file in files[::2])


def test_a_key_named_like_one_of_our_columns_gets_another_heading():
    figure = Figure("m", {"level": True}, 0.5, 0.0, 1.0, 0.95, 8, 2)
    (row,) = csv.DictReader(
        figures_csv(holding(figure), Page("", [], [], [], "", "en")).splitlines()
    )
    assert (row["by level"], row["level"]) == ("true", "0.95")


@pytest.mark.parametrize("key", ["metric", "estimate", "level", "units", "by"])
def test_a_key_named_like_a_column_of_the_frame_gets_another_heading(key):
    frame, twin = (
        holding(Figure("m", {name: "mine"}, 0.5, 0.0, 1.0, 0.95, 8, 2)).frame()
        for name in (key, "twin")
    )
    assert frame.drop(columns="by").equals(
        twin.drop(columns="by").rename(columns={"twin": f"by {key}"})
    )
    assert frame.by[0] == {key: "mine"}


@pytest.mark.parametrize(
    "words",
    [
        "--csv mine.tex",
        "--latex mine.tex",
        "--figures mine.tex",
        "--figures mine.tex/a",
        "--csv .",
        "--latex ~nosuchuser/a",
        "--figures " + "a" * 300,
        "--csv a --latex ./a",
        "--csv a --figures a/b",
        "--out a --latex a",
        "--out a --csv a/manifest.json",
        "--out a --figures a/games",
    ],
    ids=lambda words: words[:30],
)
def test_a_bad_path_is_refused_before_the_run(cli, words):
    Path("mine.tex").write_text("My paper")
    assert "Played" not in cli(*BACCARAT, *words.split(), code=2).stderr
    assert [file.read_text() for file in Path().iterdir()] == ["My paper"]


def test_every_command_with_html_has_the_other_outputs():
    from daifugo.cli import main

    names = [{option.name for option in command.params} for command in main.commands.values()]
    with_html = [each for each in names if "html" in each]
    assert len(with_html) >= 7 and all(each >= {"csv", "latex", "figures"} for each in with_html)


def test_each_question_has_chart_files_of_its_own(cli):
    run = daifugo.simulate(strategy="greedy", games=40, seed=1, out="run")
    long_sum = " + ".join(["turns"] * 12)
    questions = [
        ["place == 1"],
        ["place > 1"],
        ["place > 1", "--by", "seat"],
        ["place > 1", "--where", "seat == 0"],
        [f"{long_sum} + 1"],
        [f"{long_sum} + 2"],
    ]
    for question in [*questions, questions[0]]:
        cli("estimate", "run", *question, "--figures", "charts")
    names = sorted(file.name for file in Path("charts").glob("*.pdf"))
    assert len(names) == len(questions)
    assert sum(name.startswith("estimate-place-1-by-seat-") for name in names) == 1
    assert list(daifugo.report(run.estimate("place == 1")).plots()) == ["estimate"]
