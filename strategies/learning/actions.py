"""What each group would set off under the rules in force, as the network sees it: one action each."""

from typing import Annotated

import numpy as np

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import unsigned
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.cards import THREE, rank_shift
from daifugo.sim.rules.effects import ACTIONS
from daifugo.strategies import NO_RANK, TWO, View

# A group with several actions is known by the first of them here. 0 stands for none.
_BY_IMPORTANCE = (
    *("go_out", "beat_any", "clear", "bomb", "discard"),
    *("give", "skip", "back", "revolution", "reverse"),
)
_BITS = np.array([1 << ACTIONS.index(action) for action in _BY_IMPORTANCE], np.int64)
KEEPS_THE_LEAD = 3  # The actions up to this one end the trick, or the player's game.
EQUALS_TOP = 1 + len(_BY_IMPORTANCE)  # A play with no action gets this if it is of the top's rank.


class RuleSummary:
    is_ready: int
    actions: Annotated[Array[np.int8], 8 * (NO_RANK + 1)]  # By rank, and then by size.
    # By size from 1, the rank mask of the groups that nobody gets to answer.
    clearing_ranks: Annotated[Array[int], 4]


@subroutine
def summarise_rules(view: View, summary: RuleSummary) -> None:
    """Fill in a zeroed summary. A player does so once, at its first decision."""
    for rank in range(THREE, TWO + 1):
        for size in range(1, 7):
            actions, action = view.group_actions(rank, size), 0
            for n in range(len(_BITS) - 1, -1, -1):
                action = n + 1 if actions & _BITS[n] else action
            summary.actions[8 * rank + size] = action
            if size <= 4 and 0 < action <= KEEPS_THE_LEAD:
                summary.clearing_ranks[size - 1] |= 1 << rank_shift(rank)
    summary.is_ready = 1


@jit
def action_of_group(summary: RuleSummary, rank: int, size: int) -> int:
    return int(summary.actions[unsigned(8 * rank + size)])
