"""What each group would set off under the rules in force, as the network sees it: one action each."""

from typing import Annotated

import numpy as np

from daifugo.sim.compiler.jit import subroutine
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.bits import ranks_held
from daifugo.sim.engine.cards import THREE, TWO, rank_shift
from daifugo.sim.engine.effects import group_actions
from daifugo.sim.engine.rulebook import group_index
from daifugo.sim.engine.state import Table
from daifugo.sim.rules.effects import ACTIONS

# A group with several actions is known by the first of them here. 0 stands for none.
_BY_IMPORTANCE = (
    *("go_out", "beat_any", "clear", "bomb", "discard"),
    *("give", "skip", "back", "revolution", "reverse"),
)
_BITS = np.array([1 << ACTIONS.index(action) for action in _BY_IMPORTANCE], np.int64)
_BACK = 1 << ACTIONS.index("back")
KEEPS_THE_LEAD = 3  # The actions up to this one end the trick, or the player's game.
EQUALS_TOP = 1 + len(_BY_IMPORTANCE)  # A play with no action gets this if it is of the top's rank.


class RuleSummary:
    """The lists go by a group's size, from 1 to 4."""

    actions: Annotated[Array[int], 4]  # Each rank's four bits hold the number of its action.
    clearing_ranks: Annotated[Array[int], 4]  # The rank mask of the groups that nobody may answer.
    acting_ranks: int  # The rank mask of the ranks at which some group has an action.
    leads_plainly: int  # Whether any whole group may be led, and going out early always pays.
    is_ready: int


@subroutine
def summarise_rules(table: Table, summary: RuleSummary) -> None:
    """A player does this once, at its first decision under these rules."""
    rules = table.rules
    short_revolutions = rules.triggers.until_clear & rules.triggers.revolution
    for size in range(1, 5):
        summary.actions[size - 1] = summary.clearing_ranks[size - 1] = 0
        for rank in range(THREE, TWO + 1):
            actions, action = group_actions(table, rank, size), 0
            if rules.group_events[group_index(rank, size, size <= rules.suits)] & short_revolutions:
                actions |= _BACK
            for n in range(len(_BITS) - 1, -1, -1):
                action = n + 1 if actions & _BITS[n] else action
            summary.actions[size - 1] |= action << rank_shift(rank)
            summary.clearing_ranks[size - 1] |= (0 < action <= KEEPS_THE_LEAD) << rank_shift(rank)
    summary.acting_ranks, summary.leads_plainly = 0, not rules.limits_leads
    for size in range(4):
        summary.acting_ranks |= ranks_held(summary.actions[size])
    for place in range(1, rules.players):
        summary.leads_plainly &= rules.points[place] <= rules.points[place - 1]
    summary.is_ready = 1
