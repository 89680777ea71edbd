"""An argument of the wrong type is refused plainly, whichever argument it is."""

from functools import partial

import numpy as np
import pytest

import daifugo
from daifugo import Game, InputError, rl

WRONG = [object(), 2.5, b"S3", [object()] * 4, [[1]] * 4, {"a": object()}, np.zeros((4, 2)), {1.5}]
HANDS = ["S4 JK", "S3 H5", "D6", "C7"]


def started(env):
    env.reset(seed=1)
    return env


def vector(**arguments):
    return daifugo.vector_env(**{"rules": "federation", "n": 3, "opponents": "random"} | arguments)


def advise(**arguments):
    position = {"hand": "S9 SK", "left": [5, 5, 5], "top": "S4", "playouts": 8}
    return daifugo.advise(**position | arguments)


CALLS = {
    "Game": (partial(Game, hands=HANDS), "rules hands previous gave first seed"),
    "play": (
        lambda **given: Game(hands=HANDS, first=0).play(**{"play": "S4"} | given),
        "play passed_on discarded named",
    ),
    "ask": (lambda **given: Game().ask(**given), "strategy"),
    "advise": (
        advise,
        "rules hand left top played by passed revolution jack_back lock rank_lock places previous "
        "gave got exchange options playouts seed level",
    ),
    "env": (daifugo.env, "rules options choices render_mode"),
    "env.reset": (lambda **given: daifugo.env().reset(**given), "seed"),
    "env.step": (lambda **given: started(daifugo.env()).step(**given), "action"),
    "env.observe": (lambda **given: started(daifugo.env()).observe(**given), "agent"),
    "env.action_space": (lambda **given: daifugo.env().action_space(**given), "agent"),
    "env.observation_space": (lambda **given: daifugo.env().observation_space(**given), "agent"),
    "vector_env": (vector, "rules n opponents options choices"),
    "vector_env.reset": (lambda **given: vector().reset(**given), "seed options"),
    "vector_env.step": (lambda **given: started(vector()).step(**given), "actions"),
    "action_of": (rl.action_of, "play"),
    "play_of": (rl.play_of, "action"),
}


@pytest.mark.parametrize(
    ("call", "argument"), [(call, name) for call in CALLS for name in CALLS[call][1].split()]
)
def test_a_wrong_type_is_an_input_error(call, argument):
    for value in WRONG:
        with pytest.raises(InputError):
            CALLS[call][0](**{argument: value})
