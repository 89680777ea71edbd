"""What can happen on a play. A set of events is one bit for each."""

from typing import NamedTuple

from daifugo.sim.rules.options import Rules, is_on


class Event(NamedTuple):
    name: str  # As stored turns and transcripts give it.
    option: str  # Counted in each game, in the column `<name>_count`, when this option is on.


EVENTS: list[Event] = []


def _event(name: str, option: str = "") -> int:
    EVENTS.append(Event(name, option))
    return 1 << len(EVENTS) - 1


LEAD = _event("lead")
LOCK = _event("lock", "suit_lock")
REVOLUTION = _event("revolution", "revolution")
JACK_BACK = _event("jack_back", "jack_back")
EIGHT_CUT = _event("eight_cut", "eight_cut")
COUNTER = _event("counter", "joker_counter")
OUT = _event("out")
FOUL = _event("foul")
MIYAKO_OCHI = _event("miyako_ochi")

CLEARS_TABLE = EIGHT_CUT | COUNTER


def counted_events(rules: Rules) -> list[Event]:
    return [event for event in EVENTS if event.option and is_on(getattr(rules, event.option))]


def event_names(events: int) -> list[str]:
    return [event.name for bit, event in enumerate(EVENTS) if events >> bit & 1]
