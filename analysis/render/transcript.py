"""A game record, for people to read."""

from collections.abc import Iterator
from typing import Any

from daifugo.sim.errors import printable
from daifugo.sim.rules.spelling import value_text

_EVENTS = {
    "out": "a hand is empty",
    "foul": "goes out by a foul",
    "miyako_ochi": "the champion falls",
}
_CHOICES = {"passed_on": "passes on", "discarded": "discards", "named": "names"}


def transcript(record: dict[str, Any]) -> str:
    """One of `replay`'s records as text."""
    return printable("\n".join([*_start(record), *_turns(record), *_result(record)]))


def _start(record: dict[str, Any]) -> Iterator[str]:
    label = ", ".join(
        f"{key}={value_text(value)}" for key, value in record.get("label", {}).items()
    )
    yield f"Set {record['set']}, game {record['game']}" + (f" ({label})" if label else "")
    for seat, hand in enumerate(record["hands"]):
        place = f", place {record['previous'][seat]} last game" if record["previous"] else ""
        yield f"  Seat {seat}: {record['strategies'][seat]} (player {record['players'][seat]}{place})"
        if "dealt" in record and (record["gave"][seat] or record["dealt"][seat] != hand):
            yield f"    dealt  {record['dealt'][seat]}"
            yield f"    gives  {record['gave'][seat] or 'nothing'}"
        yield f"    holds  {hand}"


def _turns(record: dict[str, Any]) -> Iterator[str]:
    for number, turn in enumerate(record["turns"], 1):
        events = turn.get("events", [])
        if "lead" in events:
            yield ""
        notes = [_EVENTS.get(name, name.replace("_", " ")) for name in events if name != "lead"]
        notes += [f"{verb} {turn[key]}" for key, verb in _CHOICES.items() if key in turn]
        remarks = f"  ({'; '.join(notes)})" if notes else ""
        yield f"  {number:>3}. Seat {turn['seat']}: {turn['play']}{remarks}"
        if "legal" in turn:
            yield f"         legal: {', '.join(turn['legal'])}"


def _result(record: dict[str, Any]) -> Iterator[str]:
    yield ""
    for place, seat in enumerate(record["finish"], 1):
        how = (
            " (foul)" if seat in record["fouled"] else " (都落ち)" if seat == record["fell"] else ""
        )
        yield f"  Place {place}: seat {seat}{how}"
