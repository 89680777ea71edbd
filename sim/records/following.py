"""All of a record's turns in one jitted call. It says only whether they hold, and never why not."""

from itertools import chain
from typing import Any

import numpy as np

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.records import Array, layout
from daifugo.sim.engine.asking import IllegalAnswerError
from daifugo.sim.engine.cards import Cards
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.engine.sets import Session
from daifugo.sim.engine.state import DISCARD, NAME_RANK, PASS_ON, is_over, player_at
from daifugo.sim.engine.stepping import legal_plays, must_pass, try_turn
from daifugo.sim.game import Game, packed_ranks
from daifugo.sim.records.notation import parse_cards, parse_play, parse_ranks
from daifugo.sim.records.reading import Record, RecordedTurn

_NOT_GIVEN = -(1 << 62)


class _Turn:
    """A recorded turn, as numbers."""

    seat: int  # Or _NOT_GIVEN.
    play: Play
    listed: int  # How many legal plays it lists, or _NOT_GIVEN.
    passed_on: Cards
    discarded: Cards
    named: int


def follow_all(game: Game, record: Record) -> bool:
    """Play the record's turns, and say whether each held. If not, the game is of no more use."""
    if not {turn.seat for turn in record.turns} <= {None, *game._seats}:
        return False
    turns = _as_numbers(record.turns)
    texts = chain.from_iterable([turn.legal for turn in record.turns if turn.legal])
    listed: Any = np.fromiter(map(parse_play, texts), np.int64)
    try:
        return _follow(game._sessions, turns, listed, game._plays, record.forced_passes is False)
    except IllegalAnswerError:
        return False


def _as_numbers(recorded: list[RecordedTurn]) -> Any:
    turns = np.zeros(len(recorded), layout(_Turn))
    turns["seat"] = [_NOT_GIVEN if turn.seat is None else turn.seat for turn in recorded]
    turns["play"] = [parse_play(turn.play) for turn in recorded]
    turns["listed"] = [_NOT_GIVEN if turn.legal is None else len(turn.legal) for turn in recorded]
    for row, turn in enumerate(recorded):
        if turn.passed_on:
            turns["passed_on"][row] = parse_cards(turn.passed_on)
        if turn.discarded:
            turns["discarded"][row] = parse_cards(turn.discarded)
        if turn.named:
            turns["named"][row] = packed_ranks(parse_ranks(turn.named))
    return turns


@subroutine
def _follow(
    sessions: Array[Session],
    turns: Array[_Turn],
    listed: Array[Play],
    plays: Array[Play],
    adds_passes: bool,
) -> bool:
    """`listed` is every turn's legal plays, end to end, and `plays` is room for the engine's."""
    table, start = sessions[0].state.table, 0
    for turn in turns:
        while adds_passes and not is_over(table) and _can_only_pass(sessions, plays):
            if turn.play == PASS and turn.seat == table.turn:
                break
            try_turn(sessions, PASS, False)
        if is_over(table) or turn.seat not in (_NOT_GIVEN, table.turn):
            return False
        if turn.listed != _NOT_GIVEN:
            if not _lists_the_legal_plays(sessions, listed[start : start + turn.listed], plays):
                return False
            start += turn.listed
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


@jit
def _play_as_recorded(sessions: Array[Session], turn: _Turn) -> bool:
    """Whether the play is legal, and the engine took each choice that the turn gives."""
    state = sessions[0].state
    told, index = (
        player_at(state.player_addresses[state.table.turn]).parameters,
        state.table.history_size,
    )
    told[PASS_ON], told[DISCARD], told[NAME_RANK] = turn.passed_on, turn.discarded, turn.named
    if not try_turn(sessions, turn.play, False):
        return False
    if turn.play == PASS:
        return (turn.passed_on | turn.discarded | turn.named) == 0
    entry = state.table.history[index]
    return (
        turn.passed_on in (0, state.passed_on[index])
        and turn.discarded in (0, entry.discarded)
        and turn.named in (0, entry.named)
    )
