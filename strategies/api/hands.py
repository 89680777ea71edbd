"""Helpers that any strategy may call, to read its own hand and reason about the others.

Cards take four bits a rank, one for each suit, so a shift by four moves a card by one rank.
"""

import inspect
from collections.abc import Iterable
from typing import Any

from daifugo.sim.compiler.jit import Dispatcher, jit, subroutine
from daifugo.sim.compiler.native import either, popcount
from daifugo.sim.engine.bits import EVERY_RANK, highest, ranks_held, ranks_with_at_least
from daifugo.sim.engine.cards import (
    JOKERS,
    Cards,
    above,
    below,
    count,
    count_jokers,
    naturals,
    stronger_ranks,
    without,
)
from daifugo.sim.engine.plays import Play, suits_of
from daifugo.sim.engine.rulebook import TRIBUTE_STRONGEST
from daifugo.sim.engine.state import DECK_SIZE
from daifugo.sim.records.notation import refuse_stored
from daifugo.strategies.api.view import View

_ONE_RANK, _TWO_RANKS = 4, 8  # These are shifts, in bits.
# `in_sequences` tries every subset of a hand's runs of three cards, so it keeps only this many runs.
# Only a hand of 13 cards or more can have more.
_MAX_RUNS = 10
_CARD_ARGUMENTS = {"cards", "hand", "more", "others", "play", "taken"}


@jit
def higher(cards: Cards, rank: int) -> Cards:
    """The natural cards above that rank, in the normal order."""
    return naturals(cards) & above(rank)


@jit
def lower(cards: Cards, rank: int) -> Cards:
    """The natural cards below that rank, in the normal order."""
    return naturals(cards) & below(rank)


@jit
def stronger_than(cards: Cards, rank: int, reverse: int) -> Cards:
    """The natural cards that beat that rank. With `reverse`, 3 is the strongest."""
    return naturals(cards) & stronger_ranks(rank, reverse)


@jit
def in_suits_of(cards: Cards, play: Play) -> Cards:
    """The jokers, and the cards of the suits that a play shows: all that its lock would leave."""
    suits_at_every_rank = suits_of(play) * EVERY_RANK
    return cards & (suits_at_every_rank | JOKERS)


@jit
def count_ranks(cards: Cards, size: int) -> int:
    """How many ranks have `size` or more of these natural cards."""
    held = naturals(cards)
    if size <= 1:
        return popcount(ranks_held(held))
    return popcount(ranks_with_at_least(held, min(size, 8)))


@jit
def _count_plays(held: Cards, sequence_cards: Cards) -> int:
    """How many plays `held` takes, if `sequence_cards` go in sequences and the rest in groups."""
    # A card starts a sequence if the card of its suit one rank below is not in one.
    sequence_starts = sequence_cards & ~(sequence_cards << _ONE_RANK)
    return popcount(sequence_starts) + count_ranks(held & ~sequence_cards, 1)


@jit
def in_sequences(view: View, cards: Cards) -> Cards:
    """Split the natural cards into the fewest plays: these go in sequences, the rest in groups."""
    if not view.rules.sequences:
        return 0
    if view.rules.sequence_min != 3:
        return _in_runs_of_any_length(naturals(cards), view.rules.sequence_min)
    # With the length a constant, the compiler unrolls its loops.
    return _in_runs(naturals(cards), 3)


@subroutine
def _in_runs_of_any_length(held: Cards, length: int) -> Cards:
    return _in_runs(held, length)


@jit
def _in_runs(held: Cards, length: int) -> Cards:
    # A card starts a run if the next ranks of its suit are held too.
    run_starts = held
    for step in range(1, length):
        run_starts &= held >> (step * _ONE_RANK)
    if run_starts == 0:
        return 0
    while popcount(run_starts) > _MAX_RUNS:
        run_starts -= highest(run_starts)
    best, fewest_plays = 0, count_ranks(held, 1)
    subset = run_starts
    while subset:
        # Runs that overlap or touch merge into one longer sequence.
        sequence_cards = subset
        for step in range(1, length):
            sequence_cards |= subset << (step * _ONE_RANK)
        plays = _count_plays(held, sequence_cards)
        best = either(plays < fewest_plays, sequence_cards, best)
        fewest_plays = min(plays, fewest_plays)
        subset = (subset - 1) & run_starts  # This steps down through every subset of the starts.
    return best


