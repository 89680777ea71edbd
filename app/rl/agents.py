"""A trained agent as a strategy, so that it can enter `compare` and every other kind of run."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from daifugo.experiments.launch import require_one_strategy
from daifugo.rl.actions import play_of
from daifugo.rl.observations import Observation, observe
from daifugo.sim.engine.state import PLAY, QUESTIONS
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.strategies import Cards, Play, Strategy, View, find, strategy
from daifugo.strategies.api.lookup import DEFAULT, StrategyLike
from daifugo.strategies.api.parameters import name_of

Policy: TypeAlias = Callable[[Observation], Any]


def _play(policy: Policy, view: View) -> Play:
    return play_of(policy(observe(view)))


def _choose(choices: Strategy, view: View, offered: Cards, number: int) -> int:
    return choices(view, offered, number)


def as_strategy(policy: Policy, *, choices: StrategyLike = DEFAULT) -> Strategy:
    """The strategy that plays `policy(observation)`, which gives an action. It has the policy's name.

    The observation is the very dict that the environments give for one table.
    choices: the strategy that makes the choices other than plays, as in the environments.
    """
    if not callable(policy) or isinstance(policy, type | Strategy):
        raise InputError(
            tr(
                "A policy is a function from an observation to an action, not {value}.",
                value=shortened(policy),
            )
        )
    require_one_strategy("choices", choices)
    agent, choose = strategy(jit=False)(partial(_play, policy)), partial(_choose, find(choices))
    agent.name, agent.__doc__ = name_of(policy), policy.__doc__
    for question in QUESTIONS[PLAY + 1 :]:
        getattr(agent, question)(choose)
    return agent
