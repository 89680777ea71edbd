"""The bar: what a play needs in order to follow the top play, as in "to clear the bar".

It is worked out once, when the top play is made, and legal.py then tests hands against it. After
H9 with hearts locked, for example, the size is 1, the beaters are HT to H2, and a joker will do.
"""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import either, popcount
from daifugo.sim.engine.bits import EVERY_RANK
from daifugo.sim.engine.cards import (
    FOUR,
    JOKER,
    NATURALS,
    NO_RANK,
    SPADE_THREE,
    SPADE_TWO,
    Cards,
    count,
    count_jokers,
    naturals,
    of_rank,
    rank_shift,
    stronger_ranks,
)
from daifugo.sim.engine.events import CLEAR, COUNTER, CUT_WAITS, FOUR_STOP, LEAD
from daifugo.sim.engine.plays import Play, is_sequence, rank_of
from daifugo.sim.engine.rulebook import COUNTER_OFF, COUNTER_THREE_OR_TWO
from daifugo.sim.engine.state import Bar, Table, is_reversed

_ANY_CARD = JOKER - 1  # Every bit of every rank, the two free ranks included.


@jit
def clear_table(table: Table) -> None:
    """End the trick. Passes, locks and a jack-back are forgotten, and any play may lead."""
    table.top = table.lock = table.rank_lock = table.jack_back = table.passed = table.waiting = 0
    table.blocked_events &= ~table.rules.triggers.only_back
    set_bar_for_lead(table)


@jit
def set_bar_for_lead(table: Table) -> None:
    bar = table.bar
    bar.size, bar.beaters, bar.singles = 0, _ANY_CARD, NATURALS
    bar.allowed_suits, bar.required_suits = table.rules.all_suits, 0
    bar.jokers_alone, bar.events = 1, LEAD
    bar.has_exceptions = table.rules.group_max


@jit
def counter_card(table: Table) -> Cards:
    """The card that beats a lone joker (スペ3返し), or 0 if none does."""
    rule = table.rules.joker_counter
    if rule == COUNTER_OFF:
        return 0
    return SPADE_TWO if rule == COUNTER_THREE_OR_TWO and table.revolution else SPADE_THREE


@jit
def _stronger_than(table: Table, play: Play) -> Cards:
    """All four suits of each rank at which a stronger play of the same kind could have its rank."""
    stronger = stronger_ranks(rank_of(play), is_reversed(table))
    if is_sequence(play) and not table.rules.sequence_overlap:
        rest_of_sequence = (4 * (count(play) - 1)) & 63
        return stronger >> rest_of_sequence if is_reversed(table) else stronger << rest_of_sequence
    return stronger


@jit
def _set_singles(bar: Bar) -> None:
    bar.singles = naturals(bar.beaters) if bar.size == 1 else 0


@jit
def raise_bar(table: Table, play: Play) -> None:
    """Set the bar for following `play`. The table's lock and order must be up to date."""
    bar = table.bar
    bar.size = count(play)
    bar.allowed_suits = either(table.lock, table.lock, table.rules.all_suits)
    is_jokers_alone = count_jokers(play) != 0 and rank_of(play) == NO_RANK
    if is_jokers_alone:
        bar.beaters = counter_card(table) if bar.size == 1 else 0
        bar.jokers_alone, bar.events = 0, COUNTER | CLEAR
    else:
        bar.beaters = _stronger_than(table, play) & (bar.allowed_suits * EVERY_RANK)
        bar.jokers_alone, bar.events = not is_sequence(play), 0
    _set_singles(bar)


@subroutine
def apply_local_rules(table: Table, play: Play, events: int) -> None:
    """Adjust the bar that `raise_bar` has just set for `play`, which set off `events`."""
    bar, rules = table.bar, table.rules
    bar.required_suits = bar.equal_beaters = 0
    bar.has_exceptions = rules.beat_any_cards
    if events & CUT_WAITS:  # Only two 4s may answer this 8 (4止め).
        table.lock = bar.jokers_alone = bar.has_exceptions = 0
        bar.size, bar.allowed_suits, bar.events = 2, rules.all_suits, FOUR_STOP | CLEAR
        bar.beaters = 0 if rules.group_max == 1 else of_rank(NATURALS, FOUR)
    elif rank_of(play) != NO_RANK:
        # A partial lock (片縛り) on fewer suits than the play has leaves its other cards free.
        if not is_sequence(play) and popcount(table.lock) < min(bar.size, rules.suits):
            bar.allowed_suits, bar.required_suits = rules.all_suits, table.lock
        ranks, same_rank = _stronger_than(table, play), 0b1111 << rank_shift(rank_of(play))
        in_allowed_suits = bar.allowed_suits * EVERY_RANK
        if table.rank_lock:
            neighbouring_ranks = (same_rank << 4) | (same_rank >> 4)
            ranks &= neighbouring_ranks
        else:
            if rules.equal_rank:
                ranks |= same_rank
            elif rules.triggers.equal_only:
                bar.equal_beaters, bar.has_exceptions = same_rank & in_allowed_suits, 1
            if rules.down_number and bar.size == 1:
                ranks |= naturals(play) << 4 if is_reversed(table) else naturals(play) >> 4
        bar.beaters = ranks & in_allowed_suits
    _set_singles(bar)
