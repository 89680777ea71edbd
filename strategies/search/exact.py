"""Exact search for a way to take the best place that is still free."""

from typing import Annotated

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.cards import Cards, count
from daifugo.sim.engine.legal import list_plays
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.engine.state import Player, State
from daifugo.sim.engine.turn import could_be_followed, take_turn

MAX_DEPTH, MAX_PLAYS = 48, 64
LOST, WON, UNKNOWN = range(3)


class Frame:
    state: State
    size: int
    tried: int
    plays: Annotated[Array[Play], MAX_PLAYS]


@jit
def _open(frame: Frame, me: Player, unseen: Cards) -> bool:
    """List the plays to try. Against `unseen`, only those that nobody could follow are safe."""
    table, hand = frame.state.table, frame.state.hands[frame.state.table.turn]
    frame.size = frame.tried = 0
    if unseen and table.turn != me.seat:
        frame.plays[0], frame.size = PASS, table.top != 0
        return True
    for n in range(list_plays(table, hand, me.plays)):
        play = me.plays[n]
        if unseen == 0 or count(play) == count(hand):
            safe = True
        elif play == PASS:
            safe = table.owner == me.seat
        else:
            safe = not could_be_followed(table, play, unseen, me.spare_bar)
        if safe and frame.size == MAX_PLAYS:
            return False
        if safe:
            frame.plays[frame.size] = play
            frame.size += 1
    return True


@subroutine
def solve(frames: Array[Frame], me: Player, unseen: Cards, budget: int) -> int:
    """Whether `me` can force the best free place from `frames[0].state`, in `budget` positions.

    With `unseen`, that is a proof for every way in which those cards could lie, and the play that
    starts it is the last that `frames[0]` tried. With 0, the hands in the state are taken as known.
    """
    goal, depth = frames[0].state.table.best_free_place, 0
    if not _open(frames[0], me, unseen):
        return UNKNOWN
    for _ in range(budget):
        frame = frames[depth]
        if frame.tried == frame.size:
            # A rival with no play to try has the lead, which no proof allows.
            won = frame.state.table.turn != me.seat and frame.size > 0
            depth -= 1
        else:
            child = frames[depth + 1]
            child.state = frame.state
            take_turn(child.state, frame.plays[frame.tried], False)
            frame.tried += 1
            table = child.state.table
            if table.playing >> me.seat & 1 and table.best_free_place == goal:
                depth += 1
                if depth + 1 == MAX_DEPTH or not _open(child, me, unseen):
                    return UNKNOWN
                continue
            won = table.places[me.seat] == goal
        # A player who has found what they want tries nothing more.
        while depth >= 0 and won == (frames[depth].state.table.turn == me.seat):
            depth -= 1
        if depth < 0:
            return WON if won else LOST
    return UNKNOWN
