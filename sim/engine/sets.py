"""Whole sets: seats, blind cards, places carried from game to game, and a row for each game."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import jit, kernel, subroutine
from daifugo.sim.compiler.lanes import LANES, lane_numbers, store_lanes
from daifugo.sim.compiler.native import call, peek, popcount, trailing_zeros, unsigned
from daifugo.sim.compiler.records import Array, address_of, array_at, layout, pointer_to
from daifugo.sim.engine.asking import tell_game_over
from daifugo.sim.engine.cards import Cards, count, naturals
from daifugo.sim.engine.exchange import exchange_cards
from daifugo.sim.engine.game import begin_game, deal, give_lead, play_out, rightful_leader, sit_down
from daifugo.sim.engine.state import NOBODY, BySeat, Player, State
from daifugo.sim.engine.streams import Stream, draw_below, draw_cards, run_key, start, subkey
from daifugo.sim.rules.options import MAX_PLAYERS

# What a random stream is for. A player's own is PLAYER plus their number.
BLIND, SEATING, DEAL, PLAYER = range(4)
BY_RULE = -1  # In place of a seat, this leaves the choice of the leader to the rules.
_EVERY_BYTE = 0x0101_0101_0101_0101


class Session:
    """One table's players and what they carry through a set."""

    state: State
    set: int
    set_key: int  # The key of the set's random streams.
    deck: Cards  # The cards that are dealt, which leaves out the blind ones.
    seated: BySeat  # The player in each seat.
    # Player n's record is the n-th plus this. It is 0 unless they are picked from an event's entrants.
    record_offsets: BySeat
    places: BySeat  # Each player's place in the game before.
    scores: BySeat  # Each player's points so far in the set.
    stream: Stream
    event_counts: Annotated[Array[int], LANES]  # A byte for each event of the latest game.

    # The row of a set's first game is `row + stride * n`, for the n-th set played.
    row: int
    stride: int
    # Places are carried on from the rows that start here. A study's replay takes another arm's.
    real_row: int
    given_hand: Cards  # Player 0 is dealt these cards in each set's first game.
    redraws: int  # This is 1 if the players draw other random numbers than in the real game.
    leader: int  # A seat that takes the lead from its rightful holder, or BY_RULE.
    counted: int  # One bit for each event that is stored in `Results.events`.
    event_lines: Annotated[Array[np.int16], 64]  # The line of `Results.events` for each of those.


_session_at, _PLAYER_LAYOUT = pointer_to(Session), layout(Player)


class Results(NamedTuple):
    """The columns that games are written to. One with two axes has the player, or the event, first."""

    seat: NDArray[np.int8]
    place: NDArray[np.int8]
    finish: NDArray[np.int8]
    dealt: NDArray[np.int64]
    leader: NDArray[np.int8]
    toppled_by: NDArray[np.int8]
    turns: NDArray[np.int16]
    events: NDArray[np.int8]
    states: NDArray[Any]  # Each game's last State, or empty if turns are not recorded.


@jit
def _shuffle_seats(session: Session, key: int) -> None:
    """Seat the players at random, by an inside-out Fisher-Yates shuffle."""
    start(session.stream, subkey(key, SEATING))
    for player in range(session.state.table.rules.players):
        seat = draw_below(session.stream, player + 1)
        session.seated[player] = session.seated[seat]
        session.seated[seat] = player


@subroutine
def draw_blind_cards(session: Session, key: int) -> None:
    rules = session.state.table.rules
    start(session.stream, subkey(subkey(key, 0), BLIND))
    may_be_blind = naturals(rules.deck) & ~session.given_hand
    session.deck = rules.deck - draw_cards(session.stream, may_be_blind, rules.blind_cards)


@jit
def begin_set(session: Session, key: int) -> None:
    draw_blind_cards(session, key)
    for player in range(session.state.table.rules.players):
        session.places[player] = session.scores[player] = 0


@jit
def carry_place(session: Session, player: int, place: int) -> None:
    session.places[player] = place
    session.scores[player] += session.state.table.rules.points[place - 1]


@subroutine
def _deal_around_given_hand(session: Session, key: int) -> None:
    """Deal again, so that player 0 has the given cards and all the others lie at random."""
    state, given, own_seat = session.state, session.given_hand, 0
    for seat in range(state.table.rules.players):
        own_seat = seat if session.seated[seat] == 0 else own_seat
    # The usual deal only settles the hands' sizes, and is repeated until the given cards fit.
    while count(state.hands[own_seat]) < count(given):
        key = subkey(key, DEAL)
        deal(state, session.deck, subkey(key, DEAL))
    start(session.stream, subkey(key, BLIND))
    left = session.deck - given
    for seat in range(state.table.rules.players):
        kept = given if seat == own_seat else 0
        drawn = draw_cards(session.stream, left, count(state.hands[seat]) - count(kept))
        state.hands[seat], left = kept + drawn, left - drawn


