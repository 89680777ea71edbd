"""Everything that a play can set off. A set of events is an integer, with one bit for each.

The events that the engine's code names have fixed bits. The remaining bits go to the effects that
are in force, built in or declared, so the same effect may have another bit under other rules.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count

from daifugo.sim.rules.effects import CATALOGUE, MAX_EFFECTS_IN_FORCE
from daifugo.sim.rules.options import Rules, is_on


@dataclass(frozen=True)
class Event:
    name: str  # Stored turns give it by this name.
    option: str  # While this is on, each game counts the event, in the column `<name>_count`.
    bit: int = field(compare=False)  # An effect that is switched off has 0.
    is_declared: bool = False  # Whether it is an effect of the user's own.


_fixed_bits = count()
_BEFORE_EFFECTS: list[Event] = []
_AFTER_EFFECTS: list[Event] = []


def _fixed_bit() -> int:
    return 1 << next(_fixed_bits)


def _event(listed_in: list[Event], name: str, option: str = "") -> int:
    listed_in.append(Event(name, option, _fixed_bit()))
    return listed_in[-1].bit


CLEAR = _fixed_bit()  # The table clears at once.
CUT_WAITS = _fixed_bit()  # An eight-cut waits, because two 4s may still stop it (4止め).
EIGHT_CUT = _fixed_bit()  # It is the one effect that the engine names, for 4止め and for a foul.
LEAD = _event(_BEFORE_EFFECTS, "lead")
LOCK = _event(_BEFORE_EFFECTS, "lock", "suit_lock")
REVOLUTION = _event(_BEFORE_EFFECTS, "revolution", "revolution")
COUNTER = _event(_AFTER_EFFECTS, "counter", "joker_counter")
RANK_LOCK = _event(_AFTER_EFFECTS, "rank_lock", "rank_lock")
FOUR_STOP = _event(_AFTER_EFFECTS, "four_stop", "four_stop")
EQUAL_RANK = _event(_AFTER_EFFECTS, "equal_rank", "equal_rank")
CATACLYSM = _event(_AFTER_EFFECTS, "cataclysm", "cataclysm")
STRICT_LOCK = _event(_AFTER_EFFECTS, "strict_lock", "strict_lock")
DOWN_NUMBER = _event(_AFTER_EFFECTS, "down_number", "down_number")
UNBEATABLE = _event(_AFTER_EFFECTS, "unbeatable_clears", "unbeatable_clears")
OUT = _event(_AFTER_EFFECTS, "out")
FOUL = _event(_AFTER_EFFECTS, "foul")
MIYAKO_OCHI = _event(_AFTER_EFFECTS, "miyako_ochi")
GEKOKUJO = _event(_AFTER_EFFECTS, "gekokujo", "gekokujo")
CLEAR_ON_FINISH = _event(_AFTER_EFFECTS, "clear_on_finish", "clear_on_finish")
FOUL_CLEARS = _event(_AFTER_EFFECTS, "foul_clears", "foul_clears")

_FIRST_FREE_BIT = next(_fixed_bits)
assert _FIRST_FREE_BIT + MAX_EFFECTS_IN_FORCE <= 63


@lru_cache(maxsize=8192)  # This holds all the cells of the largest sweep.
def all_events(rules: Rules) -> tuple[Event, ...]:
    """Every event that has a name under these rules, in the order of columns and transcripts."""
    bits = {
        effect.name: EIGHT_CUT if effect.name == "eight_cut" else 1 << position
        for position, effect in enumerate(rules._effects_in_force, _FIRST_FREE_BIT)
    }
    declared = [effect.name for effect in rules.effects]
    catalogue = [Event(name, name, bits.get(name, 0)) for name in CATALOGUE]
    built_in = [*_BEFORE_EFFECTS, *catalogue, *_AFTER_EFFECTS]
    return (
        *(event for event in built_in if event.name not in declared),
        *(Event(name, name, bits.get(name, 0), is_declared=True) for name in declared),
    )


def event_names_of(rule_sets: Sequence[Rules]) -> list[str]:
    """Those that a run of these rule sets could count. They may declare different effects."""
    names = (event.name for rules in rule_sets for event in all_events(rules) if event.option)
    return list(dict.fromkeys(names))


def counted_events(rules: Rules) -> list[Event]:
    """The events whose option is on, and revolutions if an effect can make one."""
    has_revolutions = bool(rules._actions_in_force & {"revolution", "last_revolution"})
    return [
        event
        for event in all_events(rules)
        if (event.option and is_on(rules._value(event.option)))
        or (event.bit == REVOLUTION and has_revolutions)
    ]


def event_names(events: int, known: Sequence[Event]) -> list[str]:
    return [event.name for event in known if events & event.bit]
