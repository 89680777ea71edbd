import pytest

from daifugo.sim.numerals import as_float, as_integer


@pytest.mark.parametrize(
    "typed",
    ["1000000", "1,000,000", "1_000_000", "1e6", "1E+6", "1M", "1000k", "100万", "０．０１億", 1e6],
)
def test_a_million(typed):
    assert as_integer(typed) == 1_000_000


@pytest.mark.parametrize("typed", ["４人", "+4", "4.0", "4.00点", "'4'", " 4枚 "])
def test_four(typed):
    assert as_integer(typed) == 4


@pytest.mark.parametrize("typed", ["", "1.000", "1.5", "1,00", "nan", "1e99999", True, 2.5, None])
def test_what_is_not_a_whole_number(typed):
    assert as_integer(typed) is None


def test_fractions():
    assert [as_float(typed) for typed in (".5", "５e-1", "1.000", "-2.")] == [0.5, 0.5, 1, -2]
    assert [as_float(typed) for typed in ("inf", "nan", "1e999", "0,125", True)] == [None] * 5
