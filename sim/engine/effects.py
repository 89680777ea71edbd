"""What a play would do, judged by the table before it. Nothing here changes the game."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import either, popcount, unsigned
from daifugo.sim.engine.cards import (
    JOKER,
    NO_RANK,
    SPADE_THREE,
    THREE,
    TWO,
    Cards,
    count,
    count_jokers,
    lowest_rank,
    naturals,
    of_rank,
)
from daifugo.sim.engine.events import (
    CLEAR,
    COUNTER,
    CUT_WAITS,
    DOWN_NUMBER,
    EIGHT_CUT,
    EQUAL_RANK,
    FOUR_STOP,
    LEAD,
    LOCK,
    RANK_LOCK,
    REVOLUTION,
    STRICT_LOCK,
    UNBEATABLE,
)
from daifugo.sim.engine.plays import (
    Play,
    is_sequence,
    jokers_alone,
    rank_of,
    ranks_covered,
    suits_of,
)
from daifugo.sim.engine.rulebook import (
    FOUL_ANY_JOKER,
    FOUL_SINGLE_JOKER,
    Triggers,
    effects_of_shape,
    group_index,
    with_consequences,
)
from daifugo.sim.engine.state import Table, has_fallen, is_reversed
from daifugo.sim.rules.effects import MAX_GROUP


@jit
def effects_fired(triggers: Triggers, play: Play) -> int:
    """The effects whose ranks, sizes and jokers fit the play, whatever it follows."""
    rank, natural = rank_of(play), count_jokers(play) == 0
    if not is_sequence(play):
        size = min(count(play), MAX_GROUP)
        return effects_of_shape(triggers, triggers.of_rank[unsigned(rank)], size, natural)
    of_its_ranks = 0
    for covered in range(rank, min(rank + count(play), NO_RANK)):
        of_its_ranks |= triggers.of_rank[unsigned(covered)]
    return effects_of_shape(triggers, of_its_ranks, 0, natural)


@jit
def own_events(table: Table, play: Play) -> int:
    """What the play's own cards set off, whatever it follows."""
    rules, size = table.rules, count(play)
    if not is_sequence(play):
        index = group_index(rank_of(play), size, count_jokers(play) == 0)
        return rules.group_events[index] & ~table.blocked_events
    return _sequence_events(table, play) & ~table.blocked_events


@subroutine
def _sequence_events(table: Table, play: Play) -> int:
    triggers = table.rules.triggers
    effects = effects_fired(triggers, play) & ~triggers.equal_only
    revolution = REVOLUTION if revolts_by_size(table, play) else 0
    return with_consequences(triggers, effects, False) | revolution


@jit
def revolts_by_size(table: Table, play: Play) -> bool:
    """Whether the play has enough cards for a revolution, whatever its effects."""
    rules = table.rules
    fewest = rules.sequence_revolution_min if is_sequence(play) else rules.revolution_min
    return rules.revolution != 0 and rank_of(play) != NO_RANK and 0 < fewest <= count(play)


@jit
def reversed_after(table: Table, events: int) -> bool:
    """Whether 3 is the strongest rank once a play that sets off `events` has been made."""
    back_matters = (table.jack_back == 0) | (table.rules.jack_back_toggles != 0)
    backs = back_matters & ((events & table.rules.triggers.back) != 0)
    return is_reversed(table) ^ ((events & REVOLUTION) != 0) ^ backs


@jit
def core_suits_to_lock(table: Table, play: Play) -> int:
    """`suits_to_lock`, for rules with no local ones."""
    rules, top = table.rules, table.top
    # Each of the rules' three masks is 0 when its rule is off. When it is on, the first and the
    # last hold a play's four suit bits, and the second its two joker bits.
    suits_differ = (play ^ top) & rules.lock_needs_alike
    has_a_joker = (play | top) & rules.lock_spoilers
    shared_suits = suits_of(play & top & rules.lockable_suits)
    return either(suits_differ | has_a_joker, 0, shared_suits)


@jit
def suits_to_lock(table: Table, play: Play) -> int:
    """The suits that the play would lock (縛り): those that it shares with the top play, or none."""
    rules = table.rules
    if _is_too_large_to_lock(table, play):
        return 0
    if rules.joker_locks and rules.lockable_suits:
        shared_suits = 0 if rules.lock_needs_alike else suits_of(play & table.top)
        return suits_of_both(table, play) | shared_suits
    return core_suits_to_lock(table, play)


