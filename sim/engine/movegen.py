"""Move generation: which plays are legal.

When a play is made, what the next one needs is worked out once, as the table's `Requirement`. After
H9 with hearts locked, for example, the size is 1, the beaters are HT to H2, and a joker will do.
Four questions are then answered from it:

`list_plays`             Every legal play of a hand.
`is_legal`               Whether one play is among them, without listing them.
`can_follow`             Whether a hand has any but the pass, and `seats_that_can_follow` for all.
`draw_play`              A uniform choice among them, mostly without listing them.

groups.py and sequences.py have the shapes of the plays of two or more cards.

A function that lists plays takes the array `out` and the number `n` of plays already in it, and
gives the new number. To save a jump, it may write a play at `out[n]` and count it only if legal.
"""

from typing import Annotated

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.lanes import lanes, nonzero_lanes
from daifugo.sim.compiler.native import either, popcount, trailing_zeros, unsigned
from daifugo.sim.compiler.records import Array, on_stack
from daifugo.sim.engine.bits import EVERY_RANK, nth_card, ranks_with_at_least
from daifugo.sim.engine.cards import (
    FOUR,
    JOKER,
    JOKERS,
    NATURALS,
    NO_RANK,
    SPADE_THREE,
    SPADE_TWO,
    Cards,
    count,
    count_jokers,
    holds,
    naturals,
    of_rank,
    rank_shift,
    stronger_ranks,
)
from daifugo.sim.engine.effects import effects_fired
from daifugo.sim.engine.events import CLEAR, COUNTER, CUT_WAITS, FOUR_STOP, LEAD
from daifugo.sim.engine.groups import (
    count_groups,
    group_answers,
    is_legal_group,
    is_locked,
    list_groups,
    nth_group,
)
from daifugo.sim.engine.plays import (
    PASS,
    Play,
    cards_of,
    is_sequence,
    jokers_alone,
    rank_of,
    single,
)
from daifugo.sim.engine.rulebook import COUNTER_OFF, COUNTER_THREE_OR_TWO
from daifugo.sim.engine.sequences import (
    has_sequence,
    is_legal_sequence,
    list_sequences,
    sequence_starts,
)
from daifugo.sim.engine.state import (
    MAX_PLAYS,
    Player,
    Requirement,
    Seats,
    State,
    Table,
    is_reversed,
)
from daifugo.sim.engine.streams import draw_below

# What a play needs in order to follow.

_ANY_CARD = JOKER - 1  # Every bit of every rank, the two free ranks included.


@jit
def clear_table(table: Table) -> None:
    """End the trick. Passes, locks and a jack-back are forgotten, and any play may lead."""
    table.top = table.lock = table.rank_lock = table.jack_back = table.passed = table.waiting = 0
    table.blocked_events &= ~table.rules.triggers.only_back
    if table.rules.triggers.until_clear:
        table.revolution ^= table.short_revolution
        table.backwards ^= table.short_reverse
        table.short_revolution = table.short_reverse = 0
    allow_any_lead(table)


@jit
def allow_any_lead(table: Table) -> None:
    need = table.requirement
    need.size, need.beaters, need.singles = 0, _ANY_CARD, NATURALS
    need.allowed_suits, need.required_suits = table.rules.all_suits, 0
    need.jokers_alone, need.events = 1, LEAD
    need.has_special_cases = table.rules.group_max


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
def _set_singles(need: Requirement) -> None:
    need.singles = naturals(need.beaters) if need.size == 1 else 0


@jit
def set_requirement(table: Table, play: Play) -> None:
    """Set the requirement for following `play`. The table's lock and order must be up to date."""
    need = table.requirement
    need.size = count(play)
    need.allowed_suits = either(table.lock, table.lock, table.rules.all_suits)
    is_jokers_alone = count_jokers(play) != 0 and rank_of(play) == NO_RANK
    if is_jokers_alone:
        need.beaters = counter_card(table) if need.size == 1 else 0
        need.jokers_alone, need.events = 0, COUNTER | CLEAR
    else:
        need.beaters = _stronger_than(table, play) & (need.allowed_suits * EVERY_RANK)
        need.jokers_alone, need.events = not is_sequence(play), 0
    _set_singles(need)


