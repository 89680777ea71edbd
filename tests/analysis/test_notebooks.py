"""What a notebook displays, and the way from a DataFrame to its charts."""

import gc
import io
import json
import tempfile

import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

import daifugo


def displayed(value):
    return DisplayFormatter().format(value)[0]


@pytest.fixture(scope="module")
def sweep():
    vary = {"exchange": [[], [2, 1], [1, 1]], "eight_cut": [True, False]}
    return daifugo.sweep(vary, strategy="greedy", games=200, seed=1, workers=1)


def test_a_run_shows_its_report_and_leaves_the_notebooks_style_alone(monkeypatch):
    run = daifugo.simulate(strategy="greedy", games=200, seed=1, workers=1)
    monkeypatch.setenv("DAIFUGO_LANG", "ja")
    shown = displayed(run)
    assert shown["text/plain"] == repr(run)
    page = shown["text/html"]
    assert (
        "<table>" in page and "<img" in page and "再現するコマンド" in page and "<body" not in page
    )
    style = page.partition("<style>")[2].partition("</style>")[0]
    selectors = [before.rpartition("}")[2] for before in style.split("{")[:-1]]
    assert len(selectors) > 20
    assert all(each.strip().startswith((".daifugo", "@")) for each in selectors)

    for part in (run.path / "games").glob("*.parquet"):
        part.unlink()
    assert list(displayed(run)) == ["text/plain"]


def test_a_frame_leads_to_its_charts_after_the_games_are_gone(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    frame = daifugo.casino("baccarat", games=1000, seed=1, workers=1)
    gc.collect()
    assert list(tmp_path.rglob("*.parquet")) == []
    daifugo.casino("baccarat", games=1000, seed=1, workers=1, out=tmp_path / "kept")
    report = daifugo.report(frame)
    assert report.text("ja") == daifugo.load(tmp_path / "kept").text(lang="ja")
    assert "<table>" in displayed(report)["text/html"]

    charts = report.plots()
    assert displayed(charts)["text/html"].count("<img") == len(charts) == 1
    assert "image/png" in displayed(charts["expected_return"])
    charts["expected_return"].savefig(pdf := io.BytesIO(), format="pdf")
    assert b"/CIDFontType2" in pdf.getvalue() and b"/Type3" not in pdf.getvalue()


def test_an_estimate_has_a_report_too():
    run = daifugo.simulate(strategy="greedy", games=200, seed=1, workers=1)
    assert "dealt_jokers" in daifugo.report(run.estimate("points", by="dealt_jokers")).text()


def test_a_tuning_has_a_report_too():
    found = daifugo.tune("heuristic", {"lead": (0, 3)}, "greedy", games=8000, seed=1, workers=1)
    assert daifugo.report(found).html().count(f"<pre>{found.attrs['command']}</pre>") == 1


def test_the_frame_is_still_a_plain_one(sweep):
    assert type(sweep) is pd.DataFrame and list(sweep.attrs) == ["seed", "command", "warnings"]
    stored = pd.read_parquet(io.BytesIO(sweep[["exchange", "estimate"]].to_parquet()))
    assert stored.attrs == sweep.attrs
    for other in (sweep.head(), "runs/first"):
        with pytest.raises(daifugo.InputError, match="not a copy"):
            daifugo.report(other)


def test_a_list_valued_option_can_be_pivoted_on_and_is_still_a_list(sweep):
    rows = sweep[sweep.metric == "place_mobility"]
    table = rows.pivot(index="eight_cut", columns="exchange", values="estimate")
    assert list(table.columns) == [[], [1, 1], [2, 1]]
    for row in rows.itertuples():
        assert table[tuple(row.exchange)][row.eight_cut] == row.estimate
        assert isinstance(row.exchange, list) and row.exchange == row.by["exchange"]
        assert str(row.exchange) == json.dumps(row.exchange) == str(row.by["exchange"])

    effects = sweep[sweep.value.notna()]  # This column has both lists and truth values.
    assert list(effects.groupby("value").size().index) == [False, [1, 1], [2, 1]]
