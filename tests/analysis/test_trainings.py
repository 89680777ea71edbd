"""Intervals over several trainings, on drawn numbers with a planted variance between them."""

import numpy as np
import pytest
from scipy import stats

from daifugo.analysis.stats.estimates import Tally
from daifugo.analysis.stats.figures import Figures
from daifugo.analysis.stats.intervals import DifferingBlocks

SETS, REPLICATIONS = 600, 1000
TRUTHS = {"mean": 3.0, "difference": 0.0, "share": 0.4, "rate": 2.0}


def drawn(rng, trainings, spread):
    """Each training has quirks of its own, of `spread` standard deviations of a set."""
    training = np.arange(SETS) % trainings
    quirks = spread * rng.normal(size=(3, trainings))[:, training]
    return training, {
        "points": 3 + quirks[0] + rng.normal(size=SETS),
        "hits": rng.binomial(4, np.clip(0.4 + quirks[1] / 4, 0, 1)),
        "events": rng.poisson(2 + 1.4 * quirks[2]),
        "games": 4,
        "sets": 1,
    }


def figures_of(tally):
    figures, mean = Figures(tally.units, 0.95), tally["points"] / tally["sets"]
    figures.estimate("mean", mean, SETS)
    figures.paired("difference", mean - 3, SETS, DifferingBlocks(SETS, -20, 20))
    figures.share("share", tally["hits"], tally["games"])
    figures.rate("rate", tally["events"], tally["sets"])
    return list(figures)


def coverage(trainings, spread):
    """For each kind of figure: with the trainings as clusters, and then over sets alone."""
    rng, hits = np.random.default_rng(trainings), []
    for _ in range(REPLICATIONS):
        training, measured = drawn(rng, trainings, spread)
        both = [figures_of(Tally(measured, SETS, each)) for each in (training, None)]
        assert all(a.low <= b.low and b.high <= a.high for a, b in zip(*both, strict=True))
        hits.append([[f.low <= TRUTHS[f.metric] <= f.high for f in each] for each in both])
    return np.mean(hits, axis=0)


@pytest.mark.parametrize("trainings", [3, 10])
def test_intervals_cover_a_planted_variance_which_those_over_sets_miss(trainings):
    clustered, over_sets = coverage(trainings, 0.25)
    assert clustered.min() > 0.93 and clustered.max() < 0.975
    assert over_sets.max() < 0.75


def test_without_such_a_variance_they_are_cautious():
    assert coverage(5, 0)[0].min() > 0.95


def test_parts_merge_into_students_interval_over_the_trainings_means():
    training, measured = drawn(np.random.default_rng(1), 5, 0.3)

    def part(rows):
        points = measured["points"][rows]
        return Tally({"points": points, "sets": 1}, len(points), training[rows])

    tally, figures = part(slice(2)), Figures(SETS, 0.95)
    tally.merge(part(slice(2, None)))
    figures.mean("mean", tally["points"], tally["sets"])
    means = measured["points"].reshape(-1, 5).mean(axis=0)
    (figure,) = figures
    assert (figure.low, figure.high) == pytest.approx(
        stats.ttest_1samp(means, 0).confidence_interval()
    )


def test_sets_of_a_single_training_give_no_interval():
    _, measured = drawn(np.random.default_rng(1), 5, 0.3)
    assert {f.low for f in figures_of(Tally(measured, SETS, np.zeros(SETS, int)))} == {None}
