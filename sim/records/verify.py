"""Check game records against the engine."""

import copy
import json
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from daifugo.sim.engine.plays import PASS
from daifugo.sim.errors import InputError
from daifugo.sim.game import AgainstRulesError, Game
from daifugo.sim.language import tr
from daifugo.sim.records.notation import parse_cards, parse_play, play_text
from daifugo.sim.records.playback import turns_hold
from daifugo.sim.records.reading import Record, RecordedTurn, error_at, located, read_records
from daifugo.sim.rules.loading import DAIFUGO
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.shorthands import RULE_NAMES


@dataclass(frozen=True)
class Failure:
    """Why one record does not hold. Lines and turns count from 1."""

    line: int
    turn: int | None  # None if the fault is in the deal or the result.
    reason: str

    def __str__(self) -> str:
        return located(self.line, self.turn, self.reason)


@dataclass(frozen=True)
class Verdict:
    """What `verify` found. It is true if every record holds."""

    games: int
    failures: tuple[Failure, ...]

    def __bool__(self) -> bool:
        return not self.failures


def verify(file: str | os.PathLike[str]) -> Verdict:
    """Play every record in a JSON Lines file through the engine, and give each one's first fault.

    A file that cannot be read as records raises InputError.
    """
    path = Path(file)
    games, failures = 0, []
    for line, record in read_records(path):
        games += 1
        if not _plainly_holds(record) and (failure := _fault(record, path, line)):
            failures.append(failure)
    if not games:
        raise InputError(tr("{path} has no records.", path=path))
    return Verdict(games, tuple(failures))


def _fault(record: Record, path: Path, line: int) -> Failure | None:
    """A record of a federation preset may be of a game in which `unbeatable_clears` was off.

    It then has the passes after a play that nothing can beat. If it holds neither way, its fault is
    that of the reading which gets further.
    """
    with_passes = _without_unbeatable_clears(record)
    if with_passes and _plainly_holds(with_passes):
        return None
    failure = _first_fault(record, path, line)
    if not (failure and with_passes):
        return failure
    other = _first_fault(with_passes, path, line)
    return other and max(failure, other, key=lambda each: each.turn or math.inf)


def _first_fault(record: Record, path: Path, line: int) -> Failure | None:
    turn_number = None
    try:
        # Where forced passes are left out, the turns so far can have several readings.
        readings = [start_of(record)]
        for turn_number, turn in enumerate(record.turns, 1):  # noqa: B007
            if record.forced_passes is False:
                readings = [each for game in readings for each in _where_it_fits(game, turn)]
            readings = _those_that_allow(partial(follow, turn=turn), readings)
        turn_number = None
        _those_that_allow(partial(_check_result, record=record), readings)
    except AgainstRulesError as error:
        return Failure(line, turn_number, str(error))
    except InputError as error:
        raise error_at(path, line, str(error), turn_number) from None
    return None


def _without_unbeatable_clears(record: Record) -> Record | None:
    """The record with that option off, if only its preset has switched it on."""
    options = record.options or {}
    if any(RULE_NAMES.get(name) == "unbeatable_clears" for name in options):
        return None
    try:
        if not _rules_of(record.rules, json.dumps(options)).unbeatable_clears:
            return None
    except InputError:  # Stepping through the record says what is wrong with its rules.
        return None
    return record.model_copy(update={"options": {**options, "unbeatable_clears": False}})


def _plainly_holds(record: Record) -> bool:
    """Whether the record holds on its plainest reading. If not, stepping through it says why."""
    try:
        if not turns_hold(game := start_of(record), record):
            return False
        _check_result(game, record)
    except InputError:
        return False
    return True


@lru_cache(maxsize=256)
def _rules_of(preset: str, options: str) -> Rules:
    """`options` is JSON, which can be hashed and keeps true apart from 1."""
    return DAIFUGO.change(DAIFUGO.preset(preset), json.loads(options))


