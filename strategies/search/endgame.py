"""The endgame solver: an exact search for a way to force the best place that is still free.

It is a depth-first AND/OR search, with a stack of frames in place of recursion. On its own turn the
searching player needs one play that wins. On an opponent's turn, every play must leave it winning.
"""

from typing import Annotated

from daifugo.sim.compiler.jit import jit, subroutine
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine.cards import Cards, count
from daifugo.sim.engine.movegen import list_plays
from daifugo.sim.engine.plays import PASS, Play
from daifugo.sim.engine.state import Player, State
from daifugo.sim.engine.turn import could_be_followed, take_turn

# The search gives up on a line this long, or on a position with more plays than this.
MAX_DEPTH = 48
MAX_BRANCHES = 64
LOST, WON, UNKNOWN = range(3)
# Given as `unseen`, this has the search take the hands in the state as known.
OPEN_HANDS = 0


class Frame:
    """One position on the search's stack. The first `tried` of its plays have been searched."""

    state: State
    play_count: int
    tried: int
    counts_cards: int  # Whether a proof may use that an opponent has too few cards to follow.
    plays: Annotated[Array[Play], MAX_BRANCHES]


@jit
def is_unbeatable(frame: Frame, me: Player, play: Play, unseen: Cards) -> bool:
    """Whether no opponent could follow a legal play, however the unseen cards are dealt."""
    table = frame.state.table
    if frame.counts_cards and not table.rules.triggers.beat_any:
        longest_hand = 0
        for seat in range(table.rules.players):
            if seat != me.seat and (table.playing >> seat) & 1:
                longest_hand = max(longest_hand, table.counts[seat])
        if count(play) > longest_hand:
            return True
    return not could_be_followed(table, play, unseen, me.spare_requirement)


@jit
def _expand(frame: Frame, me: Player, unseen: Cards) -> bool:
    """List the plays to try from a frame, and return whether they all fitted.

    Against `unseen` cards, `me` tries only plays that nobody could follow, so opponents only pass.
    """
    table = frame.state.table
    hand = frame.state.hands[table.turn]
    frame.play_count = frame.tried = 0
    if unseen != OPEN_HANDS and table.turn != me.seat:
        can_pass = table.top != 0
        frame.plays[0], frame.play_count = PASS, can_pass
        return True
    for n in range(list_plays(table, hand, me.plays)):
        play = me.plays[n]
        if unseen == OPEN_HANDS or count(play) == count(hand):
            worth_trying = True
        elif play == PASS:
            worth_trying = table.owner == me.seat  # Passing on its own play keeps the lead.
        else:
            worth_trying = is_unbeatable(frame, me, play, unseen)
        if worth_trying:
            if frame.play_count == MAX_BRANCHES:
                return False
            frame.plays[frame.play_count] = play
            frame.play_count += 1
    return True


@subroutine
def solve(frames: Array[Frame], me: Player, unseen: Cards, budget: int) -> int:
    """Whether `me` can force the best free place from `frames[0].state`: WON, LOST or UNKNOWN.

    It gives up after `budget` steps. If `unseen` is OPEN_HANDS, the state's hands are taken as
    known. Otherwise WON is a proof for every way in which the `unseen` cards could be dealt, and
    the play that starts it is the last that `frames[0]` tried.
    """
    goal = frames[0].state.table.best_free_place
    depth = 0
    if not _expand(frames[0], me, unseen):
        return UNKNOWN
    for _ in range(budget):
        frame = frames[depth]
        if frame.tried == frame.play_count:
            # The mover found no play that suits them, so the other side wins this position.
            # But an opponent with no play to try has the lead, which no proof allows.
            won = frame.state.table.turn != me.seat and frame.play_count > 0
            depth -= 1
        else:
            child = frames[depth + 1]
            child.state = frame.state
            take_turn(child.state, frame.plays[frame.tried], False)
            frame.tried += 1
            table = child.state.table
            still_playing = (table.playing >> me.seat) & 1
            if still_playing and table.best_free_place == goal:
                depth += 1
                if depth + 1 == MAX_DEPTH or not _expand(child, me, unseen):
                    return UNKNOWN
                continue
            won = table.places[me.seat] == goal
        # The result goes up the stack past every mover whom it suits, as they need try no more.
        while depth >= 0 and won == (frames[depth].state.table.turn == me.seat):
            depth -= 1
        if depth < 0:
            return WON if won else LOST
    return UNKNOWN
