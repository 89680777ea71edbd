"""Game records: JSON Lines, one game a line."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from daifugo.sim.errors import InputError
from daifugo.sim.language import tr
from daifugo.sim.textfile import read_lines

MAX_LINE_LENGTH = 4_000_000


@dataclass(slots=True, kw_only=True)
class RecordedTurn:
    """One turn of a record, with its cards as text. A dataclass is quicker to make than a model."""

    seat: int | None = None
    play: str
    legal: list[str] | None = None
    passed_on: str | None = None
    passed_to: int | None = None
    discarded: str | None = None
    named: str | list[str] | None = None


class Record(BaseModel):
    """One game. Unknown keys are ignored. `fell` counts as given even when it is null."""

    rules: str
    options: dict[str, Any] | None = None
    previous: list[int] | None = None
    dealt: list[str] | None = None
    gave: list[str] | None = None
    hands: list[str]
    first: int
    turns: list[RecordedTurn]
    forced_passes: bool | None = None  # If this is false, `turns` may leave them out.
    finish: list[int] | None = None
    fouled: list[int] | None = None
    fell: int | None = None


def read_records(path: Path) -> Iterator[tuple[int, Record]]:
    """Each record, with its line number."""
    for number, line in read_lines(path, MAX_LINE_LENGTH):
        try:
            yield number, Record.model_validate(json.loads(line, object_pairs_hook=_no_repeats))
        except (ValueError, RecursionError) as error:
            raise error_at(path, number, _explain(error)) from None


def error_at(path: Path, line: int, reason: str, turn: int | None = None) -> InputError:
    """The error for a record that cannot be read. Lines and turns count from 1."""
    return InputError(f"{path}, {located(line, turn, reason)}")


def located(line: int, turn: int | None, reason: str) -> str:
    """A reason, with the line and turn that it is about."""
    if turn is None:
        return tr("line {line}: {reason}", line=line, reason=reason)
    return tr("line {line}, turn {turn}: {reason}", line=line, turn=turn, reason=reason)


def _explain(error: Exception) -> str:
    """Why a line is not a record."""
    if isinstance(error, ValidationError):
        return _explain_invalid(error)
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, json.JSONDecodeError):
        return tr(
            "not JSON ({detail}). Write each game as one object on one line.", detail=error.msg
        )
    return tr("not JSON (too deep or too long). Write each game as one object on one line.")


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) == len(pairs):
        return mapping
    mapping = {}
    for key, value in pairs:
        if mapping.setdefault(key, value) is not value and mapping[key] != value:
            raise InputError(tr("{key} is given twice, with different values. Keep one.", key=key))
    return mapping


def _explain_invalid(failure: ValidationError) -> str:
    """The first key that is missing or of the wrong type."""
    error = failure.errors()[0]
    keys = error["loc"]  # Such as ("turns", 0, "legal", 2).
    if not keys:
        return tr("a record is a JSON object. Write each game as one object on one line.")
    if keys[0] == "turns" and len(keys) > 1:
        reason = _explain_key(keys[2:], error["type"])
        return tr("turn {turn}: {reason}", turn=int(keys[1]) + 1, reason=reason)
    return _explain_key(keys, error["type"])


def _explain_key(keys: tuple[int | str, ...], error_type: str) -> str:
    """`keys` leads to the value from its record or turn, and `error_type` is pydantic's."""
    if not keys:
        return tr("the turn should be a valid dictionary.")
    if error_type == "missing":
        return tr("{key} is missing. Add it.", key=keys[0])
    kinds = {
        "int": tr("a valid integer"),
        "bool": tr("true or false"),
        "finite": tr("a finite number"),
        "string": tr("a valid string"),
        "list": tr("a valid list"),
        "dict": tr("a valid dictionary"),
    }
    kind = kinds.get(error_type.partition("_")[0], error_type)
    if len(keys) > 1:
        return tr("an entry of {key} should be {kind}.", key=keys[0], kind=kind)
    return tr("{key} should be {kind}.", key=keys[0], kind=kind)
