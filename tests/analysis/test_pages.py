"""The HTML page, the charts and the terminal."""

import base64
import io
import os
import re
import shutil
import warnings

import matplotlib
import pytest
from fontTools.ttLib import TTFont
from matplotlib.text import Text
from rich.console import Console

import daifugo
from daifugo.analysis.render import plots
from daifugo.analysis.render.page import (
    HeatMap,
    IntervalChart,
    Page,
    Section,
    TextTable,
    table_cell,
)
from daifugo.analysis.render.tables import split_columns
from daifugo.analysis.render.terminal import print_page
from daifugo.analysis.render.webpage import page_html
from daifugo.analysis.stats.figures import Figure

NASTY = "<b>&amp;$x^$[red]_"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    (folder / f"{NASTY}.py").write_text("def f(view):\n    return view.legal_plays()[0]\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        daifugo.compare([f"{NASTY}.py:f", "greedy"], games=64, seed=1, out=f"run{NASTY}")
    return daifugo.load(folder / f"run{NASTY}")


def test_users_text_stays_text(cli, run):
    assert f"\n {NASTY}.py:f " in cli("report", run.path).stdout
    assert "<b>" not in run.html()
    assert "&lt;b&gt;&amp;amp;$x^$[red]_.py:f" in run.html()
    chart = run.plots()["points_per_game against greedy"]
    chart.savefig(io.BytesIO())  # As mathematics, the name would not parse.
    assert f"{NASTY}.py:f" in [text.get_text() for text in chart.findobj(Text)]


def test_control_characters_do_not_reach_the_terminal(cli):
    assert "run\\x1b[2J" in cli("simulate", "--games", 4, "--out", "run\x1b[2J").stdout
    assert "\\x1b]0;" in cli("report", "\x1b]0;x", code=2).stderr


@pytest.mark.parametrize(
    "words", [["simulate"], ["study", "exchange"], ["sweep", "--vary", "jokers=0,2"]]
)
def test_japanese_needs_no_system_font(cli, tmp_path, words):
    font = matplotlib.rcParams["font.family"]
    cli(*words, "--games", 400, "--out", "run")
    cli("report", "run", "--lang", "ja", "--html", "pages/report.html")
    page = (tmp_path / "pages" / "report.html").read_text(encoding="utf-8")
    assert not re.search(r"<script|<link|https?:", page)
    embedded = TTFont(io.BytesIO(base64.b64decode(re.search(r"font/woff;base64,([^)]*)", page)[1])))
    assert {ord(c) for c in page if not c.isascii()} <= set(embedded.getBestCmap())

    charts = daifugo.load("run").plots(lang="ja")
    assert len(charts) == page.count("<img") >= 3
    with warnings.catch_warnings(action="error"):  # Such as for a missing glyph.
        for chart in charts.values():
            chart.savefig(io.BytesIO())
    assert matplotlib.rcParams["font.family"] == font


@pytest.fixture(scope="module")
def chrome():
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    driver = shutil.which("chromedriver")
    if not (browser and driver):
        assert not os.environ.get("DAIFUGO_NEEDS_BROWSER"), "the browser was not installed"
        pytest.skip("needs chromium and chromedriver on the PATH")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = browser
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
    for flag in flags.split() + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


LOOK = r"""
const broken = [];  // The words in tables that take more than one line.
for (const cell of document.querySelectorAll("th, td")) {
    const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        for (const word of texts.currentNode.data.matchAll(/\S*[!-~]\S*/g)) {
            const range = new Range();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            const boxes = [...range.getClientRects()];
            if (boxes.some(box => box.top > boxes[0].top + 8)) broken.push(word[0]);
        }
    }
}
const tables = [...document.querySelectorAll("table")];
return {
    width: document.documentElement.scrollWidth,
    cut_off: tables.filter(table => table.parentNode.scrollWidth > table.parentNode.clientWidth).length,
    as_lists: tables.filter(table => getComputedStyle(table).display != "table").length,
    broken_words: broken,
    charts: [...document.images].map(image => image.naturalWidth && image.width / image.naturalWidth),
    broken_font: [...document.fonts].some(font => font.status == "error"),
    text: document.body.innerText,
};
"""


def look(chrome, file, width):
    """Open a page in a window of this width, and check that all of it can be read."""
    metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
    chrome.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    chrome.get(file.as_uri())
    seen = chrome.execute_script(f"return document.fonts.ready.then(() => {{ {LOOK} }})")
    assert seen["width"] <= width and not seen["cut_off"] and not seen["broken_font"]
    assert [word for word in seen["broken_words"] if re.search("[A-Za-z]", word)] == []
    return seen


def test_the_page_in_a_browser(chrome, run, tmp_path):
    (page,) = run.export(html=tmp_path / "page.html", lang="ja")
    for width in (1200, 360):
        seen = look(chrome, page, width)
        assert len(seen["charts"]) == len(run.plots()) and all(seen["charts"])
        assert f"{NASTY}.py:f" in seen["text"] and "daifugo compare" in seen["text"]


def test_the_exchange_study_on_a_phone(chrome, tmp_path):
    report = daifugo.report(daifugo.study("exchange", strategy="greedy", games=4000, seed=1))
    (page,) = report.export(html=tmp_path / "page.html")
    seen = look(chrome, page, 390)
    assert seen["broken_words"] == []
    points = min(t.get_size() for chart in report.plots().values() for t in chart.findobj(Text))
    assert points * 96 / 72 * min(seen["charts"]) >= 11  # This is the text's size in pixels.


def some_figure(estimate, margin=0.1):
    return Figure("m", {}, estimate, estimate - margin, estimate + margin, 0.95, 8, 2)


SEVEN = ["greedy", "my-players/careful.py:choose", "montecarlo:playouts=2000", "慎重な戦略.py:f"]
SEVEN += ["heuristic", "counter", "spoiler"]
MATRIX = {row: {column: some_figure(-1.25) for column in SEVEN} for row in SEVEN}


def test_seven_strategies_fit_any_screen(chrome, tmp_path):
    rows = [[name, *(table_cell(f, "number") for f in MATRIX[name].values())] for name in SEVEN]
    section = Section("Matrix", "", [TextTable(["Strategy", *SEVEN], rows)])
    page = tmp_path / "page.html"
    page.write_text(page_html(Page("", [], [section], [], "", "en")), encoding="utf-8")
    for width in (1200, 800, 390):
        seen = look(chrome, page, width)
        assert seen["text"].count("[-1.35, -1.15]") == 49
        assert width < 1200 or not seen["as_lists"]


@pytest.mark.parametrize(
    "chart",
    [
        HeatMap("", "Strategy", "Field", MATRIX, "number", 0),
        IntervalChart("", "Points a game, " * 4, MATRIX, "change", 0),
    ],
    ids=["heat map", "intervals"],
)
def test_a_crowded_chart_keeps_its_text_whole_and_large(chart):
    canvas = plots.draw(chart)
    canvas.draw_without_rendering()
    drawn, whole = canvas.get_tightbbox(), canvas.bbox_inches.padded(0.01)
    assert whole.contains(*drawn.min) and whole.contains(*drawn.max)
    texts = [text for text in canvas.findobj(Text) if text.get_text()]
    assert set(SEVEN) <= {text.get_text() for text in texts}
    assert min(text.get_size() for text in texts) == 10
    numbers = [text.get_window_extent() for text in texts if text.get_text() == "-1.25"]
    assert all(box.count_overlaps(numbers) == 1 for box in numbers)


def test_a_heat_map_rounds_as_its_table_does():
    figure = some_figure(5.715)  # NumPy rounds this up, and Python down.
    canvas = plots.draw(HeatMap("", "", "", {"a": {"b": figure}}, "number", 0))
    assert [text.get_text() for text in canvas.axes[0].texts] == ["5.71"]
    assert table_cell(figure, "number").estimate == "5.71"


def test_a_split_table_leaves_no_column_by_itself():
    pieces = split_columns(TextTable(["", *"abcdefg"], []), [10] * 8, 70)
    assert ["".join(piece.header) for piece in pieces] == ["abcd", "efg"]


@pytest.mark.parametrize(("width", "lines_a_row"), [(100, 1), (99, 2), (85, 2), (60, 4)])
def test_a_terminal_keeps_names_and_intervals_whole(width, lines_a_row):
    rows = [[name, *[table_cell(some_figure(1.25), "number")] * 3, "0.25"] for name in SEVEN]
    header = ["Strategy", "Points a game", "Wins", "Fouls", "Microseconds a decision"]
    page = Page("", [], [Section("", "", [TextTable(header, rows)])], [], "", "en")
    print_page(page, Console(file=(out := io.StringIO()), width=width))
    text = out.getvalue()
    assert {*SEVEN, *" ".join(header).split()} <= set(text.split())
    assert text.count("[1.15, 1.35]") == 21
    assert sum("1." in line for line in text.splitlines()) == 7 * lines_a_row


def test_a_column_keeps_one_precision():
    cells = [table_cell(some_figure(0.5, margin), "number") for margin in (0.1, 0.002)]
    cells += [table_cell(some_figure(0.5, margin), "percent") for margin in (0.1, 0.0002)]
    table = TextTable(["", ""], [["", cell] for cell in cells])
    assert [str(cell) for _, cell in table.rows] == [
        "0.500 [0.400, 0.600]",
        "0.500 [0.498, 0.502]",
        "50.00% [40.00, 60.00]",
        "50.00% [49.98, 50.02]",
    ]


def test_a_wide_table_keeps_each_interval_on_one_line(tmp_path):
    daifugo.study("miyako-ochi", strategy="greedy", games=400_000, seed=1, out=tmp_path)
    rows = daifugo.load(tmp_path).text().partition("Without")[2].partition("\n\n")[0].splitlines()
    assert sum(row.count("[") for row in rows) == 12
    assert all(row.count("[") == row.count("]") for row in rows)


def test_a_heat_map_colours_only_the_cells_that_are_clear_of_par():
    row = {"clear": some_figure(0.5), "unclear": some_figure(0.9, margin=1)}
    axes = plots.draw(HeatMap("", "", "", {"row": row}, "number", 0)).axes[0]
    assert axes.collections[0].get_array().ravel().tolist() == [0.5, 0]


def test_percent_ticks_have_no_trailing_zeros():
    chart = IntervalChart("", "", {"": {"falls": some_figure(0.36, margin=0.015)}}, "percent")
    assert "36%" in [label.get_text() for label in plots.draw(chart).axes[0].get_xticklabels()]


def test_a_sweeps_page_folds_long_tables_and_has_no_table_of_dashes(tmp_path):
    options = ("miyako_ochi", "eight_cut", "revolution", "jack_back", "sequences")
    varied = {option: [True, False] for option in options}
    report = daifugo.report(daifugo.sweep(varied, strategy="greedy", games=400, seed=1))
    (page,) = report.export(html=tmp_path / "page.html")
    _, fairness, falls, comes_last, *_ = page.read_text(encoding="utf-8").split("<h2>")
    assert "The other changes have smaller clear effects" in fairness
    assert re.findall("<summary>(.*)</summary>", falls) == ["Cell / 都落ち rate (32)"]
    assert "<summary>Change / Effect (15)</summary>" in comes_last