@subroutine
def apply_local_rules(table: Table, play: Play, events: int) -> None:
    """Adjust the requirement that `set_requirement` has just set for `play`, which set off `events`."""
    need, rules = table.requirement, table.rules
    need.required_suits = need.equal_beaters = 0
    need.has_special_cases = rules.beat_any_cards
    if events & CUT_WAITS:  # Only two 4s may answer this 8 (4止め).
        table.lock = need.jokers_alone = need.has_special_cases = 0
        need.size, need.allowed_suits, need.events = 2, rules.all_suits, FOUR_STOP | CLEAR
        need.beaters = 0 if rules.group_max == 1 else of_rank(NATURALS, FOUR)
    elif rank_of(play) != NO_RANK:
        # A partial lock (片縛り) on fewer suits than the play has leaves its other cards free.
        if not is_sequence(play) and popcount(table.lock) < min(need.size, rules.suits):
            need.allowed_suits, need.required_suits = rules.all_suits, table.lock
        ranks, same_rank = _stronger_than(table, play), 0b1111 << rank_shift(rank_of(play))
        in_allowed_suits = need.allowed_suits * EVERY_RANK
        if table.rank_lock:
            neighbouring_ranks = (same_rank << 4) | (same_rank >> 4)
            ranks &= neighbouring_ranks
        else:
            if rules.equal_rank:
                ranks |= same_rank
            elif rules.triggers.equal_only:
                need.equal_beaters, need.has_special_cases = same_rank & in_allowed_suits, 1
            if rules.down_number and need.size == 1:
                ranks |= naturals(play) << 4 if is_reversed(table) else naturals(play) >> 4
        need.beaters = ranks & in_allowed_suits
    _set_singles(need)


# The plays that meet the requirement.


