"""Declared effects as the engine reads them: a set of effects for each thing that may be true of one.

An effect is its bit among the events. So the effects that a pair of 9s fires are those that are in
both `of_rank[9]` and `of_size[2]`, and it makes its player skip others if any is also in `skip`.
"""

from typing import Annotated

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.cards import NO_RANK, THREE
from daifugo.sim.engine.events import CLEAR, CUT_WAITS, EIGHT_CUT, REVOLUTION, all_events
from daifugo.sim.rules.effects import ACTIONS, MAX_GROUP, RANKS
from daifugo.sim.rules.options import Rules

_RANK_NUMBERS = {name: THREE + step for step, name in enumerate(RANKS)} | {"JK": NO_RANK}


class Triggers:
    # Which plays fire each effect.
    of_rank: Annotated[Array[int], NO_RANK + 1]  # The last entry is for jokers alone.
    of_size: Annotated[Array[int], MAX_GROUP + 1]  # Entry 0 is for sequences.
    natural_only: int
    equal_only: int

    # The effects that have each action.
    clear: int
    beat_any: int
    revolution: int
    back: int
    reverse: int
    skip: int
    give: int
    discard: int
    bomb: int
    foul: int
    go_out: int
    last_revolution: int

    # How an action's number is counted. An effect that is in neither acts once.
    for_each_card: int
    for_each_natural: int
    optional: int

    # What follows from the actions.
    acting: int  # These have work for actions.py.
    only_back: int  # These do nothing while the order is already backed, and so do not fire.
    only_foul: int  # These are listed and counted only when their play is a foul finish.
    only_revolution: int  # These do not fire once no more revolutions can happen.


def write_triggers(triggers: Triggers, rules: Rules) -> None:
    """Fill in a zeroed record."""
    bits = {event.name: event.bit for event in all_events(rules)}
    for effect in rules._effects_in_force:
        bit, actions = bits[effect.name], set(effect.action)
        for rank in effect.ranks or RANKS:
            triggers.of_rank[_RANK_NUMBERS[rank]] |= bit
        for size in effect.sizes or range(1, MAX_GROUP + 1):
            triggers.of_size[size] |= bit
        if effect.includes_sequences(rules):
            triggers.of_size[0] |= bit
        sets: dict[str, bool] = {
            **{action: action in actions for action in ACTIONS},
            "natural_only": effect.natural,
            "equal_only": effect.follows == "equal",
            "for_each_card": effect.times == "each",
            "for_each_natural": effect.times == "naturals",
            "optional": effect.optional,
            "acting": bool(actions - {"clear", "beat_any", "revolution", "back", "foul"}),
            "only_back": actions == {"back"},
            "only_foul": actions == {"foul"},
            "only_revolution": actions <= {"revolution", "last_revolution"},
        }
        for name, is_member in sets.items():
            if is_member:
                setattr(triggers, name, getattr(triggers, name) | bit)


@jit
def effects_of_shape(triggers: Triggers, of_its_ranks: int, size: int, natural: bool) -> int:
    """The effects of a play's ranks that a group of `size`, or with 0 a sequence, fires."""
    effects = of_its_ranks & triggers.of_size[size]
    return effects if natural else effects & ~triggers.natural_only


@jit
def with_consequences(triggers: Triggers, effects: int, cut_waits: bool) -> int:
    """Add the events that these effects bring. With `cut_waits`, an eight-cut does not clear yet."""
    events, clearing = effects, triggers.clear | triggers.beat_any
    if cut_waits and effects & EIGHT_CUT:
        events |= CUT_WAITS
        clearing &= ~EIGHT_CUT
    if effects & clearing:
        events |= CLEAR
    if effects & (triggers.revolution | triggers.last_revolution):
        events |= REVOLUTION
    return events
