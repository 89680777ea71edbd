"""The card exchange (カード交換)."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.engine.asking import ask_for_cards
from daifugo.sim.engine.cards import (
    JACK,
    Cards,
    below,
    count,
    count_jokers,
    highest_rank,
    jokers,
    lowest_cards,
    naturals,
    of_rank,
)
from daifugo.sim.engine.events import CATACLYSM
from daifugo.sim.engine.rulebook import (
    RETURN_WEAKEST,
    TRIBUTE_ANY,
    TRIBUTE_FIRST,
    TRIBUTE_STRONGEST,
)
from daifugo.sim.engine.state import GIVE, TRIBUTE, State, Table, player_at, seat_with_place


@jit
def _tribute_owed(table: Table, hand: Cards, number: int) -> tuple[Cards, Cards]:
    """The poorer player's `number` cards: those that must go, and those to choose the rest from."""
    if table.rules.tribute == TRIBUTE_ANY:
        return 0, hand
    # Under no_jokers, a joker goes only if the hand has too few other cards.
    jokers_owed = (
        number if table.rules.tribute == TRIBUTE_STRONGEST else number - count(naturals(hand))
    )
    owed = jokers(max(min(count_jokers(hand), jokers_owed), 0))
    while count(owed) < number:
        equals = of_rank(hand, highest_rank(hand - owed))
        if count(owed + equals) > number:
            if table.rules.exchange_order == TRIBUTE_FIRST:
                return owed + lowest_cards(equals, number - count(owed)), 0
            return owed, equals
        owed += equals
    return owed, 0


@jit
def gift_owed(table: Table, hand: Cards, number: int) -> tuple[Cards, Cards]:
    """The same for the richer player. Under `weakest`, the only choice is among equal ranks."""
    if table.rules.return_cards != RETURN_WEAKEST:
        return 0, hand
    weakest = lowest_cards(hand, number)
    if count_jokers(weakest):
        return weakest, 0
    equals = of_rank(hand, highest_rank(weakest))
    return weakest & ~equals, equals


@jit
def _with_the_rest_chosen(
    state: State, seat: int, question: int, owed: tuple[Cards, Cards], number: int
) -> Cards:
    must_go, offered = owed
    to_choose = number - count(must_go)
    return must_go + ask_for_cards(state, seat, question, offered, to_choose, to_choose)


@jit
def hand_over(state: State, giver: int, receiver: int, cards: Cards) -> None:
    state.hands[giver] -= cards
    state.hands[receiver] += cards
    state.table.counts[giver] -= count(cards)
    state.table.counts[receiver] += count(cards)


@jit
def _give(state: State, giver: int, receiver: int, cards: Cards) -> None:
    hand_over(state, giver, receiver, cards)
    state.gave[giver] = cards
    player_at(state.player_addresses[giver]).gave = cards
    player_at(state.player_addresses[receiver]).got = cards


@jit
def _cataclysm(state: State) -> bool:
    """天変地異: a poorest player with nothing above 10 swaps hands with the champion."""
    table = state.table
    poorest = seat_with_place(table, table.rules.players)
    poor, rich = state.hands[poorest], state.hands[table.champion]
    if poor & ~below(JACK):
        return False
    _give(state, poorest, table.champion, poor)
    _give(state, table.champion, poorest, rich)
    table.opening_events |= CATACLYSM
    return True


@jit
def _ask_for_tribute(state: State, poorer: int, number: int) -> Cards:
    owed = _tribute_owed(state.table, state.hands[poorer], number)
    return _with_the_rest_chosen(state, poorer, TRIBUTE, owed, number)


@jit
def _exchange_pair(state: State, pair: int) -> None:
    """Pair 0 is the best place and the worst, and so on inwards."""
    table, number = state.table, state.table.rules.exchange[pair]
    if number == 0:
        return
    richer = seat_with_place(table, 1 + pair)
    poorer = seat_with_place(table, table.rules.players - pair)
    tribute_first = table.rules.exchange_order == TRIBUTE_FIRST
    tribute = _ask_for_tribute(state, poorer, number)
    if tribute_first:
        _give(state, poorer, richer, tribute)
    owed = gift_owed(table, state.hands[richer], number)
    gift = _with_the_rest_chosen(state, richer, GIVE, owed, number)
    if not tribute_first:
        _give(state, poorer, richer, tribute)
    _give(state, richer, poorer, gift)


@subroutine
def exchange_cards(state: State) -> None:
    """Have each pair of places swap cards."""
    if state.table.rules.cataclysm and _cataclysm(state):
        return
    for pair in range(state.table.rules.players // 2):
        _exchange_pair(state, pair)


@subroutine
def finish_exchange(state: State, richer: int, chosen: Cards) -> None:
    """Go on from the moment when a richer player chooses a gift, with the other pairs still to swap."""
    table, own_pair = state.table, state.table.previous[richer] - 1
    poorer = seat_with_place(table, table.rules.players - own_pair)
    number = table.rules.exchange[own_pair]
    must_go = gift_owed(table, state.hands[richer], number)[0]
    if table.rules.exchange_order != TRIBUTE_FIRST:
        _give(state, poorer, richer, _ask_for_tribute(state, poorer, number))
    _give(state, richer, poorer, must_go + chosen)
    for pair in range(table.rules.players // 2):
        if pair != own_pair:
            _exchange_pair(state, pair)
