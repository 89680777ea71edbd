"""Check game records against the engine."""

import os
from dataclasses import dataclass
from pathlib import Path

from daifugo.sim.errors import InputError
from daifugo.sim.game import AgainstRulesError, Game
from daifugo.sim.records.notation import cards_text, parse_cards, parse_play, play_text
from daifugo.sim.records.reading import Record, Turn, read_records
from daifugo.sim.rules.loading import DAIFUGO


@dataclass(frozen=True)
class Failure:
    """Why one record does not hold. Lines and turns count from 1."""

    line: int
    turn: int | None  # None if the fault is in the deal or the result.
    reason: str

    def __str__(self) -> str:
        turn = "" if self.turn is None else f", turn {self.turn}"
        return f"line {self.line}{turn}: {self.reason}"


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
        number = None
        try:
            game = start_of(record)
            for number, turn in enumerate(record.turns, 1):  # noqa: B007
                follow(game, turn)
            number = None
            _check_result(game, record)
        except AgainstRulesError as error:
            failures.append(Failure(line, number, str(error)))
        except InputError as error:
            raise InputError(f"{path}, {Failure(line, number, str(error))}") from None
    if not games:
        raise InputError(f"{path} has no records.")
    return Verdict(games, tuple(failures))


def start_of(record: Record) -> Game:
    rules = DAIFUGO.change(DAIFUGO.preset(record.rules), record.options)
    if record.dealt is None:
        return Game(rules, hands=record.hands, previous=record.previous, first=record.first)

    hands = [cards_text(parse_cards(hand)) for hand in record.hands]
    if record.gave is None and record.previous is not None:  # The exchange cannot be checked.
        game = Game(rules, hands=hands, previous=record.previous)
    else:
        gave = [""] * rules.players if record.gave is None else record.gave
        game = Game(rules, hands=record.dealt, previous=record.previous, gave=gave)
    if hands != game.hands:
        raise AgainstRulesError(f"After the exchange the hands should be {game.hands}.")
    if record.first != game.turn:
        raise AgainstRulesError(f"Seat {game.turn} leads, not seat {record.first}.")
    return game


def follow(game: Game, turn: Turn) -> None:
    if game.over:
        raise AgainstRulesError("The game is already over.")
    if turn.seat != game.turn:
        raise AgainstRulesError(f"It is seat {game.turn}'s turn, not seat {turn.seat}'s.")
    if turn.legal is not None:
        _check_legal(game, turn.legal)
    game.play(
        turn.play,
        passed_on=turn.passed_on or "",
        discarded=turn.discarded or "",
        named=turn.named or "",
    )


def _check_legal(game: Game, listed: list[str]) -> None:
    # A run does not ask a seat that it finds stuck, so that shortcut must agree as well.
    legal = {"pass"} if game._must_pass() else set(game.legal())
    claimed = {play_text(play) if (play := parse_play(text)) else text for text in listed}
    faults = [
        f"{problem} {', '.join(sorted(plays))}"
        for problem, plays in (("lacks", legal - claimed), ("wrongly has", claimed - legal))
        if plays
    ]
    if faults:
        raise AgainstRulesError(f"The legal set {' and '.join(faults)}.")


def _check_result(game: Game, record: Record) -> None:
    if record.finish is not None and not game.over:
        raise AgainstRulesError(f"There is a finish, but seat {game.turn} is still to move.")
    for key in ("finish", "fouled", "fell"):
        claimed, true = getattr(record, key), getattr(game, key)
        given = claimed is not None or (key == "fell" and key in record.model_fields_set)
        if given and claimed != true:
            raise AgainstRulesError(
                f"{key} should be {true}, not {claimed}.".replace("None", "null")
            )
