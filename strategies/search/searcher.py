"""What `master` needs at its seat: the network, the players of its rollouts, and room to work."""

from typing import Annotated

import numpy as np

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.records import Array, allocate, pointer_to
from daifugo.sim.rules.options import MAX_PLAYERS
from daifugo.strategies import View
from daifugo.strategies.api.lookup import find
from daifugo.strategies.api.parameters import SeatContext
from daifugo.strategies.learning.parameter import new_mind
from daifugo.strategies.learning.policy import Decision
from daifugo.strategies.learning.practice import PractisedWeights
from daifugo.strategies.learning.weights import Weights, place_values
from daifugo.strategies.search.evidence import Evidence
from daifugo.strategies.search.scratch import Policy, Scratch

# A place's worth counts up to this many later games. By then its effect on them has faded.
GAMES_AHEAD = 15
# Rollouts vary their moves a little, since the real opponents will not play just as the network does.
ROLLOUT_TEMPERATURE = 1.0


class Searcher:
    mind: int  # The address of a Mind.
    scratch: int  # The address of a Scratch.
    place_values: Annotated[Array[float], (GAMES_AHEAD + 1) * MAX_PLAYERS]  # By games left.
    gift_decision: Decision
    evidence: Evidence


searcher_at = pointer_to(Searcher)


@jit
def value_places(view: View, searcher: Searcher, scratch: Scratch) -> None:
    """A place is worth its points, and those that it leads to in the rest of the set."""
    games_left = min(max(view.rules.games_per_set - view.game, 0), GAMES_AHEAD)
    for place in range(MAX_PLAYERS):
        scratch.place_values[place] = searcher.place_values[MAX_PLAYERS * games_left + place]


class _Loaded(PractisedWeights):
    """Weights that have been chosen already."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self._weights = weights

    def weights_for(self, context: SeatContext) -> Weights:
        return self._weights


class SearcherWeights(PractisedWeights):
    """The weights of `master`, which arrive in jitted code as the address of a Searcher."""

    def address(self, context: SeatContext) -> int:
        weights, rules = self.weights_for(context), context.rules
        policy = find("expert").using(weights=_Loaded(weights), temperature=ROLLOUT_TEMPERATURE)
        searchers = allocate(Searcher)
        searcher = searchers[0]
        searcher.mind, searcher.scratch = (
            new_mind(weights, context),
            Policy(policy).address(context),
        )
        for games_left in range(GAMES_AHEAD + 1):
            first = MAX_PLAYERS * games_left
            values = place_values(rules, weights.transitions_for(rules), games_left)
            searcher.place_values[first : first + rules.players] = values
        context.kept.append(searchers)
        return np.asarray(searchers).ctypes.data
