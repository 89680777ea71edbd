"""The scratch space where a player searches, and the policy that plays its rollouts."""

from typing import Annotated, Any, Self

import numpy as np

from daifugo.sim.compiler.records import Array, allocate, pointer_to
from daifugo.sim.engine.plays import Play
from daifugo.sim.engine.state import State
from daifugo.sim.errors import InputError
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.language import tr
from daifugo.sim.rules.options import MAX_PLAYERS
from daifugo.strategies.api.definition import Strategy
from daifugo.strategies.api.lookup import find
from daifugo.strategies.api.parameters import Resource, SeatContext
from daifugo.strategies.search.exact import MAX_DEPTH, Frame
from daifugo.strategies.search.worlds import World

MAX_CANDIDATES = 4


class Scratch:
    """All the memory that one searching player needs, so that a search allocates nothing."""

    world: World  # The current determinization, before any candidate is played.
    rollout: State  # A copy of the world's state, which is played to its end.
    player_addresses: Annotated[Array[int], MAX_PLAYERS]  # The policy's Player for each seat.
    frames: Annotated[Array[Frame], MAX_DEPTH]  # The exact search's stack.
    # Each candidate, a play or a gift, has a score. The extra slot holds one until it is sorted in.
    candidates: Annotated[Array[Play], MAX_CANDIDATES + 1]
    scores: Annotated[Array[float], MAX_CANDIDATES + 1]
    remaining: int  # The candidates that are still in the running.
    playouts_left: int
    place_values: Annotated[Array[float], MAX_PLAYERS]  # What a rollout scores, by its place.
    settles_falls: int  # This is 1 if a rollout must go on until a fallen champion has a place.


scratch_at = pointer_to(Scratch)


class Policy(Resource):
    """A parameter that names the strategy for rollouts. It arrives as the address of a Scratch."""

    def __init__(self, policy: Strategy) -> None:
        self.policy = policy
        self.spec = f"({policy.spec})" if ":" in policy.spec else policy.spec

    def parsed(self, value: Any) -> Self:
        if isinstance(value, str) and value.startswith("(") and value.endswith(")"):
            value = value[1:-1]
        policy = find(value)
        if any(isinstance(each, Policy) for each in policy._values.values()):
            raise InputError(
                tr(
                    "{strategy} cannot be a play-out policy: it plays out games itself.",
                    strategy=policy.spec,
                )
            )
        return type(self)(policy)

    @property
    def strategies(self) -> list[Any]:
        return [self.policy]

    @property
    def digest(self) -> str:
        about = self.policy._describe()
        return f"{about['version']}:{about['code'] or ''}"

    def address(self, context: SeatContext) -> int:
        scratch = allocate(Scratch)
        seating = Seating(context.rules, [self.policy] * context.rules.players, context.base_rules)
        context.kept += [scratch, seating]
        context.python_seats += seating.python_seats
        players = np.asarray(seating.players)
        addresses = [players[seat:].ctypes.data for seat in range(len(players))]
        scratch[0].player_addresses[: len(players)] = addresses
        return np.asarray(scratch).ctypes.data
