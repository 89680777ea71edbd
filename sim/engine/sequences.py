"""Which sequences (階段) are legal.

A run is the cards that a sequence covers, such as S5 S6 S7, and its start is the lowest of them. A
gap is a card of the run that the hand lacks, for which a joker must stand. Shifting a hand right by
four bits moves each card down a rank, so `held & (held >> 4) & (held >> 8)` is every start of a run
of three with no gap.
"""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import popcount
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.bits import highest, lowest
from daifugo.sim.engine.cards import Cards, count, count_jokers, jokers, naturals
from daifugo.sim.engine.plays import Play, cards_of, run_from, sequence, shown
from daifugo.sim.engine.rulebook import DECLARED
from daifugo.sim.engine.state import Table, is_reversed

LONGEST = 15


@jit
def _room(table: Table) -> Cards:
    """The cards that a run may cover: the deck's, and the free ranks that jokers may reach."""
    return table.rules.sequence_room[int(is_reversed(table))]


@jit
def _one_card_longer(
    starts: tuple[Cards, Cards, Cards], has_next_card: Cards
) -> tuple[Cards, Cards, Cards]:
    """Lengthen the runs that have no gap, at most one and at most two. Each is given by its start.

    `has_next_card` is the starts whose next card is held. Any other run gains a gap.
    """
    no_gap, one_gap, two_gaps = starts
    return (
        no_gap & has_next_card,
        (one_gap & has_next_card) | no_gap,
        (two_gaps & has_next_card) | one_gap,
    )


@jit
def sequence_starts(table: Table, hand: Cards, size: int) -> Cards:
    """The starts of the runs of this size that meet the requirement, and whose gaps the jokers can fill.

    The hand goes through nothing but arithmetic, so it may be `Lanes` that hold every seat's.
    """
    held, room = naturals(hand), _room(table)
    end_is_in_room = room >> ((4 * (size - 1)) & 63)
    # The `hand & 0` makes a copy for each lane.
    possible = (hand & 0) | (table.requirement.beaters & room & end_is_in_room)
    starts = _one_card_longer((possible, possible, possible), held)
    starts = _one_card_longer(starts, held >> 4)
    if size > 2:  # Nearly always, so this step is kept out of the loop.
        starts = _one_card_longer(starts, held >> 8)
    for step in range(3, size):
        starts = _one_card_longer(starts, held >> ((4 * step) & 63))
    no_gap, one_gap, two_gaps = starts
    # Subtracting 1 from 0 sets every bit, so each of these masks keeps everything or nothing.
    if_a_joker = 0 - ((count_jokers(hand) + 1) >> 1)
    if_two_jokers = 0 - ((count_jokers(hand) >> 1) & int(size > 2))  # One card must be natural.
    return no_gap | (one_gap & if_a_joker) | (two_gaps & if_two_jokers)


@jit
def _must_be_natural(table: Table, run: Cards) -> Cards:
    """The card of `run` that a joker may not stand for, or 0.

    Under the strongest reading a joker never takes the weak end while it could extend the strong
    one: S6 S7 JK is S6 S7 S8, and never S5 S6 S7.
    """
    if table.rules.joker_reading == DECLARED:
        return 0
    if is_reversed(table):
        can_extend = (lowest(run) >> 4) & _room(table)
        return highest(run) if can_extend else 0
    can_extend = (highest(run) << 4) & _room(table)
    return lowest(run) if can_extend else 0


@subroutine
def is_legal_sequence(table: Table, play: Play) -> bool:
    """Whether a play of the right size, from cards that are held, is a sequence that meets the requirement."""
    start, size = lowest(shown(play)), count(play)
    if not table.rules.sequence_min <= size <= LONGEST:
        return False
    if (start & sequence_starts(table, cards_of(play), size)) == 0:
        return False
    run = run_from(start, size)
    return (
        play == sequence(cards_of(play), start)
        and (naturals(play) & ~run) == 0
        and (_must_be_natural(table, run) & ~naturals(play)) == 0
    )


@jit
def has_sequence(table: Table, hand: Cards) -> bool:
    """Whether the hand can beat the sequence on the table."""
    size = count(table.top)
    starts = sequence_starts(table, hand, size)
    while starts:
        run = run_from(lowest(starts), size)
        if (_must_be_natural(table, run) & ~naturals(hand)) == 0:
            return True
        starts &= starts - 1
    return False


@jit
def _list_ways_to_fill(
    table: Table, hand: Cards, start: Cards, size: int, out: Array[Play], n: int
) -> int:
    """Append each play that covers one run. A spare joker may stand for a card that is held."""
    run = run_from(start, size)
    held, must_be_natural = naturals(hand) & run, _must_be_natural(table, run)
    if must_be_natural & ~held:
        return n
    gaps = size - popcount(held)
    play = sequence(held + jokers(gaps), start)
    out[n] = play
    n += 1
    spare_jokers = min(count_jokers(hand), size - 1) - gaps
    replaceable = held & ~must_be_natural if spare_jokers else 0
    while replaceable:
        one_replaced = play - lowest(replaceable) + jokers(1)
        out[n] = one_replaced
        n += 1
        replaceable &= replaceable - 1
        also_replaceable = replaceable if spare_jokers == 2 else 0
        while also_replaceable:
            out[n] = one_replaced - lowest(also_replaceable) + jokers(1)
            n += 1
            also_replaceable &= also_replaceable - 1
    return n


@subroutine
def _list_every_size(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    """Append the sequences of the top play's size or, for a lead, of each size that has any."""
    size = count(table.top) if table.top else table.rules.sequence_min
    starts = sequence_starts(table, hand, size)
    while starts:
        while starts:
            n = _list_ways_to_fill(table, hand, lowest(starts), size, out, n)
            starts &= starts - 1
        size += 1
        if not table.top and size <= LONGEST:
            starts = sequence_starts(table, hand, size)
    return n


@jit
def list_sequences(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    """Append the legal sequences to the `n` plays in `out`. Gives the new n."""
    held = naturals(hand)
    natural_runs_of_three = held & (held >> 4) & (held >> 8)
    may_have_one = natural_runs_of_three | count_jokers(hand) | (table.rules.sequence_min < 3)
    return _list_every_size(table, hand, out, n) if may_have_one else n
