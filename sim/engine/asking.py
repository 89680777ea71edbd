"""Asking a seat's strategy, and holding it to the rules."""

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.native import call
from daifugo.sim.engine.cards import Cards, count, holds, lowest_cards
from daifugo.sim.engine.legal import is_legal
from daifugo.sim.engine.plays import Play, cards_of
from daifugo.sim.engine.state import PLAY, State, player_at


class IllegalAnswerError(Exception):
    """Raised in jitted code, which cannot build a message. `State.question` has the facts."""


@jit
def _ask(state: State, seat: int, kind: int, offered: Cards, number: int) -> int:
    address = state.sitters[seat & 7]
    player = player_at(address)
    player.hand = state.hands[seat & 7]
    question = state.question
    player.asked, question.seat = kind, seat
    question.count += 1
    question.answer = call(player.answers[kind], address, offered, number)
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
def ask_for_cards(state: State, seat: int, kind: int, offered: Cards, number: int) -> Cards:
    """Have the seat choose `number` of the cards `offered`. The default is the lowest."""
    if number >= count(offered) or player_at(state.sitters[seat]).answers[kind] == 0:
        return lowest_cards(offered, number)
    state.question.offered, state.question.number = offered, number
    cards = _ask(state, seat, kind, offered, number)
    if not is_choice_of(cards, offered, number):
        raise IllegalAnswerError
    return cards
