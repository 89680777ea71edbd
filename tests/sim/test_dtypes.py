"""With numpy 1 on Windows the default integer has 32 bits, so no array may rest on the default."""

import ast

import numba
import numpy as np
import pytest

from daifugo.sim.compiler.lanes import lanes, nonzero_lanes, store_lanes
from helpers import ROOT

# Each of these makes an array, and takes its dtype as this positional argument or by name.
MAKERS = {"arange": 3, "array": 1, "full": 2, "fromiter": 1}


def calls_without_a_dtype(path):
    for call in ast.walk(ast.parse(path.read_text("utf-8"))):
        if not isinstance(call, ast.Call):
            continue
        module, _, function = ast.unparse(call.func).rpartition(".")
        arguments = [ast.unparse(each) for each in call.args + call.keywords]
        names_default = {"int", "dtype=int", "np.int_"} & set(arguments)
        if names_default and (module == "np" or function in ("astype", "sum", "view")):
            yield call
        elif module == "np" and function in MAKERS and len(call.args) <= MAKERS[function]:
            yield from [call] * (not any(each.startswith("dtype=") for each in arguments))


def test_every_array_is_given_a_dtype():
    folders = [ROOT / name for name in ("app", "analysis", "sim", "strategies")]
    paths = [path for folder in folders for path in folder.rglob("*.py")]
    found = [f"{path}:{call.lineno}" for path in paths for call in calls_without_a_dtype(path)]
    assert found == []


@pytest.mark.parametrize(
    "function",
    [
        lambda narrow, wide: nonzero_lanes(lanes(narrow, 0)),
        lambda narrow, wide: store_lanes(narrow, 0, lanes(wide, 0)),
    ],
)
def test_lanes_refuse_narrower_integers(function):
    with pytest.raises(numba.TypingError, match="int64, not of int32"):
        numba.njit(function)(np.zeros(16, np.int32), np.zeros(8, np.int64))
