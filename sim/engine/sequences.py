"""Which sequences (階段) are legal."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import popcount
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.bits import highest, lowest
from daifugo.sim.engine.cards import Cards, count, count_jokers, jokers, naturals
from daifugo.sim.engine.plays import Play, cards_of, run_from, sequence, shown
from daifugo.sim.engine.rulebook import DECLARED
from daifugo.sim.engine.state import Table, is_reversed

SHORTEST, LONGEST = 3, 15


@jit
def _room(table: Table) -> Cards:
    return table.rules.sequence_room[int(is_reversed(table))]


@jit
def _extended(runs: tuple[Cards, Cards, Cards], held: Cards) -> tuple[Cards, Cards, Cards]:
    """Runs with at most no gap, one and two, once they are a card longer."""
    no_gap, one_gap, two_gaps = runs
    return no_gap & held, one_gap & held | no_gap, two_gaps & held | one_gap


@jit
def sequence_starts(table: Table, hand: Cards, size: int) -> Cards:
    """Where a sequence of this size could start that beats the table, jokers filling its gaps.

    It is only arithmetic, for `Lanes`.
    """
    held, room = naturals(hand), _room(table)
    anywhere = table.bar.beaters & room & room >> (4 * (size - 1) & 63)
    fits = hand & 0 | anywhere  # One for each hand.
    runs = _extended(_extended(_extended((fits, fits, fits), held), held >> 4), held >> 8)
    for n in range(SHORTEST, size):
        runs = _extended(runs, held >> (4 * n & 63))
    no_gap, one_gap, two_gaps = runs
    wild = count_jokers(hand)
    return no_gap | one_gap & 0 - (wild + 1 >> 1) | two_gaps & 0 - (wild >> 1)


@jit
def _kept_natural(table: Table, run: Cards) -> Cards:
    """The card of `run` that a joker may not stand for, if there is one.

    Under the strongest reading a joker never takes the weak end while it could take the strong.
    """
    if table.rules.joker_reading == DECLARED:
        return 0
    if is_reversed(table):
        return highest(run) if lowest(run) >> 4 & _room(table) else 0
    return lowest(run) if highest(run) << 4 & _room(table) else 0


@subroutine
def is_legal_sequence(table: Table, play: Play) -> bool:
    start, size = lowest(shown(play)), count(play)
    if not SHORTEST <= size <= LONGEST or start & sequence_starts(table, cards_of(play), size) == 0:
        return False
    run = run_from(start, size)
    return (
        play == sequence(cards_of(play), start)
        and naturals(play) & ~run == 0
        and _kept_natural(table, run) & ~naturals(play) == 0
    )


@jit
def has_sequence(table: Table, hand: Cards) -> bool:
    """Whether the hand can beat the sequence on the table."""
    size = count(table.top)
    starts = sequence_starts(table, hand, size)
    while starts:
        if _kept_natural(table, run_from(lowest(starts), size)) & ~naturals(hand) == 0:
            return True
        starts &= starts - 1
    return False


@jit
def _list_readings(
    table: Table, hand: Cards, start: Cards, size: int, out: Array[Play], n: int
) -> int:
    """Each way to fill one run. Spare jokers may stand for cards that the hand holds."""
    run = run_from(start, size)
    held, kept = naturals(hand) & run, _kept_natural(table, run)
    if kept & ~held:
        return n
    gaps = size - popcount(held)
    play = sequence(held + jokers(gaps), start)
    out[n] = play
    n += 1
    spare = count_jokers(hand) - gaps
    first = held & ~kept if spare else 0
    while first:
        swapped = play - lowest(first) + jokers(1)
        out[n] = swapped
        n += 1
        first &= first - 1
        second = first if spare == 2 else 0
        while second:
            out[n] = swapped - lowest(second) + jokers(1)
            n += 1
            second &= second - 1
    return n


@subroutine
def _list_every_size(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    size = count(table.top) if table.top else SHORTEST
    starts = sequence_starts(table, hand, size)
    while starts:
        while starts:
            n = _list_readings(table, hand, lowest(starts), size, out, n)
            starts &= starts - 1
        size += 1
        if not table.top and size <= LONGEST:
            starts = sequence_starts(table, hand, size)
    return n


@jit
def list_sequences(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    held = naturals(hand)
    may_have_one = held & held >> 4 & held >> 8 | count_jokers(hand)
    return _list_every_size(table, hand, out, n) if may_have_one else n
