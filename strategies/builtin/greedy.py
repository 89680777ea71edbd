"""The simplest player that looks like a person."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.strategies import (
    JACK,
    PASS,
    Cards,
    Play,
    View,
    common,
    count,
    count_jokers,
    in_groups_of,
    is_sequence,
    jokers,
    lowest_cards,
    lowest_rank,
    naturals,
    of_rank,
    strategy,
    without,
)


@strategy(version=1, cost=2)
def greedy(view: View) -> Play:
    """Sheds its weakest cards, keeps groups whole, and steers clear of foul finishes."""
    hand = view.hand
    fouls = view.foul_cards(hand)
    safe = without(naturals(hand), fouls)
    # Its last safe rank is kept back until the cards that would foul are gone.
    if (fouls != 0) & _at_most_one_rank(safe):
        return _shed(view, fouls, True)
    return _shed(view, hand, False)


@jit
def _at_most_one_rank(cards: Cards) -> bool:
    return naturals(cards) == of_rank(cards, lowest_rank(cards))


@jit
def _shed(view: View, spare: Cards, dumping_fouls: bool) -> Play:
    """Play the weakest of the `spare` cards, which are those that it is willing to part with.

    With `dumping_fouls` they are the cards that would foul, and it will split a group to lose them.
    """
    if view.leading:
        lead = view.group(view.weakest(spare) if naturals(spare) else spare)
        return _nearest_legal_lead(view, lead) if view.rules.limits_leads else lead
    if is_sequence(view.top):
        return _follow_sequence(view, spare)
    play = _follow_group(view, spare, dumping_fouls)
    return PASS if view.would_foul_out(play) else play


@subroutine
def _nearest_legal_lead(view: View, wanted: Play) -> Play:
    """The largest legal group within `wanted` or, if there is none, the largest of any."""
    best, best_merit = PASS, -1
    for play in view.legal_plays():
        is_within = without(play, wanted) == 0
        is_plain = count_jokers(play) == 0 and not is_sequence(play)
        merit = (2 * is_within + is_plain) * count(view.hand) + count(play)
        if merit > best_merit:
            best, best_merit = play, merit
    return best


@jit
def _follow_group(view: View, spare: Cards, dumping_fouls: bool) -> Play:
    """The weakest whole group that beats the top play. With none, it usually passes."""
    size = count(view.top)
    beaters = common(view.beaters, spare)
    whole_groups = common(beaters, in_groups_of(view.hand, size))
    if size > 1 and (dumping_fouls or view.locked):
        # Some of a rank's cards may have been ruled out, and then the rest are too few.
        whole_groups = in_groups_of(whole_groups, size)
    if whole_groups:
        play = view.group(view.weakest(whole_groups))
        # Under a partial lock (片縛り), the group may lack a suit that it must show.
        return play if size == 1 or not view.locked or view.is_legal(play) else PASS
    # Jokers are saved for the end, and only cards that would foul are worth splitting.
    if dumping_fouls or _at_most_one_rank(spare):
        return _improvise_group(view, spare, beaters, dumping_fouls)
    return PASS


@subroutine
def _improvise_group(view: View, spare: Cards, beaters: Cards, may_split: bool) -> Play:
    """Bring the weakest rank of `beaters` to the top play's size, by splitting it or with jokers."""
    size = count(view.top)
    weakest = view.weakest(beaters)
    cards = lowest_cards(weakest, size) if may_split else weakest
    jokers_needed = size - count(cards)
    if not 0 <= jokers_needed <= count_jokers(spare):
        return PASS
    play = view.group(cards + jokers(jokers_needed))
    return play if view.is_legal(play) else PASS


@subroutine
def _follow_sequence(view: View, spare: Cards) -> Play:
    """The weakest sequence of lone cards that leaves something safe to finish on, or finishes."""
    lone_cards = in_groups_of(spare, 1)
    best = PASS  # A pass has a higher `strength` than any sequence.
    for play in view.legal_plays():
        hand_after = without(view.hand, play)
        keeps_only_fouls = hand_after != 0 and view.foul_cards(hand_after) == hand_after
        is_safe = not (keeps_only_fouls or view.would_foul_out(play))
        breaks_no_group = without(play, lone_cards) == 0
        if is_safe and breaks_no_group and view.strength(play) < view.strength(best):
            best = play
    return best


@greedy.give
def _give(view: View, offered: Cards, number: int) -> Cards:
    """Give lone cards below a jack first, and then the lowest of the rest."""
    chosen = 0
    for _ in range(number):
        remaining = without(offered, chosen)
        lone_cards = common(remaining, in_groups_of(offered, 1))
        has_low_lone_card = lone_cards != 0 and lowest_rank(lone_cards) < JACK
        chosen += lowest_cards(lone_cards if has_low_lone_card else remaining, 1)
    return chosen
