"""Everything that a play can set off: one line each. A set of events is one bit for each.

An effect that only clears the table or makes a revolution needs no other engine code.
"""

from dataclasses import dataclass

from daifugo.sim.engine.cards import EIGHT, FIVE, JACK, NINE, QUEEN, SEVEN, SIX, TEN, THREE, TWO
from daifugo.sim.rules.options import Rules, is_on


@dataclass(frozen=True)
class Event:
    name: str  # As stored turns give it. A nameless one is the engine's own signal.
    option: str  # While this is on, each game counts the event, in the column `<name>_count`.
    rank: int = 0  # A group of this rank fires it, and under `sequence_effects` a sequence too.
    size: int = 0  # Only a group of exactly this size does.
    natural: bool = False  # Only a group without jokers does.
    also: int = 0  # The events that come with it.


EVENTS: list[Event] = []


def _event(name: str = "", option: str = "") -> int:
    EVENTS.append(Event(name, option))
    return 1 << len(EVENTS) - 1


def _effect(option: str, rank: int, size: int = 0, natural: bool = False, also: int = 0) -> int:
    EVENTS.append(Event(option, option, rank, size, natural, also))
    return 1 << len(EVENTS) - 1


CLEAR = _event()  # The table clears at once.
ACT = _event()  # There is work for actions.py.
CUT_WAITS = _event()  # An eight-cut that 4止め may still answer.

LEAD = _event("lead")
LOCK = _event("lock", "suit_lock")
REVOLUTION = _event("revolution", "revolution")
JACK_BACK = _effect("jack_back", JACK)
EIGHT_CUT = _effect("eight_cut", EIGHT, also=CLEAR)
COUNTER = _event("counter", "joker_counter")

RANK_LOCK = _event("rank_lock", "rank_lock")
FIVE_SKIP = _effect("five_skip", FIVE, also=ACT)
SEVEN_PASS = _effect("seven_pass", SEVEN, also=ACT)
TEN_DISCARD = _effect("ten_discard", TEN, also=ACT)
NINE_REVERSE = _effect("nine_reverse", NINE, also=ACT)
QUEEN_BOMBER = _effect("queen_bomber", QUEEN, also=ACT)
AMBULANCE = _effect("ambulance", NINE, size=2, also=CLEAR)
ROKUROKUBI = _effect("rokurokubi", SIX, size=2, also=CLEAR)
SANDSTORM = _effect("sandstorm", THREE, size=3, natural=True, also=CLEAR)
FOUR_STOP = _event("four_stop", "four_stop")
COUP = _effect("coup", NINE, size=3, also=REVOLUTION)
OMEN = _effect("omen", SIX, size=3, also=REVOLUTION | ACT)
TWO_CLEARS = _effect("two_clears", TWO, also=CLEAR)
EQUAL_RANK = _event("equal_rank", "equal_rank")
CATACLYSM = _event("cataclysm", "cataclysm")

OUT = _event("out")
FOUL = _event("foul")
MIYAKO_OCHI = _event("miyako_ochi")
GEKOKUJO = _event("gekokujo", "gekokujo")
CLEAR_ON_FINISH = _event("clear_on_finish", "clear_on_finish")

REVOLTS = REVOLUTION | sum(1 << n for n, event in enumerate(EVENTS) if event.also & REVOLUTION)
MAX_GROUP = 6


def rank_events(rules: Rules, rank: int, size: int, natural: bool) -> int:
    """What a group sets off by its rank. Size 0 stands for that rank in a sequence."""
    events = 0
    for n, event in enumerate(EVENTS):
        fits = event.rank == rank and event.size in (0, size) and (natural or not event.natural)
        if fits and getattr(rules, event.option):
            events |= 1 << n | event.also
    if events & EIGHT_CUT and size == 1 and rules.four_stop:
        events ^= CLEAR | CUT_WAITS
    return events


def counted_events(rules: Rules) -> list[Event]:
    """Those whose option is on, and those that come with them, as a revolution does with a coup."""
    on = [event for event in EVENTS if event.option and is_on(getattr(rules, event.option))]
    return [
        event
        for n, event in enumerate(EVENTS)
        if event in on or (event.option and any(other.also >> n & 1 for other in on))
    ]


def event_names(events: int) -> list[str]:
    return [event.name for n, event in enumerate(EVENTS) if events >> n & 1 and event.name]
