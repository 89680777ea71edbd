"""One game, from the deal to the places."""

from typing import Annotated

import numpy as np

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import popcount, unsigned
from daifugo.sim.compiler.records import Array, address_of, array_at, on_stack
from daifugo.sim.engine.asking import ask_for_play
from daifugo.sim.engine.bits import highest, lowest
from daifugo.sim.engine.cards import (
    JOKER,
    Cards,
    count,
    count_jokers,
    lowest_rank,
    naturals,
    of_rank,
)
from daifugo.sim.engine.movegen import clear_table
from daifugo.sim.engine.rulebook import (
    DEAL_AT_RANDOM,
    DEAL_FROM_RICHEST,
    LEAD_LOWEST,
    LEAD_POOREST,
    LEAD_RICHEST,
    LEAD_ROTATE,
)
from daifugo.sim.engine.state import (
    NOBODY,
    Player,
    State,
    index_previous_places,
    is_over,
    seat_with_place,
)
from daifugo.sim.engine.streams import Stream, draw_below, start
from daifugo.sim.engine.turn import take_turn
from daifugo.sim.rules.options import MAX_PLAYERS


class Pile:
    """The cards that are still to be dealt, one in each entry."""

    cards: Annotated[Array[Cards], 64]


new_pile, new_stream = on_stack(Pile), on_stack(Stream)


@jit
def sit_down(state: State, seat: int, player: Player) -> None:
    """The player takes a seat for a new game, and remembers nothing."""
    state.player_addresses[seat], state.table.numbers[seat] = address_of(player), player.number
    player.table, player.seat, player.gave, player.got = address_of(state.table), seat, 0, 0
    player.passed_on = player.received = 0
    memory = array_at(player.memory, player.memory_size, np.int64)
    for n in range(player.memory_size):
        memory[n] = 0


@jit
def spread(cards: Cards, out: Array[Cards]) -> int:
    """Write the cards to `out` one by one, and say how many there are."""
    size = count(cards)
    left = naturals(cards)
    for n in range(popcount(left)):
        out[n] = lowest(left)
        left &= left - 1
    for n in range(count_jokers(cards)):
        out[size - 1 - n] = JOKER
    return size


@subroutine
def deal(state: State, cards: Cards, key: int) -> None:
    """Shuffle by the stream that `key` names, and deal.

    Each hand is drawn whole, by a partial Fisher-Yates shuffle, and the last is what is left. That
    is as random as dealing round the table, and quicker.
    """
    table, players = state.table, state.table.rules.players
    stream, pile = new_stream(), new_pile().cards
    start(stream, key)
    left = spread(cards, pile)
    hand_size, larger_hands = divmod(left, players)
    seat = draw_below(stream, players)
    if table.rules.deal_from != DEAL_AT_RANDOM and table.previous[0]:
        index_previous_places(table)
        seat = seat_with_place(table, 1 if table.rules.deal_from == DEAL_FROM_RICHEST else players)
    for n in range(players - 1):
        hand = 0
        for _ in range(hand_size + (n < larger_hands)):
            drawn = unsigned(draw_below(stream, left))
            left -= 1
            hand += pile[drawn]
            pile[drawn] = pile[unsigned(left)]
        state.hands[seat] = hand
        cards -= hand
        seat = seat + 1 if seat + 1 < players else 0
    state.hands[seat] = cards


@subroutine
def begin_game(state: State) -> None:
    """Make a fresh game of the rules, the hands and the previous places that are in `state`."""
    table, players = state.table, state.table.rules.players
    clear_table(table)
    table.playing = (1 << players) - 1
    table.revolution = table.played = table.history_size = 0
    table.backwards = table.blocked_events = table.opening_events = 0
    index_previous_places(table)
    table.champion = seat_with_place(table, 1)
    table.best_free_place, table.worst_free_place = 1, players
    table.toppled_by = table.turn = table.owner = table.leader = NOBODY
    for seat in range(MAX_PLAYERS):
        table.counts[seat] = count(state.hands[seat])
        table.places[seat] = table.finishes[seat] = state.gave[seat] = 0
        state.dealt[seat] = state.hands[seat]


@jit
def card_that_leads(state: State) -> Cards:
    """The card whose holder leads this game, or 0 if the lead goes by another rule."""
    rules, is_later_game = state.table.rules, int(state.table.champion != NOBODY)
    if rules.lead_rule[is_later_game] != LEAD_LOWEST:
        return rules.lead_card[is_later_game]
    held = 0
    for seat in range(rules.players):
        held |= naturals(state.hands[seat])
    # Ties go C, D, H, S, which is from a rank's highest bit down.
    return highest(of_rank(held, lowest_rank(held))) if held else 0


@jit
def rightful_leader(state: State) -> int:
    """The seat that the rules have lead this game. It is seat 0 if nobody holds the card that leads."""
    table = state.table
    rule = table.rules.lead_rule[int(table.champion != NOBODY)]
    if rule == LEAD_POOREST:
        return seat_with_place(table, table.rules.players)
    if rule == LEAD_RICHEST:
        return table.champion
    if rule == LEAD_ROTATE:
        return table.next_in_rotation
    leader, leading_card = 0, card_that_leads(state)
    for seat in range(table.rules.players):
        leader = seat if state.hands[seat] & leading_card else leader
    return leader


@jit
def give_lead(state: State, seat: int) -> None:
    """End the exchange, and give `seat` the first turn."""
    table = state.table
    table.turn = table.leader = seat
    table.next_in_rotation = seat + 1 if seat + 1 < table.rules.players else 0
    table.opening_card = 0
    if table.rules.opening_card_required and state.hands[seat] & card_that_leads(state):
        table.opening_card = table.requirement.singles = card_that_leads(state)
        table.requirement.has_special_cases = 1
    for each in range(MAX_PLAYERS):
        state.exchanged[each] = state.hands[each]


@subroutine
def play_out(state: State) -> None:
    """Play to the end. A strategy is not asked when all that it can do is pass."""
    while not is_over(state.table):
        take_turn(state, ask_for_play(state), True)
