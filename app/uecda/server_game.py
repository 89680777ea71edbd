"""The server's game, followed on our own engine so that a strategy gets its usual view.

The server overrules the engine. Servers differ on when a trick ends, allow a pass on the lead,
and have settings for the revolution, the jack-back and the lock.
"""

from collections.abc import Sequence

from daifugo.sim.compiler.jit import subroutine
from daifugo.sim.compiler.records import Array
from daifugo.sim.engine import entry_points
from daifugo.sim.engine.cards import Cards, count, without
from daifugo.sim.engine.movegen import set_requirement
from daifugo.sim.engine.plays import PASS, Play, cards_of, suits_of
from daifugo.sim.engine.sets import Session
from daifugo.sim.jobs.seating import Seating
from daifugo.sim.rules.options import Rules
from daifugo.strategies.api.definition import Strategy

_UNKNOWN = 1  # Stands for the rest of another player's hand. No card has this bit.


@subroutine
def _impose_table(
    sessions: Array[Session], top: Play, revolution: bool, jack_back: bool, locked: bool
) -> None:
    table = sessions[0].state.table
    table.revolution, table.jack_back = revolution, jack_back
    if not top:
        return
    if not table.top:  # Our rules ended the trick, but the server's may not have.
        table.top, table.waiting = top, table.playing
    if not locked:
        table.lock = 0
    elif not table.lock:
        table.lock = suits_of(top)
    set_requirement(table, top)


class ServerGame:
    def __init__(self, rules: Rules, strategy: Strategy, seed: int) -> None:
        self._seating, self._seed = Seating(rules, [strategy] * rules.players), seed
        self._state = self._seating.session.state
        self._table = self._state.table
        self._seats = slice(rules.players)
        self._top = 0  # The last play of the server's trick, or 0 before its lead.

    def begin(
        self, number: int, game: int, seat: int, previous: Sequence[int], scores: Sequence[int]
    ) -> None:
        """Start a game with this client in `seat`.

        `number` counts the match's games from 0, and `game` the set's from 1. `previous` has each
        seat's last place, and `scores` its points in the set.
        """
        self._seat, self._table.game, self._top = seat, game, 0
        self._table.previous[self._seats], self._table.scores[self._seats] = previous, scores
        entry_points.begin(self._seating.sessions, self._seating.players, False, 0)
        entry_points.restart_stream(self._seating.players, seat, self._seed, number)
        self._seating.session.set = number

    def set_hand(self, hand: Cards, counts: Sequence[int]) -> None:
        """Adopt this client's hand, and the size of each seat's."""
        self._state.hands[self._seat], self._table.counts[self._seats] = hand, counts

    def give(self, number: int) -> Cards:
        """Ask the strategy for `number` cards to give in the exchange."""
        with self._seating.blaming():
            return entry_points.ask_to_give(self._seating.sessions, self._seat, number)

    def after_exchange(self, dealt: Cards, hand: Cards, leader: int) -> None:
        """The rich are never told which cards were the tribute, so for them `got` stays empty."""
        player = self._seating.players[self._seat]
        player.gave, player.got = without(dealt, hand), without(hand, dealt)
        self._table.leader = leader

    def set_order_and_lock(self, revolution: bool, jack_back: bool, locked: bool) -> None:
        """Adopt the server's order of ranks and its lock. Call this before `set_turn`."""
        _impose_table(self._seating.sessions, self._top, revolution, jack_back, locked)

    def set_turn(self, seat: int, table_is_clear: bool) -> None:
        if table_is_clear:
            self._top = 0
        entry_points.impose_turn(self._seating.sessions, seat, table_is_clear)

    def choose(self) -> Play:
        return PASS if entry_points.must_pass(self._seating.sessions) else self._seating.ask()

    def follow(self, seat: int, play: Play) -> None:
        """Apply a play or pass that the server has announced."""
        if play == PASS and not self._table.top:
            return
        if play != PASS:
            self._top = play
        if seat != self._seat:
            # The other hands are hidden, so the engine only learns whether this play empties one.
            has_more_cards = count(play) < self._table.counts[seat]
            self._state.hands[seat] = cards_of(play) + (_UNKNOWN if has_more_cards else 0)
        entry_points.impose_play(self._seating.sessions, play)

    @property
    def played(self) -> Cards:
        return int(self._table.played)

    @property
    def over(self) -> bool:
        return not self._table.playing