@jit
def _is_too_large_to_lock(table: Table, play: Play) -> bool:
    return 0 < table.rules.lock_max_size < count(play)


@subroutine
def suits_of_both(table: Table, play: Play) -> int:
    """The suits of the play and of the top play if they are known to be the same, or else 0."""
    rules, top = table.rules, table.top
    if not (play | top) & rules.lock_spoilers:
        return suits_of(play) if suits_of(play) == suits_of(top) else 0
    if not (rules.joker_locks and suits_of(play) and suits_of(top)):
        return 0
    # The jokers stand for the suits that their play lacks, once all of the suits have been seen.
    seen = suits_of(play | top) | table.lock
    suits_in_play = 1 if is_sequence(play) else min(count(play), rules.suits)
    return seen if popcount(seen) == suits_in_play else 0


@jit
def _events_with_lock(table: Table, play: Play, suits_locked: int) -> int:
    locks = (suits_locked & ~table.lock) != 0
    return own_events(table, play) | table.requirement.events | (LOCK * locks)


@jit
def core_events(table: Table, play: Play) -> int:
    """`events_of`, for rules with no local ones."""
    events = _events_with_lock(table, play, core_suits_to_lock(table, play))
    return _with_unbeatable_sequence(table, play, events)


@subroutine
def _local_events(table: Table, play: Play) -> int:
    rules, events, of_any_answer = table.rules, own_events(table, play), table.requirement.events
    if events & rules.triggers.beat_any:
        # It overrides the table, so it neither counters nor locks. Two 4s still stop an 8.
        events |= of_any_answer & (LEAD | FOUR_STOP)
    elif of_any_answer:  # A lead, a counter and 4止め are not compared with the top play.
        events |= of_any_answer
    elif rank_of(play) != NO_RANK:
        events = _events_with_lock(table, play, suits_to_lock(table, play))
        events |= _events_of_step(table, play)
    return _with_unbeatable_sequence(table, play, events)


@jit
def _events_of_step(table: Table, play: Play) -> int:
    """What a play sets off by how many ranks stronger than the top play it is."""
    rules, top = table.rules, table.top
    step = rank_of(top) - rank_of(play) if is_reversed(table) else rank_of(play) - rank_of(top)
    if step < 0:
        return DOWN_NUMBER | (CLEAR if rules.down_number_clears else 0)
    if step == 0:
        effects = effects_fired(rules.triggers, play) & rules.triggers.equal_only
        events = with_consequences(rules.triggers, effects, False)
        return EQUAL_RANK | (events & ~table.blocked_events)
    if step > 1 or _is_too_large_to_lock(table, play):
        return 0
    starts_rank_lock = 0 if table.rank_lock else RANK_LOCK
    same_suits = suits_of_both(table, play) if rules.strict_lock else 0
    starts_lock = LOCK if same_suits & ~table.lock else 0
    if same_suits and (starts_lock | starts_rank_lock):
        return STRICT_LOCK | starts_lock | starts_rank_lock
    return starts_rank_lock if rules.rank_lock else 0


@jit
def _with_unbeatable_sequence(table: Table, play: Play, events: int) -> int:
    """Add the clearing of a sequence that reaches past the top rank, in the order after it.

    The groups that nothing can beat have theirs in `rules.group_events`.
    """
    if not (is_sequence(play) and table.rules.unbeatable_clears):
        return events
    past_the_top = THREE - 1 if reversed_after(table, events) else TWO + 1
    is_unbeatable = (ranks_covered(play) >> past_the_top) & 1
    return events | (UNBEATABLE | CLEAR) if is_unbeatable else events


@jit
def own_clearing(table: Table, events: int) -> int:
    """Not 0 if a play with these events would clear the table even without `unbeatable_clears`.

    That rule only spares the passes, so a trained player that ignores it plays alike either way.
    """
    return either(events & UNBEATABLE, events & table.rules.triggers.clear, events & CLEAR)


@jit
def events_of(table: Table, play: Play) -> int:
    """All that a legal play, other than a pass, sets off before anyone goes out."""
    if table.rules.has_local_rules:
        return _local_events(table, play)
    return core_events(table, play)


