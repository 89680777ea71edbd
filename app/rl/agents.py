"""A trained agent as a strategy, so that it can enter `compare` and every other kind of run."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from daifugo.experiments.launch import require_one_strategy
from daifugo.rl.actions import play_of
from daifugo.rl.observations import Observation, observe
from daifugo.sim.engine.plays import Play
from daifugo.sim.engine.state import Player
from daifugo.sim.errors import InputError, shortened
from daifugo.sim.language import tr
from daifugo.sim.rules.options import Rules
from daifugo.strategies.api.bridge import PythonSeat
from daifugo.strategies.api.definition import PLAIN_PYTHON_COST, Strategy
from daifugo.strategies.api.finding import DEFAULT, StrategyLike, find
from daifugo.strategies.api.parameters import name_of
from daifugo.strategies.api.view import View

Policy: TypeAlias = Callable[[Observation], Any]


def _play(policy: Policy, view: View) -> Play:
    return play_of(policy(observe(view)))


class _Agent(Strategy):
    """A plain Python strategy for the plays, seated over another that makes all other choices."""

    def __init__(self, policy: Policy, choices: Strategy) -> None:
        play = partial(_play, policy)
        super().__init__(play, jit=False, version=1, cost=PLAIN_PYTHON_COST, memory=0)
        self.name, self.__doc__, self._choices = name_of(policy), policy.__doc__, choices

    @property
    def _helpers(self) -> list[Strategy]:
        return [self._choices]

    @property
    def _practice_games(self) -> set[int]:
        return self._choices._practice_games

    @property
    def _trained_under(self) -> dict[str, Rules]:
        return self._choices._trained_under

    @property
    def _parameter_versions(self) -> dict[str, str]:
        """A run is not resumed with another strategy for the choices."""
        described = self._choices._describe()
        own = f"{described['spec']} {described['code'] or described['version']}"
        inner = described["parameter_versions"]
        return {"choices": own} | {f"choices.{name}": each for name, each in inner.items()}

    def __reduce__(self) -> Any:
        function, arguments, state = super().__reduce__()
        return function, (_Agent,) if arguments == (Strategy,) else arguments, state

    def _take_seat(
        self,
        player: Player,
        address: int,
        rules: Rules,
        base_rules: Rules,
        keep_alive: list[object],
    ) -> list[Any]:
        choices = self._choices
        python_seats = choices._take_seat(player, address, rules, base_rules, keep_alive)
        # A player has one way into Python, so plain Python choices must share it with the plays.
        questions = () if choices._code.jit else choices._code.functions
        answers = {question: choices._bound(question) for question in questions}
        answers["play"] = self._bound("play")
        return [*python_seats, PythonSeat(player, answers, View(address, keep_alive))]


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
    return _Agent(policy, find(choices))
