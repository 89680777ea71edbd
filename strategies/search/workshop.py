"""A table of a strategy's own, where another strategy plays out imagined games."""

from typing import Annotated, Any, Self

import numpy as np

from daifugo.sim.compiler.records import Array, allocate, pointer_to
from daifugo.sim.engine.plays import Play
from daifugo.sim.engine.state import State
from daifugo.sim.errors import InputError
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.rules.options import MAX_PLAYERS
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.finding import find
from daifugo.strategies.api.parameters import Resource, SeatContext
from daifugo.strategies.search.exact import MAX_DEPTH, Frame

MAX_CANDIDATES = 4


class Workshop:
    world: State  # As imagined, before the play in question.
    game: State  # As it is played out.
    players: Annotated[Array[int], MAX_PLAYERS]  # Addresses.
    frames: Annotated[Array[Frame], MAX_DEPTH]
    candidates: Annotated[Array[Play], MAX_CANDIDATES + 1]
    totals: Annotated[Array[float], MAX_CANDIDATES + 1]


workshop_at = pointer_to(Workshop)


class Policy(Resource):
    """A parameter that is another strategy. The function gets the address of its Workshop."""

    def __init__(self, policy: Strategy) -> None:
        self.policy = policy
        self.spec = f"({policy.spec})" if ":" in policy.spec else policy.spec

    def parsed(self, value: Any) -> Self:
        if isinstance(value, str) and value.startswith("(") and value.endswith(")"):
            value = value[1:-1]
        policy = find(value)
        if any(isinstance(each, Policy) for each in policy._values.values()):
            raise InputError(
                f"{policy.spec} cannot be a play-out policy: it plays out games itself."
            )
        return type(self)(policy)

    @property
    def strategies(self) -> list[Any]:
        return [self.policy]

    @property
    def digest(self) -> str:
        about = self.policy._describe()
        return f"{about['version']}:{about['code'] or ''}"

    def address(self, place: SeatContext) -> int:
        workshop = allocate(Workshop)
        seating = Seating(place.rules, [self.policy] * place.rules.players, place.base_rules)
        place.kept += [workshop, seating]
        place.python_seats += seating.python_seats
        players = np.asarray(seating.players)
        workshop[0].players[: len(players)] = [players[n:].ctypes.data for n in range(len(players))]
        return np.asarray(workshop).ctypes.data
