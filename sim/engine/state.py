"""The records that a game lives in. Their layout is internal and may change in any release."""

from typing import Annotated, TypeAlias

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.native import unsigned
from daifugo.sim.compiler.placeholders import may_be_constant
from daifugo.sim.compiler.records import Array, pointer_to
from daifugo.sim.engine.cards import Cards
from daifugo.sim.engine.plays import Play
from daifugo.sim.engine.rulebook import Rulebook
from daifugo.sim.engine.streams import Stream
from daifugo.sim.rules.options import MAX_PLAYERS

DECK_SIZE = 54
# Numba checks no bounds, so a test makes sure that even the whole deck has fewer plays than this.
MAX_PLAYS = 1 << 14
MAX_PARAMETERS = 32
NOBODY = -1

FINISHES = ("out", "left", "fell", "foul", "inverted")
WENT_OUT, LEFT_OVER, FELL, FOULED, INVERTED = range(len(FINISHES))

# What a strategy can be asked.
QUESTIONS = ("play", "give", "tribute", "pass_on", "discard", "name_rank", "pass_to")
PLAY, GIVE, TRIBUTE, PASS_ON, DISCARD, NAME_RANK, PASS_TO = range(len(QUESTIONS))
# An outside program is also told when a game has ended, as if that were one more question.
MESSAGES, GAME_OVER = (*QUESTIONS, "game_over"), len(QUESTIONS)

Seats: TypeAlias = int  # A set of seats has one bit for each.
BySeat: TypeAlias = Annotated[Array[int], MAX_PLAYERS]


class HistoryEntry:
    """One play in a game's history. A pass has no entry of its own."""

    play: Play
    seat: int
    events: int  # One bit for each thing that the play set off. events.py lists them.
    passes: Seats  # These seats passed on the play. Whether they had to is not public.
    discarded: Cards  # The player threw these away with the play (10捨て).
    named: int  # The ranks that the player named for a bomb (Qボンバー) take four bits each, lowest first.
    passed_to: (
        Seats  # This seat got the cards that were handed on with the play (7渡し), if any were.
    )
    backwards: int  # This is 1 if the turn then went down the seats.


class Requirement:
    """What a play needs in order to follow the top play. movegen.py works it out."""

    size: int  # A play must have this many cards. It is 0 on a clear table, where any will do.
    beaters: Cards  # Of the whole deck, the cards that a group may use or a sequence start on.
    singles: Cards  # Each of these natural cards may be played alone.
    allowed_suits: int  # A play may show only these suits, which a full lock narrows.
    required_suits: int  # A play must show all of these suits, which a partial lock sets.
    jokers_alone: int  # This is 1 if the right number of jokers may follow by themselves.
    # Local rules may allow a few plays that do not meet the above, or forbid a few that do.
    has_special_cases: int
    equal_beaters: Cards  # These cards may follow only in a play that fires an effect for equals.
    events: int  # Any play that follows sets off these events, such as a counter.


class Table:
    """All that every player knows."""

    # The trick, which lasts from a lead until the table clears.
    turn: int  # The seat to move.
    owner: int  # The seat that made the latest play.
    top: Play  # The play to beat, or 0 when the table is clear.
    requirement: Requirement
    opening_card: Cards  # The game's first play must contain this card, if there is one.
    lock: int  # One bit for each suit that is locked (縛り).
    rank_lock: int  # This is 1 while each play must be one step stronger (数縛り).
    backwards: int  # This is 1 while play goes down the seats.
    blocked_events: int  # These events cannot happen now, such as a second jack-back.
    revolution: int
    jack_back: int  # This is 1 while an effect has reversed the order until the table clears.
    # Each of these is 1 if the table's clearing will undo a revolution, or a change of direction.
    short_revolution: int
    short_reverse: int
    playing: Seats  # These seats are still in the game.
    passed: Seats  # These seats' passes still stand.
    waiting: Seats  # These seats will get a turn before the table clears.
    played: Cards  # Every card that has been put down face up.
    counts: BySeat  # How many cards each seat holds.

    # The game's place in its set.
    game: int  # Games count from 1.
    numbers: BySeat  # The place in the line-up of each seat's player.
    previous: BySeat  # Each seat's place in the game before, or 0 in the first game.
    seat_by_place: BySeat  # The seat that had each of those places, the first place at 0.
    scores: BySeat  # Each seat's points so far in the set.
    champion: int  # The seat that won the game before, or NOBODY.
    leader: int  # The seat that made, or is to make, the first play.
    next_in_rotation: int  # The seat after the one that led the game before.
    opening_events: int  # These events happened before the first play.

    # The result so far.
    places: BySeat  # A seat's place is 0 until it is settled.
    finishes: BySeat  # How each seat left the game, as an index into FINISHES.
    best_free_place: int  # The next valid finish takes this place.
    worst_free_place: int  # The next foul takes this place.
    toppled_by: int  # The seat whose finish made the champion fall, or NOBODY.

    rules: Rulebook
    history_size: int
    history: Annotated[Array[HistoryEntry], DECK_SIZE]  # Each play takes a card, so all fit.


