"""Imagined deals: the hidden cards, shared out to fit all that one player has seen."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.engine.cards import (
    DIAMOND_THREE,
    NO_RANK,
    TWO,
    Cards,
    above,
    common,
    count,
    count_jokers,
    lowest_rank,
    naturals,
    of_rank,
    without,
)
from daifugo.sim.engine.plays import cards_of
from daifugo.sim.engine.rulebook import LEAD_DIAMOND_THREE
from daifugo.sim.engine.state import NOBODY, Player, State, Table, seat_with_place
from daifugo.sim.engine.streams import draw_cards

TRIES = 24


@jit
def _shown_by(table: Table, seat: int) -> Cards:
    cards = 0
    for n in range(table.history_size):
        entry = table.history[n]
        cards += cards_of(entry.play) + entry.discarded if entry.seat == seat else 0
    return cards


@jit
def _nth_rank(cards: Cards, n: int) -> int:
    """The rank of the n-th strongest card, from 1."""
    n -= count_jokers(cards)
    rank = NO_RANK
    while n > 0 and rank > 2:
        rank = min(rank - 1, TWO)
        n -= count(of_rank(cards, rank))
    return rank


@jit
def _fits_the_exchange(world: State, seat: int) -> bool:
    """Whether each richer player could have had the poorer one's best, and kept them."""
    table, players = world.table, world.table.rules.players
    for pair in range(players // 2):
        richer, poorer = seat_with_place(table, 1 + pair), seat_with_place(table, players - pair)
        if table.rules.exchange[pair] and poorer != seat:
            rich, poor = (
                world.hands[richer] + world.gave[richer],
                world.hands[poorer] + world.gave[poorer],
            )
            if _nth_rank(rich, table.rules.exchange[pair]) < _nth_rank(poor, 1):
                return False
    return True


@subroutine
def sample_hidden_hands(world: State, me: Player) -> None:
    """Fill in `world.hands`, for the table that is in `world`. A fallen champion gets a hand too.

    What was given, the tribute's bound and the holder of D3 are certain. That the other exchanges
    went the usual way is only likely, so it is given up after some tries.
    """
    table, rules = world.table, world.table.rules
    unseen = without(rules.deck - table.played, me.hand)
    cards_stay = not rules.seven_pass
    exchanged = table.champion != NOBODY and cards_stay
    usual = exchanged and not table.opening_events

    # An imagined game needs neither field, so they hold the known cards, and those already shown.
    known = world.exchanged
    for seat in range(rules.players):
        known[seat], world.gave[seat] = 0, _shown_by(table, seat)
    partner, allowed = me.seat, 0
    if exchanged and me.gave:
        partner = seat_with_place(table, rules.players + 1 - table.previous[me.seat])
        known[partner] = common(without(me.gave, world.gave[partner]), unseen)
        if usual and naturals(me.got) and table.previous[me.seat] < table.previous[partner]:
            allowed = naturals(unseen) & ~above(lowest_rank(naturals(me.got)))
    rule = rules.first_lead if table.champion == NOBODY else rules.later_lead
    # A study's replay may have moved the lead, and then this is only a guess.
    if rule == LEAD_DIAMOND_THREE and cards_stay and (table.leader or not rules.blind_cards):
        known[table.leader] |= unseen & DIAMOND_THREE & ~known[partner]
    for seat in range(rules.players):
        if count(known[seat]) > table.counts[seat] or seat == me.seat:
            known[seat] = 0
        unseen -= known[seat]

    for _ in range(TRIES):
        _deal_unknown(world, me, unseen, partner, allowed)
        if not usual or _fits_the_exchange(world, me.seat):
            return


@jit
def _deal_unknown(world: State, me: Player, left: Cards, partner: int, allowed: Cards) -> None:
    table, rules = world.table, world.table.rules
    for seat in range(rules.players):
        world.hands[seat] = me.hand if seat == me.seat else world.exchanged[seat]
    if allowed:
        # The partner goes first, having least choice, but must leave naturals for the blind cards.
        number = table.counts[partner] - count(world.hands[partner])
        number = min(number, count(left & allowed), count(naturals(left)) - rules.blind_cards)
        drawn = draw_cards(me.stream, left & allowed, number)
        world.hands[partner] += drawn
        left -= drawn
    left -= draw_cards(me.stream, naturals(left), min(rules.blind_cards, count(naturals(left))))
    for seat in range(rules.players):
        drawn = draw_cards(
            me.stream, left, min(table.counts[seat] - count(world.hands[seat]), count(left))
        )
        world.hands[seat] += drawn
        left -= drawn
