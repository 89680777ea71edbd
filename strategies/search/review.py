"""Reviewing a player: note its decisions as it plays, and have `master` judge them afterwards.

The judge has its own table and streams, so the games are the same as if nobody were watching.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from daifugo.sim.compiler.jit import jit, kernel
from daifugo.sim.compiler.records import Array, address_of, allocate
from daifugo.sim.engine.asking import ask_for_cards, ask_for_play
from daifugo.sim.engine.cards import count
from daifugo.sim.engine.exchange import gift_owed, hand_over
from daifugo.sim.engine.game import begin_game
from daifugo.sim.engine.rulebook import TRIBUTE_FIRST
from daifugo.sim.engine.sets import Session, begin_set, carry_place, deal_game
from daifugo.sim.engine.state import DECK_SIZE, GIVE, PLAY, Player, State, is_over, seat_with_place
from daifugo.sim.engine.streams import run_key, start, subkey
from daifugo.sim.engine.turn import take_turn
from daifugo.sim.jobs.seating import Contestant, Seating
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.threads import StopFlag
from daifugo.strategies.api.view import view_at
from daifugo.strategies.builtin.master import (
    BURN_IN,
    STEPS_PER_DEAL,
    master,
    searcher_at,
    set_place_values,
)
from daifugo.strategies.learning.policy import evaluator_at
from daifugo.strategies.search.inference import gather_evidence, redeal_two_hands
from daifugo.strategies.search.positions import Snapshot, determinize, roll_out, sit_in
from daifugo.strategies.search.rollouts import scratch_at

# A player decides at most once after each play and once to lead each trick, and has one gift.
MAX_DECISIONS = 2 * DECK_SIZE + 1
_JUDGE_STREAM = -2  # This labels the judge's keys. No set has this number.


class WatchedGame(NamedTuple):
    set: int
    game: int
    place: int
    snapshots: Array[Snapshot]


def watch_games(
    rules: Rules, lineup: Sequence[Contestant], seed: int, sets: int, stop: StopFlag
) -> Iterator[WatchedGame]:
    """Play a run's games in order, and note the decisions of the first player in the line-up."""
    seating, room = Seating(rules, lineup), allocate(Snapshot, MAX_DECISIONS)
    np.asarray(seating.players)["stop"] = stop.address
    arguments = seating.sessions, seating.players, room, seed
    _watch_game(*arguments, 0, 0)  # This compiles it, so that no strategy is blamed for that.
    trainings = max(player._members for player in lineup)
    for number in range(sets):
        seating.context.adapt(rules, number % trainings)
        for game in range(1, rules.games_per_set + 1):
            with seating.blaming():
                decisions = _watch_game(*arguments, number, game)
            snapshots = np.asarray(room)[:decisions].copy().view(np.recarray)
            yield WatchedGame(number, game, int(seating.session.places[0]), snapshots)


@kernel
def _watch_game(
    sessions: Array[Session],
    players: Array[Player],
    snapshots: Array[Snapshot],
    seed: int,
    set_number: int,
    game: int,
) -> int:
    """Play one game as `play_sets` does, and say how many snapshots it took. Game 0 is no game."""
    if game == 0:
        return 0
    session, state, watched = sessions[0], sessions[0].state, players[0]
    session.set, key = set_number, subkey(run_key(seed), set_number)
    if game == 1:
        begin_set(session, key)
    deal_game(session, players, key, game)
    taken = int(_note_gift(snapshots[0], state, watched))
    while not is_over(state.table):
        play = ask_for_play(state)
        if state.table.turn == watched.seat:
            _note(snapshots[taken], state, watched, PLAY, play)
            taken += 1
        take_turn(state, play, True)
    for seat in range(state.table.rules.players):
        carry_place(session, session.seated[seat], state.table.places[seat])
    return taken


@jit
def _note(snapshot: Snapshot, state: State, player: Player, asked: int, answer: int) -> None:
    snapshot.state = state
    snapshot.seat, snapshot.asked, snapshot.answer = player.seat, asked, answer
    snapshot.gave, snapshot.got = player.gave, player.got
    snapshot.passed_on, snapshot.received = player.passed_on, player.received


