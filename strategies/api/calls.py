"""How one strategy calls another during a game. seating.py sets up the records for it.

Each strategy at a seat has a Player record of its own, with its parameters and its list of plays.
The record that the engine knows is then only a front. Its memory is all of theirs, end to end, so
the engine zeroes them together. Before a strategy is asked, its record takes what the seat knows,
its share of the memory, and the seat's random stream, which it gives back afterwards.
"""

from typing import Annotated, Any

from numba import types

from daifugo.sim.compiler.handles import callable_type, label_of
from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import call
from daifugo.sim.compiler.records import Array, pointer_to
from daifugo.sim.engine.asking import default_rank, weakest_cards
from daifugo.sim.engine.cards import NATURALS, Cards, count, holds
from daifugo.sim.engine.movegen import is_legal
from daifugo.sim.engine.plays import Play, cards_of
from daifugo.sim.engine.state import (
    NAME_RANK,
    PASS_TO,
    PLAY,
    QUESTIONS,
    Player,
    player_at,
    table_at,
)
from daifugo.sim.language import translatable
from daifugo.strategies.api.view import VIEW, View, player_of

MAX_CALLED = 64

# Jitted code raises these in English. They are translated where they are caught.
_NOT_SEATED = translatable(
    "that strategy cannot be called here. Find it, with its parameters, outside the function "
    "that calls it, and do not let it call back"
)
_NOT_A_TURN = translatable("no play is due, so call the strategy with (view, offered, number)")
NO_CHOICE = translatable("a play is due, so call the strategy with the view alone")
_BAD_OFFER = translatable("the strategy must be offered at least `number` cards that it may choose")
_BAD_ANSWER = translatable("a strategy that it calls answered illegally")


class Callee:
    """One strategy at a seat."""

    label: int
    player: int  # The address of its Player.
    offset: int  # Its memory starts this many bytes after its caller's.


class Links:
    """What a strategy's `Player.callback` leads to."""

    python: int  # The address that leads into a plain Python strategy.
    size: int
    called: Annotated[Array[Callee], MAX_CALLED]
    answering: Annotated[Array[Callee], len(QUESTIONS)]  # A front has one for each question.


links_at = pointer_to(Links)


@jit
def _forward(caller: Player, callee: Callee, offered: Cards, number: int) -> int:
    """Put the caller's question to the callee."""
    player = player_at(callee.player)
    player.table, player.seat, player.hand = caller.table, caller.seat, caller.hand
    player.gave, player.got = caller.gave, caller.got
    player.passed_on, player.received = caller.passed_on, caller.received
    player.asked, player.fewest = caller.asked, min(caller.fewest, number)
    player.memory, player.stop = caller.memory + callee.offset, caller.stop
    player.stream = caller.stream
    answer = call(player.answers[caller.asked], callee.player, offered, number)
    caller.stream = player.stream
    return answer


@subroutine
def answer_at_front(address: int, offered: Cards, number: int) -> int:
    """Pass the engine's question from the front record to the strategy that answers it."""
    front = player_at(address)
    return _forward(front, links_at(front.callback).answering[front.asked], offered, number)


@jit
def _callee(caller: Player, label: int) -> Callee:
    if caller.callback:
        links = links_at(caller.callback)
        for n in range(links.size):
            if links.called[n].label == label:
                return links.called[n]
    raise ValueError(_NOT_SEATED)


@subroutine
def play_by(label: int, view: View) -> Play:
    """The play of the strategy with this label."""
    caller = player_of(view)
    if caller.asked != PLAY:
        raise ValueError(_NOT_A_TURN)
    play = _forward(caller, _callee(caller, label), caller.hand, caller.table)
    if not is_legal(table_at(caller.table), caller.hand, play):
        raise ValueError(_BAD_ANSWER)
    return play


@subroutine
def choice_by(label: int, view: View, offered: Cards, number: int) -> int:
    """The answer of the strategy with this label to the question that the caller is being asked."""
    caller = player_of(view)
    callee = _callee(caller, label)
    if caller.asked == PLAY:
        raise ValueError(NO_CHOICE)
    if not _is_fair_offer(caller, offered, number):
        raise ValueError(_BAD_OFFER)
    if not player_at(callee.player).answers[caller.asked]:
        return _default_choice(caller, offered, number)
    answer = _forward(caller, callee, offered, number)
    if answer < 0:
        raise ValueError(_BAD_ANSWER)
    return answer


@jit
def _is_fair_offer(caller: Player, offered: Cards, number: int) -> bool:
    """Whether the engine itself could put the caller's question with these arguments."""
    table = table_at(caller.table)
    allowed = table.rules.deck & NATURALS if caller.asked == NAME_RANK else caller.hand
    if caller.asked == PASS_TO:
        number_fits = 0 <= number < table.rules.players
    else:
        number_fits = 0 < number <= count(offered)
    return offered == cards_of(offered) and holds(allowed, offered) and number_fits


@jit
def _default_choice(caller: Player, offered: Cards, number: int) -> int:
    """What the engine chooses for a strategy that has no function for the caller's question."""
    table = table_at(caller.table)
    if caller.asked == PASS_TO:
        return number
    if caller.asked == NAME_RANK:
        return default_rank(table, caller.hand, offered)
    return weakest_cards(table, offered, number)


def _call_in_jitted_code(strategy: Any, view: Any, offered: Any = None, number: Any = None) -> Any:
    def play(strategy: Any, view: Any, offered: Any = None, number: Any = None) -> int:
        return play_by(label_of(strategy), view)

    def choose(strategy: Any, view: Any, offered: Any = None, number: Any = None) -> int:
        return choice_by(label_of(strategy), view, offered, number)

    if view != VIEW:
        return None
    return choose if isinstance(offered, types.Integer) else play


STRATEGY = callable_type("Strategy", _call_in_jitted_code)
CALLING_CODE = (_call_in_jitted_code.__code__, play_by, choice_by, label_of)
