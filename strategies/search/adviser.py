"""The value of each choice in one position, by rollouts of `expert` and by exact search."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import jit, kernel
from daifugo.sim.compiler.records import Array, address_of, allocate
from daifugo.sim.engine.cards import count, naturals
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.engine.state import PLAY, Player, Table
from daifugo.sim.engine.streams import draw_cards, subkey
from daifugo.sim.engine.turn import take_turn
from daifugo.sim.jobs.seating import SeatContext
from daifugo.sim.records.notation import cards_text, named_text
from daifugo.sim.rules.options import Rules
from daifugo.strategies.api.lookup import find
from daifugo.strategies.api.view import view_at
from daifugo.strategies.search.endgame import WON, is_unbeatable, solve
from daifugo.strategies.search.positions import Snapshot, determinize, roll_out, sit_in
from daifugo.strategies.search.rollouts import (
    ROLLOUT_TEMPERATURE,
    RolloutPolicy,
    Scratch,
    can_solve,
    scratch_at,
    start_rollout,
)

# What is certain about a play: nothing, that it forces the best free place, or that it is a foul.
OPEN, WINS, FOULS = range(3)
PROOF_BUDGET = 20_000  # Exact search may take this many steps for each play.
ROLLOUTS_PER_CALL = 4096  # Python runs between calls, and can then respond to Ctrl-C.


class Adviser:
    """Looks into the one snapshot in `snapshots`. Its history may lack earlier plays."""

    def __init__(self, rules: Rules, snapshots: Array[Snapshot]) -> None:
        self._context = SeatContext.under(rules)  # It keeps the scratch space alive.
        expert = find("expert").using(temperature=ROLLOUT_TEMPERATURE)
        policy, self._members = RolloutPolicy(expert), expert._members
        self._arguments = snapshots, allocate(Player), policy.address(self._context)

    def verdict(self, play: Play) -> int:
        return _verdict(*self._arguments, play)

    def follow_up(self, play: Play) -> dict[str, Any]:
        """What `expert` would give, discard or name with a play, if these rules have such choices."""
        snapshots, players, _ = self._arguments
        triggers = snapshots[0].state.table.rules.triggers
        if not triggers.give | triggers.discard | triggers.bomb:
            return {}
        given = discarded = named = receiver = 0
        if play != PASS:
            given, discarded, named, receiver = _follow_up(snapshots, players, self._chooser, play)
        return {
            "passed_on": cards_text(given),
            "passed_to": receiver.bit_length() - 1 if receiver else None,
            "discarded": cards_text(discarded),
            "named": named_text(named),
        }

    @cached_property
    def _chooser(self) -> int:
        """Unlike the rollouts' players, these always make their best choice."""
        self._choosers_context = SeatContext.under(self._context.rules)
        return RolloutPolicy(find("expert")).address(self._choosers_context)

    def points(self, candidates: Sequence[int], key: int, deals: range) -> NDArray[np.float64]:
        """The points of each candidate on each of these independent deals, a row for each deal."""
        points, choices = np.empty((len(deals), len(candidates))), np.array(candidates, np.int64)
        # Each of `expert`'s trainings plays an equal share of the deals.
        most = max(ROLLOUTS_PER_CALL // len(candidates), 1)
        calls = self._members * math.ceil(len(deals) / (most * self._members))
        step = math.ceil(len(deals) / calls)
        for call, row in enumerate(range(0, len(deals), step)):
            self._context.adapt(self._context.rules, call % self._members)
            _play_deals(*self._arguments, choices, key, deals[row], points[row : row + step])
        return points


@kernel
def _verdict(snapshots: Array[Snapshot], players: Array[Player], address: int, play: Play) -> int:
    me, scratch = players[0], scratch_at(address)
    sit_in(me, snapshots[0], scratch, 0)
    view, root = view_at(address_of(me)), scratch.frames[0]
    if view.would_go_out(play):
        return FOULS if view.would_foul_out(play) else WINS
    determinize(scratch, me)
    root.state = scratch.world.state
    for frame in scratch.frames:
        frame.counts_cards = True
    if play == PASS:
        keeps_the_lead = root.state.table.owner == me.seat
    else:
        keeps_the_lead = is_unbeatable(root, me, play, view.unseen)
    if not (keeps_the_lead and can_solve(root.state.table)):
        return OPEN
    take_turn(root.state, play, False)
    return WINS if solve(scratch.frames, me, view.unseen, PROOF_BUDGET) == WON else OPEN


@kernel
def _follow_up(
    snapshots: Array[Snapshot], players: Array[Player], address: int, play: Play
) -> tuple[int, int, int, int]:
    me, scratch = players[0], scratch_at(address)
    sit_in(me, snapshots[0], scratch, 0)
    determinize(scratch, me)
    _add_forgotten_cards(scratch, me)
    start_rollout(scratch, me, 0)
    game, index = scratch.rollout, scratch.rollout.table.history_size
    take_turn(game, play, False)
    entry = game.table.history[index]
    return game.passed_on[index], entry.discarded, entry.named, entry.passed_to


@kernel
def _play_deals(
    snapshots: Array[Snapshot],
    players: Array[Player],
    address: int,
    candidates: Array[int],
    key: int,
    first_deal: int,
    points: NDArray[np.float64],
) -> None:
    me, scratch, table = players[0], scratch_at(address), snapshots[0].state.table
    scratch.world.history_is_partial = _cards_gone(table) > 0
    scratch.settles_falls = 1
    for place in range(table.rules.players):
        scratch.place_values[place] = table.rules.points[place]
    for row in range(len(points)):
        deal_key = subkey(key, first_deal + row)
        sit_in(me, snapshots[0], scratch, deal_key)
        determinize(scratch, me)
        if me.asked == PLAY:
            _add_forgotten_cards(scratch, me)
        for n in range(len(candidates)):
            points[row, n] = roll_out(scratch, me, candidates[n], subkey(deal_key, 0))


@jit
def _cards_gone(table: Table) -> int:
    """How many cards have been played, whether or not the table names them."""
    cards = count(table.rules.deck) - table.rules.blind_cards
    for seat in range(table.rules.players):
        cards -= table.counts[seat]
    return cards


@jit
def _add_forgotten_cards(scratch: Scratch, me: Player) -> None:
    """The cards that the deal left over are the blind cards, and those that were played."""
    state, table = scratch.world.state, scratch.world.state.table
    left_over = table.rules.deck - table.played
    for seat in range(table.rules.players):
        left_over -= state.hands[seat]
    blind = draw_cards(me.stream, naturals(left_over), table.rules.blind_cards)
    table.played += left_over - blind
