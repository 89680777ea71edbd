"""A game record as text for people to read, in the current language."""

from collections.abc import Collection, Iterator
from typing import Any

from daifugo.analysis.render.rule_names import champion_title, options_text
from daifugo.sim.engine.events import all_events
from daifugo.sim.errors import printable
from daifugo.sim.language import current_language, tr, translatable
from daifugo.sim.rules.options import Rules
from daifugo.sim.rules.spelling import option_name, value_text

# These events are described in words. Every other event goes by the name of its rule.
_DESCRIBED_EVENTS = {
    "out": translatable("a hand is empty"),
    "foul": translatable("goes out by a foul"),
    "miyako_ochi": translatable("the {champion} falls"),
}
_OPTION_OF_EVENT = {event.name: event.option for event in all_events(Rules()) if event.option}
# These are the choices that a local rule asks for after a play, by their keys in a turn's record.
_CHOICES = {
    "passed_on": translatable("passes on {cards}"),
    "passed_to": translatable("seat {cards} gets them"),
    "discarded": translatable("discards {cards}"),
    "named": translatable("names {cards}"),
}
# An arm's label may have these keys as well as rule options.
_LABEL_KEYS = {
    "challenger": translatable("challenger={value}"),
    "field": translatable("field={value}"),
    "player": translatable("player={value}"),
    "leader": translatable("leader={value}"),
    "replay": translatable("replay={value}"),
}


def transcript(record: dict[str, Any]) -> str:
    """One of `replay`'s records as text."""
    lines = [_heading(record), *_hands(record), *_turns(record), "", *_places(record)]
    return printable("\n".join(lines))


def _own_effects(record: dict[str, Any]) -> Collection[str]:
    """The names of the effects that the record's rules declare."""
    return tuple(record.get("options", {}).get("effects", ()))


def _heading(record: dict[str, Any]) -> str:
    heading = tr("Set {set}, game {game}", set=record["set"], game=record["game"])
    labels = []
    for key, value in record.get("label", {}).items():
        if key in _own_effects(record):
            labels.append(f"{key}={_label_value(value)}")
        elif key in Rules.model_fields:
            labels.append(options_text({key: value}, players=len(record["hands"])))
        elif key in _LABEL_KEYS:
            labels.append(tr(_LABEL_KEYS[key], value=_label_value(value)))
        else:
            labels.append(f"{key}={value_text(value)}")
    return f"{heading} ({', '.join(labels)})" if labels else heading


def _label_value(value: object) -> str:
    if isinstance(value, bool) and current_language() == "ja":
        return "あり" if value else "なし"
    return value_text(value)


def _hands(record: dict[str, Any]) -> Iterator[str]:
    for seat, hand in enumerate(record["hands"]):
        who = {
            "seat": seat,
            "strategy": record["strategies"][seat],
            "player": record["players"][seat],
        }
        if record["previous"]:
            place = record["previous"][seat]
            yield "  " + tr(
                "Seat {seat}: {strategy} (player {player}, place {place} last game)",
                place=place,
                **who,
            )
        else:
            yield "  " + tr("Seat {seat}: {strategy} (player {player})", **who)
        exchanged = "dealt" in record and (record["gave"][seat] or record["dealt"][seat] != hand)
        if exchanged:
            yield "    " + tr("dealt  {cards}", cards=record["dealt"][seat])
            yield "    " + tr("gives  {cards}", cards=record["gave"][seat] or tr("nothing"))
        yield "    " + tr("holds  {cards}", cards=hand)


def _event_text(event: str, players: int, own_effects: Collection[str]) -> str:
    if event in own_effects:
        return event
    if event in _DESCRIBED_EVENTS:
        return tr(_DESCRIBED_EVENTS[event], champion=champion_title(players))
    if current_language() == "ja" and event in _OPTION_OF_EVENT:
        return option_name(_OPTION_OF_EVENT[event])
    return event.replace("_", " ")


def _play_text(play: str) -> str:
    return tr("pass") if play == "pass" else play


def _turns(record: dict[str, Any]) -> Iterator[str]:
    players, own_effects = len(record["hands"]), _own_effects(record)
    for number, turn in enumerate(record["turns"], 1):
        events = turn.get("events", [])
        if "lead" in events:
            yield ""  # A blank line starts each trick.
        notes = [_event_text(event, players, own_effects) for event in events if event != "lead"]
        notes += [tr(choice, cards=turn[key]) for key, choice in _CHOICES.items() if key in turn]
        remarks = f"  ({'; '.join(notes)})" if notes else ""
        play = tr("Seat {seat}: {play}", seat=turn["seat"], play=_play_text(turn["play"]))
        yield f"  {number:>3}. {play}{remarks}"
        if "legal" in turn:
            yield "         " + tr(
                "legal: {plays}", plays=", ".join(map(_play_text, turn["legal"]))
            )


def _places(record: dict[str, Any]) -> Iterator[str]:
    for place, seat in enumerate(record["finish"], 1):
        if seat in record["fouled"]:
            yield "  " + tr("Place {place}: seat {seat} (foul)", place=place, seat=seat)
        elif seat == record["fell"]:
            yield "  " + tr("Place {place}: seat {seat} (都落ち)", place=place, seat=seat)
        else:
            yield "  " + tr("Place {place}: seat {seat}", place=place, seat=seat)