@jit
def _note_gift(snapshot: Snapshot, state: State, player: Player) -> bool:
    """Just after the exchange, go back to the player's choice of a gift, if there was one."""
    table, seat, before = state.table, player.seat, snapshot.state
    players, place = table.rules.players, table.previous[seat]
    if not player.gave or place > players // 2 or table.opening_events:
        return False
    _note(snapshot, state, player, GIVE, player.gave)
    for each in range(players):
        before.hands[each] = state.dealt[each]
    begin_game(before)
    snapshot.gave = 0
    if table.rules.exchange_order == TRIBUTE_FIRST:
        hand_over(before, seat_with_place(table, players + 1 - place), seat, player.got)
    else:
        snapshot.got = 0
    must_go, offered = gift_owed(table, before.hands[seat], count(player.gave))
    snapshot.answer -= must_go
    return count(offered) > count(snapshot.answer) > 0


class Judge:
    """One thread's `master`. Its findings depend only on a snapshot and the key that it is given."""

    def __init__(self, rules: Rules, playouts: int, stop: StopFlag) -> None:
        player = master.using(playouts=playouts)
        self._seating = Seating(rules, [player])
        me = self._seating.players[0]
        me.stop = stop.address
        searcher = int(me.parameters[list(player.parameters).index("weights")])
        self._arguments = self._seating.players, searcher

    def best(self, snapshots: Array[Snapshot], n: int, key: int) -> int:
        """The play or the gift that the judge would have chosen."""
        return _choose(*self._arguments, snapshots, n, key)

    def gain(self, snapshots: Array[Snapshot], n: int, key: int, best: int, deals: int) -> float:
        """The mean points by which `best` beats the player's answer, on that many deals."""
        return _mean_gain(*self._arguments, snapshots, n, key, best, deals)


@kernel
def decision_key(seed: int, set_number: int, game: int, decision: int, purpose: int) -> int:
    of_game = subkey(subkey(subkey(run_key(seed), _JUDGE_STREAM), set_number), game)
    return subkey(subkey(of_game, decision), purpose)


@kernel
def _choose(
    players: Array[Player], address: int, snapshots: Array[Snapshot], n: int, key: int
) -> int:
    me, snapshot = players[0], snapshots[n]
    sit_in(me, snapshot, scratch_at(searcher_at(address).scratch), key)
    if snapshot.asked == PLAY:
        return ask_for_play(snapshot.state)
    table, number = snapshot.state.table, count(snapshot.answer)
    offered = gift_owed(table, me.hand, table.rules.exchange[table.previous[me.seat] - 1])[1]
    return ask_for_cards(snapshot.state, me.seat, GIVE, offered, number, number)


@kernel
def _mean_gain(
    players: Array[Player],
    address: int,
    snapshots: Array[Snapshot],
    n: int,
    key: int,
    best: int,
    deals: int,
) -> float:
    """The deals fit the others' play, as in `master`, and come from a new chain of their own."""
    me, snapshot, searcher = players[0], snapshots[n], searcher_at(address)
    scratch, evaluator = scratch_at(searcher.scratch), evaluator_at(searcher.evaluator)
    sit_in(me, snapshot, scratch, key)
    set_place_values(view_at(address_of(me)), searcher, scratch)
    if me.asked == PLAY:
        determinize(scratch, me)
        gather_evidence(searcher.evidence, scratch, evaluator, me)
    gain = 0.0
    for deal in range(deals):
        start(me.stream, subkey(key, 2 * deal))
        if me.asked == PLAY:
            for _ in range(STEPS_PER_DEAL if deal else BURN_IN):
                redeal_two_hands(searcher.evidence, scratch, evaluator, me)
        else:
            determinize(scratch, me)
        rollout_key = subkey(key, 2 * deal + 1)
        gain += roll_out(scratch, me, best, rollout_key)
        gain -= roll_out(scratch, me, snapshot.answer, rollout_key)
    return gain / deals
