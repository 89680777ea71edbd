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
    of_rank,
)
from daifugo.sim.engine.events import CATACLYSM
from daifugo.sim.engine.rulebook import TRIBUTE_FIRST
from daifugo.sim.engine.state import GIVE, TRIBUTE, State, Table, player_at, seat_with_place


@jit
def tribute_owed(table: Table, hand: Cards, number: int) -> tuple[Cards, Cards]:
    """The poorer player's strongest `number` cards, as two sets.

    The first must go. The second is cards of one rank from which the player chooses the rest.
    """
    owed = jokers(min(count_jokers(hand), number))
    while count(owed) < number:
        equals = of_rank(hand, highest_rank(hand - owed))
        if count(owed + equals) > number:
            if table.rules.exchange_order == TRIBUTE_FIRST:
                return owed + lowest_cards(equals, number - count(owed)), 0
            return owed, equals
        owed += equals
    return owed, 0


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


@subroutine
def exchange_cards(state: State) -> None:
    """Pair the best place with the worst, and so on inwards, and have each pair swap cards."""
    table, players = state.table, state.table.rules.players
    if table.rules.cataclysm and _cataclysm(state):
        return
    tribute_first = table.rules.exchange_order == TRIBUTE_FIRST
    for pair in range(players // 2):
        number = table.rules.exchange[pair]
        if number == 0:
            continue
        richer, poorer = seat_with_place(table, 1 + pair), seat_with_place(table, players - pair)
        tribute, equals = tribute_owed(table, state.hands[poorer], number)
        tribute += ask_for_cards(state, poorer, TRIBUTE, equals, number - count(tribute))
        if tribute_first:
            _give(state, poorer, richer, tribute)
        gift = ask_for_cards(state, richer, GIVE, state.hands[richer], number)
        if not tribute_first:
            _give(state, poorer, richer, tribute)
        _give(state, richer, poorer, gift)
