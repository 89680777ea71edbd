"""An interval of `estimate` depends on a question's values, and not on how it is spelt."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import daifugo
from daifugo.analysis.summaries.questions import AnswerReader

BOUNDS = ["estimate", "low", "high"]
TWO_REVOLUTIONS = "(revolution_count >= 2)"  # This is so in about 1% of greedy's games.

COLUMNS = st.sampled_from(
    [
        *("place", "points", "bonus", "turns", "set_points", "previous_place", "seat"),
        *("revolution_count", "counter_count", "foul_count", "dealt_quads", "dealt_jokers"),
        *("fell", "leads", TWO_REVOLUTIONS, "(place == 1)", "(turns > 70)"),
    ]
)
FORMS = ["({} + {})", "({} - {})", "({} * {})", "max({}, {})", "({} > {})", "({} / (1 + abs({})))"]
EXPRESSIONS = st.recursive(
    COLUMNS, lambda parts: st.builds(str.format, st.sampled_from(FORMS), parts, parts), max_leaves=4
)


@pytest.fixture(scope="module")
def run():
    return daifugo.simulate(strategy="greedy", games=400, seed=2)


def bounds(run, value, by=()):
    return run.estimate(value, by)[BOUNDS].to_numpy()


def changed(rows, slope, offset):
    """The same figures after a linear change. A negative slope swaps the bounds."""
    return (rows * slope + offset)[:, [0, 1, 2] if slope > 0 else [0, 2, 1]]


@pytest.mark.parametrize(
    ("spelling", "slope", "offset"),
    [
        ("100 * {0}", 100, 0),
        ("100.0 * {0}", 100, 0),
        ("1 - {0}", -1, 1),
        ("{0} + {0}", 2, 0),
        ("3 * {0} - {0} + 5", 2, 5),
        ("{0} / 1e12", 1e-12, 0),
        ("7 ** {0}", 6, 1),
        ("min(revolution_count // 2, 1)", 1, 0),
    ],
)
def test_an_event_that_never_came_up_has_one_bound_however_it_is_spelt(
    run, spelling, slope, offset
):
    plain = bounds(run, TWO_REVOLUTIONS)
    assert plain[0] == pytest.approx([0, 0, 0.03788], abs=1e-5)
    expected = changed(plain, slope, offset)
    assert bounds(run, spelling.format(TWO_REVOLUTIONS)) == pytest.approx(expected, abs=1e-20)


@settings(max_examples=150)
@given(
    value=EXPRESSIONS,
    slope=st.sampled_from([1, -1, 100, 0.01, -2.5, 1 / 3, 1e6, -1e-3]),
    offset=st.sampled_from([0, 1, -7, 0.3, 100]),
    by=st.sampled_from([(), "previous_place", "dealt_quads"]),
)
def test_a_linear_change_of_a_question_changes_its_interval_alike(run, value, slope, offset, by):
    expected = changed(bounds(run, value, by), slope, offset)
    got = bounds(run, f"{offset} + {slope} * {value}", by)
    assert got == pytest.approx(expected, rel=1e-7, abs=abs(slope) * 1e-7, nan_ok=True)


def test_a_mean_that_the_rules_fix_is_exact(run):
    for value, mean in (("bonus", 2 / 16), ("100 * (place == 1)", 25), ("game", 2.5), ("3", 3)):
        assert bounds(run, value)[0] == pytest.approx([mean] * 3)


def test_intervals_cover_rare_values_that_are_no_0_or_1():
    """Sets are independent, so the 2,000 replications are stretches of one run."""
    games, coverage = 400, {}
    run = daifugo.simulate(strategy="greedy", games=games * 2000, seed=0)
    table = pa.concat_tables(run._reader.tables())
    for value in (
        f"5 + 95 * {TWO_REVOLUTIONS}",
        f"turns * {TWO_REVOLUTIONS}",
        f"place + 1000 * {TWO_REVOLUTIONS}",
        "(previous_place - place) * (revolution_count >= 2 and leads)",
    ):
        truth = run.estimate(value).estimate[0]
        answer, hits = AnswerReader(run._reader, value, (), None).analysis(), []
        for start in range(0, len(table), games):
            (figure,) = answer.all_figures(answer.tally(table.slice(start, games)), 0.95)
            hits.append(figure.low <= truth <= figure.high)
        coverage[value] = np.mean(hits)
    print(coverage)
    assert min(coverage.values()) >= 0.934
