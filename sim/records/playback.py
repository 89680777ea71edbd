"""Recorded turns played on the engine again, a whole game or more in one jitted call."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from daifugo.sim.compiler.jit import jit, kernel, subroutine
from daifugo.sim.compiler.native import entry_point, unsigned
from daifugo.sim.compiler.records import Array, allocate, layout
from daifugo.sim.engine import entry_points
from daifugo.sim.engine.asking import IllegalAnswerError
from daifugo.sim.engine.entry_points import legal_plays, must_pass, try_turn
from daifugo.sim.engine.movegen import list_plays
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.engine.rulebook import write_rulebook
from daifugo.sim.engine.sets import Session
from daifugo.sim.engine.state import (
    DISCARD,
    NAME_RANK,
    PASS_ON,
    PASS_TO,
    BySeat,
    Player,
    is_over,
    is_reversed,
    player_at,
)
from daifugo.sim.game import Game, packed_ranks
from daifugo.sim.records.notation import parse_cards, parse_play, parse_ranks
from daifugo.sim.records.reading import Record, RecordedTurn
from daifugo.sim.records.recording import TurnRow
from daifugo.sim.rules.options import MAX_PLAYERS, Rules

NO_ROW = -1
_NOT_GIVEN = -(1 << 62)


@jit
def _play_as_recorded(sessions: Array[Session], turn: TurnRow) -> bool:
    """Whether the play is legal, and the engine took each choice that the turn gives."""
    state = sessions[0].state
    told = player_at(state.player_addresses[state.table.turn]).parameters
    told[PASS_ON], told[DISCARD], told[NAME_RANK] = turn.passed_on, turn.discarded, turn.named
    told[PASS_TO], index = turn.passed_to, state.table.history_size
    if not try_turn(sessions, turn.play, False):
        return False
    if turn.play == PASS:
        return (turn.passed_on | turn.passed_to | turn.discarded | turn.named) == 0
    entry = state.table.history[index]
    return (
        turn.passed_on in (0, state.passed_on[index])
        and turn.passed_to in (0, entry.passed_to)
        and turn.discarded in (0, entry.discarded)
        and turn.named in (0, entry.named)
    )


def turns_hold(game: Game, record: Record) -> bool:
    """Play the record's turns, and say whether each held. If not, the game is of no more use."""
    seats = {seat for turn in record.turns for seat in (turn.seat, turn.passed_to)}
    if not seats <= {None, *game._seats}:
        return False
    turns = _as_rows(record.turns)
    sizes = [_NOT_GIVEN if turn.legal is None else len(turn.legal) for turn in record.turns]
    texts = chain.from_iterable([turn.legal for turn in record.turns if turn.legal])
    claims: Any = np.array(sizes, np.int64), np.fromiter(map(parse_play, texts), np.int64)
    try:
        return _check_turns(
            game._sessions, turns, claims, game._plays, record.forced_passes is False
        )
    except IllegalAnswerError:
        return False


def _as_rows(recorded: list[RecordedTurn]) -> Any:
    turns = np.zeros(len(recorded), layout(TurnRow))
    turns["seat"] = [_NOT_GIVEN if turn.seat is None else turn.seat for turn in recorded]
    turns["play"] = [parse_play(turn.play) for turn in recorded]
    for row, turn in enumerate(recorded):
        if turn.passed_on:
            turns["passed_on"][row] = parse_cards(turn.passed_on)
        if turn.passed_to is not None:
            turns["passed_to"][row] = 1 << turn.passed_to
        if turn.discarded:
            turns["discarded"][row] = parse_cards(turn.discarded)
        if turn.named:
            turns["named"][row] = packed_ranks(parse_ranks(turn.named))
    return turns


