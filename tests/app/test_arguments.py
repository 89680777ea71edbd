"""Arguments as a notebook gives them, and the timing of decisions."""

from types import SimpleNamespace

import numpy as np
import pytest

import daifugo
from daifugo import InputError
from daifugo.experiments import compare
from daifugo.strategies import find, strategy

CALLS = {
    "simulate": lambda given, **how: daifugo.simulate(
        strategy="greedy",
        options={"jokers": given(1), "jack_back": given(True), "points": given([3, 2, 1, 0])},
        **how,
    ),
    "study": lambda given, **how: daifugo.study(
        "exchange", strategy="greedy", level=given(0.75), **how
    ),
    "compare": lambda given, **how: daifugo.compare(
        "greedy", "random", precision=given(0.3), level=given(0.75), **how
    ),
    "sweep": lambda given, **how: daifugo.sweep(
        {"jokers": given([0, 1])}, strategy="greedy", one_at_a_time=given(True), **how
    ),
}


@pytest.mark.parametrize("call", CALLS)
def test_numpy_values_give_the_same_run(tmp_path, call):
    def from_numpy(value):
        return np.float32(value) if isinstance(value, float) else np.array(value)[()]

    def run(given, out):
        CALLS[call](given, games=given(32), seed=given(1), record=given(True), out=out)
        return daifugo.load(out)

    plain, numpy = run(lambda value: value, tmp_path / "a"), run(from_numpy, tmp_path / "b")
    assert plain.manifest == numpy.manifest and plain.games().equals(numpy.games())


@pytest.mark.parametrize(
    ("call", "arguments", "message"),
    [
        (
            daifugo.sweep,
            {"vary": {"jokers": [0, 1]}, "challenger": ["greedy", "random"]},
            "challenger takes one",
        ),
        (
            daifugo.compare,
            {"strategies": "greedy", "field": ("greedy", "random")},
            "field takes one",
        ),
        (
            daifugo.compare,
            {"strategies": "greedy", "field": "random", "precision": "a"},
            "precision must",
        ),
        (daifugo.simulate, {"record": "no"}, "record must be True or False"),
        (daifugo.simulate, {"options": 3}, "Options must be a dict"),
        (daifugo.study, {"name": ["exchange"]}, "Unknown study"),
        (daifugo.casino, {"game": "blackjack", "strategy": ["basic"]}, "given by its name"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(call, arguments, message):
    with pytest.raises(InputError, match=message):
        call(games=32, **arguments)


def test_a_decisions_time_leaves_out_compilation_and_outlasts_a_coarse_clock(monkeypatch):
    """On a pretended clock that ticks as Windows' does."""
    now, met, tick, cost = [0.0], set(), 1 / 64, 260e-6

    @strategy(jit=False)
    def player(view):
        # Each new size of hand stands for a helper that compiles when it is first used.
        size = daifugo.strategies.count(view.hand)
        now[0] += cost if size in met else 0.5
        met.add(size)
        return view.legal_plays()[0]

    clock = SimpleNamespace(thread_time=lambda: now[0] // tick * tick, perf_counter=lambda: now[0])
    monkeypatch.setattr(compare, "time", clock)
    (seconds,) = compare.decision_times(daifugo.rules(), [find(player)]).values()
    assert seconds == pytest.approx(cost, rel=0.16)


def test_a_built_in_strategy_is_timed_once_for_its_rules(monkeypatch):
    figures = iter([1.0, 2.0])
    monkeypatch.setattr(compare, "_measured", {})
    monkeypatch.setattr(compare, "_measure_decision_time", lambda *arguments: next(figures))
    times = [
        compare.decision_times(daifugo.rules(name), [find("greedy")])["greedy"]
        for name in ("house", "uecda", "house")
    ]
    assert times == [1.0, 2.0, 1.0]
