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

import daifugo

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


def test_the_page_in_a_browser(run, tmp_path):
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
    (page := tmp_path / "page.html").write_text(run.html(lang="ja"), encoding="utf-8")

    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        for width in (1200, 360):
            metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
            chrome.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
            chrome.get(page.as_uri())
            seen = chrome.execute_script(
                """return document.fonts.ready.then(fonts => ({
                    width: document.documentElement.scrollWidth,
                    charts: [...document.images].map(image => image.naturalWidth > 0),
                    broken: [...fonts].some(font => font.status == "error"),
                    text: document.body.innerText,
                }))"""
            )
            assert seen["width"] <= width
            assert seen["charts"] == [True] * 5 and not seen["broken"]
            assert f"{NASTY}.py:f" in seen["text"] and "daifugo compare" in seen["text"]


def test_a_wide_table_keeps_each_interval_on_one_line(tmp_path):
    daifugo.study("miyako-ochi", strategy="greedy", games=400_000, seed=1, out=tmp_path)
    rows = daifugo.load(tmp_path).text().partition("Without")[2].partition("\n\n")[0].splitlines()
    assert sum(row.count("[") for row in rows) == 12
    assert all(row.count("[") == row.count("]") for row in rows)
