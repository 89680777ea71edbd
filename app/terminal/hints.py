"""What a strategy would answer in the person's place."""

import numpy as np

from daifugo.sim.compiler.jit import subroutine
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine import entry_points
from daifugo.sim.engine.asking import ask_for_cards, ask_for_play, ask_for_rank, ask_for_seat
from daifugo.sim.engine.cards import Cards
from daifugo.sim.engine.game import sit_down
from daifugo.sim.engine.sets import Session
from daifugo.sim.engine.state import NAME_RANK, PASS_TO, PLAY, Player, player_at
from daifugo.sim.jobs.seating import Seating
from daifugo.strategies.api.definition import Strategy
from daifugo.terminal.live_set import LiveSet, Question


class Adviser:
    """A strategy that takes the person's seat in a copy of the game, so a hint changes nothing."""

    def __init__(self, live: LiveSet, strategy: Strategy) -> None:
        self.spec = strategy.spec
        self._live, self._seating = live, Seating(live.rules, [strategy])

    def answer(self, question: Question) -> int:
        seating, view = self._seating, question.view
        np.asarray(seating.sessions)[:] = self._live.seating.sessions
        seating.session.seated[:] = 0  # A failure is blamed on the only player of this seating.
        entry_points.restart_stream(seating.players, 0, view.plays_made, view.game)
        with seating.blaming():
            return _ask_instead(
                seating.sessions,
                seating.players,
                view.seat,
                question.kind,
                question.offered,
                question.number,
            )


@subroutine
def _ask_instead(
    sessions: Array[Session],
    advisers: Array[Player],
    seat: int,
    kind: int,
    offered: Cards,
    number: int,
) -> int:
    state, adviser = sessions[0].state, advisers[0]
    person = player_at(state.player_addresses[seat])
    sit_down(state, seat, adviser)
    adviser.gave, adviser.got = person.gave, person.got
    adviser.passed_on, adviser.received = person.passed_on, person.received
    if kind == PLAY:
        return ask_for_play(state)
    if kind == NAME_RANK:
        return ask_for_rank(state, seat, offered, number)
    if kind == PASS_TO:
        return ask_for_seat(state, seat, offered, number)
    return ask_for_cards(state, seat, kind, offered, person.fewest, number)
