"""Reading a hand, and the hands that cannot be seen. For any strategy to call."""

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.native import either, popcount
from daifugo.sim.engine.bits import EVERY_RANK, highest, ranks_with_at_least
from daifugo.sim.engine.cards import (
    JOKERS,
    Cards,
    above,
    below,
    count,
    count_jokers,
    naturals,
    without,
)
from daifugo.sim.engine.plays import Play, suits_of
from daifugo.strategies.api.view import View

# Every subset of the three-card runs is tried. Only a hand of 13 cards or more can have more.
_MAX_RUNS = 10


@jit
def higher(cards: Cards, rank: int) -> Cards:
    """The natural cards above that rank, in the normal order."""
    return naturals(cards) & above(rank)


@jit
def lower(cards: Cards, rank: int) -> Cards:
    """The natural cards below that rank, in the normal order."""
    return naturals(cards) & below(rank)


@jit
def in_suits_of(cards: Cards, play: Play) -> Cards:
    """The jokers, and the cards of the suits that a play shows: all that its lock would leave."""
    return cards & (suits_of(play) * EVERY_RANK | JOKERS)


@jit
def count_ranks(cards: Cards, size: int) -> int:
    """How many ranks have `size` or more of these natural cards."""
    held = naturals(cards)
    if size <= 1:  # The usual question, and it needs no count of each rank.
        return popcount(((held & 7 * EVERY_RANK) + 7 * EVERY_RANK | held) & 8 * EVERY_RANK)
    return popcount(ranks_with_at_least(held, min(size, 8)))


@jit
def _plays(held: Cards, runs: Cards) -> int:
    return popcount(runs & ~(runs << 4)) + count_ranks(held & ~runs, 1)


@jit
def in_sequences(view: View, cards: Cards) -> Cards:
    """Split the natural cards into the fewest plays: these go in sequences, the rest in groups."""
    held = naturals(cards)
    starts = held & held >> 4 & held >> 8 if view.rules.sequences else 0
    if starts == 0:
        return 0
    while popcount(starts) > _MAX_RUNS:
        starts -= highest(starts)
    best, fewest, some = 0, count_ranks(held, 1), starts
    while some:
        runs = some | some << 4 | some << 8
        plays = _plays(held, runs)
        best, fewest = either(plays < fewest, runs, best), min(plays, fewest)
        some = some - 1 & starts
    return best


@jit
def plays_needed(view: View, cards: Cards) -> int:
    """How many plays that split has. Jokers join another play, if there is one."""
    return max(_plays(naturals(cards), in_sequences(view, cards)), min(count(cards), 1))


@jit
def exchange_partner(view: View, seat: int) -> int:
    """The seat whose previous place mirrors this one's: the seat itself, if none does."""
    players, place = view.rules.players, view.previous_place(seat)
    for other in range(players):
        if place and view.previous_place(other) == players + 1 - place:
            return other
    return seat


@jit
def may_hold_joker(view: View, seat: int) -> bool:
    """Whether another seat may, if nobody gives one away: the poor pay their jokers as tribute."""
    rules, unseen = view.rules, count_jokers(view.unseen)
    if unseen == 0 or seat == view.seat or view.cards_left(seat) == 0:
        return False
    if view.previous_place(seat) == 0 or rules.seven_pass or rules.cataclysm:
        return True
    is_partner, given = seat == exchange_partner(view, view.seat), count_jokers(view.gave)
    if given and is_partner:
        return True
    if given + count_jokers(view.hand) >= rules.jokers:  # The rest are with the partner.
        return False
    pair = rules.players - view.previous_place(seat)
    paid = rules.exchange[pair] if pair < rules.players // 2 else 0
    paid_less = is_partner and paid > 0 and naturals(view.got) != 0
    return paid < rules.jokers and not paid_less


@jit
def still_against(view: View) -> Cards:
    """The unseen cards, less those that are known to have left with a fallen champion."""
    cards, jokers_about = view.unseen, False
    if not (view.rules.seven_pass or view.is_playing(exchange_partner(view, view.seat))):
        cards = without(cards, naturals(view.gave))
    for seat in range(view.rules.players):
        jokers_about = jokers_about or (view.is_playing(seat) and may_hold_joker(view, seat))
    return cards if jokers_about else naturals(cards)
