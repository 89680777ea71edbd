"""The bar: what it takes to follow the top play. It is worked out once, when the play is made."""

import numpy as np

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import either, popcount, unsigned
from daifugo.sim.engine.bits import EVERY_RANK
from daifugo.sim.engine.cards import (
    BELOW_THREE,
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
)
from daifugo.sim.engine.events import CLEAR, COUNTER, CUT_WAITS, FOUR_STOP, JACK_BACK, LEAD
from daifugo.sim.engine.plays import Play, is_sequence, rank_of
from daifugo.sim.engine.rulebook import COUNTER_OFF, COUNTER_THREE_OR_TWO
from daifugo.sim.engine.state import Bar, Table, is_reversed

# Every place for a stronger card, by rank: in the normal order, and then in the reversed.
_STRONGER = np.array(
    [-16 << 4 * n & JOKER - 1 for n in range(16)] + [(1 << 4 * n) - 1 for n in range(16)]
)


@jit
def clear_table(table: Table) -> None:
    table.top = table.lock = table.rank_lock = table.jack_back = table.passed = table.waiting = 0
    table.spent &= ~JACK_BACK
    bar = table.bar
    bar.size, bar.singles, bar.required, bar.sandstorm = 0, NATURALS, 0, 0
    bar.beaters, bar.suits, bar.jokers, bar.events = JOKER - 1, table.rules.all_suits, 1, LEAD


@jit
def counter_card(table: Table) -> Cards:
    """The card that beats a lone joker, if any does."""
    rule = table.rules.joker_counter
    if rule == COUNTER_OFF:
        return 0
    return SPADE_TWO if rule == COUNTER_THREE_OR_TWO and table.revolution else SPADE_THREE


@jit
def _stronger_than(table: Table, play: Play) -> Cards:
    ranks = int(_STRONGER[unsigned(16 * is_reversed(table) + rank_of(play) - BELOW_THREE)])
    if is_sequence(play) and not table.rules.sequence_overlap:
        overlap = 4 * (count(play) - 1) & 63
        return ranks >> overlap if is_reversed(table) else ranks << overlap
    return ranks


@jit
def _note_singles(bar: Bar) -> None:
    bar.singles = naturals(bar.beaters) if bar.size == 1 else 0


@jit
def raise_bar(table: Table, play: Play) -> None:
    bar = table.bar
    bar.size, bar.suits = count(play), either(table.lock, table.lock, table.rules.all_suits)
    if count_jokers(play) and rank_of(play) == NO_RANK:
        bar.beaters = counter_card(table) if bar.size == 1 else 0
        bar.jokers, bar.events = 0, COUNTER | CLEAR
    else:
        bar.beaters = _stronger_than(table, play) & bar.suits * EVERY_RANK
        bar.jokers, bar.events = not is_sequence(play), 0
    _note_singles(bar)


@subroutine
def apply_local_rules(table: Table, play: Play, events: int) -> None:
    bar, rules = table.bar, table.rules
    bar.required, bar.sandstorm = 0, rules.sandstorm
    if events & CUT_WAITS:
        table.lock = bar.jokers = bar.sandstorm = 0
        bar.size, bar.suits, bar.events = 2, rules.all_suits, FOUR_STOP | CLEAR
        bar.beaters = of_rank(NATURALS, FOUR)
    elif rank_of(play) != NO_RANK:
        if not is_sequence(play) and popcount(table.lock) < min(bar.size, rules.suits):
            bar.suits, bar.required = rules.all_suits, table.lock  # 片縛り leaves some suits free.
        ranks, same = _stronger_than(table, play), 15 << rank_shift(rank_of(play))
        if table.rank_lock:
            ranks &= same << 4 | same >> 4
        elif rules.equal_rank:
            ranks |= same
        bar.beaters = ranks & bar.suits * EVERY_RANK
    _note_singles(bar)
