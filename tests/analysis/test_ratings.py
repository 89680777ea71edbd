"""Ratings, on games that are drawn from known strengths."""

import numpy as np
import pytest

import daifugo
from daifugo.analysis.stats.intervals import critical_value
from daifugo.analysis.summaries.ratings import fit_ratings
from helpers import figure

STRENGTHS = np.linspace(-0.9, 0.9, 7)


def drawn(rng, sets, stickiness=0.0):
    """Four of the people play each set. With `stickiness`, a game's order is often the last one's."""
    tables = rng.permuted(np.tile(np.arange(len(STRENGTHS)), (sets, 1)), axis=1)[:, :4].repeat(4, 0)
    luck = rng.gumbel(size=tables.shape)
    for game in np.flatnonzero(
        (rng.random(len(luck)) < stickiness) & (np.arange(len(luck)) % 4 > 0)
    ):
        luck[game] = luck[game - 1]
    orders = np.take_along_axis(tables, np.argsort(-STRENGTHS[tables] - luck, axis=1), axis=1)
    return orders, np.arange(sets).repeat(4)


def coverage(sets, stickiness, replications):
    rng, covered = np.random.default_rng(sets), []
    for _ in range(replications):
        orders, numbers = drawn(rng, sets, stickiness)
        _, rating, error = fit_ratings(orders, numbers, len(STRENGTHS))
        critical = [critical_value(int(n), 0.95) for n in np.bincount(orders[::4].ravel())]
        covered.append(abs(rating - STRENGTHS) <= critical * error)
    return np.mean(covered)


def test_planted_strengths_are_recovered():
    orders, sets = drawn(np.random.default_rng(1), 2000)
    assert fit_ratings(orders, sets, 7).rating == pytest.approx(STRENGTHS, abs=0.06)


def test_intervals_allow_for_games_of_a_set_being_alike():
    assert 0.92 < coverage(60, 0.7, 100) < 0.98


@pytest.mark.thorough
@pytest.mark.parametrize("sets, stickiness", [(20, 0), (20, 0.5), (100, 0), (100, 0.5)])
def test_coverage(sets, stickiness):
    covered = coverage(sets, stickiness, 2000)
    print(f"{covered:.2%}")
    assert covered >= 0.934


def report_of(tmp_path, text):
    (tmp_path / "sheet.csv").write_text(text.replace(" ", "\n"))
    run = daifugo.import_sheet(tmp_path / "sheet.csv", options={"games_per_set": 2})
    with pytest.warns(daifugo.DaifugoWarning):
        report = run.report()
        assert "inf" not in run.text() and "nan" not in run.text()
    assert not np.isinf(report[["estimate", "low", "high"]]).any(axis=None)
    return report, " ".join(report.attrs["warnings"])


def test_someone_who_always_wins_has_no_rating(tmp_path):
    report, said = report_of(tmp_path, "A,B,C,D 1,2,3,4 1,4,2,3 1,3,4,2 1,2,3,4")
    assert "A won every game" in said and np.isnan(figure(report, "rating", person="A").estimate)
    others = [figure(report, "rating", person=name).estimate for name in "BCD"]
    assert sum(others) == pytest.approx(0) and others[0] > others[2]


def test_groups_that_never_met_are_rated_apart(tmp_path):
    games = ["1,2,3,4", "4,3,2,1", "2,1,4,3", "1,3,2,4"]
    rows = [f"{game},,,," for game in games] + [f",,,,{game}" for game in games]
    report, said = report_of(tmp_path, " ".join([",".join("ABCDEFGH"), *rows]))
    assert "never met" in said and "A, B, C, D" in said
    first, second = (report[report.group == n].estimate.tolist() for n in (1, 2))
    assert len(first) == 4 and first == pytest.approx(second)
