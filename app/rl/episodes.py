"""Sets that pause whenever an agent is to move. This is the environments' jitted loop.

A Player record is large, so all the tables share one for each player. What a player knows at one
table is kept in that table's `Paused` record, and is put back before the table goes on.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from daifugo.rl.actions import PASS_ACTION, PLAYS
from daifugo.rl.observations import Int8s, write_mask, write_observation
from daifugo.sim.compiler.jit import jit, kernel, subroutine
from daifugo.sim.compiler.records import Array, address_of
from daifugo.sim.engine.cards import Cards
from daifugo.sim.engine.entry_points import ask, try_turn
from daifugo.sim.engine.movegen import is_legal
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.engine.sets import Session, begin_set, carry_place, deal_game
from daifugo.sim.engine.state import NOBODY, BySeat, Player, is_over
from daifugo.sim.engine.streams import Stream, run_key, subkey
from daifugo.sim.rules.options import MAX_PLAYERS


class Knowledge:
    """The fields of a Player that differ from table to table."""

    seat: int
    gave: Cards
    got: Cards
    passed_on: Cards
    received: Cards
    stream: Stream


class Paused:
    """What a table keeps besides its Session."""

    has_ended: int  # This is 1 once the agents have been told that the episode is over.
    # A table that was seeded alone plays every `stride`-th set of its own run. For the others,
    # which take the shared run's sets in turn, `stride` is 0.
    seed: int
    next_set: int
    stride: int
    rewarded: BySeat  # How many of each player's points have been given as rewards.
    knowledge: Annotated[Array[Knowledge], MAX_PLAYERS]


class Shared:
    """What all the tables have in common."""

    agents: int  # Players 0 to `agents` - 1 are agents, and the rest are strategies.
    seed: int
    next_set: int  # The number of the set that the next episode plays.
    memory: int  # The address of every table's `view.memory`, player after player.
    memory_size: int  # How many integers of that each table has.
    current: int  # The table that is being played, for describing a strategy's failure.


class Records(NamedTuple):
    shared: Array[Shared]  # This has one entry.
    players: Array[Player]
    sessions: Array[Session]  # This and `paused` have an entry for each table.
    paused: Array[Paused]


@jit
def _copy_knowledge(source: Player | Knowledge, target: Player | Knowledge) -> None:
    target.seat, target.gave, target.got = source.seat, source.gave, source.got
    target.passed_on, target.received = source.passed_on, source.received
    target.stream.counter, target.stream.ready = source.stream.counter, source.stream.ready


@jit
def _bring_players(records: Records, n: int) -> None:
    """Put the shared players at table `n`. All addresses are set afresh, so tables can be copied."""
    shared, state = records.shared[0], records.sessions[n].state
    shared.current = n
    memory = shared.memory + 8 * n * shared.memory_size
    for number in range(len(records.players)):
        player = records.players[number]
        _copy_knowledge(records.paused[n].knowledge[number], player)
        player.table, player.memory = address_of(state.table), memory
        state.player_addresses[player.seat] = address_of(player)
        memory += 8 * player.memory_size


@jit
def _deal(records: Records, n: int, game: int) -> None:
    session = records.sessions[n]
    if game == 1:
        begin_set(session, session.set_key)
    deal_game(session, records.players, session.set_key, game)


@subroutine
def _play_until_an_agent_moves(records: Records, n: int) -> None:
    """Play the strategies' turns, from one game into the next, or else to the end of the set."""
    session, table = records.sessions[n], records.sessions[n].state.table
    this_session = records.sessions[n : n + 1]
    while True:
        if is_over(table):
            for seat in range(table.rules.players):
                carry_place(session, session.seated[seat], table.places[seat])
            if table.game == table.rules.games_per_set:
                break
            _deal(records, n, table.game + 1)
        elif session.seated[table.turn] < records.shared[0].agents:
            break
        else:
            try_turn(this_session, ask(this_session), True)
    for number in range(len(records.players)):
        _copy_knowledge(records.players[number], records.paused[n].knowledge[number])


@subroutine
def _begin_episode(records: Records, n: int) -> None:
    shared, session, paused = records.shared[0], records.sessions[n], records.paused[n]
    if paused.stride:
        seed, session.set = paused.seed, paused.next_set
        paused.next_set += paused.stride
    else:
        seed, session.set = shared.seed, shared.next_set
        shared.next_set += 1
    session.set_key = subkey(run_key(seed), session.set)
    paused.has_ended = 0
    for number in range(len(records.players)):
        paused.rewarded[number] = 0
    _deal(records, n, 1)
    _play_until_an_agent_moves(records, n)


@jit
def _observe(records: Records, n: int, agent: int, observation: Int8s, mask: Int8s) -> None:
    """The players must be at table `n`. Once the set is over, the mask has only the pass."""
    state, player = records.sessions[n].state, records.players[agent]
    player.hand = state.hands[player.seat]
    write_observation(player, observation)
    if is_over(state.table):
        mask[PASS_ACTION] = 1
    elif state.table.turn == player.seat:
        write_mask(player, mask)


@kernel
def observe_one(records: Records, agent: int, observation: Int8s, mask: Int8s) -> None:
    """Fill in an agent's observation and mask at the first table."""
    _bring_players(records, 0)
    _observe(records, 0, agent, observation, mask)


@kernel
def reset_tables(
    records: Records, chosen: NDArray[np.bool_], observations: Int8s, masks: Int8s
) -> None:
    """Begin an episode at each chosen table, and fill in what agent 0 sees at every table."""
    for n in range(len(chosen)):
        _bring_players(records, n)
        if chosen[n]:
            _begin_episode(records, n)
        _observe(records, n, 0, observations[n], masks[n])


@jit
def _is_allowed(session: Session, play: Play) -> bool:
    """A set may end before the agent has had a turn. It then passes, to collect its reward."""
    table = session.state.table
    if is_over(table):
        return play == PASS
    return is_legal(table, session.state.hands[table.turn], play)


@kernel
def step_tables(
    records: Records,
    actions: NDArray[np.int64],
    observations: Int8s,
    masks: Int8s,
    rewards: NDArray[np.float64],
    ended: NDArray[np.bool_],
) -> int:
    """Take an action at each table, or begin a new episode where the last one has ended.

    The arrays have a row for each table, and all but `actions` start as zeros. `rewards` has a
    column for each agent, and the observations are agent 0's. If an action is illegal, nothing
    changes and the result is its table. Otherwise the result is NOBODY.
    """
    for n in range(len(actions)):
        is_action = 0 <= actions[n] < len(PLAYS)
        if records.paused[n].has_ended:
            continue
        if not (is_action and _is_allowed(records.sessions[n], PLAYS[actions[n]])):
            return n
    for n in range(len(actions)):
        session, paused = records.sessions[n], records.paused[n]
        _bring_players(records, n)
        if paused.has_ended:
            _begin_episode(records, n)
        else:
            if not is_over(session.state.table):
                try_turn(records.sessions[n : n + 1], PLAYS[actions[n]], True)
                _play_until_an_agent_moves(records, n)
            for agent in range(records.shared[0].agents):
                rewards[n, agent] = session.scores[agent] - paused.rewarded[agent]
                paused.rewarded[agent] = session.scores[agent]
            ended[n] = paused.has_ended = is_over(session.state.table)
        _observe(records, n, 0, observations[n], masks[n])
    return NOBODY
