"""Determinization: dealing the hidden cards at random, to fit all that one player has seen."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.engine.cards import (
    NO_RANK,
    THREE,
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
from daifugo.sim.engine.rulebook import TRIBUTE_FIRST, TRIBUTE_STRONGEST
from daifugo.sim.engine.state import NOBODY, BySeat, Player, State, Table, seat_with_place
from daifugo.sim.engine.streams import draw_cards

# After this many deals that do not fit the usual exchange, the last is used anyway.
MAX_DEALS = 24


class World:
    """A determinization: one way that the game could stand, as far as one player can tell."""

    state: State
    known: BySeat  # The cards that each opponent must hold.
    shown: BySeat  # The cards that each seat has played or discarded.
    partner: int  # The seat that swapped cards with this player.
    partner_may_hold: Cards  # Its hand is limited to these and its known cards, unless this is 0.
    exchange_was_usual: int  # Whether the poor paid their best cards, and none have moved since.
    history_is_partial: int  # Whether some plays are missing from the table's history.


@subroutine
def sample_hidden_hands(world: World, me: Player) -> None:
    """Fill in `world.state.hands`, to fit `world.state.table`. A fallen champion gets a hand too.

    Three things are certain: the partner in the exchange has what `me` gave, a poorer partner kept
    nothing better than their tribute, and a player who led for holding a card has it.
    It is only likely that the richer players kept their best cards, so that is met by dealing again.
    """
    table = world.state.table
    rules, known = table.rules, world.known
    unseen = without(rules.deck - table.played, me.hand)
    cards_stay_put = rules.triggers.give == 0
    exchange_is_evidence = table.champion != NOBODY and cards_stay_put
    paid_the_best = rules.tribute == TRIBUTE_STRONGEST and not table.opening_events
    exchange_was_usual = exchange_is_evidence and paid_the_best
    for seat in range(rules.players):
        known[seat] = 0
        world.shown[seat] = _shown_by(table, seat)

    # 1. The exchange tells of the partner's hand.
    partner, partner_may_hold = me.seat, 0
    if exchange_is_evidence and me.gave:
        partner = seat_with_place(table, rules.players + 1 - table.previous[me.seat])
        known[partner] = common(without(me.gave, world.shown[partner]), unseen)
        partner_is_poorer = table.previous[me.seat] < table.previous[partner]
        if exchange_was_usual and naturals(me.got) and partner_is_poorer:
            partner_may_hold = naturals(unseen) & ~above(lowest_rank(naturals(me.got)))

    # 2. The first lead tells who has the card that leads, unless seat 0 led because it is a blind
    # card. A study's replay may have moved the lead, and then this is only a guess.
    leading_card = rules.lead_card[int(table.champion != NOBODY)]
    may_be_blind = table.leader == 0 and rules.blind_cards != 0
    if cards_stay_put and not may_be_blind:
        known[table.leader] |= unseen & leading_card & ~known[partner]

    # 3. The known cards are set aside, if they fit in their hands, and the rest are dealt.
    for seat in range(rules.players):
        if count(known[seat]) > table.counts[seat] or seat == me.seat:
            known[seat] = 0
        unseen -= known[seat]
    world.partner, world.partner_may_hold = partner, partner_may_hold
    world.exchange_was_usual = exchange_was_usual and not world.history_is_partial
    for _ in range(MAX_DEALS):
        _deal_unknown(world, me, unseen)
        if fits_the_exchange(world, me.seat):
            return


@subroutine
def sample_hands_at_exchange(world: World, me: Player) -> None:
    """The same, while `me` chooses a gift. The other pairs get their hands as they were dealt."""
    table = world.state.table
    rules, pair = table.rules, table.previous[me.seat] - 1
    unseen = without(rules.deck, me.hand)
    world.partner, world.partner_may_hold = seat_with_place(table, rules.players - pair), 0
    if rules.exchange_order == TRIBUTE_FIRST:
        # A contest's server tells the sizes of the hands as they were dealt, before the tribute.
        table.counts[world.partner] -= count(me.hand) - table.counts[me.seat]
        table.counts[me.seat] = count(me.hand)
        # Nor does it say which cards were the tribute, but they are among this hand's.
        weakest_paid = _nth_best_rank(me.got if me.got else me.hand, rules.exchange[pair])
        if rules.tribute == TRIBUTE_STRONGEST and weakest_paid != NO_RANK:
            world.partner_may_hold = naturals(unseen) & ~above(weakest_paid)
    for seat in range(rules.players):
        world.known[seat] = 0
    _deal_unknown(world, me, unseen)


@jit
def _shown_by(table: Table, seat: int) -> Cards:
    """The cards that a seat has played or discarded in this game."""
    cards = 0
    for n in range(table.history_size):
        entry = table.history[n]
        cards += (cards_of(entry.play) + entry.discarded) if entry.seat == seat else 0
    return cards


@jit
def _deal_unknown(world: World, me: Player, undealt: Cards) -> None:
    """Start each hand from its known cards, and fill it from `undealt`."""
    table, hands = world.state.table, world.state.hands
    rules, partner, partner_may_hold = table.rules, world.partner, world.partner_may_hold
    for seat in range(rules.players):
        hands[seat] = me.hand if seat == me.seat else world.known[seat]
    if partner_may_hold:
        # The partner goes first, having least choice, but must leave naturals for the blind cards.
        eligible = undealt & partner_may_hold
        missing = table.counts[partner] - count(hands[partner])
        spare_naturals = count(naturals(undealt)) - rules.blind_cards
        drawn = draw_cards(me.stream, eligible, min(missing, count(eligible), spare_naturals))
        hands[partner] += drawn
        undealt -= drawn
    blind_count = min(rules.blind_cards, count(naturals(undealt)))
    undealt -= draw_cards(me.stream, naturals(undealt), blind_count)
    for seat in range(rules.players):
        missing = table.counts[seat] - count(hands[seat])
        drawn = draw_cards(me.stream, undealt, min(missing, count(undealt)))
        hands[seat] += drawn
        undealt -= drawn


@jit
def fits_the_exchange(world: World, own_seat: int) -> bool:
    """Whether each richer player could have been paid the poorer one's best cards, and kept them."""
    table, hands = world.state.table, world.state.hands
    players = table.rules.players
    for pair in range(players // 2 if world.exchange_was_usual else 0):
        richer = seat_with_place(table, 1 + pair)
        poorer = seat_with_place(table, players - pair)
        tribute_size = table.rules.exchange[pair]
        if tribute_size and poorer != own_seat:
            richer_began_with = hands[richer] + world.shown[richer]
            poorer_began_with = hands[poorer] + world.shown[poorer]
            if _nth_best_rank(richer_began_with, tribute_size) < _nth_best_rank(
                poorer_began_with, 1
            ):
                return False
    return True


@jit
def _nth_best_rank(cards: Cards, n: int) -> int:
    """The rank of the n-th strongest card, from 1. A joker has NO_RANK, which is above all ranks."""
    n -= count_jokers(cards)
    rank = NO_RANK
    while n > 0 and rank >= THREE:
        rank = min(rank - 1, TWO)
        n -= count(of_rank(cards, rank))
    return rank