@jit
def _list_plays_that_meet(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    """Append the singles, the groups and then the sequences. The pass is not among them."""
    need, singles = table.requirement, hand & table.requirement.singles
    while singles:
        out[n] = single(singles)
        singles &= singles - 1
        n += 1
    out[n] = jokers_alone(1)
    n += _can_play_jokers_alone(need, hand, 1)
    if need.size != 1:
        n = _list_groups_and_sequences(table, hand, out, n)
    return n


@jit
def _can_play_jokers_alone(need: Requirement, hand: Cards, number: int) -> int:
    is_right_size = (need.size == 0) | (need.size == number)
    return (count_jokers(hand) >= number) & is_right_size & need.jokers_alone


@subroutine
def _list_groups_and_sequences(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    need = table.requirement
    if not is_sequence(table.top):
        n = list_groups(table, hand, out, n)
        out[n] = jokers_alone(2)
        n += _can_play_jokers_alone(need, hand, 2)
    if need.size == 0 or is_sequence(table.top):
        n = list_sequences(table, hand, out, n)
    return n


@jit
def _meets_requirement(table: Table, play: Play) -> bool:
    """Whether a play, from cards that are held, is among those that would be listed."""
    is_other_size = count(play) != table.requirement.size
    is_other_kind = is_sequence(play ^ table.top)  # Just one of the two has the sequence bit.
    if (table.top != 0) & (is_other_size | is_other_kind):
        return False
    return is_legal_sequence(table, play) if is_sequence(play) else is_legal_group(table, play)


@jit
def _single_answers(need: Requirement) -> Cards:
    """The cards, jokers included, that can each follow a single."""
    jokers_if_allowed = JOKERS & -need.jokers_alone  # -1 has every bit set.
    return need.singles | jokers_if_allowed


@jit
def _answers(need: Requirement, hand: Cards) -> int:
    """Not 0 if the hand, or each of `Lanes`, meets the requirement of a single or a group."""
    return hand & _single_answers(need) if need.size == 1 else group_answers(need, hand)


# The special cases of local rules. Nothing here runs unless `requirement.has_special_cases`.
#
# A leader may be denied some plays: a group above `group_max`, or a first play without the card that
# gave the lead. A follower may be allowed more: a play that beats anything, or one of equal rank
# that fires an effect. Those are found by relaxing the requirement for a moment, listing the plays
# that then meet it, and keeping the ones that fire such an effect.


class _Saved:
    requirement: Requirement
    top: Play


class _Plays:
    plays: Annotated[Array[Play], MAX_PLAYS]


_new_saved, _new_plays = on_stack(_Saved), on_stack(_Plays)
_EQUAL, _ANYTHING = range(2)  # The two kinds of extra play, by what they may follow.


@jit
def _relax_requirement(table: Table, saved: _Saved, kind: int) -> int:
    """Give the effects of which a play must then fire one."""
    need, triggers = table.requirement, table.rules.triggers
    saved.requirement, saved.top = need, table.top
    if kind == _ANYTHING:
        table.top = 0
        allow_any_lead(table)
        return triggers.beat_any & ~triggers.equal_only
    need.beaters, need.jokers_alone = need.equal_beaters, 0
    need.singles = need.beaters if need.size == 1 else 0
    return triggers.equal_only


@jit
def _is_allowed(table: Table, play: Play) -> bool:
    """Whether a play is within `group_max`, and has the opening card if it must."""
    group_max = table.rules.group_max
    too_large = group_max != 0 and count(play) > group_max and not is_sequence(play)
    is_opening = table.history_size == 0 and table.top == 0
    lacks_opening_card = is_opening and (table.opening_card & ~naturals(play)) != 0
    return not (too_large or lacks_opening_card)


@subroutine
def _is_extra_play(table: Table, play: Play, kind: int) -> bool:
    saved = _new_saved()
    effects = _relax_requirement(table, saved, kind)
    is_extra = (
        _meets_requirement(table, play)
        and (effects_fired(table.rules.triggers, play) & effects) != 0
    )
    table.requirement, table.top = saved.requirement, saved.top
    return is_extra and _is_allowed(table, play)


@subroutine
def _is_legal_with_special_cases(table: Table, play: Play) -> bool:
    """Judge a play that is made of cards in the hand."""
    if _meets_requirement(table, play):
        return _is_allowed(table, play)
    return table.top != 0 and (
        _is_extra_play(table, play, _EQUAL) or _is_extra_play(table, play, _ANYTHING)
    )


@subroutine
def _list_extra_plays(table: Table, hand: Cards, out: Array[Play], n: int, kind: int) -> int:
    """Append the extra plays of one kind, less any that the first `n` already include."""
    saved = _new_saved()
    effects = _relax_requirement(table, saved, kind)
    listed = _list_plays_that_meet(table, hand, out, n)
    table.requirement, table.top = saved.requirement, saved.top
    for each in range(n, listed):
        play = out[each]
        if effects_fired(table.rules.triggers, play) & effects and _is_allowed(table, play):
            is_equal_too = kind == _ANYTHING and _is_extra_play(table, play, _EQUAL)
            out[n] = play
            n += not (is_equal_too or _meets_requirement(table, play))
    return n


@subroutine
def _apply_special_cases(table: Table, hand: Cards, out: Array[Play], n: int) -> int:
    """Correct the `n` plays in `out`, which meet the requirement, and say how many there then are."""
    if table.top == 0:
        listed, n = n, 0
        for each in range(listed):
            out[n] = out[each]
            n += _is_allowed(table, out[each])
        return n
    if table.requirement.equal_beaters:
        n = _list_extra_plays(table, hand, out, n, _EQUAL)
    if _may_beat_anything(table, hand):
        n = _list_extra_plays(table, hand & table.rules.beat_any_cards, out, n, _ANYTHING)
    return n


@jit
def _may_beat_anything(table: Table, hand: Cards) -> int:
    """A quick test, which gives 0 for most hands that cannot. The hand may be `Lanes`."""
    rules = table.rules
    usable = hand & rules.beat_any_cards
    if rules.beat_any_naturals == 0:
        return usable
    return ranks_with_at_least(naturals(usable), rules.beat_any_naturals)


@jit
def _may_have_extra_play(table: Table, hand: Cards) -> int:
    """The same quick test, for both kinds of extra play."""
    # A joker may stand at the start of an equal sequence, so there any hand may have one.
    equals = (
        -1
        if is_sequence(table.top) and table.requirement.equal_beaters
        else table.requirement.equal_beaters
    )
    return (hand & equals) | _may_beat_anything(table, hand)


@subroutine
def _has_extra_play(table: Table, hand: Cards) -> bool:
    """Whether a follower has a play that only a special case allows."""
    return _apply_special_cases(table, hand, _new_plays().plays, 0) > 0


# The four questions.

_USUAL_PLAYERS = 5


@jit
def list_plays(table: Table, hand: Cards, out: Array[Play]) -> int:
    """Write every legal play to `out`, the pass last, and say how many there are."""
    n = _list_plays_that_meet(table, hand, out, 0)
    if table.requirement.has_special_cases:
        n = _apply_special_cases(table, hand, out, n)
    out[unsigned(n)] = PASS
    may_pass = table.requirement.size != 0
    return n + may_pass


@jit
def is_legal(table: Table, hand: Cards, play: Play) -> bool:
    """Judge any integer that a strategy may return."""
    if play == PASS:
        return table.top != 0
    if play == single(play & hand & table.requirement.singles):  # Most plays are settled here.
        return True
    if not holds(hand, cards_of(play)):
        return False
    if table.requirement.has_special_cases:
        return _is_legal_with_special_cases(table, play)
    return _meets_requirement(table, play)


@jit
def can_follow(table: Table, hand: Cards) -> bool:
    """Whether the hand has a play that beats the top play."""
    need = table.requirement
    meets = has_sequence(table, hand) if is_sequence(table.top) else _answers(need, hand) != 0
    return meets or (need.has_special_cases != 0 and _has_extra_play(table, hand))


@jit
def seats_that_can_follow(state: State, top: Play, local_rules: bool) -> Seats:
    """`can_follow` for every seat at once. `local_rules` is whether any local rule is on."""
    table, need = state.table, state.table.requirement
    if count(top) == 1 and table.rules.players <= _USUAL_PLAYERS and not local_rules:
        # The next turn waits for this result, and five plain tests give it sooner than SIMD does.
        seats, answers = 0, _single_answers(need)
        for seat in range(_USUAL_PLAYERS):
            seats |= ((state.hands[seat] & answers) != 0) << seat
        return seats
    hands = lanes(state.hands, 0)
    if is_sequence(top):
        seats = _seats_with_a_sequence(state)
    else:
        seats = nonzero_lanes(_answers(need, hands))
    if local_rules and need.has_special_cases:
        undecided = nonzero_lanes(_may_have_extra_play(table, hands)) & ~seats
        while undecided:
            seat = trailing_zeros(undecided)
            undecided &= undecided - 1
            seats |= _has_extra_play(table, state.hands[seat]) << seat
    return seats


@subroutine
def _seats_with_a_sequence(state: State) -> Seats:
    """A quick test of all hands leaves a few, which `has_sequence` then looks at one by one."""
    table, seats = state.table, 0
    likely = nonzero_lanes(sequence_starts(table, lanes(state.hands, 0), count(table.top)))
    for seat in range(table.rules.players if likely else 0):
        if (likely >> seat) & 1 and has_sequence(table, state.hands[seat]):
            seats |= 1 << seat
    return seats


@jit
def draw_play(table: Table, player: Player) -> Play:
    """A uniform choice among the player's legal plays.

    The plays are numbered and one number is drawn. On a single, the numbering
    is the natural cards, then the pass, then a joker.
    """
    need, hand = table.requirement, player.hand
    if need.size != 1 or need.has_special_cases:
        return _draw_among_many(table, player, hand)
    singles = hand & need.singles
    may_play_joker = need.jokers_alone & (hand >= JOKER)
    drawn = draw_below(player.stream, popcount(singles) + 1 + may_play_joker)
    if drawn < popcount(singles):
        return single(nth_card(singles, drawn))
    return either(drawn == popcount(singles), PASS, jokers_alone(1))


@jit
def _draw_among_many(table: Table, player: Player, hand: Cards) -> Play:
    """The numbering is singles, groups, the plays that must be listed, and then jokers alone."""
    need, listed = table.requirement, player.plays
    if is_locked(table) | is_sequence(table.top) | need.has_special_cases:
        return _draw_from_list(table, player)
    # A leader's listed plays are the sequences, and a follower's are just the pass.
    listed[0] = PASS
    listed_count = list_sequences(table, hand, listed, 0) if need.size == 0 else 1
    joker_count = count_jokers(hand) * need.jokers_alone
    joker_plays = joker_count if need.size == 0 else int(joker_count >= need.size)
    singles, group_count = hand & need.singles, count_groups(table, hand)

    drawn = draw_below(player.stream, popcount(singles) + group_count + listed_count + joker_plays)
    if drawn < popcount(singles):
        return single(nth_card(singles, drawn))
    drawn -= popcount(singles)
    if drawn < group_count:
        return nth_group(table, hand, drawn)
    drawn -= group_count
    jokers_played = max(need.size, drawn - listed_count + 1)  # A leader may play one or two.
    return either(drawn < listed_count, listed[unsigned(drawn)], jokers_alone(jokers_played))


@subroutine
def _draw_from_list(table: Table, player: Player) -> Play:
    return player.plays[draw_below(player.stream, list_plays(table, player.hand, player.plays))]