def _where_it_fits(game: Game, turn: RecordedTurn) -> list[Game]:
    """Make the forced passes that may be missing before a turn, and give each point it may be at.

    There are several only for a pass with no seat, which may be a forced one or a chosen one.
    """
    is_pass, forced = parse_play(turn.play) == PASS, []
    while game.legal() == ["pass"]:
        if is_pass and turn.seat == game.turn:
            break
        if is_pass and turn.seat is None:
            forced.append(copy.copy(game))
        game.play("pass")
    return [game, *forced]


def _those_that_allow(step: Callable[[Game], None], readings: list[Game]) -> list[Game]:
    """The distinct readings after a step. If none allows it, this raises the first one's fault."""
    allowing, faults = [], []
    for game in readings:
        try:
            step(game)
            allowing.append(game)
        except AgainstRulesError as fault:
            faults.append(fault)
    if not allowing:
        raise faults[0]
    if len(allowing) == 1:
        return allowing
    return list({game._position(): game for game in allowing}.values())


def start_of(record: Record) -> Game:
    """The game before its first turn. The deal and the exchange are checked, if recorded."""
    rules = _rules_of(record.rules, json.dumps(record.options))
    if record.dealt is None:
        return Game(rules, hands=record.hands, previous=record.previous, first=record.first)

    hands = [parse_cards(hand) for hand in record.hands]
    # A record does not say who led the game before, so a lead that rotates is taken on trust.
    lead_rotates = rules.later_lead == "rotate" and record.previous is not None
    first = record.first if lead_rotates else None
    if record.gave is None and record.previous is not None:  # The exchange cannot be checked.
        game = Game(rules, hands=record.hands, previous=record.previous, first=first)
    else:
        gave = [""] * rules.players if record.gave is None else record.gave
        game = Game(rules, hands=record.dealt, previous=record.previous, gave=gave, first=first)
    if hands != game._state.hands[: rules.players]:
        raise AgainstRulesError(
            tr("After the exchange the hands should be {hands}.", hands=game.hands)
        )
    if record.first != game.turn:
        raise AgainstRulesError(
            tr("Seat {seat} leads, not seat {claimed}.", seat=game.turn, claimed=record.first)
        )
    return game


def follow(game: Game, turn: RecordedTurn) -> None:
    """Check a recorded turn, and play it."""
    if game.over:
        raise AgainstRulesError(tr("The game is already over."))
    if turn.seat not in (None, game.turn):
        raise AgainstRulesError(
            tr("It is seat {seat}'s turn, not seat {claimed}'s.", seat=game.turn, claimed=turn.seat)
        )
    if turn.legal is not None:
        _check_legal(game, turn.legal)
    game.play(
        turn.play,
        passed_on=turn.passed_on or "",
        passed_to=turn.passed_to,
        discarded=turn.discarded or "",
        named=turn.named or "",
    )


def _check_legal(game: Game, listed: list[str]) -> None:
    # A run passes for a seat that cannot follow, without listing plays. This checks that too.
    legal = {"pass"} if game._must_pass() else set(game.legal())
    plays = [game._read(text) for text in listed]
    claimed = {play_text(play) if play else text for play, text in zip(plays, listed, strict=True)}
    missing = ", ".join(sorted(legal - claimed))
    extra = ", ".join(sorted(claimed - legal))
    if missing and claimed - legal:
        raise AgainstRulesError(
            tr(
                "The legal set lacks {missing} and wrongly has {extra}.",
                missing=missing,
                extra=extra,
            )
        )
    if missing:
        raise AgainstRulesError(tr("The legal set lacks {missing}.", missing=missing))
    if claimed - legal:
        raise AgainstRulesError(tr("The legal set wrongly has {extra}.", extra=extra))


def _check_result(game: Game, record: Record) -> None:
    if record.finish is not None and not game.over:
        raise AgainstRulesError(
            tr("There is a finish, but seat {seat} is still to move.", seat=game.turn)
        )
    for key in ("finish", "fouled", "fell"):
        claimed, actual = getattr(record, key), getattr(game, key)
        given = claimed is not None or (key == "fell" and key in record.model_fields_set)
        if given and claimed != actual:
            raise AgainstRulesError(
                tr(
                    "{key} should be {actual}, not {claimed}.",
                    key=key,
                    actual=json.dumps(actual),
                    claimed=json.dumps(claimed),
                )
            )
