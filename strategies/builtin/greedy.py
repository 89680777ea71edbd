"""The simplest player that looks like a person."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.strategies import (
    JACK,
    PASS,
    Cards,
    Play,
    View,
    cards_of,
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
    if (fouls != 0) & _is_one_rank(safe):
        return _shed(view, fouls, True)
    return _shed(view, hand, False)


@jit
def _is_one_rank(cards: Cards) -> bool:
    return naturals(cards) == of_rank(cards, lowest_rank(cards))


@jit
def _shed(view: View, spare: Cards, hurried: bool) -> Play:
    if view.leading:
        return view.group(view.weakest(spare) if naturals(spare) else spare)
    if is_sequence(view.top):
        return _follow_sequence(view, spare)
    play = _follow_group(view, spare, hurried)
    return PASS if cards_of(play) == view.hand and view.would_foul(play) else play


@jit
def _follow_group(view: View, spare: Cards, hurried: bool) -> Play:
    size, usable = count(view.top), common(view.beaters, spare)
    whole = common(usable, in_groups_of(view.hand, size))
    if size > 1 and (hurried or view.locked):  # Only some of a rank's cards may be usable.
        whole = in_groups_of(whole, size)
    if whole:
        play = view.group(view.weakest(whole))
        # It may lack a suit of a 片縛り.
        return play if size == 1 or not view.locked or view.is_legal(play) else PASS
    # Jokers are saved for the end, and only cards that would foul are worth splitting.
    return _break_up(view, spare, usable, hurried) if hurried or _is_one_rank(spare) else PASS


@subroutine
def _break_up(view: View, spare: Cards, usable: Cards, hurried: bool) -> Play:
    size = count(view.top)
    cards = lowest_cards(view.weakest(usable), size) if hurried else view.weakest(usable)
    missing = size - count(cards)
    if not 0 <= missing <= count_jokers(spare):
        return PASS
    play = view.group(cards + jokers(missing))
    return play if view.is_legal(play) else PASS


@subroutine
def _follow_sequence(view: View, spare: Cards) -> Play:
    """The weakest sequence of lone cards that leaves something safe to finish on, or finishes."""
    loners, best = in_groups_of(spare, 1), PASS
    for play in view.legal_plays():
        left = without(view.hand, play)
        safe = view.foul_cards(left) != left if left else not view.would_foul(play)
        if safe and without(play, loners) == 0 and view.strength(play) < view.strength(best):
            best = play
    return best


@greedy.give
def _give(view: View, offered: Cards, number: int) -> Cards:
    """Low lone cards first, then the lowest of the rest."""
    cards = 0
    for _ in range(number):
        left = without(offered, cards)
        loners = common(left, in_groups_of(offered, 1))
        cards += lowest_cards(loners if loners and lowest_rank(loners) < JACK else left, 1)
    return cards
