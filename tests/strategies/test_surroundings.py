"""Settings of the machine that the compiler must allow for."""

import subprocess
import sys
import tomllib

import pytest
from numba import config
from packaging.requirements import Requirement

import daifugo
from helpers import EXAMPLES, ROOT

ENDLESS = """
import numba
from daifugo.strategies import strategy

@numba.njit
def endless(n):
    return 0 if n < 0 else 1 + endless(n + 1) % 7

@strategy
def mine(view):
    return view.legal_plays()[endless(view.seat)]
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux lets the stack be unlimited.")
def test_runaway_recursion_is_reported_when_the_stack_has_no_limit(tmp_path):
    (tmp_path / "mine.py").write_text(ENDLESS)
    script = 'ulimit -s unlimited || exit 77; exec "$@"'
    words = ["-m", "daifugo", "simulate", "--strategy", "mine.py", "--games", "8", "--out", "run"]
    command = ["sh", "-c", script, "sh", sys.executable, *words]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    if result.returncode == 77:
        pytest.skip("The stack has a hard limit.")
    assert result.returncode == 1 and "recursion is too deep" in result.stderr


def test_disabling_numba_is_refused_and_no_strategy_is_blamed(monkeypatch):
    monkeypatch.setattr(config, "DISABLE_JIT", 1)
    with pytest.raises(daifugo.InputError, match=r"^NUMBA_DISABLE_JIT is set.*jit=False"):
        daifugo.simulate("federation", EXAMPLES / "cautious.py", games=4)


@pytest.mark.parametrize(("machine", "allowed"), [("x86_64", False), ("arm64", True)])
def test_intel_macs_get_a_numba_that_has_wheels_for_them(machine, allowed):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    mac = {"sys_platform": "darwin", "platform_machine": machine}
    needed = [each for each in map(Requirement, project["dependencies"]) if each.name == "numba"]
    bounds = [each.specifier for each in needed if not each.marker or each.marker.evaluate(mac)]
    assert all("0.62.1" in each for each in bounds)
    assert all("0.63.0" in each for each in bounds) == allowed