@subroutine
def _check_turns(
    sessions: Array[Session],
    turns: Array[TurnRow],
    claims: tuple[Array[int], Array[Play]],
    plays: Array[Play],
    adds_passes: bool,
) -> bool:
    """`claims` has how many legal plays each turn lists, and all those plays end to end.

    `plays` is room for the engine's own list.
    """
    table, start = sessions[0].state.table, 0
    sizes, listed = claims
    for row in range(len(turns)):
        turn, size = turns[row], sizes[row]
        while adds_passes and not is_over(table) and _can_only_pass(sessions, plays):
            if turn.play == PASS and turn.seat == table.turn:
                break
            try_turn(sessions, PASS, False)
        if is_over(table) or turn.seat not in (_NOT_GIVEN, table.turn):
            return False
        if size != _NOT_GIVEN:
            if not _lists_the_legal_plays(sessions, listed[start : start + size], plays):
                return False
            start += size
        if not _play_as_recorded(sessions, turn):
            return False
    return True


@jit
def _can_only_pass(sessions: Array[Session], plays: Array[Play]) -> bool:
    return legal_plays(sessions, plays) == 1 and plays[0] == PASS


@jit
def _lists_the_legal_plays(
    sessions: Array[Session], listed: Array[Play], plays: Array[Play]
) -> bool:
    if must_pass(sessions):
        return len(listed) == 1 and listed[0] == PASS
    size = legal_plays(sessions, plays)
    if size != len(listed):
        return False
    # The engine lists no play twice, so if each of its plays is listed, nothing else is.
    for play in plays[:size]:
        found = False
        for other in listed:
            found |= other == play
        if not found:
            return False
    return True


class GameStart:
    """A game before its first turn."""

    arm: int
    leader: int  # The seat that makes the first play.
    turns: int  # How many turns the game took.
    hands: BySeat
    previous: BySeat


class Positions(NamedTuple):
    """What the seat to move had before it. Each column has a row for each turn."""

    hand: NDArray[np.int64]
    top_row: NDArray[np.int32]  # The row of the play to beat, or NO_ROW on a clear table.
    legal_plays: NDArray[np.int16]
    reversed: NDArray[np.bool_]


class Retracer:
    """A table for each arm's rules, with players who only repeat what they are told."""

    def __init__(self, arms: Sequence[Rules]) -> None:
        self._sessions, self._players = allocate(Session, len(arms)), allocate(Player, MAX_PLAYERS)
        for session, rules in zip(self._sessions, arms, strict=True):
            write_rulebook(session.state.table.rules, rules)
        for player in self._players:
            player.answers[:] = entry_point(entry_points.answer_as_told)

    def positions(self, games: Array[GameStart], turns: Array[TurnRow]) -> Positions | None:
        """The position before each of `turns`, or None if the rules do not allow those turns."""
        positions = Positions(
            hand=np.empty(len(turns), np.int64),
            top_row=np.empty(len(turns), np.int32),
            legal_plays=np.empty(len(turns), np.int16),
            reversed=np.empty(len(turns), np.bool_),
        )
        try:
            is_allowed = _retrace(self._sessions, self._players, games, turns, positions)
        except IllegalAnswerError:  # The choice that went with a play was refused.
            return None
        return positions if is_allowed else None


@kernel
def _retrace(
    sessions: Array[Session],
    players: Array[Player],
    games: Array[GameStart],
    turns: Array[TurnRow],
    out: Positions,
) -> bool:
    """Play each game's turns, and write the positions to `out`. Says whether all were legal."""
    first_row = 0
    for game in games:
        session = sessions[game.arm :]
        state = session[0].state
        table = state.table
        for seat in range(MAX_PLAYERS):
            state.hands[seat], table.previous[seat] = game.hands[seat], game.previous[seat]
        entry_points.begin(session, players, False, game.leader)
        latest_play = NO_ROW
        for number in range(game.turns):
            row = unsigned(first_row + number)
            turn, seat = turns[row], unsigned(table.turn)
            hand, player = state.hands[seat], players[seat]
            if is_over(table) or turn.seat != table.turn:
                return False
            has_choice = table.top == 0 or (state.able_to_follow >> table.turn) & 1 == 1
            out.legal_plays[row] = list_plays(table, hand, player.plays) if has_choice else 1
            out.top_row[row] = latest_play if table.top else NO_ROW
            out.hand[row], out.reversed[row] = hand, is_reversed(table)
            if turn.play != PASS:
                latest_play = first_row + number
            if not _play_as_recorded(session, turn):
                return False
        first_row += game.turns
    return True
