"""Game records: JSON Lines, one game a line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from daifugo.sim.errors import InputError
from daifugo.sim.textfile import read_lines

MAX_LINE = 4_000_000


class Turn(BaseModel):
    seat: int
    play: str
    legal: list[str] | None = None
    passed_on: str | None = None
    discarded: str | None = None
    named: str | list[str] | None = None


class Record(BaseModel):
    """Unknown keys are ignored. `fell` counts as given even when it is null."""

    rules: str
    options: dict[str, Any] | None = None
    previous: list[int] | None = None
    dealt: list[str] | None = None
    gave: list[str] | None = None
    hands: list[str]
    first: int
    turns: list[Turn]
    finish: list[int] | None = None
    fouled: list[int] | None = None
    fell: int | None = None


def read_records(path: Path) -> Iterator[tuple[int, Record]]:
    """Each record, with its line number."""
    for number, line in read_lines(path, MAX_LINE):
        try:
            yield number, Record.model_validate(json.loads(line, object_pairs_hook=_no_repeats))
        except ValidationError as failure:
            raise InputError(f"{path}, line {number}: {_problem(failure)}") from None
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        except (ValueError, RecursionError) as error:
            detail = (
                error.msg if isinstance(error, json.JSONDecodeError) else "too deep or too long"
            )
            raise InputError(
                f"{path}, line {number}: not JSON ({detail}). Write each game as one object on "
                "one line."
            ) from None


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if mapping.setdefault(key, value) is not value and mapping[key] != value:
            raise InputError(f"{key} is given twice, with different values. Keep one.")
    return mapping


def _problem(failure: ValidationError) -> str:
    error = failure.errors()[0]
    place = list(error["loc"])
    if not place:
        return "a record is a JSON object. Write each game as one object on one line."
    turn = ""
    if place[0] == "turns" and len(place) > 1:
        turn, place = f"turn {int(place[1]) + 1}: ", place[2:] or ["the turn"]
    if error["type"] == "missing":
        return f"{turn}{place[0]} is missing. Add it."
    expected = error["msg"].removeprefix("Input ").partition(" or instance of")[0]
    return f"{turn}{'an entry of ' * (len(place) > 1)}{place[0]} {expected}."