@jit
def plays_needed(view: View, cards: Cards) -> int:
    """The fewest plays that shed these cards. Jokers join another play, if there is one."""
    natural_plays = _count_plays(naturals(cards), in_sequences(view, cards))
    return max(natural_plays, min(count(cards), 1))


@jit
def exchange_partner(view: View, seat: int) -> int:
    """The seat whose previous place mirrors this one's: the seat itself, if none does."""
    players, place = view.rules.players, view.previous_place(seat)
    for other in range(players):
        if place and view.previous_place(other) == players + 1 - place:
            return other
    return seat


@jit
def may_hold_joker(view: View, seat: int) -> bool:
    """Whether another seat may hold a joker, given that the poor pay their jokers as tribute.

    It assumes that no opponent gives a joker away by choice.
    """
    rules = view.rules
    if count_jokers(view.unseen) == 0 or seat == view.seat or view.cards_left(seat) == 0:
        return False
    if view.previous_place(seat) == 0 or rules.tribute != TRIBUTE_STRONGEST:
        return True  # Nobody has had to pay a joker.
    if view.cards_may_move or rules.cataclysm:
        return True  # Cards may have changed hands in another way.
    is_partner = seat == exchange_partner(view, view.seat)
    jokers_given = count_jokers(view.gave)
    if jokers_given and is_partner:
        return True
    if jokers_given + count_jokers(view.hand) >= rules.jokers:
        return False  # Every joker is in this hand or was given to the partner.
    places_from_last = rules.players - view.previous_place(seat)
    tribute_size = rules.exchange[places_from_last] if places_from_last < rules.players // 2 else 0
    # A tribute is the best cards, so a partner who paid a natural card had no joker left.
    paid_a_natural = is_partner and tribute_size > 0 and naturals(view.got) != 0
    return tribute_size < rules.jokers and not paid_a_natural


@jit
def still_against(view: View) -> Cards:
    """The unseen cards, less those that are known to have left with a fallen champion."""
    cards = view.unseen
    if not (view.cards_may_move or view.is_playing(exchange_partner(view, view.seat))):
        # The partner is out of the game, and so are the cards that this player gave them.
        cards = without(cards, naturals(view.gave))
    joker_in_play = False
    for seat in range(view.rules.players):
        joker_in_play = joker_in_play or (view.is_playing(seat) and may_hold_joker(view, seat))
    return cards if joker_in_play else naturals(cards)


class _GuardedDispatcher(Dispatcher):
    argument_names: tuple[str, ...]

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        for name, value in (*zip(self.argument_names, args, strict=False), *keywords.items()):
            if name in _CARD_ARGUMENTS and hasattr(value, "__index__"):
                refuse_stored(value.__index__())
        return super().__call__(*args, **keywords)


def guard_cards(helpers: Iterable[Any]) -> None:
    """Have the jitted functions among `helpers` refuse a hand as runs store it.

    Only calls from Python are checked, so jitted code pays nothing.
    """
    for helper in helpers:
        if isinstance(helper, Dispatcher):
            helper.__class__ = _GuardedDispatcher
            helper.argument_names = tuple(inspect.signature(helper.py_func).parameters)


@subroutine
def closest_to_going_out(view: View, cards: Cards, next_seat: int) -> int:
    """Answers `pass_to`: the rival with the fewest cards, and of several the first in turn order."""
    players, step = view.rules.players, -1 if view.backwards else 1
    best, fewest = next_seat, DECK_SIZE
    for n in range(players):
        seat = (next_seat + step * n) % players
        is_rival = seat != view.seat and view.is_playing(seat) and not view.has_fallen(seat)
        if is_rival and view.cards_left(seat) < fewest:
            best, fewest = seat, view.cards_left(seat)
    return best
