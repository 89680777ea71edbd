"""A game to step through by hand, on the engine that plays the runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from daifugo.sim.compiler.native import entry_point
from daifugo.sim.compiler.records import allocate
from daifugo.sim.engine import stepping
from daifugo.sim.engine.asking import IllegalAnswerError
from daifugo.sim.engine.cards import Cards, common, count, count_jokers, holds, naturals
from daifugo.sim.engine.plays import cards_of
from daifugo.sim.engine.rulebook import write_rulebook
from daifugo.sim.engine.sets import Session
from daifugo.sim.engine.state import FELL, FOULED, GIVE, MAX_PLAYS, NOBODY, TRIBUTE, Player
from daifugo.sim.errors import InputError, shortened, whole_number
from daifugo.sim.notation import NOT_A_PLAY, cards_text, parse_cards, parse_play, play_text
from daifugo.sim.rules.loading import DAIFUGO, RulesLike
from daifugo.sim.rules.options import Rules
from daifugo.sim.runner.run import MAX_SEED


class AgainstRulesError(InputError):
    """The input can be read, but the rules do not allow it."""


class Game:
    """One game. Seats count from 0, and cards and plays are text.

    >>> game = Game("federation", hands=["S4 JK", "S3 H5", "D6", "C7"])
    >>> game.play("JK")
    >>> game.turn, game.legal()
    (1, ['S3', 'pass'])

    Without `hands`, the cards are dealt from `seed`. `previous` gives each seat's place in the game
    before. With `gave`, each seat gives those cards in the exchange; without it there is none.
    `first` is the seat that leads, if it is not the one that the rules name.
    """

    def __init__(
        self,
        rules: RulesLike = "federation",
        *,
        hands: Sequence[str] | None = None,
        previous: Sequence[int] | None = None,
        gave: Sequence[str] | None = None,
        first: int | None = None,
        seed: int = 0,
    ) -> None:
        self._rules = DAIFUGO.load(rules)
        self._sessions = allocate(Session)
        self._state = self._sessions[0].state
        self._table = self._state.table
        self._seats = range(self._rules.players)
        self._players = allocate(Player, len(self._seats))
        self._plays: Any = np.empty(MAX_PLAYS, np.int64)
        write_rulebook(self._table.rules, self._rules)

        if previous is not None:
            if sorted(previous) != [seat + 1 for seat in self._seats]:
                raise AgainstRulesError(
                    f"previous must give each place from 1 to {len(self._seats)} to one seat."
                )
            self._table.previous[: len(self._seats)] = previous
        if hands is None:
            stepping.deal_first_game(self._sessions, whole_number("seed", seed, 0, MAX_SEED))
        else:
            self._take_hands(self._by_seat("hands", hands))
        if first is not None and first not in self._seats:
            raise AgainstRulesError(f"first must be a seat from 0 to {self._seats[-1]}.")
        leader = NOBODY if first is None else int(first)
        if gave is None:
            stepping.begin(self._sessions, self._players, False, leader)
        else:
            self._exchange(self._by_seat("gave", gave), previous is not None, leader)

    def _by_seat(self, name: str, texts: Sequence[str]) -> list[Cards]:
        if isinstance(texts, str) or len(texts) != len(self._seats):
            raise AgainstRulesError(f"{name} needs an entry for each of {len(self._seats)} seats.")
        return [parse_cards(text) for text in texts]

    def _take_hands(self, hands: list[Cards]) -> None:
        deck = int(self._table.rules.deck)
        for seat, hand in enumerate(hands):
            if hand == 0:
                raise AgainstRulesError(f"Seat {seat} has no cards.")
            if not holds(deck, hand):
                extra = cards_text(hand - common(hand, deck))
                raise AgainstRulesError(f"Seat {seat} holds {extra}, more than the deck has.")
            deck -= hand
            self._state.hands[seat] = hand

    def _check_deal(self) -> None:
        hands = [int(self._state.hands[seat]) for seat in self._seats]
        sizes, blind = [count(hand) for hand in hands], self._table.rules.deck - sum(hands)
        if count_jokers(blind) or count(naturals(blind)) != self._rules.blind_cards:
            raise AgainstRulesError(
                f"A deal is the whole deck less {self._rules.blind_cards} blind cards, never "
                f"jokers, but this one lacks {cards_text(blind) or 'nothing'}."
            )
        if max(sizes) - min(sizes) > 1:
            raise AgainstRulesError(f"No deal gives hands of {sizes} cards.")

    def _exchange(self, gave: list[Cards], has_places: bool, leader: int) -> None:
        self._check_deal()
        for player, cards in zip(self._players, gave, strict=True):
            player.answers[GIVE] = player.answers[TRIBUTE] = entry_point(stepping.give_as_told)
            player.parameters[0] = cards
        try:
            stepping.begin(self._sessions, self._players, has_places, leader)
            wrong = [seat for seat in self._seats if self._state.gave[seat] != gave[seat]]
        except IllegalAnswerError:
            wrong = [self._state.question.seat]
        if wrong:
            given = cards_text(gave[wrong[0]]) or "nothing"
            raise AgainstRulesError(f"Seat {wrong[0]} cannot give {given} in the exchange.")

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def over(self) -> bool:
        return not self._table.playing

    @property
    def turn(self) -> int | None:
        """The seat to move, or None once the game is over."""
        return None if self.over else int(self._table.turn)

    @property
    def hands(self) -> list[str]:
        return [cards_text(self._state.hands[seat]) for seat in self._seats]

    @property
    def top(self) -> str | None:
        """The play to beat, or None when the table is clear."""
        return play_text(int(self._table.top)) if self._table.top else None

    @property
    def reversed(self) -> bool:
        """Whether 3 is now the strongest rank."""
        return bool(self._table.revolution != self._table.jack_back)

    @property
    def finish(self) -> list[int] | None:
        """The seats by place, or None until the game is over."""
        return sorted(self._seats, key=lambda seat: self._table.places[seat]) if self.over else None

    @property
    def fouled(self) -> list[int]:
        """The seats that went out by a foul, earliest first."""
        seats = [seat for seat in self._seats if self._table.finishes[seat] == FOULED]
        return sorted(seats, key=lambda seat: -self._table.places[seat])

    @property
    def fell(self) -> int | None:
        """The seat of the champion, if they have fallen (都落ち)."""
        return next((seat for seat in self._seats if self._table.finishes[seat] == FELL), None)

    def legal(self) -> list[str]:
        """Every legal play of the seat to move."""
        if self.over:
            return []
        size = stepping.legal_plays(self._sessions, self._plays)
        return [play_text(play) for play in self._plays[:size].tolist()]

    def play(self, play: str) -> None:
        """Make a play, or `"pass"`, for the seat to move. An illegal one changes nothing."""
        parsed = parse_play(play)
        if self.over:
            raise AgainstRulesError("The game is over.")
        if not stepping.try_turn(self._sessions, parsed):
            raise AgainstRulesError(f"Seat {self.turn} cannot play {self._refusal(play, parsed)}")

    def _refusal(self, text: str, play: int) -> str:
        if play == NOT_A_PLAY:
            reason = "the cards make no play (in a sequence, write a joker as JK=S6)"
        elif not holds(self._state.hands[self._table.turn], cards_of(play)):
            reason = f"the hand is {self.hands[self._table.turn]}"
        else:
            legal = self.legal()
            listed = ", ".join(legal[:20]) + (", ..." if len(legal) > 20 else "")
            reason = f"on {self.top or 'a clear table'} the legal plays are {listed}"
        return f"{shortened(text)}: {reason}."

    def _must_pass(self) -> bool:
        return stepping.must_pass(self._sessions)
