"""How one strategy calls another.

Each strategy at a seat has a Player record of its own, with its parameters and its list of plays.
The record that the engine knows is then only a front. Its memory is all of theirs, end to end, so
the engine zeroes them together. Before a strategy is asked, its record takes what the seat knows,
its share of the memory, and the seat's random stream, which it gives back afterwards.
"""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from numba import types

from daifugo.sim.compiler.callables import callable_type, label_of
from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.native import call, entry_point
from daifugo.sim.compiler.records import Array, allocate, pointer_to
from daifugo.sim.engine.asking import weakest_cards, weakest_rank
from daifugo.sim.engine.cards import NATURALS, Cards, count, highest_rank, holds, lowest_rank
from daifugo.sim.engine.movegen import is_legal
from daifugo.sim.engine.plays import Play, cards_of
from daifugo.sim.engine.state import (
    NAME_RANK,
    PLAY,
    QUESTIONS,
    Player,
    is_reversed,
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
def _front(address: int, offered: Cards, number: int) -> int:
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
    table, callee = table_at(caller.table), _callee(caller, label)
    if caller.asked == PLAY:
        raise ValueError(NO_CHOICE)
    allowed = table.rules.deck & NATURALS if caller.asked == NAME_RANK else caller.hand
    if offered != cards_of(offered) or not (
        holds(allowed, offered) and 0 < number <= count(offered)
    ):
        raise ValueError(_BAD_OFFER)
    if player_at(callee.player).answers[caller.asked]:
        answer = _forward(caller, callee, offered, number)
        if answer < 0:
            raise ValueError(_BAD_ANSWER)
        return answer
    # A strategy with no answer of its own gets the engine's default.
    if caller.asked != NAME_RANK:
        return weakest_cards(table, offered, number)
    if caller.hand & offered:
        return weakest_rank(table, caller.hand & offered)
    return lowest_rank(offered) if is_reversed(table) else highest_rank(offered)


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


def new_record(kind: type, keep_alive: list[object]) -> tuple[Any, int]:
    """A zeroed record, and its address."""
    records: Any = allocate(kind)
    keep_alive.append(records)
    return records[0], records.ctypes.data


def link(
    front: Player,
    caller: tuple[Player, int],
    links: Links,
    called: Mapping[int, tuple[Player, int]],
    keep_alive: list[object],
) -> None:
    """Put a seated strategy, and those that it calls, behind the record that the engine knows.

    Each is a Player and its address, and `called` has them by label. `links` are the caller's.
    If it calls just one strategy, that one answers the questions that it has no function for.
    """
    size, links.size = caller[0].memory_size, len(called)
    for n, (label, (player, address)) in enumerate(called.items()):
        links.called[n] = (label, address, 8 * size)
        size += player.memory_size
    keep_alive.append(memory := np.zeros(size, np.int64))
    front.memory, front.memory_size = memory.ctypes.data, size

    front_links, front.callback = new_record(Links, keep_alive)
    first_called, _ = next(iter(called.values()))
    for question in range(len(QUESTIONS)):
        if caller[0].answers[question]:
            front_links.answering[question] = (0, caller[1], 0)
        elif len(called) == 1 and first_called.answers[question]:
            front_links.answering[question] = links.called[0]
        else:
            continue
        front.answers[question] = entry_point(_front)