@subroutine
def deal_game(session: Session, players: Array[Player], set_key: int, game: int) -> None:
    """Seat the players, deal, exchange and give the lead."""
    state, table, rules = session.state, session.state.table, session.state.table.rules
    key = subkey(set_key, game)
    if game > 1 and rules.reseat_by_place:
        for number in range(rules.players):
            session.seated[session.places[number] - 1] = number
    elif game == 1 or (rules.reseat_every and (game - 1) % rules.reseat_every == 0):
        _shuffle_seats(session, key)
    table.game = game
    for seat in range(rules.players):
        sitting = unsigned(session.seated[seat])
        player = players[unsigned(session.seated[seat] + session.record_offsets[sitting])]
        sit_down(state, seat, player)
        start(
            player.stream,
            subkey(key, PLAYER + session.seated[seat] + MAX_PLAYERS * session.redraws),
        )
        table.previous[seat], table.scores[seat] = session.places[sitting], session.scores[sitting]

    deal(state, session.deck, subkey(key, DEAL))
    if game == 1 and session.given_hand:
        _deal_around_given_hand(session, key)
    begin_game(state)
    if game > 1:
        exchange_cards(state)
    give_lead(state, rightful_leader(state) if session.leader == BY_RULE else session.leader)


def play_game(session_address: int, players_address: int, game: int) -> int:
    """Play one game of the session's set. jobs/engines.py compiles it, to be called by address."""
    session = _session_at(session_address)
    players = array_at(players_address, session.state.table.rules.players, _PLAYER_LAYOUT)
    deal_game(session, players, session.set_key, game)
    play_out(session.state)
    return 0


@jit
def _write_row(session: Session, results: Results, row: int) -> None:
    state, table = session.state, session.state.table
    for seat in range(table.rules.players):
        player = unsigned(session.seated[seat])
        results.seat[player, row] = seat
        results.place[player, row] = table.places[seat]
        results.finish[player, row] = table.finishes[seat]
        results.dealt[player, row] = state.dealt[seat]
    results.leader[row] = session.seated[table.leader]
    toppled_by = session.seated[table.toppled_by]
    results.toppled_by[row] = NOBODY if table.toppled_by == NOBODY else toppled_by

    # Lane k shifts the events by k and keeps the lowest bit of each byte. So event n is counted in
    # byte n // 8 of lane n % 8, and one addition counts all 64.
    shifts, turns = lane_numbers(), table.history_size
    tally = (table.opening_events >> shifts) & _EVERY_BYTE
    for n in range(table.history_size):
        entry = table.history[n & 63]
        tally += (entry.events >> shifts) & _EVERY_BYTE
        turns += popcount(entry.passes)
    results.turns[row] = turns
    store_lanes(session.event_counts, 0, tally)
    events = session.counted
    while events:
        event = trailing_zeros(events)
        events &= events - 1
        lane, byte, line = event & 7, event >> 3, unsigned(int(session.event_lines[event & 63]))
        results.events[line, row] = session.event_counts[lane] >> ((8 * byte) & 63)
    if len(results.states):  # A game with an outside program is always recorded.
        tell_game_over(state)
        results.states[row] = state


@kernel
def play_sets(
    sessions: Array[Session],
    players: Array[Player],
    engine: int,
    results: Results,
    seed: int,
    first_set: int,
    share: tuple[int, int, int],
    stop: int,
) -> None:
    """Play the sets `first_set + n` for n in `range(*share)`, and write a row for each game.

    `sessions` has one entry. `engine` is the address of `play_game`, or of a specialised copy. The
    loop leaves off once the flag at the address `stop` is set.
    """
    session = sessions[0]
    rules = session.state.table.rules
    for each in players:
        each.stop = stop
    for n in range(share[0], share[1], share[2]):
        session.set = first_set + n
        session.set_key = subkey(run_key(seed), session.set)
        begin_set(session, session.set_key)
        for game in range(rules.games_per_set):
            if peek(stop):
                return
            call(engine, address_of(session), address_of(players[0]), game + 1)
            row = n * session.stride + game
            _write_row(session, results, unsigned(session.row + row))
            for player in range(rules.players):
                carry_place(session, player, results.place[player, session.real_row + row])


class Exchanges(NamedTuple):
    """Each player's cards in some games whose places are known. The axes are as in `Results`."""

    place: NDArray[np.int8]
    dealt: NDArray[np.int64]
    gave: NDArray[np.int64]
    hand: NDArray[np.int64]  # This is the hand after the exchange.


@kernel
def exchange_in_sets(
    sessions: Array[Session],
    players: Array[Player],
    exchanges: Exchanges,
    seed: int,
    first_set: int,
    share: tuple[int, int, int],
) -> None:
    """Like `play_sets`, but each game ends after its exchange, since its places are known."""
    session, state = sessions[0], sessions[0].state
    for each in players:
        each.stop = 0
    for n in range(share[0], share[1], share[2]):
        session.set = first_set + n
        session.set_key = subkey(run_key(seed), session.set)
        begin_set(session, session.set_key)
        for game in range(state.table.rules.games_per_set):
            deal_game(session, players, session.set_key, game + 1)
            row = n * session.stride + game
            for seat in range(state.table.rules.players):
                player = session.seated[seat]
                exchanges.dealt[player, session.row + row] = state.dealt[seat]
                exchanges.gave[player, session.row + row] = state.gave[seat]
                exchanges.hand[player, session.row + row] = state.hands[seat]
                carry_place(session, player, exchanges.place[player, session.real_row + row])
