"""What a play would do, judged by the table before it. Nothing here changes the game."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import either
from daifugo.sim.engine.cards import (
    JOKER,
    NO_RANK,
    SPADE_THREE,
    THREE,
    TWO,
    Cards,
    count,
    count_jokers,
    of_rank,
)
from daifugo.sim.engine.events import (
    COUNTER,
    EIGHT_CUT,
    EQUAL_RANK,
    LEAD,
    LOCK,
    RANK_LOCK,
    REVOLUTION,
    SANDSTORM,
)
from daifugo.sim.engine.plays import (
    Play,
    cards_of,
    is_sequence,
    jokers_alone,
    rank_of,
    ranks_covered,
    suits_of,
)
from daifugo.sim.engine.rulebook import (
    FOUL_ANY_JOKER,
    FOUL_SINGLE_JOKER,
    group_index,
)
from daifugo.sim.engine.state import Table, is_reversed


@jit
def own_events(table: Table, play: Play) -> int:
    """What the play's own cards set off, whatever it follows."""
    rules, size = table.rules, count(play)
    if not is_sequence(play):
        index = group_index(rank_of(play), size, count_jokers(play) == 0)
        return rules.group_events[index] & ~table.blocked_events
    is_revolution = rules.revolution and 0 < rules.sequence_revolution_min <= size
    events = REVOLUTION if is_revolution else 0
    for rank in range(rank_of(play), min(rank_of(play) + size, NO_RANK)):
        events |= rules.sequence_events[rank]
    return events & ~table.blocked_events


@jit
def suits_to_lock(table: Table, play: Play) -> int:
    """The suits that the play would lock (縛り): those that it shares with the top play, or none."""
    rules, top = table.rules, table.top
    # Each of the rules' three masks is 0 when its rule is off. When it is on, the first and the
    # last hold a play's four suit bits, and the second its two joker bits.
    suits_differ = (play ^ top) & rules.lock_needs_alike
    has_a_joker = (play | top) & rules.lock_spoilers
    shared_suits = suits_of(play & top & rules.lockable_suits)
    return either(suits_differ | has_a_joker, 0, shared_suits)


@jit
def core_events(table: Table, play: Play) -> int:
    """`events_of`, for rules with no local ones."""
    locks = (suits_to_lock(table, play) & ~table.lock) != 0
    return own_events(table, play) | table.bar.events | (LOCK * locks)


@subroutine
def _local_events(table: Table, play: Play) -> int:
    own, of_any_answer = own_events(table, play), table.bar.events
    if own & SANDSTORM:  # It overrides the table, so it neither counters nor locks.
        return own | (of_any_answer & LEAD)
    if of_any_answer:  # A lead, a counter and 4止め are not compared with the top play.
        return own | of_any_answer
    step = abs(rank_of(play) - rank_of(table.top)) if rank_of(play) != NO_RANK else -1
    rank_locks = step == 1 and table.rules.rank_lock and not table.rank_lock
    return core_events(table, play) | (RANK_LOCK * rank_locks) | (EQUAL_RANK * (step == 0))


@jit
def events_of(table: Table, play: Play) -> int:
    """All that a legal play, other than a pass, sets off before anyone goes out."""
    if table.rules.has_local_rules:
        return _local_events(table, play)
    return core_events(table, play)


@jit
def strongest_rank(table: Table) -> int:
    return THREE if is_reversed(table) else TWO


@jit
def is_foul(table: Table, play: Play, events: int) -> bool:
    """Whether going out with this play, which sets off `events`, is a foul (反則上がり)."""
    rules = table.rules
    if rules.foul_spade_three and cards_of(play) == SPADE_THREE:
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
    rules = table.rules
    fouls = cards & rules.foul_cards[table.revolution & 1]
    is_lone_spade_three = of_rank(cards, THREE) == SPADE_THREE
    fouls |= either(is_lone_spade_three, rules.foul_spade_three * SPADE_THREE, 0)
    lone_joker_fouls = (rules.foul_joker == FOUL_SINGLE_JOKER) & (count_jokers(cards) == 1)
    return fouls | (JOKER * lone_joker_fouls)
