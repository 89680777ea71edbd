"""The ranking that opens a comparison, and its figures by hand."""

import pytest
from rich.cells import cell_len
from scipy import stats

import daifugo
from daifugo.analysis.reader import RunReader
from helpers import figure

THREE = ["random", "heuristic", "greedy"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaderboard")
    daifugo.compare(THREE, games=3200, seed=1, workers=1, out=folder)
    return daifugo.load(folder)


def challengers(run):
    """The rows of the player who is alone against a field."""
    labels, rows = [arm["label"] for arm in run.manifest["arms"]], run.players()
    rows = rows.assign(field=[labels[arm].get("field") for arm in rows.arm])
    return rows[rows.player == [labels[arm].get("player") for arm in rows.arm]]


def test_the_figures_by_hand(run):
    report, rows = run.report(), challengers(run)
    own = rows[rows.strategy == "random"]
    for prefix, by, some in [
        ("overall_", {}, own),
        ("", {"field": "greedy"}, own[own.field == "greedy"]),
    ]:
        for metric, place, expected in [
            ("points_per_game", {}, some.points),
            ("win_rate", {}, some.place == 1),
            ("fall_rate", {}, some.finish[some.previous_place == 1] == "fell"),
            ("foul_finish_rate", {}, some.finish == "foul"),
            (
                "points_by_previous_place",
                {"previous_place": 4},
                some.points[some.previous_place == 4],
            ),
        ]:
            row = figure(report, prefix + metric, strategy="random", **by, **place)
            assert (row.estimate, row.denominator) == (
                pytest.approx(expected.mean()),
                len(expected),
            )
    means = rows.groupby(["strategy", "set"], observed=True).points.mean()
    gaps = means["heuristic"] - means["greedy"]
    row = figure(report, "overall_points_difference", strategy="heuristic", other="greedy")
    margin = stats.t.ppf(1 - 0.025 / 6, 199) * stats.sem(gaps)
    assert (row.estimate, row.high) == pytest.approx((gaps.mean(), gaps.mean() + margin))


def test_it_opens_with_the_ranking_and_keeps_the_detail_for_the_page(run):
    page = RunReader.open(run.path).page(0.95, "en")
    board = page.sections[0]
    ranks = [tuple(row[:2]) for row in board.tables[0].rows]
    assert ranks == [("heuristic", "1"), ("greedy", "2"), ("random", "3")]
    assert board.answer.startswith("heuristic is clearly ahead of greedy, by +")
    assert "Against a field of" not in run.text()
    assert "Against a field of greedy" in [section.title for section in page.sections]


def test_only_the_terminal_says_where_the_matchups_are(run):
    assert "--html and --json have every matchup" in run.text()
    assert "--html" not in run.html()


def test_a_place_that_was_seldom_held_has_a_wide_interval():
    report = daifugo.compare("random", "heuristic", games=160, seed=1)
    row = figure(report, "overall_points_by_previous_place", strategy="random", previous_place=1)
    assert 0 < row.denominator < 10 and row.high - row.low > 3


def test_seven_strategies_fit_a_screen_and_equals_share_their_ranks(cli, tmp_path):
    (tmp_path / "s.py").write_text("def f(view, n=0):\n    return view.legal_plays()[0]\n")
    seven = ["random", "greedy", *(f"s.py:f:n={n}" for n in range(5))]
    words = ["--games", 32, "--seed", 1, "--workers", 1, "--out", "run"]
    lines = cli("compare", *seven, *words).stdout.splitlines()
    assert len(lines) <= 41 and max(map(cell_len, lines[:-1])) <= 100
    assert sum(" 1-7 " in line for line in lines if "s.py" in line) == 5
    assert "順位表" in daifugo.load("run").text(lang="ja")