@jit
def events_but_locks(table: Table, play: Play) -> int:
    """`events_of`, for a caller that asks nothing about locks. It is usually quicker."""
    if table.rules.triggers.equal_only | table.rules.down_number_clears:
        return _local_events(table, play)
    events = own_events(table, play) | table.requirement.events
    return _with_unbeatable_sequence(table, play, events)


@subroutine
def group_actions(table: Table, rank: int, size: int) -> int:
    """One bit for each action of a group, in the order of ACTIONS, whatever is on the table."""
    rules, triggers = table.rules, table.rules.triggers
    events = rules.group_events[group_index(rank, size, size <= rules.suits)]
    events_by_action = (
        CLEAR | CUT_WAITS,
        triggers.beat_any,
        REVOLUTION,
        triggers.back,
        triggers.reverse,
        triggers.skip,
        triggers.give,
        triggers.discard,
        triggers.bomb,
        triggers.foul,
        triggers.go_out,
        triggers.last_revolution,
    )
    actions = 0
    for position in range(len(events_by_action)):
        actions |= ((events & events_by_action[position]) != 0) << position
    return actions


@jit
def strongest_rank(table: Table) -> int:
    return THREE if is_reversed(table) else TWO


@jit
def is_declared_foul(table: Table, events: int) -> bool:
    """Whether an effect makes it a foul to empty one's hand by any means, in this turn."""
    triggers = table.rules.triggers
    return (events & triggers.foul) != 0 and not _cannot_foul(table, events)


@jit
def _cannot_foul(table: Table, events: int) -> bool:
    """`go_out` overrides every foul, and a champion who has fallen has no place left to lose."""
    return (events & table.rules.triggers.go_out) != 0 or has_fallen(table, table.turn)


@jit
def is_foul(table: Table, play: Play, events: int) -> bool:
    """Whether going out with this play, which sets off `events`, is a foul (反則上がり)."""
    rules = table.rules
    if _cannot_foul(table, events):
        return False
    if events & rules.triggers.foul or (play & rules.spade_three_mask) == SPADE_THREE:
        return True
    if events & COUNTER:
        return False
    covers_strongest_rank = (ranks_covered(play) >> strongest_rank(table)) & 1
    return bool(
        (rules.foul_strongest & covers_strongest_rank)
        | (rules.foul_eight & ((events & EIGHT_CUT) != 0))
        | ((rules.foul_joker == FOUL_ANY_JOKER) & (count_jokers(play) > 0))
        | ((rules.foul_joker == FOUL_SINGLE_JOKER) & (play == jokers_alone(1)))
    )


@jit
def foul_cards(table: Table, cards: Cards) -> Cards:
    """The cards that `is_foul` would object to, were each rank led whole as the last play."""
    rules, fouls = table.rules, usual_foul_cards(table, cards)
    if rules.triggers.foul | rules.triggers.go_out | rules.miyako_ochi_at_end:
        return 0 if has_fallen(table, table.turn) else _with_declared_fouls(table, cards, fouls)
    return fouls


@jit
def usual_foul_cards(table: Table, cards: Cards) -> Cards:
    """`foul_cards`, by the options alone. The cards may be `Lanes`."""
    rules, threes = table.rules, of_rank(cards, THREE)
    fouls = cards & rules.foul_cards[(table.revolution ^ table.short_revolution) & 1]
    fouls |= either((threes & rules.spade_three_mask) == SPADE_THREE, threes, 0)
    lone_joker_fouls = (rules.foul_joker == FOUL_SINGLE_JOKER) & (count_jokers(cards) == 1)
    return fouls | either(lone_joker_fouls, JOKER, 0)


@subroutine
def _with_declared_fouls(table: Table, cards: Cards, fouls: Cards) -> Cards:
    """Add the groups that an effect makes fouls, and take away those that always go out validly."""
    triggers = table.rules.triggers
    while cards:
        rank = lowest_rank(cards) if naturals(cards) else NO_RANK
        whole_rank = of_rank(cards, rank) if naturals(cards) else cards
        cards -= whole_rank
        events = table.rules.group_events[group_index(rank, count(whole_rank), rank != NO_RANK)]
        if events & triggers.go_out:
            fouls &= ~whole_rank
        elif events & triggers.foul:
            fouls |= whole_rank
    return fouls
