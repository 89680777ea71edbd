"""Everything that a play can set off. A set of events is an integer, with one bit for each.

The events with a fixed bit come first: those of the engine's own rules, and the effects in the
catalogue. The effects that a user declares take the bits after them, in the order of declaring.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from daifugo.sim.rules.effects import CATALOGUE, MAX_EFFECTS
from daifugo.sim.rules.options import Rules, is_on


@dataclass(frozen=True)
class Event:
    name: str  # Stored turns give it by this name. One with no name is the engine's own signal.
    option: str  # While this is on, each game counts the event, in the column `<name>_count`.
    bit: int


EVENTS: list[Event] = []


def _event(name: str = "", option: str = "") -> int:
    EVENTS.append(Event(name, option, 1 << len(EVENTS)))
    return EVENTS[-1].bit


def _effects(*names: str) -> None:
    for name in names:
        _event(name, name)


# This is also the order of a run's columns, which must stay as it is.
CLEAR = _event()  # The table clears at once.
CUT_WAITS = _event()  # An eight-cut waits, because two 4s may still stop it (4止め).
LEAD = _event("lead")
LOCK = _event("lock", "suit_lock")
REVOLUTION = _event("revolution", "revolution")
_effects("jack_back")
EIGHT_CUT = _event("eight_cut", "eight_cut")
COUNTER = _event("counter", "joker_counter")
RANK_LOCK = _event("rank_lock", "rank_lock")
_effects("five_skip", "seven_pass", "ten_discard", "nine_reverse", "queen_bomber")
_effects("ambulance", "rokurokubi", "sandstorm")
FOUR_STOP = _event("four_stop", "four_stop")
_effects("coup", "omen", "two_clears")
EQUAL_RANK = _event("equal_rank", "equal_rank")
CATACLYSM = _event("cataclysm", "cataclysm")
_effects(*[name for name in CATALOGUE if all(name != event.name for event in EVENTS)])
STRICT_LOCK = _event("strict_lock", "strict_lock")
DOWN_NUMBER = _event("down_number", "down_number")
UNBEATABLE = _event("unbeatable_clears", "unbeatable_clears")
OUT = _event("out")
FOUL = _event("foul")
MIYAKO_OCHI = _event("miyako_ochi")
GEKOKUJO = _event("gekokujo", "gekokujo")
CLEAR_ON_FINISH = _event("clear_on_finish", "clear_on_finish")
FOUL_CLEARS = _event("foul_clears", "foul_clears")

assert len(EVENTS) + MAX_EFFECTS <= 63


def all_events(rules: Rules) -> list[Event]:
    """The events with a fixed bit, and those of the effects that these rules declare."""
    declared = enumerate(rules.effects, len(EVENTS))
    return EVENTS + [Event(effect.name, effect.name, 1 << bit) for bit, effect in declared]


def counted_events(rules: Rules) -> list[Event]:
    """The events whose option is on, and revolutions if an effect can make one."""
    actions = {action for effect in rules._effects_in_force for action in effect.action}
    has_revolutions = bool(actions & {"revolution", "last_revolution"})
    return [
        event
        for event in all_events(rules)
        if (event.option and is_on(getattr(rules, event.option)))
        or (event.bit == REVOLUTION and has_revolutions)
    ]


def event_names(events: int, known: Sequence[Event] = EVENTS) -> list[str]:
    return [event.name for event in known if events & event.bit and event.name]
