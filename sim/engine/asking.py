"""Asking a seat's strategy, and holding it to the rules."""

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import call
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
from daifugo.sim.engine.legal import is_legal
from daifugo.sim.engine.plays import Play, cards_of
from daifugo.sim.engine.state import NAME_RANK, PLAY, State, Table, is_reversed, player_at


class IllegalAnswerError(Exception):
    """Raised in jitted code, which cannot build a message. `State.question` has the facts."""


@jit
def _ask(state: State, seat: int, kind: int, offered: Cards, number: int) -> int:
    address = state.sitters[seat & 7]
    player = player_at(address)
    player.hand = state.hands[seat & 7]
    question = state.question
    player.asked, question.seat = kind, seat
    question.count, question.is_open = question.count + 1, True
    question.answer = call(player.answers[kind], address, offered, number)
    question.is_open = False
    return question.answer


@jit
def ask_for_play(state: State) -> Play:
    seat = state.table.turn
    play = _ask(state, seat, PLAY, 0, 0)
    if not is_legal(state.table, state.hands[seat & 7], play):
        raise IllegalAnswerError
    return play


@jit
def is_choice_of(cards: Cards, offered: Cards, number: int) -> bool:
    return (cards == cards_of(cards)) & holds(offered, cards) & (count(cards) == number)


@jit
def weakest_rank(table: Table, cards: Cards) -> int:
    return highest_rank(cards) if is_reversed(table) else lowest_rank(cards)


@jit
def weakest_cards(table: Table, cards: Cards, number: int) -> Cards:
    """That many of the weakest in the current order, or all. Jokers go last."""
    taken = 0
    while count(taken) < number and naturals(cards - taken):
        rank = weakest_rank(table, naturals(cards - taken))
        taken += lowest_cards(of_rank(cards, rank), number - count(taken))
    return taken + lowest_cards(cards - taken, number - count(taken))


@subroutine
def ask_for_cards(state: State, seat: int, kind: int, offered: Cards, number: int) -> Cards:
    """Have the seat choose `number` of the cards `offered`. The default is the weakest."""
    if number >= count(offered) or player_at(state.sitters[seat]).answers[kind] == 0:
        return weakest_cards(state.table, offered, number)
    state.question.offered, state.question.number = offered, number
    cards = _ask(state, seat, kind, offered, number)
    if not is_choice_of(cards, offered, number):
        raise IllegalAnswerError
    return cards


@jit
def ask_for_rank(state: State, seat: int, offered: Cards, number: int) -> int:
    """Have the seat name a rank. The default sheds its own weakest, or else takes others' best."""
    table = state.table
    if player_at(state.sitters[seat]).answers[NAME_RANK] == 0:
        if state.hands[seat] & offered:
            return weakest_rank(table, state.hands[seat] & offered)
        return lowest_rank(offered) if is_reversed(table) else highest_rank(offered)
    state.question.offered, state.question.number = offered, number
    rank = _ask(state, seat, NAME_RANK, offered, number)
    if not THREE <= rank <= TWO:
        raise IllegalAnswerError
    return rank