class Player:
    """One player's strategy and private knowledge. With the table, it is all that a strategy sees."""

    table: int  # The address of the Table.
    number: int  # The player's place in the line-up, from 0.
    seat: int
    hand: Cards
    gave: Cards  # What the player gave in the exchange.
    got: Cards  # What the player got in the exchange.
    passed_on: Cards  # All that the player has handed to others during the game (7渡し).
    received: Cards  # All that others have handed to the player during the game.
    stream: Stream
    # The address of the function that answers each question, or 0 for the default answer.
    answers: Annotated[Array[int], len(MESSAGES)]
    asked: int  # The latest question.
    fewest: int  # The fewest cards that will do in answer to it.
    callback: int  # The address of what the strategy calls: plain Python, or other strategies.
    stop: int  # The address of a flag that is set when the run is being stopped, or 0.
    memory: int  # The address of `view.memory`.
    memory_size: int
    parameters: Annotated[Array[int], MAX_PARAMETERS]
    # Room to keep the table's requirement while a play is tried out.
    spare_requirement: Annotated[Array[Requirement], 1]
    plays: Annotated[Array[Play], MAX_PLAYS]  # Room to list the legal plays.


class Question:
    """What a strategy was last asked, kept so that a failure can be described."""

    seat: int
    answer: int
    offered: Cards
    number: int
    count: int  # How many questions have been asked so far.
    refused: int  # What `count` was when `answer` was refused.


class State:
    """A whole game: the table, and what is hidden."""

    table: Table
    hands: BySeat
    able_to_follow: Seats  # These seats hold a play that beats the top play.
    player_addresses: BySeat  # The address of each seat's Player.
    question: Question
    dealt: BySeat  # The hands as they were dealt.
    gave: BySeat  # The cards that each seat gave in the exchange.
    exchanged: BySeat  # The hands after the exchange.
    refused: BySeat  # How many of a contest client's answers were against the rules.
    passed_on: Annotated[Array[Cards], DECK_SIZE]  # The cards handed on with each play.


may_be_constant(Rulebook)
table_at = pointer_to(Table)
player_at = pointer_to(Player)


@jit
def is_reversed(table: Table) -> bool:
    """Whether 3 is the strongest rank, as it is under a revolution or a jack-back but not both."""
    return table.revolution != table.jack_back


@jit
def is_over(table: Table) -> bool:
    return table.playing == 0


@jit
def has_fallen(table: Table, seat: int) -> bool:
    """Whether the seat is a beaten champion (都落ち), who plays on under `miyako_ochi_at_end`."""
    return table.finishes[seat & 7] == FELL


@jit
def latest_entry(table: Table) -> HistoryEntry:
    return table.history[unsigned(table.history_size - 1)]


@jit
def seat_with_place(table: Table, place: int) -> int:
    """The seat that held that place in the game before."""
    return table.seat_by_place[unsigned(place - 1)]


@jit
def index_previous_places(table: Table) -> None:
    """Fill in `seat_by_place` from `previous`."""
    table.seat_by_place[0] = NOBODY
    for seat in range(table.rules.players if table.previous[0] else 0):
        table.seat_by_place[(table.previous[seat] - 1) & 7] = seat
