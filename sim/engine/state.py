"""The records that a game lives in. Their layout is internal and may change in any release."""

from typing import Annotated, TypeAlias

from daifugo.sim.compiler.jit import jit
from daifugo.sim.compiler.native import unsigned
from daifugo.sim.compiler.records import Array, pointer_to
from daifugo.sim.engine.cards import Cards
from daifugo.sim.engine.plays import Play
from daifugo.sim.engine.rulebook import Rulebook
from daifugo.sim.engine.streams import Stream
from daifugo.sim.rules.options import MAX_PLAYERS

DECK_SIZE = 54
# Numba checks no bounds. No hand has more plays than the whole deck, which the tests count.
MAX_PLAYS = 1 << 14
MAX_PARAMETERS = 32
NOBODY = -1

FINISHES = ("out", "left", "fell", "foul", "inverted")
WENT_OUT, LEFT_OVER, FELL, FOULED, INVERTED = range(len(FINISHES))

# What a strategy can be asked.
QUESTIONS = ("play", "give", "tribute", "pass_on", "discard", "name_rank")
PLAY, GIVE, TRIBUTE, PASS_ON, DISCARD, NAME_RANK = range(len(QUESTIONS))

Seats: TypeAlias = int  # One bit a seat.
BySeat: TypeAlias = Annotated[Array[int], MAX_PLAYERS]


class HistoryEntry:
    """One play in a game's history."""

    play: Play
    seat: int
    events: int
    passes: Seats  # Who passed on it. Whether they had to is not public.
    discarded: Cards  # By 10捨て.
    named: int  # By Qボンバー: four bits a rank, the first lowest.


class Bar:
    """What it takes to follow."""

    size: int  # 0 on a clear table.
    beaters: Cards  # Where an answer's cards, or for a sequence its lowest one, may stand.
    singles: Cards  # The natural cards that will do on their own.
    suits: int  # That its cards may have.
    required: int  # Suits that it must show, where it may show others too.
    jokers: int  # Whether jokers alone will do.
    sandstorm: int  # Whether three natural 3s will do.
    events: int  # What any answer sets off.


class Table:
    """All that every player knows."""

    turn: int  # The seat to move.
    owner: int
    top: Play  # 0 when the table is clear.
    bar: Bar
    lock: int  # Suits.
    rank_lock: int
    backwards: int  # Whether play goes down the seats.
    spent: int  # The events that cannot happen now.
    revolution: int
    jack_back: int
    playing: Seats
    passed: Seats
    waiting: Seats  # Who may still answer the top play.
    played: Cards
    counts: BySeat

    game: int  # Its number in the set, from 1.
    previous: BySeat  # Places in the game before; 0 in the first.
    holders: BySeat  # The seat that had each of those places.
    scores: BySeat  # Points so far in the set.
    champion: int
    leader: int
    opening_events: int  # Those before the first play.

    places: BySeat  # 0 until it is settled.
    finishes: BySeat
    best_free_place: int
    worst_free_place: int
    toppled_by: int

    rules: Rulebook
    history_size: int
    history: Annotated[Array[HistoryEntry], DECK_SIZE]  # Each play takes a card or more.


class Player:
    """One player's strategy and private knowledge: with the table, all that a strategy sees."""

    table: int  # Address.
    seat: int
    hand: Cards
    gave: Cards
    got: Cards
    passed_on: Cards  # All so far, by 7渡し.
    received: Cards
    stream: Stream
    answers: Annotated[Array[int], len(QUESTIONS)]  # Addresses; 0 takes the default.
    asked: int  # The latest question.
    callback: int  # The address that leads into a plain Python strategy.
    stop: int  # The address of a word that is set when the run is being stopped, or 0.
    memory: int  # Address.
    memory_size: int
    parameters: Annotated[Array[int], MAX_PARAMETERS]
    spare_bar: Annotated[Array[Bar], 1]
    plays: Annotated[Array[Play], MAX_PLAYS]


class Question:
    """What a strategy was last asked, kept so that a failure can be described."""

    seat: int
    answer: int
    offered: Cards
    number: int
    count: int  # Of all questions so far.
    refused: int  # What `count` was when `answer` was refused.


class State:
    """A whole game: the table, and what is hidden."""

    table: Table
    hands: BySeat
    able: Seats  # Who can follow the top play.
    player_addresses: BySeat  # The address of each seat's Player.
    question: Question
    dealt: BySeat
    gave: BySeat
    exchanged: BySeat  # The hands at the first turn.
    passed_on: Annotated[Array[Cards], DECK_SIZE]  # For each entry of the history.


table_at = pointer_to(Table)
player_at = pointer_to(Player)


@jit
def is_reversed(table: Table) -> bool:
    return table.revolution != table.jack_back


@jit
def is_over(table: Table) -> bool:
    return table.playing == 0


@jit
def latest_entry(table: Table) -> HistoryEntry:
    return table.history[unsigned(table.history_size - 1)]


@jit
def seat_with_place(table: Table, place: int) -> int:
    """Who held that place in the game before."""
    return table.holders[unsigned(place - 1)]


@jit
def note_holders(table: Table) -> None:
    table.holders[0] = NOBODY
    for seat in range(table.rules.players if table.previous[0] else 0):
        table.holders[table.previous[seat] - 1 & 7] = seat
