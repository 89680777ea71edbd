"""Asking a seat's strategy, and holding it to the rules."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import call, either, popcount, unsigned
from daifugo.sim.compiler.placeholders import call_by_slot
from daifugo.sim.compiler.records import address_of
from daifugo.sim.engine.cards import (
    THREE,
    TWO,
    Cards,
    count,
    highest_rank,
    holds,
    lowest_cards,
    lowest_rank,
    naturals,
    of_rank,
)
from daifugo.sim.engine.movegen import is_legal
from daifugo.sim.engine.plays import Play, cards_of
from daifugo.sim.engine.state import (
    GAME_OVER,
    NAME_RANK,
    PASS_TO,
    PLAY,
    Player,
    State,
    Table,
    is_reversed,
    player_at,
)
from daifugo.sim.rules.options import MAX_PLAYERS


class IllegalAnswerError(Exception):
    """Raised in jitted code, which cannot build a message. `State.question` has the facts."""


@jit
def _note_question(state: State, seat: int, kind: int) -> Player:
    """Record who is being asked what, and give that player."""
    player, question = player_at(state.player_addresses[unsigned(seat)]), state.question
    player.asked, question.seat = kind, seat
    question.count += 1
    return player


@jit
def _ask(state: State, seat: int, kind: int, offered: Cards, number: int) -> int:
    """Call the function with which a seat's strategy answers a question other than the play."""
    player = _note_question(state, seat, kind)
    player.hand = state.hands[unsigned(seat)]
    return call(player.answers[kind], address_of(player), offered, number)


@jit
def _require(is_allowed: bool, state: State, answer: int) -> int:
    """Give back an answer that is allowed, and raise for one that is not."""
    if not is_allowed:
        state.question.answer, state.question.refused = answer, state.question.count
        raise IllegalAnswerError
    return answer


@jit
def ask_for_play(state: State) -> Play:
    """The legal play that the strategy of the seat to move chooses."""
    table, hand = state.table, state.hands[unsigned(state.table.turn)]
    player = _note_question(state, table.turn, PLAY)
    answer, slot = player.answers[PLAY], player.number & 7
    play = call_by_slot(answer, slot, address_of(player), hand, address_of(table))
    return _require(is_legal(table, hand, play), state, play)


@jit
def weakest_rank(table: Table, cards: Cards) -> int:
    return either(is_reversed(table), highest_rank(cards), lowest_rank(cards))


@jit
def weakest_cards(table: Table, cards: Cards, number: int) -> Cards:
    """That many of the weakest in the current order, or all. Jokers go last."""
    taken = 0
    while count(taken) < number and naturals(cards - taken):
        rank = weakest_rank(table, naturals(cards - taken))
        taken += lowest_cards(of_rank(cards, rank), number - count(taken))
    return taken + lowest_cards(cards - taken, number - count(taken))


@subroutine
def ask_for_cards(
    state: State, seat: int, kind: int, offered: Cards, fewest: int, most: int
) -> Cards:
    """Have the seat choose from `fewest` to `most` of the cards `offered`.

    It is not asked if there is no choice. The default is as many of the weakest as may go.
    """
    player = player_at(state.player_addresses[seat])
    if fewest >= count(offered) or most == 0 or player.answers[kind] == 0:
        return weakest_cards(state.table, offered, most)
    most = min(most, count(offered))
    state.question.offered, state.question.number, player.fewest = offered, most, fewest
    cards = _ask(state, seat, kind, offered, most)
    is_among_offered = (cards == cards_of(cards)) & holds(offered, cards)
    return _require(is_among_offered and fewest <= count(cards) <= most, state, cards)


@jit
def default_rank(table: Table, hand: Cards, offered: Cards) -> int:
    """The hand's own weakest of the ranks `offered` or, if it holds none of them, the strongest."""
    if hand & offered:
        return weakest_rank(table, hand & offered)
    return lowest_rank(offered) if is_reversed(table) else highest_rank(offered)


@jit
def ask_for_rank(state: State, seat: int, offered: Cards, number: int) -> int:
    """Have the seat name a rank for all to discard. `offered` is the cards of the ranks still open."""
    if player_at(state.player_addresses[seat]).answers[NAME_RANK] == 0:
        return default_rank(state.table, state.hands[seat], offered)
    state.question.offered, state.question.number = offered, number
    rank = _ask(state, seat, NAME_RANK, offered, number)
    return _require(THREE <= rank <= TWO, state, rank)


@subroutine
def ask_for_seat(state: State, seat: int, cards: Cards, next_seat: int) -> int:
    """Have the seat choose which other player gets `cards`. The default is `next_seat`."""
    others = state.table.playing & ~(1 << seat)
    if popcount(others) == 1 or player_at(state.player_addresses[seat]).answers[PASS_TO] == 0:
        return next_seat
    state.question.offered, state.question.number = cards, next_seat
    chosen = _ask(state, seat, PASS_TO, cards, next_seat)
    return _require(0 <= chosen < MAX_PLAYERS and (others >> chosen) & 1 == 1, state, chosen)


@subroutine
def tell_game_over(state: State) -> None:
    """Tell each seat that listens. It answers how many of its answers in the game were refused."""
    for seat in range(state.table.rules.players):
        player, refused = player_at(state.player_addresses[seat]), 0
        if player.answers[GAME_OVER]:
            player.asked, player.hand, state.question.seat = GAME_OVER, state.hands[seat], seat
            refused = call(player.answers[GAME_OVER], address_of(player), 0, 0)
        state.refused[seat] = _require(refused >= 0, state, refused)
